"""Projects that are written for the vendor's toolkit, built and run under `cubevec run --`."""

import json
import os
import shutil
import subprocess

import pytest

KERNEL = """\
#include "kernel_operator.h"
#include "shape.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void scale(GM_ADDR x, Shape shape, float by) {
    GlobalTensor<float> gm;
    gm.SetGlobalBuffer((__gm__ float *)x + GetBlockIdx() * shape.tile);
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, shape.tile * sizeof(float));
    LocalTensor<float> tile = buffer.Get<float>();
    DataCopy(tile, gm, shape.tile);
    if (by > 0) PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, by * FACTOR, shape.tile);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm, tile, shape.tile);
}
"""
HOST = """\
#include "acl/acl.h"
#include "shape.h"
#include <cstdio>
#include <cstdlib>
%(declarations)s
int main(int argc, char **argv) {
    float values[16], by = atof(argv[1]);
    for (int i = 0; i < 16; i++) values[i] = i;
    Shape shape = {8};
    void *x;
    aclrtStream stream;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc(&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    %(launch)s
    if (argc == 2) aclrtSynchronizeStream(stream);
    aclrtMemcpy(values, sizeof values, x, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%%g %%g\\n", values[1], values[15]);
    aclrtFree(x);
}
"""
DEBUG_HOST = """\
#include "shape.h"
#include "tikicpulib.h"
#include <cstdio>
extern "C" __global__ __aicore__ void scale(GM_ADDR x, Shape shape, float by);
int main(int, char **argv) {
    float *values = (float *)AscendC::GmAlloc(16 * sizeof(float));
    for (int i = 0; i < 16; i++) values[i] = i;
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(scale, 2, (uint8_t *)values, Shape{8}, atof(argv[1]));
    printf("%g %g\\n", values[1], values[15]);
    AscendC::GmFree(values);
}
"""
LIBRARY = """
    project(demo CXX)
    set(SOC_VERSION Ascend910B1)
    include("$ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
    %s
    ascendc_compile_definitions(kernels PRIVATE FACTOR=2)
    add_executable(demo main.cpp)
    target_link_libraries(demo PRIVATE host_intf_pub %s)"""
LAUNCHER = HOST % {
    "declarations": '#include "aclrtlaunch_scale.h"',
    "launch": "ACLRT_LAUNCH_KERNEL(scale)(2, stream, x, &shape, by);",
}
PROJECTS = {
    "language": (
        """
        find_package(ASC REQUIRED)
        project(demo LANGUAGES ASC CXX)
        add_executable(demo main.asc)
        target_compile_definitions(demo PRIVATE FACTOR=2)
        target_link_libraries(demo PRIVATE tiling_api platform)
        target_compile_options(demo PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-3510>)""",
        HOST
        % {
            "declarations": '#include "kernel.cpp"',
            "launch": "scale<<<2, nullptr, stream>>>((uint8_t *)x, shape, by);",
        },
    ),
    "shared": (LIBRARY % ("ascendc_library(kernels SHARED kernel.cpp)", "kernels"), LAUNCHER),
    "static": (LIBRARY % ("ascendc_library(kernels STATIC kernel.cpp)", "kernels"), LAUNCHER),
    "binary": (
        LIBRARY % ("ascendc_fatbin_library(kernels kernel.cpp)", ""),
        HOST
        % {
            "declarations": "",
            "launch": """aclrtBinHandle binary;
            aclrtFuncHandle function;
            aclrtArgsHandle list;
            aclrtParamHandle one;
            aclrtBinaryLoadFromFile("build/fatbin/kernels/kernels.o", nullptr, &binary);
            aclrtBinaryGetFunction(binary, "scale", &function);
            aclrtKernelArgsInit(function, &list);
            aclrtKernelArgsAppend(list, &x, sizeof x, &one);
            aclrtKernelArgsAppend(list, &shape, sizeof shape, &one);
            aclrtKernelArgsAppend(list, &by, sizeof by, &one);
            aclrtKernelArgsFinalize(list);
            aclrtLaunchKernelWithConfig(function, 2, stream, nullptr, list, nullptr);""",
        },
    ),
    "debug": (
        """
        project(demo CXX)
        find_package(tikicpulib REQUIRED)
        add_executable(demo main.cpp kernel.cpp)
        target_compile_definitions(demo PRIVATE FACTOR=2)
        target_link_libraries(demo PRIVATE tikicpulib::Ascend910B1)""",
        DEBUG_HOST,
    ),
}


@pytest.fixture
def script(cubevec, tmp_path, sanitizers):
    folder = tmp_path / "my project"
    folder.mkdir()
    flags = " ".join(f"-fsanitize={name}" for name in sanitizers)

    def script(text, files=()):
        for name, content in dict(files).items():
            (folder / name).write_text(content)
        done = subprocess.run(
            [cubevec, "run", "--json", "report.json", "--", "bash", "-ec", text],
            cwd=folder,
            env=os.environ | {"CXXFLAGS": flags},
            capture_output=True,
            text=True,
        )
        done.launches = json.loads((folder / "report.json").read_text())["launches"]
        return done

    return script


def files_of(name):
    lists, host = PROJECTS[name]
    return {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)" + lists,
        "shape.h": "#pragma once\nstruct Shape { unsigned tile; };\n",
        "kernel.cpp": KERNEL,
        "main.asc" if name == "language" else "main.cpp": host,
    }


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_builds_runs_and_is_checked(script, name):
    generator = "-G Ninja" if name == "static" and shutil.which("ninja") else ""
    done = script(
        f'source "$ASCEND_HOME_PATH/bin/setenv.bash"; cmake {generator} -B build >&2\n'
        "cmake --build build -j >&2; build/demo 3",
        files_of(name),
    )
    assert ("pointers are not checked" in done.stderr) == (name == "debug")
    assert (done.returncode, done.stdout) == (0, "6 90\n"), done.stderr
    assert [launch["findings"] for launch in done.launches] == [[]]

    done = script("build/demo -3 || true")
    assert done.returncode == 1
    (finding,) = done.launches[0]["findings"]
    assert finding["code"] == "race"
    assert {site["line"] for site in finding["sites"]} == {11, 13}
    assert all(site["file"].endswith("kernel.cpp") for site in finding["sites"])

    if name != "debug":  # which has no streams
        (finding,) = script("build/demo 3 no-wait").launches[1]["findings"]
        copy, launch = (PROJECTS[name][1].split("\n")[s["line"] - 1] for s in finding["sites"][:2])
        assert "DEVICE_TO_HOST" in copy and ", stream" in launch


def test_a_chip_that_is_not_modelled_stops_the_build(script):
    files = files_of("shared")
    files["CMakeLists.txt"] = files["CMakeLists.txt"].replace("Ascend910B1", "Ascend310P3")
    done = script("cmake -B build", files)
    assert done.returncode != 0
    assert 'SOC_VERSION is "Ascend310P3"' in done.stderr


def test_the_compiler_and_the_profiler_by_their_names(script):
    done = script(
        "bisheng --npu-arch=dav-2201 -DFACTOR=1 main.asc -o demo\n"
        "msprof op --application='./demo 2'; msprof op simulator --output=x ./demo 4",
        files_of("language"),
    )
    assert (done.returncode, done.stdout) == (0, "2 30\n4 60\n"), done.stderr
    assert done.stderr.count("writes none of the vendor's profile files") == 2
