/* No tag follows a value into scalar code or a SIMT thread. So where such code has loaded garbage,
 * the launch is run again with other junk in those bytes, and GM is compared. Runs are
 * deterministic, so whatever differs depends on the garbage. The same settles a load that rounds
 * its length up into bytes that another block writes, and whether two blocks' stores are equal.
 *
 * The launch's journal holds what it started from. A replay's own holds what the launch left, which
 * is put back after it.
 */
#include "check/undefined.h"

#include "base/math.h"
#include "check/checks.h"
#include "check/race.h"

/* Zero, and a large number of each sign: between them each bit takes both values. The last is a NaN
 * in most types, which spoils even a product with zero. */
static const uint8_t junks[] = {0x00, 0x73, 0xEC, 0xFF};
enum { NAN_JUNK = 0xFF, MOST_TRIED_ALONE = 8 };

typedef struct Replayer {
    Machine *machine;
    LaunchTags *launch;
    JournalPage *start; /* the launch's journal */
    uint64_t stores;
} Replayer;

typedef enum Verdict {
    SAME,
    OTHER_VALUES,
    OTHER_COURSE /* it stopped, stored to other places, or left other values in a variable */
} Verdict;

static void forget_saved(const JournalPage *page) {
    for (; page; page = page->next)
        ((TensorTags *)page->owner)->saved[page->start / JOURNAL_PAGE_BYTES] = PAGE_UNSAVED;
}

static bool go_to_start(const Replayer *replayer) {
    for (const JournalPage *page = replayer->start; page; page = page->next) {
        if (!tensor_save(replayer->launch, page->owner, page->start, page->start + page->bytes))
            return false;
        journal_restore_tags(page);
        journal_restore_values(page);
    }
    return true;
}

/* Gives whether a byte that the launch left defined now differs, and gives those the tag. */
static bool compare_page(const JournalPage *page, Tag tag, bool *is_out_of_memory) {
    GlobalTags *global = page->global;
    const uint8_t *now = global->host + page->start;
    int64_t bytes = min64(page->bytes, global->bytes - page->start);
    bool differs = false;
    if (bytes <= 0 || !memcmp(now, page->values, (size_t)bytes)) return false;
    for (int64_t i = 0, at = page->start; i < bytes; i++, at++) {
        if (now[i] == page->values[i] || (global->tags && tags_get(global->tags, at))) continue;
        differs = true;
        if (!tag || (*is_out_of_memory |= !global_tags_make(global))) break;
        tags_open(global->tags, at, at + 1);
        global->tags->bytes[at] = tag;
        tensor_note_garbage(page->owner, at, at + 1);
    }
    return differs;
}

/* Whether the junk has only taken the fill's place, in a hole between a struct's members or in the
 * spare high bits of a mask's last byte. */
static bool is_gap(const JournalPage *page, int64_t first, int64_t end, uint8_t junk) {
    enum { MOST_HOLE_BYTES = 7 };
    const uint8_t *now = page->global->host + page->start;
    uint8_t fill = page->global->fill, changed = now[first] ^ page->values[first];
    uint8_t spare = end - first == 1 ? (uint8_t)(0xFF << __builtin_ctz(changed)) : 0xFF;
    for (int64_t at = first; at < end; at++)
        if (((page->values[at] ^ fill) | (now[at] ^ junk)) & spare) return false;
    return spare != 0xFF || (end - first <= MOST_HOLE_BYTES && first % 4 && end % 2 == 0);
}

/* Whether all that differs in the page is gaps, or a few elements that round a row up to a block. A
 * byte of such an element may be the same by chance. */
static bool differs_only_in_padding(const JournalPage *page, uint8_t junk) {
    enum { MOST_BYTES = 60, ELEMENT_BYTES = 4 };
    const uint8_t *now = page->global->host + page->start;
    int64_t bytes = min64(page->bytes, page->global->bytes - page->start);
    for (int64_t at = 0; at < bytes; at++) {
        if (now[at] == page->values[at]) continue;
        int64_t first = at, end = at + 1;
        for (; at < min64(bytes, end + ELEMENT_BYTES); at++)
            if (now[at] != page->values[at]) end = at + 1;
        bool ends_row = page->start + first >= ELEMENT_BYTES && end - first <= MOST_BYTES &&
                        round_up(end, ELEMENT_BYTES) % BLOCK_BYTES == 0;
        if (!ends_row && !is_gap(page, first, end, junk)) return false;
        at--;
    }
    return true;
}

