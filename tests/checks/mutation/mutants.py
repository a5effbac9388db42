"""The ways in which one flag, barrier, lock, mutex or buffer of a kernel is changed.

A mutant of a stream changes what one source line issues, on every core that runs the line.
"""

import re
from collections import defaultdict
from itertools import product

from oracle import (
    BARRIER,
    BLOCKING,
    CROSS_SET,
    CROSS_WAIT,
    FIX,
    LOCK,
    MTE1,
    MTE2,
    MTE3,
    NON_BLOCKING,
    SET,
    UNLOCK,
    WAIT,
    WORK,
    M,
    V,
    pipe_of,
    series_of,
    sets_awaited,
)

PIPES = ["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"]
NOUNS = {SET: "set", WAIT: "wait", CROSS_SET: "cross-core set", CROSS_WAIT: "cross-core wait"}
NOUNS |= {BARRIER: "barrier", LOCK: "lock"}
FLAG_IDS = 16  # the kernel's, then the library's


def working_pipes(core):
    """Both chips have a flag between any two of them."""
    return [V, MTE2, MTE3] if core[1] else [M, MTE1, MTE2, FIX]


def spare_ids(steps, source, target):
    taken = {
        step.args[2] for step in steps if step.kind == SET and step.args[:2] == (source, target)
    }
    return [number for number in range(FLAG_IDS) if number not in taken]


def edited(steps, replacements):
    return [new for index, step in enumerate(steps) for new in replacements.get(index, [step])]


class Mutator:
    def __init__(self, recording):
        self.steps, self.launch = recording.steps, recording.launch
        self.sites = defaultdict(list)
        self.partners = defaultdict(set)
        series, locks = defaultdict(list), {}
        for index, step in enumerate(self.steps):
            core, kind, line, args = step
            if kind in NOUNS:  # the flags of an event take turns, and count as one
                name = args[:2] if kind in (SET, WAIT) else args[:1] if kind == LOCK else args
                self.sites[kind, line, bool(core[1]), name].append(index)
                series[series_of(step)].append(index)
            if kind == LOCK:
                locks[core, args[1]] = index
            elif kind == UNLOCK:
                self.partners[locks[core, args[1]]].add(index)
        for key, waits in series.items():
            for sets in (
                sets_awaited(self.launch.cores, *key) if key[1] in (WAIT, CROSS_WAIT) else ()
            ):
                for wait, fired in zip(waits, series.get(sets, ()), strict=False):
                    self.partners[wait].add(fired)
                    self.partners[fired].add(wait)

    def with_partners(self, indices):
        return set(indices).union(*(self.partners[index] for index in indices))

    def rewritten(self, indices, change):
        return {i: [self.steps[i]._replace(args=change(self.steps[i].args))] for i in indices}

    def moved(self, indices, direction):
        """Each step passes the nearest work of its pipe, and no step of its own series."""
        replacements = {}
        for index in indices:
            step = self.steps[index]
            pipe = pipe_of(step.kind, step.args, self.launch.chip)
            for at in range(index + direction, len(self.steps) if direction > 0 else -1, direction):
                other = self.steps[at]
                if other.core != step.core:
                    continue
                if other.kind != WORK and series_of(other) == series_of(step):
                    break
                if other.kind == WORK and (other.args[0] == pipe or not pipe):
                    replacements[index] = []
                    around = replacements.setdefault(at, [other])
                    around.insert(len(around) if direction > 0 else -1, step)
                    break
        return replacements

    def flag_on_other_pipes(self, indices):
        core, kind, _, (source, target, _) = self.steps[indices[0]]
        both = self.with_partners(indices)
        ids = sorted({self.steps[index].args[2] for index in both})
        for pipe in working_pipes(core):
            pipes = (pipe, target) if kind == SET else (source, pipe)
            if pipe in (source, target) or (0 in pipes and not core[1]):
                continue
            spare = dict(zip(ids, spare_ids(self.steps, *pipes), strict=False))
            yield pipe, self.rewritten(both, lambda a, p=pipes, ids=spare: (*p, ids[a[2]]))

    def signal_on_other_pipes(self, indices):
        """All of a side's uses of the id move together, as when a mutex is given another pipe."""
        step = self.steps[indices[0]]
        if step.kind == CROSS_WAIT and self.launch.chip == "a2":
            return
        same = [
            index
            for index, other in enumerate(self.steps)
            if other.kind == step.kind
            and (bool(other.core[1]), other.args) == (bool(step.core[1]), step.args)
        ]
        for pipe in working_pipes(step.core):
            if pipe != step.args[1] and same[0] in indices:
                yield pipe, self.rewritten(same, lambda a, pipe=pipe: (a[0], pipe, a[2]))

    def on_other_pipes(self, indices):
        core, kind, _, args = self.steps[indices[0]]
        if kind in (SET, WAIT):
            yield from self.flag_on_other_pipes(indices)
        elif kind in (CROSS_SET, CROSS_WAIT):
            yield from self.signal_on_other_pipes(indices)
        else:
            both = self.with_partners(indices)
            for pipe in set(working_pipes(core)) - {args[0]}:
                yield pipe, self.rewritten(both, lambda a, pipe=pipe: (pipe, *a[1:]))

    def changes(self, indices):
        _, kind, _, args = self.steps[indices[0]]
        yield "removed", {index: [] for index in self.with_partners(indices)}
        for pipe, replacements in self.on_other_pipes(indices):
            yield f"on {PIPES[pipe]}", replacements
        if kind == LOCK:
            mode = NON_BLOCKING if args[2] == BLOCKING else BLOCKING
            yield (
                "in the other mode",
                self.rewritten(self.with_partners(indices), lambda a: (*a[:2], mode)),
            )
        elif kind != BARRIER:
            yield "removed alone", {index: [] for index in indices}
        if kind in (SET, CROSS_SET):
            yield "earlier", self.moved(indices, -1)
        elif kind in (WAIT, CROSS_WAIT, BARRIER):
            yield "later", self.moved(indices, 1)

    def mutants(self):
        """What was changed, and the replacement of each step that differs. No two are the same."""
        found = {}
        for (kind, line, _, args), indices in self.sites.items():
            for change, replacements in self.changes(indices):
                key = frozenset(
                    (index, *(step.args[:2] if step.kind == WORK else step for step in new))
                    for index, new in replacements.items()
                )
                if replacements:
                    name = f"the {NOUNS[kind]} {args} of line {line}, {change}"
                    found.setdefault(key, (name, replacements))
        return list(found.values())


