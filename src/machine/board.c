#include "machine/board.h"

#include "base/math.h"
#include "base/system.h"

#include <stdlib.h>

enum { BOARD_ROWS = 4096, ROW_NOTICES = 32 };

/* A core's latest store to one place. */
typedef struct CoreMark {
    int64_t block, phase;
    int core, lane;
    uint32_t number;
    uint32_t order; /* among all stores to the place */
    cv_site site;
    bool may_overtake; /* its pipe's earlier stores */
    Token token;
    uint8_t stored[SIGNAL_BYTES]; /* once there is a later store */
} CoreMark;

typedef struct Notice {
    uint8_t *address;
    int64_t bytes, phase;
    const StoringLine *line; /* that has stored there; no flood, if there is such a one */
    uint32_t stores;
    bool is_updated;                                /* by an atomic store */
    uint8_t first[SIGNAL_BYTES], old[SIGNAL_BYTES]; /* before any store, and before that phase's */
    struct {
        int64_t block;
        int lane;
        uint32_t number;
    } opening;
    size_t count, capacity;
    CoreMark marks[]; /* for each core its latest, and its latest of an earlier phase */
} Notice;

/* All zeros is an unlocked mutex, so the rows that nothing uses are never touched. */
typedef struct Row {
    pthread_mutex_t lock;
    int next;
    Notice *notices[ROW_NOTICES];
} Row;

struct Board {
    Outboxes *outboxes;
    _Atomic bool used[BOARD_ROWS];
    Row rows[BOARD_ROWS];
};

bool board_may_hold(const Core *core, int32_t buffer, int64_t start, int64_t bytes) {
    const Board *board = core->group->machine->board;
    return board && outboxes_may_hold(board->outboxes, core, buffer, start, bytes);
}

void board_free(Board *board) {
    for (int row = 0; board && row < BOARD_ROWS; row++)
        for (int i = 0; board->used[row] && i < ROW_NOTICES; i++) free(board->rows[row].notices[i]);
    if (board) outboxes_free(board->outboxes);
    pages_free(board, sizeof *board);
}

void note_site(Core *core, Sites *sites, cv_site site) {
    Machine *machine = core->group->machine;
    mutex_take(&machine->lock);
    size_t at = 0;
    while (at < sites->count && !sites_equal(sites->items[at], site)) at++;
    cv_site *place = at < sites->count ? &sites->items[at] : VEC_PUSH(sites);
    if (place) *place = site;
    mutex_give(&machine->lock);
    if (!place) core_out_of_memory(core);
}

/* ---- Stores ---- */

static bool make_room(Notice **place, size_t marks) {
    if (*place && (*place)->capacity >= marks) return true;
    size_t capacity = 2 * marks - 1;
    Notice *larger = realloc(*place, sizeof(Notice) + capacity * sizeof(CoreMark));
    if (larger) (*place = larger)->capacity = capacity;
    return larger;
}

/* Where a new notice goes. How far a flood has come when a core looks depends on the threads, so
 * it never takes the place of a signal: then this gives NULL. */
static Notice **place_for(Row *row, const SmallStore *store) {
    for (int tried = 0; tried < ROW_NOTICES; tried++) {
        Notice **place = &row->notices[row->next];
        row->next = (row->next + 1) % ROW_NOTICES;
        if (!*place || is_flood((*place)->line)) return place;
    }
    if (is_flood(store->line)) return NULL;
    Notice **oldest = &row->notices[row->next];
    row->next = (row->next + 1) % ROW_NOTICES;
    return oldest;
}

static Notice **find_notice(Row *row, const SmallStore *store) {
    for (Notice **place = row->notices; place < row->notices + ROW_NOTICES && *place; place++)
        if ((*place)->address == store->address && (*place)->bytes == store->bytes) return place;
    return NULL;
}

/* False if there is no memory. */
static bool open_notice(Notice **place, const SmallStore *store, const CoreMark *mark) {
    if (!make_room(place, 1)) return false;
    **place = (Notice){store->address,
                       store->bytes,
                       -1,
                       store->line,
                       .opening = {mark->block, mark->lane, mark->number},
                       .capacity = (*place)->capacity};
    memcpy((*place)->first, store->old, (size_t)store->bytes);
    return true;
}

