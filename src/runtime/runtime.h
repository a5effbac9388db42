/* Routines built from instructions and flags, which every front end shares. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "machine/machine.h"

#include <cubevec/device.h>

typedef struct RotatingEvent {
    cv_site site;
    cv_pipe from, to;
    bool preset;
    uint8_t depth, next_set, next_wait;
    uint8_t ids[FLAG_IDS];
    int64_t outstanding; /* sets less waits */
} RotatingEvent;

typedef struct Mutex {
    cv_site site;
    int64_t depth; /* 0 if the core has no mutex with this id */
    bool cube_produces;
    cv_pipe ready_pipe, free_pipe;
    cv_pipe lock_pipe, wait_pipe; /* what each holds, on a chip whose waits hold one pipe */
} Mutex;

/* A mutex is one id of this mode, used in both directions. */
#define MUTEX_MODE CV_CROSS_SIDES

static inline Side mutex_producer(const Mutex *mutex) {
    return mutex->cube_produces ? SIDE_CUBE : SIDE_VECTOR;
}

static inline Side mutex_side_of(const Mutex *mutex, cv_mutex_step step) {
    bool by_producer = step == CV_MUTEX_LOCK || step == CV_MUTEX_READY;
    return by_producer == mutex->cube_produces ? SIDE_CUBE : SIDE_VECTOR;
}

typedef struct HostRange {
    uintptr_t start;
    size_t bytes;
} HostRange;

/* A store or a poll through a pointer, whose value is not yet known. */
typedef struct AnnouncedAccess {
    cv_site site;
    int32_t buffer;
    uintptr_t address;
    size_t bytes;
    uint8_t *old; /* what a store replaces, with room for as much again */
} AnnouncedAccess;

/* One core's events and mutexes. All zeros, but for the core, is a new one. */
typedef struct Runtime {
    Core *core;
    int32_t event_count;
    uint8_t taken_ids[PIPE_COUNT][PIPE_COUNT]; /* a bit for each */
    struct Queues *queues;                     /* NULL for a front end that has none */
    struct Matmuls *matmuls;                   /* the same */
    struct DeviceCore *device;                 /* NULL unless cv_device_run made the launch */
    struct Threads *threads;                   /* NULL outside a SIMT function */
    int32_t wholes[MEMORY_COUNT];              /* see whole_memory */
    /* For accesses through pointers: */
    int32_t last_tensor;
    const cv_device_launch *apart; /* NULL if the kernel may use the host's variables */
    HostRange arguments, images[2][8];
    AnnouncedAccess announced;
    int64_t local_bytes; /* on the core's stack, as the chip would have it */

    void *pipe_object, *system_workspace; /* as Ascend C has set them */
    bool has_filled;
    uint32_t fill_bits; /* of the last fill_global */
    Mutex mutexes[CROSS_IDS];
    RotatingEvent events[PIPE_COUNT * PIPE_COUNT * FLAG_IDS / 2];
} Runtime;

/* A buffer that stands for all of an on-chip memory. */
cv_ref whole_memory(Runtime *runtime, cv_memory memory);
/* In the buffer that holds this address of an on-chip memory, or else in that one. */
cv_ref local_ref(Runtime *runtime, cv_memory memory, int64_t address, cv_dtype dtype);

cv_event event_new(Runtime *runtime, cv_site site, cv_pipe from, cv_pipe to, int64_t depth,
                   bool preset);
void event_set(Runtime *runtime, cv_site site, cv_event event);
void event_wait(Runtime *runtime, cv_site site, cv_event event);
void event_set_all(Runtime *runtime, cv_site site, cv_event event);
/* Waits for each flag that is set. */
void event_drain(Runtime *runtime, cv_site site, cv_event event);

/* `earlier` is the one that already has this id, or NULL. */
bool mutex_check(const Architecture *architecture, int64_t id, const Mutex *mutex,
                 const Mutex *earlier, Fault *fault);
cv_mutex mutex_open(Runtime *runtime, int64_t id, Mutex mutex);
void mutex_step(Runtime *runtime, cv_site site, cv_mutex handle, cv_mutex_step step);

/* The closing steps, for when the kernel returns. */
void events_close(Runtime *runtime);
void mutexes_close(Runtime *runtime);

void sync_all(Core *core, cv_site site, bool vectors_only);

/* See cv_print_tile. */
typedef struct TileShape {
    int64_t rows, cols, pitch;
    cv_layout layout;
} TileShape;
void tile_text(Text *text, Core *core, cv_site site, cv_ref ref, TileShape shape);

#endif
