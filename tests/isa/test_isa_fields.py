"""Fields at and past their limits: a count of zero does nothing, and nothing crashes the host."""

import random

import numpy as np
import pytest
from isa_formats import STORAGE
from isa_harness import KERNEL_ERROR, OK, SIZES, UNSUPPORTED, images_for, pool
from isa_model import READ, Ref, Step

GM, UB, L1, L0A, L0B = (Ref(memory, "half") for memory in ("GM", "UB", "L1", "L0A", "L0B"))
L0C, BT, FB = Ref("L0C", "float"), Ref("BT", "float"), Ref("FB", "uint64")
X, Y, Z = (UB._replace(offset=at) for at in (4096, 8192, 12288))
SCATTER = Step("scatter", dst=UB, src=X, offsets=Z.viewed("uint32"), extent=2)
FIRST = Step("select", dst=UB, src0=X, src1=Y, bits=Z.viewed("uint8"), extent=2, first_of_src1=True)
MERGE_TWO = Step("merge", dst=UB, src0=X, src1=Y, length0=5, length1=3, repeats=1)
GATHER_BLOCKS = Step("gather_blocks", dst=UB, src=X, offsets=Z.viewed("uint32"), repeats=2)
COMPRESS = Step("compress", dst=UB, src=X, bits=Z, repeats=2, counted=True, lanes=200)
RUNS = {f"src{i}": X._replace(offset=4096 + 24 * i) for i in range(4)}
MERGE_FOUR = Step("merge", dst=UB, **RUNS, **{f"length{i}": 3 for i in range(4)}, repeats=2)
# Each step is valid, and comes with the counts that make it empty and their largest values.
# fmt: off
VALID = [
    (Step("copy", dst=UB, src=GM, bursts=2, burst_blocks=3),
     {"bursts": 4095, "burst_blocks": 65535}),
    (Step("copy", dst=GM, src=L1, bursts=2, burst_blocks=3), {}),
    (Step("copy_pad", dst=UB, src=GM, bursts=2, burst_bytes=6),
     {"bursts": 4095, "burst_bytes": 2**21 - 1}),
    (Step("copy_pad", dst=GM, src=UB, bursts=2, burst_bytes=6), {}),
    (Step("nd2nz", dst=L1, src=GM, rows=5, cols=20, src_pitch_elements=20,
          dst_column_stride_blocks=16), {"rows": 16384, "cols": 65535}),
    (Step("fill", dst=L1, repeats=2, units=2), {"repeats": 32767, "units": 32767}),
    (Step("load2d", dst=L0A, src=L1, repeats=2), {"repeats": 255}),
    (Step("load_transposed", dst=L0B, src=L1, repeats=2), {"repeats": 255}),
    (Step("load_bias", dst=BT, src=L1, bursts=1, burst_units=2),
     {"bursts": 4095, "burst_units": 65535}),
    (Step("mmad", dst=L0C, a=L0A, b=L0B, m=17, n=17, k=17), {"m": 4095, "n": 4095, "k": 4095}),
    (Step("fixpipe", dst=GM, src=L0C, m=5, n=32, src_stride_rows=16, dst_stride=32),
     {"m": 65535, "n": 4095}),
    (Step("vector", dst=UB, src0=X, src1=Y, extent=2), {"extent": 255}),
    (Step("vector", dst=UB, src0=X, op=15, extent=2), {}),
    (Step("cast", dst=UB.viewed("float"), src=X, extent=2), {"extent": 255}),
    (Step("reduce", dst=UB, src=X, op=1, extent=2), {"extent": 255}),
    (Step("brcb", dst=UB, src=X, repeats=2), {"repeats": 255}),
    (Step("compare", dst=UB.viewed("uint8"), src0=X, src1=Y, extent=2), {"extent": 255}),
    (Step("select", dst=UB, src0=X, src1=Y, bits=Z.viewed("uint8"), extent=2), {"extent": 255}),
    (Step("gather", dst=UB, src=X, offsets=Z.viewed("uint32"), extent=2), {"extent": 255}),
    (Step("l1_to_l0", dst=L0A, src=L1, rows=20, cols=40, tile_rows=0, transpose=False),
     {"rows": 65535, "cols": 65535}),
    (Step("call_invert", dst=UB, src=X, elements=9), {}),
    (Step("read_float", src=GM), {}),
    (Step("write_int", dst=UB.viewed("int16"), value=1), {}),
    (SCATTER, {"extent": 255}),
    (FIRST, {"extent": 255}),
    (Step("sort32", dst=UB, src=X, indices=Z.viewed("uint32"), repeats=2), {"repeats": 255}),
    (MERGE_TWO, {}),
    (MERGE_FOUR, {"repeats": 255}),
    (Step("load_quant", dst=FB, src=L1.viewed("uint64"), bursts=1, burst_units=2),
     {"bursts": 4095, "burst_units": 65535}),
    (Step("fixpipe", dst=GM.viewed("int8"), src=L0C, m=5, n=48, src_stride_rows=16, dst_stride=9,
          nz=True, quant=1, quant_words=FB), {}),
    (Step("set_pad", dst=UB, pad_value=1), {}),
    (Step("reduce_all", dst=UB, src=X, partials=Y, extent=2), {"extent": 2**32 - 1}),
    (Step("reduce_all", dst=UB, src=X, partials=Y, op=1, with_index=True, extent=2), {}),
    (Step("compare_register", dst=UB), {}),
    (GATHER_BLOCKS, {"repeats": 255}),
    (COMPRESS, {"repeats": 65535, "lanes": 2**32 - 1}),
    (Step("compress", dst=UB, src=X, pattern=2, repeats=2), {"repeats": 65535}),
    (Step("transpose", dst=UB, src=X, repeats=2, dst_stride_blocks=16), {"repeats": 255}),
    (Step("routine", dst=UB, src=X, rows=2, cols=5, dst_pitch_elements=16, src_pitch_elements=7,
          left_elements=1, right_elements=2), {"rows": 2**32 - 1, "cols": 2**32 - 1}),
    (Step("routine", dst=UB, src=X.viewed("int32"), scales=Y, routine=2, rows=1, cols=9), {}),
    (Step("routine", dst=UB, src=X, routine=6, rows=1, cols=9), {}),
    (Step("ramp", dst=UB, first=1, step=2, extent=2), {"extent": 255}),
    (Step("vector", dst=UB.viewed("int8"), src0=X, src1=Y, op=2, narrows=True, extent=2), {}),
    (Step("merge", **MERGE_TWO, until_exhausted=True), {}),
]
TILE = {"m": 16, "n": 32, "src_stride_rows": 16, "dst_stride": 32}
ND = {"rows": 5, "cols": 20, "src_pitch_elements": 32, "dst_column_stride_blocks": 16}
# The same for a5, with the core of a mixed block that issues each.
VALID_ON_A5 = [
    (0, Step("copy", dst=UB, src=L1, bursts=2, burst_blocks=3, sub_block=1), {"bursts": 4095}),
    (1, Step("copy", dst=L1, src=UB, bursts=2, burst_blocks=3), {}),
    (1, Step("copy_pad", dst=UB, src=GM, bursts=3, burst_bytes=6, compact=True), {"bursts": 4095}),
    (0, Step("copy_pad", dst=L1, src=GM, bursts=3, burst_bytes=6, gm_gap_bytes=-2), {}),
    (1, Step("nd2nz", dst=L1, src=UB, **ND), {}),
    (0, Step("nd2nz", dst=L1, src=GM, **ND, transpose=True), {"rows": 16384, "cols": 2**21 - 1}),
    (0, Step("load2d", dst=L0A, src=L1, repeats=2), {}),
    (0, Step("load2d_v2", dst=L0A, src=L1, row_fractals=4, col_blocks=2, src_stride_fractals=4,
             dst_stride_fractals=8, transpose=True), {"row_fractals": 255, "col_blocks": 255}),
    (0, Step("load2d_v2", dst=L1, src=GM, row_fractals=2, col_blocks=2), {}),
    (0, Step("load_transposed", dst=L0B.viewed("e4m3"), src=L1.viewed("e4m3"), repeats=2,
             in_fractals=True, src_piece_gap_fractals=1), {}),
    (0, Step("l1_to_l0", dst=L0A.viewed("e2m1"), src=L1.viewed("e2m1"), rows=70, cols=40,
             transpose=True), {}),
    (0, Step("load_scales", dst=L0A.viewed("e4m3"), src=L1.viewed("e8m0"), row_fractals=2,
             k_blocks=2), {"row_fractals": 255, "k_blocks": 255}),
    (0, Step("load_bias", dst=BT, src=L1.viewed("bf16"), bursts=1, burst_units=2), {}),
    (0, Step("mmad", dst=L0C, a=L0A.viewed("hif8"), b=L0B.viewed("hif8"), m=17, n=17, k=17), {}),
    (0, Step("mmad", dst=L0C, a=L0A.viewed("e2m1"), b=L0B.viewed("e1m2"), m=17, n=17, k=64,
             mx=True), {}),
    (0, Step("fixpipe", dst=UB.viewed("float"), src=L0C, **TILE, split=2), {}),
    (0, Step("fixpipe", dst=L1, src=L0C, **TILE, transpose=True), {}),
    (0, Step("fixpipe", dst=UB.viewed("hif8"), src=L0C, **TILE, quant=2, quant_words=FB), {}),
    (1, Step("cast", dst=UB.viewed("e2m1"), src=X.viewed("bf16"), extent=2), {}),
    (1, Step("reduce", dst=UB, src=X, scope=1, extent=2), {}),
    (1, Step("compare", dst=UB.viewed("uint8"), src0=X, src1=Y, extent=2), {}),
]
# fmt: on
CASES = [("a2", "vector" if "UB" in images_for([s]) else "cube", s, x) for s, x in VALID]
CASES += [("a5", f"mix {core}", step, limits) for core, step, limits in VALID_ON_A5]
LIMITS = [
    pytest.param(chip, side, step, name, limit, id=f"{chip}-{step.name}-{name}")
    for chip, side, step, limits in CASES
    for name, limit in limits.items()
]
CAPACITIES = {"UB": 192 << 10, "L1": 512 << 10, "L0A": 1 << 16, "L0B": 1 << 16, "L0C": 1 << 17}
CAPACITIES |= {"GM": SIZES["GM"], "BT": 1 << 10, "FB": 1 << 11}
A5_CAPACITIES = CAPACITIES | dict.fromkeys(("UB", "UB1", "L0C"), 1 << 18)
A5_CAPACITIES |= dict.fromkeys(("BT", "FB", "L0A_MX", "L0B_MX"), 1 << 12)
# What a5 reaches along with an operand's own memory.
COMPANIONS = {"UB": "UB1", "L0A": "L0A_MX", "L0B": "L0B_MX"}
WILD = [2**n + d for n in (4, 5, 8, 12, 14, 16, 21, 31, 32, 40, 48, 62) for d in (-1, 0, 1)]
WILD += [-1, -32, -(2**31), -(2**63), 2**63 - 1]


