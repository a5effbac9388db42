/* What libascendcl shares with our own headers, and with the code that `cubevec cc` generates. */
#ifndef CUBEVEC_ACL_CUBEVEC_PRIVATE_H
#define CUBEVEC_ACL_CUBEVEC_PRIVATE_H

#include "acl_base.h"

#include <cubevec/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cv_platform_ {
    const char *name;
    uint32_t architecture; /* as __NPU_ARCH__ */
    uint32_t cube_cores, vector_cores;
    uint32_t register_bytes;
    uint32_t system_workspace_bytes;
    uint64_t l0a_bytes, l0b_bytes, l0c_bytes, l1_bytes, l2_bytes, ub_bytes, gm_bytes;
    uint64_t fb_bytes, bt_bytes;
} cv_platform_;

/* Of the named chip, or for NULL of the device. An unknown name fails as an ACL call does. */
CV_ACL_ aclError cv_acl_platform_(const char *chip, cv_platform_ *platform);
/* How many blocks a kernel needs for so many slices, given the cores of each kind that it uses. */
CV_ACL_ uint32_t cv_acl_blocks_for_(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores);

/* aclrtlaunch_KERNEL, whose name is `call`. Each of `values` points to one argument. */
CV_ACL_ aclError cv_acl_launch_(const char *call, const cv_entry_ *entry, uint32_t blocks,
                                aclrtStream stream, const void *const *values);

/* For tikicpulib.h. A run takes the cores of the latest mode, and names the parameters after the
 * text of ICPU_RUN_KF's arguments. */
CV_ACL_ void *cv_acl_gm_alloc_(size_t bytes);
CV_ACL_ void cv_acl_gm_free_(void *start);
CV_ACL_ void cv_acl_set_mode_(cv_cores cores);
CV_ACL_ void cv_acl_set_tiling_key_(uint64_t key);
CV_ACL_ uint64_t cv_acl_tiling_key_(void);
CV_ACL_ void cv_acl_note_plain_compiler_(void);
CV_ACL_ void cv_acl_debug_run_(cv_device_launch *launch, cv_parameter *parameters, size_t count,
                               const char *spelling);

/* A list of tensors in device memory: the offset in bytes of the pointers; for each tensor a 32-bit
 * rank, a 32-bit index and 64-bit extents; and then the pointers. For use in a kernel. */
typedef struct cv_listed_tensor_ {
    uint32_t rank, index;
    const uint64_t *shape;
    void *data;
} cv_listed_tensor_;

/* Gives the count of tensors, after checking the list against each size that is not UINT32_MAX. */
CV_ACL_ uint32_t cv_acl_list_open_(cv_site site, const void *list, uint32_t bytes, uint32_t count);
CV_ACL_ cv_listed_tensor_ cv_acl_list_at_(cv_site site, const void *list, uint32_t position);

#ifdef __cplusplus
}
#endif
#endif
