/* The instructions, as plain structs with the hardware's fields.
 *
 * kernel.h has a macro that fills and issues each one. Counts and strides are 64 bits wide, so a
 * value that the hardware's field would wrap is reported instead. A block is 32 bytes and a
 * fractal 512. A gap runs from the end of one piece to the start of the next; a stride or a pitch
 * runs from start to start. A count of zero does nothing, as on the chip.
 */
#ifndef CUBEVEC_INSTRUCTIONS_H
#define CUBEVEC_INSTRUCTIONS_H

#include <cubevec/cubevec.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cv_memory {
    CV_GM,
    CV_UB,
    CV_L1,
    CV_L0A,
    CV_L0B,
    CV_L0C,
    CV_BT,
    CV_FB,     /* Fixpipe's parameter words */
    CV_L0A_MX, /* a5's block scales. Each buffer in L0A or L0B comes with its own part of these, */
    CV_L0B_MX  /* at a sixteenth of its address, and nothing else can be allocated there. */
} cv_memory;

typedef enum cv_pipe {
    CV_PIPE_S,
    CV_PIPE_V,
    CV_PIPE_M,
    CV_PIPE_MTE1,
    CV_PIPE_MTE2,
    CV_PIPE_MTE3,
    CV_PIPE_FIX,
    CV_PIPE_ALL
} cv_pipe;

/* A line of the user's source. `file` must last until the launch has run. */
typedef struct cv_site {
    const char *file;
    int line;
} cv_site;

#ifdef __cplusplus
#define CV_HERE (cv_site{__FILE__, __LINE__})
#else
#define CV_HERE ((cv_site){__FILE__, __LINE__})
#endif

/* ---- Copies ---- */

/* Whole blocks: GM to UB or L1, UB to GM or UB; on a2 L1 to GM; on a5 UB to L1 and back. */
typedef struct cv_copy_fields {
    cv_ref dst, src;
    int64_t bursts, burst_blocks;
    int64_t src_gap_blocks, dst_gap_blocks;
    int64_t sub_block; /* L1 to UB: the vector core that gets them */
} cv_copy_fields;

/* Any number of elements between GM and UB. In UB each burst takes whole blocks. A load writes the
 * left padding, the data, and then the right padding up to the end of the block. With neither
 * padding the rest of the block gets copies of the burst's first element. Gaps are not written.
 * a5 also loads L1 in this way, and lets a load's gm_gap_bytes go down to -burst_bytes. */
typedef struct cv_copy_pad_fields {
    cv_ref dst, src;
    int64_t bursts, burst_bytes;
    int64_t gm_gap_bytes, ub_gap_blocks;
    int64_t left_elements, right_elements; /* at most 32 bytes each */
    bool pad;                              /* load the core's pad register with pad_value first */
    double pad_value;
    bool constant_pad; /* a5: fill from the pad register even with neither padding */
    bool compact;      /* a5: the bursts are packed on chip, and only the last is filled up */
} cv_copy_pad_fields;

/* Row-major GM to NZ in L1. The last block of each row is filled with zeros. On a5 a vector core
 * can load one matrix from its UB, if the rows start a whole number of blocks apart. */
typedef struct cv_nd2nz_fields {
    cv_ref dst, src;
    int64_t rows, cols;
    int64_t src_pitch_elements;
    int64_t dst_column_stride_blocks; /* from one column of blocks to the next: the tile's rows */
    int64_t dst_row_stride_blocks;    /* 0 means 1 */
    int64_t matrices;                 /* 0 means 1 */
    int64_t src_matrix_stride_elements, dst_matrix_stride_elements;
    /* a5, from GM: the source is column-major, so its pitch runs from one of `cols` to the next */
    bool transpose;
} cv_nd2nz_fields;

/* A constant into L1, where a unit is a block, or on a2 into L0A or L0B, where it is a fractal. */
typedef struct cv_fill_fields {
    cv_ref dst;
    double value;
    int64_t repeats, units, gap_units;
} cv_fill_fields;

