"""What the rewriter does: launches, kernels, core types, on-chip arrays, and printf."""

import numpy as np
import pytest
from harness import Kernels, output, printed

STRICT = ["-Wall", "-Wextra", "-Werror"]

kernels = Kernels(
    r"""
#include <algorithm>
#include <cstdlib>
__global__ __vector__ void put(GM_ADDR out, int at, int value = 7, const char *none = NULL) {
    if (none) return;
    gm<int>(out).SetValue(at, value);
}
struct Pair { int at, value; };
__global__ __vector__ void put(GM_ADDR out, Pair pair) {
    gm<int>(out).SetValue(pair.at, pair.value); }
template <class T, int N = 1> struct Box { static constexpr int value = N; };
template <class T> constexpr int one() { return 1; }
namespace outer::inner {
template <class B, class T> __global__ __aicore__ void boxed(T *out, int at) {
    gm<T>((GM_ADDR)out).SetValue(at, B::value);
}
template <> __global__ __aicore__ void boxed<void, int>(int *out, int at) { out[at] = -1; }
}
extern "C" __global__ __aicore__ void declared(GM_ADDR, int, Pair);
extern "C" __global__ __aicore__ void declared(GM_ADDR out, int, Pair) { gm<int>(out)(9) = 9; }
__global__ __vector__ void abs(GM_ADDR out, int value) { gm<int>(out)(10) = abs(value); }
template <class... T> __global__ __vector__ void sum(GM_ADDR out, T... values) {
    gm<int>(out)(11) = (values + ...);
}
__global__ __vector__ void nothing(void) {}
template <class T> struct Stream;
template <class T> int operator<<(Stream<T>, int value) { return value; }
template <class T> struct Stream { friend int operator<<<T>(Stream, int); };
#define LAUNCH(kernel, ...) kernel<<<1, nullptr, nullptr>>>(__VA_ARGS__)
"""
)

kernels.add_host(
    "launches",
    r"""
    int next = 0;
    put<<<1, nullptr, nullptr>>>(out, next++);
    if (next) put<<<1, 0, nullptr>>>(out, next++, 1, NULL); else ::put<<<1>>>(out, 0, 0);
    put <<< next > 1 ? 1 : 2, // <<< in a comment
            0 >>> (out,
                   {2, 2});
    outer::inner::boxed<Box<Box<int>, 3>><<<one<Box<Box<int>>>(), 0, nullptr>>>((int *)out, 3);
    ::outer::inner::template boxed<Box<int, (8 >> 1)>, int><<<Box<int>::value>>>((int *)out, 4);
    outer::inner::boxed<void><<<1, 0>>>((int *)out, 5);
    void (*table[])(GM_ADDR, Pair) = {put};
    table[0]<<<1, 0, nullptr>>>(out, {6, 6});
    if (next) (*table[0])<<<1, 0, nullptr>>>(out, {7, 7});
    LAUNCH(put, out, 8, Stream<int>() << 8);
    [&] { return declared<<<1, 0, nullptr>>>(out, 0, {}); }();
    abs<<<1'0 / 10, 0, nullptr>>>(out, -10);
    sum<<<1, 0, nullptr>>>(out, 4, 5, 2);
    nothing<<<1, 0, nullptr>>>();
    std::printf("%s%c%s\n", "a<<<1>>>(b) \" __global__ {", '"', R"x(<<<")" __ubuf__ int a[1];
)x");
    """,
)
kernels.add_host("no_configuration", "put(out, 0);")
kernels.add_host("no_blocks", "put<<<0, 0, nullptr>>>(out, 0);")

WHO = """
    if ASCEND_IS_AIC { printf("c%d ", GetBlockIdx()); }
    if ASCEND_IS_AIV { printf("v%d/%d ", GetBlockIdx(), block_idx); }
"""
CUBE, VECTOR, MIX = "c0 c1 ", "v0/0 v1/1 ", "c0 v0/0 v1/0 c1 v2/1 v3/1 "
MIX_1_1 = "c0 v0/0 c1 v1/1 "
kernels.text += """
template <class T> class Cube { TQue<TPosition::A1, 1> queue; public: __aicore__ void Init(); };
template <class T> __aicore__ void Cube<T>::Init() { TBuf<TPosition::CO1> result; (void)result; }
struct Plain { __aicore__ Plain() : count{1} {} __aicore__ void Init(); int count; };
__aicore__ void Plain::Init() { TBuf<> scratch; (void)scratch; }
namespace detail { constexpr auto WHERE = TPosition::B2; }
using Alias = Cube<int>;
__aicore__ inline void scores() { Alias().Init(); }
__aicore__ inline void state_type() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); }
"""
CORES = {
    kernels.add(f"cores{i}", body + WHO, keyword, blocks=2): expected
    for i, (keyword, body, expected) in enumerate(
        [
            ("__cube__", "", CUBE),
            ("__vector__", "Alias().Init();", VECTOR),
            ("__mix__(1, 2)", "", MIX),
            ("__mix__(1, 1)", "", MIX_1_1),
            ("__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);", CUBE),
            ("__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);", MIX),
            ("__aicore__", "state_type();", MIX_1_1),
            ("__aicore__", "", VECTOR),
            ("__aicore__", "Alias().Init();", CUBE),
            ("__aicore__", "Plain().Init();", VECTOR),
            (
                "__aicore__",
                "Plain().Init(); int scores = 1, cores8 = scores; (void)cores8;",
                VECTOR,
            ),
            ("__aicore__", "Plain().Init(); (void)detail::WHERE;", MIX),
        ]
    )
}

