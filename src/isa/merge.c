/* Two to four descending runs of pairs into one. */
#include "isa/pairs.h"

#define FIELDS cv_merge_fields
/* A length has 12 bits, like a count of bursts. */
static const Field fields[] = {
    OPERAND(dst),           OPERAND(src0),          OPERAND(src1),           OPTIONAL_OPERAND(src2),
    OPTIONAL_OPERAND(src3), COUNT(length0, BURSTS), COUNT(length1, BURSTS),  COUNT(length2, BURSTS),
    COUNT(length3, BURSTS), COUNT(repeats, 8_BITS), SWITCH(until_exhausted), END_OF_FIELDS,
};

enum { SRC0 = 1, SRC1, SRC2, SRC3 };

/* Of one repeat. A source that is left out is empty, whatever its length. */
static int64_t run_bytes(const Work *work, int source) {
    const FIELDS *f = &work->fields.merge;
    const int64_t lengths[] = {f->length0, f->length1, f->length2, f->length3};
    return work->operands[source].buffer ? lengths[source - SRC0] * PAIR_BYTES : 0;
}

/* Unsigned, because the operands' offsets are not checked yet. */
static uintptr_t distance(const Operand *from, const Operand *to) {
    return (uintptr_t)to->stream.at - (uintptr_t)from->stream.at;
}

static bool need_equal_adjacent_runs(Decoder *decoder) {
    const Work *work = decoder->work;
    const Operand *o = work->operands;
    int64_t bytes = run_bytes(work, SRC0);
    for (int i = SRC1; i <= SRC3; i++) {
        const char *flaw = !o[i].buffer                  ? "is missing"
                           : run_bytes(work, i) != bytes ? "has another length than src0"
                           : distance(&o[i - 1], &o[i]) != (uintptr_t)bytes
                               ? "does not start where the run before it ends"
                               : NULL;
        if (!flaw) continue;
        refuse(decoder, CODE_INVALID_ARGUMENT,
               "more than one repeat needs four adjacent runs of one length, but %s %s", o[i].role,
               flaw);
        return fault_hint(decoder->fault, "issue one merge for each group of runs");
    }
    return true;
}

static bool need_apart(Decoder *decoder) {
    const Work *work = decoder->work;
    const Operand *o = work->operands;
    int64_t repeats = work->fields.merge.repeats;
    int64_t pitch = o[DST].stream.repeat_pitch_bytes;
    for (int i = SRC0; i <= SRC3 && repeats; i++) {
        int64_t bytes = run_bytes(work, i);
        if (!bytes || (distance(&o[DST], &o[i]) >= (uintptr_t)(repeats * pitch) &&
                       distance(&o[i], &o[DST]) >= (uintptr_t)((repeats - 1) * pitch + bytes)))
            continue;
        refuse(decoder, CODE_INVALID_ARGUMENT, "dst overlaps %s", o[i].role);
        return fault_hint(
            decoder->fault,
            "merge back and forth between two buffers, each long enough for all the runs");
    }
    return true;
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *o = work->operands;
    int64_t repeats = work->fields.merge.repeats;
    if (o[SRC3].buffer && !o[SRC2].buffer)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "src3 is given, but src2 is missing");
    if (work->fields.merge.until_exhausted && repeats > 1)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "until_exhausted takes only one repeat");
    int64_t pitch = 0;
    for (int i = SRC0; i <= SRC3; i++) pitch += run_bytes(work, i);
    if (!need_dtype(decoder, &o[DST], HALF_OR_FLOAT) ||
        !take_whole_repeats(decoder, repeats, o[DST].dtype) || !take_dense(decoder, &o[DST], pitch))
        return false;
    for (int i = SRC0; i <= SRC3 && o[i].buffer; i++) {
        if (!need_same_dtype(decoder, &o[DST], &o[i]) || !take_dense(decoder, &o[i], pitch))
            return false;
        o[i].alignment_bytes = PAIR_BYTES;
    }
    if (repeats > 1) work->reuse = REUSE_IN_PLACE;
    return (repeats <= 1 || need_equal_adjacent_runs(decoder)) && need_apart(decoder);
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *o = work->operands;
    int64_t repeats = work->fields.merge.repeats;
    int64_t pitch = o[DST].stream.repeat_pitch_bytes;
    if (!repeats || !pitch) return;
    for (int i = SRC0; i <= SRC3; i++)
        if (run_bytes(work, i))
            add_runs(list, &o[i], ACCESS_READ, run_bytes(work, i), repeats, pitch);
    if (!work->fields.merge.until_exhausted)
        add_access(list, &o[DST], ACCESS_WRITE, 0, repeats * pitch);
}