/* ---- The cube ---- */

/* A window of an NZ tile in L1, laid out in L0A or L0B as Mmad takes it. The window holds a as
 * [m,k] or b as [n,k]; transposed, it holds a as [k,m] or b as [k,n]. */
typedef struct cv_l1_to_l0_fields {
    cv_ref dst, src;
    int64_t rows, cols;
    int64_t tile_rows; /* of the whole tile, a multiple of 16; 0 means rows, rounded up */
    bool transpose;
} cv_l1_to_l0_fields;

/* Whole fractals, one a repeat: L1 to L0A or L0B, GM to L1, or on a2 GM to L0A or L0B. a5 ignores
 * dst_gap_fractals on the way to L0. */
typedef struct cv_load2d_fields {
    cv_ref dst, src;
    int64_t repeats, src_stride_fractals;
    int64_t start_fractal, dst_gap_fractals;
    bool transpose; /* within each fractal; 16-bit types from L1 only */
} cv_load2d_fields;

/* a5: a rectangle of an NZ tile, L1 to L0A or L0B, or GM to L1. The result is NZ too. Each stride
 * runs from one column of fractals to the next. */
typedef struct cv_load2d_v2_fields {
    cv_ref dst, src;
    int64_t row_fractals, col_blocks;
    int64_t src_stride_fractals, dst_stride_fractals; /* the first may be negative */
    int64_t start_row_fractal, start_col_block;
    /* As a whole, from L1 only. It must be whole squares: row_fractals a multiple of 4 for 4 bits
     * and of 2 for 8 bits, and col_blocks even for 32 bits. */
    bool transpose;
} cv_load2d_v2_fields;

/* a5: the e8m0 scales of an operand of Mmad. A block holds two scales for each of 16 rows of a, or
 * columns of b, so it covers 64 elements along k. Each stride runs from 16 rows to the next 16, and
 * Mmad takes dst_stride_blocks to be k / 64. */
typedef struct cv_load_scales_fields {
    cv_ref dst; /* the operand in L0A or L0B that they belong to, which is not written */
    cv_ref src;
    int64_t row_fractals, k_blocks;
    int64_t src_stride_blocks, dst_stride_blocks;
    int64_t start_row_fractal, start_k_block;
} cv_load_scales_fields;

/* Transposed squares, one a repeat, L1 to L0B or on a2 L0A. A square is one fractal of a 16-bit
 * type, two fractals of an 8-bit type one above the other, or two of a 32-bit type side by side. */
typedef struct cv_load_transposed_fields {
    cv_ref dst, src;
    int64_t repeats, src_stride, start; /* the last two count squares, */
    bool in_fractals;                   /* or on a5, for 8 and 16 bits, single fractals */
    int64_t src_piece_gap_fractals;     /* with that: between the two fractals of a source square */
    int64_t dst_gap_fractals;           /* between the first fractals of two squares */
    int64_t piece_gap_fractals;         /* between the two fractals of one square */
} cv_load_transposed_fields;

/* L1 to the bias table. A unit is 64 bytes on a2. On a5 it is 32, and burst_units must be even. A
 * burst is measured in the source: half, and on a5 bf16, is then widened to float. */
typedef struct cv_load_bias_fields {
    cv_ref dst, src;
    int64_t bursts, burst_units;
    int64_t src_gap_blocks, dst_gap_units;
} cv_load_bias_fields;

/* L1 to FB: uint64 parameter words for Fixpipe, on its pipe. A unit is 128 bytes, or 64 on a5. */
typedef struct cv_load_quant_fields {
    cv_ref dst, src;
    int64_t bursts, burst_units;
    int64_t src_gap_blocks, dst_gap_units;
} cv_load_quant_fields;

/* Each 512 bytes of L0C have a bit, which can order Mmad and Fixpipe in place of flags. Mmad waits
 * for it to be empty, and Fixpipe for it to be full. */
