"""The transfers of a5 between the sides of a block, and sim_print."""

from ._constants import DualMode, Pipe
from ._scalars import Integer
from ._tensors import Tensor
from ._trace import Handled, record
from ._vector import Size

__tracebackhide__ = True


def ub_to_l1_nd2nz(
    dst: Tensor,
    src: Tensor,
    m_dst: Size = None,
    n_dst: Size = None,
    m_src: Size = None,
    n_src: Size = None,
    N_src: Size = None,
) -> None:
    """Publishes rows. m_dst is the rows of the whole tile, and N_src the source's pitch."""
    record("ub_to_l1_nd2nz", dst, src, m_dst, n_dst, m_src, n_src, N_src)


def ub_to_l1_nz(
    dst: Tensor,
    src: Tensor,
    m_dst: Size = None,
    n_dst: Size = None,
    m_src: Size = None,
    n_src: Size = None,
) -> None:
    """Publishes a tile that is packed already, a column of blocks after another."""
    record("ub_to_l1_nz", dst, src, m_dst, n_dst, m_src, n_src)


def ub_to_l1(
    dst: Tensor,
    src: Tensor,
    n_burst: Size = None,
    burst_len: Size = None,
    src_stride: Size = None,
    dst_stride: Size = None,
) -> None:
    """A plain copy. Lengths and gaps count blocks."""
    record("ub_to_l1", dst, src, n_burst, burst_len, src_stride, dst_stride)


def l0c_to_ub(
    dst: Tensor,
    src: Tensor,
    M: Size = None,
    N: Size = None,
    N_dst: Size = None,
    M_src: Size = None,
    dual_mode: DualMode | int = DualMode.SPLITM,
    sub_block_id: Integer = 0,
    relu: bool = False,
) -> None:
    """M and N are those of the whole tile, also when it is split over the two vector cores."""
    mode = dual_mode.value if isinstance(dual_mode, DualMode) else dual_mode
    record("l0c_to_ub", dst, src, M, N, N_dst, M_src, mode, sub_block_id, relu)


def sim_print(*args: object, pipe: Pipe = Pipe.S) -> None:
    """Prints text, Vars and registers, on each core of the side that has the pipe."""
    record("sim_print", pipe, *(x if isinstance(x, Handled) else str(x) for x in args))
