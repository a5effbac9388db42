/* L2 is a queue of lines: one is there until a whole capacity has been put in after it, and a hit
 * in the older half puts it in again. That is close to least-recently-used, and needs no search. A
 * written line goes to memory only when it is pushed out.
 *
 * Each bandwidth serves transfers one after another, at its full speed. So it adds nothing while it
 * has room, and when it is full every core waits its share.
 *
 * A line serves one core at a time. Cores that load the same bytes in the same pass of one line of
 * source are taken to stay in step, since the first must wait for memory and the rest catch up.
 */
#include "timing/memory.h"

#include "base/math.h"
#include "isa/cost.h"

enum { LINE_BYTES = 512, EPOCH_LINES = 256, KEPT_SPANS = 1 << 12 };

/* A span whose lines were all put in at `oldest` or later. */
typedef struct KeptSpan {
    Span span;
    uint64_t oldest;
} KeptSpan;

struct SharedMemory {
    Timeline *timeline;
    uint64_t now, capacity; /* in lines: all that have been put in, and those that fit */
    double l2_free_at[2], memory_free_at; /* the first for reads, and then for writes */
    uint32_t *dirty;                      /* the written lines of each epoch that is still in L2 */
    uint32_t *dirty_now;
    size_t epochs;
    double owed_lines; /* that have been pushed out, and must be written */
    KeptSpan kept[KEPT_SPANS];
    uint64_t *lines[]; /* by tensor and line: twice the time it was put in, and 1 if it is dirty */
};

/* ---- Cores in step ---- */

enum { MOST_LOADERS = 192, CROWD_SLOTS = 512 };

typedef struct Load {
    uint32_t spot;
    Span *span;
} Load;

/* The loads of one core that are still to come, by spot and then in order. */
typedef struct Loader {
    const Load *next, *end;
} Loader;

static uint64_t hash_of(const Span *span) {
    uint64_t key = (uint64_t)span->start * 64 + (uint64_t)span->tensor * 2 + span->writes;
    return key * 0x9E3779B97F4A7C15 >> 40;
}

static bool is_load(const Node *node) { return node->kind == TOOK_WORK && node->first_span; }

/* `places` has room for a number for each spot, and one more. False if there is no memory. */
static bool list_loads(Loader *loader, const Timeline *timeline, const BlockLanes *block,
                       const Lane *lane, size_t *places) {
    size_t spots = timeline->spots.count;
    memset(places, 0, (spots + 1) * sizeof *places);
    for (const Node *node = lane->items; node < lane->items + lane->count; node++)
        places[node->spot + 1] += is_load(node);
    for (size_t spot = 0; spot < spots; spot++) places[spot + 1] += places[spot];
    Load *loads = malloc((places[spots] + 1) * sizeof *loads);
    if (!loads) return false;
    *loader = (Loader){loads, loads + places[spots]};
    for (const Node *node = lane->items; node < lane->items + lane->count; node++)
        if (is_load(node))
            loads[places[node->spot]++] =
                (Load){node->spot, &block->spans.items[node->first_span - 1]};
    return true;
}

/* Compares the next load of each core at that spot. Gives whether there was one. */
static bool count_next_readers(Loader *loaders, int count, uint32_t spot) {
    Span *loads[MOST_LOADERS];
    uint8_t first_of[MOST_LOADERS], firsts[CROWD_SLOTS] = {0}; /* among the loads, from 1 */
    int kept = 0;
    for (Loader *loader = loaders; loader < loaders + count; loader++) {
        if (loader->next == loader->end || loader->next->spot != spot) continue;
        Span *load = loads[kept] = loader->next++->span;
        uint64_t slot = hash_of(load) % CROWD_SLOTS;
        for (; firsts[slot]; slot = (slot + 1) % CROWD_SLOTS) {
            const Span *known = loads[firsts[slot] - 1];
            if (load->tensor && known->tensor == load->tensor && known->start == load->start) break;
        }
        if (!firsts[slot]) firsts[slot] = (uint8_t)(kept + 1);
        first_of[kept++] = firsts[slot];
        loads[firsts[slot] - 1]->readers++;
    }
    for (int i = 0; i < kept; i++) loads[i]->readers = loads[first_of[i] - 1]->readers;
    return kept;
}

