"""The asc_* API, by hand and against NumPy."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output

X = np.random.default_rng(7).integers(0, 1 << 32, 2048, np.uint32)
A, B, BYTES = X[:64].astype(np.int64), X[64:128].astype(np.int64), X.view(np.uint8)
SIGNED = A.astype(np.int32).astype(np.int64) * B.astype(np.int32)
TEN = np.arange(64) < 10
LOW = (1 << 32) - 1

# Each has a and b loaded from x, and leaves c and d, which start as ones.
REGISTERS = {
    "merging": (
        "vxor(c, a, b, ten, MODE_MERGING); vxor(d, a, b, ten, MODE_ZEROING);",
        np.where(TEN, A ^ B, 1),
        (A ^ B) * TEN,
    ),
    "scalar": (
        "asc_shiftright_scalar(c, a, 3, all); vadds(d, a, 5u, ten, MODE_MERGING);",
        A >> 3,
        np.where(TEN, A + 5 & LOW, 1),
    ),
    "carry": (
        "vector_bool m; asc_add(m, c, a, b, all); asc_addc(m, d, d, d, m, all);",
        A + B & LOW,
        2 + (A + B >> 32),
    ),
    "borrow": (
        "vector_bool m; asc_sub(m, c, a, b, all); asc_subc(m, d, d, d, m, all);",
        A - B & LOW,
        (A < B) * LOW,
    ),
    "whole_product": (
        "asc_mull((vector_s32 &)c, d, a, b, all);",
        SIGNED & LOW,
        SIGNED >> 32 & LOW,
    ),
    "histograms": (
        "auto every = asc_create_mask_b8(PAT_ALL);\n"
        "asc_frequency_histogram_bin1((vector_u16 &)c, (vector_u8 &)a, every);\n"
        "asc_cumulative_histogram_bin0((vector_u16 &)d, (vector_u8 &)a, every);",
        np.bincount(BYTES[:256], minlength=256)[128:].astype(np.uint16).view(np.uint32) + 1,
        np.bincount(BYTES[:256]).cumsum()[:128].astype(np.uint16).view(np.uint32) + 1,
    ),
    "counting": (
        "vector_bool m; asc_gt(m, a, b, all); asc_unsqueeze(c, m); asc_select(d, a, b, m);",
        (A > B).cumsum() - (A > B),
        np.maximum(A, B),
    ),
    "loads": (
        "asc_loadalign_brc_elem(c, x, 3); asc_loadalign_postupdate(d, x, 8); asc_loadalign(d, x);",
        [X[3]] * 64,
        X[8:72],
    ),
    "casts": (
        "vector_f32 f; vector_f16 h; asc_shiftright_scalar(a, a, 15, all);\n"
        "asc_int322float_rn(f, (vector_s32 &)a, all); asc_float2half_rz_sat_v2(h, f, all);\n"
        "vcvt(f, h, asc_create_mask_b16(PAT_ALL), PART_ODD, MODE_ZEROING);\n"
        "asc_float2int32_rn((vector_s32 &)c, f, all);",
        np.minimum(
            [
                v >> max(0, int(v).bit_length() - 11) << max(0, int(v).bit_length() - 11)
                for v in A >> 15
            ],
            65504,
        ),
        [1] * 64,
    ),
}
OFF_BLOCK = (
    "asc_arange((vector_s32 &)b, 0);\n"
    "asc_gather(c, x + 3, b, all); // here\n"
    "asc_scatter(x + 129, a, b, all); asc_mem_bar(VST_VLD); asc_load(d, x + 129);",
)

kernels = Kernels('#include "c_api/asc_simd.h"\n#define THEN asc_sync();\n')
for name, (body, *_) in (REGISTERS | {"off_block": OFF_BLOCK}).items():
    kernels.text += f"""__simd_vf__ inline void
    {name}_(__ubuf__ uint32_t *x, __ubuf__ uint32_t *y) {{
    vector_u32 a, b, c, d;
    uint32_t count = 10;
    vector_bool all = asc_create_mask_b32(PAT_ALL), ten = asc_update_mask_b32(count);
    asc_loadalign(a, x); asc_loadalign(b, x, 64);
    asc_duplicate_scalar(c, 1); asc_duplicate_scalar(d, 1, all);
    {body}
    asc_storealign(y, c, all); asc_storealign(y, d, 64, all);
}}\n"""
    kernels.add(
        name,
        f"""asc_init(); auto x = (__ubuf__ uint32_t *)0; asc_copy_gm2ub_sync(x, in, 1024);
        asc_vf_call<{name}_>(x, x + 256); THEN asc_copy_ub2gm(out, x + 256, 512);""",
    )

U = "auto u = (__ubuf__ uint32_t *)0, x = (uint32_t *)in, y = (uint32_t *)out;"
ROWS = X[:40].reshape(4, 10)[:, :3]
COPIES = {
    "packed": (
        "asc_copy_gm2ub_align(u, x, 4, 12, 0, 0, 0, 0, 40, 12); THEN "
        "asc_copy_ub2gm_align(y, u, 48);",
        ROWS.ravel(),
    ),
    "padded": (
        "asc_set_copy_pad_val(9u); asc_copy_gm2ub_align(u, x, 4, 12, 1, 4, 1, 0, 40, 64); THEN"
        " asc_copy_ub2gm_align(y, u, 4, 32, asc_store_l2_cache_mode::NOTALLOC_CLEAN, 32, 64);",
        np.pad(ROWS, ((0, 0), (1, 4)), constant_values=9).ravel(),
    ),
    "atomic_bytes": (
        "asc_copy_gm2ub_sync(u, x, 32); asc_set_atomic_add_int32(); for (int i : {0, 1, 2}) {"
        " asc_copy_ub2gm_align(out, (uint8_t *)u, 32); THEN } asc_set_atomic_none();",
        3 * A[:8] & LOW,
    ),
}
for name, (body, _) in COPIES.items():
    kernels.add(name, U + body)
kernels.add("bad_pitch", U + "\nasc_copy_gm2ub_align(u, x, 4, 12, 0, 0, 0, 0, 40, 16); // here")
kernels.add(
    "product",
    """auto x = (float *)in; auto l1 = (__cbuf__ float *)0; auto c = (__cc__ float *)0;
    auto a = (__ca__ float *)0; auto b = (__cb__ float *)0;
    asc_set_gm2l1_nz_para(1, 1, 16, 0);
    asc_copy_gm2l1_nd2nz(l1, x, 64, 0, 16, 16, 0, false);
    asc_copy_gm2l1_dn2nz(l1 + 256, x + 256, 64, 0, 16, 16, 0, false); THEN
    asc_copy_l12l0a(a, l1, 0, 0, 1, 2, 1, 1); asc_copy_l12l0b(b, l1 + 256, 0, 0, 1, 2, 1, 1); THEN
    asc_enable_hf32(); asc_set_hf32_round_mode(asc_hf32_round_mode::NEAREST_AWAY);
    asc_mmad(c, a, b, 16, 16, 16, 0, true, false, true); THEN
    asc_set_l0c_copy_nz_para(1, 0, 0);
    asc_copy_l0c2gm((float *)out, c, 16, 16, 16, 16, 0, 0, 0, 0, false, true, false, false);""",
    "__cube__",
)


@pytest.fixture(scope="module")
def program(ascendc, compiler):
    return ascendc.build(kernels.source(), "a5", ["-w"], compiler)


@pytest.mark.parametrize("name", REGISTERS | COPIES)
def test_a_call_agrees_with_numpy(program, name):
    done = program.run(name, input=X.tobytes())
    expected = np.concatenate((REGISTERS | COPIES)[name][1:])
    assert (done.status, done.findings) == (0, [])
    np.testing.assert_array_equal(output(done, np.uint32, len(expected)), expected)


def test_an_indexed_base_off_a_block_works_with_a_warning(program):
    done, line = program.run("off_block", input=X.tobytes()), kernels.line_of("off_block_")
    found = sorted((lines_of(f), f["code"], f["severity"]) for f in done.findings)
    assert found == [([at], "misaligned", "warning") for at in (line, line + 1)]
    np.testing.assert_array_equal(output(done, np.uint32, 128), [*X[3:67], *A])


def test_a_pitch_in_ub_is_packed_or_whole_blocks(program):
    (finding,) = program.run("bad_pitch").findings
    assert (finding["code"], lines_of(finding)) == ("misaligned", [kernels.line_of("bad_pitch")])


def test_a_product_whose_ties_round_away(program):
    a = np.full((16, 16), 1 + 2**-11, np.float32) * np.where(np.arange(16) % 2, 1, -1)
    b = (BYTES[:256] % 8).reshape(16, 16)
    done = program.run("product", input=np.float32([a, b]).tobytes())
    assert done.findings == []
    expected = np.sign(a) * (1 + 2**-10) @ b
    np.testing.assert_array_equal(output(done, np.float32, 256), expected.ravel())
