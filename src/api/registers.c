/* registers.h: each function finds the calling core's register unit and hands on to it. The
 * commonest come here only where register_words.c cannot repeat them. */
#include "api/launch.h"

#include "machine/vector_function.h"
#include "registers/quick.h"

#include <cubevec/ascendc.h>

static __attribute__((noinline)) RegisterUnit *first_use(cv_site site) {
    Core *core = calling_core(site);
    return core ? core_registers(core, site) : NULL;
}

/* Runs a statement that uses `unit`, unless there is no kernel. */
#define WITH_UNIT(statement) WEIGHING(WEIGHT_PLAIN, statement)
#define WEIGHING(its_weight, statement)                                                            \
    do {                                                                                           \
        RegisterUnit *unit = running_unit;                                                         \
        if (!unit && !(unit = first_use(site))) break;                                             \
        unit->site = site;                                                                         \
        unit->weight += (its_weight);                                                              \
        statement;                                                                                 \
        if (unit->failed) registers_refuse(unit);                                                  \
    } while (0)

void(cv_reg_compute_at)(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                        const cv_reg *src0, const cv_reg *src1, const cv_mask *mask,
                        unsigned options) {
    WEIGHING(op_weight(op), reg_compute(unit, op, dtype, dst, src0, src1, mask, options));
}

static void compute_with(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                         const cv_reg *src, double scalar, const cv_mask *mask, unsigned options) {
    const cv_reg *kept = kept_scalar(unit, unit->site.line, cv_word_(op, dtype), scalar);
    uint64_t bits;
    if (kept) {
        reg_compute(unit, op, dtype, dst, op == CV_MOVE ? kept : src, op == CV_MOVE ? NULL : kept,
                    mask, options);
    } else if (reg_take_scalar(unit, reg_scalar_dtype(op, dtype), scalar, &bits)) {
        reg_scalar(unit, op, dtype, dst, src, bits, mask, options);
        if (!unit->failed) reg_keep_scalar(unit, op, dtype, scalar, bits);
    }
}

void(cv_reg_scalar_at)(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                       const cv_reg *src, double scalar, const cv_mask *mask, unsigned options) {
    WEIGHING(op_weight(op), compute_with(unit, op, dtype, dst, src, scalar, mask, options));
}

RARE static void any_dup_bits(cv_site site, cv_dtype dtype, cv_reg *dst, uint64_t bits) {
    WITH_UNIT(reg_scalar(unit, CV_MOVE, dtype, dst, NULL, bits, NULL, 0));
}

void cv_reg_dup_bits_at(cv_site site, cv_dtype dtype, cv_reg *dst, uint64_t bits) {
    RegisterUnit *unit = running_unit;
    if (UNLIKELY(!unit || !reg_dup_quickly(unit, dtype, dst, bits)))
        any_dup_bits(site, dtype, dst, bits);
}

void cv_reg_arange_at(cv_site site, cv_dtype dtype, cv_reg *dst, double start, bool falling) {
    uint64_t bits;
    WITH_UNIT(if (reg_take_scalar(unit, dtype, start, &bits))
                  reg_arange(unit, dtype, dst, bits, falling));
}

void cv_reg_cast_at(cv_site site, cv_dtype to, cv_reg *dst, cv_dtype from, const cv_reg *src,
                    int64_t slot, cv_round round, cv_overflow overflow, const cv_mask *mask) {
    WITH_UNIT(reg_cast(unit, to, dst, from, src, slot, round, overflow, mask));
}

void cv_reg_exp_sub_halves_at(cv_site site, cv_reg *dst, const cv_reg *src0, const cv_reg *src1,
                              int64_t slot, const cv_mask *mask) {
    WEIGHING(op_weight(CV_EXP_SUB), reg_exp_sub_halves(unit, dst, src0, src1, slot, mask));
}

void cv_reg_reduce_at(cv_site site, cv_reduce_op op, cv_reduce_scope scope, cv_dtype dtype,
                      cv_reg *dst, const cv_reg *src, const cv_mask *mask) {
    WITH_UNIT(reg_reduce(unit, op, scope, dtype, dst, src, mask));
}

void cv_reg_compare_at(cv_site site, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                       const cv_reg *src0, const cv_reg *src1, const cv_mask *mask) {
    WITH_UNIT(reg_compare(unit, relation, dtype, dst, src0, src1, mask));
}

