/* What one core holds apart from its pipes: its view of the memories, its buffers and its mode
 * registers. */
#ifndef STATE_CORE_STATE_H
#define STATE_CORE_STATE_H

#include "base/vec.h"
#include "report/fault.h"
#include "state/buffer.h"
#include "state/memory.h"

#include <cubevec/kernel.h>

/* How the C API's copies lay matrices out in L1. */
typedef struct NzLayout {
    uint16_t matrices;
    uint16_t row_stride_blocks, column_stride_blocks, matrix_stride_blocks;
} NzLayout;

/* The matrices of a copy out of L0C. */
typedef struct ResultMatrices {
    uint32_t count;
    uint32_t src_stride; /* in the architecture's result_stride_unit_rows */
    uint32_t dst_stride_elements;
} ResultMatrices;

/* An instruction reads these when it is issued, not when it runs. */
typedef struct Modes {
    uint64_t mask[2]; /* low word first; in counter mode the low word is the count */
    uint64_t pad_bits;
    double cast_scale;
    cv_atomic atomic;
    cv_dtype atomic_dtype; /* none means that of each destination */
    bool counting, pad_is_set;
    cv_site counting_site, atomic_site; /* that turned each on; none if a language manages it */
    /* Decoding reads none of the rest. The runtime puts them into an instruction's fields. */
    bool hf32;
    cv_hf32 hf32_rounding;
    /* Whether a cast obeys the overflow that it asks for: now, and when the running vector function
     * was issued. */
    bool casts_choose, running_casts_choose;
    NzLayout nz_layout;
    ResultMatrices result_matrices;
    uint64_t quant_word;
    cv_ref quant_words; /* in FB */
} Modes;

/* The first part, which is all that the decoding of an instruction may read or write. */
enum { DECODED_MODE_BYTES = offsetof(Modes, counting_site) };

/* One word of a mask. */
static inline uint64_t first_lanes(int64_t count) {
    return count >= 64 ? UINT64_MAX : count > 0 ? (1ULL << count) - 1 : 0;
}

static inline void modes_reset_mask(Modes *modes) {
    modes->mask[0] = modes->mask[1] = UINT64_MAX;
    modes->counting = false;
}

/* Room for tensors that join a launch while it runs. */
typedef struct TensorTable {
    Buffer *items;
    int32_t capacity;
    _Atomic int32_t count;
    /* The number of the tensor that the address belongs to, or 0. Any core may call it. */
    int32_t (*join)(struct TensorTable *table, const void *address);
} TensorTable;

/* What is the same for every core of a launch. */
typedef struct Platform {
    const Chip *chip;
    const Architecture *architecture;
    const Compute *compute;
    uint32_t launch; /* what its references carry */
    const Buffer *tensors;
    int32_t tensor_count; /* with a table, its capacity */
    TensorTable *table;   /* may be NULL */
    uint8_t fill;         /* of fresh memory */
} Platform;

static inline int32_t platform_tensors_in_use(const Platform *platform) {
    return platform->table ? platform->table->count : platform->tensor_count;
}

/* The number of the tensor that the address belongs to, or 0. */
int32_t platform_find_tensor(const Platform *platform, const void *address);

typedef struct CoreState {
    const Platform *platform;
    Side side;
    Memory *memories[MEMORY_COUNT]; /* NULL where it has no way to one */
    Memory *second_ub;              /* for a cube core that reaches two */
    /* Every core allocates from every memory, so that one source gives the same addresses on all.
     */
    int64_t allocated_bytes[MEMORY_COUNT];
    int64_t top_bytes[MEMORY_COUNT]; /* taken from the other end */
    VEC(Buffer) buffers;
    bool aliased;   /* some of them overlap */
    bool has_slots; /* some of them are used in turn */
    Modes modes;
    cv_site site; /* of the core's latest step */
} CoreState;

/* Forgets the buffers and resets the modes. */
void core_state_reset(CoreState *state);

