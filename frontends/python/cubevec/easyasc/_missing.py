"""Names that easyasc has and this language does not. Using one says so."""

from typing import Any

from ._trace import unsupported

A5_ONLY = """vf micro Reg RegList MaskReg MaskType CastConfig RegLayout LoadDist StoreDist
    VfPipe vf_barrier l0c_to_ub DualMode ub_to_l1 ub_to_l1_nd2nz ub_to_l1_nz sim_print"""
A2_ONLY = "set_mask reset_mask brcb compare_scalar scatter sort32 mergesort4 mergesort_2seq"
NOT_BUILT = "VarList GMTensorList conv2d img2col l1_to_bt gm_to_l1 gather_block set_cmpmask"
NOT_BUILT_ON_A5 = """simt dump_tensor sim_dump_tensor matmul_mx mmad_mx l1_to_l0_mx gm_to_l1_dn2nz
    gm_to_l1_pad gm_to_ub_nd_dma gm_to_ub ub_to_gm"""


class Missing:
    def __init__(self, name: str, reason: str) -> None:
        self._message = f"{name} {reason}"

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        __tracebackhide__ = True
        return unsupported(self._message)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self()


def _named(names: str, reason: str) -> dict[str, Missing]:
    return {name: Missing(name, reason) for name in names.split()}


_LACKING = "exists in easyasc, but cubevec does not support it"
ON_A2 = _named(NOT_BUILT, _LACKING) | _named(
    f"{A5_ONLY} {NOT_BUILT_ON_A5}", "belongs to a5, and this kernel is for a2 or a3"
)
ON_A5 = _named(f"{NOT_BUILT} {NOT_BUILT_ON_A5}", _LACKING) | _named(
    A2_ONLY, "belongs to a2, and this kernel is for a5; use registers in a @vf function"
)
