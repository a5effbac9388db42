/* What undefined data has reached. It is told when the launch ends, since a later store may still
 * mend an output. What may be padding or scratch then is told when the host takes it as a result.
 */
#include "check/undefined.h"

#include "base/math.h"
#include "check/race.h"

typedef struct Reporter {
    Findings *findings;
    const Filter *filter; /* NULL if the caller filters */
    Sources *sources;
    uint32_t launch;
} Reporter;

static Finding *add(const Reporter *reporter, FindingKey key, Origin origin) {
    return reporter->filter ? filter_add(reporter->filter, reporter->findings, key, origin, false)
                            : findings_add(reporter->findings, &key, origin, false);
}

static void add_stage(const Reporter *reporter, Finding *finding, const Stage *stage,
                      const char *what) {
    if (!stage->instruction) return;
    CoreName name = core_name_in(&(MachineConfig){.cores = stage->cores}, stage->origin.block,
                                 stage->origin.core);
    finding_add_site(
        finding, stage->site, name.chars, stage->pipe, "%s%s", what,
        reporter->launch && stage->launch != reporter->launch ? ", in an earlier launch" : "");
}

/* Such as "y[3, 17]", or "byte 68 of y" where the shape is not known. */
static void add_place(Text *text, const Buffer *tensor, int64_t at) {
    int64_t element = at * 8 / dtype_bits(tensor->dtype);
    if (tensor->is_shapeless)
        text_add(text, "byte %lld of %s", (long long)at, tensor->name);
    else
        text_add(text, "%s[%lld, %lld]", tensor->name, (long long)(element / tensor->cols),
                 (long long)(element % tensor->cols));
}

static void describe_source(Text *text, const Source *root) {
    const char *memory = memory_name(root->memory);
    if (!root->entered.instruction)
        return text_add(text, "undefined data, from one of more places than are kept");
    text_add(text, "%s %s", root->is_filler ? "padding in" : "bytes of", root->buffer);
    if (strcmp(root->buffer, memory) != 0 && strcmp(root->buffer, ANY_REGISTER) != 0)
        text_add(text, " (%s)", memory);
    text_add(text, root->harm == HARM_STALE ? " that an earlier tile left"
                   : root->is_filler        ? " that was given no value"
                                            : " that were never written");
}

static const char *hint_for(const Source *source, const Source *root) {
    if (root->is_filler)
        return "set isPad and a padding value, or leave the padding out of the count";
    if (source->harm == HARM_ZEROED) return "fill the padding with zeros too, or use a select";
    if (root->memory == CV_GM) return "clear it or write it first, from the kernel or the host";
    return root->memory == CV_L0C
               ? "start with a product that does not accumulate (cmatrixInitVal, is_init or "
                 "clear_accum), and store only its m and n"
               : "write them first, or cut the count or mask to what was written";
}

static void add_history(const Reporter *reporter, Finding *finding, const Source *source,
                        const Source *root) {
    bool is_loaded = source_was_loaded(source);
    if (!is_loaded || !sites_equal(source->left.site, root->entered.site) || root->is_filler)
        add_stage(reporter, finding, &source->left, is_loaded ? "loads it" : "stores it");
    if (source->changed.site.line != root->entered.site.line)
        add_stage(reporter, finding, &source->changed,
                  source->harm == HARM_MIXED ? "mixes them with defined values" : "cancels them");
    Text entry = {0};
    text_add(&entry,
             root->harm == HARM_STALE ? "loads only a part of bytes %lld..%lld"
             : root->is_filler        ? "adds it, within bytes %lld..%lld"
                                      : "reads them, within bytes %lld..%lld",
             (long long)root->first_byte, (long long)root->end_byte);
    add_stage(reporter, finding, &root->entered, text_string(&entry));
    text_free(&entry);
}