static bool count_readers_of_wave(const Timeline *timeline, int64_t first, int64_t end,
                                  size_t *places) {
    Loader loaders[MOST_LOADERS];
    const Load *lists[MOST_LOADERS];
    int count = 0;
    bool good = true;
    for (const BlockLanes *block = timeline->blocks + first; block < timeline->blocks + end;
         block++) {
        for (int core = 0; core < GROUP_CORES && count < MOST_LOADERS && good; core++) {
            const Lane *lane = &block->lanes[core * PIPE_COUNT + CV_PIPE_MTE2];
            if (!lane->count) continue;
            good = list_loads(&loaders[count], timeline, block, lane, places);
            if (good) lists[count] = loaders[count].next, count++;
        }
    }
    for (uint32_t spot = 0; spot < timeline->spots.count; spot++)
        while (count_next_readers(loaders, count, spot)) continue;
    while (count--) free((Load *)lists[count]);
    return good;
}

/* The blocks run in waves, each of which fills the chip. False if there is no memory. */
static bool count_readers(const Timeline *timeline) {
    int64_t blocks = timeline->config.blocks, wave = timeline->config.live_blocks;
    size_t *places = malloc((timeline->spots.count + 1) * sizeof *places);
    bool good = places;
    for (int64_t first = 0; first < blocks && good; first += wave)
        good = count_readers_of_wave(timeline, first, min64(first + wave, blocks), places);
    free(places);
    return good;
}

/* ---- L2 ---- */

SharedMemory *shared_memory_new(Timeline *timeline) {
    const Platform *platform = &timeline->config.platform;
    SharedMemory *memory = calloc(
        1, sizeof *memory + (size_t)(platform_tensors_in_use(platform) + 1) * sizeof(void *));
    if (!memory || !count_readers(timeline)) return free(memory), NULL;
    memory->timeline = timeline;
    memory->epochs =
        (size_t)((double)platform->architecture->l2_bytes * timeline->rates->usable_l2_share) /
        LINE_BYTES / EPOCH_LINES;
    memory->capacity = memory->epochs * EPOCH_LINES;
    memory->now = 2 * memory->capacity;
    memory->dirty_now = memory->dirty = calloc(memory->epochs, sizeof *memory->dirty);
    if (memory->dirty) return memory;
    free(memory);
    return NULL;
}

void shared_memory_free(SharedMemory *memory) {
    if (!memory) return;
    for (int32_t i = 0; i <= platform_tensors_in_use(&memory->timeline->config.platform); i++)
        free(memory->lines[i]);
    free(memory->dirty);
    free(memory);
}

static uint32_t *dirty_at(SharedMemory *memory, uint64_t time) {
    return &memory->dirty[time / EPOCH_LINES % memory->epochs];
}

static void put_in(SharedMemory *memory, uint64_t *line, bool is_dirty) {
    if (++memory->now % EPOCH_LINES == 0) {
        memory->dirty_now = dirty_at(memory, memory->now);
        memory->owed_lines += *memory->dirty_now;
        *memory->dirty_now = 0;
    }
    *memory->dirty_now += is_dirty;
    *line = 2 * memory->now + is_dirty;
}

/* Gives whether the line was there. */
static bool use_line(SharedMemory *memory, uint64_t *line, const Span *span) {
    uint64_t age = memory->now - *line / 2;
    bool is_there = age < memory->capacity - EPOCH_LINES, is_dirty = is_there && *line % 2;
    if (span->bypasses || (age < memory->capacity / 2 && (is_dirty || !span->writes)))
        return is_there;
    if (is_dirty) --*dirty_at(memory, *line / 2);
    put_in(memory, line, is_dirty || span->writes);
    return is_there;
}

