/* race, inside one vector function, where the chip orders two accesses to UB only by a barrier or
 * through registers: they use the same one, or the later needs a value that the earlier loaded.
 * It is a warning, because the vendor's compiler assigns the real registers and may add barriers.
 *
 * Order passes along chains, so each access has a set of the 64 before it that it follows. A
 * register's bit for a load further back than that stands for a later one, which can only hide a
 * race.
 *
 * Each block of UB names its latest load and its latest store, in a ring of recent runs of bytes. A
 * run that covers part of a block links to the one before it there.
 */
#include "check/checks.h"

#include "base/math.h"
#include "machine/observer.h"
#include "registers/registers.h"

#include <stdlib.h>

enum { LOAD = LOGGED_LOAD, STORE = LOGGED_STORE };
enum { WINDOW = 64, REMEMBERED = 2048, LONGEST_CHAIN = 32, CLEAN_LOGS = 1024, MOST_HULLS = 32 };

typedef struct Past {
    const char *file;
    const void *registers[2];
    int32_t line;
    uint32_t access; /* its number in the function; one access may have many runs */
    uint32_t start, end;
    uint32_t covered;   /* the bytes of its first block that it or its chain there touches */
    uint32_t before[2]; /* in its first and its last block */
} Past;

typedef struct Recent {
    uint32_t latest, first;     /* the numbers of runs, which rise from function to function */
    uint32_t barrier;           /* the latest run before any barrier */
    uint32_t access;            /* of the latest run */
    uint64_t behind[2];         /* by kind: what its accesses so far follow, and they themselves */
    uint64_t fence[2];          /* by kind: what barriers make its later accesses follow */
    uint64_t follows[WINDOW];   /* of the latest accesses */
    uint64_t clean[CLEAN_LOGS]; /* the hashes of logs that had no race */
    bool raced, has_begun;      /* on this function */
    const RegisterLog *log;     /* that is being judged */
    Past ring[REMEMBERED];
    int64_t blocks;
    uint32_t last[]; /* by kind and block */
} Recent;

/* The bytes of an access, and the blocks that they are in. */
typedef struct {
    uint32_t start, end, first, last, step;
    bool whole; /* one aligned register */
} AccessExtent;

/* The latest runs of one kind that touch an access. One of 512 bytes can lie in 17 blocks. */
typedef struct {
    int count;
    uint32_t numbers[2 * REPEAT_BLOCKS + 1];
} Touching;

static Past *past_of(Recent *recent, uint32_t number) {
    return &recent->ring[(number - recent->first) % REMEMBERED];
}

static const AccessOrigin *origin_of(const Recent *recent, const RegisterAccess *access) {
    return &recent->log->origins[access->runs.origin];
}

static void forget(Recent *recent) {
    if (recent->latest > INT32_MAX) {
        recent->latest = 0;
        memset(recent->last, 0, 2 * (size_t)recent->blocks * sizeof *recent->last);
    }
    recent->first = recent->barrier = recent->latest;
    recent->access = 0;
    memset(recent->follows, 0, sizeof recent->follows);
    for (int kind = 0; kind < 2; kind++) recent->behind[kind] = recent->fence[kind] = 0;
}

static void starting(Core *core, int slot, const Event *event) {
    if (event->midway || !work_has(event->work, RUNS_CODE)) return;
    void **own = &core->group->observed[slot];
    int64_t blocks = core->state.memories[CV_UB]->capacity_bytes / BLOCK_BYTES;
    if (!*own) *own = calloc(1, sizeof(Recent) + 2 * (size_t)blocks * sizeof(uint32_t));
    if (!*own) core_out_of_memory(core);
    ((Recent *)*own)->blocks = blocks;
    ((Recent *)*own)->has_begun = false;
}

static void pass_barrier(Recent *recent, int32_t earlier, int32_t later) {
    recent->barrier = recent->latest;
    for (int i = 0; i < 4; i++)
        if ((earlier >> i / 2 & 1) && (later >> i % 2 & 1))
            recent->fence[i % 2] |= recent->behind[i / 2];
}

