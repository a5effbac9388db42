"""A line that comes again is not decoded again. It must do what a new line does, which the other
tests hold to the reference."""

import random

import numpy as np
import pytest
from isa_harness import ALIGNMENTS, SIZES, images_for
from isa_model import Ref, Step
from test_isa_fields import CASES, UB, X, Y, changed

SCALAR = {"src0": X, "use_scalar": True, "scalar": 1, "extent": 2}
WITH_SCALARS = [
    Step("vector", dst=UB, **SCALAR),
    Step("vector", dst=UB.viewed("float"), op=10, **SCALAR),  # mul_add_dst, which widens
    Step("vector", **SCALAR | {"dst": UB.viewed("int16"), "src0": X.viewed("int16")}, op=13),
    Step("compare", dst=UB.viewed("uint8"), **SCALAR),
    Step("select", dst=UB, bits=Y.viewed("uint8"), **SCALAR),
]
LINES = [case[:3] for case in CASES] + [("a2", "vector", step) for step in WITH_SCALARS]


def moved(step, rng, numbers, daring):
    """A daring move may lie over another operand, be misaligned or leave the buffer."""
    refs = {name: x for name, x in step.items() if isinstance(x, Ref)}
    for name, ref in rng.sample(sorted(refs.items()), rng.randint(0, len(refs))):
        unit = max(ALIGNMENTS[ref.memory], 1024 * (ref.memory == "L0C"))
        offsets = [ref.offset + unit * rng.randrange(3)]
        if daring:
            other = rng.choice([x for x in refs.values() if x.memory == ref.memory])
            near = other.offset + unit * rng.randrange(-2, 3)
            offsets += [near, near, ref.offset + 2, SIZES[ref.memory] - unit, 1 << 20]
        refs[name] = ref._replace(offset=rng.choice(offsets))
    return changed(step, **refs, **{name: rng.choice([1, 1, 2, 0.5, 99]) for name in numbers})


def outcome(engine, steps, images, side, chip, garbage):
    options = {"chip": chip, "keep-going": "on"}
    reply = engine.run_once(steps, images, side, options, garbage)
    kinds = {tuple(line.split()[:2]) for line in reply.findings}
    undefined = {m: (np.frombuffer(x, np.uint8) != 0).tobytes() for m, x in reply.garbage.items()}
    return reply.status, kinds, reply.accesses, reply.loaded, reply.images, undefined


@pytest.mark.parametrize(
    ("chip", "side", "step"), [pytest.param(*x, id=f"{x[0]}-{x[2].name}") for x in LINES]
)
def test_a_line_that_comes_again_does_what_a_new_one_would(engine, field_kinds, chip, side, step):
    rng = random.Random(str(step))
    kinds = field_kinds.get(step.name, {})
    numbers = [name for name in step if kinds.get(name) == "number"]
    for trial in range(8):
        steps = [moved(step, rng, numbers, daring=trial % 2 and at > 3) for at in range(6)]
        steps += steps[-2:]
        again = steps[:1] + [Step(f"again {each.name}", **each) for each in steps[1:]]
        images = {m: x * (trial < 4) for m, x in images_for(steps).items()}  # zeros suit offsets
        garbage = {m: (np.arange(x.size) // 64 % 11 == 5).view(np.uint8) for m, x in images.items()}
        given = images, side, chip, garbage if trial % 4 == 2 else None
        assert outcome(engine, again, *given) == outcome(engine, steps, *given), steps
