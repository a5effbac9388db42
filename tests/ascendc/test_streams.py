"""What test_host_programs.py does not see: a finding's words, graphs' arguments, and costs."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output, printed

DECLARATIONS = """
#include <cstdlib>
#include <ctime>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#define UP ACL_MEMCPY_HOST_TO_DEVICE
#define DOWN ACL_MEMCPY_DEVICE_TO_HOST
#define GLOBAL ACL_MODEL_RI_CAPTURE_MODE_GLOBAL
struct Wide { int values[64]; };
__global__ __vector__ void put(GM_ADDR y, int value) {
    Duplicate(ub<int>(0, 8), value, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm<int>(y)[GetBlockIdx() * 8], ub<int>(0, 8), 8); // stores
}
__global__ __vector__ void put_last(GM_ADDR y, Wide wide) {
    gm<int>(y).SetValue(0, wide.values[63]);
}
static void *s, *t, *e, *g;
static int *pinned;
static void prepare() {
    aclrtCreateStream(&s), aclrtCreateStream(&t), aclrtCreateEvent(&e);
    aclrtMallocHost((void **)&pinned, 64);
    pinned[0] = 5;
}
static uint8_t *fresh(size_t bytes) {
    void *start;
    aclrtMalloc(&start, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    return (uint8_t *)start;
}
"""

# Each is a fault, and with `mended` its twin.
FAULTS = {
    "no_wait": """put<<<1, nullptr, s>>>(out, 1); // earlier
        if (mended) aclrtSynchronizeStream(s);
        aclrtMemcpy(host, 4, out + 28, 4, DOWN); // later""",
    "no_event": """put<<<2, nullptr, s>>>(out, 1); // earlier
        aclrtRecordEvent(e, s);
        if (mended) aclrtStreamWaitEvent(t, e);
        put<<<1, nullptr, t>>>(out + 32, 2); // later""",
    "default_stream": """put<<<1, nullptr, nullptr>>>(out, 1); // earlier
        put<<<1, nullptr, mended ? nullptr : s>>>(out, 2); // later""",
    "other_context": """aclrtContext own, other;
        aclrtGetCurrentContext(&own);
        put<<<1, nullptr, s>>>(out, 1); // earlier
        if (!mended) aclrtCreateContext(&other, 0);
        aclrtSynchronizeDevice();
        aclrtMemset(out, 4, 0, 4); // later
        aclrtSetCurrentContext(own);""",
    "freed": """uint8_t *y = fresh(32);
        put<<<1, nullptr, s>>>(y, 1); // earlier
        if (mended) std::thread([] { aclrtSynchronizeStream(s); }).join();
        aclrtFree(y); // later""",
    "freed_on_host": """aclrtMemcpyAsync(out, 4, pinned, 4, UP, s); // earlier
        if (mended) aclrtDestroyStream(s);
        aclrtFreeHost(pinned); // later""",
    "no_wait_for_graph": """aclmdlRICaptureBegin(s, GLOBAL);
        put<<<1, nullptr, s>>>(out, 1); // earlier
        aclmdlRICaptureEnd(s, &g);
        aclmdlRIExecuteAsync(g, t); // replay
        aclrtSynchronizeStream(mended ? t : s);
        aclrtMemcpy(host, 4, out, 4, DOWN); // later""",
    "one_buffer_in_graph": """aclmdlRICaptureBegin(s, GLOBAL);
        aclrtMemcpyAsync(out, 4, pinned, 4, UP, s); // earlier
        pinned[mended] = 6;
        aclrtMemcpyAsync(out + 4, 4, pinned + mended, 4, UP, s); // later
        aclmdlRICaptureEnd(s, &g);""",
    "graph_outlives_memory": """uint8_t *y = fresh(32);
        aclmdlRICaptureBegin(s, GLOBAL);
        put<<<1, nullptr, s>>>(y, 1); // earlier
        aclmdlRICaptureEnd(s, &g);
        if (!mended) aclrtFree(y), fresh(32);
        aclmdlRIExecuteAsync(g, s); // later""",
}

