/* The accesses that a later one could still race with, indexed by address.
 *
 * A record is one access, or a series of them from one source line at even steps, in address and in
 * instruction number alike. A series is exact: it can say which of its accesses a clock covers.
 * Addresses are the host's, so tensors that share memory share their history.
 */
#ifndef CHECK_HISTORY_H
#define CHECK_HISTORY_H

#include "machine/model.h"

typedef struct Record {
    Footprint bytes; /* of the first access */
    int64_t count, pitch_bytes;
    int64_t quiet_count;           /* a series may grow to so many and replace no other record */
    uint32_t number, number_pitch; /* on its pipe */
    cv_site site;
    int64_t tile;
    uint64_t step;
    uint64_t digest; /* of what it stored to GM */
    union {
        const Remote *remote; /* what its pipe knew of other groups */
        void *owner;          /* in the histories of device/ */
    };
    int32_t block, buffer;
    uint32_t reported; /* the clock lanes that have been told of a race with it */
    uint8_t core, pipe, kind;
    bool second_ub;
    union {
        struct {
            bool ends_in_order, has_unit_flag, fills, by_tensor;
        };
        uint32_t facts; /* all four */
    };
    bool was_scattered; /* it was first kept as a touch */
    bool overwritten;   /* by its own group; set when other groups are shown it */
} Record;

typedef VEC(Record) Records;

static inline int record_lane(const Record *record) {
    return clock_lane(record->core, record->pipe);
}

static inline uint32_t record_last_number(const Record *record) {
    return record->number + (uint32_t)(record->count - 1) * record->number_pitch;
}

static inline int64_t record_end(const Record *record) {
    return footprint_end(&record->bytes) + (record->count - 1) * record->pitch_bytes;
}

/* The bytes of all its accesses. */
Footprint record_bytes(const Record *record);
/* The bytes of the accesses that come after instruction `known`. False if there are none. */
bool record_bytes_after(const Record *record, uint32_t known, Footprint *bytes);
/* The last single access of the record that touches these bytes. */
Record record_touching(const Record *record, const Footprint *bytes);
/* Of two stores of one group: whether the first may come later, over some of the same bytes. */
bool record_overwrites(const Record *other, const Record *store);
bool records_same_bytes(const Record *a, const Record *b);

typedef struct Node Node;

/* Holds the nodes of many histories, and frees them all at once. */
typedef struct HistoryNodes {
    VEC(Node *) chunks;
    size_t used;
    Node *freed;
    uint64_t serial;
} HistoryNodes;

void history_nodes_reset(HistoryNodes *nodes);
void history_nodes_free(HistoryNodes *nodes);

/* The part of a node that holds its record. */
typedef struct RecordHolder {
    struct RecordHolder *next_renewed;
    bool is_renewed;
    Record record;
} RecordHolder;

/* All zeros is an empty one. */
typedef struct History {
    Node *root;
    RecordHolder *renewed; /* those whose growth the nodes above them do not know yet */
} History;

/* A record keeps its address until it is removed. NULL if there is no memory. */
Record *history_add(History *history, HistoryNodes *nodes, const Record *record);
/* The same for a record that never changes, and that searches take to have this number. */
Record *history_add_as(History *history, HistoryNodes *nodes, const Record *record,
                       uint32_t number);
void history_remove(History *history, HistoryNodes *nodes, Record *record);
/* Call it after making a record's series longer or its number higher. */
void history_grew(History *history, const Record *record);

static inline RecordHolder *holder_of(Record *record) {
    return (RecordHolder *)((char *)record - offsetof(RecordHolder, record));
}

/* The same, with the cost put off until a search. */
static inline void history_renewed(History *history, Record *record) {
    RecordHolder *holder = holder_of(record);
    if (holder->is_renewed) return;
    holder->is_renewed = true;
    holder->next_renewed = history->renewed;
    history->renewed = holder;
}

/* In order of address, each record that may touch the bytes, or any if they are NULL, and has an
 * instruction after `known`, until the visitor gives false. */
typedef bool Visitor(Record *record, void *context);
void history_visit(const History *history, const Footprint *bytes, uint32_t known, Visitor *visitor,
                   void *context);

/* A record whose first access has these bytes and that `wanted` accepts, or NULL. */
Record *history_find(const History *history, const Footprint *bytes, Visitor *wanted,
                     void *context);

#endif
