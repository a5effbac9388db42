"""Garbage through whole programs: launches, copies, memsets, scalars, threads and atomics.

The reference is an experiment. Each program ends by copying its result to `out`, and depends on
garbage exactly if that changes with what fresh memory holds.
"""

import numpy as np
import pytest
from harness import BYTES, Kernels, lines_of, output

DECLARATIONS = """
#include "simt_api/asc_simt.h"
#define ALL PipeBarrier<PIPE_ALL>()
static uint8_t *fresh(size_t bytes) {
    void *memory;
    aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    return (uint8_t *)memory;
}
static void move(void *to, const void *from, size_t bytes) {
    aclrtSynchronizeDevice();
    aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE);
}
__global__ __vector__ void nothing(GM_ADDR) {}
__global__ __vector__ void twice(GM_ADDR x, GM_ADDR y, int count) {
    auto tile = ub<float>(0, 1024);
    DataCopy(tile, gm<float>(x), count); ALL; // @twice
    Muls(tile, tile, 2.0f, count); ALL;
    DataCopy(gm<float>(y), tile, count); // @stored
}
__global__ __vector__ void add_to(GM_ADDR x, GM_ADDR y) {
    auto a = ub<float>(0, 64), b = ub<float>(256, 64);
    DataCopy(a, gm<float>(x), 64);
    DataCopy(b, gm<float>(y), 64); ALL; // @add_to
    Add(b, b, a, 64); ALL;
    DataCopy(gm<float>(y), b, 64);
}
__global__ __vector__ void add_atomically(GM_ADDR x, GM_ADDR y) {
    auto a = ub<float>(0, 64);
    DataCopy(a, gm<float>(x), 64); ALL;
    SetAtomicAdd<float>();
    DataCopy(gm<float>(y), a, 64); // @atomic
    SetAtomicNone();
}
// The first block comes late, and on a line of its own.
__global__ __vector__ void add_late(GM_ADDR x, GM_ADDR y) {
    auto a = ub<float>(0, 64);
    for (int i = 0; i < (GetBlockIdx() ? 1 : 100000); i++) Duplicate(a, 1.0f, 64);
    ALL; SetAtomicAdd<float>();
    if (GetBlockIdx()) DataCopy(gm<float>(y), a, 64);
    else DataCopy(gm<float>(y), a, 32);
    SetAtomicNone();
}
__simt_vf__ inline void first_of(__ubuf__ int *u, __gm__ int *y, int count) {
    int value = u[threadIdx.x]; // @thread
    y[threadIdx.x] = (int)threadIdx.x < count ? value : 0;
}
__simt_vf__ inline void count_in(__gm__ int *y) { asc_atomic_add(y, 1); } // @count_in
__simt_vf__ inline void add_one(__gm__ float *y) {
    asc_atomic_add(y + threadIdx.x, 1.0f); // @add_one
}
__global__ __vector__ void ones(GM_ADDR y) { asc_vf_call<add_one>(dim3(64), (__gm__ float *)y); }
__simt_vf__ inline void negate(__gm__ float *x, __gm__ float *y) {
    y[threadIdx.x] = -x[threadIdx.x]; // @negate
}
__global__ __vector__ void negated(GM_ADDR x, GM_ADDR y, int count) {
    asc_vf_call<negate>(dim3(count), (__gm__ float *)x, (__gm__ float *)y);
}
__global__ __vector__ void add_first(GM_ADDR x, GM_ADDR y) {
    auto a = ub<float>(0, 8);
    a.SetValue(0, gm<float>(x).GetValue(0)); ALL;
    SetAtomicAdd<float>();
    DataCopy(gm<float>(y), a, 8); // @add_first
    SetAtomicNone();
}
__global__ __vector__ void sign_of(GM_ADDR workspace, GM_ADDR y, int at) {
    auto a = ub<int>(0, 16);
    Duplicate(a, 1, 8); ALL;
    int value = a.GetValue(at); // @sign
    gm<int>(workspace).SetValue(0, value);
    gm<int>(y).SetValue(0, value == -1);
}
__global__ __vector__ void set_bits(GM_ADDR y, int count) {
    for (int i = 0; i < count; i++) y[i / 8] |= 1 << i % 8; // @bits
}
__global__ __vector__ void words(GM_ADDR x, GM_ADDR y) {
    for (int i = 0; i < 4; i++) ((__gm__ int *)y)[i] = ((__gm__ int *)x)[i]; // @words
}
__global__ __vector__ void second_word(GM_ADDR x, GM_ADDR y) {
    int sum = 0;
    for (int i = 0; i < 2; i++) sum += i * (gm<int>(x).GetValue(i) != 0); // @second
    gm<int>(y).SetValue(0, sum);
}
__gm__ int launches;
__global__ __vector__ void count_launches(GM_ADDR flags, GM_ADDR y) {
    gm<int>(y).SetValue(0, ++launches * ((gm<int>(flags).GetValue(0) | 1) & 1));
}
template <class Count> __global__ __vector__ void looping(GM_ADDR tiling) {
    for (Count i = gm<Count>(tiling).GetValue(0); i > 0; i--) Duplicate(ub<float>(0, 8), 1.0f, 8);
}
__global__ __vector__ void counter(GM_ADDR y) { asc_vf_call<count_in>(dim3(64), (__gm__ int *)y); }
"""

