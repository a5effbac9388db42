#include "compute/portable/elements.h"

static inline void widen(uint8_t *dst, const uint8_t *src, int64_t count, float (*one)(uint16_t)) {
    for (int64_t i = 0; i < count; i++) {
        uint16_t narrow;
        memcpy(&narrow, src + 2 * i, 2);
        float wide = one(narrow);
        memcpy(dst + 4 * i, &wide, 4);
    }
}

static inline void narrow(uint8_t *dst, const uint8_t *src, int64_t count, uint16_t (*one)(float)) {
    for (int64_t i = 0; i < count; i++) {
        float wide;
        memcpy(&wide, src + 4 * i, 4);
        uint16_t narrow = one(wide);
        memcpy(dst + 2 * i, &narrow, 2);
    }
}

static void look_up(uint8_t *dst, const uint8_t *src, int64_t count, const float *values) {
    for (int64_t i = 0; i < count; i++) memcpy(dst + 4 * i, &values[src[i]], 4);
}

static void narrow_to_hif8(uint8_t *dst, const uint8_t *src, int64_t count) {
    const uint8_t *codes = hif8_codes();
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, src + 4 * i, 4);
        dst[i] = codes[(is_nan(bits_float(bits)) ? CANONICAL_NAN : bits) >> HIF8_IGNORED_BITS];
    }
}

void portable_convert(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                      cv_round round) {
    if (to == CV_FLOAT && from == CV_HALF)
        widen(dst, src, count, half_to_float);
    else if (to == CV_FLOAT && from == CV_BF16)
        widen(dst, src, count, bf16_to_float);
    else if (from == CV_FLOAT && to == CV_HALF && round == CV_ROUND_EVEN)
        narrow(dst, src, count, float_to_half);
    else if (from == CV_FLOAT && to == CV_BF16 && round == CV_ROUND_EVEN)
        narrow(dst, src, count, float_to_bf16);
    else if (from == CV_FLOAT && (to == CV_E4M3 || to == CV_E5M2) && round == CV_ROUND_EVEN)
        narrow_to_fp8(dst, src, count, to);
    else if (from == CV_FLOAT && to == CV_HIF8 && round != CV_ROUND_HYBRID)
        narrow_to_hif8(dst, src, count);
    else if (to == CV_FLOAT && (DTYPE(from) & FP8_DTYPES))
        look_up(dst, src, count, code_values(from));
    else
        for (int64_t i = 0; i < count; i++)
            element_put(dst, to, i, convert_value(to, from, element_get(src, from, i), round));
}
