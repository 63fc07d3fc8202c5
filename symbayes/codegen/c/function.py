"""A plan as the statements of a C function."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import starmap

from symbayes.codegen.c.helpers import HELPERS
from symbayes.codegen.c.unit import Unit, block, remark
from symbayes.codegen.checks import complaint, with_joined_bounds
from symbayes.codegen.ranges import ROWS, Ranges
from symbayes.numeric.formulas import AS_IN_LIBM, ATOM, LOGIC, RELATION, SUM, Code, FormulaPrinter
from symbayes.numeric.naming import Spelling, words_for
from symbayes.numeric.passes import columns_for, passes_of
from symbayes.numeric.plan import Check, Instruction, Let, Plan
from symbayes.numeric.rounding import LEAST_KEPT, ROUNDING, TINY, is_growth
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    TWO,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Num,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import literal, names, outermost, walk, without_indices

# With those of C++, which may include the header.
_KEYWORDS = """auto break case char const continue default do double else enum extern float for goto if inline int
long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while
asm bool true false typeof class new delete this linux unix size_t errno math_errhandling
catch compl explicit export friend mutable namespace operator private protected public template throw try using virtual
NULL NAN INFINITY HUGE_VAL HUGE_VALF HUGE_VALL MAXFLOAT M_E M_PI M_PI_2 M_PI_4 M_LN2 M_LN10 M_SQRT2 ptrdiff_t"""
KEYWORDS = _KEYWORDS.split()
_LIBM = (*AS_IN_LIBM, "atan", "erf", "lgamma")
_OWN = """pow fabs erfc isfinite isnan in out acc right row status absorb check_row running_sum selection selecting
narrowed total_of"""
RESERVED = (*KEYWORDS, *_LIBM, *HELPERS, *_OWN.split())
_KINDS = {"whole number": "not whole", "0 or 1": "not 0 or 1"}
_BREACHES = {">": "not above", ">=": "below", "<": "not below", "<=": "above", "!=": "equals", "=": "is not"}
_LONGEST_CODE = 36


class CFunction(FormulaPrinter):
    """The inputs are fields of `in`, but for those that the `places` put elsewhere."""

    target, infinity = "C99", "HUGE_VAL"
    operators = {"=": "==", "and": "&&", "or": "||", "not": "!"}  # noqa: RUF012
    functions = {  # noqa: RUF012
        **{name: f"{name}({{}})" for name in _LIBM},
        "abs": "fabs({})",
        "sign": "sign_of({})",
        "min": "least({}, {})",
        "max": "greatest({}, {})",
        "mod": "modulo({}, {})",
        "weighted": "weighted({}, {})",
        "logaddexp": "logaddexp({}, {})",
        "log_Phi": "log(normal_cdf({}))",
        "Phi": "normal_cdf({})",
    }

    def __init__(self, plan: Plan, unit: Unit, places: Mapping[str, str] | None = None) -> None:
        self.plan, self.unit, self.places = with_joined_bounds(plan), unit, places or {}
        self.inputs = {each.name: each for each in plan.inputs}
        self.field = Spelling(KEYWORDS, self.inputs)
        self.local = Spelling(RESERVED, (name for name in self.places if "." not in name))
        self.sizes = [size.id for size in plan.sizes if isinstance(size, Name)]
        self.results = dict(zip(map(Spelling(KEYWORDS), plan.outputs), plan.outputs.values(), strict=True))
        self.waiting: dict[IndexRange, list[tuple[list[Node], str]]] = {}  # tests for the next loop, and what they use
        self.values = {let.name: let.value for let in plan.lets}
        self.sums = {name for name, each in self.values.items() if isinstance(each, Reduction) and each.op == "sum"}
        self.made: set[Check] = set()  # by a function of their own
        self.ranges = Ranges(self.values.get)
        for size in self.sizes:
            self.ranges.narrow(Name(size), ROWS)

    def digits(self, value: float) -> str:
        return re.sub(r"e\+?(-?)0*", r"e\1", repr(value))

    def code(self, node: Node) -> Code:
        match node:
            case Num(value) if node == ROUNDING or node is LEAST_KEPT or value == Fraction(str(TINY)):
                return {ROUNDING: "ROUNDING", LEAST_KEPT: "LEAST_KEPT"}.get(node, "TINY"), ATOM
            case Name("pi"):
                return "PI", ATOM
            case Call() if is_growth(node):
                (share,) = (part for part in walk(node) if isinstance(part, Div))
                return f"growth_over({self.text(share.top)})", ATOM
            case Call(name) if name not in self.functions and not names(node):
                number, binding = super().code(node)
                return f"{number} /* {plain(node)} */", binding
            case Choice(then, condition, otherwise):
                return f"{self.text(condition)} ? {self.text(then, SUM)} : {self.text(otherwise, SUM)}", LOGIC
            case Logic("and" | "or" as op, parts):
                return f" {self.operators[op]} ".join(self.text(part, RELATION) for part in parts), LOGIC
        return super().code(node)

    def name(self, name: str) -> str:
        if name in self.places:
            return self.places[name]
        if name in self.plan.indices:
            return f"((double){self.local(name)} + 1.0)"
        if name in self.plan.counts:
            return f"(double)in->{self.field(name)}"
        return f"in->{self.field(name)}" if name in self.inputs else self.local(name)

    def element(self, node: Indexed) -> str:
        if node.base not in self.inputs:
            return self.local(node.base)
        if isinstance(node.index, Name) and node.index.id in self.plan.indices:
            return f"in->{self.field(node.base)}[{self.local(node.index.id)}]"
        if (place := literal(node.index)) is None and node.index not in self.plan.sizes:
            raise self.refusal(plain(node))
        return f"in->{self.field(node.base)}[{f'{self.count(node.index)} - 1' if place is None else place - 1}]"

    def count(self, size: Node) -> str:
        return f"in->{self.field(size.id)}" if isinstance(size, Name) else plain(size)

    def power(self, base: Node, exponent: Node) -> Code:
        low = self.text(base)
        return f"square({low})" if exponent == TWO else f"pow({low}, {self.text(exponent)})", ATOM

    def over(self, node: Reduction) -> str:
        raise self.refusal(plain(node))

    def loop(self, span: IndexRange, roots: Sequence[Node], statements: Sequence[str]) -> str:
        """It first makes the tests that wait for a loop over these rows."""
        lines, done = list[str](), set[str]()
        for used, statement in (*self.waiting.pop(span, ()), (roots, "\n".join(statements))):
            lets = [let for let in columns_for(self.plan.lines, *used) if let.name not in done]
            lines += (*(self.constant(let.name, self.text(let.value)) for let in lets), statement)
            done.update(let.name for let in lets)
        return self.repeated(span, [*filter(None, lines)])

    def repeated(self, span: IndexRange, lines: Sequence[str]) -> str:
        index = self.local(span.index)
        return block(f"for (size_t {index} = 0; {index} < {self.count(span.high)}; {index}++)", lines)

    def constant(self, name: str, value: str) -> str:
        return f"const double {self.local(name)} = {value};"

    def finite(self, name: str, value: Node) -> str:
        self.ranges.assume_finite(value)
        return self.unit.fail_if(f"!isfinite({self.text(value)})", f"{name} not finite", f"{name} is NaN or infinite")

    def require_finite(self, values: Iterable[Node], code: str, text: str) -> Iterator[str]:
        """Tests those of which it is not known, and that no other's test would cover."""
        if doubtful := self.ranges.doubtful(values):
            yield self.unit.fail_if(" || ".join(f"!isfinite({self.text(each)})" for each in doubtful), code, text)

    def test(self, check: Check) -> str:
        breach = self.ranges.breach(check.holds)
        self.ranges.assume(check.holds)
        failure = self.text(breach or Logic("not", (check.holds,)))
        return self.unit.fail_if(failure, _code_of(check), complaint(check), bool(check.inputs))

    def row_tests(self, cells: Mapping[str, Node], checks: Iterable[Check]) -> str:
        """That a row's values are finite. If there is more to test, one function does so for every caller."""
        plain_inputs = {Name(name) for name, each in self.inputs.items() if not each.span} - {
            *map(Name, self.plan.counts)
        }
        there = {*cells.values(), *plain_inputs, *(Name(name) for name in self.places if name not in self.inputs)}
        own = [check for check in checks if there.issuperset(outermost(check.holds, (Name, Indexed, Reduction)))]
        if not own:
            return "\n".join(starmap(self.finite, cells.items()))
        self.made.update(own)
        bare = [replace(check, holds=without_indices(check.holds), span=None) for check in own]
        given = {name: Name(name) for name in names(*(check.holds for check in bare)) if name not in cells}
        spelling = Spelling(RESERVED)
        row = CFunction(replace(self.plan, lines=()), self.unit, {name: spelling(name) for name in (*cells, *given)})
        for constant in given.values():
            row.ranges.assume_finite(constant)
        tests = (*(row.finite(name, Name(name)) for name in cells), *map(row.test, bare), f"return {self.unit.ok};")
        function = self.unit.shared("check_row", [f"double {each}" for each in row.places.values()], tests)
        for cell in cells.values():
            self.ranges.assume_finite(cell)
        for check in own:
            self.ranges.assume(check.holds)
        call = f"{function}({', '.join(map(self.text, (*cells.values(), *given.values())))})"
        return self.unit.pass_on(call)

    def body(self) -> Iterator[str]:
        """All of a function, from the tests on its input."""
        yield from self.cleared()
        for span, samples in self.plan.samples.items():
            if span.low != ONE or not (isinstance(span.high, Name) or literal(span.high)):
                raise self.refusal(f"a sample of size {plain(count_of(span))}: let its index run over 1..n")
            absent = [f"!in->{self.field(each.name)}" for each in samples]
            absent += [f"{self.count(span.high)} == 0"] * isinstance(span.high, Name)
            yield self.unit.no_data_if(" || ".join(absent))
        for name, each in self.inputs.items():
            if not each.span and name not in self.plan.counts:
                yield self.finite(name, Name(name))
        for span, samples in self.plan.samples.items():
            cells = {each.name: Indexed(each.name, Name(span.index)) for each in samples}
            self.waiting[span] = [([], self.row_tests(cells, (each for each in self.plan.checks if each.span == span)))]
        yield from self.computation()

    def cleared(self) -> Iterator[str]:
        return (f"{self.destination(field)} = NAN;" for field in self.results)

    def destination(self, field: str) -> str:
        return f"out->{field}"

    def computation(self) -> Iterator[str]:
        roots = (
            *(
                line.value if isinstance(line, Let) else line.holds
                for line in self.plan.lines
                if isinstance(line, Let | Check)
            ),
            *self.results.values(),
        )
        used = names(*(root.body if isinstance(root, Reduction) and root.op != "median" else root for root in roots))
        yield from (self.constant(size, f"(double){self.count(Name(size))}") for size in self.sizes if size in used)
        yield from self.steps()
        yield ""
        values, failure = (
            [*map(self.text, self.results.values())],
            ("out of range", "a result is undefined or out of range"),
        )
        if self.plan.finite:
            yield from self.overflows(map(Name, self.ranges.divisors(self.results.values())))
            yield from self.require_finite(self.results.values(), *failure)
        elif values:
            yield self.unit.fail_if(" || ".join(f"isnan({each})" for each in values), *failure)
        yield from self.stored(values)
        yield f"return {self.unit.ok};"

    def steps(self) -> Iterator[str]:
        """What serves only to bound rounding errors waits until it is needed."""
        held: list[Let] = []

        def released(*roots: Node) -> list[str]:
            needed = self.rested_on(*roots)
            lets, held[:] = [let for let in held if let.name in needed], [let for let in held if let.name not in needed]
            return [self.constant(let.name, self.text(let.value)) for let in lets]

        for step in passes_of(self.plan.lines):
            if step.statistics:
                yield from (*released(*(_term(let.value) for let in step.statistics)), "")
                yield from self.gather(step.statistics)
            for line in step.lines:
                if isinstance(line, Let) and not self.is_in_result(line.name):
                    held.append(line)
                elif isinstance(line, Check):
                    yield from self.overflows(() if line.span or line.rounding else line.holds.children())
                    bounds = released(line.holds)
                    if any("ROUNDING" in each for each in bounds) and not line.rounding:
                        yield remark("A value within its rounding error of 0 counts as 0.")
                    yield from (*bounds, *self.line(line))
                else:
                    if isinstance(line, Let) and self.plan.finite and Name(line.name) in self.results.values():
                        yield from self.overflows(map(Name, self.ranges.divisors([line.value])))
                    yield from self.line(line)
        yield from [self.loop(span, [], []) for span in [*self.waiting]]

    def overflows(self, values: Iterable[Node]) -> Iterator[str]:
        """A sum that overflows says nothing of a condition on it, or of a quotient by it."""
        sums = (each for each in values if isinstance(each, Name) and each.id in self.sums)
        return self.require_finite(sums, "overflow", "a sum is out of range")

    def stored(self, values: Sequence[str]) -> Iterator[str]:
        return (f"{self.destination(field)} = {value};" for field, value in zip(self.results, values, strict=True))

    def line(self, line: Instruction) -> Iterator[str]:
        assert isinstance(line, Let | Check)
        if isinstance(line, Let):
            yield self.constant(line.name, self.text(line.value))
            return
        if line.text.endswith("whole number") and self.plan.counts.difference(self.places).issuperset(
            names(line.holds)
        ):
            return  # as a size_t is
        if line.text.startswith("some values"):
            yield self.unit.no_data_if(self.text(self.ranges.breach(line.holds) or Logic("not", (line.holds,))))
            return
        if line in self.made or (not line.inputs and self.ranges.is_certain(line.holds)):
            return
        test = self.test(line)
        if line.span:
            self.waiting.setdefault(line.span, []).append(([line.holds], test))
        else:
            yield test

    def is_in_result(self, name: str) -> bool:
        """Whether a result or a condition rests on it, and not just a bound on their errors."""
        conditions = (check.holds for check in self.plan.checks if not check.rounding)
        sides = (each.terms[0] if isinstance(each, Rel) else each for each in conditions)
        return name in self.rested_on(*self.results.values(), *sides)

    def rested_on(self, *roots: Node) -> set[str]:
        wanted = set(names(*roots))
        for let in reversed([*self.plan.lets]):
            wanted.update(names(_term(let.value)) if let.name in wanted else ())
        return wanted

    def gather(self, statistics: list[Let]) -> Iterator[str]:
        by_span: dict[IndexRange, list[tuple[str, str, Node]]] = {}
        ranked = []
        for let in statistics:
            match let.value:
                case Reduction("sum" | "min" | "max" as kind, body, IndexRange() as span):
                    by_span.setdefault(span, []).append((let.name, kind, body))
                case _:
                    ranked.append(let)
        for span, members in by_span.items():
            updates, ends = [], []
            for name, op, body in members:
                own, term = self.local(name), self.text(body)
                if op == "sum" and self.is_in_result(name) and not self.ranges.is_flag(body):
                    total = self.local(f"{name}_so_far")
                    yield f"running_sum {total} = {{0}};"
                    updates.append(f"add_to(&{total}, {term});")
                    ends.append(self.constant(name, f"total_of({total})"))
                elif op == "sum":
                    yield f"double {own} = 0.0;"
                    updates.append(f"{own} += {term};")
                else:
                    yield f"double {own} = {'-' * (op == 'max')}HUGE_VAL;"
                    updates.append(f"{own} = {self.functions[op].format(own, term)};")
            yield self.loop(span, [body for *_, body in members], updates)
            yield from ends
        yield from [self.loop(span, [], []) for span in [*self.waiting]]
        for let in ranked:
            yield from self.by_rank(let)

    def by_rank(self, let: Let) -> Iterator[str]:
        match let.value:
            case Reduction("median", body, IndexRange(_, _, size) as span):
                half = f"{self.text(size)} / 2.0"
                lower, upper = self.local(f"{let.name}_lower"), self.local(f"{let.name}_upper")
                yield self.select(lower, f"ceil({half})", body, span)
                yield self.select(upper, f"floor({half}) + 1.0", body, span)
                yield self.constant(let.name, f"{lower}.low / 2.0 + {upper}.low / 2.0")
            case Indexed(base, rank) if along := self.plan.span_of(base):
                chosen = self.local(f"{let.name}_chosen")
                yield self.select(chosen, self.text(rank), Indexed(base, Name(along.index)), along)
                yield self.constant(let.name, f"{chosen}.low")
            case other:
                raise self.refusal(plain(other))

    def select(self, name: str, rank: str, body: Node, span: IndexRange) -> str:
        loop = self.loop(span, [body], [f"offer(&{name}, {self.text(body)});"])
        return f"selection {name} = selecting({rank});\n{block('do', [loop])} while (narrowed(&{name}));"


