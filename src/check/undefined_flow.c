/* Takes tags through one instruction. One that only moves bytes is run again, on the tags, so that
 * no layout is written twice. */
#include "check/undefined.h"

#include "isa/fixpipe.h"
#include "isa/fold.h"
#include "isa/pairs.h"

enum { SRC0 = 1, SRC1, THIRD };

/* The routines that stand in for a conversion have no other way to it. */
static _Thread_local const Follow *converting;

static void convert_tags(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                         cv_round round) {
    (void)round;
    if (all_defined(src, count * dtype_bits(from) / 8)) {
        memset(dst, TAG_DEFINED, (size_t)(count * dtype_bits(to) / 8));
        return;
    }
    for (int64_t lane = 0; lane < count; lane++)
        set_lane_tag(dst, to, lane, lane_tag(converting, (Tagged){NULL, src, from}, lane));
}

static void run_on_tags(Flowing *flowing) {
    Work *work = &flowing->tags;
    Compute compute;
    const Family *family = work->family;
    if (family == &family_cast || family == &family_fixpipe || family == &family_load_bias) {
        compute = *flowing->executor.compute;
        compute.convert = convert_tags;
        flowing->executor.compute = &compute;
        converting = &flowing->follow;
    }
    work->scalar_bits = flowing->filler * (UINT64_MAX / 0xFF);
    work->atomic = CV_ATOMIC_OFF;
    family->effect(work, &flowing->executor);
    flowing->executor.compute = NULL;
}

static Tag *tags_at(const Flowing *flowing, const Operand *operand, int64_t start) {
    return flowing->tags.operands[operand - flowing->work->operands].stream.at +
           (start - operand->offset_bytes);
}

static void fill_writes(const Flowing *flowing, Tag tag) {
    const Event *event = flowing->event;
    for (const Access *access = event->accesses; access < event->accesses + event->count; access++)
        for (RunCursor run = runs_of(&access->bytes);
             access->kind != ACCESS_READ && runs_next(&run);)
            memset(tags_at(flowing, access->operand, run.start), tag,
                   (size_t)access->bytes.run_bytes);
}

/* Of the first element of every `step` bytes that it reads of the operands up to `last`. */
static Tag fold_reads(Flowing *flowing, int last, int64_t step) {
    const Event *event = flowing->event;
    Folding folding = {0};
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        if (access->kind != ACCESS_READ || access->operand > &flowing->work->operands[last])
            continue;
        int64_t size = dtype_bytes(access->operand->dtype);
        for (RunCursor run = runs_of(&access->bytes); runs_next(&run);)
            for (int64_t at = 0; at < access->bytes.run_bytes; at += max64(step, size))
                fold_tag(&flowing->follow, &folding,
                         tag_of_bytes(&flowing->follow,
                                      tags_at(flowing, access->operand, run.start + at), size));
    }
    return folded_tag(&flowing->follow, folding);
}

/* ---- Vector instructions ---- */

/* One repeat of an operand, packed. Disabled lanes are defined. */
typedef struct {
    Spans spans;
    uint8_t values[REPEAT_BYTES];
    Tag tags[REPEAT_BYTES];
} Repeat;

static void begin_pass(const Flowing *flowing, const Pass *pass, int index, Repeat *repeat) {
    const Operand *operand = &flowing->work->operands[index];
    memset(repeat->tags, TAG_DEFINED, REPEAT_BYTES);
    memset(repeat->values, 0, REPEAT_BYTES);
    repeat->spans.count = 0;
    if (operand->buffer) find_spans(&repeat->spans, pass, operand);
}

static Tagged take(const Flowing *flowing, int index, Repeat *repeat, int64_t number) {
    const Operand *operand = &flowing->work->operands[index];
    if (!operand->buffer)
        return (Tagged){repeat->values, NULL, flowing->work->operands[SRC0].dtype};
    read_spans(repeat->tags, &repeat->spans, &flowing->tags.operands[index], number);
    if (all_defined(repeat->tags, REPEAT_BYTES) && flowing->work->family != &family_vector)
        return (Tagged){NULL, NULL, operand->dtype};
    read_spans(repeat->values, &repeat->spans, operand, number);
    return (Tagged){repeat->values, all_defined(repeat->tags, REPEAT_BYTES) ? NULL : repeat->tags,
                    operand->dtype};
}

