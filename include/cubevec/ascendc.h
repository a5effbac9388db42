/* Private: the calls of Ascend C that are more than one fixed instruction, or that set or read a
 * mode register.
 *
 * A header copies its arguments into an instruction's fields. The function here then applies the
 * rules that depend on the chip or on the core's modes, which may change those fields, and issues
 * what the call stands for.
 */
#ifndef CUBEVEC_ASCENDC_H
#define CUBEVEC_ASCENDC_H

#include <cubevec/device.h>
#include <cubevec/queues.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Mode registers ---- */

CV_API void cv_set_hf32_(bool on);
CV_API void cv_set_hf32_rounding_(cv_hf32 rounding);
/* For cv_copy_to_nz_. The strides count blocks. */
CV_API void cv_set_nz_layout_(uint16_t matrices, uint16_t row_stride, uint16_t column_stride,
                              uint16_t matrix_stride);
/* These three are for cv_data_copy_l0c_, and the first for cv_copy_l0c_ too. */
CV_API void cv_set_result_matrices_(uint32_t count, uint32_t src_stride, uint32_t dst_stride);
CV_API void cv_set_quant_word_(uint64_t word);
CV_API void cv_set_quant_words_(cv_ref words);

/* Bits of a5's CTRL. While this one is set, a cast ignores the overflow that it asks for. */
enum { CV_CONTROL_FIXED_OVERFLOW_ = 60 };
CV_API void cv_set_control_(cv_site site, int first_bit, int last_bit, int64_t value);

/* ---- The core ---- */

/* Where the core keeps its TPipe. It starts as NULL. */
CV_API void **cv_core_pipe_(void);
CV_API void cv_pipe_reset_(cv_site site);

/* The one that the kernel has set, or else the launch's own, or else a stand-in. */
CV_API void *cv_system_workspace_(void);
CV_API void cv_set_system_workspace_(void *workspace);
/* What follows the system workspace, also if the launch has already moved `workspace` there. */
CV_API void *cv_user_workspace_(void *workspace);

/* Earlier scalar accesses end before anything that the core issues later. */
CV_API void cv_scalar_fence_(cv_site site);
/* The same, after cv_clean_cache or cv_clean_line. */
CV_API void cv_clean_and_fence_(cv_site site, bool whole_cache, cv_ref line);
/* The SyncAll that takes workspaces. No cores means all. */
CV_API void cv_sync_all_through_(cv_site site, cv_ref global, cv_ref local, int32_t cores);

/* ---- Queues: the steps of queues.h, with what fits in registers in place of a reference ---- */

typedef struct cv_lent_ {
    uint32_t launch;
    int32_t buffer;
    uint32_t traits, bytes;
} cv_lent_;

CV_INLINE_ cv_ref cv_lent_ref_(cv_lent_ lent, cv_dtype dtype) {
    cv_ref ref = {lent.launch, lent.buffer, dtype, lent.traits, 0, 0, 0, 0};
    return ref;
}

CV_API cv_lent_ cv_queue_alloc_(cv_site site, cv_queue queue);
CV_API void cv_queue_push_(cv_site site, cv_queue queue, int32_t buffer);
/* Pops that buffer, or for 0 the oldest. */
CV_API cv_lent_ cv_queue_pop_(cv_site site, cv_queue queue, int32_t buffer);
CV_API void cv_queue_free_(cv_site site, cv_queue queue, int32_t buffer);

/* ---- Copies ---- */

/* DataCopy, whose instruction depends on the memories. The count stands for the bursts. */
CV_API void cv_data_copy_(cv_site site, const cv_copy_fields *fields);
CV_API void cv_data_copy_elements_(cv_site site, cv_copy_fields *fields, uint32_t count);
/* The C API's, whose operands take the type of the atomic stores if those are on. */
CV_API void cv_copy_bytes_(cv_site site, cv_copy_fields *fields, uint32_t count, bool then_drain);

/* In both, no matrices means none. */
typedef struct cv_nz2nd_fields_ {
    cv_ref dst, src;
    int64_t matrices, rows, cols;
    int64_t src_matrix_stride_elements, src_stride_rows;
    int64_t dst_pitch_elements, dst_matrix_stride_elements;
} cv_nz2nd_fields_;
CV_API void cv_data_copy_nd2nz_(cv_site site, const cv_nd2nz_fields *fields);
CV_API void cv_data_copy_nz2nd_(cv_site site, const cv_nz2nd_fields_ *fields);
/* The C API's, whose layout in L1 is cv_set_nz_layout_'s. */
CV_API void cv_copy_to_nz_(cv_site site, cv_nd2nz_fields *fields, int64_t src_pitch_bytes,
                           int64_t src_matrix_stride_bytes);

