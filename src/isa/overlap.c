/* Where dst may lie over a source: within a repeat the two are the same lanes or apart, and no
 * repeat reads what an earlier one wrote. Kernels that break this often work, so it is a warning.
 */
#include "isa/lanes.h"

/* More than a dense operand can have, so only a zero stride or a later fault gets past it. */
enum { MOST_REPEATS = 1024 };

typedef struct {
    const Operand *operand;
    int64_t address;
} Placed;

static Placed placed(const Operand *operand) {
    return (Placed){operand, operand->address + operand->offset_bytes};
}

/* The blocks of a pass from repeat `first` on, at most `count` repeats. Whole blocks are exact for
 * a mask that is a length, since each then uses its first lane. */
static Footprint blocks_of(Placed at, const Pass *pass, int64_t first, int64_t count) {
    const Stream *stream = &at.operand->stream;
    int64_t lanes = __builtin_popcountll(pass->mask[0]) + __builtin_popcountll(pass->mask[1]);
    first = max64(first, pass->first);
    Footprint blocks;
    footprint_init(&blocks, at.address + first * stream->repeat_pitch_bytes, BLOCK_BYTES);
    footprint_repeat(&blocks, ceil_div(lanes * dtype_bits(at.operand->dtype), BLOCK_BITS),
                     stream->block_pitch_bytes);
    footprint_repeat(&blocks, min64(count, pass->first + pass->repeats - first),
                     stream->repeat_pitch_bytes);
    return blocks;
}

static bool is_read_from(const Work *work, const Footprint *written, Placed src, int64_t repeat) {
    FOR_EACH_PASS (pass, work) {
        if (repeat >= pass->first + pass->repeats) continue;
        Footprint read = blocks_of(src, pass, repeat, MOST_REPEATS);
        if (footprints_overlap(written, &read)) return true;
    }
    return false;
}

static int64_t repeat_extent_bytes(const Operand *operand) {
    return (REPEAT_BLOCKS - 1) * operand->stream.block_pitch_bytes + BLOCK_BYTES;
}

static int64_t end_of(Placed at, int64_t repeats) {
    return at.address + (repeats - 1) * at.operand->stream.repeat_pitch_bytes +
           repeat_extent_bytes(at.operand);
}

/* The common cases, told without a footprint. */
static bool is_apart_or_in_place(Placed dst, Placed src, int64_t repeats) {
    const Stream *to = &dst.operand->stream, *from = &src.operand->stream;
    if (dst.address >= end_of(src, repeats) || src.address >= end_of(dst, repeats)) return true;
    return dst.address == src.address && to->block_pitch_bytes == from->block_pitch_bytes &&
           (repeats == 1 || (to->repeat_pitch_bytes == from->repeat_pitch_bytes &&
                             to->repeat_pitch_bytes >= repeat_extent_bytes(dst.operand)));
}

static __attribute__((noinline)) void check_pass(Decoder *decoder, const Pass *pass, Placed dst,
                                                 Placed src, bool feeds_back) {
    const Work *work = decoder->work;
    Footprint all = blocks_of(dst, pass, 0, MOST_REPEATS);
    if (!mask_is_a_length(pass) || !is_read_from(work, &all, src, pass->first)) return;
    FOR_EACH_REPEAT (repeat, pass) {
        Footprint written = blocks_of(dst, pass, repeat, 1), read = blocks_of(src, pass, repeat, 1);
        if (footprints_overlap(&written, &read) &&
            (written.start != read.start || !footprint_same_shape(&written, &read)))
            doubt(decoder, "work in place on the very same elements, or use another buffer",
                  "dst partly overlaps %s in repeat %lld, which the vendor's manual rules out",
                  src.operand->role, (long long)repeat);
        else if (!feeds_back && is_read_from(work, &written, src, repeat + 1))
            doubt(decoder,
                  "use another buffer; only src1 of add, sub, mul, max or min may be fed back, "
                  "with a repeat stride of 0",
                  "a later repeat reads from %s what repeat %lld writes to dst, which the "
                  "vendor's manual rules out",
                  src.operand->role, (long long)repeat);
        if (work->doubtful) return;
    }
}

void check_overlap(Decoder *decoder, const Operand *source, bool feeds_back) {
    const Work *work = decoder->work;
    if (!work->sweep.pass_count) return;
    const Pass *last = &work->sweep.passes[work->sweep.pass_count - 1];
    int64_t repeats = last->first + last->repeats;
    Placed dst = placed(&work->operands[DST]), src = placed(source);
    if (is_apart_or_in_place(dst, src, repeats) || repeats > MOST_REPEATS ||
        (dst.address | src.address) % BLOCK_BYTES)
        return;
    FOR_EACH_PASS (pass, work)
        if (!work->doubtful) check_pass(decoder, pass, dst, src, feeds_back);
}
