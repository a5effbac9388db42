/* register_words.h: each call tries quick.h, and otherwise becomes the call of registers.h again.
 * That stands apart, and is jumped to, so that the usual case saves no registers for it. */
#include "machine/vector_function.h"
#include "registers/quick.h"

const cv_unit_place_ *cv_find_unit_(void) { return (const cv_unit_place_ *)&running_unit; }

HOT RegisterUnit *unit_at(const cv_unit_place_ *place) { return *(RegisterUnit *const *)place; }

HOT uint32_t low_half(uint64_t word) { return (uint32_t)word; }
HOT uint32_t high_half(uint64_t word) { return (uint32_t)(word >> 32); }
HOT cv_site site_of(const char *file, uint64_t word) {
    return (cv_site){file, (int32_t)high_half(word)};
}

/* It keeps all its arguments, so that they need not move for the jump. */
#if __has_attribute(noipa)
#define FALLBACK __attribute__((noipa)) static void
#else
#define FALLBACK RARE static void
#endif

/* ---- Between registers ---- */

FALLBACK any_compute(cv_reg *dst, const cv_reg *src0, const cv_reg *src1, RegisterUnit *unit,
                     uint64_t op_and_dtype, const cv_mask *mask, const char *file,
                     uint64_t options_and_line) {
    cv_site site = site_of(file, options_and_line);
    cv_vector_op op = low_half(op_and_dtype);
    cv_dtype dtype = high_half(op_and_dtype);
    unsigned options = low_half(options_and_line);
    if (!unit) return (cv_reg_compute_at)(site, op, dtype, dst, src0, src1, mask, options);
    unit->site = site; /* a tail's mask comes this way, so it is worth sparing the search */
    unit->weight += op_weight(op);
    reg_compute(unit, op, dtype, dst, src0, src1, mask, options);
    if (unit->failed) registers_refuse(unit);
}

void cv_reg_compute_words_(cv_reg *dst, const cv_reg *src0, const cv_reg *src1,
                           const cv_unit_place_ *place, uint64_t op_and_dtype, const cv_mask *mask,
                           const char *file, uint64_t options_and_line) {
    RegisterUnit *unit = unit_at(place);
    if (UNLIKELY(!unit) || UNLIKELY(low_half(options_and_line)) ||
        UNLIKELY(!reg_compute_quickly(unit, op_and_dtype, dst, src0, src1, mask)))
        any_compute(dst, src0, src1, unit, op_and_dtype, mask, file, options_and_line);
}

FALLBACK any_scalar(cv_reg *dst, const cv_reg *src, const char *file,
                    __attribute__((unused)) const RegisterUnit *unit, uint64_t op_and_dtype,
                    uint64_t options_and_line, double scalar, const cv_mask *mask) {
    (cv_reg_scalar_at)(site_of(file, options_and_line), low_half(op_and_dtype),
                       high_half(op_and_dtype), dst, src, scalar, mask, low_half(options_and_line));
}

void cv_reg_scalar_words_(cv_reg *dst, const cv_reg *src, const char *file,
                          const cv_unit_place_ *place, uint64_t op_and_dtype,
                          uint64_t options_and_line, double scalar, const cv_mask *mask) {
    RegisterUnit *unit = unit_at(place);
    int32_t line = site_of(file, options_and_line).line;
    if (UNLIKELY(!unit) || UNLIKELY(low_half(options_and_line)) ||
        UNLIKELY(!reg_scalar_quickly(unit, line, op_and_dtype, dst, src, scalar, mask)))
        any_scalar(dst, src, file, unit, op_and_dtype, options_and_line, scalar, mask);
}

/* ---- Between registers and UB ---- */

#define KEY(call) ((OriginKey){file, mode_and_line, buffer_word, type_word, tile, call})

HOT cv_ref ref_of(OriginKey key, int64_t offset_bytes) {
    cv_ref_words_ packed = {
        .words = {key.buffer_word, key.type_word, (uint64_t)offset_bytes, (uint64_t)key.tile}};
    return packed.ref;
}

HOT void any_transfer(void *reg, OriginKey key, int64_t offset_bytes, const cv_mask *mask) {
    cv_site site = site_of(key.file, key.mode_and_line);
    uint32_t mode = low_half(key.mode_and_line);
    cv_ref ref = ref_of(key, offset_bytes);
    if (key.call == CALL_LOAD) (cv_reg_load_at)(site, reg, ref, mode);
    if (key.call == CALL_STORE) (cv_reg_store_at)(site, ref, reg, mode, mask);
    if (key.call == CALL_MASK_LOAD) (cv_mask_load_at)(site, reg, ref, mode);
    if (key.call == CALL_MASK_STORE) (cv_mask_store_at)(site, ref, reg, mode);
}

