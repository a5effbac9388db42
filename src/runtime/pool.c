/* What TPipe and TBufPool hand out: ranges of memory, flag ids and lock ids. */
#include "runtime/queues.h"

#include "base/math.h"

#include <stdio.h>

enum { PRESET_FLAGS = 3, RESERVED_LOCKS = 4 };

void runtime_misuse(Runtime *runtime, cv_site site, const char *hint, const char *format, ...) {
    Fault *fault = core_fault(runtime->core);
    fault_set(fault, CODE_QUEUE_MISUSE, "%s", "");
    va_list args;
    va_start(args, format);
    text_add_v(&fault->message, format, args);
    va_end(args);
    fault_hint(fault, "%s", hint);
    core_stop(runtime->core, site);
}

static const struct {
    const char *name;
    cv_memory memory;
} positions[] = {
    {"GM", CV_GM},     {"A1", CV_L1},      {"A2", CV_L0A},  {"B1", CV_L1},   {"B2", CV_L0B},
    {"C1", CV_L1},     {"C2", CV_BT},      {"CO1", CV_L0C}, {"CO2", CV_GM},  {"VECIN", CV_UB},
    {"VECOUT", CV_UB}, {"VECCALC", CV_UB}, {"SPM", CV_GM},  {"TSCM", CV_L1}, {"C2PIPE2GM", CV_FB},
};

cv_memory position_memory(cv_position position) {
    return (unsigned)position < COUNT_OF(positions) ? positions[position].memory : CV_GM;
}

const char *position_name(cv_position position) {
    return (unsigned)position < COUNT_OF(positions) ? positions[position].name
                                                    : "an unknown position";
}

/* ---- Buffers ---- */

static void give_name(Allocation *request, char spare[NAME_BYTES]) {
    if (!request->name) request->name = line_name(request->site);
    if (request->name) return;
    snprintf(spare, NAME_BYTES, "the buffer of line %d", request->site.line);
    request->name = spare;
}

cv_ref runtime_place(Runtime *runtime, Allocation request, int64_t address) {
    CoreState *state = core_state(runtime->core);
    int32_t known = core_find_placed(state, &request, address);
    if (known) return core_ref_to(state, known, request.dtype);
    core_end_batch(runtime->core);
    char name[NAME_BYTES];
    give_name(&request, name);
    cv_ref first;
    if (!core_place(state, &request, address, &first, core_fault(runtime->core)))
        core_stop(runtime->core, request.site);
    return first;
}

cv_ref whole_memory(Runtime *runtime, cv_memory memory) {
    CoreState *state = core_state(runtime->core);
    if (runtime->wholes[memory]) return core_ref_to(state, runtime->wholes[memory], CV_UINT8);
    Allocation request = {memory_name(memory),
                          memory,
                          CV_UINT8,
                          state->platform->architecture->capacity_bytes[memory],
                          1,
                          {0}};
    bool aliased = state->aliased;
    cv_ref ref = runtime_place(runtime, request, 0);
    state->aliased = aliased;
    state->buffers.items[ref.buffer - state->platform->tensor_count - 1].whole = true;
    runtime->wholes[memory] = ref.buffer;
    return ref;
}

/* Of the buffers that hold the address, the one that reaches furthest; or 0. */
static int32_t buffer_around(const CoreState *state, cv_memory memory, int64_t address) {
    int32_t found = 0;
    int64_t end = address;
    for (size_t i = 0; i < state->buffers.count; i++) {
        const Buffer *buffer = &state->buffers.items[i];
        if (buffer->address > address || buffer->address + buffer->bytes <= end ||
            buffer->memory != memory || buffer->whole)
            continue;
        end = buffer->address + buffer->bytes;
        found = state->platform->tensor_count + 1 + (int32_t)i;
    }
    return found;
}

