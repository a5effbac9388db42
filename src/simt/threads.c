/* Runs the threads of a call, warp after warp, each on a fiber until it waits or ends. One that
 * ends passes its stack on, so a function with no barrier uses one stack, or one for each lane. */
#include "simt/simt.h"

#include "base/math.h"
#include "base/system.h"

#include <pthread.h>

/* Stacks that all began on the same cache lines would evict each other. Above the last there is
 * room that nothing else can have; see cv_will_read. Below the first there is room for a frame that
 * is too large, so that it gets as far as its finding. */
enum { STACK_PITCH = THREAD_STACK_BYTES + 320, OVERFLOW_BYTES = 16 << 20 };
static const size_t STACKS_BYTES =
    OVERFLOW_BYTES + (size_t)STACK_PITCH * CV_MOST_THREADS + FIBER_CLEARANCE_BYTES;

__thread cv_dim3 cv_thread_count_ = {1, 1, 1};
static pthread_key_t key;

static void free_threads(void *own) {
    Threads *threads = own;
    for (int i = 0; i < threads->fiber_count; i++) fiber_free(threads->fibers[i]);
    pages_free(threads->stacks, STACKS_BYTES);
    shadow_free(threads->shadow);
    free(threads);
}

static void make_key(void) { pthread_key_create(&key, free_threads); }

static Threads *own_threads(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    Threads *threads = pthread_getspecific(key);
    if (threads || !(threads = calloc(1, sizeof *threads))) return threads;
    threads->stacks = pages_alloc(STACKS_BYTES);
    threads->shadow = shadow_new();
    if (threads->stacks && threads->shadow && !pthread_setspecific(key, threads)) return threads;
    free_threads(threads);
    return NULL;
}

bool threads_hold(const Threads *threads, uintptr_t address) {
    return address - (uintptr_t)threads->stacks < STACKS_BYTES;
}

static _Noreturn void run_out_of_memory(Runtime *runtime) {
    fault_no_memory(core_fault(runtime->core));
    core_stop(runtime->core, (cv_site){0});
}

static void thread_main(void *argument) {
    Threads *threads = argument;
    threads->function(threads->args);
    threads->threads[threads->own].state = THREAD_ENDED;
}

static Fiber *take_fiber(Threads *threads) {
    if (threads->spare_count) return threads->spare[--threads->spare_count];
    size_t offset = OVERFLOW_BYTES + (size_t)STACK_PITCH * threads->fiber_count;
    Fiber *fiber = fiber_on(threads->stacks + offset, THREAD_STACK_BYTES);
    if (!fiber) run_out_of_memory(threads->runtime);
    return threads->fibers[threads->fiber_count++] = fiber;
}

static void step(Threads *threads, uint32_t number) {
    Thread *thread = &threads->threads[number];
    if (thread->state > THREAD_READY) return;
    if (thread->state == THREAD_NEW)
        fiber_start(thread->fiber = take_fiber(threads), thread_main, threads);
    threads->own = number;
    fiber_resume(thread->fiber);
    shadow_settle(threads);
    if (thread->state == THREAD_ENDED) threads->spare[threads->spare_count++] = thread->fiber;
}

void thread_wait(Threads *threads, Waiting state) {
    Thread *thread = &threads->threads[threads->own];
    thread->state = state;
    fiber_yield(thread->fiber);
}

/* Gives whether any thread waits at a barrier. */
static bool run_to_barrier(Threads *threads, uint32_t count) {
    threads->synced_warps = 0;
    for (uint32_t first = 0; first < count; first += CV_WARP_THREADS) {
        uint32_t lanes = (uint32_t)min64(CV_WARP_THREADS, count - first);
        for (;; threads->synced_warps |= 1ULL << first / CV_WARP_THREADS) {
            core_poll(threads->runtime->core);
            for (uint32_t lane = 0; lane < lanes; lane++) step(threads, first + lane);
            if (!warp_complete(threads, threads->threads + first, lanes)) break;
        }
    }
    shadow_flush(threads);
    bool waiting = false;
    for (Thread *thread = threads->threads; thread < threads->threads + count; thread++) {
        if (thread->state != THREAD_AT_BARRIER) continue;
        *thread = (Thread){THREAD_READY, thread->fiber, .laps = 0};
        waiting = true;
    }
    return waiting;
}

static bool check_call(Runtime *runtime, cv_dim3 count, bool has_function) {
    Core *core = runtime->core;
    const Platform *platform = core_state(core)->platform;
    Fault *fault = core_fault(core);
    double total = (double)count.x * count.y * count.z;
    if (!platform->architecture->has_registers)
        return fault_set(fault, CODE_NO_SUCH_PATH, "%s has no SIMT threads", platform->chip->name);
    if (!core_in_call(core) || runtime->threads || !has_function)
        return fault_set(
            fault, CODE_INVALID_ARGUMENT,
            "threads need a function, and start only inside a vector function that has none");
    return (total >= 1 && total <= CV_MOST_THREADS) ||
           fault_set(fault, CODE_FIELD_RANGE, "a call has 1 to %d threads, not %.0f",
                     CV_MOST_THREADS, total);
}

void threads_run(Runtime *runtime, cv_site site, cv_dim3 count, void (*function)(const void *),
                 const void *args) {
    if (!check_call(runtime, count, function)) core_stop(runtime->core, site);
    Threads *threads = own_threads();
    if (!threads) run_out_of_memory(runtime);
    threads->runtime = runtime;
    threads->count = count;
    threads->function = function;
    threads->args = args;
    for (threads->spare_count = 0; threads->spare_count < threads->fiber_count;
         threads->spare_count++)
        threads->spare[threads->spare_count] = threads->fibers[threads->spare_count];
    uint32_t total = count.x * count.y * count.z;
    for (uint32_t i = 0; i < total; i++) {
        Thread *thread = &threads->threads[i];
        thread->state = THREAD_NEW;
        thread->lines = thread->laps = 0;
    }
    memset(threads->local_bytes, 0, total * sizeof *threads->local_bytes);
    threads->left_behind = 0;
    cv_thread_count_ = count;
    shadow_begin(threads);
    runtime->threads = threads;
    while (run_to_barrier(threads, total)) continue;
    runtime->threads = NULL;
    cv_thread_count_ = (cv_dim3){1, 1, 1};
}
