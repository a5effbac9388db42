"""ACL calls that fail. The codes are those of the vendor's table of errors."""

import re
import subprocess
import sys

import pytest
from harness import Kernels, lines_of, printed

INVALID_PARAM, REPEAT_INITIALIZE, INVALID_FILE = 100000, 100002, 100003
RT_PARAM_INVALID, INVALID_DEVICE, NO_CONTEXT, NO_SUCH_STREAM = 107000, 107001, 107002, 107003
NO_TIME, INVALID_HANDLE, NOT_SUPPORTED, NO_MEMORY = 107006, 107017, 207000, 207001
NO_RECORD, UNJOINED, GRAPH_CAPTURED, STREAM_CAPTURED = 107024, 107025, 107026, 107027
EVENT_CAPTURED, NOT_CAPTURED, WRONG_MODE, DEFAULT_STREAM = 107028, 107029, 107030, 107031
OTHER_CAPTURE, UNMATCHED, WRONG_THREAD, BLOCKS = 107032, 107036, 107038, 107041
CUBE_EXCEPTION, VECTOR_EXCEPTION, INVALIDATED = 507015, 507035, 507903

DECLARATIONS = """
#include <thread>
#define HUGE ACL_MEM_MALLOC_HUGE_FIRST
#define TO_DEVICE ACL_MEMCPY_HOST_TO_DEVICE
#define GLOBAL ACL_MODEL_RI_CAPTURE_MODE_GLOBAL
#define LOCAL ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL
#define RELAXED ACL_MODEL_RI_CAPTURE_MODE_RELAXED
#define ON_THREAD(call) ({ int code; std::thread([&] { code = call; }).join(); code; })
static void *p, *pinned, *s, *t, *e, *g;
static float ms;
static void prepare() {
    aclrtCreateStream(&s), aclrtCreateStream(&t), aclrtCreateEvent(&e);
    aclrtMallocHost(&pinned, 64);
}
static void begin(aclmdlRICaptureMode mode = GLOBAL) { aclmdlRICaptureBegin(s, mode); }
static void join() { aclrtRecordEvent(e, s), aclrtStreamWaitEvent(t, e); }
static void relax() {
    aclmdlRICaptureMode mode = RELAXED;
    aclmdlRICaptureThreadExchangeMode(&mode);
}
"""

COPY = "aclrtMemcpy(in, 8, host, 8, TO_DEVICE)"
COPY_ON = "aclrtMemcpyAsync(in, 8, host, 8, TO_DEVICE, %s)"

