/* The C API: registers, masks, and the tags of their calls. */
#ifndef CUBEVEC_ASCENDC_C_API_REGISTERS_H
#define CUBEVEC_ASCENDC_C_API_REGISTERS_H

#include "../reg/arithmetic.h"
#include "../reg/lanes.h"

namespace cubevec {

/* These are passed by value and made in great numbers, so only what the engine follows is cleared.
 */
template <class T> struct Vector : cv_reg {
    using ActualT = T;
    static constexpr cv_dtype dtype_ = dtype_of<T>;
    Vector() { follows_ = carries_ = 0; }
};

/* Wrappers compare a tag that is their parameter in `if constexpr`, so each has a type of its own.
 */
template <class Kind, int number> struct Tag {
    static constexpr int value = number;
    template <int other> friend constexpr bool operator==(Tag, Tag<Kind, other>) {
        return number == other;
    }
};
template <int n> using Pattern = Tag<struct PatternKind, n>;
template <int n> using Merging = Tag<struct MergingKind, n>;
template <int n> using Rounding = Tag<struct RoundingKind, n>;
template <int n> using Saturating = Tag<struct SaturatingKind, n>;
template <int n> using Slot = Tag<struct SlotKind, n>;
template <int n> using Part = Tag<struct PartKind, n>;
template <int n> using Option = Tag<struct OptionKind, n>;

template <cv_accesses earlier, cv_accesses later> struct Barrier {
    template <cv_accesses a, cv_accesses b>
    friend constexpr bool operator==(Barrier, Barrier<a, b>) {
        return earlier == a && later == b;
    }
};

} // namespace cubevec

using vector_bool = AscendC::Reg::MaskReg;

#define CUBEVEC_VECTOR(T, short_name)                                                              \
    using vector_##T = cubevec::Vector<T>;                                                         \
    using vector_##short_name = cubevec::Vector<T>;
CUBEVEC_VECTOR(float, f32)
CUBEVEC_VECTOR(half, f16)
CUBEVEC_VECTOR(bfloat16_t, bf16)
CUBEVEC_VECTOR(int8_t, s8)
CUBEVEC_VECTOR(int16_t, s16)
CUBEVEC_VECTOR(int32_t, s32)
CUBEVEC_VECTOR(int64_t, s64)
CUBEVEC_VECTOR(uint8_t, u8)
CUBEVEC_VECTOR(uint16_t, u16)
CUBEVEC_VECTOR(uint32_t, u32)
CUBEVEC_VECTOR(uint64_t, u64)
CUBEVEC_VECTOR(fp8_e4m3fn_t, f8e4m3)
CUBEVEC_VECTOR(fp8_e5m2_t, f8e5m2)
CUBEVEC_VECTOR(fp8_e8m0_t, f8e8m0)
CUBEVEC_VECTOR(hifloat8_t, hif8)
CUBEVEC_VECTOR(fp4x2_e2m1_t, f4e2m1x2)
CUBEVEC_VECTOR(fp4x2_e1m2_t, f4e1m2x2)
#undef CUBEVEC_VECTOR

#define CUBEVEC_PATTERN(name)                                                                      \
    inline constexpr cubevec::Pattern<static_cast<int>(AscendC::Reg::MaskPattern::name)> PAT_##name;
/* clang-format off */
CUBEVEC_PATTERN(ALL) CUBEVEC_PATTERN(ALLF) CUBEVEC_PATTERN(VL1) CUBEVEC_PATTERN(VL2)
CUBEVEC_PATTERN(VL3) CUBEVEC_PATTERN(VL4) CUBEVEC_PATTERN(VL8) CUBEVEC_PATTERN(VL16)
CUBEVEC_PATTERN(VL32) CUBEVEC_PATTERN(VL64) CUBEVEC_PATTERN(VL128) CUBEVEC_PATTERN(Q)
CUBEVEC_PATTERN(H) CUBEVEC_PATTERN(M3) CUBEVEC_PATTERN(M4)
#undef CUBEVEC_PATTERN

