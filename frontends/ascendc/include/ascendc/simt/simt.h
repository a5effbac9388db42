/* a5's SIMT functions: threads, warps and atomics. cubevec/simt.h does their work. */
#ifndef CUBEVEC_ASCENDC_SIMT_SIMT_H
#define CUBEVEC_ASCENDC_SIMT_SIMT_H

#include "../core.h"
#include "maths.h"
#include "short_vectors.h"

#include <cubevec/simt.h>

static_assert(__NPU_ARCH__ == 3510, "only a5 has SIMT functions: give --chip a5");

#define __SIMT_DEVICE_FUNCTIONS_DECL__ __aicore__

/* ---- Threads ---- */

struct dim3 : cv_dim3 {
    constexpr dim3(uint32_t across = 1, uint32_t down = 1, uint32_t deep = 1)
        : cv_dim3{across, down, deep} {}
};
namespace cce {
using ::dim3;
}

#define threadIdx (cv_thread_index())
extern __thread const cv_dim3 blockDim __asm__("cv_thread_count_");
extern __thread const cv_dim3 blockIdx __asm__("cv_block_index_");
#define gridDim (::dim3(static_cast<uint32_t>(block_num)))
constexpr int32_t warpSize = CV_WARP_THREADS;

inline int32_t laneid() {
    const cv_dim3 own = threadIdx, all = blockDim;
    return static_cast<int32_t>((own.x + all.x * (own.y + all.y * own.z)) % warpSize);
}

template <auto function, class... Arguments>
void asc_vf_call(cubevec::AtSite<dim3> count, Arguments... arguments) {
    cubevec::vector_function(count.at, [at = count.at, threads = count.value, arguments...] {
        auto call = [&] { function(arguments...); };
        cv_threads_at(
            at, threads, [](const void *own) { (*static_cast<const decltype(call) *>(own))(); },
            &call);
    });
}

inline void asc_syncthreads(cubevec::Site at = {}) { cv_thread_barrier_at(at); }
/* Each thread sees every store at once. */
inline void asc_threadfence() {}
inline void asc_threadfence_block() {}

/* ---- Warps ---- */

namespace cubevec {
template <class T>
T in_warp(cv_site at, cv_warp_op op, T value, int64_t operand = 0, int64_t width = 0) {
    return from_bits<T>(cv_warp_at(at, op, dtype_of<T>, bits_of(value), operand, width));
}
} // namespace cubevec

inline uint32_t asc_ballot(int32_t predicate, cubevec::Site at = {}) {
    return cubevec::in_warp<uint32_t>(at, CV_WARP_BALLOT, predicate != 0);
}
inline uint32_t asc_activemask(cubevec::Site at = {}) { return asc_ballot(1, at); }
inline int32_t asc_any(int32_t predicate, cubevec::Site at = {}) {
    return asc_ballot(predicate, at) != 0;
}
inline int32_t asc_all(int32_t predicate, cubevec::Site at = {}) {
    return asc_ballot(!predicate, at) == 0;
}

template <class T> T asc_reduce_add(T value, cubevec::Site at = {}) {
    return cubevec::in_warp(at, CV_WARP_SUM, value);
}
template <class T> T asc_reduce_max(T value, cubevec::Site at = {}) {
    return cubevec::in_warp(at, CV_WARP_MAX, value);
}
template <class T> T asc_reduce_min(T value, cubevec::Site at = {}) {
    return cubevec::in_warp(at, CV_WARP_MIN, value);
}

#define CUBEVEC_SHUFFLE(name, op)                                                                  \
    template <class T>                                                                             \
    T name(T value, int32_t operand, int32_t width = warpSize, cubevec::Site at = {}) {            \
        return cubevec::in_warp(at, op, value, operand, width);                                    \
    }
CUBEVEC_SHUFFLE(asc_shfl, CV_WARP_FROM_LANE)
CUBEVEC_SHUFFLE(asc_shfl_up, CV_WARP_FROM_BELOW)
CUBEVEC_SHUFFLE(asc_shfl_down, CV_WARP_FROM_ABOVE)
CUBEVEC_SHUFFLE(asc_shfl_xor, CV_WARP_FROM_XOR)
#undef CUBEVEC_SHUFFLE

namespace cooperative_groups {
struct coalesced_group {
    void sync(cubevec::Site at = {}) const { asc_activemask(at); }
};
inline coalesced_group coalesced_threads() { return {}; }
} // namespace cooperative_groups

/* ---- Atomics, which the scalar unit has too ---- */

namespace cubevec {
template <class T> T updated(cv_site at, cv_update update, T *address, T value, T compare = {}) {
    return from_bits<T>(
        cv_atomic_update_at(at, update, dtype_of<T>, address, bits_of(value), bits_of(compare)));
}
template <cv_dtype f>
Short<Real<f>, 2> updated(cv_site at, cv_update update, Short<Real<f>, 2> *address,
                          Short<Real<f>, 2> value) {
    return {updated(at, update, &address->x, value.x), updated(at, update, &address->y, value.y)};
}
} // namespace cubevec

#define CUBEVEC_ATOMIC(name, update)                                                               \
    template <class T>                                                                             \
    T asc_atomic_##name(T *address, cubevec::Same<T> value, cubevec::Site at = {}) {               \
        return cubevec::updated(at, CV_UPDATE_##update, address, value);                           \
    }
CUBEVEC_ATOMIC(add, ADD)
CUBEVEC_ATOMIC(sub, SUB)
CUBEVEC_ATOMIC(max, MAX)
CUBEVEC_ATOMIC(min, MIN)
CUBEVEC_ATOMIC(exch, EXCHANGE)
CUBEVEC_ATOMIC(and, AND)
CUBEVEC_ATOMIC(or, OR)
CUBEVEC_ATOMIC(xor, XOR)
CUBEVEC_ATOMIC(inc, INCREMENT)
CUBEVEC_ATOMIC(dec, DECREMENT)
#undef CUBEVEC_ATOMIC

template <class T>
T asc_atomic_cas(T *address, cubevec::Same<T> compare, cubevec::Same<T> value,
                 cubevec::Site at = {}) {
    return cubevec::updated(at, CV_UPDATE_IF_EQUAL, address, value, compare);
}

#endif
