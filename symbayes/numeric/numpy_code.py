"""A plan as Python functions on NumPy. The source is built from the tree alone: no text of a user's is code in it."""

import keyword
import linecache
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from symbayes.model.families.tails import law_in
from symbayes.numeric.compacting import compacted, printed_names, roots_of, rounding_last, with_normaliser, with_ranges
from symbayes.numeric.formulas import AS_IN_LIBM, ATOM, LOGIC, POWER, PRODUCT, SIGN, Code, FormulaPrinter
from symbayes.numeric.layout import WIDTH, laid_out
from symbayes.numeric.naming import Spelling
from symbayes.numeric.plan import Check, Input, Instruction, Let, Maximise, Plan
from symbayes.numeric.rounding import NAMED, is_growth
from symbayes.numeric.scipy_laws import METHODS, TWINS
from symbayes.numeric.searching import ROUTINES
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    TWO,
    ZERO,
    Call,
    Div,
    Indexed,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    Rel,
    call,
    multiply,
)
from symbayes.syntax.walk import literal, mentions, names, rewrite, walk

RESERVED = frozenset((*keyword.kwlist, "abs", "np", "special", "stats", "axis", "Estimate", "Score", *NAMED))
INACCURATE = "rounding would leave fewer than 9 digits of"
NO_PEAK = "no peak was found: the objective keeps rising, is level, or is lost in rounding"
_TAKEN = (*RESERVED, "nan_on_error", "Array", "Floats", "ValueError", "self")
_ON_ROUNDING = "# Refuse what rounding has spoilt. Each error is a first-order bound, in units of one rounding."
_SHORT = 100  # the width up to which two steps share a line
QUICKER = {"expit": "_expit({})", "logaddexp": "_log_add_exp({}, {})"}  # for what is called thousands of times
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}