cv_ref local_ref(Runtime *runtime, cv_memory memory, int64_t address, cv_dtype dtype) {
    const CoreState *state = core_state(runtime->core);
    int32_t number = buffer_around(state, memory, address);
    if (!number) number = whole_memory(runtime, memory).buffer;
    return ref_moved_bytes(core_ref_to(state, number, dtype),
                           address - core_buffer(state, number)->address);
}

static Pool *find_pool(Runtime *runtime, cv_site site, cv_pool pool) {
    Queues *queues = runtime->queues;
    if (pool.index < 1 || pool.index > queues->pool_count ||
        queues->pools[pool.index - 1].serial != pool.serial)
        runtime_misuse(runtime, site, "call InitBufPool first, and again after the pipe's Reset",
                       "this pool has no memory");
    queues->pools[pool.index - 1].last_use = ++queues->pool_uses;
    return &queues->pools[pool.index - 1];
}

/* The address of the request's slots, each of `elements` bytes. */
static int64_t reserve(Runtime *runtime, cv_pool from, const Allocation *request) {
    Fault *fault = core_fault(runtime->core);
    int64_t address = 0;
    if (!from.index) {
        if (core_reserve(core_state(runtime->core), request, request->elements, false, &address,
                         fault))
            return address;
        core_stop(runtime->core, request->site);
    }
    Pool *pool = find_pool(runtime, request->site, from);
    if (pool->memory != request->memory)
        runtime_misuse(runtime, request->site, "take it from a pool in its own memory",
                       "%s is in %s, and its pool in %s", request->name,
                       memory_name(request->memory), memory_name(pool->memory));
    address = pool->next_bytes;
    pool->next_bytes += request->slots * request->elements;
    if (pool->next_bytes <= pool->end_bytes) return address;
    fault_set(fault, CODE_CAPACITY, "%s takes the pool of line %d over its %lld bytes by %lld",
              request->name, pool->site.line, (long long)(pool->end_bytes - pool->start_bytes),
              (long long)(pool->next_bytes - pool->end_bytes));
    fault_hint(fault, "enlarge the pool, or reset it before it is divided again");
    core_stop(runtime->core, request->site);
}

static int64_t whole_blocks(Runtime *runtime, cv_site site, int64_t bytes) {
    if (bytes >= 0 && bytes <= UINT32_MAX) return round_up(bytes, BLOCK_BYTES);
    fault_set(core_fault(runtime->core), CODE_INVALID_ARGUMENT, "a buffer cannot have %lld bytes",
              (long long)bytes);
    core_stop(runtime->core, site);
}

void pool_admit(Runtime *runtime, cv_pool pool, Allocation *request, char name[NAME_BYTES]) {
    give_name(request, name);
    request->elements = whole_blocks(runtime, request->site, request->elements);
    if (request->slots < 1 || request->slots > PIPE_BUFFERS)
        runtime_misuse(runtime, request->site, "give it one buffer, or two for double buffering",
                       "%s cannot have %lld buffers", request->name, (long long)request->slots);
    Pool *own = pool.index ? find_pool(runtime, request->site, pool) : NULL;
    if (own && (own->buffers += request->slots) > own->most_buffers && own->most_buffers)
        runtime_misuse(
            runtime, request->site, "raise bufIDSize, the pool's second template argument",
            "%s takes the pool of line %d to %lld buffers, and it can hold %lld", request->name,
            own->site.line, (long long)own->buffers, (long long)own->most_buffers);
    if (!pool.index && (runtime->queues->pipe_buffers += (int32_t)request->slots) > PIPE_BUFFERS)
        runtime_misuse(runtime, request->site,
                       "divide one TBuf with GetWithOffset, or use a TBufPool",
                       "%s takes the pipe to %d buffers, and it can hold %d", request->name,
                       runtime->queues->pipe_buffers, PIPE_BUFFERS);
}

cv_ref pool_take(Runtime *runtime, cv_pool pool, Allocation request) {
    char name[NAME_BYTES];
    pool_admit(runtime, pool, &request, name);
    return runtime_place(runtime, request, reserve(runtime, pool, &request));
}

