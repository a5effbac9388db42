/* Tells the engine which of a source's variables a kernel may use; see simt/marks.h. The match
 * between the source and the assembly is by name alone. */
#ifndef CC_DEVICE_GLOBALS_H
#define CC_DEVICE_GLOBALS_H

#include "cc/rewrite.h"

/* Each name is as it stands in a symbol, after its length, and is followed by a space. */
typedef struct DeviceGlobals {
    /* Those declared __gm__ or [[block_local]], the static ones of device functions, and those that
     * device code assigns and the host's never names. */
    Text own;
    Text constants; /* they lie among the variables if a constructor fills them */
    Text preset;    /* the host's, with an initialiser, and named by device code */
} DeviceGlobals;

void device_globals_find(DeviceGlobals *globals, const Tokens *tokens);
/* Adds assembly. */
void device_globals_list(const DeviceGlobals *globals, const Text *assembly, Text *output);
void device_globals_free(DeviceGlobals *globals);

#endif
