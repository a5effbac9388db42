/* Matmul. cubevec/matmul.h does its work. */
#ifndef CUBEVEC_LIB_MATMUL_MATMUL_H
#define CUBEVEC_LIB_MATMUL_MATMUL_H

#include "../../kernel_operator.h"
#include "config.h"

namespace cubevec {

constexpr const MatmulConfig &settings(const MatmulConfig &config) { return config; }
constexpr const MatmulConfig &settings(const MatmulApiStaticTiling &fixed) { return fixed.cfg; }

template <class Type> constexpr cv_matmul_layout matmul_layout() {
    static_assert(Type::layout == LayoutMode::NONE, "cubevec does not model a batched Matmul");
    static_assert(Type::format == CubeFormat::ND || Type::format == CubeFormat::NZ ||
                      Type::format == CubeFormat::ND_ALIGN || Type::format == CubeFormat::VECTOR,
                  "cubevec models the CubeFormats ND, NZ, ND_ALIGN and VECTOR");
    static_assert(Type::pos != AscendC::TPosition::CO1, "cubevec does not model a Matmul into CO1");
    return Type::format == CubeFormat::NZ         ? CV_MATMUL_NZ
           : Type::format == CubeFormat::ND_ALIGN ? CV_MATMUL_ND_ALIGNED
                                                  : CV_MATMUL_ND;
}

constexpr unsigned omitted_by(const MatmulConfig &config) {
    return (config.enableSetBias ? 0 : CV_MATMUL_NO_BIAS) |
           (config.enableSetTail ? 0 : CV_MATMUL_NO_SHARE) |
           (config.enableSetOrgShape ? 0 : CV_MATMUL_NO_WHOLE) |
           (config.enableQuantVector ? 0 : CV_MATMUL_NO_QUANT) |
           (config.enableGetTensorC ? 0 : CV_MATMUL_NO_GET) |
           (config.iterateMode & ITERATE_MODE_NORMAL ? 0 : CV_MATMUL_NO_ITERATE) |
           (config.iterateMode & ITERATE_MODE_ALL ? 0 : CV_MATMUL_NO_ALL);
}

template <bool cube_only, class A, class B, class C, class Bias, const auto &given, class Callbacks>
class Matmul {
    static constexpr MatmulConfig config = settings(given);
    static constexpr bool is_fixed = !std::is_same_v<decltype(given), const MatmulConfig &>;
    static_assert(Callbacks::is_empty_, "cubevec does not model MatmulCallBackFunc");
    static_assert(
        !config.enableMixDualMaster && !config.intraBlockPartSum && !config.isPartialOutput,
        "cubevec does not model enableMixDualMaster, intraBlockPartSum or isPartialOutput");
    using CT = typename C::T;
    template <class T> using Global = AscendC::GlobalTensor<T>;
    template <class T> using Local = AscendC::LocalTensor<T>;

  public:
    Matmul() {
        mm_.a_layout = matmul_layout<A>();
        mm_.b_layout = matmul_layout<B>();
        mm_.c_layout = matmul_layout<C>();
        mm_.a_untransposed = !A::isTrans;
        mm_.b_untransposed = !B::isTrans;
        mm_.omitted = omitted_by(config);
        mm_.relu = config.enableRelu;
        mm_.channel_split = config.isEnableChannelSplit;
        mm_.cube_only = cube_only;
        mm_.paired = A::ibShare && B::ibShare;
        mm_.multi_data_load = config.doMultiDataLoad;
    }

    void Init(const TCubeTiling *cubeTiling, AscendC::TPipe * = nullptr, Site at = {}) {
        cv_matmul_tiling t = {};
#define CUBEVEC_COPY(own, name)                                                                    \
    t.own = cubeTiling ? cubeTiling->name : 0;                                                     \
    if constexpr (is_fixed) t.own = given.name ? given.name : t.own;
        CV_MATMUL_TILING_(CUBEVEC_COPY)
#undef CUBEVEC_COPY
        cv_matmul_set_tiling_at(at, &mm_, &t);
    }

    void SetOrgShape(int orgM, int orgN, int orgK, Site at = {}) {
        SetOrgShape(orgM, orgN, orgK, orgK, 0, at);
    }
    void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0, Site at = {}) {
        cv_matmul_set_whole_at(at, &mm_, orgM, orgN, orgKa, orgKb, orgKc);
    }
    void SetSingleShape(int singleM, int singleN, int singleK, Site at = {}) {
        cv_matmul_set_share_at(at, &mm_, singleM, singleN, singleK);
    }
    void SetTail(int tailM = -1, int tailN = -1, int tailK = -1, Site at = {}) {
        SetSingleShape(tailM, tailN, tailK, at);
    }

    void SetTensorA(const Tensor<typename A::T> &a, bool isTransposeA = false, Site at = {}) {
        check_position(at, a.ref_, A::pos);
        set(at, CV_MATMUL_A, a, isTransposeA);
    }
    void SetTensorB(const Tensor<typename B::T> &b, bool isTransposeB = false, Site at = {}) {
        check_position(at, b.ref_, B::pos);
        set(at, CV_MATMUL_B, b, isTransposeB);
    }
    void SetBias(const Tensor<typename Bias::T> &bias, Site at = {}) {
        set(at, CV_MATMUL_BIAS, bias);
    }
    void DisableBias(Site at = {}) { cv_matmul_set_at(at, &mm_, CV_MATMUL_BIAS, {}, false); }
    void ClearBias(Site at = {}) { DisableBias(at); }

