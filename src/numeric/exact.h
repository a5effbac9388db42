/* A value taken apart, exactly, on its way from one format to another. */
#ifndef NUMERIC_EXACT_H
#define NUMERIC_EXACT_H

#include "numeric/dtype.h"

typedef enum { FINITE, INFINITE, NOT_A_NUMBER } Class;

/* sign * magnitude * 2^exponent. A NaN's magnitude is its payload, moved up to the top bit. */
typedef struct {
    Class class;
    bool negative;
    uint64_t magnitude;
    int exponent;
} Exact;

static inline uint64_t low_bits(int64_t count) {
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

/* The magnitude must not be zero. */
static inline int leading_exponent(Exact x) {
    return x.exponent + 63 - __builtin_clzll(x.magnitude);
}

/* Hybrid rounding goes up if the first `bits` of what is lost are at least `threshold`. */
typedef struct {
    int bits;
    uint64_t threshold;
} Hybrid;

Exact hif8_unpack(uint64_t bits);
/* Ties go away from zero, unless there is a `hybrid`. */
uint64_t hif8_pack(Exact x, const Hybrid *hybrid, bool saturates);

#endif
