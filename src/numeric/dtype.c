/* Every conversion takes a value apart into sign * magnitude * 2^exponent, which is exact, and
 * then rounds once into the target. */
#include "numeric/exact.h"

#include "numeric/real.h"

#include <pthread.h>

/* What the codes with the highest exponent stand for. */
typedef enum { LIKE_IEEE, LAST_IS_NAN, ALL_FINITE } Top;

typedef struct {
    int exponent_bits, fraction_bits;
    int lowest_exponent; /* of a normal number */
    Top top;
} Real;

static const Real binary64 = {11, 52, -1022, LIKE_IEEE};
static const Real reals[DTYPE_COUNT] = {
    [CV_HALF] = {5, 10, -14, LIKE_IEEE},   [CV_BF16] = {8, 7, -126, LIKE_IEEE},
    [CV_FLOAT] = {8, 23, -126, LIKE_IEEE}, [CV_E4M3] = {4, 3, -6, LAST_IS_NAN},
    [CV_E5M2] = {5, 2, -14, LIKE_IEEE},    [CV_E2M1] = {2, 1, 0, ALL_FINITE},
    [CV_E1M2] = {1, 2, 0, ALL_FINITE},
};

enum { E8M0_BIAS = 127, E8M0_NAN = 0xFF };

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
    if (dtype_bits(dtype) == 4) return bytes[index / 2] >> (index % 2 * 4) & 15;
    /* A copy of unknown size is a call, and its store would stall the wider load after it. */
    uint64_t bits = 0;
    switch (dtype_bytes(dtype)) {
    case 1: return bytes[index];
    case 2: return memcpy(&bits, bytes + 2 * index, 2), bits;
    case 4: return memcpy(&bits, bytes + 4 * index, 4), bits;
    case 8: return memcpy(&bits, bytes + 8 * index, 8), bits;
    default: return 0;
    }
}

