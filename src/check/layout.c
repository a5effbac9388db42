/* layout: a tile is read at another pitch than it was written with. The bytes are all there, so
 * only the values show it, and a kernel may mean it: these are warnings. */
#include "check/checks.h"

#include "base/math.h"
#include "check/tiles.h"

#include <stdlib.h>

/* A write to UB, of which only the first and last bytes are kept. */
typedef struct {
    const Memory *memory;
    int32_t start, end;
    cv_site site;
    const char *instruction;
    bool is_dense;
    uint8_t pipe, core;
    uint32_t step; /* its low bits */
} Run;

enum { MOST_RUNS = 16 };

typedef struct {
    uint64_t run_count; /* ever; the latest are kept */
    Tiles tiles;
    Run runs[MOST_RUNS];
} Writes;

/* A reader may take every second line, or if it `may_cut` pieces of one, so long as it stays in the
 * tile. */
static bool agrees(const Tile *tile, TileLines read, int64_t offset, bool may_cut) {
    if (tile->pitch_bytes < 0) return false;
    int64_t span = (read.count - 1) * read.pitch_bytes + read.run_bytes;
    int64_t room = tile->pitch_bytes - offset % tile->pitch_bytes;
    if (read.pitch_bytes == tile->pitch_bytes || (may_cut && span <= room))
        return read.run_bytes <= room;
    return read.pitch_bytes % tile->pitch_bytes == 0 && read.run_bytes <= room &&
           offset + span <= tile->bytes.extent_bytes;
}

/* Rows with no gaps may be cut up anew at will, but as many rows as before, each shorter, are meant
 * to be some of the columns. */
static bool is_slice_without_gaps(const Tile *tile, TileLines read, int64_t offset) {
    return read.count * tile->pitch_bytes == tile->bytes.extent_bytes &&
           read.pitch_bytes == round_up(read.run_bytes, BLOCK_BYTES) &&
           read.pitch_bytes < tile->pitch_bytes && offset + read.run_bytes <= tile->pitch_bytes;
}

static bool clashes(const Access *access, const Tile *tile, TileLines read, int64_t offset) {
    /* A load of single fractals may be walking down one column. */
    if (access->operand->memory != CV_UB)
        return !agrees(tile, read, offset, read.run_bytes == BLOCK_BYTES);
    if (!tile->bytes.rank) return is_slice_without_gaps(tile, read, offset);
    return read.are_rows && !agrees(tile, read, offset, true);
}

static void report(Core *core, const Event *event, const Access *access, const Tile *tile,
                   TileLines read) {
    Finding *finding =
        core_report(core, event->work->step,
                    (FindingKey){CODE_LAYOUT, SEVERITY_WARNING, 0, {event->site, tile->site}});
    if (!finding) return;
    cv_memory memory = access->operand->memory;
    long long unit = memory == CV_UB ? 1 : memory == CV_L0C ? L0C_ROW_BYTES : BLOCK_BYTES;
    const char *units = memory == CV_UB ? "bytes" : "rows";
    text_add(&finding->message, "%s ",
             buffer_label(core_buffer(&core->state, access->operand->buffer)).chars);
    if (tile->pitch_bytes < 0)
        text_add(&finding->message, "is written row by row, and read as NZ");
    else if (read.pitch_bytes == tile->pitch_bytes)
        text_add(&finding->message,
                 "has a pitch of %lld %s, and the read runs from one line of it into the next",
                 tile->pitch_bytes / unit, units);
    else
        text_add(&finding->message, "is written with a pitch of %lld %s, and read with one of %lld",
                 tile->pitch_bytes / unit, units, read.pitch_bytes / unit);
    if (read.pitch_bytes != tile->pitch_bytes && tile->pitch_bytes > 0)
        text_add(&finding->note, "the first misplaced element is (%d, %lld)", memory == CV_UB,
                 memory == CV_UB ? 0 : unit * 8 / tile->element_bits);
    text_add(
        &finding->hint, "%s",
        memory == CV_L0C
            ? "an Mmad's pitch is its m, rounded up to 16: read with that, and move along the "
              "columns only"
            : "give the writer and the reader the pitch of the whole tile, and check the offset");
    finding_add_site(finding, event->site, core_name(core).chars, event->work->pipe, "%s reads it",
                     event->work->name);
    finding_add_site(finding, tile->site, core_name(&core->group->cores[tile->core]).chars,
                     tile->pipe, "%s writes it", tile->instruction);
}

