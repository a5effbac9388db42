"""--trace: the rules by which Perfetto reads a trace, and how the file is made."""

import json
import os
import shlex
import subprocess
from collections import defaultdict

import pytest

# Each argument is BLOCKS:TILES for a launch, or a folder to go to.
PROGRAM = r"""#include <cubevec/kernel.h>
#include <stdio.h>
#include <unistd.h>
static cv_ref x;
static void kernel(const void *tiles) {
    cv_ref tile = cv_alloc("tile", CV_UB, CV_FLOAT, 2048);
    for (int i = 0; i < *(const int *)tiles; i++) {
        cv_copy(tile, x, 1, 256);
        cv_set_flag(CV_PIPE_MTE2, CV_PIPE_V, 0); /* loaded */
        cv_wait_flag(CV_PIPE_MTE2, CV_PIPE_V, 0); /* needs the tile */
        cv_muls(tile, tile, 2, cv_count(64));
        cv_set_flag(CV_PIPE_V, CV_PIPE_MTE2, 0); /* used */
        cv_wait_flag(CV_PIPE_V, CV_PIPE_MTE2, 0); /* needs its room */
    }
    cv_barrier(CV_PIPE_ALL);
}
int main(int count, char **words) {
    static float values[2048];
    for (int i = 1, blocks, tiles; i < count; i++) {
        if (sscanf(words[i], "%d:%d", &blocks, &tiles) != 2) {
            if (chdir(words[i])) return 9;
            continue;
        }
        cv_launch *launch = cv_launch_new_printing("a \"name\"\n\xff");
        x = cv_input(launch, "x", values, CV_FLOAT, 1, 2048);
        cv_status status = cv_launch_run(launch, kernel, &tiles, CV_VECTOR, blocks);
        cv_launch_free(launch);
        if (status) return 3;
    }
}
"""


def line_of(words):
    return PROGRAM[: PROGRAM.index(words)].count("\n") + 1


