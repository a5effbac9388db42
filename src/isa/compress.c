/* Packs the lanes that a pattern picks. Under bits, what it reads and writes depends on data, so
 * the effect declares that. It counts a repeat as read from its first picked lane to its last. */
#include "isa/follow.h"

#define FIELDS cv_compress_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    OPTIONAL_OPERAND(bits),
    CHOICE(pattern, CV_EVERY_LANE),
    COUNT(repeats, 16_BITS),
    COUNT(bits_stride_blocks, 8_BITS),
    SWITCH(counted),
    COUNT(lanes, 32_BITS),
    END_OF_FIELDS,
};

enum { BITS = 2 };
/* Only strides of 0 let an instruction that stays in UB look at more. */
enum { MOST_SCANNED_LANES = 1 << 26 };

/* A fixed pattern picks `first`, and every `period` lanes from there. */
static const struct {
    int64_t first, period;
} patterns[] = {{0, 1}, {0, 2}, {1, 2}, {0, 4}, {1, 4}, {2, 4}, {3, 4}, {0, 1}};

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    FIELDS *f = &work->fields.compress;
    Operand *o = work->operands;
    if ((f->pattern == CV_BY_BITS) == !o[BITS].buffer)
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "it takes either bits or a pattern of 1 to 7");
    if (!need_dtype(decoder, &o[DST], DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT) ||
        !need_same_dtype(decoder, &o[DST], &o[SRC]) ||
        !take_whole_repeats(decoder, 1, o[DST].dtype) || !take_dense(decoder, &o[DST], 0) ||
        !take_strides(decoder, &o[SRC], LIMIT_8_BITS, LIMIT_16_BITS) ||
        (o[BITS].buffer && !take_dense(decoder, &o[BITS], f->bits_stride_blocks * BLOCK_BYTES)))
        return false;
    if (f->counted)
        modes_reset_mask(&decoder->state->modes);
    else
        f->lanes = work->sweep.lanes;
    decoder->state->modes.counting = false;
    return f->repeats * f->lanes <= MOST_SCANNED_LANES ||
           refuse(decoder, CODE_OUT_OF_BOUNDS,
                  "%lld repeats of %lld lanes are far more than UB holds", (long long)f->repeats,
                  (long long)f->lanes);
}

/* Where a lane lies within its repeat. */
static int64_t lane_offset(const Operand *src, int64_t lane) {
    int64_t at = lane * dtype_bytes(src->dtype);
    return at / BLOCK_BYTES * src->stream.block_pitch_bytes + at % BLOCK_BYTES;
}

/* Lanes `first` to `last` of one repeat, in up to three pieces. */
static int lane_pieces(Footprint pieces[3], const Operand *src, int64_t first, int64_t last) {
    int64_t size = dtype_bytes(src->dtype);
    int64_t pitch = src->stream.block_pitch_bytes;
    int count = 0;
    for (int64_t at = first * size, end = (last + 1) * size; at < end; count++) {
        int64_t bytes = min64(end - at, BLOCK_BYTES - at % BLOCK_BYTES);
        int64_t blocks = bytes == BLOCK_BYTES ? (end - at) / BLOCK_BYTES : 1;
        footprint_init(&pieces[count], src->offset_bytes + lane_offset(src, at / size), bytes);
        footprint_repeat(&pieces[count], blocks, pitch);
        at += blocks * bytes;
    }
    return count;
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.compress;
    const Operand *o = work->operands;
    if (!f->repeats || !f->lanes) return;
    if (o[BITS].buffer) {
        add_runs(list, &o[BITS], ACCESS_READ, ceil_div(f->lanes, 8), f->repeats,
                 o[BITS].stream.repeat_pitch_bytes);
        return;
    }
    int64_t first = patterns[f->pattern].first, period = patterns[f->pattern].period;
    int64_t picked = ceil_div(f->lanes - first, period);
    Footprint pieces[3];
    int count = picked ? lane_pieces(pieces, &o[SRC], first, first + (picked - 1) * period)
                       : lane_pieces(pieces, &o[SRC], 0, 0);
    for (int i = 0; i < count; i++) {
        footprint_repeat(&pieces[i], f->repeats, o[SRC].stream.repeat_pitch_bytes);
        *add_access(list, &o[SRC], ACCESS_READ, 0, 0) = pieces[i];
    }
    if (picked)
        add_access(list, &o[DST], ACCESS_WRITE, 0, f->repeats * picked * dtype_bytes(o[DST].dtype));
}

static bool picks(const Work *work, int64_t repeat, int64_t lane) {
    const Operand *bits = &work->operands[BITS];
    return !bits->buffer ||
           bits->stream.at[repeat * bits->stream.repeat_pitch_bytes + lane / 8] >> lane % 8 & 1;
}

/* Declares what the bits make it read and write. */
static bool touch_picked(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.compress;
    const Operand *o = work->operands;
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < f->repeats; repeat++) {
        int64_t first = f->lanes, last = -1;
        for (int64_t lane = 0; lane < f->lanes; lane++) {
            if (!picks(work, repeat, lane)) continue;
            first = min64(first, lane);
            last = lane;
            kept++;
        }
        Footprint pieces[3];
        for (int i = lane_pieces(pieces, &o[SRC], first, last); i--;) {
            pieces[i].start += repeat * o[SRC].stream.repeat_pitch_bytes;
            if (!executor->touch(executor, &(Access){.bytes = pieces[i], .operand = &o[SRC]}))
                return false;
        }
    }
    return !kept || touch_run(executor, &o[DST], ACCESS_WRITE, 0, kept * dtype_bytes(o[DST].dtype));
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.compress;
    const Operand *src = &work->operands[SRC];
    if (f->pattern == CV_BY_BITS && !touch_picked(work, executor)) return;
    int64_t size = dtype_bytes(src->dtype);
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < f->repeats; repeat++)
        for (int64_t lane = patterns[f->pattern].first; lane < f->lanes;
             lane += patterns[f->pattern].period)
            if (picks(work, repeat, lane))
                memcpy(executor->scratch + kept++ * size,
                       src->stream.at + repeat * src->stream.repeat_pitch_bytes +
                           lane_offset(src, lane),
                       (size_t)size);
    if (kept) memcpy(work->operands[DST].stream.at, executor->scratch, (size_t)(kept * size));
    executor->results.values[CV_RESULT_KEPT] = (uint64_t)kept;
}

static void follow(Flowing *flowing) { follow_chosen(flowing, BITS); }

FAMILY(compress, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost_by_repeats);
