/* Loads and stores of consecutive elements, or of blocks at a stride. */
#include "registers/unit.h"

enum { HALF_BYTES = REGISTER_BYTES / 2, MASK_BYTES = 32 };

#define ANY_OTHER ((TransferForm){CALL_OTHER, 0})

HOT UbReach load_of(const cv_ref *src, const void *reg, TransferForm form) {
    return (UbReach){
        .ref = src, .alignment_bytes = BLOCK_BYTES, .may_overrun = true, .reg = reg, .form = form};
}

HOT UbReach store_of(const cv_ref *dst, const void *reg, uint64_t follows, TransferForm form) {
    return (UbReach){.ref = dst,
                     .alignment_bytes = BLOCK_BYTES,
                     .write = true,
                     .reg = reg,
                     .follows = follows,
                     .form = form};
}

HOT bool begin(RegisterUnit *unit, UbReach *reach) {
    return unit_need_given(unit, reach->reg) && reach_begin(unit, reach);
}

HOT bool need_move(RegisterUnit *unit, RegisterMove *move, const char *mode, cv_dtype dtype) {
    if (!move)
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "there is no %s of %s", mode, dtype_name(dtype));
    return move;
}

/* ---- Loads ---- */

static const struct {
    const char *name;
    int bytes, elements; /* that it reads, as one or the other */
} loads[] = {
    [CV_LOAD_NORMAL] = {"load", REGISTER_BYTES, 0},
    [CV_LOAD_UNALIGNED] = {"load", REGISTER_BYTES, 0},
    [CV_LOAD_FIRST] = {"load of one element", 0, 1},
    [CV_LOAD_BLOCK] = {"load", BLOCK_BYTES, 0},
    [CV_LOAD_TO_BLOCKS] = {"load of an element for each block", 0, REPEAT_BLOCKS},
    [CV_LOAD_UPSAMPLE] = {"upsampling load", HALF_BYTES, 0},
    [CV_LOAD_DOWNSAMPLE] = {"downsampling load", 2 * REGISTER_BYTES, 0},
    [CV_LOAD_UNPACK] = {"unpacking load", HALF_BYTES, 0},
    [CV_LOAD_UNPACK4] = {"load that unpacks to four times the width", REGISTER_BYTES / 4, 0},
};

int64_t reg_load_bytes(cv_load_mode mode, cv_dtype dtype) {
    return loads[mode].bytes + loads[mode].elements * lane_bytes(dtype);
}

void reg_load(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, cv_load_mode mode) {
    UbReach reach = load_of(src, dst, (TransferForm){CALL_LOAD, mode});
    if (!unit_need_choice(unit, "mode of a load", mode, CV_LOAD_UNPACK4) || !begin(unit, &reach))
        return;
    RegisterMove *move = unit->routines->loads[mode][width_of(src->dtype)];
    if (!need_move(unit, move, loads[mode].name, src->dtype)) return;
    int64_t bytes = reg_load_bytes(mode, src->dtype);
    reach.alignment_bytes =
        mode == CV_LOAD_UNALIGNED ? lane_bytes(src->dtype) : min64(bytes, BLOCK_BYTES);
    move(dst->bytes, reach_run(unit, &reach, 0, bytes));
    finish_load(unit, &reach, dst, bytes > BLOCK_BYTES ? bytes : 0);
    origin_keep(unit, reach.origin, false, bytes, reach.alignment_bytes, 0, move);
    if (unit->met_undefined)
        follow_transfer(unit, &(Transferred){DID_LOAD, src, dst, .mode = mode});
}

