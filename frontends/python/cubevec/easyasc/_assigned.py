"""Which variable gets the result of a call, found by following it up the interpreter's stack."""

import dis
from bisect import bisect_right
from functools import lru_cache
from types import CodeType

_ROTATIONS = {"ROT_TWO": 2, "ROT_THREE": 3, "ROT_FOUR": 4}  # of Python 3.10
_IDLE = "EXTENDED_ARG", "KW_NAMES", "NOP"


@lru_cache(maxsize=256)
def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in _IDLE]


@lru_cache(maxsize=4096)
def assigned_name(code: CodeType, offset: int) -> str:
    """For the call at that offset, also in `a, b = f(), g()`. Empty if it goes to no variable."""
    steps = _steps(code)
    above = 0  # values on the stack over the result
    for index in range(bisect_right(steps, offset, key=lambda step: step.offset), len(steps)):
        step = steps[index]
        operation, count = step.opname, step.arg or 0
        if operation in ("PRECALL", "CALL") and not above:
            continue  # the rest of the call, or one that wraps it
        if operation == "SWAP":
            above = {0: count - 1, count - 1: 0}.get(above, above)
        elif operation in _ROTATIONS:
            above = (above - 1) % _ROTATIONS[operation] if above < _ROTATIONS[operation] else above
        elif operation == "BUILD_TUPLE" and steps[index + 1].opname == "UNPACK_SEQUENCE":
            above = count - 1 - above if above < count else above
        elif operation == "UNPACK_SEQUENCE" and steps[index - 1].opname == "BUILD_TUPLE":
            continue
        elif operation == "STORE_ATTR":
            if above < 2:
                return str(step.argval) if above else ""
            above -= 2
        elif operation.startswith("STORE_") and step.argval:
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            stores = operation.count("STORE_")
            if above < stores:
                return str(names[above])
            above += dis.stack_effect(step.opcode, step.arg)
        elif step.opcode in dis.hasjrel or operation.startswith("RETURN_"):
            break
        else:
            above += dis.stack_effect(step.opcode, step.arg)
            if above < 1:  # this step has used it up
                break
    return ""
