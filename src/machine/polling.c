/* Loops that poll GM: they must let the other cores run, and they order what follows them.
 *
 * A core that reads the same values from the same places over and over is spinning. Those reads are
 * then taken to poll, and it rests until the next phase.
 *
 * A poll that succeeded at once would look like any racing read. So small stores are kept on a
 * board, and a read that is not ordered after one gets the earlier value, as it may on the chip,
 * until it is known to poll. From then on it gets the new value, and what the store's pipe
 * knew. Another group's store shows only in the next phase, so nothing depends on the threads.
 */
#include "machine/board.h"

#include "base/math.h"
#include "base/system.h"
#include "machine/scalar.h"

enum {
    LONGEST_LAP = 256, /* reads in one pass of a loop */
    SPINS_TO_KNOW = 512,
    QUICK_RESTS = 128,
    HOPELESS_SHARE = 60 /* of the time limit */
};

/* ---- Which reads poll ---- */

/* One line may poll one place, and read data at another. */
static uint64_t poll_key(cv_site site, const void *address) {
    return (((uintptr_t)address * 0x9E3779B97F4A7C15 + (uintptr_t)site.file) * 0x9E3779B97F4A7C15 +
            2 * (uint64_t)site.line) |
           1;
}

static uint64_t *poll_place(Poller *poller, uint64_t key) {
    size_t at = (key * 0x9E3779B97F4A7C15 >> 40) % POLL_PLACES;
    while (poller->polls[at] && poller->polls[at] != key) at = (at + 1) % POLL_PLACES;
    return &poller->polls[at];
}

static bool is_poll(Poller *poller, uint64_t key) {
    return poller->poll_count && *poll_place(poller, key);
}

/* A poll that is forgotten only has to spin again. */
static void note_poll(Core *core, cv_site site, uint64_t key) {
    Poller *poller = &core->poller;
    if (is_poll(poller, key)) return;
    if (poller->poll_count % (POLL_PLACES * 3 / 4) == 0)
        memset(poller->polls, 0, sizeof poller->polls);
    poller->poll_count++;
    *poll_place(poller, key) = key;
    note_site(core, &core->group->machine->poll_sites, site);
}

static __attribute__((noinline)) void end_lap(Core *core, cv_site site, const void *address,
                                              uint64_t step) {
    Spin *spin = &core->poller.spin;
    bool repeats = spin->lap == spin->last_lap;
    spin->spins = repeats ? spin->spins + spin->lap_reads : 0;
    if (!repeats) spin->rested_at = spin->rests = 0, spin->first_step = step;
    spin->last_lap = spin->lap;
    spin->lap = spin->lap_reads = 0;
    bool is_quick = spin->rests < QUICK_RESTS && is_poll(&core->poller, poll_key(site, address));
    core->poller.must_rest = spin->spins >= spin->rested_at + (is_quick ? 2 : 2 * SPINS_TO_KNOW);
    if (core->poller.must_rest) core->attended_step = 0;
}

static inline uint64_t lap_with(uint64_t lap, uint64_t key) {
    return lap * 0x9E3779B97F4A7C15 + key;
}

/* A lap runs from one read of the anchor to the next. The anchor moves on, at doubling intervals,
 * until it lies in the loop. */
static inline void count_spin(Core *core, cv_site site, const void *address, uint64_t key,
                              uint64_t step) {
    Spin *spin = &core->poller.spin;
    spin->lap_reads++;
    if (key == spin->anchor)
        end_lap(core, site, address, step);
    else if (spin->lap_reads > spin->reach)
        *spin = (Spin){
            .anchor = key, .reach = min64(2 * spin->reach + 1, LONGEST_LAP), .first_step = step};
    spin->lap = lap_with(spin->lap, key);
    if (spin->spins < SPINS_TO_KNOW) return;
    core->poller.site = site;
    note_poll(core, site, poll_key(site, address));
}

static inline uint64_t scalar_key(const void *address, uint64_t bits) {
    return (uintptr_t)address + bits * 0xD6E8FEB86659FD93;
}