CASES = {
    "equal_stores": """int blocks = atoi(argv[2]);
        put<<<blocks, nullptr, s>>>(out, 1);
        put<<<blocks, nullptr, t>>>(out, atoi(argv[3]));""",
    "changed": """aclrtMemcpyAsync(out, 4, pinned, 4, UP, s); // earlier
        pinned[atoi(argv[2])] = 6;
        aclrtSynchronizeStream(s); // later""",
    "read_too_soon": """aclrtMemcpyAsync(pinned, 4, out, 4, DOWN, s);
        std::printf("%d ", *(volatile int *)pinned);
        aclrtSynchronizeStream(s);
        std::printf("%d", *pinned);""",
    "stale_pointer": """uint8_t *y = fresh(1 << 20);
        aclrtFree(y), fresh(atoi(argv[2]));
        put<<<1, nullptr, s>>>(y + atoi(argv[3]), 1);""",
    "stale_copy": """uint8_t *y = fresh(64);
        void *newer;
        aclrtFree(y), aclrtFreeHost(pinned);
        fresh(64), aclrtMallocHost(&newer, 64);
        std::printf("%d ", aclrtMemcpy(host, 4, y, 4, DOWN));
        std::printf("%d ", aclrtMemset(y, 4, 0, 4));
        std::printf("%d", aclrtMemcpyAsync(out, 4, pinned, 4, UP, s));""",
    "no_blocks": "put<<<0, nullptr, s>>>(out, 1); // later",
    "polled": """int *flag;
        aclrtMallocHost((void **)&flag, 8);
        flag[0] = flag[1] = -1;
        aclrtMemcpyAsync(in, 8, flag, 8, UP, s);
        aclrtMemcpyAsync(flag, 4, out, 4, DOWN, s);
        flag[1] += atoi(argv[2]);
        while (*(volatile int *)flag) std::this_thread::yield();
        aclrtSynchronizeStream(s);""",
    "polled_in_child": """aclrtMemcpyAsync(pinned, 4, out, 4, DOWN, s);
        aclrtSynchronizeStream(s);
        if (!fork()) {
            alarm(60), *pinned = 1;
            aclrtMemcpyAsync(pinned, 4, out, 4, DOWN, s);
            while (*(volatile int *)pinned) std::this_thread::yield();
            _exit(0);
        }
        int status;
        wait(&status), std::printf("%d", status);""",
    "arrives_in_capture": """aclrtMemcpyAsync(pinned, 4, out, 4, DOWN, t);
        aclmdlRICaptureBegin(s, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
        aclrtMemcpyAsync(in, 4, pinned, 4, UP, s);
        while (*(volatile int *)pinned) std::this_thread::yield();
        aclrtMemcpyAsync(in + 4, 4, pinned, 4, UP, s);
        aclmdlRICaptureEnd(s, &g);""",
    "graph": """aclmdlRICaptureBegin(s, GLOBAL);
        for (int i = 0; i < 2; i++) {
            Wide wide = {};
            wide.values[63] = 10 + i;
            put_last<<<1, nullptr, s>>>(out + 64 * i, wide);
        }
        aclrtMemcpyAsync(out + 4, 4, pinned, 4, UP, s);
        aclmdlRICaptureEnd(s, &g);
        aclrtMemcpy(pinned, 4, out, 4, DOWN);
        std::printf("%d", pinned[0]);
        pinned[0] = 7;
        aclmdlRIExecuteAsync(g, s);
        aclmdlRIDestroy(g);""",
    "threads": """std::thread threads[4];
        for (int i = 0; i < 4; i++) threads[i] = std::thread([=] {
            void *own, *result;
            aclrtCreateStream(&own), aclrtMallocHost(&result, 4);
            for (int value = 0; value < 100; value++) {
                put<<<1, nullptr, own>>>(out + 32 * i, value);
                aclrtMemcpyAsync(result, 4, out + 32 * i, 4, DOWN, own);
                aclrtSynchronizeStream(own);
                if (*(int *)result != value) std::printf("wrong");
            }
            aclrtFreeHost(result), aclrtDestroyStream(own);
        });
        for (std::thread &thread : threads) thread.join();""",
    "long_queue": """constexpr int COUNT = 100000, PART = 1000;
        uint8_t *y = fresh(8 * COUNT);
        for (int first = 0; first < COUNT; first += PART) {
            const clock_t start = clock();
            for (int i = first; i < first + PART; i++) {
                aclrtMemsetAsync(y + 8 * i, 4, 1, 4, s); // earlier
                aclrtMemcpyAsync(y + 8 * i + 4, 4, pinned, 4, UP, t);
            }
            for (int i = 0; i < 100; i++) fresh(64);
            std::printf("%ld ", long(clock() - start));
        }
        aclrtMemcpy(host, 1, y, 1, DOWN); // later""",
}

KERNELS = Kernels(DECLARATIONS)
for name, body in (FAULTS | CASES).items():
    mended = "const bool mended = atoi(argv[2]);" * (name in FAULTS)
    KERNELS.add_host(name, f"prepare(); {mended}\n{body}")


def line_of(name, mark):
    source = KERNELS.source()
    return source[: source.index(f"// {mark}", source.index(f'"{name}"'))].count("\n") + 1


@pytest.fixture(scope="module")
def program(ascendc):
    """Without the checks of pointers, as a plain compiler builds a host."""
    return ascendc.build(KERNELS.source(), flags=["--no-pointer-checks"])


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_told_with_its_lines_and_its_twin_is_silent(program, name):
    done, twin = program.run(name, 0), program.run(name, 1)
    assert (done.status, twin.status, twin.findings) == (1, 0, [])
    (finding,) = done.findings
    assert finding["code"] == ("out-of-bounds" if name == "graph_outlives_memory" else "race")
    assert lines_of(finding)[:2] == [line_of(name, "later"), line_of(name, "earlier")]


