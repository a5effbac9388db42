"""Seeded random host programs. Their ranges often end where another begins, or a byte from it."""

import random

from host_model import (
    COPY,
    COPY_BY_ROWS,
    DEVICE,
    FILL,
    HOST,
    MAXIMUM,
    PAGEABLE,
    PINNED,
    STORE_BY_POINTER,
    Model,
    Step,
)

LINES = 1000  # of each program
HOST_LINES = 4  # at which the driver can copy with no ACL call
FORK, JOIN = 2, 3  # the events of a graph


class Program:
    def __init__(self, number, by_pointer):
        self.rng = rng = random.Random(number)
        self.first_line, self.steps, self.model = number * LINES, [], Model()
        self.by_pointer, self.host_lines = by_pointer, []
        self.works = [COPY, COPY_BY_ROWS, FILL, MAXIMUM] + [STORE_BY_POINTER] * by_pointer
        self.streams = list(range(rng.randint(2, 4)))
        self.devices, self.pinned = DEVICE[: rng.randint(1, 3)], PINNED[: rng.randint(1, 2)]
        self.care = rng.choice([0, 0.8, 1, 1])  # how often a race is avoided
        self.clearing = rng.choice([0, 0.7, 1])  # how often an allocation is cleared
        self.size = rng.choice([8, 40, 64, 100, 200, 200, 4200])
        self.cuts = [0, self.size - 1, *(rng.randrange(self.size) for _ in range(3))]
        self.cuts += [cut // 32 * 32 for cut in self.cuts]
        self.begin()
        moves = [self.work, self.order, self.free, self.renew_stream, self.use_graph]
        for move in rng.choices(moves, [20, 8, 1, 1, 3], k=rng.randint(6, 24)):
            move()
        self.end()

    def text(self):
        return "".join(" ".join(map(str, step)) + "\n" for step in self.steps)

    def step_at(self, line):
        return self.steps[line - self.first_line - 1]

    def add(self, step):
        self.steps.append(step._replace(line=self.first_line + len(self.steps) + 1))
        self.model.take(self.steps[-1])

    def call(self, name, **fields):
        self.add(Step(name, **fields))

    def allocate(self, place):
        self.call("malloc" if place in DEVICE else "malloc_host", to=place, bytes=self.size)
        if self.rng.random() < self.clearing:
            self.call("fill", to=place, bytes=self.size, value=1)

    def freeing(self, place):
        return Step("free" if place in DEVICE else "free_host", to=place, bytes=self.size)

    def begin(self):
        for stream in self.streams[1:]:
            self.call("new_stream", stream=stream)
        for event in range(4):
            self.call("new_event", which=event)
        for place in self.devices + self.pinned:
            self.allocate(place)

    def end(self):
        self.call("await_all")
        if self.model.graph:
            self.call("end_graph")
        for place in self.devices + self.pinned:
            self.call("copy", source=place, bytes=self.size)
            self.add(self.freeing(place))
        for stream in self.streams[1:]:
            self.call("end_stream", stream=stream)
        for event in range(4):
            self.call("end_event", which=event)

    def offset(self):
        return min(max(self.rng.choice(self.cuts) + self.rng.randint(-1, 1), 0), self.size - 1)

    def shaped(self, step, has_rows):
        rng = self.rng
        to, source = (self.offset() * (place != PAGEABLE) for place in (step.to, step.source))
        room = self.size - max(to, source)
        width = min(room, 300, max(1, abs(self.offset() - rng.choice([to, source]))))
        rows = rng.randint(2, 5) if has_rows and rng.random() < 0.4 else 1
        width = width if rows == 1 else min(width, rng.choice([1, 2, 3, 16, 32]))
        pitches = [width + rng.choice([0, 1, width, 32]) for _ in range(2)]
        return step._replace(
            to_offset=to,
            source_offset=source,
            to_pitch=pitches[0],
            source_pitch=pitches[1],
            bytes=width,
            rows=min(rows, (room - width) // max(pitches) + 1),
            value=rng.choice([1, 2, 200]),
        )

    def any_step(self, stream):
        rng = self.rng
        device, other, pinned = *rng.choices(self.devices, k=2), rng.choice(self.pinned)
        host = pinned if self.model.is_capturing or rng.random() < 0.7 else PAGEABLE
        work = rng.choice(self.works)
        blocks = 1 if work in (COPY, STORE_BY_POINTER) else rng.randint(1, 2)
        launch = Step("launch", which=work, to=device, source=other, blocks=blocks)
        choices = [  # each with whether it may have rows
            (Step("copy", to=device, source=host), True),
            (Step("copy", to=host, source=device), True),
            (Step("copy", to=device, source=other), stream != HOST),
            (Step("fill" if stream == HOST else "queue_fill", to=rng.choice([device, pinned])), 0),
        ]
        if stream == HOST:
            choices += [(Step("copy", to=pinned), False), (Step("copy", source=pinned), False)] * 2
        else:
            choices += [(launch, True)] * 3
        step, has_rows = rng.choice(choices)
        step = self.shaped(step._replace(stream=stream), has_rows)
        reads_itself = step.reads and step.to == step.source
        if reads_itself and set(step.targets) & set(step.sources):
            return self.any_step(stream)
        return step

    def avoid_races(self, step):
        """By one of the narrowest ways, so that other work stays unordered."""
        for rival in self.model.rivals(step) if self.rng.random() < self.care else []:
            if rival not in self.model.rivals(step):
                continue
            streams = [s for s in self.streams if rival in self.model.finished[s]]
            event = self.rng.randrange(2)
            if not streams:
                self.call("await_all")
            elif self.rng.random() < 0.2:
                self.call("await_stream", stream=streams[0])
            else:
                self.call("record", stream=self.rng.choice(streams), which=event)
                name = "await_event" if step.stream == HOST else "wait"
                self.call(name, stream=step.stream, which=event)
        self.add(step)

    def work(self):
        step = self.any_step(self.rng.choice([HOST, *self.streams]))
        # A short access that goes on from a reported one of its line counts as the same loop.
        is_plain = step.name == "copy" and not {step.to, step.source} & set(DEVICE)
        is_plain &= self.by_pointer and step.bytes > 16 and len(self.host_lines) < HOST_LINES
        self.avoid_races(step._replace(which=len(self.host_lines) + 1) if is_plain else step)
        if is_plain:
            self.host_lines.append(self.steps[-1].line)

    def order(self):
        names = ["record", "wait", "await_event", "await_stream", "query"]
        (name,) = self.rng.choices(names, [8, 8, 2, 1, 1])
        self.call(name, stream=self.rng.choice(self.streams), which=self.rng.randrange(2))

    def free(self):
        place = self.rng.choice(self.devices + self.pinned)
        if any(place in (step.to, step.source) for step in self.model.graph):
            self.call("end_graph")
        self.avoid_races(self.freeing(place))
        self.allocate(place)

    def renew_stream(self):
        stream = self.rng.choice(self.streams[1:])
        self.call(self.rng.choice(["end_stream", "drop_stream"]), stream=stream)
        self.call("new_stream", stream=stream)

    def capture(self):
        first, *others = self.rng.sample(self.streams[1:], min(2, len(self.streams) - 1))
        self.call("begin", stream=first)
        self.add(self.any_step(first))
        for other in others:
            self.call("record", stream=first, which=FORK)
            self.call("wait", stream=other, which=FORK)
            for stream in self.rng.choices([first, other], k=2):
                self.add(self.any_step(stream))
            self.call("record", stream=other, which=JOIN)
            self.call("wait", stream=first, which=JOIN)
        self.add(self.any_step(first))
        self.call("end", stream=first)

    def use_graph(self):
        if not self.model.graph:
            self.capture()
        elif self.rng.random() < self.care:
            self.call("await_all")
        for stream in self.rng.choices(self.streams, k=self.rng.randint(0, 2)):
            self.call("replay", stream=stream)
