/* The C API: copies to and from UB. */
#ifndef CUBEVEC_ASCENDC_C_API_COPIES_H
#define CUBEVEC_ASCENDC_C_API_COPIES_H

#include "../basic/copy.h"
#include "../core.h"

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

/* A pitch runs from one burst's start to the next. If it is the burst's length, UB is packed. */
inline cv_copy_pad_fields pitched(cv_site at, int64_t bursts, int64_t bytes, int64_t padded_bytes,
                                  int64_t gm_pitch, int64_t ub_pitch) {
    cv_copy_pad_fields fields = {};
    fields.bursts = bursts;
    fields.burst_bytes = bytes;
    if (bursts < 2) return fields;
    fields.gm_gap_bytes = gm_pitch - bytes;
    fields.compact = ub_pitch == bytes && bytes % 32;
    if (!fields.compact && ub_pitch % 32)
        refuse(at, "misaligned",
               "a pitch of %lld bytes in UB is neither the burst's length nor a multiple of 32",
               static_cast<long long>(ub_pitch));
    if (!fields.compact) fields.ub_gap_blocks = ub_pitch / 32 - (padded_bytes + 31) / 32;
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
    const int64_t padding =
        (left_padding_num + right_padding_num) * static_cast<int64_t>(sizeof(T));
    cv_copy_pad_fields fields =
        cubevec::pitched(at, n_burst, len_burst, len_burst + padding, src_stride, dst_stride);
    fields.dst = cv_local(CV_UB, dst, cubevec::pad_dtype<T>);
    fields.src = cubevec::in_l2_mode(cv_global(src, cubevec::pad_dtype<T>), l2_mode);
    fields.left_elements = left_padding_num;
    fields.right_elements = right_padding_num;
    fields.constant_pad = enable_constant_pad;
    cubevec::issue(at, fields);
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
    cv_copy_pad_fields fields =
        cubevec::pitched(at, n_burst, len_burst, len_burst, dst_stride, src_stride);
    const cv_dtype dtype = cv_stored_dtype_(cubevec::pad_dtype<T>);
    fields.dst = cubevec::in_l2_mode(cv_global(dst, dtype), l2_mode);
    fields.src = cv_local(CV_UB, src, dtype);
    cubevec::issue(at, fields);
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
#define CUBEVEC_PLAIN_COPY(way, to, from)                                                          \
    inline void asc_copy_##way(void *dst, const void *src, uint32_t size, cubevec::Site at = {}) { \
        const cv_dtype dtype = cv_stored_dtype_(CV_UINT8);                                         \
        const cv_copy_fields fields = {to, from, 0, 0, 0, 0, 0};                                   \
        cv_data_copy_bytes_(at, &fields, size);                                                    \
    }                                                                                              \
    inline void asc_copy_##way##_sync(void *dst, const void *src, uint32_t size,                   \
                                      cubevec::Site at = {}) {                                     \
        asc_copy_##way(dst, src, size, at);                                                        \
        cv_barrier_at(at, CV_PIPE_ALL);                                                            \
    }
CUBEVEC_PLAIN_COPY(gm2ub, cv_local(CV_UB, dst, dtype), cv_global(src, dtype))
CUBEVEC_PLAIN_COPY(ub2gm, cv_global(dst, dtype), cv_local(CV_UB, src, dtype))
CUBEVEC_PLAIN_COPY(ub2ub, cv_local(CV_UB, dst, dtype), cv_local(CV_UB, src, dtype))
#undef CUBEVEC_PLAIN_COPY

#endif
