#include "isa/lanes.h"

static void append_pass(Sweep *sweep, int64_t first, int64_t repeats, uint64_t low, uint64_t high) {
    uint64_t all_low = first_lanes(sweep->lanes);
    uint64_t all_high = first_lanes(sweep->lanes - 64);
    low &= all_low;
    high &= all_high;
    if (repeats && (low || high))
        sweep->passes[sweep->pass_count++] =
            (Pass){first, repeats, {low, high}, low == all_low && high == all_high};
}

static bool begin_sweep(Decoder *decoder, cv_dtype widest) {
    decoder->work->pipe = CV_PIPE_V;
    decoder->work->sweep.lanes = REPEAT_BYTES >> __builtin_ctzll((uint64_t)dtype_bytes(widest));
    decoder->work->sweep.pass_count = 0;
    return need_side(decoder, SIDE_VECTOR);
}

static bool need_repeats(Decoder *decoder, int64_t repeats) {
    return need_range(decoder, NULL, "repeats", repeats, 0,
                      decoder->architecture->limits[LIMIT_8_BITS]);
}

bool take_whole_repeats(Decoder *decoder, int64_t repeats, cv_dtype widest) {
    if (!begin_sweep(decoder, widest)) return false;
    append_pass(&decoder->work->sweep, 0, repeats, UINT64_MAX, UINT64_MAX);
    return true;
}

bool take_extent(Decoder *decoder, cv_extent extent, cv_dtype widest) {
    if (!begin_sweep(decoder, widest)) return false;
    Sweep *sweep = &decoder->work->sweep;
    Modes *modes = &decoder->state->modes;
    if (!extent.counted && !modes->counting) {
        append_pass(sweep, 0, extent.n, modes->mask[0], modes->mask[1]);
        return need_repeats(decoder, extent.n);
    }
    int64_t count = extent.counted ? extent.n : (int64_t)modes->mask[0];
    if (!extent.counted && modes->mask[0] > UINT32_MAX) {
        refuse(decoder, CODE_FIELD_RANGE, "in counter mode the mask is a count, and it is %#llx",
               (unsigned long long)modes->mask[0]);
        return fault_hint(decoder->fault, "set a count, or go back to normal mode first");
    }
    int64_t whole = count >> __builtin_ctzll((uint64_t)sweep->lanes),
            tail = count & (sweep->lanes - 1);
    append_pass(sweep, 0, whole, UINT64_MAX, UINT64_MAX);
    if (tail) append_pass(sweep, whole, 1, first_lanes(tail), first_lanes(tail - 64));
    if (extent.counted) modes_reset_mask(modes);
    return true;
}

bool take_strides(Decoder *decoder, Operand *operand, Limit block_limit, Limit repeat_limit) {
    if (!operand->strided)
        return take_dense(decoder, operand,
                          decoder->work->sweep.lanes * dtype_bits(operand->dtype) / 8);
    Stream *stream = &operand->stream;
    const int64_t *limits = decoder->architecture->limits;
    if (!need_memory(decoder, operand, CV_UB) ||
        !need_range(decoder, operand->role, "block stride", stream->block_pitch_bytes, 0,
                    limits[block_limit]) ||
        !need_range(decoder, operand->role, "repeat stride", stream->repeat_pitch_bytes, 0,
                    limits[repeat_limit]))
        return false;
    stream->block_pitch_bytes *= BLOCK_BYTES;
    stream->repeat_pitch_bytes *= BLOCK_BYTES;
    return true;
}

bool take_dense(Decoder *decoder, Operand *operand, int64_t repeat_pitch_bytes) {
    if (operand->strided)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "%s is always dense and takes no strides",
                      operand->role);
    operand->stream.block_pitch_bytes = BLOCK_BYTES;
    operand->stream.repeat_pitch_bytes = repeat_pitch_bytes;
    return need_memory(decoder, operand, CV_UB);
}

bool need_lane_dtype(Decoder *decoder, const Operand *operand, Dtypes modelled) {
    Dtypes wider = (REAL_DTYPES | INTEGER_DTYPES) & WHOLE_BYTE_DTYPES & ~modelled;
    if (!decoder->architecture->emulates_vectors || !(DTYPE(operand->dtype) & wider))
        return need_dtype(decoder, operand, modelled);
    refuse(decoder, CODE_UNSUPPORTED, "%s is not modelled in this instruction",
           dtype_name(operand->dtype));
    return fault_hint(decoder->fault, "compute it in registers, or cast the values");
}

