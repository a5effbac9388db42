/* Observers see what the machine does and change none of it. Each check is one.
 *
 * Every hook may be NULL. `slot` is the observer's own place in the `observed` arrays of the group
 * and the machine. Hooks that take a core or a group run on that group's thread; the others run
 * while no group does.
 */
#ifndef MACHINE_OBSERVER_H
#define MACHINE_OBSERVER_H

#include "isa/picks.h"
#include "machine/model.h"

/* What an observer keeps for one line's instruction in a loop. It starts as zeros, and may be lost
 * at any time. The instruction's operands may have moved: see Work.chip_moves. */
typedef struct Memo {
    _Alignas(16) uint64_t words[16];
} Memo;

/* Some accesses of one instruction. All lie inside their memories. */
typedef struct Event {
    const Work *work;
    cv_site site;
    const Access *accesses;
    int count;
    bool midway; /* the effect declared them as it went, so they are not all that it touches */
} Event;

static inline Accesses event_accesses(const Event *event) {
    return (Accesses){event->accesses, event->count};
}

static inline bool event_reaches(const Event *event, cv_memory memory) {
    FOR_EACH_ACCESS (access, event_accesses(event))
        if (access->operand->memory == memory) return true;
    return false;
}

typedef void EventHook(Core *core, int slot, const Event *event);

/* One observer's part in a line's instruction. */
typedef struct Listener Listener;
typedef void ListenerHook(Core *core, Listener *listener, const Event *event);
struct Listener {
    ListenerHook *starting, *finished;
    void *observed; /* of the group */
    int slot;
    Listener *next_finishing;
    Memo memo;
};

/* What an observer runs for one instruction. Each may be NULL. */
typedef struct EventHooks {
    EventHook *declared, *starting, *finished;
    ListenerHook *quick_starting, *quick_finished; /* in place of the last two */
} EventHooks;

/* Two choices for Observer.choose_hooks. */
static inline void only_for_gm(const Core *core, const Event *event, EventHooks *hooks) {
    (void)core;
    if (!event_reaches(event, CV_GM)) *hooks = (EventHooks){0};
}

static inline void only_for_code(const Core *core, const Event *event, EventHooks *hooks) {
    (void)core;
    if (!work_has(event->work, RUNS_CODE)) *hooks = (EventHooks){0};
}

/* For a quick `starting` whose `finished` was dropped: this once, the usual one is to follow. */
static inline void ask_for_finished(Core *core, int slot) { core->finishing |= 1U << slot; }

/* For a `declared` that can learn no more. It may still be called. */
static inline void stop_declaring(Core *core, int slot) { core->has_declared_enough |= 1U << slot; }

typedef enum TakenKind {
    TOOK_WORK,
    TOOK_SET, /* or anything else that passes a token on */
    TOOK_BARRIER,
    /* The others are waits. */
    TOOK_FLAG,
    TOOK_CROSS_FLAG,
    TOOK_LOCK,
    TOOK_DRAIN,
    TOOK_LETTER,
    TOOK_UNIT, /* before the work that has the unit flag */
    TOOK_POLL
} TakenKind;

/* A step that a pipe has taken. */
typedef struct Taken {
    TakenKind kind;
    cv_pipe pipe;
    cv_site site;
    uint64_t step; /* of the program, at which it was issued */
    bool is_idle;  /* the kernel's own flag or barrier, and the pipe has learnt nothing by it */
    const Event *event; /* of work, after its effect */
    Stamp from;         /* of a wait */
} Taken;

struct RegisterLog;
typedef struct Permit Permit;
typedef struct ScalarBatch ScalarBatch;

struct Observer {
    bool compares_groups; /* it needs digests, and what pipes know of other groups */

    /* These give false if there is no memory. A group begins once for each block. */
    bool (*machine_begins)(Machine *machine, int slot);
    bool (*group_begins)(Group *group, int slot);