inline constexpr cubevec::Merging<0> MODE_ZEROING;
inline constexpr cubevec::Merging<1> MODE_MERGING;
inline constexpr cubevec::Rounding<CV_ROUND_EVEN> ROUND_R;
inline constexpr cubevec::Rounding<CV_ROUND_AWAY> ROUND_A;
inline constexpr cubevec::Rounding<CV_ROUND_FLOOR> ROUND_F;
inline constexpr cubevec::Rounding<CV_ROUND_CEIL> ROUND_C;
inline constexpr cubevec::Rounding<CV_ROUND_TRUNC> ROUND_Z;
inline constexpr cubevec::Rounding<CV_ROUND_ODD> ROUND_O;
inline constexpr cubevec::Rounding<CV_ROUND_HYBRID> ROUND_H;
inline constexpr cubevec::Saturating<0> RS_DISABLE;
inline constexpr cubevec::Saturating<1> RS_ENABLE;
inline constexpr cubevec::Slot<0> PART_EVEN, PART_P0;
inline constexpr cubevec::Slot<1> PART_ODD, PART_P1;
inline constexpr cubevec::Slot<2> PART_P2;
inline constexpr cubevec::Slot<3> PART_P3;
inline constexpr cubevec::Part<CV_PART_LOW> POS_LOWEST, LOWER, Bin_N0;
inline constexpr cubevec::Part<CV_PART_HIGH> POS_HIGHEST, HIGHER, Bin_N1;
inline constexpr cubevec::Option<0> INC_ORDER, POST_UPDATE, DINTLV_B8, DINTLV_B16, DINTLV_B32;
inline constexpr cubevec::Option<1> DEC_ORDER;
inline constexpr cubevec::Barrier<CV_STORES, CV_LOADS> VST_VLD;
inline constexpr cubevec::Barrier<CV_LOADS, CV_STORES> VLD_VST;
inline constexpr cubevec::Barrier<CV_STORES, CV_STORES> VST_VST;
inline constexpr cubevec::Barrier<CV_LOADS_AND_STORES, CV_LOADS_AND_STORES> VV_ALL;
/* clang-format on */

template <cv_accesses earlier, cv_accesses later>
void asc_mem_bar(cubevec::Barrier<earlier, later>, cubevec::Site at = {}) {
    cv_reg_barrier_at(at, earlier, later);
}

/* ---- Masks ---- */

#define CUBEVEC_MASKS(bits)                                                                        \
    template <int pattern>                                                                         \
    vector_bool asc_create_mask_b##bits(cubevec::Pattern<pattern>, cubevec::Site at = {}) {        \
        return AscendC::Reg::CreateMask<uint##bits##_t, AscendC::Reg::MaskPattern(pattern)>(at);   \
    }                                                                                              \
    inline vector_bool asc_update_mask_b##bits(uint32_t &count, cubevec::Site at = {}) {           \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count, at);                                \
    }                                                                                              \
    inline void asc_intlv_b##bits(vector_bool &dst0, vector_bool &dst1, const vector_bool &a,      \
                                  const vector_bool &b, cubevec::Site at = {}) {                   \
        AscendC::Reg::Interleave<uint##bits##_t>(dst0, dst1, a, b, at);                            \
    }                                                                                              \
    inline void asc_deintlv_b##bits(vector_bool &dst0, vector_bool &dst1, const vector_bool &a,    \
                                    const vector_bool &b, cubevec::Site at = {}) {                 \
        AscendC::Reg::DeInterleave<uint##bits##_t>(dst0, dst1, a, b, at);                          \
    }
CUBEVEC_MASKS(8)
CUBEVEC_MASKS(16)
CUBEVEC_MASKS(32)
#undef CUBEVEC_MASKS

#define CUBEVEC_MASK_CALL(name, Name)                                                              \
    inline void name(vector_bool &dst, const vector_bool &a, const vector_bool &b,                 \
                     const vector_bool &mask, cubevec::Site at = {}) {                             \
        AscendC::Reg::Name(dst, a, b, mask, at);                                                   \
    }
CUBEVEC_MASK_CALL(asc_and, And)
CUBEVEC_MASK_CALL(asc_or, Or)
CUBEVEC_MASK_CALL(asc_xor, Xor)
CUBEVEC_MASK_CALL(asc_select, Select)
#undef CUBEVEC_MASK_CALL
inline void asc_not(vector_bool &dst, const vector_bool &src, const vector_bool &mask,
                    cubevec::Site at = {}) {
    AscendC::Reg::Not(dst, src, mask, at);
}

/* ---- Moving lanes ---- */