class NumpyCode(FormulaPrinter):
    """Observations run along the first axis, so that statistics broadcast against them as they are."""

    target, infinity = "NumPy", "np.inf"
    is_routine = False
    shared: Sequence[Check] = ()  # checks on the data that a function of their own makes
    is_flat = False  # while it prints a routine that is called on one sample at one point, with 1-D columns
    operators: Mapping[str, str] = {"=": "==", "and": "&", "or": "|", "not": "~"}
    functions: Mapping[str, str] = {
        **{name: f"np.{name}({{}})" for name in (*AS_IN_LIBM, "sign", "abs")},
        **{name: f"special.{name}({{}})" for name in ("erf", "digamma")},
        "expit": "special.expit({})",
        "atan": "np.arctan({})",
        "min": "np.minimum({}, {})",
        "max": "np.maximum({}, {})",
        "mod": "np.mod({}, {})",
        "logaddexp": "np.logaddexp({}, {})",
        "weighted": "_weighted({}, {})",
        "lgamma": "special.gammaln({})",
        "trigamma": "special.zeta(2, {})",
        "Phi": "special.ndtr({})",
        "wright_omega": "special.wrightomega({})",
        "log_Phi": "special.log_ndtr({})",
        "LambertW": "np.where({0} >= -np.exp(-1), special.lambertw({0}).real, np.nan)[()]",
    }

    def __init__(self, plan: Plan, function: str = "estimate", checks: str = "_Checks") -> None:
        self.plan, self.function, self.checks = plan, function, checks
        self.spelling = Spelling(_TAKEN, (each.name for each in plan.inputs))
        self.check = self.name("#check")
        self.searches = [line for line in plan.lines if isinstance(line, Maximise)]

    def name(self, name: str) -> str:
        return self.spelling(name)

    def digits(self, value: float) -> str:
        return repr(value).removesuffix(".0")

    def code(self, node: Node) -> Code:
        named = (name for name, (number, _) in NAMED.items() if number is node)
        name = "np.pi" if node == Name("pi") else next(named, None)
        if isinstance(node, Rel) and node.ops[0] in _MIRRORED and self.rank(node.terms[0]) > self.rank(node.terms[-1]):
            node = Rel(node.terms[::-1], tuple(_MIRRORED[op] for op in node.ops))
        if isinstance(node, Neg) and isinstance(node.operand, Mul | Div):
            return f"-{self.text(node.operand)}".removeprefix("--"), PRODUCT
        if isinstance(node, Mul) and all(isinstance(each, Call) and each.name == "abs" for each in node.factors):
            node = call("abs", multiply(inner for each in node.factors for inner in each.children()))
        if isinstance(node, Reduction) and self.is_flat and (factors := self.dotted(node)):
            first, second = (self.text(each, ATOM) for each in factors)
            return f"{first} @ {second}" + f" / {second}.size" * (node.op == "mean"), PRODUCT
        return (name, ATOM) if name else super().code(node)

    def rank(self, side: Node) -> int:
        """How constant it looks. Linters want the more constant side of a comparison on the right."""
        used = [self.name(name) for name in printed_names(side)]
        return (
            0
            if any(isinstance(part, Call | Reduction) for part in walk(side)) or not all(map(str.isupper, used))
            else 1
            if used
            else 2
        )

    def dotted(self, total: Reduction) -> tuple[Node, Node] | None:
        """The two columns of a sum that is a dot product, which needs no temporary for their product.

        Only a search uses it: `sum` adds in pairs, which a coefficient needs to be right to its last digits.
        """
        match total.body if total.op in ("sum", "mean") else None:
            case Pow(Indexed() as first, power) if power == TWO:
                return first, first
            case Mul((*others, Indexed() as last)) if all(isinstance(each, Indexed) for each in others):
                return multiply(others), last
        return None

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
        sides = self.text(base, ATOM), self.text(exponent, SIGN)
        return ("**" if all(re.fullmatch(r"-?[\w.]+", side) for side in sides) else " ** ").join(sides), POWER

    def choice(self, then: Node, condition: Node, otherwise: Node) -> str:
        return f"np.where({self.text(condition)}, {self.text(then)}, {self.text(otherwise)})[()]"

    def over(self, node: Reduction) -> str:
        if node.op == "median":
            return f"np.median({self.text(node.body)}, axis=0)"
        return f"{self.text(node.body, ATOM)}.{node.op}(axis=0)"

    def call(self, node: Call) -> Code:
        if node.name == "abs" and self.plan.samples and not self.is_routine:  # quicker, but mypy needs an Array
            return f"abs({self.text(node.args[0])})", ATOM
        if node.name in QUICKER and self.is_routine and not self.is_flat:
            return QUICKER[node.name].format(*map(self.text, node.args)), ATOM
        if node.name not in METHODS:
            return super().call(node)
        law = law_in(node.args[0])
        if (twin := TWINS.get((law.written.name, *law.parameters))) is None:
            raise self.refusal(f"a function of {plain(law.written)}")
        alone = re.findall(r"(?:, |=|\()\{(\w+)\}(?=[,)])", twin)  # in no product or quotient, so they need no brackets
        arguments = {
            slot: self.text(each, LOGIC if alone.count(slot) == twin.count(f"{{{slot}}}") else ATOM)
            for slot, each in law.parameters.items()
        }
        called = f"stats.{twin.format(method=METHODS[node.name], at=self.text(node.args[1]), **arguments)}"
        return called, ATOM

    def definition(
        self, returns: str, wrapper: str, docstring: str = "", nan_option: bool = False, axis: bool = True
    ) -> str:
        """The function, returning `wrapper(outputs)`, and after it those that its searches call."""
        inputs = self.plan.inputs
        parameters = [*map(self.parameter, inputs)]
        options = {"axis": "int | None = None"} if self.plan.samples and axis else {}
        options |= {"nan_on_error": "bool = False"} if nan_option and self.plan.finite and inputs else {}
        parameters += (f"{name}: {kind}" for name, kind in options.items())
        head = f"def {self.function}({', '.join(['*'] * bool(parameters) + parameters)}) -> {returns}:"
        return self.function_of(head, [*self.arguments(options)], wrapper, docstring)

    def parameter(self, given: Input) -> str:
        return f"{self.name(given.name)}: ArrayLike{' | None = None' * given.optional}"

    def function_of(self, head: str, opening: list[str], wrapper: str, docstring: str) -> str:
        is_kept = self.plan.finite and wrapper not in ("", "tuple")
        lines, outputs = self.compact(self.plan.lines, [*self.plan.outputs.values()], keep=is_kept)
        if self.function == "log_likelihood" and len(f"    return {self.text(outputs[0])}") > WIDTH:
            lines, outputs = self.compact(*with_normaliser(lines, outputs[0]), keep=True)
        lines, rounding = rounding_last(lines, outputs)
        body = [*opening, *self.body(lines), *[_ON_ROUNDING] * bool(rounding[2:]), *self.steps(rounding)]
        body.append(f"return {self.returned([*map(self.number_text, outputs)], wrapper)}")
        routines = [text for search in self.searches for text in self.routines(search)]
        return "\n\n\n".join([function_source(f'@np.errstate(all="ignore")\n{head}', body, docstring), *routines])

    def returned(self, values: list[str], wrapper: str) -> str:
        """With no `wrapper`, one value alone or else a tuple."""
        is_alone, listed = not wrapper and not values[1:], ", ".join(values)
        if not self.plan.finite:
            return listed if is_alone else _tuple(values) if wrapper in ("", "tuple") else f"{wrapper}({listed})"
        checked = f"{self.check}.results({listed})"
        return f"{checked}[0]" if is_alone else checked if wrapper in ("", "tuple") else f"{wrapper}(*{checked})"

    def number_text(self, value: Node) -> str:
        """A plain number is made a NumPy one, like the others."""
        return self.text(value) if names(value) else f"np.float64({self.text(value)})"

    def arguments(self, options: Iterable[str]) -> Iterator[str]:
        """One read for the needed samples of each size, the first of which takes the needed constants too."""
        constants = [each for each in self.plan.inputs if not each.span and not each.optional]
        groups = [own for members in self.plan.sizes.values() if (own := [e for e in members if not e.optional])]
        settings = [name if "axis" in options else f"{name}={name}" for name in options]
        if groups[1:]:  # each must have room for the others' batches
            depths = ", ".join(f"np.ndim({self.name(each.name)}) - 1" for own in groups for each in own)
            settings.append(f"batch_ndim=np.max([{depths}])")
        yield f"{self.check} = {self.checks}({', '.join(settings)})"
        for k, own in enumerate(groups or [[]] * bool(constants)):
            yield from self.read(own, [] if k else constants)

    def read(self, samples: list[Input], constants: list[Input], size_is_known: bool = False) -> Iterator[str]:
        span = samples[0].span if samples else None
        own, beside = ([self.name(each.name) for each in inputs] for inputs in (samples, constants))
        is_named = span and isinstance(span.high, Name) and not size_is_known
        is_used = span and (not is_named or self.uses(span.high))
        size = "_" if not is_used else self.text(span.high) if span and is_named else self.name("#size")
        given = ["{" + ", ".join(f'"{name}": {name}' for name in own) + "}", *(f"{name}={name}" for name in beside)]
        yield f"{', '.join((size, *own, *beside))} = {self.check}.read({', '.join(given)})"
        if span and is_used and is_named and literal(span.low) != 1:
            yield f"{size} = {size} + {self.text(span.low - 1, PRODUCT)}"
        elif span and not is_named:
            if names(expected := count_of(span)) and not size_is_known:
                raise self.refusal(f"the size {plain(expected)} of a sample")
            yield f"if {size} != {self.text(expected)}:"
            count = f"{{{self.text(expected)}:.0f}}" if names(expected) else plain(expected)
            yield f'    raise ValueError(f"expected {count} values, but {own[0]} has {{{size}:.0f}}")'
        if span and span.index in self.plan.positions and not size_is_known:
            positions = f"(np.arange({own[0]}.shape[0], dtype=float) + {self.text(span.low, PRODUCT)})"
            yield f"{self.name(span.index)} = {positions}.reshape((-1,) + (1,) * {self.check}.batch_ndim)"

    def uses(self, size: Node) -> bool:
        """Whether a formula has the size in it, or an optional sample must be compared with it."""
        has_optional = any(each.optional for each in self.plan.sizes[size])
        roots = (*roots_of(self.plan.lines), *self.plan.outputs.values())
        return has_optional or any(plain(size) in printed_names(root) for root in roots)

    def compact(
        self, lines: Sequence[Instruction], outputs: list[Node], keep: bool
    ) -> tuple[list[Instruction], list[Node]]:
        def fits(step: Instruction | Sequence[Node]) -> bool:
            if isinstance(step, Let):
                return len(f"{step.name.lstrip('#')} = {self.text(step.value)}") <= WIDTH - 4
            if isinstance(step, Check | Maximise):
                return len(self.line(step)) <= WIDTH - (8 if isinstance(step, Check) and step.inputs else 4)
            return len(", ".join(map(self.text, step))) <= (_SHORT if step[1:] else WIDTH - 11)

        merged = [line for line in self.merged(lines) if line not in self.shared[1:]]
        return compacted(merged, outputs, fits, keep)

    def merged(self, lines: Sequence[Instruction]) -> list[Instruction]:
        return with_ranges(lines, [each.name for each in self.plan.inputs if each.optional])

    def data_checks(self) -> list[Check]:
        """Those that need nothing but the arguments that must be given."""
        given = {*self.plan.indices, *(each.name for each in self.plan.inputs if not each.optional)}
        checks = (line for line in self.merged(self.plan.lines) if isinstance(line, Check) and line.inputs)
        return [each for each in checks if given.issuperset(names(each.holds)) and not self.plan.positions]

    def checked(self, checks: Sequence[Check]) -> list[str]:
        return [self.check, *map(self.name, dict.fromkeys(name for each in checks for name in each.inputs))]

    def checker(self, checks: Sequence[Check]) -> str:
        """The function that makes the `shared` checks."""
        check, *own = self.checked(checks)
        parameters = ", ".join((f'{check}: "{self.checks}"', *(f"{name}: Array" for name in own)))
        return function_source(f"def _check_data({parameters}) -> None:", [*map(self.line, checks)], "")

    def body(self, lines: Sequence[Instruction]) -> Iterator[str]:
        """An optional input is read, if it is given, just before the first check on it."""
        unread = {each.name: each for each in self.plan.inputs if each.optional}
        optional, steps, pending = {*unread}, list[tuple[str, str]](), list(lines)

        def guard(inputs: Iterable[str]) -> str:
            return " and ".join(f"{self.name(name)} is not None" for name in inputs if name in optional)

        def read(name: str) -> Iterator[tuple[str, str]]:
            each = unread.pop(name)
            is_known = (
                bool(each.span) and any(not e.optional for e in self.plan.sizes[each.span.high]) if each.span else False
            )
            texts = self.read([each], [], is_known) if each.span else self.read([], [each])
            return ((guard([name]), text) for text in texts)

        for name in [name for name in unread if not any(name in getattr(line, "inputs", ()) for line in lines)]:
            steps += read(name)
        while pending:
            line = pending.pop(0)
            inputs = line.inputs if isinstance(line, Check) else ()
            steps += (step for name in inputs if name in unread for step in read(name))
            steps.append((guard(inputs), self.paired(line, pending) if isinstance(line, Let) else self.line(line)))
        for condition, group in groupby(steps, key=lambda step: step[0]):
            yield from [f"if {condition}:"] * bool(condition)
            yield from (f"{'    ' * bool(condition)}{text}" for _, text in group)

    def steps(self, lines: Sequence[Instruction]) -> Iterator[str]:
        pending = list(lines)
        while pending:
            yield self.paired(line, pending) if isinstance(line := pending.pop(0), Let) else self.line(line)

    def paired(self, let: Let, pending: list[Instruction]) -> str:
        """Its line, which it shares with a later one of the same form, as mean_t does with mean_y."""
        if is_growth(let.value):
            return f"{self.name(let.name)} = {self.text(let.value)}  # of a sum's rounding error, past 100 terms"
        is_result = Name(let.name) in self.plan.outputs.values()
        later = {let.name, *(name for line in pending for name in _defined(line))}
        for other in () if is_result else pending:
            if isinstance(other, Let) and _form(other.value) == _form(let.value) and not mentions(other.value, later):
                values = f"{self.number_text(let.value)}, {self.number_text(other.value)}"
                if len(text := f"{self.name(let.name)}, {self.name(other.name)} = {values}") <= _SHORT:
                    pending.remove(other)
                    return text
        return f"{self.name(let.name)} = {self.number_text(let.value)}"

    def line(self, line: Check | Maximise) -> str:
        if isinstance(line, Maximise):
            return self.search(line)
        if line in self.shared:
            return f"_check_data({', '.join(self.checked(self.shared))})"
        test = self.text(line.holds) if names(line.holds) else f"np.bool({self.text(line.holds)})"
        if not line.inputs:
            words = f"{INACCURATE} {line.text}" if line.rounding else f"the result holds only if {line.text}"
            return f"{self.check}.require({test}, {quoted(words)})"
        shown = {
            name: name for name in map(self.name, (e for e in line.inputs if line.span or not self.plan.span_of(e)))
        }
        left = line.holds.terms[0] if isinstance(line.holds, Rel) else ZERO
        data = ", ".join(f"{name}={value}" for name, value in (shown or {"value": self.number_text(left)}).items())
        return f"{self.check}.require({test}, {quoted(f'the model needs {line.text}')}, {data})"

    def search(self, search: Maximise) -> str:
        own = {kind: self.routine_name(kind, search) for kind in search.routines}
        ends = zip(search.unknowns, search.lower, search.upper, strict=True)
        bounds = ", ".join(f'"{self.name(name)}": ({self.text(low)}, {self.text(high)})' for name, low, high in ends)
        samples = [self.name(each.name) for each in self.plan.inputs if each.span and not each.optional]
        passed = map(self.name, search.columns), map(self.number_text, search.constants.values())
        columns, constants = (f"[{', '.join(each)}]" for each in passed)
        unknowns = [*map(self.name, search.unknowns)]
        targets = ", ".join(unknowns) if unknowns[1:] else _tuple(unknowns)
        if search.has_one_peak:
            ascent = "_warm" * bool(search.columns) + ("_newton" if unknowns[1:] else "_brent")
            fit = f"lambda *one: {ascent}(_Objective({own['terms']}, {own['slopes']}, *one))"
            box, sums = (self.name(f"#{name}{self.place_of(search)}") for name in ("bounds", "sums"))
            return (
                f"{box}, {sums} = {{{bounds}}}, {constants}\n"
                f"{targets} = _for_each_sample({self.check}, {fit}, {box}, {columns}, {sums})\n"
                f"{self.check}.require(np.isfinite({unknowns[0]}), {quoted(NO_PEAK)})"
            )
        arguments = [self.check, own["objective"], own.get("slopes", "None"), f"{{{bounds}}}", columns, constants]
        arguments.append(f"samples=[{', '.join(samples)}]")
        arguments += [f"whole={search.whole}"] * (search.whole is not None)
        arguments += ["concave=True"] * search.concave
        if "residuals" in own:
            arguments.append(f"residuals={own['residuals']}")
        if "oscillation" in own:
            arguments.append(f"scan=_scanner({own['oscillation']}, [{', '.join(map(quoted, unknowns))}])")
        return f"{targets} = _maximise({', '.join(arguments)})"

    def routine_name(self, kind: str, search: Maximise) -> str:
        """Those of `estimate` have the plain names."""
        owner = "" if self.function == "estimate" else f"_of_{self.function.lstrip('_')}"
        return f"_{kind}{owner}{self.place_of(search)}"

    def place_of(self, search: Maximise) -> str:
        return f"_{self.searches.index(search) + 1}" * (len(self.searches) > 1)

    def routines(self, search: Maximise) -> Iterator[str]:
        kinds = dict.fromkeys(search.unknowns, "Floats") | dict.fromkeys(search.columns, "Array")
        kinds |= dict.fromkeys(search.constants, "Floats")
        parameters = ", ".join(f"{self.name(name)}: {kind}" for name, kind in kinds.items())
        self.is_routine, self.is_flat = True, search.has_one_peak
        for kind, routine in search.routines.items():
            lines, outputs = self.compact(routine.lines, [*routine.outputs], keep=kind != "terms")
            values = [*map(self.number_text, outputs)]
            body = [*self.steps(lines), f"return {', '.join(values) if values[1:] else _tuple(values)}"]
            head = f"def {self.routine_name(kind, search)}({parameters}) -> tuple[Floats, ...]:"
            yield function_source(head, body, ROUTINES[kind])
        self.is_routine = self.is_flat = False


def _defined(line: Instruction) -> tuple[str, ...]:
    return (line.name,) if isinstance(line, Let) else line.unknowns if isinstance(line, Maximise) else ()


def _form(value: Node) -> Node:
    """With every name alike."""
    return rewrite(value, lambda part: Name(type(part).__name__) if isinstance(part, Name | Indexed) else part)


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
    return laid_out(f"{head}\n{indented(chr(10).join((*start, body)))}")


def indented(text: str) -> str:
    return "\n".join(f"    {line}" if line else "" for line in text.split("\n"))


def _tuple(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def quoted(text: str) -> str:
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'
