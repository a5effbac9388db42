"""Makes random programs, and runs them through the engine or the search."""

import json
import subprocess
from typing import NamedTuple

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
    PIPE_OF,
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
    is_work,
    races,
    senders,
)

LAUNCHES = {"cube": (1, [0]), "vector": (2, [1]), "mix": (3, [0, 1, 2]), "mix_1_1": (4, [0, 1])}
POLICIES = ["off", "on", "easyasc"]


class Launch(NamedTuple):
    chip: str
    kind: str
    blocks: int

    def __str__(self):
        return "-".join(map(str, self))

    @property
    def cores(self):
        return [(block, core) for block in range(self.blocks) for core in LAUNCHES[self.kind][1]]


class Generator:
    def __init__(self, rng, launch, policy, spans=(4, 12, 32), two_setters=False):
        self.rng, self.cores, self.policy = rng, launch.cores, policy
        self.a5 = launch.chip == "a5"
        self.two_setters = two_setters
        self.members = {index for _, index in self.cores}
        self.steps = []
        self.lines = 0
        self.late = []  # halves of a set and its wait, which are issued some steps later
        self.span = rng.choice(spans)  # the blocks in which accesses start
        # One pipe sets each cross-core id, and one waits for it. Two pipes can overtake each other,
        # and then no one graph holds for every timing. `two_setters` allows it where one core's set
        # is a whole signal.
        self.drivers = {}

    def step(self, core, kind, *args):
        self.lines += 1
        return Step(core, kind, self.lines, args)

    def pipes(self, core):
        return [V, MTE2, MTE3] if core[1] else [MTE2, FIX if self.a5 else MTE3]

    def sets_alone(self, core, mode):
        return mode == 4 or (mode == 2 and (not core[1] or len(self.members) == 2))

    def cross(self, core, kind, mode, number):
        pipes = self.pipes(core) + [S] * (kind == CROSS_WAIT or mode == 4)
        pipe = self.drivers.setdefault((core, kind, mode, number), self.rng.choice(pipes))
        if self.two_setters and kind == CROSS_SET and self.sets_alone(core, mode):
            pipe = self.rng.choice(pipes)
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
        kind = rng.choice(kinds + [READ, WRITE] * (self.policy != "on" or not core[1]))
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

    def stages(self, core):
        """Lines that hand a tile from pipe to pipe. Each has its dst and src in the first pass."""
        rng = self.rng
        kinds = [LOAD, MOVE, rng.choice([STORE, STORE, ATOMIC])]
        if not core[1]:
            kinds = [LOAD] if self.a5 else [LOAD, STORE]
        elif self.a5 and 0 in self.members and rng.random() < 0.5:
            kinds[2] = PUSH
        tiles = [32 * rng.randrange(self.span) + 1024 * rng.randrange(4) for _ in range(4)]
        if rng.random() < 0.3:  # in place in GM
            tiles[len(kinds)] = tiles[0]
        shape = (rng.choice([1, 1, 2]), rng.choice([1, 2]), *[rng.choice([0, 0, 1])] * 2)
        return [self.step(core, k, tiles[n + 1], tiles[n], *shape) for n, k in enumerate(kinds)]

    def pipeline(self, core):
        """A loop over slots, with flags both ways, of which one may be missing in one pass.

        The engine checks a line that comes again without a search. A slot may have lines of its
        own, which then never move on the chip, and other work may come between two passes.
        """
        rng = self.rng
        stages = self.stages(core)
        slots, passes = rng.choice([1, 2, 2, 3]), rng.randint(6, 12)
        slot_bytes, pitch = rng.choice([64, 256, 256]), rng.choice([0, 64, 256, 256])
        lines = [[self.step(core, s.kind).line for s in stages] for _ in range(slots)]
        lines = lines if rng.random() < 0.7 else lines[:1] * slots
        pipes = [PIPE_OF[stage.kind] for stage in stages]
        missing = (rng.randrange(2, passes + 3), *rng.choice([(0, 1), (1, 0), (1, 2), (2, 1)]))

        def flag(kind, waiting_pass, source, target):
            exists = 0 <= source < len(stages) and 0 <= target < len(stages)
            has_pass = slots * (source > target) <= waiting_pass < passes
            if exists and has_pass and (waiting_pass, source, target) != missing:
                args = pipes[source], pipes[target], 2 + waiting_pass % slots
                self.steps.append(self.step(core, kind, *args))

        for i in range(passes):
            for n, stage in enumerate(stages):
                flag(WAIT, i, n - 1, n)
                flag(WAIT, i, n + 1, n)
                in_gm = stage.kind in (STORE, ATOMIC), stage.kind == LOAD
                moves = [i * pitch if far else i % slots * slot_bytes for far in in_gm]
                args = (stage.args[0] + moves[0], stage.args[1] + moves[1], *stage.args[2:])
                self.steps.append(stage._replace(line=lines[i % slots][n], args=args))
                flag(SET, i, n, n + 1)
                flag(SET, i + slots, n, n - 1)
            if rng.random() < 0.15:
                self.steps.append(self.access(rng.choice(self.cores)))
            if rng.random() < 0.1:
                self.synchronise(core)

    def pipelines(self):
        for _ in range(self.rng.choice([1, 1, 2, 3])):
            self.program(self.rng.randrange(3))
            self.pipeline(self.rng.choice(self.cores))
        return self.program(self.rng.randrange(3))

    def program(self, length, loops=True):
        actions = [self.loop, self.synchronise, lambda core: self.steps.append(self.access(core))]
        for action in self.rng.choices(
            [*actions, self.locked], [loops, 6, 6, 2 * self.a5], k=length
        ):
            action(self.rng.choice(self.cores))
            if self.rng.random() < 0.3:
                self.steps += self.late
                self.late = []
        return self.steps + self.late


def variants(rng, launch, steps, policy, most_work=None):
    """Programs, each with the graph's racing pairs of steps, or None for a deadlock.

    Nearly every random program races somewhere, which would test little. So it is thinned until it
    has no race, and then given as it is, and with a few racing accesses put back.
    """
    pairs = races(launch.cores, steps, policy, launch.chip)
    dropped = set()
    for pair in rng.sample(sorted(pairs), len(pairs)) if pairs else ():
        if dropped.isdisjoint(pair):
            dropped.add(pair[rng.random() < 0.8])
    kept = [index for index, step in enumerate(steps) if is_work(step) and index not in dropped]
    surplus = set(rng.sample(kept, max(0, len(kept) - most_work))) if most_work else set()
    # Taking an access out changes the order of no other two.
    seen = []
    for restored in [0, 1, 1, 3][: len(dropped) + 1]:
        left_out = dropped - set(rng.sample(sorted(dropped), restored)) | surplus
        if left_out not in seen:
            seen.append(left_out)
            yield (
                [step for index, step in enumerate(steps) if index not in left_out],
                pairs and {(steps[a], steps[b]) for a, b in pairs if left_out.isdisjoint((a, b))},
            )


def encode(launch, policy, steps, threads=1):
    rows = [(*s.core, s.kind, s.line, *s.args, *[0] * (6 - len(s.args))) for s in steps]
    kind = LAUNCHES[launch.kind][0]
    rows.insert(0, (kind, launch.blocks, launch.chip, policy, threads, len(steps)))
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def run_all(command, texts):
    """The JSON that a command prints for each program."""
    output = subprocess.check_output(command, input="".join(texts), text=True, timeout=1200)
    return [json.loads(line) for line in output.splitlines()]
