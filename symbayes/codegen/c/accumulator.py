"""A stream's plans as a struct and its four operations: init, update, merge and result."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from symbayes.codegen.c.function import KEYWORDS, RESERVED, CFunction
from symbayes.codegen.c.unit import Unit, block, member
from symbayes.codegen.checks import with_joined_bounds
from symbayes.codegen.ranges import ROWS, Ranges
from symbayes.numeric.naming import Spelling
from symbayes.numeric.plan import Plan, Stream, Tally
from symbayes.syntax.tree import ZERO, Add, Indexed, Name, Reduction, add
from symbayes.syntax.walk import names

_LONGEST_TERM = 40  # characters, beyond which it has a line of its own


def add_accumulator(unit: Unit, stream: Stream) -> None:
    _Accumulator(unit, stream).add()


def _ranges_of(tally: Tally) -> Ranges:
    """Of the fields, once there is a row."""
    batch = with_joined_bounds(tally.batch)
    values = {let.name: let.value for let in batch.lets if isinstance(let.value, Reduction)}
    ranges = Ranges(values.get)
    ranges.narrow(Name(next(iter(tally.fields))), ROWS)
    for each in batch.inputs:
        ranges.assume_finite(Indexed(each.name, Name(each.span.index)) if each.span else Name(each.name))
    for check in batch.checks:
        ranges.assume(check.holds)
    return ranges


def _added(tally: Tally) -> dict[str, Add]:
    """The fields that only grow by addition, where small terms would be lost in a long stream. A count loses none."""
    sums = {let.name: let.value for let in tally.merge.lets if isinstance(let.value, Add)}
    ranges, totals = _ranges_of(tally), (let for let in tally.batch.lets if isinstance(let.value, Reduction))
    counts = [next(iter(tally.fields)), *(let.name for let in totals if ranges.is_flag(let.value.body))]  # type: ignore[attr-defined]
    return {
        name: sums[name]
        for name in tally.fields
        if name in sums and name not in counts and Name(f"left.{name}") in sums[name].terms
    }


class _Accumulator:
    def __init__(self, unit: Unit, stream: Stream) -> None:
        self.unit, self.stream, self.type = unit, stream, unit.public("accumulator")
        self.constants = [each.name for each in stream.constants.inputs]
        self.field = Spelling(KEYWORDS, (*self.constants, *(name for each in stream.tallies for name in each.fields)))

    def rest(self, name: str) -> str:
        return self.field(f"{name}_rest")

    def places(self, owner: str, names: list[str], prefix: str = "") -> dict[str, str]:
        return {prefix + name: f"{owner}->{self.field(name)}" for name in names}

    def suffix(self, tally: Tally) -> str:
        """Tells the samples of one span from those of another."""
        return f"_{self.field(tally.row.inputs[0].name)}" * bool(self.stream.tallies[1:])

    def members(self) -> Iterator[str]:
        yield from (f"double {self.field(name)};" for name in self.constants)
        for tally in self.stream.tallies:
            for name, about in tally.fields.items():
                yield member(f"double {self.field(name)};", about)
                if name in _added(tally):
                    yield member(f"double {self.rest(name)};", f"what rounding left out of {self.field(name)}")

    def add(self) -> None:
        unit, own = self.unit, f"{self.type} *acc"
        unit.struct(self.type, [*self.members()], "Takes the rows one at a time, in fixed memory. It can be copied.")
        for tally in self.stream.tallies:
            signature = f"static void absorb{self.suffix(tally)}({own}, const {self.type} *right)"
            method = ", by the pairwise update of Chan, Golub and LeVeque" * any(
                let.name.startswith("gap_") for let in tally.merge.lets
            )
            unit.function(signature, self.absorb(tally), f"Adds the rows of `right` to those of `acc`{method}.")
        self.operation("init", self.stream.constants, self.init, "Starts with no rows.")
        for tally in self.stream.tallies:
            about = "Adds one row. A row that is refused changes nothing."
            self.operation(f"update{self.suffix(tally)}", tally.row, partial(self.update, tally=tally), about)
        about = "Adds the rows of `other`, as if `acc` had been given them too."
        unit.function(f"int {self.type}_merge({own}, const {self.type} *other)", self.merge(), about)
        every = [*self.constants, *(name for tally in self.stream.tallies for name in tally.fields)]
        result = CFunction(self.stream.result, unit, self.places("acc", every))
        result.sums = {name for tally in self.stream.tallies for name in _added(tally)}
        for tally in self.stream.tallies:
            ranges = _ranges_of(tally)
            for field in map(Name, tally.fields):
                result.ranges.narrow(field, ranges.of(field))
        signature = f"int {self.type}_result(const {own}, {unit.result} *out)"
        about = f"As {unit.estimate}, on the rows so far."
        unit.function(signature, (*result.cleared(), *self.rechecked(result), *result.computation()), about)

    def operation(self, word: str, plan: Plan, rest: Callable[[CFunction], Iterator[str]], about: str) -> None:
        """One whose parameters are the plan's inputs."""
        spelling = Spelling(RESERVED)
        parameters = {each.name: spelling(each.name) for each in plan.inputs}
        code = CFunction(plan, self.unit, parameters | self.places("acc", [*set(self.constants) - set(parameters)]))
        listed = ", ".join((f"{self.type} *acc", *(f"double {each}" for each in parameters.values())))
        self.unit.function(f"int {self.type}_{word}({listed})", (*rest(code), f"return {self.unit.ok};"), about)

    def tests(self, code: CFunction) -> Iterator[str]:
        yield from (code.finite(name, Name(name)) for name in code.inputs)
        yield from code.steps()

    def rechecked(self, result: CFunction) -> Iterator[str]:
        """A caller may have passed over what init said."""
        code = CFunction(self.stream.constants, self.unit, self.places("acc", self.constants))
        yield from self.tests(code)
        for constant in map(Name, self.constants):
            result.ranges.narrow(constant, code.ranges.of(constant))

    def filled(self, values: Mapping[str, str]) -> str:
        return "{" + (", ".join(f".{self.field(name)} = {text}" for name, text in values.items()) or "0") + "}"

    def init(self, code: CFunction) -> Iterator[str]:
        yield f"*acc = ({self.type}){self.filled({name: code.name(name) for name in self.constants})};"
        yield from self.tests(code)

    def update(self, code: CFunction, tally: Tally) -> Iterator[str]:
        yield code.row_tests({name: Name(name) for name in code.inputs}, code.plan.checks)
        yield from code.steps()
        values = {name: code.text(value) for name, value in tally.row.outputs.items() if value != ZERO}
        yield f"const {self.type} row = {self.filled(values)};"
        yield f"absorb{self.suffix(tally)}(acc, &row);"

    def merge(self) -> Iterator[str]:
        if self.constants:
            differ = " || ".join(f"acc->{self.field(name)} != other->{self.field(name)}" for name in self.constants)
            yield self.unit.fail_if(
                differ, "constants differ", f"the accumulators differ in {', '.join(self.constants)}"
            )
        yield f"const {self.type} right = *other; /* which may be `acc` itself */"
        yield from (f"absorb{self.suffix(tally)}(acc, &right);" for tally in self.stream.tallies)
        yield f"return {self.unit.ok};"

    def absorb(self, tally: Tally) -> Iterator[str]:
        fields, added = [*tally.fields], _added(tally)
        places = self.places("acc", fields, "left.") | self.places("right", fields, "right.")
        code, count = (
            CFunction(tally.merge, self.unit, places | self.places("acc", self.constants)),
            self.field(fields[0]),
        )
        yield f"if (right->{count} == 0)\n    return;"
        members = [*map(self.field, fields), *map(self.rest, added)]
        copies = (
            [f"acc->{each} = right->{each};" for each in members]
            if self.constants or self.suffix(tally)
            else ["*acc = *right;"]
        )
        yield block(f"if (acc->{count} == 0)", [*copies, "return;"])
        lets, stored = [*tally.merge.lets], []
        for place, let in enumerate(lets):
            old, text = Name(f"left.{let.name}"), code.text(let.value)
            if let.name in added:
                more = code.text(add(term for term in added[let.name].terms if term != old))
                if len(more) > _LONGEST_TERM:
                    yield code.constant(f"added_to_{let.name}", more)
                    more = code.local(f"added_to_{let.name}")
                rest = self.rest(let.name)
                text = f"compensated({code.text(old)}, {more} + right->{rest}, &acc->{rest})"
            if let.name in fields and {old.id, let.name}.isdisjoint(names(*(each.value for each in lets[place + 1 :]))):
                yield re.sub(r"^(\S+) = \1 \+ (\S+)$", r"\1 += \2", f"{code.text(old)} = {text}") + ";"
            else:
                yield code.constant(let.name, text)
                stored += [let.name] * (let.name in fields)
        yield from (f"acc->{self.field(name)} = {code.local(name)};" for name in stored)
