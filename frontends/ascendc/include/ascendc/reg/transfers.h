/* Between registers and UB. Older code spells most of these DataCopy. */
#ifndef CUBEVEC_ASCENDC_REG_TRANSFERS_H
#define CUBEVEC_ASCENDC_REG_TRANSFERS_H

#include "registers.h"

namespace AscendC::Reg {

/* X(name, the engine's mode, the bytes of an element in memory, registers). With 0 bytes, an
 * element is of the pointer's type. */
#define CUBEVEC_LOAD_DISTS(X)                                                                      \
    X(DIST_NORM, CV_LOAD_NORMAL, 0, 1)                                                             \
    X(DIST_BLK, CV_LOAD_BLOCK, 0, 1)                                                               \
    X(DIST_BRC_B8, CV_LOAD_FIRST, 1, 1)                                                            \
    X(DIST_BRC_B16, CV_LOAD_FIRST, 2, 1)                                                           \
    X(DIST_BRC_B32, CV_LOAD_FIRST, 4, 1)                                                           \
    X(DIST_E2B_B16, CV_LOAD_TO_BLOCKS, 2, 1)                                                       \
    X(DIST_E2B_B32, CV_LOAD_TO_BLOCKS, 4, 1)                                                       \
    X(DIST_US_B8, CV_LOAD_UPSAMPLE, 1, 1)                                                          \
    X(DIST_US_B16, CV_LOAD_UPSAMPLE, 2, 1)                                                         \
    X(DIST_DS_B8, CV_LOAD_DOWNSAMPLE, 1, 1)                                                        \
    X(DIST_DS_B16, CV_LOAD_DOWNSAMPLE, 2, 1)                                                       \
    X(DIST_UNPACK_B8, CV_LOAD_UNPACK, 1, 1)                                                        \
    X(DIST_UNPACK_B16, CV_LOAD_UNPACK, 2, 1)                                                       \
    X(DIST_UNPACK_B32, CV_LOAD_UNPACK, 4, 1)                                                       \
    X(DIST_UNPACK4_B8, CV_LOAD_UNPACK4, 1, 1)                                                      \
    X(DIST_DINTLV_B8, CV_LOAD_NORMAL, 1, 2)                                                        \
    X(DIST_DINTLV_B16, CV_LOAD_NORMAL, 2, 2)                                                       \
    X(DIST_DINTLV_B32, CV_LOAD_NORMAL, 4, 2)
#define CUBEVEC_STORE_DISTS(X)                                                                     \
    X(DIST_NORM, CV_STORE_NORMAL, 0, 1)                                                            \
    X(DIST_NORM_B8, CV_STORE_NORMAL, 1, 1)                                                         \
    X(DIST_NORM_B16, CV_STORE_NORMAL, 2, 1)                                                        \
    X(DIST_NORM_B32, CV_STORE_NORMAL, 4, 1)                                                        \
    X(DIST_FIRST_ELEMENT_B8, CV_STORE_FIRST, 1, 1)                                                 \
    X(DIST_FIRST_ELEMENT_B16, CV_STORE_FIRST, 2, 1)                                                \
    X(DIST_FIRST_ELEMENT_B32, CV_STORE_FIRST, 4, 1)                                                \
    X(DIST_PACK_B16, CV_STORE_PACK, 1, 1)                                                          \
    X(DIST_PACK_B32, CV_STORE_PACK, 2, 1)                                                          \
    X(DIST_PACK_B64, CV_STORE_PACK, 4, 1)                                                          \
    X(DIST_PACK4_B32, CV_STORE_PACK4, 1, 1)                                                        \
    X(DIST_INTLV_B8, CV_STORE_NORMAL, 1, 2)                                                        \
    X(DIST_INTLV_B16, CV_STORE_NORMAL, 2, 2)                                                       \
    X(DIST_INTLV_B32, CV_STORE_NORMAL, 4, 2)

#define CUBEVEC_NAME(name, ...) name,
enum class LoadDist { CUBEVEC_LOAD_DISTS(CUBEVEC_NAME) };
enum class StoreDist { CUBEVEC_STORE_DISTS(CUBEVEC_NAME) };
#undef CUBEVEC_NAME

template <class Mode> struct Dist_ {
    Mode mode;
    int element_bytes, registers;
};

#define CUBEVEC_ROW(name, ...) {__VA_ARGS__},
constexpr Dist_<cv_load_mode> row_(LoadDist dist) {
    constexpr Dist_<cv_load_mode> rows[] = {CUBEVEC_LOAD_DISTS(CUBEVEC_ROW)};
    return rows[static_cast<int>(dist)];
}
constexpr Dist_<cv_store_mode> row_(StoreDist dist) {
    constexpr Dist_<cv_store_mode> rows[] = {CUBEVEC_STORE_DISTS(CUBEVEC_ROW)};
    return rows[static_cast<int>(dist)];
}
#undef CUBEVEC_ROW
#undef CUBEVEC_LOAD_DISTS
#undef CUBEVEC_STORE_DISTS

template <auto dist> constexpr auto mode_() {
    constexpr auto row = row_(dist);
    static_assert(row.registers == 1, "DIST_DINTLV and DIST_INTLV take two registers");
    return row.mode;
}

enum class MaskDist {
    DIST_NORM,
    DIST_US = CV_LOAD_UPSAMPLE,
    DIST_DS = CV_LOAD_DOWNSAMPLE,
    DIST_PACK = CV_STORE_PACK
};
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_LOAD = CV_LOADS, VEC_STORE = CV_STORES, VEC_ALL = CV_LOADS_AND_STORES };