kernels = Kernels(DECLARATIONS)
X = np.arange(1, 1025, dtype=np.float32)
FAULTS, CLEAN = {}, []


def pair(name, add, text, fault, twin, mark, severity="error"):
    """`text` has a ? where the fault and its correct twin differ."""
    FAULTS[add(name, text.replace("?", fault))] = (mark, severity)
    CLEAN.append(add(f"{name}_twin", text.replace("?", twin)))


def host(name, text):
    return kernels.add_host(name, text.replace("<>", "<<<1, nullptr, nullptr>>>"))


def program(name, text, *rest):
    text = f"uint8_t *y = fresh(4096); {text}; move(out, y, 256);"
    pair(name, host, text, *rest)


def kernel(name, text, *rest):
    pair(name, kernels.add, text, *rest)


CLEAR = "aclrtMemset(y, 4096, 0, 256);"
program("accumulated", "? add_to<>(in, y)", "", CLEAR, "add_to")
program("after_a_launch", "? add_to<>(in, y)", "nothing<>(y);", "twice<>(in, y, 64);", "add_to")
program("short_memset", "aclrtMemset(y, 4096, 0, ?); add_to<>(in, y)", "64", "256", "add_to")
program(
    "last_byte", "aclrtMemset(y, 4096, 0, ?); add_to<>(in, y)", "255", "256", "add_to", "warning"
)
program("short_copy", "move(y, in, ?); add_to<>(in, y)", "100", "256", "add_to")
program("atomic", "? add_atomically<>(in, y)", "", CLEAR, "atomic")
program("thread_atomic", "move(y + 4, in, 252); ? counter<>(y)", "", CLEAR, "count_in")
program("thread_atomic_absorbed", "? ones<>(y)", "", CLEAR, "add_one")
PADDED = "uint8_t *a = fresh(512), *b = fresh(512); move(a, in, %d); negated<>(a, b, 64);"
for name, given, severity in ("thread_padding", 244, "warning"), ("thread_rows", 128, "error"):
    program(name, PADDED % given + CLEAR + "move(y, b, ?)", "256", str(given), "negate", severity)
program(
    "atomic_padding",
    f"uint8_t *a = fresh(32); aclrtMemset(a, 32, 0, 32); add_first<>(in, a); {CLEAR} move(y, a, ?)",
    "8",
    "4",
    "add_first",
)
program(
    "atomic_tail",
    "aclrtMemset(y, 4096, 0, 256); uint8_t *a = fresh(256); move(a, in, 244);"
    "add_atomically<>(in, a); move(y, a, ?)",
    "256",
    "244",
    "atomic",
)
program(
    "pointer_bits",
    CLEAR + "uint8_t *a = fresh(8); set_bits<>(a, ?); move(y, a, 8)",
    "60",
    "64",
    "bits",
    "warning",
)
program(
    "pointer_holes",
    CLEAR + "uint8_t *a = fresh(16); move(a, in, ?); move(a + 4, in, 12); words<>(a, y)",
    "1",
    "4",
    "words",
    "warning",
)
program("spilled", CLEAR + "sign_of<>(fresh(4), y, ?)", "8", "7", "sign", "warning")
program("second", CLEAR + "second_word<>(?, y)", "fresh(8)", "in", "second")
program("tail", "twice<>(in, y, ?)", "56", "64", "stored", "warning")
program(
    "copied_on",
    "uint8_t *a = fresh(512); move(a + 3, in, ?); move(y, a + 3, 256); add_to<>(in, y)",
    "100",
    "256",
    "add_to",
)
program(
    "two_launches",
    "uint8_t *a = fresh(512), *b = fresh(512); twice<>(in, a, ?); twice<>(a, b, 128);"
    "twice<>(b, y, 64)",
    "32",
    "64",
    "twice",
)

