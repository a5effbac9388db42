/* The tensors that a front end makes, in its own memory, for one call of several kernels: outputs
 * and workspaces. They begin unwritten, and keep their tags from one kernel to the next. */
#ifndef DEVICE_FRESH_H
#define DEVICE_FRESH_H

#include "report/findings.h"
#include "state/core_state.h"
#include "state/global_tags.h"

typedef struct FreshTensor {
    char name[NAME_BYTES];
    GlobalTags tags;
    bool is_result, is_filled;
} FreshTensor;

typedef struct FreshTensors {
    Sources sources;
    VEC(FreshTensor) list;
} FreshTensors;

/* NULL and false mean that there is no memory. */
FreshTensors *fresh_tensors_new(void);
void fresh_tensors_free(FreshTensors *fresh);
/* Between launches. */
bool fresh_tensors_add(FreshTensors *fresh, const char *name, uint8_t *start, int64_t bytes,
                       bool is_result);
/* Before a launch. Fills those that are new, and gives the launch's tensors their tags. */
void fresh_tensors_lend(FreshTensors *fresh, uint8_t fill, Buffer *tensors, size_t count);
/* The caller takes the results: reports what is undefined in them. */
void fresh_tensors_return(FreshTensors *fresh, uint8_t fill, Findings *findings);

#endif
