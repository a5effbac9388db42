/* Events: several flags of one pair of pipes, used in turn. */
#include "runtime/runtime.h"

static FlagId flag_of(const RotatingEvent *event, int turn) {
    return (FlagId){event->from, event->to, event->ids[turn]};
}

static bool take_ids(Runtime *runtime, RotatingEvent *event, int64_t depth) {
    Fault *fault = core_fault(runtime->core);
    if (!core_has_flag(runtime->core, (FlagId){event->from, event->to, 0})) return false;
    if (depth < 1 || depth > FLAG_IDS)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "an event has 1 to %d flags, not %lld",
                         FLAG_IDS, (long long)depth);
    uint8_t *taken = &runtime->taken_ids[event->from][event->to];
    int needed = __builtin_popcount(*taken) + (int)depth;
    if (needed > FLAG_IDS || runtime->event_count == COUNT_OF(runtime->events)) {
        fault_set(fault, CODE_FLAG_MISUSE,
                  "the events from %s to %s need %lld flags, and there are %d",
                  pipe_name(event->from), pipe_name(event->to), (long long)needed, FLAG_IDS);
        return fault_hint(fault, "make events once, outside the loops, and share one between "
                                 "buffers that move together");
    }
    /* Plain flags mostly count up from 0, so events count down, and take the vendor's ids last. */
    for (int turn = 0; event->depth < depth; turn++) {
        int id = turn < USER_FLAG_IDS ? USER_FLAG_IDS - 1 - turn : turn;
        if (!(*taken >> id & 1)) event->ids[event->depth++] = (uint8_t)id;
        *taken |= 1U << id;
    }
    return true;
}

cv_event event_new(Runtime *runtime, cv_site site, cv_pipe from, cv_pipe to, int64_t depth,
                   bool preset) {
    RotatingEvent event = {.site = site, .from = from, .to = to, .preset = preset};
    if (!take_ids(runtime, &event, depth)) core_stop(runtime->core, site);
    runtime->events[runtime->event_count++] = event;
    if (preset) event_set_all(runtime, site, (cv_event){runtime->event_count});
    return (cv_event){runtime->event_count};
}

static _Noreturn __attribute__((noinline)) void refuse_event(Runtime *runtime, cv_site site) {
    fault_set(core_fault(runtime->core), CODE_INVALID_ARGUMENT,
              "this core has not made that event");
    core_stop(runtime->core, site);
}

static inline RotatingEvent *find(Runtime *runtime, cv_site site, cv_event event) {
    if ((uint32_t)event.index - 1 >= (uint32_t)runtime->event_count) refuse_event(runtime, site);
    return &runtime->events[event.index - 1];
}

static FlagId take_turn(const RotatingEvent *event, uint8_t *next) {
    FlagId flag = flag_of(event, *next);
    *next = *next + 1 == event->depth ? 0 : *next + 1;
    return flag;
}

void event_set(Runtime *runtime, cv_site site, cv_event event) {
    RotatingEvent *found = find(runtime, site, event);
    found->outstanding++;
    core_set_flag(runtime->core, site, take_turn(found, &found->next_set));
}

void event_wait(Runtime *runtime, cv_site site, cv_event event) {
    RotatingEvent *found = find(runtime, site, event);
    found->outstanding--;
    core_wait_flag(runtime->core, site, take_turn(found, &found->next_wait));
}

void event_set_all(Runtime *runtime, cv_site site, cv_event event) {
    for (int left = find(runtime, site, event)->depth; left; left--)
        event_set(runtime, site, event);
}

void event_drain(Runtime *runtime, cv_site site, cv_event event) {
    while (find(runtime, site, event)->outstanding > 0) event_wait(runtime, site, event);
}

void events_close(Runtime *runtime) {
    for (int32_t i = 0; i < runtime->event_count; i++) {
        RotatingEvent *event = &runtime->events[i];
        for (int turn = 0; event->preset && turn < event->depth; turn++)
            core_wait_queue_flag(runtime->core, event->site, take_turn(event, &event->next_wait));
    }
}
