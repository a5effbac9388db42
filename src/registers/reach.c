/* From outside, a vector function is one instruction, so its accesses are merged into a few exact
 * footprints before the machine sees them. Only the bounds of UB are checked for each at once. */
#include "registers/unit.h"

const Lanes zero_lanes;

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

bool reach_refuse(RegisterUnit *unit, const Reach *reach) {
    unit->failed = true;
    if (!core_check_ref(unit->state, reach->ref, reach->write ? "dst" : "src", unit->fault))
        return false;
    const Buffer *buffer = core_buffer(unit->state, reach->ref->buffer);
    if (buffer->memory != CV_UB)
        return unit_refuse(unit, CODE_NO_SUCH_PATH, "a register reaches only UB, and %s is in %s",
                           buffer->name, memory_name(buffer->memory));
    return unit_refuse(unit, CODE_INVALID_ARGUMENT, "a register's access takes no repeat strides");
}

RARE static void declare_runs(RegisterUnit *unit, const Series *series) {
    Operand operand;
    isa_operand(&operand, unit->state, &series->ref, series->write ? "dst" : "src", unit->fault);
    operand.alignment_bytes = series->alignment_bytes;
    Access access = {.operand = &operand, .kind = series->write ? ACCESS_WRITE : ACCESS_READ};
    footprint_init(&access.bytes, series->start, series->bytes);
    footprint_repeat(&access.bytes, series->blocks.count, series->blocks.pitch_bytes);
    footprint_repeat(&access.bytes, series->runs.count, series->runs.pitch_bytes);
    unit->declare(unit, series->site, &access);
}

/* Adds the open run to the closed ones, after declaring those if it does not continue them. */
HOT void close_run(RegisterUnit *unit, Series *series) {
    int64_t bytes = series->open_end - series->open_start;
    int64_t distance = series->open_start - series->start;
    Stride *runs = &series->runs;
    if (runs->count == 1 && distance > 0) runs->pitch_bytes = distance;
    if (runs->count && bytes == series->bytes && distance == runs->count * runs->pitch_bytes) {
        runs->count++;
        return;
    }
    if (runs->count) declare_runs(unit, series);
    series->start = series->open_start;
    series->bytes = bytes;
    *runs = (Stride){1, 0};
}

void registers_flush(RegisterUnit *unit) {
    for (; unit->open_series; unit->open_series &= unit->open_series - 1) {
        Series *series = &unit->series[__builtin_ctzll(unit->open_series)];
        close_run(unit, series);
        declare_runs(unit, series);
    }
}

static Series new_series(const Reach *reach, const RegisterAccess *access) {
    int64_t start = access->address - access->buffer->address;
    return (Series){.site = access->site,
                    .ref = *reach->ref,
                    .alignment_bytes = 1,
                    .write = access->write,
                    .blocks = {access->count, access->pitch_bytes},
                    .open_start = start,
                    .open_end = start + access->bytes};
}

HOT unsigned usual_slot(const Reach *reach, const RegisterAccess *access) {
    return ((unsigned)access->site.line * 2 + (unsigned)reach->ref->buffer * 16 + access->write) %
           MOST_SERIES;
}

HOT bool continues(const RegisterUnit *unit, unsigned slot, const Reach *reach,
                   const RegisterAccess *access) {
    const Series *series = &unit->series[slot];
    return (unit->open_series >> slot & 1) && series->site.line == access->site.line &&
           series->site.file == access->site.file && series->ref.buffer == reach->ref->buffer &&
           series->write == access->write && series->blocks.count == access->count &&
           series->blocks.pitch_bytes == access->pitch_bytes;
}

RARE static unsigned find_slot(RegisterUnit *unit, const Reach *reach,
                               const RegisterAccess *access) {
    for (unsigned slot = usual_slot(reach, access), tries = 1;;
         slot = (slot + 7) % MOST_SERIES, tries++) {
        if (continues(unit, slot, reach, access)) return slot;
        if (tries == MOST_SERIES) registers_flush(unit);
        if (unit->open_series >> slot & 1) continue;
        unit->open_series |= 1ULL << slot;
        unit->series[slot] = new_series(reach, access);
        return slot;
    }
}

void reach_watch(RegisterUnit *unit, const Reach *reach, RegisterAccess *access) {
    int64_t start = access->address - access->buffer->address;
    int64_t room = access->buffer->bytes - start;
    /* Lanes past the end of the buffer are the kernel's to mask off. */
    if (reach->may_overrun && room > 0) {
        access->bytes = min64(access->bytes, room);
        if (access->pitch_bytes)
            access->count = min64(access->count, ceil_div(room, access->pitch_bytes));
    }
    unsigned slot = usual_slot(reach, access);
    Series *series =
        &unit->series[continues(unit, slot, reach, access) ? slot : find_slot(unit, reach, access)];
    if (reach->ref->offset_bytes & (reach->alignment_bytes - 1)) {
        series->ref = *reach->ref;
        series->alignment_bytes = reach->alignment_bytes;
    }
    if (start > series->open_end || start + access->bytes < series->open_start) {
        close_run(unit, series);
        series->open_start = series->open_end = start;
    }
    series->open_start = min64(series->open_start, start);
    series->open_end = max64(series->open_end, start + access->bytes);
    unit->observe(unit->machine_core, unit->observer_slot, access);
}

/* The machine reports it, and stops the core. */
void reach_outside(RegisterUnit *unit, const Reach *reach, const RegisterAccess *access) {
    registers_flush(unit);
    Series alone = new_series(reach, access);
    close_run(unit, &alone);
    declare_runs(unit, &alone);
}

void reg_barrier(RegisterUnit *unit, cv_accesses earlier, cv_accesses later) {
    bool plain =
        (earlier == CV_LOADS || earlier == CV_STORES) && (later == CV_LOADS || later == CV_STORES);
    if (plain ? earlier == CV_LOADS && later == CV_LOADS
              : earlier != CV_LOADS_AND_STORES || later != CV_LOADS_AND_STORES) {
        unit_refuse(
            unit, CODE_INVALID_ARGUMENT,
            "a barrier in a vector function goes from stores to loads, from loads to stores, "
            "from stores to stores, or from both to both");
    } else if (unit->observe) {
        unit->observe_barrier(unit, earlier, later);
    }
}
