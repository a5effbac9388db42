/* The inside of a cv_launch. */
#ifndef API_LAUNCH_H
#define API_LAUNCH_H

#include "api/options.h"
#include "machine/step.h"
#include "report/report.h"

struct cv_launch {
    uint32_t serial;
    char *name;
    Options options;
    VEC(Buffer) tensors;
    VEC(Memory) workspaces;
    bool running;
    bool on_device, is_traced;
    bool is_printed_later;   /* by whoever runs it */
    TensorTable *table;      /* if it has one, that has its tensors, and the device's as well */
    struct Sources *sources; /* if some tensors keep their tags */
    struct AccessLog *access_log; /* if its accesses to GM are wanted */
    bool broken;                  /* by the call that `fault` describes */
    Fault fault;
    cv_site fault_site; /* if the fault has one */
    const char *cancel_reason;
    _Atomic bool cancelled, is_stuck;
    Text stuck_findings; /* once it is, unless they were printed */
    cv_status status;    /* of the latest run */
    Report report;
    struct Timeline *timeline; /* until the report is delivered */
    Text text;
};

/* `preset` is a line of options that the environment can override. */
cv_launch *launch_new(const char *kernel_name, const char *preset);

/* cv_launch_run, for any front end. */
cv_status launch_run(cv_launch *launch, Entry *entry, const void *context, cv_cores cores,
                     int64_t blocks);

/* In place of a run: takes over those of these findings that its options want, and delivers them.
 */
void launch_deliver_findings(cv_launch *launch, Findings *findings);

/* A long run then shows how far it has come, if it may print and there is a terminal. */
void launch_offer_progress(const cv_launch *launch, MachineConfig *config);

/* See MachineConfig.stuck. */
void launch_tell_stuck(cv_launch *launch, const Findings *findings);

/* From one other thread, and for good. The reason completes "the launch was ...". */
void launch_cancel(cv_launch *launch, const char *reason);

/* Records that `fault` is why a call failed, unless an earlier call has. Takes the fault over. */
cv_status launch_break(cv_launch *launch, Fault *fault);

/* Makes the workspaces fresh, and notes which inputs nothing can write. */
void launch_prepare_tensors(cv_launch *launch);

/* After a run that has not kept their tags up to date. */
void launch_define_tensors(const Platform *platform);

/* Runs the kernel on a core, with the runtime that kernel.h needs. */
typedef struct KernelCall {
    cv_kernel *kernel;
    const void *args;
} KernelCall;
__attribute__((cold)) void note_stray_call(cv_site site);

/* NULL outside a kernel. There is then no launch to tell, so the thread's next run reports it. */
static inline Core *calling_core(cv_site site) {
    Core *core = current_core();
    if (!core) note_stray_call(site);
    return core;
}

static inline struct Runtime *runtime_of(Core *core) { return core->context; }
/* The same, after it has begun a step. */
static inline struct Runtime *calling_runtime(cv_site site) {
    Core *core = calling_core(site);
    if (core) begin_step(core, site);
    return core ? runtime_of(core) : NULL;
}

void kernel_entry(Core *core, const void *call);

/* Whether this thread has called kernel.h outside a kernel since it last asked, and where. */
bool kernel_take_stray_call(cv_site *site);

#endif
