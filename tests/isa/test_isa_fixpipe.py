"""Fixpipe's quantisation on both chips, and the destinations and layouts that a5 adds."""

import numpy as np
import pytest
from isa_formats import REALS, size
from isa_harness import cases, pool, refusal
from isa_model import Ref, Step, cdiv

BYTES = ("int8", "uint8")
QUANTISED = [("a2", "float", dst) for dst in BYTES]
QUANTISED += [("a2", "int32", dst) for dst in (*BYTES, "half")]
QUANTISED += [("a5", "float", dst) for dst in (*BYTES, "e4m3", "hif8", *REALS)]
QUANTISED += [("a5", "int32", dst) for dst in (*BYTES, "half", "bf16")]
MIXED = {"chip": "a5", "side": "mix 0", "UB1": pool("half", False)[: 1 << 15]}


def store(draw, src, memory, dtype, layout, split=0, **fields):
    """Any store that the layout's rules allow."""
    d = size(dtype)
    unit = 1 if memory == "GM" else 32 // d
    m = unit * draw(1, 32 // unit) if layout == "columns" else draw(1, 20)
    n = 16 * draw(1, 3) if layout == "nz" or split == 2 else draw(1, 48)
    n = cdiv(n, unit) * unit if layout == "rows" else n
    if layout == "nz":
        fields |= {"nz": True, "dst_stride": m * max(d // 2, 1) + draw(0, 5)}
    else:
        lines, along = (n, m) if layout == "columns" else (m, n)
        pitch = along + unit * draw(0, 2)
        fields |= {"dst_stride": pitch, "transpose": layout == "columns", "matrices": draw(0, 2)}
        fields["dst_matrix_stride_elements"] = lines * pitch + unit * draw(0, 2)
        fields.setdefault("src_matrix_stride_rows", 16 * draw(0, 9))
    return Step(
        "fixpipe",
        dst=draw.ref(memory, dtype),
        src=draw.ref("L0C", src),
        m=m * (1 + (split == 1)),
        n=n * (1 + (split == 2)),
        src_stride_rows=16 * draw(3, 5),
        split=split,
        **fields,
    )


@pytest.mark.parametrize("layout", ["rows", "columns", "nz"])
@pytest.mark.parametrize("memory", ["GM", "L1", "UB"])
@cases(12)
def test_plain_stores_on_a5(engine, memory, layout, draw):
    dtype = draw.of(*REALS, "int32")
    step = store(
        draw,
        "float" if dtype in REALS else dtype,
        memory,
        dtype,
        layout,
        relu=draw.flag(),
        sub_block=memory == "UB" and draw(0, 1),
        src_row_stride=layout == "columns" and draw(0, 2),
        src_matrix_stride_rows=draw(0, 200),
    )
    engine.check(Step("set_atomic", mode=draw.of(0, 1)), step, seed=draw.seed(), **MIXED)


@pytest.mark.parametrize("layout", ["rows", "nz"])
@pytest.mark.parametrize("split", [1, 2], ids=["by-rows", "by-columns"])
@cases(12)
def test_split(engine, split, layout, draw):
    dtype = draw.of("float", "int32")
    engine.check(store(draw, dtype, "UB", dtype, layout, split), seed=draw.seed(), **MIXED)


def test_tall_nz_output(engine):
    shape = {"m": 600, "n": 16, "src_stride_rows": 608, "dst_stride": 600, "nz": True}
    engine.check(Step("fixpipe", dst=Ref("UB", "half"), src=Ref("L0C", "float"), **shape), **MIXED)


def parameter_words(rng, count):
    """Scales of either sign, among bits that are all random."""
    scales = rng.choice([1, -1], count) * rng.choice([0.5, 1, 3.3, 47.1, 1e-3, 2e-7], count)
    high = rng.integers(0, 2**32, count, np.uint64) << np.uint64(32)
    return high | scales.astype(np.float32).view(np.uint32)


@pytest.mark.parametrize("per_column", [False, True], ids=["scalar", "per-column"])
@pytest.mark.parametrize(("chip", "src", "dst"), QUANTISED)
@cases(8)
def test_quantisation(engine, chip, src, dst, per_column, draw):
    memory, layout = draw.of("GM rows", "GM nz", "L1 nz").split()
    if chip == "a5":
        memory, layout = draw.of("GM", "L1", "UB"), draw.of("rows", "columns", "nz")
    words = parameter_words(np.random.default_rng(draw.seed()), 256)
    word = int(words[0]) & ~(1 << 46) | (dst == "int8") << 46
    parameter = {"quant_words": draw.ref("FB", "uint64")} if per_column else {"quant_word": word}
    quant = draw(1, 2) if dst == "hif8" else 1
    step = store(draw, src, memory, dst, layout, relu=draw.flag(), quant=quant, **parameter)
    engine.check(step, seed=draw.seed(), FB=words, **(MIXED if chip == "a5" else {}))


@pytest.mark.parametrize("chip", ["a2", "a5"])
@cases(8)
def test_load_quant(engine, chip, draw):
    refs = {"dst": draw.ref("FB", "uint64"), "src": draw.ref("L1", "uint64")}
    shape = {"bursts": draw(1, 2), "burst_units": draw(1, 3)}
    gaps = {"src_gap_blocks": draw(0, 3), "dst_gap_units": draw(0, 3)}
    engine.check(Step("load_quant", **refs, **shape, **gaps), seed=draw.seed(), chip=chip)


def tile(memory, dtype="float", src="float", **fields):
    fields = {"m": 16, "n": 32, "src_stride_rows": 16, "dst_stride": 32} | fields
    return Step("fixpipe", dst=Ref(memory, dtype), src=Ref("L0C", src), **fields)


ONE = 0x3F800000


def test_a_word_with_the_other_sign_is_followed_with_a_warning(engine):
    engine.check(tile("GM", "int8", quant=1, quant_word=ONE), warns=True)


WORDS = Ref("FB", "uint64")
# fmt: off
REFUSED = [
    ("a2", tile("UB"), "no-such-path", "a2 has no path"),
    ("a2", tile("GM", transpose=True), "invalid-argument", "a2 has no transpose"),
    ("a2", tile("GM", src_matrix_stride_rows=1), "invalid-argument", "a2 has no src_matrix"),
    ("a2", tile("GM", dst_matrix_stride_elements=2**16), "field-range", "65535"),
    ("a2", tile("GM", "half", quant=1), "invalid-argument", "a2 takes only int8, uint8"),
    ("a2", tile("L1", nz=True), "invalid-argument", "a2 takes only half, bf16"),
    ("a2", tile("L1", "half"), "invalid-argument", "needs nz"),
    ("a2", tile("L1", "int32", "int32", nz=True), "invalid-argument", "only by quantisation"),
    ("a5", tile("GM", "int8"), "invalid-argument", "only by quantisation"),
    ("a5", tile("GM", "e5m2", quant=1), "invalid-argument", "a5 takes only"),
    ("a5", tile("GM", "e4m3", quant=2), "invalid-argument", "hybrid"),
    ("a5", tile("GM", quant_word=ONE), "invalid-argument", "needs quant"),
    ("a5", tile("GM", quant=1, quant_word=0x7F800000), "invalid-argument", "infinite"),
    ("a5", tile("GM", quant=1, quant_word=0x00400000), "invalid-argument", "subnormal"),
    ("a5", tile("GM", quant=1, quant_word=ONE, quant_words=WORDS), "invalid-argument", "not both"),
    ("a5", tile("GM", quant=1, quant_words=Ref("L1", "uint64")), "no-such-path", "must be in FB"),
    ("a5", tile("GM", split=1), "invalid-argument", "store to UB"),
    ("a5", tile("L1", sub_block=1), "invalid-argument", "store to UB"),
    ("a5", tile("UB", sub_block=2), "no-such-path", "no vector core 2"),
    ("a5", tile("UB", split=1, m=5), "misaligned", "m to be a multiple of 2"),
    ("a5", tile("UB", split=2, n=48), "misaligned", "n to be a multiple of 32"),
    ("a5", tile("UB", "half", split=1), "invalid-argument", "with a cast"),
    ("a5", tile("UB", split=1, relu=True), "invalid-argument", "with relu"),
    ("a5", tile("UB", split=1, quant=1), "invalid-argument", "with quantisation"),
    ("a5", tile("UB", split=1, transpose=True), "invalid-argument", "with transpose"),
    ("a5", tile("UB", split=1, sub_block=1), "invalid-argument", "with sub_block"),
    ("a5", tile("UB", n=12), "misaligned", "n to be a multiple of 8"),
    ("a5", tile("L1", "half", m=8, transpose=True), "misaligned", "m to be a multiple of 16"),
    ("a5", tile("UB", nz=True, channel_split=True), "invalid-argument", "float to GM"),
    ("a5", tile("GM", nz=True, channel_split=True, unit_flag=3), "invalid-argument", "unit_flag"),
    ("a5", tile("GM", nz=True, transpose=True), "invalid-argument", "cannot be transposed"),
    ("a5", tile("GM", src_row_stride=2), "invalid-argument", "needs transpose"),
    ("a5", tile("GM", src_row_stride=2, transpose=True, unit_flag=3),
     "invalid-argument", "no unit_flag"),
]
# fmt: on


@pytest.mark.parametrize(("chip", "step", "code", "reason"), REFUSED)
def test_refusals(engine, chip, step, code, reason):
    finding = refusal(engine, step, chip=chip, side="mix 0")
    assert finding.startswith(f"{code} error") and reason in finding


def test_a_cube_alone_has_no_ub(engine):
    assert "this launch has none" in refusal(engine, tile("UB"), side="cube")
