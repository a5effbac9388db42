/* Gather and scatter between a register and UB.
 *
 * The manual wants every base at a block. DeepSeek's kernels gather, and the vendor's own library
 * scatters, from a base at any element, so for those two it is only a warning. */
#include "registers/unit.h"

/* Past any memory, and small enough to add to an offset. */
#define FARTHEST_INDEX (1ULL << 40)

static bool begin_indexed(RegisterUnit *unit, Reach *reach, cv_dtype index_dtype,
                          const cv_reg *index) {
    if (!unit_need_given(unit, reach->reg && index) || !reach_begin(unit, reach) ||
        !unit_need_dtype(unit, "an indexed access", reach->ref->dtype, WHOLE_BYTE_DTYPES))
        return false;
    reach->alignment_bytes = dtype_bytes(reach->ref->dtype);
    int64_t bytes = max64(2, reach->alignment_bytes);
    Dtypes allowed =
        bytes == 2 ? DTYPE(CV_UINT16) : DTYPE(CV_UINT32) | (bytes == 8 ? DTYPE(CV_UINT64) : 0);
    return unit_need_dtype(unit, "this index", index_dtype, allowed);
}

/* Moves each enabled lane. Lanes with consecutive indices make one run. */
HOT void move_lanes(RegisterUnit *unit, const Reach *reach, uint8_t *lanes, int64_t size,
                    cv_dtype index_dtype, const cv_reg *index, const cv_mask *mask) {
    int64_t bytes = max64(size, 2);
    int64_t offsets[REGISTER_BYTES / 2];
    int64_t count = REGISTER_BYTES / bytes;
    for (int64_t lane = 0; lane < count; lane++) {
        uint64_t element = 0;
        if (index_dtype == CV_UINT64)
            memcpy(&element, index->bytes + 8 * lane, 8);
        else
            memcpy(&element, index->bytes + min64(bytes, 4) * lane, (size_t)min64(bytes, 4));
        offsets[lane] = (int64_t)(element < FARTHEST_INDEX ? element : FARTHEST_INDEX) * size;
    }
    int64_t base = reach->ref->offset_bytes;
    bool warns = unit->logs && base % BLOCK_BYTES && !(base % size);
    for (int64_t lane = 0, end; lane < count; lane = end) {
        end = lane + 1;
        if (!mask_has(mask, lane * bytes)) continue;
        while (end < count && offsets[end] == offsets[end - 1] + size &&
               mask_has(mask, end * bytes))
            end++;
        uint8_t *at = reach_run(unit, reach, offsets[lane], (end - lane) * size);
        if (warns) reach_loosely(unit, reach->ref, reach->write, offsets[lane], size);
        warns = false;
        for (; lane < end; lane++, at += size)
            memcpy(reach->write ? at : lanes + lane * bytes,
                   reach->write ? lanes + lane * bytes : at, (size_t)size);
    }
}

static void move_indexed(RegisterUnit *unit, const Reach *reach, uint8_t *lanes,
                         cv_dtype index_dtype, const cv_reg *index, const cv_mask *mask) {
    switch (dtype_bytes(reach->ref->dtype)) {
    case 1: move_lanes(unit, reach, lanes, 1, index_dtype, index, mask); break;
    case 2: move_lanes(unit, reach, lanes, 2, index_dtype, index, mask); break;
    case 4: move_lanes(unit, reach, lanes, 4, index_dtype, index, mask); break;
    default: move_lanes(unit, reach, lanes, 8, index_dtype, index, mask);
    }
}

void reg_gather(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, cv_dtype index_dtype,
                const cv_reg *index, const cv_mask *mask) {
    Reach reach = {.ref = src, .reg = dst};
    if (!begin_indexed(unit, &reach, index_dtype, index)) return;
    reach.follows = index->follows_ | mask_follows(mask);
    use_lanes(unit, index->carries_, mask, max64(2, dtype_bytes(src->dtype)));
    Lanes result = zero_lanes;
    move_indexed(unit, &reach, result.bytes, index_dtype, index, mask);
    finish_load(unit, dst, reach.follows, 0);
    if (unit->met_undefined)
        follow_transfer(unit,
                        &(Transferred){DID_GATHER, src, dst, index_dtype, mask, .index = index});
    unit->routines->copy(dst->bytes, result.bytes);
}

void reg_scatter(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, cv_dtype index_dtype,
                 const cv_reg *index, const cv_mask *mask) {
    Reach reach = {.ref = dst, .write = true, .reg = src};
    if (!begin_indexed(unit, &reach, index_dtype, index)) return;
    reach.follows = src->follows_ | index->follows_ | mask_follows(mask);
    use_lanes(unit, src->carries_ | index->carries_, mask, max64(2, dtype_bytes(dst->dtype)));
    move_indexed(unit, &reach, (uint8_t *)src->bytes, index_dtype, index, mask);
    if (src->undefined_.tag && unit->tags)
        follow_transfer(unit,
                        &(Transferred){DID_SCATTER, dst, src, index_dtype, mask, .index = index});
}

void reg_gather_blocks(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, const cv_reg *offsets,
                       const cv_mask *mask) {
    Reach reach = {.ref = src, .alignment_bytes = BLOCK_BYTES, .reg = dst};
    if (!unit_need_given(unit, dst && offsets) || !reach_begin(unit, &reach)) return;
    reach.follows = offsets->follows_ | mask_follows(mask);
    use_first_bytes(unit, offsets->carries_, REPEAT_BLOCKS * dtype_bytes(CV_UINT32));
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
    finish_load(unit, dst, reach.follows, 0);
    if (unit->met_undefined)
        follow_transfer(
            unit, &(Transferred){DID_GATHER_BLOCKS, src, dst, .mask = mask, .index = offsets});
    unit->routines->copy(dst->bytes, result.bytes);
}
