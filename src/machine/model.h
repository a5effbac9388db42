/* The parts of a running machine. Observers read them; only the machine's own files change them. */
#ifndef MACHINE_MODEL_H
#define MACHINE_MODEL_H

#include "base/fiber.h"
#include "machine/clock.h"
#include "machine/machine.h"
#include "state/sources.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Group Group;
typedef struct Machine Machine;

typedef struct Pipe {
    Token known;
    uint32_t issued, started; /* the numbers of its latest instructions */
    uint64_t scalar_version;  /* of the scalar pipe's token when this pipe last took it over */
    uint32_t scalar_edge;     /* the latest scalar access that an implicit flag has passed to it */
    uint32_t taken;           /* steps, as a Stamp counts them */
    int lane;                 /* in a clock */
    int held;                 /* instructions in the queue */
    Ring queue;               /* of Step; the first is a wait that cannot pass yet */
} Pipe;

/* The k-th wait takes the k-th set's token, however far either pipe runs ahead. */
typedef struct Flag {
    Ring tokens;
    Pipe *from, *to;
    int64_t sets, waits; /* issued */
    int64_t passed;      /* waits that have ended */
    cv_site last_set;
} Flag;

/* Modes 0 to 2 share the first CROSS_IDS counters of a core. Mode 4 has the rest: as many again on
 * a vector core, and that many for each vector core on a cube. */
enum { CROSS_MODES = 3, MOST_COUNTERS = 3 * CROSS_IDS };

static inline bool is_pair_counter(int64_t counter) { return counter >= CROSS_IDS; }
static inline long long counter_id(int64_t counter) {
    return is_pair_counter(counter) ? counter - CROSS_IDS : counter;
}
static inline const char *counter_noun(int64_t counter) {
    return is_pair_counter(counter) ? "mode 4 flag" : "cross-core flag";
}

/* One cross-core id of one core. */
typedef struct Counter {
    Ring signals;               /* tokens that a wait can take */
    Ring arrivals[CROSS_MODES]; /* this core's sets that still need the other senders' */
    int64_t received, passed;   /* signals, and waits that have ended */
    int64_t sets;
    cv_site last_set, last_signal; /* its own latest set, and the latest that reached it */
} Counter;

/* The letters from one core. Those that have no token yet are still behind their pipe's work. */
typedef struct Mailbox {
    Ring letters, tokens;
    size_t item_bytes;
} Mailbox;

/* One id of get_buf and rls_buf. */
typedef struct BufferLock {
    bool held; /* in the program's order */
    LockUse holder;
    Ring releases;        /* unlocks that are issued and not complete */
    int64_t completed;    /* unlocks */
    Token released;       /* the join of their tokens */
    cv_pipe last_pipe;    /* of the latest of them */
    uint32_t handed_over; /* what `released` knew of that pipe after another pipe's latest unlock */
} BufferLock;

enum { UNIT_BYTES = 512 };

typedef struct UnitUse {
    cv_site site;
    cv_pipe pipe;
    cv_unit_flag flag; /* off if there has been none */
} UnitUse;

/* The unit flags of one 16 x 16 tile of L0C. A mask has a bit for each row. */
typedef struct UnitTile {
    uint16_t unread; /* marked full, and not yet empty */
    uint16_t wanted; /* by the instruction that is being looked at */
    bool opened;     /* a Fixpipe has marked some rows empty since the latest Mmad */
    UnitUse last;
    Token filled, emptied;
} UnitTile;

typedef struct Units {
    Pipes held;   /* by the units as they are now */
    bool at_rest; /* M is held, and nothing else in the group can move */
    int64_t used; /* the tiles from here on are all zeros */
    UnitTile tiles[];
} Units;

typedef enum WaitKind {
    WAIT_NONE,
    WAIT_FLAG,
    WAIT_CROSS,
    WAIT_MAIL,
    WAIT_LOCK,
    WAIT_UNIT,
    WAIT_DRAIN,
    WAIT_QUEUE,
    WAIT_INLINE,  /* S must do now what the chip would queue on another pipe */
    WAIT_PATIENT, /* S could go on, but lets the other cores free a pipe first */
    WAIT_POLL,    /* for the next phase, in a loop that polls GM */
    WAIT_EXIT
} WaitKind;

/* What a pipe is waiting for. WAIT_CROSS names a counter in flag.id, WAIT_LOCK a lock and
 * WAIT_MAIL a set of cores; those from WAIT_DRAIN to WAIT_PATIENT name a pipe in flag.from. */
