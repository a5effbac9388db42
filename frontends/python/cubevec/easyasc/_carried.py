"""Warns of a name that a run-time loop rebinds for its next pass, which Python never makes."""

import ast
from collections.abc import Iterator, Sequence

from ._trace import record, user_frame, user_site


def _names(node: ast.AST) -> Iterator[ast.Name]:
    """In the order in which Python evaluates them."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Name):
        yield node
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield ast.Name(node.target.id, ast.Load())
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        children.reverse()
    for child in children:
        yield from _names(child)


def read_then_bound(loop: ast.For) -> tuple[str, ...]:
    first: dict[str, ast.Name] = {}
    bound = set()
    for name in (name for part in (loop.target, *loop.body) for name in _names(part)):
        first.setdefault(name.id, name)
        if isinstance(name.ctx, ast.Store):
            bound.add(name.id)
    return tuple(sorted(name for name in bound if isinstance(first[name].ctx, ast.Load)))


def _same(a: object, b: object) -> bool:
    return a is b or (isinstance(a, int | float) and isinstance(b, int | float) and a == b)


class Watch:
    """Stands round a run-time loop, and gives its range."""

    def __init__(self, values: object, names: Sequence[str]) -> None:
        self._values, self._site = values, user_site()
        variables = user_frame().f_locals
        self._before = {name: variables[name] for name in names if name in variables}

    def __enter__(self) -> object:
        return self._values

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        variables = user_frame().f_locals
        changed = [n for n, old in self._before.items() if not _same(old, variables.get(n, old))]
        if changed and kind is None:
            what = (
                f"this loop rebinds {', '.join(changed)}, but every pass sees the first value; "
                f"make a Var before the loop, and assign it with `{changed[0]} <<= ...`"
            )
            record("warning", what, site=self._site)