TILE = "auto a = ub<float>(0, 256), b = ub<float>(1024, 256); DataCopy(a, gm<float>(in), 8); ALL;\n"
STORE = "ALL; DataCopy(gm<float>(out), b, 8);"
kernel(
    "scalar",
    TILE + "Duplicate(b, a.GetValue(?), 8); // @scalar\n" + STORE,
    "8",
    "7",
    "scalar",
)
kernel(
    "dequantising_scales",
    TILE + "auto w = ub<int32_t>(2048, 8); Duplicate(w, 3, 8); ALL;\n"
    "AscendDequant(b, w, a[?], DequantParams{1, 8, 8}); // @scales\n" + STORE,
    "8",
    "0",
    "scales",
)
kernel(
    "branch",
    TILE
    + "Duplicate(b, 1.0f, 8); ALL; if (a.GetValue(?) < 0) b.SetValue(0, 2); // @branch\n"
    + STORE,
    "8",
    "7",
    "branch",
)
kernel(
    "one_bit",
    "auto w = ub<uint32_t>(0, 8), b = ub<uint32_t>(32, 8); Duplicate(b, 0u, 8); ALL;\n"
    "w.SetValue(0, w.GetValue(0) | 4); // @bit\n"
    "b.SetValue(0, w.GetValue(0) & ?); ALL; DataCopy(gm<uint32_t>(out), b, 8);",
    "6",
    "4",
    "bit",
)
kernel(
    "threads",
    TILE + "asc_vf_call<first_of>(dim3(32), (__ubuf__ int *)0, (__gm__ int *)out, ?);",
    "9",
    "8",
    "thread",
)
kernel(
    "pointer",
    TILE + "((__gm__ float *)out)[0] = ((__ubuf__ float *)0)[?]; // @pointer",
    "8",
    "7",
    "pointer",
)
kernel(
    "filler",
    "auto a = ub<float>(0, 64), b = ub<float>(256, 64);\n"
    "DataCopyPad(a, gm<float>(in), {1, 20, 0, 0, 0}, {?, 0, 3, 0}); ALL; // @filler\n"
    "Duplicate(b, 0.0f, 8); ALL; ReduceSum(b, a, ub<float>(512, 64), 8);" + STORE,
    "false",
    "true",
    "filler",
)
kernel(
    "sorted_indices",
    "auto a = ub<float>(0, 32), pairs = ub<float>(256, 64); auto order = ub<int>(128, 32);\n"
    "DataCopy(a, gm<float>(in), ?); ArithProgression(order, 0, 1, 32); ALL;\n"
    "Sort32(pairs, a, order.ReinterpretCast<uint32_t>(), 1); ALL; // @sort\n"
    "gm<int>(out).SetValue(0, pairs.ReinterpretCast<int>().GetValue(63));",
    "24",
    "32",
    "sort",
)

BY_POINTER = ("thread", "pointer")


def cases(names):
    return [
        pytest.param(name, marks=[pytest.mark.by_pointer] * name.startswith(BY_POINTER))
        for name in names
    ]