typedef struct Wait {
    WaitKind kind;
    cv_site site;
    FlagId flag;
    const Purpose *purpose;
    bool early; /* a wait for a flag that was issued before its set */
} Wait;

/* The latest instruction of each pipe to read, and to write, one buffer. */
typedef struct BufferUse {
    uint32_t last[2][PIPE_COUNT];
} BufferUse;

/* How long a core's reads of GM have gone round in a circle. */
typedef struct Spin {
    uint64_t anchor, lap, last_lap; /* hashes: of one read, and of those from it to its return */
    int64_t reach, lap_reads;
    int64_t spins, rested_at, rests;
    uint32_t computed; /* its vector and cube instructions, at its latest rest */
    bool only_reads;
    uint64_t first_step; /* of the program, in the first lap */
} Spin;

enum { POLL_PLACES = 512, POLLED_BYTES = 4096 };

typedef struct Poller {
    Spin spin;
    bool must_rest;
    cv_site site;                /* of its latest spin */
    uint32_t stored[PIPE_COUNT]; /* each pipe's latest store to GM */
    int64_t poll_count;
    uint64_t
        polls[POLL_PLACES]; /* hashes of the reads that have been seen to poll, once there is one */
    uint8_t seen[POLLED_BYTES]; /* by the running instruction */
} Poller;

typedef struct Board Board;
typedef VEC(cv_site) Sites;

struct Core {
    Executor executor; /* first, so that its callback can find the core */
    CoreIdentity identity;
    Group *group;
    int index;
    CoreState state;
    Fiber *fiber;
    void *context;
    VEC(uint8_t) scratch;
    bool finished;
    bool has_strayed; /* see Observer.declared_after_stray */
    int interrupts;   /* the signals that found it running when it should have halted */
    uint64_t step;    /* counts what the program has issued */
    /* From this step on it must first attend to something: `before_step`, a rest from polling, a
     * function that is running, or whether to halt. */
    uint64_t attended_step;
    uint64_t polled_step; /* see core_poll_loop */
    Wait wait;            /* of the scalar pipe */
    uint64_t scalar_version;
    /* For the steps that it has, unless they are timed: each pair's flags, and each pipe. */
    Flag *quick_flags[FLAG_IDS][FLAG_IDS];
    Pipe *quick_barriers[FLAG_IDS];
    Pipes queued; /* those with a queue that is not empty */
    Pipe pipes[PIPE_COUNT];
    Flag flags[PIPE_COUNT][PIPE_COUNT][2 * FLAG_IDS]; /* the kernel's, then the library's */
    Mailbox mail[GROUP_CORES];
    int counter_count;   /* those that this chip and launch have */
    VEC(BufferUse) uses; /* see implicit.c */
    Fault fault;
    void (*before_step)(Core *core); /* see core_put_off */
    cv_site last_cross_wait;         /* that has ended */
    Poller poller;
    const cv_site *statement; /* cv_statement_, while another core runs */
    const Work *running;
    unsigned finishing, has_declared_enough; /* bits for observers: see observer.h */
    Fields draft;
    struct Plans *plans;
    struct Plan *last_plan;
    struct Scalars *scalars; /* NULL until the core first makes a scalar access */
    BufferLock *locks;       /* these two are NULL until the core first uses one */
    Units *units;
    Counter counters[MOST_COUNTERS];
    AccessList listed_accesses; /* while a plan is made */
};

/* The cores of one block. They run on one thread, and the object is used again for a later block.
 */
struct Group {
    Machine *machine;
    int64_t block;
    int core_count;
    bool moved;   /* something happened in this round of its fibers */
    bool stopped; /* by a fault of its own, or of a lower block */
    uint64_t letters;
    size_t paused_for; /* so many of its findings */
    Findings findings;
    AtomicLog atomics;
    void *observed[MOST_OBSERVERS]; /* each observer's own */
    Memory memories[GROUP_CORES][MEMORY_COUNT];
    Core cores[GROUP_CORES];
};

typedef enum BlockState {
    BLOCK_NEW,
    BLOCK_RUNNING,
    BLOCK_PARKED,
    BLOCK_RESUMABLE,
    BLOCK_ENDED
} BlockState;

typedef struct Block {
    BlockState state;
    Group *group; /* while it is parked or resumable */
    /* Handed in, and waiting for the block's turn: */
    Findings findings;
    AtomicLog atomics;
} Block;

