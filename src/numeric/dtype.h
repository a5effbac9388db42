/* The number formats, and conversion between any two of them, one value at a time. A value travels
 * as its bits, in the low end of a uint64_t. */
#ifndef NUMERIC_DTYPE_H
#define NUMERIC_DTYPE_H

#include <cubevec/instructions.h>

#include <string.h>

#define PLUS_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum */
enum { DTYPE_COUNT = 1 CV_DTYPES_(PLUS_ONE) };

/* A set of formats. */
typedef uint32_t Dtypes;
#define DTYPE(dtype) ((Dtypes)1 << (dtype))
#define REAL_DTYPES (DTYPE(CV_HALF) | DTYPE(CV_BF16) | DTYPE(CV_FLOAT))
#define SIGNED_DTYPES                                                                              \
    (DTYPE(CV_INT4) | DTYPE(CV_INT8) | DTYPE(CV_INT16) | DTYPE(CV_INT32) | DTYPE(CV_INT64))
#define INTEGER_DTYPES                                                                             \
    (SIGNED_DTYPES | DTYPE(CV_UINT8) | DTYPE(CV_UINT16) | DTYPE(CV_UINT32) | DTYPE(CV_UINT64))
#define FP8_DTYPES (DTYPE(CV_E4M3) | DTYPE(CV_E5M2) | DTYPE(CV_HIF8))
#define FP4_DTYPES (DTYPE(CV_E2M1) | DTYPE(CV_E1M2))
#define CODED_DTYPES (FP8_DTYPES | FP4_DTYPES)
#define ALL_DTYPES (DTYPE(DTYPE_COUNT) - 2)
#define WHOLE_BYTE_DTYPES (ALL_DTYPES & ~(DTYPE(CV_INT4) | FP4_DTYPES))

static inline bool dtype_is_valid(cv_dtype dtype) { return (unsigned)dtype - 1 < DTYPE_COUNT - 1; }
static inline bool dtype_is_integer(cv_dtype dtype) { return DTYPE(dtype) & INTEGER_DTYPES; }
/* One that has arithmetic. The formats of 8 and 4 bits are only cast, and multiplied by the cube.
 */
static inline bool dtype_is_real(cv_dtype dtype) { return DTYPE(dtype) & REAL_DTYPES; }

static inline int64_t dtype_bits(cv_dtype dtype) {
#define BITS(constant, name, bits) bits,
    static const uint8_t table[] = {8, CV_DTYPES_(BITS)};
#undef BITS
    return table[dtype];
}

/* For formats of at least one byte. */
static inline int64_t dtype_bytes(cv_dtype dtype) { return dtype_bits(dtype) / 8; }
const char *dtype_name(cv_dtype dtype);

/* The bytes that so many elements take; false if that is negative or over 2^47. */
bool dtype_size(cv_dtype dtype, int64_t elements, int64_t *bytes);

/* Element `index` of a packed array. Of two 4-bit elements the even one is the low nibble. */
uint64_t element_get(const void *array, cv_dtype dtype, int64_t index);
void element_put(void *array, cv_dtype dtype, int64_t index, uint64_t bits);

/* Copies of one element, side by side. */
static inline uint64_t repeated_element(cv_dtype dtype, uint64_t bits) {
    for (int64_t width = dtype_bits(dtype); width < 64; width *= 2) bits |= bits << width;
    return bits;
}

/* As the chip's cast. Within one real format it gives a whole number. A NaN keeps its sign and the
 * top of its payload, and becomes quiet. */
uint64_t cast_value(cv_dtype to, cv_dtype from, uint64_t bits, cv_round round,
                    cv_overflow overflow);

static inline uint64_t convert_value(cv_dtype to, cv_dtype from, uint64_t bits, cv_round round) {
    return cast_value(to, from, bits, round, CV_OVERFLOW_DEFAULT);
}

/* The value of each code of a format that has at most 8 bits and is not an integer. */
const float *code_values(cv_dtype dtype);

/* Exact, except for 64-bit integers past 2^53. */
double value_to_double(cv_dtype dtype, uint64_t bits);
/* Sign-extended if the format is signed. */
int64_t value_to_int(cv_dtype dtype, uint64_t bits);

/* An instruction's scalar. A real format rounds it to nearest-even. An integer format takes whole
 * numbers that fit its width as signed or as unsigned, and gives false for any other. */
bool value_from_double(cv_dtype dtype, double value, uint64_t *bits);

#endif