void reg_load_pair(RegisterUnit *unit, cv_reg *dst0, cv_reg *dst1, const cv_ref *src) {
    UbReach reach = load_of(src, dst0, ANY_OTHER);
    reach.second_reg = dst1;
    if (!unit_need_given(unit, dst1) || !begin(unit, &reach)) return;
    const uint8_t *from = reach_run(unit, &reach, 0, 2 * REGISTER_BYTES);
    Lanes even;
    unit->routines->unweave[width_of(src->dtype)](dst0 == dst1 ? even.bytes : dst0->bytes,
                                                  dst1->bytes, from, from + REGISTER_BYTES);
    finish_load(unit, &reach, dst0, 2 * REGISTER_BYTES);
    finish_load(unit, &reach, dst1, 2 * REGISTER_BYTES);
    if (unit->met_undefined)
        follow_transfer(unit, &(Transferred){DID_LOAD_PAIR, src, dst0, .second_reg = dst1});
}

static bool need_stride(RegisterUnit *unit, int64_t stride_blocks) {
    return (stride_blocks >= 0 && stride_blocks <= UINT16_MAX) ||
           unit_refuse(unit, CODE_FIELD_RANGE, "the block stride is %lld, outside 0 to %d",
                       (long long)stride_blocks, UINT16_MAX);
}

/* All eight blocks at once. */
HOT uint8_t *reach_blocks(RegisterUnit *unit, const UbReach *reach, int64_t pitch_bytes) {
    if (pitch_bytes <= BLOCK_BYTES)
        return reach_run(unit, reach, 0, pitch_bytes ? REGISTER_BYTES : BLOCK_BYTES);
    return reach_runs(unit, reach, 0, BLOCK_BYTES, REPEAT_BLOCKS, pitch_bytes);
}

void reg_load_blocks(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, int64_t stride_blocks,
                     const cv_mask *mask) {
    UbReach reach = load_of(src, dst, ANY_OTHER);
    if (!need_stride(unit, stride_blocks) || !begin(unit, &reach)) return;
    reach.follows = mask_follows(mask);
    int64_t size = lane_bytes(src->dtype);
    int64_t pitch = stride_blocks * BLOCK_BYTES;
    if (mask_is_full(mask, size)) {
        unit->compute->copy_blocks(dst->bytes, BLOCK_BYTES, reach_blocks(unit, &reach, pitch),
                                   pitch, REPEAT_BLOCKS);
    } else {
        for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
            bool any = (uint32_t)((mask->bits[i / 2] & lane_starts(size)) >> i % 2 * 32);
            memcpy(dst->bytes + i * BLOCK_BYTES,
                   any ? reach_run(unit, &reach, i * pitch, BLOCK_BYTES) : zero_lanes.bytes,
                   BLOCK_BYTES);
        }
    }
    finish_load(unit, &reach, dst, 0);
    if (unit->met_undefined)
        follow_transfer(unit,
                        &(Transferred){DID_LOAD_BLOCKS, src, dst, stride_blocks, .mask = mask});
}

void mask_load(RegisterUnit *unit, cv_mask *dst, const cv_ref *src, cv_load_mode mode) {
    UbReach reach = load_of(src, dst, (TransferForm){CALL_MASK_LOAD, mode});
    if (!begin(unit, &reach)) return;
    if (mode != CV_LOAD_NORMAL && mode != CV_LOAD_UPSAMPLE && mode != CV_LOAD_DOWNSAMPLE) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT,
                    "a mask is loaded as it is, upsampled or downsampled");
        return;
    }
    int64_t bytes = loads[mode].bytes / 8;
    reach.alignment_bytes = min64(bytes, BLOCK_BYTES);
    uint64_t words[2 * MASK_WORDS];
    move_run(words, reach_run(unit, &reach, 0, bytes), bytes);
    for (int64_t i = 0; i < MASK_WORDS; i++)
        dst->bits[i] = mode == CV_LOAD_NORMAL ? words[i]
                       : mode == CV_LOAD_UPSAMPLE
                           ? 3 * spread_bits((uint32_t)(words[i / 2] >> i % 2 * 32))
                           : even_bits(words[2 * i]) | (uint64_t)even_bits(words[2 * i + 1]) << 32;
    dst->follows_ = own_bit(unit);
    dst->undefined_.tag = TAG_DEFINED;
    if (mode == CV_LOAD_NORMAL) origin_keep(unit, reach.origin, false, bytes, bytes, 0, NULL);
}

