/* What the host may ask about the chip, and its 16-bit floats. */
#include "acl/internal.h"

#include "chip/chip.h"

#include <cubevec/device.h>
#include <string.h>

/* The option "cores" may replace the chip's count. */
static uint32_t cube_cores(const Chip *chip) {
    cv_launch *launch = cv_launch_new("platform");
    cv_launch_set(launch, "chip", chip->name);
    int64_t count = cv_launch_max_blocks(launch, CV_CUBE);
    cv_launch_free(launch);
    return (uint32_t)(count ? count : chip->cube_cores);
}

aclError cv_acl_platform_(const char *name, cv_platform_ *platform) {
    const Chip *chip = chip_named(name ? name : cv_device_chip());
    if (!chip) {
        ACL_CALL_AS(acl_call_named("PlatformAscendCManager::GetInstance"));
        return acl_tell(ACL_ERROR_INVALID_PARAM,
                        "%s is not a chip that cubevec models; `cubevec chips` lists those", name);
    }
    const Architecture *design = chip->architecture;
    const int64_t *bytes = design->capacity_bytes;
    uint32_t cores = cube_cores(chip);
    *platform = (cv_platform_){
        .name = chip->name,
        .architecture = (uint32_t)strtoul(design->name + strlen("dav-"), NULL, 10),
        .cube_cores = cores,
        .vector_cores = 2 * cores,
        .register_bytes = design->has_registers ? REGISTER_BYTES : 0,
        .system_workspace_bytes = CV_SYSTEM_WORKSPACE_BYTES_,
        .l0a_bytes = (uint64_t)bytes[CV_L0A],
        .l0b_bytes = (uint64_t)bytes[CV_L0B],
        .l0c_bytes = (uint64_t)bytes[CV_L0C],
        .l1_bytes = (uint64_t)bytes[CV_L1],
        .l2_bytes = (uint64_t)design->l2_bytes,
        .ub_bytes = (uint64_t)(bytes[CV_UB] - design->withheld_ub_bytes),
        .gm_bytes = host_memory_bytes(),
        .fb_bytes = (uint64_t)bytes[CV_FB],
        .bt_bytes = (uint64_t)bytes[CV_BT],
    };
    return ACL_SUCCESS;
}

uint32_t cv_acl_blocks_for_(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) {
    if (!cube_cores || vector_cores < cube_cores) return slices;
    uint32_t per_block = vector_cores / cube_cores;
    return slices / per_block + (slices % per_block != 0);
}

const char *aclrtGetSocName(void) {
    /* Programs match the vendor's spelling, so a family answers as one of its parts. */
    static const char *const parts[][2] = {{"a2", "Ascend910B3"},
                                           {"a3", "Ascend910_9372"},
                                           {"a5", "Ascend950"},
                                           {"a5pr", "Ascend950PR"}};
    const char *name = cv_device_chip();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcmp(name, parts[i][0]) == 0) return parts[i][1];
    return name;
}

float aclFloat16ToFloat(aclFloat16 value) { return cv_from_half(value); }
aclFloat16 aclFloatToFloat16(float value) { return cv_to_half(value); }
