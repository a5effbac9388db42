"""The copies that a5 adds: between UB and L1, from column-major GM, and its kinds of padding."""

import pytest
from isa_formats import TYPES, size
from isa_harness import cases, pool, refusal
from isa_model import Ref, Step, cdiv

NZ_TYPES = ("e4m3", "half", "float")
UB = pool("half", False)[: 1 << 15]


def from_vector_core(draw, dtype):
    """A source in the UB of either vector core, and how to run that core."""
    core = draw(1, 2)
    src = draw.ref("UB", dtype)._replace(memory=("UB", "UB1")[core - 1])
    return src, {"chip": "a5", "side": f"mix {core}", "seed": draw.seed(), "UB": UB}


def bursts(draw):
    shape = {"bursts": draw(1, 6), "burst_blocks": draw(1, 20)}
    return shape | {"src_gap_blocks": draw(0, 5), "dst_gap_blocks": draw(0, 5)}


@cases(15)
def test_copy_from_ub_to_l1(engine, draw):
    src, launch = from_vector_core(draw, draw.of(*NZ_TYPES))
    engine.check(Step("copy", dst=draw.ref("L1", src.dtype), src=src, **bursts(draw)), **launch)


@cases(15)
def test_copy_from_l1_to_ub(engine, draw):
    dtype = draw.of(*NZ_TYPES)
    refs = {"dst": draw.ref("UB", dtype), "src": draw.ref("L1", dtype)}
    step = Step("copy", **refs, **bursts(draw), sub_block=draw(0, 1))
    engine.check(step, seed=draw.seed(), chip="a5", side="mix 0", UB1=UB)


def to_nz(draw, src, **fields):
    rows, cols, row_stride = draw(1, 35), draw(1, 50), draw(0, 2)
    column_stride, c0 = rows * (row_stride or 1) + draw(0, 9), 32 // size(src.dtype)
    return Step(
        "nd2nz",
        dst=draw.ref("L1", src.dtype),
        src=src,
        rows=rows,
        cols=cols,
        dst_column_stride_blocks=column_stride,
        dst_row_stride_blocks=row_stride,
        dst_matrix_stride_elements=(cdiv(cols, c0) * column_stride + draw(0, 3)) * c0,
        **fields,
    )


