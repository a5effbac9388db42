/* The register vector unit of a5. kernel.h includes this.
 *
 * These calls work only inside a vector function, which is a function that cv_call runs. Registers
 * are its local variables, and hold bytes: each call says what type it takes them as.
 *
 *     cv_reg x;
 *     cv_mask tail;
 *     cv_mask_first(CV_FLOAT, &tail, 40);
 *     cv_reg_load(&x, row, CV_LOAD_NORMAL);
 *     cv_reg_unary(CV_EXP, CV_FLOAT, &x, &x, &tail);
 *     cv_reg_store(row, &x, CV_STORE_NORMAL, &tail);
 *
 * A NULL mask enables every lane. Disabled lanes of a result become zero, and a store skips them.
 * A destination may be one of the sources. Like any local variable, a register holds garbage until
 * it is written, so write one before you merge into it.
 */
#ifndef CUBEVEC_REGISTERS_H
#define CUBEVEC_REGISTERS_H

#include <cubevec/instructions.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Private: where a register's undefined bytes, or a mask's bits, came from, and which they are. */
typedef struct cv_undefined_ {
    uint64_t tag, bits[4];
} cv_undefined_;

/* A function may read `bytes` and `bits`, to print them. The other members are private. */
typedef struct cv_reg {
    uint8_t bytes[256] __attribute__((aligned(64)));
    uint64_t follows_, carries_;
    cv_undefined_ undefined_;
} cv_reg;

/* One bit for each byte of a register. A lane is enabled by the bit of its first byte, so a mask
 * made for one width means something else at another. */
typedef struct cv_mask {
    uint64_t bits[4];
    uint64_t follows_;
    cv_undefined_ undefined_;
} cv_mask;

typedef enum cv_part { CV_PART_LOW, CV_PART_HIGH } cv_part;

/* ---- Arithmetic ---- */

enum {
    CV_MERGE_LANES = 1,    /* disabled lanes keep their contents: move, add, max and min only */
    CV_KEEP_SUBNORMALS = 2 /* div, exp, sqrt and the logarithms otherwise flush them to zero */
};

/* The options may follow the mask. Any operation of two sources takes a scalar for the second.
 * That of a shift is a count, which may be more than a lane can hold. */
#define CV_MASK_AND_OPTIONS_(mask, options, ...) mask, options
/* cv_reg_unary(op, dtype, dst, src, mask) */
#define cv_reg_unary(op, t, d, a, ...)                                                             \
    cv_reg_compute_at(CV_HERE, op, t, d, a, NULL, CV_MASK_AND_OPTIONS_(__VA_ARGS__, 0, ))
/* cv_reg_binary(op, dtype, dst, src0, src1, mask) */
#define cv_reg_binary(op, t, d, a, b, ...)                                                         \
    cv_reg_compute_at(CV_HERE, op, t, d, a, b, CV_MASK_AND_OPTIONS_(__VA_ARGS__, 0, ))
/* cv_reg_scalar(op, dtype, dst, src, scalar, mask) */
#define cv_reg_scalar(op, t, d, a, x, ...)                                                         \
    cv_reg_scalar_at(CV_HERE, op, t, d, a, x, CV_MASK_AND_OPTIONS_(__VA_ARGS__, 0, ))
/* cv_reg_dup(dtype, dst, scalar, mask) */
#define cv_reg_dup(t, d, x, ...) cv_reg_scalar(CV_MOVE, t, d, NULL, x, __VA_ARGS__)
CV_API void cv_reg_compute_at(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                              const cv_reg *src0, const cv_reg *src1, const cv_mask *mask,
                              unsigned options);
CV_API void cv_reg_scalar_at(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                             const cv_reg *src, double scalar, const cv_mask *mask,
                             unsigned options);

/* Every lane gets these bits: for a scalar that a double cannot hold. */
#define cv_reg_dup_bits(...) cv_reg_dup_bits_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_dup_bits_at(cv_site site, cv_dtype dtype, cv_reg *dst, uint64_t bits);

/* The lanes count up from `start`, or down to it. */
#define cv_reg_arange(...) cv_reg_arange_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_arange_at(cv_site site, cv_dtype dtype, cv_reg *dst, double start, bool falling);

/* A cast does not pack. If one type is w times as wide as the other, wide lane i goes with narrow
 * lane w * i + slot, and a narrow result has zeros in its other slots. Two 4-bit elements count as
 * one narrow lane, and go with two 16-bit lanes. The mask is read at the source's lanes. */