/* Later buffers start at the bottom of their memories again, over the earlier ones. */
void core_rewind(CoreState *state);

static inline int32_t core_buffer_count(const CoreState *state) {
    return state->platform->tensor_count + (int32_t)state->buffers.count;
}

/* The number must be valid. An allocation may move the on-chip ones. */
static inline const Buffer *core_buffer(const CoreState *state, int32_t number) {
    int32_t tensors = state->platform->tensor_count;
    return number <= tensors ? &state->platform->tensors[number - 1]
                             : &state->buffers.items[number - tensors - 1];
}

/* The trait of a reference to what this core has allocated, and to what the other side has. */
static inline uint32_t core_own_trait(const CoreState *state) {
    return state->side == SIDE_CUBE ? REF_FROM_CUBE : REF_FROM_VECTOR;
}
static inline uint32_t core_foreign_trait(const CoreState *state) {
    return state->side == SIDE_CUBE ? REF_FROM_VECTOR : REF_FROM_CUBE;
}

/* What core_check_ref gives, quickly and with no reason. */
static inline __attribute__((always_inline)) bool core_ref_is_sound(const CoreState *state,
                                                                    const cv_ref *ref) {
    uint32_t unsound =
        REF_WILD | REF_TOO_FAR | REF_HALF_BYTE | REF_BAD_SLOT | core_foreign_trait(state);
    return ref->launch == state->platform->launch && ref->buffer > 0 &&
           ref->buffer <= core_buffer_count(state) && !(ref->traits & unsound) &&
           dtype_is_valid(ref->dtype) && !too_far(ref->offset_bytes);
}

/* Whether the reference names a buffer of this core. `role` is its name in the message. */
bool core_check_ref(const CoreState *state, const cv_ref *ref, const char *role, Fault *fault);

/* Sets the modes that the vendor's InitSocState does. The others stay as they are. */
void core_init_modes(CoreState *state);

/* The mode registers. A cube core has a mask too, which nothing on it reads. */
void core_set_mask(CoreState *state, uint64_t high, uint64_t low);
bool core_set_mask_count(CoreState *state, int64_t elements, Fault *fault);
bool core_set_atomic(CoreState *state, cv_atomic mode, Fault *fault);
bool core_set_pad(CoreState *state, cv_dtype dtype, double value, Fault *fault);
bool core_set_control(CoreState *state, int first_bit, int last_bit, int64_t value, Fault *fault);

typedef struct Allocation {
    const char *name;
    cv_memory memory;
    cv_dtype dtype;
    int64_t elements, slots;
    cv_site site;
} Allocation;

/* Gives the first slot. Where there are scale memories, the slots of a buffer in L0A or L0B are
 * followed by as many buffers there, each SCALE_MEMORY_RATIO times lower and smaller. */
enum { SCALE_MEMORY_RATIO = 16 };
bool core_allocate(CoreState *state, const Allocation *request, cv_ref *first, Fault *fault);

/* Moves the bottom of a memory, or its top, past the request's slots of `bytes` each, and gives
 * their address. */
bool core_reserve(CoreState *state, const Allocation *request, int64_t bytes, bool from_top,
                  int64_t *address, Fault *fault);

/* The number of the first slot that this line has placed there before, or 0. */
int32_t core_find_placed(const CoreState *state, const Allocation *request, int64_t address);
/* Like core_allocate, at a given address. The slots are not rounded up, and may be empty. */
bool core_place(CoreState *state, const Allocation *request, int64_t address, cv_ref *first,
                Fault *fault);

static inline cv_ref core_ref_to(const CoreState *state, int32_t buffer, cv_dtype dtype) {
    bool on_chip = buffer > state->platform->tensor_count;
    return (cv_ref){.launch = state->platform->launch,
                    .buffer = buffer,
                    .dtype = dtype,
                    .traits = on_chip ? core_own_trait(state) : 0};
}

#endif
