/* The C API: between registers and UB. An offset counts the pointer's elements, and for a mask
 * bytes. */
#ifndef CUBEVEC_ASCENDC_C_API_REGISTER_TRANSFERS_H
#define CUBEVEC_ASCENDC_C_API_REGISTER_TRANSFERS_H

#include "../reg/transfers.h"
#include "registers.h"

namespace cubevec {

template <size_t bytes> cv_ref elements_at(const void *address) {
    return cv_local(CV_UB, address, dtype_of<Unsigned<bytes>>);
}

template <class T> T *post_updated(T *&address, int64_t bytes) {
    T *old = address;
    address = (T *)((const char *)address + bytes);
    return old;
}

} // namespace cubevec

/* ---- Loads ---- */

#define CUBEVEC_LOAD(suffix, mode)                                                                 \
    template <class T>                                                                             \
    void asc_loadalign##suffix(cv_reg &dst, const T *src, int64_t offset = 0,                      \
                               cubevec::Site at = {}) {                                            \
        cv_reg_load_at(at, &dst, cubevec::elements_at<sizeof(T)>(src + offset), mode);             \
    }                                                                                              \
    template <class T>                                                                             \
    void asc_loadalign##suffix##_postupdate(cv_reg &dst, T *&src, int64_t offset,                  \
                                            cubevec::Site at = {}) {                               \
        asc_loadalign##suffix(                                                                     \
            dst, cubevec::post_updated(src, offset *static_cast<int64_t>(sizeof(T))), 0, at);      \
    }
#define CUBEVEC_MASK_LOAD(suffix, mode)                                                            \
    CUBEVEC_LOAD(suffix, mode)                                                                     \
    inline void asc_loadalign##suffix(vector_bool &dst, const uint32_t *src, int64_t offset = 0,   \
                                      cubevec::Site at = {}) {                                     \
        cv_mask_load_at(at, &dst, cubevec::elements_at<4>((const char *)src + offset), mode);      \
    }
CUBEVEC_MASK_LOAD(, CV_LOAD_NORMAL)
CUBEVEC_MASK_LOAD(_upsample, CV_LOAD_UPSAMPLE)
CUBEVEC_MASK_LOAD(_downsample, CV_LOAD_DOWNSAMPLE)
CUBEVEC_LOAD(_brc_elem, CV_LOAD_FIRST)
CUBEVEC_LOAD(_brc_datablock, CV_LOAD_BLOCK)
CUBEVEC_LOAD(_brc_elem2datablock, CV_LOAD_TO_BLOCKS)
CUBEVEC_LOAD(_unpack, CV_LOAD_UNPACK)
CUBEVEC_LOAD(_unpack4, CV_LOAD_UNPACK4)
#undef CUBEVEC_MASK_LOAD
#undef CUBEVEC_LOAD

template <class T>
void asc_loadalign_deintlv(cv_reg &dst0, cv_reg &dst1, const T *src, int64_t offset = 0,
                           cubevec::Site at = {}) {
    cv_reg_load_pair_at(at, &dst0, &dst1, cubevec::elements_at<sizeof(T)>(src + offset));
}
template <class T> void asc_load(cv_reg &dst, const T *src, cubevec::Site at = {}) {
    cv_reg_load_at(at, &dst, cubevec::elements_at<sizeof(T)>(src), CV_LOAD_UNALIGNED);
}

/* ---- Stores. A packing store's pointer has the type of a whole lane. ---- */

#define CUBEVEC_STORE(suffix, mode, share)                                                         \
    template <class T>                                                                             \
    void asc_storealign##suffix(T *dst, const cv_reg &src, int64_t offset,                         \
                                const vector_bool &mask, cubevec::Site at = {}) {                  \
        cv_reg_store_at(at, cubevec::elements_at<sizeof(T) / (share)>(dst + offset), &src, mode,   \
                        &mask);                                                                    \
    }                                                                                              \
    template <class T>                                                                             \
    void asc_storealign##suffix(T *dst, const cv_reg &src, const vector_bool &mask,                \
                                cubevec::Site at = {}) {                                           \
        asc_storealign##suffix(dst, src, 0, mask, at);                                             \
    }                                                                                              \
    template <class T>                                                                             \
    void asc_storealign##suffix##_postupdate(T *&dst, const cv_reg &src, int64_t offset,           \
                                             const vector_bool &mask, cubevec::Site at = {}) {     \
        asc_storealign##suffix(                                                                    \
            cubevec::post_updated(dst, offset *static_cast<int64_t>(sizeof(T))), src, 0, mask,     \
            at);                                                                                   \
    }
