/* The unit's refusals, the origins of accesses to UB, and their rare paths. */
#include "registers/unit.h"

#include <stdlib.h>

const Lanes zero_lanes;

void move_run(void *dst, const void *src, int64_t bytes) { memmove(dst, src, (size_t)bytes); }

bool unit_refuse(RegisterUnit *unit, Code code, const char *format, ...) {
    unit->failed = true;
    fault_set(unit->fault, code, "%s", "");
    va_list args;
    va_start(args, format);
    text_add_v(&unit->fault->message, format, args);
    va_end(args);
    return false;
}

bool unit_refuse_dtype(RegisterUnit *unit, const char *operation, cv_dtype dtype, Dtypes allowed) {
    unit_refuse(unit, CODE_INVALID_ARGUMENT, "%s does not take registers of %s", operation,
                dtype_name(dtype));
    const char *before = ", only ";
    for (cv_dtype each = 1; dtype_is_valid(each); each++) {
        if (!(allowed & DTYPE(each))) continue;
        text_add(&unit->fault->message, "%s%s", before, dtype_name(each));
        before = ", ";
    }
    return fault_hint(unit->fault, "cast the values, or reinterpret the bytes");
}

RegisterUnit *registers_new(void) {
    RegisterUnit *unit = aligned_alloc(_Alignof(RegisterUnit), sizeof *unit);
    if (!unit) return NULL;
    memset(unit, 0, offsetof(RegisterUnit, log));
    for (size_t i = 0; i < COUNT_OF(unit->found); i++) unit->found[i] = &unit->no_origin;
    unit->operations[0].op_and_dtype = UINT64_MAX; /* the only slot that a zero would find */
    return unit;
}

void registers_forget(RegisterUnit *unit) {
    for (uint32_t i = 0; i < unit->origin_count; i++)
        unit->found[unit->origins[i].slot] = &unit->no_origin;
    unit->log_number++;
    unit->log_end = unit->log;
    unit->origin_count = unit->place_row_count = 0;
    unit->cuttable = unit->partly_used = 0;
}

static void refuse_ref(RegisterUnit *unit, const cv_ref *ref, bool write) {
    unit->failed = true;
    if (!core_check_ref(unit->state, ref, write ? "dst" : "src", unit->fault)) return;
    const Buffer *buffer = core_buffer(unit->state, ref->buffer);
    if (buffer->memory != CV_UB)
        unit_refuse(unit, CODE_NO_SUCH_PATH, "a register reaches only UB, and %s is in %s",
                    buffer->name, memory_name(buffer->memory));
    else
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "a register's access takes no repeat strides");
}

static AccessOrigin *add_origin(RegisterUnit *unit, OriginKey key, const void *reg,
                                const void *second_reg) {
    if (unit->origin_count == MOST_LOGGED) registers_flush(unit, false);
    AccessOrigin *origin = &unit->origins[unit->origin_count];
    origin->key = key;
    origin->registers[0] = reg;
    origin->registers[1] = second_reg;
    origin->defined = (DefinedSpan){0};
    origin->last_places = origin->places_end = 0;
    origin->places_start = INT32_MAX;
    origin->is_stencilled = false;
    origin->plain_offsets = 0;
    origin->runs = (LoggedRuns){.origin = (uint16_t)unit->origin_count++};
    origin->slot = (uint16_t)origin_slot(key, reg);
    origin->next = unit->found[origin->slot];
    return unit->found[origin->slot] = origin;
}

AccessOrigin *origin_for(RegisterUnit *unit, const cv_ref *ref, bool write, const void *reg,
                         const void *second_reg, TransferForm form) {
    const Buffer *buffer = core_ref_is_sound(unit->state, ref) && !(ref->traits & REF_STRIDED)
                               ? core_buffer(unit->state, ref->buffer)
                               : NULL;
    if (!buffer || buffer->memory != CV_UB) return refuse_ref(unit, ref, write), NULL;
    OriginKey key = origin_key(unit->site, ref, form);
    AccessOrigin *origin = likely_origin(unit, key, reg);
    for (; origin != &unit->no_origin; origin = origin->next)
        if (origin_is(origin, key, reg) && origin->registers[1] == second_reg) return origin;
    if (!unit->on_tags) origin = add_origin(unit, key, reg, second_reg);
    origin->address = (int32_t)buffer->address;
    origin->bytes = (int32_t)buffer->bytes;
    return origin;
}

