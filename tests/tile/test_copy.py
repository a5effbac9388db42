"""Each option of T.copy."""

import pytest
import tilelang.ascend.language as T
import torch
from tile_harness import findings_of, run, same
from tilelang.layout import make_ascend_compact_nz_layout

import cubevec.tilelang

M, N, K = 32, 48, 64
A, B, C = T.Tensor((M, K), "float16"), T.Tensor((N, K), "float16"), T.Tensor((M, N), "float32")


@pytest.fixture
def operands(whole):
    a, b = whole(M, K, dtype=torch.half), whole(N, K, dtype=torch.half)
    return a, b, a.float() @ b.float().T


def gemm(load, store, unit_flag=None, a_shape=(M, K)):
    @T.prim_func
    def kernel(a: T.Tensor(a_shape, "float16"), b: B, c: C):
        with T.Kernel(1):
            a_l1, b_l1 = T.alloc_l1((M, K), "float16"), T.alloc_l1((N, K), "float16")
            product = T.alloc_l0c((M, N), "float32")
            T.copy(a, a_l1, **load)
            T.copy(b, b_l1)
            T.gemm(
                a_l1, b_l1, product, transpose_B=True, clear_accum=True, unit_flag_ctrl=unit_flag
            )
            T.copy(product, c, **store)

    return kernel


def test_transpose(operands):
    a, b, c = operands
    kernel = gemm({"transpose": True}, {}, a_shape=(K, M))
    same(run(kernel, a.T.contiguous(), b, calls=["gm2l1_dn2nz"]), c)


@pytest.mark.parametrize(
    ("given", "number"), [(4, 4), (16, 16), ("Normal_LV", 1), ("x_ids_pers", 10)]
)
def test_l2_cache_ctrl(operands, given, number):
    a, b, c = operands
    calls = [f"asc_{way}_l2_cache_mode>({number})" for way in ("load", "store")]
    same(run(gemm({"l2_cache_ctrl": given}, {"l2_cache_ctrl": given}), a, b, calls=calls), c)


def test_unit_flag_ctrl_takes_the_place_of_a_flag(operands):
    a, b, c = operands
    kernel = cubevec.tilelang.compile(gemm({}, {"unit_flag_ctrl": 3}, 3), -1)
    assert "PIPE_M, PIPE_FIX" not in kernel.get_kernel_source()
    same(kernel(a, b), c)
    assert kernel.findings == []


def test_annotations_win_over_keywords(operands):
    a, b, c = operands
    load = {"l2_cache_ctrl": 1, "annotations": {"l2_cache_ctrl": 2, "transpose": 1}}
    kernel = gemm(load, {}, a_shape=(K, M))
    same(run(kernel, a.T.contiguous(), b, calls=["asc_load_l2_cache_mode>(2)"]), c)


def test_sub_blockid(operands):
    @T.prim_func
    def kernel(a: A, b: B, chosen: T.int32, reader: T.int32, c: T.Tensor((2, M, N), "float32")):
        with T.MixedKernel(1) as (_, sid):
            a_l1, b_l1 = T.alloc_l1((M, K), "float16"), T.alloc_l1((N, K), "float16")
            product, tile = T.alloc_l0c((M, N), "float32"), T.alloc_shared((M, N), "float32")
            T.copy(a, a_l1)
            T.copy(b, b_l1)
            T.gemm(a_l1, b_l1, product, transpose_B=True, clear_accum=True)
            T.copy(product, tile, sub_blockid=chosen)
            if sid == reader:
                T.copy(tile, c[sid, :, :])

    compiled, (a, b, c) = cubevec.tilelang.compile(kernel, -1), operands
    for chosen in (0, 1):
        same(compiled(a, b, chosen, chosen)[chosen], c)
        assert ["are never written" in found.message for found in compiled.findings] == [True]
    (finding, lines), _ = findings_of(kernel, a, b, 0, 1)
    assert (finding.code, finding.sites[0].core) == ("uninitialised", "vector 1")
    assert lines == {"T.copy(tile, c[sid, :, :])"}


@pytest.mark.parametrize(("dtype", "padded"), [("float32", 32), ("float16", 32), ("int8", 32)])
@pytest.mark.parametrize("option", ["pad_value", "data_select"])
def test_padding(whole, option, dtype, padded):
    @T.prim_func
    def kernel(x: T.Tensor((5, 27), dtype), y: T.Tensor((5, padded), dtype)):
        with T.Kernel(1):
            tile = T.alloc_shared((5, padded), dtype)
            if option == "pad_value":
                T.copy(x, tile[:, :27], pad_value=-7)
            else:
                T.ascend_set_copy_pad_value(-7, dtype=dtype)
                T.copy(x, tile[:, :27], data_select=True)
            T.copy(tile, y)

    x = whole(5, 27, dtype=getattr(torch, dtype))
    same(run(kernel, x), torch.nn.functional.pad(x, (0, padded - 27), value=-7))


