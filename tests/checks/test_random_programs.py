"""Random programs must get the verdicts of two models on races and deadlocks.

every_order.c tries every order of the small ones, and oracle.py builds a graph of the large ones.
"""

import random
from collections import Counter

import pytest
from oracle import (
    CROSS_SET,
    CROSS_WAIT,
    LOAD,
    MTE2,
    MTE3,
    STORE,
    S,
    Step,
    is_surely_an_error,
    is_work,
)
from programs import POLICIES, Generator, Launch, encode, run_all, variants

LAUNCHES = [
    Launch("a2", "vector", 1),
    Launch("a2", "cube", 1),
    Launch("a2", "mix", 1),
    Launch("a2", "mix_1_1", 1),
    Launch("a2", "vector", 3),
    Launch("a2", "mix", 2),
    Launch("a5", "vector", 1),
    Launch("a5", "mix", 1),
    Launch("a5", "vector", 3),
    Launch("a5", "mix", 2),
]
QUICK_AND_FULL = [400, pytest.param(10_000, marks=pytest.mark.soak)]
MOST_STEPS = 128  # that the search takes


def verdict(pairs):
    return "deadlock" if pairs is None else "race" if pairs else "clean"


def run_engine(build, launch, cases):
    # Blocks that race would race on the host too.
    texts = [encode(launch, policy, steps, 1 + (pairs == set())) for policy, steps, pairs in cases]
    return zip(texts, run_all([build / "tests/checks/random_programs"], texts), strict=True)


def search(build, launch, cases, *options):
    """The cases with the search's racing pairs, and the number of states that it visited."""
    texts = [encode(launch, policy, steps) for policy, steps, _ in cases]
    answers = run_all([build / "tests/checks/every_order", *options], texts)
    return [
        (policy, steps, None if stuck else {(steps[a], steps[b]) for a, b in pairs})
        for (policy, steps, _), (_, stuck, *pairs) in zip(cases, answers, strict=True)
    ], sum(answer[0] for answer in answers)


def small_cases(launch, count, lengths=(6, 24), most_work=5, two_setters=False):
    """Distinct programs on few bytes, so that most pairs of accesses conflict."""
    rng = random.Random(f"{launch} {two_setters}")
    cases = {}
    while len(cases) < count:
        policy = rng.choice(POLICIES)
        generator = Generator(rng, launch, policy, (1, 2, 4), two_setters)
        program = generator.program(rng.randint(*lengths), loops=False)
        for steps, pairs in variants(rng, launch, program, policy, most_work):
            if len(steps) <= MOST_STEPS and sum(map(is_work, steps)) >= 2:
                cases[policy, tuple(steps)] = policy, steps, pairs
    return list(cases.values())[:count]


def racing_lines(findings):
    return {frozenset(lines) for code, _, *lines in findings if code == "race" and len(lines) == 2}


def assert_no_false_alarm(text, findings, pairs):
    codes = {code for code, *_ in findings}
    assert codes <= {"race", "deadlock", "flag-misuse"}, text
    assert ("deadlock" in codes) == (pairs is None), text
    if pairs is not None:
        assert racing_lines(findings) <= {frozenset((a.line, b.line)) for a, b in pairs}, text


def assert_engine_agrees(build, launch, cases):
    for (*_, pairs), (text, findings) in zip(cases, run_engine(build, launch, cases), strict=True):
        assert_no_false_alarm(text, findings, pairs)
        if pairs is not None:
            assert any(code == "race" for code, *_ in findings) == bool(pairs), text
            if any(is_surely_an_error(*pair) for pair in pairs):
                assert ["race", "error"] in [finding[:2] for finding in findings], text
    return Counter(verdict(pairs) for *_, pairs in cases)


@pytest.mark.parametrize("launch", LAUNCHES, ids=str)
def test_large_programs_get_the_graphs_verdicts(build, launch):
    rng = random.Random(str(launch))
    cases = []
    for _ in range(300):
        policy = rng.choice(POLICIES)
        program = Generator(rng, launch, policy).program(rng.randint(8, 30))
        cases += [(policy, *variant) for variant in variants(rng, launch, program, policy)]
    verdicts = assert_engine_agrees(build, launch, cases)
    assert verdicts["deadlock"] >= 5 and min(verdicts["race"], verdicts["clean"]) >= 150


