/* The definitions that a file may need above its kernel, written in the vendor's documented API. */
#include "emit/writer.h"

/* clang-format off */
static const char *const texts[HELPER_COUNT] = {
[HELPER_MIN_OF] = "#define MIN_OF(a, b) ((b) < (a) ? (b) : (a))\n",
[HELPER_MAX_OF] = "#define MAX_OF(a, b) ((b) > (a) ? (b) : (a))\n",
[HELPER_CEIL_DIV] = "#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))\n",

[HELPER_Event] =
"// So many flags between two pipes, from an id downwards. Sets and waits each take them in turn.\n"
"template <HardEvent pipes, int32_t firstId, int32_t depth> struct Event {\n"
"    int32_t sets = 0, waits = 0;\n"
"    __aicore__ inline void Set() { SetFlag<pipes>(firstId - sets++ % depth); }\n"
"    __aicore__ inline void Wait() { WaitFlag<pipes>(firstId - waits++ % depth); }\n"
"    __aicore__ inline void SetAll() { for (int32_t i = 0; i < depth; ++i) Set(); }\n"
"    __aicore__ inline void Release() { while (waits < sets) Wait(); }\n"
"};\n",

[HELPER_Producer] =
"// The side of a mutex that fills its slots. At the end it takes back the consumer's credits.\n"
"template <uint16_t id, int32_t depth, pipe_t lockPipe, pipe_t readyPipe> struct Producer {\n"
"    __aicore__ inline void Lock() { CrossCoreWaitFlag<MUTEX_MODE, lockPipe>(id); }\n"
"    __aicore__ inline void Ready() { CrossCoreSetFlag<MUTEX_MODE, readyPipe>(id); }\n"
"    __aicore__ inline void Close() { for (int32_t i = 0; i < depth; ++i) Lock(); }\n"
"};\n",

[HELPER_Consumer] =
"// The side of a mutex that empties its slots. At the start it grants a credit for each.\n"
"template <uint16_t id, int32_t depth, pipe_t waitPipe, pipe_t freePipe> struct Consumer {\n"
"    __aicore__ inline void Wait() { CrossCoreWaitFlag<MUTEX_MODE, waitPipe>(id); }\n"
"    __aicore__ inline void Free() { CrossCoreSetFlag<MUTEX_MODE, freePipe>(id); }\n"
"    __aicore__ inline void Open() { for (int32_t i = 0; i < depth; ++i) Free(); }\n"
"};\n",

[HELPER_AfterScalarAccess] =
"// Holds a pipe's later work until the scalar loads and stores so far are done.\n"
"template <HardEvent pipes> __aicore__ inline void AfterScalarAccess(int32_t id) {\n"
"    SetFlag<pipes>(id);\n"
"    WaitFlag<pipes>(id);\n"
"}\n",

[HELPER_VectorMask] =
"// Sets the vector mask, and keeps a copy for the calls that take it as an argument.\n"
"struct VectorMask {\n"
"    uint64_t high = ~0ull, low = ~0ull, argument[2] = {0, 0};\n"
"    __aicore__ inline void Restore() { SetVectorMask<half>(high, low); }\n"
"    __aicore__ inline void Set(uint64_t newHigh, uint64_t newLow) {\n"
"        high = newHigh;\n"
"        low = newLow;\n"
"        Restore();\n"
"    }\n"
"    __aicore__ inline void Reset() { Set(~0ull, ~0ull); }\n"
"    __aicore__ inline uint64_t Bits(int64_t n) { return n > 63 ? ~0ull : n > 0 ? (1ull << n) - 1 : 0; }\n"
"    __aicore__ inline void SetLanes(int64_t lanes) { Set(Bits(lanes - 64), Bits(lanes)); }\n"
"    template <typename T> __aicore__ inline uint64_t *For() {\n"
"        argument[0] = low;\n"
"        argument[1] = sizeof(T) > 2 ? 0 : high;\n"
"        return argument;\n"
"    }\n"
"};\n",

[HELPER_LoadRows] =
"// GM to UB. Each row is filled with zeros up to the end of its last 32-byte block.\n"
"template <typename T>\n"
"__aicore__ inline void LoadRows(const LocalTensor<T> &dst, const GlobalTensor<T> &src, int64_t rows,\n"
"                                int64_t rowBytes, int64_t gmGapBytes, int64_t ubGapBlocks) {\n"
"    DataCopyExtParams copy{uint16_t(rows), uint32_t(rowBytes), 0, uint32_t(ubGapBlocks), 0};\n"
"    copy.srcStride = gmGapBytes;\n"
"    DataCopyPadExtParams<T> pad{true, 0, uint8_t((-rowBytes & (BLOCK_BYTES - 1)) / sizeof(T)), T()};\n"
"    DataCopyPad(dst, src, copy, pad);\n"
"}\n",

[HELPER_StoreRows] =
"// UB to GM. In UB each row takes whole 32-byte blocks.\n"
"template <typename T>\n"
"__aicore__ inline void StoreRows(const GlobalTensor<T> &dst, const LocalTensor<T> &src, int64_t rows,\n"
"                                 int64_t rowBytes, int64_t gmGapBytes, int64_t ubGapBlocks) {\n"
"    DataCopyExtParams copy{uint16_t(rows), uint32_t(rowBytes), uint32_t(ubGapBlocks), 0, 0};\n"
"    copy.dstStride = gmGapBytes;\n"
"    DataCopyPad(dst, src, copy);\n"
"}\n",

[HELPER_CopyBlocks] =
"// Bursts of 32-byte blocks, on chip.\n"
"template <typename T>\n"
"__aicore__ inline void CopyBlocks(const LocalTensor<T> &dst, const LocalTensor<T> &src,\n"
"                                  uint16_t bursts, uint16_t blocks, uint16_t srcGap, uint16_t dstGap) {\n"
"    if (bursts > 0 && blocks > 0) DataCopy(dst, src, DataCopyParams{bursts, blocks, srcGap, dstGap});\n"
"}\n",

[HELPER_LoadTile] =
"// A row-major matrix into an NZ tile of L1.\n"
"template <typename T, typename Source>\n"
"__aicore__ inline void LoadTile(const LocalTensor<T> &dst, const Source &src, int64_t rows,\n"
"                                int64_t cols, int64_t pitch, int64_t tileRows) {\n"
"    Nd2NzParams params;\n"
"    params.ndNum = 1;\n"
"    params.nValue = rows;\n"
"    params.dValue = cols;\n"
"    params.srcNdMatrixStride = 0;\n"
"    params.srcDValue = rows == 1 && pitch == 0 ? cols : pitch;\n"
"    params.dstNzC0Stride = tileRows;\n"
"    params.dstNzNStride = 1;\n"
"    params.dstNzMatrixStride = 0;\n"
"    if (rows > 0 && cols > 0) DataCopy(dst, src, params);\n"
"}\n",

[HELPER_LoadTransposedTile] =
"// A column-major matrix into an NZ tile of L1.\n"
"template <typename T>\n"
"__aicore__ inline void LoadTransposedTile(const LocalTensor<T> &dst, const GlobalTensor<T> &src,\n"
"                                          int64_t rows, int64_t cols, int64_t pitch, int64_t tileRows) {\n"
"    Dn2NzParams params;\n"
"    params.dnNum = 1;\n"
"    params.nValue = rows;\n"
"    params.dValue = cols;\n"
"    params.srcDnMatrixStride = 0;\n"
"    params.srcDValue = cols > 1 ? pitch : rows;\n"
"    params.dstNzC0Stride = tileRows;\n"
"    params.dstNzNStride = 1;\n"
"    params.dstNzMatrixStride = 0;\n"
"    if (rows > 0 && cols > 0) DataCopy(dst, src, params);\n"
"}\n",

[HELPER_FillBlocks] =
"// A constant into so many 32-byte blocks of L1.\n"
"template <typename T>\n"
"__aicore__ inline void FillBlocks(const LocalTensor<T> &dst, T value, uint16_t blocks) {\n"
"    Fill(dst, InitConstValueParams<T>{1, blocks, 0, value});\n"
"}\n",

[HELPER_Multiply] =
"// A product of few tiles may still be running when the next one starts.\n"
"template <typename C, typename A, typename B>\n"
"__aicore__ inline void Multiply(const LocalTensor<C> &c, const LocalTensor<A> &a,\n"
"                                const LocalTensor<B> &b, int64_t m, int64_t n, int64_t k, bool adds) {\n"
"    MmadParams params;\n"
"    params.m = m;\n"
"    params.n = n;\n"
"    params.k = k;\n"
"    params.cmatrixInitVal = !adds;\n"
"    Mmad(c, a, b, params);\n"
"    if (m / FRACTAL_ROWS * (n / FRACTAL_ROWS) < ORDERED_TILES) PipeBarrier<PIPE_M>();\n"
"}\n",

[HELPER_MergeRuns] =
"// Merges two sorted runs of pairs, or in each repeat four.\n"
"template <typename T>\n"
"__aicore__ inline void MergeRuns(const LocalTensor<T> &dst, const LocalTensor<T> &a,\n"
"                                 const LocalTensor<T> &b, uint16_t aPairs, uint16_t bPairs) {\n"
"    uint16_t lengths[4] = {aPairs, bPairs, 0, 0};\n"
"    MrgSort(dst, MrgSortSrcList<T>(a, b, a, b), MrgSort4Info(lengths, false, 3, 1));\n"
"}\n"
"\n"
"template <typename T>\n"
"__aicore__ inline void MergeRuns(const LocalTensor<T> &dst, const LocalTensor<T> &a,\n"
"                                 const LocalTensor<T> &b, const LocalTensor<T> &c,\n"
"                                 const LocalTensor<T> &d, uint16_t pairs, uint16_t repeats) {\n"
"    uint16_t lengths[4] = {pairs, pairs, pairs, pairs};\n"
"    MrgSort(dst, MrgSortSrcList<T>(a, b, c, d), MrgSort4Info(lengths, false, 15, repeats));\n"
"}\n",
};

