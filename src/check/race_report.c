/* The words of a race: what collides, why nothing prevents it, and the likeliest fix. */
#include "check/race.h"

typedef enum { ONE_PIPE, ONE_CORE, ONE_GROUP, TWO_GROUPS } Distance;

static Distance distance_of(const Race *race) {
    if (race->earlier->block != race->later->block) return TWO_GROUPS;
    if (race->earlier->core != race->later->core) return ONE_GROUP;
    return race->earlier->pipe == race->later->pipe ? ONE_PIPE : ONE_CORE;
}

FindingKey race_key(const Race *race) {
    const Record *first = race->later;
    const Record *second = race->earlier;
    /* Between cores neither is the earlier, so both orders are one fault. */
    if (distance_of(race) >= ONE_GROUP && first->site.line < second->site.line) {
        first = race->earlier;
        second = race->later;
    }
    int pipes = distance_of(race) >= ONE_GROUP ? 1 << first->pipe | 1 << second->pipe
                                               : first->pipe * PIPE_COUNT + second->pipe;
    return (FindingKey){CODE_RACE,
                        race->leniency ? SEVERITY_WARNING : SEVERITY_ERROR,
                        (pipes * 4 + (int)distance_of(race)) * 8 + (int)race->leniency,
                        {first->site, second->site}};
}

static const char *noun(int kind) {
    static const char *const nouns[] = {"read", "write", "atomic add", "atomic maximum",
                                        "atomic minimum"};
    return nouns[kind];
}

static void add_site(Finding *finding, const Machine *machine, const Record *record,
                     const Buffer *buffer, const Record *other, bool name_it) {
    Footprint bytes = record_bytes(other);
    bytes = record_touching(record, &bytes).bytes;
    bytes.start -= (intptr_t)buffer_host(buffer, record->second_ub);
    finding_add_site(finding, record->site,
                     core_name_of(machine, record->block, record->core).chars, record->pipe,
                     "%s%s%s", access_label(buffer, record->kind, &bytes, record->tile).chars,
                     name_it ? " of " : "", name_it ? buffer->name : "");
}

static const char *spelled(int64_t number, bool ordinal) {
    static const char *const words[][2] = {{"one", "first"},
                                           {"two", "second"},
                                           {"three", "third"},
                                           {"four", "fourth"},
                                           {"five", "fifth"}};
    return words[number - 1][ordinal];
}

static void hint_within_core(Finding *finding, const Machine *machine, const Race *race) {
    const Record *earlier = race->earlier;
    const Record *later = race->later;
    const Buffer *buffer = race->later_buffer;
    const char *from = pipe_name(earlier->pipe);
    const char *to = pipe_name(later->pipe);
    if (buffer->memory == CV_L0C && earlier->has_unit_flag != later->has_unit_flag)
        text_add(&finding->hint, "turn on the unit flag of line %d too, or ",
                 (later->has_unit_flag ? earlier : later)->site.line);
    /* The pipes do wait for each other, but for a tile too early. */
    if (race->slot_may_help && earlier->kind == ACCESS_READ && earlier->buffer == later->buffer &&
        earlier->tile >= 0 && later->tile - earlier->tile == buffer->slots && buffer->slots < 5)
        text_add(&finding->hint, "%s tiles are live in %s slot%s: give %s a %s slot, or ",
                 spelled(buffer->slots + 1, false), spelled(buffer->slots, false),
                 plural(buffer->slots), buffer->name, spelled(buffer->slots + 1, true));
    bool vector = machine->config.cores == CV_VECTOR || later->core > 0;
    const Pipes *targets =
        machine->config.platform.architecture->flag_targets[vector ? SIDE_VECTOR : SIDE_CUBE];
    if (!pipes_have(targets[earlier->pipe], later->pipe)) {
        text_add(&finding->hint,
                 "there is no %s-to-%s flag, so put a barrier on all pipes before line %d", from,
                 to, later->site.line);
        return;
    }
    text_add(&finding->hint, "set %s %s-to-%s flag after line %d and wait for it before line %d",
             earlier->pipe == CV_PIPE_V || earlier->pipe == CV_PIPE_FIX ? "a" : "an", from, to,
             earlier->site.line, later->site.line);
}