def _term(value: Node) -> Node:
    return value.body if isinstance(value, Reduction) else value


def _code_of(check: Check) -> str:
    """The words of its error code, which rest on the problem's own names and not on the order of the checks."""
    if check.rounding:
        return f"{check.text} inaccurate"
    if simple := re.fullmatch(r"(\w+)(?:\[\w+\])? (>=?) 0", check.text):
        return f"{simple[1]} {'not positive' if simple[2] == '>' else 'negative'}"
    if pair := re.fullmatch(r"(\w+)(?:\[\w+\])? ([<>]=?) ([A-Za-z]\w*)(?:\[\w+\])?", check.text):
        return f"{pair[1]} {_BREACHES[pair[2]]} {pair[3]}"
    if check.inputs:
        kinds = (word for end, word in _KINDS.items() if check.text.endswith(end))
        return f"{check.inputs[0]} {next(kinds, 'out of range')}"
    match check.holds:
        case Rel((left, right), (op,)) if op in _BREACHES and (words := words_for(left)):
            is_sign = op == ">" and (check.text.endswith(" > 0") or plain(right).startswith("noise"))
            code = f"{words} not positive" if is_sign else f"{words} {_BREACHES[op]} {words_for(right)}"
            if len(code) <= _LONGEST_CODE and (is_sign or words_for(right)):
                return code
    return "condition fails"
