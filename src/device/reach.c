#include "device/reach.h"

#include "check/race.h"

/* Wider than this, a span costs more to search than a few touches in it would. */
enum { WIDEST_SEARCHED_SPAN_BYTES = 4 << 20 };

static bool fails_to_add(const Footprint *bytes, AccessKind kind, bool is_span, void *context) {
    if (is_span) return true;
    ByteSet *set = &((Reach *)context)->of_kind[kind];
    if (!bytes->rank) return !byte_set_add(set, bytes->start, bytes->run_bytes);
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        if (!byte_set_add(set, run.start, bytes->run_bytes)) return true;
    return false;
}

bool reach_add(Reach *reach, const AccessLog *log) { return !any_access(log, fails_to_add, reach); }

static bool meets(const ByteSet *set, const Footprint *bytes) {
    if (!bytes->rank) return byte_set_meets(set, bytes->start, bytes->run_bytes);
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        if (byte_set_meets(set, run.start, bytes->run_bytes)) return true;
    return false;
}

static bool conflicts(const Footprint *bytes, AccessKind kind, bool is_span, void *context) {
    bool is_too_wide = is_span && bytes->run_bytes > WIDEST_SEARCHED_SPAN_BYTES;
    for (AccessKind other = 0; other < ACCESS_KINDS; other++) {
        const ByteSet *set = &((const Reach *)context)->of_kind[other];
        if (!byte_set_is_empty(set) && kinds_conflict(other, kind) &&
            (is_too_wide || meets(set, bytes)))
            return true;
    }
    return false;
}

bool reach_conflicts(const Reach *reach, const AccessLog *log) {
    return any_access(log, conflicts, (Reach *)reach);
}

void reach_free(Reach *reach) {
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) byte_set_free(&reach->of_kind[kind]);
}