    /* Called once for a line's instruction, with the observer's `declared`, `starting` and
     * `finished`. It may drop them, or put quicker ones in place of the last two, which must hold
     * wherever the operands move. Accesses that come midway always get the usual ones. */
    void (*choose_hooks)(const Core *core, const Event *event, EventHooks *hooks);

    void (*declared)(Core *core, int slot, const Event *event); /* at issue, in program order */
    /* The same, from the core's first access that is misaligned or outside its buffer; */
    void (*declared_after_stray)(Core *core, int slot, const Event *event);
    /* and from when it has buffers that overlap. */
    void (*declared_with_aliases)(Core *core, int slot, const Event *event);
    void (*starting)(Core *core, int slot, const Event *event); /* its pipe has reached it */
    void (*finished)(Core *core, int slot, const Event *event); /* the executor has its digest */

    /* For scalar accesses that come in batches, in place of `starting` and `finished`; see
     * scalar.h. The first may narrow a permit, or refuse it. Without the second there are none.
     * `declared` gets only the first access of each. */
    bool (*permits)(Core *core, int slot, Permit *permit);
    void (*took_scalars)(Core *core, int slot, const ScalarBatch *batch);

    /* The runs that a gather or a scatter picks, which come midway. The event's one access spans
     * them, inside its buffer. If this gives false, or is NULL, the hooks above get each run. */
    bool (*picking)(Core *core, int slot, const Event *span, const Picks *picks);

    /* Threads declare their accesses only at a barrier. This comes before the first of each kind to
     * 64 bytes, and before any other to those of them whose bits it has set in `again`. */
    void (*reaching)(Core *core, int slot, cv_site site, const ThreadAccess *access,
                     uint64_t *again);

    /* Before a core's first store to a global or static variable of the device. */
    void (*changing_variable)(Core *core, int slot, uint8_t *start, size_t bytes);

    /* The next accesses of a vector function, one by one. The hooks above then see them merged. */
    void (*register_log)(Core *core, int slot, const struct RegisterLog *log);

    /* In program order, when no wait has been issued for the set before. It is not yet counted. */
    void (*setting_flag_again)(Core *core, int slot, cv_site site, FlagId flag);
    /* After it is counted. The wait is the latest instruction that its pipe has started. */
    void (*took_signal)(Core *core, int slot, cv_site site, cv_pipe pipe, int64_t counter,
                        const Token *token);

    /* These two are called only if the launch has a timeline. The second is for each sender. */
    void (*took)(Core *core, int slot, const Taken *taken);
    void (*joins_round)(Machine *machine, int slot, Stamp set);

    void (*cleaning)(Core *core, int slot, const cv_ref *line); /* see core_clean_cache */

    void (*group_rests)(Group *group, int slot); /* it does no more in this phase */
    void (*kernel_ended)(Core *core, int slot);  /* it and its whole group ran to the end */
    void (*phase_ends)(Machine *machine, int slot);
    void (*machine_ends)(Machine *machine, int slot); /* all findings have been handed in */

    void (*free_group)(void *observed);
    void (*free_machine)(Machine *machine, void *observed);
};

static inline EventHooks usual_hooks(const Observer *observer) {
    return (EventHooks){observer->declared, observer->starting, observer->finished, NULL, NULL};
}

/* For Observer.picking, where the gaps make no difference: gives the usual hooks the span. */
bool picks_as_span(Core *core, int slot, const Event *span, const Picks *picks);

/* Finds which observers have which hooks. Call it after any change to their list. */
void machine_list_hooks(Machine *machine);

#define HOOK_NUMBER(hook) (offsetof(Observer, hook) / sizeof(void (*)(void)))
_Static_assert(sizeof(Observer) <= MOST_HOOKS * sizeof(void (*)(void)), "a list for each hook");

#define NOTIFY(machine, hook, subject, ...)                                                        \
    for (unsigned left_ = (machine)->hooked[HOOK_NUMBER(hook)]; left_; left_ &= left_ - 1)         \
    (machine)->config.observers[__builtin_ctz(left_)]->hook(subject, __builtin_ctz(left_),         \
                                                            ##__VA_ARGS__)

#endif