typedef enum cv_unit_flag {
    CV_UNIT_OFF,
    CV_UNIT_KEEP = 2, /* wait, and leave the bit as it is */
    CV_UNIT_FLIP = 3  /* wait, and afterwards mark the unit full (Mmad) or empty (Fixpipe) */
} cv_unit_flag;

/* Rounds both operands of a float product to 11 fraction bits on a2, or 10 on a5: to nearest, with
 * ties to even, towards zero or away from it. */
typedef enum cv_hf32 { CV_HF32_OFF, CV_HF32_EVEN, CV_HF32_ZERO, CV_HF32_AWAY } cv_hf32;

/* dst[m,n] = a[m,k] * b[k,n], with a in L0A as ZZ on a2 or NZ on a5, and b as ZN in L0B. If m is 1,
 * a is a plain vector: for one row that cv_l1_to_l0 has loaded, pass m = 2, or on a5 disable_gemv.
 */
typedef struct cv_mmad_fields {
    cv_ref dst, a, b;
    int64_t m, n, k;
    bool accumulate; /* add to what dst holds */
    cv_ref bias;     /* or start each row from this row of the bias table */
    bool k_align;    /* a2, float only: a has an even number of fractals along k */
    cv_unit_flag unit_flag;
    bool disable_gemv; /* a5: a is in fractals even if m is 1 */
    cv_hf32 hf32;
    bool mx; /* a5: each 32 elements along k take a scale that cv_load_scales has loaded */
} cv_mmad_fields;

/* Gives the first half of a tile to vector core 0 and the second to vector core 1, each at dst in
 * its own UB. The rows must be even, or the columns a multiple of 32. */
typedef enum cv_split { CV_SPLIT_NONE, CV_SPLIT_ROWS, CV_SPLIT_COLUMNS } cv_split;

/* Multiplies each result by the scale of a 64-bit parameter word, and rounds it to the type of dst:
 * hif8 with ties away from zero or by hybrid rounding, and any other with ties to even.
 *
 *   bits 13 to 31   the scale: a float without its last 13 bits
 *   bits 32 to 36   a2: if bit 36 is set, an int32 is first shifted right by the others plus one,
 *                   and clamped to int16
 *   bits 37 to 45   a signed offset, added to a result that is an integer
 *   bit 46          that result is clamped to int8, and not uint8 */
typedef enum cv_quant { CV_QUANT_OFF, CV_QUANT_ON, CV_QUANT_HYBRID } cv_quant;

/* L0C to GM, L1 or on a5 UB. A float tile is rounded to nearest-even if dst is half or bf16. */
typedef struct cv_fixpipe_fields {
    cv_ref dst, src;
    int64_t m, n;
    int64_t src_stride_rows; /* the Mmad's m, rounded up to 16 */
    int64_t dst_stride;      /* row pitch in elements; for NZ, blocks between column groups */
    bool nz;                 /* keep groups of 16 columns, or 32 of a byte; a2's L1 needs it */
    bool channel_split;      /* float NZ only: groups of 8 columns */
    bool relu;
    int64_t matrices;               /* not for NZ; 0 means 1 */
    int64_t src_matrix_stride_rows; /* on a2 a multiple of 16 */
    int64_t dst_matrix_stride_elements;
    cv_unit_flag unit_flag;
    cv_split split;    /* to UB, with no conversion; m and n are those of the whole tile */
    int64_t sub_block; /* to UB, without a split: the vector core that gets the tile */
    bool transpose;    /* a5: column-major output, with dst_stride from column to column */
    cv_quant quant;
    uint64_t quant_word;    /* for every column, */
    cv_ref quant_words;     /* or one for each, in FB */
    int64_t src_row_stride; /* with transpose: takes rows so many apart; 0 means 1 */
} cv_fixpipe_fields;

/* ---- The vector unit ----
 * One repeat covers 256 bytes of the widest operand. Operands are dense unless made by cv_strided.
 */

/* How much a vector instruction covers: see cv_repeats and cv_count. */
typedef struct cv_extent {
    int64_t n;
    bool counted;
} cv_extent;