#define cv_reg_cast(...) cv_reg_cast_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_cast_at(cv_site site, cv_dtype to, cv_reg *dst, cv_dtype from, const cv_reg *src,
                           int64_t slot, cv_round round, cv_overflow overflow, const cv_mask *mask);

/* exp(src0 - src1) in floats, from one slot of halves. Slots and the mask are as for a cast. */
#define cv_reg_exp_sub_halves(...) cv_reg_exp_sub_halves_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_exp_sub_halves_at(cv_site site, cv_reg *dst, const cv_reg *src0,
                                     const cv_reg *src1, int64_t slot, const cv_mask *mask);

/* The results fill the first lanes, and zeros the rest. The maximum or minimum of the register is
 * followed by the number of its first enabled lane, or 0, as an integer of the same width. Sums of
 * 16-bit integers have 32 bits. A disabled lane counts as 0, or as the lowest or the highest value.
 */
#define cv_reg_reduce(...) cv_reg_reduce_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_reduce_at(cv_site site, cv_reduce_op op, cv_reduce_scope scope, cv_dtype dtype,
                             cv_reg *dst, const cv_reg *src, const cv_mask *mask);

/* With a NaN, only CV_NE holds. */
#define cv_reg_compare(...) cv_reg_compare_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_compare_at(cv_site site, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                              const cv_reg *src0, const cv_reg *src1, const cv_mask *mask);
#define cv_reg_compare_scalar(...) cv_reg_compare_scalar_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_compare_scalar_at(cv_site site, cv_relation relation, cv_dtype dtype,
                                     cv_mask *dst, const cv_reg *src, double scalar,
                                     const cv_mask *mask);

/* src0 + src1 + carry_in, or src0 + ~src1 + carry_in, on 32 bits. A NULL carry_in is 0 for a sum
 * and 1 for a difference, where a carry of 1 means no borrow. */
#define cv_reg_carry(...) cv_reg_carry_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_carry_at(cv_site site, bool subtract, cv_mask *carry, cv_reg *dst,
                            const cv_reg *src0, const cv_reg *src1, const cv_mask *carry_in,
                            const cv_mask *mask);

/* Both halves of the products of 32-bit integers. */
#define cv_reg_mul_whole(...) cv_reg_mul_whole_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_mul_whole_at(cv_site site, cv_dtype dtype, cv_reg *low, cv_reg *high,
                                const cv_reg *src0, const cv_reg *src1, const cv_mask *mask);

/* Adds to the uint16 lane i how many enabled bytes equal i, or for the high part i + 128; or, if it
 * is cumulative, how many are at most that. */
#define cv_reg_histogram(...) cv_reg_histogram_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_histogram_at(cv_site site, bool cumulative, cv_part part, cv_reg *dst,
                                const cv_reg *src, const cv_mask *mask);

/* Each lane gets the count of the enabled lanes below it. */
#define cv_reg_count_before(...) cv_reg_count_before_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_count_before_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_mask *mask);

/* ---- Moving lanes ---- */

/* An enabled lane comes from src0, and any other from src1. */
#define cv_reg_select(...) cv_reg_select_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_select_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src0,
                             const cv_reg *src1, const cv_mask *mask);
/* The lowest or the highest lane, to all. */
#define cv_reg_broadcast(...) cv_reg_broadcast_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_broadcast_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                                cv_part part, const cv_mask *mask);
/* The lanes of src0 and src1 in turn, over dst0 and then dst1; and its inverse. */
#define cv_reg_interleave(...) cv_reg_interleave_at(CV_HERE, false, __VA_ARGS__)
#define cv_reg_deinterleave(...) cv_reg_interleave_at(CV_HERE, true, __VA_ARGS__)
CV_API void cv_reg_interleave_at(cv_site site, bool inverse, cv_dtype dtype, cv_reg *dst0,
                                 cv_reg *dst1, const cv_reg *src0, const cv_reg *src1);
/* Pack puts the low half of each lane into one half of dst, and zeros into the other. Unpack widens
 * the lanes of one half of src, by their sign if they have one. The type is the source's. */
#define cv_reg_pack(...) cv_reg_pack_at(CV_HERE, false, __VA_ARGS__)
#define cv_reg_unpack(...) cv_reg_pack_at(CV_HERE, true, __VA_ARGS__)
CV_API void cv_reg_pack_at(cv_site site, bool inverse, cv_dtype dtype, cv_reg *dst,
                           const cv_reg *src, cv_part part);
