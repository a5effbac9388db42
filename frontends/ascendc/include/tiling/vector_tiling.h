/* The host's side of ascendc/library/routines.h. Those need no temporary space here, so the sizes
 * are one block, and say nothing of what the vendor's routines need. */
#ifndef CUBEVEC_TILING_VECTOR_TILING_H
#define CUBEVEC_TILING_VECTOR_TILING_H

#include "../graph/tensor.h"
#include "platform/platform_ascendc.h"
#include "tiling_data.h"

namespace AscendC {

using TensorShape = ge::Shape;

inline void GetPadMaxMinTmpSize(const ge::Shape &, uint32_t, uint32_t &maxValue,
                                uint32_t &minValue) {
    maxValue = minValue = 32;
}
inline constexpr auto &GetGeluMaxMinTmpSize = GetPadMaxMinTmpSize;
inline constexpr auto &GetAscendDequantMaxMinTmpSize = GetPadMaxMinTmpSize;

inline void GetSigmoidMaxMinTmpSize(const ge::Shape &shape, uint32_t typeSize, bool,
                                    uint32_t &maxValue, uint32_t &minValue) {
    GetPadMaxMinTmpSize(shape, typeSize, maxValue, minValue);
}
inline constexpr auto &GetTanhMaxMinTmpSize = GetSigmoidMaxMinTmpSize;

inline void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC &, const ge::Shape &shape,
                                  uint32_t typeSize, uint32_t &maxValue, uint32_t &minValue) {
    GetPadMaxMinTmpSize(shape, typeSize, maxValue, minValue);
}

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC &,
                                      const ge::Shape &shape, const ge::Shape &, uint32_t typeSize,
                                      bool, uint32_t &maxValue, uint32_t &minValue) {
    GetPadMaxMinTmpSize(shape, typeSize, maxValue, minValue);
}

inline void PadTilingFunc(const ge::Shape &srcShape, const ge::Shape &oriSrcShape, uint32_t,
                          uint32_t, tiling::PadTiling &made) {
    made.srcHeight = static_cast<int32_t>(srcShape.GetDim(0));
    made.srcWidth = static_cast<int32_t>(srcShape.GetDim(1));
    made.srcOriWidth = static_cast<int32_t>(oriSrcShape.GetDim(1));
}

inline void UnPadTilingFunc(const ge::Shape &srcShape, uint32_t, uint32_t,
                            tiling::UnPadTiling &made) {
    made.srcHeight = static_cast<int32_t>(srcShape.GetDim(0));
    made.srcWidth = static_cast<int32_t>(srcShape.GetDim(1));
}

} // namespace AscendC

#endif