/* Gives whether it ran to its end. The time limit is for a loop that issues nothing. */
static bool run_again(const Replayer *replayer) {
    const Machine *machine = replayer->machine;
    MachineConfig config = machine->config;
    Filter filter = {CODE_BIT(CODE_UNINITIALISED), .werror = false};
    config.filter = &filter;
    config.observers[0] = &check_undefined;
    config.observer_count = 1;
    config.replayed = replayer->launch;
    config.timeline = NULL;
    config.progress = NULL;
    config.keep_going = config.pauses = false;
    config.limit_seconds = 10 + 10 * (int64_t)machine->seconds * machine->workers;
    const Replay *changes = replayer->launch->replay;
    if (changes->overreads || changes->races) config.threads = 1;
    if (changes->races) {
        config.observers[config.observer_count++] = &check_races;
        config.filter = machine->config.filter;
        config.access_log = NULL;
    }
    Findings own = {0}, *findings = changes->races ? changes->races : &own;
    replayer->launch->stores = 0;
    bool has_ended = machine_run(&config, findings);
    machine->findings->out_of_memory |= findings->out_of_memory;
    findings_free(&own);
    return has_ended;
}

static void choose_overreads(const LaunchTags *launch) {
    for (size_t i = 0; i < launch->overreads.count; i++) {
        Overread *each = &launch->overreads.items[i];
        if (launch->replay->overreads == OVERREADS_JUNK)
            memset(each->values, launch->replay->junk, sizeof each->values);
        else /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            memcpy(each->values, (const void *)(intptr_t)each->start, (size_t)each->bytes);
    }
}

static Tag tag_for_differences(const LaunchTags *launch, Tag escape) {
    bool is_padding = true;
    for (const JournalPage *page = launch->journal; page && is_padding; page = page->next)
        is_padding = differs_only_in_padding(page, launch->replay->junk);
    return tag_shown(launch->sources, escape, launch->replay->junk == NAN_JUNK, is_padding);
}

/* The bytes that differ are blamed on the escape, unless that is TAG_DEFINED. */
static Verdict replay(const Replayer *replayer, const Replay *changes, Tag escape) {
    LaunchTags *launch = replayer->launch;
    bool *is_out_of_memory = &replayer->machine->findings->out_of_memory;
    launch->replay = changes;
    if (changes->overreads == OVERREADS_AS_LEFT) choose_overreads(launch);
    *is_out_of_memory |= !go_to_start(replayer);
    if (changes->overreads && changes->overreads != OVERREADS_AS_LEFT) choose_overreads(launch);
    variables_rewind(launch);
    bool has_ended = !*is_out_of_memory && run_again(replayer);
    bool is_alike = variables_restore(launch) && launch->stores == replayer->stores;
    Verdict verdict = has_ended && (is_alike || changes->races) ? SAME : OTHER_COURSE;
    Tag tag = escape && verdict == SAME ? tag_for_differences(launch, escape) : TAG_DEFINED;
    for (const JournalPage *page = launch->journal; page; page = page->next) {
        journal_restore_tags(page);
        if (verdict != OTHER_COURSE && compare_page(page, tag, is_out_of_memory))
            verdict = OTHER_VALUES;
        if (!changes->races || verdict == OTHER_COURSE) journal_restore_values(page);
    }
    forget_saved(launch->journal);
    journal_free(&launch->journal);
    launch->replay = NULL;
    return verdict;
}

/* ---- Garbage that has escaped ---- */

static Verdict blame(const Replayer *replayer, const Replay *changes, Tag escape) {
    Sources *sources = replayer->launch->sources;
    Verdict verdict = replay(replayer, changes, escape);
    sources->items[escape].is_unsettled |= verdict == OTHER_COURSE;
    return verdict;
}

/* Some of these escapes matter, with this junk. They are tried alone, the worst first. */
static void blame_each(const Replayer *replayer, const Replay *all) {
    const Sources *sources = replayer->launch->sources;
    Tag escapes[256];
    int count = 0;
    for (int tag = 1; tag < TAG_UNWRITTEN; tag++) {
        if (!tag_set_has(&all->escapes, (Tag)tag)) continue;
        int at = count++;
        for (; at && source_precedes(&sources->items[tag], &sources->items[escapes[at - 1]]); at--)
            escapes[at] = escapes[at - 1];
        escapes[at] = (Tag)tag;
    }
    bool is_found = false;
    for (int i = 0; i < min64(count, MOST_TRIED_ALONE); i++) {
        Replay one = {.junk = all->junk};
        tag_set_add(&one.escapes, escapes[i]);
        is_found |= blame(replayer, &one, escapes[i]) != SAME;
    }
    if (count > MOST_TRIED_ALONE || (count && !is_found))
        blame(replayer, all, escapes[count > MOST_TRIED_ALONE ? MOST_TRIED_ALONE : 0]);
}

/* Every junk is tried, since one may change only bytes that nobody uses. Those that it has changed
 * are tagged, and then no longer count. */