/* DataCopyPad into the chip. */
CV_API void cv_data_copy_pad_(cv_site site, cv_copy_pad_fields *fields);
/* The C API's, with pitches in place of the gaps. One that is the burst's length packs UB. */
CV_API void cv_load_pitched_(cv_site site, cv_copy_pad_fields *fields, int64_t gm_pitch_bytes,
                             int64_t ub_pitch_bytes);
CV_API void cv_store_pitched_(cv_site site, cv_copy_pad_fields *fields, int64_t gm_pitch_bytes,
                              int64_t ub_pitch_bytes);

/* Fills GM with the bits of an element, through the free space of UB. */
CV_API void cv_fill_global_(cv_site site, cv_ref dst, int64_t elements, uint64_t bits);

/* ---- The cube ---- */

typedef struct cv_scaled_load_fields_ {
    cv_load2d_v2_fields operand;
    cv_load_scales_fields scales;
} cv_scaled_load_fields_;
CV_API void cv_load_with_scales_(cv_site site, const cv_scaled_load_fields_ *fields);

/* What the sums start from, if the fields say `accumulate`. */
typedef enum cv_mmad_source_ {
    CV_FROM_DST_,
    CV_FROM_BIAS_TABLE_, /* its first row */
    CV_FROM_BIAS_FIELD_  /* which may also be dst */
} cv_mmad_source_;
CV_API void cv_mmad_from_(cv_site site, cv_mmad_fields *fields, cv_mmad_source_ source);

/* X(the vendor's name, the type that it stores, its scaling, whether each column has a word). On
 * the chip the mode alone chooses the type. None means that of the source. */
#define CV_QUANT_MODES_(X)                                                                         \
    X(NoQuant, CV_NO_DTYPE, CV_QUANT_OFF, false)                                                   \
    X(F322F16, CV_HALF, CV_QUANT_OFF, false)                                                       \
    X(F322BF16, CV_BF16, CV_QUANT_OFF, false)                                                      \
    X(DEQF16, CV_HALF, CV_QUANT_ON, false)                                                         \
    X(VDEQF16, CV_HALF, CV_QUANT_ON, true)                                                         \
    X(QF322B8_PRE, CV_INT8, CV_QUANT_ON, false)                                                    \
    X(VQF322B8_PRE, CV_INT8, CV_QUANT_ON, true)                                                    \
    X(REQ8, CV_INT8, CV_QUANT_ON, false)                                                           \
    X(VREQ8, CV_INT8, CV_QUANT_ON, true)                                                           \
    X(QF322FP8_PRE, CV_E4M3, CV_QUANT_ON, false)                                                   \
    X(VQF322FP8_PRE, CV_E4M3, CV_QUANT_ON, true)                                                   \
    X(QF322HIF8_PRE, CV_HIF8, CV_QUANT_ON, false)                                                  \
    X(VQF322HIF8_PRE, CV_HIF8, CV_QUANT_ON, true)                                                  \
    X(QF322HIF8_PRE_HYBRID, CV_HIF8, CV_QUANT_HYBRID, false)                                       \
    X(VQF322HIF8_PRE_HYBRID, CV_HIF8, CV_QUANT_HYBRID, true)                                       \
    X(QS322BF16_PRE, CV_BF16, CV_QUANT_ON, false)                                                  \
    X(VQS322BF16_PRE, CV_BF16, CV_QUANT_ON, true)                                                  \
    X(QF322F16_PRE, CV_HALF, CV_QUANT_ON, false)                                                   \
    X(VQF322F16_PRE, CV_HALF, CV_QUANT_ON, true)                                                   \
    X(QF322BF16_PRE, CV_BF16, CV_QUANT_ON, false)                                                  \
    X(VQF322BF16_PRE, CV_BF16, CV_QUANT_ON, true)                                                  \
    X(QF322F32_PRE, CV_FLOAT, CV_QUANT_ON, false)                                                  \
    X(VQF322F32_PRE, CV_FLOAT, CV_QUANT_ON, true)

/* Each takes a mode's place in that list, and not `quant`. In Fixpipe, no matrices means none, and
 * the words are in L1. DataCopy and the C API take the matrices from the mode registers. */
