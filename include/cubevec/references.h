/* Private: how a reference moves. The engine and the Ascend C headers both inline these. */
#ifndef CUBEVEC_REFERENCES_H
#define CUBEVEC_REFERENCES_H

#include <cubevec/cubevec.h>

/* Some bits of cv_ref.traits. */
enum {
    CV_REF_STRIDED_ = 1,
    CV_REF_TOO_FAR_ = 4,   /* its offset overflowed */
    CV_REF_HALF_BYTE_ = 8, /* it was moved by an odd number of 4-bit elements */
    CV_REF_PAST_L2_ = 512
};

typedef union cv_ref_words_ {
    cv_ref ref;
    uint64_t words[6];
} cv_ref_words_;

#define CV_INLINE_ static inline __attribute__((always_inline))

/* Far past any memory, and small enough that sums of offsets and strides cannot overflow. */
CV_INLINE_ bool cv_too_far_(int64_t value) { return value < -(1LL << 48) || value > 1LL << 48; }

CV_INLINE_ void cv_add_offset_(cv_ref *ref, int64_t bytes) {
    int64_t offset = (int64_t)((uint64_t)ref->offset_bytes + (uint64_t)bytes);
    if (cv_too_far_(offset))
        ref->traits |= CV_REF_TOO_FAR_;
    else
        ref->offset_bytes = offset;
}

CV_INLINE_ void cv_move_elements_(cv_ref *ref, int64_t elements, int64_t element_bits) {
    if (cv_too_far_(elements)) {
        ref->traits |= CV_REF_TOO_FAR_;
    } else if (element_bits >= 8) {
        cv_add_offset_(ref, elements * (element_bits / 8));
    } else {
        if (elements % 2) ref->traits |= CV_REF_HALF_BYTE_;
        cv_add_offset_(ref, elements / 2);
    }
}

CV_INLINE_ void cv_set_strides_(cv_ref *ref, int64_t block_stride, int64_t repeat_stride) {
    ref->traits |= CV_REF_STRIDED_;
    ref->block_stride = block_stride;
    ref->repeat_stride = repeat_stride;
}

#endif
