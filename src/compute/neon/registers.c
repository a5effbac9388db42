/* The reals of portable/registers.c, four lanes at a time, and the commonest shortcuts. The
 * compiler vectorises the loops over integers by itself. */
#include "compute/neon/elements.h"
#include "compute/portable/loops.h"

#define EACH_VECTOR for (int64_t at = 0; at < REGISTER_BYTES; at += VECTOR_BYTES)

/* A product of halves is exact in float, so their sum is rounded to odd there. */
INLINE Floats fused_in(cv_dtype dtype, Floats a, Floats b, Floats c) {
    if (dtype == CV_FLOAT) return fused(a, b, c);
    Floats p = a * b;
    Floats sum = p + c;
    Floats part = sum - p;
    Floats lost = (p - (sum - part)) + (c - part);
    Words inward = ((Words)sum ^ (Words)lost) >> 31;
    return choose(vcagtq_f32(lost, splat(0)), (Floats)(((Words)sum - inward) | 1), sum);
}

INLINE Floats flushed(Floats x, cv_dtype dtype) {
    return (Floats)((Words)x & ~(vcaltq_f32(x, splat(smallest_normal(dtype))) >> 1));
}

INLINE Floats register_op(cv_vector_op op, cv_dtype dtype, bool flushes, Floats a, Floats b,
                          Floats dst) {
    if (flushes) a = flushed(a, dtype), b = flushed(b, dtype);
    Floats x = canonical_lanes(op == CV_MUL_ADD_DST   ? fused_in(dtype, a, b, dst)
                               : op == CV_MUL_DST_ADD ? fused_in(dtype, a, dst, b)
                                                      : real_op4(op, a, b, dst, false));
    return flushes ? flushed(dtype == CV_HALF ? round_to_half(x) : x, dtype) : x;
}

INLINE void run_reals(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                      cv_dtype dtype, bool flushes) {
#pragma GCC unroll 2
    EACH_VECTOR {
        uint8x16_t x = load_bytes(a + at);
        uint8x16_t y = load_bytes(b + at);
        uint8x16_t old = load_bytes(dst + at);
#define SIDE(high)                                                                                 \
    register_op(op, dtype, flushes, widen(x, dtype, high), widen(y, dtype, high),                  \
                widen(old, dtype, high))
        if (dtype == CV_FLOAT)
            store_floats(dst + at,
                         register_op(op, dtype, flushes, (Floats)x, (Floats)y, (Floats)old));
        else
            store_bytes(dst + at, narrow(SIDE(false), SIDE(true), dtype));
    }
}

REAL_ROUTINES(DEFINE_REAL)
FLUSHING_ROUTINES(DEFINE_FLUSHING)

static const uint8x16_t own_bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};

static void signs(uint64_t bits[MASK_WORDS], const uint8_t *src) {
    for (int64_t word = 0; word < MASK_WORDS; word++) {
        uint8x16_t x[4];
        UNROLLED for (int64_t i = 0; i < 4; i++, src += VECTOR_BYTES) {
            x[i] = vcltzq_s8((int8x16_t)load_bytes(src)) & own_bit;
        }
        uint8x16_t quads = vpaddq_u8(vpaddq_u8(x[0], x[1]), vpaddq_u8(x[2], x[3]));
        bits[word] = ((uint64x2_t)vpaddq_u8(quads, quads))[0];
    }
}

static void blend(uint8_t *dst, const uint64_t bits[MASK_WORDS], const uint8_t *a,
                  const uint8_t *b) {
    uint8x16_t owner = vcombine_u8(vdup_n_u8(0), vdup_n_u8(1));
    EACH_VECTOR {
        uint8x16_t own = vqtbl1q_u8((uint8x16_t)vdupq_n_u16(IN(uint16, bits)[at / 16]), owner);
        store_bytes(dst + at,
                    vbslq_u8(vtstq_u8(own, own_bit), load_bytes(a + at), load_bytes(b + at)));
    }
}

/* ---- Shortcuts ---- */

REGISTER_ROUTINE(floats_to_halves) {
    EACH_VECTOR store_floats(dst + at,
                             (Floats)vmovl_u16((uint16x4_t)vcvt_f16_f32(load_floats(a + at))));
}

REGISTER_ROUTINE(floats_to_bf16) {
    EACH_VECTOR store_floats(dst + at, (Floats)(round_to_bf16(load_floats(a + at)) >> 16));
}

REGISTER_ROUTINE(halves_to_floats) {
    EACH_VECTOR store_floats(dst + at,
                             vcvt_f32_f16((float16x4_t)vmovn_u32((Words)load_bytes(a + at))));
}

REGISTER_ROUTINE(bf16_to_floats) {
    EACH_VECTOR store_floats(dst + at, quieten((Floats)((Words)load_bytes(a + at) << 16)));
}

/* A tree of adjacent pairs. An extreme is followed by the first lane that holds it. */
INLINE void reduce(uint8_t *dst, const uint8_t *a, cv_reduce_op op) {
    Floats x[16];
    UNROLLED for (int64_t i = 0; i < 16; i++) x[i] = load_floats(a + i * VECTOR_BYTES);
    UNROLLED for (int level = 3; level >= 0; level--) {
        UNROLLED for (int64_t i = 0; i < 1 << level; i++) x[i] =
            fold_lanes(x[2 * i], x[2 * i + 1], op);
    }
    Floats all = fold_lanes(x[0], x[0], op);
    all = canonical_lanes(fold_lanes(all, all, op));
    Words first = vdupq_n_u32(op == CV_REDUCE_SUM ? 0 : UINT32_MAX);
    if (op != CV_REDUCE_SUM) EACH_VECTOR {
            Mask found = vceqq_u32((Words)canonical_lanes(load_floats(a + at)), (Words)all);
            first = vminq_u32(first, ((Words){0, 1, 2, 3} + (uint32_t)at / 4) | ~found);
        }
    Words result = {((Words)all)[0], vminvq_u32(first)};
    UNROLLED EACH_VECTOR store_bytes(dst + at, at ? vdupq_n_u8(0) : (uint8x16_t)result);
}

REGISTER_ROUTINE(sum_of_floats) { reduce(dst, a, CV_REDUCE_SUM); }
REGISTER_ROUTINE(max_of_floats) { reduce(dst, a, CV_REDUCE_MAX); }
REGISTER_ROUTINE(min_of_floats) { reduce(dst, a, CV_REDUCE_MIN); }

void neon_add_registers(RegisterRoutines *table) {
    add_register_loops(table);
    REAL_ROUTINES(ENTER_REAL)
    FLUSHING_ROUTINES(ENTER_FLUSHING)
    ENTER_MASKS_AND_SHORTCUTS();
}
