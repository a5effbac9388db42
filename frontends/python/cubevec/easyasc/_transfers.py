"""Transfers with explicit sizes, and the cube's products. `<<=` is a transfer with none given."""

from ._scalars import Integer, Number
from ._tensors import GMTensor, Tensor
from ._trace import record, unsupported
from ._vector import Size

__tracebackhide__ = True


def gm_to_ub_pad(
    dst: Tensor,
    src: GMTensor,
    n_burst: Size = None,
    burst_len_element: Size = None,
    src_stride_element: Size = None,
    dst_stride: Size = None,
) -> None:
    """The strides are gaps: elements in GM, blocks in UB. Zeros pad a burst to a block."""
    record("gm_to_ub_pad", dst, src, n_burst, burst_len_element, src_stride_element, dst_stride)


def ub_to_gm_pad(
    dst: GMTensor,
    src: Tensor,
    n_burst: Size = None,
    burst_len_element: Size = None,
    src_stride: Size = None,
    dst_stride_element: Size = None,
) -> None:
    record("ub_to_gm_pad", dst, src, n_burst, burst_len_element, src_stride, dst_stride_element)


def ub_to_ub(
    dst: Tensor,
    src: Tensor,
    n_burst: Size = None,
    burst_len: Size = None,
    src_stride: Size = None,
    dst_stride: Size = None,
) -> None:
    """Lengths and gaps count blocks."""
    record("ub_to_ub", dst, src, n_burst, burst_len, src_stride, dst_stride)


def gm_to_l1_nd2nz(
    dst: Tensor,
    src: GMTensor,
    M: Size = None,
    N: Size = None,
    N_src: Size = None,
    M_dst: Size = None,
) -> None:
    record("gm_to_l1_nd2nz", dst, src, M, N, N_src, M_dst)


def set_constant_to_l1(tensor: Tensor, val: Number, n_blocks: Size = None) -> None:
    record("set_constant_to_l1", tensor, val, n_blocks)


def l1_to_l0(
    dst: Tensor,
    src: Tensor,
    m_dst: Size = None,
    n_dst: Size = None,
    m_src: Size = None,
    n_src: Size = None,
) -> None:
    record("l1_to_l0", dst, src, m_dst, n_dst, m_src, n_src)


def l0c_to_gm_nz2nd(
    dst: GMTensor,
    src: Tensor,
    M: Size = None,
    N: Size = None,
    N_dst: Size = None,
    M_src: Size = None,
) -> None:
    record("l0c_to_gm_nz2nd", dst, src, M, N, N_dst, M_src)


def l0c_to_l1(
    dst: Tensor,
    src: Tensor,
    M: Size = None,
    N: Size = None,
    M_dst: Size = None,
    M_src: Size = None,
    relu: bool = False,
) -> None:
    record("l0c_to_l1", dst, src, M, N, M_dst, M_src, relu)


def _refuse_bias(bias: Tensor | None) -> None:
    if bias is not None:
        unsupported("bias= is not supported; add the bias on the vector side")


def mmad(
    dst: Tensor,
    src_a: Tensor,
    src_b: Tensor,
    M: Size = None,
    N: Size = None,
    K: Size = None,
    is_init: Integer = True,
    bias: Tensor | None = None,
) -> None:
    _refuse_bias(bias)
    record("mmad", dst, src_a, src_b, M, N, K, is_init)


def matmul(
    dst: Tensor,
    l1a: Tensor,
    l1b: Tensor,
    splitn: Size = None,
    splitk: Size = None,
    m: Size = None,
    n: Size = None,
    k: Size = None,
    is_init: Integer = True,
    bias: Tensor | None = None,
) -> None:
    """dst[M, N] = l1a[M, K] @ l1b[N, K].T, through double buffers of its own in L0A and L0B."""
    _refuse_bias(bias)
    record("matmul", dst, l1a, l1b, splitn, splitk, m, n, k, is_init)
