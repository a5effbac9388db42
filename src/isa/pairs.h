/* The (value, index) pairs that sort32 makes and merge takes. */
#ifndef ISA_PAIRS_H
#define ISA_PAIRS_H

#include "isa/lanes.h"

enum { PAIR_BYTES = 8, PAIR_INDEX_OFFSET = 4 };

/* An integer that orders as the half or float at `at` does. The zeros are equal, and so are all
 * NaNs, above infinity. */
static inline int32_t sort_key(const uint8_t *at, cv_dtype dtype) {
    uint32_t bits = (uint32_t)element_get(at, dtype, 0);
    uint32_t sign = dtype == CV_HALF ? 0x8000 : 0x80000000;
    int32_t infinity = dtype == CV_HALF ? 0x7C00 : 0x7F800000;
    int32_t magnitude = (int32_t)(bits & (sign - 1));
    if (magnitude > infinity) return INT32_MAX;
    return bits & sign ? -magnitude : magnitude;
}

#endif
