"""A Python module from generated functions and the embedded sources that they call, with nothing that is unused."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from symtable import SymbolTable, symtable
from textwrap import wrap
from types import ModuleType
from typing import NamedTuple

from symbayes.numeric.embedded import (
    arguments,
    arithmetic,
    batches,
    checks,
    local_maxima,
    multistart,
    newton,
    peak,
    periodic,
    root,
    search,
    trust_region,
)
from symbayes.numeric.layout import WIDTH, laid_out
from symbayes.numeric.rounding import NAMED

_SEARCHES = (batches, peak, root, trust_region, newton, local_maxima, multistart, search, periodic)
_METHOD = re.compile(r"\n(?:\n    @.*)*\n    def (\w+)\(.*(?:\n+    [ )].*)*")
_LAZY = re.compile(r"^ +from scipy import (.*)\n\n", re.MULTILINE)  # so that the rest runs without it


class _Definition(NamedTuple):
    defines: frozenset[str]
    uses: frozenset[str]
    source: str
    is_constant: bool


def assembled(about: Iterable[str], parts: Sequence[str], more: Sequence[ModuleType] = ()) -> str:
    """`more` has embedded sources that only some kinds of model use."""
    modules = (arguments, arithmetic, checks, *more, *_SEARCHES)
    own = [each for part in parts for each in _definitions(laid_out(part))]
    constants = "\n".join(f"{name} = {float(number.value)!r}  # {note}" for name, (number, note) in NAMED.items())
    offered = [*_definitions(constants), *(each for module in modules for each in _definitions(_source(module)))]
    kept, used = _needed(own, offered)
    head = [_heading(about), _imports(modules, used), "\n".join(each.source for each in kept if each.is_constant)]
    if re.search(r"[ (][lOI](: |(, \w+)* = )", "".join(parts)):
        head.insert(1, "# ruff: noqa: E741  (the names are the model's own)")
    bodies = [*map(laid_out, parts), *(each.source for each in kept if not each.is_constant)]
    lazy = {name for each in bodies for found in _LAZY.findall(each) for name in found.split(", ")}
    if lazy and ("_Objective" in used or _LAZY.search(bodies[1])):  # `estimate` itself needs SciPy
        head[-2] += f"\nfrom scipy import {', '.join(sorted(lazy))}"
        bodies = [_LAZY.sub("", each) for each in bodies]
    return "\n\n\n".join(("\n\n".join(filter(None, head)), *bodies)) + "\n"


def _needed(own: list[_Definition], offered: list[_Definition]) -> tuple[list[_Definition], set[str]]:
    """The definitions that `own` comes to use, with no private method that is never called; and all names used."""
    kept, before = list[_Definition](), None
    while kept != before:
        before, used = kept, {name for each in (*own, *kept) for name in each.uses}
        attributes = frozenset(name for each in (*own, *kept) for name in re.findall(r"\.(\w+)", each.source))
        kept = [_with_methods(each, attributes) for each in offered if each.defines & used]
    return kept, used


def _with_methods(definition: _Definition, called: frozenset[str]) -> _Definition:
    def if_called(method: re.Match[str]) -> str:
        return method[0] if method[1] in called or method[1].startswith("__") else ""

    is_private_class = definition.source.startswith("class _")
    return _definitions(_METHOD.sub(if_called, definition.source))[0] if is_private_class else definition


def docstring(text: str) -> str:
    """Escaped, so that it can stand between triple quotes."""
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _heading(about: Iterable[str]) -> str:
    lines = map(docstring, about)
    narrow = (wrap(line, WIDTH - 3, subsequent_indent=" " * 8, break_long_words=False) or [""] for line in lines)
    return '"""' + "".join(f"{line}\n" for own in narrow for line in own) + '"""'


def _imports(modules: Iterable[ModuleType], used: set[str]) -> str:
    wanted = {"typing": {"NamedTuple", "Self"} & used}
    for origin, names in (pair for module in modules for pair in _imported(module)):
        wanted.setdefault(origin, set()).update(used.intersection(names))
    lines = {origin: f"from {origin} import {', '.join(sorted(own))}" for origin, own in sorted(wanted.items()) if own}
    libraries = [lines.pop(origin) for origin in [*lines] if origin.startswith(("numpy", "scipy"))]
    return "\n".join((*lines.values(), "", "import numpy as np", *libraries)).strip()


@cache
def _source(module: ModuleType) -> str:
    return inspect.getsource(module)


@cache
def _imported(module: ModuleType) -> list[tuple[str, list[str]]]:
    imports = (each for each in ast.parse(_source(module)).body if isinstance(each, ast.ImportFrom))
    pairs = ((each.module or "", [alias.name for alias in each.names]) for each in imports)
    return [pair for pair in pairs if not pair[0].startswith("symbayes")]


@cache
def _definitions(source: str) -> list[_Definition]:
    return list(_each_definition(source))


def _each_definition(source: str) -> Iterator[_Definition]:
    lines = source.split("\n")
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            first, defines = min(each.lineno for each in (statement, *statement.decorator_list)), {statement.name}
        elif isinstance(statement, ast.Assign):
            first, defines = statement.lineno, {*re.findall(r"\w+", ast.unparse(statement.targets[0]))}
        else:
            continue
        text = "\n".join(lines[first - 1 : statement.end_lineno])
        yield _Definition(
            frozenset(defines), _global_names(symtable(text, "", "exec")), text, isinstance(statement, ast.Assign)
        )


def _global_names(table: SymbolTable) -> frozenset[str]:
    own = frozenset(each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced())
    return own.union(*map(_global_names, table.get_children()))
