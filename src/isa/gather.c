/* Lanes from or to anywhere in UB: gather and scatter. What they touch of the indexed operand
 * depends on the offsets, so the effect declares those accesses when the pipe reaches it. */
#include "isa/follow.h"

/* The two structs have one layout, so they share a table and are both read as gather's. */
#define FIELDS cv_gather_fields
_Static_assert(sizeof(cv_scatter_fields) == sizeof(FIELDS) &&
                   offsetof(cv_scatter_fields, base_bytes) == offsetof(FIELDS, base_bytes),
               "scatter's fields mirror gather's");
static const Field fields[] = {
    OPERAND(dst), OPERAND(src), OPERAND(offsets), EXTENT, COUNT(base_bytes, 32_BITS), END_OF_FIELDS,
};

enum { OFFSETS = 2 };

static bool scatters(const Work *work) { return work->family == &family_scatter; }

/* The operand that the offsets point into. */
static int indexed(const Work *work) { return scatters(work) ? DST : SRC; }

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *o = work->operands;
    Operand *lanes = &o[scatters(work) ? SRC : DST];
    return need_lane_dtype(decoder, &o[DST], DTYPES_16_BIT | DTYPES_32_BIT) &&
           need_same_dtype(decoder, &o[DST], &o[SRC]) &&
           need_dtype(decoder, &o[OFFSETS], DTYPE(CV_UINT32) | DTYPE(CV_INT32)) &&
           take_extent(decoder, work->fields.gather.extent, o[DST].dtype) &&
           (!lanes->strided || need_range(decoder, lanes->role, "block stride",
                                          lanes->stream.block_pitch_bytes, 1, 1)) &&
           take_strides(decoder, lanes, LIMIT_16_BITS, LIMIT_16_BITS) &&
           take_dense(decoder, &o[indexed(work)], 0) &&
           take_dense(decoder, &o[OFFSETS], work->sweep.lanes * 4);
}

static void footprint(const Work *work, AccessList *list) {
    add_lanes(list, work, &work->operands[OFFSETS], ACCESS_READ);
    if (scatters(work))
        add_lanes(list, work, &work->operands[SRC], ACCESS_READ);
    else
        add_lanes(list, work, &work->operands[DST], ACCESS_WRITE);
}

static int64_t lane_offset(const Work *work, int64_t repeat, int64_t lane) {
    uint32_t offset;
    memcpy(&offset, work->operands[OFFSETS].stream.at + (repeat * work->sweep.lanes + lane) * 4, 4);
    return work->fields.gather.base_bytes + offset;
}

static bool touch_indexed(const Work *work, Executor *executor, int64_t offset, int64_t bytes) {
    return touch_run(executor, &work->operands[indexed(work)],
                     scatters(work) ? ACCESS_WRITE : ACCESS_READ, offset, bytes);
}

/* The elements of the indexed operand that the offsets reach. */
typedef struct Reach {
    int64_t size, lowest, highest;
    uint8_t *used; /* by byte offset from `lowest`, in the scratch memory */
    int64_t used_bytes;
} Reach;

/* The range of the offsets. False if one is not a whole number of elements. */
static bool find_range(const Work *work, Executor *executor, Reach *reach) {
    FOR_EACH_PASS (pass, work)
        FOR_EACH_REPEAT (repeat, pass) {
            for (int64_t lane = 0; lane < work->sweep.lanes; lane++) {
                if (!lane_enabled(pass, lane)) continue;
                int64_t offset = lane_offset(work, repeat, lane);
                reach->lowest = min64(reach->lowest, offset);
                reach->highest = max64(reach->highest, offset);
                if (!(offset & (reach->size - 1))) continue;
                executor->failed = true;
                fault_set(executor->fault, CODE_MISALIGNED,
                          "%s: lane %lld %s at byte %lld, which is not a multiple of %lld",
                          work->name, (long long)repeat * work->sweep.lanes + lane,
                          scatters(work) ? "writes" : "reads", (long long)offset,
                          (long long)reach->size);
                return fault_hint(executor->fault, "offsets count bytes, not elements");
            }
        }
    return true;
}

