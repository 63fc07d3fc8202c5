"""The stages of a plate model as one C99 file. The caller passes every array, so it allocates nothing."""

from collections.abc import Iterator, Sequence

from symbayes.codegen.c.function import KEYWORDS, RESERVED, CFunction
from symbayes.codegen.c.unit import Unit, block, member
from symbayes.codegen.plates import PlateJob
from symbayes.derivation.stages import Ordinary, Rows, Stage
from symbayes.numeric.naming import Namer, Spelling, identifier
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Indexed, IndexRange, Mul, Name, Neg, Node, Num


def unit_of(job: PlateJob, name: str | None) -> tuple[Unit, list[str]]:
    """With the lines of the comment at its top."""
    job.require_closed_form("C")
    file = _File(job, unit := Unit(name))
    unit.struct(
        unit.input, [*file.inputs()], "Arrays are row by row. Labels are the whole numbers that the model gives."
    )
    unit.struct(unit.result, [*file.outputs()], "Every pointer must have room for its values, the working arrays too.")
    parameters = f"(const {unit.input} *in, {unit.result} *out)"
    unit.function(f"static int stages{parameters}", [*file.computation(), f"return {unit.ok};"])
    body = [
        "const int status = stages(in, out);",
        block(f"if (status != {unit.ok})", file.clearing()),
        "return status;",
    ]
    about = f"Returns {unit.ok}. Otherwise it sets every result to NaN, and returns the status of what failed.\n"
    unit.function(f"int {unit.estimate}{parameters}", body, f"{about}Each group takes its own pass over the data.")
    return unit, job.description()


