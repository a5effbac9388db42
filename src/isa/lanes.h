/* Repeats, strides and masks: the addressing that the vector instructions share.
 *
 * Lane l of repeat r lies at r * repeat pitch + (l / C0) * block pitch + (l % C0) * size. A mask
 * cuts a repeat into spans of enabled lanes, which give the footprint and move the tags. batch.h
 * moves the values.
 */
#ifndef ISA_LANES_H
#define ISA_LANES_H

#include "isa/family.h"

enum { MOST_LANES = 128 };

/* Sets the pipe and the sweep, for operands whose widest type is `widest`. */
bool take_extent(Decoder *decoder, cv_extent extent, cv_dtype widest);
/* The same for an instruction that no mask applies to. */
bool take_whole_repeats(Decoder *decoder, int64_t repeats, cv_dtype widest);
/* Checks that the operand is in UB and sets its pitches. Call it after the sweep is set. */
bool take_strides(Decoder *decoder, Operand *operand, Limit block_limit, Limit repeat_limit);
/* The same for an operand that has no stride fields. */
bool take_dense(Decoder *decoder, Operand *operand, int64_t repeat_pitch_bytes);
/* As need_dtype, but where the chip takes more types than are modelled, those are unsupported. */
bool need_lane_dtype(Decoder *decoder, const Operand *operand, Dtypes modelled);
/* Checks that a tensor source is given if and only if the scalar is not. */
static inline bool need_one_of(Decoder *decoder, const Operand *source, bool use_scalar) {
    if (!source->buffer == use_scalar) return true;
    return refuse(decoder, CODE_INVALID_ARGUMENT,
                  use_scalar ? "it takes %s or a scalar, not both" : "%s is missing", source->role);
}

/* Leaves a warning if the manual does not let dst lie over this source as it does. Both have one
 * element size. With `feeds_back`, a repeat may read what an earlier one wrote. */
void check_overlap(Decoder *decoder, const Operand *source, bool feeds_back);

static inline bool lane_enabled(const Pass *pass, int64_t lane) {
    return pass->mask[lane / 64] >> lane % 64 & 1;
}

/* From the first lane of a repeat to the last that is enabled. */
static inline int64_t lanes_to_last(const Pass *pass) {
    return pass->mask[1] ? 128 - __builtin_clzll(pass->mask[1])
                         : 64 - __builtin_clzll(pass->mask[0]);
}

static inline bool mask_is_a_length(const Pass *pass) {
    return pass->mask[1] ? pass->mask[0] == UINT64_MAX && !(pass->mask[1] & (pass->mask[1] + 1))
                         : !(pass->mask[0] & (pass->mask[0] + 1));
}

static inline void fill_repeat(const Compute *compute, uint8_t *to, cv_dtype dtype, uint64_t bits) {
    compute->registers.fill(to, repeated_element(dtype, bits));
}

typedef struct Spans {
    int count;
    struct {
        int64_t dense_offset, offset, bytes;
    } items[MOST_LANES / 2 + 16];
} Spans;

void find_spans(Spans *spans, const Pass *pass, const Operand *operand);
void read_spans(void *dense, const Spans *spans, const Operand *operand, int64_t repeat);
void write_spans(const Operand *operand, int64_t repeat, const Spans *spans, const void *dense);

void add_pass(AccessList *list, const Pass *pass, const Operand *operand, AccessKind kind);
/* Every pass of the sweep. */
void add_lanes(AccessList *list, const Work *work, const Operand *operand, AccessKind kind);

/* The operand from the first repeat of the pass on. */
static inline Stream pass_stream(const Pass *pass, const Operand *operand) {
    Stream stream = operand->stream;
    stream.at += pass->first * stream.repeat_pitch_bytes;
    return stream;
}

#define FOR_EACH_PASS(pass, work)                                                                  \
    for (const Pass *pass = (work)->sweep.passes; /* NOLINT(bugprone-macro-parentheses) */         \
         (pass) < (work)->sweep.passes + (work)->sweep.pass_count; (pass)++)
#define FOR_EACH_REPEAT(repeat, pass)                                                              \
    for (int64_t repeat = (pass)->first; (repeat) < (pass)->first + (pass)->repeats; (repeat)++)

#endif
