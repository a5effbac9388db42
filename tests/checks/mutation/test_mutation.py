"""Each flag, barrier, lock, depth and slot count of the examples is changed, one at a time.

The engine must report a mutant unless the oracle finds it still ordered. Flags, barriers and locks
are changed in a recording of the kernel's steps, which is replayed; the rest in the source.
So is each load and clear, and then a finding is due if the outputs depend on the fill.
"""

import random
from collections import Counter

import pytest
from hints import applied
from mutants import Mutator, data_mutants, edited, source_mutants
from recording import Example, Run

# With two cube cores, each Python shape takes a core round every buffer.
ARGUMENTS = {
    "a2/add.c": "",
    "a2/matmul.c": "",
    "a2/race.c": "fixed",
    "a2/lookahead_attention.c": "1 1 128 640",
    "a2/attention_backward.py": "1 3 128 520",
    "a2/flash_attention.py": "1 5 128 520",
    "a2/lookahead_attention.py": "1 5 128 512",
    "a2/matmul.py": "300 260 270",
    "a2/running_max.py": "1 5 128 512",
    "a2/softmax.py": "163 130",
    "a5/lookahead_attention.py": "1 5 128 520",
    "a5/padded_rows.py": "333 100",
    "a5/publish_nd.py": "900 72 100",
    "a5/publish_nz.py": "900 72 100",
    "a5/row_cumsum.py": "171 100",
    "a5/strided_gather.py": "2 200 5",
    "a5/workspace_attention.py": "3 300 4",
    "ascendc/add.asc": "",
    "ascendc/matmul_leaky_relu.asc": "",
    "ascendc/tscm_matmul.asc": "",
}
EXAMPLES = [
    (name, chip)
    for name in ARGUMENTS
    for chip in (["a2", "a5"] if name.endswith(".asc") else [name[:2]])
]
QUICK = [
    ("a2/race.c", "a2"),
    ("a2/lookahead_attention.c", "a2"),
    ("a2/running_max.py", "a2"),
    ("a5/publish_nd.py", "a5"),
    ("ascendc/add.asc", "a5"),
]


def shares(quick_count):
    """The examples, each with how many of its mutants are tried."""
    return [(*example, quick_count) for example in QUICK] + [
        pytest.param(*example, None, marks=pytest.mark.soak) for example in EXAMPLES
    ]


def sample(items, count):
    return items if count is None else random.Random(0).sample(items, min(count, len(items)))


@pytest.fixture
def run(build, root, tmp_path, name, chip):
    path = root / "examples" / name
    return lambda text=None: Run(
        build, path, text or path.read_text(), chip, ARGUMENTS[name], tmp_path
    )


def lines_of(finding):
    return frozenset(site["line"] for site in finding["sites"])


def sites_of(finding):
    """What tells a race from others: its lines, its pipes, and whether it is within one core."""
    sites = finding["sites"]
    return [(site["line"], site["pipe"], site["core"] == sites[0]["core"]) for site in sites]


def judge(findings, races, what):
    """Requires the engine's findings to match the oracle's races. Gives the mutant's fate."""
    codes = {finding["code"] for finding in findings}
    assert ("deadlock" in codes) == (races is None), what
    if races is None:
        return "deadlock"
    found = {lines_of(f) for f in findings if f["code"] == "race"}
    assert bool(found) == bool(races) and found <= races, what
    return "race" if races else "other finding" if findings else "still ordered"


def check_hints(build, recording, reported):
    """Applies each different hint among (name, stream, findings), and gives how many there were.

    The finding must go, and no deadlock or misuse may take its place.
    """
    cases = {}
    for what, steps, findings in reported:
        for finding in findings if all(f["code"] == "race" for f in findings) else ():
            if finding["hint"] not in cases:
                cases[finding["hint"]] = what, finding, applied(recording, steps, finding)
    cases = [case for case in cases.values() if case[2]]
    results = recording.replay(build, [steps for *_, steps in cases])
    failures = [
        f"{what}: after '{finding['hint']}', {other['message']}"
        for (what, finding, _), findings in zip(cases, results, strict=True)
        for other in findings
        if other["code"] != "race" or sites_of(other) == sites_of(finding)
    ]
    assert not failures, "\n".join(failures)
    return len(cases)


