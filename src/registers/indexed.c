/* Gather and scatter between a register and UB.
 *
 * The manual wants every base at a block. DeepSeek's kernels gather, and the vendor's own library
 * scatters, from a base at any element, so for those two it is only a warning. */
#include "registers/unit.h"

/* Past any memory, and small enough to add to an offset. */
#define FARTHEST_INDEX (1ULL << 40)

HOT bool begin_indexed(RegisterUnit *unit, UbReach *reach, cv_dtype index_dtype,
                       const cv_reg *index) {
    make_room_for_places(unit);
    if (!unit_need_given(unit, reach->reg && index) || !reach_begin(unit, reach) ||
        !unit_need_dtype(unit, "an indexed access", reach->ref->dtype, WHOLE_BYTE_DTYPES))
        return false;
    reach->alignment_bytes = dtype_bytes(reach->ref->dtype);
    int64_t bytes = max64(2, reach->alignment_bytes);
    Dtypes allowed =
        bytes == 2 ? DTYPE(CV_UINT16) : DTYPE(CV_UINT32) | (bytes == 8 ? DTYPE(CV_UINT64) : 0);
    return unit_need_dtype(unit, "this index", index_dtype, allowed);
}

/* Checks and logs each run by itself. Lanes with consecutive indices make one run. */
HOT void move_lanes(RegisterUnit *unit, const UbReach *reach, uint8_t *lanes, int64_t size,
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
    bool warns = unit->is_observed && !unit->on_tags && base % BLOCK_BYTES && !(base % size);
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

RARE static void move_runs(RegisterUnit *unit, const UbReach *reach, uint8_t *lanes,
                           cv_dtype index_dtype, const cv_reg *index, const cv_mask *mask) {
    switch (dtype_bytes(reach->ref->dtype)) {
    case 1: move_lanes(unit, reach, lanes, 1, index_dtype, index, mask); break;
    case 2: move_lanes(unit, reach, lanes, 2, index_dtype, index, mask); break;
    case 4: move_lanes(unit, reach, lanes, 4, index_dtype, index, mask); break;
    default: move_lanes(unit, reach, lanes, 8, index_dtype, index, mask);
    }
}

/* Completes places whose least and greatest indices are known. False if they need a closer look:
 * they leave the buffer, or their base is off a block. */
HOT bool settle_places(const RegisterUnit *unit, const UbReach *reach, Places *places,
                       const uint32_t range[2]) {
    const AccessOrigin *origin = reach->origin;
    int64_t base = reach->ref->offset_bytes, end = base + ((int64_t)range[1] + 1) * places->size;
    if (!places->count || base < 0 || base % BLOCK_BYTES || end > origin->bytes ||
        origin->address < 0 || origin->address + end > unit->ub->capacity_bytes)
        return false;
    places->base = origin->address + (int32_t)base;
    places->start = places->base + (int32_t)range[0] * places->size;
    places->end = origin->address + (int32_t)end;
    return true;
}

/* Keeps the indices of the enabled lanes. */
static void drop_disabled(Places *places, uint32_t range[2], const cv_mask *mask, int64_t bytes) {
    int64_t lanes = places->count;
    places->count = 0;
    range[0] = UINT32_MAX, range[1] = 0;
    for (int64_t lane = 0; lane < lanes; lane++) {
        if (!mask_has(mask, lane * bytes)) continue;
        uint32_t index = places->indices[places->count++] = places->indices[lane];
        range[0] = index < range[0] ? index : range[0];
        range[1] = index > range[1] ? index : range[1];
    }
    for (int64_t lane = places->count; lane < lanes; lane++) places->indices[lane] = 0;
}

static void move_enabled(uint8_t *elements, uint8_t *lanes, const Places *places,
                         const cv_mask *mask, bool write) {
    size_t size = (size_t)places->size;
    const uint16_t *index = places->indices;
    for (int64_t at = 0; at < REGISTER_BYTES; at += max64(places->size, 2)) {
        if (!mask_has(mask, at)) continue;
        uint8_t *element = elements + *index++ * size;
        memcpy(write ? element : lanes + at, write ? lanes + at : element, size);
    }
}

/* Moves each enabled lane. A gather clears the others, in `lanes`, which are not its index. */
HOT void move_indexed(RegisterUnit *unit, const UbReach *reach, uint8_t *lanes,
                      cv_dtype index_dtype, const cv_reg *index, const cv_mask *mask) {
    const RegisterRoutines *routines = unit->routines;
    int64_t size = dtype_bytes(reach->ref->dtype), bytes = max64(size, 2);
    int width = width_of(reach->ref->dtype);
    bool is_full = mask_is_full(mask, bytes);
    Places *places = next_places(unit);
    uint32_t range[2];
    if (!unit->on_tags) {
        places->count = (uint8_t)(REGISTER_BYTES >> max64(width, 1));
        places->size = (uint8_t)size;
        routines->take_indices[width_of(index_dtype)](places->indices, range, index->bytes,
                                                      places->count);
        if (!is_full) drop_disabled(places, range, mask, bytes);
    }
    bool is_one_entry =
        !unit->on_tags &&
        (range[1] < UINT16_MAX || index_dtype == CV_UINT16) && /* none is saturated */
        settle_places(unit, reach, places, range);
    if (!reach->write && !(is_full && is_one_entry)) routines->fill(lanes, 0);
    if (!is_one_entry) return move_runs(unit, reach, lanes, index_dtype, index, mask);
    reach_places(unit, reach, places->count * sizeof *places->indices);
    uint8_t *elements = unit->ub_bytes + places->base;
    if (!is_full)
        move_enabled(elements, lanes, places, mask, reach->write);
    else if (reach->write)
        routines->scatter[width](elements, lanes, places->indices);
    else
        routines->gather[width](lanes, elements, places->indices);
}

void reg_gather(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, cv_dtype index_dtype,
                const cv_reg *index, const cv_mask *mask) {
    UbReach reach = {.ref = src, .reg = dst, .form.call = CALL_GATHER};
    if (!begin_indexed(unit, &reach, index_dtype, index)) return;
    reach.follows = index->follows_ | mask_follows(mask);
    use_lanes(unit, index->carries_, mask, max64(2, dtype_bytes(src->dtype)));
    Lanes result;
    move_indexed(unit, &reach, dst == index ? result.bytes : dst->bytes, index_dtype, index, mask);
    finish_load(unit, &reach, dst, 0);
    if (unit->met_undefined)
        follow_transfer(unit,
                        &(Transferred){DID_GATHER, src, dst, index_dtype, mask, .index = index});
    if (dst == index) unit->routines->copy(dst->bytes, result.bytes);
}

void reg_scatter(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, cv_dtype index_dtype,
                 const cv_reg *index, const cv_mask *mask) {
    UbReach reach = {.ref = dst, .write = true, .reg = src, .form.call = CALL_SCATTER};
    if (!begin_indexed(unit, &reach, index_dtype, index)) return;
    reach.follows = src->follows_ | index->follows_ | mask_follows(mask);
    use_lanes(unit, src->carries_ | index->carries_, mask, max64(2, dtype_bytes(dst->dtype)));
    move_indexed(unit, &reach, (uint8_t *)src->bytes, index_dtype, index, mask);
    if (src->undefined_.tag && unit->tags)
        follow_transfer(unit,
                        &(Transferred){DID_SCATTER, dst, src, index_dtype, mask, .index = index});
}

/* All eight as one entry; false if they need a closer look. */
static bool gather_all_blocks(RegisterUnit *unit, const UbReach *reach, uint8_t *lanes,
                              const cv_reg *offsets) {
    Places *places = next_places(unit);
    places->count = REPEAT_BLOCKS, places->size = BLOCK_BYTES;
    uint32_t any = 0, range[2] = {UINT32_MAX, 0};
    for (size_t i = 0; i < REPEAT_BLOCKS; i++) {
        uint32_t offset;
        memcpy(&offset, offsets->bytes + sizeof offset * i, sizeof offset);
        uint32_t index = offset / BLOCK_BYTES;
        places->indices[i] = (uint16_t)index; /* if it is more, it is far outside UB */
        any |= offset;
        range[0] = index < range[0] ? index : range[0];
        range[1] = index > range[1] ? index : range[1];
    }
    if (any % BLOCK_BYTES || !settle_places(unit, reach, places, range)) return false;
    reach_places(unit, reach, REPEAT_BLOCKS * sizeof *places->indices);
    unit->routines->gather_blocks(lanes, unit->ub_bytes + places->base, places->indices);
    return true;
}

static bool gather_each_block(RegisterUnit *unit, const UbReach *reach, uint8_t *lanes,
                              const cv_reg *offsets, const cv_mask *mask) {
    unit->routines->fill(lanes, 0);
    for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
        if (!mask_has(mask, 4 * i)) continue;
        int64_t offset = (int64_t)element_get(offsets->bytes, CV_UINT32, i);
        if (offset % BLOCK_BYTES)
            return unit_refuse(
                unit, CODE_MISALIGNED,
                "block %lld is gathered from byte %lld, which is not a multiple of 32",
                (long long)i, (long long)offset);
        memcpy(lanes + i * BLOCK_BYTES, reach_run(unit, reach, offset, BLOCK_BYTES), BLOCK_BYTES);
    }
    return true;
}