/* The tile that the read starts in. Failing that, one that starts further down its first column
 * with a pitch of its own, as a product does that is aimed at a lower row. */
static void check_tiles(Core *core, const Tiles *tiles, const Event *event, const Access *access,
                        TileLines read) {
    Tile own = tile_of(core, event, access);
    Footprint first;
    footprint_init(&first, own.bytes.start, 1);
    const Tile *lower = NULL;
    for (const Tile *tile = tiles->items; tile < tiles->items + tiles->count; tile++) {
        if (tile->memory != own.memory || tile->element_bits != own.element_bits) continue;
        int64_t offset = own.bytes.start - tile->bytes.start;
        if (footprints_overlap(&tile->bytes, &first)) {
            if (clashes(access, tile, read, offset)) report(core, event, access, tile, read);
            return;
        }
        if (offset < 0 && -offset < read.run_bytes && tile->pitch_bytes != read.pitch_bytes)
            lower = tile;
    }
    if (lower && access->operand->memory != CV_UB) report(core, event, access, lower, read);
}

/* ---- Short rows that are packed in UB, where each burst takes whole blocks ---- */

static Run run_of(const Core *core, const Event *event, const Access *access) {
    const Work *work = event->work;
    int64_t start = access->operand->address + access->bytes.start;
    return (Run){memory_of(core, access->operand),
                 (int32_t)start,
                 (int32_t)(start + access->bytes.extent_bytes),
                 event->site,
                 work->name,
                 !access->bytes.rank,
                 (uint8_t)work->pipe,
                 (uint8_t)core->index,
                 (uint32_t)work->step};
}

static void note_run(Writes *writes, Run run) {
    Run *last = &writes->runs[(writes->run_count - 1) % MOST_RUNS];
    if (writes->run_count && last->step == run.step && last->memory == run.memory &&
        last->end == run.start) {
        last->end = run.end;
        last->is_dense &= run.is_dense;
        return;
    }
    writes->runs[writes->run_count++ % MOST_RUNS] = run;
}

/* The newest write that the read reaches, if that is just its rows with nothing between them. */
static const Run *packed_rows(const Writes *writes, const Tile *own, TileLines read) {
    const Run *packed = NULL;
    for (uint64_t age = 1; age <= MOST_RUNS && age <= writes->run_count; age++) {
        const Run *run = &writes->runs[(writes->run_count - age) % MOST_RUNS];
        if (run->memory != own->memory || run->end <= own->bytes.start ||
            run->start >= footprint_end(&own->bytes))
            continue;
        if (run->start > own->bytes.start) return NULL; /* the rows may be written one by one */
        if (packed) continue;
        if (!run->is_dense || run->start != own->bytes.start ||
            run->end - run->start != read.count * read.run_bytes)
            return NULL;
        packed = run;
    }
    return packed;
}

static void check_packing(Core *core, const Writes *writes, const Event *event,
                          const Access *access, TileLines read) {
    Tile own = tile_of(core, event, access);
    const Run *run = packed_rows(writes, &own, read);
    Finding *finding =
        run ? core_report(core, event->work->step,
                          (FindingKey){CODE_LAYOUT, SEVERITY_WARNING, 0, {event->site, run->site}})
            : NULL;
    if (!finding) return;
    text_add(&finding->message,
             "the bursts advance %lld bytes in %s, but its rows are %lld bytes apart",
             (long long)read.pitch_bytes,
             buffer_label(core_buffer(&core->state, access->operand->buffer)).chars,
             (long long)read.run_bytes);
    text_add(&finding->note, "in UB each burst starts on a new block of 32 bytes");
    text_add(&finding->hint, "store them in one burst, or widen the rows to whole blocks");
    finding_add_site(finding, event->site, core_name(core).chars, event->work->pipe, "%s reads it",
                     event->work->name);
    finding_add_site(finding, run->site, core_name(&core->group->cores[run->core]).chars, run->pipe,
                     "%s writes it", run->instruction);
}

/* ---- Hooks ---- */

static __attribute__((noinline)) void check_read(Core *core, const Writes *writes,
                                                 const Event *event, const Access *access) {
    TileLines read = access->lines;
    if (read.pitch_bytes <= 0) return;
    if (access->operand->memory == CV_UB && read.run_bytes % BLOCK_BYTES)
        check_packing(core, writes, event, access, read);
    check_tiles(core, &writes->tiles, event, access, read);
}

