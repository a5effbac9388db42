/* simt.h: each function finds the calling core and hands on. */
#include "api/launch.h"

#include "api/host_access.h"
#include "simt/simt.h"

/* Most accesses are to local variables, just above this frame, where only a stack can be. The host
 * too may call a device function. Inlining keeps the frame and the return address the hook's. */
static inline __attribute__((always_inline)) Runtime *runtime_to_tell(const void *address,
                                                                      size_t bytes, bool write) {
    if ((uintptr_t)address - (uintptr_t)__builtin_frame_address(0) < FIBER_CLEARANCE_BYTES)
        return NULL;
    Core *core = current_core();
    if (!core) host_will_access(address, bytes, write, __builtin_return_address(0));
    return core ? runtime_of(core) : NULL;
}

void cv_will_read(const void *address, size_t bytes, const cv_site *site) {
    Runtime *runtime = runtime_to_tell(address, bytes, false);
    if (!runtime || !bytes || !site) return;
    if (runtime->threads)
        shadow_read(runtime->threads, (uintptr_t)address, bytes, site);
    else
        scalar_will_access(runtime, *site, (uintptr_t)address, bytes, false);
}

void cv_will_poll(const void *address, size_t bytes, const cv_site *site) {
    cv_will_read(address, bytes, site);
    Runtime *runtime = runtime_to_tell(address, bytes, false);
    if (runtime && bytes && site && !runtime->threads)
        scalar_will_poll(runtime, *site, (uintptr_t)address, bytes);
}

void cv_will_write(const void *address, size_t bytes, const cv_site *site) {
    Runtime *runtime = runtime_to_tell(address, bytes, true);
    if (!runtime || !bytes || !site) return;
    if (runtime->threads)
        shadow_write(runtime->threads, (uintptr_t)address, bytes, site);
    else
        scalar_will_access(runtime, *site, (uintptr_t)address, bytes, true);
}

uint64_t cv_atomic_update_at(cv_site site, cv_update update, cv_dtype dtype, void *address,
                             uint64_t bits, uint64_t compare) {
    Core *core = calling_core(site);
    if (!core) return 0;
    return pointer_update(runtime_of(core), site, update, dtype, (uintptr_t)address,
                          (uint64_t[]){bits, compare});
}

void cv_stack_take_(cv_site site, const char *name, size_t bytes) {
    Core *core = current_core();
    if (core) stack_take(runtime_of(core), site, name, (int64_t)bytes);
}

void cv_stack_give_back_(size_t bytes) {
    Core *core = current_core();
    if (core) stack_give_back(runtime_of(core), (int64_t)bytes);
}

int cv_fresh_byte_(void) {
    Core *core = current_core();
    return core ? core_state(core)->platform->fill : FILL_JUNK;
}

void cv_stacks_configure_(int64_t core_bytes, int64_t thread_bytes) {
    stacks_configure(core_bytes, thread_bytes);
}

void cv_threads_at(cv_site site, cv_dim3 count, void (*thread)(const void *args),
                   const void *args) {
    Core *core = calling_core(site);
    if (core) threads_run(runtime_of(core), site, count, thread, args);
}

static Threads *own_threads(void) {
    Core *core = current_core();
    return core && runtime_of(core) ? runtime_of(core)->threads : NULL;
}

cv_dim3 cv_thread_count(void) { return own_threads() ? own_threads()->count : (cv_dim3){1, 1, 1}; }

cv_dim3 cv_thread_index(void) {
    const Threads *threads = own_threads();
    if (!threads || threads->own < threads->count.x)
        return (cv_dim3){threads ? threads->own : 0, 0, 0};
    uint32_t row = threads->own / threads->count.x;
    return (cv_dim3){threads->own % threads->count.x, row % threads->count.y,
                     row / threads->count.y};
}

/* NULL outside a kernel. */
static Threads *need_threads(cv_site site) {
    Core *core = calling_core(site);
    if (!core || runtime_of(core)->threads) return core ? runtime_of(core)->threads : NULL;
    fault_set(core_fault(core), CODE_INVALID_ARGUMENT,
              "this call needs the threads of a SIMT function");
    core_stop(core, site);
}

void cv_thread_barrier_at(cv_site site) {
    Threads *threads = need_threads(site);
    if (threads) thread_wait(threads, THREAD_AT_BARRIER);
}

uint64_t cv_warp_at(cv_site site, cv_warp_op op, cv_dtype dtype, uint64_t bits, int64_t operand,
                    int64_t width) {
    Threads *threads = need_threads(site);
    return threads ? warp_join(threads, (Thread){.site = site, op, dtype, bits, operand, width})
                   : 0;
}