/* ---- Stores ---- */

/* A store keeps one of every 2^shift lanes. */
static inline int store_shift(cv_store_mode mode) {
    return mode == CV_STORE_PACK ? 1 : mode == CV_STORE_PACK4 ? 2 : 0;
}

int64_t reg_store_bytes(cv_store_mode mode, cv_dtype dtype) {
    return mode == CV_STORE_FIRST ? lane_bytes(dtype) : REGISTER_BYTES >> store_shift(mode);
}

/* Stores each run of enabled bytes from `first` to `end`, and the byte `first` at the offset. Of
 * every 2^shift bytes of the register, `packed` has one. */
HOT void store_enabled(RegisterUnit *unit, const UbReach *reach, int64_t offset_bytes,
                       const uint8_t *packed, const uint64_t bits[MASK_WORDS], int64_t first,
                       int64_t end, int shift) {
    for (BitRun run = {.end = first}; next_bit_run(bits, end, &run);) {
        int64_t bytes = (run.end - run.start) >> shift;
        move_run(reach_run(unit, reach, offset_bytes + ((run.start - first) >> shift), bytes),
                 packed + (run.start >> shift), bytes);
    }
}

/* Whether two runs of the bytes start in one word. */
HOT bool are_scattered(const uint64_t bits[MASK_WORDS]) {
    uint64_t seconds = 0;
    for (int i = 0; i < MASK_WORDS; i++) {
        uint64_t starts = bits[i] & ~(bits[i] << 1);
        seconds |= starts & (starts - 1);
    }
    return seconds;
}

/* Makes next_places those bytes of a register's place, and stores them. */
HOT void store_bits(RegisterUnit *unit, int64_t address, const uint8_t *bytes,
                    const uint64_t bits[MASK_WORDS]) {
    Places *places = next_places(unit);
    places->start = places->base = (int32_t)address;
    places->end = (int32_t)address + REGISTER_BYTES;
    places->count = 0, places->size = 1;
    for (int64_t i = 0; i < MASK_WORDS; i++) places->bits[i] = bits[i];
    unit->routines->blend(unit->ub_bytes + address, places->bits, bytes, unit->ub_bytes + address);
}

RARE static void store_masked(RegisterUnit *unit, const UbReach *reach, const cv_reg *src,
                              const cv_mask *mask, int shift, RegisterMove *move) {
    int64_t wide_bytes = lane_bytes(reach->ref->dtype) << shift;
    int64_t offset_bytes = reach->ref->offset_bytes;
    use_lanes(unit, src->carries_, mask, wide_bytes);
    Lanes packed;
    if (shift) move(packed.bytes, src->bytes);
    uint64_t bits[MASK_WORDS];
    enabled_bytes(bits, mask, wide_bytes);
    if (shift || !are_scattered(bits) || unit->on_tags ||
        (uint64_t)offset_bytes >= reach->origin->plain_offsets || offset_bytes % BLOCK_BYTES)
        return store_enabled(unit, reach, 0, shift ? packed.bytes : src->bytes, bits, 0,
                             REGISTER_BYTES, shift);
    store_bits(unit, reach->origin->address + offset_bytes, src->bytes, bits);
    reach_places(unit, reach, sizeof bits);
}

void reg_store_some_lanes(RegisterUnit *unit, AccessOrigin *origin, int64_t offset_bytes,
                          const cv_reg *src, const cv_mask *mask) {
    UbReach reach = {.write = true, .follows = src->follows_ | mask->follows_, .origin = origin};
    int64_t address = origin->address + offset_bytes;
    int shift = store_shift(origin->mode);
    uint64_t bits[MASK_WORDS];
    enabled_bytes(bits, mask, origin->lane_bytes);
    unit->accesses++;
    use_leading_bytes(unit, src->carries_, enabled_end(mask, origin->lane_bytes));
    if (!shift && are_scattered(bits)) {
        store_bits(unit, address, src->bytes, bits);
        return log_places(unit, &reach, sizeof bits);
    }
    Lanes packed;
    if (shift) origin->move(packed.bytes, src->bytes);
    for (BitRun run = {0}; next_bit_run(bits, REGISTER_BYTES, &run);) {
        int64_t first = run.start >> shift, bytes = (run.end - run.start) >> shift;
        log_runs(unit, &reach, address + first, bytes, 1, 0);
        move_run(unit->ub_bytes + address + first, (shift ? packed.bytes : src->bytes) + first,
                 bytes);
    }
}