static void compare_with(RegisterUnit *unit, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                         const cv_reg *src, double scalar, const cv_mask *mask) {
    const cv_reg *kept = kept_scalar(unit, unit->site.line, cv_word_(CV_MOVE, dtype), scalar);
    uint64_t bits;
    if (kept) {
        reg_compare(unit, relation, dtype, dst, src, kept, mask);
    } else if (reg_take_scalar(unit, dtype, scalar, &bits)) {
        reg_compare_scalar(unit, relation, dtype, dst, src, bits, mask);
        reg_keep_scalar(unit, CV_MOVE, dtype, scalar, bits);
    }
}

void cv_reg_compare_scalar_at(cv_site site, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                              const cv_reg *src, double scalar, const cv_mask *mask) {
    WITH_UNIT(compare_with(unit, relation, dtype, dst, src, scalar, mask));
}

void cv_reg_carry_at(cv_site site, bool subtract, cv_mask *carry, cv_reg *dst, const cv_reg *src0,
                     const cv_reg *src1, const cv_mask *carry_in, const cv_mask *mask) {
    WITH_UNIT(reg_carry(unit, subtract, carry, dst, src0, src1, carry_in, mask));
}

void cv_reg_mul_whole_at(cv_site site, cv_dtype dtype, cv_reg *low, cv_reg *high,
                         const cv_reg *src0, const cv_reg *src1, const cv_mask *mask) {
    WITH_UNIT(reg_mul_whole(unit, dtype, low, high, src0, src1, mask));
}

void cv_reg_histogram_at(cv_site site, bool cumulative, cv_part part, cv_reg *dst,
                         const cv_reg *src, const cv_mask *mask) {
    WITH_UNIT(reg_histogram(unit, cumulative, part, dst, src, mask));
}

void cv_reg_count_before_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_mask *mask) {
    WITH_UNIT(reg_count_before(unit, dtype, dst, mask));
}

void cv_reg_select_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src0,
                      const cv_reg *src1, const cv_mask *mask) {
    WITH_UNIT(reg_select(unit, dtype, dst, src0, src1, mask));
}

void cv_reg_broadcast_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src, cv_part part,
                         const cv_mask *mask) {
    WITH_UNIT(reg_broadcast(unit, dtype, dst, src, part, mask));
}

void cv_reg_interleave_at(cv_site site, bool inverse, cv_dtype dtype, cv_reg *dst0, cv_reg *dst1,
                          const cv_reg *src0, const cv_reg *src1) {
    WITH_UNIT(reg_interleave(unit, inverse, dtype, dst0, dst1, src0, src1));
}

void cv_reg_pack_at(cv_site site, bool inverse, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                    cv_part part) {
    WITH_UNIT(reg_pack(unit, inverse, dtype, dst, src, part));
}

void cv_reg_permute_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                       const cv_reg *index) {
    WITH_UNIT(reg_permute(unit, dtype, dst, src, index));
}

int64_t cv_reg_squeeze_at(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                          const cv_mask *mask) {
    int64_t result = 0;
    WITH_UNIT(result = reg_squeeze(unit, dtype, dst, src, mask));
    return result;
}

int64_t cv_mask_first_at(cv_site site, cv_dtype dtype, cv_mask *dst, int64_t count) {
    int64_t result = 0;
    WITH_UNIT(result = mask_first(unit, dtype, dst, count));
    return result;
}

void cv_mask_every_at(cv_site site, cv_dtype dtype, cv_mask *dst, int64_t step) {
    WITH_UNIT(mask_every(unit, dtype, dst, step));
}

void cv_mask_logic_at(cv_site site, cv_vector_op op, cv_mask *dst, const cv_mask *src0,
                      const cv_mask *src1, const cv_mask *mask) {
    WITH_UNIT(mask_logic(unit, op, dst, src0, src1, mask));
}

void cv_mask_select_at(cv_site site, cv_mask *dst, const cv_mask *src0, const cv_mask *src1,
                       const cv_mask *mask) {
    WITH_UNIT(mask_select(unit, dst, src0, src1, mask));
}

void cv_mask_interleave_at(cv_site site, bool inverse, cv_dtype dtype, cv_mask *dst0, cv_mask *dst1,
                           const cv_mask *src0, const cv_mask *src1) {
    WITH_UNIT(mask_interleave(unit, inverse, dtype, dst0, dst1, src0, src1));
}

void cv_mask_pack_at(cv_site site, bool inverse, cv_mask *dst, const cv_mask *src, cv_part part) {
    WITH_UNIT(mask_pack(unit, inverse, dst, src, part));
}