static bool is_surely_recent(const SharedMemory *memory, const KeptSpan *kept, const Span *span) {
    const Span *known = &kept->span;
    return memory->now - kept->oldest < memory->capacity / 2 && known->start == span->start &&
           known->tensor == span->tensor && known->writes == span->writes &&
           known->run_bytes == span->run_bytes &&
           !memcmp(&known->runs, &span->runs, sizeof(Stride));
}

/* Gives the bytes that must come from memory or go to it now, or -1 if the host has no memory. */
static double use_span(SharedMemory *memory, const Span *span) {
    KeptSpan *kept = &memory->kept[hash_of(span) % KEPT_SPANS];
    if (!span->tensor || is_surely_recent(memory, kept, span)) return 0;
    const Buffer *tensor = &memory->timeline->config.platform.tensors[span->tensor - 1];
    uint64_t **lines = &memory->lines[span->tensor];
    if (!*lines)
        *lines =
            calloc((size_t)(tensor->bytes + tensor->spare_bytes) / LINE_BYTES + 1, sizeof **lines);
    if (!*lines) return -1;
    int64_t missed = 0, used = 0;
    uint64_t oldest = UINT64_MAX;
    for (int64_t run = 0, next = 0; run < span->runs.count; run++) {
        int64_t start = span->start + run * span->runs.pitch_bytes;
        for (next = max64(next, start / LINE_BYTES); next * LINE_BYTES < start + span->run_bytes;
             next++) {
            missed += !use_line(memory, *lines + next, span);
            used++;
            if ((*lines)[next] / 2 < oldest) oldest = (*lines)[next] / 2;
        }
    }
    if (span->bypasses)
        return (double)(span->run_bytes * span->runs.count) *
               (span->writes ? 1 : (double)missed / (double)used);
    *kept = (KeptSpan){*span, oldest};
    return span->writes ? 0 : (double)missed * LINE_BYTES;
}

/* ---- Bandwidth ---- */

static void hold_for(Node *node, Brake brake, double cycles) {
    if (cycles > node->cycles) node->cycles = (float)cycles, node->brake = brake;
}

static void queue_for(double *free_at, Node *node, Brake brake, double cycles) {
    if (!cycles) return;
    *free_at = max_real(*free_at, node->start) + cycles;
    hold_for(node, brake, *free_at - node->start);
}

bool shared_memory_serve(SharedMemory *memory, Node *node, const Span *spans) {
    const Rates *rates = memory->timeline->rates;
    Traffic *traffic = &memory->timeline->traffic;
    double all_bytes = 0, far_bytes = 0, lines = 0;
    for (const Span *span = spans;; span++) {
        double bytes = (double)(span->run_bytes * span->runs.count), far = use_span(memory, span);
        if (far < 0) return false;
        double factor = ragged_factor(rates, span->start, span->run_bytes, span->runs.pitch_bytes);
        all_bytes += bytes * factor, far_bytes += far * factor;
        lines += (double)(ceil_div(span->run_bytes, LINE_BYTES) * span->runs.count);
        *(span->writes ? &traffic->written_bytes : &traffic->read_bytes) += bytes;
        if (!span->writes) traffic->hit_bytes += bytes - far;
        if (span->is_last) break;
    }
    if (far_bytes) node->latency += (float)rates->miss_latency;
    hold_for(node, BRAKE_NONE, far_bytes / LINE_BYTES * rates->miss_line_cycles);
    bool is_cube = memory->timeline->spots.items[node->spot].side == SIDE_CUBE;
    hold_for(node, BRAKE_TURNS,
             lines * spans->readers *
                 (is_cube ? rates->cube_turn_cycles : rates->vector_turn_cycles));
    queue_for(&memory->l2_free_at[spans->writes], node, BRAKE_L2,
              all_bytes / rates->l2_bytes_per_cycle);
    queue_for(&memory->memory_free_at, node, BRAKE_MEMORY,
              (far_bytes ? rates->memory_start_cycles : 0) +
                  far_bytes / rates->memory_bytes_per_cycle +
                  memory->owed_lines * LINE_BYTES / rates->write_back_bytes_per_cycle);
    memory->owed_lines = 0;
    return true;
}
