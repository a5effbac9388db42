/* The types that describe a Matmul. Most settings only tune the vendor's schedule, and change no
 * result. matmul.h refuses those that would, and that we do not model. */
#ifndef CUBEVEC_LIB_MATMUL_CONFIG_H
#define CUBEVEC_LIB_MATMUL_CONFIG_H

#include "../../ascendc/basic/tensor.h"
#include "../../kernel_tiling/kernel_tiling.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 0xFF
};

struct MatmulShapeParams {
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, basicM = 0, basicN = 0, basicK = 0;
};

struct MatmulQuantParams {
    bool isPerTensor = false, hasAntiQuantOffset = false;
};

struct MatmulBatchParams {
    bool isNBatch = false;
    BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
};

struct MatmulFuncParams {
    bool intrinsicsLimit = false, enVecND2NZ = false;
    bool enableDoubleCache = false, enableL1CacheUB = false;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableReuse = true, enableUBReuse = true, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false;
    bool enableL1BankConflictOptimise = false;
};

struct MatmulConfig : MatmulShapeParams, MatmulQuantParams, MatmulBatchParams, MatmulFuncParams {
    bool doNorm = false, doMultiDataLoad = false, doSpecialMDL = false, doIBShareNorm = false;
    bool doBasicBlock = false, doSpecialBasicBlock = false;
    uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0, sharedCO1BufferSize = 0;
    bool intrinsicsCheck = false, enUnitFlag = true, enableStaticPadZeros = false;
    bool enableInit = true, enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true;
    bool enableSetBias = true, enableSetTail = true, enableQuantVector = true;
    bool enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool intraBlockPartSum = false, enableMixDualMaster = false, isCO1Shared = false;
    bool enableRelu = false;
};

template <MatmulConfigMode mode, class... Params>
constexpr MatmulConfig GetMMConfig(const Params &...params) {
    MatmulConfig config;
    config.doNorm = mode == MatmulConfigMode::CONFIG_NORM;
    config.doMultiDataLoad = mode == MatmulConfigMode::CONFIG_MDL;
    config.doSpecialMDL = mode == MatmulConfigMode::CONFIG_SPECIALMDL;
    config.doIBShareNorm = mode == MatmulConfigMode::CONFIG_IBSHARE;
    (static_cast<void>(static_cast<Params &>(config) = params), ...);
    return config;
}

constexpr MatmulConfig GetNormalConfig(bool = false, bool batchLoop = false, bool = false,
                                       BatchMode = {}, bool = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType = {}, bool = true,
                                       bool enableMixDualMaster = false, BatchOutMode = {}) {
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_NORM>();
    config.isNBatch = batchLoop;
    config.iterateOrder = iterateOrder;
    config.enableMixDualMaster = enableMixDualMaster;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false,
                                    bool = false, bool = false, bool = false, bool = true,
                                    bool = true, bool = false, bool enableMixDualMaster = false,
                                    bool = false) {
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>();
    config.enableMixDualMaster = enableMixDualMaster;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false,
                                           bool = false, bool = false) {
    return GetMMConfig<MatmulConfigMode::CONFIG_SPECIALMDL>();
}

constexpr MatmulConfig GetIBShareNormConfig(bool = false, bool = false, bool = false,
                                            BatchMode = {}, bool = false, bool = true) {
    return GetMMConfig<MatmulConfigMode::CONFIG_IBSHARE>();
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                      bool = false, bool = false, BatchMode = {}) {
    MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
        MatmulShapeParams{0, 0, 0, basicM, basicN, basicK});
    config.doNorm = false;
    config.doBasicBlock = true;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

/* A tiling that is fixed when the kernel is compiled. Fields that are 0 come from the host's. */
struct MatmulApiStaticTiling : TCubeTiling {
    MatmulConfig cfg;
};

namespace AscendC {

using ::CubeFormat, ::LayoutMode, ::MatmulConfig, ::TCubeTiling;

template <TPosition POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false,
          TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
    static constexpr CubeFormat format = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
};

template <auto copyOut = nullptr, auto copyA = nullptr, auto copyB = nullptr>
struct MatmulCallBackFunc {
    static constexpr bool is_empty_ = copyOut == nullptr && copyA == nullptr && copyB == nullptr;
};

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig &config, int32_t = 0) {
    MatmulApiStaticTiling t = {{}, config};
    t.M = t.singleCoreM = static_cast<int32_t>(config.singleCoreM);
    t.N = t.singleCoreN = static_cast<int32_t>(config.singleCoreN);
    t.Ka = t.Kb = t.singleCoreK = static_cast<int32_t>(config.singleCoreK);
    t.baseM = static_cast<int32_t>(config.basicM);
    t.baseN = static_cast<int32_t>(config.basicN);
    t.baseK = static_cast<int32_t>(config.basicK);
    if (!t.singleCoreM || !t.singleCoreN || !t.singleCoreK) return t;
    t.stepM = t.stepN = t.stepKa = t.stepKb = t.dbL0A = t.dbL0B = t.dbL0C = 1;
    t.depthA1 = t.depthB1 = 2;
    t.isBias = config.enableSetBias;
    t.iterateOrder = config.iterateOrder == IterateOrder::ORDER_N;
    return t;
}

} // namespace AscendC

#endif
