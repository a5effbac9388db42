"""Calls that set a mode register, and the later calls that read it, against NumPy."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output

CHIPS = ("a2", "a5")
RANDOM = np.random.default_rng(5)

DECLARATIONS = """
#define THEN PipeBarrier<PIPE_ALL>();
template <class T> __aicore__ inline LocalTensor<T> at(TPosition position, uint32_t address = 0) {
    return LocalTensor<T>(position, address, 1024 / sizeof(T));
}
// a and b are 1024 bytes each, and start `in`.
template <class T> __aicore__ inline void operands(GM_ADDR in) {
    DataCopy(at<T>(TPosition::A1), gm<T>(in), 1024 / sizeof(T));
    DataCopy(at<T>(TPosition::B1, 1024), gm<T>(in + 1024), 1024 / sizeof(T)); THEN
    LoadData(at<T>(TPosition::A2), at<T>(TPosition::A1), {0, 2, 1, 0, 0, false, 0});
    LoadData(at<T>(TPosition::B2), at<T>(TPosition::B1, 1024), {0, 2, 1, 0, 0, false, 0}); THEN
}
"""
kernels = {chip: Kernels(DECLARATIONS) for chip in CHIPS}


def add(name, body, cores="__cube__", chips=CHIPS):
    for chip in chips:
        kernels[chip].add(name, body, cores)


# ---- Products of floats: one fractal of a, 16 x 8, times ones in the first column ----

FLOATS = """operands<float>(in); auto c = at<float>(TPosition::CO1);
    auto a = at<float>(TPosition::A2), b = at<float>(TPosition::B2);
    MmadParams p(16, 16, 8, 0, 0, 1);
    %s THEN Fixpipe(gm<float>(out), c, FixpipeParamsV220(16, 16, 16, 16, false));"""
# What 1 + 3 * 2**-12 becomes: between 11-bit fractions it is a tie, and at 10 bits it rounds up.
ODD = 1 + 3 * 2**-12
ROUNDED = {
    "exact": ("", ODD, ODD),
    "even": ("SetHF32Mode(true);", 1 + 2**-10, 1 + 2**-10),
    "zero": ("SetHF32Mode(true); SetHF32TransMode(true);", 1 + 2**-11, 1 + 2**-10),
    "off_again": ("SetHF32Mode(true); SetHF32Mode(false);", ODD, ODD),
    "after_init": ("SetHF32Mode(true); InitSocState();", 1 + 2**-10, ODD),
    "after_a_pipe": ("SetHF32Mode(true); TPipe pipe;", 1 + 2**-10, ODD),
}
for name, (setting, *_) in ROUNDED.items():
    add(name, FLOATS % f"{setting} Mmad(c, a, b, p);")

TABLE = """DataCopy(at<float>(TPosition::C1, 2048), gm<float>(in + 2048), 16); THEN
    LocalTensor<float> bias(TPosition::C2, 0, 16);
    DataCopy(bias, at<float>(TPosition::C1, 2048), 16); THEN p.cmatrixInitVal = false;"""
AGAIN = "Mmad(c, a, b, p); THEN p.cmatrixInitVal = false;"
# How many products and biases the sums hold.
STARTS = {
    "named_bias": (TABLE + "Mmad(c, a, b, bias, p);", 1, 1),
    "first_row": (TABLE + "p.cmatrixSource = true; Mmad(c, a, b, p);", 1, 1),
    "bias_unused": (TABLE + "p.cmatrixInitVal = true; Mmad(c, a, b, bias, p);", 1, 0),
    "from_dst": (AGAIN + "Mmad(c, a, b, p);", 2, 0),
    "dst_as_bias": (AGAIN + "Mmad(c, a, b, c, p);", 2, 0),
}
for name, (body, *_) in STARTS.items():
    add(name, FLOATS % body)

# ---- Products of bytes, 16 x 32 times 32 x 16, whose sums are scaled to halves ----

BYTES = """operands<int8_t>(in); auto c = at<int32_t>(TPosition::CO1);
    auto words = at<uint64_t>(TPosition::C1, 2048); DataCopy(words, gm<uint64_t>(in + 2048), 16);
    Mmad(c, at<int8_t>(TPosition::A2), at<int8_t>(TPosition::B2), MmadParams(16, 16, 32, 0, 0, 1));
    THEN auto y = gm<half>(out); const uint64_t quarter = 0x3E800000;
    auto v220 = [&](QuantMode_t q) { return FixpipeParamsV220(16, 16, 16, 16, 0, q, quarter); };
    auto copy = [](QuantMode_t q) { return DataCopyCO12DstParams(16, 16, 16, 16, q, 0, 0, 1); };
    """
ONE_MATRIX = "SetFixpipeNz2ndFlag(1, 0, 0);"
SCALES = np.float32(2.0 ** -(np.arange(16) % 4))
SCALED = {
    "one_word": ("Fixpipe(y, c, v220(DEQF16));", 0.25),
    "words_unused": ("Fixpipe(y, c, words, v220(DEQF16));", 0.25),
    "words": ("Fixpipe(y, c, words, v220(VDEQF16));", SCALES),
    "word_register": (
        ONE_MATRIX + "SetFixpipePreQuantFlag(quarter); DataCopy(y, c, copy(DEQF16));",
        0.25,
    ),
    "words_register": (
        ONE_MATRIX + "auto fb = at<uint64_t>(TPosition::C2PIPE2GM); DataCopy(fb, words, 16); THEN "
        "SetFixpipePreQuantFlag(quarter); SetFixPipeConfig(fb); DataCopy(y, c, copy(VDEQF16));",
        SCALES,
    ),
}
for name, (body, _) in SCALED.items():
    add(name, BYTES + body)

REFUSED = {
    "no_words": (BYTES + "Fixpipe(y, c, v220(VDEQF16)); // here", "a word for each column"),
    "other_type": (BYTES + "Fixpipe(y, c, v220(REQ8)); // here", "not give the type of dst"),
    "no_matrices": (BYTES + "DataCopy(y, c, copy(DEQF16)); // here", "SetFixpipeNz2ndFlag first"),
    "bias_elsewhere": (
        FLOATS % "Mmad(c, a, b, at<float>(TPosition::CO1, 1024), p); // here\n",
        "another part of L0C",
    ),
}
for name, (body, _) in REFUSED.items():
    add(name, body)

# ---- The vector cores ----

add(
    "workspace",
    """auto y = (__gm__ int64_t *)out; y[0] = GetUserWorkspace(in) - in;
    SetSysWorkspace(in + 64); y[1] = GetSysWorkSpacePtr() - in;
    y[2] = GetUserWorkspace(in) - in;""",
    "__vector__",
)
kernels["a5"].text += """__simd_vf__ inline void narrow(__ubuf__ int32_t *x, __ubuf__ int16_t *y) {
    Reg::RegTensor<int32_t> wide; Reg::RegTensor<int16_t> cut;
    Reg::LoadAlign(wide, x); Reg::Cast(cut, wide, Reg::CreateMask<int32_t>());
    Reg::Store(y + 1, cut, 127);
}\n"""
# Pipe V is held until both functions have been issued, and the mode has changed again.
add(
    "late_casts",
    """auto x = ub<int32_t>(0, 64); auto y = ub<int16_t>(256, 256);
    DataCopy(x, gm<int32_t>(in), 64); Duplicate(y, 0, 256); THEN
    auto from = (__ubuf__ int32_t *)x.GetPhyAddr(); auto to = (__ubuf__ int16_t *)y.GetPhyAddr();
    WaitFlag<HardEvent::MTE2_V>(0);
    SetCtrlSpr<60, 60>(0); narrow(from, to);
    SetCtrlSpr<60, 60>(1); narrow(from, to + 128);
    SetCtrlSpr<60, 60>(0); SetCtrlSpr<48, 48>(1); SetFlag<HardEvent::MTE2_V>(0); THEN
    DataCopy(gm<int16_t>(out), y, 256);""",
    "__vector__",
    ["a5"],
)
add("other_bit", "SetCtrlSpr<48, 48>(0); // here", "__vector__", ["a5"])


@pytest.fixture(scope="module")
def programs(ascendc):
    return {chip: ascendc.build(kernels[chip].source(), chip, ["-w"]) for chip in CHIPS}


def results(program, name, data, dtype, count):
    done = program.run(name, input=data, options=["--ignore=small-shape"])
    assert (done.status, done.findings) == (0, [])
    return output(done, dtype, count)


def floats(a, b, bias=()):
    return b"".join(np.float32(x).tobytes().ljust(1024, b"\0") for x in (a, b, bias))


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("name", ROUNDED)
def test_hf32_holds_until_it_is_reset(programs, chip, name):
    data = floats(np.full((16, 8), ODD), np.eye(16, 8))
    expected = ROUNDED[name][1 + CHIPS.index(chip)]
    assert results(programs[chip], name, data, np.float32, 1)[0] == expected


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("name", STARTS)
def test_what_the_sums_start_from(programs, chip, name):
    a, b = RANDOM.integers(-4, 5, (2, 16, 8))
    bias, (_, products, biases) = np.arange(16), STARTS[name]
    sums = results(programs[chip], name, floats(a, b, bias), np.float32, 256)
    np.testing.assert_array_equal(sums, (products * a @ b.T + biases * bias).ravel())


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("name", SCALED)
def test_a_mode_reads_its_own_scales(programs, chip, name):
    a, b = RANDOM.integers(-4, 5, (2, 16, 32), np.int8)
    data = a.tobytes() * 2 + b.tobytes() * 2 + np.uint64(SCALES.view(np.uint32)).tobytes()
    expected = (np.int32(a) @ b.T) * SCALED[name][1]
    np.testing.assert_array_equal(
        results(programs[chip], name, data, np.float16, 256), expected.ravel()
    )


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("name", REFUSED)
def test_a_call_that_lacks_its_setting_is_refused(programs, chip, name):
    (finding,) = programs[chip].run(name, options=["--ignore=small-shape"]).findings
    assert REFUSED[name][1] in finding["message"]
    assert lines_of(finding) == [kernels[chip].line_of(name)]


def test_the_users_workspace_follows_the_systems(programs):
    done = programs["a2"].run("workspace")
    assert list(output(done, np.int64, 3)) == [16 << 20, 64, (16 << 20) + 64]


def test_a_late_function_casts_by_the_mode_of_its_issue(programs):
    x = RANDOM.integers(-100000, 100000, 64, np.int32)
    done = programs["a5"].run("late_casts", input=x.tobytes())
    assert done.status == 0, done.stderr
    wrapped, saturated = output(done, np.int16, 256)[1::2].reshape(2, 64)
    np.testing.assert_array_equal(wrapped, x.astype(np.int16))
    np.testing.assert_array_equal(saturated, x.clip(-32768, 32767))


def test_other_bits_of_ctrl_keep_their_usual_values(programs):
    (finding,) = programs["a5"].run("other_bit").findings
    line = kernels["a5"].line_of("other_bit")
    assert (finding["code"], lines_of(finding)) == ("unsupported", [line])
