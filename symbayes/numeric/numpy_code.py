"""A plan as Python functions on NumPy. The source is built from the tree alone: no text of a user's is code in it."""

import keyword
import linecache
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from symbayes.model.families.tails import law_in
from symbayes.numeric.formulas import AS_IN_LIBM, ATOM, POWER, SIGN, Code, FormulaPrinter
from symbayes.numeric.passes import columns_for, passes_of
from symbayes.numeric.plan import Check, Instruction, Let, Maximise, Plan
from symbayes.numeric.scipy_laws import METHODS, TWINS
from symbayes.numeric.searching import ROUTINES
from symbayes.numeric.subexpressions import Spelling
from symbayes.numeric.terms import size_of
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import TWO, Call, Indexed, Mul, Name, Node, Pow, Reduction
from symbayes.syntax.walk import literal, mentions, names, walk

RESERVED = frozenset((*keyword.kwlist, "abs", "np", "special", "stats", "axis", "Estimate", "Score"))
_WIDTH = 110


class NumpyCode(FormulaPrinter):
    """Observations run along the first axis, so that statistics broadcast against them as they are."""

    target, infinity = "NumPy", "np.inf"
    operators: Mapping[str, str] = {"=": "==", "and": "&", "or": "|", "not": "~"}
    functions: Mapping[str, str] = {
        **{name: f"np.{name}({{}})" for name in (*AS_IN_LIBM, "sign")},
        "abs": "abs({})",
        **{name: f"special.{name}({{}})" for name in ("erf", "digamma")},
        "expit": "_expit({})",
        "atan": "np.arctan({})",
        "min": "np.minimum({}, {})",
        "max": "np.maximum({}, {})",
        "mod": "np.mod({}, {})",
        "logaddexp": "_log_add_exp({}, {})",
        "weighted": "_weighted({}, {})",
        "lgamma": "special.gammaln({})",
        "trigamma": "special.zeta(2, {})",
        "Phi": "special.ndtr({})",
        "wright_omega": "special.wrightomega({})",
        "log_Phi": "special.log_ndtr({})",
        "LambertW": "np.where({0} >= -np.exp(-1), special.lambertw({0}).real, np.nan)[()]",
    }

    def __init__(self, plan: Plan, function: str = "estimate") -> None:
        self.plan, self.function = plan, function
        self.spelling = Spelling(RESERVED, (each.name for each in plan.inputs))
        self.searches = [line for line in plan.lines if isinstance(line, Maximise)]

    def name(self, name: str) -> str:
        return self.spelling(name)

    def digits(self, value: float) -> str:
        return repr(value).removesuffix(".0")

    def code(self, node: Node) -> Code:
        return ("np.pi", ATOM) if node == Name("pi") else super().code(node)

    def element(self, node: Indexed) -> str:
        name = self.name(node.base)
        if isinstance(node.index, Name) and node.index.id in self.plan.indices and not node.ranked:
            return name
        if mentions(node.index, self.plan.indices) or (span := self.plan.span_of(node.base)) is None:
            raise self.refusal(f"{plain(node)}, whose index is shifted")
        place = node.index - (1 if node.ranked else span.low)
        return f"{f'np.sort({name}, axis=0)' if node.ranked else name}[np.intp({self.text(place)})]"

    def power(self, base: Node, exponent: Node) -> Code:
        if not names(base, exponent):
            return f"np.float_power({self.text(base)}, {self.text(exponent)})", ATOM
        return f"{self.text(base, ATOM)} ** {self.text(exponent, SIGN)}", POWER

    def choice(self, then: Node, condition: Node, otherwise: Node) -> str:
        return f"np.where({self.text(condition)}, {self.text(then)}, {self.text(otherwise)})[()]"

    def over(self, node: Reduction) -> str:
        match node.op, node.body:
            case "sum", Pow(Indexed() as first, power) if power == TWO:
                return f"np.vecdot({self.text(first)}, {self.text(first)}, axis=0)"
            case "sum", Mul((Indexed() as first, Indexed() as second)):
                return f"np.vecdot({self.text(first)}, {self.text(second)}, axis=0)"
            case "median", body:
                return f"np.median({self.text(body)}, axis=0)"
        return f"{self.text(node.body, ATOM)}.{node.op}(axis=0)"

    def call(self, node: Call) -> Code:
        if node.name not in METHODS:
            return super().call(node)
        law = law_in(node.args[0])
        if (twin := TWINS.get((law.written.name, *law.parameters))) is None:
            raise self.refusal(f"a function of {plain(law.written)}")
        arguments = {slot: self.text(each, ATOM) for slot, each in law.parameters.items()}
        return f"stats.{twin.format(method=METHODS[node.name], at=self.text(node.args[1]), **arguments)}", ATOM

    def signature(self, returns: str) -> str:
        parameters = [
            f"{self.name(each.name)}: ArrayLike{' | None = None' * each.optional}" for each in self.plan.inputs
        ]
        parameters += ["axis: int | None = None"] * bool(self.plan.samples)
        head = wrapped(f"def {self.function}(", ["*"] * bool(parameters) + parameters, f") -> {returns}:")
        return f'@np.errstate(all="ignore")\n{head}'

    @cached_property
    def outputs(self) -> list[str]:
        """An output that is a plain number is made a NumPy one, like the others."""
        return [
            self.text(output) if names(output) else self.text(output).join(("np.float64(", ")"))
            for output in self.plan.outputs.values()
        ]

    def definition(self, returns: str, wrapper: str, docstring: str = "") -> str:
        """The function, returning `wrapper(outputs)`, and after it those that its searches call."""
        if wrapper:
            last = wrapped(
                f"return {wrapper}({'*_finite(' * self.plan.finite}", self.outputs, ")" * (1 + self.plan.finite), 4
            )
        elif self.plan.finite:
            last = wrapped("return _finite(", self.outputs, ")" + "[0]" * (len(self.outputs) == 1), 4)
        else:
            last = f"return {', '.join(self.outputs)}"
        lines = [*self.arguments(), *self.body(self.plan.lines), last]
        routines = [text for search in self.searches for text in self.routines(search)]
        return "\n\n\n".join([function_source(self.signature(returns), lines, docstring), *routines])

    def arguments(self) -> Iterator[str]:
        constants = []
        for each in self.plan.inputs:
            if each.span is None:
                constants.append(name := self.name(each.name))
                read = f'_number("{name}", {name})'
                yield f"{name} = None if {name} is None else {read}" if each.optional else f"{name} = {read}"
        if samples := [self.name(each.name) for each in self.plan.inputs if each.span]:
            yield f"{_targets(samples)} = _samples({', '.join(('axis', _by_name(samples), *constants))})"
        for size, own in self.plan.sizes.items():
            members = [self.name(each.name) for each in own]
            span = own[0].span
            assert span
            if (count := literal(size)) is not None and (first := literal(span.low)) is not None:
                yield f"_size({_by_name(members)}, {count - first + 1})"
            elif isinstance(size, Name):
                shift = f" + {self.text(span.low)} - 1" * (literal(span.low) != 1)
                yield f"{self.name(size.id)} = _size({_by_name(members)}){shift}"
            else:
                raise self.refusal(f"the size {plain(size_of(span))} of a sample")
            if span.index in self.plan.positions:
                shape = f"(-1,) + (1,) * ({members[0]}.ndim - 1)"
                positions = f"np.arange({self.text(span.low)}, {self.text(span.high)} + 1.0)"
                yield f"{self.name(span.index)} = {positions}.reshape({shape})"

    def body(self, lines: Sequence[Instruction], outputs: Sequence[Node] = ()) -> Iterator[str]:
        kept = list(columns_for(lines, *_needed_whole(lines), *outputs))
        rest = [line for line in lines if line not in kept]
        for level, step in enumerate(passes_of(lines, kept)):
            by_span: dict[object, dict[str, Reduction]] = {}
            for let in step.statistics:
                if isinstance(let.value, Reduction) and let.value.op != "median":
                    by_span.setdefault(let.value.span, {})[let.name] = let.value
                else:
                    yield from self.line(let)
            for k, statistics in enumerate(by_span.values(), 1):
                yield from self.in_blocks(f"_pass_{level}" + f"_{k}" * (len(by_span) > 1), statistics, rest)
            yield from (text for line in step.lines for text in self.line(line))

    def in_blocks(self, function: str, statistics: dict[str, Reduction], lines: Sequence[Instruction]) -> Iterator[str]:
        bodies = [each.body for each in statistics.values()]
        own = {let.name: let for let in columns_for(lines, *bodies)}
        roots = (*bodies, *(let.value for let in own.values()))
        varying = {part.base for root in roots for part in walk(root) if isinstance(part, Indexed)} - own.keys()
        columns = [self.name(name) for name in names(*roots) if name in varying or name in self.plan.positions]
        inside = [text for let in own.values() for text in self.line(let)]
        inside.append(f"return {_tuple(map(self.text, statistics.values()), 8)}")
        head = f"def {function}({', '.join(f'{name}: Any' for name in columns)}) -> Any:"
        yield from ("", head, *map(_indented, inside), "")
        arguments = [function, _tuple(columns), _quoted(" ".join(each.op for each in statistics.values()))]
        yield wrapped(f"{_targets(list(map(self.name, statistics)))} = _in_blocks(", arguments, ")", 4)

    def line(self, line: Instruction) -> Iterator[str]:
        match line:
            case Let(name, value) if not names(value):
                yield f"{self.name(name)} = np.float64({self.text(value)})"
            case Let(name, value):
                yield f"{self.name(name)} = {self.text(value)}"
            case Check(holds, text, _, (), rounding):
                test = self.text(holds) if names(holds) else f"np.bool({self.text(holds)})"
                yield wrapped("_accurate(" if rounding else "_require(", [test, _quoted(text)], ")", 4)
            case Check(holds, text, span, inputs):
                shown = [self.name(name) for name in inputs if span or not self.plan.span_of(name)]
                check = wrapped("_check(", [self.text(holds), _quoted(text), _by_name(shown)], ")", 8)
                maybe = [self.name(each.name) for each in self.plan.inputs if each.optional and each.name in inputs]
                if maybe:
                    yield f"if {' and '.join(f'{name} is not None' for name in maybe)}:"
                yield _indented(check) if maybe else check
            case Maximise():
                yield self.search(line)

    def search(self, search: Maximise) -> str:
        own = {kind: self.routine_name(kind, search) for kind in search.routines}
        ends = zip(search.unknowns, search.lower, search.upper, strict=True)
        bounds = ", ".join(f'"{self.name(name)}": ({self.text(low)}, {self.text(high)})' for name, low, high in ends)
        samples = tuple(each.name for each in self.plan.inputs if each.span and not each.optional)
        passed = {"columns": search.columns, "constants": tuple(search.constants), "samples": samples}
        arguments = [own["objective"], own.get("slopes", "None"), f"{{{bounds}}}"]
        arguments += [f"{key}={_tuple(map(self.name, each))}" for key, each in passed.items() if each]
        arguments += [f"whole={search.whole}"] * (search.whole is not None) + ["concave=True"] * search.concave
        if "residuals" in own:
            arguments.append(f"residuals={own['residuals']}")
        if "oscillation" in own:
            arguments.append(f"scan=_scanner({own['oscillation']}, {list(map(self.name, search.unknowns))})")
        return wrapped(f"{_targets(list(map(self.name, search.unknowns)))} = _maximise(", arguments, ")", 4)

    def routine_name(self, kind: str, search: Maximise) -> str:
        return f"_{kind}" + f"_{self.searches.index(search) + 1}" * (len(self.searches) > 1)

    def routines(self, search: Maximise) -> Iterator[str]:
        parameters = [f"{self.name(name)}: Any" for name in (*search.unknowns, *search.columns, *search.constants)]
        for kind, routine in search.routines.items():
            lines = [*self.body(routine.lines, routine.outputs), f"return {_tuple(map(self.text, routine.outputs), 4)}"]
            head = wrapped(f"def {self.routine_name(kind, search)}(", parameters, ") -> tuple[Any, ...]:")
            yield function_source(head, lines, ROUTINES[kind])


