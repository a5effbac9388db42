/* Says why a group cannot move. Every blocked pipe is listed, and first the one whose set is
 * missing outright, since the others usually only wait for that one. */
#include "machine/internal.h"

typedef enum Blame {
    BLAME_BYSTANDER,   /* S waits for a blocked pipe of its own core to get on */
    BLAME_CONSEQUENCE, /* it waits for a pipe of its own core that is itself blocked */
    BLAME_EARLY,       /* the same, but it was issued before its set */
    BLAME_CYCLE,       /* the core that would set is blocked too */
    BLAME_LATE,        /* its own core has not issued the set, and is blocked */
    BLAME_MISSING,     /* whoever would set has ended, or can never start */
} Blame;

typedef struct Blocked {
    Core *core;
    Wait wait;
    cv_pipe pipe;
    Blame blame;
} Blocked;

static bool has_returned(const Core *core) {
    return core->finished || core->wait.kind == WAIT_EXIT;
}

/* The mode of the rounds that this core has set and that are not complete, or else mode 2. */
static cv_cross_mode likely_mode(const Core *core, int64_t id) {
    const Purpose *purpose = core->wait.purpose;
    if (purpose && purpose->knows_mode) return purpose->mode;
    const Counter *counter = &core->counters[id];
    return counter->arrivals[CV_CROSS_ALL].count       ? CV_CROSS_ALL
           : counter->arrivals[CV_CROSS_VECTORS].count ? CV_CROSS_VECTORS
                                                       : CV_CROSS_SIDES;
}

/* A core of the group whose set the wait lacks, or NULL. */
static const Core *missing_sender(const Core *core, int64_t id) {
    cv_cross_mode mode = likely_mode(core, id);
    Side side = mode == CV_CROSS_SIDES ? !core->identity.side : core->identity.side;
    for (int i = 0; i < core->group->core_count; i++) {
        const Core *other = &core->group->cores[i];
        if (other->identity.side == side && !other->counters[id].arrivals[mode].count) return other;
    }
    return NULL;
}

/* Whether the core's own set for a round of this id is still in a queue. */
static bool own_set_is_held(const Core *core, int64_t id) {
    for (const Pipe *pipe = core->pipes; pipe < core->pipes + PIPE_COUNT; pipe++) {
        for (size_t i = 0; i < pipe->queue.count; i++) {
            const Step *step = ring_at(&pipe->queue, i, sizeof *step);
            if (step->kind == STEP_CROSS_SET && step->signal.flag.id == id &&
                step->signal.mode != CV_CROSS_SIDES)
                return true;
        }
    }
    return false;
}

static Blame blame_of(Core *core, const Wait *wait, bool early) {
    if (wait->kind == WAIT_FLAG) {
        const Flag *flag = core_flag(core, wait->flag);
        if (flag->sets > flag->passed) return early ? BLAME_EARLY : BLAME_CONSEQUENCE;
        return has_returned(core) ? BLAME_MISSING : BLAME_LATE;
    }
    if (wait->kind != WAIT_CROSS || own_set_is_held(core, wait->flag.id)) return BLAME_BYSTANDER;
    const Core *sender = missing_sender(core, wait->flag.id);
    return !sender || sender->finished ? BLAME_MISSING : BLAME_CYCLE;
}

static int list_blocked(Group *group, Blocked *list) {
    int count = 0;
    for (Core *core = group->cores; core < group->cores + group->core_count; core++) {
        for (cv_pipe pipe = 0; (int)pipe < PIPE_COUNT; pipe++) {
            Wait wait = core->wait;
            bool early = false;
            if (pipe != CV_PIPE_S) {
                if (!core->pipes[pipe].queue.count) continue;
                const Step *head = ring_at(&core->pipes[pipe].queue, 0, sizeof *head);
                wait = (Wait){WAIT_FLAG, head->signal.site, head->signal.flag, NULL};
                early = head->signal.early;
            } else if (has_returned(core)) {
                continue;
            }
            Blocked blocked = {core, wait, pipe, blame_of(core, &wait, early)};
            int at = count++;
            for (; at > 0 && list[at - 1].blame < blocked.blame; at--) list[at] = list[at - 1];
            list[at] = blocked;
        }
    }
    return count;
}

static void describe_wait(Text *text, const Blocked *blocked) {
    const Wait *wait = &blocked->wait;
    if (wait->kind == WAIT_FLAG) {
        const Flag *flag = core_flag(blocked->core, wait->flag);
        text_add(text, "waits for %s-to-%s flag %lld: wait %lld, after %lld set%s",
                 pipe_name(wait->flag.from), pipe_name(wait->flag.to), (long long)wait->flag.id,
                 (long long)flag->passed + 1, (long long)flag->passed, plural(flag->passed));
        if (flag->sets > flag->passed)
            text_add(text, " and with %lld more held up", (long long)(flag->sets - flag->passed));
    } else if (wait->kind == WAIT_CROSS) {
        const Counter *counter = &blocked->core->counters[wait->flag.id];
        text_add(
            text, "waits %s %s %lld: wait %lld, after %lld signal%s", wait->purpose ? "in" : "for",
            wait->purpose ? wait->purpose->name : "cross-core flag", (long long)wait->flag.id,
            (long long)counter->waits, (long long)counter->received, plural(counter->received));
    } else {
        text_add(text,
                 wait->kind == WAIT_QUEUE ? "waits for room in the queue of %s"
                                          : "waits for %s to finish",
                 pipe_name(wait->flag.from));
    }
}

