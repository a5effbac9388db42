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

bool reach_begin(RegisterUnit *unit, Reach *reach) {
    const cv_ref *ref = reach->ref;
    if (!core_check_ref(unit->state, ref, reach->write ? "dst" : "src", unit->fault)) {
        unit->failed = true;
        return false;
    }
    reach->buffer = core_buffer(unit->state, ref->buffer);
    if (reach->buffer->memory != CV_UB)
        return unit_refuse(unit, CODE_NO_SUCH_PATH, "a register reaches only UB, and %s is in %s",
                           reach->buffer->name, memory_name(reach->buffer->memory));
    return !(ref->traits & REF_STRIDED) ||
           unit_refuse(unit, CODE_INVALID_ARGUMENT, "a register's access takes no repeat strides");
}

static void declare_runs(RegisterUnit *unit, const Series *series) {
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
static void close_run(RegisterUnit *unit, Series *series) {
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

static Series new_series(const RegisterUnit *unit, const Reach *reach, int64_t start, int64_t bytes,
                         Stride blocks) {
    return (Series){.site = unit->site,
                    .ref = *reach->ref,
                    .alignment_bytes = 1,
                    .write = reach->write,
                    .blocks = blocks,
                    .open_start = start,
                    .open_end = start + bytes};
}

static Series *series_for(RegisterUnit *unit, const Reach *reach, int64_t start, int64_t bytes,
                          Stride blocks) {
    unsigned slot =
        (unsigned)unit->site.line * 2 + (unsigned)reach->ref->buffer * 16 + reach->write;
    for (int tries = 0; tries < MOST_SERIES; tries++, slot += 7) {
        Series *series = &unit->series[slot %= MOST_SERIES];
        if (!(unit->open_series >> slot & 1)) {
            unit->open_series |= 1ULL << slot;
            *series = new_series(unit, reach, start, bytes, blocks);
            return series;
        }
        if (series->site.line == unit->site.line && series->site.file == unit->site.file &&
            series->ref.buffer == reach->ref->buffer && series->write == reach->write &&
            series->blocks.count == blocks.count &&
            series->blocks.pitch_bytes == blocks.pitch_bytes)
            return series;
    }
    registers_flush(unit);
    return series_for(unit, reach, start, bytes, blocks);
}

static void watch(RegisterUnit *unit, const Reach *reach, int64_t start, int64_t bytes,
                  Stride blocks) {
    const Buffer *buffer = reach->buffer;
    /* Lanes past the end of the buffer are the kernel's to mask off. */
    if (reach->may_overrun && start < buffer->bytes) {
        bytes = min64(bytes, buffer->bytes - start);
        if (blocks.pitch_bytes)
            blocks.count = min64(blocks.count, ceil_div(buffer->bytes - start, blocks.pitch_bytes));
    }
    Series *series = series_for(unit, reach, start, bytes, blocks);
    if (reach->ref->offset_bytes & (reach->alignment_bytes - 1)) {
        series->ref = *reach->ref;
        series->alignment_bytes = reach->alignment_bytes;
    }
    if (start > series->open_end || start + bytes < series->open_start) {
        close_run(unit, series);
        series->open_start = series->open_end = start;
    }
    series->open_start = min64(series->open_start, start);
    series->open_end = max64(series->open_end, start + bytes);
    unit->observe(unit, &(RegisterAccess){unit->site, buffer, buffer->address + start, bytes,
                                          blocks.count, blocks.pitch_bytes, reach->write,
                                          reach->reg, unit->loads, reach->made_from});
}

static void declare_outside(RegisterUnit *unit, const Reach *reach, int64_t start, int64_t bytes,
                            Stride blocks) {
    registers_flush(unit);
    Series alone = new_series(unit, reach, start, bytes, blocks);
    close_run(unit, &alone);
    declare_runs(unit, &alone);
}

uint8_t *reach_runs(RegisterUnit *unit, const Reach *reach, int64_t offset_bytes, int64_t bytes,
                    Stride runs) {
    Memory *ub = unit->state->memories[CV_UB];
    int64_t start = reach->ref->offset_bytes + offset_bytes;
    int64_t address = reach->buffer->address + start;
    int64_t end = address + (runs.count - 1) * runs.pitch_bytes + bytes;
    if (address < 0 || end > ub->capacity_bytes) declare_outside(unit, reach, start, bytes, runs);
    if (reach->write && end > ub->stale_bytes) ub->stale_bytes = end;
    if (unit->observe) watch(unit, reach, start, bytes, runs);
    return ub->bytes + address;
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