void(cv_reg_load_at)(cv_site site, cv_reg *dst, cv_ref src, cv_load_mode mode) {
    WEIGHING(0, reg_load(unit, dst, &src, mode));
}

void(cv_reg_store_at)(cv_site site, cv_ref dst, const cv_reg *src, cv_store_mode mode,
                      const cv_mask *mask) {
    WEIGHING(0, reg_store(unit, &dst, src, mode, mask));
}

void cv_reg_load_pair_at(cv_site site, cv_reg *dst0, cv_reg *dst1, cv_ref src) {
    WEIGHING(0, reg_load_pair(unit, dst0, dst1, &src));
}

void cv_reg_store_pair_at(cv_site site, cv_ref dst, const cv_reg *src0, const cv_reg *src1) {
    WEIGHING(0, reg_store_pair(unit, &dst, src0, src1));
}

void cv_reg_load_blocks_at(cv_site site, cv_reg *dst, cv_ref src, int64_t stride_blocks,
                           const cv_mask *mask) {
    WEIGHING(0, reg_load_blocks(unit, dst, &src, stride_blocks, mask));
}

void cv_reg_store_blocks_at(cv_site site, cv_ref dst, const cv_reg *src, int64_t stride_blocks,
                            const cv_mask *mask) {
    WEIGHING(0, reg_store_blocks(unit, &dst, src, stride_blocks, mask));
}

void(cv_reg_store_unaligned_at)(cv_site site, cv_ref dst, const cv_reg *src, int64_t elements,
                                cv_staged *staged) {
    WEIGHING(0, reg_store_unaligned(unit, &dst, src, elements, staged));
}

void cv_reg_store_rest_at(cv_site site, cv_ref end, cv_staged *staged) {
    WEIGHING(0, reg_store_rest(unit, &end, staged));
}

void cv_reg_gather_at(cv_site site, cv_reg *dst, cv_ref src, cv_dtype index_dtype,
                      const cv_reg *index, const cv_mask *mask) {
    WITH_UNIT(reg_gather(unit, dst, &src, index_dtype, index, mask));
}

void cv_reg_scatter_at(cv_site site, cv_ref dst, const cv_reg *src, cv_dtype index_dtype,
                       const cv_reg *index, const cv_mask *mask) {
    WITH_UNIT(reg_scatter(unit, &dst, src, index_dtype, index, mask));
}

void cv_reg_gather_blocks_at(cv_site site, cv_reg *dst, cv_ref src, const cv_reg *offsets,
                             const cv_mask *mask) {
    WITH_UNIT(reg_gather_blocks(unit, dst, &src, offsets, mask));
}

void(cv_mask_load_at)(cv_site site, cv_mask *dst, cv_ref src, cv_load_mode mode) {
    WEIGHING(0, mask_load(unit, dst, &src, mode));
}

void(cv_mask_store_at)(cv_site site, cv_ref dst, const cv_mask *src, cv_store_mode mode) {
    WEIGHING(0, mask_store(unit, &dst, src, mode));
}

void cv_reg_barrier_at(cv_site site, cv_accesses earlier, cv_accesses later) {
    WITH_UNIT(reg_barrier(unit, earlier, later));
}

/* ---- For Ascend C ---- */

void cv_reg_scalar_bits_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                         const cv_reg *src, uint64_t bits, const cv_mask *mask, unsigned options) {
    WEIGHING(op_weight(op), reg_scalar(unit, op, dtype, dst, src, bits, mask, options));
}

void cv_reg_compare_bits_(cv_site site, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                          const cv_reg *src, uint64_t bits, const cv_mask *mask) {
    WITH_UNIT(reg_compare_scalar(unit, relation, dtype, dst, src, bits, mask));
}

void cv_reg_arange_bits_(cv_site site, cv_dtype dtype, cv_reg *dst, uint64_t start_bits,
                         bool falling) {
    WITH_UNIT(reg_arange(unit, dtype, dst, start_bits, falling));
}

/* It is one instruction on the chip. */
void cv_reg_broadcast_merging_(cv_site site, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                               cv_part part, const cv_mask *mask) {
    cv_reg all = {0};
    WEIGHING(0, reg_broadcast(unit, dtype, &all, src, part, NULL));
    WITH_UNIT(reg_compute(unit, CV_MOVE, dtype, dst, &all, NULL, mask, CV_MERGE_LANES));
}