def test_data_select_with_the_pad_register_unset(whole):
    @T.prim_func
    def kernel(x: T.Tensor((5, 100), "float32"), y: T.Tensor((5, 104), "float32")):
        with T.Kernel(1):
            tile = T.alloc_shared((5, 104), "float32")
            T.copy(x, tile[:, :100], data_select=True)
            T.copy(tile, y)

    ((finding, lines),) = findings_of(kernel, whole(5, 100))
    assert (finding.code, finding.severity) == ("invalid-argument", "warning")
    assert "pad register" in finding.message
    assert lines == {"T.copy(x, tile[:, :100], data_select=True)"}


def test_a_copy_to_a_scale_handle_moves_no_data(whole):
    fp8 = "float8_e4m3fn"

    def squaring(copies_data):
        @T.prim_func
        def kernel(
            x: T.Tensor((M, 128), fp8),
            scales: T.Tensor((2, M), "uint16"),
            c: T.Tensor((M, M), "float32"),
        ):
            with T.Kernel(1):
                x_l1, scales_l1 = T.alloc_l1((M, 128), fp8), T.alloc_l1((M, 2), "uint16")
                a, b = T.alloc_l0a((M, 128), fp8), T.alloc_l0b((M, 128), fp8)
                a_handle, b_handle = T.alloc_l0a_sf(a), T.alloc_l0b_sf(b)
                product = T.alloc_l0c((M, M), "float32")
                T.copy(x, x_l1)
                T.copy(scales, scales_l1, transpose=True)
                T.copy(x_l1, a)
                if copies_data:
                    T.copy(x_l1, b)
                T.copy(scales_l1, a_handle)
                T.copy(scales_l1, b_handle)
                T.gemm_blockscaled(
                    a, b, product, a_handle, b_handle, transpose_B=True, clear_accum=True
                )
                T.copy(product, c)

        return kernel

    x = whole(M, 128)
    ones = torch.full((2, 2 * M), 127, dtype=torch.uint8).view(torch.uint16)
    inputs = x.to(torch.float8_e4m3fn), ones
    same(run(squaring(True), *inputs), x @ x.T)
    ((finding, lines),) = findings_of(squaring(False), *inputs)
    assert (finding.code, finding.severity) == ("uninitialised", "error")
    assert "L0B" in finding.message
    assert lines == {"T.copy(product, c)", "T.gemm_blockscaled("}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("float16", "float16"),
        ("float32", "float32"),
        ("float32", "bfloat16"),
        ("bfloat16", "float32"),
    ],
)
def test_the_compact_nz_scatter_leaves_its_padding_row(source, target):
    rows, cols = 16, 128

    @T.prim_func
    def kernel(x: T.Tensor((rows, cols), source), y: T.Tensor((rows + 1, cols), target)):
        with T.Kernel(1):
            dense, nz = (
                T.alloc_shared((rows, cols), source),
                T.alloc_shared((rows + 1, cols), target),
            )
            T.annotate_layout({nz: make_ascend_compact_nz_layout(nz)})
            T.copy(x, dense)
            T.copy(dense, nz[:rows, :])
            T.copy(nz, y)

    x = torch.randint(1, 200, (rows, cols)).to(getattr(torch, source))
    with pytest.warns(cubevec.KernelWarning, match="uninitialised"):
        y = cubevec.tilelang.compile(kernel, -1, fill="nan")(x)
    block = 32 // y.element_size()
    stored = y.view(cols // block, rows + 1, block)
    same(stored[:, :rows].transpose(0, 1).reshape(rows, cols), x.to(y.dtype))
    assert stored[:, rows].isnan().all()


@pytest.mark.parametrize("option", ["coalesced_width", "loop_layout"])
def test_a_copy_by_threads(whole, option):
    layout = T.Fragment((16, 32), forward_thread_fn=lambda i, j: j, forward_index_fn=lambda i, j: i)
    options = {option: 2 if option == "coalesced_width" else layout}

    @T.prim_func
    def kernel(x: T.Tensor((16, 32), "float32"), y: T.Tensor((16, 32), "float32")):
        with T.Kernel(1):
            tile = T.alloc_shared((16, 32), "float32")
            with T.SimtVF(threads=32):
                T.copy(x, tile, **options)
            T.copy(tile, y)

    x = whole(16, 32)
    same(run(kernel, x, calls=["float2*" if option == "coalesced_width" else "i < 16"]), x)


def with_tile(body):
    @T.prim_func
    def kernel(x: T.Tensor((16, 64), "float32")):
        with T.Kernel(1):
            body(x, T.alloc_shared((16, 64), "float32"))

    return cubevec.tilelang.compile(kernel)


@T.macro
def scatter_without_padding(x, tile):
    nz = T.alloc_shared((17, 64), "float32")
    T.annotate_layout({nz: make_ascend_compact_nz_layout(nz)})
    T.copy(T.alloc_shared((17, 64), "float32"), nz)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda x, t: T.copy(x, t, pad_value=0, data_select=True), "mutually exclusive"),
        (lambda x, t: T.copy(x, t, l2_cache_ctrl="keep it"), "Unknown l2_cache_ctrl"),
        (lambda x, t: T.copy(x, T.alloc_shared((8, 64), "float32")), "element count mismatch"),
        (scatter_without_padding, "padding row|multiple of 16|rows"),
    ],
)
def test_what_is_refused(body, words):
    with pytest.raises(Exception, match=words):
        with_tile(body)
