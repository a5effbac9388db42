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

bool access_log_init(AccessLog *log, int64_t blocks) {
    *log = (AccessLog){.of_block = calloc((size_t)blocks, sizeof(Records))};
    if (log->of_block) log->blocks = blocks;
    return log->of_block;
}

void access_log_free(AccessLog *log) {
    for (int64_t block = 0; block < log->blocks; block++) VEC_FREE(&log->of_block[block]);
    free(log->of_block);
    *log = (AccessLog){0};
}

void cause_describe(Text *text, const Cause *cause) {
    text_add(text, "%s%s", cause->kind == TASK_LAUNCH ? "a launch of " : "", cause->name);
}
