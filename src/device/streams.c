#include "device/streams.h"

static VEC(cv_stream_ *) streams;

size_t stream_count(void) { return streams.count; }
cv_stream_ *stream_at(size_t lane) { return streams.items[lane]; }

static cv_stream_ *spare_stream(void) {
    for (size_t lane = 0; lane < streams.count; lane++) {
        cv_stream_ *stream = streams.items[lane];
        if (stream->has_ended && stream->awaited == stream_latest(stream)) return stream;
    }
    return NULL;
}

static cv_stream_ *add_stream(void) {
    cv_stream_ *stream = calloc(1, sizeof *stream);
    if (!stream) return NULL;
    stream->lane = streams.count;
    TAILQ_INIT(&stream->loans);
    cv_stream_ **place =
        progress_raise(&stream->known, stream->lane, 0) ? VEC_PUSH(&streams) : NULL;
    if (place) return *place = stream;
    VEC_FREE(&stream->known);
    free(stream);
    return NULL;
}

cv_stream_ *stream_new(const void *context, bool is_default) {
    cv_stream_ *stream = spare_stream();
    if (!stream) stream = add_stream();
    if (!stream) return NULL;
    for (size_t lane = 0; lane < stream->known.count; lane++)
        if (lane != stream->lane) stream->known.items[lane] = 0;
    stream->context = context;
    stream->is_default = is_default;
    stream->has_ended = false;
    stream->failed_task = 0;
    return stream;
}

uint32_t stream_knows(const cv_stream_ *stream, const cv_stream_ *other) {
    uint32_t own = stream ? progress_at(&stream->known, other->lane) : 0;
    return own > other->awaited ? own : other->awaited;
}

bool stream_follows(const cv_stream_ *stream, const Progress *tasks) {
    for (size_t lane = 0; lane < tasks->count; lane++)
        if (tasks->items[lane] > stream_knows(stream, streams.items[lane])) return false;
    return true;
}

bool stream_has_rivals(const cv_stream_ *stream) {
    for (size_t lane = 0; lane < streams.count; lane++)
        if (stream_knows(stream, streams.items[lane]) < stream_latest(streams.items[lane]))
            return true;
    return false;
}

void host_await(const HostCall *call, const Progress *progress) {
    for (size_t lane = 0; lane < progress->count; lane++) {
        cv_stream_ *stream = streams.items[lane];
        if (progress->items[lane] <= stream->awaited) continue;
        stream->awaited = progress->items[lane];
        bool is_idle = stream->awaited == stream_latest(stream);
        call->findings->out_of_memory |=
            !backlog_retire(&stream->backlog, stream->awaited, is_idle);
        if (is_idle) stream->told.count = 0;
        loans_return(call, &stream->loans, stream->awaited);
    }
}

void stream_fail(cv_stream_ *stream, const cv_kernel_failure_ *failure) {
    if (stream->failed_task) return;
    stream->failed_task = stream_latest(stream);
    stream->failure = *failure;
}

void stream_take_failure(cv_stream_ *stream, uint32_t number, cv_kernel_failure_ *failure) {
    if (!failure || !stream->failed_task || stream->failed_task > number) return;
    if (!failure->has_failed) *failure = stream->failure;
    stream->failed_task = 0;
}