/* Those that differ between the chips. */
static const char *const a2_texts[HELPER_COUNT] = {
[HELPER_LoadOperand] =
"// A window of an NZ tile of L1, as Mmad takes it: its fractals row after row in L0A, and column\n"
"// after column in L0B.\n"
"template <TPosition to, typename T>\n"
"__aicore__ inline void LoadOperand(const LocalTensor<T> &dst, const LocalTensor<T> &src,\n"
"                                   int64_t rows, int64_t cols, int64_t tileRows) {\n"
"    constexpr bool byRows = to == TPosition::A2;\n"
"    constexpr int64_t fractal = FRACTAL_BYTES / sizeof(T), width = BLOCK_BYTES / sizeof(T);\n"
"    const int64_t down = CEIL_DIV(rows, FRACTAL_ROWS), across = CEIL_DIV(cols, width);\n"
"    const int64_t pitch = tileRows / FRACTAL_ROWS;\n"
"    LoadData2DParams params;\n"
"    params.repeatTimes = byRows ? across : down;\n"
"    params.srcStride = byRows ? pitch : 1;\n"
"    for (int64_t i = 0; i < (byRows ? down : across); ++i)\n"
"        LoadData(dst[i * params.repeatTimes * fractal], src[i * (byRows ? 1 : pitch) * fractal], params);\n"
"}\n",

[HELPER_LoadTransposedOperand] =
"// The transpose of a window of an NZ tile of L1, as Mmad takes it. Bytes turn in squares of two\n"
"// fractals. If the last has only one, its other is written first, or past the operand's end.\n"
"template <TPosition to, typename T>\n"
"__aicore__ inline void LoadTransposedOperand(const LocalTensor<T> &dst, const LocalTensor<T> &src,\n"
"                                             int64_t rows, int64_t cols, int64_t tileRows) {\n"
"    constexpr int64_t fractal = FRACTAL_BYTES / sizeof(T), width = BLOCK_BYTES / sizeof(T);\n"
"    const int64_t down = CEIL_DIV(cols, FRACTAL_ROWS), across = CEIL_DIV(rows, width);\n"
"    const int64_t pitch = tileRows / FRACTAL_ROWS;\n"
"    const bool byRows = to == TPosition::A2 || down == 1;\n"
"    if constexpr (sizeof(T) == 2) {\n"
"        LoadData2DParams params;\n"
"        params.repeatTimes = byRows ? across : down;\n"
"        params.srcStride = byRows ? 1 : pitch;\n"
"        params.ifTranspose = true;\n"
"        for (int64_t i = 0; i < (byRows ? down : across); ++i)\n"
"            LoadData(dst[i * params.repeatTimes * fractal], src[i * (byRows ? pitch : 1) * fractal], params);\n"
"    } else if (across > 0) {\n"
"        LoadData2dTransposeParams params;\n"
"        params.repeatTimes = across;\n"
"        params.srcStride = 1;\n"
"        params.dstGap = byRows ? 0 : down - 1;\n"
"        params.dstFracGap = byRows ? across - 1 : 0;\n"
"        for (int64_t i = (down + 1) / 2 - 1; i >= 0; --i) {\n"
"            LoadDataWithTranspose(dst[2 * i * (byRows ? across : 1) * fractal], src[i * pitch * fractal], params);\n"
"            if (2 * i + 1 == down) PipeBarrier<PIPE_MTE1>();\n"
"        }\n"
"    }\n"
"}\n",

[HELPER_StoreProduct] =
"// Out of L0C: to GM by rows, with a stride in elements; or to L1 as NZ, with one in blocks.\n"
"template <const FixpipeConfig &config, QuantMode_t conversion, template <typename> class Tensor,\n"
"          typename T, typename U>\n"
"__aicore__ inline void StoreProduct(const Tensor<T> &dst, const LocalTensor<U> &src, int64_t m,\n"
"                                    int64_t n, int64_t srcRows, int64_t dstStride, bool relu = false) {\n"
"    FixpipeParamsV220 params;\n"
"    params.mSize = m;\n"
"    params.nSize = n;\n"
"    params.srcStride = srcRows;\n"
"    params.dstStride = dstStride;\n"
"    params.quantPre = conversion;\n"
"    params.reluEn = relu;\n"
"    Fixpipe<T, U, config>(dst, src, params);\n"
"}\n",
};

