/* The race check's records of a launch's accesses to GM, for the check between streams. */
#ifndef CHECK_ACCESS_LOG_H
#define CHECK_ACCESS_LOG_H

#include "check/history.h"

typedef VEC(Record) Records;

typedef struct AccessLog {
    int32_t own_tensors; /* so many come first, and end with the launch, so they are left out */
    int64_t blocks;
    Records *of_block; /* each is added to by that block's thread alone */
} AccessLog;

#endif