static void take_read(Core *core, const Work *work, const Access *access) {
    Poller *poller = &core->poller;
    Operand *operand = (Operand *)access->operand;
    /* The bytes first: a store is on the board before it is made. */
    copy_racing(poller->seen, operand->stream.at, (size_t)access->bytes.run_bytes);
    if (board_may_hold(core, operand->buffer, access->bytes.start, access->bytes.run_bytes))
        board_read(core, (BoardRead){work->site, work->pipe, work->step, operand->stream.at,
                                     access->bytes.run_bytes,
                                     is_poll(poller, poll_key(work->site, operand->stream.at))});
    /* A stream of other addresses is no loop, whatever it holds. */
    uint64_t key = (uintptr_t)operand->stream.at;
    if (poller->spin.reach && work->pipe == CV_PIPE_S)
        key = scalar_key(operand->stream.at, element_get(poller->seen, operand->dtype, 0));
    else if (poller->spin.reach)
        key += core->executor.compute->digest(poller->seen, access->bytes.run_bytes, 0);
    count_spin(core, work->site, operand->stream.at, key, core->step);
    operand->stream.at = poller->seen;
}

static bool is_small(const Work *work, const Access *access, int64_t most_bytes) {
    return !access->bytes.rank && access->bytes.run_bytes <= most_bytes && work_has(work, MAY_POLL);
}

static bool may_poll(const MachineConfig *config, const Work *work, const Access *read) {
    return is_small(work, read, POLLED_BYTES) &&
           !config->platform.tensors[read->operand->buffer - 1].constant;
}

static bool may_signal(const MachineConfig *config, const Work *work, const Access *store) {
    return config->follows_polls && is_small(work, store, SIGNAL_BYTES);
}

PollRole polling_role(const Core *core, const Work *work, Accesses accesses) {
    const MachineConfig *config = &core->group->machine->config;
    if (work->pipe == CV_PIPE_S) return MAY_POLL_OR_SIGNAL;
    FOR_EACH_ACCESS (access, accesses) {
        int32_t buffer = access->operand->buffer;
        if (buffer > config->platform.tensor_count) continue;
        if (access->kind == ACCESS_READ)
            return may_poll(config, work, access) ? MAY_POLL_OR_SIGNAL : LOADS_DATA;
        return may_signal(config, work, access) ? MAY_POLL_OR_SIGNAL : STORES_DATA;
    }
    return NO_POLL_ROLE;
}

void polling_note(Core *core, const Work *work, Accesses accesses) {
    const MachineConfig *config = &core->group->machine->config;
    FOR_EACH_ACCESS (access, accesses) {
        int32_t buffer = access->operand->buffer;
        bool is_tensor = buffer <= config->platform.tensor_count;
        if (!is_tensor && (work->pipe != CV_PIPE_S || access->kind == ACCESS_READ)) continue;
        if (is_tensor && work->pipe == CV_PIPE_S && is_atomic(access->kind)) {
            count_spin(core, work->site, access->operand->stream.at,
                       (uintptr_t)access->operand->stream.at ^
                           element_get(access->operand->stream.at, access->operand->dtype, 0) << 20,
                       core->step);
        } else if (access->kind == ACCESS_READ && may_poll(config, work, access)) {
            take_read(core, work, access);
            continue;
        } else {
            core->poller.spin = (Spin){0};
        }
        if (!is_tensor || access->kind == ACCESS_READ) continue;
        if (may_signal(config, work, access))
            outboxes_post(board_outboxes(core), core, work, access);
        core->poller.stored[work->pipe] = work->number;
    }
}

/* Any store ends a spin, and so does a read of a constant. */
static bool ends_spin(const Permit *permit) {
    return !permit->may_spin &&
           (permit->mode & SCALAR_WRITES || permit->work.operands->memory == CV_GM);
}

static bool ends_on_new_place(const Permit *permit) {
    const ScalarAccess *last = permit->end - 1;
    if (permit->is_even) return last->offset_bytes != permit->accesses->offset_bytes;
    for (const ScalarAccess *access = permit->accesses; access != last; access++)
        if (access->offset_bytes == last->offset_bytes) return false;
    return true;
}

/* Whether some line has made more reads than any lap has, and has not come back to the same place.
 */
static bool is_streaming(const ScalarBatch *batch) {
    for (const Permit *permit = batch->permits; permit; permit = permit->next_granted)
        if (permit->may_spin && permit->end - permit->accesses > LONGEST_LAP + 1 &&
            ends_on_new_place(permit))
            return true;
    return false;
}

static inline void note_scalar(Core *core, const Permit *permit, const ScalarAccess *access) {
    const uint8_t *address = permit->host + access->offset_bytes;
    if (permit->may_spin)
        count_spin(core, permit->site, address,
                   core->poller.spin.reach ? scalar_key(address, access->bits) : (uintptr_t)address,
                   access->step);
    else if (ends_spin(permit))
        core->poller.spin = (Spin){0};
}