static void settle_escapes(const Replayer *replayer, TagSet escapes) {
    Source *sources = replayer->launch->sources->items;
    bool is_repeatable = false;
    for (size_t i = 0; i < COUNT_OF(junks); i++) {
        Replay all = {junks[i], escapes, .overreads = OVERREADS_SAME};
        if (replay(replayer, &all, TAG_DEFINED) == SAME) continue;
        /* A kernel that keeps something from one run to the next proves nothing by differing. */
        is_repeatable = is_repeatable || replay(replayer, &(Replay){0}, TAG_DEFINED) == SAME;
        if (is_repeatable) blame_each(replayer, &all);
        bool is_any_unsettled = false;
        for (int tag = 1; tag < TAG_UNWRITTEN; tag++)
            if (tag_set_has(&escapes, (Tag)tag))
                is_any_unsettled |= sources[tag].is_unsettled |= !is_repeatable;
        if (is_any_unsettled) return;
    }
}

/* ---- Loads that are rounded up ---- */

static int compare_overreads(const void *left, const void *right) {
    const Overread *a = left, *b = right;
    if (a->block != b->block) return a->block < b->block ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static bool is_other_finding(Finding *finding, void *context) {
    return (void)context, !finding->is_overread;
}

static void settle_overreads(const Replayer *replayer) {
    Overreads *overreads = &replayer->machine->overreads;
    qsort(overreads->items, overreads->count, sizeof *overreads->items, compare_overreads);
    replayer->launch->overreads = *overreads;
    for (size_t i = 0; i < COUNT_OF(junks); i++)
        if (replay(replayer, &(Replay){junks[i], .overreads = OVERREADS_JUNK}, TAG_DEFINED) != SAME)
            return;
    /* No junk passes a test for one value, as of a flag. */
    for (Overreading as = OVERREADS_AS_FOUND; as <= OVERREADS_AS_LEFT; as++)
        if (replay(replayer, &(Replay){.overreads = as}, TAG_DEFINED) != SAME) return;
    findings_keep(replayer->machine->findings, is_other_finding, NULL);
}

/* ---- Stores whose values are read back ----
 * Those through pointers are read back from GM a little later, and those that overlap in part at
 * the end of the phase. By then a block on another thread may have stored there too. So whether two
 * such stores are equal is judged by a run on one thread, and GM keeps that run's values. */

static bool compares_stores(Finding *finding, void *context) {
    return (void)context, finding->compares_stores;
}

static bool is_sure(Finding *finding, void *context) { return !compares_stores(finding, context); }

static void settle_misread(const Replayer *replayer) {
    Findings races = {0}, *findings = replayer->machine->findings;
    if (replay(replayer, &(Replay){.races = &races}, TAG_DEFINED) != OTHER_COURSE) {
        findings_keep(findings, is_sure, NULL);
        findings_keep(&races, compares_stores, NULL);
        races.dropped = 0;
        findings_merge(findings, &races);
    }
    findings_free(&races);
}

/* ---- Deciding ---- */

static bool has_run_whole(const Machine *machine) {
    for (size_t i = 0; i < machine->findings->list.count; i++)
        if (machine->findings->list.items[i].stops) return false;
    return machine->ran_to_end && !machine->findings->out_of_memory;
}

/* After a race or a refused instruction, two runs need not agree. */
static bool may_agree(const Machine *machine, bool with_overreads) {
    for (size_t i = 0; i < machine->findings->list.count; i++) {
        const Finding *finding = &machine->findings->list.items[i];
        if (is_race_error(finding) && !(with_overreads && finding->is_overread)) return false;
    }
    return has_run_whole(machine);
}

static bool has_misread(const Machine *machine) {
    for (size_t i = 0; i < machine->findings->list.count; i++)
        if (machine->findings->list.items[i].compares_stores)
            return machine->may_have_misread && machine->workers > 1;
    return false;
}

void undefined_settle(Machine *machine, LaunchTags *launch) {
    Sources *sources = launch->sources;
    Replayer replayer = {machine, launch, launch->journal, launch->stores};
    forget_saved(launch->journal);
    launch->journal = NULL;
    if (has_misread(machine) && machine->config.can_replay && has_run_whole(machine))
        settle_misread(&replayer);
    if (machine->overreads.count && machine->config.can_replay && may_agree(machine, true))
        settle_overreads(&replayer);
    TagSet escapes = {0};
    bool can = may_agree(machine, false), any = false;
    for (int tag = 1; tag < sources->count; tag++) {
        Source *source = &sources->items[tag];
        if (!source->loads) continue;
        source->is_unsettled = !can || source->outlet == OUTLET_FOR_GOOD;
        if (!source->is_unsettled) any = tag_set_add(&escapes, (Tag)tag);
    }
    if (any) settle_escapes(&replayer, escapes);
    launch->journal = replayer.start;
}