def test_every_example_is_listed(root):
    found = {str(path.relative_to(root / "examples")) for path in root.glob("examples/a*/*.*")}
    assert found - {"ascendc/host.h"} == set(ARGUMENTS)


@pytest.mark.parametrize(("name", "chip", "count"), shares(40))
def test_changed_synchronisation_is_reported_or_still_ordered(
    build, run, record_property, name, chip, count
):
    original = run()
    assert original.done.returncode == 0, original.done.stderr
    counts = Counter()
    for recording in original.recordings():
        assert recording.launch.chip == chip
        assert recording.replay(build, [recording.steps]) == [[]]
        assert recording.races(recording.steps) == set()
        mutants = sample(Mutator(recording).mutants(), count)
        streams = [edited(recording.steps, replacements) for _, replacements in mutants]
        names = [what for what, _ in mutants]
        reported = list(zip(names, streams, recording.replay(build, streams), strict=True))
        for what, steps, findings in reported:
            counts.update(["mutants", judge(findings, recording.races(steps), what)])
        counts["hints applied"] += check_hints(build, recording, reported)
    assert counts["race"] and counts["hints applied"]
    record_property("flags, barriers and locks", dict(counts))


@pytest.mark.parametrize(("name", "chip", "count"), shares(2))
def test_changed_counts_are_reported_or_still_ordered(
    build, root, run, record_property, name, chip, count
):
    counts = Counter()
    for what, text in sample(list(source_mutants((root / "examples" / name).read_text())), count):
        mutant = run(text)
        counts["mutants"] += 1
        errors = {f["code"] for found in mutant.findings for f in found if f["severity"] == "error"}
        if errors - {"race", "flag-misuse", "uninitialised"}:  # the kernel has stopped
            assert errors <= {"capacity", "deadlock", "race", "flag-misuse"}, what
            counts["deadlock" if "deadlock" in errors else "capacity"] += 1
            continue
        fates = set()
        for recording, real in zip(mutant.recordings(), mutant.findings, strict=True):
            (findings,) = recording.replay(build, [recording.steps])
            fate = judge(findings, recording.races(recording.steps), what)
            # A real run names the lines inside a vector function, so only its verdict is compared.
            assert any(f["code"] == "race" for f in real) == (fate == "race"), what
            fates.add(fate)
            counts["hints applied"] += check_hints(
                build, recording, [(what, recording.steps, findings)]
            )
        counts[min(fates, key=["race", "other finding", "still ordered"].index)] += 1
    record_property("slots and depths", dict(counts))


@pytest.mark.parametrize(("name", "chip", "count"), shares(2))
def test_outputs_that_depend_on_the_fill_are_reported(
    build, root, tmp_path, record_property, name, chip, count
):
    path, counts = root / "examples" / name, Counter()
    mutants = sample(list(data_mutants(path.read_text())), count)
    for what, text in [("the example", path.read_text()), *mutants]:
        example = Example(build, path, text, chip, ARGUMENTS[name], tmp_path)
        junk, findings = example.outputs("")
        others = {example.outputs(f"--check none --fill {fill}")[0] for fill in ("zero", "nan")}
        differs = others != {junk}
        is_found = any(finding["code"] == "uninitialised" for finding in findings)
        stops = any(f["severity"] == "error" and f["code"] != "uninitialised" for f in findings)
        assert is_found or stops or not differs, what
        assert what != "the example" or (junk and not differs and not findings)
        fate = (
            "outputs differ" if differs else "same outputs, found" if findings else "same outputs"
        )
        counts.update(["programs", "other error" if stops else fate])
    record_property("loads and clears", dict(counts))
