/* Code that reaches memory through plain pointers: a5's SIMT threads, and the scalar unit.
 *
 *     static void thread(const void *args) { ... cv_thread_index().x ... }
 *     static void function(const void *args) { cv_threads((cv_dim3){256, 1, 1}, thread, args); }
 *     cv_call(function, &args, sizeof args);
 *
 * The threads run one after another, each until it must wait for others. docs/simt.md has the
 * rules.
 */
#ifndef CUBEVEC_SIMT_H
#define CUBEVEC_SIMT_H

#include <cubevec/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Pointers ---- */

/* Call one just before each access through a pointer, and it is checked as an instruction's is.
 * `cubevec cc` adds these calls to Ascend C by itself. The site must outlast the launch. Outside a
 * kernel, and for the kernel's own variables, they do nothing. */
CV_API void cv_will_read(const void *address, size_t bytes, const cv_site *site);
CV_API void cv_will_write(const void *address, size_t bytes, const cv_site *site);
/* For a volatile load. In GM it may wait for another core's store, and then orders what follows. */
CV_API void cv_will_poll(const void *address, size_t bytes, const cv_site *site);

typedef enum cv_update {
    CV_UPDATE_ADD,
    CV_UPDATE_MAX,
    CV_UPDATE_MIN,
    CV_UPDATE_SUB,
    CV_UPDATE_EXCHANGE,
    CV_UPDATE_IF_EQUAL, /* exchanges if the old bits are `compare` */
    CV_UPDATE_AND,
    CV_UPDATE_OR,
    CV_UPDATE_XOR,
    CV_UPDATE_INCREMENT, /* to 0 from the value or above */
    CV_UPDATE_DECREMENT  /* to the value from 0, or from above it */
} cv_update;

/* Updates one element of GM or UB atomically, and gives its old bits. In GM the blocks take their
 * turns in order, so the results are the same on every run. */
#define cv_atomic_update(...) cv_atomic_update_at(CV_HERE, __VA_ARGS__)
CV_API uint64_t cv_atomic_update_at(cv_site site, cv_update update, cv_dtype dtype, void *address,
                                    uint64_t bits, uint64_t compare);

/* ---- Threads ---- */

enum { CV_WARP_THREADS = 32, CV_MOST_THREADS = 2048 };

typedef struct cv_dim3 {
    uint32_t x, y, z;
} cv_dim3;

/* Inside a function that cv_call runs. Each thread has 128 KB of stack. */
#define cv_threads(...) cv_threads_at(CV_HERE, __VA_ARGS__)
CV_API void cv_threads_at(cv_site site, cv_dim3 count, void (*thread)(const void *args),
                          const void *args);

/* A compiler takes such a call out of a loop, but not one that gives a struct. */
CV_API uint32_t cv_thread_axis_(int axis) __attribute__((const, nothrow));

/* Outside a thread they give zeros and ones. */
static inline cv_dim3 cv_thread_index(void) {
    cv_dim3 index = {cv_thread_axis_(0), cv_thread_axis_(1), cv_thread_axis_(2)};
    return index;
}
CV_API cv_dim3 cv_thread_count(void) __attribute__((const));

/* Ascend C's blockDim and blockIdx are these, so that a program may hide those names. */
CV_API extern __thread cv_dim3 cv_thread_count_;
CV_API extern __thread cv_dim3 cv_block_index_;

/* Waits for every thread that has not ended. */
#define cv_thread_barrier() cv_thread_barrier_at(CV_HERE)
CV_API void cv_thread_barrier_at(cv_site site);

typedef enum cv_warp_op {
    CV_WARP_BALLOT, /* a bit for each lane whose own bits are not 0 */
    CV_WARP_SUM,
    CV_WARP_MAX,
    CV_WARP_MIN,
    /* The bits of another lane among `width` neighbours, or the caller's own if there is none. The
     * operand is that lane, or how far below or above it is, or what its number differs by. */
    CV_WARP_FROM_LANE,
    CV_WARP_FROM_BELOW,
    CV_WARP_FROM_ABOVE,
    CV_WARP_FROM_XOR
} cv_warp_op;

/* Among the lanes of the warp that come to this call together. */
#define cv_warp(...) cv_warp_at(CV_HERE, __VA_ARGS__)
CV_API uint64_t cv_warp_at(cv_site site, cv_warp_op op, cv_dtype dtype, uint64_t bits,
                           int64_t operand, int64_t width);

/* ---- Private: for Ascend C ---- */

/* What a local variable, or an array of them, counts for on the chip's stack. A class with a
 * constructor may hold tensors and queues, which are larger here, so a part of it is let off. It is
 * inline so that the usual variable, which counts for nothing, costs no call. */
static inline size_t cv_stack_bytes_(size_t bytes, size_t element_bytes, bool has_constructor) {
    const size_t least_bytes = 128, let_off_bytes = has_constructor ? 4096 : 0;
    if (bytes < least_bytes || element_bytes <= let_off_bytes) return 0;
    return bytes - bytes / element_bytes * let_off_bytes;
}

/* A local variable begins or ends. The kernel stops if the chip's stack cannot hold it. */
CV_API void cv_stack_take_(cv_site site, const char *name, size_t bytes);
CV_API void cv_stack_give_back_(size_t bytes);
/* What fresh memory holds in the running launch. */
CV_API int cv_fresh_byte_(void) __attribute__((const));
/* For the whole process. A negative size stands for the default. */
CV_API void cv_stacks_configure_(int64_t core_bytes, int64_t thread_bytes);

#ifdef __cplusplus
}
#endif
#endif
