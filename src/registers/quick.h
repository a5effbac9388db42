/* The commonest calls in their usual cases, for the caller to inline. Each gives false, and has
 * done nothing, where the call of registers.h must decide: so none of these refuses anything. */
#ifndef REGISTERS_QUICK_H
#define REGISTERS_QUICK_H

#include "registers/unit.h"

/* ---- Between registers ---- */

HOT bool enables_all(const cv_mask *mask, uint64_t starts) {
    return !(~(mask->bits[0] & mask->bits[1] & mask->bits[2] & mask->bits[3]) & starts);
}

/* `third` is dst if that is read, and otherwise a. */
HOT bool run_kept(RegisterUnit *unit, const KeptOperation *kept, cv_reg *dst, const cv_reg *a,
                  const cv_reg *b, const cv_reg *third, const cv_mask *mask) {
    if (UNLIKELY(a->undefined_.tag | b->undefined_.tag | third->undefined_.tag)) return false;
    if (mask && UNLIKELY(mask->undefined_.tag || !enables_all(mask, kept->lane_starts)))
        return false;
    dst->follows_ = a->follows_ | b->follows_ | third->follows_ | mask_follows(mask);
    dst->carries_ = a->carries_ | b->carries_ | third->carries_;
    dst->undefined_.tag = TAG_DEFINED;
    unit->weight += kept->weight;
    kept->routine(dst->bytes, a->bytes, b->bytes);
    return true;
}

HOT bool reg_compute_quickly(RegisterUnit *unit, uint64_t op_and_dtype, cv_reg *dst,
                             const cv_reg *a, const cv_reg *b, const cv_mask *mask) {
    const KeptOperation *kept = operation_slot(unit, op_and_dtype);
    if (UNLIKELY(!dst) || UNLIKELY(kept->op_and_dtype != op_and_dtype) || UNLIKELY(!a))
        return false;
    if (!b) return !UNLIKELY(kept->is_binary) && run_kept(unit, kept, dst, a, a, a, mask);
    if (UNLIKELY(kept->reads_dst)) return run_kept(unit, kept, dst, a, b, dst, mask);
    return !UNLIKELY(!kept->is_binary) && run_kept(unit, kept, dst, a, b, a, mask);
}

/* The register that this line has made of the same scalar before, or NULL. */
HOT const cv_reg *kept_scalar(const RegisterUnit *unit, int32_t line, uint64_t op_and_dtype,
                              double value) {
    const KeptScalar *kept = &unit->scalars[(uint32_t)line % KEPT_SCALARS];
    return !UNLIKELY(!kept->is_filled) && is_same_scalar(kept, op_and_dtype, value) ? &kept->reg
                                                                                    : NULL;
}

HOT bool reg_scalar_quickly(RegisterUnit *unit, int32_t line, uint64_t op_and_dtype, cv_reg *dst,
                            const cv_reg *a, double value, const cv_mask *mask) {
    const cv_reg *scalar = kept_scalar(unit, line, op_and_dtype, value);
    if (UNLIKELY(!scalar)) return false;
    if ((uint32_t)op_and_dtype == CV_MOVE)
        return reg_compute_quickly(unit, op_and_dtype, dst, scalar, NULL, mask);
    return reg_compute_quickly(unit, op_and_dtype, dst, a, scalar, mask);
}

HOT bool reg_dup_quickly(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, uint64_t bits) {
    if (UNLIKELY(!dtype_is_valid(dtype) || !dst)) return false;
    dst->follows_ = dst->carries_ = dst->undefined_.tag = 0;
    unit->weight += WEIGHT_PLAIN;
    unit->routines->fill(dst->bytes, repeated_lane(bits, lane_bytes(dtype)));
    return true;
}

/* ---- Between registers and UB ---- */

/* Most accesses start at a block and have at most eight, and read fewer fields for that. */
HOT bool is_plain(const RegisterUnit *unit, const AccessOrigin *origin, int64_t offset_bytes) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) States;
    uint64_t offset = (uint64_t)offset_bytes;
    if (UNLIKELY(offset >= origin->plain_offsets) || UNLIKELY(log_is_full(unit))) return false;
    const States *states =
        (const States *)(unit->block_states + ((uint64_t)origin->address + offset) / BLOCK_BYTES);
    if (UNLIKELY((offset % BLOCK_BYTES) | origin->state_bits[1]) &&
        ((offset & origin->misaligning_bits) || (states[1] & origin->state_bits[1])))
        return false;
    return !UNLIKELY(states[0] & origin->state_bits[0]);
}

/* Gives the address. */
HOT uint8_t *log_plain(RegisterUnit *unit, const AccessOrigin *origin, int64_t offset_bytes,
                       uint64_t needs) {
    int64_t address = origin->address + offset_bytes;
    RegisterAccess *entry = unit->log_end++;
    entry->needs = needs;
    entry->address = (int32_t)address;
    entry->number = ++unit->accesses;
    entry->runs = origin->runs;
    return unit->ub_bytes + address;
}

HOT void load_plainly(RegisterUnit *unit, const AccessOrigin *origin, cv_reg *dst,
                      int64_t offset_bytes) {
    RegisterAccess *entry = unit->log_end;
    const uint8_t *from = log_plain(unit, origin, offset_bytes, 0);
    uint64_t bit = own_bit(unit), carries = 0;
    if (__builtin_expect(origin->even_bytes != 0, true)) make_cuttable(unit, entry), carries = bit;
    dst->follows_ = bit;
    dst->carries_ = carries;
    dst->undefined_.tag = TAG_DEFINED;
    origin->move(dst->bytes, from);
}

