/* LocalTensor and GlobalTensor: a reference of the engine, with a size. */
#ifndef CUBEVEC_ASCENDC_BASIC_TENSOR_H
#define CUBEVEC_ASCENDC_BASIC_TENSOR_H

#include "../prelude.h"

namespace AscendC {

enum class TPosition : uint8_t {
    GM = CV_AT_GM,
    A1 = CV_AT_A1,
    A2 = CV_AT_A2,
    B1 = CV_AT_B1,
    B2 = CV_AT_B2,
    C1 = CV_AT_C1,
    C2 = CV_AT_C2,
    CO1 = CV_AT_CO1,
    CO2 = CV_AT_CO2,
    VECIN = CV_AT_VECIN,
    VECOUT = CV_AT_VECOUT,
    VECCALC = CV_AT_VECCALC,
    LCM = VECCALC,
    SPM = CV_AT_SPM,
    SHM = SPM,
    TSCM = CV_AT_TSCM,
    C2PIPE2GM = CV_AT_C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

constexpr int32_t K_MAX_DIM = 8, K_MAX_SHAPE_DIM = K_MAX_DIM;

struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {}, originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t dims[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, dims, rank, dims, format) {}
    ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t originalRank,
              const uint32_t originalDims[], DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        for (int i = 0; i < K_MAX_DIM; i++) {
            shape[i] = i < rank ? dims[i] : 0;
            originalShape[i] = i < originalRank ? originalDims[i] : 0;
        }
    }
};

} // namespace AscendC

namespace cubevec {

constexpr cv_position position(AscendC::TPosition given) { return cv_position(given); }

/* The values in a C++ element. */
template <class T> constexpr uint32_t values_in = element_bits<T> < 8 ? 2 : 1;
/* Those in a unit of TBuf's lengths and LocalTensor::GetPhyAddr, which count fp4 in pairs. */
template <class T> constexpr uint32_t local_unit = dtype_of<T> == CV_INT4 ? 1 : values_in<T>;

template <class T> CUBEVEC_INLINE cv_ref moved(cv_ref ref, uint64_t elements) {
    cv_move_elements_(&ref, static_cast<int64_t>(elements), element_bits<T>);
    return ref;
}

/* A scalar access takes any type as its bits. */
template <class Bits>
CUBEVEC_UNCHECKED uint64_t load_bits(cv_site at, const cv_ref &first, uint64_t index) {
    constexpr size_t BYTES = sizeof(Bits);
    return (BYTES == 1   ? cv_load_8_
            : BYTES == 2 ? cv_load_16_
            : BYTES == 4 ? cv_load_32_
                         : cv_load_64_)(at, &first, index);
}
template <class Bits>
CUBEVEC_UNCHECKED void store_bits(cv_site at, const cv_ref &first, uint64_t index, uint64_t bits) {
    constexpr size_t BYTES = sizeof(Bits);
    (BYTES == 1   ? cv_store_8_
     : BYTES == 2 ? cv_store_16_
     : BYTES == 4 ? cv_store_32_
                  : cv_store_64_)(at, &first, index, bits);
}

template <class T> T load(cv_site at, const cv_ref &first, uint64_t index = 0) {
    static_assert(element_bits<T> >= 8, "a scalar access takes whole bytes");
    const uint64_t bits = load_bits<Unsigned<sizeof(T)>>(at, first, index);
    if constexpr (std::is_same_v<T, bool>)
        return bits != 0;
    else
        return from_bits<T>(bits);
}

template <class T> void store(cv_site at, const cv_ref &first, T value, uint64_t index = 0) {
    static_assert(element_bits<T> >= 8, "a scalar access takes whole bytes");
    store_bits<Unsigned<sizeof(T)>>(at, first, index, bits_of(value));
}

/* What tensor(i) gives in place of a reference, so that its accesses are checked. It loads when its
 * value is used; or, since `auto x = tensor(i)` must not see later stores, when its statement ends.
 */
template <class T> class Element {
  public:
    /* As a defaulted argument, it outlives a temporary and not a variable. */
    struct StatementEnd {
        const Element *element = nullptr;
        ~StatementEnd() {
            if (element) element->value(), element->end_ = nullptr;
        }
    };

    Element(cv_site at, cv_ref element, StatementEnd &end) : at_(at), ref_(element), end_(&end) {
        end.element = this;
    }
    Element(const Element &other)
        : at_(other.at_), ref_(other.ref_), value_(other.value()), known_(true) {}
    ~Element() {
        if (end_) end_->element = nullptr;
    }
    operator T() const { return value(); }
    template <class U, class = std::enable_if_t<std::is_class_v<T> && std::is_arithmetic_v<U>>>
    explicit operator U() const {
        return static_cast<U>(value());
    }
    auto operator+() const { return +value(); }

    /* Only the temporary stands for the tensor's element. A variable made from it is a copy. */
    Element &operator=(T given) & { return value_ = given, known_ = true, *this; }
    T operator=(T given) && { return store(at_, ref_, given), given; }
    Element &operator=(const Element &other) & { return *this = other.value(); }
    T operator=(const Element &other) && { return static_cast<Element &&>(*this) = other.value(); }
#define CUBEVEC_UPDATE(op)                                                                         \
    template <class U> CUBEVEC_INLINE Element &operator op##=(const U &other) & {                  \
        return *this = T(value() op other);                                                        \
    }                                                                                              \
    template <class U> CUBEVEC_INLINE T operator op##=(const U &other) && {                        \
        return static_cast<Element &&>(*this) = T(value() op other);                               \
    }
    CUBEVEC_UPDATE(+)
    CUBEVEC_UPDATE(-)
    CUBEVEC_UPDATE(*)
    CUBEVEC_UPDATE(/)
    CUBEVEC_UPDATE(&)
    CUBEVEC_UPDATE(|)
