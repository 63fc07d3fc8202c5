"""A stream as Python: for each span a record, the tally of a batch and the merge; then the class that holds them."""

from collections.abc import Iterator
from dataclasses import replace

from symbayes.numeric.compacting import roots_of
from symbayes.numeric.layout import laid_out
from symbayes.numeric.naming import identifier
from symbayes.numeric.numpy_code import NumpyCode, function_source, indented
from symbayes.numeric.plan import Input, Plan, Stream, Tally
from symbayes.numeric.streams.merging import SIDES
from symbayes.syntax.walk import names


class _MergeCode(NumpyCode):
    def name(self, name: str) -> str:
        side, _, field = name.partition(".")
        return f"{side}.{super().name(field)}" if field else super().name(name)


class TallyCode:
    """`parts` define the record `kind`, and the functions `tallied` and `merged` that give one."""

    def __init__(self, tally: Tally, constants: Plan, is_alone: bool, checks: str = "_Checks") -> None:
        self.tally, ending = tally, "" if is_alone else f"_{identifier(tally.batch.inputs[0].name)}"
        self.kind, self.variable = f"_Tally{ending}", f"tally{ending}"
        self.tallied, self.merged = f"_tallied{ending}", f"_merged{ending}"
        used = names(*roots_of(tally.batch.lines))
        self.columns = tally.batch.inputs
        self.constants = [each for each in constants.inputs if each.name in used]
        self.batch = NumpyCode(replace(tally.batch, inputs=(*self.columns, *self.constants)), self.tallied, checks)

    @property
    def parts(self) -> Iterator[str]:
        merge, listed = _MergeCode(self.tally.merge), ", ".join(each.name for each in self.columns)
        fields = (f"{merge.name(name)}: Floats  # {about}" for name, about in self.tally.fields.items())
        lines = "\n".join((f'"""The running statistics of {listed}."""\n', *fields))
        yield f"class {self.kind}(NamedTuple):\n{indented(lines)}"
        yield self.batch.definition(
            self.kind, self.kind, "Checks a batch of rows, and gives its statistics.", axis=False
        )
        left, right = (f"{side}.{merge.name(next(iter(self.tally.fields)))}" for side in SIDES)
        head = f"def {self.merged}(left: {self.kind}, right: {self.kind}) -> {self.kind}:"
        opening = [f"if not {left} or not {right}:", f"    return left if {left} else right"]
        yield merge.function_of(head, opening, self.kind, "The statistics of the rows of both.")


def constants_in(result: Plan, tallies: list[TallyCode]) -> list[Input]:
    used = set(names(*roots_of(result.lines), *result.outputs.values()))
    used.difference_update(*(each.tally.fields for each in tallies))
    return [each for each in result.inputs if each.name in used]


def result_source(plan: Plan, tallies: list[TallyCode], wrapper: str, checks: str = "_Checks") -> str:
    """A function of each tally, and then of the constants that it uses."""
    code, used = NumpyCode(plan, "_result", checks), names(*roots_of(plan.lines), *plan.outputs.values())
    parameters = [f"{code.name(f'#{each.variable}')}: {each.kind}" for each in tallies]
    parameters += (f"{code.name(each.name)}: Floats" for each in constants_in(plan, tallies))
    opening = [f"{code.check} = {code.checks}()"]
    for each in (each for each in tallies if each.tally.fields.keys() & used):
        fields = [code.name(name) if name in used else "_" for name in each.tally.fields]
        opening.append(f"{', '.join(fields) if fields[1:] else f'({fields[0]},)'} = {code.name(f'#{each.variable}')}")
    return code.function_of(f"def _result({', '.join(parameters)}) -> Estimate:", opening, wrapper, "")