/* A scalar load has been reached if there is no tensor. Gives the finding if it is new. */
static Finding *report(const Reporter *reporter, Tag tag, Told told, const Buffer *tensor,
                       int64_t at) {
    static const char *const notes[] = {
        [HARM_STALE] = "that is harmless only if nothing uses these elements",
        [HARM_ZEROED] =
            "the result is right unless the memory happens to hold a NaN or an infinity",
        [HARM_CARRIED] = "on the chip it holds whatever an earlier kernel left",
        [HARM_MIXED] = "on the chip it holds whatever an earlier kernel left"};
    Severity severity = told == TOLD_AS_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING;
    Source *source = &reporter->sources->items[tag];
    const Source *root = &reporter->sources->items[source->root];
    FindingKey key = {
        CODE_UNINITIALISED, severity, (int)source->harm, {source->left.site, root->entered.site}};
    if (root->entered.instruction && tensor) source->told = told;
    Finding *finding = add(reporter, key, source->left.origin);
    if (!finding) return NULL;
    if (tensor)
        add_place(&finding->message, tensor, at);
    else
        text_add(&finding->message, "a scalar load");
    text_add(&finding->message, " depends on ");
    describe_source(&finding->message, root);
    add_history(reporter, finding, source, root);
    text_add(&finding->note, "%s", notes[source->harm]);
    text_add(&finding->hint, "%s", hint_for(source, root));
    return finding;
}

static Finding *report_unwritten(const Reporter *reporter, FindingKey key, Origin origin,
                                 const Buffer *tensor, const GlobalTags *global,
                                 const Census *census) {
    int64_t start = census->first_unwritten, end = census->end_unwritten,
            bytes = census->unwritten_bytes;
    Finding *finding = add(reporter, key, origin);
    if (!finding) return NULL;
    if (bytes == tensor->bytes) {
        text_add(&finding->message, "the output %s is never written", tensor->name);
        text_add(&finding->hint, "check that some core reaches its store, with a count above 0");
        return finding;
    }
    if (bytes < end - start) text_add(&finding->message, "%lld bytes within ", (long long)bytes);
    if (tensor->is_shapeless) {
        text_add(&finding->message, "bytes %lld..%lld of %s", (long long)start, (long long)end,
                 tensor->name);
    } else {
        add_place(&finding->message, tensor, start);
        text_add(&finding->message, " to ");
        add_place(&finding->message, tensor, end - 1);
    }
    text_add(&finding->message, " are never written");
    if (global->store.file)
        finding_add_site(finding, global->store, "", CV_PIPE_S, "stores the others");
    text_add(&finding->hint, "round the count of tiles up, and store the last one cut to its size");
    return finding;
}

/* For garbage in a result. */
static Told harm_of(const Source *source) {
    bool is_error =
        source->harm == HARM_MIXED || (source->harm == HARM_CARRIED && !source_is_padding(source));
    return is_error ? TOLD_AS_ERROR : TOLD_AS_WARNING;
}

/* ---- When a launch ends ---- */

/* Garbage that has gone through an atomic store, or through code, counts as mixed. But padding, or
 * the unwritten part of a tensor, may have stayed in its own lanes there. */
static bool may_stay_unused(const Source *source, const Source *root) {
    if (source_was_loaded(source)) return root->is_beside_data && !source->changed.instruction;
    return (source_is_padding(source) || root->is_beside_data) &&
           sites_equal(source->changed.site, source->left.site);
}

/* Ascend C does not say which tensors are outputs, nor where padding begins. */
static Told weigh(const Machine *machine, const Buffer *tensor, const TensorTags *own,
                  const Source *source, const Source *root) {
    bool is_declared = !machine->config.on_device;
    bool is_updated = root->memory == CV_GM && !strcmp(root->buffer, tensor->name) &&
                      (source->harm == HARM_MIXED || own->was_fresh);
    bool may_be_scratch = !is_declared && !tensor->is_result && own->passes_garbage &&
                          !own->was_defined && !is_updated;
    if (tensor->is_workspace) return TOLD_NOT;
    if (may_be_scratch) return source->harm == HARM_MIXED ? TOLD_AS_WARNING : TOLD_NOT;
    if (source->harm < HARM_CARRIED) return TOLD_AS_WARNING;
    if (tensor->is_copied_out && (!is_updated || source_is_padding(source)) &&
        may_stay_unused(source, root))
        return TOLD_NOT;
    if (is_declared) return TOLD_AS_ERROR;
    bool has_no_padding = tensor->is_result || (!tensor->kept && !own->read);
    bool is_surely_result = source->harm == HARM_MIXED || has_no_padding ||
                            (source->outlet == OUTLET_ALONE && !root->is_beside_data);
    return is_surely_result ? harm_of(source) : TOLD_AS_WARNING;
}

