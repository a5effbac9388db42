/* Registers and masks, and the enums of their calls. */
#ifndef CUBEVEC_ASCENDC_REG_REGISTERS_H
#define CUBEVEC_ASCENDC_REG_REGISTERS_H

#include "../basic/vector.h"
#include "../core.h"

namespace AscendC::Reg {

struct DefaultType;

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1}, RegTraitNumTwo = {2};

/* Kernels cast references between these freely, so each is only its cv_reg. */
template <class T, const RegTrait &trait = RegTraitNumOne> struct RegTensor : cv_reg {
    static_assert(trait.REG_NUM == 1, "cubevec does not model RegTraitNumTwo");
    using ActualT = T;
    static constexpr cv_dtype dtype_ = cubevec::dtype_of<T>;
    RegTensor() : cv_reg{} {}
};

struct MaskReg : cv_mask {
    MaskReg() : cv_mask{} {}
};

struct AddrReg {
    int64_t bytes_ = 0;
};

/* A load needs none here. */
struct UnalignReg : cv_staged {
    UnalignReg() : cv_staged{} {}
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST = CV_PART_LOW, HIGHEST = CV_PART_HIGH };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };

/* A call's T, if it is given, and otherwise that of its register. */
template <class T, class Register>
using Or_ = std::conditional_t<std::is_same_v<T, DefaultType>, typename Register::ActualT, T>;
template <class T, class Register> constexpr cv_dtype dtype_ = cubevec::dtype_of<Or_<T, Register>>;

/* Keeps a template for registers away from masks and numbers. */
template <class Register> using IfRegister_ = typename Register::ActualT;

using Site_ = cubevec::Site;

} // namespace AscendC::Reg

#endif
