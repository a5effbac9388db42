/* The C API: where a core is, its modes, and synchronisation. */
#ifndef CUBEVEC_ASCENDC_C_API_SYSTEM_H
#define CUBEVEC_ASCENDC_C_API_SYSTEM_H

#include "../basic/system.h"
#include "../basic/tensor.h"

#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV

inline void asc_init(cubevec::Site at = {}) {
    AscendC::InitSocState(at);
    cv_set_control_(at, CV_CONTROL_FIXED_OVERFLOW_, CV_CONTROL_FIXED_OVERFLOW_, 0);
}

inline int64_t asc_get_block_idx() { return cv_block(); }
inline int64_t asc_get_block_num() { return cv_blocks(); }
inline int64_t asc_get_sub_block_id() { return cv_sub_block(); }
inline int64_t asc_get_sub_block_num() { return cv_sub_blocks(); }
constexpr int64_t asc_get_vf_len() { return sizeof(cv_reg::bytes); }

/* ---- Within a core ---- */

inline void asc_sync_notify(pipe_t from, pipe_t to, int32_t id, cubevec::Site at = {}) {
    set_flag(from, to, id, at);
}
inline void asc_sync_wait(pipe_t from, pipe_t to, int32_t id, cubevec::Site at = {}) {
    wait_flag(from, to, id, at);
}
inline void asc_sync_pipe(pipe_t pipe, cubevec::Site at = {}) { pipe_barrier(pipe, at); }
inline void asc_sync(cubevec::Site at = {}) { pipe_barrier(PIPE_ALL, at); }

enum ascMutexExecuteMode {
    ASC_LOCK_BLOCK = CV_LOCK_BLOCKING,
    ASC_LOCK_NON_BLOCK = CV_LOCK_NON_BLOCKING
};

inline void asc_lock(pipe_t pipe, int64_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK,
                     cubevec::Site at = {}) {
    cv_lock_buffer_at(at, cv_pipe(pipe), id, cv_lock_mode(mode));
}
inline void asc_unlock(pipe_t pipe, int64_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK,
                       cubevec::Site at = {}) {
    cv_unlock_buffer_at(at, cv_pipe(pipe), id, cv_lock_mode(mode));
}

/* ---- Between cores ---- */

#define CUBEVEC_CROSS(scope, mode)                                                                 \
    inline void asc_sync_##scope##_arrive(pipe_t pipe, int64_t id, cubevec::Site at = {}) {        \
        cv_cross_set_at(at, mode, cv_pipe(pipe), id);                                              \
    }                                                                                              \
    inline void asc_sync_##scope##_wait(pipe_t pipe, int64_t id, cubevec::Site at = {}) {          \
        cv_cross_wait_on_at(at, mode, cv_pipe(pipe), id);                                          \
    }
CUBEVEC_CROSS(inter, CV_CROSS_ALL)
CUBEVEC_CROSS(subblock, CV_CROSS_VECTORS)
CUBEVEC_CROSS(block, CV_CROSS_SIDES)
CUBEVEC_CROSS(intra, CV_CROSS_PAIR)
#undef CUBEVEC_CROSS

/* ---- Atomic stores ---- */

#define CUBEVEC_ATOMIC(name, T)                                                                    \
    inline void asc_set_atomic_add_##name(cubevec::Site at = {}) { AscendC::SetAtomicAdd<T>(at); } \
    inline void asc_set_atomic_max_##name(cubevec::Site at = {}) { AscendC::SetAtomicMax<T>(at); } \
    inline void asc_set_atomic_min_##name(cubevec::Site at = {}) { AscendC::SetAtomicMin<T>(at); }
CUBEVEC_ATOMIC(float, float)
CUBEVEC_ATOMIC(float16, half)
CUBEVEC_ATOMIC(bfloat, bfloat16_t)
CUBEVEC_ATOMIC(int8, int8_t)
CUBEVEC_ATOMIC(int16, int16_t)
CUBEVEC_ATOMIC(int32, int32_t)
CUBEVEC_ATOMIC(int, int32_t)
#undef CUBEVEC_ATOMIC
inline void asc_set_atomic_none(cubevec::Site at = {}) { AscendC::DisableDmaAtomic(at); }

/* ---- Scalar accesses that pass the cache by ---- */

template <class T> T asc_load_dev(const T *address, cubevec::Site at = {}) {
    return cubevec::load<T>(at, cv_uncached(cv_global(address, cubevec::dtype_of<T>)));
}
template <class T> void asc_store_dev(T *address, cubevec::Same<T> value, cubevec::Site at = {}) {
    cubevec::store<T>(at, cv_uncached(cv_global(address, cubevec::dtype_of<T>)), value);
}

#endif