/* X(constant, name, tensor sources, whether a scalar may or must stand for the last source). Those
 * from xor on exist only for registers. */
#define CV_VECTOR_OPS_(X)                                                                          \
    X(CV_ADD, "add", 2, MAY)                                                                       \
    X(CV_SUB, "sub", 2, NO)                                                                        \
    X(CV_MUL, "mul", 2, MAY)                                                                       \
    X(CV_DIV, "div", 2, NO)                                                                        \
    X(CV_MAX, "max", 2, MAY)                                                                       \
    X(CV_MIN, "min", 2, MAY)                                                                       \
    X(CV_AND, "and", 2, NO)                                                                        \
    X(CV_OR, "or", 2, NO)                                                                          \
    X(CV_ADD_RELU, "add_relu", 2, NO)                                                              \
    X(CV_SUB_RELU, "sub_relu", 2, NO)                                                              \
    X(CV_MUL_ADD_DST, "mul_add_dst", 2, MAY)                                                       \
    X(CV_MUL_DST_ADD, "mul_dst_add", 2, NO)                                                        \
    X(CV_LEAKY_RELU, "leaky_relu", 2, MUST)                                                        \
    X(CV_SHIFT_LEFT, "shift_left", 2, MUST)                                                        \
    X(CV_SHIFT_RIGHT, "shift_right", 2, MUST)                                                      \
    X(CV_EXP, "exp", 1, NO)                                                                        \
    X(CV_LN, "ln", 1, NO)                                                                          \
    X(CV_SQRT, "sqrt", 1, NO)                                                                      \
    X(CV_RSQRT, "rsqrt", 1, NO)                                                                    \
    X(CV_RECIPROCAL, "reciprocal", 1, NO)                                                          \
    X(CV_ABS, "abs", 1, NO)                                                                        \
    X(CV_RELU, "relu", 1, NO)                                                                      \
    X(CV_NOT, "not", 1, NO)                                                                        \
    X(CV_MOVE, "move", 1, MAY)                                                                     \
    X(CV_XOR, "xor", 2, NO)                                                                        \
    X(CV_ABS_SUB, "abs_sub", 2, NO)                                                                \
    X(CV_EXP_SUB, "exp_sub", 2, NO)                                                                \
    X(CV_NEG, "neg", 1, NO)                                                                        \
    X(CV_LOG2, "log2", 1, NO)                                                                      \
    X(CV_LOG10, "log10", 1, NO)

typedef enum cv_vector_op { CV_VECTOR_OPS_(CV_ENUMERATOR_) } cv_vector_op;

typedef struct cv_vector_fields {
    cv_ref dst, src0, src1;
    cv_vector_op op;
    bool use_scalar;
    double scalar; /* rounded to the sources' type */
    cv_extent extent;
    /* The result is cast to dst's narrower type, to nearest-even: for mul from half to a byte, and
     * for add_relu and sub_relu from float to half, or from half or int16 to int8. */
    bool narrows;
    /* a5's div, exp, ln, sqrt, rsqrt and reciprocal otherwise take and give zero for one. */
    bool keep_subnormals;
    bool rounds; /* a2: a right shift of a signed type adds the last bit that it dropped */
} cv_vector_fields;

typedef enum cv_round {
    CV_ROUND_EVEN, /* to nearest, ties to even: the vendor's RINT and NONE */
    CV_ROUND_AWAY, /* to nearest, ties away from zero: the vendor's ROUND */
    CV_ROUND_FLOOR,
    CV_ROUND_CEIL,
    CV_ROUND_TRUNC,
    CV_ROUND_ODD,   /* float to half only */
    CV_ROUND_HYBRID /* to hif8 only: the source's last bits are the threshold for rounding up */
} cv_round;

/* What a cast does with a value that its target cannot hold. A NaN gives the integer 0, and fp4
 * saturates, in every mode. */
