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
    if (pitch == BLOCK_BYTES) {
        footprint_init(pieces, src->offset_bytes + first * size, (last + 1 - first) * size);
        return first <= last;
    }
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

/* The lanes of one repeat that are picked. */
typedef struct PickedLanes {
    int64_t first, last, count;
} PickedLanes;

static const uint8_t *bits_of(const Work *work, int64_t repeat) {
    const Stream *bits = &work->operands[BITS].stream;
    return bits->at + repeat * bits->repeat_pitch_bytes;
}

static PickedLanes find_picked(const Work *work, const Compute *compute, int64_t repeat) {
    const FIELDS *f = &work->fields.compress;
    if (f->pattern != CV_BY_BITS) {
        int64_t first = patterns[f->pattern].first, period = patterns[f->pattern].period;
        int64_t count = ceil_div(f->lanes - first, period);
        return (PickedLanes){first, first + (count - 1) * period, count};
    }
    const uint8_t *bits = bits_of(work, repeat);
    int64_t low = 0, high = f->lanes / 8;
    unsigned top = f->lanes % 8 ? bits[high] & ((1U << f->lanes % 8) - 1) : 0;
    int64_t count = compute->arrays.count_bits(bits, high) + __builtin_popcount(top);
    if (!count) return (PickedLanes){f->lanes, -1, 0};
    while (!top) top = bits[--high];
    while (!bits[low]) low++;
    return (PickedLanes){8 * low + __builtin_ctz(bits[low]), 8 * high + 31 - __builtin_clz(top),
                         count};
}

/* Declares what the bits make it read and write. */
static bool touch_picked(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < work->fields.compress.repeats; repeat++) {
        PickedLanes picked = find_picked(work, executor->compute, repeat);
        kept += picked.count;
        Footprint pieces[3];
        for (int i = lane_pieces(pieces, &o[SRC], picked.first, picked.last); i--;) {
            pieces[i].start += repeat * o[SRC].stream.repeat_pitch_bytes;
            if (!executor->touch(executor, &(Access){.bytes = pieces[i], .operand = &o[SRC]}))
                return false;
        }
    }
    return !kept || touch_run(executor, &o[DST], ACCESS_WRITE, 0, kept * dtype_bytes(o[DST].dtype));
}

/* Of lanes that lie side by side, from number `first` of their repeat, which is a multiple of 8.
 * Gives how many it has kept. */
static int64_t pack_lanes(uint8_t *to, const uint8_t *from, const Work *work,
                          const ArrayRoutines *arrays, int64_t repeat, int64_t first,
                          int64_t lanes) {
    cv_pattern pattern = work->fields.compress.pattern;
    int64_t size = dtype_bytes(work->operands[SRC].dtype);
    if (pattern == CV_BY_BITS)
        return arrays->compress(to, from, bits_of(work, repeat) + first / 8, lanes, size);
    int64_t period = patterns[pattern].period;
    int64_t count = (lanes - patterns[pattern].first + period - 1) >> period / 2;
    if (period == 1)
        memcpy(to, from, (size_t)(lanes * size));
    else
        arrays->take_every(to, from + patterns[pattern].first * size, count, period, size);
    return count;
}

/* Blocks after the last picked lane may lie outside UB. */
static int64_t pack_repeat(uint8_t *to, const Work *work, const Compute *compute, int64_t repeat) {
    enum { PIECE_BLOCKS = 64 };
    const Operand *src = &work->operands[SRC];
    PickedLanes picked = find_picked(work, compute, repeat);
    int64_t size = dtype_bytes(src->dtype), width = BLOCK_BYTES / size, kept = 0;
    int64_t pitch = src->stream.block_pitch_bytes;
    const uint8_t *from = src->stream.at + repeat * src->stream.repeat_pitch_bytes;
    if (!picked.count) return 0;
    if (pitch == BLOCK_BYTES)
        return pack_lanes(to, from, work, &compute->arrays, repeat, 0, picked.last + 1);
    _Alignas(64) uint8_t packed[PIECE_BLOCKS * BLOCK_BYTES + FRACTAL_BYTES] = {0};
    for (int64_t first = picked.first & -width; first <= picked.last;
         first += PIECE_BLOCKS * width) {
        int64_t lanes = min64(picked.last + 1 - first, PIECE_BLOCKS * width);
        compute->copy_blocks(packed, BLOCK_BYTES, from + first / width * pitch, pitch,
                             ceil_div(lanes, width));
        kept += pack_lanes(to + kept * size, packed, work, &compute->arrays, repeat, first, lanes);
    }
    return kept;
}

/* Whether a fixed pattern runs on from each repeat into the next. */
static bool is_one_run(const Work *work) {
    const FIELDS *f = &work->fields.compress;
    const Operand *src = &work->operands[SRC];
    return f->pattern != CV_BY_BITS && src->stream.block_pitch_bytes == BLOCK_BYTES &&
           (f->repeats == 1 || (f->lanes % 4 == 0 && src->stream.repeat_pitch_bytes ==
                                                         f->lanes * dtype_bytes(src->dtype)));
}

/* The lanes wait in the scratch memory, since dst may lie over the source or the bits. */
static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.compress;
    const Operand *src = &work->operands[SRC];
    const Compute *compute = executor->compute;
    if (f->pattern == CV_BY_BITS && !touch_picked(work, executor)) return;
    int64_t size = dtype_bytes(src->dtype), kept = 0;
    const uint8_t *packed = executor->scratch;
    if (!is_one_run(work))
        for (int64_t repeat = 0; repeat < f->repeats; repeat++)
            kept += pack_repeat(executor->scratch + kept * size, work, compute, repeat);
    else if (f->pattern == CV_EVERY_LANE)
        packed = src->stream.at, kept = f->repeats * f->lanes;
    else
        kept = pack_lanes(executor->scratch, src->stream.at, work, &compute->arrays, 0, 0,
                          f->repeats * f->lanes);
    if (kept) move_bytes(compute, work->operands[DST].stream.at, packed, kept * size);
    executor->results.values[CV_RESULT_KEPT] = (uint64_t)kept;
}

static void follow(Flowing *flowing) { follow_chosen(flowing, BITS); }

FAMILY(compress, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost_by_repeats);
