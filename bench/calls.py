"""Each vector call in each type, on 4,096 elements with every check on, against PyTorch.

calls.py BUILD shows the means and the worst rows. calls.py BUILD PATTERN shows each row whose name
has that regular expression, so '' shows all.
"""

import statistics
import sys
from pathlib import Path

import register_calls
import torch
import vector_calls
from paired import cpu_name, show

Row = tuple[str, float, float]
MOST_MEAN, MOST = 0.75, 3
WORST_SHOWN = 8


def ratio(row: Row) -> float:
    return row[1] / row[2]


def show_row(row: Row) -> None:
    name, _, rival = row[0].partition("\t")
    print(f"  {name:<56}{ratio(row):>7.2f}{row[1] * 1e9:>9.0f} /{row[2] * 1e9:>7.0f} ns  {rival}")


def show_mean(what: str, rows: list[Row]) -> None:
    mean = statistics.geometric_mean(map(ratio, rows))
    detail = f"(geometric mean of {len(rows)})"
    show(f"{what} / PyTorch", mean, detail, f"at most {MOST_MEAN}", mean <= MOST_MEAN)


def report(build: Path, pattern: str | None = None) -> None:
    print(f"Calls on one thread of {cpu_name()}, against PyTorch {torch.__version__}.")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    halves = {
        "memory-vector calls": list(vector_calls.rows(build, pattern or "")),
        "register calls": list(register_calls.rows(build, pattern or "")),
    }
    torch.set_num_threads(threads)
    rows = [row for half in halves.values() for row in half]
    if not rows:
        sys.exit("no call has such a name")
    for row in rows if pattern is not None else sorted(rows, key=ratio)[: -WORST_SHOWN - 1 : -1]:
        show_row(row)
    for what, half in (halves | {"all calls": rows}).items():
        if half:
            show_mean(what, half)
    worst, over = max(map(ratio, rows)), sum(ratio(row) > MOST for row in rows)
    show("the worst call / PyTorch", worst, f"({over} above {MOST})", f"at most {MOST}", not over)


if __name__ == "__main__":
    report(Path(sys.argv[1]), *sys.argv[2:3])