class _File:
    def __init__(self, job: PlateJob, unit: Unit) -> None:
        self.job, self.code, self.model, self.unit = job, job.code, job.code.model, unit
        self.axes = {**self.model.axes, **self.code.made}
        self.field = Spelling(KEYWORDS, self.code.required)
        self.letter, self.functions = Spelling((*RESERVED, "status", "stages")), Namer(())
        for name in (*self.code.required, *self.code.made):
            if any(isinstance(axis.high, Indexed) for axis in self.axes.get(name, ())):
                raise Inexpressible(
                    f"C cannot take the unequal rows of {name}. Give each value a label, as in mu[g[i]]."
                )

    def whole(self, formula: Node) -> str:
        """An index, or the end of a range."""
        match formula:
            case Num(number) if number.denominator == 1:
                return str(number)
            case Name(name) if name in self.job.fixed:
                return f"{self.job.fixed[name]:.0f}"
            case Name(name) if name not in (*self.code.required, *self.code.made, *self.model.sizes):
                return self.letter(name)
            case Name() | Indexed():
                return f"(ptrdiff_t){self.stored(formula)}"
            case Neg(operand):
                return f"(-{self.whole(operand)})"
            case Add() | Mul():
                return f"({(' + ' if isinstance(formula, Add) else ' * ').join(map(self.whole, formula.children()))})"
        raise Inexpressible(f"C cannot take {plain(formula)} as an index.")

    def length(self, axis: IndexRange) -> str:
        high = self.whole(axis.high)
        return high if plain(axis.low) == "1" else f"({high} - {self.whole(axis.low)} + 1)"

    def stored(self, formula: Node) -> str:
        match formula:
            case Add((Indexed() as datum, Neg(Indexed() as origin))):
                return f"({self.stored(datum)} - {self.stored(origin)})"
        name = formula.base if isinstance(formula, Indexed) else plain(formula) if isinstance(formula, Name) else ""
        if name in self.job.fixed:
            return f"({self.job.fixed[name]!r})"
        if name not in (*self.code.required, *self.code.made, *self.model.sizes):
            return self.whole(formula)
        return self.element(name, formula.indices if isinstance(formula, Indexed) else ())

    def element(self, name: str, indices: Sequence[Node]) -> str:
        place = ""
        for at, axis in zip(indices, self.axes.get(name, ()), strict=True):
            if isinstance(at, Num) and (at.value < 0 or at != axis.low):
                raise Inexpressible(f"C cannot take the single element {at.value} of {name}. Export it to numpy.")
            place = f"({place}) * {self.length(axis)} + " * bool(place) + self.whole(at)
            place += f" - {self.whole(axis.low)}" * (plain(axis.low) != "0")
        return f"{'out' if name in self.code.made else 'in'}->{self.field(name)}" + f"[{place}]" * bool(place)

    def loops(self, spans: Sequence[IndexRange], lines: Sequence[str]) -> str:
        for span in reversed(spans):
            at = self.whole(Name(span.index))
            lines = [
                block(f"for (ptrdiff_t {at} = {self.whole(span.low)}; {at} <= {self.whole(span.high)}; {at}++)", lines)
            ]
        return "\n".join(lines)

    def over(self, rows: Rows, lines: Sequence[str]) -> str:
        tests = " && ".join(f"{self.whole(label)} == {self.whole(Name(letter))}" for label, letter in rows.labels)
        return self.loops(rows.spans, [block(f"if ({tests})", lines)] if tests else lines)

    def _sized(self, name: str) -> str:
        return " by ".join(f"{plain(axis.low)}..{plain(axis.high)}" for axis in self.axes[name])

    def inputs(self) -> Iterator[str]:
        for name in (each for each in self.code.required if each not in self.job.fixed):
            own = self.field(name)
            yield member(f"const double *{own};", self._sized(name)) if name in self.axes else f"double {own};"
        yield from (f"size_t {self.field(name)};" for name in self.code.sizes if name not in self.job.fixed)

    def outputs(self) -> Iterator[str]:
        results = {array: name for name, array in self.job.outputs.items()}
        for name in dict.fromkeys((*results, *self.code.made)):
            about = ", ".join(filter(None, (results.get(name, "working"), self._sized(name))))
            yield member(f"double {'*' * bool(self.axes[name])}{self.field(name)};", about)

    def _each(self, name: str, outer: Sequence[IndexRange] = ()) -> tuple[Sequence[IndexRange], str]:
        """Loops over a whole array, with other letters than the `outer` ones, and its element in them."""
        letters = Namer((*self.code.required, *self.code.made, *self.model.sizes, *(each.index for each in outer)))
        spans = [
            IndexRange(letters.fresh(each.index, any_case=False), each.low, each.high)
            for each in self.axes.get(name, ())
        ]
        return spans, self.element(name, [Name(span.index) for span in spans])

    def clearing(self) -> Iterator[str]:
        for name in dict.fromkeys(self.job.outputs.values()):
            spans, cell = self._each(name)
            loops = self.loops(spans, [f"{cell} = NAN;"])
            yield block(f"if (out->{self.field(name)})", [loops]) if spans else loops

    def computation(self) -> Iterator[str]:
        for name in (each for each in (*self.code.required, *self.code.made) if self.axes.get(each)):
            there = [f"{'out' if name in self.code.made else 'in'}->{self.field(name)}"]
            there += (f"{self.length(axis)} > 0" for axis in self.axes[name])
            yield self.unit.no_data_if(f"!({' && '.join(there)})")
        for name in (each for each in self.code.required if each not in self.job.fixed):
            spans, cell = self._each(name)
            test, code, text = f"isfinite({cell})", "not finite", f"{name} is NaN or infinite"
            if span := self.code.labels.get(name):
                test = (
                    f"{cell} >= {self.whole(span.low)} && {cell} <= {self.whole(span.high)} && {cell} == floor({cell})"
                )
                code, text = "out of range", f"the model needs every {name} in {plain(span.low)}..{plain(span.high)}"
            yield self.loops(spans, [self.unit.fail_unless(test, f"{name} {code}", text)])
        for stage in self.code.stages:
            yield ""
            yield from self._stage(stage)

    def _stage(self, stage: Stage) -> Iterator[str]:
        letters = [Name(axis.index) for axis in stage.axes]
        if stage.folds:
            (op, name), total = stage.folds, self.element(stage.outputs[0], letters)
            spans, _ = self._each(name, stage.axes)
            cell = self.element(name, [*letters, *(Name(each.index) for each in spans[len(letters) :])])
            start, update = (
                ("0.0", f"{total} + {cell}")
                if op == "sum"
                else (f"{'-' * (op == 'max')}HUGE_VAL", f"f{op}({total}, {cell})")
            )
            yield self.loops(
                stage.axes, [f"{total} = {start};", self.loops(spans[len(letters) :], [f"{total} = {update};"])]
            )
        elif stage.ordinary is None:
            (rows,), labels = stage.rows, {letter: label for label, letter in stage.rows[0].labels}
            cell = self.element(stage.outputs[0], [labels.get(each.id, each) for each in letters])
            yield self.loops(stage.axes, [f"{self.element(stage.outputs[0], letters)} = 0.0;"])
            yield self.loops([*(a for a in stage.axes if a.index not in labels), *rows.spans], [f"{cell} += 1.0;"])
        else:
            wish = f"compute_{identifier(stage.outputs[0])}" if stage.outputs else "check_assumptions"
            self._define(stage, stage.ordinary, function := self.functions.fresh(wish))
            call = f"{function}({', '.join(('in', 'out', *map(self.whole, letters)))})"
            lines = [self.unit.pass_on(call)]
            yield self.loops(stage.axes, lines) if letters else block("", lines)

    def _define(self, stage: Stage, ordinary: Ordinary, function: str) -> None:
        letters = [self.whole(Name(axis.index)) for axis in stage.axes]
        lines, group = list[str](), _Group(self, stage, ordinary)
        if ordinary is stage.ordinary:
            sizes = [*group.counters.values()]
            for rows, size in group.counters.items():
                if rows.labels or rows.spans[1:] or not rows.spans:
                    lines += (f"size_t {size} = 0;", self.over(rows, [f"{size}++;"]))
                else:
                    lines.append(f"const ptrdiff_t {size} = {self.length(rows.spans[0])};")
            if stage.if_empty:
                self._define(stage, stage.if_empty, f"{function}_empty")
                empty = " && ".join(f"{size} == 0" for size in sizes)
                lines.append(f"if ({empty})\n    return {function}_empty({', '.join(('in', 'out', *letters))});")
            if sizes:
                is_empty = " || ".join(f"{size} <= 0" for size in sizes)
                lines.append(self.unit.fail_if(is_empty, "empty group", "a group has no rows"))
        lines += group.computation()
        parameters = ", ".join(
            (f"const {self.unit.input} *in", f"{self.unit.result} *out", *(f"ptrdiff_t {e}" for e in letters))
        )
        self.unit.function(f"static int {function}({parameters})", lines)


