/* Keeps each step that a pipe takes. */
#include "timing/timeline.h"

#include "base/math.h"
#include "base/system.h"

enum { KNOWN_SPOTS = 1024, NODES_A_COUNT = 1024 };

typedef struct Recorder {
    /* Of the running function: */
    int64_t pointer_bytes;
    size_t first_span;
    int uncounted_nodes;
    size_t lengths[BLOCK_LANES]; /* of the lanes of its last block */
    struct {
        Spot spot;
        uint32_t number;
    } known[KNOWN_SPOTS];
} Recorder;

static Timeline *timeline_of(const Group *group) { return group->machine->config.timeline; }
static BlockLanes *lanes_of(const Group *group) {
    return &timeline_of(group)->blocks[group->block];
}

Timeline *timeline_new(const MachineConfig *config) {
    Timeline *timeline = calloc(1, sizeof *timeline);
    if (!timeline) return NULL;
    timeline->config = *config;
    timeline->rates = config->platform.architecture->rates;
    timeline->blocks = calloc((size_t)config->blocks, sizeof(BlockLanes));
    pthread_mutex_init(&timeline->lock, NULL);
    if (timeline->blocks) return timeline;
    free(timeline);
    return NULL;
}

void timeline_free(Timeline *timeline) {
    if (!timeline) return;
    for (int64_t block = 0; block < timeline->config.blocks; block++) {
        for (int lane = 0; lane < BLOCK_LANES; lane++)
            VEC_FREE(&timeline->blocks[block].lanes[lane]);
        VEC_FREE(&timeline->blocks[block].spans);
    }
    VEC_FREE(&timeline->senders);
    VEC_FREE(&timeline->round_ends);
    VEC_FREE(&timeline->allocations);
    VEC_FREE(&timeline->spots);
    free(timeline->blocks);
    free(timeline);
}

/* ---- Spots ---- */

static bool alike(const Spot *a, const Spot *b) {
    return a->site.line == b->site.line && a->kind == b->kind && a->side == b->side &&
           a->pipe == b->pipe && a->name == b->name;
}

static uint32_t find_spot(Timeline *timeline, const Spot *spot) {
    mutex_take(&timeline->lock);
    size_t number = 0;
    while (number < timeline->spots.count &&
           !(alike(&timeline->spots.items[number], spot) &&
             !strcmp(timeline->spots.items[number].site.file, spot->site.file)))
        number++;
    if (number == timeline->spots.count) {
        Spot *added = VEC_PUSH(&timeline->spots);
        if (added) *added = *spot;
        if (!added) timeline->out_of_memory = true;
    }
    mutex_give(&timeline->lock);
    return (uint32_t)number;
}

static uint32_t spot_of(const Core *core, Recorder *recorder, const Taken *taken) {
    static const char *const names[] = {[TOOK_SET] = "set",
                                        [TOOK_BARRIER] = "barrier",
                                        [TOOK_FLAG] = "wait",
                                        [TOOK_CROSS_FLAG] = "cross-core wait",
                                        [TOOK_LOCK] = "buffer lock",
                                        [TOOK_DRAIN] = "wait for a pipe",
                                        [TOOK_LETTER] = "Matmul's message",
                                        [TOOK_UNIT] = "unit flag",
                                        [TOOK_POLL] = "poll"};
    Spot spot = {{taken->site.file ? taken->site.file : "", taken->site.line},
                 taken->event ? taken->event->work->name : names[taken->kind],
                 taken->kind,
                 core->identity.side,
                 taken->pipe};
    uint64_t key = (uintptr_t)spot.site.file + (uintptr_t)spot.name +
                   ((uint64_t)spot.site.line * 16 + spot.pipe + (uint64_t)spot.side * 8) * 65599;
    size_t place = (key * 0x9E3779B97F4A7C15 >> 40) % KNOWN_SPOTS;
    const Spot *known = &recorder->known[place].spot;
    if (known->site.file != spot.site.file || !alike(known, &spot)) {
        recorder->known[place].spot = spot;
        recorder->known[place].number = find_spot(timeline_of(core->group), &spot);
    }
    return recorder->known[place].number;
}

/* ---- Accesses to GM ---- */

static void add_spans(const Core *core, Recorder *recorder, const Access *access) {
    BlockLanes *block = lanes_of(core->group);
    const Operand *operand = access->operand;
    Footprint outer = access->bytes;
    Span span = {operand->buffer <= core->state.platform->tensor_count ? operand->buffer : 0,
                 access->kind != ACCESS_READ, operand->bypasses_l2, .run_bytes = outer.run_bytes,
                 .runs = outer.rank ? outer.strides[0] : (Stride){1, 0}};
    if (outer.rank)
        memmove(outer.strides, outer.strides + 1, (size_t)--outer.rank * sizeof(Stride));
    if (!recorder->first_span) recorder->first_span = block->spans.count + 1;
    for (RunCursor run = runs_of(&outer); runs_next(&run);) {
        Span *added = VEC_PUSH(&block->spans);
        if (!added) return (void)(timeline_of(core->group)->out_of_memory = true);
        span.start = run.start;
        *added = span;
        recorder->uncounted_nodes++;
    }
}

static bool has_stopped(const Timeline *timeline) {
    return timeline->out_of_memory || timeline_is_too_long(timeline);
}

static void starting(Core *core, int slot, const Event *event) {
    Recorder *recorder = core->group->observed[slot];
    if (event->work->pipe == CV_PIPE_S || has_stopped(timeline_of(core->group))) return;
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        if (access->operand->memory == CV_GM) add_spans(core, recorder, access);
        if (event->midway && !access->operand->by_register)
            recorder->pointer_bytes += footprint_bytes(&access->bytes);
    }
}

