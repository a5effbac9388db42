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

/* Keys that descend, with one before them that is above all and one after them below all. A key
 * ends with the complement of its pair's place, so no two are equal. */
typedef struct Keys {
    int64_t *at;
    int64_t count;
} Keys;

enum { RUNS = SRC3 - SRC0 + 1, RUN_SHIFT = 12 };

static Keys take_keys(int64_t **room, int64_t count) {
    Keys keys = {*room + 1, count};
    keys.at[-1] = INT64_MAX;
    keys.at[count] = INT64_MIN;
    *room += count + 2;
    return keys;
}

static void refuse_rise(Executor *executor, const Operand *src, int64_t repeat, Keys keys) {
    int64_t at = 1;
    while (keys.at[at] < keys.at[at - 1]) at++;
    executor->failed = true;
    fault_set(executor->fault, CODE_INVALID_ARGUMENT,
              "merge: %s is not in descending order: in repeat %lld, pair %lld is above the "
              "one before it",
              src->role, (long long)repeat, (long long)at);
    fault_hint(executor->fault, "sort each run first; lengths count pairs of 8 bytes");
}

static const uint8_t *run_at(const Work *work, int run, int64_t repeat) {
    const Operand *src = &work->operands[SRC0 + run];
    return src->buffer ? src->stream.at + repeat * src->stream.repeat_pitch_bytes : NULL;
}

/* False if a run does not descend. */
static bool read_keys(Keys runs[RUNS], int64_t **room, const Work *work, Executor *executor,
                      int64_t repeat) {
    for (int i = 0; i < RUNS; i++) {
        runs[i] = take_keys(room, run_bytes(work, SRC0 + i) / PAIR_BYTES);
        if (!executor->compute->arrays.pair_keys(runs[i].at, run_at(work, i, repeat), runs[i].count,
                                                 (uint32_t)i << RUN_SHIFT,
                                                 work->operands[DST].dtype))
            return refuse_rise(executor, &work->operands[SRC0 + i], repeat, runs[i]), false;
    }
    return true;
}

/* Each step waits for the last, so it works from both ends at once, and with no branch. */
static Keys merge_keys(Keys a, Keys b, int64_t **room) {
    if (!a.count || !b.count) return a.count ? a : b;
    Keys both = take_keys(room, a.count + b.count);
    int64_t *low = both.at + both.count - 1;
    for (int64_t i = 0, from_a = 0, left_in_a = a.count - 1; i < (both.count + 1) / 2; i++) {
        int64_t x = a.at[from_a], y = b.at[i - from_a];
        both.at[i] = max64(x, y);
        from_a += x > y;
        x = a.at[left_in_a], y = b.at[both.count - 2 - i - left_in_a];
        low[-i] = min64(x, y);
        left_in_a -= x < y;
    }
    return both;
}

static uint32_t place_of(int64_t key) { return ~(uint32_t)key; }

/* How many of these are at least the key. */
static int64_t count_down_to(Keys keys, int64_t key) {
    int64_t low = 0;
    for (int64_t high = keys.count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (keys.at[middle] >= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives the pairs up to the first that ends a run, and notes how many each run has given. */
static int64_t count_until_exhausted(const Keys runs[RUNS], Executor *executor) {
    int64_t last = INT64_MIN, count = 0;
    for (int i = 0; i < RUNS; i++)
        if (runs[i].count) last = max64(last, runs[i].at[runs[i].count - 1]);
    for (int i = 0; i < RUNS; i++) {
        int64_t taken = count_down_to(runs[i], last);
        executor->results.values[CV_RESULT_MERGED0 + i] = (uint64_t)taken;
        count += taken;
    }
    return count;
}

static bool merge_repeat(const Work *work, Executor *executor, int64_t repeat) {
    const Operand *dst = &work->operands[DST];
    int64_t *room = (int64_t *)executor->scratch;
    Keys runs[RUNS];
    if (!read_keys(runs, &room, work, executor, repeat)) return false;
    Keys first = merge_keys(runs[0], runs[1], &room), second = merge_keys(runs[2], runs[3], &room);
    Keys all = merge_keys(first, second, &room);
    if (work->fields.merge.until_exhausted) {
        all.count = count_until_exhausted(runs, executor);
        if (!touch_run(executor, dst, ACCESS_WRITE, 0, all.count * PAIR_BYTES)) return false;
    }
    const uint8_t *pairs[RUNS];
    for (int i = 0; i < RUNS; i++) pairs[i] = run_at(work, i, repeat);
    uint8_t *to = dst->stream.at + repeat * dst->stream.repeat_pitch_bytes;
    for (int64_t i = 0; i < all.count; i++) {
        size_t place = place_of(all.at[i]);
        memcpy(to + i * PAIR_BYTES,
               pairs[place >> RUN_SHIFT] + place % (1U << RUN_SHIFT) * PAIR_BYTES, PAIR_BYTES);
    }
    return true;
}

/* It writes nothing unless every repeat's runs descend. */
static void effect(const Work *work, Executor *executor) {
    int64_t repeats = work->fields.merge.repeats;
    for (int64_t repeat = 0; repeat < repeats && repeats > 1; repeat++) {
        int64_t *room = (int64_t *)executor->scratch;
        Keys runs[RUNS];
        if (!read_keys(runs, &room, work, executor, repeat)) return;
    }
    for (int64_t repeat = 0; repeat < repeats && merge_repeat(work, executor, repeat);) repeat++;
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
