#include "check/access_log.h"

#include "check/trail.h"

bool access_log_init(AccessLog *log, int64_t blocks) {
    *log = (AccessLog){.of_block = calloc((size_t)blocks, sizeof(BlockLog))};
    if (log->of_block) log->blocks = blocks;
    return log->of_block;
}

/* The addresses of different allocations vary from run to run, so they must not set the order. */
static int by_program_order(const void *left, const void *right) {
    const Record *a = left, *b = right;
    if (a->core != b->core) return a->core - b->core;
    if (a->step != b->step) return a->step < b->step ? -1 : 1;
    if (a->kind != b->kind) return a->kind - b->kind;
    return (a->bytes.start > b->bytes.start) - (a->bytes.start < b->bytes.start);
}

static void sort(Records *records) {
    if (records->count > 1) qsort(records->items, records->count, sizeof(Record), by_program_order);
}

void access_log_sort(AccessLog *log) {
    for (int64_t block = 0; block < log->blocks; block++) sort(&log->of_block[block].records);
    log->is_sorted = true;
}

static bool make_records(BlockLog *block) {
    bool good = true;
    for (size_t i = 0; i < block->scattered.count; i++) {
        Scattered *scattered = block->scattered.items[i];
        for (size_t at = 0; at < scattered->touches.count && good; at++)
            good = touch_take(scattered, &scattered->touches.items[at], TAKEN_UNSEEN, 0,
                              &block->records);
    }
    scattered_release_all(&block->scattered);
    return good && records_condense(&block->records);
}

bool access_log_make_records(AccessLog *log) {
    bool good = true;
    for (BlockLog *block = log->of_block; block < log->of_block + log->blocks; block++) {
        if (!block->scattered.count) continue;
        good &= make_records(block);
        if (log->is_sorted) sort(&block->records);
    }
    return good;
}

size_t access_log_touches(const AccessLog *log) {
    size_t touches = 0;
    for (const BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++)
        for (size_t i = 0; i < of->scattered.count; i++)
            touches += of->scattered.items[i]->touches.count;
    return touches;
}

bool access_log_drop_repeated(AccessLog *older, const AccessLog *newer) {
    bool any = false;
    for (int64_t block = 0; block < min64(older->blocks, newer->blocks); block++) {
        ScatteredList *own = &older->of_block[block].scattered;
        const ScatteredList *other = &newer->of_block[block].scattered;
        size_t kept = 0;
        for (size_t i = 0; i < own->count; i++) {
            if (i < other->count && scattered_same_bytes(own->items[i], other->items[i]))
                scattered_release(own->items[i]), any = true;
            else
                own->items[kept++] = own->items[i];
        }
        own->count = kept;
    }
    return any;
}

void block_log_clear(BlockLog *block) {
    VEC_FREE(&block->records);
    scattered_release_all(&block->scattered);
}

void access_log_free(AccessLog *log) {
    for (int64_t block = 0; block < log->blocks; block++) block_log_clear(&log->of_block[block]);
    free(log->of_block);
    *log = (AccessLog){0};
}