def accumulator_source(stream: Stream) -> list[str]:
    """The class `Accumulator`, and what it calls."""
    tallies = [TallyCode(each, stream.constants, len(stream.tallies) == 1) for each in stream.tallies]
    methods = (_constructor(stream, tallies), _update(tallies), _merge(stream, tallies), _result(stream, tallies))
    about = '"""Gives what `estimate` would, from rows that come in batches and in any order. It keeps no rows."""'
    return [
        laid_out("class Accumulator:\n" + indented("\n\n".join((about, *methods)))),
        *(part for each in tallies for part in each.parts),
        result_source(stream.result, tallies, "Estimate"),
    ]


def _constructor(stream: Stream, tallies: list[TallyCode]) -> str:
    code, inputs = NumpyCode(stream.constants), stream.constants.inputs
    lines = [*code.arguments(()), *code.body(stream.constants.lines)] if inputs else []
    lines += (f"self.known_{code.name(each.name)} = {code.name(each.name)}" for each in inputs)
    lines += (f"self._{each.variable} = {each.kind}(*np.zeros({len(each.tally.fields)}))" for each in tallies)
    parameters = ", ".join(("self", *["*"] * bool(inputs), *map(code.parameter, inputs)))
    return function_source(f"def __init__({parameters}) -> None:", lines, "")


def _update(tallies: list[TallyCode]) -> str:
    """Every batch is checked before any is added, so a refusal changes nothing."""
    parameters, lines = list[str](), list[str]()
    for each in tallies:
        name = each.batch.name
        needed = [name(column.name) for column in each.columns if not column.optional]
        parameters += (
            f"{name(e.name)}: ArrayLike{' | None = None' if e.optional else ' = ()' * bool(tallies[1:])}"
            for e in each.columns
        )
        given = [
            f"{own}=np.atleast_1d({own})" if own in needed else f"{own}={own}"
            for own in (name(e.name) for e in each.columns)
        ]
        given += (f"{name(constant.name)}=self.known_{name(constant.name)}" for constant in each.constants)
        has_rows = " or ".join(f"np.size({own})" for own in needed) or f"{name(each.columns[0].name)} is not None"
        merged = f"{each.merged}(self._{each.variable}, {each.tallied}({', '.join(given)}))"
        if tallies[1:]:
            lines += (
                f"_{each.variable} = self._{each.variable}",
                f"if {has_rows}:",
                f"    _{each.variable} = {merged}",
            )
        else:
            lines += (f"if {has_rows}:", f"    self._{each.variable} = {merged}")
    if tallies[1:]:
        lines.append(" = ".join(", ".join(f"{owner}_{each.variable}" for each in tallies) for owner in ("self.", "")))
    about = "Adds one row or a batch of rows. Bad data raise ValueError, and then nothing is added."
    return function_source(f"def update(self, *, {', '.join(parameters)}) -> Self:", [*lines, "return self"], about)


def _merge(stream: Stream, tallies: list[TallyCode]) -> str:
    constants = [*map(NumpyCode(stream.constants).name, (each.name for each in stream.constants.inputs))]
    lines = []
    if constants:
        lines.append(f"if {' or '.join(f'self.known_{name} != other.known_{name}' for name in constants)}:")
        lines.append(f'    raise ValueError("accumulators merge only if they agree on {" and ".join(constants)}")')
    lines.append(f"both = type(self)({', '.join(f'{name}=self.known_{name}' for name in constants)})")
    lines += (
        f"both._{each.variable} = {each.merged}(self._{each.variable}, other._{each.variable})" for each in tallies
    )
    about = "A new accumulator with the rows of both, which are left as they are."
    return function_source("def merge(self, other: Self) -> Self:", [*lines, "return both"], about)


def _result(stream: Stream, tallies: list[TallyCode]) -> str:
    name = NumpyCode(stream.constants).name
    given = [f"self._{each.variable}" for each in tallies]
    given += (f"self.known_{name(each.name)}" for each in constants_in(stream.result, tallies))
    about = "The results on the rows so far. It raises ValueError if there are none."
    return function_source("def result(self) -> Estimate:", [f"return _result({', '.join(given)})"], about)