    void SetQuantScalar(uint64_t quantScalar, Site at = {}) {
        mm_.quantise = true;
        mm_.quant_word = quantScalar;
        cv_matmul_set_at(at, &mm_, CV_MATMUL_QUANT_WORDS, {}, false);
    }
    void SetQuantVector(const Tensor<uint64_t> &quantTensor, Site at = {}) {
        mm_.quantise = true;
        set(at, CV_MATMUL_QUANT_WORDS, quantTensor);
    }
    void SetHF32(bool enableHF32 = false, int32_t transMode = 0) {
        mm_.hf32 = !enableHF32 ? CV_HF32_OFF : transMode ? CV_HF32_AWAY : CV_HF32_EVEN;
    }

    template <class T> void SetWorkspace(const Global<T> &addr, Site at = {}) {
        set(at, CV_MATMUL_WORKSPACE, addr.template ReinterpretCast<CT>());
    }
    template <class T> void SetWorkspace(const T *addr, int, Site at = {}) {
        cv_matmul_set_at(at, &mm_, CV_MATMUL_WORKSPACE, cv_global(addr, dtype_of<CT>), false);
    }
    /* Neither chip converts layouts in UB, and each client is told apart without being named. */
    void SetLocalWorkspace(const Local<uint8_t> &) {}
    void SetSubBlockIdx(uint8_t subBlockIdx) { sub_block_ = subBlockIdx; }
    uint8_t GetSubBlockIdx() const { return sub_block_; }

    template <bool sync = true> bool Iterate(bool enPartialSum = false, Site at = {}) {
        cv_matmul_call call = new_call({}, 0, false);
        call.accumulate = enPartialSum;
        call.async = !sync;
        return cv_matmul_iterate_at(at, &call);
    }

    template <bool sync = true>
    void GetTensorC(const Tensor<CT> &c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    Site at = {}) {
        cv_matmul_call call = new_call(c.ref_, enAtomic, enSequentialWrite);
        cv_matmul_get_at(at, &call);
    }
    template <bool sync = true>
    Global<CT> GetTensorC(uint8_t enAtomic = 0, bool enSequentialWrite = false, Site at = {}) {
        cv_matmul_call call = new_call({}, enAtomic, enSequentialWrite);
        Global<CT> parked;
        parked.ref_ = cv_matmul_get_at(at, &call);
        return parked;
    }

    template <bool sync = true>
    void IterateAll(const Tensor<CT> &c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool waitIterateAll = false, bool fakeMsg = false, Site at = {}) {
        cv_matmul_call call = new_call(c.ref_, enAtomic, enSequentialWrite);
        call.async = !sync;
        call.unawaited = !waitIterateAll;
        call.skip = fakeMsg;
        cv_matmul_all_at(at, &call);
    }
    void WaitIterateAll(Site at = {}) { cv_matmul_wait_at(at, &mm_); }
    void End(Site at = {}) { cv_matmul_end_at(at, &mm_); }

  private:
    static void check_position(cv_site at, cv_ref ref, AscendC::TPosition declared) {
        if (ref.buffer > 0 && cv_locate(ref).memory != cv_position_memory(position(declared)))
            refuse(at, "invalid-argument", "this tensor is not where its MatmulType says");
    }

    /* To the engine, an empty reference would remove the operand. */
    template <class T>
    void set(cv_site at, cv_matmul_operand operand, const Tensor<T> &tensor,
             bool transposed = false) {
        if (!tensor.ref_.buffer) refuse(at, "invalid-argument", "this tensor has no memory yet");
        cv_matmul_set_at(at, &mm_, operand, tensor.ref_, transposed);
    }

    cv_matmul_call new_call(cv_ref c, uint8_t atomic, bool sequential) {
        cv_matmul_call call = {};
        call.mm = &mm_;
        call.c = c;
        call.atomic = cv_atomic(atomic);
        call.sequential = sequential;
        return call;
    }

    cv_matmul mm_ = {};
    uint8_t sub_block_ = 0;
};

inline void init_matmuls(Site) {}
template <class Object> void init_matmuls(Site, Object &) {}
template <class Object, class... Rest>
void init_matmuls(Site at, Object &object, const TCubeTiling *tiling, Rest &&...rest) {
    object.Init(tiling, nullptr, at);
    init_matmuls(at, rest...);
}

/* True on a cube that has served its vector cores, and has nothing more to do. */
template <bool cube_only, class... Arguments>
bool register_matmuls(Site at, AscendC::TPipe *, const void *, Arguments &&...arguments) {
    init_matmuls(at, arguments...);
    return !cube_only && cv_matmul_serve_at(at, (sizeof...(Arguments) + 1) / 2);
}

#ifdef ASCENDC_CUBE_ONLY
constexpr bool CUBE_ONLY = true;
#else
constexpr bool CUBE_ONLY = false;
#endif

} // namespace cubevec

namespace AscendC {

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE,
          const auto &MM_CFG = CFG_NORM, class MM_CB = MatmulCallBackFunc<>>
using Matmul =
    cubevec::Matmul<cubevec::CUBE_ONLY, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB>;

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE,
          const auto &MM_CFG = CFG_NORM, class MM_CB = MatmulCallBackFunc<>>
using MatmulImpl = cubevec::Matmul<true, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB>;

} // namespace AscendC

namespace matmul = AscendC;

#define REGIST_MATMUL_OBJ(tpipe, workspace, ...)                                                   \
    if (cubevec::register_matmuls<cubevec::CUBE_ONLY>({}, tpipe, workspace, __VA_ARGS__)) return

#endif
