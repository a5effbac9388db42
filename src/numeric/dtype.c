/* Every conversion takes a value apart into sign * magnitude * 2^exponent, which is exact, and
 * then rounds once into the target. */
#include "numeric/dtype.h"

typedef enum { FINITE, INFINITE, NOT_A_NUMBER } Class;

/* A NaN's magnitude is its payload, moved up to the top bit. */
typedef struct {
    Class class;
    bool negative;
    uint64_t magnitude;
    int exponent;
} Exact;

typedef struct {
    int exponent_bits, fraction_bits;
} Real;

static const Real binary64 = {11, 52};

static Real real_format(cv_dtype dtype) {
    return dtype == CV_HALF ? (Real){5, 10} : dtype == CV_BF16 ? (Real){8, 7} : (Real){8, 23};
}

static uint64_t low_bits(int64_t count) { return count >= 64 ? UINT64_MAX : (1ULL << count) - 1; }

const char *dtype_name(cv_dtype dtype) {
#define NAME(constant, name, bits) name,
    static const char *const names[] = {"no type", CV_DTYPES_(NAME)};
    return names[dtype_is_valid(dtype) ? dtype : 0];
}

bool dtype_size(cv_dtype dtype, int64_t elements, int64_t *bytes) {
    if (elements < 0 || elements > (1LL << 50) / dtype_bits(dtype)) return false;
    *bytes = (elements * dtype_bits(dtype) + 7) / 8;
    return true;
}

uint64_t element_get(const void *array, cv_dtype dtype, int64_t index) {
    const uint8_t *bytes = array;
    if (dtype == CV_INT4) return bytes[index / 2] >> (index % 2 * 4) & 15;
    uint64_t bits = 0;
    memcpy(&bits, bytes + index * dtype_bytes(dtype), (size_t)dtype_bytes(dtype));
    return bits;
}

void element_put(void *array, cv_dtype dtype, int64_t index, uint64_t bits) {
    uint8_t *bytes = array;
    if (dtype == CV_INT4) {
        int shift = (int)(index % 2) * 4;
        bytes[index / 2] = (uint8_t)((bytes[index / 2] & (0xF0 >> shift)) | (bits & 15) << shift);
    } else {
        memcpy(bytes + index * dtype_bytes(dtype), &bits, (size_t)dtype_bytes(dtype));
    }
}

int64_t value_to_int(cv_dtype dtype, uint64_t bits) {
    uint64_t mask = low_bits(dtype_bits(dtype));
    bool negative = (DTYPE(dtype) & SIGNED_DTYPES) && (bits >> (dtype_bits(dtype) - 1) & 1);
    return (int64_t)(negative ? bits | ~mask : bits & mask);
}

static Exact unpack_real(Real real, uint64_t bits) {
    int top = (1 << real.exponent_bits) - 1;
    int field = (int)(bits >> real.fraction_bits) & top;
    uint64_t fraction = bits & low_bits(real.fraction_bits);
    Exact x = {.negative = bits >> (real.exponent_bits + real.fraction_bits) & 1};
    if (field == top) {
        x.class = fraction ? NOT_A_NUMBER : INFINITE;
        x.magnitude = fraction << (64 - real.fraction_bits);
    } else {
        x.magnitude = field ? fraction | 1ULL << real.fraction_bits : fraction;
        x.exponent = (field ? field : 1) - top / 2 - real.fraction_bits;
    }
    return x;
}

static Exact unpack(cv_dtype dtype, uint64_t bits) {
    if (dtype_is_real(dtype)) return unpack_real(real_format(dtype), bits);
    int64_t value = value_to_int(dtype, bits);
    bool negative = value < 0 && dtype != CV_UINT64;
    return (Exact){.negative = negative,
                   .magnitude = negative ? -(uint64_t)value : (uint64_t)value};
}