CUBEVEC_STORE(, CV_STORE_NORMAL, 1)
CUBEVEC_STORE(_pack, CV_STORE_PACK, 2)
CUBEVEC_STORE(_pack_quarter, CV_STORE_PACK4, 4)
#undef CUBEVEC_STORE

template <class T>
void asc_storealign_1st(T *dst, const cv_reg &src, int64_t offset = 0, cubevec::Site at = {}) {
    cv_reg_store_at(at, cubevec::elements_at<sizeof(T)>(dst + offset), &src, CV_STORE_FIRST,
                    nullptr);
}
template <class T>
void asc_storealign_intlv(T *dst, const cv_reg &src0, const cv_reg &src1, int64_t offset = 0,
                          cubevec::Site at = {}) {
    cv_reg_store_pair_at(at, cubevec::elements_at<sizeof(T)>(dst + offset), &src0, &src1);
}
template <class T>
void asc_store(T *dst, const cv_reg &src, uint32_t count = sizeof(cv_reg::bytes) / sizeof(T),
               cubevec::Site at = {}) {
    AscendC::Reg::Store(dst, src, count, at);
}

/* Both strides count blocks. The second is an offset, or how far the pointer then moves. */
template <class T>
void asc_storealign(T *dst, const cv_reg &src, int64_t block_stride, int64_t repeat_stride,
                    const vector_bool &mask, cubevec::Site at = {}) {
    cv_reg_store_blocks_at(at, cubevec::elements_at<sizeof(T)>((char *)dst + 32 * repeat_stride),
                           &src, block_stride, &mask);
}
template <class T>
void asc_storealign_postupdate(T *&dst, const cv_reg &src, int64_t block_stride,
                               int64_t repeat_stride, const vector_bool &mask,
                               cubevec::Site at = {}) {
    asc_storealign(cubevec::post_updated(dst, 32 * repeat_stride), src, block_stride, 0, mask, at);
}

inline void asc_storealign(uint32_t *dst, const vector_bool &src, int64_t offset = 0,
                           cubevec::Site at = {}) {
    cv_mask_store_at(at, cubevec::elements_at<4>((char *)dst + offset), &src, CV_STORE_NORMAL);
}
inline void asc_storealign_pack(uint32_t *dst, const vector_bool &src, int64_t offset = 0,
                                cubevec::Site at = {}) {
    cv_mask_store_at(at, cubevec::elements_at<4>((char *)dst + offset), &src, CV_STORE_PACK);
}

/* ---- By index ---- */

template <class T, class I>
void asc_gather(cv_reg &dst, const T *src, const cubevec::Vector<I> &index, const vector_bool &mask,
                cubevec::Site at = {}) {
    cv_reg_gather_at(at, &dst, cubevec::ub_ref(src), cubevec::lane_dtype<I>, &index, &mask);
}
template <class T, class I>
void asc_scatter(T *dst, const cv_reg &src, const cubevec::Vector<I> &index,
                 const vector_bool &mask, cubevec::Site at = {}) {
    cv_reg_scatter_at(at, cubevec::ub_ref(dst), &src, cubevec::lane_dtype<I>, &index, &mask);
}
template <class T>
void asc_gather_datablock(cv_reg &dst, const T *src, const cv_reg &offsets, cubevec::Site at = {}) {
    cv_reg_gather_blocks_at(at, &dst, cubevec::elements_at<sizeof(T)>(src), &offsets, nullptr);
}
template <class T>
void asc_gather_datablock(cv_reg &dst, const T *src, const cv_reg &offsets, const vector_bool &mask,
                          cubevec::Site at = {}) {
    cv_reg_gather_blocks_at(at, &dst, cubevec::elements_at<sizeof(T)>(src), &offsets, &mask);
}

#endif
