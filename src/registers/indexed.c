/* Gather and scatter between a register and UB. Each enabled lane is an access of its own. */
#include "registers/unit.h"

/* Past any memory, and small enough to add to an offset. */
#define FARTHEST_INDEX (1ULL << 40)

/* Gives the width of a lane of data, or 0 after a fault. */
static int64_t begin_indexed(RegisterUnit *unit, Reach *reach, cv_dtype index_dtype,
                             const cv_reg *index) {
    if (!unit_need_given(unit, reach->reg && index) || !reach_begin(unit, reach) ||
        !unit_need_dtype(unit, "an indexed access", reach->ref->dtype, WHOLE_BYTE_DTYPES))
        return 0;
    int64_t bytes = max64(2, dtype_bytes(reach->ref->dtype));
    Dtypes allowed =
        bytes == 2 ? DTYPE(CV_UINT16) : DTYPE(CV_UINT32) | (bytes == 8 ? DTYPE(CV_UINT64) : 0);
    return unit_need_dtype(unit, "this index", index_dtype, allowed) ? bytes : 0;
}

static uint8_t *reach_element(RegisterUnit *unit, Reach *reach, cv_dtype index_dtype,
                              const cv_reg *index, int64_t lane) {
    int64_t size = dtype_bytes(reach->ref->dtype);
    uint64_t element = element_get(index->bytes, index_dtype, lane);
    return reach_run(unit, reach,
                     (int64_t)(element < FARTHEST_INDEX ? element : FARTHEST_INDEX) * size, size);
}

void reg_gather(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, cv_dtype index_dtype,
                const cv_reg *index, const cv_mask *mask) {
    Reach reach = {.ref = src, .alignment_bytes = BLOCK_BYTES, .reg = dst};
    int64_t bytes = begin_indexed(unit, &reach, index_dtype, index);
    if (!bytes) return;
    reach.follows = index->follows_ | mask_follows(mask);
    Lanes result = zero_lanes;
    for (int64_t lane = 0, at = 0; at < REGISTER_BYTES; lane++, at += bytes)
        if (mask_has(mask, at))
            memcpy(result.bytes + at, reach_element(unit, &reach, index_dtype, index, lane),
                   (size_t)dtype_bytes(src->dtype));
    unit->routines->copy(dst->bytes, result.bytes);
    dst->follows_ = reach.follows;
}

void reg_scatter(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, cv_dtype index_dtype,
                 const cv_reg *index, const cv_mask *mask) {
    Reach reach = {.ref = dst, .alignment_bytes = BLOCK_BYTES, .write = true, .reg = src};
    int64_t bytes = begin_indexed(unit, &reach, index_dtype, index);
    if (!bytes) return;
    reach.follows = src->follows_ | index->follows_ | mask_follows(mask);
    for (int64_t lane = 0, at = 0; at < REGISTER_BYTES; lane++, at += bytes)
        if (mask_has(mask, at))
            memcpy(reach_element(unit, &reach, index_dtype, index, lane), src->bytes + at,
                   (size_t)dtype_bytes(dst->dtype));
}

void reg_gather_blocks(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, const cv_reg *offsets,
                       const cv_mask *mask) {
    Reach reach = {.ref = src, .alignment_bytes = BLOCK_BYTES, .reg = dst};
    if (!unit_need_given(unit, dst && offsets) || !reach_begin(unit, &reach)) return;
    reach.follows = offsets->follows_ | mask_follows(mask);
    Lanes result = zero_lanes;
    for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
        if (!mask_has(mask, 4 * i)) continue;
        int64_t offset = (int64_t)element_get(offsets->bytes, CV_UINT32, i);
        if (offset % BLOCK_BYTES) {
            unit_refuse(unit, CODE_MISALIGNED,
                        "block %lld is gathered from byte %lld, which is not a multiple of 32",
                        (long long)i, (long long)offset);
            return;
        }
        memcpy(result.bytes + i * BLOCK_BYTES, reach_run(unit, &reach, offset, BLOCK_BYTES),
               BLOCK_BYTES);
    }
    unit->routines->copy(dst->bytes, result.bytes);
    dst->follows_ = reach.follows;
}