# What comes before the call, the call, its code, and some words of the finding.
ERRORS = {
    "before_start": ("", "aclrtMemset(out - 64, 64, 0, 64)", RT_PARAM_INVALID, "offset -64"),
    "past_end": ("", "aclrtMemset(out + 66000, 8, 0, 8)", RT_PARAM_INVALID, "offset 66000"),
    "no_device": ("aclrtResetDevice(0);", "aclrtCreateStream(&p)", NO_CONTEXT, "aclrtSetDevice"),
    "null": ("", "aclrtMalloc(nullptr, 8, HUGE)", INVALID_PARAM, "argument is a null"),
    "freed": ("aclrtMalloc(&p, 8, HUGE); aclrtFree(p);", "aclrtFree(p)", RT_PARAM_INVALID, "freed"),
    "inside": ("", "aclrtFree(in + 32)", RT_PARAM_INVALID, "32 bytes into"),
    "no_room": ("", "aclrtMemcpy(in, 4, host, 8, TO_DEVICE)", RT_PARAM_INVALID, "destMax"),
    "overrun": (
        "aclrtMalloc(&p, 64, HUGE);",
        "aclrtMemcpy(p, 65, host, 65, TO_DEVICE)",
        RT_PARAM_INVALID,
        "overruns its allocation",
    ),
    "pinned_overrun": ("", "aclrtMemset(pinned, 65, 0, 65)", RT_PARAM_INVALID, "of host memory"),
    "unmapped": ("", "aclrtMemcpy(in, 8, (void *)64, 8, TO_DEVICE)", RT_PARAM_INVALID, "not in"),
    "queued_on_host": (
        "",
        "aclrtMemcpyAsync(pinned, 8, host, 8, ACL_MEMCPY_HOST_TO_HOST, s)",
        NOT_SUPPORTED,
        "host to host",
    ),
    "rows_on_device": (
        "",
        "aclrtMemcpy2d(out, 8, in, 8, 4, 2, ACL_MEMCPY_DEVICE_TO_DEVICE)",
        INVALID_PARAM,
        "aclrtMemcpy2dAsync",
    ),
    "narrow": ("", "aclrtMemcpy2d(in, 3, host, 8, 4, 2, TO_DEVICE)", RT_PARAM_INVALID, "dpitch"),
    "vast_pitch": (
        "",
        "aclrtMemcpy2d(in, size_t(1) << 63, host, 8, 4, 3, TO_DEVICE)",
        RT_PARAM_INVALID,
        "overruns",
    ),
    "wide": (
        "",
        "aclrtMemcpy2dAsync(in, 5000001, host, 5000001, 5000001, 1, TO_DEVICE, s)",
        RT_PARAM_INVALID,
        "at most",
    ),
    "ended": ("aclrtDestroyStream(s);", "aclrtSynchronizeStream(s)", NO_SUCH_STREAM, "destroyed"),
    "swapped": ("", "aclrtRecordEvent(s, e)", NO_SUCH_STREAM, "not that of any stream"),
    "not_an_event": ("", "aclrtSynchronizeEvent(in)", INVALID_HANDLE, "any event"),
    "holds_none": (
        "aclrtCreateEventWithFlag(&e, ACL_EVENT_TIME_LINE); aclrtRecordEvent(e, s);",
        "aclrtStreamWaitEvent(t, e)",
        RT_PARAM_INVALID,
        "ACL_EVENT_SYNC",
    ),
    "no_reset": (
        "aclrtCreateEventExWithFlag(&e, ACL_EVENT_SYNC);",
        "aclrtResetEvent(e, s)",
        RT_PARAM_INVALID,
        "cannot be reset",
    ),
    "never_recorded": ("", "aclrtEventElapsedTime(&ms, e, e)", NO_TIME, "not recorded"),
    "not_reached": (
        "aclrtRecordEvent(e, s);",
        "aclrtEventElapsedTime(&ms, e, e)",
        NO_TIME,
        "reach",
    ),
    "not_a_binary": ("", 'aclrtBinaryLoadFromFile("x.o", nullptr, &p)', INVALID_FILE, "x.o"),
    "capture_default": ("", "aclmdlRICaptureBegin(nullptr, GLOBAL)", DEFAULT_STREAM, "default"),
    "use_default": ("begin();", "aclrtRecordEvent(e, nullptr)", DEFAULT_STREAM, "default"),
    "begin_twice": ("begin();", "aclmdlRICaptureBegin(s, GLOBAL)", STREAM_CAPTURED, "captured"),
    "never_begun": ("", "aclmdlRICaptureEnd(s, &g)", NOT_CAPTURED, "not being captured"),
    "wait_in_capture": (
        "begin(RELAXED);",
        "aclrtSynchronizeStream(s)",
        STREAM_CAPTURED,
        "captured",
    ),
    "wait_for_captured": ("begin(); join();", "aclrtSynchronizeEvent(e)", EVENT_CAPTURED, "graph"),
    "copy_in_capture": ("begin();", COPY, WRONG_MODE, "RELAXED"),
    "copy_on_own_thread": ("begin(LOCAL);", COPY, WRONG_MODE, "RELAXED"),
    "copy_on_other_thread": ("begin();", f"ON_THREAD({COPY})", WRONG_MODE, "RELAXED"),
    "pageable_beside": ("begin();", COPY_ON % "t", BLOCKS, "aclrtMallocHost"),
    "pageable_captured": ("begin(RELAXED);", COPY_ON % "s", RT_PARAM_INVALID, "aclrtMallocHost"),
    "outside_event": (
        "aclrtRecordEvent(e, t); begin();",
        "aclrtStreamWaitEvent(s, e)",
        NO_RECORD,
        "not recorded in the capture",
    ),
    "two_captures": (
        "begin(); aclmdlRICaptureBegin(t, GLOBAL); aclrtRecordEvent(e, s);",
        "aclrtStreamWaitEvent(t, e)",
        OTHER_CAPTURE,
        "another capture",
    ),
    "unjoined": ("begin(); join();", "aclmdlRICaptureEnd(s, &g)", UNJOINED, "joined back"),
    "end_on_branch": ("begin(); join();", "aclmdlRICaptureEnd(t, &g)", UNMATCHED, "only joined"),
    "end_on_thread": ("begin();", "ON_THREAD(aclmdlRICaptureEnd(s, &g))", WRONG_THREAD, "thread"),
    "run_too_soon": (
        "begin(); aclmdlRICaptureGetInfo(s, nullptr, &g);",
        "aclmdlRIExecuteAsync(g, t)",
        GRAPH_CAPTURED,
        "aclmdlRICaptureEnd",
    ),
}

