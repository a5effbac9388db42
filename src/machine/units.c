/* Unit flags: the bit of each 512 bytes of L0C, which an Mmad waits to see empty and a Fixpipe
 * full.
 *
 * A unit is half of a 16 x 16 tile. The manual does not say what becomes of a tile whose rows a
 * Fixpipe reads only some of, and a product's last rows rarely fill one. So the state is kept by
 * row. A later Fixpipe may read the other rows, and an Mmad waits for that as long as it could
 * still happen; after that the tile counts as empty.
 */
#include "machine/internal.h"

#include "base/math.h"

#include <stdlib.h>

enum { TILE_ROWS = L0C_TILE_BYTES / L0C_ROW_BYTES, UNIT_ROWS = UNIT_BYTES / L0C_ROW_BYTES };

static Units *units_of(Core *core) {
    if (core->units) return core->units;
    int64_t count = core->state.platform->architecture->capacity_bytes[CV_L0C] / L0C_TILE_BYTES;
    core->units = calloc(1, sizeof(Units) + (size_t)count * sizeof(UnitTile));
    if (!core->units) core_out_of_memory(core);
    return core->units;
}

void units_reset(Core *core) {
    if (core->units)
        memset(core->units, 0, sizeof(Units) + (size_t)core->units->used * sizeof(UnitTile));
}

static void mark_rows(Units *units, int64_t start_bytes, int64_t end_bytes) {
    int64_t end = ceil_div(end_bytes, L0C_ROW_BYTES);
    for (int64_t row = start_bytes / L0C_ROW_BYTES, count; row < end; row += count) {
        count = min64(end - row, TILE_ROWS - row % TILE_ROWS);
        units->tiles[row / TILE_ROWS].wanted |= (uint16_t)(((1U << count) - 1) << row % TILE_ROWS);
    }
    units->used = max64(units->used, ceil_div(end, TILE_ROWS));
}

/* Sets each tile's `wanted` to the rows that the work touches. */
static void want_rows(Core *core, const Plan *plan) {
    Units *units = core->units;
    for (int64_t i = 0; i < units->used; i++) units->tiles[i].wanted = 0;
    FOR_EACH_ACCESS (access, event_accesses(&plan->event)) {
        if (access->operand->memory != CV_L0C) continue;
        int64_t base = core_buffer(&core->state, access->operand->buffer)->address;
        for (RunCursor run = runs_of(&access->bytes); runs_next(&run);)
            mark_rows(units, base + run.start, base + run.start + access->bytes.run_bytes);
    }
}

/* The wanted rows of a tile that are not as the pipe needs them. */
static unsigned blocking_rows(const Units *units, const UnitTile *tile, cv_pipe pipe) {
    if (pipe == CV_PIPE_FIX) return tile->wanted & ~(unsigned)tile->unread;
    bool no_more_reads = units->at_rest || pipes_have(units->held, CV_PIPE_FIX);
    return tile->opened && no_more_reads ? 0 : tile->wanted & tile->unread;
}

/* The first unit that holds up the wanted rows, or -1. */
static int64_t blocking_unit(const Units *units, cv_pipe pipe) {
    for (int64_t i = 0; i < units->used; i++) {
        unsigned rows = blocking_rows(units, &units->tiles[i], pipe);
        if (rows) return (i * TILE_ROWS + __builtin_ctz(rows)) / UNIT_ROWS;
    }
    return -1;
}

bool units_admit(Core *core, const Plan *plan) {
    const Work *work = &plan->work;
    Units *units = units_of(core);
    if (pipes_have(units->held, work->pipe)) return false;
    want_rows(core, plan);
    if (blocking_unit(units, work->pipe) < 0) return true;
    /* A Fixpipe that is held reads no more rows, so M must look again. */
    units->held = work->pipe == CV_PIPE_FIX ? PIPE(FIX) : units->held | PIPE(M);
    return false;
}

/* By the manual's rule, an earlier Fixpipe has emptied the whole of a unit that it read part of. */
static void check_shared_unit(Core *core, const Work *work, const UnitTile *tile) {
    for (int row = 0; row < TILE_ROWS; row += UNIT_ROWS) {
        unsigned unit = ((1U << UNIT_ROWS) - 1) << row;
        if (!(tile->wanted & unit) || (tile->unread & unit) == unit) continue;
        fault_set(&core->fault, CODE_FLAG_MISUSE,
                  "this Fixpipe reads the rest of a unit of L0C that the Fixpipe of line %d has "
                  "marked empty, so the chip may wait for ever",
                  tile->last.site.line);
        fault_hint(&core->fault, "divide the rows between Fixpipes at a multiple of 16");
        core_warn_in(core, work);
    }
}

