#include "device/users.h"

#include "device/memory.h"
#include "device/pinned.h"

/* Gives a record for each run of them that has one tensor and kind, until the visitor gives false.
 */
static bool visit_uses(const AccessLog *log, const cv_stream_ *stream,
                       bool (*visitor)(const cv_stream_ *stream, const Record *record)) {
    const Record *last = NULL;
    for (const BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++) {
        for (size_t i = 0; i < of->records.count + of->scattered.count; i++) {
            const Record *record = i < of->records.count
                                       ? &of->records.items[i]
                                       : &of->scattered.items[i - of->records.count]->model;
            if (last && record->buffer == last->buffer && record->kind == last->kind) continue;
            if (!visitor(stream, last = record)) return false;
        }
    }
    return true;
}

static bool note(const cv_stream_ *stream, const Record *record) {
    Region *region = region_at(memory_at(record->bytes.start));
    return !region ||
           progress_raise(record->kind == ACCESS_READ ? &region->readers : &region->writers,
                          stream->lane, stream_latest(stream));
}

bool users_note(const cv_stream_ *stream, const AccessLog *log) {
    return visit_uses(log, stream, note);
}

bool users_may_conflict(const cv_stream_ *stream, const void *address, AccessKind kind) {
    const Region *region = region_at(address);
    const Pinned *pinned = region ? NULL : pinned_at(address);
    if (!region) return pinned && !stream_follows(stream, &pinned->users);
    return !stream_follows(stream, &region->writers) ||
           (kind != ACCESS_READ && !stream_follows(stream, &region->readers));
}

static bool is_alone(const cv_stream_ *stream, const Record *record) {
    return !users_may_conflict(stream, memory_at(record->bytes.start), record->kind);
}

bool users_may_conflict_with(const cv_stream_ *stream, const AccessLog *log) {
    return !visit_uses(log, stream, is_alone);
}

/* The records of finished tasks may stay, since no search sees them. */
bool users_forget(const Footprint *whole) {
    if (!users_may_conflict(NULL, memory_at(whole->start), ACCESS_WRITE)) return true;
    bool good = true;
    for (size_t lane = 0; lane < stream_count(); lane++)
        good &= backlog_forget(&stream_at(lane)->backlog, whole);
    return good;
}