static void through_vector(Flowing *flowing) {
    const Work *work = flowing->work;
    const Operand *o = work->operands;
    cv_vector_op op = work->fields.vector.op;
    Repeat repeats[3];
    FOR_EACH_PASS (pass, work) {
        for (int i = DST; i <= SRC1; i++) begin_pass(flowing, pass, i, &repeats[i]);
        if (work->fields.vector.use_scalar)
            fill_elements(repeats[SRC1].values, REPEAT_BYTES, o[SRC0].dtype, work->scalar_bits);
        FOR_EACH_REPEAT (number, pass) {
            Tagged a = take(flowing, SRC0, &repeats[SRC0], number);
            bool is_same =
                o[SRC1].buffer && !memcmp(&o[SRC0].stream, &o[SRC1].stream, sizeof(Stream));
            Tagged b = is_same || vector_op_sources(op) == 1
                           ? a
                           : take(flowing, SRC1, &repeats[SRC1], number);
            if (vector_op_reads_dst(op))
                take(flowing, DST, &repeats[DST], number);
            else
                memset(repeats[DST].tags, TAG_DEFINED, REPEAT_BYTES);
            if (a.tags || b.tags)
                tags_compute(&flowing->follow, op, repeats[DST].tags, o[DST].dtype, a, b,
                             work->sweep.lanes);
            write_spans(&flowing->tags.operands[DST], number, &repeats[DST].spans,
                        repeats[DST].tags);
        }
    }
}

static void through_reduce(Flowing *flowing) {
    const Work *work = flowing->work;
    cv_dtype dtype = work->operands[DST].dtype;
    int64_t group = reduce_group_lanes(work);
    Repeat src, dst;
    FOR_EACH_PASS (pass, work) {
        Pass results = reduce_result_pass(work, pass);
        begin_pass(flowing, pass, SRC, &src);
        begin_pass(flowing, &results, DST, &dst);
        FOR_EACH_REPEAT (number, pass) {
            Tagged lanes = take(flowing, SRC, &src, number);
            for (int64_t first = 0; first < work->sweep.lanes; first += group) {
                Folding folding = {0};
                for (int64_t lane = first; lanes.tags && lane < first + group; lane++)
                    if (lane_enabled(pass, lane))
                        fold_tag(&flowing->follow, &folding,
                                 lane_tag(&flowing->follow, lanes, lane));
                Tag tag = folded_tag(&flowing->follow, folding);
                set_lane_tag(dst.tags, dtype, first / group, tag);
                if (group == work->sweep.lanes)
                    set_lane_tag(dst.tags, dtype, 1, tag); /* an index */
            }
            write_spans(&flowing->tags.operands[DST], number, &dst.spans, dst.tags);
        }
    }
}

/* A compare must take whole repeats, so a byte of bits is undefined only if all of its lanes are.
 */
static void through_compare(Flowing *flowing) {
    const Work *work = flowing->work;
    const Operand *dst = &flowing->tags.operands[DST];
    Repeat repeats[2];
    for (int i = 0; i < 2; i++) begin_pass(flowing, work->sweep.passes, SRC0 + i, &repeats[i]);
    for (int64_t number = 0; dst->buffer && number < work->sweep.passes->repeats; number++) {
        Tagged a = take(flowing, SRC0, &repeats[0], number),
               b = take(flowing, SRC1, &repeats[1], number);
        for (int64_t byte = 0; byte < work->sweep.lanes / 8; byte++) {
            Folding folding = {0};
            for (int64_t lane = 8 * byte; lane < 8 * byte + 8; lane++)
                fold_tag(&flowing->follow, &folding,
                         tag_worse(&flowing->follow, lane_tag(&flowing->follow, a, lane),
                                   lane_tag(&flowing->follow, b, lane)));
            dst->stream.at[number * dst->stream.repeat_pitch_bytes + byte] =
                folding.any_defined ? TAG_DEFINED : folding.worst;
        }
    }
}

static void through_select(Flowing *flowing) {
    const Work *work = flowing->work;
    Stream bits = flowing->tags.operands[THIRD].stream;
    flowing->tags.operands[THIRD] = work->operands[THIRD];
    flowing->tags.fields.select.use_scalar |= work->fields.select.scalar_in_register;
    run_on_tags(flowing);
    Repeat dst;
    FOR_EACH_PASS (pass, work) {
        begin_pass(flowing, pass, DST, &dst);
        for (int64_t number = pass->first;
             work->operands[THIRD].buffer && number < pass->first + pass->repeats; number++) {
            const Tag *chooser = bits.at + number * bits.repeat_pitch_bytes;
            read_spans(dst.tags, &dst.spans, &flowing->tags.operands[DST], number);
            for (int64_t lane = 0; lane < work->sweep.lanes; lane++)
                if (lane_enabled(pass, lane) && chooser[lane / 8])
                    set_lane_tag(dst.tags, work->operands[DST].dtype, lane, chooser[lane / 8]);
            write_spans(&flowing->tags.operands[DST], number, &dst.spans, dst.tags);
        }
    }
}

static void through_routine(Flowing *flowing) {
    const cv_routine_fields *f = &flowing->work->fields.routine;
    const Operand *o = flowing->tags.operands;
    if (f->routine <= CV_ROUTINE_SPREAD) return run_on_tags(flowing);
    for (int64_t row = 0; row < f->rows; row++)
        for (int64_t col = -f->left_elements; col < f->cols + f->right_elements; col++)
            set_lane_tag(o[DST].stream.at, o[DST].dtype,
                         row * f->dst_pitch_elements + f->left_elements + col,
                         col < 0 || col >= f->cols
                             ? TAG_DEFINED
                             : lane_tag(&flowing->follow,
                                        (Tagged){NULL, o[SRC].stream.at, o[SRC].dtype},
                                        row * f->src_pitch_elements + col));
}

