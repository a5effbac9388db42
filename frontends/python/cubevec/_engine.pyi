from typing import Any, NewType, TypedDict

Session = NewType("Session", object)
Entry = NewType("Entry", object)
FreshTensors = NewType("FreshTensors", object)
Handle = tuple[int, int]
# Bytes are text. A str describes a value that the language has no use for.
Argument = int | float | bytes | str | Handle | None

VERSION: str
VECTORS_A_CUBE: int
TYPE_BITS: dict[str, int]

class Refused(Exception):
    """The session's report says why."""

class Outcome(TypedDict):
    json: bytes
    findings_text: bytes
    profile_text: bytes
    kernel_output: bytes
    is_printed: bool
    keeps_going: bool
    pauses: bool

def command() -> str:
    """The path of the cubevec command that belongs to this engine."""

def chip_cores(chip: str, /) -> int:
    """The cube cores that it has, whatever the options say."""

def cube_cores(chip: str, /) -> int:
    """Of that chip, or of another of its design that the options name."""

def take_device_errors() -> bytes:
    """The findings of the launches by <<<>>> that have had an error since the last call."""

def new(kernel_name: bytes, preset_options: str, /) -> Session: ...
def set_option(session: Session, name: str, value: bytes, /) -> None: ...
def begin(session: Session, vector_only: bool, for_source: bool, /) -> None: ...
def call(
    session: Session, name: str, file: bytes, line: int, arguments: tuple[Argument, ...], /
) -> Any: ...
def finish(session: Session, /) -> list[bool]:
    """Whether the kernel writes each of its tensor parameters."""

def source(
    session: Session,
    kernel_name: bytes,
    names: tuple[tuple[Handle, bytes], ...],
    parameters: int,
    /,
) -> str:
    """The kernel as Ascend C. So many of the names, from the first, are its parameters."""

def run_traced(
    session: Session,
    tensors: tuple[tuple[int, bool], ...],
    timeout_seconds: float,
    shows_profile: bool,
    /,
) -> None:
    """A tensor is its address, and whether the caller gets it back."""

def load(library: bytes, kernel_name: str, /) -> Entry: ...
def run_compiled(
    session: Session,
    entry: Entry,
    blocks: int,
    arguments: tuple[int, ...],
    memories: tuple[tuple[str, int, int, bool], ...],
    fresh: FreshTensors,
    /,
) -> None:
    """An argument is its bits. A memory is a name, an address, a count of bytes, and whether
    the kernel may write it."""

def new_fresh() -> FreshTensors: ...
def add_fresh(
    fresh: FreshTensors, name: str, address: int, size: int, is_result: bool, /
) -> None: ...
def return_fresh(session: Session, chip: str, fresh: FreshTensors, /) -> bool:
    """Whether the session now has findings about the results."""

def report(session: Session, /) -> Outcome: ...