@pytest.mark.parametrize("count", [100, pytest.param(3000, marks=pytest.mark.soak)])
@pytest.mark.parametrize("launch", LAUNCHES, ids=str)
def test_loops_over_slots_get_the_graphs_verdicts(build, record_property, launch, count):
    rng = random.Random(f"{launch} slots")
    cases = []
    for _ in range(count):
        policy = rng.choice(POLICIES)
        program = Generator(rng, launch, policy).pipelines()
        cases += [(policy, *variant) for variant in variants(rng, launch, program, policy)]
    verdicts = assert_engine_agrees(build, launch, cases)
    assert min(verdicts["race"], verdicts["clean"]) >= count // 2
    record_property("loops over slots", {"programs": len(cases), **verdicts})


@pytest.mark.parametrize("count", QUICK_AND_FULL)
@pytest.mark.parametrize("launch", LAUNCHES, ids=str)
def test_small_programs_get_the_verdicts_of_every_order(build, record_property, launch, count):
    by_graph = small_cases(launch, count)
    cases, states = search(build, launch, by_graph)
    for case, other in zip(cases, by_graph, strict=True):
        assert case == other, encode(launch, *case[:2])
    verdicts = assert_engine_agrees(build, launch, cases)
    assert verdicts["deadlock"] and min(verdicts["race"], verdicts["clean"]) >= count // 5
    record_property("every order", {"programs": count, "states": states, **verdicts})


@pytest.mark.parametrize("count", [20, pytest.param(300, marks=pytest.mark.soak)])
@pytest.mark.parametrize("launch", LAUNCHES, ids=str)
def test_the_searchs_forced_moves_lose_no_verdict(build, record_property, launch, count):
    tiny = small_cases(launch, 4 * count, (3, 6), two_setters=True)
    tiny = [case for case in tiny if len(case[1]) <= 6 + 3 * (launch.blocks == 1)][:count]
    cases, states = search(build, launch, tiny, "plain")
    assert cases and cases == search(build, launch, tiny)[0]
    record_property("every order, no move forced", {"programs": len(cases), "states": states})


@pytest.mark.parametrize("count", [400, pytest.param(3000, marks=pytest.mark.soak)])
@pytest.mark.parametrize("launch", [x for x in LAUNCHES if "mix" in x.kind], ids=str)
def test_one_id_set_from_two_pipes_never_races_in_silence(build, record_property, launch, count):
    """The engine follows one order of such sets, and warns that there is another."""
    cases, _ = search(build, launch, small_cases(launch, count, (16, 30), two_setters=True))
    counts = Counter()
    for (*_, pairs), (text, findings) in zip(cases, run_engine(build, launch, cases), strict=True):
        assert_no_false_alarm(text, findings, pairs)
        warns = any(finding[0] == "race" and len(finding) == 3 for finding in findings)
        if pairs and not racing_lines(findings):
            # A set that no wait takes here is reported as left over.
            assert warns or ["flag-misuse", "warning"] in [f[:2] for f in findings], text
            counts["races only in another order"] += 1
        counts["warned of, with no race"] += warns and pairs == set()
    record_property("two setting pipes", {"programs": count, **counts})


def test_a_signal_that_can_overtake_matters_only_between_its_waits(build):
    launch, cube, vector = Launch("a2", "mix_1_1", 1), (0, 0), (0, 1)
    store = Step(cube, STORE, 1, (0, 0, 1, 1, 0, 0))
    sets = [Step(cube, CROSS_SET, 2, (2, MTE3, 0)), Step(cube, CROSS_SET, 3, (2, MTE2, 0))]
    first, second = (Step(vector, CROSS_WAIT, line, (2, S, 0)) for line in (4, 5))
    load = Step(vector, LOAD, 6, (0, 0, 1, 1, 0, 0))
    orders = [first, load, second], [first, second, load]
    cases, _ = search(build, launch, [("on", [store, *sets, *order], None) for order in orders])
    assert [pairs for *_, pairs in cases] == [{(store, load)}, set()]
    findings = [found for _, found in run_engine(build, launch, cases)]
    assert findings == [[["race", "warning", second.line]], []]