# The language has no buffer of one slot, so this uses only the first of two.
ONE_SLOT = """type("DBuff", (DBuff,), dict(
    __getitem__=lambda self, _: DBuff.__getitem__(self, 0),
    __setitem__=lambda self, _, slot: DBuff.__setitem__(self, 0, slot),
))""".replace("\n", "")
SOURCE_CHANGES = [
    # slots
    (r"= (DBuff)\(", [ONE_SLOT, "TBuff"]),
    (r"= (TBuff)\(", [ONE_SLOT, "DBuff", "QBuff"]),
    (r"cv_alloc_slots\(.*, (2)\)", ["1", "3"]),
    (r"InitBuffer\(\w+, (2),", ["1", "3"]),
    (r"InitBuffer\(\w+, (1),", ["2"]),
    (r"(?:produced|consumed|step|count) % (2)", ["1"]),
    # the depths of mutexes
    (r"cv_(?:cv|vc)_mutex\(\d, (2),", ["1", "3"]),
    (r"Mutex\(\d, depth=(2),", ["1", "3"]),
    (r"Mutex\(\d, ()src", ["depth=1, ", "depth=3, "]),
    # and of events
    (r"cv_new_(?:preset_)?event\(\w+, \w+, (2)\)", ["1", "3"]),
    (r"= (TEvent)\(", ["DEvent", "QEvent"]),
    (r"= (SEvent)\(", ["DEvent"]),
]


def source_mutants(text):
    """What was changed, and the new source."""
    for pattern, replacements in SOURCE_CHANGES:
        for match, new in product(re.finditer(pattern, text), replacements):
            start, end = match.span(1)
            line = text.count("\n", 0, start) + 1
            name = "one slot" if new == ONE_SLOT else new
            yield f"line {line}: {name} for {match[1]!r}", text[:start] + new + text[end:]


# A statement of one line that loads, clears, computes or stores; or what starts a product afresh.
DATA_CHANGES = [
    (r"(?m)^ +((?:\w[^\n=]* <<= |(?:dup|fill|set_constant\w*)\().*[\w\])])$", "pass"),
    (r"(?m)[ )] (cv_(?:copy|copy_pad|nd2nz|dup|load\w*|fixpipe|cast)\(.*\));$", "(void)0"),
    (r"(?m)^ +((?:DataCopy|DataCopyPad|Duplicate|aclrtMemset)\(.*\));$", "(void)0"),
    (r"(?m)^ +(aclrtMemcpy\(.*HOST_TO_DEVICE\));$", "(void)0"),
    (r"is_init=([^,)]+)", "False"),
]


def data_mutants(text):
    """What was changed, and the new source."""
    for pattern, new in DATA_CHANGES:
        for match in re.finditer(pattern, text):
            start, end = match.span(1)
            line = text.count("\n", 0, start) + 1
            yield f"line {line}: {new} for {match[1]!r}", text[:start] + new + text[end:]