HALO = """
    auto tile = ub<float>(0, 16);
    int64_t first = 12 * GetBlockIdx();
    DataCopy(tile, gm<float>(in)[first], 16); ALL;
    Adds(tile, tile[0], tile.GetValue(?), 12); ALL;
    DataCopyPad(gm<float>(in)[first], tile, {1, 48, 0, 0, 0});
"""
kernels.add("halo_unused", HALO.replace("?", "11"), blocks=4)
kernels.add("halo_used", HALO.replace("?", "12"), blocks=4)
kernels.add(
    "flag_in_halo",
    "auto tile = ub<int>(0, 8); Duplicate(tile, 1, 8); ALL;\n"
    "if (GetBlockIdx()) return DataCopyPad(gm<int>(in)[1], tile, {1, 4, 0, 0, 0});\n"
    "DataCopy(tile, gm<int>(in), 8); ALL; gm<int>(out).SetValue(0, tile.GetValue(1) == 1);",
    blocks=2,
)
kernels.add(
    "two_on_a_line",
    "LocalTensor<float> a(TPosition::VECCALC, 0, 8), b(TPosition::VECCALC, 32, 8);\n"
    "DataCopy(gm<float>(out), b, 8);",
)
host("counted", "uint8_t *flags = fresh(32);" + "count_launches<>(flags, out);" * 3)
host("signed_count", "looping<int><>(fresh(4));")
host("unsigned_count", "looping<unsigned><>(fresh(4));")
host("all_blocks_add", "add_atomically<<<16, nullptr, nullptr>>>(in, fresh(256));")
host("first_block_late", "add_late<<<4, nullptr, nullptr>>>(in, fresh(256));")
host(
    "pooled",
    "uint8_t *pool = fresh(512); move(pool, in, 256); add_to<>(pool, pool + 256);"
    "move(out, pool, 512);",
)
host(
    "shared",
    "auto y = (uint8_t *)cv_device_alloc(512); twice<>(in, y, 64); add_to<>(in, y + 256);",
)
host("untouched", "move(out, fresh(64), 64);")
host(
    "many",
    "uint8_t *y = nullptr; for (int i = 0; i < 10000; i++) y = fresh(256);"
    "add_to<>(in, y); move(out, y, 256);",
)


@pytest.fixture(scope="module")
def built(ascendc):
    return ascendc.build(kernels.source(), "a5")


def depends_on_garbage(built, name):
    outputs = {
        built.run(name, input=X.tobytes(), options=["--check", "none", "--fill", fill]).stdout
        for fill in ("zero", "junk", "nan")
    }
    assert {len(each) for each in outputs} == {BYTES}
    return len(outputs) > 1


def marked(mark, name):
    """In the case's own kernel, if it has the mark."""
    source, mark = kernels.source(), f"// @{mark}\n"
    at = source.find(mark, max(source.find(f" {name}("), 0))
    return source[: at if at >= 0 else source.index(mark)].count("\n") + 1


@pytest.mark.parametrize("name", cases(FAULTS))
@pytest.mark.parametrize("fill", ["junk", "zero"])
def test_garbage_in_a_result_is_found(built, name, fill):
    mark, severity = FAULTS[name]
    assert depends_on_garbage(built, name)
    done = built.run(name, input=X.tobytes(), options=["--fill", fill])
    assert set(done.codes) == {"uninitialised"}, done.stderr
    assert done.status == (severity == "error"), done.stderr
    found = next(each for each in done.findings if each["severity"] == severity)
    assert marked(mark, name) in lines_of(found), done.stderr
    assert found["hint"]


@pytest.mark.parametrize("name", cases(CLEAN))
def test_its_twin_is_silent(built, name):
    assert not depends_on_garbage(built, name)
    done = built.run(name, input=X.tobytes())
    assert (done.status, done.findings) == (0, []), done.stderr


def test_a_replay_leaves_the_first_runs_values(built):
    checked = built.run("threads", input=X.tobytes())
    assert output(checked, np.float32, 8).tolist() == X[:8].tolist()
    assert checked.stdout[32:40] == b"\xd3" * 4 + bytes(4)


def test_the_unwritten_range_is_named(built):
    (found,) = built.run("tail", input=X.tobytes()).findings
    assert "bytes 224..256 " in found["message"]


def test_a_load_that_is_rounded_up_races_only_if_the_extra_bytes_are_used(built):
    assert built.run("halo_unused", input=X.tobytes()).findings == []
    assert built.run("halo_used", input=X.tobytes()).codes == ["race"]
    assert built.run("flag_in_halo", options=["--threads", "1"]).codes == ["race"]


def test_a_buffer_does_not_get_the_name_of_another_on_its_line(built):
    (found,) = built.run("two_on_a_line").findings
    assert "bytes of the buffer of line" in found["message"]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "i4", "i8", "f2", "f4", "f8"])
def test_junk_is_finite_and_far_from_zero(built, dtype):
    values = output(built.run("untouched"), dtype, 8).astype(np.float64)
    assert np.isfinite(values).all()
    assert (abs(values) > 10).all()


