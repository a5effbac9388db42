#include "device/graph.h"

#include "device/memory.h"
#include "device/pinned.h"

uint64_t allocation_identity(const void *address) {
    const Region *region = region_at(address);
    const Pinned *pinned = region ? NULL : pinned_at(address);
    return region ? 2 * region->number : pinned ? 2 * pinned->number + 1 : 0;
}

static void report_freed(const HostCall *call, const Cause *user) {
    FindingKey key = {CODE_OUT_OF_BOUNDS, SEVERITY_ERROR, 0, {call->cause.site, user->site}};
    Finding *finding = findings_add(call->findings, &key, (Origin){-1, -1, 0}, true);
    if (!finding) return;
    text_add(&finding->message, "the graph cannot run: memory that ");
    cause_describe(&finding->message, user);
    text_add(&finding->message, " was given has been freed");
    finding_add_site(finding, call->cause.site, "", CV_PIPE_S, "%s", call->cause.name);
    finding_add_site(finding, user->site, "", CV_PIPE_S, "captured here");
    text_add(&finding->hint, "a graph keeps addresses: free its memory after its last run");
}

static bool has_its_memory(const HostCall *call, const cv_graph_ *graph) {
    for (size_t i = 0; i < graph->needs.count; i++) {
        const Need *need = &graph->needs.items[i];
        if (allocation_identity(need->address) != need->identity)
            return report_freed(call, &graph->nodes.items[need->node].cause), false;
    }
    return true;
}

static bool make_runners(cv_graph_ *graph) {
    for (size_t i = 1; i < graph->branches.count; i++) {
        Branch *branch = &graph->branches.items[i];
        if (!branch->runner) branch->runner = stream_new(graph, false);
        if (!branch->runner) return false;
    }
    return true;
}

static bool run_node(const HostCall *call, cv_graph_ *graph, GraphNode *node, cv_stream_ *first) {
    cv_stream_ *stream = node->branch ? graph->branches.items[node->branch].runner : first;
    if (node->kind == NODE_RECORD) return progress_copy(&node->known, &stream->known);
    if (node->kind == NODE_WAIT)
        return progress_join(&stream->known, &graph->nodes.items[node->record].known);
    HostCall own = {node->cause, call->findings, call->hides};
    own.cause.replay = call->cause.site;
    node->run(&own, stream, node->fields);
    return true;
}

static void gather_failures(const cv_graph_ *graph, cv_stream_ *stream) {
    cv_kernel_failure_ failure = {0};
    for (size_t i = 1; i < graph->branches.count; i++)
        stream_take_failure(graph->branches.items[i].runner, UINT32_MAX, &failure);
    if (failure.has_failed) stream_fail(stream, &failure);
}

/* A card binds a graph to streams of its own, so its runs follow one another. */
cv_refusal_ graph_run(const HostCall *call, cv_graph_ *graph, cv_stream_ *stream) {
    if (graph->is_captured) return CV_GRAPH_CAPTURED_;
    if (graph->is_invalidated) return CV_INVALIDATED_;
    if (!has_its_memory(call, graph)) return CV_GRAPH_LACKS_MEMORY_;
    bool good = make_runners(graph) && progress_join(&stream->known, &graph->last_run);
    for (size_t i = 0; i < graph->nodes.count && good; i++)
        good = run_node(call, graph, &graph->nodes.items[i], stream);
    if (!good) return CV_OUT_OF_MEMORY_;
    stream_advance(stream);
    gather_failures(graph, stream);
    return progress_copy(&graph->last_run, &stream->known) ? CV_GRANTED_ : CV_OUT_OF_MEMORY_;
}

void graph_free(cv_graph_ *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        free(graph->nodes.items[i].fields);
        VEC_FREE(&graph->nodes.items[i].known);
    }
    for (size_t i = 0; i < graph->branches.count; i++) {
        Branch *branch = &graph->branches.items[i];
        if (branch->runner) branch->runner->has_ended = true;
        VEC_FREE(&branch->known);
    }
    VEC_FREE(&graph->nodes);
    VEC_FREE(&graph->branches);
    VEC_FREE(&graph->needs);
    VEC_FREE(&graph->last_run);
    free(graph);
}
