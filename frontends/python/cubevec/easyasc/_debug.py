"""Help with finding a kernel's faults, which easyasc does not have."""

from ._trace import Handled, record


def print_tile(tile: Handled) -> None:
    """In a kernel: prints an on-chip tensor as rows and columns, with "?" for undefined data."""
    record("print_tile", tile)