__attribute__((noinline)) static void report(Core *core, const AccessOrigin *origin,
                                             const RegisterAccess *access,
                                             const AccessExtent *extent, const Past *past,
                                             int past_kind) {
    cv_site site = {past->file, past->line};
    cv_site own_site = {origin->file, origin->line};
    Finding *finding = core_report(
        core, core->running->step,
        (FindingKey){
            CODE_RACE, SEVERITY_WARNING, -2 - 2 * past_kind - access->runs.kind, {own_site, site}});
    if (!finding) return;
    const Buffer *buffer = core_buffer(&core->state, origin->buffer);
    text_add(&finding->message, "in a vector function, a %s %s can overtake an earlier %s",
             access->runs.kind ? "store to" : "load from", buffer_label(buffer).chars,
             past_kind ? "store" : "load");
    finding_add_site(finding, own_site, core_name(core).chars, CV_PIPE_V, "%s bytes %lld..%lld",
                     access->runs.kind ? "writes" : "reads",
                     (long long)(extent->start - buffer->address),
                     (long long)(extent->end - buffer->address));
    finding_add_site(finding, site, core_name(core).chars, CV_PIPE_V, "%s bytes %lld..%lld",
                     past_kind ? "writes" : "reads", (long long)(past->start - buffer->address),
                     (long long)(past->end - buffer->address));
    text_add(&finding->note,
             "only a barrier or a register orders accesses there, and neither joins these two");
    text_add(&finding->hint,
             "put vf_barrier(VfPipe.%s, VfPipe.%s), asc_mem_bar or cv_reg_barrier between the two",
             past_kind ? "STORE" : "LOAD", access->runs.kind ? "STORE" : "LOAD");
}

/* ---- Finding the runs that an access touches ---- */

/* A bit for each, of those in the block where they start. */
static uint32_t bytes_in_block(uint32_t start, uint32_t end) {
    return (uint32_t)(first_lanes(min64(end - start, BLOCK_BYTES)) << start % BLOCK_BYTES);
}

/* Follows a block's chain from a run after `floor`. Gives 0 if none touches the extent. */
static uint32_t latest_touching(Recent *recent, uint32_t number, uint32_t block,
                                const AccessExtent *extent, uint32_t floor) {
    uint32_t start = (uint32_t)max64(extent->start, block * BLOCK_BYTES);
    uint32_t end = (uint32_t)min64(extent->end, (block + 1) * BLOCK_BYTES);
    const Past *past = past_of(recent, number);
    if (past->start / BLOCK_BYTES == block && !(past->covered & bytes_in_block(start, end)))
        return 0;
    for (int steps = 0; number > floor && steps < LONGEST_CHAIN;
         steps++, past = past_of(recent, number)) {
        if (past->start < end && start < past->end) return number;
        number = past->before[past->start / BLOCK_BYTES != block];
    }
    return 0;
}

static inline void find_touching(Touching *found, Recent *recent, int kind,
                                 const AccessExtent *extent) {
    const uint32_t *numbers = &recent->last[kind * recent->blocks];
    uint32_t floor = (uint32_t)max64(recent->first, (int64_t)recent->latest + 1 - REMEMBERED);
    found->count = 0;
    if (extent->whole) { /* usually one run, or none, has all its blocks */
        const uint32_t *own = numbers + extent->first;
        uint32_t differing = 0;
        for (size_t i = 0; i < REPEAT_BLOCKS; i++) differing |= own[i] ^ own[0];
        found->numbers[0] = own[0];
        found->count = !differing && own[0] > floor;
        if (!differing) return;
    }
    for (uint32_t block = extent->first; block <= extent->last; block += extent->step) {
        if (numbers[block] <= floor) continue;
        uint32_t number = latest_touching(recent, numbers[block], block, extent, floor);
        if (number && (!found->count || number != found->numbers[found->count - 1]))
            found->numbers[found->count++] = number;
    }
}

/* What a partial run must link to. One with the same bytes hides the run before it. */
static uint32_t link_for(Recent *recent, const AccessExtent *extent, uint32_t number, int side) {
    const Past *past = past_of(recent, number);
    bool same = number > recent->first && number + REMEMBERED > recent->latest &&
                past->start == extent->start && past->end == extent->end;
    return same ? past->before[side] : number;
}