static inline uint64_t next_own_bit(const RegisterUnit *unit) {
    return 1ULL << (unit->accesses + 1) % 64;
}

/* A mask has cut the load whose bit this one takes. */
RARE static void load_after_cut(RegisterUnit *unit, const AccessOrigin *origin, cv_reg *dst,
                                int64_t offset_bytes) {
    if (origin->even_bytes) cut_loads(unit, next_own_bit(unit));
    load_plainly(unit, origin, dst, offset_bytes);
}

/* The origin must be that of a reg_load of this register. */
HOT bool reg_load_from(RegisterUnit *unit, const AccessOrigin *origin, cv_reg *dst,
                       int64_t offset_bytes) {
    if (!is_plain(unit, origin, offset_bytes)) return false;
    if (UNLIKELY(unit->partly_used & next_own_bit(unit)))
        load_after_cut(unit, origin, dst, offset_bytes);
    else
        load_plainly(unit, origin, dst, offset_bytes);
    return true;
}

/* One element of a register whose loads may yet be cut. */
RARE static void store_first_of_load(RegisterUnit *unit, const AccessOrigin *origin,
                                     int64_t offset_bytes, const cv_reg *src, uint64_t needs) {
    use_first_bytes(unit, src->carries_, origin->runs.bytes);
    origin->move(log_plain(unit, origin, offset_bytes, needs), src->bytes);
}

HOT bool reg_store_to(RegisterUnit *unit, AccessOrigin *origin, int64_t offset_bytes,
                      const cv_reg *src, const cv_mask *mask) {
    if (!is_plain(unit, origin, offset_bytes) || UNLIKELY(src->undefined_.tag)) return false;
    uint64_t needs = src->follows_;
    if (mask && UNLIKELY(!enables_all(mask, origin->lane_starts)))
        return !places_are_full(unit) &&
               (reg_store_some_lanes(unit, origin, offset_bytes, src, mask), true);
    if (mask) needs |= mask->follows_;
    if (UNLIKELY(!origin->even_bytes) && (src->carries_ & unit->cuttable))
        return store_first_of_load(unit, origin, offset_bytes, src, needs), true;
    use_all_lanes(unit, src->carries_);
    origin->move(log_plain(unit, origin, offset_bytes, needs), src->bytes);
    return true;
}

/* The usual case goes on from the last such store, and fills at least two blocks. */
HOT bool reg_store_unaligned_to(RegisterUnit *unit, const AccessOrigin *origin,
                                int64_t offset_bytes, const cv_reg *src, int64_t elements,
                                cv_staged *staged) {
    uint64_t before = (uint64_t)offset_bytes % BLOCK_BYTES;
    int64_t start = offset_bytes & -BLOCK_BYTES;
    if (!is_plain(unit, origin, start) || UNLIKELY(origin->registers[1] != staged) ||
        UNLIKELY(staged->count_ != before) || UNLIKELY((uint64_t)elements > REGISTER_BYTES))
        return false;
    int64_t bytes = elements * origin->lane_bytes;
    if (UNLIKELY(before & ((uint64_t)origin->lane_bytes - 1)) ||
        UNLIKELY(bytes < 2 * BLOCK_BYTES || bytes > REGISTER_BYTES))
        return false;
    uint64_t needs = src->follows_ | staged->follows_, end = before + (uint64_t)bytes;
    uint8_t *to = log_plain(unit, origin, start, needs);
    unit->log_end[-1].runs.bytes = (uint16_t)(end - end % BLOCK_BYTES);
    staged->count_ = end % BLOCK_BYTES;
    staged->follows_ = needs | own_bit(unit);
    use_leading_bytes(unit, src->carries_, bytes);
    _Static_assert(sizeof *src >= REGISTER_BYTES + BLOCK_BYTES, "store_staged reads that far");
    unit->routines->store_staged(to, staged->bytes_, before, (const uint8_t *)src,
                                 end / BLOCK_BYTES);
    return true;
}

HOT bool mask_load_from(RegisterUnit *unit, const AccessOrigin *origin, cv_mask *dst,
                        int64_t offset_bytes) {
    if (!is_plain(unit, origin, offset_bytes)) return false;
    const uint8_t *from = log_plain(unit, origin, offset_bytes, 0);
    dst->follows_ = own_bit(unit);
    dst->undefined_.tag = TAG_DEFINED;
    memcpy(dst->bits, from, sizeof dst->bits);
    return true;
}

HOT bool mask_store_to(RegisterUnit *unit, const AccessOrigin *origin, int64_t offset_bytes,
                       const cv_mask *src) {
    if (!is_plain(unit, origin, offset_bytes)) return false;
    uint8_t *to = log_plain(unit, origin, offset_bytes, src->follows_);
    for (size_t i = 0; i < MASK_WORDS; i++) /* as they were stored, or the loads would stall */
        memcpy(to + 8 * i, &src->bits[i], 8);
    return true;
}

/* These take the register of the access that was kept. */
HOT bool reg_load_again(RegisterUnit *unit, const Repeatable *transfer, cv_reg *dst,
                        int64_t offset_bytes) {
    return transfer->log_number == unit->log_number &&
           reg_load_from(unit, transfer->origin, dst, offset_bytes);
}

HOT bool reg_store_again(RegisterUnit *unit, const Repeatable *transfer, int64_t offset_bytes,
                         const cv_reg *src, const cv_mask *mask) {
    return transfer->log_number == unit->log_number &&
           reg_store_to(unit, transfer->origin, offset_bytes, src, mask);
}

#endif