FALLBACK transfer_anew(const void *reg, TransferCall call, const char *file, uint64_t mode_and_line,
                       uint64_t buffer_word, uint64_t type_word, int64_t offset_bytes,
                       int64_t tile) {
    any_transfer((void *)reg, KEY(call), offset_bytes, NULL);
}

FALLBACK store_anew(const cv_reg *src, TransferCall call, const char *file, uint64_t mode_and_line,
                    uint64_t buffer_word, uint64_t type_word, int64_t offset_bytes, int64_t tile,
                    const cv_mask *mask) {
    any_transfer((void *)src, KEY(call), offset_bytes, mask);
}

/* Its origin is known, but its place or its data needs a closer look. */
FALLBACK transfer_closely(const AccessOrigin *origin, int64_t offset_bytes, const cv_mask *mask) {
    any_transfer((void *)origin->registers[0], origin->key, offset_bytes, mask);
}

/* Declares `unit` and the access's `origin`, or else returns by that call. */
#define FIND_ORIGIN(call, reg, otherwise)                                                          \
    RegisterUnit *unit = unit_at(place);                                                           \
    AccessOrigin *origin = UNLIKELY(!unit) ? NULL : likely_origin(unit, KEY(call), reg);           \
    if (UNLIKELY(!unit) || !origin_is(origin, KEY(call), reg)) return otherwise
#define WORDS file, mode_and_line, buffer_word, type_word, offset_bytes, tile

void cv_reg_load_words_(cv_reg *dst, CV_TRANSFER_WORDS_) {
    FIND_ORIGIN(CALL_LOAD, dst, transfer_anew(dst, CALL_LOAD, WORDS));
    if (!reg_load_from(unit, origin, dst, offset_bytes))
        transfer_closely(origin, offset_bytes, NULL);
}

void cv_reg_store_words_(const cv_reg *src, CV_TRANSFER_WORDS_, const cv_mask *mask) {
    FIND_ORIGIN(CALL_STORE, src, store_anew(src, CALL_STORE, WORDS, mask));
    if (!reg_store_to(unit, origin, offset_bytes, src, mask))
        transfer_closely(origin, offset_bytes, mask);
}

void cv_mask_load_words_(cv_mask *dst, CV_TRANSFER_WORDS_) {
    FIND_ORIGIN(CALL_MASK_LOAD, dst, transfer_anew(dst, CALL_MASK_LOAD, WORDS));
    if (!mask_load_from(unit, origin, dst, offset_bytes))
        transfer_closely(origin, offset_bytes, NULL);
}

void cv_mask_store_words_(const cv_mask *src, CV_TRANSFER_WORDS_) {
    FIND_ORIGIN(CALL_MASK_STORE, src, transfer_anew(src, CALL_MASK_STORE, WORDS));
    if (!mask_store_to(unit, origin, offset_bytes, src))
        transfer_closely(origin, offset_bytes, NULL);
}

FALLBACK any_unaligned_store(const cv_reg *src, TransferCall call, const char *file,
                             uint64_t mode_and_line, uint64_t buffer_word, uint64_t type_word,
                             int64_t offset_bytes, int64_t tile, int64_t elements,
                             cv_staged *staged) {
    (cv_reg_store_unaligned_at)(site_of(file, mode_and_line), ref_of(KEY(call), offset_bytes), src,
                                elements, staged);
}

FALLBACK store_unaligned_closely(const AccessOrigin *origin, int64_t offset_bytes, int64_t elements,
                                 cv_staged *staged) {
    (cv_reg_store_unaligned_at)((cv_site){origin->file, origin->line},
                                ref_of(origin->key, offset_bytes), origin->registers[0], elements,
                                staged);
}

void cv_reg_store_unaligned_words_(const cv_reg *src, CV_TRANSFER_WORDS_, int64_t elements,
                                   cv_staged *staged) {
    FIND_ORIGIN(CALL_UNALIGNED_STORE, src,
                any_unaligned_store(src, CALL_UNALIGNED_STORE, WORDS, elements, staged));
    if (!reg_store_unaligned_to(unit, origin, offset_bytes, src, elements, staged))
        store_unaligned_closely(origin, offset_bytes, elements, staged);
}
