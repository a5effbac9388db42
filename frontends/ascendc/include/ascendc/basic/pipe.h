/* TPipe, its pools, its queues and its plain buffers. cubevec/queues.h does their work. */
#ifndef CUBEVEC_ASCENDC_BASIC_PIPE_H
#define CUBEVEC_ASCENDC_BASIC_PIPE_H

#include "../core.h"
#include "sync.h"
#include "system.h"

namespace AscendC {

struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

} // namespace AscendC

namespace cubevec {

using AscendC::TPosition;

template <class Config> constexpr AscendC::TQueConfig queue_config(Config *config) {
    return *config;
}
template <class Bits> constexpr AscendC::TQueConfig queue_config(Bits mask) {
    AscendC::TQueConfig config;
    config.nd2nz = mask & 1;
    config.nz2nd = mask & 2;
    config.scmBlockGroup = mask & 4;
    return config;
}

constexpr bool uses_reserved(const AscendC::TQueConfig &config) {
    for (TPosition consumer : config.consumer)
        if (consumer != TPosition{}) return true;
    return config.consumerSize || config.enableStaticEvtId || config.enableLoopQueue;
}

/* A TQue names one end of its way. */
constexpr TPosition way_from(TPosition own) {
    return own == TPosition::A2                                  ? TPosition::A1
           : own == TPosition::B2                                ? TPosition::B1
           : own == TPosition::C2 || own == TPosition::C2PIPE2GM ? TPosition::C1
           : own == TPosition::VECOUT || own == TPosition::VECCALC || own == TPosition::CO1 ||
                   own == TPosition::CO2
               ? own
               : TPosition::GM;
}
constexpr TPosition way_to(TPosition own) {
    return own == TPosition::CO1                               ? TPosition::CO2
           : own == TPosition::VECOUT || own == TPosition::CO2 ? TPosition::GM
                                                               : own;
}

} // namespace cubevec

namespace AscendC {

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0> class TQueBind {
    static constexpr TQueConfig config = cubevec::queue_config(mask);
    static constexpr TPosition position = dst == TPosition::GM || dst == TPosition::CO2 ? src : dst;
    static_assert(
        !config.nd2nz && !config.nz2nd,
        "these chips have no queue that converts: nd2nz and nz2nd, which are bits 0 and 1 "
        "of the mask, must be off");
    static_assert(dst != TPosition::TSCM || src == TPosition::VECIN || src == TPosition::GM,
                  "the position of a TSCM queue must be VECIN or GM");
    static_assert(dst != TPosition::TSCM || !cubevec::uses_reserved(config),
                  "consumerSize, consumer, enableStaticEvtId and enableLoopQueue are reserved: "
                  "a TSCM queue must leave them at their defaults");
    static_assert(depth >= (dst == TPosition::TSCM),
                  "a queue's depth is too small: 1 serves most kernels");

    cv_queue_counts counts(cv_site at) {
        static_assert(dst != TPosition::TSCM, "TSCM does not support VacantInQue, HasTensorInQue, "
                                              "GetTensorCountInQue or HasIdleBuffer");
        return cv_queue_count_at(at, queue_);
    }

    template <class T> CUBEVEC_INLINE static LocalTensor<T> tensor_of(cv_lent_ lent) {
        return {cv_lent_ref_(lent, cubevec::dtype_of<T>), position, lent.bytes};
    }

  public:
    template <class T> LocalTensor<T> AllocTensor(cubevec::Site at = {}) {
        return tensor_of<T>(cv_queue_alloc_(at, queue_));
    }
    template <class T> void AllocTensor(LocalTensor<T> &tensor, cubevec::Site at = {}) {
        tensor = AllocTensor<T>(at);
    }

    template <class T> bool EnQue(const LocalTensor<T> &tensor, cubevec::Site at = {}) {
        cv_queue_push_(at, queue_, tensor.ref_.buffer);
        return true;
    }
    template <TPosition srcUserPos, TPosition dstUserPos, class T>
    bool EnQue(const LocalTensor<T> &tensor, cubevec::Site at = {}) {
        cv_queue_push_between_at(at, queue_, tensor.ref_, cubevec::position(srcUserPos),
                                 cubevec::position(dstUserPos));
        return true;
    }

    template <class T> LocalTensor<T> DeQue(cubevec::Site at = {}) {
        return tensor_of<T>(cv_queue_pop_(at, queue_, 0));
    }
    template <TPosition, TPosition, class T> LocalTensor<T> DeQue(cubevec::Site at = {}) {
        return DeQue<T>(at);
    }
    template <class T> void DeQue(LocalTensor<T> &tensor, cubevec::Site at = {}) {
        tensor = tensor_of<T>(cv_queue_pop_(at, queue_, tensor.ref_.buffer));
    }

    template <class T> void FreeTensor(const LocalTensor<T> &tensor, cubevec::Site at = {}) {
        cv_queue_free_(at, queue_, tensor.ref_.buffer);
    }
    void FreeAllEvent(cubevec::Site at = {}) { cv_queue_release_at(at, queue_); }

    bool VacantInQue(cubevec::Site at = {}) { return counts(at).room; }
    bool HasTensorInQue(cubevec::Site at = {}) { return counts(at).pushed; }
    bool HasIdleBuffer(cubevec::Site at = {}) { return counts(at).idle; }
    int32_t GetTensorCountInQue(cubevec::Site at = {}) {
        return static_cast<int32_t>(counts(at).pushed);
    }

    void init_(cv_site at, cv_pool pool, int64_t buffers, int64_t bytes) {
        cv_queue_fields fields = {};
        fields.from = cubevec::position(src);
        fields.to = cubevec::position(dst);
        fields.depth = depth;
        fields.buffers = buffers;
        fields.bytes = bytes;
        fields.pool = pool;
        fields.declared_buffers = config.bufferNumber;
        fields.declared_bytes = config.bufferLen;
        fields.shared = config.scmBlockGroup;
        queue_ = cv_new_queue_at(at, &fields);
    }

  private:
    cv_queue queue_ = {};
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<cubevec::way_from(pos), cubevec::way_to(pos), depth, mask> {};

template <TPosition pos, int32_t depth, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

template <TPosition pos = TPosition::LCM> class TBuf {
  public:
    template <class T> LocalTensor<T> Get() const { return {ref_, pos, bytes_}; }
    template <class T> LocalTensor<T> Get(uint32_t len) const { return GetWithOffset<T>(len, 0); }
    template <class T> LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) const {
        return {cv_at(ref_, bufOffset), pos,
                size * cubevec::local_unit<T> * cubevec::element_bits<T> / 8};
    }

    /* A TBuf has a queue's calls, and by the manual they order nothing. */
    template <class T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <class T> bool EnQue(const LocalTensor<T> &) const { return true; }
    template <class T> LocalTensor<T> DeQue() const { return Get<T>(); }
    template <class T> void FreeTensor(const LocalTensor<T> &) const {}

    cv_ref ref_ = {};
    int64_t bytes_ = 0;
};

} // namespace AscendC

