/* Flags, barriers, mutexes and atomic stores. */
#ifndef CUBEVEC_ASCENDC_BASIC_SYNC_H
#define CUBEVEC_ASCENDC_BASIC_SYNC_H

#include "tensor.h"

/* The compiler's own spellings. */
inline void set_flag(pipe_t from, pipe_t to, int32_t id, cubevec::Site at = {}) {
    cv_set_flag_at(at, cv_pipe(from), cv_pipe(to), id);
}
inline void wait_flag(pipe_t from, pipe_t to, int32_t id, cubevec::Site at = {}) {
    cv_wait_flag_at(at, cv_pipe(from), cv_pipe(to), id);
}
inline void pipe_barrier(pipe_t pipe, cubevec::Site at = {}) { cv_barrier_at(at, cv_pipe(pipe)); }

namespace AscendC {

/* clang-format off */
#define CUBEVEC_EVENTS(X)                                                                          \
    X(MTE2, MTE1) X(MTE1, MTE2) X(MTE1, M) X(M, MTE1) X(MTE2, V) X(V, MTE2) X(MTE3, V) X(V, MTE3)  \
    X(V, V) X(MTE3, MTE1) X(MTE1, MTE3) X(MTE2, M) X(M, MTE2) X(M, FIX) X(FIX, M) X(MTE3, MTE2)    \
    X(MTE2, MTE3) X(S, V) X(V, S) X(S, MTE2) X(MTE2, S) X(S, MTE3) X(MTE3, S) X(MTE2, FIX)         \
    X(FIX, MTE2) X(FIX, S) X(M, S) X(FIX, MTE3) X(MTE1, FIX) X(FIX, MTE1) X(FIX, FIX)
/* clang-format on */
#define CUBEVEC_EVENT(from, to) from##_##to,
enum class HardEvent : uint8_t { CUBEVEC_EVENTS(CUBEVEC_EVENT) MAX };
#undef CUBEVEC_EVENT

using TEventID = int8_t;
using MutexID = uint8_t;

} // namespace AscendC

namespace cubevec {

struct PipePair {
    cv_pipe from, to;
};

constexpr PipePair pipes_of(AscendC::HardEvent event) {
    switch (event) {
#define CUBEVEC_EVENT(from, to)                                                                    \
    case AscendC::HardEvent::from##_##to: return {CV_PIPE_##from, CV_PIPE_##to};
        CUBEVEC_EVENTS(CUBEVEC_EVENT)
#undef CUBEVEC_EVENT
#undef CUBEVEC_EVENTS
    case AscendC::HardEvent::MAX: break;
    }
    return {CV_PIPE_ALL, CV_PIPE_ALL}; /* which the engine refuses */
}

template <class T> void set_atomic(cv_site at, cv_atomic mode) {
    cv_set_atomic_at(at, mode);
    cv_set_atomic_dtype_at(at, dtype_of<T>);
}

} // namespace cubevec

namespace AscendC {

/* ---- Within a core ---- */

template <HardEvent event> void SetFlag(int32_t eventID, cubevec::Site at = {}) {
    constexpr cubevec::PipePair pipes = cubevec::pipes_of(event);
    cv_set_flag_at(at, pipes.from, pipes.to, eventID);
}
template <HardEvent event> void WaitFlag(int32_t eventID, cubevec::Site at = {}) {
    constexpr cubevec::PipePair pipes = cubevec::pipes_of(event);
    cv_wait_flag_at(at, pipes.from, pipes.to, eventID);
}
template <pipe_t pipe> void PipeBarrier(cubevec::Site at = {}) { pipe_barrier(pipe, at); }

template <pipe_t src, pipe_t dst> struct TQueSync {
    void SetFlag(TEventID id, cubevec::Site at = {}) { set_flag(src, dst, id, at); }
    void WaitFlag(TEventID id, cubevec::Site at = {}) { wait_flag(src, dst, id, at); }
};

#if __NPU_ARCH__ == 3510
struct Mutex {
    template <pipe_t pipe> static void Lock(MutexID id, cubevec::Site at = {}) {
        cv_lock_buffer_at(at, cv_pipe(pipe), id, CV_LOCK_BLOCKING);
    }
    template <pipe_t pipe> static void Unlock(MutexID id, cubevec::Site at = {}) {
        cv_unlock_buffer_at(at, cv_pipe(pipe), id, CV_LOCK_BLOCKING);
    }
};
inline MutexID AllocMutexID(cubevec::Site at = {}) { return MutexID(cv_take_lock_at(at)); }
inline void ReleaseMutexID(MutexID id, cubevec::Site at = {}) { cv_release_lock_at(at, id); }
#endif

/* ---- Between cores ---- */

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId, cubevec::Site at = {}) {
    cv_cross_set_at(at, cv_cross_mode(modeId), cv_pipe(pipe), flagId);
}
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId, cubevec::Site at = {}) {
    cv_cross_wait_on_at(at, cv_cross_mode(modeId), cv_pipe(pipe), flagId);
}

template <bool isAIVOnly = true> void SyncAll(cubevec::Site at = {}) {
    cv_sync_all_at(at, isAIVOnly);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t> &gmWorkspace, const LocalTensor<int32_t> &ubWorkspace,
             int32_t usedCores = 0, cubevec::Site at = {}) {
    cv_sync_all_through_(at, gmWorkspace.ref_, ubWorkspace.ref_, usedCores);
}

/* ---- Atomic stores ---- */

template <class T> void SetAtomicAdd(cubevec::Site at = {}) {
    cubevec::set_atomic<T>(at, CV_ATOMIC_ADD);
}
template <class T> void SetAtomicMax(cubevec::Site at = {}) {
    cubevec::set_atomic<T>(at, CV_ATOMIC_MAX);
}
template <class T> void SetAtomicMin(cubevec::Site at = {}) {
    cubevec::set_atomic<T>(at, CV_ATOMIC_MIN);
}
template <class T> void SetAtomicType(cubevec::Site at = {}) {
    cv_set_atomic_dtype_at(at, cubevec::dtype_of<T>);
}
inline void DisableDmaAtomic(cubevec::Site at = {}) {
    cv_set_atomic_at(at, CV_ATOMIC_OFF);
    cv_set_atomic_dtype_at(at, CV_NO_DTYPE);
}
inline void SetAtomicNone(cubevec::Site at = {}) { DisableDmaAtomic(at); }

/* ---- The scalar unit's cache ---- */

enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const cubevec::Tensor<T> &tensor, cubevec::Site at = {}) {
    cv_clean_and_fence_(at, lines == CacheLine::ENTIRE_DATA_CACHE, tensor.ref_);
}
template <MemDsbT> void DataSyncBarrier(cubevec::Site at = {}) { cv_scalar_fence_(at); }
template <class T> void DataCachePreload(const GlobalTensor<uint64_t> &, T) {}
inline void ICachePreLoad(int64_t) {}

template <class T> T ReadGmByPassDCache(T *addr, cubevec::Site at = {}) {
    return cubevec::load<T>(at, cv_uncached(cv_global(addr, cubevec::dtype_of<T>)));
}
template <class T>
void WriteGmByPassDCache(T *addr, cubevec::Same<T> value, cubevec::Site at = {}) {
    cubevec::store<T>(at, cv_uncached(cv_global(addr, cubevec::dtype_of<T>)), value);
}

} // namespace AscendC

#endif