template <MemType earlier, MemType later> void LocalMemBar(Site_ at = {}) {
    cv_reg_barrier_at(at, cv_accesses(earlier), cv_accesses(later));
}

template <class T> AddrReg CreateAddrReg() { return {}; }
template <class T, class... Rest>
AddrReg CreateAddrReg(int64_t index, int64_t stride, Rest... rest) {
    return {index * stride * static_cast<int64_t>(sizeof(T)) + CreateAddrReg<T>(rest...).bytes_};
}

template <auto dist = LoadDist::DIST_NORM, class T>
cv_ref place_(const T *address, AddrReg offset = {}) {
    constexpr size_t given = row_(dist).element_bytes;
    return cv_local(CV_UB, reinterpret_cast<const char *>(address) + offset.bytes_,
                    cubevec::dtype_of<cubevec::Unsigned<given ? given : sizeof(T)>>);
}

/* Gives the address to use. An update moves the pointer afterwards; otherwise the step is an
 * offset. */
template <PostLiteral post, class T> T *stepped_(T *&address, int64_t elements) {
    if (post == PostLiteral::POST_MODE_NORMAL) return address + elements;
    address += elements;
    return address - elements;
}

#define CUBEVEC_LOADS(Name)                                                                        \
    template <class = DefaultType, LoadDist dist = LoadDist::DIST_NORM, class T>                   \
    void Name(cv_reg &dst, const T *src, AddrReg offset = {}, Site_ at = {}) {                     \
        cv_reg_load_at(at, &dst, place_<dist>(src, offset), mode_<dist>());                        \
    }                                                                                              \
    template <class, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, class T>               \
    void Name(cv_reg &dst, T *&src, int32_t stride, Site_ at = {}) {                               \
        Name<T, dist>(dst, stepped_<post>(src, stride), {}, at);                                   \
    }                                                                                              \
    template <class, LoadDist dist, class T>                                                       \
    void Name(cv_reg &dst0, cv_reg &dst1, const T *src, AddrReg offset = {}, Site_ at = {}) {      \
        static_assert(row_(dist).registers == 2, "two registers take DIST_DINTLV");                \
        cv_reg_load_pair_at(at, &dst0, &dst1, place_<dist>(src, offset));                          \
    }                                                                                              \
    template <class, PostLiteral post, LoadDist dist, class T>                                     \
    void Name(cv_reg &dst0, cv_reg &dst1, T *&src, int32_t stride, Site_ at = {}) {                \
        Name<T, dist>(dst0, dst1, stepped_<post>(src, stride), {}, at);                            \
    }                                                                                              \
    template <class, DataCopyMode, class T>                                                        \
    void Name(cv_reg &dst, const T *src, uint32_t blockStride, const MaskReg &mask,                \
              Site_ at = {}) {                                                                     \
        cv_reg_load_blocks_at(at, &dst, place_(src), blockStride, &mask);                          \
    }                                                                                              \
    template <class, DataCopyMode mode, PostLiteral post, class T>                                 \
    void Name(cv_reg &dst, T *&src, uint32_t blockStride, uint32_t repeatStride,                   \
              const MaskReg &mask, Site_ at = {}) {                                                \
        Name<T, mode>(dst, stepped_<post>(src, repeatStride * (32 / sizeof(T))), blockStride,      \
                      mask, at);                                                                   \
    }                                                                                              \
    template <class T, MaskDist dist = MaskDist::DIST_NORM>                                        \
    void Name(MaskReg &dst, const T *src, AddrReg offset = {}, Site_ at = {}) {                    \
        cv_mask_load_at(at, &dst, place_(src, offset), cv_load_mode(dist));                        \
    }

