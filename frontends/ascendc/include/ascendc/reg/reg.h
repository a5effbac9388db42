/* a5's register API, AscendC::Reg, which older code calls MicroAPI. cubevec/registers.h does its
 * work. */
#ifndef CUBEVEC_ASCENDC_REG_REG_H
#define CUBEVEC_ASCENDC_REG_REG_H

#include "arithmetic.h"
#include "lanes.h"
#include "transfers.h"

namespace AscendC {

namespace MicroAPI = Reg;

constexpr uint32_t VECTOR_REG_WIDTH = sizeof(cv_reg::bytes);
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

template <auto function, class... Arguments> void VF_CALL(Arguments &&...arguments) {
    cubevec::vector_function(cubevec::Site(), [=]() mutable { function(arguments...); });
}

/* Bit 60 says whether a register Cast ignores its SatMode. The others keep their usual values. */
template <int8_t startBit, int8_t endBit> void SetCtrlSpr(int64_t value, cubevec::Site at = {}) {
    if (startBit == 60 && endBit == 60)
        cubevec::core().casts_choose = !value;
    else if (startBit != endBit ||
             !((startBit == 48 && value) || ((startBit == 53 || startBit == 59) && !value)))
        cubevec::refuse(at, "unsupported",
                        "CTRL bits %d to %d are not modelled with the value %lld", startBit, endBit,
                        static_cast<long long>(value));
}

} // namespace AscendC

namespace AscendC {
using ::asc_vf_call;
}

#endif