#undef CUBEVEC_UPDATE

  private:
    T value() const {
        if (!known_) value_ = load<T>(at_, ref_), known_ = true;
        return value_;
    }

    cv_site at_;
    cv_ref ref_;
    mutable T value_ = {};
    mutable bool known_ = false;
    mutable StatementEnd *end_ = nullptr;
};

template <class T> class Tensor {
  public:
    using PrimType = T;

    T GetValue(uint64_t index, Site at = {}) const { return load<T>(at, ref_, index); }
    template <class U>
    CUBEVEC_INLINE void SetValue(uint64_t index, const U &value, Site at = {}) const {
        const T own = static_cast<T>(value);
        store<T>(at, ref_, own, index);
    }
    Element<T> operator()(uint64_t index, Site at = {},
                          typename Element<T>::StatementEnd &&end = {}) const {
        return {at, element(index), end};
    }

    cv_ref ref_ = {};
    int64_t bytes_ = 0;

  protected:
    CUBEVEC_UNCHECKED cv_ref element(uint64_t index) const { return moved<T>(ref_, index); }
    CUBEVEC_INLINE int64_t size() const { return bytes_ * 8 / element_bits<T>; }
    CUBEVEC_INLINE void advance(uint64_t elements) {
        cv_move_elements_(&ref_, static_cast<int64_t>(elements), element_bits<T>);
        const uint64_t passed = element_bits<T> < 8 ? elements / 2 : elements * sizeof(T);
        const int64_t rest = elements >> 48 ? 0 : bytes_ - static_cast<int64_t>(passed);
        bytes_ = rest < static_cast<int64_t>(sizeof(T)) ? 0 : rest;
    }
};

template <class T> CUBEVEC_INLINE const cv_ref &ref(const Tensor<T> &tensor) { return tensor.ref_; }

} // namespace cubevec

namespace AscendC {

template <class T> class LocalTensor : public cubevec::Tensor<T> {
  public:
    LocalTensor() {}
    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize, cubevec::Site at = {})
        : LocalTensor(cv_place_at(at, nullptr, cv_position_memory(cubevec::position(pos)),
                                  cubevec::dtype_of<T>, addr, tileSize),
                      pos, tileSize * cubevec::element_bits<T> / 8) {}
    /* For our own headers. */
    LocalTensor(cv_ref ref, TPosition pos, int64_t bytes) : position_(pos) {
        this->ref_ = ref;
        this->ref_.dtype = cubevec::dtype_of<T>;
        this->bytes_ = bytes;
    }
    LocalTensor(cv_ref ref, TPosition pos) : LocalTensor(ref, pos, cv_locate(ref).room_bytes) {}

