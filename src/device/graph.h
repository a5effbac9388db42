/* A graph is the tasks, records and waits of some streams, in the order that they were captured.
 * Each of those streams is a branch, and the first is the one that began the capture. */
#ifndef DEVICE_GRAPH_H
#define DEVICE_GRAPH_H

#include "device/streams.h"

#include <pthread.h>

/* Runs a captured task as the stream's next. */
typedef void TaskRunner(const HostCall *call, cv_stream_ *stream, const void *fields);

typedef struct GraphNode {
    enum { NODE_TASK, NODE_RECORD, NODE_WAIT } kind;
    size_t branch;
    Cause cause;
    TaskRunner *run;
    void *fields;   /* from malloc */
    size_t record;  /* the node that a wait is for */
    Progress known; /* at a record, in the latest run */
} GraphNode;

typedef struct Branch {
    cv_stream_ *captured; /* until the capture ends */
    Progress known;       /* over the branches, counting nodes */
    cv_stream_ *runner;   /* the first has none: it runs on the stream that the graph is given to */
} Branch;

/* An allocation that a task was given. */
typedef struct Need {
    const void *address;
    uint64_t identity;
    size_t node;
} Need;

struct cv_graph_ {
    uint64_t serial;
    void *handle;
    cv_capture_mode_ mode;
    pthread_t thread;
    bool is_captured, is_invalidated;
    VEC(GraphNode) nodes;
    VEC(Branch) branches;
    VEC(Need) needs;
    HistoryNodes source_nodes;
    History sources;   /* the pinned bytes that its copies read, while it is captured */
    Progress last_run; /* at its end */
};

/* Differs between any two allocations of the device or of pinned memory; 0 for neither. */
uint64_t allocation_identity(const void *address);

cv_refusal_ graph_run(const HostCall *call, cv_graph_ *graph, cv_stream_ *stream);
/* Its capture must have ended. */
void graph_free(cv_graph_ *graph);

#endif
