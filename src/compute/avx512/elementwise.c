/* The exponentials of floats in a5's registers. */
#include "compute/avx512/vectors.h"

#define EACH_VECTOR UNROLLED for (int64_t i = 0; i < REPEAT_BYTES / VECTOR_BYTES; i++)

/* An exponential cannot tell a subnormal source from zero, and its result has no sign. */
INLINE void run_exponential(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                            bool flushes) {
    EACH_VECTOR {
        int64_t at = i * VECTOR_BYTES;
        Floats x = plain_op(op, _mm512_loadu_ps(a + at), _mm512_loadu_ps(b + at));
        if (flushes) x = choose(less(x, splat(smallest_normal(CV_FLOAT))), splat(0), x);
        _mm512_storeu_ps(dst + at, canonical_lanes(x));
    }
}

#define EXPONENTIAL(name, op, flushes)                                                             \
    static void name(uint8_t *dst, const uint8_t *a, const uint8_t *b) {                           \
        run_exponential(dst, a, b, op, flushes);                                                   \
    }
EXPONENTIAL(register_exp, CV_EXP, false)
EXPONENTIAL(register_exp_sub, CV_EXP_SUB, false)
EXPONENTIAL(flushing_exp, CV_EXP, true)
EXPONENTIAL(flushing_exp_sub, CV_EXP_SUB, true)

void avx512_add_elementwise(Compute *table) {
    table->registers.arithmetic[CV_FLOAT][CV_EXP] = register_exp;
    table->registers.arithmetic[CV_FLOAT][CV_EXP_SUB] = register_exp_sub;
    table->registers.flushing[CV_FLOAT][CV_EXP] = flushing_exp;
    table->registers.flushing[CV_FLOAT][CV_EXP_SUB] = flushing_exp_sub;
}