namespace cubevec {

/* What TPipe and TBufPool share. */
class BufferGiver {
  public:
    template <class Queue> bool InitBuffer(Queue &que, uint8_t num, uint32_t len, Site at = {}) {
        que.init_(at, pool_, num, len);
        return true;
    }
    template <TPosition pos> bool InitBuffer(AscendC::TBuf<pos> &buf, uint32_t len, Site at = {}) {
        buf.ref_ = cv_pool_alloc_at(at, pool_, nullptr, position(pos), len);
        buf.bytes_ = cv_locate(buf.ref_).room_bytes;
        return true;
    }
    template <class T> bool InitBufPool(T &bufPool, uint32_t len, Site at = {}) {
        bufPool.pool_ =
            cv_new_pool_at(at, pool_, position(T::position_), len, cv_pool{}, T::buffers_);
        return true;
    }
    template <class T>
    bool InitBufPool(T &bufPool, uint32_t len, const BufferGiver &shareBuf, Site at = {}) {
        bufPool.pool_ =
            cv_new_pool_at(at, pool_, position(T::position_), len, shareBuf.pool_, T::buffers_);
        return true;
    }
    void Reset(Site at = {}) { cv_pool_reset_at(at, pool_); }

  protected:
    explicit BufferGiver(int32_t index) : pool_{index, 0} {}
    cv_pool pool_;
};

} // namespace cubevec

namespace AscendC {

template <TPosition pos, uint32_t bufIDSize = 4> class TBufPool : public cubevec::BufferGiver {
  public:
    static constexpr TPosition position_ = pos;
    static constexpr uint32_t buffers_ = bufIDSize;
    TBufPool() : BufferGiver(-1) {}
};

class TPipe : public cubevec::BufferGiver {
  public:
    TPipe(cubevec::Site at = {}) : BufferGiver(0) { Init(at); }
    TPipe(const TPipe &) = delete;
    ~TPipe() { Destroy(at_); }

    void Init(cubevec::Site at = {}) {
        Destroy(at);
        cv_pipe_open_at(at_ = at);
        *cv_core_pipe_() = this;
    }
    void Reset(cubevec::Site at = {}) { cv_pipe_reset_(at); }
    void Destroy(cubevec::Site at = {}) { close(at, true); }
    void DestroyWithoutPipeAll(cubevec::Site at = {}) { close(at, false); }

    TEventID FetchEventID(HardEvent evt, cubevec::Site at = {}) { return take(at, evt, false); }
    template <HardEvent evt> TEventID FetchEventID(cubevec::Site at = {}) {
        return take(at, evt, false);
    }
    template <HardEvent evt> TEventID AllocEventID(cubevec::Site at = {}) {
        return take(at, evt, true);
    }
    template <HardEvent evt> void ReleaseEventID(TEventID id, cubevec::Site at = {}) {
        cv_release_flag_at(at, cubevec::pipes_of(evt).from, cubevec::pipes_of(evt).to, id);
    }

  private:
    static TEventID take(cv_site at, HardEvent event, bool reserve) {
        const cubevec::PipePair pipes = cubevec::pipes_of(event);
        return TEventID(cv_take_flag_at(at, pipes.from, pipes.to, reserve));
    }
    void close(cv_site at, bool drain) {
        if (*cv_core_pipe_() != this) return;
        cv_pipe_close_at(at, drain);
        *cv_core_pipe_() = nullptr;
    }

    cubevec::Site at_;
};

template <class T, TPosition pos>
bool PopStackBuffer(LocalTensor<T> &popLocal, cubevec::Site at = {}) {
    popLocal = {cv_scratch_at(at, cv_position_memory(cubevec::position(pos))), pos};
    return true;
}

} // namespace AscendC

/* Null without a pipe. The calls for flag ids use nothing of the object, and work even then. */
inline AscendC::TPipe *GetTPipePtr() { return static_cast<AscendC::TPipe *>(*cv_core_pipe_()); }

namespace AscendC {
using ::GetTPipePtr;
}

#endif