typedef enum cv_overflow {
    CV_OVERFLOW_DEFAULT,  /* integers saturate; reals give an infinity, or e4m3 a NaN */
    CV_OVERFLOW_SATURATE, /* a real with a smaller range saturates too, and takes a NaN as 0 */
    CV_OVERFLOW_WRAP      /* integers keep the low bits of a finite value, unless they widen */
} cv_overflow;

/* Float to float rounds to a whole number, and gives no -0. e4m3 and e5m2 are reached only by
 * CV_ROUND_EVEN, and hif8 only by CV_ROUND_AWAY or CV_ROUND_HYBRID. */
typedef struct cv_cast_fields {
    cv_ref dst, src;
    cv_round round;
    cv_extent extent;
    double scale; /* int32 to half multiplies by it, or if it is 0 by cv_set_cast_scale's */
    cv_overflow overflow;
} cv_cast_fields;

typedef enum cv_reduce_op { CV_REDUCE_SUM, CV_REDUCE_MAX, CV_REDUCE_MIN } cv_reduce_op;
typedef enum cv_reduce_scope { CV_PER_REPEAT, CV_PER_BLOCK, CV_PER_PAIR } cv_reduce_scope;
typedef enum cv_reduce_order {
    CV_VALUE_ONLY,
    CV_VALUE_INDEX,
    CV_INDEX_VALUE,
    CV_INDEX_ONLY
} cv_reduce_order;

/* The repeat stride of dst counts the results of one repeat, and is 1 unless given. A block or pair
 * that is all masked off writes nothing on a2, and on a5 0 or an infinity. */
typedef struct cv_reduce_fields {
    cv_ref dst, src;
    cv_reduce_op op;
    cv_reduce_scope scope;
    cv_extent extent;
    cv_reduce_order order; /* for the maximum or minimum of a repeat */
    bool remember; /* and for those: keeps the extreme of all repeats for cv_vector_result */
} cv_reduce_fields;

/* All enabled lanes of up to 65535 repeats into one element. It stands for the vendor's routine of
 * several instructions, and adds in the same order. cv_vector_result has the outcome too. */
typedef struct cv_reduce_all_fields {
    cv_ref dst, src;
    cv_ref partials; /* a2 spoils one element for each repeat, or two for an extreme */
    cv_reduce_op op;
    cv_extent extent;
    bool with_index; /* the lowest place of the extreme follows it, as an integer of its width */
    bool in_turn;    /* a2 adds the repeats' sums in turn, not as a tree, and needs no partials */
} cv_reduce_all_fields;

/* Each repeat takes eight consecutive elements and fills one block with each. No mask applies. */
typedef struct cv_brcb_fields {
    cv_ref dst, src;
    int64_t repeats;
} cv_brcb_fields;

typedef enum cv_relation { CV_LT, CV_LE, CV_GT, CV_GE, CV_EQ, CV_NE } cv_relation;

/* One bit a lane, lowest first, packed densely. A count must be whole repeats. The mask applies
 * only to repeats on a5 and to the register; a disabled lane gives 0. */
typedef struct cv_compare_fields {
    cv_ref dst, src0, src1;
    cv_relation relation;
    bool use_scalar;
    double scalar;
    cv_extent extent;
    bool to_register; /* one repeat, into the compare register in place of dst */
} cv_compare_fields;

/* Stores the 16 bytes of the compare register to dst, or loads them from src. */
typedef struct cv_compare_register_fields {
    cv_ref dst, src;
} cv_compare_register_fields;

/* A set bit picks src0. */
typedef struct cv_select_fields {
    cv_ref dst, bits, src0, src1;
    bool use_scalar;
    double scalar;
    cv_extent extent;
    bool same_bits; /* every repeat uses the first repeat's bits */
    /* src1 is dense, and its first element, read when pipe V gets here, stands for every lane */
    bool first_of_src1;
    bool bits_in_register;   /* the compare register stands for `bits`, in every repeat */
    bool scalar_in_register; /* or its first element for the scalar */
} cv_select_fields;