static bool need_descending(const Work *work, Executor *executor, int source, int64_t repeat) {
    const Operand *src = &work->operands[source];
    int64_t bytes = run_bytes(work, source);
    for (int64_t at = PAIR_BYTES; at < bytes; at += PAIR_BYTES) {
        const uint8_t *pair = src->stream.at + repeat * src->stream.repeat_pitch_bytes + at;
        if (sort_key(pair, src->dtype) <= sort_key(pair - PAIR_BYTES, src->dtype)) continue;
        executor->failed = true;
        fault_set(executor->fault, CODE_INVALID_ARGUMENT,
                  "merge: %s is not in descending order: in repeat %lld, pair %lld is above the "
                  "one before it",
                  src->role, (long long)repeat, (long long)at / PAIR_BYTES);
        return fault_hint(executor->fault, "sort each run first; lengths count pairs of 8 bytes");
    }
    return true;
}

/* Gives the bytes that it has written. If it stops early, `taken` gets the pairs from each run. */
static int64_t merge_repeat(uint8_t *dst, const Work *work, int64_t repeat, uint64_t *taken) {
    const Operand *o = work->operands;
    int64_t pitch = o[DST].stream.repeat_pitch_bytes;
    struct {
        const uint8_t *at, *end;
        int32_t key;
        int place;
    } runs[SRC3 - SRC0 + 1];
    int count = 0;
    for (int i = SRC0; i <= SRC3; i++) {
        if (!run_bytes(work, i)) continue;
        const uint8_t *at = o[i].stream.at + repeat * pitch;
        runs[count].place = i - SRC0;
        runs[count].at = at;
        runs[count].end = at + run_bytes(work, i);
        runs[count++].key = sort_key(at, o[DST].dtype);
    }
    uint8_t *to = dst;
    for (; count; to += PAIR_BYTES) {
        int best = 0;
        for (int i = 1; i < count; i++)
            if (runs[i].key > runs[best].key) best = i;
        memcpy(to, runs[best].at, PAIR_BYTES);
        runs[best].at += PAIR_BYTES;
        if (taken) taken[runs[best].place]++;
        if (runs[best].at < runs[best].end)
            runs[best].key = sort_key(runs[best].at, o[DST].dtype);
        else if (taken)
            count = 0;
        else
            for (count--; best < count; best++) runs[best] = runs[best + 1];
    }
    return to - dst;
}

static void merge_until_exhausted(const Work *work, Executor *executor) {
    const Operand *dst = &work->operands[DST];
    uint64_t *taken = &executor->results.values[CV_RESULT_MERGED0];
    memset(taken, 0, (SRC3 - SRC0 + 1) * sizeof *taken);
    int64_t bytes = merge_repeat(executor->scratch, work, 0, taken);
    if (touch_run(executor, dst, ACCESS_WRITE, 0, bytes))
        memcpy(dst->stream.at, executor->scratch, (size_t)bytes);
}

static void effect(const Work *work, Executor *executor) {
    int64_t repeats = work->fields.merge.repeats;
    for (int64_t repeat = 0; repeat < repeats; repeat++)
        for (int i = SRC0; i <= SRC3; i++)
            if (!need_descending(work, executor, i, repeat)) return;
    if (work->fields.merge.until_exhausted) {
        merge_until_exhausted(work, executor);
        return;
    }
    Stream dst = work->operands[DST].stream;
    for (int64_t repeat = 0; repeat < repeats; repeat++)
        merge_repeat(dst.at + repeat * dst.repeat_pitch_bytes, work, repeat, NULL);
}

/* A garbage score may move every pair. A garbage index only goes with its score. */
static void follow(Flowing *flowing) {
    if (flowing->work->fields.merge.until_exhausted) { /* its data says how far it gets */
        flowing->escaped = ~0U;
        return;
    }
    Tag tag = fold_reads(flowing, SRC3, PAIR_BYTES);
    if (tag) return tag_writes(flowing, tag);
    FOR_EACH_ACCESS (access, flowing->accesses) swap_scores(flowing, access, true);
    follow_moves(flowing);
    FOR_EACH_ACCESS (access, flowing->accesses) swap_scores(flowing, access, false);
}

FAMILY(merge, TAKES_STRIDES | CHOOSES, follow, cost_of_sorting);
