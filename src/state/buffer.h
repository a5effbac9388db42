/* Named ranges of memory, and the references that point into them.
 *
 * A cv_ref holds a buffer's number and not an address, so no value of it can reach host memory
 * unchecked. The launch's global tensors are numbered from 1, and each core's on-chip buffers
 * follow them, one for each slot.
 */
#ifndef STATE_BUFFER_H
#define STATE_BUFFER_H

#include "chip/chip.h"

#include <cubevec/references.h>

enum { NAME_BYTES = 64 };

typedef struct Buffer {
    char name[NAME_BYTES];
    cv_memory memory;
    cv_dtype dtype;
    int64_t address; /* within an on-chip memory; 0 for a global tensor */
    int64_t bytes;
    int64_t spare_bytes;  /* that its allocator has added to a global tensor */
    uint8_t *host;        /* NULL if this core cannot reach the memory */
    uint8_t *second_host; /* for UB on a cube core, whose `host` is vector core 0's: core 1's */
    int64_t rows, cols;
    int slot, slots;
    bool read_only;
    bool constant;      /* read-only, and no other tensor can write its bytes */
    bool is_workspace;  /* what it holds afterwards is of no use */
    bool is_fresh;      /* nothing has written it before this launch */
    bool is_copied_out; /* the host can read it only by copies, which are checked */
    bool is_result;     /* the caller has made it for the kernel to fill */
    bool is_shapeless;  /* only its bytes are known */
    bool is_variable;   /* a constant or a global variable of the program */
    bool placed;        /* at an address that the kernel chose, so it may overlap others */
    bool whole;         /* it stands for its memory, for pointers that are in no other buffer */
    cv_site site;
    struct GlobalTags *kept; /* its tags, if they outlive the launch; they overrule is_fresh */
    uint64_t age;            /* orders the tensors that join a launch */
} Buffer;

static inline bool buffers_overlap(const Buffer *a, const Buffer *b) {
    return a->memory == b->memory && a->address < b->address + b->bytes &&
           b->address < a->address + a->bytes;
}

/* The bits of cv_ref.traits. */
enum {
    REF_STRIDED = CV_REF_STRIDED_,
    REF_HAS_TILE = 2,
    REF_TOO_FAR = CV_REF_TOO_FAR_,
    REF_HALF_BYTE = CV_REF_HALF_BYTE_,
    REF_BAD_SLOT = 16,
    REF_FROM_CUBE = 32, /* the kind of core that allocated it */
    REF_FROM_VECTOR = 64,
    REF_WILD = 128,     /* made from an address in no memory, which `tile` holds */
    REF_UNCACHED = 256, /* a scalar access passes the cache by */
    REF_PAST_L2 = CV_REF_PAST_L2_,
    REF_BY_POINTER = 1024, /* the kernel gave an address, and not a tensor */
};

static inline uint8_t *buffer_host(const Buffer *buffer, bool second_ub) {
    return second_ub ? buffer->second_host : buffer->host;
}

/* Long names are cut at a whole character. */
void buffer_set_name(Buffer *buffer, const char *name);

/* Such as "keys slot 0 (L1)". */
typedef struct BufferLabel {
    char chars[NAME_BYTES + 32];
} BufferLabel;
BufferLabel buffer_label(const Buffer *buffer);

static inline bool too_far(int64_t value) { return cv_too_far_(value); }

static inline cv_ref ref_moved_bytes(cv_ref ref, int64_t bytes) {
    cv_move_elements_(&ref, bytes, 8);
    return ref;
}

static inline cv_ref ref_moved(cv_ref ref, int64_t elements) {
    if (dtype_is_valid(ref.dtype)) cv_move_elements_(&ref, elements, dtype_bits(ref.dtype));
    return ref;
}

static inline cv_ref ref_strided(cv_ref ref, int64_t block_stride, int64_t repeat_stride) {
    cv_set_strides_(&ref, block_stride, repeat_stride);
    return ref;
}

static inline cv_ref ref_slot(cv_ref first, int64_t slots, int64_t tile) {
    first.tile = tile;
    if (tile < 0 || slots < 1)
        first.traits |= REF_BAD_SLOT;
    else
        first.buffer += (int32_t)(tile % slots);
    first.traits |= REF_HAS_TILE;
    return first;
}

#endif
