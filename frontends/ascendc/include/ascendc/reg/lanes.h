/* Masks, and the calls that move lanes within registers. */
#ifndef CUBEVEC_ASCENDC_REG_LANES_H
#define CUBEVEC_ASCENDC_REG_LANES_H

#include "registers.h"

namespace AscendC::Reg {

/* Each before Q is a number of lanes. */
/* clang-format off */
enum class MaskPattern { ALLF = 0, VL1, VL2, VL3, VL4, VL8 = 8, VL16 = 16, VL32 = 32, VL64 = 64,
                         VL128 = 128, ALL = 256, Q, H, M3, M4 };
/* clang-format on */

template <class T, MaskPattern mode = MaskPattern::ALL, const RegTrait & = RegTraitNumOne>
MaskReg CreateMask(Site_ at = {}) {
    constexpr int lanes = sizeof(cv_reg::bytes) / sizeof(T);
    constexpr int first = mode == MaskPattern::Q   ? lanes / 4
                          : mode == MaskPattern::H ? lanes / 2
                                                   : static_cast<int>(mode);
    constexpr cv_dtype dtype = cubevec::dtype_of<cubevec::Unsigned<sizeof(T)>>;
    MaskReg mask;
    if (mode == MaskPattern::M3 || mode == MaskPattern::M4)
        cv_mask_every_at(at, dtype, &mask, mode == MaskPattern::M3 ? 3 : 4);
    else
        cv_mask_first_at(at, dtype, &mask, first);
    return mask;
}

template <class T, const RegTrait & = RegTraitNumOne>
MaskReg UpdateMask(uint32_t &count, Site_ at = {}) {
    MaskReg mask;
    count = static_cast<uint32_t>(
        cv_mask_first_at(at, cubevec::dtype_of<cubevec::Unsigned<sizeof(T)>>, &mask, count));
    return mask;
}

/* Each call on masks also has an older name, with Mask in front. */
#define CUBEVEC_MASK_CALLS(Mask, Move, Select)                                                     \
    inline void Mask##And(MaskReg &dst, const MaskReg &a, const MaskReg &b, const MaskReg &mask,   \
                          Site_ at = {}) {                                                         \
        cv_mask_logic_at(at, CV_AND, &dst, &a, &b, &mask);                                         \
    }                                                                                              \
    inline void Mask##Or(MaskReg &dst, const MaskReg &a, const MaskReg &b, const MaskReg &mask,    \
                         Site_ at = {}) {                                                          \
        cv_mask_logic_at(at, CV_OR, &dst, &a, &b, &mask);                                          \
    }                                                                                              \
    inline void Mask##Xor(MaskReg &dst, const MaskReg &a, const MaskReg &b, const MaskReg &mask,   \
                          Site_ at = {}) {                                                         \
        cv_mask_logic_at(at, CV_XOR, &dst, &a, &b, &mask);                                         \
    }                                                                                              \
    inline void Mask##Not(MaskReg &dst, const MaskReg &src, const MaskReg &mask, Site_ at = {}) {  \
        cv_mask_logic_at(at, CV_NOT, &dst, &src, nullptr, &mask);                                  \
    }                                                                                              \
    inline void Move(MaskReg &dst, const MaskReg &src, const MaskReg &mask, Site_ at = {}) {       \
        cv_mask_logic_at(at, CV_MOVE, &dst, &src, nullptr, &mask);                                 \
    }                                                                                              \
    inline void Move(MaskReg &dst, const MaskReg &src) { dst = src; }                              \
    inline void Select(MaskReg &dst, const MaskReg &a, const MaskReg &b, const MaskReg &mask,      \
                       Site_ at = {}) {                                                            \
        cv_mask_select_at(at, &dst, &a, &b, &mask);                                                \
    }                                                                                              \
    template <HighLowPart part = HighLowPart::LOWEST>                                              \
    void Mask##Pack(MaskReg &dst, const MaskReg &src, Site_ at = {}) {                             \
        cv_mask_pack_at(at, false, &dst, &src, cv_part(part));                                     \
    }                                                                                              \
    template <HighLowPart part = HighLowPart::LOWEST>                                              \
    void Mask##UnPack(MaskReg &dst, const MaskReg &src, Site_ at = {}) {                           \
        cv_mask_pack_at(at, true, &dst, &src, cv_part(part));                                      \
    }                                                                                              \
    template <class T>                                                                             \
    void Mask##Interleave(MaskReg &dst0, MaskReg &dst1, const MaskReg &a, const MaskReg &b,        \
                          Site_ at = {}) {                                                         \
        cv_mask_interleave_at(at, false, cubevec::dtype_of<T>, &dst0, &dst1, &a, &b);              \
    }                                                                                              \
    template <class T>                                                                             \
    void Mask##DeInterleave(MaskReg &dst0, MaskReg &dst1, const MaskReg &a, const MaskReg &b,      \
                            Site_ at = {}) {                                                       \
        cv_mask_interleave_at(at, true, cubevec::dtype_of<T>, &dst0, &dst1, &a, &b);               \
    }