static void update_tile(Core *core, UnitTile *tile, const Work *work, const Token *token) {
    bool flips = work->unit_flag == CV_UNIT_FLIP;
    bool reads = work->pipe == CV_PIPE_FIX;
    if (reads && tile->opened) check_shared_unit(core, work, tile);
    if (!reads || flips) {
        tile->unread = (uint16_t)(flips && !reads ? tile->unread | tile->wanted
                                                  : tile->unread & ~tile->wanted);
        tile->opened = reads;
    }
    if (flips) *(reads ? &tile->emptied : &tile->filled) = *token;
    tile->last = (UnitUse){work->site, work->pipe, work->unit_flag};
}

void units_pass(Core *core, const Work *work) {
    Units *units = core->units;
    UnitTile *end = units->tiles + units->used;
    Token awaited = {0};
    for (UnitTile *tile = units->tiles; tile < end; tile++) {
        const Token *other = work->pipe == CV_PIPE_FIX ? &tile->filled : &tile->emptied;
        if (!tile->wanted) continue;
        token_join(core, &awaited, other);
        if (other->from[0].number > awaited.from[0].number) awaited.from[0] = other->from[0];
    }
    pipe_join(core, (Taken){TOOK_UNIT, work->pipe, work->site, work->step, .is_idle = false},
              &awaited);
    /* The other pipe runs only after this instruction's effect, so the units can change now. */
    Token token = pipe_token(core, work->pipe);
    token.from[0].number++;
    for (UnitTile *tile = units->tiles; tile < end; tile++)
        if (tile->wanted) update_tile(core, tile, work, &token);
    units->held = 0;
    units->at_rest = false;
}

/* Whether a queued Fixpipe will read only rows that an earlier one has left in a tile. */
static bool rest_is_awaited(Core *core) {
    const Units *units = core->units;
    const Ring *queue = &core->pipes[CV_PIPE_FIX].queue;
    for (size_t i = 0; i < queue->count; i++) {
        const Step *step = ring_at(queue, i, sizeof *step);
        if (step->kind != STEP_WORK || !step->issued.plan->work.unit_flag) continue;
        want_rows(core, plan_resume(&step->issued));
        for (const UnitTile *tile = units->tiles; tile < units->tiles + units->used; tile++)
            if (tile->opened && tile->wanted && !blocking_rows(units, tile, CV_PIPE_FIX))
                return true;
    }
    return false;
}

bool units_rest(Core *core) {
    Units *units = core->units;
    if (!units || units->at_rest || !pipes_have(units->held, CV_PIPE_M) || rest_is_awaited(core))
        return false;
    units->at_rest = true;
    units->held &= (Pipes)~PIPE(M);
    return true;
}

UnitStall units_stall(Core *core, cv_pipe pipe) {
    const Step *head = ring_at(&core->pipes[pipe].queue, 0, sizeof *head);
    const Plan *held = plan_resume(&head->issued);
    want_rows(core, held);
    UnitStall stall = {.unit = blocking_unit(core->units, pipe)};
    stall.tile = &core->units->tiles[stall.unit * UNIT_ROWS / TILE_ROWS];
    for (int i = 0; i < MOST_OPERANDS; i++)
        if (held->work.operands[i].buffer && held->work.operands[i].memory == CV_L0C)
            stall.buffer = core_buffer(&core->state, held->work.operands[i].buffer);
    const Ring *queue = &core->pipes[pipe == CV_PIPE_M ? CV_PIPE_FIX : CV_PIPE_M].queue;
    for (size_t i = 0; i < queue->count && !stall.flipper; i++) {
        const Step *step = ring_at(queue, i, sizeof *step);
        if (step->kind != STEP_WORK || step->issued.plan->work.unit_flag != CV_UNIT_FLIP) continue;
        want_rows(core, plan_resume(&step->issued));
        if (stall.tile->wanted) stall.flipper = &step->issued.plan->work;
    }
    return stall;
}