kernels.text += """
template <int N> __aicore__ inline __ubuf__ int *counter() { static __ubuf__ int own[N];
    return own; }
"""
kernels.add(
    "arrays",
    """
    alignas(32) __ubuf__ float a[4][8], b[16];
    __ubuf__ float *pointers[2] = {a[1], b};
    half __ubuf__ c[16];
    auto result = gm<int>(out);
    result(0) = sizeof a + sizeof b + sizeof c + sizeof pointers;
    result(1) = counter<8>() == counter<8>() && counter<8>() != counter<16>();
    result(2) = cv_locate(cubevec::ub_ref(pointers[0])).room_bytes;
    result(3) = cv_locate(cubevec::ub_ref(c)).memory == CV_UB;
    """,
)
kernels.add("too_large", "__ubuf__ float huge[1 << 20]; // here\n (void)huge;")
kernels.add(
    "prints",
    r'printf("%s %f %d|", __func__, half(1.5), -3); AscendC::PRINTF("%x\n", GetBlockIdx() + 10);',
    blocks=2,
)
kernels.add("asserts", 'assert(GetBlockIdx() == 0, "block %d", GetBlockIdx()); // here', blocks=2)
kernels.add(
    "named",
    """
    TPipe pipe;
    struct { TBuf<> tiles[2]; } own;
    pipe.InitBuffer(own.tiles[1],
                    64);
    DataCopy(own.tiles[1].Get<float>(), gm<float>(in), 16);
    LocalTensor<float> placed(TPosition::VECIN, 1024, 16);
    DataCopy(placed, gm<float>(in), 16);
    DataCopy(gm<float>(out), own.tiles[1].Get<float>(), 16); // here
    DataCopy(gm<float>(out)[16], placed, 16);
    """,
)


kernels.add(
    "elements",
    """
    auto t = gm<int>(out)[32 * GetBlockIdx()];
    t(0) = 5;
    auto kept = t(0);
    t(0) = 6;
    t(1) = kept;
    t(2) = t(0);
    t(2) += t(1);
    t(3) = min(3, 4L) + max(2U, 1U) + std::min(1, 2) + 100 * abs(-0.75f);
    gm<int>(out)(16) = 1;
    """,
    blocks=2,
)


@pytest.fixture(scope="module")
def program(ascendc, compiler):
    return ascendc.build(kernels.source(), flags=STRICT, compiler=compiler)


def test_a_launch_is_a_call_in_every_way(program):
    done = program.run("launches")
    assert (done.status, done.findings) == (0, [])
    assert list(output(done, np.int32, 12)) == [7, 1, 2, 3, 4, -1, 6, 7, 8, 9, 10, 11]
    assert printed(done) == 'a<<<1>>>(b) " __global__ {"<<<")" __ubuf__ int a[1];\n\n'
    assert [launch["kernel"] for launch in done.launches][2:4] == ["put", "boxed"]


@pytest.mark.parametrize(
    ("case", "words"), [("no_configuration", "without <<<"), ("no_blocks", "block")]
)
def test_a_launch_that_cannot_be_made(program, case, words):
    done = program.run(case)
    assert (done.status, done.codes) == (1, ["invalid-argument"])
    assert words in done.stderr


def test_the_core_type_is_stated_or_inferred(program):
    assert {name: printed(program.run(name)) for name in CORES} == CORES


def test_an_inferred_cube_that_does_nothing_is_pointed_out(program):
    (finding,) = program.run(list(CORES)[-1]).findings
    assert finding["severity"] == "warning"
    assert "the cube did nothing" in finding["message"]
    assert program.run("cores2").findings == []


def test_an_element_is_loaded_only_if_it_is_used(program):
    done = program.run("elements")
    assert list(output(done, np.int32, 4)) == [6, 5, 11, 81]
    (finding,) = done.findings
    assert (finding["severity"], "same values" in finding["note"]) == ("warning", True)


def test_arrays_are_on_the_chip(program):
    done = program.run("arrays")
    assert (list(output(done, np.int32, 4)), done.findings) == ([240, 1, 96, 1], [])
    (finding,) = program.run("too_large").findings
    assert finding["code"] == "capacity"
    assert "huge" in finding["message"]
    assert finding["sites"][0]["line"] == kernels.line_of("too_large")


