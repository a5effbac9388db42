"""The Python examples and the tutorial, run as a user would run them, and with mistakes put in."""

import json
import re
import runpy
import shlex
import subprocess

import numpy as np
import pytest

from cubevec import launch

# Each example asserts against its own NumPy reference. With two cube cores, the shapes named
# "reuse" take every core round every buffer at least twice.
SHAPES = {
    "matmul": {
        "aligned": "256 128 256",
        "ragged": "129 145 131",
        "least": "1 1 1",
        "reuse": "300 390 270",
    },
    "softmax": {
        "aligned": "32 1024",
        "ragged": "13 65",
        "least": "1 1",
        "reuse": "163 1021",
    },
    "running_max": {"aligned": "1 1 128 128", "reuse": "1 2 256 640"},
    "lookahead_attention": {"aligned": "1 1 128 128", "reuse": "1 2 256 640"},
    "flash_attention": {
        "aligned": "1 1 256 256 0",
        "aligned-causal": "1 1 256 256 1",
        "ragged": "1 2 130 77 0",
        "ragged-causal-wide": "1 1 200 400 1",
        "ragged-causal-tall": "1 1 449 129 1",
        "least": "1 1 1 1 1",
        "reuse": "1 3 300 520 0",
        "reuse-causal": "2 1 600 600 1",
        "reuse-one-tile": "3 3 60 100 0",
    },
    "attention_backward": {
        "aligned": "1 1 256 256",
        "ragged": "1 1 193 130",
        "least": "1 1 1 1",
        "reuse": "1 3 300 520",
        "reuse-one-tile": "3 3 60 100",
    },
}


@pytest.fixture
def run(cubevec, tmp_path):
    """Gives the finished process, and the findings of its one launch."""

    def run(script, options="", shape=""):
        report = tmp_path / "findings.json"
        command = [cubevec, "run", "--json", report, *options.split(), script, *shape.split()]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        launches = json.loads(report.read_text())["launches"]
        assert len(launches) == 1, done.stderr
        return done, launches[0]["findings"]

    return run


def assert_clean(done, findings):
    assert (done.returncode, done.stderr, findings) == (0, "", [])
    assert "largest" in done.stdout


@pytest.mark.parametrize("name", SHAPES)
def test_an_example_is_clean_with_no_arguments(run, root, name):
    assert_clean(*run(root / f"examples/a2/{name}.py", "--werror"))


@pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for name, shapes in SHAPES.items() for kind in shapes]
)
def test_an_example_is_clean_and_uses_no_stale_data(run, root, name, kind):
    options = "--werror --cores 2 --fill nan"
    options += "" if "reuse" in kind else " --ignore small-shape"
    assert_clean(*run(root / f"examples/a2/{name}.py", options, SHAPES[name][kind]))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_lookahead_gives_the_bits_of_the_c_example(monkeypatch, root, build, threads):
    monkeypatch.syspath_prepend(root / "bench")
    workloads = runpy.run_path(str(root / "bench/workloads.py"))
    kernel = runpy.run_path(str(root / "examples/a2/lookahead_attention.py"))["lookahead_attention"]
    heads, s1, s2, width = 3, 384, 384, 128  # nine busy cores, so that seven threads have work
    work = workloads["Attention"].random(heads, s1, s2)
    expected = work.with_cubevec(workloads["load"](build), "--threads 1", work.new_output())

    arrays = (work.q, work.k, work.v, np.full_like(expected, np.nan))
    flat = (array.reshape(-1, width) for array in arrays)
    result = launch(kernel, *flat, heads, s1, s2, width**-0.5, threads=threads)

    assert result.findings == []
    assert np.isfinite(expected).all()
    assert result.outputs[0].tobytes() == expected.tobytes()


def replace_once(text, old, new):
    assert text.count(old) == 1, old
    return text.replace(old, new)


@pytest.fixture
def mistake(run, root, tmp_path):
    """Runs an example with one substitution. Gives each error, with the source of its sites."""

    def mistake(name, old, new):
        source = replace_once((root / f"examples/a2/{name}.py").read_text(), old, new)
        script = tmp_path / "mistaken.py"
        script.write_text(source)
        done, findings = run(script, "--cores 2")
        assert done.returncode == 1, done.stderr
        errors = [found for found in findings if found["severity"] == "error"]
        for error in errors:
            assert {site["file"] for site in error["sites"]} == {str(script)}
            error["lines"] = [source.splitlines()[s["line"] - 1].strip() for s in error["sites"]]
        return errors

    return mistake


def test_two_slots_for_the_delayed_k_are_a_race(mistake):
    [error] = mistake("attention_backward", "l1k = TBuff(", "l1k = DBuff(")
    assert error["code"] == "race"
    assert "l1k" in error["message"]
    assert error["lines"] == [
        "l1k[produced] <<= k[head, key : key + keys, :]",
        "matmul(l0c[products + 2], l1gs[consumed], l1k[consumed].T, k=keys)",
    ]
    assert "give l1k a third slot" in error["hint"]


def test_ub_to_l1_is_no_such_path(mistake):
    through_gm = "p_ws[core, produced % 2, own : own + HALF, :] <<="
    [error] = mistake("lookahead_attention", through_gm, "l1p[produced] <<=")
    assert error["code"] == "no-such-path"
    assert error["lines"] == ["l1p[produced] <<= probs[produced]"]


