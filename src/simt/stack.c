/* The chip's stacks, of a core and of a SIMT thread. They hold nothing here, and are only counted.
 */
#include "simt/simt.h"

#include "base/math.h"
#include "machine/model.h"

#include <stdatomic.h>

static _Atomic int64_t asked_core_bytes = -1;
static _Atomic int64_t asked_thread_bytes = -1;

void stacks_configure(int64_t core_bytes, int64_t thread_bytes) {
    asked_core_bytes = min64(core_bytes, INT32_MAX);
    asked_thread_bytes = min64(thread_bytes, INT32_MAX);
}

static int64_t stack_bytes(const StackSizes *sizes, int64_t asked_bytes) {
    if (asked_bytes < 0) return sizes->default_bytes;
    return min64(max64(round_up(asked_bytes, sizes->unit_bytes), sizes->least_bytes),
                 sizes->most_bytes);
}

static int64_t *used_bytes(Runtime *runtime) {
    Threads *threads = runtime->threads;
    return threads ? &threads->local_bytes[threads->own] : &runtime->local_bytes;
}

static void describe_overflow(Runtime *runtime, const char *name, int64_t limit_bytes,
                              const StackSizes *sizes) {
    Fault *fault = core_fault(runtime->core);
    int64_t used = *used_bytes(runtime);
    bool in_thread = runtime->threads;
    fault_set(fault, CODE_CAPACITY,
              "with %s, local variables take at least %lld bytes, and %s's stack has %lld", name,
              (long long)used, in_thread ? "a thread" : "a core", (long long)limit_bytes);
    fault_hint(fault, "keep the data in UB or GM");
    if (used <= sizes->most_bytes)
        text_add(&fault->hint, ", or raise \"%s\" under \"StackSize\" in aclInit's JSON file",
                 in_thread ? "simt_stack_size" : "aicore_stack_size");
}

void stack_take(Runtime *runtime, cv_site site, const char *name, int64_t bytes) {
    const Architecture *architecture = core_state(runtime->core)->platform->architecture;
    const StackSizes *sizes =
        runtime->threads ? &architecture->thread_stack : &architecture->core_stack;
    int64_t limit = stack_bytes(sizes, runtime->threads ? asked_thread_bytes : asked_core_bytes);
    if ((*used_bytes(runtime) += bytes) <= limit + sizes->register_bytes) return;
    describe_overflow(runtime, name, limit, sizes);
    core_stop(runtime->core, site);
}

void stack_give_back(Runtime *runtime, int64_t bytes) { *used_bytes(runtime) -= bytes; }
