"""Names that easyasc has and this language does not. Using one says so."""

from typing import Any

from ._trace import unsupported

A5_ONLY = """vf simt micro Reg RegList MaskReg MaskType CastConfig RegLayout LoadDist StoreDist
    VfPipe vf_barrier l0c_to_ub DualMode ub_to_l1 ub_to_l1_nd2nz ub_to_l1_nz sim_print dump_tensor
    sim_dump_tensor matmul_mx mmad_mx l1_to_l0_mx gm_to_l1_dn2nz gm_to_l1_pad gm_to_ub_nd_dma"""
NOT_BUILT = "VarList GMTensorList conv2d img2col l1_to_bt gm_to_l1 gather_block set_cmpmask"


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


NAMES = {
    name: Missing(name, "belongs to a5, and this kernel is for a2 or a3")
    for name in A5_ONLY.split()
}
NAMES |= {
    name: Missing(name, "exists in easyasc, but cubevec does not support it")
    for name in NOT_BUILT.split()
}
