/* DumpTensor and Trap, beside print.h's printf and assert. */
#ifndef CUBEVEC_ASCENDC_BASIC_DEBUG_H
#define CUBEVEC_ASCENDC_BASIC_DEBUG_H

#include "../print.h"
#include "tensor.h"

#include <assert.h>

#include "../assertion.h"

#define ASSERT(expression) ascendc_assert(expression)
/* The vendor's checks these only in its CPU mode. */
#define ASCENDC_ASSERT(expression, behaviour) static_cast<void>(0)

namespace cubevec {
/* Not in the vendor's API: see cv_print_tile. */
template <class T>
void PrintTile(const Tensor<T> &tensor, int64_t rows, int64_t cols, int64_t pitch = 0,
               cv_layout layout = CV_LAYOUT_DEFAULT) {
    cv_print_tile(tensor.ref_, rows, cols, pitch, layout);
}
} // namespace cubevec

namespace AscendC {

template <class T>
void DumpTensor(const cubevec::Tensor<T> &tensor, uint32_t desc, uint32_t dumpSize,
                const ShapeInfo &shapeInfo = {}, cubevec::Site at = {}) {
    cv_dump_(at, tensor.ref_, desc, dumpSize, shapeInfo.shape, shapeInfo.shapeDim);
}

template <class T>
void DumpAccChkPoint(const cubevec::Tensor<T> &tensor, uint32_t index, uint32_t countOff,
                     uint32_t dumpSize, cubevec::Site at = {}) {
    cv_dump_(at, cv_at(tensor.ref_, countOff), index, dumpSize, nullptr, 0);
}

[[noreturn]] inline void Trap(cubevec::Site at = {}) {
    cubevec::refuse(at, "assertion", "the kernel calls Trap");
}

} // namespace AscendC

#endif