    /* dst = a + b, and its kin. */
    template <class Expression, class = typename Expression::IsExpression_>
    LocalTensor &operator=(const Expression &expression) {
        return expression.assign_to_(*this), *this;
    }

    CUBEVEC_UNCHECKED LocalTensor operator[](uint32_t offset) const {
        LocalTensor moved = *this;
        moved.advance(offset);
        return moved;
    }
    template <class U> LocalTensor<U> ReinterpretCast() const {
        return {this->ref_, position_, this->bytes_};
    }
    /* Unlike an index, this offset counts the pairs of a 4-bit type. */
    template <class U> void SetAddrWithOffset(const LocalTensor<U> &src, uint32_t offset) {
        *this = src[offset * cubevec::values_in<U>].template ReinterpretCast<T>();
    }

    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        return reinterpret_cast<uintptr_t>(
            cv_address(this->element(offset * cubevec::local_unit<T>)));
    }
    int32_t GetPosition() const { return static_cast<int32_t>(position_); }
    uint32_t GetSize() const { return static_cast<uint32_t>(this->size()); }
    uint32_t GetLength() const { return static_cast<uint32_t>(this->bytes_); }
    void SetSize(uint32_t elements) { this->bytes_ = elements * cubevec::element_bits<T> / 8; }
    void SetBufferLen(uint32_t bytes) { this->bytes_ = bytes; }

    TPosition position_ = TPosition::MAX;
};

template <class T> class GlobalTensor : public cubevec::Tensor<T> {
  public:
    GlobalTensor() {}

    /* As on the chip, the size bounds nothing: the allocation does. */
    void SetGlobalBuffer(T *buffer, uint64_t bufferSize = 0) {
        this->ref_ = cv_global(buffer, cubevec::dtype_of<T>);
        this->bytes_ = static_cast<int64_t>(bufferSize * cubevec::element_bits<T> / 8);
    }

    CUBEVEC_UNCHECKED GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor moved = *this;
        moved.advance(offset);
        return moved;
    }
    template <class U> GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> cast;
        cast.ref_ = cubevec::retyped(this->ref_, cubevec::dtype_of<U>);
        cast.bytes_ = this->bytes_;
        return cast;
    }

    T *GetPhyAddr(uint64_t offset = 0) const {
        return static_cast<T *>(cv_address(this->element(offset)));
    }
    uint64_t GetSize() const { return static_cast<uint64_t>(this->size()); }
    /* It changes only the estimate of time. The manual reserves the template's argument. */
    template <CacheRwMode = CacheRwMode::RW> void SetL2CacheHint(CacheMode mode) {
        this->ref_.traits &= ~static_cast<uint32_t>(CV_REF_PAST_L2_);
        if (mode == CacheMode::CACHE_MODE_DISABLE) this->ref_.traits |= CV_REF_PAST_L2_;
    }
};

template <Hardware hard = Hardware::UB> class LocalMemAllocator {
    static constexpr TPosition positions[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                              TPosition::A2, TPosition::B2,       TPosition::CO1,
                                              TPosition::C2, TPosition::C2PIPE2GM};
    static constexpr TPosition usual = positions[static_cast<int>(hard)];

  public:
    template <TPosition pos, class T>
    LocalTensor<T> Alloc(uint32_t tileSize, cubevec::Site at = {}) {
        LocalTensor<T> tensor(pos, next_, tileSize, at);
        next_ += (tensor.GetLength() + 31) / 32 * 32;
        return tensor;
    }
    template <TPosition pos, class T, uint32_t tileSize>
    LocalTensor<T> Alloc(cubevec::Site at = {}) {
        return Alloc<pos, T>(tileSize, at);
    }
    template <class T> LocalTensor<T> Alloc(uint32_t tileSize, cubevec::Site at = {}) {
        return Alloc<usual, T>(tileSize, at);
    }
    template <class T, uint32_t tileSize> LocalTensor<T> Alloc(cubevec::Site at = {}) {
        return Alloc<usual, T>(tileSize, at);
    }
    uint32_t GetCurAddr() const { return next_; }

  private:
    uint32_t next_ = 0;
};

} // namespace AscendC

#endif