void polling_note_scalars(Core *core, const ScalarBatch *batch) {
    if (batch->count == 1) return note_scalar(core, batch->permits, batch->permits->accesses);
    uint64_t first = batch->first_step, end = first;
    for (const Permit *permit = batch->permits; permit; permit = permit->next_granted) {
        uint64_t after = permit->end[-1].step + 1;
        if (permit->may_spin && after > end) end = after;
        if (ends_spin(permit) && after > first) first = after;
    }
    if (is_streaming(batch)) first = end;
    if (first != batch->first_step) core->poller.spin = (Spin){0};
    const ScalarTurn *turns = first < end ? scalar_turns(batch) : NULL;
    for (uint64_t step = first; step < end; step++)
        note_scalar(core, turns[step - batch->first_step].permit,
                    turns[step - batch->first_step].access);
}

/* ---- Resting ---- */

void polling_rest(Core *core) {
    Spin *spin = &core->poller.spin;
    core->poller.must_rest = false;
    spin->rested_at = spin->spins;
    uint32_t computed = core->pipes[CV_PIPE_V].issued + core->pipes[CV_PIPE_M].issued;
    spin->only_reads = spin->rests++ > 2 && computed == spin->computed;
    spin->computed = computed;
    core_wait(core, (Wait){.kind = WAIT_POLL,
                           .site = core->poller.site.file ? core->poller.site : core->state.site});
}

/* It has seen the store already, so it rests until the phase in which it may. */
void core_has_polled(Core *core, cv_site site, const uint8_t *address, int64_t bytes) {
    note_poll(core, site, poll_key(site, address));
    BoardRead read = {site, CV_PIPE_S, core->step, address, min64(bytes, SIGNAL_BYTES), true};
    if (!board_read(core, read)) return;
    core_wait(core, (Wait){.kind = WAIT_POLL, .site = site});
    board_read(core, read);
}

/* Declares `core`. */
#define FOR_EACH_POLLER(machine)                                                                   \
    for (int64_t block_ = 0; block_ < (machine)->next_block; block_++)                             \
        for (Group *group_ = (machine)->blocks[block_].group; group_; group_ = NULL)               \
            for (Core *core = group_->cores; core < group_->cores + group_->core_count; core++)    \
                if (core->wait.kind == WAIT_POLL)

/* A loop may count its laps and end by itself, so only time can tell. One long phase counts as one
 * tick, since a core may have worked in it. */
bool polling_goes_on(Machine *machine) {
    bool any = false, only_reads = true;
    FOR_EACH_POLLER (machine) any = true, only_reads &= core->poller.spin.only_reads;
    int64_t now = machine->ticks, seconds = ceil_div(machine->config.limit_seconds, HOPELESS_SHARE);
    machine->idle_ticks = only_reads ? machine->idle_ticks + (now > machine->polled_at) : 0;
    machine->polled_at = now;
    if (!any || machine->any_stopped) return false;
    if (!seconds || machine->idle_ticks < seconds * TICKS_A_SECOND) return true;
    FOR_EACH_POLLER (machine) {
        fault_set(&core->fault, CODE_LIMIT,
                  "for %lld second%s every core has only polled GM that no core is left to change",
                  (long long)seconds, plural(seconds));
        fault_hint(&core->fault, "check the value and the address, and that the chip runs the "
                                 "storing block at the same time; "
                                 "if the loop ends by itself, give a higher --limit");
        report_fault(core, core->wait.site, CV_PIPE_S, core->step, "");
    }
    machine->any_stopped = true;
    return false;
}

static bool is_among(const Sites *sites, cv_site site) {
    for (size_t i = 0; i < sites->count; i++)
        if (sites_equal(sites->items[i], site)) return true;
    return false;
}

/* The reads of a poll race with its signals by design. */
static bool is_real_race(Finding *finding, void *context) {
    const Machine *machine = context;
    if (!finding->reader.file) return true;
    if (is_among(&machine->poll_sites, finding->reader) &&
        is_among(&machine->signal_sites, finding->writer))
        return false;
    text_add(&finding->hint,
             "; if a poll is meant to order them, store its signal after a wait for the first "
             "one's pipe, in at most %d bytes",
             SIGNAL_BYTES);
    return true;
}

void polling_end(Machine *machine) {
    if (machine->poll_sites.count) findings_keep(machine->findings, is_real_race, machine);
    VEC_FREE(&machine->poll_sites);
    VEC_FREE(&machine->signal_sites);
    board_free(machine->board);
}
