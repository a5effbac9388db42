/* simt.h: each function finds the calling core and hands on. */
#include "api/launch.h"

#include "api/host_access.h"
#include "machine/scalar_quick.h"
#include "simt/shadow_quick.h"

/* Most accesses are to local variables, just above the hook's frame, where only a stack can be. */
static inline __attribute__((always_inline)) bool is_local(const void *address) {
    return (uintptr_t)address - (uintptr_t)__builtin_dwarf_cfa() < FIBER_CLEARANCE_BYTES;
}

/* An announced access. `call` is where its hook returns to. */
#define ANNOUNCED                                                                                  \
    const void *address, size_t bytes, const cv_site *site, const void *call, Core *core

/* The host too may call a device function. */
static __attribute__((noinline)) void tell_slowly(ANNOUNCED, bool write) {
    if (!core) return host_will_access(address, bytes, write, call);
    if (bytes && site && runtime_of(core))
        scalar_will_access(runtime_of(core), site, (uintptr_t)address, bytes, write,
                           (uintptr_t)call);
}

static inline __attribute__((always_inline)) void tell(ANNOUNCED, int element_bytes, bool write) {
    if (!scalar_expect_quickly(core, site, (uintptr_t)address, element_bytes, (uintptr_t)call,
                               write))
        tell_slowly(address, bytes, site, call, core, write);
}

/* Each is a function of its own, so that none saves registers for another. */
static __attribute__((noinline)) void tell_of_word_load(ANNOUNCED) {
    tell(address, bytes, site, call, core, 4, false);
}
static __attribute__((noinline)) void tell_of_word_store(ANNOUNCED) {
    tell(address, bytes, site, call, core, 4, true);
}
static __attribute__((noinline)) void tell_of_load(ANNOUNCED) {
    tell(address, bytes, site, call, core, (int)bytes, false);
}
static __attribute__((noinline)) void tell_of_store(ANNOUNCED) {
    tell(address, bytes, site, call, core, (int)bytes, true);
}

#define THREADS_ACCESS Threads *threads, uintptr_t address, size_t bytes, const cv_site *site

static inline __attribute__((always_inline)) void tell_shadow(THREADS_ACCESS, AccessKind kind) {
    if (!shadow_note_quickly(threads, address, (int)bytes, kind, site) &&
        !(kind == ACCESS_READ && shadow_is_constant(threads, address, bytes)))
        shadow_note(threads, address, bytes, kind, site);
}

#define DEFINE_THREADS_ACCESSES(BYTES)                                                             \
    static __attribute__((noinline)) void tell_of_threads_load_##BYTES(                            \
        Threads *threads, uintptr_t address, const cv_site *site) {                                \
        tell_shadow(threads, address, BYTES, site, ACCESS_READ);                                   \
    }                                                                                              \
    static __attribute__((noinline)) void tell_of_threads_store_##BYTES(                           \
        Threads *threads, uintptr_t address, const cv_site *site) {                                \
        tell_shadow(threads, address, BYTES, site, ACCESS_WRITE);                                  \
    }
DEFINE_THREADS_ACCESSES(2)
DEFINE_THREADS_ACCESSES(4)
DEFINE_THREADS_ACCESSES(8)

static inline __attribute__((always_inline)) void tell_of_thread(THREADS_ACCESS, bool write) {
    if (!site) return;
    if (bytes == 4)
        return (write ? tell_of_threads_store_4 : tell_of_threads_load_4)(threads, address, site);
    if (bytes == 2)
        return (write ? tell_of_threads_store_2 : tell_of_threads_load_2)(threads, address, site);
    if (bytes == 8)
        return (write ? tell_of_threads_store_8 : tell_of_threads_load_8)(threads, address, site);
    if (bytes && (write || !shadow_is_constant(threads, address, bytes)))
        shadow_note(threads, address, bytes, write ? ACCESS_WRITE : ACCESS_READ, site);
}

/* Inlining keeps the return address the hook's. */
static inline __attribute__((always_inline)) void will_access(const void *address, size_t bytes,
                                                              const cv_site *site, bool write) {
    if (is_local(address)) return;
    Core *core = current_core();
    const void *call = __builtin_return_address(0);
    if (!core) return tell_slowly(address, bytes, site, call, core, write);
    const Runtime *runtime = core->running ? core->context : NULL;
    if (runtime && runtime->threads) {
        tell_of_thread(runtime->threads, (uintptr_t)address, bytes, site, write);
    } else if (bytes == 4) {
        (write ? tell_of_word_store : tell_of_word_load)(address, bytes, site, call, core);
    } else if (bytes - 1 < sizeof(uint64_t)) {
        (write ? tell_of_store : tell_of_load)(address, bytes, site, call, core);
    } else {
        tell_slowly(address, bytes, site, call, core, write);
    }
}

void cv_will_read(const void *address, size_t bytes, const cv_site *site) {
    will_access(address, bytes, site, false);
}

void cv_will_poll(const void *address, size_t bytes, const cv_site *site) {
    will_access(address, bytes, site, false);
    Core *core = is_local(address) ? NULL : current_core();
    Runtime *runtime = core ? runtime_of(core) : NULL;
    if (runtime && bytes && site && !runtime->threads)
        scalar_will_poll(runtime, *site, (uintptr_t)address, bytes);
}

void cv_will_write(const void *address, size_t bytes, const cv_site *site) {
    will_access(address, bytes, site, true);
}

static _Thread_local struct StructCopy {
    const void *to;
    size_t bytes;
    const cv_site *site;
} begun_copy;

void cv_will_copy_to_(const void *address, size_t bytes, const cv_site *site) {
    begun_copy = (struct StructCopy){address, bytes, site};
}

void cv_will_copy_from_(const void *address, size_t bytes, const cv_site *site) {
    struct StructCopy copy = begun_copy; /* another core may run during the load */
    will_access(address, bytes, site, false);
    will_access(copy.to, copy.bytes, copy.site, true);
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

uint32_t cv_thread_axis_(int axis) {
    const Threads *threads = own_threads();
    if (!threads || threads->own < threads->count.x) return threads && !axis ? threads->own : 0;
    uint32_t row = threads->own / threads->count.x;
    return !axis       ? threads->own % threads->count.x
           : axis == 1 ? row % threads->count.y
                       : row / threads->count.y;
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
