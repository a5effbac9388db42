/* What a kernel calls: where it runs, buffers and instructions. It includes sync.h and registers.h.
 *
 * A kernel runs once on every core of the launch. Most names here are macros that add the caller's
 * line. An instruction takes its required fields in order, and then any other field of its struct
 * in instructions.h by name:
 *
 *     cv_copy_pad(tile, cv_at(x, row * cols), rows, 33 * sizeof(float), .ub_gap_blocks = 3);
 *
 * A fault becomes a finding of the launch. After one that the kernel cannot survive, the call does
 * not return, so a kernel should not own host resources. C++ calls cv_issue with the structs.
 */
#ifndef CUBEVEC_KERNEL_H
#define CUBEVEC_KERNEL_H

#include <cubevec/instructions.h>
#include <cubevec/references.h>
#include <cubevec/registers.h>
#include <cubevec/sync.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Where this copy of the kernel runs ---- */

CV_API bool cv_is_cube(void);
CV_API bool cv_is_vector(void);
CV_API int64_t cv_block(void); /* the same on all cores of a block */
CV_API int64_t cv_blocks(void);
CV_API int64_t cv_sub_block(void);  /* 1 on the second vector core of a block, otherwise 0 */
CV_API int64_t cv_sub_blocks(void); /* the block's cores of this core's kind */

/* ---- Buffers ---- */

/* A buffer of several slots, used in turn. Its members are private. */
typedef struct cv_slots {
    cv_ref first;
    int32_t count;
} cv_slots;

/* Each memory is handed out from the bottom up, in the order of the calls. */
#define cv_alloc(name, memory, dtype, elements) cv_alloc_at(CV_HERE, name, memory, dtype, elements)
CV_API cv_ref cv_alloc_at(cv_site site, const char *name, cv_memory memory, cv_dtype dtype,
                          int64_t elements);
#define cv_alloc_slots(name, memory, dtype, elements, slots)                                       \
    cv_alloc_slots_at(CV_HERE, name, memory, dtype, elements, slots)
CV_API cv_slots cv_alloc_slots_at(cv_site site, const char *name, cv_memory memory, cv_dtype dtype,
                                  int64_t elements, int64_t slots);

/* The slot that holds the tile with this number: the number modulo the count of slots. */
CV_API cv_ref cv_slot(cv_slots slots, int64_t tile);

/* So many elements further on. */
CV_API cv_ref cv_at(cv_ref ref, int64_t elements);
#ifndef __cplusplus
typedef struct cv_type_and_offset_ {
    uint64_t type, offset; /* the two words of a reference that may change */
} cv_type_and_offset_;

static __attribute__((noinline, cold, const, unused)) cv_type_and_offset_
cv_at_far_(uint64_t type, uint64_t offset, int64_t elements) {
    cv_ref_words_ far = {.words = {0, type, offset}};
    far.ref = cv_at(far.ref, elements);
    return (cv_type_and_offset_){far.words[1], far.words[2]};
}

/* A loop over registers has several of those, so the usual case is inline. It writes 16 bytes at
 * once, as the compiler then copies them: a load that spans two stores would stall. */
#define CV_BITS_(constant, name, bits) bits,
CV_INLINE_ cv_ref cv_at_inline_(cv_ref ref, int64_t elements) {
    static const uint8_t widths[] = {0, CV_DTYPES_(CV_BITS_)};
    const cv_ref_words_ old = {ref};
    uint64_t type = old.words[1], offset = old.words[2], dtype = (uint32_t)type;
    if (__builtin_expect(dtype >= sizeof widths, 0) ||
        __builtin_expect((uint64_t)elements >= 1 << 24, 0) ||
        __builtin_expect((uint64_t)elements * widths[dtype] % 8 != 0, 0)) {
        cv_type_and_offset_ far = cv_at_far_(type, offset, elements);
        type = far.type, offset = far.offset;
    } else {
        offset += (uint64_t)elements * widths[dtype] / 8;
    }
    const union {
        uint64_t __attribute__((vector_size(16))) pairs[3];
        cv_ref ref;
    } moved = {{{old.words[0], type}, {offset, old.words[3]}, {old.words[4], old.words[5]}}};
    return moved.ref;
}
#define cv_at(...) cv_at_inline_(__VA_ARGS__)
#endif