def test_tags_are_kept_among_many_allocations(built):
    assert built.run("many", input=X.tobytes()).codes == ["uninitialised"]


@pytest.mark.by_pointer
def test_a_replay_leaves_the_devices_variables_alone(built):
    done = built.run("counted")
    assert (output(done, np.int32, 1)[0], done.findings) == (3, [])


@pytest.mark.parametrize("name", ["signed_count", "unsigned_count"])
def test_junk_as_a_loops_count_ends_before_the_time_limit(built, name):
    done = built.run(name)
    assert "a scalar load depends on bytes of tiling" in done.findings[0]["message"]
    assert ("4000000 steps" in done.stderr) == (name == "unsigned_count")


def test_the_first_block_is_blamed_for_atomics_on_any_threads(built):
    for _ in range(5):
        (found,) = built.run("all_blocks_add", options=["--threads", "4"]).findings
        assert {site["core"] for site in found["sites"]} == {"vector 0"}


def test_atomics_on_two_lines_are_blamed_alike_on_any_threads(built):
    one, many = (built.run("first_block_late", options=["--threads", n]).findings for n in "14")
    assert one == many and one[0]["sites"][1]["core"] == "vector 0"


@pytest.mark.by_pointer  # the garbage gets there through SIMT threads
def test_a_finding_at_a_copy_names_the_programs_chip(built):
    launches = built.run("thread_padding", input=X.tobytes()).launches
    chips = {launch["kernel"]: launch["chip"] for launch in launches}
    assert chips["aclrtMemcpy"] == "a5"


def test_an_allocation_has_the_names_of_all_its_parameters(built):
    (found,) = built.run("pooled").findings
    assert "bytes of x and y (GM)" in found["message"]


def test_memory_that_the_host_shares_keeps_its_tags(built):
    assert "uninitialised" in built.run("shared", input=X.tobytes()).codes


def test_a_pool_does_not_use_up_the_sources(ascendc):
    """Each launch leaves padding from a line of its own, over that of the launch before."""
    many = Kernels()
    stores = "\n".join(f"if (n == {n}) DataCopy(gm<float>(y), a, 16);" for n in range(300))
    many.add_host(
        "pool",
        "for (int n = 0; n < 300; n++) padding<<<1, nullptr, nullptr>>>(out, n);",
        "__global__ __vector__ void padding(GM_ADDR y, int n) { auto a = ub<float>(0, 16);\n"
        f"Duplicate(a, 1.0f, 12); PipeBarrier<PIPE_ALL>();\n{stores} // here\n}}",
    )
    (found,) = ascendc.build(many.source()).run("pool").findings
    assert found["severity"] == "warning"
    assert many.line_of("padding") in lines_of(found)


def test_a_finding_outlives_the_library_of_its_kernel(ascendc):
    library = ascendc.build(
        Kernels().text
        + """__global__ __vector__ void some(GM_ADDR y) {
            Duplicate(ub<float>(0, 8), 1.0f, 4); PipeBarrier<PIPE_ALL>();
            DataCopy(gm<float>(y), ub<float>(0, 8), 8);
        }
        extern "C" void go(uint8_t *y) { some<<<1, nullptr, nullptr>>>(y); }""",
        flags=["-shared", "-fPIC", "-fno-gnu-unique"],
    )
    user = Kernels("#include <dlfcn.h>\n")
    user.add_host(
        "load",
        "void *library = dlopen(argv[2], RTLD_NOW);"
        '((void (*)(uint8_t *))dlsym(library, "go"))(out);'
        "aclrtSynchronizeDevice(); dlclose(library);",
    )
    (found,) = ascendc.build(user.source()).run("load", library.path).findings
    assert found["sites"][0]["file"] == f"{library.path}.asc"


def test_a_store_through_an_unchecked_pointer_is_no_garbage(ascendc):
    unchecked = Kernels()
    unchecked.add(
        "ones",
        "for (int i = 0; i < 8; i++) ((__ubuf__ float *)0)[i] = 1; PipeBarrier<PIPE_ALL>();"
        "DataCopy(gm<float>(out), ub<float>(0, 8), 8);",
    )
    done = ascendc.build(unchecked.source(), flags=["--no-pointer-checks"]).run("ones")
    assert (output(done, np.float32, 8).tolist(), done.findings) == ([1] * 8, [])