/* Bytes at the end of a block's load, in the host's addresses, that another block writes. */
typedef struct Overread {
    int64_t block, start, bytes;
    uint8_t values[BLOCK_BYTES]; /* what the load gets in a replay */
} Overread;
typedef VEC(Overread) Overreads;

enum { MOST_HOOKS = 28 };

/* The first core that could not be stopped; see interrupt.c. */
typedef struct StuckCore {
    _Atomic bool is_claimed, is_known; /* the second, once the rest is filled in */
    int64_t block;
    int index;
    cv_site site;
} StuckCore;

struct Machine {
    MachineConfig config;
    unsigned hooked[MOST_HOOKS]; /* for each hook, a bit for each observer that has it */
    Findings *findings;
    void *observed[MOST_OBSERVERS];
    bool compares_groups;
    int64_t phase;
    uint32_t rounds;
    bool impatient; /* in this phase, no group parks while one of its cores could queue ahead */
    _Atomic int64_t turn;       /* every lower block has handed in its results for this phase */
    _Atomic int64_t last_block; /* higher ones are stopped, and their findings dropped */
    _Atomic(Remote *) remotes;
    _Atomic size_t held_atomic_bytes;
    _Atomic(Board *) board; /* NULL until the first small store */
    _Atomic int64_t ticks,
        late_ticks; /* of the watchdog; the second since a core should have stopped */
    _Atomic bool timed_out;
    _Atomic bool is_serial; /* a group runs only in its turn */
    StuckCore stuck;

    pthread_mutex_t lock; /* guards what follows, and `findings` */
    pthread_cond_t changed;
    Block *blocks;
    int64_t next_block, live;
    int workers, idle_workers;
    Sites poll_sites, signal_sites; /* the second: of the stores that polls have seen */
    int64_t polled_at, idle_ticks;
    int running; /* groups, without those that wait for their turn */
    bool any_stopped, done;
    bool may_have_misread; /* the values of two blocks' racing stores, because of the threads */
    Overreads overreads;
    /* These are set when the launch ends. */
    bool ran_to_end; /* every block did */
    int64_t seconds;
};

/* Something has been begun, and must be issued before the next step. */
static inline void core_put_off(Core *core, void (*issue)(Core *core)) {
    core->before_step = issue;
    core->attended_step = 0;
}

/* NULL for GM. */
static inline Memory *memory_of(const Core *core, const Operand *operand) {
    return operand->second_ub ? core->state.second_ub : core->state.memories[operand->memory];
}

static inline Flag *core_flag(Core *core, FlagId flag) {
    return &core->flags[flag.from][flag.to][flag.id];
}

static inline bool core_has_implicit_flags(const Core *core) {
    return core->group->machine->config.policy.scalar_hazards && core->identity.side == SIDE_VECTOR;
}

/* Makes the presumed flag before the instruction that `to` is starting a sure one. Only the race
 * check can tell, and only it reads what is sure. */
void core_confirm_implicit_flag(Core *core, cv_pipe from, cv_pipe to);

/* Such as "cube 2" or "vector 5". */
typedef struct CoreName {
    char chars[32];
} CoreName;
CoreName core_name_in(const MachineConfig *config, int64_t block, int index);
static inline CoreName core_name_of(const Machine *machine, int64_t block, int index) {
    return core_name_in(&machine->config, block, index);
}
CoreName core_name(const Core *core);

static inline Stage core_stage(const Core *core, const Work *work, cv_site site) {
    const MachineConfig *config = &core->group->machine->config;
    return (Stage){site,
                   work->name,
                   work->pipe,
                   {core->group->block, core->index, work->step},
                   config->platform.launch,
                   config->cores,
                   false};
}

/* Counts a finding that lets the kernel go on. Gives it, to be described, if it is new. */
Finding *core_report(Core *core, uint64_t step, FindingKey key);
_Noreturn void core_out_of_memory(Core *core);

/* Writes what an access does, such as "reads bytes 0..512 (tile 2)", with the bytes counted from
 * the start of the buffer. */
typedef struct AccessLabel {
    char chars[160];
} AccessLabel;
AccessLabel access_label(const Buffer *buffer, AccessKind kind, const Footprint *bytes,
                         int64_t tile);
/* Such as "add writes 32 bytes past the end of a (UB), which has 256". */
void describe_overrun(Text *text, const char *instruction, const Buffer *buffer,
                      const Access *access);

#endif
