/* The host side of cubevec: describe a launch, run it, read its findings.
 *
 *     cv_launch *launch = cv_launch_new("add");
 *     args.x = cv_input(launch, "x", x, CV_FLOAT, rows, cols);
 *     args.y = cv_output(launch, "y", y, CV_FLOAT, rows, cols);
 *     cv_status status = cv_launch_run(launch, add, &args, CV_VECTOR, blocks);
 *     cv_launch_free(launch);
 *
 * A call that fails makes every later cv_launch_run on that launch fail with the same message, so
 * the result of the run is the only one that must be tested. Different launches may run side by
 * side; one launch belongs to one thread at a time. kernel.h has what a kernel calls.
 * Names that end in an underscore are private.
 */
#ifndef CUBEVEC_CUBEVEC_H
#define CUBEVEC_CUBEVEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUBEVEC_VERSION "0.2.0"
#define CV_API __attribute__((visibility("default")))

/* ---- Number formats ---- */

/* X(constant, name, bits). Those from e4m3 on are a5's. Of two 4-bit elements in a byte, the first
 * is the low half. */
#define CV_DTYPES_(X)                                                                              \
    X(CV_HALF, "half", 16)                                                                         \
    X(CV_BF16, "bf16", 16)                                                                         \
    X(CV_FLOAT, "float", 32)                                                                       \
    X(CV_INT4, "int4", 4)                                                                          \
    X(CV_INT8, "int8", 8)                                                                          \
    X(CV_UINT8, "uint8", 8)                                                                        \
    X(CV_INT16, "int16", 16)                                                                       \
    X(CV_UINT16, "uint16", 16)                                                                     \
    X(CV_INT32, "int32", 32)                                                                       \
    X(CV_UINT32, "uint32", 32)                                                                     \
    X(CV_INT64, "int64", 64)                                                                       \
    X(CV_UINT64, "uint64", 64)                                                                     \
    X(CV_E4M3, "e4m3", 8)                                                                          \
    X(CV_E5M2, "e5m2", 8)                                                                          \
    X(CV_HIF8, "hif8", 8)                                                                          \
    X(CV_E8M0, "e8m0", 8)                                                                          \
    X(CV_E2M1, "e2m1", 4)                                                                          \
    X(CV_E1M2, "e1m2", 4)

#define CV_ENUMERATOR_(constant, ...) constant,
typedef enum cv_dtype { CV_NO_DTYPE, CV_DTYPES_(CV_ENUMERATOR_) } cv_dtype;

/* For filling and reading host arrays. Narrowing rounds to nearest, ties to even. */
CV_API uint16_t cv_to_half(float value);
CV_API float cv_from_half(uint16_t bits);
CV_API uint16_t cv_to_bf16(float value);
CV_API float cv_from_bf16(uint16_t bits);
/* The same for any format that is not an integer, as the chip's cast does it: hif8 rounds ties away
 * from zero, and e8m0 keeps the exponent alone. Another format gives 0. */
CV_API uint32_t cv_to_bits(cv_dtype dtype, float value);
CV_API float cv_from_bits(cv_dtype dtype, uint32_t bits);

/* ---- Launches ---- */

typedef struct cv_launch cv_launch;

/* A typed place in a global tensor or an on-chip buffer. Pass it by value, and move it with the
 * functions of kernel.h; its members are private. All zeros means "no operand". */
typedef struct cv_ref {
    uint32_t launch;
    int32_t buffer;
    cv_dtype dtype;
    uint32_t traits;
    int64_t offset_bytes;
    int64_t tile;
    int64_t block_stride;
    int64_t repeat_stride;
} cv_ref;

typedef enum cv_status {
    CV_OK,           /* no error finding; there may be warnings */
    CV_KERNEL_ERROR, /* at least one error finding */
    CV_UNSUPPORTED,  /* the launch needs something that cubevec does not model */
    CV_BAD_ARGUMENT, /* nothing ran */
    CV_NO_MEMORY
} cv_status;