static void explain_flag(Finding *finding, const Blocked *root) {
    const Flag *flag = core_flag(root->core, root->wait.flag);
    if (root->blame <= BLAME_EARLY) {
        text_add(&finding->message, "; its set, line %d, is queued behind another wait",
                 flag->last_set.line);
        text_add(&finding->hint,
                 "these pipes wait for each other: set one of the flags before the first wait");
        return;
    }
    text_add(&finding->message,
             root->blame == BLAME_MISSING ? "; the kernel returns without setting it%s"
                                          : "; the core stops before it sets it%s",
             flag->sets ? " again" : "");
    text_add(&finding->hint,
             "give each wait a set on the path taken; a flag that guards an empty slot "
             "is set once before the loop, and waited for once after it");
}

/* The lowest core of the launch that an all-core round lacks. */
static void explain_round(Finding *finding, const Core *core, int64_t id) {
    const Machine *machine = core->group->machine;
    if (machine->config.blocks > machine->config.live_blocks) {
        text_add(&finding->message, "; the chip runs only %lld of the %lld blocks at once",
                 (long long)machine->config.live_blocks, (long long)machine->config.blocks);
        text_add(&finding->hint, "launch at most %lld blocks, and loop over the work in each",
                 (long long)machine->config.live_blocks);
        return;
    }
    for (int64_t block = 0; block < machine->config.blocks; block++) {
        const Group *group = machine->blocks[block].group;
        for (int i = 0; i < core->group->core_count; i++) {
            if (core->group->cores[i].identity.side != core->identity.side ||
                (group && group->cores[i].counters[id].arrivals[CV_CROSS_ALL].count))
                continue;
            text_add(&finding->message, "; %s %s", core_name_of(machine, block, i).chars,
                     !group || group->cores[i].finished ? "has ended without joining it"
                                                        : "is blocked elsewhere");
            text_add(&finding->hint,
                     "every core must reach an all-core wait equally often, also one with no work");
            return;
        }
    }
}

static void explain_cross(Finding *finding, const Blocked *root) {
    int64_t id = root->wait.flag.id;
    cv_cross_mode mode = likely_mode(root->core, id);
    if (mode != CV_CROSS_SIDES && !root->core->counters[id].arrivals[mode].count) {
        text_add(&finding->message, "; this core has not signalled that flag itself");
        text_add(&finding->hint, "%s", root->wait.purpose->hint);
        return;
    }
    if (mode == CV_CROSS_ALL) {
        explain_round(finding, root->core, id);
        return;
    }
    const Core *sender = missing_sender(root->core, id);
    if (sender)
        text_add(&finding->message, "; %s, which would signal it, %s", core_name(sender).chars,
                 sender->finished ? "has ended" : "is blocked too");
    const Purpose *purpose = root->wait.purpose;
    if (root->blame == BLAME_CYCLE)
        text_add(&finding->hint,
                 "the cores wait for each other: each must signal a tile before it "
                 "waits for what is made from that tile%s%s",
                 purpose ? "; and " : "", purpose ? purpose->hint : "");
    else
        text_add(&finding->hint, "%s",
                 purpose ? purpose->hint
                         : "give each wait a set on every core that must signal it");
}

void report_deadlock(Group *group) {
    Blocked list[GROUP_CORES * PIPE_COUNT];
    int count = list_blocked(group, list);
    if (!count) return;
    const Blocked *root = &list[0];
    Finding *finding = filter_add(group->machine->config.filter, &group->findings,
                                  (FindingKey){CODE_DEADLOCK, SEVERITY_ERROR, 0, {root->wait.site}},
                                  (Origin){group->block, root->core->index, UINT64_MAX}, true);
    if (!finding) return;
    text_add(&finding->message, "%s, %s ", core_name(root->core).chars, pipe_name(root->pipe));
    describe_wait(&finding->message, root);
    if (root->wait.kind == WAIT_FLAG) explain_flag(finding, root);
    if (root->wait.kind == WAIT_CROSS) explain_cross(finding, root);
    Text detail = {0};
    for (int i = 0; i < count; i++) {
        text_clear(&detail);
        describe_wait(&detail, &list[i]);
        finding_add_site(finding, list[i].wait.site, core_name(list[i].core).chars, list[i].pipe,
                         "%s", text_string(&detail));
    }
    text_free(&detail);
}
