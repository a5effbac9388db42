"""Rewrites a kernel's source so that its control flow is traced.

`if` becomes `with If(...)`; `and`, `or` and `not` become calls; and `break` and `continue` in a
`for` become run-time exits. An `if` that holds a `return`, a `raise` or the exit of a `while` can
only be Python's own, and is left alone. Line numbers, globals and closures stay as they were.
"""

import __future__

import ast
import copy
import linecache
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from functools import lru_cache, update_wrapper
from types import CellType, CodeType, FunctionType
from typing import Any

from . import _flow
from ._carried import Watch, read_then_bound
from ._scalars import Var
from ._trace import current, record, unsupported

_HELPERS = "_cubevec_"
_NESTED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


class _Unrolled(_flow.Block):
    def __init__(self, values: Iterable[Any]) -> None:
        super().__init__("unroll")
        self._items = values

    def __enter__(self) -> Iterable[Any]:
        super().__enter__()
        return self._items


def _truth(value: Any) -> Any:
    return value != 0 if isinstance(value, Var) else bool(value)


class _Helpers:
    """What rewritten code calls."""

    Else = _flow.Else
    break_ = _flow.break_
    continue_ = _flow.continue_
    record = record
    unsupported = unsupported

    @staticmethod
    def If(condition: Any) -> _flow.Block:
        return _flow.If(_truth(condition))

    @staticmethod
    def loop(values: Iterable[Any], names: tuple[str, ...]) -> AbstractContextManager[Any]:
        return Watch(values, names) if isinstance(values, _flow.Range) else _Unrolled(values)

    @staticmethod
    def And(first: Any, second: Callable[[], Any]) -> Any:
        return _truth(first) & _truth(second()) if isinstance(first, Var) else first and second()

    @staticmethod
    def Or(first: Any, second: Callable[[], Any]) -> Any:
        return _truth(first) | _truth(second()) if isinstance(first, Var) else first or second()

    @staticmethod
    def Not(value: Any) -> Any:
        return value == 0 if isinstance(value, Var) else not value


def _helper(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(
        ast.Attribute(ast.Name(_HELPERS, ast.Load()), name, ast.Load()), [*arguments], []
    )


def _placed(statement: ast.stmt, at: ast.stmt) -> ast.stmt:
    """On the first line alone, since Python puts a method call on the last line of its span."""
    statement.lineno = statement.end_lineno = at.lineno
    statement.col_offset = statement.end_col_offset = at.col_offset
    return statement


def _statement(name: str, text: str, at: ast.stmt) -> ast.stmt:
    return _placed(ast.Expr(_helper(name, ast.Constant(text))), at)


def _with(manager: ast.expr, body: list[ast.stmt], at: ast.stmt, name: str = "") -> ast.stmt:
    item = ast.withitem(manager, ast.Name(name, ast.Store()) if name else None)
    return _placed(ast.With([item], body), at)


def _leaves(node: ast.AST, exits: tuple[type, ...]) -> bool:
    if isinstance(node, ast.For | ast.While):
        exits = tuple(kind for kind in exits if kind in (ast.Return, ast.Raise))
    children = () if isinstance(node, _NESTED) else ast.iter_child_nodes(node)
    return isinstance(node, exits) or any(_leaves(child, exits) for child in children)


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.in_while = False

    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, _NESTED) else super().visit(node)

    def _visit_loop(self, node: ast.For | ast.While) -> list[ast.stmt]:
        """Takes off the loop's `else` and gives it. An exit there belongs to the loop outside."""
        after, node.orelse = ast.Module(node.orelse, []), []
        outer, self.in_while = self.in_while, isinstance(node, ast.While)
        self.generic_visit(node)
        self.in_while = outer
        self.generic_visit(after)
        return after.body

    def visit_While(self, node: ast.While) -> ast.stmt:
        node.orelse = self._visit_loop(node)
        return node

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        carried = ast.Tuple([*map(ast.Constant, read_then_bound(node))], ast.Load())
        breaks = any(_leaves(statement, (ast.Break,)) for statement in node.body)
        after = self._visit_loop(node)
        if after and breaks:
            what = "the else of a loop with a break is not supported; set a Var before the break"
            after = [_statement("unsupported", what, node)]
        name = f"{_HELPERS}{node.lineno}"
        values, node.iter = node.iter, ast.Name(name, ast.Load())
        return [_with(_helper("loop", values, carried), [node], node, name), *after]

    def visit_If(self, node: ast.If) -> ast.stmt | list[ast.stmt]:
        exits = (ast.Return, ast.Raise, *((ast.Break, ast.Continue) if self.in_while else ()))
        stays = _leaves(node, exits)
        has_elif = [type(statement) for statement in node.orelse] == [ast.If]
        self.generic_visit(node)
        if stays:
            return node
        arms = [_with(_helper("If", node.test), node.body, node)]
        if has_elif:  # Python allows only 20 nested `with`s, and a chain may be longer
            opening, closing = (_statement("record", word, node) for word in ("Else", "end"))
            return [*arms, opening, *node.orelse, closing]
        return [*arms, _with(_helper("Else"), node.orelse, node)] if node.orelse else arms

    def _visit_exit(self, node: ast.Break | ast.Continue) -> ast.stmt:
        name = "break_" if isinstance(node, ast.Break) else "continue_"
        return node if self.in_while else ast.copy_location(ast.Expr(_helper(name)), node)

    visit_Break = visit_Continue = _visit_exit

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        if any(isinstance(x, ast.NamedExpr) for value in node.values[1:] for x in ast.walk(value)):
            return node  # a lambda would keep the name to itself
        result = node.values[-1]
        for value in reversed(node.values[:-1]):
            later = ast.Lambda(ast.arguments([], [], None, [], [], None, []), result)
            result = ast.copy_location(_helper(type(node.op).__name__, value, later), node)
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Not):
            return node
        return ast.copy_location(_helper("Not", node.operand), node)