WARNINGS = {
    "twice": ("", "aclInit(nullptr)", REPEAT_INITIALIZE, "called before"),
    "no_file": ("", 'aclInit("absent.json")', INVALID_FILE, "absent.json"),
    "second_device": ("", "aclrtSetDevice(1)", INVALID_DEVICE, "no device 1"),
    "empty": ("", "aclrtMalloc(&p, 0, HUGE)", INVALID_PARAM, "size is 0"),
    "free_null": ("", "aclrtFree(nullptr)", INVALID_PARAM, "null"),
    "wrong_side": ("", "aclrtFreeHost(in)", RT_PARAM_INVALID, "use aclrtFree"),
    "opposite": ("", "aclrtMemcpy(out, 4, host, 4, ACL_MEMCPY_DEVICE_TO_HOST)", 0, "opposite"),
    "end_twice": ("aclrtDestroyStream(s);", "aclrtDestroyStream(s)", NO_SUCH_STREAM, "destroyed"),
    "wait_beside_capture": ("begin();", "aclrtSynchronizeStream(t)", 0, "no wait"),
}

# The call is no mistake.
SILENT = {
    "vast": ("", "aclrtMalloc(&p, size_t(-1), HUGE)", NO_MEMORY),
    "ask_for_device": ("aclrtResetDevice(0);", "aclrtGetCurrentContext(&p)", NO_CONTEXT),
    "copy_nothing": ("", "aclrtMemcpy(in, 0, nullptr, 0, TO_DEVICE)", 0),
    "copy_when_relaxed": ("begin(RELAXED);", COPY, 0),
    "copy_on_relaxed_thread": ("begin(); relax();", COPY, 0),
    "copy_beside_local": ("begin(LOCAL);", f"ON_THREAD({COPY})", 0),
    "end_when_relaxed": ("begin(RELAXED);", "ON_THREAD(aclmdlRICaptureEnd(s, &g))", 0),
    "wait_for_new_event": (
        "aclrtCreateEventExWithFlag(&e, ACL_EVENT_SYNC);",
        "aclrtStreamWaitEvent(s, e)",
        0,
    ),
}

OTHERS = {
    "invalidated": (f"begin(); {COPY};", "aclmdlRICaptureEnd(s, &g)"),
    "held": ("", "aclrtStreamWaitEvent(s, e)"),
    "failed_vector": ("trap<<<1, nullptr, nullptr>>>(in, out);", "aclrtSynchronizeDevice()"),
    "failed_cube": ("cube_trap<<<1, nullptr, s>>>(in, out);", "aclrtSynchronizeStream(s)"),
    "launch_on_ended": ("aclrtDestroyStream(s);", "(trap<<<1, nullptr, s>>>(in, out), 0)"),
}

KERNELS = Kernels(DECLARATIONS)
KERNELS.add("trap", "Trap();")
KERNELS.add("cube_trap", "Trap();", "__cube__")
for name, (before, call, *_) in (ERRORS | WARNINGS | SILENT | OTHERS).items():
    KERNELS.add_host(name, f'prepare(); {before}\nstd::printf("%d", {call}); // {name}\nreturn 0;')
KERNELS.add_host(
    "rows",
    """aclrtEvent end;
    prepare();
    aclrtCreateEvent(&end);
    aclrtRecordEvent(e, s);
    aclrtMemsetAsync(out, 8, '.', 8, s);
    aclrtMemcpy2dAsync(out, 3, in, 4, 2, 3, ACL_MEMCPY_DEVICE_TO_DEVICE, s);
    aclrtRecordEvent(end, s);
    aclrtSynchronizeEvent(end);
    ms = -1;
    aclrtEventElapsedTime(&ms, e, end);
    std::printf("%d", ms >= 0);""",
)
KERNELS.add_host(
    "two_streams",
    """prepare();
    trap<<<1, nullptr, s>>>(in, out);
    for (aclrtStream each : {t, s, s}) std::printf("%d ", aclrtSynchronizeStream(each));""",
)


def line_of(name):
    source = KERNELS.source()
    return source[: source.index(f"// {name}\n")].count("\n") + 1


@pytest.fixture(scope="module")
def program(ascendc):
    return ascendc.build(KERNELS.source())