/* The same bytes as another type. */
CV_API cv_ref cv_as(cv_ref ref, cv_dtype dtype);
/* A vector operand with these strides, in blocks. Dense is (1, 8); a stride of 0 reads again. */
CV_API cv_ref cv_strided(cv_ref ref, int64_t block_stride, int64_t repeat_stride);

/* ---- Copies and the cube ---- */

#define CV_ISSUE_(opcode, name, ...)                                                               \
    cv_issue(CV_HERE, opcode, &(const cv_##name##_fields){__VA_ARGS__}, sizeof(cv_##name##_fields))

/* cv_copy(dst, src, bursts, burst_blocks, ...) */
#define cv_copy(d, s, n, ...)                                                                      \
    CV_ISSUE_(CV_OP_COPY, copy, .dst = (d), .src = (s), .bursts = (n), .burst_blocks = __VA_ARGS__)
/* cv_copy_pad(dst, src, bursts, burst_bytes, ...) */
#define cv_copy_pad(d, s, n, ...)                                                                  \
    CV_ISSUE_(CV_OP_COPY_PAD, copy_pad, .dst = (d), .src = (s), .bursts = (n),                     \
              .burst_bytes = __VA_ARGS__)
/* cv_nd2nz(dst, src, rows, cols, src_pitch_elements, dst_column_stride_blocks, ...) */
#define cv_nd2nz(d, s, r, c, p, ...)                                                               \
    CV_ISSUE_(CV_OP_ND2NZ, nd2nz, .dst = (d), .src = (s), .rows = (r), .cols = (c),                \
              .src_pitch_elements = (p), .dst_column_stride_blocks = __VA_ARGS__)
/* cv_fill(dst, value, repeats, units, ...) */
#define cv_fill(d, v, n, ...)                                                                      \
    CV_ISSUE_(CV_OP_FILL, fill, .dst = (d), .value = (v), .repeats = (n), .units = __VA_ARGS__)
/* cv_load2d(dst, src, repeats, src_stride_fractals, ...) */
#define cv_load2d(d, s, n, ...)                                                                    \
    CV_ISSUE_(CV_OP_LOAD2D, load2d, .dst = (d), .src = (s), .repeats = (n),                        \
              .src_stride_fractals = __VA_ARGS__)
/* cv_load2d_v2(dst, src, row_fractals, col_blocks, src_stride_fractals, dst_stride_fractals, ...)
 */
#define cv_load2d_v2(d, s, r, c, p, ...)                                                           \
    CV_ISSUE_(CV_OP_LOAD2D_V2, load2d_v2, .dst = (d), .src = (s), .row_fractals = (r),             \
              .col_blocks = (c), .src_stride_fractals = (p), .dst_stride_fractals = __VA_ARGS__)
/* cv_load_scales(dst, src, row_fractals, k_blocks, src_stride_blocks, dst_stride_blocks, ...) */
#define cv_load_scales(d, s, r, k, p, ...)                                                         \
    CV_ISSUE_(CV_OP_LOAD_SCALES, load_scales, .dst = (d), .src = (s), .row_fractals = (r),         \
              .k_blocks = (k), .src_stride_blocks = (p), .dst_stride_blocks = __VA_ARGS__)
/* cv_load_transposed(dst, src, repeats, src_stride, ...) */
#define cv_load_transposed(d, s, n, ...)                                                           \
    CV_ISSUE_(CV_OP_LOAD_TRANSPOSED, load_transposed, .dst = (d), .src = (s), .repeats = (n),      \
              .src_stride = __VA_ARGS__)
/* cv_load_bias(dst, src, bursts, burst_units, ...) */
#define cv_load_bias(d, s, n, ...)                                                                 \
    CV_ISSUE_(CV_OP_LOAD_BIAS, load_bias, .dst = (d), .src = (s), .bursts = (n),                   \
              .burst_units = __VA_ARGS__)
/* cv_load_quant(dst, src, bursts, burst_units, ...) */
#define cv_load_quant(d, s, n, ...)                                                                \
    CV_ISSUE_(CV_OP_LOAD_QUANT, load_quant, .dst = (d), .src = (s), .bursts = (n),                 \
              .burst_units = __VA_ARGS__)
/* cv_mmad(dst, a, b, m, n, k, ...) */
#define cv_mmad(d, left, right, rows, cols, ...)                                                   \
    CV_ISSUE_(CV_OP_MMAD, mmad, .dst = (d), .a = (left), .b = (right), .m = (rows), .n = (cols),   \
              .k = __VA_ARGS__)
/* cv_fixpipe(dst, src, m, n, src_stride_rows, dst_stride, ...) */
#define cv_fixpipe(d, s, rows, cols, p, ...)                                                       \
    CV_ISSUE_(CV_OP_FIXPIPE, fixpipe, .dst = (d), .src = (s), .m = (rows), .n = (cols),            \
              .src_stride_rows = (p), .dst_stride = __VA_ARGS__)
/* cv_l1_to_l0(dst, src, rows, cols, ...) */
#define cv_l1_to_l0(d, s, r, ...)                                                                  \
    CV_ISSUE_(CV_OP_L1_TO_L0, l1_to_l0, .dst = (d), .src = (s), .rows = (r), .cols = __VA_ARGS__)

/* Fixpipe's parameter word for results of this type. Only int8 and uint8 take the offset, which
 * runs from -256 to 255. */
static inline uint64_t cv_quant_word(cv_dtype dtype, float scale, int offset) {
    uint32_t bits;
    __builtin_memcpy(&bits, &scale, sizeof bits);
    return (bits & 0xFFFFE000) | (uint64_t)(offset & 511) << 37 |
           (uint64_t)(dtype == CV_INT8) << 46;
}

/* Loads this core's pad register, which cv_copy_pad of that type fills from. */
#define cv_set_pad(dtype, value) cv_set_pad_at(CV_HERE, dtype, value)
CV_API void cv_set_pad_at(cv_site site, cv_dtype dtype, double value);

/* Every later store to GM from this core's MTE3 or FIX combines with what is there. */
typedef enum cv_atomic { CV_ATOMIC_OFF, CV_ATOMIC_ADD, CV_ATOMIC_MAX, CV_ATOMIC_MIN } cv_atomic;
#define cv_set_atomic(mode) cv_set_atomic_at(CV_HERE, mode)
CV_API void cv_set_atomic_at(cv_site site, cv_atomic mode);
/* They take the bytes as this type, or after CV_NO_DTYPE as that of each destination. */
#define cv_set_atomic_dtype(dtype) cv_set_atomic_dtype_at(CV_HERE, dtype)
CV_API void cv_set_atomic_dtype_at(cv_site site, cv_dtype dtype);

/* ---- The vector unit ----
 * The last required argument of each instruction is its extent. */

/* So many repeats, at most 255, under the core's mask. */
CV_INLINE_ cv_extent cv_repeats(int64_t repeats) {
    cv_extent extent = {repeats, false};
    return extent;
}

/* So many elements, whatever the mask. Except in a compare, it leaves the mask reset, as on the
 * chip. */
CV_INLINE_ cv_extent cv_count(int64_t elements) {
    cv_extent extent = {elements, true};
    return extent;
}

/* Makes a bare number a compile error, which would otherwise be taken as repeats. */
static inline cv_extent cv_repeats_or_count_(cv_extent extent) { return extent; }
#define CV_EXTENT_(e, ...) .extent = cv_repeats_or_count_(e), __VA_ARGS__

/* Normal mode: bit i enables lane i of every repeat. */
#define cv_set_mask(high, low) cv_set_mask_at(CV_HERE, high, low)
#define cv_reset_mask() cv_set_mask(UINT64_MAX, UINT64_MAX)
CV_API void cv_set_mask_at(cv_site site, uint64_t high, uint64_t low);
/* Counter mode: each instruction covers so many elements, whatever its repeats. Only
 * cv_move keeps its repeats, and covers so many in each. */
#define cv_set_mask_count(elements) cv_set_mask_count_at(CV_HERE, elements)
CV_API void cv_set_mask_count_at(cv_site site, int64_t elements);

/* Ascend C sets the mode and the mask apart. A length is the count in counter mode, and otherwise
 * enables the first so many lanes. */
CV_API void cv_set_mask_mode_(cv_site site, bool counting);
CV_API void cv_set_mask_words_(cv_site site, uint64_t high, uint64_t low);
CV_API void cv_set_mask_length_(cv_site site, int64_t length);

/* What a cast from int32 to half multiplies by, unless it has a scale of its own. */
#define cv_set_cast_scale(scale) cv_set_cast_scale_at(CV_HERE, scale)
CV_API void cv_set_cast_scale_at(cv_site site, double scale);

/* Ascend C's InitSocState: a full mask in normal mode, no atomics, and on a5 a cast scale of 1. */
CV_API void cv_init_modes_(cv_site site);

/* What instructions leave in the vector unit's registers. A value comes as its bits. */
typedef enum cv_result {
    CV_RESULT_KEPT,    /* the lanes that cv_compress packed */
    CV_RESULT_SUM,     /* of cv_reduce_all */
    CV_RESULT_EXTREME, /* of cv_reduce_all, or of cv_reduce with `remember` */
    CV_RESULT_INDEX,
    CV_RESULT_MERGED0, /* the pairs that cv_merge with `until_exhausted` took from each run */
    CV_RESULT_MERGED1,
    CV_RESULT_MERGED2,
    CV_RESULT_MERGED3
} cv_result;

/* Waits for pipe V. That orders accesses to memory only under auto-sync, and not for
 * CV_RESULT_KEPT. */
#define cv_vector_result(which) cv_vector_result_at(CV_HERE, which)
CV_API uint64_t cv_vector_result_at(cv_site site, cv_result which);

#define CV_BINARY_(o, d, a, b, ...)                                                                \
    CV_ISSUE_(CV_OP_VECTOR, vector, .op = (o), .dst = (d), .src0 = (a), .src1 = (b),               \
              CV_EXTENT_(__VA_ARGS__, ))
#define CV_SCALAR_(o, d, a, x, ...)                                                                \
    CV_ISSUE_(CV_OP_VECTOR, vector, .op = (o), .dst = (d), .src0 = (a), .use_scalar = true,        \
              .scalar = (x), CV_EXTENT_(__VA_ARGS__, ))
#define CV_UNARY_(o, d, a, ...)                                                                    \
    CV_ISSUE_(CV_OP_VECTOR, vector, .op = (o), .dst = (d), .src0 = (a), CV_EXTENT_(__VA_ARGS__, ))

/* (dst, src0, src1, extent) */
#define cv_add(...) CV_BINARY_(CV_ADD, __VA_ARGS__)
#define cv_sub(...) CV_BINARY_(CV_SUB, __VA_ARGS__)
#define cv_mul(...) CV_BINARY_(CV_MUL, __VA_ARGS__)
#define cv_div(...) CV_BINARY_(CV_DIV, __VA_ARGS__)
#define cv_max(...) CV_BINARY_(CV_MAX, __VA_ARGS__)
#define cv_min(...) CV_BINARY_(CV_MIN, __VA_ARGS__)
#define cv_and(...) CV_BINARY_(CV_AND, __VA_ARGS__)
#define cv_or(...) CV_BINARY_(CV_OR, __VA_ARGS__)
#define cv_add_relu(...) CV_BINARY_(CV_ADD_RELU, __VA_ARGS__)
#define cv_sub_relu(...) CV_BINARY_(CV_SUB_RELU, __VA_ARGS__)
#define cv_mul_add_dst(...) CV_BINARY_(CV_MUL_ADD_DST, __VA_ARGS__) /* src0 * src1 + dst */
#define cv_mul_dst_add(...) CV_BINARY_(CV_MUL_DST_ADD, __VA_ARGS__) /* src0 * dst + src1 */

/* (dst, src, scalar, extent) */
#define cv_adds(...) CV_SCALAR_(CV_ADD, __VA_ARGS__)
#define cv_muls(...) CV_SCALAR_(CV_MUL, __VA_ARGS__)
#define cv_maxs(...) CV_SCALAR_(CV_MAX, __VA_ARGS__)
#define cv_mins(...) CV_SCALAR_(CV_MIN, __VA_ARGS__)
#define cv_axpy(...) CV_SCALAR_(CV_MUL_ADD_DST, __VA_ARGS__) /* src * scalar + dst */
#define cv_leaky_relu(...) CV_SCALAR_(CV_LEAKY_RELU, __VA_ARGS__)
#define cv_shift_left(...) CV_SCALAR_(CV_SHIFT_LEFT, __VA_ARGS__)
#define cv_shift_right(...) CV_SCALAR_(CV_SHIFT_RIGHT, __VA_ARGS__)

/* (dst, src, extent) */
#define cv_exp(...) CV_UNARY_(CV_EXP, __VA_ARGS__)
#define cv_ln(...) CV_UNARY_(CV_LN, __VA_ARGS__)
#define cv_sqrt(...) CV_UNARY_(CV_SQRT, __VA_ARGS__)
#define cv_rsqrt(...) CV_UNARY_(CV_RSQRT, __VA_ARGS__)
#define cv_reciprocal(...) CV_UNARY_(CV_RECIPROCAL, __VA_ARGS__)
#define cv_abs(...) CV_UNARY_(CV_ABS, __VA_ARGS__)
#define cv_relu(...) CV_UNARY_(CV_RELU, __VA_ARGS__)
#define cv_not(...) CV_UNARY_(CV_NOT, __VA_ARGS__)
#define cv_move(...) CV_UNARY_(CV_MOVE, __VA_ARGS__)

/* cv_dup(dst, scalar, extent) */
#define cv_dup(d, x, ...)                                                                          \
    CV_ISSUE_(CV_OP_VECTOR, vector, .op = CV_MOVE, .dst = (d), .use_scalar = true, .scalar = (x),  \
              CV_EXTENT_(__VA_ARGS__, ))
/* cv_cast(dst, src, round, extent, ...) */
#define cv_cast(d, s, r, ...)                                                                      \
    CV_ISSUE_(CV_OP_CAST, cast, .dst = (d), .src = (s), .round = (r), CV_EXTENT_(__VA_ARGS__, ))
/* cv_reduce(dst, src, op, scope, extent, ...) */
#define cv_reduce(d, s, o, per, ...)                                                               \
    CV_ISSUE_(CV_OP_REDUCE, reduce, .dst = (d), .src = (s), .op = (o), .scope = (per),             \
              CV_EXTENT_(__VA_ARGS__, ))
/* cv_reduce_all(dst, src, op, extent, ...) */
#define cv_reduce_all(d, s, o, ...)                                                                \
    CV_ISSUE_(CV_OP_REDUCE_ALL, reduce_all, .dst = (d), .src = (s), .op = (o),                     \
              CV_EXTENT_(__VA_ARGS__, ))
/* cv_ramp(dst, first, step, extent) */
#define cv_ramp(d, x, by, ...)                                                                     \
    CV_ISSUE_(CV_OP_RAMP, ramp, .dst = (d), .first = (x), .step = (by), CV_EXTENT_(__VA_ARGS__, ))
/* cv_routine(dst, src, routine, rows, cols, ...) */
#define cv_routine(d, s, r, ...)                                                                   \
    CV_ISSUE_(CV_OP_ROUTINE, routine, .dst = (d), .src = (s), .routine = (r), .rows = __VA_ARGS__)
/* cv_compress(dst, src, pattern, repeats, ...) */
#define cv_compress(d, s, p, ...)                                                                  \
    CV_ISSUE_(CV_OP_COMPRESS, compress, .dst = (d), .src = (s), .pattern = (p),                    \
              .repeats = __VA_ARGS__)
/* cv_transpose(dst, src, repeats, ...) */
#define cv_transpose(d, s, ...)                                                                    \
    CV_ISSUE_(CV_OP_TRANSPOSE, transpose, .dst = (d), .src = (s), .repeats = __VA_ARGS__)
/* cv_gather_blocks(dst, src, offsets, repeats) */
#define cv_gather_blocks(d, s, o, n)                                                               \
    CV_ISSUE_(CV_OP_GATHER_BLOCKS, gather_blocks, .dst = (d), .src = (s), .offsets = (o),          \
              .repeats = (n))
/* cv_compare_register(.dst = ref) or cv_compare_register(.src = ref) */
#define cv_compare_register(...) CV_ISSUE_(CV_OP_COMPARE_REGISTER, compare_register, __VA_ARGS__)
/* cv_brcb(dst, src, repeats) */
#define cv_brcb(d, s, n) CV_ISSUE_(CV_OP_BRCB, brcb, .dst = (d), .src = (s), .repeats = (n))
/* cv_compare(dst, src0, relation, src1, extent), and cv_compares with a scalar for src1 */
#define cv_compare(d, a, r, b, ...)                                                                \
    CV_ISSUE_(CV_OP_COMPARE, compare, .dst = (d), .src0 = (a), .relation = (r), .src1 = (b),       \
              CV_EXTENT_(__VA_ARGS__, ))
#define cv_compares(d, a, r, x, ...)                                                               \
    CV_ISSUE_(CV_OP_COMPARE, compare, .dst = (d), .src0 = (a), .relation = (r),                    \
              .use_scalar = true, .scalar = (x), CV_EXTENT_(__VA_ARGS__, ))
/* cv_select(dst, bits, src0, src1, extent, ...), and cv_selects with a scalar for src1 */
#define cv_select(d, m, a, b, ...)                                                                 \
    CV_ISSUE_(CV_OP_SELECT, select, .dst = (d), .bits = (m), .src0 = (a), .src1 = (b),             \
              CV_EXTENT_(__VA_ARGS__, ))
#define cv_selects(d, m, a, x, ...)                                                                \
    CV_ISSUE_(CV_OP_SELECT, select, .dst = (d), .bits = (m), .src0 = (a), .use_scalar = true,      \
              .scalar = (x), CV_EXTENT_(__VA_ARGS__, ))
/* cv_gather(dst, src, offsets, extent, ...) */
#define cv_gather(d, s, o, ...)                                                                    \
    CV_ISSUE_(CV_OP_GATHER, gather, .dst = (d), .src = (s), .offsets = (o),                        \
              CV_EXTENT_(__VA_ARGS__, ))
/* cv_scatter(dst, src, offsets, extent, ...) */
#define cv_scatter(d, s, o, ...)                                                                   \
    CV_ISSUE_(CV_OP_SCATTER, scatter, .dst = (d), .src = (s), .offsets = (o),                      \
              CV_EXTENT_(__VA_ARGS__, ))
/* cv_sort32(dst, src, indices, repeats) */
#define cv_sort32(d, s, i, n)                                                                      \
    CV_ISSUE_(CV_OP_SORT32, sort32, .dst = (d), .src = (s), .indices = (i), .repeats = (n))
/* cv_merge(dst, src0, src1, length0, length1, repeats, ...) */
#define cv_merge(d, a, b, m, n, ...)                                                               \
    CV_ISSUE_(CV_OP_MERGE, merge, .dst = (d), .src0 = (a), .src1 = (b), .length0 = (m),            \
              .length1 = (n), .repeats = __VA_ARGS__)

/* cv_call(function, args, args_bytes). Inside the function, declare each access to UB before you
 * make it: these check it and return where the elements are. */
#define cv_call(f, a, n)                                                                           \
    CV_ISSUE_(CV_OP_CALL, call, .function = (f), .args = (a), .args_bytes = (n))
#define cv_call_reads(ref, elements) ((const void *)cv_call_touch_at(CV_HERE, ref, elements, false))
#define cv_call_writes(ref, elements) cv_call_touch_at(CV_HERE, ref, elements, true)
CV_API void *cv_call_touch_at(cv_site site, cv_ref ref, int64_t elements, bool write);

/* ---- Scalar loads and stores: one element of GM or UB, on pipe S ---- */

#define cv_read_int(ref) cv_read_int_at(CV_HERE, ref)
#define cv_read_float(ref) cv_read_float_at(CV_HERE, ref)
#define cv_write_int(ref, value) cv_write_int_at(CV_HERE, ref, value)
#define cv_write_float(ref, value) cv_write_float_at(CV_HERE, ref, value)
CV_API int64_t cv_read_int_at(cv_site site, cv_ref ref);
CV_API float cv_read_float_at(cv_site site, cv_ref ref);
CV_API void cv_write_int_at(cv_site site, cv_ref ref, int64_t value);
CV_API void cv_write_float_at(cv_site site, cv_ref ref, float value);
/* For the Ascend C headers: the bits of the element `index` after a reference. */
#define CV_ELEMENT_BITS_(X) X(8) X(16) X(32) X(64)
CV_API uint64_t cv_load_8_(cv_site site, const cv_ref *first, uint64_t index);
CV_API uint64_t cv_load_16_(cv_site site, const cv_ref *first, uint64_t index);
CV_API uint64_t cv_load_32_(cv_site site, const cv_ref *first, uint64_t index);
CV_API uint64_t cv_load_64_(cv_site site, const cv_ref *first, uint64_t index);
CV_API void cv_store_8_(cv_site site, const cv_ref *first, uint64_t index, uint64_t bits);
CV_API void cv_store_16_(cv_site site, const cv_ref *first, uint64_t index, uint64_t bits);
CV_API void cv_store_32_(cv_site site, const cv_ref *first, uint64_t index, uint64_t bits);
CV_API void cv_store_64_(cv_site site, const cv_ref *first, uint64_t index, uint64_t bits);

/* They reach GM through the core's own cache, in lines of 64 bytes. Cleaning writes a line back and
 * forgets it. An access to cv_uncached(ref) passes the cache by. */
#define cv_clean_line(ref) cv_clean_line_at(CV_HERE, ref)
#define cv_clean_cache() cv_clean_cache_at(CV_HERE)
CV_API void cv_clean_line_at(cv_site site, cv_ref ref);
CV_API void cv_clean_cache_at(cv_site site);
CV_API cv_ref cv_uncached(cv_ref ref);

/* A transfer to or from this place in GM takes no room in L2. Only the estimated time changes. */
CV_API cv_ref cv_past_l2(cv_ref ref);

/* ---- Debugging ---- */

typedef enum cv_layout {
    CV_LAYOUT_DEFAULT, /* the memory's: rows in GM and UB, and fractals in L1 and L0 */
    CV_LAYOUT_ND,
    CV_LAYOUT_NZ
} cv_layout;

/* Prints a tile as rows and columns to standard output, with "?" for undefined data on the chip.
 * The pitch counts elements for ND and rows for NZ, and 0 means the tile's own. gdb can call it. */
CV_API void cv_print_tile(cv_ref ref, int64_t rows, int64_t cols, int64_t pitch, cv_layout layout);

#ifdef __cplusplus
}
#endif
#endif
