"""The assumptions at given sample sizes, with each element `X[2]` as a name of its own: a cell."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from symbayes.model.families.law import Law
from symbayes.proofs.finder.cast import Cast
from symbayes.proofs.finder.program import Infeasible
from symbayes.syntax.evaluation import Environment, Undefined, as_node, holds, value
from symbayes.syntax.reading.resolving import combined
from symbayes.syntax.tree import (
    INFINITY,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import has_operator, names, substitute, walk

_FINITE_SUPPORTS = range(-6, 21)


class Independence(NamedTuple):
    members: tuple[Node, ...]
    given: tuple[Node, ...]


class Unrolled:
    def __init__(self, cast: Cast, base: Environment) -> None:
        self.cast, self.base = cast, base
        self.cells: dict[str, str] = {}  # each cell, and the name that it belongs to
        for name in cast.order:
            if name in cast.random:
                self.cells |= dict.fromkeys(self.cells_of(name), name)
        self.independences: list[Independence] = []
        facts = [each for fact in cast.facts for each in self.instances(fact)]
        facts += [fact for law in cast.laws if law.density is not None for fact in self._finite(law)]
        for structure in cast.structures:
            members = [each for member in structure.members for each in self.instances(member, structure.span)]
            if structure.kind in ("exclusive", "partition"):
                facts += [Logic("not", (Logic("and", pair),)) for pair in combinations(members, 2)]
                facts += [Logic("or", tuple(members))] * (structure.kind == "partition")
                continue
            batches = [tuple(members)] if structure.kind == "independent" else list(combinations(members, 2))
            for given in self.instances(Group("()", structure.given)):
                self.independences += [Independence(batch, tuple(given.children())) for batch in batches]
        facts += [relation(Name(count), "in", Group("{}", (node(0), node(1), node(2)))) for count in cast.counts]
        self.pointwise = [fact for fact in facts if not has_operator(fact)]
        self.averaged = [fact for fact in facts if has_operator(fact)]

    def cells_of(self, name: str) -> list[str]:
        span = self.cast.samples.get(name)
        return [name] if span is None else [f"{name}[{k}]" for k in range(1, int(value(span.high, self.base)) + 1)]

    def cells_in(self, *nodes: Node) -> list[str]:
        return [name for name in names(*nodes) if name in self.cells]

    def instances(self, statement: Node, span: IndexRange | None = None) -> Iterator[Node]:
        for indices in index_values(self.cast, statement, self.base, span):
            yield self._flat(substitute(statement, {Name(index): node(k) for index, k in indices.items()}))

    def _flat(self, part: Node) -> Node:
        match part:
            case Indexed(base, index, ranked) if base in self.cast.random:
                cell = f"{base}[{value(index, self.base)}]"
                if ranked or cell not in self.cells:
                    raise Infeasible
                return Name(cell)
            case Reduction(op, body, IndexRange() as span) if self.cast.is_about_chance(body):
                if op == "integral" or INFINITY in walk(span):
                    raise Undefined("it has no list of terms")
                terms = [self._flat(substitute(body, {Name(span.index): node(k)})) for k in _run(span, self.base)]
                if op == "median" and len(terms) != 1:
                    raise Undefined("a median cannot be written out")
                return combined(op, terms)
        return part.map(self._flat)

    def _finite(self, law: Law) -> Iterator[Node]:
        """A law on a few whole numbers, as facts. No other can be part of a finite world."""
        if not law.discrete or len(law.variables) > 1 or self.cast.is_about_chance(law.written):
            raise Infeasible
        assert law.density is not None
        for instance in self.instances(Group("()", (law.variable, law.density, *law.support))):
            variable, density, *support = instance.children()
            worlds = {k: self.base.given({names(variable)[0]: Fraction(k)}) for k in _FINITE_SUPPORTS}
            masses = {k: value(density, at) for k, at in worlds.items() if all(holds(each, at) for each in support)}
            if not all(isinstance(mass, Fraction) for mass in masses.values()) or sum(masses.values()) != 1:
                raise Infeasible
            yield relation(variable, "in", Group("{}", tuple(map(node, masses))))
            yield from (equal(Operator("P", (equal(variable, k),)), as_node(mass)) for k, mass in masses.items())


def index_values(
    cast: Cast, statement: Node, base: Environment, span: IndexRange | None = None
) -> Iterator[dict[str, Fraction]]:
    """Each choice of the statement's free indices."""
    free = [name for name in names(statement) if name in cast.indices]
    runs = []
    for index in free:
        owners = (each.base for each in walk(statement) if isinstance(each, Indexed) and index in names(each.index))
        runs.append(_run(span or cast.samples[next(owners)], base))
    conditions = [each for each in cast.index_conditions if cast.indices.intersection(names(each)) <= set(free)]
    for chosen in product(*runs):
        values = dict(zip(free, chosen, strict=True))
        if all(holds(condition, base.given(values)) for condition in conditions):
            yield values


def _run(span: IndexRange, base: Environment) -> list[Fraction]:
    return [Fraction(k) for k in range(int(value(span.low, base)), int(value(span.high, base)) + 1)]
