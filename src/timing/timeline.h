/* The cycle model. While a launch runs, each pipe's steps are only recorded, with what each waited
 * for. Afterwards all groups are replayed together, so no time depends on the host's threads.
 *
 *   record.c   the observer that keeps the steps;  cost.c  what an instruction takes on its own
 *   replay.c   gives each step its time;           memory.c  L2 and the bandwidth that cores share
 *   summary.c  the profile;                        trace.c  the timeline, as Perfetto reads it
 */
#ifndef TIMING_TIMELINE_H
#define TIMING_TIMELINE_H

#include "machine/observer.h"
#include "report/profile.h"

enum { BLOCK_LANES = GROUP_CORES * PIPE_COUNT, MOST_NODES = 1 << 26 };

/* A line of source, with what one pipe does there. */
typedef struct Spot {
    cv_site site;
    const char *name;
    TakenKind kind;
    Side side;
    cv_pipe pipe;
} Spot;

/* Runs of a tensor that one instruction reads or writes. */
typedef struct Span {
    int32_t tensor; /* 0 for the group's own relay, which stays in L2 */
    bool writes, bypasses;
    bool is_last;    /* of its instruction */
    uint8_t readers; /* the cores that load it at the same moment; memory.c counts them */
    int64_t start, run_bytes;
    Stride runs;
} Span;

/* Why a step began no sooner. */
typedef enum Cause { AFTER_PREVIOUS, AFTER_ISSUE, AFTER_SOURCE } Cause;
/* What held a transfer to less than its core's own speed. */
typedef enum Brake { BRAKE_NONE, BRAKE_L2, BRAKE_MEMORY, BRAKE_TURNS, BRAKE_COUNT } Brake;

typedef struct Node {
    uint32_t spot;
    uint32_t step; /* of the program */
    uint8_t kind, cause, brake;
    bool is_idle : 1;
    bool is_lap : 1;          /* of a poll: it takes no time */
    bool is_awaited_afar : 1; /* by another block */
    float cycles; /* that work holds its pipe; for a wait that has been replayed, its stall */
    float latency;
    union {
        Stamp from;        /* of a wait */
        size_t first_span; /* of work, from 1; 0 if it does not reach GM */
    };
    double start; /* for a wait, when it is over */
    double done;  /* it and everything before it on its pipe */
} Node;

typedef VEC(Node) Lane;

typedef struct BlockLanes {
    Lane lanes[BLOCK_LANES];
    VEC(Span) spans;
    uint32_t lap_steps[GROUP_CORES];
    double start, end;
    int64_t follows; /* the block whose cores it took over, or -1 */
    int64_t place;   /* on the chip */
} BlockLanes;

/* An on-chip buffer of the first block. */
typedef struct OwnedBuffer {
    Buffer buffer;
    int core;
} OwnedBuffer;

typedef struct Traffic {
    double read_bytes, written_bytes, hit_bytes; /* the third are those read from L2 */
} Traffic;

typedef struct Timeline {
    MachineConfig config;
    const Rates *rates;
    BlockLanes *blocks;
    VEC(Stamp) senders;     /* of each all-core round in turn */
    VEC(size_t) round_ends; /* among those */
    VEC(OwnedBuffer) allocations;
    _Atomic int64_t node_count;
    _Atomic bool out_of_memory;
    bool is_whole;     /* every block ran to its end, and nothing was left out */
    bool is_race_free; /* otherwise a wait that orders nothing may be one whose set is misplaced */
    Traffic traffic;
    double cycles;

    pthread_mutex_t lock; /* for the spots */
    VEC(Spot) spots;
} Timeline;

extern const Observer timeline_recorder;

/* NULL if there is no memory. */
Timeline *timeline_new(const MachineConfig *config);
void timeline_free(Timeline *timeline);

static inline bool timeline_is_too_long(const Timeline *timeline) {
    return timeline->node_count > MOST_NODES;
}

static inline bool is_wait(const Node *node) { return node->kind >= TOOK_FLAG; }
static inline int lane_of(Stamp stamp) { return stamp.core * PIPE_COUNT + stamp.pipe; }

static inline Node *node_at(const Timeline *timeline, Stamp stamp) {
    return &timeline->blocks[stamp.block].lanes[lane_of(stamp)].items[stamp.number - 1];
}

/* Until the next work of its pipe starts, or its own result is there. */
double node_end(const Lane *lane, const Node *node);

/* These give false if there is no memory. The timeline must be whole. */
bool timeline_replay(Timeline *timeline);
bool timeline_summarise(const Timeline *timeline, Profile *profile);

/* Trace events, each after a comma, for as many blocks as `most_steps` allows. The processes are
 * numbered from `first_id`. The timeline must have been replayed. */
void timeline_trace(Text *text, const Timeline *timeline, const char *kernel, int64_t first_id,
                    int64_t most_steps);

/* The event that stands for a launch with no timeline. */
void trace_omission(Text *text, const char *kernel);

#endif