static bool add_mark(Notice **place, CoreMark *mark, const uint8_t *old) {
    Notice *notice = *place;
    if (notice->phase != mark->phase) memcpy(notice->old, old, (size_t)notice->bytes);
    notice->phase = mark->phase;
    CoreMark *oldest = NULL, *same = NULL;
    int own = 0;
    for (CoreMark *other = notice->marks; other < notice->marks + notice->count; other++) {
        if (other->order == notice->stores) memcpy(other->stored, old, (size_t)notice->bytes);
        if (other->block != mark->block || other->core != mark->core) continue;
        if (other->phase == mark->phase) same = other;
        if (!own++ || other->phase < oldest->phase) oldest = other;
    }
    mark->order = ++notice->stores;
    if (same || own == 2) return *(same ? same : oldest) = *mark, true;
    if (!make_room(place, notice->count + 1)) return false;
    (*place)->marks[(*place)->count++] = *mark;
    return true;
}

static bool pin(Board *board, const SmallStore *store) {
    CoreMark mark = {store->block,        store->phase,
                     store->core,         clock_lane(store->core, (int)store->pipe),
                     store->number,       .site = store->site,
                     store->may_overtake, store->token};
    size_t number = (uintptr_t)store->address / SIGNAL_BYTES % BOARD_ROWS;
    if (!board->used[number]) board->used[number] = true;
    mutex_take(&board->rows[number].lock);
    Notice **found = find_notice(&board->rows[number], store);
    Notice **place = found ? found : place_for(&board->rows[number], store);
    bool added =
        place && (found || open_notice(place, store, &mark)) && add_mark(place, &mark, store->old);
    if (added) (*place)->is_updated |= store->is_atomic;
    if (added && !is_flood(store->line)) (*place)->line = store->line;
    mutex_give(&board->rows[number].lock);
    return added || !place;
}

static Board *own_board(Core *core) {
    Machine *machine = core->group->machine;
    Board *board = machine->board, *none = NULL;
    if (board) return board;
    if (!(board = pages_alloc(sizeof *board))) core_out_of_memory(core);
    if (!(board->outboxes = outboxes_new(machine, pin, board)))
        board_free(board), core_out_of_memory(core);
    if (!atomic_compare_exchange_strong(&machine->board, &none, board)) board_free(board);
    return machine->board;
}

Outboxes *board_outboxes(Core *core) { return own_board(core)->outboxes; }

/* ---- Reads ---- */

/* What one read has found on the board. */
typedef struct {
    BoardRead read;
    Core *core;
    bool is_behind, out_of_memory; /* the first: some store is still hidden from it */
    Token learnt;
    Remote *remote;
    cv_site overtaking;
    int signal_count;
    cv_site signals[8];
} Reading;

static bool knows(const Reading *reading, int64_t block, int lane, uint32_t number) {
    const Core *core = reading->core;
    const Token *known = &core->pipes[reading->read.pipe].known;
    if (block == core->group->block)
        return lane / CORE_LANES == core->index || known->local.at[lane] >= number;
    return known->remote && known->remote->groups[block].at[lane] >= number;
}

static bool knows_mark(const Reading *reading, const CoreMark *mark) {
    return knows(reading, mark->block, mark->lane, mark->number);
}

static void learn(Reading *reading, const CoreMark *mark) {
    Machine *machine = reading->core->group->machine;
    if (mark->may_overtake) reading->overtaking = mark->site;
    int known = 0;
    while (known < reading->signal_count && !sites_equal(reading->signals[known], mark->site))
        known++;
    if (known == reading->signal_count && known < (int)COUNT_OF(reading->signals))
        reading->signals[reading->signal_count++] = mark->site;
    token_comes_from(&reading->learnt, mark->token.from[0]);
    if (machine->config.blocks == 1)
        return token_join(reading->core, &reading->learnt, &mark->token);
    if (!reading->remote) reading->remote = remote_new(machine);
    reading->out_of_memory |=
        !reading->remote ||
        !remote_join_local(machine, reading->remote, mark->block, &mark->token) ||
        (mark->token.remote && !remote_join(machine, reading->remote, mark->token.remote));
    if (reading->out_of_memory) return;
    Token told = remote_token(reading->remote, reading->core->group->block);
    memcpy(told.from, reading->learnt.from, sizeof told.from);
    reading->learnt = told;
}