cv_pool pool_new(Runtime *runtime, cv_site site, cv_pool parent, cv_position position,
                 int64_t bytes, cv_pool shared, int64_t most_buffers) {
    Queues *queues = runtime->queues;
    bytes = whole_blocks(runtime, site, bytes);
    Allocation request = {"a pool", position_memory(position), CV_UINT8, bytes, 1, site};
    const Pool *under = shared.index ? find_pool(runtime, site, shared) : NULL;
    if (under && (under->memory != request.memory || bytes > under->end_bytes - under->start_bytes))
        runtime_misuse(runtime, site, "share a pool of the same memory that is at least as large",
                       "a pool of %lld bytes in %s cannot share one of %lld in %s",
                       (long long)bytes, memory_name(request.memory),
                       (long long)(under->end_bytes - under->start_bytes),
                       memory_name(under->memory));
    int64_t start = under ? under->start_bytes : reserve(runtime, parent, &request);
    /* A loop may make pools without end, so the one that has gone unused the longest gives way. */
    bool is_full = queues->pool_count == MOST_POOLS;
    int32_t index = is_full ? 0 : queues->pool_count++;
    for (int32_t i = 1; is_full && i < MOST_POOLS; i++)
        if (queues->pools[i].last_use < queues->pools[index].last_use) index = i;
    queues->pools[index] = (Pool){site,
                                  request.memory,
                                  start,
                                  start,
                                  start + bytes,
                                  .most_buffers = most_buffers,
                                  .serial = ++queues->serials,
                                  .last_use = ++queues->pool_uses};
    return (cv_pool){index + 1, queues->serials};
}

void pool_rewind(Runtime *runtime, cv_site site, cv_pool pool, bool drain) {
    Queues *queues = runtime->queues;
    Pool *own = pool.index ? find_pool(runtime, site, pool) : NULL;
    for (Queue *queue = queues->queues; queue < queues->queues + queues->queue_count; queue++)
        if (!own || queue->pool.serial == pool.serial) queue_settle(runtime, site, queue);
    if (drain) core_barrier(runtime->core, site, CV_PIPE_ALL);
    if (own) {
        own->next_bytes = own->start_bytes;
        own->buffers = 0;
        return;
    }
    queues->pool_count = queues->queue_count = queues->lent_count = queues->pipe_buffers = 0;
    core_rewind(core_state(runtime->core));
    core_state(runtime->core)->top_bytes[CV_L1] -= queues->tscm_bytes;
    queues->tscm_bytes = queues->tscm_buffers = 0;
}

cv_ref pool_scratch(Runtime *runtime, cv_site site, cv_memory memory) {
    static const char name[] = "the free space";
    const CoreState *state = core_state(runtime->core);
    Allocation request = {name, memory, CV_UINT8, 0, 1, site};
    if ((unsigned)memory >= MEMORY_COUNT) return runtime_place(runtime, request, 0); /* to refuse */
    int64_t end = state->platform->architecture->capacity_bytes[memory] - state->top_bytes[memory];
    int64_t start = state->allocated_bytes[memory];
    /* Under a pipe the buffers of before a reset are gone. Without one, they have no order. */
    for (size_t i = 0; i < state->buffers.count && !(runtime->queues->open && start); i++) {
        const Buffer *buffer = &state->buffers.items[i];
        if (buffer->memory == memory && !buffer->whole && buffer->address < end &&
            strcmp(buffer->name, name) != 0)
            start = max64(start, round_up(buffer->address + buffer->bytes, BLOCK_BYTES));
    }
    start = min64(start, end);
    request.elements = end - start;
    return runtime_place(runtime, request, start);
}

/* ---- The pipe ---- */

static int preset_flags(const Runtime *runtime) {
    return core_identity(runtime->core)->side == SIDE_CUBE ? PRESET_FLAGS : 0;
}

