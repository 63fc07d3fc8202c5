"""A stream's plans as a struct and its four operations: init, update, merge and result."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from symbayes.codegen.c.function import KEYWORDS, RESERVED, CFunction
from symbayes.codegen.c.unit import Unit, block, member
from symbayes.numeric.naming import Spelling
from symbayes.numeric.plan import Let, Plan, Stream, Tally
from symbayes.syntax.tree import ZERO, Add, Name, add


def add_accumulator(unit: Unit, stream: Stream) -> None:
    _Accumulator(unit, stream).add()


def _added(tally: Tally) -> dict[str, Add]:
    """The fields that only grow by addition, where small terms would be lost in a long stream. A count loses none."""
    sums = {let.name: let.value for let in tally.merge.lets if isinstance(let.value, Add)}
    return {
        name: sums[name] for name in [*tally.fields][1:] if name in sums and Name(f"left.{name}") in sums[name].terms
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
            unit.function(signature, self.absorb(tally), "Adds the rows of `right` to those of `acc`.")
        self.operation("init", self.stream.constants, self.init, "Starts with no rows.")
        for tally in self.stream.tallies:
            about = "Adds one row. A row that is refused changes nothing."
            self.operation(f"update{self.suffix(tally)}", tally.row, partial(self.update, tally=tally), about)
        about = "Adds the rows of `other`, as if `acc` had been given them too."
        unit.function(f"int {self.type}_merge({own}, const {self.type} *other)", self.merge(), about)
        every = [*self.constants, *(name for tally in self.stream.tallies for name in tally.fields)]
        result = CFunction(self.stream.result, unit, self.places("acc", every))
        result.sums = {name for tally in self.stream.tallies for name in _added(tally)}
        signature = f"int {self.type}_result(const {own}, {unit.result} *out)"
        about = f"As {unit.estimate}, on the rows so far."
        unit.function(signature, (*result.cleared(), *self.rechecked(), *result.computation()), about)

    def operation(self, word: str, plan: Plan, rest: Callable[[CFunction], Iterator[str]], about: str) -> None:
        """One whose parameters are the plan's inputs."""
        spelling = Spelling(RESERVED)
        parameters = {each.name: spelling(each.name) for each in plan.inputs}
        code = CFunction(plan, self.unit, parameters | self.places("acc", [*set(self.constants) - set(parameters)]))
        listed = ", ".join((f"{self.type} *acc", *(f"double {each}" for each in parameters.values())))
        self.unit.function(f"int {self.type}_{word}({listed})", (*rest(code), f"return {self.unit.ok};"), about)

    def tests(self, code: CFunction) -> Iterator[str]:
        yield from (code.finite(name, code.name(name)) for name in code.inputs)
        yield from code.steps()

    def rechecked(self) -> Iterator[str]:
        """A caller may have passed over what init said."""
        return self.tests(CFunction(self.stream.constants, self.unit, self.places("acc", self.constants)))

    def filled(self, values: Mapping[str, str]) -> str:
        return "{" + (", ".join(f".{self.field(name)} = {text}" for name, text in values.items()) or "0") + "}"

    def init(self, code: CFunction) -> Iterator[str]:
        yield f"*acc = ({self.type}){self.filled({name: code.name(name) for name in self.constants})};"
        yield from self.tests(code)

    def update(self, code: CFunction, tally: Tally) -> Iterator[str]:
        yield from self.tests(code)
        values = {name: code.text(value) for name, value in tally.row.outputs.items() if value != ZERO}
        yield f"const {self.type} row = {self.filled(values)};"
        yield f"absorb{self.suffix(tally)}(acc, &row);"

    def merge(self) -> Iterator[str]:
        if self.constants:
            same = " && ".join(f"acc->{self.field(name)} == other->{self.field(name)}" for name in self.constants)
            yield self.unit.fail_unless(
                same, "constants differ", f"the accumulators differ in {', '.join(self.constants)}"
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
        for line in tally.merge.lines:
            if isinstance(line, Let) and line.name in added:
                own = Name(f"left.{line.name}")
                more, rest = (
                    code.text(add(term for term in added[line.name].terms if term != own)),
                    self.rest(line.name),
                )
                yield code.constant(line.name, f"carried({code.text(own)}, {more} + right->{rest}, &acc->{rest})")
            else:
                yield from code.line(line)
        yield from (f"acc->{self.field(name)} = {code.text(value)};" for name, value in tally.merge.outputs.items())