static void report_tensor(const Reporter *reporter, const Machine *machine, const Buffer *tensor,
                          const TensorTags *own) {
    const Tags *tags = own->global->tags;
    TagSet seen = {0};
    int64_t end = tensor->is_workspace && !tensor->kept ? 0 : own->garbage_end;
    for (int64_t at = own->garbage_start; (at = tags_find_tagged(tags, at, end)) < end; at++) {
        Tag tag = tags->bytes[at];
        if (!tag_set_add(&seen, tag)) continue;
        if (tensor->kept) global_tags_hold(tensor->kept, tag);
        const Source *source = &reporter->sources->items[tag];
        Told told = weigh(machine, tensor, own, source, &reporter->sources->items[source->root]);
        if (told == TOLD_AS_WARNING && tensor->is_copied_out) continue; /* the copy will tell */
        bool is_own = !source->left.instruction || source->left.launch == reporter->launch;
        if (told && is_own && at < tensor->bytes && !source->follows_error)
            report(reporter, tag, told, tensor, at);
    }
}

/* A caller's tensor may be meant to keep a part of what it held. But a kernel that never reads it,
 * and fills it up to less than a tile from its end, has dropped a tail. The two vector cores may
 * each store half of a tile. */
static bool has_dropped_tail(const Buffer *tensor, const TensorTags *own) {
    int64_t left = tensor->bytes - own->written_end;
    return !own->read && own->stored_bytes >= own->written_end && left < own->written_end &&
           left < 2 * own->widest_store_bytes;
}

static void report_output(const Reporter *reporter, const Machine *machine, const Buffer *tensor,
                          const TensorTags *own, int32_t number) {
    int64_t end = own->written_end;
    if (end >= tensor->bytes || (end && !has_dropped_tail(tensor, own))) return;
    report_unwritten(reporter,
                     (FindingKey){CODE_UNINITIALISED, SEVERITY_WARNING, -1 - number, {{0}}},
                     (Origin){machine->config.blocks, -1, (uint64_t)number}, tensor, own->global,
                     &(Census){.first_unwritten = end,
                               .end_unwritten = tensor->bytes,
                               .unwritten_bytes = tensor->bytes - end});
}

static void report_loads(const Reporter *reporter, const Machine *machine) {
    for (int tag = 1; tag < reporter->sources->count; tag++) {
        const Source *source = &reporter->sources->items[tag];
        if (!source->is_unsettled || source->left.origin.block > machine->last_block) continue;
        Finding *finding = report(reporter, (Tag)tag, harm_of(source), NULL, 0);
        if (finding && !machine->any_stopped) finding->count = source->loads;
    }
}

/* Tensors join a launch in an order that depends on the threads. */
static int compare_ages(const void *left, const void *right) {
    const Buffer *a = *(const Buffer *const *)left, *b = *(const Buffer *const *)right;
    return a->age != b->age ? (a->age > b->age ? 1 : -1) : (a > b) - (a < b);
}

static void report_tensors(const Reporter *reporter, const Machine *machine,
                           const LaunchTags *launch) {
    const Platform *platform = &machine->config.platform;
    VEC(const Buffer *) with_garbage = {0};
    for (int32_t i = 0; i < platform_tensors_in_use(platform); i++) {
        const Buffer **place = launch->tensors[i].garbage_end ? VEC_PUSH(&with_garbage) : NULL;
        if (place) *place = &platform->tensors[i];
        reporter->findings->out_of_memory |= launch->tensors[i].garbage_end && !place;
    }
    if (with_garbage.items)
        qsort(with_garbage.items, with_garbage.count, sizeof(const Buffer *), compare_ages);
    for (size_t i = 0; with_garbage.items && i < with_garbage.count; i++)
        report_tensor(reporter, machine, with_garbage.items[i],
                      &launch->tensors[with_garbage.items[i] - platform->tensors]);
    VEC_FREE(&with_garbage);
    for (int32_t i = 0; i < platform->tensor_count && !machine->config.on_device; i++) {
        const Buffer *tensor = &platform->tensors[i];
        if (!tensor->is_workspace && !tensor->read_only &&
            !findings_first_error(reporter->findings))
            report_output(reporter, machine, tensor, &launch->tensors[i], i);
    }
}

