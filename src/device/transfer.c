#include "device/transfer.h"

#include "device/capture.h"
#include "device/courier.h"
#include "device/memory.h"
#include "device/pinned.h"
#include "device/task_race.h"
#include "device/users.h"

typedef cv_transfer_fields_ Copy;

static Footprint target_of(const Copy *t) {
    return footprint_of_rows(t->to, t->bytes, t->rows, t->to_pitch_bytes);
}

static Footprint source_of(const Copy *t) {
    return footprint_of_rows(t->from, t->bytes, t->rows, t->from_pitch_bytes);
}

static uint8_t *target_row(const Copy *t, size_t row) {
    return (uint8_t *)t->to + row * t->to_pitch_bytes;
}

static const uint8_t *source_row(const Copy *t, size_t row) {
    return (const uint8_t *)t->from + row * t->from_pitch_bytes;
}

static bool is_pageable(const void *address) { return address && !allocation_identity(address); }

static bool changes_nothing(const Copy *t) {
    for (size_t row = 0; row < t->rows; row++) {
        const uint8_t *held = target_row(t, row);
        if (t->from ? memcmp(held, source_row(t, row), t->bytes) != 0
                    : *held != t->value || memcmp(held, held + 1, t->bytes - 1) != 0)
            return false;
    }
    return true;
}

/* False if there is no memory. */
static bool move(const HostCall *call, const Copy *t) {
    if (t->from && !region_at(t->to))
        memory_check_result((Rows){t->from, t->bytes, t->rows, t->from_pitch_bytes},
                            call->cause.site, call->findings);
    for (size_t row = 0; row < t->rows; row++) {
        uint8_t *to = target_row(t, row);
        if (t->from ? !memory_note_copy(to, source_row(t, row), t->bytes)
                    : !memory_note_write(to, t->bytes))
            return false;
        if (t->from)
            memmove(to, source_row(t, row), t->bytes);
        else
            memset(to, t->value, t->bytes);
    }
    return true;
}

/* Memory that is not pinned is left out: no queued task can use it. */
static bool log_accesses(AccessLog *log, const Copy *t) {
    if (!access_log_init(log, 1)) return false;
    Record accesses[] = {{target_of(t), 1, .kind = ACCESS_WRITE},
                         {source_of(t), 1, .kind = ACCESS_READ}};
    for (size_t i = 0; i < COUNT_OF(accesses); i++) {
        if (!allocation_identity(memory_at(accesses[i].bytes.start))) continue;
        Record *record = VEC_PUSH(&log->of_block->records);
        if (!record) return false;
        *record = accesses[i];
    }
    return true;
}

static bool move_at_once(const HostCall *call, const Copy *t) {
    Footprint target = target_of(t);
    loans_recall(call, &target, true);
    return move(call, t);
}

static bool move_queued(const HostCall *call, cv_stream_ *stream, Copy t) {
    Footprint source = source_of(&t), target = target_of(&t);
    uint32_t number = stream_latest(stream);
    Pinned *from = pinned_at(t.from), *to = pinned_at(t.to);
    if ((from || to) && !pinned_watch(from ? from : to, stream->lane, number)) return false;
    if (from && !loans_lend_source(call, &stream->loans, number, &source)) return false;
    if (to) {
        if (!courier_call()) return false;
        t.to = loans_lend_target(call, &stream->loans, number, &target);
        t.to_pitch_bytes = t.bytes;
    }
    return t.to && move(call, &t);
}

static bool make(const HostCall *call, cv_stream_ *stream, const Copy *t) {
    AccessLog log;
    if (!log_accesses(&log, t)) return access_log_free(&log), false;
    Footprint source = source_of(t);
    if (t->from) loans_recall(call, &source, false);
    task_check(call, stream, &log,
               region_at(t->to) && users_may_conflict(stream, t->to, ACCESS_READ) &&
                   changes_nothing(t));
    if (!stream) return access_log_free(&log), move_at_once(call, t);
    task_queue(call, stream, &log);
    return move_queued(call, stream, *t);
}

static void replay(const HostCall *call, cv_stream_ *stream, const void *fields) {
    call->findings->out_of_memory |= !make(call, stream, fields);
}

static cv_refusal_ capture(const HostCall *call, cv_stream_ *stream, const Copy *t) {
    Copy *kept = malloc(sizeof *kept);
    if (kept) *kept = *t;
    Footprint source = source_of(t);
    cv_refusal_ refusal = capture_task(stream, &call->cause, replay, kept);
    if (!refusal) refusal = capture_need(stream, t->to);
    if (!refusal) refusal = capture_need(stream, t->from);
    return refusal || !pinned_at(t->from) ? refusal : capture_source(call, stream, &source);
}

cv_refusal_ transfer_give(const HostCall *call, cv_stream_ *stream, const Copy *t) {
    bool blocks = !stream || is_pageable(t->to) || is_pageable(t->from);
    cv_refusal_ refusal = stream ? capture_check_stream(stream) : CV_GRANTED_;
    if (refusal) return refusal;
    if (stream && stream->capture)
        return blocks ? capture_refuse(stream->capture, CV_NOT_PINNED_) : capture(call, stream, t);
    if (blocks && !capture_allows_blocking())
        return stream ? CV_PAGEABLE_BLOCKS_CAPTURE_ : CV_BLOCKS_CAPTURE_;
    if (!make(call, stream, t)) return CV_OUT_OF_MEMORY_;
    if (stream && blocks) host_await(call, &stream->known);
    return CV_GRANTED_;
}