def _needed_whole(lines: Sequence[Instruction]) -> Iterator[Node]:
    """What cannot be worked out a block of rows at a time."""
    for line in lines:
        match line:
            case Check(holds):
                yield holds
            case Maximise(columns=columns):
                yield from map(Name, columns)
            case Let(_, Reduction("median", body)):
                yield body


def executed(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """Runs generated source, and registers it so that tracebacks and `inspect` can show it."""
    filename = f"<symbayes {hash(source) & 0xFFFFFFFF:08x}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def function_source(head: str, lines: list[str], docstring: str) -> str:
    """SciPy is imported where it is used, so that the rest runs without it."""
    body = "\n".join(lines).strip()
    used = [name for name in ("special", "stats") if re.search(rf"\b{name}\.\w+[.(]", body)]
    start = [f'"""{docstring}"""'] * bool(docstring) + [f"from scipy import {', '.join(used)}\n"] * bool(used)
    return f"{head}\n{_indented(chr(10).join((*start, body)))}"


def _indented(text: str) -> str:
    return "\n".join(f"    {line}" if line else "" for line in text.split("\n"))


def wrapped(opening: str, items: list[str], closing: str, indent: int = 0) -> str:
    line = f"{opening}{', '.join(items)}{closing}"
    return line if indent + len(line) <= _WIDTH else "\n".join((opening, *(f"    {item}," for item in items), closing))


def _tuple(items: Iterable[str], indent: int = 0) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else wrapped("(", listed, ")", indent)


def _targets(names: list[str]) -> str:
    return ", ".join(names) if len(names) > 1 else _tuple(names)


def _by_name(names: list[str]) -> str:
    return "{" + ", ".join(f'"{name}": {name}' for name in names) + "}"


def _quoted(text: str) -> str:
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'
