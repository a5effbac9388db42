"""Holds the following of undefined bytes to an experiment: a byte depends on garbage if it changes
when only the garbage does."""

import numpy as np
from isa_formats import size
from isa_model import Ref

# Their results are their sources' bytes, so the experiment and the tags must agree both ways.
MOVES = {"copy", "copy_pad", "nd2nz", "load2d", "load2d_v2", "load_transposed", "l1_to_l0", "brcb"}
# A byte of bits with some defined lanes counts as defined. A replay follows the garbage that enters
# transposed nibbles, which this experiment does not run.
LENIENT = {"compare"}


def is_lenient(step):
    nibbles = any(isinstance(x, Ref) and size(x.dtype) < 1 for x in step.values())
    return step.name in LENIENT or (nibbles and step.get("transpose"))


def spared(steps):
    """Memories that get no garbage. The bias of a product's padding columns is not followed."""
    return {"GM", "FB"} | {"BT" for step in steps if step.name == "mmad" and step["n"] % 16}


def as_arrays(images):
    return {memory: np.frombuffer(data, np.uint8) for memory, data in images.items()}


def check_garbage(run, steps, images, plain, seed, unspecified):
    """`unspecified` has the memories and places where the manual allows any value."""
    names = {step.name for step in steps if not step.name.startswith("set_mask")}
    rng = np.random.default_rng(seed)
    share = rng.choice([0.01, 0.2])
    garbage = {
        m: (rng.random(image.size // 8 + 1) < share * (m not in spared(steps))).repeat(8)[
            : image.size
        ]
        for m, image in images.items()
    }
    tagged = run(images, garbage={m: marks.view(np.uint8) for m, marks in garbage.items()})
    assert tagged.images == plain.images, steps
    other = run({m: np.where(garbage[m], ~image, image) for m, image in images.items()})
    if other.accesses != plain.accesses or any(map(is_lenient, steps)):
        return
    before, after = as_arrays(plain.images), as_arrays(other.images)
    for memory, tags in as_arrays(tagged.garbage).items():
        changed = before[memory] != after[memory]
        missed = np.flatnonzero(changed & (tags == 0))[:8]
        assert not missed.size, f"{steps}: {memory} at {missed} depends on garbage, unnoticed"
        for at in (at for where, at in unspecified if where == memory):
            changed[at] = True
        spurious = np.flatnonzero(~changed & (tags != 0))[:8]
        assert not (names <= MOVES and spurious.size), f"{steps}: {memory} at {spurious} is defined"