@pytest.fixture(scope="module")
def program(cubevec, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace")
    (folder / "tiles.c").write_text(PROGRAM)
    subprocess.run([cubevec, "cc", "tiles.c", "-o", "tiles"], cwd=folder, check=True)
    return folder / "tiles"


@pytest.fixture
def run(tmp_path):
    def run(*words, status=0, **variables):
        done = subprocess.run(
            words, cwd=tmp_path, env=os.environ | variables, capture_output=True, timeout=120
        )
        assert done.returncode == status, done.stderr
        return done

    return run


class Trace:
    """Reading one checks it. Times become whole nanoseconds."""

    def __init__(self, path):
        self.events = defaultdict(list)
        for event in json.loads(path.read_bytes().decode())["traceEvents"]:
            event["ts"] = round(1000 * event.get("ts", 0))
            event["end"] = event["ts"] + round(1000 * event.get("dur", 0))
            self.events[event["ph"]].append(event)
        self.cores = self.names("process_name", "pid")
        self.pipes = self.names("thread_name", "tid")
        self.notes = [event["name"] for event in self.events["i"]]
        self.opened_last = self.check_nesting()
        starts, ends = self.bound("s"), self.bound("f")
        assert starts.keys() == ends.keys()
        self.arrows = [(starts[number], ends[number]) for number in starts]
        assert all(source["end"] <= target["ts"] for source, target in self.arrows)
        assert all(event["bp"] == "e" for event in self.events["f"])

    def names(self, kind, key):
        named = [event for event in self.events["M"] if event["name"] == kind]
        names = {event[key]: event["args"]["name"] for event in named}
        assert len(names) == len(named)
        assert all(0 < number < 2**31 for number in names)
        return names

    def check_nesting(self):
        stacks, opened_last = defaultdict(list), {}
        for event in sorted(self.events["X"], key=lambda event: event["ts"]):
            assert event["pid"] in self.cores and event["tid"] in self.pipes
            assert event["end"] > event["ts"]
            stack = stacks[event["tid"]]
            while stack and stack[-1]["end"] <= event["ts"]:
                stack.pop()
            assert not stack or (event["end"] <= stack[-1]["end"] and event["dur"] == 0.001)
            stack.append(event)
            opened_last[event["tid"], event["ts"]] = event
        return opened_last

    def bound(self, phase):
        """The slice that each end of an arrow is tied to."""
        events = self.events[phase]
        slices = {event["id"]: self.opened_last[event["tid"], event["ts"]] for event in events}
        assert len(slices) == len(events)
        return slices

    def count(self, category):
        return sum(event["cat"] == category for event in self.events["X"])


def test_each_set_has_an_arrow_to_its_wait(cubevec, program, run, tmp_path):
    run(cubevec, "run", "--trace", "t.json", "--json", "r.json", "--", program, "50:3")
    trace = Trace(tmp_path / "t.json")
    pairs = [
        tuple((trace.pipes[end["tid"]], end["args"]["line"]) for end in arrow)
        for arrow in trace.arrows
    ]
    assert pairs.count((("MTE2", line_of("loaded")), ("V", line_of("needs the")))) == 150
    assert pairs.count((("V", line_of("used")), ("MTE2", line_of("needs its")))) == 150
    assert trace.count("work") == 300 and trace.count("stall") >= 300
    # The ten blocks past the chip's cores go on the cores of earlier ones.
    assert sorted(trace.cores.values()) == sorted(
        f'a "name"\n\ufffd: vector {core} (estimate)' for core in range(40)
    )
    profile = json.loads((tmp_path / "r.json").read_text())["launches"][0]["profile"]
    end = max(event["end"] for event in trace.events["X"])
    assert end == pytest.approx(1000 * profile["microseconds"], abs=5)
    assert not trace.notes


def test_arrows_join_cores(cubevec, root, run, tmp_path):
    example = root / "examples/a2/lookahead_attention.c"
    run(cubevec, "run", "--trace", "t.json", example, "1", "1", "256", "512")
    arrows = Trace(tmp_path / "t.json").arrows
    kinds = {(source["pid"] != target["pid"], target["name"]) for source, target in arrows}
    assert kinds == {(False, "wait"), (True, "cross-core wait")}


def test_launches_of_many_processes_share_a_file(cubevec, program, run, tmp_path):
    (tmp_path / "deeper").mkdir()
    child = f"{shlex.quote(str(program))} deeper 2:2 1:0 3:1"
    run(cubevec, "run", "--trace", "t.json", "--", "sh", "-c", f"{child} & {child} & {child}; wait")
    trace = Trace(tmp_path / "t.json")
    assert len(trace.cores) == 3 * 6 and trace.count("work") == 3 * 14
    assert not list((tmp_path / "deeper").iterdir())


def test_a_run_within_a_run_keeps_earlier_launches(cubevec, program, run, tmp_path):
    inner = shlex.join(map(str, [cubevec, "run", "--", program, "1:1"]))
    run(cubevec, "run", "--trace", "t.json", "--", "sh", "-c", f"{inner} && {inner}")
    assert len(Trace(tmp_path / "t.json").cores) == 2


def test_the_variable_alone_replaces_stale_files(program, run, tmp_path):
    (tmp_path / "deeper").mkdir()
    for folder in (tmp_path, tmp_path / "deeper"):
        run(program, "8:3", CUBEVEC_OPTIONS=f"--trace {folder / 't.json'}")
    run(program, "1:1", "2:1", "deeper", "4:1", CUBEVEC_OPTIONS="--trace t.json")
    assert len(Trace(tmp_path / "t.json").cores) == 3
    assert len(Trace(tmp_path / "deeper/t.json").cores) == 4


def test_no_launch_gives_an_empty_trace(cubevec, run, tmp_path):
    run(cubevec, "run", "--trace", "t.json", "--", "true")
    assert not Trace(tmp_path / "t.json").cores


@pytest.mark.parametrize("option", ["--trace", "--html"])
def test_a_bad_path_is_an_error_before_the_run(cubevec, program, run, tmp_path, option):
    done = run(cubevec, "run", option, "missing/t", "--", "touch", "ran", status=2)
    assert b"cannot write missing/t: No such file" in done.stderr
    done = run(cubevec, "run", "--json", "t", option, "./t", "--", "touch", "ran", status=2)
    assert f"{option} needs a file of its own".encode() in done.stderr
    assert not (tmp_path / "ran").exists()
    done = run(program, "1:1", status=3, CUBEVEC_OPTIONS=f"{option} missing/t")
    assert b"cannot write missing/t: No such file" in done.stderr


def test_two_outputs_cannot_share_a_file_without_the_command_either(program, run, tmp_path):
    done = run(program, "1:1", status=3, CUBEVEC_OPTIONS="--trace t --html ./t")
    assert b"--html needs a file of its own, and --trace names ./t" in done.stderr
    assert len(Trace(tmp_path / "t").cores) == 1


def test_a_launch_that_is_left_out_has_a_note(cubevec, program, run, tmp_path):
    run(cubevec, "run", "--trace", "t.json", "--", program, "0:1", status=1)
    assert Trace(tmp_path / "t.json").notes == ["a launch has no estimate, and is left out"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("k.h", "like source"),
        ("k.cce", "like source"),
        ("built", "is a program"),
        ("script", "is a program"),
    ],
)
def test_a_source_or_a_program_is_refused(cubevec, program, run, tmp_path, path, cause):
    (tmp_path / "built").write_bytes(program.read_bytes())
    (tmp_path / "script").write_text("#!/bin/sh\n")
    done = run(cubevec, "run", "--trace", path, "--", program, "1:1", status=2)
    assert cause in done.stderr.decode() and not done.stdout


def test_a_long_launch_is_cut(cubevec, program, run, tmp_path, sanitizers):
    if sanitizers:
        pytest.skip("too slow under sanitizers")
    run(cubevec, "run", "--check", "none", "--trace", "t.json", "--", program, "2:51000")
    # It is too long to parse in good time.
    text = (tmp_path / "t.json").read_bytes()
    assert 50000 < text.count(b'"cat":"work"') <= 100000
    assert text.count(b'"ph":"s"') == text.count(b'"ph":"f"') > 50000
    assert b"too long to show whole: 1 of 2 blocks" in text[-200:]


def test_a_full_file_says_so_once_and_stops_growing(cubevec, program, run, tmp_path):
    full = 256 << 20  # a hole stands for the earlier launches
    script = f'truncate -s {full - 50} "$CUBEVEC_GATHER/trace" && "$0" 1:1 2:1 2:1'
    run(cubevec, "run", "--trace", "t.json", "--", "sh", "-c", script, program)
    with (tmp_path / "t.json").open("rb") as file:
        file.seek(full - 1000)
        events = json.loads(b"[0" + file.read().lstrip(b"\0").rstrip(b"}\n"))[1:]
    assert sum(event["name"] == "process_name" for event in events) == 1
    assert [event["name"] for event in events if event["ph"] == "i"] == [
        "the file is full: later launches are left out"
    ]
