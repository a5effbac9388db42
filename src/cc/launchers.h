/* `cubevec cc --aclrtlaunch`: a C function for each kernel, through which a plain C++ file launches
 * it. As with the vendor's, a pointer becomes void *, a number stays, and any other argument is
 * given by its address:
 *
 *   __global__ void add(GM_ADDR x, uint32_t n, Tiling tiling)
 *   uint32_t aclrtlaunch_add(uint32_t blockDim, aclrtStream stream, void *x, uint32_t n,
 *                            const void *tiling);
 *
 * Templates, overloads and kernels inside a namespace have none.
 */
#ifndef CC_LAUNCHERS_H
#define CC_LAUNCHERS_H

#include "cc/rewrite.h"

/* The functions, and each kernel's cv_entry_KERNEL_, for the end of the rewritten text. */
void add_launchers(const Rewrite *rewrite, Text *output);
/* Each kernel's aclrtlaunch_KERNEL.h. Gives an exit status. */
int write_launcher_headers(const Rewrite *rewrite, const char *folder);

#endif
