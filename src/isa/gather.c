/* Lanes from anywhere in UB. What it reads of src depends on the offsets, so the effect declares
 * those accesses when the pipe reaches it. */
#include "isa/lanes.h"

#define FIELDS cv_gather_fields
static const Field fields[] = {
    OPERAND(dst), OPERAND(src), OPERAND(offsets), EXTENT, COUNT(base_bytes, 32_BITS), END_OF_FIELDS,
};

enum { OFFSETS = 2 };

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *o = work->operands;
    return need_dtype(decoder, &o[DST], DTYPES_16_BIT | DTYPES_32_BIT) &&
           need_same_dtype(decoder, &o[DST], &o[SRC]) &&
           need_dtype(decoder, &o[OFFSETS], DTYPE(CV_UINT32) | DTYPE(CV_INT32)) &&
           take_extent(decoder, work->fields.gather.extent, o[DST].dtype) &&
           (!o[DST].strided ||
            need_range(decoder, "dst", "block stride", o[DST].stream.block_pitch_bytes, 1, 1)) &&
           take_strides(decoder, &o[DST], LIMIT_16_BITS, LIMIT_16_BITS) &&
           take_dense(decoder, &o[SRC], 0) &&
           take_dense(decoder, &o[OFFSETS], work->sweep.lanes * 4);
}

static void footprint(const Work *work, AccessList *list) {
    add_lanes(list, work, &work->operands[OFFSETS], ACCESS_READ);
    add_lanes(list, work, &work->operands[DST], ACCESS_WRITE);
}

static int64_t lane_offset(const Work *work, int64_t repeat, int64_t lane) {
    uint32_t offset;
    memcpy(&offset, work->operands[OFFSETS].stream.at + (repeat * work->sweep.lanes + lane) * 4, 4);
    return work->fields.gather.base_bytes + offset;
}

static bool touch_source(const Work *work, Executor *executor, int64_t offset, int64_t bytes) {
    Access access = {.operand = &work->operands[SRC], .kind = ACCESS_READ};
    footprint_init(&access.bytes, access.operand->offset_bytes + offset, bytes);
    return executor->touch(executor, &access);
}

/* The range of the offsets. False if one is not a whole number of elements. */
static bool find_range(const Work *work, Executor *executor, int64_t *lowest, int64_t *highest) {
    int64_t size = dtype_bytes(work->operands[SRC].dtype);
    FOR_EACH_PASS (pass, work)
        FOR_EACH_REPEAT (repeat, pass) {
            for (int64_t lane = 0; lane < work->sweep.lanes; lane++) {
                if (!lane_enabled(pass, lane)) continue;
                int64_t offset = lane_offset(work, repeat, lane);
                *lowest = min64(*lowest, offset);
                *highest = max64(*highest, offset);
                if (!(offset & (size - 1))) continue;
                executor->failed = true;
                fault_set(executor->fault, CODE_MISALIGNED,
                          "gather: lane %lld reads at byte %lld, which is not a multiple of %lld",
                          (long long)repeat * work->sweep.lanes + lane, (long long)offset,
                          (long long)size);
                return fault_hint(executor->fault, "offsets count bytes, not elements");
            }
        }
    return true;
}

static void effect(const Work *work, Executor *executor) {
    const Operand *src = &work->operands[SRC];
    int64_t size = dtype_bytes(src->dtype);
    int64_t lowest = INT64_MAX;
    int64_t highest = 0;
    if (!find_range(work, executor, &lowest, &highest)) return;
    bool inside = highest + size <= src->room_bytes;
    if (!touch_source(work, executor, inside ? lowest : highest, size)) return;

    uint8_t *used = executor->scratch; /* by byte offset from `lowest` */
    memset(used, 0, (size_t)(highest - lowest + 2 * size));
    FOR_EACH_PASS (pass, work) {
        Spans spans;
        find_spans(&spans, pass, &work->operands[DST]);
        FOR_EACH_REPEAT (repeat, pass) {
            uint8_t dense[REPEAT_BYTES];
            for (int64_t lane = 0; lane < work->sweep.lanes; lane++) {
                if (!lane_enabled(pass, lane)) continue;
                /* An earlier repeat may have stored over the offsets. */
                int64_t offset = max64(lowest, min64(highest, lane_offset(work, repeat, lane)));
                used[offset - lowest] = true;
                if (size == 4)
                    memcpy(dense + lane * 4, src->stream.at + offset, 4);
                else
                    memcpy(dense + lane * 2, src->stream.at + offset, 2);
            }
            write_spans(&work->operands[DST], repeat, &spans, dense);
        }
    }
    for (int64_t at = lowest + size, end; at <= highest; at = end + size) {
        for (end = at; used[end - lowest];) end += size;
        if (end > at) touch_source(work, executor, at, end - at);
    }
}

const Family family_gather = {"gather", sizeof(FIELDS), fields,    FLOW_SELECT,
                              true,     decode,         footprint, effect};
