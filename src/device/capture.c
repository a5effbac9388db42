#include "device/capture.h"

static VEC(cv_graph_ *) captures; /* that have not ended */
static _Thread_local cv_capture_mode_ thread_mode;

cv_capture_mode_ capture_exchange_mode(cv_capture_mode_ mode) {
    cv_capture_mode_ before = thread_mode;
    thread_mode = mode;
    return before;
}

/* ---- Refusals ---- */

cv_refusal_ capture_refuse(cv_graph_ *graph, cv_refusal_ refusal) {
    if (graph) graph->is_invalidated = true;
    return refusal;
}

static bool is_own(const cv_graph_ *graph) { return pthread_equal(graph->thread, pthread_self()); }

static cv_graph_ *capture_of_event(const cv_stream_event_ *event) {
    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i]->serial == event->capture) return captures.items[i];
    return NULL;
}

static cv_graph_ *own_capture(void) {
    for (size_t i = 0; i < captures.count; i++)
        if (is_own(captures.items[i])) return captures.items[i];
    return NULL;
}

bool capture_is_own_open(void) { return own_capture(); }

cv_refusal_ capture_check_stream(const cv_stream_ *stream) {
    if (stream->is_default && own_capture())
        return capture_refuse(own_capture(), CV_DEFAULT_STREAM_);
    return stream->capture && stream->capture->is_invalidated ? CV_INVALIDATED_ : CV_GRANTED_;
}

static bool forbids_blocking(const cv_graph_ *graph) {
    if (graph->mode == CV_CAPTURE_RELAXED_ || thread_mode == CV_CAPTURE_RELAXED_) return false;
    return is_own(graph) ||
           (graph->mode == CV_CAPTURE_GLOBAL_ && thread_mode == CV_CAPTURE_GLOBAL_);
}

bool capture_allows_blocking(void) {
    for (size_t i = 0; i < captures.count; i++)
        if (forbids_blocking(captures.items[i]))
            return captures.items[i]->is_invalidated = true, false;
    return true;
}

cv_refusal_ capture_check_awaited_stream(const cv_stream_ *stream) {
    return stream->capture ? capture_refuse(stream->capture, CV_STREAM_CAPTURED_) : CV_GRANTED_;
}

cv_refusal_ capture_check_awaited_event(const cv_stream_event_ *event) {
    return event->capture ? capture_refuse(capture_of_event(event), CV_EVENT_CAPTURED_)
                          : CV_GRANTED_;
}

/* ---- Beginning and ending ---- */

static bool add_branch(cv_graph_ *graph, cv_stream_ *stream) {
    Branch *branch = VEC_PUSH(&graph->branches);
    if (!branch) return false;
    *branch = (Branch){.captured = stream};
    stream->capture = graph;
    stream->branch = graph->branches.count - 1;
    return true;
}

cv_refusal_ capture_begin(cv_stream_ *stream, cv_capture_mode_ mode, void *handle,
                          cv_graph_ **made) {
    static uint64_t serials;
    if (stream->is_default) return CV_DEFAULT_STREAM_;
    if (stream->capture) return CV_STREAM_CAPTURED_;
    cv_graph_ *graph = malloc(sizeof *graph);
    cv_graph_ **place = graph ? VEC_PUSH(&captures) : NULL;
    if (!place) return free(graph), CV_OUT_OF_MEMORY_;
    *graph = (cv_graph_){++serials, handle, mode, pthread_self(), .is_captured = true};
    *place = graph;
    if (add_branch(graph, stream)) return *made = graph, CV_GRANTED_;
    capture_abandon(graph);
    graph_free(graph);
    return CV_OUT_OF_MEMORY_;
}

static void release_streams(cv_graph_ *graph) {
    for (size_t i = 0; i < graph->branches.count; i++)
        graph->branches.items[i].captured->capture = NULL;
    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i] == graph) captures.items[i] = captures.items[--captures.count];
    history_nodes_free(&graph->source_nodes);
    graph->is_captured = false;
}

void capture_abandon(cv_graph_ *graph) {
    if (!graph || !graph->is_captured) return;
    graph->is_invalidated = true;
    release_streams(graph);
}

static bool is_joined(const cv_graph_ *graph) {
    const Branch *branches = graph->branches.items;
    for (size_t i = 1; i < graph->branches.count; i++)
        if (progress_at(&branches[0].known, i) < progress_at(&branches[i].known, i)) return false;
    return true;
}

cv_refusal_ capture_end(cv_stream_ *stream) {
    cv_graph_ *graph = stream->capture;
    if (!graph) return stream->is_default ? CV_DEFAULT_STREAM_ : CV_NOT_CAPTURED_;
    if (stream->branch) return capture_refuse(graph, CV_OTHER_STREAM_);
    if (graph->mode != CV_CAPTURE_RELAXED_ && !is_own(graph))
        return capture_refuse(graph, CV_OTHER_THREAD_);
    release_streams(graph);
    if (graph->is_invalidated) return CV_INVALIDATED_;
    return is_joined(graph) ? CV_GRANTED_ : capture_refuse(graph, CV_UNJOINED_);
}

