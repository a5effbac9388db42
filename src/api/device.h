/* What the files behind cubevec/device.h share. */
#ifndef API_DEVICE_H
#define API_DEVICE_H

#include "api/launch.h"
#include "device/pinned.h"
#include "device/task.h"
#include "device/tensors.h"
#include "runtime/queues.h"

#include <cubevec/device.h>
#include <stdatomic.h>

/* Filters, prints and counts findings that were made outside a launch, by a call of that name, and
 * frees them. */
void device_deliver(const char *call, Findings *findings);

/* One of the host's calls, which has the device's lock from its beginning to its end. */
typedef struct DeviceCall {
    HostCall host;
    Findings findings;
} DeviceCall;

void device_call_begin(DeviceCall *call, TaskKind kind, cv_host_call_ given);
/* Delivers its findings, and gives the refusal. */
cv_refusal_ device_call_end(DeviceCall *call, cv_refusal_ refusal);

/* Those of the environment, for a call that is no launch. A launch will report a fault in them. */
void device_options(Options *options);

void device_catch_crashes(void);

/* Keeps the text of a launch with errors that no caller can look at, if that has been asked for. */
void device_note_errors(cv_launch *launch);

/* Gives the launch that chip, unless its options have named another of the same design. */
bool device_choose_chip(cv_launch *launch, const char *compiled_for, Fault *fault);
/* This thread's next cv_device_run uses that launch, with its options and its tensors in place of
 * the device's memory, and leaves the findings in it. */
void device_lend(cv_launch *launch);
bool device_is_lent(void);

/* cv_device_run, with no stream. The log and the failure may be NULL. */
cv_status device_run_now(const cv_device_launch *given, AccessLog *log,
                         cv_kernel_failure_ *failure);

typedef struct DeviceRun {
    cv_device_launch given;
    bool is_lent;
    DeviceTensors tensors; /* unless it is lent */
    cv_ref system_workspace;
    Text *printed; /* for each core of each block */
    cv_kernel_failure_ *failure;
} DeviceRun;

enum { MOST_ARRAYS = 128 };

typedef struct DeviceCore {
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
