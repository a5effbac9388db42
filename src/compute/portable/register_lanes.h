/* What the loops over registers are written in. See loops.h. */
#ifndef COMPUTE_PORTABLE_REGISTER_LANES_H
#define COMPUTE_PORTABLE_REGISTER_LANES_H

#include "compute/branchless.h"
#include "compute/portable/elements.h"

typedef float float_lane_t;
typedef ANY(float) ANY(float_lane_t);
#define IN(type, bytes) ((const ANY(type##_t) *)(bytes))
#define OUT(type, bytes) ((ANY(type##_t) *)(bytes))
#define LANES(type) (REGISTER_BYTES / sizeof(type##_t))

/* These declare `i`. A lane depends on no other, even if the destination is a source. */
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define EACH_OF(count) INDEPENDENT for (size_t i = 0; i < (count); i++)
#define EACH_LANE(type) EACH_OF (LANES(type))

/* The CPU's widest vector. The compiler would make a plain copy or fill of narrower ones, and a
 * routine that then loaded across two of those stores would stall. */
#if defined(__AVX512F__)
#define WIDEST_BYTES 64
#elif defined(__AVX2__)
#define WIDEST_BYTES 32
#else
#define WIDEST_BYTES 16
#endif
typedef uint64_t Widest __attribute__((vector_size(WIDEST_BYTES)));
typedef Widest AnyWidest __attribute__((may_alias, aligned(1)));
#define EACH_WIDEST(i)                                                                             \
    _Pragma("GCC unroll 16") for (size_t i = 0; (i) < REGISTER_BYTES / WIDEST_BYTES; (i)++)

#define REGISTER_ROUTINE(name)                                                                     \
    static void name(uint8_t *dst, const uint8_t *a, __attribute__((unused)) const uint8_t *b)

#endif