/* A byte of ones for each of the first blocks, of eight. */
static uint64_t states_of(int64_t blocks) { return first_lanes(8 * blocks); }

void origin_plan(RegisterUnit *unit, AccessOrigin *origin, bool write, int64_t bytes,
                 int64_t alignment_bytes, int64_t lane_bytes, RegisterMove *move) {
    int64_t skew_bytes = BLOCK_BYTES - (origin->address % BLOCK_BYTES ? 1 : alignment_bytes);
    int64_t blocks = unit->tags ? ceil_div(skew_bytes + bytes, BLOCK_BYTES) : 0;
    int64_t room_bytes = min64(origin->bytes, unit->ub->capacity_bytes - origin->address);
    origin->plain_offsets =
        blocks > 16 || origin->address < 0 ? 0 : (uint64_t)max64(0, room_bytes - bytes + 1);
    origin->misaligning_bits = (uint64_t)alignment_bytes - 1;
    origin->state_bits[0] = states_of(blocks);
    origin->state_bits[1] = states_of(blocks - 8);
    origin->lane_starts = lane_bytes ? lane_starts(lane_bytes) : 0;
    origin->runs = (LoggedRuns){origin->runs.origin, (uint16_t)bytes, .count = 1, .kind = write};
    origin->move = move;
    origin->lane_bytes = (int32_t)lane_bytes;
    origin->even_bytes = bytes > BLOCK_BYTES ? (int32_t)bytes : 0;
    if (write) unit->ub->stale_bytes = max64(unit->ub->stale_bytes, origin->address + room_bytes);
}

void reach_wrongly(RegisterUnit *unit, TransferCall call, const cv_ref *ref, bool write,
                   int64_t alignment_bytes, int64_t offset_bytes, int64_t bytes, int64_t count,
                   int64_t pitch_bytes) {
    Footprint footprint;
    footprint_init(&footprint, ref->offset_bytes + offset_bytes, bytes);
    footprint_repeat(&footprint, count, pitch_bytes);
    registers_declare(unit, call, write, &footprint, ref, alignment_bytes, false);
}

void reach_loosely(RegisterUnit *unit, const cv_ref *ref, bool write, int64_t offset_bytes,
                   int64_t bytes) {
    Footprint footprint;
    footprint_init(&footprint, ref->offset_bytes + offset_bytes, bytes);
    registers_declare(unit, write ? CALL_SCATTER : CALL_GATHER, write, &footprint, ref, BLOCK_BYTES,
                      true);
}

static bool barrier_exists(cv_accesses earlier, cv_accesses later) {
    static const cv_accesses pairs[][2] = {{CV_STORES, CV_LOADS},
                                           {CV_LOADS, CV_STORES},
                                           {CV_STORES, CV_STORES},
                                           {CV_LOADS_AND_STORES, CV_LOADS_AND_STORES}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == earlier && pairs[i][1] == later) return true;
    return false;
}

void reg_barrier(RegisterUnit *unit, cv_accesses earlier, cv_accesses later) {
    if (!barrier_exists(earlier, later)) {
        unit_refuse(
            unit, CODE_INVALID_ARGUMENT,
            "a barrier in a vector function goes from stores to loads, from loads to stores, "
            "from stores to stores, or from both to both");
    } else {
        make_room_in_log(unit);
        *unit->log_end++ = (RegisterAccess){
            .runs = {.earlier = (uint8_t)earlier, .later = (uint8_t)later, .kind = LOGGED_BARRIER}};
    }
}