CUBEVEC_MASK_CALLS(, Move, Select)
CUBEVEC_MASK_CALLS(Mask, MaskMov, MaskSel)
#undef CUBEVEC_MASK_CALLS

template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, class U,
          class = IfRegister_<U>>
void Move(U &dst, const U &src, const MaskReg &mask, Site_ at = {}) {
    cv_reg_compute_at(at, CV_MOVE, dtype_<T, U>, &dst, &src, nullptr, &mask,
                      mode == MaskMergeMode::MERGING ? CV_MERGE_LANES : 0);
}
template <class = DefaultType, class U, class = IfRegister_<U>> void Move(U &dst, const U &src) {
    dst = src;
}

template <class T = DefaultType, class U, class = IfRegister_<U>>
void Select(U &dst, const U &src0, const U &src1, const MaskReg &mask, Site_ at = {}) {
    cv_reg_select_at(at, dtype_<T, U>, &dst, &src0, &src1, &mask);
}

template <class T = DefaultType, class U, class = IfRegister_<U>>
void Interleave(U &dst0, U &dst1, const U &src0, const U &src1, Site_ at = {}) {
    cv_reg_interleave_at(at, false, dtype_<T, U>, &dst0, &dst1, &src0, &src1);
}
template <class T = DefaultType, class U, class = IfRegister_<U>>
void DeInterleave(U &dst0, U &dst1, const U &src0, const U &src1, Site_ at = {}) {
    cv_reg_interleave_at(at, true, dtype_<T, U>, &dst0, &dst1, &src0, &src1);
}

template <class = DefaultType, class S = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          class V>
void Pack(cv_reg &dst, const V &src, Site_ at = {}) {
    cv_reg_pack_at(at, false, dtype_<S, V>, &dst, &src, cv_part(part));
}
template <class = DefaultType, class S = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          class V>
void UnPack(cv_reg &dst, const V &src, Site_ at = {}) {
    cv_reg_pack_at(at, true, dtype_<S, V>, &dst, &src, cv_part(part));
}

template <class T = DefaultType, class = DefaultType, class U, class = IfRegister_<U>>
void Gather(U &dst, const U &src, const cv_reg &index, Site_ at = {}) {
    cv_reg_permute_at(at, dtype_<T, U>, &dst, &src, &index);
}

enum class GatherMaskMode { NO_STORE_REG, STORE_REG };

template <class T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, class U>
void Squeeze(U &dst, const U &src, const MaskReg &mask, Site_ at = {}) {
    static_assert(store == GatherMaskMode::NO_STORE_REG, "cubevec does not model STORE_REG");
    cv_reg_squeeze_at(at, dtype_<T, U>, &dst, &src, &mask);
}

} // namespace AscendC::Reg

#endif