/* Lane i reads src at base_bytes + offsets[i] bytes. Offsets are dense uint32. */
typedef struct cv_gather_fields {
    cv_ref dst, src, offsets;
    cv_extent extent;
    int64_t base_bytes;
} cv_gather_fields;

/* Lane i of src goes to dst at base_bytes + offsets[i] bytes, and the highest lane wins a
 * collision. Only src takes strides, with a block stride of 1. The vendor's manual does not list
 * this instruction for a2; it is accepted because the easyasc language offers it there. */
typedef struct cv_scatter_fields {
    cv_ref dst, src, offsets;
    cv_extent extent;
    int64_t base_bytes;
} cv_scatter_fields;

/* Each repeat fills eight blocks of dst from src at the next eight offsets, which are uint32 and
 * count bytes. No mask applies. */
typedef struct cv_gather_blocks_fields {
    cv_ref dst, src, offsets;
    int64_t repeats;
} cv_gather_blocks_fields;

typedef enum cv_pattern {
    CV_BY_BITS,
    CV_FIRST_OF_2,
    CV_SECOND_OF_2,
    CV_FIRST_OF_4,
    CV_SECOND_OF_4,
    CV_THIRD_OF_4,
    CV_FOURTH_OF_4,
    CV_EVERY_LANE
} cv_pattern;

/* Packs the lanes that a pattern picks into dst, with no gap between repeats. cv_vector_result says
 * how many. No mask applies, and it leaves counter mode. */
typedef struct cv_compress_fields {
    cv_ref dst, src;
    cv_pattern pattern;
    int64_t repeats;
    cv_ref bits; /* for CV_BY_BITS: one for each lane, lowest first */
    int64_t bits_stride_blocks;
    bool
        counted; /* a repeat has so many lanes, in place of 256 bytes, and the mask is left reset */
    int64_t lanes;
} cv_compress_fields;

/* Each repeat transposes 16 blocks: element j of every source block goes to block j for 16 bits,
 * to blocks 2j and 2j + 1 for 32 bits, and to half of block j for 8 bits. No mask applies. */
typedef struct cv_transpose_fields {
    cv_ref dst, src; /* each the first of 16 adjacent blocks, */
    int64_t repeats;
    int64_t dst_stride_blocks, src_stride_blocks; /* a single repeat is moved by these too */
    const cv_ref *dst_blocks, *src_blocks;        /* unless these list all 16 */
    bool dst_high, src_high;                      /* 8 bits: the second half of each block */
} cv_transpose_fields;

/* Lane i, counted through all repeats, gets first + i * step. Integers wrap. */
typedef struct cv_ramp_fields {
    cv_ref dst;
    double first, step; /* rounded to dst's type */
    cv_extent extent;
} cv_ramp_fields;

typedef enum cv_routine {
    CV_ROUTINE_COPY,
    CV_ROUTINE_SPREAD,     /* each row of src is one element, which fills its row of dst */
    CV_ROUTINE_DEQUANTISE, /* int32 times its column's scale, or without scales the scalar */
    CV_ROUTINE_SIGMOID,
    CV_ROUTINE_TANH,
    CV_ROUTINE_SWISH, /* x * sigmoid(scalar * x) */
    CV_ROUTINE_GELU   /* the form with tanh */
} cv_routine;

/* It stands for one of the vendor's routines of several instructions, over rows that need not start
 * on blocks. No mask applies. */
typedef struct cv_routine_fields {
    cv_ref dst, src, scales;
    cv_routine routine;
    int64_t rows, cols;
    int64_t dst_pitch_elements, src_pitch_elements;
    int64_t left_elements, right_elements; /* of dst, which get the scalar, beside each row */
    double scalar;
    /* For sigmoid, swish and gelu, whose steps are otherwise rounded to dst's type: */
    bool in_float;
    bool by_estimate; /* a2 multiplies by its coarse reciprocal, in place of dividing */
} cv_routine_fields;

