/* Accesses through pointers, and the threads that make most of them:
 *
 *   places.c   what an address points into
 *   images.c   which of the program's constants and variables a kernel may use
 *   marks.h    what the compiler driver leaves in a program for that
 *   scalar.c   accesses by the scalar unit, and by a vector function without threads
 *   stack.c    counts local variables against the chip's stacks
 *   threads.c  runs the threads of a call; warps.c what the lanes of a warp do together
 *   shadow.c   notes each thread's accesses, and finds races between them
 *   shadow_quick.h  notes the usual ones inline
 *   shadow_flush.c  tells the machine of them
 */
#ifndef SIMT_SIMT_H
#define SIMT_SIMT_H

#include "base/fiber.h"
#include "runtime/runtime.h"
#include "simt/marks.h"

#include <cubevec/simt.h>

/* ---- Places ---- */

/* The buffer of GM or UB that holds all of these bytes, or 0 for memory of the kernel's own, such
 * as its stack and its constants. Any other address stops the kernel. */
int32_t place_find(Runtime *runtime, cv_site site, uintptr_t address, size_t bytes, bool write);
void place_will_store(Runtime *runtime, cv_site site, int32_t number);
cv_ref place_ref(Runtime *runtime, int32_t buffer, uintptr_t address, cv_dtype dtype);

typedef enum { IMAGE_NONE, IMAGE_HOST, IMAGE_DEVICE } ImagePart;
ImagePart image_part(Runtime *runtime, uintptr_t address, bool write);
/* The constant or variable that the kernel may give to a tensor, or NULL. */
const MarkedVariable *place_variable(Runtime *runtime, uintptr_t address);
const MarkedVariable *image_variable(uintptr_t address);

static inline bool range_holds(HostRange range, uintptr_t address) {
    return address - range.start < range.bytes;
}

static inline uint8_t *bytes_at(uintptr_t address) {
    return (uint8_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* For `call`, see scalar_expect. */
void scalar_will_access(Runtime *runtime, const cv_site *site, uintptr_t address, size_t bytes,
                        bool write, uintptr_t call);
void scalar_will_poll(Runtime *runtime, cv_site site, uintptr_t address, size_t bytes);
/* Issues the store that was last announced, now that its value is known. */
void scalar_settle(Core *core);
uint64_t pointer_update(Runtime *runtime, cv_site site, cv_update update, cv_dtype dtype,
                        uintptr_t address, const uint64_t operands[2]);

/* ---- The chip's stacks ---- */

void stacks_configure(int64_t core_bytes, int64_t thread_bytes);
void stack_take(Runtime *runtime, cv_site site, const char *name, int64_t bytes);
void stack_give_back(Runtime *runtime, int64_t bytes);

/* ---- Threads ---- */

enum { THREAD_STACK_BYTES = 128 << 10 };

typedef enum { THREAD_NEW, THREAD_READY, THREAD_IN_WARP, THREAD_AT_BARRIER, THREAD_ENDED } Waiting;

typedef struct Thread {
    Waiting state;
    Fiber *fiber;
    /* The warp operation that it waits in. `bits` then becomes the result. */
    cv_site site;
    cv_warp_op op;
    cv_dtype dtype;
    uint64_t bits;
    int64_t operand, width;
    uint32_t laps;  /* how often it has come back to a line, since the warp was last whole */
    uint64_t lines; /* a bit for each that it has been at, modulo 64 */
} Thread;

typedef struct Shadow Shadow;

/* A call runs to its end before another begins on that host thread, so each of those has one. */
typedef struct Threads {
    Runtime *runtime;
    Shadow *shadow;
    cv_dim3 count;
    uint32_t own;          /* the running thread's number */
    uint64_t synced_warps; /* a bit for each that has had a warp operation since the barrier */
    /* The latest operation that some lanes of the running warp made while others waited: */
    cv_site parted_site;
    uint32_t left_behind;
    void (*function)(const void *args);
    const void *args;
    uint8_t *stacks;
    int fiber_count, spare_count;
    Fiber *fibers[CV_MOST_THREADS], *spare[CV_MOST_THREADS];
    Thread threads[CV_MOST_THREADS];
    int64_t local_bytes[CV_MOST_THREADS]; /* on each thread's stack, as the chip would have it */
} Threads;

void threads_run(Runtime *runtime, cv_site site, cv_dim3 count, void (*function)(const void *),
                 const void *args);
void thread_wait(Threads *threads, Waiting state);
bool threads_hold(const Threads *threads, uintptr_t address);

/* Completes the operation that comes first of those that these lanes wait in. False for none. */
bool warp_complete(Threads *threads, Thread *lanes, uint32_t count);
uint64_t warp_join(Threads *threads, Thread wanted);

/* ---- The shadow ---- */

Shadow *shadow_new(void);
void shadow_free(Shadow *shadow);
void shadow_begin(Threads *threads);
/* A plain load or store; shadow_quick.h has the usual ones. */
void shadow_note(Threads *threads, uintptr_t address, size_t bytes, AccessKind kind,
                 const cv_site *site);
void shadow_update(Threads *threads, cv_site site, AccessKind kind, uintptr_t address,
                   size_t bytes);
/* Before another thread runs. */
void shadow_settle(Threads *threads);
/* Tells the machine of the accesses so far, and forgets them. */
void shadow_flush(Threads *threads);

#endif
