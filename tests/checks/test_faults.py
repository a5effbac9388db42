"""Runs the kernels in faults/ and their twins against the reports in their comments.

faults/case.h describes the notation.
"""

import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

CASE = re.compile(r"/\*((?:(?!\*/).)*)\*/\nCASE\((\w+),.*?\n?}\n(?=\n|\Z)", re.DOTALL)
UNUSED_OUTPUT = "the output (y|alias) is never written"
ENDED_BY_A_SIGNAL = ("endless_native_loop", "endless_loop_above_a_stopped_block")
IN_THE_ALLOCATOR = "endless_loop_in_the_c_library"
RUN = re.compile(r"^ ?\*?   (fault|twin)((?: \S+)*?): (.*)", re.MULTILINE)


def marks_in(text, end):
    """The line of each mark up to `end`. The latest wins, so cases can use the same names."""
    lines = enumerate(text[:end].splitlines(), 1)
    return {mark: number for number, line in lines for mark in re.findall(r"/\* (@\w+) \*/", line)}


def collect():
    for path in sorted(Path(__file__).with_name("faults").glob("*.c")):
        text = path.read_text()
        cases = list(CASE.finditer(text))
        assert len(cases) == text.count("\nCASE("), f"a case in {path} has no comment"
        for case in cases:
            runs = {}
            for side, options, words in RUN.findall(re.sub(r"\n \* {5,}", " ", case[1])):
                runs.setdefault((side, options), []).append(shlex.split(words))
            assert any(side == "fault" for side, _ in runs), f"{case[2]} expects nothing"
            for _, options in list(runs):
                runs.setdefault(("twin", options), [["silent"]])
            marks = marks_in(text, case.end())
            for (side, options), lines in runs.items():
                name = f"{path.stem}.{case[2]}-{side}{options}"
                options += " --ignore uninitialised" * ("garbage: moved on purpose" in case[1])
                yield pytest.param(path, case[2], side, options, lines, marks, id=name)


def matches(finding, words, marks):
    severity, code, *words = words
    lines = [site["line"] for site in finding["sites"]]
    marked = [marks[word] for word in words if word.startswith("@")]

    def holds(word):
        if word.startswith("fix:"):
            return word[4:] in finding["hint"]
        if word.startswith("count="):
            return finding["count"] == int(word[6:])
        return word.startswith(("@", "y[")) or word in f"{finding['message']}\n{finding['note']}"

    return (
        (finding["severity"], finding["code"]) == (severity, code)
        and set(lines) == set(marked)
        and (code != "deadlock" or lines[0] == marked[0])
        and all(map(holds, words))
    )


@pytest.mark.parametrize(("path", "name", "side", "options", "lines", "marks"), list(collect()))
def test_case(build, sanitizers, path, name, side, options, lines, marks):
    options = re.sub(r"@\w+", lambda mark: str(marks[mark[0]]), options)
    races = "--ignore race" in options or any("race" in words for words in lines)
    if side == "fault" and "thread" in sanitizers and races:
        options += " --threads 1"  # a race between blocks is one between host threads too
    if side == "fault" and "thread" in sanitizers and name in ENDED_BY_A_SIGNAL:
        pytest.skip("TSan holds a signal back, and delivers it elsewhere")
    if sanitizers:  # a loop that only reads is given a share of this
        options = f"--limit 6000 {options}"
    options += " --profile" * (side == "twin")  # every correct kernel must have an estimate
    variables = {**os.environ, "CUBEVEC_OPTIONS": options}
    if side == "fault" and name == IN_THE_ALLOCATOR:
        variables["ASAN_OPTIONS"] = "detect_leaks=0"  # the kernel is stopped with its own block
    output = subprocess.check_output(
        [build / "tests/checks/fault_cases", name, side], env=variables, timeout=60
    )
    result = json.loads(output)
    findings = result["report"]["launches"][0]["findings"]
    expected = [words for words in lines if words[0] != "silent"]
    unused = [f for f in findings if re.fullmatch(UNUSED_OUTPUT, f["message"])]
    findings = [f for f in findings if f not in unused]

    shown = json.dumps(findings, indent=1)
    assert len(findings) == len(expected), shown
    for words in expected:
        assert any(matches(finding, words, marks) for finding in findings), f"{words}\n{shown}"
    assert all(site["file"].endswith(path.name) for f in findings for site in f["sites"])
    severities = [words[0] for words in expected] + [f["severity"] for f in unused]
    assert result["status"] == ("error" in severities)
    y = result["y"].replace("-nan", "nan").split()
    values = re.findall(r"y\[(\d+)\]=(\S+)", " ".join(map(" ".join, lines)))
    assert [(index, y[int(index)]) for index, _ in values] == values


def test_a_crowded_host_does_not_stop_a_loop_inside_the_allocator(build, sanitizers):
    """With more threads than cores, one signal may come while the last is being handled."""
    if sanitizers:
        pytest.skip("they have allocators of their own")
    command = [build / "tests/checks/fault_cases", IN_THE_ALLOCATOR, "fault"]
    variables = {**os.environ, "CUBEVEC_OPTIONS": "--limit 1"}
    with ThreadPoolExecutor(16) as pool:
        runs = [
            pool.submit(subprocess.check_output, command, env=variables, timeout=60)
            for _ in range(16)
        ]
    for run in runs:
        (finding,) = json.loads(run.result())["report"]["launches"][0]["findings"]
        assert finding["code"] == "limit"