def test_printf_and_assert(program):
    assert printed(program.run("prints")) == "prints 1.500000 -3|a\nprints 1.500000 -3|b\n"
    done = program.run("asserts")
    (finding,) = done.findings
    assert (done.status, finding["code"]) == (1, "assertion")
    assert "GetBlockIdx() == 0" in finding["message"]
    assert "block 1" in finding["message"]
    assert finding["sites"][0]["line"] == kernels.line_of("asserts")


def test_findings_have_the_users_names_and_lines(program):
    first, second = program.run("named").findings
    assert "tiles" in first["message"]
    assert "placed" in second["message"]
    assert first["sites"][0]["line"] == kernels.line_of("named")
    assert first["sites"][0]["file"] == f"{program.path}.asc"


PASSES = """
#include "kernel_operator.h"
#include <cstdio>
static int started = std::printf("once ");
inline const char *side() {
#if defined(__DAV_C220_CUBE__) && defined(__DAV_CUBE__)
    return "cube";
#elif defined(__DAV_C220_VEC__) && defined(__DAV_VEC__)
    return "vector";
#else
    return "host";
#endif
}
template <int N> __global__ __aicore__ void both(int value) {
#ifdef __DAV_CUBE__
    AscendC::TBuf<AscendC::TPosition::A1> operand;
#endif
#ifdef __DAV_VEC__
    AscendC::TBuf<AscendC::TPosition::VECIN> operand;
#endif
    if constexpr (g_coreType == AscendC::AIC) value = -value;
    printf("%s%d ", side(), N * value);
}
__global__ __aicore__ void one() {
#ifdef __DAV_VEC__
    printf("%s ", side());
#endif
}
int main() {
    both<1><<<1, nullptr, nullptr>>>(3);
    both<2><<<1, nullptr, nullptr>>>(3);
    one<<<1, nullptr, nullptr>>>();
    std::printf("%s", side());
    return !started;
}
"""


def test_each_kind_of_core_can_have_its_own_pass(ascendc, compiler):
    done = ascendc.build(PASSES, flags=STRICT, compiler=compiler).run()
    assert done.stdout == b"once cube-3 vector3 vector3 cube-6 vector6 vector6 vector host"
    assert done.status == 0
    assert all("the cube did nothing" in finding["message"] for finding in done.findings)


def test_constants_and_the_debug_spelling_reach_the_passes(ascendc):
    done = ascendc.build("""
        #include "kernel_operator.h"
        #include "tikicpulib.h"
        const fp8_e4m3fn_t Q = 2.5f;
        const float B = AscendC::ToFloat(half(3));
        __global__ __aicore__ void show() {
        #ifdef __DAV_VEC__
            printf("%f %f", float(Q), B);
        #endif
        }
        int main() { AscendC::SetKernelMode(KernelMode::AIV_MODE); ICPU_RUN_KF(show, 1); }
    """).run()
    assert done.stdout == b"2.500000 3.000000"


def test_a_comment_asks_for_no_passes(ascendc):
    done = ascendc.build("""
        const int five = atoi("5"); // g_coreType
        /* __DAV_VEC__ */ __global__ __vector__ void show() { printf("%d", five); }
        int main() { show<<<1>>>(); }
    """).run()
    assert done.stdout == b"5"


def test_a_function_with_passes_is_refused_to_other_files(ascendc, tmp_path):
    other = tmp_path / "other.asc"
    other.write_text("__aicore__ void work() {\n#ifdef __DAV_VEC__\n#endif\n}\n")
    source = """__aicore__ void work();
        __global__ __vector__ void k() { work(); }
        int main() { k<<<1>>>(); }"""
    (finding,) = ascendc.build(source, flags=[other]).run().findings
    assert (finding["code"], finding["sites"][0]["file"]) == ("unsupported", str(other))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("void f() {\n k<<<1, 0>>(); }", ":2: error: a launch is written"),
        ("void f() {\n k<<<>>>(); }", ":2: error: a launch is written"),
        ("\n\n__ubuf__ int a[8];", ":3: error: an on-chip array must be declared in a function"),
        ("struct S {\n__cbuf__ int a[8]; };", ":2: error: an on-chip array must be declared in a"),
        (
            "void f() { __ubuf__ int a[2] = {1, 2}; }",
            ":1: error: an on-chip array is declared with",
        ),
        ("__global__ __mix__(2, 1) void k() {}", ":1: error: __mix__ takes"),
        ("void f() { __VEC_SCOPE__ f(); }", ":1: error: __VEC_SCOPE__ must be followed"),
        ("__global__ void k(int a,\n int b) {\n\n missing(a); }", ":4:2: error: 'missing'"),
        ("__global__ void k() {}\nvoid f() { k<<<1,\n 0>>>();\n missing(); }", ":4:2: error:"),
        (
            '#include "kernel_operator.h"\nvoid f() { AscendC::Conv3D(); }',
            "'Conv3D' is not a member",
        ),
    ],
)
def test_errors_point_into_the_users_file(ascendc, source, message):
    assert message in ascendc.refuses(source)
