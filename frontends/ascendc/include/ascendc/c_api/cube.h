/* The C API: the cube, and the copies that feed and empty it. */
#ifndef CUBEVEC_ASCENDC_C_API_CUBE_H
#define CUBEVEC_ASCENDC_C_API_CUBE_H

#include "../basic/cube.h"
#include "copies.h"

enum class asc_dual_dst_mode : uint8_t {
    DISABLE = CV_SPLIT_NONE,
    SPLIT_M = CV_SPLIT_ROWS,
    SPLIT_N = CV_SPLIT_COLUMNS
};
enum class asc_unit_flag_mode : uint8_t {};
enum class asc_quant_mode : uint8_t {};
enum class asc_relu_pre_mode : uint8_t {};
enum class asc_hf32_round_mode : uint8_t {
    NEAREST_EVEN = CV_HF32_EVEN,
    NEAREST_AWAY = CV_HF32_AWAY
};

struct asc_fill_value_config {
    uint64_t repeat = 0, blk_num = 0, dst_gap = 0;
};

namespace cubevec {

template <class T> cv_ref local(cv_memory memory, const T *address) {
    return cv_local(memory, address, dtype_of<T>);
}

/* Pairs of 4-bit elements are loaded as bytes. */
template <class T>
void to_nz(cv_site at, T *dst, const T *src, int64_t pitch_bytes, Choice l2_mode, int64_t n,
           int64_t d, int64_t matrix_bytes, bool small, bool transpose) {
    if (small) refuse(at, "unsupported", "smallc0_en is not modelled");
    const int64_t size = sizeof(T);
    if (pitch_bytes % size || matrix_bytes % size)
        refuse(at, "misaligned", "a stride in GM is not a whole number of elements");
    const Core &modes = core();
    cv_nd2nz_fields fields = {};
    fields.dst = cv_local(CV_L1, dst, pad_dtype<T>);
    fields.src = in_l2_mode(cv_global(src, pad_dtype<T>), l2_mode);
    fields.rows = n;
    fields.cols = d;
    fields.src_pitch_elements = pitch_bytes / size;
    fields.matrices = modes.nz[0];
    fields.dst_row_stride_blocks = modes.nz[1];
    fields.dst_column_stride_blocks = modes.nz[2];
    fields.dst_matrix_stride_elements = modes.nz[3] * 32 / size;
    fields.src_matrix_stride_elements = matrix_bytes / size;
    fields.transpose = transpose;
    if (!fields.matrices)
        refuse(at, "invalid-argument", "this copy needs a call of asc_set_gm2l1_nz_para first");
    issue(at, fields);
}

/* The quantisation modes are the chip's own numbers. */
inline cv_fixpipe_fields from_l0c(cv_site at, cv_ref dst, cv_ref src, int64_t n, int64_t m,
                                  int64_t dst_stride, int64_t src_stride, int unit_flag, int quant,
                                  int relu, bool split, bool nz2nd, bool nz2dn, bool clip) {
    if ((quant != 0 && quant != 1 && quant != 16) || relu > 1 || clip)
        refuse(at, "unsupported",
               "of the C API's copies out of L0C, only rounding to half or bf16 and a plain ReLU "
               "are modelled");
    if (dst.dtype != (quant == 1 ? CV_HALF : quant ? CV_BF16 : src.dtype))
        refuse(at, "invalid-argument", "the quantisation mode does not give the type of dst");
    cv_fixpipe_fields fields = {};
    fields.dst = dst;
    fields.src = src;
    fields.m = m;
    fields.n = n;
    fields.src_stride_rows = src_stride;
    fields.nz = !nz2nd && !nz2dn;
    fields.dst_stride = fields.nz ? dst_stride / (quant ? 16 : 8) : dst_stride;
    fields.transpose = nz2dn;
    fields.channel_split = split;
    fields.relu = relu;
    fields.unit_flag = cv_unit_flag(unit_flag);
    if (fields.nz) return fields;
    if (!core().matrices)
        refuse(at, "invalid-argument", "this copy needs a call of asc_set_l0c_copy_nz_para first");
    fields.matrices = core().matrices;
    fields.src_matrix_stride_rows = core().src_matrix_stride;
    fields.dst_matrix_stride_elements = core().dst_matrix_stride;
    return fields;
}

} // namespace cubevec

/* ---- Into L1 ---- */

inline void asc_set_gm2l1_nz_para(uint16_t matrices, uint16_t row_stride, uint16_t column_stride,
                                  uint16_t matrix_stride) {
    uint16_t *nz = cubevec::core().nz;
    nz[0] = matrices, nz[1] = row_stride, nz[2] = column_stride, nz[3] = matrix_stride;
}
inline void asc_set_gm2l1_nz_para(uint64_t config) {
    asc_set_gm2l1_nz_para(config, config >> 16, config >> 32, config >> 48);
}

#define CUBEVEC_TO_NZ(name, transpose)                                                             \
    template <class T>                                                                             \
    void asc_copy_gm2l1_##name(T *dst, const cubevec::Same<T> *src, int64_t loop1_src_stride,      \
                               cubevec::Choice l2_mode, int64_t n_value, int64_t d_value,          \
                               int64_t loop4_src_stride, bool smallc0_en, cubevec::Site at = {}) { \
        cubevec::to_nz(at, dst, src, loop1_src_stride, l2_mode, n_value, d_value,                  \
                       loop4_src_stride, smallc0_en, transpose);                                   \
    }
CUBEVEC_TO_NZ(nd2nz, false)
CUBEVEC_TO_NZ(dn2nz, true)
#undef CUBEVEC_TO_NZ

