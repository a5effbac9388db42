/* Private: the commonest calls of registers.h, which includes this. Their arguments are repacked as
 * words, which the host passes in its own registers, and they bring the thread's unit with them. */
#ifndef CUBEVEC_REGISTER_WORDS_H
#define CUBEVEC_REGISTER_WORDS_H

#include <cubevec/references.h>
#include <cubevec/registers.h>

#ifdef __cplusplus
extern "C" {
#endif

#if __has_attribute(noplt)
#define CV_DIRECT_ __attribute__((noplt))
#else
#define CV_DIRECT_
#endif

/* Where this thread keeps its running unit. A core never changes its thread, so a function need ask
 * only once. */
typedef struct cv_unit_place_ cv_unit_place_;
CV_API const cv_unit_place_ *cv_find_unit_(void) __attribute__((const, nothrow));

/* A site, a mode and a reference. No register takes the reference's strides. */
#define CV_TRANSFER_WORDS_                                                                         \
    const cv_unit_place_ *place, const char *file, uint64_t mode_and_line, uint64_t buffer_word,   \
        uint64_t type_word, int64_t offset_bytes, int64_t tile
CV_API void cv_reg_load_words_(cv_reg *dst, CV_TRANSFER_WORDS_) CV_DIRECT_;
CV_API void cv_reg_store_words_(const cv_reg *src, CV_TRANSFER_WORDS_,
                                const cv_mask *mask) CV_DIRECT_;
CV_API void cv_reg_store_unaligned_words_(const cv_reg *src, CV_TRANSFER_WORDS_, int64_t elements,
                                          cv_staged *staged) CV_DIRECT_;
CV_API void cv_mask_load_words_(cv_mask *dst, CV_TRANSFER_WORDS_) CV_DIRECT_;
CV_API void cv_mask_store_words_(const cv_mask *src, CV_TRANSFER_WORDS_) CV_DIRECT_;
CV_API void cv_reg_compute_words_(cv_reg *dst, const cv_reg *src0, const cv_reg *src1,
                                  const cv_unit_place_ *place, uint64_t op_and_dtype,
                                  const cv_mask *mask, const char *file,
                                  uint64_t options_and_line) CV_DIRECT_;
CV_API void cv_reg_scalar_words_(cv_reg *dst, const cv_reg *src, const char *file,
                                 const cv_unit_place_ *place, uint64_t op_and_dtype,
                                 uint64_t options_and_line, double scalar,
                                 const cv_mask *mask) CV_DIRECT_;

CV_INLINE_ uint64_t cv_word_(uint32_t low, uint32_t high) { return (uint64_t)high << 32 | low; }

#define CV_PACK_TRANSFER_(packed, mode)                                                            \
    cv_find_unit_(), site.file, cv_word_(mode, (uint32_t)site.line), (packed).words[0],            \
        (packed).words[1], (int64_t)(packed).words[2], (int64_t)(packed).words[3]

CV_INLINE_ void cv_reg_load_inline_(cv_site site, cv_reg *dst, cv_ref src, cv_load_mode mode) {
    const cv_ref_words_ packed = {src};
    cv_reg_load_words_(dst, CV_PACK_TRANSFER_(packed, mode));
}

CV_INLINE_ void cv_reg_store_inline_(cv_site site, cv_ref dst, const cv_reg *src,
                                     cv_store_mode mode, const cv_mask *mask) {
    const cv_ref_words_ packed = {dst};
    cv_reg_store_words_(src, CV_PACK_TRANSFER_(packed, mode), mask);
}

CV_INLINE_ void cv_reg_store_unaligned_inline_(cv_site site, cv_ref dst, const cv_reg *src,
                                               int64_t elements, cv_staged *staged) {
    const cv_ref_words_ packed = {dst};
    cv_reg_store_unaligned_words_(src, CV_PACK_TRANSFER_(packed, 0), elements, staged);
}

CV_INLINE_ void cv_mask_load_inline_(cv_site site, cv_mask *dst, cv_ref src, cv_load_mode mode) {
    const cv_ref_words_ packed = {src};
    cv_mask_load_words_(dst, CV_PACK_TRANSFER_(packed, mode));
}

CV_INLINE_ void cv_mask_store_inline_(cv_site site, cv_ref dst, const cv_mask *src,
                                      cv_store_mode mode) {
    const cv_ref_words_ packed = {dst};
    cv_mask_store_words_(src, CV_PACK_TRANSFER_(packed, mode));
}

CV_INLINE_ void cv_reg_compute_inline_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                                       const cv_reg *src0, const cv_reg *src1, const cv_mask *mask,
                                       unsigned options) {
    cv_reg_compute_words_(dst, src0, src1, cv_find_unit_(), cv_word_(op, dtype), mask, site.file,
                          cv_word_(options, (uint32_t)site.line));
}

CV_INLINE_ void cv_reg_scalar_inline_(cv_site site, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                                      const cv_reg *src, double scalar, const cv_mask *mask,
                                      unsigned options) {
    cv_reg_scalar_words_(dst, src, site.file, cv_find_unit_(), cv_word_(op, dtype),
                         cv_word_(options, (uint32_t)site.line), scalar, mask);
}

#define cv_reg_load_at(...) cv_reg_load_inline_(__VA_ARGS__)
#define cv_reg_store_at(...) cv_reg_store_inline_(__VA_ARGS__)
#define cv_reg_store_unaligned_at(...) cv_reg_store_unaligned_inline_(__VA_ARGS__)
#define cv_mask_load_at(...) cv_mask_load_inline_(__VA_ARGS__)
#define cv_mask_store_at(...) cv_mask_store_inline_(__VA_ARGS__)
#define cv_reg_compute_at(...) cv_reg_compute_inline_(__VA_ARGS__)
#define cv_reg_scalar_at(...) cv_reg_scalar_inline_(__VA_ARGS__)

#ifdef __cplusplus
}
#endif
#endif