/* dst[i] = src[index[i] modulo the lanes]. An index is unsigned, and as wide as a lane. */
#define cv_reg_permute(...) cv_reg_permute_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_permute_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                              const cv_reg *index);
/* The enabled lanes, and then zeros. Gives their count. */
#define cv_reg_squeeze(...) cv_reg_squeeze_at(CV_HERE, __VA_ARGS__)
CV_API int64_t cv_reg_squeeze_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                                 const cv_mask *mask);

/* ---- Masks ---- */

/* Enables the first `count` lanes, or all. Gives how many of the count are left. */
#define cv_mask_first(...) cv_mask_first_at(CV_HERE, __VA_ARGS__)
CV_API int64_t cv_mask_first_at(cv_site site, cv_dtype dtype, cv_mask *dst, int64_t count);
/* Enables the lanes whose numbers are multiples of `step`, which is 1, 3 or 4. */
#define cv_mask_every(...) cv_mask_every_at(CV_HERE, __VA_ARGS__)
CV_API void cv_mask_every_at(cv_site site, cv_dtype dtype, cv_mask *dst, int64_t step);
/* CV_AND, CV_OR or CV_XOR, or CV_NOT or CV_MOVE with a NULL src1, bit by bit. */
#define cv_mask_logic(...) cv_mask_logic_at(CV_HERE, __VA_ARGS__)
CV_API void cv_mask_logic_at(cv_site site, cv_vector_op op, cv_mask *dst, const cv_mask *src0,
                             const cv_mask *src1, const cv_mask *mask);
#define cv_mask_select(...) cv_mask_select_at(CV_HERE, __VA_ARGS__)
CV_API void cv_mask_select_at(cv_site site, cv_mask *dst, const cv_mask *src0, const cv_mask *src1,
                              const cv_mask *mask);
/* As for registers, with the bits of a lane moving together. */
#define cv_mask_interleave(...) cv_mask_interleave_at(CV_HERE, false, __VA_ARGS__)
#define cv_mask_deinterleave(...) cv_mask_interleave_at(CV_HERE, true, __VA_ARGS__)
CV_API void cv_mask_interleave_at(cv_site site, bool inverse, cv_dtype dtype, cv_mask *dst0,
                                  cv_mask *dst1, const cv_mask *src0, const cv_mask *src1);
/* The even bits into one half, and the bits of one half to the even places. */
#define cv_mask_pack(...) cv_mask_pack_at(CV_HERE, false, __VA_ARGS__)
#define cv_mask_unpack(...) cv_mask_pack_at(CV_HERE, true, __VA_ARGS__)
CV_API void cv_mask_pack_at(cv_site site, bool inverse, cv_mask *dst, const cv_mask *src,
                            cv_part part);

/* ---- Between registers and UB ----
 * The reference gives the type of an element in memory, m. It is aligned to 32 bytes, unless its
 * mode says otherwise. */

typedef enum cv_load_mode {
    CV_LOAD_NORMAL,     /* r[i] = m[i] */
    CV_LOAD_UNALIGNED,  /* the same, from any element */
    CV_LOAD_FIRST,      /* r[i] = m[0], from any element */
    CV_LOAD_BLOCK,      /* one block, eight times */
    CV_LOAD_TO_BLOCKS,  /* block b is filled with m[b]; aligned to eight elements */
    CV_LOAD_UPSAMPLE,   /* r[i] = m[i / 2] */
    CV_LOAD_DOWNSAMPLE, /* r[i] = m[2i] */
    CV_LOAD_UNPACK,     /* r[2i] = m[i], with zeros between */
    CV_LOAD_UNPACK4     /* r[4i] = m[i], with zeros between */
} cv_load_mode;

typedef enum cv_store_mode {
    CV_STORE_NORMAL, /* m[i] = r[i] */
    CV_STORE_FIRST,  /* m[0] = r[0], to any element, whatever the mask */
    CV_STORE_PACK,   /* m[i] = r[2i] */
    CV_STORE_PACK4   /* m[i] = r[4i] */
} cv_store_mode;

#define cv_reg_load(...) cv_reg_load_at(CV_HERE, __VA_ARGS__)
#define cv_reg_store(...) cv_reg_store_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_load_at(cv_site site, cv_reg *dst, cv_ref src, cv_load_mode mode);
CV_API void cv_reg_store_at(cv_site site, cv_ref dst, const cv_reg *src, cv_store_mode mode,
                            const cv_mask *mask);

