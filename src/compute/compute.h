/* The loops that take the time, behind one table.
 *
 * portable/ fills the whole table in plain C and defines the results. A folder for one CPU replaces
 * the entries that it can do faster, with the same bits. Pointers need no alignment.
 */
#ifndef COMPUTE_COMPUTE_H
#define COMPUTE_COMPUTE_H

#include "compute/arrays.h"
#include "compute/conversion.h"
#include "compute/prefetch.h"
#include "compute/registers.h"

enum {
    BLOCK_BYTES = 32,
    REPEAT_BLOCKS = 8,
    REPEAT_BYTES = 256,
    FRACTAL_ROWS = 16,
    FRACTAL_BYTES = 512,
    L0C_ROW_BYTES = 64, /* 16 columns of 4 bytes */
    L0C_TILE_BYTES = 1024,
    MX_ELEMENTS = 32,      /* along k, which share one scale */
    MX_PAIR_ELEMENTS = 64, /* a block of scales holds two for each of 16 rows */
    /* Room for a and one panel of b of any Mmad, widened to 32 bits. */
    MATMUL_SCRATCH_BYTES = 768 << 10,
};

static inline int64_t block_elements(int64_t bits) { return (int64_t)BLOCK_BYTES * 8 / bits; }

/* c = start + a * b. Each element of c adds its products in the order of k, each with one
 * rounding. Rows past m are left alone, and the last 16 columns are computed whole. */
typedef struct Matmul {
    cv_dtype dtype;
    int64_t m, n, k;
    const uint8_t *a;                           /* fractals of 16 rows by one block along k */
    int64_t a_row_pitch_bytes, a_k_pitch_bytes; /* from fractal to fractal */
    const uint8_t *b;                           /* ZN */
    uint8_t *c;                                 /* as L0C holds it */
    bool accumulate;                            /* start from c, */
    const uint8_t *bias;                        /* or from this row, or else from zero */
    void *scratch;                              /* aligned to 64 bytes */
    cv_dtype b_dtype; /* for the reals of 8 and 4 bits, where it may differ from a's */
    const uint8_t *a_scales, *b_scales; /* e8m0, which multiply the elements first; or NULL */
    int64_t a_scale_pitch_bytes;        /* from one pair of scales to the next along k */
    int hf32_fraction_bits;             /* if not 0, floats are first rounded to so many */
    cv_hf32 hf32;                       /* or else towards zero */
    Prefetches *wanted;                 /* may be NULL */
} Matmul;

/* A few rows of a matrix on their way to NZ. Taken a column of blocks after another, both sides use
 * whole cache lines, and rows that share a set of the cache still fit it. */
enum { BAND_ROWS = 4 };
typedef struct NzBand {
    int64_t columns; /* of blocks, which are adjacent in the source */
    int64_t src_pitch_bytes, dst_pitch_bytes, dst_column_pitch_bytes;
} NzBand;

/* One operand of a vector instruction. */
typedef struct Stream {
    uint8_t *at;
    int64_t block_pitch_bytes, repeat_pitch_bytes;
} Stream;

static inline int vector_op_sources(cv_vector_op op) {
#define SOURCES(constant, name, sources, scalar) sources,
    static const uint8_t table[] = {CV_VECTOR_OPS_(SOURCES)};
#undef SOURCES
    return table[op];
}

static inline bool vector_op_reads_dst(cv_vector_op op) {
    return op == CV_MUL_ADD_DST || op == CV_MUL_DST_ADD;
}

/* On the chip. */
static inline bool vector_op_is_slow(cv_vector_op op) {
    return op == CV_DIV || op == CV_EXP || op == CV_LN || op == CV_SQRT || op == CV_EXP_SUB ||
           op == CV_LOG2 || op == CV_LOG10;
}

/* Whole repeats, one after another. Each reads all its operands before it writes. An operation
 * with one source does not read b, and a shift takes the first count of each repeat for all. */
typedef void LanewiseRoutine(const Stream *dst, const Stream *a, const Stream *b, int64_t repeats);

/* The digest is the sum of each 32-bit word times an odd key that depends on the word's index. */
#define DIGEST_STEP 0x9E3779B1U
#define DIGEST_SHIFT 15

static inline uint64_t digest_key(int64_t position) {
    uint32_t key = (uint32_t)((uint64_t)position / 4) * DIGEST_STEP;
    return (key ^ key >> DIGEST_SHIFT) | 1;
}

/* The digest of a value whose bytes lie within one word. */
static inline uint64_t digest_in_word(uint64_t value, int64_t position) {
    return (value << (position & 3) * 8) * digest_key(position);
}

typedef struct Compute {
    const char *name;
    void (*matmul)(const Matmul *job);
    /* NULL where no chip has the operation for that type. */
    LanewiseRoutine *lanewise[DTYPE_COUNT][VECTOR_OP_COUNT];
    /* The same for floats whose blocks are adjacent, where that is quicker; or else NULL. */
    LanewiseRoutine *dense_floats[VECTOR_OP_COUNT];
    void (*plan_conversion)(Conversion *how, cv_dtype to, cv_dtype from, cv_round round,
                            cv_overflow overflow);
    /* Plans one with the default overflow, and runs it. */
    void (*convert)(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                    cv_round round);
    /* dst[i] = op(src[2i], src[2i+1]) of floats, for i < pairs. With as_half they hold halves, and
     * a sum is rounded to half. dst may be src. */
    void (*fold_pairs)(float *dst, const void *src, int64_t pairs, cv_reduce_op op, bool as_half);
    /* `count` blocks, each side with its own pitch. */
    void (*copy_blocks)(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                        int64_t src_pitch_bytes, int64_t count);
    /* Where places in dst coincide, the later column wins. */
    void (*copy_band)(uint8_t *dst, const uint8_t *src, const NzBand *band);
    /* One fractal of 16 x 16 two-byte elements. */
    void (*transpose16)(uint8_t *dst, const uint8_t *src);
    /* 32 rows of 16 bytes, which start a block apart, to one fractal. */
    void (*transpose8)(uint8_t *dst, const uint8_t *src);
    /* A hash of bytes that lie at `position`. The hashes of the pieces of a range add up to the
     * hash of the range, however it is cut. */
    uint64_t (*digest)(const uint8_t *bytes, int64_t length, int64_t position);
    /* Copies, and meanwhile may prefetch as many bytes from `ahead`. */
    void (*copy_run)(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead);
    /* The same, and gives the digest of the bytes at the address of `to`. */
    uint64_t (*copy_digest)(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead);
    ArrayRoutines arrays;
    RegisterRoutines registers;
} Compute;

/* "portable", "avx2", "avx512", "neon", or "auto" for the best that this CPU runs. NULL if it
 * cannot run that one. */
const Compute *compute_named(const char *name);

#endif
