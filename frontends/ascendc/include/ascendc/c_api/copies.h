/* The C API: copies to and from UB. */
#ifndef CUBEVEC_ASCENDC_C_API_COPIES_H
#define CUBEVEC_ASCENDC_C_API_COPIES_H

#include "../basic/copy.h"

/* These change only the estimate of time, in which all NORMAL modes are alike, as are the rest. */
enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_KEEP = 4,
    NOTALLOC_CLEAN,
    NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_CLEAN = 4
};

namespace cubevec {

/* An enum, or the number that older releases take in its place. */
struct Choice {
    template <class T, class = std::enable_if_t<std::is_enum_v<T> || std::is_integral_v<T>>>
    constexpr Choice(T given) : value(static_cast<int>(given)) {}
    int value;
};

/* TileLang has more modes than these enums. Of its numbers, 4 to 7 are the NOTALLOC ones. */
inline cv_ref in_l2_mode(cv_ref ref, Choice mode) {
    return mode.value >= 4 && mode.value <= 7 ? cv_past_l2(ref) : ref;
}

inline cv_copy_pad_fields bursts_of(cv_ref dst, cv_ref src, int64_t bursts, int64_t bytes) {
    cv_copy_pad_fields fields = {};
    fields.dst = dst;
    fields.src = src;
    fields.bursts = bursts;
    fields.burst_bytes = bytes;
    return fields;
}

inline void copy_blocks(cv_site at, cv_ref dst, cv_ref src, int64_t bursts, int64_t blocks,
                        int64_t src_gap, int64_t dst_gap) {
    issue(at, cv_copy_fields{dst, src, bursts, blocks, src_gap, dst_gap, 0});
}

} // namespace cubevec

template <class T> void asc_set_copy_pad_val(T value, cubevec::Site at = {}) {
    AscendC::SetPadValue(value, at);
}

template <class T>
void asc_copy_gm2ub_align(T *dst, const cubevec::Same<T> *src, int64_t n_burst, int64_t len_burst,
                          int64_t left_padding_num, int64_t right_padding_num,
                          bool enable_constant_pad, cubevec::Choice l2_mode, int64_t src_stride,
                          int64_t dst_stride, cubevec::Site at = {}) {
    constexpr cv_dtype dtype = cubevec::pad_dtype<T>;
    cv_copy_pad_fields fields =
        cubevec::bursts_of(cv_local(CV_UB, dst, dtype),
                           cubevec::in_l2_mode(cv_global(src, dtype), l2_mode), n_burst, len_burst);
    fields.left_elements = left_padding_num;
    fields.right_elements = right_padding_num;
    fields.constant_pad = enable_constant_pad;
    cubevec::issue_by<cv_load_pitched_>(at, fields, src_stride, dst_stride);
}
template <class T>
void asc_copy_gm2ub_align(T *dst, const cubevec::Same<T> *src, int64_t size,
                          cubevec::Site at = {}) {
    asc_copy_gm2ub_align(dst, src, 1, size, 0, 0, false, 0, 0, 0, at);
}

template <class T>
void asc_copy_ub2gm_align(T *dst, const cubevec::Same<T> *src, int64_t n_burst, int64_t len_burst,
                          cubevec::Choice l2_mode, int64_t dst_stride, int64_t src_stride,
                          cubevec::Site at = {}) {
    constexpr cv_dtype dtype = cubevec::pad_dtype<T>;
    const cv_copy_pad_fields fields =
        cubevec::bursts_of(cubevec::in_l2_mode(cv_global(dst, dtype), l2_mode),
                           cv_local(CV_UB, src, dtype), n_burst, len_burst);
    cubevec::issue_by<cv_store_pitched_>(at, fields, dst_stride, src_stride);
}
template <class T>
void asc_copy_ub2gm_align(T *dst, const cubevec::Same<T> *src, int64_t size,
                          cubevec::Site at = {}) {
    asc_copy_ub2gm_align(dst, src, 1, size, 0, 0, 0, at);
}

inline void asc_copy_ub2l1(void *dst, const void *src, int64_t n_burst, int64_t len_burst,
                           int64_t src_gap, int64_t dst_gap, cubevec::Site at = {}) {
    cubevec::copy_blocks(at, cv_local(CV_L1, dst, CV_UINT8), cv_local(CV_UB, src, CV_UINT8),
                         n_burst, len_burst, src_gap, dst_gap);
}
inline void asc_copy_ub2ub(void *dst, const void *src, int64_t n_burst, int64_t len_burst,
                           int64_t src_gap, int64_t dst_gap, cubevec::Site at = {}) {
    cubevec::copy_blocks(at, cv_local(CV_UB, dst, CV_UINT8), cv_local(CV_UB, src, CV_UINT8),
                         n_burst, len_burst, src_gap, dst_gap);
}

/* These take a size in bytes, of whole blocks. With _sync, the core is drained afterwards. */
#define CUBEVEC_PLAIN_COPY(name, drains, to, from)                                                 \
    inline void name(void *dst, const void *src, uint32_t size, cubevec::Site at = {}) {           \
        cubevec::issue_by<cv_copy_bytes_>(at, cv_copy_fields{to, from, 0, 0, 0, 0, 0}, size,       \
                                          drains);                                                 \
    }
#define CUBEVEC_PLAIN_COPIES(way, to, from)                                                        \
    CUBEVEC_PLAIN_COPY(asc_copy_##way, false, to, from)                                            \
    CUBEVEC_PLAIN_COPY(asc_copy_##way##_sync, true, to, from)
CUBEVEC_PLAIN_COPIES(gm2ub, cv_local(CV_UB, dst, CV_UINT8), cv_global(src, CV_UINT8))
CUBEVEC_PLAIN_COPIES(ub2gm, cv_global(dst, CV_UINT8), cv_local(CV_UB, src, CV_UINT8))
CUBEVEC_PLAIN_COPIES(ub2ub, cv_local(CV_UB, dst, CV_UINT8), cv_local(CV_UB, src, CV_UINT8))
#undef CUBEVEC_PLAIN_COPIES
#undef CUBEVEC_PLAIN_COPY

#endif