class _Group(CFunction):
    """An ordinary problem, which reads its group's values where they lie in the model's arrays."""

    def __init__(self, file: _File, stage: Stage, ordinary: Ordinary) -> None:
        super().__init__(file.job.plan(ordinary, stage.outputs), file.unit)
        self.file, self.stage = file, stage
        spans = (*stage.axes, *(span for rows in stage.rows for span in rows.spans))
        self.local = Spelling((*RESERVED, *(file.letter(span.index) for span in spans)))
        self.counters = {rows: self.local(f"rows {k}" if k > 1 else "rows ") for k, rows in enumerate(stage.rows, 1)}
        samples = ordinary.problem.scope.samples
        self.rows = {samples[name].high: own for name, (_, own) in stage.inputs.items() if own and name in samples}

    def name(self, name: str) -> str:
        if Name(name) in self.rows and name not in self.sizes:
            return f"(double){self.count(Name(name))}"
        return self._input(name) if name in self.inputs else self.local(name)

    def _input(self, name: str) -> str:
        text = self.file.stored(own := self.stage.inputs[name][0])
        return text if isinstance(own, Indexed) else f"(double){text}"

    def element(self, node: Indexed) -> str:
        if node.base not in self.inputs:
            return self.local(node.base)
        if plain(node.index) not in self.plan.indices:
            raise self.refusal(plain(node))
        return self._input(node.base)

    def count(self, size: Node) -> str:
        return self.counters[self.rows[size]]

    def repeated(self, span: IndexRange, lines: Sequence[str]) -> str:
        return self.file.over(self.rows[span.high], lines)

    def stored(self, values: Sequence[str]) -> Iterator[str]:
        letters = [Name(axis.index) for axis in self.stage.axes]
        for name, value in zip(self.stage.outputs, values, strict=False):
            yield f"{self.file.element(name, letters)} = {value};"