/* The first lane at or after `lane` whose bit equals `enabled`, or MOST_LANES. */
static int64_t next_lane(const Pass *pass, int64_t lane, bool enabled) {
    for (; lane < MOST_LANES; lane = (lane | 63) + 1) {
        uint64_t word = (enabled ? pass->mask[lane / 64] : ~pass->mask[lane / 64]) >> lane % 64;
        if (word) return lane + __builtin_ctzll(word);
    }
    return MOST_LANES;
}

void find_spans(Spans *spans, const Pass *pass, const Operand *operand) {
    int64_t bits = dtype_bits(operand->dtype);
    int64_t pitch = operand->stream.block_pitch_bytes;
    spans->count = 0;
    for (int64_t lane = next_lane(pass, 0, true); lane < MOST_LANES;) {
        int64_t stop = next_lane(pass, lane, false);
        for (int64_t at = lane * bits / 8, end = stop * bits / 8; at < end;) {
            int64_t until = pitch == BLOCK_BYTES ? end : min64(end, (at | (BLOCK_BYTES - 1)) + 1);
            spans->items[spans->count].dense_offset = at;
            spans->items[spans->count].offset = at / BLOCK_BYTES * pitch + at % BLOCK_BYTES;
            spans->items[spans->count++].bytes = until - at;
            at = until;
        }
        lane = next_lane(pass, stop, true);
    }
}

static inline void move_span(uint8_t *to, const uint8_t *from, int64_t bytes) {
    if (bytes == BLOCK_BYTES) /* the commonest sizes, as inline moves */
        memcpy(to, from, BLOCK_BYTES);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, (size_t)bytes);
}

void read_spans(void *dense, const Spans *spans, const Operand *operand, int64_t repeat) {
    const uint8_t *from = operand->stream.at + repeat * operand->stream.repeat_pitch_bytes;
    for (int i = 0; i < spans->count; i++)
        move_span((uint8_t *)dense + spans->items[i].dense_offset, from + spans->items[i].offset,
                  spans->items[i].bytes);
}

void write_spans(const Operand *operand, int64_t repeat, const Spans *spans, const void *dense) {
    uint8_t *to = operand->stream.at + repeat * operand->stream.repeat_pitch_bytes;
    for (int i = 0; i < spans->count; i++)
        move_span(to + spans->items[i].offset,
                  (const uint8_t *)dense + spans->items[i].dense_offset, spans->items[i].bytes);
}

void add_pass(AccessList *list, const Pass *pass, const Operand *operand, AccessKind kind) {
    int64_t repeat_pitch = operand->stream.repeat_pitch_bytes;
    Spans spans;
    find_spans(&spans, pass, operand);
    /* Equal spans at an even pitch share one footprint. */
    for (int i = 0, end; i < spans.count; i = end) {
        int64_t pitch = i + 1 < spans.count ? spans.items[i + 1].offset - spans.items[i].offset : 0;
        for (end = i + 1; end < spans.count && pitch >= 0; end++)
            if (spans.items[end].bytes != spans.items[i].bytes ||
                spans.items[end].offset - spans.items[end - 1].offset != pitch)
                break;
        Footprint *footprint =
            add_access(list, operand, kind, pass->first * repeat_pitch + spans.items[i].offset,
                       spans.items[i].bytes);
        footprint_repeat(footprint, end - i, pitch);
        footprint_repeat(footprint, pass->repeats, repeat_pitch);
    }
}

void add_lanes(AccessList *list, const Work *work, const Operand *operand, AccessKind kind) {
    int64_t pitch = operand->stream.repeat_pitch_bytes, bits = dtype_bits(operand->dtype);
    bool is_dense =
        pitch == work->sweep.lanes * bits / 8 && operand->stream.block_pitch_bytes == BLOCK_BYTES;
    FOR_EACH_PASS (pass, work) {
        if (is_dense && pass->full)
            add_access(list, operand, kind, pass->first * pitch, pass->repeats * pitch);
        else if (is_dense && pass->repeats == 1 && mask_is_a_length(pass) && bits >= 8)
            add_access(list, operand, kind, pass->first * pitch, lanes_to_last(pass) * bits / 8);
        else
            add_pass(list, pass, operand, kind);
    }
}