void reg_store(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, cv_store_mode mode,
               const cv_mask *mask) {
    UbReach reach = store_of(dst, src, src ? src->follows_ | mask_follows(mask) : 0,
                             (TransferForm){CALL_STORE, mode});
    make_room_for_places(unit);
    if (!unit_need_choice(unit, "mode of a store", mode, CV_STORE_PACK4) || !begin(unit, &reach))
        return;
    int shift = store_shift(mode);
    RegisterMove *move = unit->routines->stores[mode][width_of(dst->dtype)];
    if (!need_move(unit, move,
                   shift == 1 ? "store of every second lane" : "store of every fourth lane",
                   dst->dtype))
        return;
    int64_t bytes = reg_store_bytes(mode, dst->dtype);
    int64_t wide_bytes = mode == CV_STORE_FIRST ? 0 : lane_bytes(dst->dtype) << shift;
    reach.alignment_bytes = min64(bytes, BLOCK_BYTES);
    origin_keep(unit, reach.origin, true, bytes, reach.alignment_bytes, wide_bytes, move);
    if (wide_bytes && !mask_is_full(mask, wide_bytes)) {
        UbReach copy = reach;
        store_masked(unit, &copy, src, mask, shift, move);
    } else {
        move(reach_run(unit, &reach, 0, bytes), src->bytes);
        use_leading_bytes(unit, src->carries_, wide_bytes ? REGISTER_BYTES : bytes);
    }
    if (src->undefined_.tag && unit->tags)
        follow_transfer(unit, &(Transferred){DID_STORE, dst, src, mode, .mask = mask});
}

void reg_store_pair(RegisterUnit *unit, const cv_ref *dst, const cv_reg *a, const cv_reg *b) {
    if (!unit_need_given(unit, a && b)) return;
    UbReach reach = store_of(dst, a, a->follows_ | b->follows_, ANY_OTHER);
    reach.second_reg = b;
    if (!begin(unit, &reach)) return;
    use_all_lanes(unit, a->carries_ | b->carries_);
    uint8_t *to = reach_run(unit, &reach, 0, 2 * REGISTER_BYTES);
    unit->routines->weave[width_of(dst->dtype)](to, to + REGISTER_BYTES, a->bytes, b->bytes);
    if ((a->undefined_.tag | b->undefined_.tag) && unit->tags)
        follow_transfer(unit, &(Transferred){DID_STORE_PAIR, dst, a, .second_reg = b});
}

void reg_store_blocks(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src,
                      int64_t stride_blocks, const cv_mask *mask) {
    UbReach reach = store_of(dst, src, src ? src->follows_ | mask_follows(mask) : 0, ANY_OTHER);
    if (!need_stride(unit, stride_blocks) || !begin(unit, &reach)) return;
    int64_t pitch = stride_blocks * BLOCK_BYTES;
    use_lanes(unit, src->carries_, mask, lane_bytes(dst->dtype));
    if (mask_is_full(mask, lane_bytes(dst->dtype))) {
        unit->compute->copy_blocks(reach_blocks(unit, &reach, pitch), pitch, src->bytes,
                                   BLOCK_BYTES, REPEAT_BLOCKS);
    } else {
        uint64_t bits[MASK_WORDS];
        enabled_bytes(bits, mask, lane_bytes(dst->dtype));
        for (int64_t i = 0; i < REPEAT_BLOCKS; i++)
            store_enabled(unit, &reach, i * pitch, src->bytes, bits, i * BLOCK_BYTES,
                          (i + 1) * BLOCK_BYTES, 0);
    }
    if (src->undefined_.tag && unit->tags)
        follow_transfer(unit,
                        &(Transferred){DID_STORE_BLOCKS, dst, src, stride_blocks, .mask = mask});
}