@pytest.mark.parametrize("name", ERRORS | WARNINGS)
def test_a_mistaken_call_gives_its_code_and_is_a_finding(program, name):
    *_, code, words = (ERRORS | WARNINGS)[name]
    done = program.run(name)
    assert (done.status, int(done.stdout)) == (name in ERRORS, code)
    (finding,) = done.findings
    assert finding["code"] == "failed-call" and lines_of(finding) == [line_of(name)]
    assert finding["severity"] == ("error" if name in ERRORS else "warning")
    assert finding["hint"] and words in finding["message"] + finding["hint"]


@pytest.mark.parametrize("name", SILENT)
def test_a_call_that_is_no_mistake_is_no_finding(program, name):
    done = program.run(name)
    assert (done.status, int(done.stdout), done.findings) == (0, SILENT[name][2], [])


def test_a_refusal_invalidates_the_capture(program):
    done = program.run("invalidated")
    assert (int(done.stdout), done.codes) == (INVALIDATED, ["failed-call"] * 2)


def test_a_wait_for_a_later_record_is_unsupported(program):
    done = program.run("held")
    assert (done.status, done.codes) == (2, ["unsupported"])


def test_a_launch_on_a_destroyed_stream_does_not_run(program):
    (finding,) = program.run("launch_on_ended").findings
    assert finding["code"] == "failed-call" and lines_of(finding) == [line_of("launch_on_ended")]


@pytest.mark.parametrize(
    "name, code", [("failed_vector", VECTOR_EXCEPTION), ("failed_cube", CUBE_EXCEPTION)]
)
def test_a_kernels_failure_shows_at_the_wait(program, name, code):
    done = program.run(name)
    assert (int(done.stdout), done.codes) == (code, ["assertion"])


def test_a_failure_stays_on_its_stream(program):
    assert printed(program.run("two_streams")) == f"0 {VECTOR_EXCEPTION} 0 "


def test_work_on_a_stream(program):
    done = program.run("rows", input=b"abcdefghijkl")
    assert (done.status, done.stdout[:10]) == (0, b"1ab.ef.ij\0")


@pytest.fixture(scope="module")
def toolkit(build):
    (header,) = build.glob("lib*/**/include/acl/acl_rt.h")
    return header.parents[2]


def test_each_call_has_a_macro_for_its_line(root):
    folder = root / "frontends/ascendc/include/acl"
    declared = re.findall(r"CV_ACL_ aclError (\w+)\(", (folder / "acl_rt.h").read_text())
    macros = re.findall(
        r"#define (\w+)\(.*?CV_ACL_AT_\(\1\)", (folder / "cubevec_sites.h").read_text(), re.S
    )
    assert len(declared) > 50 and sorted(macros) == sorted(declared)


PLAIN = """#include "acl/acl.h"
int main(void) {
    aclError (*by_address)(void *) = aclrtFree;
    aclrtSetDevice(
        aclrtFree(NULL));
    by_address(NULL);
}
"""


@pytest.mark.parametrize("command", ["gcc -xc", "g++ -xc++", "clang -xc", "clang++ -xc++"])
def test_a_plain_compiler_gives_the_lines(toolkit, tmp_path, sanitizers, command):
    if sanitizers:
        pytest.skip("the program would need the sanitizers' runtime")
    (tmp_path / "plain").write_text(PLAIN)
    flags = f"-Wall -Wextra -Wpedantic -Werror -I{toolkit}/include -L{toolkit}/lib64 -lascendcl"
    subprocess.run(
        f"{command} plain {flags} -Wl,-rpath,{toolkit}/lib64 -o program".split(),
        cwd=tmp_path,
        check=True,
    )
    done = subprocess.run(["./program"], cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r"\]: (\w+) fails", done.stderr) == [
        "aclrtFree",
        "aclrtSetDevice",
        "aclrtFree",
    ]
    inner, outer = re.findall(r"--> plain:(\d)", done.stderr)
    assert inner == "5" and outer in "45"  # compilers differ on the line of a macro


def test_a_call_through_ctypes_is_a_finding_with_no_line(toolkit, sanitizers):
    if sanitizers:
        pytest.skip("the program would need the sanitizers' runtime")
    script = f"import ctypes; print(ctypes.CDLL('{toolkit}/lib64/libascendcl.so').aclrtFree(None))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert int(done.stdout) == INVALID_PARAM
    assert "warning[failed-call]: aclrtFree" in done.stderr and "-->" not in done.stderr