CV_API void cv_fixpipe_in_mode_(cv_site site, cv_fixpipe_fields *fields, int mode, bool has_words);
CV_API void cv_data_copy_l0c_(cv_site site, cv_fixpipe_fields *fields, int mode);
CV_API void cv_copy_l0c_(cv_site site, cv_fixpipe_fields *fields, int mode);

/* ---- The vector unit ---- */

/* The extent of a call that takes a count, without isSetMask. */
CV_API cv_extent cv_count_without_mask_(int64_t count);
/* The mask argument of a compare into a tensor: two words, or in `low` a length. */
CV_API void cv_set_compare_mask_(cv_site site, bool is_length, uint64_t high, uint64_t low);

/* The operation, and then a ReLU of its result. */
CV_API void cv_vector_then_relu_(cv_site site, const cv_vector_fields *fields);
/* Gives the number of lanes that were kept. */
CV_API uint64_t cv_gather_mask_(cv_site site, cv_compress_fields *fields, int pattern);
/* There is a bit for each run that takes part. */
CV_API void cv_merge_runs_(cv_site site, cv_merge_fields *fields, int64_t valid_bits);

/* ---- High-level calls ---- */

/* In both, the rows of dst take whole blocks, whatever its pitch says. */
CV_API void cv_pad_rows_(cv_site site, cv_routine_fields *fields);
CV_API void cv_dequantise_(cv_site site, cv_routine_fields *fields, bool may_fold_row);

typedef struct cv_broadcast_fields_ {
    cv_ref dst, src;
    const char *name; /* as the kernel spells the call */
    int rank, axis;
    uint32_t dst_shape[2], src_shape[2];
} cv_broadcast_fields_;
CV_API void cv_broadcast_(cv_site site, const cv_broadcast_fields_ *fields);

/* ---- Vector functions ---- */

/* The start of a function's arguments. Pipe V may reach the function late, so `run` gets a copy of
 * them, and the modes are kept here as they were when it was issued. */
typedef struct cv_function_head_ {
    void (*run)(const void *head);
    bool casts_choose;
} cv_function_head_;

/* Like cv_call and cv_call_inline. Inside another function, each is a plain call. */
CV_API void cv_vector_function_(cv_site site, cv_function_head_ *head, size_t whole_bytes);
CV_API void cv_vector_scope_(cv_site site, void (*function)(const void *args), const void *args);

/* What a cast to this type does in the running function, if it asks for that. */
CV_API cv_overflow cv_cast_overflow_(cv_dtype to, cv_overflow asked);
/* A thread's cast to e4m3 or e5m2 that asks to saturate. */
CV_API uint32_t cv_to_fp8_bits_(cv_dtype to, float value);

/* As in registers.h, with the bits of the scalar, or for a shift those of an int64. */
CV_API void cv_reg_scalar_bits_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                                const cv_reg *src, uint64_t bits, const cv_mask *mask,
                                unsigned options);
CV_API void cv_reg_compare_bits_(cv_site site, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                                 const cv_reg *src, uint64_t bits, const cv_mask *mask);
CV_API void cv_reg_arange_bits_(cv_site site, cv_dtype dtype, cv_reg *dst, uint64_t start_bits,
                                bool falling);

/* The disabled lanes keep their contents, and after a reduction those that get no result. Where the
 * chip's instruction cannot merge, a select follows it. */
CV_API void cv_reg_compute_merging_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                                    const cv_reg *src0, const cv_reg *src1, const cv_mask *mask);
CV_API void cv_reg_scalar_merging_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                                   const cv_reg *src, uint64_t bits, const cv_mask *mask);
CV_API void cv_reg_broadcast_merging_(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                                      cv_part part, const cv_mask *mask);
CV_API void cv_reg_reduce_merging_(cv_site site, cv_reduce_op op, cv_dtype to, cv_reg *dst,
                                   cv_dtype from, const cv_reg *src, const cv_mask *mask);
CV_API void cv_reg_exp_sub_halves_merging_(cv_site site, cv_reg *dst, const cv_reg *src0,
                                           const cv_reg *src1, const cv_mask *mask);

/* Stores the first lanes to any element, and leaves none waiting. */
CV_API void cv_reg_store_elements_(cv_site site, cv_ref dst, const cv_reg *src, int64_t elements);

#ifdef __cplusplus
}
#endif
#endif
