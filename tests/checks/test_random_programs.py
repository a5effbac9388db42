"""Random programs must get the oracle's verdicts on races and deadlocks.

Nearly every random program races somewhere, which would test little. So each is thinned until it
has no race, and then run as it is, and with a few racing accesses put back.
"""

import json
import random
import subprocess
from collections import Counter

import pytest
from oracle import (
    ALL,
    ATOMIC,
    BARRIER,
    BLOCKING,
    CROSS_SET,
    CROSS_WAIT,
    FIX,
    LOAD,
    LOCK,
    MOVE,
    MTE2,
    MTE3,
    NON_BLOCKING,
    PUSH,
    READ,
    SET,
    STORE,
    UNLOCK,
    WAIT,
    WRITE,
    S,
    Step,
    V,
    is_surely_an_error,
    races,
    senders,
)

LAUNCHES = {"cube": (1, [0]), "vector": (2, [1]), "mix": (3, [0, 1, 2]), "mix_1_1": (4, [0, 1])}


class Generator:
    def __init__(self, rng, cores, policy, chip):
        self.rng, self.cores, self.policy = rng, cores, policy
        self.a5 = chip == "a5"
        self.members = {index for _, index in cores}
        self.steps = []
        self.lines = 0
        self.late = []  # halves of a set and its wait, which are issued some steps later
        self.span = rng.choice([4, 12, 32])  # the blocks in which accesses start
        # One pipe sets each cross-core id, and one waits for it. Two pipes can overtake each other,
        # and then no one graph holds for every timing.
        self.drivers = {}

    def step(self, core, kind, *args):
        self.lines += 1
        return Step(core, kind, self.lines, args)

    def pipes(self, core):
        return [V, MTE2, MTE3] if core[1] else [MTE2, FIX if self.a5 else MTE3]

    def cross(self, core, kind, mode, number):
        pipes = self.pipes(core) + [S] * (kind == CROSS_WAIT or mode == 4)
        pipe = self.drivers.setdefault((core, kind, mode, number), self.rng.choice(pipes))
        return self.step(core, kind, mode, pipe, number)

    def signal(self, core, mode):
        """The sets and the waits of one round that this core waits for."""
        if mode == 4:
            vector = core if core[1] else (core[0], self.rng.choice([1, 2]))
            ends = [((core[0], 0), 16 * (vector[1] - 1)), (vector, 0)]
            (setter, sent), (waiter, taken) = ends if core[1] else ends[::-1]
            return [self.cross(setter, CROSS_SET, 4, sent)], [
                self.cross(waiter, CROSS_WAIT, 4, taken)
            ]
        setters = senders(self.cores, core, mode)
        waiters = senders(self.cores, setters[0], mode)
        return (
            [self.cross(c, CROSS_SET, mode, mode) for c in setters],
            [self.cross(c, CROSS_WAIT, mode, mode) for c in waiters],
        )

    def locked(self, core):
        rng = self.rng
        for _ in range(rng.randint(1, 3)):
            mode = rng.choice([BLOCKING, BLOCKING, NON_BLOCKING])
            args = (rng.choice([S, *self.pipes(core) * 2]), rng.choice([0, 0, 31]), mode)
            self.steps.append(self.step(core, LOCK, *args))
            self.steps += [self.access(core) for _ in range(rng.randrange(2))]
            self.steps.append(self.step(core, UNLOCK, *args))

    def access(self, core):
        rng = self.rng
        kinds = [LOAD, LOAD, STORE, STORE, ATOMIC] + [MOVE] * bool(core[1])
        if self.a5:
            kinds = kinds + [PUSH] * (0 in self.members) if core[1] else [LOAD]
        # The vendor's policy adds flags for whole buffers, which is not a rule of the chip.
        kind = rng.choice(kinds + [READ, WRITE] * (self.policy != "on"))
        dst, src = (32 * rng.randrange(self.span) for _ in range(2))
        odd = rng.choice([0, 0, 0, 1, 31])
        if kind in (READ, WRITE):
            return self.step(core, kind, dst + odd, int(not core[1] or rng.random() < 0.3))
        dst += odd * (kind in (STORE, ATOMIC))
        src += odd * (kind == LOAD)
        shape = [rng.choice(c) for c in ([1, 1, 2, 3], [1, 1, 2], [0, 1, 3], [0, 1, 3])]
        return self.step(core, kind, dst, src, *shape)

    def synchronise(self, core):
        rng = self.rng
        mixed = self.cores[0][1] != self.cores[-1][1] and self.cores[0][1] == 0
        modes = [0] * (self.cores[-1][0] > 0) * 2 + [2, 1 if core[1] else 2] * mixed
        modes += [4, 4] * (self.a5 and len(self.members) == 3)
        if modes and rng.random() < 0.5:
            first, second = self.signal(core, rng.choice(modes))
            if self.a5 and rng.random() < 0.15:
                first, second = second, first
        elif rng.random() < 0.3:
            first, second = [self.step(core, BARRIER, rng.choice([ALL, *self.pipes(core)]))], []
        else:
            flag = (*rng.sample([S, *self.pipes(core)], 2), rng.randrange(2))
            if flag[:2] == (S, FIX):  # there is no such flag
                flag = (FIX, S, flag[2])
            first, second = [self.step(core, SET, *flag)], [self.step(core, WAIT, *flag)]
            if rng.random() < 0.08:
                first, second = second, first
        if rng.random() < 0.01:
            first.pop(rng.randrange(len(first)))
        self.steps += first
        (self.late if rng.random() < 0.3 else self.steps).extend(second)

    def loop(self, core):
        """Lines that step evenly through memory, which the engine merges into series."""
        rng = self.rng
        body = [self.access(core) for _ in range(rng.choice([1, 1, 2]))]
        if rng.random() < 0.3:
            body.append(self.step(core, body[0].kind, *body[0].args))
        pitch = 32 * rng.choice([1, 2, 3, 8])
        for _ in range(rng.choice([1, 1, 2])):
            for i in range(rng.randint(3, 8)):
                for step in body:
                    moved = 1 if step.kind in (READ, WRITE) else 2
                    args = [a + i * pitch * (n < moved) for n, a in enumerate(step.args)]
                    self.steps.append(step._replace(args=tuple(args)))
                if rng.random() < 0.2:
                    self.synchronise(core)

    def program(self):
        actions = [self.loop, self.synchronise, lambda core: self.steps.append(self.access(core))]
        for action in self.rng.choices(
            [*actions, self.locked], [1, 6, 6, 2 * self.a5], k=self.rng.randint(8, 30)
        ):
            action(self.rng.choice(self.cores))
            if self.rng.random() < 0.3:
                self.steps += self.late
                self.late = []
        return self.steps + self.late


