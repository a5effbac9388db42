"""Nothing about a build may hide a kernel, or its accesses, from the checks without a word."""

import platform
import subprocess

import pytest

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