@lru_cache(maxsize=8)
def _definitions(source: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """Each function by its name and its first line, which is that of its first decorator."""
    try:
        flags = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        tree = compile(source, "", "exec", flags, dont_inherit=True)
    except SyntaxError:
        return {}
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return {
        (node.name, (node.decorator_list[0] if node.decorator_list else node).lineno): node
        for node in functions
    }


def _inner(code: CodeType, name: str) -> CodeType:
    return next(x for x in code.co_consts if isinstance(x, CodeType) and x.co_name == name)


def _compiled(definition: ast.FunctionDef, code: CodeType) -> CodeType:
    """Compiles it inside a function that owns its free variables, so that they stay free."""
    definition = copy.deepcopy(definition)
    _Rewriter().generic_visit(definition)
    definition.name = f"{_HELPERS}body"
    module = ast.parse(f"def outer({', '.join((_HELPERS, *code.co_freevars))}): pass")
    assert isinstance(module.body[0], ast.FunctionDef)
    module.body[0].body = [definition]
    flags = code.co_flags & __future__.annotations.compiler_flag
    whole = compile(
        ast.fix_missing_locations(module), code.co_filename, "exec", flags, dont_inherit=True
    )
    return _inner(_inner(whole, "outer"), definition.name).replace(co_name=code.co_name)


def _cells(function: FunctionType) -> dict[str, CellType]:
    """Its free variables. In a decorator's wrapper, the function inside is rewritten as well."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    inside: Any = getattr(function, "__wrapped__", None)
    for name, cell in cells.items() if inside else ():
        with suppress(ValueError):  # the cell is empty
            if cell.cell_contents is inside:
                cells[name] = CellType(rewritten(inside))
    return cells


def rewritten(function: Callable[..., Any]) -> Callable[..., Any]:
    """With no source to be had it stays as it is, and an `if` on a Var then says what to write."""
    if (
        not isinstance(function, FunctionType)
        or function.__globals__.get("__package__") == __package__
    ):
        return function
    code = function.__code__
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    definition = _definitions(source).get((code.co_name, code.co_firstlineno))
    if definition is None:
        return function
    new_code = _compiled(definition, code)
    cells = _cells(function)
    closure = tuple(cells.get(name) or CellType(_Helpers) for name in new_code.co_freevars)
    traced = FunctionType(
        new_code, function.__globals__, code.co_name, function.__defaults__, closure
    )
    traced.__qualname__ = function.__qualname__
    traced.__kwdefaults__ = function.__kwdefaults__

    def call(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return (traced if current() else function)(*arguments, **keywords)

    return update_wrapper(call, function)
