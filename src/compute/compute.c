#include "compute/compute.h"

#include "compute/avx2/avx2.h"
#include "compute/avx512/avx512.h"
#include "compute/neon/neon.h"
#include "compute/portable/portable.h"

#include <pthread.h>

static Compute portable, avx2, avx512, neon;

static void fill_tables(void) {
    portable = (Compute){
        .name = "portable",
        .matmul = portable_matmul,
        .fold_pairs = portable_fold_pairs,
        .copy_blocks = portable_copy_blocks,
        .copy_band = portable_copy_band,
        .transpose16 = portable_transpose16,
        .transpose8 = portable_transpose8,
        .digest = portable_digest,
        .copy_run = portable_copy_run,
        .copy_digest = portable_copy_digest,
    };
    portable_add_conversions(&portable);
    portable_add_lanewise(&portable);
    portable_add_arrays(&portable);
    portable_add_registers(&portable.registers);
#ifdef CUBEVEC_AVX2
    /* Every CPU with AVX2 and FMA also has F16C. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        avx2 = portable;
        avx2.name = "avx2";
        avx2.matmul = avx2_matmul;
        avx2_add_conversions(&avx2);
        avx2.fold_pairs = avx2_fold_pairs;
        avx2.copy_blocks = avx2_copy_blocks;
        avx2.copy_band = avx2_copy_band;
        avx2.transpose16 = avx2_transpose16;
        avx2.transpose8 = avx2_transpose8;
        avx2.digest = avx2_digest;
        avx2.copy_run = avx2_copy_run;
        avx2.copy_digest = avx2_copy_digest;
        avx2_add_lanewise(&avx2);
        avx2_add_arrays(&avx2);
        avx2_add_registers(&avx2.registers);
    }
    /* The test also asks whether the system saves the wider registers. */
    if (avx2.name && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        avx512 = avx2;
        avx512.name = "avx512";
        avx512.matmul = avx512_matmul;
        avx512.copy_digest = avx512_copy_digest;
        avx512_add_conversions(&avx512);
        avx512_add_registers(&avx512.registers);
        avx512_add_estimates(&avx512);
        avx512_add_lanewise(&avx512);
        avx512_add_arrays(&avx512);
        avx512_add_across(&avx512);
    }
#endif
#ifdef CUBEVEC_NEON
    neon = portable;
    neon.name = "neon";
    neon.matmul = neon_matmul;
    neon_add_conversions(&neon);
    neon_add_lanewise(&neon);
    neon_add_arrays(&neon);
    neon_add_across(&neon);
    neon_add_registers(&neon.registers);
#endif
}

const Compute *compute_named(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    const Compute *best_first[] = {&avx512, &avx2, &neon, &portable};
    for (size_t i = 0; i < sizeof best_first / sizeof best_first[0]; i++) {
        const Compute *table = best_first[i];
        if (table->name && (strcmp(name, "auto") == 0 || strcmp(name, table->name) == 0))
            return table;
    }
    return NULL;
}