void undefined_report(Machine *machine, LaunchTags *launch) {
    const Platform *platform = &machine->config.platform;
    Reporter reporter = {machine->findings, machine->config.filter, launch->sources,
                         platform->launch};
    bool has_race = false; /* in which the reader may have run before the writer */
    for (size_t i = 0; i < machine->findings->list.count; i++)
        has_race |= is_race_error(&machine->findings->list.items[i]) ||
                    machine->findings->list.items[i].is_in_warp;
    if (!has_race) report_loads(&reporter, machine);
    if (!has_race && machine->ran_to_end) report_tensors(&reporter, machine, launch);
    for (int32_t i = 0; i < platform_tensors_in_use(platform); i++) {
        GlobalTags *kept = platform->tensors[i].kept;
        if (kept && (has_race || !machine->ran_to_end)) global_tags_define_all(kept);
        if (kept) global_tags_shrink(kept, launch->tensors[i].stored_bytes);
    }
}

/* ---- When the host takes a result ---- */

static void report_taken(const Reporter *reporter, const Buffer *tensor, int64_t at, cv_site site) {
    Tag tag = tensor->kept->tags->bytes[at];
    const Source *source = &reporter->sources->items[tag];
    if (source->follows_error || source->told >= harm_of(source)) return;
    Finding *finding = report(reporter, tag, harm_of(source), tensor, at);
    if (finding && site.file)
        finding_add_site(finding, site, "", CV_PIPE_S, "copies it to the host");
}

/* The host may take only a part of what is missing. */
static void widen(const Tags *tags, int64_t bytes, Census *census) {
    int64_t start = census->first_unwritten, end = census->end_unwritten;
    while (start && tags_get(tags, start - 1) == TAG_UNWRITTEN)
        start -= tags->states[(start - 1) / TAG_BLOCK_BYTES] == TAGS_UNWRITTEN
                     ? (start - 1) % TAG_BLOCK_BYTES + 1
                     : 1;
    while (end < bytes && tags_get(tags, end) == TAG_UNWRITTEN)
        end = tags->states[end / TAG_BLOCK_BYTES] == TAGS_UNWRITTEN
                  ? min64(bytes, round_up(end + 1, TAG_BLOCK_BYTES))
                  : end + 1;
    census->unwritten_bytes += census->first_unwritten - start + end - census->end_unwritten;
    census->first_unwritten = start, census->end_unwritten = end;
}

void undefined_report_result(Findings *findings, const Buffer *tensor, const Footprint *bytes,
                             cv_site site) {
    GlobalTags *global = tensor->kept;
    if (!global->tags && !global->is_fresh) return;
    Tags *tags = global_tags_make(global);
    if ((findings->out_of_memory |= !tags) || tags_surely_define(tags, 0, bytes)) return;
    Reporter reporter = {findings, NULL, global->sources, 0};
    Census census = {0};
    TagSet seen = {0};
    for (RunCursor run = runs_of(bytes); runs_next(&run);) {
        int64_t end = run.start + bytes->run_bytes;
        tags_notice_stores(tags, global->host, (uint8_t[]){global->fill, global->fill}, run.start,
                           end);
        tags_count(tags, run.start, end, &census);
        for (int64_t at = run.start; (at = tags_find_tagged(tags, at, end)) < end; at++)
            if (tag_set_add(&seen, tags->bytes[at])) report_taken(&reporter, tensor, at, site);
    }
    if (!census.end_unwritten ||
        (census.first_unwritten >= global->told_start && census.end_unwritten <= global->told_end))
        return;
    widen(tags, tensor->bytes, &census);
    global->told_start = census.first_unwritten, global->told_end = census.end_unwritten;
    Finding *finding = report_unwritten(
        &reporter,
        (FindingKey){CODE_UNINITIALISED, SEVERITY_WARNING, -1 - (int)tensor->age, {site}},
        (Origin){INT64_MAX, -1, tensor->age}, tensor, global, &census);
    if (finding && site.file)
        finding_add_site(finding, site, "", CV_PIPE_S, "copies them to the host");
}
