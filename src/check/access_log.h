/* The race check's records of a launch's accesses to GM, for the check between streams. */
#ifndef CHECK_ACCESS_LOG_H
#define CHECK_ACCESS_LOG_H

#include "check/scattered.h"

/* Each is added to by that block's thread alone. */
typedef struct BlockLog {
    Records records;
    ScatteredList scattered;
} BlockLog;

typedef struct AccessLog {
    int32_t own_tensors; /* so many come first, and end with the launch, so they are left out */
    bool is_sorted;
    int64_t blocks;
    BlockLog *of_block;
} AccessLog;

/* These two give false if there is no memory. */
bool access_log_init(AccessLog *log, int64_t blocks);
/* Makes records of the scattered accesses too. */
bool access_log_make_records(AccessLog *log);
/* Puts each block's records in the program's order, and also those that are made later. */
void access_log_sort(AccessLog *log);

size_t access_log_touches(const AccessLog *log);
/* Drops each list of scattered accesses that the newer log has too. Gives whether there was any. */
bool access_log_drop_repeated(AccessLog *older, const AccessLog *newer);

void block_log_clear(BlockLog *block);
void access_log_free(AccessLog *log);

#endif