/* ---- Steps ---- */

/* The chip would have gone round the loop only until the store came, so those laps take no time. */
static void forget_laps(Core *core) {
    Spin *spin = &core->poller.spin;
    BlockLanes *block = lanes_of(core->group);
    if (!spin->rests && !spin->spins) return;
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++) {
        Lane *lane = &block->lanes[core->index * PIPE_COUNT + pipe];
        for (size_t i = lane->count; i-- && lane->items[i].step > spin->first_step;) {
            Node *node = &lane->items[i];
            node->is_lap = true;
            if (node->kind != TOOK_POLL) node->cycles = node->latency = 0;
            if (node->kind == TOOK_WORK) node->first_span = 0;
        }
    }
    block->lap_steps[core->index] += (uint32_t)(core->step - spin->first_step);
    spin->first_step = core->step;
}

static double wait_latency(const Rates *rates, const Taken *taken) {
    if (taken->from.pipe == CV_PIPE_ALL || taken->kind == TOOK_POLL) return rates->round_cycles;
    bool is_from_afar = taken->kind == TOOK_CROSS_FLAG || taken->kind == TOOK_LETTER;
    return is_from_afar ? rates->cross_flag_cycles : rates->flag_cycles;
}

static void count_nodes(Timeline *timeline, Recorder *recorder) {
    timeline->node_count += recorder->uncounted_nodes;
    recorder->uncounted_nodes = 0;
}

static void took(Core *core, int slot, const Taken *taken) {
    Timeline *timeline = timeline_of(core->group);
    Recorder *recorder = core->group->observed[slot];
    BlockLanes *block = lanes_of(core->group);
    if (has_stopped(timeline)) return;
    if (taken->kind == TOOK_POLL) forget_laps(core);
    Node *node = VEC_PUSH(&block->lanes[core->index * PIPE_COUNT + (int)taken->pipe]);
    if (!node) return (void)(timeline->out_of_memory = true);
    __builtin_prefetch(node + 4, 1); /* the host does not follow so many lanes */
    *node = (Node){spot_of(core, recorder, taken), (uint32_t)taken->step, taken->kind,
                   .is_idle = taken->is_idle};
    if (taken->event) {
        const Event *event = taken->event;
        Cost cost =
            event->work->family->cost(&(Timed){event->work, timeline->rates, event_accesses(event),
                                               core->executor.tally, recorder->pointer_bytes});
        node->cycles = (float)cost.cycles, node->latency = (float)cost.latency;
        node->first_span = recorder->first_span;
        if (node->first_span) block->spans.items[block->spans.count - 1].is_last = true;
        recorder->pointer_bytes = 0, recorder->first_span = 0;
    } else if (is_wait(node)) {
        node->from = taken->from;
        node->latency = (float)wait_latency(timeline->rates, taken);
    }
    if (++recorder->uncounted_nodes >= NODES_A_COUNT) count_nodes(timeline, recorder);
}

static void joins_round(Machine *machine, int slot, Stamp set) {
    (void)slot;
    Timeline *timeline = machine->config.timeline;
    Stamp *added = VEC_PUSH(&timeline->senders);
    if (!added ||
        (timeline->round_ends.count < machine->rounds && !VEC_PUSH(&timeline->round_ends)))
        return (void)(timeline->out_of_memory = true);
    *added = set;
    timeline->round_ends.items[timeline->round_ends.count - 1] = timeline->senders.count;
}

static void note_allocations(Timeline *timeline, const Group *group) {
    timeline->allocations.count = 0;
    for (const Core *core = group->cores; core < group->cores + group->core_count; core++) {
        for (size_t i = 0; i < core->state.buffers.count; i++) {
            const Buffer *buffer = &core->state.buffers.items[i];
            bool is_own = (buffer->memory == CV_UB) == (core->identity.side == SIDE_VECTOR);
            if (buffer->memory == CV_GM || buffer->whole || !is_own) continue;
            OwnedBuffer *added = VEC_PUSH(&timeline->allocations);
            if (added) *added = (OwnedBuffer){*buffer, core->index};
        }
    }
}

static void group_rests(Group *group, int slot) {
    Recorder *recorder = group->observed[slot];
    count_nodes(timeline_of(group), recorder);
    for (int i = 0; i < BLOCK_LANES; i++) recorder->lengths[i] = lanes_of(group)->lanes[i].count;
    if (!group->block) note_allocations(timeline_of(group), group);
}

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = calloc(1, sizeof(Recorder));
    Recorder *recorder = group->observed[slot];
    if (!recorder) return false;
    memset(recorder, 0, offsetof(Recorder, lengths));
    /* Blocks are mostly alike, and a lane that grows by doubling touches twice its pages. */
    for (int i = 0; i < BLOCK_LANES; i++) {
        Lane *lane = &lanes_of(group)->lanes[i];
        vec_reserve(&lane->items, &lane->capacity, recorder->lengths[i], sizeof(Node));
    }
    return true;
}

static void machine_ends(Machine *machine, int slot) {
    (void)slot;
    machine->config.timeline->is_whole =
        machine->ran_to_end && !has_stopped(machine->config.timeline);
}

const Observer timeline_recorder = {.group_begins = group_begins,
                                    .choose_hooks = only_for_gm,
                                    .starting = starting,
                                    .picking = picks_as_span,
                                    .took = took,
                                    .joins_round = joins_round,
                                    .group_rests = group_rests,
                                    .machine_ends = machine_ends,
                                    .free_group = free};
