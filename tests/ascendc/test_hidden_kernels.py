"""Nothing about a build may hide a kernel, or its accesses, from the checks without a word."""

import os
import platform
import subprocess
import sys

import pytest
from harness import Kernels

RACING = """\
#include "acl/acl.h"
__global__ __vector__ void store(GM_ADDR x) { ((__gm__ int *)x)[0] = block_idx; }
int main() {
    void *x;
    aclInit(nullptr), aclrtSetDevice(0), aclrtMalloc(&x, 256, ACL_MEM_MALLOC_HUGE_FIRST);
    store<<<4, nullptr, nullptr>>>((uint8_t *)x);
    aclrtSynchronizeDevice(), aclrtFree(x);
}
"""
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="an option for x86-64")


@pytest.mark.parametrize(
    "flags",
    [
        "-g -flto",
        "-g -g0",
        "-g -gsplit-dwarf -fno-asynchronous-unwind-tables",
        "-gno-column-info -fno-plt -fPIC",
        "-g -ffile-prefix-map=/=/elsewhere/",
        pytest.param("-masm=intel", marks=on_x86),
    ],
)
@pytest.mark.by_pointer
def test_a_race_through_a_pointer_is_found(ascendc, compiler, flags):
    done = ascendc.build(RACING, flags=["-O2", *flags.split()], compiler=compiler).run()
    assert done.status == 1 and "race" in done.codes


@pytest.mark.parametrize("sanitizer", ["address", "undefined"])
@pytest.mark.by_pointer
def test_beside_a_sanitizer(ascendc, sanitizer):
    status, said, path = ascendc.cc(RACING, "a2", [f"-fsanitize={sanitizer}"], "g++")
    assert status == 0 and ("is left out" in said) == (sanitizer == "address")
    done = subprocess.run(
        path, capture_output=True, text=True, env={"ASAN_OPTIONS": "detect_leaks=0"}
    )
    assert "error[race]" in done.stderr


@pytest.mark.by_pointer
def test_by_way_of_assembly(cubevec, tmp_path):
    (tmp_path / "k.asc").write_text(RACING)
    script = "bisheng -S k.asc && bisheng k.s && ./a.out"
    done = subprocess.run([cubevec, "run", "--", "sh", "-c", script], cwd=tmp_path)
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("-P", "line numbers"), pytest.param("-mcmodel=large", "--no-pointer-checks", marks=on_x86)],
)
@pytest.mark.by_pointer
def test_what_cannot_be_checked_is_refused(ascendc, flag, cause):
    status, said, _ = ascendc.cc(RACING, "a2", [flag], "g++")
    assert status == 2 and cause in said


USES = [
    "y.SetValue(0, f[0])",
    "Muls(b, b, f[0], 64)",
    "Duplicate(b.ReinterpretCast<half>(), h[0], 64)",
    "y(0) += f[0]",
    'printf("%f", f[0])',
    "((half *)out)[0] = h[0] + h[1]",
    "((half *)out)[0] = -h[0]",
    "((float *)out)[0] = h[0]",
    "h[0] += 1",
]


@pytest.mark.by_pointer
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_element_that_goes_straight_into_a_call_is_checked(ascendc, compiler, level):
    kernels = Kernels()
    for number, use in enumerate(USES):
        body = f"""auto a = ub<float>(0, 64), b = ub<float>(256, 64); auto y = gm<float>(out);
            float *f = (float *)a.GetPhyAddr(); half *h = (half *)f;
            DataCopy(a, gm<float>(in), 64);
            {use}; // here"""
        kernels.add(f"use{number}", body)
    program = ascendc.build(kernels.source(), flags=[level, "-w"], compiler=compiler)
    for number, use in enumerate(USES):
        done = program.run(f"use{number}")
        races = [finding for finding in done.findings if finding["code"] == "race"]
        assert done.status == 1 and races, use
        assert races[0]["sites"][0]["pipe"] == "S", use


def test_a_function_of_the_users_may_be_named_like_one_of_simt(ascendc):
    source = """struct Own { static float sqrtf(float x) { return x + 1; } };
        #include "simt_api/asc_simt.h"
        namespace own { float powf(float, float) { return 7; } }
        __global__ __vector__ void k() {
            using own::powf;
            printf("%g %g %g", Own::sqrtf(4), powf(2, 2), std::fmaxf(2, 3));
        }
        int main() { k<<<1, nullptr, nullptr>>>(); }"""
    assert ascendc.build(source, chip="a5").run().stdout == b"5 7 3"


def test_the_pytest_plugin_sees_a_compiled_launch(ascendc, with_plugin, tmp_path, sanitizers):
    if sanitizers:
        pytest.skip("Python is not built with them")
    library = ascendc.build(RACING, flags=["-shared", "-fPIC"]).path
    (tmp_path / "test_it.py").write_text(
        f"import ctypes\ndef test_racing(): ctypes.CDLL('{library}').main()\ndef test_other(): pass"
    )
    command, variables = [sys.executable, "-m", "pytest"], os.environ | with_plugin
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert "1 failed, 1 passed" in done.stdout and "error[race]" in done.stdout


LIBRARY = """\
#include "kernel_operator.h"
struct Own { __aicore__ __attribute__((noinline)) int number() { return NUMBER; } };
template <class T> __aicore__ __attribute__((noinline)) T number() { return Own().number(); }
__aicore__ inline void show(const char *name) { AscendC::printf("%s %d\\n", name, number<int>()); }
extern "C" __global__ __vector__ void hypot() { show(__func__); }
extern "C" { __global__ __vector__ void memmove() { show(__func__); } }
extern "C" __global__ __vector__ void same() { show(__func__); }
void START() {
    hypot<<<1, nullptr, nullptr>>>(), memmove<<<1, nullptr, nullptr>>>();
    same<<<1, nullptr, nullptr>>>();
}
"""
HOST = """\
extern "C" __global__ __vector__ void hypot();
void first(), second();
int main() { first(), second(), hypot<<<1, nullptr, nullptr>>>(); }
"""


def test_kernels_that_are_named_like_other_functions(ascendc, compiler):
    libraries = [
        ascendc.build(
            LIBRARY,
            flags=["-shared", "-fPIC", "-Wall", "-Werror", f"-DNUMBER={number}", f"-DSTART={name}"],
            compiler=compiler,
        ).path
        for number, name in enumerate(["first", "second"])
    ]
    done = ascendc.build(HOST, flags=libraries, compiler=compiler).run()
    shown = [f"{name} {number}" for number in (0, 1) for name in ("hypot", "memmove", "same")]
    assert (done.status, done.stdout.decode().splitlines()) == (0, [*shown, "hypot 0"])


def test_a_launch_of_a_function_that_is_no_kernel_is_an_error(ascendc):
    done = ascendc.build("void plain() {}\nint main() { plain<<<1, nullptr, nullptr>>>(); }").run()
    (finding,) = done.findings
    assert done.status == 1 and "is not a kernel" in finding["message"]
    assert finding["sites"][0]["line"] == 2