#define CUBEVEC_STORES(Name)                                                                       \
    template <class = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class T>                 \
    void Name(T *dst, const cv_reg &src, AddrReg offset, const MaskReg &mask, Site_ at = {}) {     \
        cv_reg_store_at(at, place_<dist>(dst, offset), &src, mode_<dist>(), &mask);                \
    }                                                                                              \
    template <class = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class T>                 \
    void Name(T *dst, const cv_reg &src, const MaskReg &mask, Site_ at = {}) {                     \
        Name<T, dist>(dst, src, AddrReg(), mask, at);                                              \
    }                                                                                              \
    template <class, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, class T>             \
    void Name(T *&dst, const cv_reg &src, int32_t stride, const MaskReg &mask, Site_ at = {}) {    \
        Name<T, dist>(stepped_<post>(dst, stride), src, mask, at);                                 \
    }                                                                                              \
    /* The mask has no effect on a pair. */                                                        \
    template <class, StoreDist dist, class T>                                                      \
    void Name(T *dst, const cv_reg &src0, const cv_reg &src1, AddrReg offset, const MaskReg &,     \
              Site_ at = {}) {                                                                     \
        static_assert(row_(dist).registers == 2, "two registers take DIST_INTLV");                 \
        cv_reg_store_pair_at(at, place_<dist>(dst, offset), &src0, &src1);                         \
    }                                                                                              \
    template <class, StoreDist dist, class T>                                                      \
    void Name(T *dst, const cv_reg &src0, const cv_reg &src1, const MaskReg &mask,                 \
              Site_ at = {}) {                                                                     \
        Name<T, dist>(dst, src0, src1, AddrReg(), mask, at);                                       \
    }                                                                                              \
    template <class, DataCopyMode, class T>                                                        \
    void Name(T *dst, const cv_reg &src, uint32_t blockStride, const MaskReg &mask,                \
              Site_ at = {}) {                                                                     \
        cv_reg_store_blocks_at(at, place_(dst), &src, blockStride, &mask);                         \
    }                                                                                              \
    template <class, DataCopyMode mode, PostLiteral post, class T>                                 \
    void Name(T *&dst, const cv_reg &src, uint32_t blockStride, uint32_t repeatStride,             \
              const MaskReg &mask, Site_ at = {}) {                                                \
        Name<T, mode>(stepped_<post>(dst, repeatStride * (32 / sizeof(T))), src, blockStride,      \
                      mask, at);                                                                   \
    }                                                                                              \
    template <class T, MaskDist dist = MaskDist::DIST_NORM>                                        \
    void Name(T *dst, const MaskReg &src, AddrReg offset = {}, Site_ at = {}) {                    \
        cv_mask_store_at(at, place_(dst, offset), &src, cv_store_mode(dist));                      \
    }

