/* Ascend C's kernel API, on the cubevec engine. docs/compatibility.md lists what it has. */
#ifndef CUBEVEC_KERNEL_OPERATOR_H
#define CUBEVEC_KERNEL_OPERATOR_H

#include "ascendc/basic/copy.h"
#include "ascendc/basic/cube.h"
#include "ascendc/basic/debug.h"
#include "ascendc/basic/pipe.h"
#include "ascendc/basic/sync.h"
#include "ascendc/basic/system.h"
#include "ascendc/basic/vector.h"

#ifdef ASCENDC_CPU_DEBUG
#include "tikicpulib.h"
#endif

#if __NPU_ARCH__ == 3510
#include "ascendc/reg/reg.h"
#endif

#endif
