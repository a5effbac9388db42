/* The C API: casts of registers. */
#ifndef CUBEVEC_ASCENDC_C_API_REGISTER_CASTS_H
#define CUBEVEC_ASCENDC_C_API_REGISTER_CASTS_H

#include "registers.h"

namespace cubevec {

struct CastChoices {
    int round = CV_ROUND_EVEN, slot = 0;
    AscendC::Reg::SatMode saturates = AscendC::Reg::SatMode::UNKNOWN;

    template <int n> constexpr void take(Rounding<n>) { round = n; }
    template <int n> constexpr void take(Saturating<n>) { saturates = AscendC::Reg::SatMode(n); }
    template <int n> constexpr void take(Slot<n>) { slot = n; }
    constexpr void take(Merging<0>) {}
};

template <class T, class S, class... Tags>
void cast_register(cv_site at, Vector<T> &dst, const Vector<S> &src, const vector_bool &mask,
                   Tags... tags) {
    CastChoices choices;
    (choices.take(tags), ...);
    cv_reg_cast_at(at, dtype_of<T>, &dst, dtype_of<S>, &src, choices.slot, cv_round(choices.round),
                   AscendC::Reg::overflow_(dtype_of<T>, choices.saturates), &mask);
}

} // namespace cubevec

/* Of a rounding, a saturation, a part and MODE_ZEROING, it takes those that the two types need. */
template <class T, class S, class... Tags>
void vcvt(cubevec::Vector<T> &dst, const cubevec::Vector<S> &src,
          const cubevec::AtSite<vector_bool> &mask, Tags... tags) {
    cubevec::cast_register(mask.at, dst, src, mask.value, tags...);
}

/* With _v2, the narrow lanes are the odd ones. */
#define CUBEVEC_CAST(name, From, To, ...)                                                          \
    inline void name(vector_##To &dst, const vector_##From &src, const vector_bool &mask,          \
                     cubevec::Site at = {}) {                                                      \
        cubevec::cast_register(at, dst, src, mask, __VA_ARGS__);                                   \
    }
#define CUBEVEC_SLOTS(name, From, To, ...)                                                         \
    CUBEVEC_CAST(name, From, To, __VA_ARGS__)                                                      \
    CUBEVEC_CAST(name##_v2, From, To, PART_ODD, __VA_ARGS__)
#define CUBEVEC_ROUNDINGS(Each, name, end, From, To, saturation)                                   \
    Each(name##_rn##end, From, To, ROUND_R, saturation)                                            \
        Each(name##_rna##end, From, To, ROUND_A, saturation)                                       \
            Each(name##_rd##end, From, To, ROUND_F, saturation)                                    \
                Each(name##_ru##end, From, To, ROUND_C, saturation)                                \
                    Each(name##_rz##end, From, To, ROUND_Z, saturation)
#define CUBEVEC_NARROWING(Each, name, From, To)                                                    \
    CUBEVEC_ROUNDINGS(Each, name, , From, To, RS_DISABLE)                                          \
    CUBEVEC_ROUNDINGS(Each, name, _sat, From, To, RS_ENABLE)
CUBEVEC_SLOTS(asc_half2float, f16, f32, MODE_ZEROING)
CUBEVEC_SLOTS(asc_bfloat162float, bf16, f32, MODE_ZEROING)
CUBEVEC_NARROWING(CUBEVEC_SLOTS, asc_float2half, f32, f16)
CUBEVEC_NARROWING(CUBEVEC_SLOTS, asc_float2bfloat16, f32, bf16)
CUBEVEC_NARROWING(CUBEVEC_CAST, asc_float2int32, f32, s32)
CUBEVEC_ROUNDINGS(CUBEVEC_CAST, asc_int322float, , s32, f32, MODE_ZEROING)
#undef CUBEVEC_CAST
#undef CUBEVEC_SLOTS
#undef CUBEVEC_ROUNDINGS
#undef CUBEVEC_NARROWING

#endif
