/* For loops over arrays that the compiler vectorises: elements at any address, and choices with no
 * branch. */
#ifndef COMPUTE_BRANCHLESS_H
#define COMPUTE_BRANCHLESS_H

#include "compute/portable/portable.h"
#include "numeric/real.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): types and names */

/* `type` at any address, which may be read as any other. */
#define ANY(type) Any_##type
#define DEFINE_ANY(type) typedef type __attribute__((may_alias, aligned(1))) ANY(type);
DEFINE_ANY(int8_t)
DEFINE_ANY(uint8_t)
DEFINE_ANY(int16_t)
DEFINE_ANY(uint16_t)
DEFINE_ANY(int32_t)
DEFINE_ANY(uint32_t)
DEFINE_ANY(int64_t)
DEFINE_ANY(uint64_t)
DEFINE_ANY(float)
#define GET(type, array, index) (((const ANY(type) *)(array))[index])
#define PUT(type, array, index, value) (((ANY(type) *)(array))[index] = (type)(value))

/* `count` is a multiple of `unit`, which is a constant, so the compiler writes no code for a tail.
 */
#define FOR_LANES(i, count, unit)                                                                  \
    for (int64_t first_ = 0; first_ < (count); first_ += (unit))                                   \
        for (int64_t lane_ = 0, i = first_; lane_ < (unit); lane_++, (i)++)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Before a loop whose lanes depend on no other, even if the destination is a source. */
#ifdef __clang__
#define IN_ANY_ORDER
#else
#define IN_ANY_ORDER _Pragma("GCC ivdep")
#endif

typedef uint32_t __attribute__((vector_size(BLOCK_BYTES), may_alias, aligned(1))) BlockOfWords;

INLINE uint32_t ones_if(bool condition) { return -(uint32_t)condition; }

INLINE uint32_t word_if(bool condition, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & ones_if(condition));
}

INLINE uint64_t long_if(bool condition, uint64_t yes, uint64_t no) {
    return no ^ ((yes ^ no) & -(uint64_t)condition);
}

INLINE int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
INLINE int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }

/* The bits of a float without its sign. */
INLINE int32_t size_bits(float x) { return (int32_t)(float_bits(x) & INT32_MAX); }
enum { INFINITY_BITS = 0x7F800000, QUIET_BIT = 0x400000 };

INLINE uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE double bits_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