def variants(rng, cores, steps, policy, chip):
    """Programs, each with its racing pairs of steps, or None for a deadlock."""
    pairs = races(cores, steps, policy, chip)
    if pairs is None:
        yield steps, None
        return
    dropped = set()
    for pair in rng.sample(sorted(pairs), len(pairs)):
        if dropped.isdisjoint(pair):
            dropped.add(pair[rng.random() < 0.8])
    # Taking an access out changes the order of no other two.
    for restored in [0, 1, 1, 3][: len(dropped) + 1]:
        left_out = dropped - set(rng.sample(sorted(dropped), restored))
        yield (
            [step for index, step in enumerate(steps) if index not in left_out],
            {(steps[a], steps[b]) for a, b in pairs if left_out.isdisjoint((a, b))},
        )


def encode(chip, kind, blocks, policy, steps, expected):
    threads = 2 if expected == set() else 1  # blocks that race would race on the host too
    rows = [(*s.core, s.kind, s.line, *s.args, *[0] * (6 - len(s.args))) for s in steps]
    rows.insert(0, (kind, blocks, chip, policy, threads, len(steps)))
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("chip", "launch", "blocks"),
    [
        ("a2", "vector", 1),
        ("a2", "cube", 1),
        ("a2", "mix", 1),
        ("a2", "mix_1_1", 1),
        ("a2", "vector", 3),
        ("a2", "mix", 2),
        ("a5", "vector", 1),
        ("a5", "mix", 1),
        ("a5", "vector", 3),
        ("a5", "mix", 2),
    ],
)
def test_verdicts_equal_the_oracles(build, chip, launch, blocks):
    rng = random.Random(f"{launch} {blocks}")
    kind, members = LAUNCHES[launch]
    cores = [(block, core) for block in range(blocks) for core in members]
    cases = []
    for _ in range(300):
        policy = rng.choice(["off", "on", "easyasc"])
        program = Generator(rng, cores, policy, chip).program()
        for steps, expected in variants(rng, cores, program, policy, chip):
            cases.append((encode(chip, kind, blocks, policy, steps, expected), expected))
    output = subprocess.check_output(
        build / "tests/checks/random_programs",
        input="".join(text for text, _ in cases),
        text=True,
        timeout=600,
    )

    verdicts = Counter()
    for (text, expected), line in zip(cases, output.splitlines(), strict=True):
        findings = json.loads(line)
        codes = {code for code, *_ in findings}
        assert codes <= {"race", "deadlock", "flag-misuse"}, text
        assert ("deadlock" in codes) == (expected is None), text
        if expected is not None:
            found = {frozenset(lines) for code, _, *lines in findings if code == "race"}
            real = {frozenset((a.line, b.line)) for a, b in expected}
            assert bool(found) == bool(real) and found <= real, f"{real}\n{text}"
            if any(is_surely_an_error(*pair) for pair in expected):
                assert ["race", "error"] in [finding[:2] for finding in findings], text
        verdicts["deadlock" if expected is None else "race" if expected else "clean"] += 1
    assert verdicts["deadlock"] >= 10 and min(verdicts["race"], verdicts["clean"]) >= 150
