"""What a host program must do, from the rules of docs/host.md alone.

There are no clocks here. Each task has the set of all tasks that come before it, and each byte has
its own value. host_programs.asc runs the same steps.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

COPY, COPY_BY_ROWS, FILL, MAXIMUM, STORE_BY_POINTER = range(5)
DEVICE, PINNED, PAGEABLE = (0, 1, 2), (3, 4), 9
HOST = -1  # in place of a stream
READ, WRITE, UPDATE = "read", "write", "update"

# A byte is a number, one of these, or garbage: the set of the launches that it has passed through.
UNWRITTEN, UNKNOWN = "unwritten", "unknown"


class Step(NamedTuple):
    name: str
    line: int = 0
    stream: int = HOST
    which: int = 0  # the event, the kernel's work, or the line of the host's own copy
    to: int = PAGEABLE
    to_offset: int = 0
    to_pitch: int = 0
    source: int = PAGEABLE
    source_offset: int = 0
    source_pitch: int = 0
    bytes: int = 0
    rows: int = 1
    value: int = 0
    blocks: int = 1

    def offsets(self, start, pitch):
        return [start + row * pitch + i for row in range(self.rows) for i in range(self.bytes)]

    @property
    def targets(self):
        return self.offsets(self.to_offset, self.to_pitch)

    @property
    def sources(self):
        return self.offsets(self.source_offset, self.source_pitch)

    @property
    def reads(self):
        is_moving = self.which in (COPY, COPY_BY_ROWS, MAXIMUM)
        return self.name == "copy" or (self.name == "launch" and is_moving)


class Gap(NamedTuple):
    """Unwritten bytes that a copy takes to the host."""

    allocation: int
    taken: list
    report: tuple  # (line, first, end, count), with the unwritten bytes that adjoin them


@dataclass(eq=False)
class Task:
    line: int
    stream: int
    before: frozenset
    uses: dict  # how it uses each (allocation, offset)
    stored: dict = field(default_factory=dict)
    changed: set = field(default_factory=set)


def is_undefined(byte):
    return byte == UNWRITTEN or isinstance(byte, frozenset)


def differ(a, b):
    return isinstance(a, int) and isinstance(b, int) and a != b


def shared_bytes(uses, other):
    """Those that they conflict on."""
    return {at for at in uses.keys() & other.keys() if uses[at] != other[at] or uses[at] == WRITE}


def may_be_harmless(later, earlier):
    """Whether the two only store, and nothing shows that the order matters."""
    shared = shared_bytes(later.uses, earlier.uses)
    if not all(at in later.stored and at in earlier.stored for at in shared):
        return False
    return not any(differ(later.stored[at], earlier.stored[at]) for at in later.changed & shared)


def through_kernel(line, *inputs):
    """The larger of the bytes, as signed numbers."""
    if any(map(is_undefined, inputs)):
        return frozenset({line}).union(*(x for x in inputs if isinstance(x, frozenset)))
    return UNKNOWN if UNKNOWN in inputs else max(inputs, key=lambda byte: byte ^ 0x80)


class Model:
    def __init__(self):
        self.tasks, self.races = [], []
        self.finished = defaultdict(frozenset)  # before the next task of each stream, or the host
        self.recorded = defaultdict(frozenset)
        self.allocation, self.memory = {}, {}  # by place; the first is the line that made it
        self.graph, self.is_capturing, self.graph_runs = [], False, frozenset()
        self.shown = {}  # by line: the bytes that the program prints
        self.gaps = []
        self.garbage = defaultdict(set)  # by line: the offsets where it is stored or taken
        self.taken_garbage = set()

    def uses_of(self, step):
        kind = UPDATE if step.name == "launch" and step.which == MAXIMUM else WRITE
        sides = [(step.to, step.targets, kind)] + [(step.source, step.sources, READ)] * step.reads
        return {
            (self.allocation[place], offset): kind
            for place, offsets, kind in sides
            if place != PAGEABLE
            for offset in offsets
        }

    def rivals(self, step):
        before, uses = self.finished[step.stream] | self.finished[HOST], self.uses_of(step)
        return [task for task in self.tasks if task not in before and shared_bytes(uses, task.uses)]

    def order(self, stream, tasks):
        self.finished[stream] |= tasks | self.finished[HOST]

    def results_of(self, step):
        if not step.reads:
            return [step.value] * (step.rows * step.bytes)
        if step.source == PAGEABLE:
            return [(step.value + offset) % 256 for offset in step.sources]
        given = [self.memory[step.source][offset] for offset in step.sources]
        if step.name == "copy":
            return given if step.to in DEVICE else self.take_to_host(step, given)
        old = [[self.memory[step.to][offset]] * (step.which == MAXIMUM) for offset in step.targets]
        results = [through_kernel(step.line, a, *b) for a, b in zip(given, old, strict=True)]
        self.note_garbage(step, step.targets, results)
        return results

    def note_garbage(self, step, offsets, held):
        pairs = zip(offsets, held, strict=True)
        self.garbage[step.line] |= {at for at, byte in pairs if isinstance(byte, frozenset)}

    def note_gap(self, step, taken):
        memory = self.memory[step.source]
        written = [-1, *(at for at, byte in enumerate(memory) if byte != UNWRITTEN), len(memory)]
        first = max(at for at in written if at < taken[0]) + 1
        end = min(at for at in written if at > taken[-1])
        count = len(taken) + (taken[0] - first) + (end - 1 - taken[-1])
        self.gaps.append(Gap(self.allocation[step.source], taken, (step.line, first, end, count)))

    def take_to_host(self, step, given):
        missing = [at for at, byte in zip(step.sources, given, strict=True) if byte == UNWRITTEN]
        if missing:
            self.note_gap(step, missing)
        self.note_garbage(step, step.sources, given)
        self.taken_garbage |= {byte for byte in given if isinstance(byte, frozenset)}
        return [UNKNOWN if is_undefined(byte) else byte for byte in given]

    def store(self, step, task):
        results = self.results_of(step)
        if step.to == PAGEABLE:
            self.shown[step.line] = results
            return
        memory = self.memory[step.to]
        for offset, byte in zip(step.targets, results, strict=True):
            at = self.allocation[step.to], offset
            if differ(memory[offset], byte):
                task.changed.add(at)
            if task.uses[at] == WRITE:
                task.stored[at] = byte
            memory[offset] = byte

    def work(self, step):
        self.order(step.stream, frozenset())
        task = Task(step.line, step.stream, self.finished[step.stream], self.uses_of(step))
        self.races += [(task, rival) for rival in self.rivals(step)]
        self.tasks.append(task)
        self.order(step.stream, frozenset({task}))
        if not step.name.startswith("free"):
            self.store(step, task)
        if step.name == "copy" and PAGEABLE in (step.to, step.source):
            self.order(HOST, self.finished[step.stream])

    def replay(self, stream):
        """The stream that began the capture stands for this one, and any other for a new one."""
        begin, *steps = self.graph
        self.order(stream, self.graph_runs)
        for step in steps:
            self.take(step._replace(stream=stream if step.stream == begin.stream else "branch"))
        self.graph_runs = self.finished[stream]
        self.finished.pop("branch", None)

    def take(self, step):
        name, stream = step.name, step.stream
        if name in ("begin", "end"):
            self.is_capturing = name == "begin"
            self.graph = [step] if self.is_capturing else self.graph
        elif self.is_capturing:
            self.graph.append(step)
        elif name in ("malloc", "malloc_host"):
            self.allocation[step.to] = step.line
            self.memory[step.to] = [UNWRITTEN if name == "malloc" else UNKNOWN] * step.bytes
        elif name == "record":
            self.recorded[step.which] = self.finished[stream]
        elif name == "wait":
            self.order(stream, self.recorded[step.which])
        elif name == "await_event":
            self.order(HOST, self.recorded[step.which])
        elif name in ("await_stream", "query", "end_stream"):
            self.order(HOST, self.finished[stream])
        elif name == "await_all":
            self.order(HOST, frozenset(self.tasks))
        elif name == "new_stream":
            self.finished[stream] = frozenset()
        elif name == "replay":
            self.replay(stream)
        elif name == "end_graph":
            self.order(HOST, self.graph_runs)
            self.graph, self.graph_runs = [], frozenset()
        elif name not in ("drop_stream", "new_event", "end_event"):
            self.work(step)
