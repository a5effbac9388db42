#include "device/task.h"

#include "compute/compute.h"

uint64_t digest_of(const Footprint *bytes) {
    static const Compute *compute;
    if (!compute) compute = compute_named("auto");
    uint64_t digest = 0;
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        digest += compute->digest(memory_at(run.start), bytes->run_bytes, run.start);
    return digest;
}

void cause_describe(Text *text, const Cause *cause) {
    text_add(text, "%s%s", cause->kind == TASK_LAUNCH ? "a launch of " : "", cause->name);
}