/* Each repeat sorts 32 values, with their 32 uint32 indices, into 32 pairs in descending order.
 * A pair is 8 bytes: the value, zeros after a half, and the index in the upper four. Equal values
 * keep their order, -0 equals +0, and a NaN is above every number. No mask applies. */
typedef struct cv_sort32_fields {
    cv_ref dst, src, indices;
    int64_t repeats;
} cv_sort32_fields;

/* Merges two to four descending runs of such pairs; of equal values, the earlier source's go first.
 * A run may start at any multiple of 8 bytes, and must not overlap dst. More than one repeat needs
 * four adjacent runs of one length, and each repeat moves on by all four. No mask applies. */
typedef struct cv_merge_fields {
    cv_ref dst, src0, src1, src2, src3;         /* src3, or both src2 and src3, may be left out */
    int64_t length0, length1, length2, length3; /* in pairs, at most 4095 */
    int64_t repeats;
    bool until_exhausted; /* one repeat, which stops when a run ends: see cv_vector_result */
} cv_merge_fields;

/* A function that runs as one instruction when pipe V reaches it. It gets a copy of its
 * arguments, and reaches UB through cv_call_reads and cv_call_writes. */
typedef struct cv_call_fields {
    void (*function)(const void *args);
    const void *args;
    int64_t args_bytes; /* at most 4096 */
} cv_call_fields;

/* X(constant, name) for the struct cv_<name>_fields. */
#define CV_INSTRUCTIONS_(X)                                                                        \
    X(CV_OP_COPY, copy)                                                                            \
    X(CV_OP_COPY_PAD, copy_pad)                                                                    \
    X(CV_OP_ND2NZ, nd2nz)                                                                          \
    X(CV_OP_FILL, fill)                                                                            \
    X(CV_OP_L1_TO_L0, l1_to_l0)                                                                    \
    X(CV_OP_LOAD2D, load2d)                                                                        \
    X(CV_OP_LOAD_TRANSPOSED, load_transposed)                                                      \
    X(CV_OP_LOAD_BIAS, load_bias)                                                                  \
    X(CV_OP_MMAD, mmad)                                                                            \
    X(CV_OP_FIXPIPE, fixpipe)                                                                      \
    X(CV_OP_VECTOR, vector)                                                                        \
    X(CV_OP_CAST, cast)                                                                            \
    X(CV_OP_REDUCE, reduce)                                                                        \
    X(CV_OP_BRCB, brcb)                                                                            \
    X(CV_OP_COMPARE, compare)                                                                      \
    X(CV_OP_SELECT, select)                                                                        \
    X(CV_OP_GATHER, gather)                                                                        \
    X(CV_OP_CALL, call)                                                                            \
    X(CV_OP_SCATTER, scatter)                                                                      \
    X(CV_OP_SORT32, sort32)                                                                        \
    X(CV_OP_MERGE, merge)                                                                          \
    X(CV_OP_LOAD2D_V2, load2d_v2)                                                                  \
    X(CV_OP_LOAD_SCALES, load_scales)                                                              \
    X(CV_OP_LOAD_QUANT, load_quant)                                                                \
    X(CV_OP_REDUCE_ALL, reduce_all)                                                                \
    X(CV_OP_COMPARE_REGISTER, compare_register)                                                    \
    X(CV_OP_GATHER_BLOCKS, gather_blocks)                                                          \
    X(CV_OP_COMPRESS, compress)                                                                    \
    X(CV_OP_TRANSPOSE, transpose)                                                                  \
    X(CV_OP_RAMP, ramp)                                                                            \
    X(CV_OP_ROUTINE, routine)

typedef enum cv_opcode { CV_INSTRUCTIONS_(CV_ENUMERATOR_) } cv_opcode;

/* Issues one instruction on the calling core. `fields_bytes` is the size of the struct, so that
 * another instruction's is noticed. */
CV_API void cv_issue(cv_site site, cv_opcode opcode, const void *fields, size_t fields_bytes);

#ifdef __cplusplus
}
#endif
#endif
