"""The vector API: every call against NumPy, with auto-sync off, and the faults that it reports."""

import numpy as np
import pytest
from vector_cases import CASES
from vector_program import run_cases, source

# fmt: off
FAULTS = [
    ("Add(d, a, b, 1, 256, {});", "field-range", "the chip would take it as 0"),
    ("Add(d, a, b, 1, 2, {1, 1, 1, 8, 256, 8});", "field-range", "src0's repeat stride"),
    ("SetMaskCount(); Abs<float, false>(d, a, MASK_PLACEHOLDER, 1, {});", "field-range", "counter"),
    ("Abs(d, a, -1, 1, {});", "field-range", "-1"),
    ("d.SetSize(8); d = a[1] + b;", "misaligned", "src0"),
    ("Cast(d.ReinterpretCast<half>(), a.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, 8);",
     "invalid-argument", "needs a scale"),
    ("uint64_t n; GatherMask(d, a, 8, false, 0, {1, 1, 8, 0}, n);", "invalid-argument", "1 to 7"),
    ("uint64_t n; GatherMask(d, a, 7, false, 0, {1, 1, 8, 0}, n); d.GetValue(0);", "race", ""),
    ("ReduceMax(d, a[2040], b, 9);", "out-of-bounds", "reduce_all"),
    ("uint32_t to[] = {4, 8}, from[] = {4, 3}; Broadcast<float, 2, 1>(d, a, to, from);",
     "invalid-argument", "from 3 to 8"),
    ("SyncAll(GlobalTensor<int32_t>(), LocalTensor<int32_t>());", "invalid-argument", "no memory"),
    ("MrgSort(d, {a, a, a, a}, {});", "invalid-argument", "validBit"),
    ("Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(d, a, b, 1, {});", "unsupported", "address"),
    ("LocalTensor<float> x[16]; for (auto &e : x) e = a; x[5] = a[1]; TransDataTo5HD(x, x, {});",
     "misaligned", "a listed block"),
]
# fmt: on
FAULTY_CODE = [code for code, _, _ in FAULTS]


@pytest.fixture(scope="module", params=[("a2", "2201"), ("a5", "3510")], ids=lambda x: x[0])
def built(request, ascendc):
    chip, architecture = request.param
    cases = [case for case in CASES if architecture in case.chips]
    return (
        chip,
        cases,
        ascendc.build(source(cases, FAULTY_CODE), chip=chip, flags=["--cce-auto-sync=off"]),
    )


def agrees(got, expected, tolerance):
    if not tolerance or np.issubdtype(got.dtype, np.integer):
        return got.tobytes() == expected.tobytes() or np.array_equal(got, expected)
    got, expected = got.astype(np.float64), expected.astype(np.float64)
    return np.allclose(got, expected, tolerance, tolerance / 10, equal_nan=True)


def test_every_call_agrees_with_numpy(built):
    _, cases, program = built
    rng = np.random.default_rng(0)
    inputs = [case.tensors(rng) for case in cases]
    images = run_cases(program, inputs)
    wrong = []
    for case, tensors, image in zip(cases, inputs, images, strict=True):
        with np.errstate(all="ignore"):
            case.model(*tensors)
        for name, expected, got in zip("dabc", tensors, image, strict=True):
            if not agrees(got.view(expected.dtype), expected, case.tolerance):
                wrong.append(f"{name} of {case.types}: {case.code}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("index", range(len(FAULTS)), ids=[x[0][:40] for x in FAULTS])
def test_a_bad_call_is_reported_at_its_line(built, index):
    _, cases, program = built
    code, expected, words = FAULTS[index]
    done = program.run(str(index))
    assert done.codes == [expected], done.stderr
    assert words in done.stderr
    line = done.findings[0]["sites"][0]["line"]
    assert code in source(cases, FAULTY_CODE).splitlines()[line - 1]