/* Checks the offsets and declares the lowest element. After that, the whole range lies in UB. */
static bool begin_reach(const Work *work, Executor *executor, Reach *reach) {
    const Operand *operand = &work->operands[indexed(work)];
    *reach = (Reach){
        .size = dtype_bytes(operand->dtype), .lowest = INT64_MAX, .used = executor->scratch};
    if (!find_range(work, executor, reach)) return false;
    bool inside = reach->highest + reach->size <= operand->room_bytes;
    if (!touch_indexed(work, executor, inside ? reach->lowest : reach->highest, reach->size))
        return false;
    reach->used_bytes = reach->highest - reach->lowest + 2 * reach->size;
    memset(reach->used, 0, (size_t)reach->used_bytes);
    return true;
}

/* Declares the other elements that are marked as used. */
static bool end_reach(const Work *work, Executor *executor, const Reach *reach) {
    for (int64_t at = reach->lowest + reach->size, end; at <= reach->highest;
         at = end + reach->size) {
        for (end = at; reach->used[end - reach->lowest];) end += reach->size;
        if (end > at && !touch_indexed(work, executor, at, end - at)) return false;
    }
    return true;
}

static inline void move_element(uint8_t *to, const uint8_t *from, int64_t size) {
    if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, 2);
}

static void gather(const Work *work, Executor *executor) {
    const uint8_t *src = work->operands[SRC].stream.at;
    Reach reach;
    if (!begin_reach(work, executor, &reach)) return;
    FOR_EACH_PASS (pass, work) {
        Spans spans;
        find_spans(&spans, pass, &work->operands[DST]);
        FOR_EACH_REPEAT (repeat, pass) {
            uint8_t dense[REPEAT_BYTES];
            for (int64_t lane = 0; lane < work->sweep.lanes; lane++) {
                if (!lane_enabled(pass, lane)) continue;
                /* An earlier repeat may have stored over the offsets. */
                int64_t offset =
                    max64(reach.lowest, min64(reach.highest, lane_offset(work, repeat, lane)));
                reach.used[offset - reach.lowest] = true;
                move_element(dense + lane * reach.size, src + offset, reach.size);
            }
            write_spans(&work->operands[DST], repeat, &spans, dense);
        }
    }
    end_reach(work, executor, &reach);
}

/* The values wait in the scratch memory until their places are declared, so a store over the
 * offsets cannot send a later lane anywhere else. */
static void scatter(const Work *work, Executor *executor) {
    const Stream *src = &work->operands[SRC].stream;
    Reach reach;
    if (!begin_reach(work, executor, &reach)) return;
    uint8_t *staged = reach.used + reach.used_bytes;
    FOR_EACH_PASS (pass, work)
        FOR_EACH_REPEAT (repeat, pass) {
            const uint8_t *from = src->at + repeat * src->repeat_pitch_bytes;
            for (int64_t lane = 0; lane < work->sweep.lanes; lane++) {
                if (!lane_enabled(pass, lane)) continue;
                int64_t at = lane_offset(work, repeat, lane) - reach.lowest;
                reach.used[at] = true;
                move_element(staged + at, from + lane * reach.size, reach.size);
            }
        }
    if (!end_reach(work, executor, &reach)) return;
    uint8_t *to = work->operands[DST].stream.at + reach.lowest;
    for (int64_t at = 0; at <= reach.highest - reach.lowest; at += reach.size)
        if (reach.used[at]) move_element(to + at, staged + at, reach.size);
}

static void effect(const Work *work, Executor *executor) {
    (scatters(work) ? scatter : gather)(work, executor);
}

static void follow(Flowing *flowing) { follow_chosen(flowing, OFFSETS); }

static Cost cost(const Timed *timed) {
    double repeat_cycles = (double)timed->work->sweep.lanes / timed->rates->gather_lanes_per_cycle;
    return vector_cost(timed, repeats_of(timed) * repeat_cycles);
}

FAMILY(gather, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost);
FAMILY(scatter, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost);