/* The cores that one block runs on. The first two may use all-core flags: in the vendor's terms
 * they are mixed launches of 1:0 and 0:1. */
typedef enum cv_cores {
    CV_CUBE = 1, /* one cube core */
    CV_VECTOR,   /* one vector core */
    CV_MIX,      /* one cube core and two vector cores */
    CV_MIX_1_1   /* one cube core and one vector core */
} cv_cores;

/* Runs once on every core, with the pointer given to cv_launch_run. */
typedef void cv_kernel(const void *args);

/* The version of the library. */
CV_API const char *cv_version(void);

/* Starts from the options in the environment variable CUBEVEC_OPTIONS. Returns NULL when there is
 * no memory; the other functions take that NULL and fail. The name appears in reports. */
CV_API cv_launch *cv_launch_new(const char *kernel_name);
CV_API void cv_launch_free(cv_launch *launch);

/* The same with the option "print" on. `cubevec cc` selects it, so that the programs it builds
 * show their findings. */
CV_API cv_launch *cv_launch_new_printing(const char *kernel_name);
#ifdef CUBEVEC_CC
#define cv_launch_new cv_launch_new_printing
#endif

/* Sets an option of the command by its name without dashes: ("chip", "a3"), ("werror", "on"). */
CV_API cv_status cv_launch_set(cv_launch *launch, const char *name, const char *value);

/* How many blocks of this kind the chip runs at once; 0 for a bad argument. */
CV_API int64_t cv_launch_max_blocks(const cv_launch *launch, cv_cores cores);

/* Global tensors, row-major. The kernel works in the caller's memory, which must last as long as
 * the launch runs. It may only read an input, and may read and write an output. A workspace
 * belongs to the launch and is fresh memory on each run. */
CV_API cv_ref cv_input(cv_launch *launch, const char *name, const void *data, cv_dtype dtype,
                       int64_t rows, int64_t cols);
CV_API cv_ref cv_output(cv_launch *launch, const char *name, void *data, cv_dtype dtype,
                        int64_t rows, int64_t cols);
CV_API cv_ref cv_workspace(cv_launch *launch, const char *name, cv_dtype dtype, int64_t rows,
                           int64_t cols);

/* Runs the kernel on 1 to 65535 blocks and returns when it has ended. May be called again. */
CV_API cv_status cv_launch_run(cv_launch *launch, cv_kernel *kernel, const void *args,
                               cv_cores cores, int64_t blocks);

/* ---- Findings ----
 * They describe the latest run, and last until the next run or cv_launch_free. The structs belong
 * to the library. */

typedef struct cv_finding {
    const char *code;     /* such as "race" */
    const char *severity; /* "error" or "warning" */
    const char *message;
    const char *hint; /* the suggested fix */
    int64_t count;    /* how often it was seen */
} cv_finding;

typedef struct cv_finding_site {
    const char *file;
    int line;
    const char *core;           /* such as "cube 0" or "vector 3" */
    const char *pipe;           /* such as "MTE2" */
    const char *detail;         /* what it does there */
    const char *generated_file; /* where a compiler such as TileLang's has put that line; or "" */
    int generated_line;
} cv_finding_site;

/* Each returns NULL past the last one. */
CV_API const cv_finding *cv_launch_finding(const cv_launch *launch, size_t index);
CV_API const cv_finding_site *cv_finding_site_at(const cv_finding *finding, size_t index);

/* The message of the call that failed, or else of the run's first error; "" if there is none. */
CV_API const char *cv_launch_error(const cv_launch *launch);

/* With the option "profile": an estimate of the time that the run would take on the chip. It is 0
 * if there is none, as after a fault that stopped the kernel. cv_launch_json has the whole profile.
 */
CV_API double cv_launch_microseconds(const cv_launch *launch);

/* The whole report, as the command prints it and as its JSON. The text lasts until the next call
 * of either function. */
CV_API const char *cv_launch_text(cv_launch *launch);
CV_API const char *cv_launch_json(cv_launch *launch);

#ifdef __cplusplus
}
#endif
#endif