@pytest.mark.parametrize(
    "name, mark, fix",
    [
        ("no_wait", "earlier", "aclrtSynchronizeStream on the stream of line %d before line %d"),
        ("no_wait_for_graph", "replay", "on the stream of line %d before line %d"),
        (
            "no_event",
            "earlier",
            "RecordEvent after line %d and aclrtStreamWaitEvent before line %d",
        ),
    ],
)
def test_the_fix_names_its_places(program, name, mark, fix):
    (finding,) = program.run(name, 0).findings
    assert fix % (line_of(name, mark), line_of(name, "later")) in finding["hint"]
    assert KERNELS.line_of("put", "// stores") in lines_of(finding)


def test_a_race_can_be_ignored_by_its_line(program):
    option = f"race:{program.path.name}.asc:{line_of('no_wait', 'later')}"
    done = program.run("no_wait", 0, options=["--ignore", option])
    assert (done.status, done.findings) == (0, [])


@pytest.mark.parametrize("blocks", [1, 4])
@pytest.mark.parametrize("value, severity", [(1, "warning"), (2, "error")])
def test_equal_stores_are_only_a_warning(program, blocks, value, severity):
    (finding,) = program.run("equal_stores", blocks, value).findings
    assert (finding["code"], finding["severity"]) == ("race", severity)


def test_a_change_that_is_not_announced_is_found_at_the_wait(program):
    (finding,) = program.run("changed", 0).findings
    assert lines_of(finding) == [line_of("changed", "earlier"), line_of("changed", "later")]
    assert finding["code"] == "race" and program.run("changed", 1).findings == []


def test_a_result_arrives_at_the_wait(program):
    assert printed(program.run("read_too_soon")) == "5 0"


@pytest.mark.parametrize("changes", [0, 1])
def test_a_loop_that_polls_a_result_ends_and_changes_no_finding(program, changes):
    assert program.run("polled", changes).codes == ["race"] * changes


@pytest.mark.parametrize("newer_bytes, offset", [(1 << 20, 0), (1 << 19, 3 << 18)])
def test_a_freed_pointer_does_not_lead_into_the_next_allocation(program, newer_bytes, offset):
    done = program.run("stale_pointer", newer_bytes, offset)
    assert (done.status, done.codes) == (1, ["out-of-bounds"])


def test_a_copy_of_freed_memory_is_refused(program):
    done = program.run("stale_copy")
    assert (done.status, printed(done)) == (1, "107000 107000 107000")
    assert ["was freed" in each["message"] for each in done.findings] == [True] * 3


def test_a_refused_launch_has_its_line(program):
    (finding,) = program.run("no_blocks").findings
    assert lines_of(finding) == [line_of("no_blocks", "later")]


def test_such_a_loop_ends_in_a_child_too(program):
    assert printed(program.run("polled_in_child")) == "0"


def test_a_result_that_arrives_during_a_capture_is_no_change(program):
    assert program.run("arrives_in_capture").codes == []


def test_a_graph_keeps_its_arguments_and_reads_its_sources_when_it_runs(program):
    done = program.run("graph")
    assert (done.findings, printed(done)) == ([], "0")
    assert output(done, np.int32, 17)[[0, 1, 16]].tolist() == [10, 7, 11]


def test_threads_with_streams_of_their_own(program):
    done = program.run("threads")
    assert (done.findings, printed(done), len(done.launches)) == ([], "", 400)


def test_a_long_queue_costs_no_more_and_forgets_nothing(program):
    done = program.run("long_queue")
    (finding,) = done.findings
    assert lines_of(finding) == [line_of("long_queue", "later"), line_of("long_queue", "earlier")]
    times = [int(time) for time in printed(done).split()]
    assert min(times[-20:]) < 5 * min(times[:5])  # a scan of the queue would give 30 or more


SIMT = """
#include "simt_api/asc_simt.h"
#include <cstdlib>
__simt_vf__ inline void threads(__gm__ int *y) { y[threadIdx.x] = 1; } // stores
__global__ __vector__ void by_threads(GM_ADDR y) { asc_vf_call<threads>(dim3(8), (__gm__ int *)y); }
"""


@pytest.mark.by_pointer
def test_the_stores_of_threads_race_to_the_byte(ascendc):
    kernels = Kernels(SIMT)
    kernels.add_host(
        "run",
        """by_threads<<<1, nullptr, nullptr>>>(out);
        aclrtMemcpy(host, 1, out + atoi(argv[2]), 1, ACL_MEMCPY_DEVICE_TO_HOST);""",
    )
    program = ascendc.build(kernels.source(), "a5")
    assert (program.run("run", 31).codes, program.run("run", 32).codes) == (["race"], [])