#define CUBEVEC_UNALIGNED(Load, Store)                                                             \
    template <class T> void Load##UnAlignPre(UnalignReg &, const T *) {}                           \
    template <class = DefaultType, class T>                                                        \
    void Load##UnAlign(cv_reg &dst, UnalignReg &, const T *src, Site_ at = {}) {                   \
        cv_reg_load_at(at, &dst, place_(src), CV_LOAD_UNALIGNED);                                  \
    }                                                                                              \
    template <class = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class T>      \
    void Load##UnAlign(cv_reg &dst, UnalignReg &, T *&src, uint32_t stride, Site_ at = {}) {       \
        cv_reg_load_at(at, &dst, place_(stepped_<post>(src, stride)), CV_LOAD_UNALIGNED);          \
    }                                                                                              \
    template <class = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class T>      \
    void Store##UnAlign(T *&dst, const cv_reg &src, UnalignReg &staged, uint32_t count,            \
                        Site_ at = {}) {                                                           \
        static_assert(post == PostLiteral::POST_MODE_UPDATE,                                       \
                      "this store always moves its pointer");                                      \
        cv_reg_store_unaligned_at(at, place_(stepped_<post>(dst, count)), &src, count, &staged);   \
    }                                                                                              \
    template <class T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>                           \
    void Store##UnAlignPost(T *&dst, UnalignReg &staged, int32_t stride, Site_ at = {}) {          \
        cv_reg_store_rest_at(at, place_(stepped_<post>(dst, stride)), &staged);                    \
    }

#define CUBEVEC_INDEXED(Older)                                                                     \
    template <class = DefaultType, class T, class = DefaultType, class V>                          \
    void Older##Gather(cv_reg &dst, T *base, const V &index, const MaskReg &mask, Site_ at = {}) { \
        cv_reg_gather_at(at, &dst, cubevec::ub_ref(base), V::dtype_, &index, &mask);               \
    }                                                                                              \
    template <class = DefaultType, class T>                                                        \
    void Older##GatherB(cv_reg &dst, T *base, const cv_reg &offsets, const MaskReg &mask,          \
                        Site_ at = {}) {                                                           \
        cv_reg_gather_blocks_at(at, &dst, cubevec::ub_ref(base), &offsets, &mask);                 \
    }                                                                                              \
    template <class = DefaultType, class = DefaultType, class T, class V>                          \
    void Older##Scatter(T *base, const cv_reg &src, const V &index, const MaskReg &mask,           \
                        Site_ at = {}) {                                                           \
        cv_reg_scatter_at(at, cubevec::ub_ref(base), &src, V::dtype_, &index, &mask);              \
    }

CUBEVEC_LOADS(LoadAlign)
CUBEVEC_LOADS(DataCopy)
CUBEVEC_STORES(StoreAlign)
CUBEVEC_STORES(DataCopy)
CUBEVEC_UNALIGNED(Load, Store)
CUBEVEC_UNALIGNED(DataCopy, DataCopy)
CUBEVEC_INDEXED()
CUBEVEC_INDEXED(DataCopy)
#undef CUBEVEC_LOADS
#undef CUBEVEC_STORES
#undef CUBEVEC_UNALIGNED
#undef CUBEVEC_INDEXED

template <class = DefaultType, class T> void Load(cv_reg &dst, const T *src, Site_ at = {}) {
    cv_reg_load_at(at, &dst, place_(src), CV_LOAD_UNALIGNED);
}

template <class = DefaultType, class T>
void Store(T *dst, const cv_reg &src, uint32_t count = sizeof(cv_reg::bytes) / sizeof(T),
           Site_ at = {}) {
    cv_reg_store_elements_(at, place_(dst), &src, count);
}

} // namespace AscendC::Reg

#endif
