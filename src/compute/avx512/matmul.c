/* The product of reals, from the operands as avx2/ packs them. One step of a panel is one register.
 * Eight rows of a pass over two panels: sixteen multiply-adds for ten loads. */
#include "compute/avx2/packing.h"
#include "compute/avx512/vectors.h"

enum { MOST_ROWS = 8, MOST_PANELS = 2 };

typedef struct {
    const Matmul *job;
    float *a, *b;
    int64_t pitch_words;
} Widened;

INLINE void multiply_strip(const Widened *packed, int64_t row, int64_t rows, int64_t panel,
                           int64_t panels) {
#define EACH_ROW UNROLLED for (int64_t i = 0; i < rows; i++)
#define EACH_PANEL UNROLLED for (int64_t j = 0; j < panels; j++)
    const Matmul *job = packed->job;
    prefetch_beside(job, rows * panels);
    Floats sums[MOST_ROWS][MOST_PANELS];
    uint8_t *c[MOST_PANELS];
    int64_t start_pitch_bytes = job->accumulate ? L0C_ROW_BYTES : 0;
    EACH_PANEL {
        const uint8_t *start = matmul_start(job, panel + j, row);
        EACH_ROW sums[i][j] = _mm512_loadu_ps(start + i * start_pitch_bytes);
        c[j] = matmul_c_panel(job, panel + j) + row * L0C_ROW_BYTES;
    }
    int64_t pitch = packed->pitch_words;
    const float *a = packed->a + row * pitch;
    const float *b = packed->b;
    for (const float *end = a + job->k; a != end; a++, b += 16) {
        Floats step[MOST_PANELS];
        EACH_PANEL step[j] = _mm512_loadu_ps(b + j * 16 * pitch);
        EACH_ROW EACH_PANEL sums[i][j] = fused(splat(a[i * pitch]), step[j], sums[i][j]);
    }
    EACH_PANEL EACH_ROW _mm512_storeu_ps(c[j] + i * L0C_ROW_BYTES, canonical_lanes(sums[i][j]));
}

INLINE void multiply_panels(const Widened *packed, int64_t panel, int64_t panels) {
    int64_t m = packed->job->m;
    int64_t row = 0;
    for (; row + MOST_ROWS <= m; row += MOST_ROWS)
        multiply_strip(packed, row, MOST_ROWS, panel, panels);
    for (; row + 2 <= m; row += 2) multiply_strip(packed, row, 2, panel, panels);
    if (row < m) multiply_strip(packed, row, 1, panel, panels);
}

void avx512_matmul(const Matmul *job) {
    int64_t pitch = packed_pitch(job);
    /* The scratch is promised to hold only one panel. */
    if (job->dtype == CV_INT8 || (MOST_PANELS * 16 + job->m) * pitch * 4 > MATMUL_SCRATCH_BYTES) {
        avx2_matmul(job);
        return;
    }
    float *b = job->scratch;
    Widened packed = {job, b + MOST_PANELS * 16 * pitch, b, pitch};
    widen_a(packed.a, job);
    for (int64_t panel = 0; panel * 16 < job->n; panel += MOST_PANELS) {
        widen_b(b, job, panel);
        if ((panel + 1) * 16 < job->n) {
            widen_b(b + 16 * pitch, job, panel + 1);
            multiply_panels(&packed, panel, 2);
        } else {
            multiply_panels(&packed, panel, 1);
        }
    }
}