/* The staged bytes go just before the reference, and never into an earlier block. They are the
 * first of `bytes_`. */
HOT void store_staged(RegisterUnit *unit, UbReach *reach, const uint8_t *values, int64_t bytes,
                      cv_staged *staged, bool all) {
    int64_t into_block = reach->ref->offset_bytes & (BLOCK_BYTES - 1);
    int64_t held = (int64_t)(staged->count_ % BLOCK_BYTES), before = min64(held, into_block);
    int64_t waiting = all ? 0 : min64(before + bytes, (into_block + bytes) & (BLOCK_BYTES - 1));
    int64_t stored = before + bytes - waiting;
    reach->alignment_bytes = lane_bytes(reach->ref->dtype);
    reach->follows |= staged->follows_;
    uint8_t joined[BLOCK_BYTES + REGISTER_BYTES];
    const uint8_t *first = joined + held - before;
    memcpy(joined, staged->bytes_, BLOCK_BYTES);
    move_run(joined + held, values, bytes);
    if (stored) move_run(reach_run(unit, reach, -before, stored), first, stored);
    move_run(staged->bytes_, first + stored, waiting);
    staged->count_ = (uint64_t)waiting;
    staged->follows_ = reach->follows | own_bit(unit);
}

void reg_store_unaligned(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, int64_t elements,
                         cv_staged *staged) {
    if (!unit_need_given(unit, src && staged)) return;
    UbReach reach = store_of(dst, src, src->follows_, (TransferForm){CALL_UNALIGNED_STORE, 0});
    reach.second_reg = staged;
    if (!begin(unit, &reach)) return;
    int64_t lanes = lanes_of(dst->dtype);
    if (elements < 0 || elements > lanes) {
        unit_refuse(unit, CODE_FIELD_RANGE,
                    "a register has %lld lanes of %s, so it cannot store %lld", (long long)lanes,
                    dtype_name(dst->dtype), (long long)elements);
        return;
    }
    int64_t bytes = elements * lane_bytes(dst->dtype);
    origin_keep(unit, reach.origin, true, REGISTER_BYTES, BLOCK_BYTES, lane_bytes(dst->dtype),
                NULL);
    use_leading_bytes(unit, src->carries_, bytes);
    store_staged(unit, &reach, src->bytes, bytes, staged, false);
}

void reg_store_rest(RegisterUnit *unit, const cv_ref *end, cv_staged *staged) {
    UbReach reach = store_of(end, staged, 0, ANY_OTHER);
    if (begin(unit, &reach)) store_staged(unit, &reach, zero_lanes.bytes, 0, staged, true);
}

void mask_store(RegisterUnit *unit, const cv_ref *dst, const cv_mask *src, cv_store_mode mode) {
    UbReach reach = store_of(dst, src, mask_follows(src), (TransferForm){CALL_MASK_STORE, mode});
    if (!begin(unit, &reach)) return;
    if (mode != CV_STORE_NORMAL && mode != CV_STORE_PACK) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "a mask is stored as it is, or packed");
        return;
    }
    cv_mask stored = *src;
    if (mode == CV_STORE_PACK) mask_pack(unit, false, &stored, src, CV_PART_LOW);
    int64_t bytes = reach.alignment_bytes = mode == CV_STORE_PACK ? MASK_BYTES / 2 : MASK_BYTES;
    move_run(reach_run(unit, &reach, 0, bytes), stored.bits, bytes);
    if (mode == CV_STORE_NORMAL) origin_keep(unit, reach.origin, true, bytes, bytes, 0, NULL);
}
