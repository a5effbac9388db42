/* A group's tags, for undefined.c and undefined_instruction.c. */
#ifndef CHECK_UNDEFINED_GROUP_H
#define CHECK_UNDEFINED_GROUP_H

#include "check/tiles.h"
#include "check/undefined.h"

/* Junk that becomes a loop's count would run for hours. A replay ends when it is far longer than
 * the launch, and the launch long after it has loaded from a tensor that nothing has ever written,
 * as when the host forgets to copy the tiling. */
enum { REPLAY_SPARE_STEPS = 200000, STEPS_AFTER_FRESH_LOAD = 4000000 };

typedef struct GroupTags {
    Tags memories[GROUP_CORES][MEMORY_COUNT]; /* a relay's are made when garbage first passes */
    uint64_t spoilings;                       /* of those on the chip */
    uint64_t stores;
    StoreTally tally;
    uint64_t last_step; /* that a core may take */
    VEC(Tag) updated;   /* what an atomic store meets */
    Tiles loads;
    /* Of the running instruction, if it declares accesses as it goes: the span of each operand's.
     */
    bool met_undefined;
    Access spans[2];
    AccessList all;
} GroupTags;

static inline LaunchTags *launch_tags(const Core *core, int slot) {
    return core->group->machine->observed[slot];
}

/* NULL on the chip, and for a relay. */
static inline TensorTags *tensor_of(const Core *core, int slot, const Operand *operand) {
    return operand->memory == CV_GM && operand->buffer <= core->state.platform->tensor_count
               ? &launch_tags(core, slot)->tensors[operand->buffer - 1]
               : NULL;
}

static inline Tags *relay_tags(const Core *core, int slot, const Operand *operand) {
    const uint8_t *host = core_buffer(&core->state, operand->buffer)->host;
    int owner = 0;
    while (core->group->memories[owner][CV_GM].bytes != host) owner++;
    return &((GroupTags *)core->group->observed[slot])->memories[owner][CV_GM];
}

/* NULL if all are defined. */
static inline Tags *tags_of(const Core *core, int slot, const Operand *operand) {
    if (operand->memory != CV_GM) return memory_of(core, operand)->tags;
    TensorTags *tensor = tensor_of(core, slot, operand);
    if (tensor) return tensor->global ? tensor->global->tags : NULL;
    Tags *relay = relay_tags(core, slot, operand);
    return relay->states ? relay : NULL;
}

#define FOR_EACH_RUN(at, core, access)                                                             \
    for (RunCursor run_ = runs_of(&(access)->bytes); runs_next(&run_);)                            \
        for (int64_t at = (access)->operand->address + run_.start, once_ = 1;                      \
             once_--;) /* NOLINT(bugprone-macro-parentheses) */

static inline Follow follow_for(const Core *core, int slot, const Event *event) {
    return (Follow){launch_tags(core, slot)->sources, core_stage(core, event->work, event->site),
                    .unwritten = 1 + HARM_CARRIED};
}

/* For LaunchTags.stores. */
static inline uint64_t hash_of_store(const uint8_t *start, int64_t bytes) {
    uint64_t place = ((uintptr_t)start + ((uint64_t)bytes << 40)) * 0x9E3779B97F4A7C15;
    return place ^ place >> 29;
}

/* ---- undefined_scalars.c ---- */

bool undefined_permits(Core *core, int slot, Permit *permit);
void undefined_took_scalars(Core *core, int slot, const ScalarBatch *batch);

/* ---- undefined_instruction.c. In GM they need the lock. False means no memory. ---- */

void define_writes(const Core *core, int slot, const Event *event);
bool follow_instruction(Core *core, int slot, const Event *event);
/* Fills in the escape's tags and tensor. */
bool escape_run(Core *core, int slot, Follow *follow, Escape escape);

#endif