def test_a_second_l0c_buffer_is_over_capacity(mistake):
    second = "l0c_pv = DBuff(DT.float, [TILE, D], Position.L0C)"
    [error] = mistake("lookahead_attention", "scores = DBuff(", f"{second}\n    scores = DBuff(")
    assert error["code"] == "capacity"
    assert error["lines"] == [second]


def test_one_counter_for_everything_is_a_race(mistake):
    errors = mistake(
        "lookahead_attention",
        "produced, consumed, products = Var(0), Var(0), Var(0)",
        "produced = consumed = products = Var(0)",
    )
    assert {error["code"] for error in errors} == {"race"}
    # The delayed stage now reads the slot that the vector cores are filling.
    assert [
        "l1p[consumed] <<= p_ws[core, consumed % 2, :, :]",
        "p_ws[core, produced % 2, own : own + HALF, :] <<= probs[produced]",
    ] in [sorted(error["lines"]) for error in errors]


def test_no_drain_pass_is_a_deadlock(mistake):
    [error] = mistake("lookahead_attention", "range(tiles + lag)", "range(tiles)")
    assert error["code"] == "deadlock"
    # The last tile is never freed. The wait for it closes the mutex, and has the mutex's line.
    assert set(error["lines"]) == {
        "p_mutex = VcMutex(1, src_end_pipe=Pipe.MTE3, dst_end_pipe=Pipe.FIX)"
    }


P_STORE = "p_ws[core, produced % 2, own : own + HALF, :] <<= probs[produced]"
P_LOAD = "l1p[consumed] <<= p_ws[core, consumed % 2, :, :]"
SCORE_STORE = "score_ws[core, produced % 2, :, :] <<= l0c[products]"
SCORE_LOAD = "score <<= score_ws[core, produced % 2, own : own + HALF, :]"
OUT_STORE = "out[row : row + TILE, :] <<= l0c[products]"
ONE_LANE = "if own == 0:\n" + 24 * " "

# The old and the new text of lookahead_attention.py, and the code, words and lines of an error.
# fmt: off
FAULTS = {
    "L0C to UB": (
        SCORE_STORE, "scores[produced] <<= l0c[products]",
        "no-such-path", "from L0C (l0c) to UB (scores)", ["scores[produced] <<= l0c[products]"]),
    "a wait for the tile before it is made": (
        "score_mutex.lock()", "p_mutex.wait(), score_mutex.lock()",
        "deadlock", "cube 0", ["p_mutex.wait(), score_mutex.lock()", "score_mutex.wait()"]),
    "both lanes write the same rows": (
        P_STORE, SAME_ROWS := P_STORE.replace("own : own + HALF", "0:HALF"),
        "race", "p_ws", [SAME_ROWS]),
    "one lane never signals": (
        "p_mutex.ready()", ONE_LANE + "p_mutex.ready()",
        "deadlock", "vector 1", ["p_mutex.wait()"]),
    "one lane never writes": (
        P_STORE, ONE_LANE + P_STORE,
        "uninitialised", "out[64, 0] depends on bytes of p_ws", [OUT_STORE, P_LOAD]),
    "scores ready on M": (
        "src_end_pipe=Pipe.FIX", "src_end_pipe=Pipe.M",
        "race", "score_ws", [SCORE_STORE, SCORE_LOAD]),
    "probabilities ready on V": (
        "src_end_pipe=Pipe.MTE3", "src_end_pipe=Pipe.V", "race", "p_ws", [P_STORE, P_LOAD]),
    "a running maximum that is never set": (
        "dup(running_max, -1e30)", "pass",
        "uninitialised", "bytes of running_max",
        [OUT_STORE, "vmax(running_max, running_max, tile_max)"]),
    "a running maximum updated from its broadcast form": (
        "vmax(running_max, running_max, tile_max)", "vmax(max_blocks, max_blocks, tile_max)",
        "out-of-bounds", "past the end of tile_max", ["vmax(max_blocks, max_blocks, tile_max)"]),
    "a maximum taken from the unsliced tile": (
        "sub(left, left, max_blocks)", "sub(score, score, max_blocks)",
        "out-of-bounds", "past the end of max_blocks", ["sub(score, score, max_blocks)"]),
}
# fmt: on


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_attention_is_reported_at_its_lines(mistake, fault):
    old, new, code, words, lines = FAULTS[fault]
    errors = mistake("lookahead_attention", old, new)
    assert any(
        error["code"] == code and words in error["message"] and set(lines) <= set(error["lines"])
        for error in errors
    ), [(error["message"], error["lines"]) for error in errors]


def test_the_tutorial_shows_what_happens(cubevec, root, tmp_path):
    page = (root / "docs/tutorial.md").read_text()
    install, *blocks = re.findall(r"^```(\w*)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    assert install == ("sh", "pip install .\n")  # the build under test stands in for it
    script, statuses = tmp_path / "double.py", []
    for language, text in blocks:
        if language == "python":
            script.write_text(text)
        elif language == "diff":
            lines = text.splitlines(keepends=True)
            old, new = ("".join(x[1:] for x in lines if x[0] != other) for other in "+-")
            script.write_text(replace_once(script.read_text(), old, new))
        else:
            assert language == "console"
            command, _, shown = text.partition("\n")
            assert command.startswith("$ cubevec ")
            done = subprocess.run(
                [cubevec, *shlex.split(command)[2:]],
                cwd=tmp_path,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=120,
            )
            before, elided, _ = shown.partition("...\n")
            assert (done.stdout[: len(before)] if elided else done.stdout) == before
            statuses.append(done.returncode)
    assert statuses == [0, 1, 0, 1]