void element_put(void *array, cv_dtype dtype, int64_t index, uint64_t bits) {
    uint8_t *bytes = array;
    if (dtype_bits(dtype) == 4) {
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
    if (real.top == LAST_IS_NAN && field == top && fraction == low_bits(real.fraction_bits)) {
        x.class = NOT_A_NUMBER;
    } else if (real.top == LIKE_IEEE && field == top) {
        x.class = fraction ? NOT_A_NUMBER : INFINITE;
        x.magnitude = fraction << (64 - real.fraction_bits);
    } else {
        x.magnitude = field ? fraction | 1ULL << real.fraction_bits : fraction;
        x.exponent = (field ? field - 1 : 0) + real.lowest_exponent - real.fraction_bits;
    }
    return x;
}

static Exact unpack(cv_dtype dtype, uint64_t bits) {
    if (dtype == CV_HIF8) return hif8_unpack(bits);
    if (dtype == CV_E8M0)
        return bits == E8M0_NAN ? (Exact){.class = NOT_A_NUMBER}
                                : (Exact){FINITE, false, 1, (int)bits - E8M0_BIAS};
    if (!dtype_is_integer(dtype)) return unpack_real(reals[dtype], bits);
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

static uint64_t pack_real(Real real, Exact x, cv_round round, bool saturates) {
    int bits_after_sign = real.exponent_bits + real.fraction_bits;
    uint64_t sign = x.negative ? 1ULL << bits_after_sign : 0;
    /* The first code past the finite ones. */
    uint64_t beyond = real.top == LIKE_IEEE ? low_bits(real.exponent_bits) << real.fraction_bits
                                            : low_bits(bits_after_sign) + (real.top == ALL_FINITE);
    saturates |= real.top == ALL_FINITE;
    if (x.class == INFINITE) return sign | (beyond - saturates);
    if (x.class == NOT_A_NUMBER)
        return saturates ? 0
                         : sign | beyond | (x.magnitude | 1ULL << 63) >> (64 - real.fraction_bits);
    if (!x.magnitude) return sign;

    int lowest = real.lowest_exponent;
    int exponent = leading_exponent(x) > lowest ? leading_exponent(x) : lowest;
    /* The implied bit, and a carry out of the fraction, each add one to the exponent field. */
    uint64_t bits = ((uint64_t)(exponent - lowest) << real.fraction_bits) +
                    round_to_unit(x, exponent - real.fraction_bits, round);
    if (bits < beyond) return sign | bits;
    bool outward = round == CV_ROUND_EVEN || round == CV_ROUND_AWAY ||
                   round == (x.negative ? CV_ROUND_FLOOR : CV_ROUND_CEIL);
    return sign | (beyond - (saturates || !outward));
}

/* The exponent alone: the sign and the fraction are dropped. */
static uint64_t pack_e8m0(Exact x) {
    if (x.class != FINITE) return E8M0_NAN;
    int code = x.magnitude ? leading_exponent(x) + E8M0_BIAS : 0;
    return code < 0 ? 0 : code >= E8M0_NAN ? E8M0_NAN - 1 : (uint64_t)code;
}

static uint64_t pack_int(cv_dtype dtype, Exact x, cv_round round, bool wraps) {
    if (x.class == NOT_A_NUMBER || (x.class == FINITE && !x.magnitude)) return 0;
    uint64_t mask = low_bits(dtype_bits(dtype));
    uint64_t limit = (DTYPE(dtype) & SIGNED_DTYPES) ? mask / 2 + x.negative : x.negative ? 0 : mask;
    uint64_t magnitude = limit;
    if (x.class == FINITE && wraps) {
        magnitude = x.exponent >= 64 ? 0 : round_to_unit(x, 0, round);
    } else if (x.class == FINITE && leading_exponent(x) < 64) {
        magnitude = round_to_unit(x, 0, round);
        if (magnitude > limit) magnitude = limit;
    }
    return (x.negative ? -magnitude : magnitude) & mask;
}

uint64_t cast_value(cv_dtype to, cv_dtype from, uint64_t bits, cv_round round,
                    cv_overflow overflow) {
    Exact x = unpack(from, bits);
    /* The chip has the mode only where the target's range is the smaller. */
    bool narrows = (from == CV_FLOAT && to != CV_FLOAT) || to == CV_HIF8 ||
                   (to == CV_HALF && (from == CV_BF16 || from == CV_INT32));
    bool saturates = overflow == CV_OVERFLOW_SATURATE && narrows;
    if (dtype_is_integer(to)) {
        bool widens = dtype_is_integer(from) && dtype_bits(to) > dtype_bits(from);
        return pack_int(to, x, round, overflow == CV_OVERFLOW_WRAP && !widens);
    }
    if (to == CV_E8M0) return pack_e8m0(x);
    if (to == CV_HIF8) {
        Hybrid hybrid =
            from == CV_HALF ? (Hybrid){2, (bits & 1) * 2 + 1} : (Hybrid){14, bits & low_bits(14)};
        return hif8_pack(x, round == CV_ROUND_HYBRID ? &hybrid : NULL, saturates);
    }
    if (to == from && x.class == FINITE && x.exponent < 0) {
        x.magnitude = round_to_unit(x, 0, round);
        x.exponent = 0;
    }
    return pack_real(reals[to], x, round, saturates);
}

static float code_tables[DTYPE_COUNT - CV_E4M3][256];

static void fill_code_tables(void) {
    for (cv_dtype dtype = CV_E4M3; dtype_is_valid(dtype); dtype++)
        for (uint64_t code = 0; code <= low_bits(dtype_bits(dtype)); code++)
            code_tables[dtype - CV_E4M3][code] =
                bits_float((uint32_t)convert_value(CV_FLOAT, dtype, code, CV_ROUND_EVEN));
}

const float *code_values(cv_dtype dtype) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_code_tables);
    return code_tables[dtype - CV_E4M3];
}

double value_to_double(cv_dtype dtype, uint64_t bits) {
    uint64_t wide = pack_real(binary64, unpack(dtype, bits), CV_ROUND_EVEN, false);
    double value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

bool value_from_double(cv_dtype dtype, double value, uint64_t *bits) {
    if (!dtype_is_integer(dtype)) {
        uint64_t wide;
        memcpy(&wide, &value, sizeof wide);
        Exact x = unpack_real(binary64, wide);
        *bits = dtype == CV_E8M0   ? pack_e8m0(x)
                : dtype == CV_HIF8 ? hif8_pack(x, NULL, false)
                                   : pack_real(reals[dtype], x, CV_ROUND_EVEN, false);
        return true;
    }
    double half_range = (double)(1ULL << (dtype_bits(dtype) - 1));
    if (!(value >= -half_range && value < 2 * half_range)) return false;
    uint64_t whole = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    *bits = whole & low_bits(dtype_bits(dtype));
    return (value < 0 ? (double)(int64_t)whole : (double)whole) == value;
}