static inline void remember(Recent *recent, const RegisterAccess *access,
                            const AccessExtent *extent) {
    uint32_t *numbers = &recent->last[access->runs.kind * recent->blocks];
    uint32_t number = ++recent->latest;
    uint32_t covered = UINT32_MAX;
    uint32_t before[2] = {0, 0};
    if (extent->whole) {
        for (size_t i = 0; i < REPEAT_BLOCKS; i++) (numbers + extent->first)[i] = number;
    } else {
        uint32_t head = numbers[extent->first];
        covered = bytes_in_block(extent->start, extent->end);
        if (head > recent->first)
            covered |= past_of(recent, head)->start / BLOCK_BYTES == extent->first
                           ? past_of(recent, head)->covered
                           : UINT32_MAX;
        before[0] = link_for(recent, extent, head, 0);
        before[1] = extent->first == extent->last
                        ? before[0]
                        : link_for(recent, extent, numbers[extent->last], 1);
        for (uint32_t block = extent->first; block <= extent->last; block += extent->step)
            numbers[block] = number;
    }
    const AccessOrigin *origin = origin_of(recent, access);
    *past_of(recent, number) = (Past){origin->file,  {origin->registers[0], origin->registers[1]},
                                      origin->line,  access->number,
                                      extent->start, extent->end,
                                      covered,       {before[0], before[1]}};
}

/* ---- Judging ---- */

static bool overlap(const Past *a, const Past *b) { return a->start < b->end && b->start < a->end; }

static bool share_register(const void *const registers[2], const AccessOrigin *origin) {
    for (int i = 0; i < 4; i++)
        if (registers[i / 2] == origin->registers[i % 2]) return true;
    return false;
}

/* Further back than the window, only a store that a plain load follows with no barrier between. */
static bool is_unordered(Recent *recent, uint32_t number, const RegisterAccess *access,
                         uint64_t follows) {
    const Past *past = past_of(recent, number);
    if (access->number - past->access < WINDOW) return !(follows >> past->access % WINDOW & 1);
    return access->runs.kind == LOAD && !access->needs && number > recent->barrier &&
           !share_register(past->registers, origin_of(recent, access));
}

/* The bits of the accesses after one, up to another. */
static uint64_t bits_between(uint32_t after, uint32_t last) {
    uint64_t bits = first_lanes(last - after);
    unsigned first = (after + 1) % WINDOW;
    return bits << first | bits >> (WINDOW - first) % WINDOW;
}

/* What an earlier access of the window follows, without the bits that stand for later ones now. */
static uint64_t followed_by(const Recent *recent, uint32_t access) {
    return recent->follows[access % WINDOW] & ~bits_between(access, recent->access);
}

/* The bits of the accesses up to this one stand for new ones now. */
static void advance(Recent *recent, uint32_t access) {
    uint64_t reused = bits_between(recent->access, access);
    for (uint64_t left = reused; left; left &= left - 1) recent->follows[__builtin_ctzll(left)] = 0;
    for (int kind = 0; kind < 2; kind++) {
        recent->behind[kind] &= ~reused;
        recent->fence[kind] &= ~reused;
    }
    recent->access = access;
}

static AccessExtent extent_of(const RegisterAccess *access) {
    uint32_t start = (uint32_t)access->address;
    uint32_t end = (uint32_t)access_end(access);
    return (AccessExtent){start,
                          end,
                          start / BLOCK_BYTES,
                          (end - 1) / BLOCK_BYTES,
                          access->runs.count > 1 ? access->runs.pitch_blocks : 1U,
                          access->runs.bytes == REGISTER_BYTES && start % BLOCK_BYTES == 0};
}

/* Finds the runs that one conflicts with, and adds what it follows to its access's set. */
static void place_run(Recent *recent, const RegisterAccess *access, const AccessExtent *extent,
                      Touching touching[2]) {
    touching[LOAD].count = 0;
    if (access->runs.kind == STORE) find_touching(&touching[LOAD], recent, LOAD, extent);
    find_touching(&touching[STORE], recent, STORE, extent);
    uint64_t follows = recent->fence[access->runs.kind] | 1ULL << access->number % WINDOW;
    for (uint64_t left = access->needs & ~follows; left; left &= ~follows) {
        uint32_t bit = (uint32_t)__builtin_ctzll(left);
        follows |=
            1ULL << bit | followed_by(recent, access->number - (access->number - bit) % WINDOW);
    }
    for (int kind = 0; kind < 2; kind++) {
        for (int i = 0; i < touching[kind].count; i++) {
            const Past *past = past_of(recent, touching[kind].numbers[i]);
            if (access->number - past->access < WINDOW &&
                share_register(past->registers, origin_of(recent, access)))
                follows |= followed_by(recent, past->access);
        }
    }
    recent->follows[access->number % WINDOW] |= follows;
    recent->behind[access->runs.kind] |= follows;
}

