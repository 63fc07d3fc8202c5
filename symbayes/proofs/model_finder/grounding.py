"""A theory at given sample sizes, with each element `X[2]` as a name of its own: a cell."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product

from symbayes.model.families.law import Law
from symbayes.proofs.logic import any_of, never_two
from symbayes.proofs.matching import subtrees
from symbayes.proofs.model_finder.linear_program import Infeasible
from symbayes.proofs.theory import Theory
from symbayes.syntax.chances import chance, operators
from symbayes.syntax.evaluation import Environment, Undefined, as_node, holds, value
from symbayes.syntax.reading.resolving import combined
from symbayes.syntax.tree import INFINITY, Group, Indexed, IndexRange, Name, Node, Reduction, equal, node, relation
from symbayes.syntax.walk import has_operator, names, substitute, walk

_FINITE_SUPPORTS = range(-6, 21)


class Grounding:
    def __init__(self, theory: Theory, base: Environment) -> None:
        self.theory, self.base = theory, base
        self.layout = {name: self._cells_of(name) for name in theory.order if name in theory.random}
        self.cells = {cell: name for name, own in self.layout.items() for cell in own}
        self.independences: list[tuple[tuple[Node, ...], tuple[Node, ...]]] = []  # the members, and what is given
        facts = [each for fact in theory.chance_facts for each in self.instances(fact)]
        facts += [fact for law in theory.laws if law.density for fact in self._finite(law, law.density)]
        for structure in theory.structures:
            members = tuple(each for member in structure.members for each in self.instances(member, structure.span))
            if "independent" in structure.kind:
                batches = [members] if structure.kind == "independent" else combinations(members, 2)
                conditions = [(*given.children(),) for given in self.instances(Group("()", structure.given))]
                self.independences += product(batches, conditions)
            else:
                facts += never_two(members)
                facts += [any_of(members)] * (structure.kind == "partition")
        facts += [relation(Name(count), "in", Group("{}", (node(0), node(1), node(2)))) for count in theory.counts]
        self.pointwise = [fact for fact in facts if not has_operator(fact)]
        self.averaged = [fact for fact in facts if has_operator(fact)]
        self.claims: list[Node] = []  # only to suggest values
        with suppress(Undefined):
            self.claims += self.instances(theory.claim) if theory.variables else ()

    def varying(self, fact: Node) -> list[str]:
        """The cells that stand outside the operators or alone after a bar, as X does in `E[Y | X] = 2X`."""
        bare = (each for part in operators(fact) for each in self.cells_in(*part.given) if Name(each) in part.given)
        outside = self.cells_in(substitute(fact, dict.fromkeys(operators(fact), INFINITY)))
        return list(dict.fromkeys((*(each for each in bare if self.cells[each] in self.theory.variables), *outside)))

    def cells_in(self, *nodes: Node) -> list[str]:
        return [name for name in names(*nodes) if name in self.cells]

    def instances(self, statement: Node, span: IndexRange | None = None) -> Iterator[Node]:
        for indices in index_values(self.theory, statement, self.base, span):
            yield self._in_cells(substitute(statement, {Name(index): node(k) for index, k in indices.items()}))

    def _cells_of(self, name: str) -> list[str]:
        span = self.theory.samples.get(name)
        return [name] if span is None else [f"{name}[{k}]" for k in range(1, int(value(span.high, self.base)) + 1)]

    def _in_cells(self, part: Node) -> Node:
        match part:
            case Indexed(base, index, ranked) if base in self.theory.random:
                if ranked or (cell := f"{base}[{value(index, self.base)}]") not in self.cells:
                    raise Infeasible
                return Name(cell)
            case Reduction(op, body, IndexRange() as span) if self.theory.is_about_chance(body):
                if op in ("integral", "median") or INFINITY in walk(span):
                    raise Infeasible
                terms = (substitute(body, {Name(span.index): node(k)}) for k in _run(span, self.base))
                return combined(op, list(map(self._in_cells, terms)))
        return part.map(self._in_cells)

    def _finite(self, law: Law, density: Node) -> Iterator[Node]:
        """A law on a few whole numbers, as facts. No other can be part of a finite model."""
        for instance in self.instances(Group("()", (law.variable, density, *law.support))):
            variable, mass, *support = instance.children()
            points = {k: self.base.given({names(variable)[0]: Fraction(k)}) for k in _FINITE_SUPPORTS}
            masses = {k: value(mass, at) for k, at in points.items() if all(holds(each, at) for each in support)}
            if not all(isinstance(each, Fraction) for each in masses.values()) or sum(masses.values()) != 1:
                raise Infeasible
            yield relation(variable, "in", Group("{}", tuple(map(node, masses))))
            yield from (equal(chance([equal(variable, k)]), as_node(each)) for k, each in masses.items())


def index_values(
    theory: Theory, statement: Node, base: Environment, span: IndexRange | None = None
) -> Iterator[dict[str, Fraction]]:
    """Each choice of the statement's free indices."""
    free = [name for name in names(statement) if name in theory.indices]
    owners = {index: each.base for each in [*subtrees(Indexed, statement)][::-1] for index in names(each.index)}
    conditions = [each for each in theory.index_conditions if theory.indices.intersection(names(each)) <= set(free)]
    for chosen in product(*(_run(span or theory.samples[owners[index]], base) for index in free)):
        values = dict(zip(free, chosen, strict=True))
        if all(holds(condition, base.given(values)) for condition in conditions):
            yield values


def _run(span: IndexRange, base: Environment) -> list[Fraction]:
    return [Fraction(k) for k in range(int(value(span.low, base)), int(value(span.high, base)) + 1)]