/* 512 bytes, whose even elements go with the first register and whose odd ones with the second. */
#define cv_reg_load_pair(...) cv_reg_load_pair_at(CV_HERE, __VA_ARGS__)
#define cv_reg_store_pair(...) cv_reg_store_pair_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_load_pair_at(cv_site site, cv_reg *dst0, cv_reg *dst1, cv_ref src);
CV_API void cv_reg_store_pair_at(cv_site site, cv_ref dst, const cv_reg *src0, const cv_reg *src1);

/* Block b of the register goes with block b * stride of memory. A load takes a block whole if any
 * of its lanes is enabled, and otherwise gives zeros without reading it. */
#define cv_reg_load_blocks(...) cv_reg_load_blocks_at(CV_HERE, __VA_ARGS__)
#define cv_reg_store_blocks(...) cv_reg_store_blocks_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_load_blocks_at(cv_site site, cv_reg *dst, cv_ref src, int64_t stride_blocks,
                                  const cv_mask *mask);
CV_API void cv_reg_store_blocks_at(cv_site site, cv_ref dst, const cv_reg *src,
                                   int64_t stride_blocks, const cv_mask *mask);

/* Stores the first lanes to any element. What falls in a last, partial block waits in `staged`,
 * which starts as all zeros, and reaches UB only with the next such store, at the place where this
 * one ended, or with cv_reg_store_rest, which is given that place too. */
typedef struct cv_staged {
    uint8_t bytes_[32];
    uint64_t follows_, count_;
} cv_staged;

#define cv_reg_store_unaligned(...) cv_reg_store_unaligned_at(CV_HERE, __VA_ARGS__)
#define cv_reg_store_rest(...) cv_reg_store_rest_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_store_unaligned_at(cv_site site, cv_ref dst, const cv_reg *src, int64_t elements,
                                      cv_staged *staged);
CV_API void cv_reg_store_rest_at(cv_site site, cv_ref end, cv_staged *staged);

/* Lane i goes with m[index[i]]. The lanes of 8-bit elements are 16 bits wide. Indices are unsigned
 * and as wide as a lane, or for 64-bit elements may be uint32. The highest lane wins a collision.
 * A base that is aligned only to its element works, with a warning. */
#define cv_reg_gather(...) cv_reg_gather_at(CV_HERE, __VA_ARGS__)
#define cv_reg_scatter(...) cv_reg_scatter_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_gather_at(cv_site site, cv_reg *dst, cv_ref src, cv_dtype index_dtype,
                             const cv_reg *index, const cv_mask *mask);
CV_API void cv_reg_scatter_at(cv_site site, cv_ref dst, const cv_reg *src, cv_dtype index_dtype,
                              const cv_reg *index, const cv_mask *mask);
/* Block b comes from byte offsets[b], a uint32, if lane b of those is enabled. */
#define cv_reg_gather_blocks(...) cv_reg_gather_blocks_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_gather_blocks_at(cv_site site, cv_reg *dst, cv_ref src, const cv_reg *offsets,
                                    const cv_mask *mask);

/* The bits of a mask, in the modes NORMAL, UPSAMPLE and DOWNSAMPLE, or NORMAL and PACK. The two
 * that move 16 bytes are aligned to that. */
#define cv_mask_load(...) cv_mask_load_at(CV_HERE, __VA_ARGS__)
#define cv_mask_store(...) cv_mask_store_at(CV_HERE, __VA_ARGS__)
CV_API void cv_mask_load_at(cv_site site, cv_mask *dst, cv_ref src, cv_load_mode mode);
CV_API void cv_mask_store_at(cv_site site, cv_ref dst, const cv_mask *src, cv_store_mode mode);

/* Inside a vector function only registers order accesses to UB. A barrier holds the later accesses
 * of one kind until the earlier ones of a kind have finished. */
typedef enum cv_accesses { CV_LOADS = 1, CV_STORES, CV_LOADS_AND_STORES } cv_accesses;
#define cv_reg_barrier(...) cv_reg_barrier_at(CV_HERE, __VA_ARGS__)
CV_API void cv_reg_barrier_at(cv_site site, cv_accesses earlier, cv_accesses later);

#ifdef __cplusplus
}
#endif

#include <cubevec/register_words.h>

#endif
