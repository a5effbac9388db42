/* What the files behind cubevec/device.h share. */
#ifndef API_DEVICE_H
#define API_DEVICE_H

#include "api/launch.h"
#include "runtime/queues.h"

#include <cubevec/device.h>

/* Each allocation has so many unused bytes on both sides. An address there still belongs to it, so
 * a pointer that has just left it is reported by its name. */
enum { DEVICE_MARGIN_BYTES = 4096 };

/* Gives the launch a tensor for each allocation, in the order of their addresses. None is freed
 * until device_memory_release. */
void device_memory_hold(cv_launch *launch);
void device_memory_release(void);
/* The number of the tensor that an address belongs to, or 0. */
int32_t device_memory_tensor(const Buffer *tensors, int32_t count, const void *address);

void device_catch_crashes(void);

/* Keeps the text of a launch with errors that no caller can look at, if that has been asked for. */
void device_note_errors(cv_launch *launch);

/* Gives the launch that chip, unless its options have named another of the same design. */
bool device_choose_chip(cv_launch *launch, const char *compiled_for, Fault *fault);
/* This thread's next cv_device_run uses that launch, with its options and its tensors in place of
 * the device's memory, and leaves the findings in it. */
void device_lend(cv_launch *launch);

typedef struct DeviceRun {
    cv_device_launch given;
    bool is_lent;
    int32_t allocations; /* the launch's first tensors */
    cv_ref system_workspace;
    Text *printed; /* for each core of each block */
} DeviceRun;

enum { MOST_ARRAYS = 128 };

typedef struct DeviceCore {
    _Alignas(16) uint8_t data[CV_CORE_DATA_BYTES_];
    const DeviceRun *run;
    Text *printed;
    int array_count;
    struct {
        const void *key;
        cv_ref ref;
    } arrays[MOST_ARRAYS];
} DeviceCore;

/* NULL unless this thread runs a kernel that cv_device_run has launched. */
DeviceCore *device_core(void);

#endif
