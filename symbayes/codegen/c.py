"""One C99 file that allocates nothing and needs only libm."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from symbayes.codegen.c_helpers import HELPERS
from symbayes.codegen.job import Job
from symbayes.numeric.formulas import AS_IN_LIBM, ATOM, LOGIC, SUM, Code, FormulaPrinter
from symbayes.numeric.passes import columns_for, passes_of
from symbayes.numeric.plan import Check, Instruction, Let, Plan
from symbayes.numeric.subexpressions import Spelling
from symbayes.numeric.terms import size_of
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, TWO, Indexed, IndexRange, Name, Node, Reduction
from symbayes.syntax.walk import literal

_KEYWORDS = """auto break case char const continue default do double else enum extern float for goto if inline int
long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while
asm bool true false typeof class new delete this linux unix size_t errno math_errhandling
NULL NAN INFINITY HUGE_VAL HUGE_VALF HUGE_VALL MAXFLOAT M_E M_PI M_PI_2 M_PI_4 M_LN2 M_LN10 M_SQRT2 ptrdiff_t"""
KEYWORDS = _KEYWORDS.split()
_LIBM = (*AS_IN_LIBM, "atan", "erf", "lgamma")

_TAKEN = (
    *_LIBM,
    *HELPERS,
    "pow",
    "fabs",
    "erfc",
    "isfinite",
    "in",
    "out",
    "running_sum",
    "selection",
    "selecting",
    "narrowed",
)


def source_file(job: Job) -> str:
    job.require_closed_form("C")
    code = CFunction(job.plan(job.tasks(job.main), given=job.data_names if job.estimates else ()))
    body = indent("\n".join(code.body()), "    ")
    return assembled(
        [
            *job.description(),
            "",
            "estimate returns 0, or sets every result to NaN and returns the number of what failed:",
        ],
        code.failures,
        [
            struct("estimate_input", list(code.input_fields()) or ["char unused;"]),
            struct("estimate_result", [f"double {field};" for field in code.results]),
        ],
        [f"int estimate(const estimate_input *in, estimate_result *out)\n{{\n{body}\n}}"],
    )


def assembled(about: list[str], failures: list[str], structs: list[str], functions: list[str]) -> str:
    """A file of these parts, with the helpers that they call."""
    about = [*about, *(f"    {number}  {text}" for number, text in enumerate(failures, 1))]
    comment = "\n".join(f" * {re.sub(r'(?<=[*/?])(?=[*/?])', ' ', line)}".rstrip().rstrip("\\") for line in about)
    parts = (
        f"/*\n{comment}\n */\n\n#include <math.h>\n#include <stddef.h>",
        *structs,
        "int estimate(const estimate_input *in, estimate_result *out);",
        *(text for name, text in HELPERS.items() if re.search(rf"\b{name}\(", "\n".join(functions))),
        *functions,
    )
    return "\n\n".join(parts) + "\n"


def struct(name: str, fields: list[str]) -> str:
    return "\n".join(("typedef struct {", *(f"    {field}" for field in fields), f"}} {name};"))


class CFunction(FormulaPrinter):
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
        "log_Phi": "log(erfc(-({}) / sqrt(2.0)) / 2.0)",
        "Phi": "(erfc(-({}) / sqrt(2.0)) / 2.0)",
    }

    def __init__(self, plan: Plan) -> None:
        self.plan, keywords = plan, KEYWORDS
        self.inputs = {each.name: each for each in plan.inputs}
        self.field, self.local = Spelling(keywords, self.inputs), Spelling((*keywords, *_TAKEN))
        self.sizes = [size.id for size in plan.sizes if isinstance(size, Name)]
        spelling = Spelling(keywords)
        self.results = {spelling(name): output for name, output in plan.outputs.items()}
        self.failures: list[str] = []

    def name(self, name: str) -> str:
        if name in self.plan.indices:
            return f"({self.local(name)} + 1.0)"
        if name in self.sizes or name in self.plan.counts:
            return f"(double)in->{self.field(name)}"
        return f"in->{self.field(name)}" if name in self.inputs else self.local(name)

    def element(self, node: Indexed) -> str:
        if node.base not in self.inputs:
            return self.local(node.base)
        if isinstance(node.index, Name) and node.index.id in self.plan.indices:
            return f"in->{self.field(node.base)}[{self.local(node.index.id)}]"
        if literal(node.index) is None and node.index not in self.plan.sizes:
            raise self.refusal(plain(node))
        return f"in->{self.field(node.base)}[{self.count(node.index)} - 1]"

    def count(self, size: Node) -> str:
        return f"in->{self.field(size.id)}" if isinstance(size, Name) else plain(size)

    def power(self, base: Node, exponent: Node) -> Code:
        return (
            f"square({self.text(base)})" if exponent == TWO else f"pow({self.text(base)}, {self.text(exponent)})",
            ATOM,
        )

    def choice(self, then: Node, condition: Node, otherwise: Node) -> str:
        return f"({self.text(condition, LOGIC)} ? {self.text(then, SUM)} : {self.text(otherwise, SUM)})"

    def over(self, node: Reduction) -> str:
        raise self.refusal(plain(node))

    def input_fields(self) -> Iterator[str]:
        for size, samples in self.plan.sizes.items():
            for sample in samples:
                yield f"const double *{self.field(sample.name)}; /* {plain(size)} values */"
            if isinstance(size, Name):
                yield f"size_t {self.field(size.id)};"
        for name, each in self.inputs.items():
            if not each.span:
                yield f"{'size_t' if name in self.plan.counts else 'double'} {self.field(name)};"

    def fail_unless(self, test: str, text: str) -> str:
        self.failures.append(text)
        return f"if (!({test}))\n    return {len(self.failures)};"

    def loop(self, span: IndexRange, roots: list[Node], statements: list[str]) -> str:
        columns = [self.constant(let.name, self.text(let.value)) for let in columns_for(self.plan.lines, *roots)]
        return self.repeated(span, (*columns, *statements))

    def repeated(self, span: IndexRange, lines: Sequence[str]) -> str:
        index, body = self.local(span.index), indent("\n".join(lines), "    ")
        return f"for (size_t {index} = 0; {index} < {self.count(span.high)}; {index}++) {{\n{body}\n}}"

    def constant(self, name: str, value: str) -> str:
        return f"const double {self.local(name)} = {value};"

    def body(self) -> Iterator[str]:
        yield from (f"out->{field} = NAN;" for field in self.results)
        if not self.inputs:
            yield "(void)in;"
        for span, samples in self.plan.samples.items():
            if span.low != ONE or not (isinstance(span.high, Name) or literal(span.high)):
                raise self.refusal(f"a sample of size {plain(size_of(span))}: let its index run over 1..n")
            listed, fields = (
                ", ".join(each.name for each in samples),
                [f"in->{self.field(each.name)}" for each in samples],
            )
            there = [f"{self.count(span.high)} > 0"] * isinstance(span.high, Name) + fields
            yield self.fail_unless(" && ".join(there), f"there are values of {listed}")
            finite = " && ".join(f"isfinite({field}[{self.local(span.index)}])" for field in fields)
            yield self.loop(span, [], [self.fail_unless(finite, f"every value of {listed} is finite")])
        for name, each in self.inputs.items():
            if not each.span and name not in self.plan.counts:
                yield self.fail_unless(f"isfinite({self.name(name)})", f"{name} is finite")
        yield from self.computation()

    def computation(self) -> Iterator[str]:
        for step in passes_of(self.plan.lines):
            if step.statistics:
                yield ""
                yield from self.gather(step.statistics)
            yield from map(self.line, step.lines)
        yield ""
        values = {field: self.text(output) for field, output in self.results.items()}
        test = "isfinite({})" if self.plan.finite else "!isnan({})"
        yield self.fail_unless(" && ".join(map(test.format, values.values())), "the result is finite")
        yield from self.stored([*values.values()])
        yield "return 0;"

    def stored(self, values: Sequence[str]) -> Iterator[str]:
        return (f"out->{field} = {value};" for field, value in zip(self.results, values, strict=True))

    def line(self, line: Instruction) -> str:
        assert isinstance(line, Let | Check)
        if isinstance(line, Let):
            return self.constant(line.name, self.text(line.value))
        test = self.fail_unless(self.text(line.holds), "rounding leaves 9 digits of " * line.rounding + line.text)
        return self.loop(line.span, [line.holds], [test]) if line.span else test

    def gather(self, statistics: list[Let]) -> Iterator[str]:
        by_span: dict[IndexRange, list[tuple[str, str, Node]]] = {}
        for let in statistics:
            match let.value:
                case Reduction("sum" | "min" | "max" as kind, body, IndexRange() as span):
                    by_span.setdefault(span, []).append((let.name, kind, body))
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
        for span, members in by_span.items():
            updates, ends = [], []
            for name, op, body in members:
                own, term = self.local(name), self.text(body)
                if op == "sum":
                    total = self.local(f"{name}_so_far")
                    yield f"running_sum {total} = {{0.0, 0.0}};"
                    updates.append(f"add_to(&{total}, {term});")
                    ends.append(self.constant(name, f"{total}.sum + {total}.error"))
                else:
                    yield f"double {own} = {'-' * (op == 'max')}HUGE_VAL;"
                    updates.append(f"{own} = {self.functions[op].format(own, term)};")
            yield self.loop(span, [body for *_, body in members], updates)
            yield from ends

    def select(self, name: str, rank: str, body: Node, span: IndexRange) -> str:
        loop = indent(self.loop(span, [body], [f"offer(&{name}, {self.text(body)});"]), "    ")
        return f"selection {name} = selecting({rank});\ndo {{\n{loop}\n}} while (narrowed(&{name}));"