def changed(step, /, **fields):
    return Step(step.name, **{**step, **fields})


def test_every_instruction_is_listed(field_kinds):
    assert set(field_kinds) - {step.name for _, _, step, _ in CASES} == {"call"}


@pytest.mark.parametrize(("chip", "side", "step", "name", "limit"), LIMITS)
def test_counts_run_from_zero_to_their_limit(engine, chip, side, step, name, limit):
    images = images_for([step])
    for value in (0, -1, limit + 1):
        options = {"chip": chip, "keep-going": "on"}
        reply = engine.run([changed(step, **{name: value})], images, side, options)
        assert [line.split()[0] for line in reply.findings] == ["field-range"] * (value != 0)
        assert not reply.accesses
        assert all(reply.images[memory] == image.tobytes() for memory, image in images.items())
    reply = engine.run([changed(step, **{name: limit})], images, side, {"chip": chip})
    assert not [
        line
        for line in reply.findings
        if line.startswith(f"field-range error {step.name}: {name} ")
    ]


@pytest.mark.parametrize(
    ("step", "word", "code", "reason"),
    [
        (SCATTER, 1, "misaligned", "lane 9 writes at byte 1"),
        (SCATTER, 192 << 10, "out-of-bounds", "leaves UB"),
        (changed(SCATTER, src=X._replace(strides=(2, 8))), 0, "field-range", "block stride"),
        (changed(SCATTER, dst=UB._replace(strides=(1, 8))), 0, "invalid-argument", "dense"),
        (GATHER_BLOCKS, 16, "misaligned", "offset 9 is 16"),
        (GATHER_BLOCKS, 192 << 10, "out-of-bounds", "leaves UB"),
        (changed(COMPRESS, pattern=1), 0, "invalid-argument", "either bits or a pattern"),
        (changed(COMPRESS, lanes=400, dst=UB._replace(offset=192 << 10)), 1, "out-of-bounds", "UB"),
        (changed(COMPRESS, lanes=2**26), 0, "out-of-bounds", "far more than UB holds"),
        (Step("reduce_all", dst=UB, src=X, extent=1), 0, "invalid-argument", "partials is missing"),
        (Step("reduce_all", dst=UB, src=X, with_index=True), 0, "invalid-argument", "no index"),
        (Step("compare_register", dst=UB, src=X), 0, "invalid-argument", "either dst or src"),
        (Step("compare", src0=X, src1=Y, extent=2, to_register=True), 0, "invalid-argument", "one"),
        (Step("compare", src0=X, src1=Y, extent=1), 0, "invalid-argument", "dst is missing"),
        (changed(FIRST, bits=None), 0, "invalid-argument", "bits is missing"),
        (Step("ramp", dst=UB.viewed("int16"), step=0.5), 0, "field-range", "not a value of int16"),
        (Step("transpose", dst=UB, src=X.viewed("float")), 0, "invalid-argument", "is float"),
        (Step("vector", dst=UB, src0=X, src1=Y, narrows=True), 0, "invalid-argument", "can narrow"),
        (changed(MERGE_FOUR, until_exhausted=True), 0, "invalid-argument", "only one repeat"),
        (changed(FIRST, src1=Y._replace(strides=(1, 8))), 0, "invalid-argument", "dense"),
        (changed(FIRST, src1=None, use_scalar=True), 0, "invalid-argument", "two tensor"),
        (
            changed(MERGE_TWO, src1=Z._replace(offset=Z.offset + 24)),
            0,
            "invalid-argument",
            "pair 2",
        ),
        (changed(MERGE_TWO, src3=Z), 0, "invalid-argument", "src2 is missing"),
        (changed(MERGE_TWO, dst=X._replace(offset=4064)), 0, "invalid-argument", "overlaps src0"),
        (changed(MERGE_FOUR, dst=X._replace(offset=4256)), 0, "invalid-argument", "overlaps src2"),
        (changed(MERGE_FOUR, src3=None), 0, "invalid-argument", "src3 is missing"),
        (changed(MERGE_FOUR, length2=2), 0, "invalid-argument", "another length"),
        (changed(MERGE_FOUR, src3=Y), 0, "invalid-argument", "does not start"),
        *(
            (changed(MERGE_FOUR, **{f"length{i}": 4096}), 0, "field-range", "4095")
            for i in range(4)
        ),
    ],
)
def test_a_refused_instruction_writes_nothing(engine, step, word, code, reason):
    ub = np.zeros(SIZES["UB"] // 4, np.uint32)
    ub[:64] = 7
    ub[Z.offset // 4 + 9 : Z.offset // 4 + 11] = word, 2  # two offsets, or a rise in a run
    reply = engine.run([step], {"UB": ub.view(np.uint8)})
    assert reply.status == KERNEL_ERROR
    assert reply.findings[0].startswith(f"{code} error") and reason in reply.findings[0]
    assert reply.images["UB"] == ub.tobytes()


def test_merge_takes_its_longest_run(engine):
    ub = np.arange(1 << 15, 0, -1, dtype=np.float32)
    src0, src1, dst = (Ref("UB", "float", at) for at in (0, 8, 1 << 16))
    engine.check(
        changed(MERGE_TWO, dst=dst, src0=src0, src1=src1, length0=4095, length1=4095), UB=ub
    )


def wild_count(rng):
    return rng.choice([rng.randrange(4), rng.randrange(70), rng.choice(WILD)])


def wild_value(rng, kind, old, capacities):
    if kind == "count":
        return wild_count(rng)
    if kind == "choice":
        return rng.choice([rng.randrange(4), rng.randrange(26), -1, 2**31 - 1])
    if kind == "switch":
        return not old
    if kind == "number":
        return rng.choice([1, -1.5, 33, 1e300, -1e19, 2.0**64, float("inf"), float("nan")])
    ref = old or UB
    near_end = capacities[ref.memory] - rng.choice([1, 32, 512]) * rng.randrange(20)
    return rng.choice(
        [
            None,
            ref._replace(memory=rng.choice(list(SIZES))),
            ref.viewed(rng.choice([*STORAGE, "int4", "none"])),
            ref._replace(offset=wild_count(rng)),
            ref._replace(offset=near_end),
            ref._replace(strides=(wild_count(rng), wild_count(rng))),
        ]
    )


def wild_program(rng, step, kinds, capacities):
    if rng.random() < 0.4:  # one type for all, to get past the first rules
        dtype = rng.choice([*STORAGE, "int4"])
        step = changed(step, **{k: x.viewed(dtype) for k, x in step.items() if isinstance(x, Ref)})
    for name in rng.choices(list(kinds), k=rng.randint(1, 3)):
        step = changed(step, **{name: wild_value(rng, kinds[name], step.get(name), capacities)})
    mask = Step("set_mask", high=rng.getrandbits(64), low=rng.getrandbits(64))
    counter = Step("set_mask_count", elements=wild_count(rng))
    return [*rng.choice([[], [mask], [counter], [Step("set_atomic", mode=rng.randrange(5))]]), step]


@pytest.mark.parametrize(
    "index", range(len(CASES)), ids=[f"{chip}-{step.name}" for chip, _, step, _ in CASES]
)
def test_wild_fields_give_a_finding_or_stay_within_their_footprint(engine, field_kinds, index):
    (chip, side, step, _), rng = CASES[index], random.Random(index)
    capacities = A5_CAPACITIES if chip == "a5" else CAPACITIES
    own = {name: "operand" if isinstance(x, Ref) else "count" for name, x in step.items()}
    statuses = set()
    for _ in range(50 if chip == "a5" else 100):  # a mixed block takes longer to start
        steps = wild_program(rng, step, field_kinds.get(step.name, own), capacities)
        used = {x.memory for x in steps[-1].values() if isinstance(x, Ref)}
        images = {memory: pool("half", False)[: SIZES[memory]] for memory in sorted(used)}
        for memory in sorted(used & set(COMPANIONS)) if chip == "a5" else ():
            images[COMPANIONS[memory]] = images[memory][:4096]
        if step.name in ("gather", "scatter") and "UB" in used and rng.random() < 0.8:
            images["UB"] = (images["UB"].view(np.uint32) & 0xFFC).view(np.uint8)
        if step.name == "gather_blocks" and "UB" in used and rng.random() < 0.8:
            images["UB"] = (images["UB"].view(np.uint32) & 0xFE0).view(np.uint8)
        if step.name == "merge" and "UB" in used and rng.random() < 0.8:
            images["UB"] = (
                np.sort(images["UB"].view(np.uint16) & 0x3FFF)[::-1].copy().view(np.uint8)
            )
        options = {"keep-going": rng.choice(["on", "off"]), "check": rng.choice(["all", "none"])}
        reply = engine.run(steps, images, side, {"chip": chip, **options})
        statuses.add(reply.status)
        assert reply.status in (OK, KERNEL_ERROR, UNSUPPORTED), steps
        assert reply.status == OK or reply.findings, steps
        for memory, image in images.items():
            before = np.full(capacities[memory], 0xFF, np.uint8)
            before[: image.size] = image
            after = np.frombuffer(reply.images[memory], np.uint8)
            stray = np.zeros(before.size, bool)
            stray[: after.size] = after != before[: after.size]
            for (_, _, touched, kind), runs in reply.touched().items() if stray.any() else ():
                if touched == memory and kind != READ:
                    stray[np.concatenate(runs)] = False
            assert not stray.any(), steps
    assert {OK, KERNEL_ERROR} <= statuses
