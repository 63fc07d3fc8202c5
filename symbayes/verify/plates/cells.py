"""A plate model written out at given sizes. Each element becomes a cell: a plain name, such as `x[2, 1]`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.plates.indices import put
from symbayes.model.plates.model import PlateLaw, PlateModel
from symbayes.syntax.evaluation import Environment, Unbound, Undefined, Unevaluable, Value, value
from symbayes.syntax.tree import (
    Alias,
    Call,
    Choice,
    Indexed,
    IndexRange,
    Keyword,
    Logic,
    Name,
    Node,
    Reduction,
    add,
    equal,
    multiply,
    node,
)
from symbayes.syntax.walk import names, substitute
from symbayes.verify.findings import unless_undefined
from symbayes.verify.meanings import renewed

Place: TypeAlias = dict[str, Fraction]  # a value for each of some indices
NEW = "_new"


def cell(base: str, place: Iterable[Fraction | int]) -> str:
    inside = ", ".join(map(str, place))
    return f"{base}[{inside}]" if inside else base


def base_of(name: str) -> str:
    return name.partition("[")[0]


def index_ranges(model: PlateModel, *formulas: Node) -> dict[str, IndexRange]:
    """What each letter runs over where no element says, as k in `1(g[i] = k)`. The `formulas` have the first say."""
    spans = (
        *(span for law in model.laws for span in law.spans),
        *(axis for axes in model.axes.values() for axis in axes),
        *(span for each in reversed(formulas) for span in model.free_ranges(each)),
    )
    return {span.index: span for span in spans}


class Cells:
    """`known` has the sizes, and each label that is not left to chance."""

    def __init__(self, model: PlateModel, known: Mapping[str, Value], letters: Mapping[str, IndexRange]) -> None:
        self.model, self.letters, self.env = model, letters, Environment(known)

    def places(self, spans: Sequence[IndexRange], outer: Place) -> Iterator[Place]:
        if not spans:
            yield outer
            return
        low, high = (int(self._number(end, outer)) for end in spans[0].children())
        for k in range(low, high + 1):
            yield from self.places(spans[1:], {**outer, spans[0].index: Fraction(k)})

    def of(self, name: str) -> list[str]:
        return [cell(name, place.values()) for place in self.places(self.model.axes.get(name, ()), {})]

    def written(self, formula: Node, place: Place) -> Node:
        """Raises Undefined for an element that does not exist."""
        match formula:
            case Name(name) if name in place:
                return node(place[name])
            case Alias(_, meaning):
                return self.written(meaning, place)
            case Indexed(base, _, False) if base in self.model.axes:
                return self._element(base, (), formula.indices, place)
            case Reduction(op, body, IndexRange() as span) if op != "integral":
                return _gathered(op, [self.written(body, each) for each in self.places((span,), place)])
        return formula.map(lambda child: self.written(child, place))

    def free_places(self, fact: Node) -> Iterator[Place]:
        """The values of its free indices."""
        own = {span.index: span for span in self.model.free_ranges(fact)}
        loose = [self.letters[name] for name in names(fact, *own.values()) if name in self.letters and name not in own]
        spans = sorted((*dict.fromkeys(loose), *own.values()), key=lambda span: isinstance(span.high, Indexed))
        return self.places(spans, {})

    def instances(self, fact: Node) -> Iterator[Node]:
        """One for each value of its free indices, at which its elements exist."""
        for place in self.free_places(fact):
            with unless_undefined():
                yield self.written(fact, place)

    def laws(self, new: Iterable[str] = ()) -> Iterator[Law]:
        """With those of the `new` observations, such as `x_new`, and of what these rest on."""
        for law in self.model.laws:
            yield from (self.law(law, place) for place in self.places(law.spans, {}))
        waiting = [name for name in new if name.endswith(NEW)]
        for name in waiting:
            if (old := self.model.law_of(name.removesuffix(NEW))) and len(old.spans) == 1:
                yield (found := self.law(_renewed(old), {}))
                waiting += [each for each in names(found.written) if each.endswith(NEW) and each not in waiting]

    def gathered(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """With the cells of each array in one dict, as an Environment holds it."""
        found = {name: each for name, each in values.items() if base_of(name) == name}
        for name, axes in self.model.axes.items():
            places = (tuple(place.values()) for place in self.places(axes, {}))
            if array := {place: values[each] for place in places if (each := cell(name, place)) in values}:
                found[name] = array
        return found

    def law(self, law: PlateLaw, place: Place) -> Law:
        written, variables, shift = law.written, [law.variable], 0
        if vector := law.vector:
            span = vector.span
            assert isinstance(span, IndexRange)
            entries = [{span.index: node(each[span.index])} for each in self.places((span,), place)]
            written = Call(written.name, (*written.args[:-1], *(put(vector.body, each) for each in entries)))
            if written.name != "Categorical":
                variables = [put(law.variable, each) for each in entries]
            else:  # whose values are otherwise counted from 1
                shift = 1 - int(self._number(span.low, place))
        built = build_law(
            written.map(lambda arg: self.written(arg, place)), tuple(self.written(each, place) for each in variables)
        )
        if shift:
            built = built.map(partial(substitute, replacements={built.variable: built.variable + shift}))
        clauses = (each.map(lambda part: self.written(part, place)) for each in law.statement.given)
        return replace(built, clauses=tuple(each for each in clauses if isinstance(each, Keyword)))

    def _number(self, formula: Node, place: Place) -> Fraction:
        found: Fraction = value(self.written(formula, place), self.env)
        return found

    def _element(self, base: str, before: tuple[Fraction, ...], rest: tuple[Node, ...], place: Place) -> Node:
        """A label that is left to chance chooses among all the elements."""
        if not rest:
            return Name(cell(base, before))
        axes = self.model.axes[base]
        outer = {axis.index: k for axis, k in zip(axes, before, strict=False)}
        low, high = (int(self._number(end, outer)) for end in axes[len(before)].children())
        try:
            chosen = value(index := self.written(rest[0], place), self.env)
        except Unbound:
            found = self._element(base, (*before, Fraction(high)), rest[1:], place)
            for k in range(low, high):
                found = Choice(self._element(base, (*before, Fraction(k)), rest[1:], place), equal(index, k), found)
            return found
        if chosen % 1 or not low <= chosen <= high:
            raise Undefined("an index outside the array")
        return self._element(base, (*before, chosen), rest[1:], place)


def _gathered(op: str, terms: list[Node]) -> Node:
    if op in ("all", "any"):
        return Logic("and" if op == "all" else "or", tuple(terms))
    if op in ("sum", "mean"):
        return add(terms) / (len(terms) if op == "mean" else 1)
    if op not in ("prod", "min", "max"):
        raise Unevaluable(f"a {op} over several indices")
    return multiply(terms) if op == "prod" else Call(op, tuple(terms))


def _renewed(law: PlateLaw) -> PlateLaw:
    """With `x_new` for each `x[i]`."""
    found = law.map(partial(renewed, variable=Indexed(law.name, index := Name(law.spans[0].index))))
    if index.id in names(*found.formulas):
        raise Unevaluable("a new observation in a chain")
    return found


def own_support(law: Law, other: str) -> list[Node]:
    """What the law says of its values whatever its arguments are, said of another cell."""
    facts = (fact for fact in (*law.support, *law.wholeness) if names(fact) == law.names)
    return [substitute(fact, {Name(law.names[0]): Name(other)}) for fact in facts]


def parents_in(model: PlateModel) -> set[str]:
    """The names on which the law of another rests."""
    return {*(name for law in model.laws for name in law.arguments), *names(*model.likelihoods)}
