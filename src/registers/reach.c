/* The unit's refusals, and the rare paths of an access to UB. */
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

void reach_refuse(RegisterUnit *unit, const cv_ref *ref, bool write) {
    unit->failed = true;
    if (!core_check_ref(unit->state, ref, write ? "dst" : "src", unit->fault)) return;
    const Buffer *buffer = core_buffer(unit->state, ref->buffer);
    if (buffer->memory != CV_UB)
        unit_refuse(unit, CODE_NO_SUCH_PATH, "a register reaches only UB, and %s is in %s",
                    buffer->name, memory_name(buffer->memory));
    else
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "a register's access takes no repeat strides");
}

void reach_wrongly(RegisterUnit *unit, const cv_ref *ref, bool write, int64_t alignment_bytes,
                   int64_t offset_bytes, int64_t bytes, int64_t count, int64_t pitch_bytes) {
    Footprint footprint;
    footprint_init(&footprint, ref->offset_bytes + offset_bytes, bytes);
    footprint_repeat(&footprint, count, pitch_bytes);
    registers_declare(unit, unit->site, write, &footprint, ref, alignment_bytes, false);
}

void reach_loosely(RegisterUnit *unit, const cv_ref *ref, bool write, int64_t offset_bytes,
                   int64_t bytes) {
    Footprint footprint;
    footprint_init(&footprint, ref->offset_bytes + offset_bytes, bytes);
    registers_declare(unit, unit->site, write, &footprint, ref, BLOCK_BYTES, true);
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
    } else if (unit->logs) {
        make_room_in_log(unit);
        unit->log[unit->logged++] =
            (RegisterAccess){.kind = LOGGED_BARRIER, .pitch_bytes = (int32_t)(earlier + 4 * later)};
    }
}
