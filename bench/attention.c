/* The attention example's own launch, on the caller's arrays. */
#define main example_main
#include "../examples/a2/lookahead_attention.c" /* NOLINT(bugprone-suspicious-include) */

CV_API int bench_attention(int64_t heads, int64_t s1, int64_t s2, uint16_t *q, uint16_t *k,
                           uint16_t *v, float *out) {
    return launch_attention(&(Problem){heads, s1, s2, q, k, v, out});
}