/* Never from before a plain store that the reader knows. NULL for what memory holds. */
static const uint8_t *earlier_bytes(const Reading *reading, const Notice *notice,
                                    const CoreMark *known) {
    bool is_plain = known && !notice->is_updated;
    if (is_plain && (!reading->read.polls || known->phase == reading->core->group->machine->phase))
        return known->order == notice->stores ? NULL : known->stored;
    bool knows_opening =
        knows(reading, notice->opening.block, notice->opening.lane, notice->opening.number);
    return reading->read.polls || knows_opening ? notice->old : notice->first;
}

static void read_notice(Reading *reading, const Notice *notice) {
    Core *core = reading->core;
    const BoardRead *read = &reading->read;
    int64_t offset = (int64_t)((uintptr_t)notice->address - (uintptr_t)read->address);
    int64_t first = max64(offset, 0), end = min64(offset + notice->bytes, read->bytes);
    int64_t phase = core->group->machine->phase;
    const CoreMark *last = notice->marks + notice->count, *known = NULL;
    bool is_hidden = false;
    if (first >= end) return;
    for (const CoreMark *mark = notice->marks; mark < last; mark++) {
        if (!knows_mark(reading, mark))
            is_hidden |=
                !read->polls || (mark->phase == phase && mark->block != core->group->block);
        else if (!known || mark->order > known->order)
            known = mark;
    }
    for (const CoreMark *mark = notice->marks; mark < last && read->polls; mark++)
        if (!knows_mark(reading, mark) && !(is_hidden && mark->phase == phase))
            learn(reading, mark);
    reading->is_behind |= is_hidden;
    const uint8_t *earlier = is_hidden ? earlier_bytes(reading, notice, known) : NULL;
    if (earlier) memcpy(core->poller.seen + first, earlier + first - offset, (size_t)(end - first));
}

static void report_overtaking(const Reading *reading) {
    Core *core = reading->core;
    Finding *finding = core_report(
        core, core->step, (FindingKey){CODE_RACE, SEVERITY_WARNING, -3, {reading->overtaking}});
    if (!finding) return;
    text_add(&finding->message,
             "a store that another core polls for can overtake its pipe's earlier stores");
    text_add(&finding->hint, "put a barrier on that pipe before line %d", reading->overtaking.line);
    finding_add_site(finding, reading->overtaking, "", CV_PIPE_S, "stores the signal");
    finding_add_site(finding, reading->read.site, core_name(core).chars, reading->read.pipe,
                     "polls for it");
}

bool board_read(Core *core, BoardRead read) {
    Machine *machine = core->group->machine;
    Board *board = machine->board;
    Reading reading = {read, core, .is_behind = false};
    uintptr_t start = (uintptr_t)read.address;
    if (board) outboxes_empty(board->outboxes, core);
    for (uintptr_t line = start / SIGNAL_BYTES - 1;
         board && line * SIGNAL_BYTES < start + (uintptr_t)read.bytes; line++) {
        Row *row = &board->rows[line % BOARD_ROWS];
        if (!board->used[line % BOARD_ROWS]) continue;
        mutex_take(&row->lock);
        for (int i = 0; i < ROW_NOTICES && row->notices[i]; i++)
            read_notice(&reading, row->notices[i]);
        mutex_give(&row->lock);
    }
    if (reading.out_of_memory) core_out_of_memory(core);
    if (!reading.signal_count) return reading.is_behind;
    pipe_join(core, (Taken){TOOK_POLL, read.pipe, read.site, read.step, .is_idle = false},
              &reading.learnt);
    core->poller.spin.spins = core->poller.spin.rested_at = 0; /* what it reads next is no poll */
    for (int i = 0; i < reading.signal_count; i++)
        note_site(core, &machine->signal_sites, reading.signals[i]);
    if (reading.overtaking.file) report_overtaking(&reading);
    return reading.is_behind;
}
