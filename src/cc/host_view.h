/* What a source looks like to the host. The vendor's compiler defines __CCE_AICORE__ only in its
 * passes for the device. Most sources test it only in device code, and then one pass serves all. */
#ifndef CC_HOST_VIEW_H
#define CC_HOST_VIEW_H

#include "cc/rewrite.h"

/* The tokens are those of one source, with the macro and without it. Warns of each launch that the
 * host loses. */
bool host_sees_other_code(const Tokens *device, const Tokens *host);
/* The bodies of kernels may use what only the device declares, so the host's pass has none. */
bool blank_kernel_bodies(Text *source);

#endif
