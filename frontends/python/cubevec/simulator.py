"""easyasc's settings for one kernel: `kernel._simulator_config = SimulatorConfig(...)`."""

import warnings

__all__ = ["SimulatorConfig"]

# Settings of easyasc's own machinery. Here there are no processes, and hazards are always checked.
_MEANINGLESS = {
    "process_start_method",
    "cycle_model_enabled",
    "local_memory_hazard_check",
    "local_memory_hazard_memory_cycle_scale",
}


class SimulatorConfig:
    def __init__(
        self,
        core_count: int | None = None,
        execution_timeout_s: float | None = None,
        **others: object,
    ) -> None:
        self.core_count = core_count
        self.execution_timeout_s = execution_timeout_s
        vars(self).update(others)
        for name in sorted(others.keys() - _MEANINGLESS):
            warnings.warn(f"SimulatorConfig: cubevec ignores {name}", stacklevel=2)
