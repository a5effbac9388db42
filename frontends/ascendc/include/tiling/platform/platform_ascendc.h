/* What host tiling code may ask about the chip. The answers come from the engine's chip table. */
#ifndef CUBEVEC_TILING_PLATFORM_ASCENDC_H
#define CUBEVEC_TILING_PLATFORM_ASCENDC_H

#include "../../acl/cubevec_private.h"

#include <cstdint>

/* Both lists name chips that we do not model, since host code tests for them. */
enum class NpuArch : uint32_t {
    DAV_1001 = 1001,
    DAV_2002 = 2002,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3510 = 3510
};

namespace platform_ascendc {

enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_93, /* never given: the manual says that A3 answers as A2 does */
    ASCEND910_95 = ASCEND950,
    RESERVED_VERSION = 99999
};

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
  public:
    uint32_t GetCoreNum() const { return chip.vector_cores; }
    uint32_t GetCoreNumAic() const { return chip.cube_cores; }
    uint32_t GetCoreNumAiv() const { return chip.vector_cores; }
    uint32_t GetCoreNumVector() const { return 0; } /* only the 310P has cores of this third kind */
    uint32_t GetVecRegLen() const { return chip.register_bytes; }
    uint32_t GetLibApiWorkSpaceSize() const { return chip.system_workspace_bytes; }
    NpuArch GetCurNpuArch() const { return NpuArch(chip.architecture); }

    SocVersion GetSocVersion() const {
        return GetCurNpuArch() == NpuArch::DAV_3510 ? SocVersion::ASCEND950
                                                    : SocVersion::ASCEND910B;
    }

    void GetCoreMemSize(const CoreMemType &memType, uint64_t &size) const {
        const uint64_t sizes[] = {chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes,
                                  chip.l1_bytes,  chip.l2_bytes,  chip.ub_bytes - reserved_bytes,
                                  chip.gm_bytes,  chip.fb_bytes,  chip.bt_bytes};
        size = unsigned(memType) < unsigned(CoreMemType::RESERVED) ? sizes[unsigned(memType)] : 0;
    }

    void ReserveLocalMemory(ReservedSize size) {
        reserved_bytes = size == ReservedSize::RESERVED_SIZE_8K    ? 8 << 10
                         : size == ReservedSize::RESERVED_SIZE_16K ? 16 << 10
                                                                   : 32 << 10;
    }

    uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
        return cv_acl_blocks_for_(sliceNum, aicCoreNum, aivCoreNum);
    }
    uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
        return CalcTschNumBlocks(sliceNum, aicCoreNum, aivCoreNum);
    }

    /* The chip's name in the engine's table. */
    const char *Chip_() const { return chip.name; }

  private:
    friend class PlatformAscendCManager;
    explicit PlatformAscendC(const char *name) { cv_acl_platform_(name, &chip); }

    cv_platform_ chip = {};
    uint32_t reserved_bytes = 0;
};

class PlatformAscendCManager {
  public:
    /* As in the manual, only the first call chooses the chip. Null, after a message, if that chip
     * is not modelled. */
    static PlatformAscendC *GetInstance(const char *customSocVersion = nullptr) {
        static PlatformAscendC instance(customSocVersion);
        return instance.Chip_() ? &instance : nullptr;
    }
};

} // namespace platform_ascendc

#endif