static const char *const a5_texts[HELPER_COUNT] = {
[HELPER_LoadOperand] =
"// A window of an NZ tile of L1, as Mmad takes it.\n"
"template <typename T>\n"
"__aicore__ inline void LoadOperand(const LocalTensor<T> &dst, const LocalTensor<T> &src,\n"
"                                   int64_t rows, int64_t cols, int64_t tileRows) {\n"
"    LoadData2DParamsV2 params;\n"
"    params.mStep = CEIL_DIV(rows, FRACTAL_ROWS);\n"
"    params.kStep = CEIL_DIV(cols * sizeof(T), BLOCK_BYTES);\n"
"    params.srcStride = tileRows / FRACTAL_ROWS;\n"
"    params.dstStride = params.mStep;\n"
"    LoadData(dst, src, params);\n"
"}\n",

[HELPER_LoadTransposedOperand] =
"// The transpose of a window of an NZ tile of L1, as Mmad takes it. It turns in whole squares, of two\n"
"// fractals for 8 and for 32 bits. Where half a square is spare, the next load writes over it.\n"
"template <typename T>\n"
"__aicore__ inline void LoadTransposedOperand(const LocalTensor<T> &dst, const LocalTensor<T> &src,\n"
"                                             int64_t rows, int64_t cols, int64_t tileRows) {\n"
"    constexpr int64_t side = sizeof(T) == 1 ? BLOCK_BYTES : FRACTAL_ROWS;\n"
"    const int64_t squares = CEIL_DIV(rows, side), down = CEIL_DIV(cols, FRACTAL_ROWS);\n"
"    const bool singly = sizeof(T) == 1 && down % 2 == 1;\n"
"    LoadData2DParamsV2 params;\n"
"    params.mStep = (singly ? 1 : squares) * side / FRACTAL_ROWS;\n"
"    params.kStep = CEIL_DIV(cols, side) * side * sizeof(T) / BLOCK_BYTES;\n"
"    params.srcStride = tileRows / FRACTAL_ROWS;\n"
"    params.dstStride = down;\n"
"    params.ifTranspose = true;\n"
"    for (int64_t i = 0; i < (singly ? squares : 1); ++i) {\n"
"        params.mStartPosition = 2 * i;\n"
"        LoadData(dst[i * down * FRACTAL_BYTES], src, params);\n"
"        if (singly) PipeBarrier<PIPE_MTE1>();\n"
"    }\n"
"}\n",

[HELPER_StoreProduct] =
"constexpr FixpipeConfig CFG_UB = {CO2Layout::ROW_MAJOR, true};\n"
"\n"
"// Out of L0C: to GM or UB by rows, with a stride in elements; or to L1 as NZ, with one in blocks.\n"
"// A split gives each vector core half of the rows (1) or of the columns (2).\n"
"template <const FixpipeConfig &config, QuantMode_t conversion, template <typename> class Tensor,\n"
"          typename T, typename U>\n"
"__aicore__ inline void StoreProduct(const Tensor<T> &dst, const LocalTensor<U> &src, int64_t m,\n"
"                                    int64_t n, int64_t srcRows, int64_t dstStride, bool relu = false,\n"
"                                    uint8_t split = 0, bool subBlock = false) {\n"
"    FixpipeParamsArch3510<config.format> params;\n"
"    params.mSize = m;\n"
"    params.nSize = n;\n"
"    params.srcStride = srcRows;\n"
"    params.dstStride = config.format == CO2Layout::NZ ? dstStride * BLOCK_BYTES / sizeof(T) : dstStride;\n"
"    params.quantPre = conversion;\n"
"    params.reluEn = relu;\n"
"    params.dualDstCtl = split;\n"
"    params.subBlockId = subBlock;\n"
"    Fixpipe<T, U, config>(dst, src, params);\n"
"}\n",
};
/* clang-format on */