/* The magnitude in units of 2^unit_exponent. The result must fit. */
static uint64_t round_to_unit(Exact x, int unit_exponent, cv_round round) {
    int shift = unit_exponent - x.exponent;
    if (shift <= 0) return x.magnitude << -shift;
    uint64_t kept = shift >= 64 ? 0 : x.magnitude >> shift;
    bool half = shift <= 64 && (x.magnitude >> (shift - 1) & 1);
    bool rest = x.magnitude & low_bits(shift - 1);
    switch (round) {
    case CV_ROUND_EVEN: return kept + (half && (rest || (kept & 1)));
    case CV_ROUND_AWAY: return kept + half;
    case CV_ROUND_FLOOR: return kept + (x.negative && (half || rest));
    case CV_ROUND_CEIL: return kept + (!x.negative && (half || rest));
    case CV_ROUND_ODD: return kept | (half || rest);
    default: return kept;
    }
}

static int leading_exponent(Exact x) { return x.exponent + 63 - __builtin_clzll(x.magnitude); }

static uint64_t pack_real(Real real, Exact x, cv_round round) {
    uint64_t sign = (uint64_t)x.negative << (real.exponent_bits + real.fraction_bits);
    uint64_t infinity = low_bits(real.exponent_bits) << real.fraction_bits;
    if (x.class == INFINITE) return sign | infinity;
    if (x.class == NOT_A_NUMBER)
        return sign | infinity | (x.magnitude | 1ULL << 63) >> (64 - real.fraction_bits);
    if (!x.magnitude) return sign;

    int lowest = 2 - (1 << (real.exponent_bits - 1));
    int exponent = leading_exponent(x) > lowest ? leading_exponent(x) : lowest;
    /* The implied bit, and a carry out of the fraction, each add one to the exponent field. */
    uint64_t bits = ((uint64_t)(exponent - lowest) << real.fraction_bits) +
                    round_to_unit(x, exponent - real.fraction_bits, round);
    if (bits < infinity) return sign | bits;
    bool outward = round == CV_ROUND_EVEN || round == CV_ROUND_AWAY ||
                   round == (x.negative ? CV_ROUND_FLOOR : CV_ROUND_CEIL);
    return sign | (outward ? infinity : infinity - 1);
}

static uint64_t pack_int(cv_dtype dtype, Exact x, cv_round round) {
    if (x.class == NOT_A_NUMBER || (x.class == FINITE && !x.magnitude)) return 0;
    uint64_t mask = low_bits(dtype_bits(dtype));
    uint64_t limit = (DTYPE(dtype) & SIGNED_DTYPES) ? mask / 2 + x.negative : x.negative ? 0 : mask;
    bool huge = x.class == INFINITE || leading_exponent(x) >= 64;
    uint64_t magnitude = huge ? limit : round_to_unit(x, 0, round);
    if (magnitude > limit) magnitude = limit;
    return (x.negative ? -magnitude : magnitude) & mask;
}

uint64_t convert_value(cv_dtype to, cv_dtype from, uint64_t bits, cv_round round) {
    Exact x = unpack(from, bits);
    if (!dtype_is_real(to)) return pack_int(to, x, round);
    if (to == from && x.class == FINITE && x.exponent < 0) {
        x.magnitude = round_to_unit(x, 0, round);
        x.exponent = 0;
    }
    return pack_real(real_format(to), x, round);
}

double value_to_double(cv_dtype dtype, uint64_t bits) {
    uint64_t wide = pack_real(binary64, unpack(dtype, bits), CV_ROUND_EVEN);
    double value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

bool value_from_double(cv_dtype dtype, double value, uint64_t *bits) {
    if (dtype_is_real(dtype)) {
        uint64_t wide;
        memcpy(&wide, &value, sizeof wide);
        *bits = pack_real(real_format(dtype), unpack_real(binary64, wide), CV_ROUND_EVEN);
        return true;
    }
    double half_range = (double)(1ULL << (dtype_bits(dtype) - 1));
    if (!(value >= -half_range && value < 2 * half_range)) return false;
    uint64_t whole = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    *bits = whole & low_bits(dtype_bits(dtype));
    return (value < 0 ? (double)(int64_t)whole : (double)whole) == value;
}