void pipe_open(Runtime *runtime, cv_site site) {
    Queues *queues = runtime->queues;
    if (queues->open)
        runtime_misuse(runtime, site, "share the first, or call its Destroy before this",
                       "a core can have one TPipe at a time, and that of line %d is still there",
                       queues->open_site.line);
    queues->open = true;
    queues->open_site = site;
    core_init_modes(core_state(runtime->core));
    for (int id = 0; id < preset_flags(runtime); id++) {
        runtime->taken_ids[CV_PIPE_M][CV_PIPE_MTE1] |= 1U << id;
        core_set_flag(runtime->core, site, (FlagId){CV_PIPE_M, CV_PIPE_MTE1, id});
    }
}

void pipe_close(Runtime *runtime, cv_site site, bool drain) {
    for (int id = 0; runtime->queues->open && id < preset_flags(runtime); id++) {
        core_wait_queue_flag(runtime->core, site, (FlagId){CV_PIPE_M, CV_PIPE_MTE1, id});
        flag_release(runtime, site, (FlagId){CV_PIPE_M, CV_PIPE_MTE1, id});
    }
    runtime->queues->open = false;
    pool_rewind(runtime, site, (cv_pool){0}, drain);
}

void queues_close(Runtime *runtime) {
    const Queues *queues = runtime->queues;
    if (queues->open || queues->lent_count)
        pipe_close(runtime, queues->open ? queues->open_site : queues->lent[0].site, false);
}

/* ---- Ids ---- */

static void check_flag(Runtime *runtime, cv_site site, FlagId flag) {
    if ((unsigned)flag.from < PIPE_COUNT && (unsigned)flag.to < PIPE_COUNT && flag.id >= 0 &&
        flag.id < FLAG_IDS)
        return;
    core_has_flag(runtime->core, flag);
    core_stop(runtime->core, site);
}

void flags_are_taken(Runtime *runtime, cv_site site, cv_pipe from, cv_pipe to) {
    runtime_misuse(runtime, site,
                   "each buffer that is enqueued or freed holds one: use fewer buffers between "
                   "these pipes, or call FreeAllEvent on a queue that has finished",
                   "all %d flags from %s to %s are taken", FLAG_IDS, pipe_name(from),
                   pipe_name(to));
}

int64_t flag_take(Runtime *runtime, cv_site site, cv_pipe from, cv_pipe to, bool reserve) {
    check_flag(runtime, site, (FlagId){from, to, 0});
    return id_take(runtime, site, from, to, reserve);
}

void flag_release(Runtime *runtime, cv_site site, FlagId flag) {
    check_flag(runtime, site, flag);
    id_release(runtime, flag);
}

static int usable_locks(Runtime *runtime, cv_site site) {
    const Platform *platform = core_state(runtime->core)->platform;
    if (platform->architecture->buffer_locks)
        return platform->architecture->buffer_locks - RESERVED_LOCKS;
    fault_set(core_fault(runtime->core), CODE_FLAG_MISUSE, "%s has no buffer locks",
              platform->chip->name);
    core_stop(runtime->core, site);
}

int64_t lock_take(Runtime *runtime, cv_site site) {
    int usable = usable_locks(runtime, site);
    int id = __builtin_ctz(~runtime->queues->taken_locks);
    if (id == usable)
        runtime_misuse(runtime, site, "each buffer of a queue holds one: use fewer buffers",
                       "all %d mutex ids of this core are taken", usable);
    runtime->queues->taken_locks |= 1U << id;
    return id;
}

void lock_release(Runtime *runtime, cv_site site, int64_t id) {
    if (id < 0 || id >= usable_locks(runtime, site) || !(runtime->queues->taken_locks >> id & 1))
        runtime_misuse(runtime, site, "release each id once, after it was allocated",
                       "mutex id %lld is not taken", (long long)id);
    runtime->queues->taken_locks &= ~(1U << id);
}
