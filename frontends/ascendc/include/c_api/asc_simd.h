/* The asc_* C API of a5, over pointers. docs/compatibility.md lists what it has. */
#ifndef CUBEVEC_C_API_ASC_SIMD_H
#define CUBEVEC_C_API_ASC_SIMD_H

#include "../ascendc/prelude.h"

static_assert(__NPU_ARCH__ == 3510, "cubevec has the asc_* API only for a5: give --chip a5");

#include "../ascendc/c_api/copies.h"
#include "../ascendc/c_api/cube.h"
#include "../ascendc/c_api/register_arithmetic.h"
#include "../ascendc/c_api/register_casts.h"
#include "../ascendc/c_api/register_transfers.h"
#include "../ascendc/c_api/system.h"

#include <assert.h>

#endif