static void hint_between_cores(Finding *finding, const Machine *machine, const Race *race) {
    const Record *earlier = race->earlier;
    const Record *later = race->later;
    bool both_write = earlier->kind == ACCESS_WRITE && later->kind == ACCESS_WRITE;
    const char *name = race->later_buffer->name;
    if (is_atomic(earlier->kind) && is_atomic(later->kind)) {
        text_add(&finding->hint,
                 "atomics of different kinds do not commute: put a barrier between the two");
    } else if (distance_of(race) == TWO_GROUPS) {
        bool scalar = earlier->pipe == CV_PIPE_S || later->pipe == CV_PIPE_S;
        text_add(&finding->hint, "give each block its own part of %s, or %s", name,
                 !both_write ? "put an all-core barrier (SyncAll) between the two, signalled on "
                               "the pipe of the first"
                 : scalar    ? "store from UB with atomics on, which scalar stores ignore"
                             : "make the stores atomic");
    } else if (earlier->core && later->core) {
        text_add(&finding->hint,
                 "give each vector core its own part of %s, by its sub-block number%s", name,
                 both_write ? ""
                            : ", or put a barrier of the vector cores between the two, signalled "
                              "on the pipe of the first");
    } else { /* which of the two is meant to come first, the run does not tell */
        text_add(&finding->hint,
                 "after whichever must come first, signal the other side (on %s for line %d, on %s "
                 "for line %d)%s; with a "
                 "mutex, check its pipes, that its depth is at most the slots of %s, and that each "
                 "tile takes the next slot",
                 pipe_name(earlier->pipe), earlier->site.line, pipe_name(later->pipe),
                 later->site.line,
                 machine->config.platform.architecture->waits_hold_one_pipe
                     ? ", and wait there on the pipe of the second"
                     : "",
                 name);
    }
}

static bool lacks_implicit_flag(const Machine *machine, const Race *race) {
    const Record *earlier = race->earlier, *later = race->later;
    return machine->config.policy.scalar_hazards && race->leniency != LENIENT_PRESUMED_FLAG &&
           side_in_block(machine->config.cores, later->core) == SIDE_VECTOR &&
           (earlier->pipe == CV_PIPE_S || later->pipe == CV_PIPE_S) &&
           !(earlier->by_tensor && later->by_tensor);
}

void race_describe(Finding *finding, const Machine *machine, const Race *race) {
    static const char *const reasons[] = {
        [LENIENCY_NONE] = "",
        [LENIENT_EQUAL_VALUES] = ", but both stored the same values",
        [LENIENT_LOST_VALUES] = "; later stores hide whether their values differed",
        [LENIENT_ONE_PIPE] = "",
        [LENIENT_SCALAR_LOAD] = ", though a load whose value was used has finished",
        [LENIENT_PRESUMED_FLAG] =
            (", unless the vendor's compiler puts a flag at a scalar access to "
             "other bytes of a buffer, which its manual does not promise"),
    };
    const Record *earlier = race->earlier;
    const Record *later = race->later;
    Distance distance = distance_of(race);
    finding->cause_step = distance <= ONE_CORE ? earlier->step : 0;
    if (distance >= ONE_GROUP && race->later_buffer->memory == CV_GM &&
        (earlier->kind == ACCESS_READ || later->kind == ACCESS_READ)) {
        finding->reader = (later->kind == ACCESS_READ ? later : earlier)->site;
        finding->writer = (later->kind == ACCESS_READ ? earlier : later)->site;
    }
    text_add(&finding->message, "%s %s %s %s ", is_atomic(later->kind) ? "an" : "a",
             noun(later->kind), later->kind == ACCESS_WRITE ? "to" : "of",
             buffer_label(race->later_buffer).chars);
    if (distance <= ONE_CORE)
        text_add(&finding->message, "can overtake an earlier %s", noun(earlier->kind));
    else
        text_add(&finding->message, "races with another %s's %s",
                 distance == ONE_GROUP ? "core" : "block", noun(earlier->kind));

    /* Each core numbers its own buffers, so between cores only the names can tell. */
    bool two_buffers = earlier->buffer != later->buffer ||
                       strcmp(race->earlier_buffer->name, race->later_buffer->name) != 0;
    add_site(finding, machine, later, race->later_buffer, earlier, two_buffers);
    add_site(finding, machine, earlier, race->earlier_buffer, later, two_buffers);

    if (distance == ONE_PIPE) {
        text_add(&finding->note,
                 "%s starts its instructions in order, but may finish them in another",
                 pipe_name(later->pipe));
        text_add(&finding->hint, "put a barrier on %s before line %d", pipe_name(later->pipe),
                 later->site.line);
    } else if (distance == ONE_CORE) {
        text_add(&finding->note, "nothing orders %s before %s here", pipe_name(earlier->pipe),
                 pipe_name(later->pipe));
        if (lacks_implicit_flag(machine, race))
            text_add(&finding->note,
                     ": the vendor's compiler orders only calls on tensors, such as "
                     "GetValue, and no pointer");
        hint_within_core(finding, machine, race);
    } else {
        text_add(&finding->note, "no chain of flags orders the two");
        hint_between_cores(finding, machine, race);
    }
    text_add(&finding->note, "%s", reasons[race->leniency]);
}
