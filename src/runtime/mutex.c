/* CvMutex and VcMutex. A mutex is one mode 2 id, used in both directions, and is tied to no memory:
 * signals towards the producer are credits, and signals towards the consumer are full slots. */
#include "runtime/runtime.h"

enum { LOCKING, WAITING, CLOSING };

#define PURPOSES(name)                                                                             \
    {                                                                                              \
        [LOCKING] = {"the lock of " name,                                                          \
                     "free each slot after it is consumed, on every core of the consumer", false,  \
                     MUTEX_MODE},                                                                  \
        [WAITING] = {"the wait of " name,                                                          \
                     "mark each slot ready after it is filled, on every core of the producer",     \
                     false, MUTEX_MODE},                                                           \
        [CLOSING] = {"the closing of " name,                                                       \
                     "a slot was locked and never freed: consume the last tile too, "              \
                     "in one more pass of the loop if the consumer runs a tile behind",            \
                     false, MUTEX_MODE},                                                           \
    }
static const Purpose purposes[2][3] = {PURPOSES("VcMutex"), PURPOSES("CvMutex")};

static bool produces(const Runtime *runtime, const Mutex *mutex) {
    return mutex_producer(mutex) == core_identity(runtime->core)->side;
}

bool mutex_check(const Architecture *architecture, int64_t id, const Mutex *mutex,
                 const Mutex *earlier, Fault *fault) {
    if (mutex->depth < 1 || mutex->depth > architecture->cross_flag_depth)
        return fault_set(fault, CODE_FLAG_MISUSE, "a mutex has a depth of 1 to %d, not %lld",
                         architecture->cross_flag_depth, (long long)mutex->depth);
    if (!earlier) return true;
    fault_set(fault, CODE_FLAG_MISUSE, "id %lld already belongs to the mutex of line %d",
              (long long)id, earlier->site.line);
    return fault_hint(fault, "give each mutex its own id, and make it once, outside the loops");
}

static bool check_new(Runtime *runtime, int64_t id, const Mutex *mutex) {
    Fault *fault = core_fault(runtime->core);
    if (!core_identity(runtime->core)->mixed) {
        fault_set(fault, CODE_FLAG_MISUSE,
                  "a mutex joins cube and vector cores, and this launch has one kind only");
        return fault_hint(fault, HINT_MIX);
    }
    if (id < 0 || id >= CROSS_IDS)
        return fault_set(fault, CODE_FLAG_MISUSE, "mutex id %lld is outside 0 to %d", (long long)id,
                         CROSS_IDS - 1);
    const Mutex *earlier = runtime->mutexes[id].depth ? &runtime->mutexes[id] : NULL;
    return mutex_check(core_state(runtime->core)->platform->architecture, id, mutex, earlier,
                       fault);
}

cv_mutex mutex_open(Runtime *runtime, int64_t id, Mutex mutex) {
    if (!check_new(runtime, id, &mutex)) core_stop(runtime->core, mutex.site);
    runtime->mutexes[id] = mutex;
    for (int64_t i = 0; i < mutex.depth && !produces(runtime, &mutex); i++)
        core_cross_set(runtime->core, mutex.site, MUTEX_MODE, mutex.free_pipe, id);
    return (cv_mutex){(int32_t)id + 1};
}

static bool check_step(Runtime *runtime, int64_t id, cv_mutex_step step) {
    static const char *const names[] = {"lock", "ready", "wait", "free"};
    Fault *fault = core_fault(runtime->core);
    if (id < 0 || id >= CROSS_IDS || !runtime->mutexes[id].depth)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "this core has not made that mutex");
    if ((unsigned)step > CV_MUTEX_FREE)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "a mutex has no step %d", (int)step);
    const Mutex *mutex = &runtime->mutexes[id];
    Side side = core_identity(runtime->core)->side;
    if (mutex_side_of(mutex, step) == side) return true;
    fault_set(fault, CODE_FLAG_MISUSE,
              "the %s of %s %lld belongs to the %s side, and a %s core called it", names[step],
              mutex->cube_produces ? "CvMutex" : "VcMutex", (long long)id, side_name(!side),
              side_name(side));
    return fault_hint(fault, "the producer calls lock and ready, and the consumer wait and free");
}

/* The closing waits go to the locks' pipe, or they could take the credits that locks still need. */
static void take_signal(Runtime *runtime, cv_site site, int64_t id, int reason) {
    const Mutex *mutex = &runtime->mutexes[id];
    core_cross_wait_on(runtime->core, site, MUTEX_MODE,
                       reason == WAITING ? mutex->wait_pipe : mutex->lock_pipe, id,
                       &purposes[mutex->cube_produces][reason]);
}

void mutex_step(Runtime *runtime, cv_site site, cv_mutex handle, cv_mutex_step step) {
    int64_t id = (int64_t)handle.index - 1;
    if (!check_step(runtime, id, step)) {
        core_refuse(runtime->core, site);
        return;
    }
    const Mutex *mutex = &runtime->mutexes[id];
    if (step == CV_MUTEX_LOCK || step == CV_MUTEX_WAIT)
        take_signal(runtime, site, id, step == CV_MUTEX_LOCK ? LOCKING : WAITING);
    else
        core_cross_set(runtime->core, site, MUTEX_MODE,
                       step == CV_MUTEX_READY ? mutex->ready_pipe : mutex->free_pipe, id);
}

void mutexes_close(Runtime *runtime) {
    for (int id = 0; id < CROSS_IDS; id++) {
        const Mutex *mutex = &runtime->mutexes[id];
        for (int64_t i = 0; i < mutex->depth && produces(runtime, mutex); i++)
            take_signal(runtime, mutex->site, id, CLOSING);
    }
}
