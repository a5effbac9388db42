"""The names that the easyasc language has on every device."""

# fmt: off
# isort: skip_file
from ._constants import DT, CompareMode, Datatype, Layout, Pipe, Position, RoundMode, SelectMode
from ._decorators import auto_sync, func
from ._expressions import maximum, minimum
from ._flow import (
    Elif, Else, If, atomic_add, atomic_max, atomic_min, break_, continue_, cube_scope, range,
    unroll, vec_scope,
)
from ._launch import OpExec
from ._scalars import (
    Align8, Align16, Align32, Align64, Align128, Align256, CeilDiv, GetCubeIdx, GetCubeNum,
    GetSubBlockIdx, GetVecIdx, GetVecNum, Max, Min, Var, scalar_sqrt, var_add, var_div, var_mod,
    var_mul, var_sub,
)
from ._sync import (
    CvMutex, DEvent, QEvent, SEvent, TEvent, VcMutex, allcube_ready, allcube_wait, allvec_ready,
    allvec_wait, bar_all, bar_fix, bar_m, bar_mte1, bar_mte2, bar_mte3, bar_v, barrier,
    clean_dcache, cube_ready, inline, intracore_allvec_ready, intracore_allvec_wait, setflag,
    vec_ready, wait_cube, wait_vec, waitflag,
)
from ._tensors import (
    DBuff, GMTensor, QBuff, TBuff, Tensor, reinterpret, reset_cache, split_workspace,
)
from ._transfers import (
    gm_to_l1_nd2nz, gm_to_ub_pad, l0c_to_gm_nz2nd, l0c_to_l1, l1_to_l0, matmul, mmad,
    set_constant_to_l1, ub_to_gm_pad, ub_to_ub,
)

__all__ = [  # noqa: RUF022
    "DT", "CompareMode", "Datatype", "Layout", "Pipe", "Position", "RoundMode", "SelectMode",
    "auto_sync", "func", "maximum", "minimum", "Elif", "Else", "If", "atomic_add", "atomic_max",
    "atomic_min", "break_", "continue_", "cube_scope", "range", "unroll", "vec_scope", "OpExec",
    "Align8", "Align16", "Align32", "Align64", "Align128", "Align256", "CeilDiv", "GetCubeIdx",
    "GetCubeNum", "GetSubBlockIdx", "GetVecIdx", "GetVecNum", "Max", "Min", "Var", "scalar_sqrt",
    "var_add", "var_div", "var_mod", "var_mul", "var_sub", "CvMutex", "DEvent", "QEvent", "SEvent",
    "TEvent", "VcMutex", "allcube_ready", "allcube_wait", "allvec_ready", "allvec_wait", "bar_all",
    "bar_fix", "bar_m", "bar_mte1", "bar_mte2", "bar_mte3", "bar_v", "barrier", "clean_dcache",
    "cube_ready", "inline", "intracore_allvec_ready", "intracore_allvec_wait", "setflag",
    "vec_ready", "wait_cube", "wait_vec", "waitflag", "DBuff", "GMTensor", "QBuff", "TBuff",
    "Tensor", "reinterpret", "reset_cache", "split_workspace", "gm_to_l1_nd2nz", "gm_to_ub_pad",
    "l0c_to_gm_nz2nd", "l0c_to_l1", "l1_to_l0", "matmul", "mmad", "set_constant_to_l1",
    "ub_to_gm_pad", "ub_to_ub",
]
# fmt: on