static void note_write(Writes *writes, const Core *core, const Event *event, const Access *access) {
    Tiles *tiles = &writes->tiles;
    if (access->operand->memory == CV_UB) note_run(writes, run_of(core, event, access));
    const TileLines *lines = &access->lines;
    if (!lines->is_not_nz && (lines->count < 2 || !lines->pitch_bytes))
        return tiles_overwrite(tiles, core, access);
    Tile tile = tile_of(core, event, access);
    tile.pitch_bytes = lines->is_not_nz ? -1 : lines->pitch_bytes;
    if (tiles_hold(tiles, &tile)) return;
    tiles_overwrite(tiles, core, access);
    tiles_add(tiles, core, &tile);
}

static bool has_tiles(cv_memory memory) {
    return memory == CV_L1 || memory == CV_L0C || memory == CV_UB;
}

static void starting(Core *core, int slot, const Event *event) {
    Writes *writes = core->group->observed[slot];
    const Operand *checked = NULL;
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        cv_memory memory = access->operand->memory;
        if (!has_tiles(memory)) continue;
        if (access->kind != ACCESS_READ) {
            note_write(writes, core, event, access);
        } else if (access->lines.count > 1 && access->operand != checked) {
            check_read(core, writes, event, access);
            checked = access->operand;
        }
    }
}

/* For an instruction that only writes one run of UB, as far as this check can tell. */
typedef struct __attribute__((may_alias)) PlainWrite {
    Run run;
    uint64_t version; /* at which it made that run, and that met no tile */
} PlainWrite;
_Static_assert(sizeof(PlainWrite) <= sizeof(Memo), "it is kept in one");

/* Both only rise. */
static inline uint64_t version_of(const Writes *writes, const Event *event) {
    return event->work->chip_moves + writes->tiles.additions;
}

static __attribute__((noinline)) void write_anew(Core *core, Listener *own, const Event *event) {
    Writes *writes = own->observed;
    const Access *access = &event->accesses[event->count - 1];
    note_write(writes, core, event, access);
    *(PlainWrite *)&own->memo =
        (PlainWrite){run_of(core, event, access), version_of(writes, event)};
}

static void write_again(Core *core, Listener *own, const Event *event) {
    Writes *writes = own->observed;
    const PlainWrite *memo = (PlainWrite *)&own->memo;
    if (memo->version != version_of(writes, event)) return write_anew(core, own, event);
    writes->runs[writes->run_count++ % MOST_RUNS] = memo->run;
}

static void choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    (void)core;
    int writes = 0;
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        if (!has_tiles(access->operand->memory)) continue;
        if (access->lines.count > 1 || access->lines.is_not_nz) return;
        writes += access->kind != ACCESS_READ;
    }
    if (!writes) hooks->starting = NULL;
    if (writes == 1 && event->accesses[event->count - 1].operand->memory == CV_UB &&
        !work_has(event->work, REACHES_BY_DATA))
        hooks->quick_starting = write_again;
}

/* Only the latest of a batch's stores stay among the runs. */
static void took_scalars(Core *core, int slot, const ScalarBatch *batch) {
    Writes *writes = core->group->observed[slot];
    tiles_overwrite_by_scalars(&writes->tiles, core, batch);
    ScalarTurn latest[MOST_RUNS];
    for (int i = scalar_latest_turns(batch, slot, latest, MOST_RUNS); i--;)
        note_run(writes, run_of(core, scalar_event(batch, latest[i]), &latest[i].permit->access));
}

static bool picking(Core *core, int slot, const Event *span, const Picks *picks) {
    if (span->accesses->kind == ACCESS_READ) return true;
    Writes *writes = core->group->observed[slot];
    Run run = run_of(core, span, span->accesses);
    run.is_dense = false;
    note_run(writes, run);
    tiles_overwrite_by_picks(&writes->tiles, core, span->accesses, picks);
    return true;
}

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = malloc(sizeof(Writes));
    if (group->observed[slot]) memset(group->observed[slot], 0, offsetof(Writes, tiles.items));
    return group->observed[slot];
}

const Observer check_layout = {.group_begins = group_begins,
                               .choose_hooks = choose_hooks,
                               .starting = starting,
                               .picking = picking,
                               .took_scalars = took_scalars,
                               .free_group = free};
