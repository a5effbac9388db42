"""T.dual_copy on each of its paths. A kernel adds each vector core's number to its half, or stores
the halves apart, so the values show who had which."""

import pytest
import tilelang.ascend.language as T
import torch
from tile_harness import MANUAL, findings_of, run, same

import cubevec
import cubevec.tilelang

M, N, K = 32, 64, 32
A, B = T.Tensor((M, K), "float16"), T.Tensor((N, K), "float16")
HALVES = {"rows": (M // 2, N), "columns": (M, N // 2)}


@pytest.fixture
def operands(whole):
    a, b = whole(M, K, dtype=torch.half), whole(N, K, dtype=torch.half)
    return a, b, a.float() @ b.float().T


@T.macro
def multiply(a, b, product, unit_flag=None):
    a_l1, b_l1 = T.alloc_l1((M, K), "float16"), T.alloc_l1((N, K), "float16")
    T.copy(a, a_l1)
    T.copy(b, b_l1)
    T.gemm(a_l1, b_l1, product, transpose_B=True, clear_accum=True, unit_flag_ctrl=unit_flag)


def halves_of(tensor, split):
    return torch.stack(tensor.chunk(2, 0 if split == "rows" else 1))


@pytest.mark.parametrize("unit_flag", [None, 3])
@pytest.mark.parametrize("split", HALVES)
def test_l0c_to_ub(operands, split, unit_flag):
    shape = HALVES[split]

    @T.prim_func
    def kernel(a: A, b: B, c: T.Tensor((2, *shape), "float32")):
        with T.MixedKernel(1) as (_, sid):
            product, part = T.alloc_l0c((M, N), "float32"), T.alloc_shared(shape, "float32")
            multiply(a, b, product, unit_flag)
            T.dual_copy(product, part, unit_flag_ctrl=unit_flag)
            T.copy(part, c[sid, :, :])

    a, b, c = operands
    mode = f"asc_dual_dst_mode>({1 if split == 'rows' else 2})"
    same(run(kernel, a, b, calls=[mode]), halves_of(c, split))


@pytest.mark.parametrize("split", HALVES)
def test_gm_to_ub_and_back(operands, whole, split):
    shape = HALVES[split]

    @T.prim_func
    def kernel(a: A, b: B, x: T.Tensor((M, N), "float32"), c: T.Tensor((M, N), "float32")):
        with T.MixedKernel(1) as (_, sid):
            product = T.alloc_l0c((M, N), "float32")
            part, other = T.alloc_shared(shape, "float32"), T.alloc_shared(shape, "float32")
            multiply(a, b, product)
            T.dual_copy(product, part)
            T.dual_copy(x, other)
            with T.SimtVF(threads=64):
                for i, j in T.Parallel(*shape):
                    part[i, j] += other[i, j] + 1000 * sid
            T.dual_copy(part, c, l2_cache_ctrl="notalloc_clean")

    (a, b, c), x = operands, whole(M, N)
    owner = torch.arange(M)[:, None] >= M // 2 if split == "rows" else torch.arange(N) >= N // 2
    same(run(kernel, a, b, x, calls=["asc_store_l2_cache_mode>(5)"]), c + x + 1000 * owner)


@pytest.mark.parametrize("shape", [(M // 2, K), (M, K // 2)])
def test_ub_to_l1_turns_nd_into_nz(operands, shape):
    @T.prim_func
    def kernel(a: A, b: B, c: T.Tensor((M, N), "float32")):
        with T.Kernel(1):
            part = T.alloc_shared(shape, "float16")
            a_l1, b_l1 = T.alloc_l1((M, K), "float16"), T.alloc_l1((N, K), "float16")
            product = T.alloc_l0c((M, N), "float32")
            T.dual_copy(a, part)
            T.dual_copy(part, a_l1)
            T.copy(b, b_l1)
            T.gemm(a_l1, b_l1, product, transpose_B=True, clear_accum=True)
            T.copy(product, c)

    a, b, c = operands
    same(run(kernel, a, b, calls=["asc_copy_ub2l1"]), c)


def test_regions_of_one_dimension(operands, whole):
    @T.prim_func
    def kernel(a: A, x: T.Tensor((200,), "float32"), y: T.Tensor((128,), "float32")):
        with T.MixedKernel(1) as (_, sid):
            a_l1, part = T.alloc_l1((M, K), "float16"), T.alloc_shared((64,), "float32")
            T.copy(a, a_l1)
            T.dual_copy(x[40:168], part)
            with T.SimtVF(threads=32):
                for i in T.Parallel(64):
                    part[i] += 1000 * sid
            T.dual_copy(part, y)

    x = whole(200)
    same(run(kernel, operands[0], x), x[40:168] + 1000 * (torch.arange(128) >= 64))


def by_hand(waits, edge=True, unit_flag=None):
    @T.prim_func
    def kernel(a: A, b: B, c: T.Tensor((M, N), "float32")):
        with T.Kernel(1):
            a_l1, b_l1 = T.alloc_l1((M, K), "float16"), T.alloc_l1((N, K), "float16")
            product = T.alloc_l0c((M, N), "float32")
            part = T.alloc_shared((M // 2, N), "float32")
            with T.Cube():
                T.copy(a, a_l1)
                T.copy(b, b_l1)
                T.ascend_set_flag("MTE2_MTE1", 0)
                T.ascend_wait_flag("MTE2_MTE1", 0)
                T.gemm(
                    a_l1,
                    b_l1,
                    product,
                    transpose_B=True,
                    clear_accum=True,
                    unit_flag_ctrl=unit_flag,
                )
                if edge:
                    T.ascend_set_flag("M_FIX", 0)
                    T.ascend_wait_flag("M_FIX", 0)
                T.dual_copy(product, part, unit_flag_ctrl=unit_flag)
                if waits:
                    T.ascend_cross_core_set_flag(2, "PIPE_FIX", 0)
            with T.Vector():
                if waits:
                    T.ascend_cross_core_wait_flag(2, "PIPE_MTE3", 0)
                T.dual_copy(part, c)

    return kernel


def test_scheduled_by_hand(operands):
    a, b, c = operands
    same(run(by_hand(True), a, b, pass_configs=MANUAL), c)


def test_by_hand_without_the_flag_between_the_cores(operands):
    ((finding, lines),) = findings_of(by_hand(False), *operands[:2], pass_configs=MANUAL)
    assert (finding.code, finding.severity) == ("race", "error")
    assert lines == {"T.dual_copy(product, part, unit_flag_ctrl=unit_flag)", "T.dual_copy(part, c)"}


def test_by_hand_with_neither_an_edge_nor_a_unit_flag(operands):
    a, b, c = operands
    ((finding, lines),) = findings_of(by_hand(True, edge=False), a, b, pass_configs=MANUAL)
    assert (finding.code, finding.severity) == ("race", "error")
    assert "M before FIX" in finding.note
    assert lines == {"T.gemm(", "T.dual_copy(product, part, unit_flag_ctrl=unit_flag)"}
    same(run(by_hand(True, edge=False, unit_flag=3), a, b, pass_configs=MANUAL), c)


def copying(source, target, pass_configs=None):
    """Lowers one dual_copy between the regions that the two functions make."""

    @T.prim_func
    def kernel(x: T.Tensor((64, 64), "float32")):
        with T.Kernel(1):
            T.copy(x, T.alloc_l1((64, 64), "float32"))
            T.dual_copy(source(x), target(x))

    return cubevec.tilelang.compile(kernel, None, pass_configs)


def l0c(*shape):
    return lambda x: T.alloc_l0c(shape, "float32")


def ub(*shape, dtype="float32"):
    return lambda x: T.alloc_shared(shape, dtype)


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        (l0c(32, 32), ub(32, 32), "Cannot infer dual_copy split direction"),
        (l0c(32, 64), ub(16, 32), "Exactly one trailing dimension"),
        (l0c(32, 48), ub(32, 24), "multiple of 32"),
        (lambda x: l0c(32, 32)(x)[:15, :], lambda x: ub(16, 32)(x)[:7, :], "exact 2:1"),
        (l0c(64), ub(32), "two-dimensional"),
        (l0c(32, 32), ub(512), "both have rank at least two"),
        (l0c(32, 32), ub(16, 32, dtype="float16"), "Type conversion"),
        (ub(32, 32), ub(16, 32), "dual_copy"),
    ],
)
def test_what_lowering_refuses(source, target, words):
    with pytest.raises(Exception, match=words):
        copying(source, target)


def test_a_kernel_with_no_cube_work_is_split_all_the_same(whole):
    @T.prim_func
    def kernel(x: T.Tensor((64, 64), "float32"), y: T.Tensor((64, 64), "float32")):
        with T.Kernel(1):
            part = T.alloc_shared((32, 64), "float32")
            T.dual_copy(x, part)
            T.dual_copy(part, y)

    x = whole(64, 64)
    same(run(kernel, x), x)


def test_by_hand_a_software_copy_must_be_on_the_vector_cores():
    with pytest.raises(Exception, match="Vector"):
        copying(lambda x: x, ub(32, 64), MANUAL)


@pytest.mark.parametrize(
    ("split", "good", "bad", "words"),
    [("rows", 18, 17, "multiple of 2"), ("columns", 32, 48, "32")],
)
def test_an_extent_that_only_the_run_knows(operands, split, good, bad, words):
    shape = HALVES[split]

    @T.prim_func
    def kernel(a: A, b: B, size: T.int32, c: T.Tensor((2, *shape), "float32")):
        with T.MixedKernel(1) as (_, sid):
            product, part = T.alloc_l0c((M, N), "float32"), T.alloc_shared(shape, "float32")
            multiply(a, b, product)
            if split == "rows":
                T.dual_copy(product[:size, :], part[: size // 2, :])
            else:
                T.dual_copy(product[:, :size], part[:, : size // 2])
            T.copy(part, c[sid, :, :])

    compiled = cubevec.tilelang.compile(kernel, -1, ignore="uninitialised")  # the rest of `part`
    a, b, c = operands
    expected = halves_of(c[:good] if split == "rows" else c[:, :good], split)
    same(compiled(a, b, good)[:, : expected.shape[1], : expected.shape[2]], expected)
    with pytest.raises(cubevec.KernelError, match=words) as caught:
        compiled(a, b, bad)
    assert str(bad) in caught.value.findings[0].message
