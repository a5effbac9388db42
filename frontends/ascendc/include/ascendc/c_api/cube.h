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
    cv_nd2nz_fields fields = {};
    fields.dst = cv_local(CV_L1, dst, pad_dtype<T>);
    fields.src = in_l2_mode(cv_global(src, pad_dtype<T>), l2_mode);
    fields.rows = n;
    fields.cols = d;
    fields.transpose = transpose;
    issue_by<cv_copy_to_nz_>(at, fields, pitch_bytes, matrix_bytes);
}

/* What the copies out of L0C take beside their places and sizes. */
struct ResultChoices {
    Choice unit_flag, quant, relu;
    bool split, nz2nd, nz2dn, clip;
};

/* The quantisation modes are the chip's own numbers. */
inline QuantMode_t quant_mode(cv_site at, const ResultChoices &given) {
    constexpr int NONE = 0, TO_HALF = 1, TO_BF16 = 16;
    const int quant = given.quant.value;
    if ((quant != NONE && quant != TO_HALF && quant != TO_BF16) || given.relu.value > 1 ||
        given.clip)
        refuse(at, "unsupported",
               "of the C API's copies out of L0C, only rounding to half or bf16 and a plain ReLU "
               "are modelled");
    return quant == TO_HALF ? F322F16 : quant == TO_BF16 ? F322BF16 : NoQuant;
}

template <class T>
cv_fixpipe_fields from_l0c(cv_ref dst, cv_ref src, int64_t n, int64_t m, int64_t dst_stride,
                           int64_t src_stride, const ResultChoices &given) {
    cv_fixpipe_fields fields = {};
    fields.dst = dst;
    fields.src = src;
    fields.m = m;
    fields.n = n;
    fields.src_stride_rows = src_stride;
    fields.nz = !given.nz2nd && !given.nz2dn;
    fields.dst_stride = fields.nz ? dst_stride / (256 / element_bits<T>) : dst_stride;
    fields.transpose = given.nz2dn;
    fields.channel_split = given.split;
    fields.relu = given.relu.value;
    fields.unit_flag = cv_unit_flag(given.unit_flag.value);
    return fields;
}

} // namespace cubevec

/* ---- Into L1 ---- */

inline void asc_set_gm2l1_nz_para(uint16_t matrices, uint16_t row_stride, uint16_t column_stride,
                                  uint16_t matrix_stride) {
    cv_set_nz_layout_(matrices, row_stride, column_stride, matrix_stride);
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

inline void asc_enable_hf32() { cv_set_hf32_(true); }
inline void asc_disable_hf32() { cv_set_hf32_(false); }
inline void asc_set_hf32_round_mode(asc_hf32_round_mode mode) {
    cv_set_hf32_rounding_(cv_hf32(mode));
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
    cv_set_result_matrices_(matrices, src_stride, dst_stride);
}

template <class T, class U>
void asc_copy_l0c2gm(T *dst, const U *src, int64_t n, int64_t m, int64_t dst_stride,
                     int64_t src_stride, cubevec::Choice l2_mode, cubevec::Choice unit_flag,
                     cubevec::Choice quant, cubevec::Choice relu, bool split, bool nz2nd,
                     bool nz2dn, bool clip, cubevec::Site at = {}) {
    const cv_ref to = cubevec::in_l2_mode(cv_global(dst, cubevec::dtype_of<T>), l2_mode);
    const cubevec::ResultChoices given = {unit_flag, quant, relu, split, nz2nd, nz2dn, clip};
    const cv_fixpipe_fields fields =
        cubevec::from_l0c<T>(to, cubevec::local(CV_L0C, src), n, m, dst_stride, src_stride, given);
    cubevec::issue_by<cv_copy_l0c_>(at, fields, cubevec::quant_mode(at, given));
}

template <class T, class U>
void asc_copy_l0c2ub(T *dst, const U *src, int64_t n, int64_t m, int64_t dst_stride,
                     int64_t src_stride, int64_t sub_block, cubevec::Choice dual,
                     cubevec::Choice unit_flag, cubevec::Choice quant, cubevec::Choice relu,
                     bool split, bool nz2nd, bool nz2dn, bool clip, cubevec::Site at = {}) {
    const cubevec::ResultChoices given = {unit_flag, quant, relu, split, nz2nd, nz2dn, clip};
    cv_fixpipe_fields fields =
        cubevec::from_l0c<T>(cubevec::local(CV_UB, dst), cubevec::local(CV_L0C, src), n, m,
                             dst_stride, src_stride, given);
    fields.split = cv_split(dual.value);
    fields.sub_block = dual.value ? 0 : sub_block;
    cubevec::issue_by<cv_copy_l0c_>(at, fields, cubevec::quant_mode(at, given));
}

#endif
