/* The tiled matmul, c[m,n] = a[m,k] * b[k,n] + bias[n], which is Ascend C's Matmul. It is built
 * from ordinary instructions and flags, so every check sees through it.
 *
 *     cv_matmul mm = {0};
 *     cv_matmul_set_tiling(&mm, &args->tiling);       // from cv_matmul_plan, on the host
 *     cv_matmul_set(&mm, CV_MATMUL_A, args->a, false);
 *     cv_matmul_set(&mm, CV_MATMUL_B, args->b, false);
 *     cv_matmul_all(&mm, args->c);
 *
 * A cube core runs these calls itself. A vector core sends them to its cube, once every core of the
 * block has called cv_matmul_serve. docs/matmul.md has the rules.
 */
#ifndef CUBEVEC_MATMUL_H
#define CUBEVEC_MATMUL_H

#include <cubevec/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Tiling ---- */

/* X(name, the vendor's name in TCubeTiling). Sizes count elements. */
#define CV_MATMUL_TILING_(X)                                                                       \
    X(cores, usedCoreNum)                                                                          \
    X(m, M) /* the whole matrices, which give the pitches in GM */                                 \
    X(n, N)                                                                                        \
    X(ka, Ka)                                                                                      \
    X(kb, Kb)                                                                                      \
    X(single_m, singleCoreM) /* one core's share */                                                \
    X(single_n, singleCoreN)                                                                       \
    X(single_k, singleCoreK)                                                                       \
    X(base_m, baseM) /* one Mmad */                                                                \
    X(base_n, baseN)                                                                               \
    X(base_k, baseK)                                                                               \
    X(depth_a, depthA1) /* room in L1, in base tiles */                                            \
    X(depth_b, depthB1)                                                                            \
    X(step_m, stepM) /* the base tiles of one load into L1 */                                      \
    X(step_n, stepN)                                                                               \
    X(step_ka, stepKa)                                                                             \
    X(step_kb, stepKb)                                                                             \
    X(has_bias, isBias)                                                                            \
    X(n_first, iterateOrder) /* 0: the tiles of c go down first; 1: across */                      \
    X(l0a_slots, dbL0A)      /* 1 or 2 */                                                          \
    X(l0b_slots, dbL0B)                                                                            \
    X(l0c_slots, dbL0C)

#define CV_MATMUL_FIELD_(name, vendor_name) int32_t name;
typedef struct cv_matmul_tiling {
    CV_MATMUL_TILING_(CV_MATMUL_FIELD_)
} cv_matmul_tiling;

/* One of m, n and k. Every field but the first may be 0, to leave the choice open. */
typedef struct cv_matmul_axis {
    int32_t size;
    int32_t whole; /* of the matrix that it is a part of */
    int32_t single, base;
    int32_t least_single, most_single, single_multiple;
} cv_matmul_axis;

typedef struct cv_matmul_problem {
    cv_matmul_axis m, n, k;
    cv_dtype dtype, c_dtype; /* the first is that of a and b */
    cv_dtype bias_dtype;     /* CV_NO_DTYPE for no bias */
    cv_memory a_memory, b_memory, c_memory;
    int32_t cores; /* at most so many share the work; 0 means 1 */
    bool n_first;
    int64_t l1_bytes, l0c_bytes, ub_bytes, bias_table_bytes; /* 0 means what a2 has */
} cv_matmul_problem;

/* Chooses a tiling. Gives NULL, or why there is none. Core i then takes share i % s along m and
 * i / s along n, where s is m / single_m, rounded up. */
CV_API const char *cv_matmul_plan(const cv_matmul_problem *problem, cv_matmul_tiling *tiling);

/* ---- In a kernel ---- */

typedef enum cv_matmul_layout {
    CV_MATMUL_ND,
    CV_MATMUL_NZ,
    CV_MATMUL_ND_ALIGNED /* c only: each row takes whole blocks */
} cv_matmul_layout;

/* The parts that Ascend C's MatmulConfig can compile out. */
enum {
    CV_MATMUL_NO_BIAS = 1,
    CV_MATMUL_NO_SHARE = 2, /* a share other than the tiling's */
    CV_MATMUL_NO_WHOLE = 4,
    CV_MATMUL_NO_QUANT = 8,
    CV_MATMUL_NO_ITERATE = 16,
    CV_MATMUL_NO_GET = 32,
    CV_MATMUL_NO_ALL = 64
};

/* Start it as all zeros. The public members are read when a product begins. */
typedef struct cv_matmul {
    cv_matmul_layout a_layout, b_layout, c_layout;
    cv_hf32 hf32;
    unsigned omitted;   /* CV_MATMUL_NO_BIAS and its kin: using one is reported */
    bool relu;          /* a5 */
    bool channel_split; /* float NZ results in groups of 8 columns */
    bool cube_only;     /* a vector core skips every call */
    bool paired;        /* both vector cores ask for each product, and it is computed once */
    bool a_untransposed, b_untransposed; /* a promise, which is checked */
    /* The vendor's MDL. On a5 an operand in L1 then has the whole matrix's shape, not the share's.
     */
    bool multi_data_load;
    bool quantise; /* by CV_MATMUL_QUANT_WORDS if that is set, and otherwise by this: */
    uint64_t quant_word;
    int64_t private_[256];
} cv_matmul;

