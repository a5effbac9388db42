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

template <int8_t startBit, int8_t endBit> void SetCtrlSpr(int64_t value, cubevec::Site at = {}) {
    cv_set_control_(at, startBit, endBit, value);
}

using ::asc_vf_call;

} // namespace AscendC

#endif
