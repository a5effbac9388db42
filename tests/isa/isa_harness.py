"""Runs a program on the engine, with each set of host routines, and holds it to the reference."""

import functools
import os
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field

import isa_cube
import isa_vector
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from isa_formats import REALS, TYPES, samples, size
from isa_garbage import check_garbage
from isa_model import Model, Ref, Step

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
SIZES = {"GM": 1 << 16, "UB": 1 << 15, "L1": 1 << 16, "L0A": 1 << 15, "L0B": 1 << 15}
SIZES |= {"L0C": 1 << 16, "BT": 1 << 10, "FB": 1 << 11}
ALIGNMENTS = {"GM": 32, "UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 64, "BT": 64}
ALIGNMENTS |= {"FB": 128}
OK, KERNEL_ERROR, UNSUPPORTED = range(3)


@dataclass
class Reply:
    status: int = OK
    accesses: list = field(default_factory=list)
    findings: list = field(default_factory=list)
    loaded: list = field(default_factory=list)
    images: dict = field(default_factory=dict)
    garbage: dict = field(default_factory=dict)

    def touched(self):
        found = defaultdict(list)
        for step, pipe, memory, *numbers in map(str.split, self.accesses):
            kind, start, run, *strides = map(int, numbers)
            at = start + np.arange(run)
            for count, pitch in zip(strides[::2], strides[1::2], strict=True):
                at = np.add.outer(np.arange(count) * pitch, at).ravel()
            found[int(step), PIPES[int(pipe)], memory, kind].append(at)
        return found


class Engine:
    def __init__(self, path):
        self.path = path
        self.process = None
        self.simds = ["portable"] + [
            simd
            for simd in ("avx2", "avx512", "neon")
            if self.run_once([], {}, "vector", {"simd": simd}).status != UNSUPPORTED
        ]

    def close(self):
        process, self.process = self.process, None
        process.communicate()
        assert process.returncode == 0, f"the driver ended with {process.returncode}"

    def run_once(self, steps, images, side, options, garbage=None):
        if not self.process:
            self.process = subprocess.Popen(
                [self.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        write, out = self.process.stdin.write, self.process.stdout
        for word, given_images in (("image", images), ("garbage", garbage or {})):
            for memory, image in given_images.items():
                write(f"{word} {memory} {image.size}\n".encode())
                write(image.data)
        lines = [f"option {name} {value}" for name, value in options.items()]
        write("\n".join([*lines, *(f"step {step}" for step in steps), f"run {side}\n"]).encode())
        self.process.stdin.flush()
        reply = Reply()
        while line := out.readline().decode().rstrip():
            word, rest = line.split(" ", 1)
            if word == "status":
                reply.status = int(rest)
                return reply
            if word in ("image", "garbage"):
                memory, count = rest.split()
                (reply.images if word == "image" else reply.garbage)[memory] = out.read(int(count))
            else:
                lists = {"access": reply.accesses, "finding": reply.findings}
                lists.get(word, reply.loaded).append(rest)
        process, self.process = self.process, None
        process.communicate()
        raise AssertionError(f"the driver ended with {process.returncode} on {steps}")

    def run(self, steps, images, side=None, options=None):
        side = side or ("vector" if "UB" in images else "cube")
        first, *others = (
            self.run_once(steps, images, side, {"simd": simd, **(options or {})})
            for simd in self.simds
        )
        same = all(other == first for other in others)
        assert same, f"{self.simds} differ on {steps}"
        return first

    def check(self, *steps, seed=0, tame=False, chip="a2", side=None, warns=False, **given_images):
        """Memories hold samples of the type of their first operand, unless they are given."""
        images = images_for(steps, seed, tame)
        images |= {memory: image.view(np.uint8) for memory, image in given_images.items()}
        reply = self.run(steps, images, side, {"chip": chip})
        severities = [line.split()[1] for line in reply.findings]
        assert (reply.status, severities) == (OK, ["warning"] * warns), (steps, reply.findings)

        model = Model(images, chip)
        for index, step in enumerate(steps):
            model.step = index
            getattr(isa_cube if hasattr(isa_cube, step.name) else isa_vector, step.name)(
                model, step
            )
        actual = {memory: np.frombuffer(data, np.uint8) for memory, data in reply.images.items()}
        model.accept(actual)
        for memory, expected in model.images.items():
            assert len(actual[memory]) == len(expected), f"{steps} wrote above its {memory} buffer"
            wrong = np.flatnonzero(actual[memory] != expected)[:8]
            assert not wrong.size, (
                f"{steps}: {memory} at {wrong} is {actual[memory][wrong]}, not {expected[wrong]}"
            )

        declared = reply.touched()
        assert set(declared) == set(model.touched), steps
        for key, runs in declared.items():
            marks = np.zeros((2, len(images[key[2]])), bool)
            marks[0, np.concatenate(runs)] = marks[1, np.concatenate(model.touched[key])] = True
            wrong = np.flatnonzero(marks[0] != marks[1])[:8]
            assert not wrong.size, f"{steps}: the footprint {key} is wrong at {wrong}"
        if seed % 4 == 1:
            side = side or ("vector" if "UB" in images else "cube")
            check_garbage(
                functools.partial(self.run_once, steps, side=side, options={"chip": chip}),
                steps,
                images,
                reply,
                seed,
                [(ref.memory, at) for ref, at, ulps in model.loose if ulps is None],
            )
        return reply


@functools.cache
def pool(dtype, tame):
    return samples(np.random.default_rng(1), dtype, 1 << 17, tame).view(np.uint8)


def images_for(steps, seed=0, tame=False):
    images = {}
    for ref in (x for step in steps for x in step.values() if isinstance(x, Ref)):
        start = (seed * 131 + len(images) * 1009) % 8192 * 8
        size_bytes = SIZES[ref.memory.replace("UB1", "UB")]
        images.setdefault(ref.memory, pool(ref.dtype, tame)[start : start + size_bytes])
    return images


def refusal(engine, *steps, chip="a5", side=None):
    """The finding that stops a program before it has touched anything."""
    reply = engine.run(steps, images_for(steps), side, {"chip": chip})
    assert reply.status != OK and not reply.accesses, steps
    return reply.findings[0]


class Draw:
    """Short names for drawing from Hypothesis inside a test."""

    def __init__(self, data):
        self.draw = data.draw

    def __call__(self, lowest, highest):
        return self.draw(st.integers(lowest, highest))

    def of(self, *choices):
        return choices[self(0, len(choices) - 1)]

    def flag(self):
        return self.draw(st.booleans())

    def seed(self):
        return self(0, 8191)

    def ref(self, memory, dtype, base=0, alignment=None):
        return Ref(memory, dtype, base + self(0, 3) * (alignment or ALIGNMENTS[memory]))

    def scalar(self, dtype):
        if dtype in REALS:
            return self.draw(st.floats(-70000, 70000) | st.floats(allow_nan=False))
        limits = np.iinfo(TYPES[dtype])
        return self(int(limits.min), int(limits.max))

    def lanes(self, dtype, region, lowest_block_stride=0):
        """A vector operand within its own quarter of UB."""
        ref = self.ref("UB", dtype, region * 8192)
        if self.flag():
            return ref._replace(strides=(self(lowest_block_stride, 3), self(0, 24)))
        return ref

    def extent(self, *dtypes):
        """The steps that set the mask, and the extent's fields. Pairs of nibbles stay together."""
        lanes, grain = int(256 / max(map(size, dtypes))), 2 if min(map(size, dtypes)) < 1 else 1
        mode = self.of("bits", "counted", "counter", "first", "full")
        count = self(1, 5 * lanes // grain) * grain
        mask = (1 << count % lanes) - 1
        if mode != "first":
            rng = np.random.default_rng(self.seed())
            chosen = rng.random(128) < self.of(0.5, 0.05, 0.95)
            chosen = chosen.repeat(grain * self.of(1, 4, 16))[:128]
            mask = int.from_bytes(np.packbits(chosen).tobytes(), "little")
        setup = [Step("set_mask", high=mask >> 64, low=mask % 2**64)]
        if mode == "counter":
            setup = [Step("set_mask_count", elements=count)]
        if mode == "counted":
            return setup, {"extent": count, "counted": True}
        return [] if mode == "full" else setup, {"extent": self(1, 5)}


@st.composite
def draws(draw):
    return Draw(draw(st.data()))


def cases(count):
    """Runs a test on so many drawn cases, times CUBEVEC_TEST_EFFORT for a longer search."""
    examples = count * int(os.environ.get("CUBEVEC_TEST_EFFORT", "1"))
    return lambda test: settings(max_examples=examples)(given(draw=draws())(test))