void reg_gather_blocks(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, const cv_reg *offsets,
                       const cv_mask *mask) {
    UbReach reach = {
        .ref = src, .alignment_bytes = BLOCK_BYTES, .reg = dst, .form.call = CALL_GATHER_BLOCKS};
    make_room_for_places(unit);
    if (!unit_need_given(unit, dst && offsets) || !reach_begin(unit, &reach)) return;
    reach.follows = offsets->follows_ | mask_follows(mask);
    use_leading_bytes(unit, offsets->carries_, REPEAT_BLOCKS * dtype_bytes(CV_UINT32));
    Lanes result;
    uint8_t *lanes = dst == offsets ? result.bytes : dst->bytes;
    bool takes_all = !unit->on_tags && !(uint32_t)(~mask_word(mask, 0) & lane_starts(4));
    if (!(takes_all && gather_all_blocks(unit, &reach, lanes, offsets))) {
        lanes = result.bytes; /* a refusal leaves dst as it was */
        if (!gather_each_block(unit, &reach, lanes, offsets, mask)) return;
    }
    finish_load(unit, &reach, dst, 0);
    if (unit->met_undefined)
        follow_transfer(
            unit, &(Transferred){DID_GATHER_BLOCKS, src, dst, .mask = mask, .index = offsets});
    if (lanes != dst->bytes) unit->routines->copy(dst->bytes, result.bytes);
}