/* The value's own bits are repeated, whatever dst points to. */
template <class T, class Value>
void asc_fill_l1(T *dst, Value value, const asc_fill_value_config &config, cubevec::Site at = {}) {
    cubevec::issue(at, cv_fill_fields{cv_local(CV_L1, dst, cubevec::pad_dtype<Value>),
                                      cubevec::pad_bits<Value>(value),
                                      static_cast<int64_t>(config.repeat),
                                      static_cast<int64_t>(config.blk_num),
                                      static_cast<int64_t>(config.dst_gap)});
}

/* ---- Into L0. The scales go with the operand whose address, divided by 16, is `dst`. ---- */

#define CUBEVEC_TO_L0(name, memory, transpose)                                                     \
    template <class T>                                                                             \
    void asc_copy_l12##name(T *dst, const cubevec::Same<T> *src, int64_t m_start, int64_t k_start, \
                            int64_t m_step, int64_t k_step, int64_t src_stride,                    \
                            int64_t dst_stride, cubevec::Site at = {}) {                           \
        cubevec::issue(at, cv_load2d_v2_fields{                                                    \
                               cubevec::local(memory, dst), cubevec::local(CV_L1, src), m_step,    \
                               k_step, src_stride, dst_stride, m_start, k_start, transpose});      \
    }
#define CUBEVEC_OPERAND(name, memory)                                                              \
    CUBEVEC_TO_L0(name, memory, false)                                                             \
    CUBEVEC_TO_L0(name##_transpose, memory, true)                                                  \
    inline void asc_copy_l12##name##_mx(                                                           \
        uint64_t dst, const fp8_e8m0_t *src, int64_t x_start, int64_t y_start, int64_t x_step,     \
        int64_t y_step, int64_t src_stride, int64_t dst_stride, cubevec::Site at = {}) {           \
        cv_ref operand = cv_local(memory, __builtin_bit_cast(const void *, dst * 16), CV_E4M3);    \
        cubevec::issue(at,                                                                         \
                       cv_load_scales_fields{operand, cubevec::local(CV_L1, src), x_step, y_step,  \
                                             src_stride, dst_stride, x_start, y_start});           \
    }
CUBEVEC_OPERAND(l0a, CV_L0A)
CUBEVEC_OPERAND(l0b, CV_L0B)
#undef CUBEVEC_OPERAND
#undef CUBEVEC_TO_L0

/* ---- Products ---- */

inline void asc_enable_hf32() { cubevec::core().hf32 = true; }
inline void asc_disable_hf32() { cubevec::core().hf32 = false; }
inline void asc_set_hf32_round_mode(asc_hf32_round_mode mode) {
    cubevec::core().hf32_rounding = cv_hf32(mode);
}
/* The order in which Mmad walks L0C changes only its speed. */
inline void asc_set_mmad_direction_m() {}
inline void asc_set_mmad_direction_n() {}

#define CUBEVEC_MMAD(name, mx)                                                                     \
    template <class C, class A, class B>                                                           \
    void name(C *c_matrix, const A *a_matrix, const B *b_matrix, uint16_t m, uint16_t k,           \
              uint16_t n, cubevec::Choice unit_flag, bool disable_gemv, bool c_matrix_source,      \
              bool c_matrix_init_val, cubevec::Site at = {}) {                                     \
        AscendC::MmadParams params(m, n, k, static_cast<uint8_t>(unit_flag.value),                 \
                                   c_matrix_source, c_matrix_init_val);                            \
        params.disableGemv = disable_gemv;                                                         \
        cubevec::mmad(at, cubevec::local(CV_L0C, c_matrix), cubevec::local(CV_L0A, a_matrix),      \
                      cubevec::local(CV_L0B, b_matrix), nullptr, params, mx);                      \
    }
CUBEVEC_MMAD(asc_mmad, false)
CUBEVEC_MMAD(asc_mmad_mx, true)
#undef CUBEVEC_MMAD

/* ---- Out of L0C ---- */

inline void asc_set_l0c_copy_nz_para(uint32_t matrices, uint32_t src_stride, uint32_t dst_stride) {
    cubevec::core().matrices = matrices;
    cubevec::core().src_matrix_stride = src_stride;
    cubevec::core().dst_matrix_stride = dst_stride;
}

template <class T, class U>
void asc_copy_l0c2gm(T *dst, const U *src, int64_t n, int64_t m, int64_t dst_stride,
                     int64_t src_stride, cubevec::Choice l2_mode, cubevec::Choice unit_flag,
                     cubevec::Choice quant, cubevec::Choice relu, bool split, bool nz2nd,
                     bool nz2dn, bool clip, cubevec::Site at = {}) {
    const cv_ref to = cubevec::in_l2_mode(cv_global(dst, cubevec::dtype_of<T>), l2_mode);
    cubevec::issue(at, cubevec::from_l0c(at, to, cubevec::local(CV_L0C, src), n, m, dst_stride,
                                         src_stride, unit_flag.value, quant.value, relu.value,
                                         split, nz2nd, nz2dn, clip));
}

template <class T, class U>
void asc_copy_l0c2ub(T *dst, const U *src, int64_t n, int64_t m, int64_t dst_stride,
                     int64_t src_stride, int64_t sub_block, cubevec::Choice dual,
                     cubevec::Choice unit_flag, cubevec::Choice quant, cubevec::Choice relu,
                     bool split, bool nz2nd, bool nz2dn, bool clip, cubevec::Site at = {}) {
    cv_fixpipe_fields fields = cubevec::from_l0c(
        at, cubevec::local(CV_UB, dst), cubevec::local(CV_L0C, src), n, m, dst_stride, src_stride,
        unit_flag.value, quant.value, relu.value, split, nz2nd, nz2dn, clip);
    fields.split = cv_split(dual.value);
    fields.sub_block = dual.value ? 0 : sub_block;
    cubevec::issue(at, fields);
}

#endif
