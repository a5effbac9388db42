#include "state/atomics.h"

#include "base/math.h"

/* Followed in the log by its values. */
typedef struct {
    uint8_t *target;
    int64_t bytes;
    cv_dtype dtype;
    cv_atomic op;
} Entry;

void atomics_append(AtomicLog *log, uint8_t *target, const uint8_t *values, int64_t bytes,
                    cv_dtype dtype, cv_atomic op) {
    uintptr_t start = (uintptr_t)target;
    if (!log->entries.count || start < log->lowest) log->lowest = start;
    if (!log->entries.count || start + (size_t)bytes > log->highest)
        log->highest = start + (size_t)bytes;
    uint8_t *space = VEC_GROW(&log->entries, sizeof(Entry) + (size_t)bytes);
    if (!space) {
        log->out_of_memory = true;
        return;
    }
    memcpy(space, &(Entry){target, bytes, dtype, op}, sizeof(Entry));
    memcpy(space + sizeof(Entry), values, (size_t)bytes);
}

static void combine_repeats(const Compute *compute, cv_dtype dtype, cv_atomic op, void *target,
                            const void *values, int64_t repeats) {
    static const cv_vector_op ops[] = {
        [CV_ATOMIC_ADD] = CV_ADD, [CV_ATOMIC_MAX] = CV_MAX, [CV_ATOMIC_MIN] = CV_MIN};
    Stream dst = {target, BLOCK_BYTES, REPEAT_BYTES};
    Stream src = {(uint8_t *)values, BLOCK_BYTES, REPEAT_BYTES};
    compute->lanewise[dtype][ops[op]](&dst, &dst, &src, repeats);
}

/* At most one repeat, in a type that the vector unit has: bf16 as float, and int8 as int16. */
static void combine_few(const Compute *compute, const Entry *entry, uint8_t *target,
                        const uint8_t *values, int64_t count) {
    uint8_t old[REPEAT_BYTES] = {0};
    uint8_t new[REPEAT_BYTES] = {0};
    size_t bytes = (size_t)(count * dtype_bytes(entry->dtype));
    if (entry->dtype == CV_BF16) {
        compute->convert(old, CV_FLOAT, target, CV_BF16, count, CV_ROUND_EVEN);
        compute->convert(new, CV_FLOAT, values, CV_BF16, count, CV_ROUND_EVEN);
        combine_repeats(compute, CV_FLOAT, entry->op, old, new, 1);
        compute->convert(target, CV_BF16, old, CV_FLOAT, count, CV_ROUND_EVEN);
    } else if (entry->dtype == CV_INT8) {
        for (int64_t i = 0; i < count; i++) { /* in the high byte, it wraps and compares alike */
            old[2 * i + 1] = target[i];
            new[2 * i + 1] = values[i];
        }
        combine_repeats(compute, CV_INT16, entry->op, old, new, 1);
        for (int64_t i = 0; i < count; i++) target[i] = old[2 * i + 1];
    } else {
        memcpy(old, target, bytes);
        memcpy(new, values, bytes);
        combine_repeats(compute, entry->dtype, entry->op, old, new, 1);
        memcpy(target, old, bytes);
    }
}

static void apply(const Compute *compute, const Entry *entry, const uint8_t *values) {
    int64_t done = 0;
    if (compute->lanewise[entry->dtype][CV_ADD]) {
        int64_t repeats = entry->bytes / REPEAT_BYTES;
        combine_repeats(compute, entry->dtype, entry->op, entry->target, values, repeats);
        done = repeats * REPEAT_BYTES;
    }
    for (; done < entry->bytes; done += REPEAT_BYTES / 2)
        combine_few(compute, entry, entry->target + done, values + done,
                    min64(REPEAT_BYTES / 2, entry->bytes - done) / dtype_bytes(entry->dtype));
}

void atomics_commit(AtomicLog *log, const Compute *compute) {
    for (size_t at = 0; at < log->entries.count;) {
        Entry entry;
        memcpy(&entry, log->entries.items + at, sizeof entry);
        apply(compute, &entry, log->entries.items + at + sizeof entry);
        at += sizeof entry + (size_t)entry.bytes;
    }
    log->entries.count = 0;
}
