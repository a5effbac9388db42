"""The cycle model against the rates that the vendor publishes, and against its own laws."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("model_cases.c")
TILE_BYTES, CHUNK_BYTES = 128 * 128 * 2, 8192 * 4


@pytest.fixture
def launch(build):
    def launch(name, count, blocks=1, options="--check none"):
        output = subprocess.check_output(
            [build / "tests/timing/model_cases", name, str(count), str(blocks)],
            env=os.environ | {"CUBEVEC_OPTIONS": options},
            timeout=120,
        )
        return json.loads(output)["launches"][0]

    return launch


@pytest.fixture
def cycles(launch):
    return lambda *arguments, **options: launch(*arguments, **options)["profile"]["cycles"]


def line_of(mark):
    text = SOURCE.read_text()
    return text[: text.index(f"/* {mark} */")].count("\n") + 1


# The manual gives the rates; starting an instruction may add a little.
@pytest.mark.parametrize(
    ("chip", "name", "published", "start"),
    [
        ("a2", "mmad_half", 8 * 8 * 128 / 16, 10),
        ("a2", "mmad_int8", 8 * 8 * 128 / 32, 10),
        ("a2", "mmad_float", 8 * 8 * 128 / 4, 10),
        ("a5", "mmad_half", 8 * 8 * 128 / 16, 10),
        ("a5", "mmad_float", 8 * 8 * 128 / 1, 10),
        ("a2", "to_l0a", TILE_BYTES / 256, 0),
        ("a2", "to_l0b", TILE_BYTES / 128, 0),
        ("a5", "to_l0b", TILE_BYTES / 256, 0),
        ("a2", "exps", 8192 / 32, 35),
        ("a5", "exps", 8192 / 16, 35),
    ],
)
def test_each_further_instruction_takes_its_published_time(cycles, chip, name, published, start):
    few, more = (cycles(name, count, options=f"--check none --chip {chip}") for count in (2, 6))
    assert published <= (more - few) / 4 <= published + start


def test_pipes_overlap_unless_a_flag_orders_them(cycles):
    empty = cycles("exps", 0)
    vector, loads = (cycles(name, 20) - empty for name in ("exps", "loads"))
    assert cycles("side_by_side", 20) - empty == pytest.approx(max(vector, loads), rel=0.02)
    assert cycles("in_turn", 20) - empty == pytest.approx(vector + loads, rel=0.02)


def test_an_instructions_cost_does_not_depend_on_the_one_before(cycles):
    exps, copies, both = (
        cycles(name, 20) - cycles(name, 10) for name in ("exps", "copies", "exps_and_copies")
    )
    assert both == pytest.approx(exps + copies, rel=0.01)


def test_a_meeting_orders_the_work_of_two_blocks(cycles):
    work = cycles("exps", 50) - cycles("exps", 0)
    assert cycles("meets", 50, 4) - cycles("meets", 0, 4) == pytest.approx(2 * work, rel=0.01)


def test_blocks_beyond_the_chips_count_wait_for_a_core(cycles):
    work = cycles("exps", 100) - cycles("exps", 0)
    assert cycles("exps", 100, 40) - cycles("exps", 0, 40) == pytest.approx(work, rel=0.01)
    assert cycles("exps", 100, 41) - cycles("exps", 0, 41) == pytest.approx(2 * work, rel=0.01)


def test_cores_share_the_memorys_bandwidth(launch):
    alone, all_cores = (launch("loads", 24, blocks)["profile"] for blocks in (1, 40))
    assert (alone["bottleneck"], all_cores["bottleneck"]) == ("vector MTE2", "memory bandwidth")
    assert (all_cores["read_bytes"], all_cores["l2_hit_bytes"]) == (40 * 24 * CHUNK_BYTES, 0)
    terabytes_a_second = all_cores["read_bytes"] / all_cores["microseconds"] / 1e6
    assert 1.2 < terabytes_a_second < 1.8  # a2's published peak, of which 1.49 is reached


def test_what_was_read_before_comes_from_l2(launch, cycles):
    profile = launch("rereads", 24, 40)["profile"]
    assert profile["l2_hit_bytes"] == 40 * 23 * CHUNK_BYTES
    assert profile["cycles"] < cycles("loads", 24, 40) * 0.7


def test_a_poll_ends_when_its_store_comes(cycles):
    work = cycles("exps", 200) - cycles("exps", 0)
    assert cycles("polls", 200, 2) - cycles("polls", 0, 2) == pytest.approx(2 * work, rel=0.02)


def test_cores_take_turns_at_one_address_whatever_came_before(launch):
    plain, later = (
        launch(name, 100, 40)["profile"] for name in ("crowds", "crowds_after_prologue")
    )
    assert plain["bottleneck"] == later["bottleneck"] == "turns at one address"
    assert later["cycles"] == pytest.approx(plain["cycles"], rel=0.02)


def test_the_critical_path_and_the_launch_make_up_the_time(launch, cycles):
    profile = launch("in_turn", 20)["profile"]
    path = sum(line["cycles"] for line in profile["critical_path"])
    assert path + cycles("exps", 0) == pytest.approx(profile["cycles"], abs=5)
    first, second = profile["critical_path"][:2]
    assert (first["pipe"], second["pipe"], first["count"]) == ("MTE2", "V", 20)
    share = first["cycles"] / profile["cycles"]
    assert profile["bottleneck_share"] == pytest.approx(share, abs=0.01)
    [stall] = [line for line in profile["stalls"] if line["pipe"] == "MTE2"]
    assert stall["waits_for"]["pipe"] == "V"
    assert stall["cycles"] == pytest.approx(second["cycles"], rel=0.02)


def test_the_causes_make_up_the_time(launch, cycles):
    profile = launch("in_turn", 20)["profile"]
    causes = profile["causes"]
    assert sum(causes.values()) == pytest.approx(1, abs=0.001)
    assert list(causes)[:2] == [profile["bottleneck"], "vector V"]
    assert causes["launching"] == pytest.approx(cycles("exps", 0) / profile["cycles"], abs=0.001)


def test_a_barrier_on_all_pipes_is_one_wait_for_the_last_work(launch):
    profile = launch("barriers", 5, options="")["profile"]
    stall = profile["stalls"][0]
    assert (stall["line"], stall["count"]) == (line_of("all"), 5)
    assert (stall["waits_for"]["pipe"], stall["waits_for"]["line"]) == (
        "MTE2",
        line_of("slow load"),
    )
    assert profile["needless_sync"] == [] and profile["caveat"] == ""


def test_only_a_wait_that_teaches_nothing_is_needless(launch):
    [needless] = launch("waits_twice", 0, options="")["profile"]["needless_sync"]
    assert needless["line"] == line_of("needless")


def test_a_kernel_with_a_race_is_not_told_to_drop_a_wait(launch):
    racing = launch("waits_twice", 1, options="")
    assert {finding["code"] for finding in racing["findings"]} == {"race"}
    assert racing["profile"]["needless_sync"] == []
    assert "has errors" in racing["profile"]["caveat"]


@pytest.mark.parametrize("options", ["--check none", "--skip-arithmetic"])
def test_nor_is_one_that_was_not_checked(launch, options):
    unchecked = launch("waits_twice", 1, options=options)
    assert unchecked["profile"]["needless_sync"] == []
    assert unchecked["unchecked"] and "no checks were run" in unchecked["profile"]["caveat"]
    assert unchecked.get("skipped_arithmetic", False) == (options == "--skip-arithmetic")


@pytest.mark.parametrize("name", ["loads", "meets", "polls"])
def test_the_estimate_depends_on_nothing_of_the_host(launch, name):
    ways = ["--threads 1", "--threads 3", "--simd portable", "--check none", "--skip-arithmetic"]
    first, *rest = (
        launch(name, 6, 12, f"{way} --ignore uninitialised --ignore race")["profile"]
        | {"caveat": ""}
        for way in ways
    )
    assert all(profile == first for profile in rest)