/* ---- Nodes ---- */

static cv_refusal_ granted_if(bool has_memory, cv_graph_ *graph) {
    return has_memory ? CV_GRANTED_ : capture_refuse(graph, CV_OUT_OF_MEMORY_);
}

static Progress *known_of(const cv_stream_ *stream) {
    return &stream->capture->branches.items[stream->branch].known;
}

static bool add_node(cv_stream_ *stream, GraphNode node) {
    cv_graph_ *graph = stream->capture;
    GraphNode *added = VEC_PUSH(&graph->nodes);
    if (!added) return free(node.fields), false;
    *added = node;
    added->branch = stream->branch;
    return progress_raise(known_of(stream), stream->branch, (uint32_t)graph->nodes.count);
}

cv_refusal_ capture_task(cv_stream_ *stream, const Cause *cause, TaskRunner *run, void *fields) {
    GraphNode node = {NODE_TASK, .cause = *cause, .run = run, .fields = fields};
    return granted_if(fields && add_node(stream, node), stream->capture);
}

cv_refusal_ capture_need(cv_stream_ *stream, const void *address) {
    cv_graph_ *graph = stream->capture;
    uint64_t identity = allocation_identity(address);
    Need *need = identity ? VEC_PUSH(&graph->needs) : NULL;
    if (need) *need = (Need){address, identity, graph->nodes.count - 1};
    return granted_if(need || !identity, graph);
}

static void report_reuse(const HostCall *call, cv_site earlier) {
    FindingKey key = {CODE_RACE, SEVERITY_ERROR, 2, {call->cause.site, earlier}};
    Finding *finding = findings_add(call->findings, &key, (Origin){-1, -1, 0}, false);
    if (!finding) return;
    text_add(&finding->message,
             "the source of a captured copy has changed, and is captured for another copy");
    finding_add_site(finding, call->cause.site, "", CV_PIPE_S, "the second copy");
    finding_add_site(finding, earlier, "", CV_PIPE_S, "the first, when it held other bytes");
    text_add(&finding->note, "a graph reads host memory when it runs, so both get the same bytes");
    text_add(&finding->hint, "give each captured copy a host buffer of its own, or put the data on "
                             "the device before the capture");
}

static bool any(Record *record, void *context) {
    (void)record, (void)context;
    return true;
}

/* One change is how a graph gets new input, so only a second copy shows a mistake. */
cv_refusal_ capture_source(const HostCall *call, cv_stream_ *stream, const Footprint *bytes) {
    cv_graph_ *graph = stream->capture;
    loans_store_results(bytes);
    Record record = {*bytes, 1, .number = 1, .site = call->cause.site, .digest = digest_of(bytes)};
    Record *older = history_find(&graph->sources, bytes, any, NULL);
    if (!older)
        return granted_if(history_add(&graph->sources, &graph->source_nodes, &record), graph);
    if (older->digest != record.digest) report_reuse(call, older->site);
    *older = record;
    return CV_GRANTED_;
}

/* ---- Events ---- */

cv_refusal_ stream_record(cv_stream_ *stream, cv_stream_event_ *event) {
    cv_refusal_ refusal = capture_check_stream(stream);
    if (refusal) return refusal;
    cv_graph_ *graph = stream->capture;
    if (graph && !add_node(stream, (GraphNode){.kind = NODE_RECORD}))
        return granted_if(false, graph);
    if (!graph) stream_advance(stream);
    event->capture = graph ? graph->serial : 0;
    event->node = graph ? graph->nodes.count - 1 : 0;
    return granted_if(progress_copy(&event->known, graph ? known_of(stream) : &stream->known),
                      graph);
}

/* A stream that waits for a captured event joins that capture. */
cv_refusal_ stream_wait(cv_stream_ *stream, const cv_stream_event_ *event) {
    cv_refusal_ refusal = capture_check_stream(stream);
    if (refusal) return refusal;
    cv_graph_ *graph = capture_of_event(event);
    if (stream->capture && stream->capture != graph)
        return capture_refuse(stream->capture, graph ? CV_OTHER_CAPTURE_ : CV_OUTSIDE_EVENT_);
    if (!event->capture) return granted_if(progress_join(&stream->known, &event->known), NULL);
    if (!graph) return CV_EVENT_CAPTURED_;
    if (stream->is_default) return capture_refuse(graph, CV_DEFAULT_STREAM_);
    return granted_if((stream->capture || add_branch(graph, stream)) &&
                          add_node(stream, (GraphNode){NODE_WAIT, .record = event->node}) &&
                          progress_join(known_of(stream), &event->known),
                      graph);
}
