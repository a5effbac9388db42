/* What a tag stands for: where undefined data came from, and what has happened to it since. The
 * table is the launch's, because tags pass between blocks through GM, or else the device's. */
#ifndef STATE_SOURCES_H
#define STATE_SOURCES_H

#include "report/findings.h"
#include "state/buffer.h"
#include "state/tags.h"

#include <pthread.h>

/* In rising order of how surely a result is wrong. */
typedef enum Harm {
    HARM_STALE,   /* an earlier tile's data, which a shorter load has left */
    HARM_ZEROED,  /* times zero, or drowned by an infinity: it matters only if it is a NaN */
    HARM_CARRIED, /* it has stayed in its own lanes, as padding does */
    HARM_MIXED,   /* it has been folded together with defined values */
    HARM_COUNT
} Harm;

/* A line at which something happened to the data, and its first time in the order of a report. */
typedef struct Stage {
    cv_site site;
    const char *instruction; /* NULL if it has not happened */
    cv_pipe pipe;
    Origin origin;
    uint32_t launch;
    cv_cores cores; /* of that launch */
    bool is_kept;   /* its names are from name_kept */
} Stage;

/* How the data has left the chip's memories. */
typedef enum Outlet {
    OUTLET_NONE,
    OUTLET_LOADED,   /* by code that tags do not follow, so a replay must tell whether it matters */
    OUTLET_FOR_GOOD, /* the same, but the code may keep it where no replay looks */
    OUTLET_LOADED_AS_PADDING, /* a replay has shown it to change only what may be padding */
    OUTLET_AS_PADDING, /* stored, and it only rounds defined data up to a block or a fractal */
    OUTLET_BESIDE_DATA,
    OUTLET_ALONE
} Outlet;

typedef enum Told { TOLD_NOT, TOLD_AS_WARNING, TOLD_AS_ERROR } Told;

#define ANY_REGISTER "a register" /* in place of a buffer's name */

typedef struct Source {
    Harm harm;
    Tag root; /* the source that has only `entered`, and the members up to it */
    char buffer[NAME_BYTES];
    cv_memory memory;
    int64_t first_byte, end_byte;
    bool is_filler;      /* a copy added it as padding */
    bool is_beside_data; /* other bytes of its tensor were written, so it may be their padding */
    Stage entered;
    Stage changed; /* to its present harm */
    Stage left;
    Outlet outlet;
    Told told;
    bool follows_error; /* it comes from garbage that an earlier launch had an error for */
    bool is_free;
    /* Of the running launch: */
    int64_t loads;
    bool is_unsettled; /* no replay has shown what those loads change */
} Source;

typedef struct Sources {
    pthread_mutex_t lock;
    _Atomic int count;
    int64_t holders[256]; /* the tensors that may have each tag between launches */
    Source items[256];    /* the first of each harm stands for all that there is no room for */
} Sources;

void sources_init(Sources *sources);
/* Before a launch: frees those that no tensor holds. */
void sources_prune(Sources *sources);
/* After one, if they outlive it. */
void sources_keep_names(Sources *sources);
/* The order in which loads are blamed: the worst, and then the earliest. */
bool source_precedes(const Source *a, const Source *b);
/* For bytes that a replay has shown to change with what was loaded, or only with a NaN there. */
Tag tag_shown(Sources *sources, Tag loaded, bool needs_nan, bool is_padding);

static inline bool source_was_loaded(const Source *source) {
    return source->outlet >= OUTLET_LOADED && source->outlet <= OUTLET_LOADED_AS_PADDING;
}

static inline bool source_is_padding(const Source *source) {
    return source->outlet == OUTLET_AS_PADDING || source->outlet == OUTLET_LOADED_AS_PADDING;
}

/* One instruction's use of the table. */
typedef struct Follow {
    Sources *sources;
    Stage stage;
    Tag unwritten; /* what TAG_UNWRITTEN stands for in its operands */
    Outlet outlet;
    Tag from[HARM_COUNT + 1], to[HARM_COUNT + 1]; /* the latest answers */
} Follow;

/* The tag for these bytes of a buffer, which the instruction reads or leaves behind. */
Tag tag_entering(Follow *follow, const Buffer *buffer, Harm harm, int64_t first, int64_t end);
/* The same for a source whose harm, range and flags the caller has filled in. */
Tag tag_entering_as(Follow *follow, const Buffer *buffer, Source source);
/* Each of these keeps a defined tag defined. */
Tag tag_mixed(Follow *follow, Tag tag);
Tag tag_zeroed(Follow *follow, Tag tag);
Tag tag_leaving(Follow *follow, Tag tag, Outlet outlet);
void source_count_load(Sources *sources, Tag loaded);

static inline Tag tag_named(const Follow *follow, Tag tag) {
    return tag == TAG_UNWRITTEN ? follow->unwritten : tag;
}

static inline Tag tag_worse(const Follow *follow, Tag a, Tag b) {
    const Source *items = follow->sources->items;
    return !a || (b && items[b].harm > items[a].harm) ? b : a;
}

static inline Tag tag_of_bytes(const Follow *follow, const Tag *bytes, int64_t count) {
    Tag worst = TAG_DEFINED;
    for (int64_t i = 0; i < count; i++)
        if (bytes[i] && bytes[i] != worst) worst = tag_worse(follow, worst, bytes[i]);
    return worst;
}

/* ---- Lanes, for the vector instructions and the registers alike ---- */

/* Packed arrays. `tags` has one for each byte, and is NULL if all are defined. */
typedef struct Tagged {
    const uint8_t *values;
    const Tag *tags;
    cv_dtype dtype;
} Tagged;

static inline Tag lane_tag(const Follow *follow, Tagged lanes, int64_t lane) {
    int64_t bits = dtype_bits(lanes.dtype);
    return lanes.tags ? tag_of_bytes(follow, lanes.tags + lane * bits / 8, (bits + 7) / 8) : 0;
}

static inline void set_lane_tag(Tag *tags, cv_dtype dtype, int64_t lane, Tag tag) {
    int64_t bits = dtype_bits(dtype);
    if (tag || bits >= 8 || lane % 2 == 0)
        memset(tags + lane * bits / 8, tag, (size_t)(bits + 7) / 8);
}

/* `result` holds dst's tags, if the operation reads dst. With one source, b is a. */
void tags_compute(Follow *follow, cv_vector_op op, Tag *result, cv_dtype dtype, Tagged a, Tagged b,
                  int64_t lanes);

/* A reduction's result, lane by lane. */
typedef struct Folding {
    Tag worst;
    bool any_defined;
} Folding;

static inline void fold_tag(const Follow *follow, Folding *folding, Tag tag) {
    folding->worst = tag_worse(follow, folding->worst, tag);
    folding->any_defined |= !tag;
}

static inline Tag folded_tag(Follow *follow, Folding folding) {
    return folding.any_defined ? tag_mixed(follow, folding.worst) : folding.worst;
}

#endif