/* Its offsets or bits are the real ones, unless it has stored over them. */
static void through_indexed(Flowing *flowing) {
    const Operand *o = flowing->work->operands;
    const Event *event = flowing->event;
    for (const Access *write = event->accesses; write < event->accesses + event->count; write++) {
        for (const Access *read = event->accesses;
             write->kind == ACCESS_WRITE && read < event->accesses + event->count; read++) {
            Footprint moved = write->bytes;
            moved.start +=
                (o[DST].stream.at - o[DST].offset_bytes) - (o[2].stream.at - o[2].offset_bytes);
            if (read->operand == &o[2] && footprints_overlap(&moved, &read->bytes))
                return fill_writes(flowing, TAG_DEFINED);
        }
    }
    flowing->tags.operands[2] = o[2];
    run_on_tags(flowing);
}

/* ---- Sorting ---- */

/* Puts the scores, which are defined, in place of their tags; or takes them out again. */
static void swap_scores(const Flowing *flowing, bool puts) {
    const Event *event = flowing->event;
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        const Operand *operand = access->operand;
        bool has_pairs = access->kind != ACCESS_READ || flowing->work->family == &family_merge;
        for (RunCursor run = runs_of(&access->bytes); has_pairs && runs_next(&run);) {
            const uint8_t *values = operand->stream.at + (run.start - operand->offset_bytes);
            Tag *tags = tags_at(flowing, operand, run.start);
            for (int64_t at = 0; at < access->bytes.run_bytes; at += PAIR_BYTES)
                memcpy(tags + at, puts ? values + at : (const Tag[PAIR_INDEX_OFFSET]){0},
                       PAIR_INDEX_OFFSET);
        }
    }
}

/* A garbage score may move every pair. A garbage index only goes with its score. */
static void through_sort(Flowing *flowing) {
    bool merges = flowing->work->family == &family_merge;
    if (merges && flowing->work->fields.merge.until_exhausted) { /* its data says how far it gets */
        flowing->escaped = ~0U;
        return;
    }
    Tag tag =
        merges ? fold_reads(flowing, MOST_OPERANDS - 1, PAIR_BYTES) : fold_reads(flowing, SRC, 0);
    if (tag) return fill_writes(flowing, tag);
    if (merges)
        swap_scores(flowing, true);
    else
        flowing->tags.operands[SRC] = flowing->work->operands[SRC];
    run_on_tags(flowing);
    swap_scores(flowing, false);
}

/* ---- Choosing ---- */

static void through_copy(Flowing *flowing) {
    Work *work = &flowing->tags;
    const Family *family = work->family;
    bool moves_nibbles = dtype_bits(work->operands[DST].dtype) == 4 &&
                         ((family == &family_l1_to_l0 && work->fields.l1_to_l0.transpose) ||
                          (family == &family_load2d_v2 && work->fields.load2d_v2.transpose));
    if (moves_nibbles || family == &family_compare_register)
        return flowing->escaped = 1 << SRC, fill_writes(flowing, TAG_DEFINED);
    const Operand *words = &work->operands[QUANT_WORDS];
    if (family == &family_fixpipe && words->buffer && *words->stream.at)
        return fill_writes(flowing, *words->stream.at); /* they were never loaded */
    if (family == &family_fixpipe && words->buffer) flowing->escaped = 1 << QUANT_WORDS;
    if (family == &family_fixpipe)
        work->fields.fixpipe.relu = false, work->fields.fixpipe.quant = 0;
    run_on_tags(flowing);
}

void flow_through(Flowing *flowing) {
    Work *work = &flowing->tags;
    const Family *family = work->family;
    if (family->flow == FLOW_COPY) return through_copy(flowing);
    if (family->flow == FLOW_MATMUL) return flow_through_mmad(flowing);
    if (family == &family_vector) return through_vector(flowing);
    if (family == &family_reduce) return through_reduce(flowing);
    if (family == &family_compare) return through_compare(flowing);
    if (family == &family_select) return through_select(flowing);
    if (family == &family_routine) return through_routine(flowing);
    if (family == &family_merge || family == &family_sort32) return through_sort(flowing);
    if (family->flow == FLOW_REDUCE) return fill_writes(flowing, fold_reads(flowing, SRC, 0));
    if (family->flow == FLOW_SELECT) return through_indexed(flowing);
    if (work->operands[SRC].dtype == CV_INT32) work->operands[SRC].dtype = CV_UINT32; /* no scale */
    work->fields.cast.overflow = CV_OVERFLOW_DEFAULT;
    run_on_tags(flowing);
}