#define CUBEVEC_PACK(name, inverse, part)                                                          \
    inline void name(vector_bool &dst, const vector_bool &src, cubevec::Site at = {}) {            \
        cv_mask_pack_at(at, inverse, &dst, &src, part);                                            \
    }                                                                                              \
    template <class T>                                                                             \
    void name(cv_reg &dst, const cubevec::Vector<T> &src, cubevec::Site at = {}) {                 \
        cv_reg_pack_at(at, inverse, cubevec::dtype_of<T>, &dst, &src, part);                       \
    }
CUBEVEC_PACK(asc_pack_to_low, false, CV_PART_LOW)
CUBEVEC_PACK(asc_pack_to_high, false, CV_PART_HIGH)
CUBEVEC_PACK(asc_unpack_lower, true, CV_PART_LOW)
CUBEVEC_PACK(asc_unpack_upper, true, CV_PART_HIGH)
#undef CUBEVEC_PACK

namespace cubevec {
/* For the calls that only move bits. */
template <class T> constexpr cv_dtype lane_dtype = dtype_of<Unsigned<sizeof(T)>>;
} // namespace cubevec

template <class T>
void asc_select(cubevec::Vector<T> &dst, const cv_reg &src0, const cv_reg &src1,
                const vector_bool &mask, cubevec::Site at = {}) {
    cv_reg_select_at(at, cubevec::lane_dtype<T>, &dst, &src0, &src1, &mask);
}
template <class T>
void asc_intlv(cubevec::Vector<T> &dst0, cv_reg &dst1, const cv_reg &src0, const cv_reg &src1,
               cubevec::Site at = {}) {
    cv_reg_interleave_at(at, false, cubevec::lane_dtype<T>, &dst0, &dst1, &src0, &src1);
}
template <class T>
void asc_deintlv(cubevec::Vector<T> &dst0, cv_reg &dst1, const cv_reg &src0, const cv_reg &src1,
                 cubevec::Site at = {}) {
    cv_reg_interleave_at(at, true, cubevec::lane_dtype<T>, &dst0, &dst1, &src0, &src1);
}
template <class T>
void asc_gather(cubevec::Vector<T> &dst, const cv_reg &src, const cv_reg &index,
                cubevec::Site at = {}) {
    cv_reg_permute_at(at, cubevec::lane_dtype<T>, &dst, &src, &index);
}
template <class T>
void asc_squeeze(cubevec::Vector<T> &dst, const cv_reg &src, const vector_bool &mask,
                 cubevec::Site at = {}) {
    cv_reg_squeeze_at(at, cubevec::lane_dtype<T>, &dst, &src, &mask);
}
template <class T>
void asc_unsqueeze(cubevec::Vector<T> &dst, const vector_bool &mask, cubevec::Site at = {}) {
    cv_reg_count_before_at(at, cubevec::dtype_of<T>, &dst, &mask);
}
template <class T>
void asc_duplicate(cubevec::Vector<T> &dst, const cv_reg &src, const vector_bool &mask,
                   cubevec::Site at = {}) {
    cv_reg_broadcast_at(at, cubevec::lane_dtype<T>, &dst, &src, CV_PART_LOW, &mask);
}
template <class T>
void asc_duplicate_highest(cubevec::Vector<T> &dst, const cv_reg &src, const vector_bool &mask,
                           cubevec::Site at = {}) {
    cv_reg_broadcast_at(at, cubevec::lane_dtype<T>, &dst, &src, CV_PART_HIGH, &mask);
}

template <class T, class S>
void asc_duplicate_scalar(cubevec::Vector<T> &dst, S value, cubevec::Site at = {}) {
    cv_reg_dup_bits_at(at, cubevec::lane_dtype<T>, &dst, cubevec::bits_of(static_cast<T>(value)));
}
template <class T, class S>
void asc_duplicate_scalar(cubevec::Vector<T> &dst, S value, const vector_bool &mask,
                          cubevec::Site at = {}) {
    AscendC::Reg::with_scalar_<cubevec::Unsigned<sizeof(T)>>(
        at, CV_MOVE, dst, nullptr, cubevec::bits_of(static_cast<T>(value)), &mask, 0);
}
template <class T, class S>
void asc_arange(cubevec::Vector<T> &dst, S start, cubevec::Site at = {}) {
    AscendC::Reg::Arange(dst, start, at);
}
template <class T, class S>
void asc_arange_descend(cubevec::Vector<T> &dst, S start, cubevec::Site at = {}) {
    AscendC::Reg::Arange<T, AscendC::Reg::IndexOrder::DECREASE_ORDER>(dst, start, at);
}

#endif