static void judge_run(Core *core, Recent *recent, const RegisterAccess *access) {
    AccessExtent extent = extent_of(access);
    Touching touching[2];
    place_run(recent, access, &extent, touching);
    for (int kind = 0; kind < 2; kind++) {
        for (int i = 0; i < touching[kind].count; i++) {
            uint32_t number = touching[kind].numbers[i];
            /* A load that came between two stores has been judged against the first. */
            bool judged =
                kind == STORE && touching[LOAD].count == 1 && touching[LOAD].numbers[0] > number &&
                overlap(past_of(recent, touching[LOAD].numbers[0]), past_of(recent, number));
            if (judged ||
                !is_unordered(recent, number, access, recent->follows[access->number % WINDOW]))
                continue;
            recent->raced = true;
            report(core, origin_of(recent, access), access, &extent, past_of(recent, number), kind);
        }
    }
    remember(recent, access, &extent);
}

/* Any run of an access may order the whole of it. Gives the run after its last. */
static const RegisterAccess *judge_access(Core *core, Recent *recent, const RegisterAccess *first,
                                          const RegisterAccess *end) {
    if (recent->latest > INT32_MAX) forget(recent);
    advance(recent, first->number);
    const RegisterAccess *next = first + 1;
    for (; next < end && next->number == first->number; next++) {
        AccessExtent extent = extent_of(next);
        Touching touching[2];
        place_run(recent, next, &extent, touching);
    }
    for (; first < next; first++) judge_run(core, recent, first);
    return next;
}

/* ---- Most functions need no such look ---- */

typedef struct Hull {
    int32_t start, end;
    uint8_t kinds; /* a bit for each */
} Hull;

static void find_hulls(Hull *hulls, const RegisterLog *log) {
    for (int i = 0; i < log->origin_count; i++) hulls[i] = (Hull){INT32_MAX, 0, 0};
    for (const RegisterAccess *at = log->accesses; at < log->accesses + log->count; at++) {
        if (at->runs.kind == LOGGED_BARRIER) continue;
        const Places *places = is_scattered(at) ? places_in(log->place_rows, at) : NULL;
        Hull *hull = &hulls[at->runs.origin];
        hull->start = (int32_t)min64(hull->start, places ? places->start : at->address);
        hull->end = (int32_t)max64(hull->end, places ? places->end : access_end(at));
        hull->kinds |= (uint8_t)(1 << at->runs.kind);
    }
}

/* Whether nothing that is stored is loaded too, or stored from another register. */
static bool keeps_apart(const RegisterLog *log) {
    Hull hulls[MOST_HULLS];
    if (log->origin_count > MOST_HULLS) return false;
    find_hulls(hulls, log);
    for (int i = 0; i < log->origin_count; i++)
        for (int j = 0; j < log->origin_count && hulls[i].kinds >> STORE; j++)
            if (hulls[i].start < hulls[j].end && hulls[j].start < hulls[i].end &&
                (hulls[j].kinds & 1 << LOAD ||
                 !share_register(log->origins[i].registers, &log->origins[j])))
                return false;
    return true;
}

static void judge_in_order(Core *core, Recent *recent, const RegisterLog *log) {
    recent->log = log;
    for (const RegisterAccess *at = log->accesses, *end = at + log->count; at < end;) {
        if (at->runs.kind == LOGGED_BARRIER) {
            pass_barrier(recent, at->runs.earlier, at->runs.later);
            at++;
        } else if (is_scattered(at)) {
            RegisterAccess runs[MOST_RUNS];
            int count = places_as_runs(runs, at, places_in(log->place_rows, at));
            if (count) judge_access(core, recent, runs, runs + count);
            at++;
        } else {
            at = judge_access(core, recent, at, end);
        }
    }
}

static void judge_log(Core *core, int slot, const RegisterLog *log) {
    Recent *recent = core->group->observed[slot];
    uint64_t *clean = &recent->clean[log->hash / 2 % CLEAN_LOGS];
    if (log->hash && *clean == log->hash) return;
    recent->raced = false;
    if (!log->hash || !keeps_apart(log)) {
        if (!recent->has_begun) forget(recent);
        recent->has_begun = true;
        judge_in_order(core, recent, log);
    }
    if (log->hash && !recent->raced) *clean = log->hash;
}

const Observer check_register_races = {.choose_hooks = only_for_code,
                                       .starting = starting,
                                       .picking = picks_as_span,
                                       .register_log = judge_log,
                                       .free_group = free};
