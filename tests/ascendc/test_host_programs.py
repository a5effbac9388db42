"""Random host programs must get the model's races, undefined bytes and values, and no others."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import lines_of
from host_model import differ, may_be_harmless
from host_programs import LINES, Program

BATCH = 1000
BATCHES = [0, *(pytest.param(batch, marks=pytest.mark.soak) for batch in range(1, 101))]
UNWRITTEN = re.compile(r"(?:(\d+) bytes within )?bytes (\d+)\.\.(\d+) of .* are never written")


@pytest.fixture(scope="module")
def driver(ascendc):
    return ascendc.build(Path(__file__).with_name("host_programs.asc").read_text())


def check_races(model, findings):
    """One finding stands for the earlier tasks too that a wait for the named one would order."""
    severities = defaultdict(set)
    for finding in findings:
        severities[tuple(lines_of(finding)[:2])].add(finding["severity"])
    for pair, found in severities.items():
        races = [race for race in model.races if (race[0].line, race[1].line) == pair]
        assert races, f"a false alarm: {pair}"
        assert "warning" not in found or any(may_be_harmless(*race) for race in races), pair
    for later, earlier in model.races:
        is_harmless = may_be_harmless(later, earlier)
        assert any(
            other is later
            and (is_harmless or named is earlier or earlier in named.before)
            and severities[later.line, named.line] - ({"warning"} if not is_harmless else set())
            for other, named in model.races
        ), f"a miss: {later.line, earlier.line}"


def check_gaps(gaps, reports):
    """A range is not told again."""
    assert reports <= {gap.report for gap in gaps}
    told = defaultdict(list)
    for allocation, taken, report in gaps:
        if report in reports:
            told[allocation].append(report)
        assert any(first <= taken[0] and taken[-1] < end for _, first, end, _ in told[allocation])


def check_undefined(program, findings):
    """Garbage is told once, at a launch that stores it or at a copy that takes it to the host."""
    model, unwritten, blamed = program.model, set(), set()
    for finding in findings:
        message = finding["message"]
        lines = [site["line"] for site in finding["sites"] if site["file"] == "step"]
        if found := re.match(r"byte (\d+) of .* depends on", message):
            assert any(int(found[1]) in model.garbage[line] for line in lines), message
            blamed.update(lines)
            continue
        (line,) = [line for line in lines if program.step_at(line).name == "copy"]
        if found := UNWRITTEN.fullmatch(message):
            first, end = int(found[2]), int(found[3])
            unwritten.add((line, first, end, int(found[1] or end - first)))
        else:
            assert re.fullmatch("the output .* is never written", message)
            unwritten.add((line, 0, program.size, program.size))
    check_gaps(model.gaps, unwritten)
    for launches in model.taken_garbage:
        assert launches & blamed, f"a miss: garbage from {set(launches)}"


def check(program, findings, shown):
    by_code = defaultdict(list)
    for finding in findings:
        by_code[finding["code"]].append(finding)
        for site in finding["sites"]:
            if site["file"] == "host":
                site["line"] = program.host_lines[site["line"] - 1]
    assert by_code.keys() <= {"race", "uninitialised", "scalar-cache"}
    check_races(program.model, by_code["race"])
    check_undefined(program, by_code["uninitialised"])
    for line, expected in program.model.shown.items():
        pairs = zip(bytes.fromhex(shown[str(line)]), expected, strict=True)
        assert not any(differ(*pair) for pair in pairs), f"wrong values at {line}"


@pytest.mark.parametrize("batch", BATCHES)
def test_programs_get_the_models_verdicts(driver, sanitizers, record_property, batch):
    numbers = range(batch * BATCH, (batch + 1) * BATCH)
    programs = [Program(number, by_pointer=not sanitizers) for number in numbers]
    done = driver.run(input="".join(program.text() for program in programs).encode())
    assert done.status == 1, done.stderr[-2000:]
    shown = dict(line.split() for line in done.stdout.decode().splitlines())
    findings, counts = defaultdict(list), Counter()
    for finding in done.findings:
        lines = [site["line"] for site in finding["sites"] if site["file"] == "step"]
        assert lines or finding["code"] == "scalar-cache", finding
        findings[max(lines, default=-1) // LINES].append(finding)
    for number, program in zip(numbers, programs, strict=True):
        try:
            check(program, findings[number], shown)
        except AssertionError:
            print(
                program.text(), *((f["message"], lines_of(f)) for f in findings[number]), sep="\n"
            )
            raise
        model = program.model
        is_undefined = bool(model.gaps or model.taken_garbage)
        counts.update(
            {
                "programs": 1,
                "with races": bool(model.races),
                "with undefined results": is_undefined,
                "with neither": not (model.races or is_undefined),
                "tasks": len(model.tasks),
            }
        )
    assert min(counts.values()) >= BATCH // 8
    record_property("host programs", dict(counts))