/* Every core of the block calls it, for 1 to 4 objects. On the cube of a mixed block it serves the
 * vector cores until their kernels have returned, and gives true. Elsewhere it gives false. */
#define cv_matmul_serve(objects) cv_matmul_serve_at(CV_HERE, objects)
CV_API bool cv_matmul_serve_at(cv_site site, int64_t objects);

/* These three, and setting a or b, begin a new product. A size of -1 keeps the earlier one. */
#define cv_matmul_set_tiling(mm, tiling) cv_matmul_set_tiling_at(CV_HERE, mm, tiling)
#define cv_matmul_set_share(mm, m, n, k) cv_matmul_set_share_at(CV_HERE, mm, m, n, k)
/* c_n is the width of c, or 0 if that is n. */
#define cv_matmul_set_whole(mm, m, n, ka, kb, c_n)                                                 \
    cv_matmul_set_whole_at(CV_HERE, mm, m, n, ka, kb, c_n)
CV_API void cv_matmul_set_tiling_at(cv_site site, cv_matmul *mm, const cv_matmul_tiling *tiling);
CV_API void cv_matmul_set_share_at(cv_site site, cv_matmul *mm, int32_t m, int32_t n, int32_t k);
CV_API void cv_matmul_set_whole_at(cv_site site, cv_matmul *mm, int32_t m, int32_t n, int32_t ka,
                                   int32_t kb, int32_t c_n);

typedef enum cv_matmul_operand {
    CV_MATMUL_A, /* in GM, UB or L1; transposed, it is stored as [k,m] */
    CV_MATMUL_B, /* the same; transposed, it is stored as [n,k] */
    CV_MATMUL_BIAS,
    CV_MATMUL_QUANT_WORDS, /* one uint64 for each column */
    CV_MATMUL_WORKSPACE    /* GM, of the type of c, for the tiles of an asynchronous iteration */
} cv_matmul_operand;

/* A reference of all zeros removes the operand. */
#define cv_matmul_set(mm, operand, ref, transposed)                                                \
    cv_matmul_set_at(CV_HERE, mm, operand, ref, transposed)
CV_API void cv_matmul_set_at(cv_site site, cv_matmul *mm, cv_matmul_operand operand, cv_ref ref,
                             bool transposed);

/* What the calls below take by name, after their other arguments. */
typedef struct cv_matmul_call {
    cv_matmul *mm;
    cv_ref c;
    bool accumulate;  /* iterate: add to the tile that is in L0C */
    bool async;       /* iterate and all, on a vector core: do not wait for the cube */
    bool unawaited;   /* all, with async: cv_matmul_wait will not follow */
    bool sequential;  /* get and all: dense tiles from the start of c, not each at its place */
    bool skip;        /* all: only keep step with the other vector core */
    cv_atomic atomic; /* get and all */
} cv_matmul_call;

#define CV_MATMUL_CALL_(name, ...)                                                                 \
    cv_matmul_##name##_at(CV_HERE, &(const cv_matmul_call){.mm = __VA_ARGS__})

/* cv_matmul_iterate(mm, ...) computes the next base_m x base_n tile, or gives false. */
#define cv_matmul_iterate(...) CV_MATMUL_CALL_(iterate, __VA_ARGS__)
CV_API bool cv_matmul_iterate_at(cv_site site, const cv_matmul_call *call);
/* cv_matmul_get(mm, c, ...) stores that tile. With no c, it gives where an asynchronous iteration
 * has left it. */
#define cv_matmul_get(object, ...) CV_MATMUL_CALL_(get, (object), .c = __VA_ARGS__)
CV_API cv_ref cv_matmul_get_at(cv_site site, const cv_matmul_call *call);
/* cv_matmul_all(mm, c, ...) computes and stores every tile. */
#define cv_matmul_all(object, ...) CV_MATMUL_CALL_(all, (object), .c = __VA_ARGS__)
CV_API void cv_matmul_all_at(cv_site site, const cv_matmul_call *call);

/* Waits for an asynchronous cv_matmul_all. */
#define cv_matmul_wait(mm) cv_matmul_wait_at(CV_HERE, mm)
CV_API void cv_matmul_wait_at(cv_site site, cv_matmul *mm);
/* Ends an iteration, and gives up its tile in L0C. */
#define cv_matmul_end(mm) cv_matmul_end_at(CV_HERE, mm)
CV_API void cv_matmul_end_at(cv_site site, cv_matmul *mm);

#ifdef __cplusplus
}
#endif
#endif
