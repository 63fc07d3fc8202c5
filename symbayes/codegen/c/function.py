"""A plan as the statements of a C function."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from symbayes.codegen.c.helpers import HELPERS
from symbayes.codegen.c.unit import Unit, block
from symbayes.codegen.layout import complaint
from symbayes.numeric.formulas import AS_IN_LIBM, ATOM, LOGIC, RELATION, SUM, Code, FormulaPrinter
from symbayes.numeric.naming import Spelling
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
from symbayes.syntax.walk import literal, names, walk

# With those of C++, which may include the header.
_KEYWORDS = """auto break case char const continue default do double else enum extern float for goto if inline int
long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while
asm bool true false typeof class new delete this linux unix size_t errno math_errhandling
catch compl explicit export friend mutable namespace operator private protected public template throw try using virtual
NULL NAN INFINITY HUGE_VAL HUGE_VALF HUGE_VALL MAXFLOAT M_E M_PI M_PI_2 M_PI_4 M_LN2 M_LN10 M_SQRT2 ptrdiff_t"""
KEYWORDS = _KEYWORDS.split()
_LIBM = (*AS_IN_LIBM, "atan", "erf", "lgamma")
_OWN = "pow fabs erfc isfinite isnan in out acc right row absorb running_sum selection selecting narrowed total_of"
RESERVED = (*KEYWORDS, *_LIBM, *HELPERS, *_OWN.split())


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
        self.plan, self.unit, self.places = plan, unit, places or {}
        self.inputs = {each.name: each for each in plan.inputs}
        self.field, self.local = Spelling(KEYWORDS, self.inputs), Spelling(RESERVED, self.places)
        self.sizes = [size.id for size in plan.sizes if isinstance(size, Name)]
        self.results = dict(zip(map(Spelling(KEYWORDS), plan.outputs), plan.outputs.values(), strict=True))
        self.waiting: dict[IndexRange, list[tuple[list[Node], str]]] = {}  # tests for the next loop, and what they use
        sums = {let.name: let.value for let in plan.lets if isinstance(let.value, Reduction) and let.value.op == "sum"}
        self.sums = {name for name, total in sums.items() if not isinstance(total.body, Choice)}  # which can overflow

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

    def finite(self, name: str, text: str) -> str:
        return self.unit.fail_unless(f"isfinite({text})", f"{name} not finite", f"{name} is NaN or infinite")

    def body(self) -> Iterator[str]:
        """All of a function, from the tests on its input."""
        yield from self.cleared()
        for span, samples in self.plan.samples.items():
            if span.low != ONE or not (isinstance(span.high, Name) or literal(span.high)):
                raise self.refusal(f"a sample of size {plain(count_of(span))}: let its index run over 1..n")
            there = [f"in->{self.field(each.name)}" for each in samples]
            there += [f"{self.count(span.high)} > 0"] * isinstance(span.high, Name)
            yield self.unit.require_data(" && ".join(there))
            cells = ((each.name, self.element(Indexed(each.name, Name(span.index)))) for each in samples)
            self.waiting[span] = [([], self.finite(name, cell)) for name, cell in cells]
        for name, each in self.inputs.items():
            if not each.span and name not in self.plan.counts:
                yield self.finite(name, self.name(name))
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
        values = [*map(self.text, self.results.values())]
        if values:
            test = " && ".join(map(("isfinite({})" if self.plan.finite else "!isnan({})").format, values))
            yield self.unit.fail_unless(test, "out of range", "a result is undefined or out of range")
        yield from self.stored(values)
        yield f"return {self.unit.ok};"

    def steps(self) -> Iterator[str]:
        for step in passes_of(self.plan.lines):
            if step.statistics:
                yield ""
                yield from self.gather(step.statistics)
            for line in step.lines:
                yield from self.line(line)
        yield from [self.loop(span, [], []) for span in [*self.waiting]]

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
            yield self.unit.require_data(self.text(line.holds))
            return
        if not (line.span or line.rounding):  # a sum that overflows says nothing of the condition
            for total in (side for side in line.holds.children() if isinstance(side, Name) and side.id in self.sums):
                self.sums.remove(total.id)
                yield self.unit.fail_unless(f"isfinite({self.text(total)})", "overflow", "a sum is out of range")
        test = self.unit.fail_unless(self.text(line.holds), _code_of(line), complaint(line), bool(line.inputs))
        if line.span:
            self.waiting.setdefault(line.span, []).append(([line.holds], test))
        else:
            yield test

    def is_in_result(self, name: str) -> bool:
        """Whether a result or a condition rests on it, and not just a bound on their errors."""
        conditions = (check.holds for check in self.plan.checks if not check.rounding)
        wanted = set(
            names(*self.results.values(), *(each.terms[0] if isinstance(each, Rel) else each for each in conditions))
        )
        for let in reversed([*self.plan.lets]):
            wanted.update(names(let.value) if let.name in wanted else ())
        return name in wanted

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
                if op == "sum" and self.is_in_result(name):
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


def _code_of(check: Check) -> str:
    """The words of its error code, which rest on the problem's own names and not on the order of the checks."""
    if check.rounding:
        return f"{check.text} inaccurate"
    if check.inputs:
        return f"{check.inputs[0]} {'not whole' if check.text.endswith('whole number') else 'out of range'}"
    if simple := re.fullmatch(r"(\w+)(?:\[\w+\])? (>=?) 0", check.text):
        return f"{simple[1]} {'not positive' if simple[2] == '>' else 'negative'}"
    match check.holds:
        case Rel((Name(name), _), (">",)) if check.text.endswith(" > 0") and not re.fullmatch(r"[a-z]+(_\d+)?", name):
            return f"{name} not positive"
    return "condition fails"
