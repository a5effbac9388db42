"""A kernel may use the device's constants and variables, and none of the host's memory."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output

pytestmark = pytest.mark.by_pointer

K = Kernels("""
struct Tiling { int32_t first, rest[15]; };
struct Nested { const Tiling *tiling; };
__aicore__ inline void give(GM_ADDR out, int32_t value) {
    gm<int32_t>(out).SetValue(0, value);
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(gm<int32_t>(out));
}
__aicore__ inline int32_t copied(const GlobalTensor<int32_t> &from) {
    DataCopy(ub<int32_t>(0, 8), from, 8);
    SetFlag<HardEvent::MTE2_S>(0);
    WaitFlag<HardEvent::MTE2_S>(0);
    return ub<int32_t>(0, 8).GetValue(1);
}
#define ONE (block_idx + 1)
template <class T> T *pinned() { void *p; aclrtMallocHost(&p, sizeof(T)); return new (p) T{7}; }
""")

# ---- An address of the host, as an argument ----

USES = {
    "load": "give(out, ((__gm__ Tiling *)tiling)->first);",
    "store": "((__gm__ Tiling *)tiling)->rest[3] = 1;",
    "memcpy": "Tiling t; memcpy(&t, tiling, 60 + 4 * ONE); give(out, t.first);",
    "value": "give(out, gm<int32_t>(tiling).GetValue(0));",
    "copy": "DataCopy(ub<int32_t>(0, 8), gm<int32_t>(tiling), 8);",
}
PLACES = {
    "stack": "Tiling own = {7}, *t = &own;",
    "heap": "static Tiling *t = new Tiling{7};",
    "static": "static Tiling own = {7}; Tiling *t = &own;",
    "constant": "static const Tiling own = {7}; const Tiling *t = &own;",
    "pinned": "Tiling *t = pinned<Tiling>();",
}
for use, statement in USES.items():
    K.text += f"__global__ __vector__ void by_{use}(GM_ADDR tiling, GM_ADDR out) {{\n"
    K.text += f"{statement} // here\n}}\n"
    for place, declaration in PLACES.items():
        K.add_host(f"{use}_{place}", f"{declaration} by_{use}<<<1>>>((GM_ADDR)t, out);")
    K.add_host(f"{use}_device", f"by_{use}<<<1>>>(in, out);")
K.add_host(
    "nested",
    "static Tiling inner = {7}; nested<<<1>>>(Nested{&inner}, out);",
    "__global__ __vector__ void nested(Nested n, GM_ADDR out) {\n"
    "give(out, n.tiling->first); // here\n}",
)

# ---- The host's variables: declaration, the host's statement, the kernel's ----

HOSTS = {
    "set": ("int32_t scale;", "scale = 7;", "give(out, scale);"),
    "changed": ("int32_t gain = 1;", "gain = 7;", "give(out, gain);"),
    "changed_zero": ("static int32_t bias = 0;", "bias = 7;", "give(out, bias);"),
    "element": (
        "namespace n { int32_t row[] = {1, 2}; }",
        "n::row[1] = 7;",
        "give(out, n::row[ONE]);",
    ),
    "member": ("struct S { static inline int32_t m = 1; };", "S::m = 7;", "give(out, S::m);"),
    "computed": ('int32_t parsed = atoi("7");', "", "give(out, parsed);"),
    "pointer": ("__gm__ int32_t *kept;", "kept = (int32_t *)in;", "give(out, *kept);"),
    "result": ("int32_t total = 1;", "if (!total) return 4;", "total = ONE;"),
}
for name, (declaration, on_host, on_device) in HOSTS.items():
    K.add_host(
        name,
        f"{on_host} uses_{name}<<<1>>>(out);",
        f"{declaration}\n__global__ __vector__ void uses_{name}(GM_ADDR out) {{\n"
        f"{on_device} // here\n}}",
    )

# ---- What the device has: declaration, the kernel's statement. Each gives 7. ----

DEVICES = {
    "constexpr_table": ("constexpr int32_t A[] = {1, 7, 3};", "give(out, A[ONE]);"),
    "const_pointers": ('const char *const B[] = {"a", "\\7"};', "give(out, *B[ONE]);"),
    "const_objects": ("const half C[] = {half(1.0f), half(7.0f)};", "give(out, float(C[ONE]));"),
    "class_table": (
        "template <int n> struct D { static constexpr int32_t at[] = {1, n}; };",
        "give(out, D<7>::at[ONE]);",
    ),
    "local_table": ("", "static const int32_t e[] = {1, 7}; give(out, e[ONE]);"),
    "local_static": ("", "static int32_t f[4]; f[ONE] += 7; give(out, f[1]);"),
    "declared": ("__gm__ int32_t g1 = 2, g2[2] = {1, 4};", "g1 += ONE; give(out, g1 + g2[ONE]);"),
    "declared_pointer": (
        "__gm__ uint8_t *__gm__ h;",
        "h = out; PipeBarrier<PIPE_ALL>(); give(h, 7);",
    ),
    "left_alone": ("int32_t steps[] = {1, 7};", "give(out, steps[ONE]);"),
    "left_at_zero": ("bool verbose = false;", "give(out, verbose ? 1 : 7);"),
    "left_pointers": ('const char *words[] = {"a", "\\7"};', "give(out, *words[ONE]);"),
    "only_the_devices": ("int32_t seen[2];", "seen[ONE] = 7; give(out, seen[1]);"),
    "locals": ("", "volatile int32_t own[300]; own[ONE] = 7; give(out, own[1]);"),
    "copied_table": (
        "const __gm__ int32_t I[8] = {1, 7};",
        "give(out, copied(gm<int32_t>((GM_ADDR)I)));",
    ),
    "tensor_of_variable": (
        "__gm__ int32_t j[8];",
        "gm<int32_t>((GM_ADDR)j).SetValue(1, 7);"
        "DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(gm<int32_t>((GM_ADDR)j));"
        "give(out, gm<int32_t>((GM_ADDR)j).GetValue(1));",
    ),
}
for name, (declaration, statement) in DEVICES.items():
    K.text += declaration + "\n"
    K.add(name, statement)
K.add_host(
    "by_value_argument",
    "Tiling t = {steps[0], {1, 6}}; takes<<<1>>>(t, out);",
    "__global__ __vector__ void takes(Tiling t, GM_ADDR out) {\n"
    "t.rest[ONE] += t.first; give(out, t.rest[1]); }",
)
K.add("past_table", "DataCopy(ub<int32_t>(0, 16), gm<int32_t>((GM_ADDR)I), 16); // here")


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def program(request, ascendc, compiler):
    source = "#include <cstdlib>\n#include <new>\n" + K.source()
    return ascendc.build(source, flags=[request.param], compiler=compiler)


def the_error(done, kernel):
    (finding,) = done.findings
    assert (done.status, finding["code"], finding["severity"]) == (1, "out-of-bounds", "error")
    assert lines_of(finding)[0] == K.line_of(kernel) + 2
    return finding


@pytest.mark.parametrize("use", USES)
def test_an_argument_that_points_to_the_host(program, use):
    for place in PLACES:
        finding = the_error(program.run(f"{use}_{place}"), f"by_{use}")
        assert "device's memory" in finding["message"]
        assert "aclrtMalloc" in finding["hint"]
    assert program.run(f"{use}_device").status == 0


def test_a_pointer_inside_an_argument(program):
    assert "of the host" in the_error(program.run("nested"), "nested")["message"]


@pytest.mark.parametrize("name", HOSTS)
def test_a_variable_of_the_host(program, name):
    finding = the_error(program.run(name), f"uses_{name}")
    assert "variable of the host" in finding["message"]
    assert "argument" in finding["hint"]


@pytest.mark.parametrize("name", [*DEVICES, "by_value_argument"])
def test_what_the_device_has(program, name):
    done = program.run(name)
    assert (done.status, done.findings) == (0, [])
    assert output(done, np.int32, 1)[0] == 7


def test_a_table_has_bounds_as_a_tensor(program):
    assert " I" in the_error(program.run("past_table"), "past_table")["message"]


def test_variables_of_another_file(ascendc, compiler, tmp_path):
    other = tmp_path / "other.cpp"
    other.write_text("__gm__ int shared = 7;\nextern int scale;\nvoid set() { scale = 2; }\n")
    source = """extern __gm__ int shared; int scale = 1; void set();
        __global__ __vector__ void k() { printf("%d", shared * scale); }
        int main(int count, char **) { if (count > 1) set(); k<<<1>>>(); }"""
    program = ascendc.build(source, flags=[other, "-O2"], compiler=compiler)
    done = program.run()
    assert (done.stdout, done.findings) == (b"7", [])
    assert program.run("set").codes == ["out-of-bounds"]


def test_a_thread_reads_a_variable_of_the_host(ascendc):
    source = """#include "simt_api/asc_simt.h"
        int scale;
        __simt_vf__ void work(__gm__ int *x) { x[threadIdx.x] = scale; }
        __global__ __vector__ void k(__gm__ int *x) { asc_vf_call<work>(dim3(32), x); }
        int main() { scale = 2; k<<<1>>>((int *)cv_device_alloc(128)); }"""
    (finding,) = ascendc.build(source, "a5").run().findings
    assert "variable of the host" in finding["message"]
    assert lines_of(finding) == [3]