static const char *helper_text(const Writer *w, Helper helper) {
    return texts[helper] ? texts[helper]
                         : (w->architecture->has_2d_v2 ? a5_texts : a2_texts)[helper];
}

const char *use_helper(Writer *w, Helper helper) {
#define HELPER_NAME(name) #name,
    static const char *const names[] = {HELPERS(HELPER_NAME)};
    w->helpers[helper] = true;
    return names[helper];
}

static bool is_mentioned(const Writer *w, const char *name) {
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        if (w->helpers[helper] && strstr(helper_text(w, helper), name)) return true;
    return false;
}

/* The facts that the helpers name, with the engine's values. */
static void add_constants(Writer *w, Lines *lines) {
    const struct {
        const char *name, *meaning;
        int value;
    } constants[] = {
        {"BLOCK_BYTES", "the unit of on-chip memory", BLOCK_BYTES},
        {"FRACTAL_ROWS", "of one block each", FRACTAL_ROWS},
        {"FRACTAL_BYTES", "the unit of the cube's operands", FRACTAL_BYTES},
        {"ORDERED_TILES", "a product of so many ends before the next starts",
         w->architecture->ordered_mmad_tiles},
        {"MUTEX_MODE", "between a cube core and its vector cores", MUTEX_MODE},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (is_mentioned(w, constants[i].name))
            add_text(w, lines,
                     FORMAT(w, "constexpr int32_t %s = %d; // %s\n", constants[i].name,
                            constants[i].value, constants[i].meaning));
}

void add_helpers(Writer *w, Lines *lines) {
    add_constants(w, lines);
    w->helpers[HELPER_CEIL_DIV] |= is_mentioned(w, "CEIL_DIV");
    for (Helper helper = 0; helper < HELPER_COUNT; helper++) {
        if (!w->helpers[helper]) continue;
        const char *text = helper_text(w, helper);
        if (*text != '#') add_text(w, lines, "\n"); /* macros stand together */
        add_text(w, lines, text);
    }
}