@pytest.mark.parametrize("dtype", NZ_TYPES)
@cases(15)
def test_nd2nz_from_ub(engine, dtype, draw):
    src, launch = from_vector_core(draw, dtype)
    engine.check(to_nz(draw, src, src_pitch_elements=draw(1, 9) * 32 // size(dtype)), **launch)


@pytest.mark.parametrize("dtype", NZ_TYPES)
@cases(25)
def test_dn2nz(engine, dtype, draw):
    strides = {"src_pitch_elements": draw(1, 70), "src_matrix_stride_elements": draw(0, 3000)}
    src = draw.ref("GM", dtype, alignment=1)
    step = to_nz(draw, src, **strides, matrices=draw(0, 3), transpose=True)
    engine.check(step, seed=draw.seed(), chip="a5")


def padded(draw, dst, src, dtype, **fields):
    burst = draw(1, 70) * size(dtype)
    gap = draw(-burst if src == "GM" else 0, 40)
    refs = {"dst": draw.ref(dst, dtype), "src": draw.ref(src, dtype)}
    return Step(
        "copy_pad", **refs, bursts=draw(1, 5), burst_bytes=burst, gm_gap_bytes=gap, **fields
    )


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("source", ["value", "register", "nothing"])
@cases(20)
def test_padded_loads(engine, source, compact, draw):
    dtype, memory = draw.of(*TYPES), draw.of("UB", "L1")
    value = draw.scalar(dtype) if size(dtype) < 8 else 0
    before = [Step("set_pad", dst=Ref(memory, dtype), pad_value=value)] * (source == "register")
    fields = {"pad": True, "pad_value": value} if source == "value" else {}
    fields |= {"compact": compact, "constant_pad": source != "nothing" and not draw.flag()}
    if not compact:
        fields |= {side: draw.of(0, 3) for side in ("left_elements", "right_elements")}
        fields["ub_gap_blocks"] = draw(0, 2)
    engine.check(*before, padded(draw, memory, "GM", dtype, **fields), seed=draw.seed(), chip="a5")


@cases(20)
def test_compact_store(engine, draw):
    engine.check(padded(draw, "GM", "UB", draw.of(*TYPES), compact=True), chip="a5")


def move(name, dst, src, **fields):
    return Step(name, dst=Ref(dst, "half"), src=Ref(src, "half"), **fields)


BURST = {"bursts": 2, "burst_bytes": 6}
ND = {"rows": 5, "cols": 20, "dst_column_stride_blocks": 16}


def test_the_pad_register_serves_a2_too(engine):
    load = move("copy_pad", "UB", "GM", **BURST, right_elements=1)
    engine.check(Step("set_pad", dst=load.dst, pad_value=-2.5), load)


@pytest.mark.parametrize("fields", [{"constant_pad": True}, {"compact": True, "left_elements": 2}])
def test_padding_that_cannot_be_meant_is_a_warning(engine, fields):
    engine.check(move("copy_pad", "UB", "GM", **BURST, **fields), chip="a5", warns=True)


# fmt: off
REFUSED = [
    ("a2", 1, move("copy", "L1", "UB"), "no-such-path", "a2 has no path"),
    ("a2", 0, move("nd2nz", "L1", "GM", transpose=True), "invalid-argument", "a2 has no transpose"),
    ("a2", 0, move("copy_pad", "L1", "GM"), "no-such-path", "on a2"),
    ("a2", 1, move("copy_pad", "UB", "GM", compact=True), "invalid-argument", "a2 has no compact"),
    ("a2", 1, move("copy_pad", "UB", "GM", constant_pad=True), "invalid-argument", "a2 has no"),
    ("a2", 1, move("copy_pad", "UB", "GM", **BURST, gm_gap_bytes=-1), "field-range", "outside 0"),
    ("a2", 1, Step("set_pad", dst=Ref("UB", "e4m3")), "invalid-argument", "a2 cannot pad"),
    ("a5", 1, Step("set_pad", dst=Ref("UB", "int8"), pad_value=300), "field-range", "int8"),
    ("a5", 1, Step("set_pad", dst=Ref("UB", "int64"), pad_value=1), "invalid-argument", "with 0"),
    ("a5", 0, move("copy", "GM", "L1"), "no-such-path", "a5 has no path"),
    ("a5", 0, move("copy", "L1", "UB"), "no-such-path", "for a vector core"),
    ("a5", 1, move("copy", "UB", "L1"), "no-such-path", "for a cube core"),
    ("a5", 0, move("copy", "UB", "L1", sub_block=2), "no-such-path", "no vector core 2"),
    ("a5", 1, move("copy", "UB", "GM", sub_block=1), "invalid-argument", "from L1 to UB"),
    ("a5", 1, move("nd2nz", "L1", "UB", **ND, src_pitch_elements=20), "misaligned", "40 bytes"),
    ("a5", 1, move("nd2nz", "L1", "UB", matrices=2), "invalid-argument", "one row-major"),
    ("a5", 1, move("nd2nz", "L1", "UB", transpose=True), "invalid-argument", "one row-major"),
    ("a5", 0, move("nd2nz", "L1", "GM", cols=2**21 - 1, src_pitch_elements=2**40 - 1,
                   transpose=True), "out-of-bounds", "far past"),
    ("a5", 1, move("copy_pad", "UB", "GM", **BURST, gm_gap_bytes=-7), "field-range", "outside -6"),
    ("a5", 1, move("copy_pad", "GM", "UB", **BURST, gm_gap_bytes=-1), "field-range", "outside 0"),
    ("a5", 1, move("copy_pad", "UB", "GM", ub_gap_blocks=2**16), "field-range", "65535"),
    ("a5", 1, move("copy_pad", "GM", "UB", constant_pad=True), "invalid-argument", "only a load"),
]
# fmt: on


@pytest.mark.parametrize(("chip", "core", "step", "code", "reason"), REFUSED)
def test_refusals(engine, chip, core, step, code, reason):
    finding = refusal(engine, step, chip=chip, side=f"mix {core}")
    assert finding.startswith(f"{code} error") and reason in finding
