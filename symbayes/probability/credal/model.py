"""All the distributions that satisfy a problem's facts, as regions of a layout's unknowns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise, product

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions import Region, points, solutions
from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem, Structure
from symbayes.model.symbols import ancestors
from symbayes.probability.credal.exact import Quantity, exact_with, lowest_terms, quantity, written
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.operating import Operators
from symbayes.probability.credal.space import SampleSpace, Source
from symbayes.probability.credal.tables import Key, impossible, own_row
from symbayes.syntax.chances import chance, conjuncts, negated, operators
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, Call, Group, Name, Node, Rel, relation
from symbayes.syntax.walk import literal, walk

_LARGEST_JOINT = 256  # outcomes, where one joint table is only a second way
_LARGEST_POLYNOMIAL_JOINT = 32


class Model(Operators):
    """No `regions` means that the facts contradict each other; after `require_points`, any means that they do not."""

    def __init__(self, layout: Layout, only_linear: bool = False) -> None:
        super().__init__(layout)
        try:
            self._impose_all()
        except Undefined:
            self.constraints.broken = True
        self.regions = [] if self.constraints.broken else self._solved(only_linear)

    def _solved(self, only_linear: bool) -> list[Region]:
        kept = {op: tuple(each) for op, each in self.constraints.kept.items()}
        region = Region(frozenset(self.constraints.unknowns), kept[">="], kept["!="], kept["integer"])
        return solutions(kept["="], region, only_linear)

    def require_points(self) -> None:
        """Shows that each region has a distribution in it."""
        if not all(each.is_plain or next(points(each), None) is not None for each in self.regions):
            raise Unworkable("no distribution was found that satisfies the facts, and they may contradict each other")

    def _impose_all(self) -> None:
        space, layout = self.space, self.layout
        for name, law in space.laws.items():
            for condition in law.ranges:
                if not space.bases(condition):
                    self._impose(condition)
            if name in space.unlisted and law.written.name in ("density", "pmf") and not space.arguments[name]:
                self._require_whole_mass(name)
        for source in sorted(layout.leftover, key=lambda each: isinstance(each, Structure)):
            if self.constraints.broken:
                return
            self._impose_structure(source) if isinstance(source, Structure) else self._impose(source)
        for name in layout.block:
            if layout.has_law(name):
                self._impose_law(name)
        if not space.problem.network:  # a network's tables have a row even for parents that never occur together
            self._require_possible_rows()

    def _impose(self, fact: Node) -> None:
        for part in conjuncts(self.space.expanded(fact)):
            if not any(operators(part)) and self.space.bases(part):
                self.constraints.require(self.mean(ONE, [negated(part)]), "=")
            elif isinstance(part, Call) and part.name == "integer":
                self.constraints.require(self.quantity(part.args[0]), "integer")
            elif isinstance(part, Rel) and (op := part.ops[0]) in ("=", "!=", "<", "<=", ">", ">="):
                larger, smaller = reversed(part.terms) if "<" in op else part.terms
                if (gap := self._cleared(larger - smaller)) != sympy.oo:
                    self.constraints.require(gap, op.replace("<", ">"))
            else:
                raise Unworkable(f"{plain(fact)} is not an equation or an inequality")

    def _cleared(self, gap: Node) -> Quantity:
        """Times the probability of each condition in it, which the fact asserts to be positive."""
        values, bottoms, actual = {}, [], {}
        for operator in dict.fromkeys(operators(gap)):
            top, bottom = self.ratio(operator)
            self.constraints.require(bottom, "!=")
            if not bottom:
                raise Undefined("a condition of probability 0")
            if isinstance(bottom, Fraction):
                values[operator] = top / bottom
            else:
                above, below = sympy.Dummy(), sympy.Dummy()
                values[operator], actual[above], actual[below] = above / below, sympy.S(top), bottom
                bottoms.append(below)
        found = exact_with(gap, values)
        if not bottoms:
            return found
        return quantity(sympy.expand_mul(found * sympy.Mul(*bottoms), deep=False).xreplace(actual))

    def _impose_structure(self, structure: Structure) -> None:
        for event in impossible(structure):
            self.constraints.require(self.mean(ONE, [self.space.expanded(event)]), "=")
        if "independent" not in structure.kind:
            return
        if not self.space.values.keys() >= self.layout.variables_in([structure]):
            raise Unworkable("independence is assumed of variables that the laws make depend on each other")
        varying = [each for each in structure.given if isinstance(each, Name) or not self.space.is_event(each)]
        events = [each for each in structure.given if each not in varying]
        members = [member.items if isinstance(member, Group) else (member,) for member in structure.members]
        pairs = [(sum(members[:k], ()), members[k]) for k in range(1, len(members))]
        for first, second in pairs if structure.kind == "independent" else combinations(members, 2):
            parts = (varying, [*varying, *first], [*varying, *second], [*varying, *first, *second])
            base, left, right, joint = (self.outcomes.distribution(each, events) for each in parts)
            if not varying and not events:
                base = {(): Fraction(1)}
            for a, b in product(left, right):
                if (given := a[: len(varying)]) == b[: len(varying)]:
                    together = joint.get((*a, *b[len(varying) :]), 0)
                    self.constraints.require(together * base[given] - left[a] * right[b], "=")

    def _impose_law(self, name: str) -> None:
        """In the joint table, a variable still follows its law whatever the other laws and their arguments came to."""
        layout = self.layout
        laws = [each for each in (*self.space.loaded, *self.space.laws) if each in layout.block]
        arguments = [each for each in layout.block if each in layout.modelled and each not in laws]
        earlier = [*laws[: laws.index(name)], *(each for each in arguments if not layout.descends(each, name))]
        earlier = [
            each
            for each in earlier
            if not any(layout.is_tied(name, above) for above in ancestors([each], layout.parents.__getitem__))
        ]
        earlier = list(dict.fromkeys((*earlier, *layout.parents[name])))
        joint = self.outcomes.distribution([Name(each) for each in (*earlier, name)])
        for key, mass in self.outcomes.distribution([Name(each) for each in earlier]).items():
            row = own_row(
                layout, name, {each: key[earlier.index(each)] for each in layout.parents[name]}, self.constraints
            )
            for value in self.space.values[name]:
                self.constraints.require(joint.get((*key, value), 0) - row.get(value, 0) * mass, "=")

    def _require_possible_rows(self) -> None:
        stated: dict[tuple[str, ...], set[Key]] = {}
        for name in self.layout.tabled:
            stated.setdefault(self.layout.parents[name], set()).update(row for row, _ in self.layout.entries[name])
        for parents, rows in stated.items():
            if parents and rows:
                masses = self.outcomes.distribution([Name(each) for each in parents])
                for row in rows:
                    self.constraints.require(masses.get(row, 0), "!=")

    def _require_whole_mass(self, name: str) -> None:
        law = self.space.laws[name]
        mass = lowest_terms(self.integrator.mass(law))
        if sympy.S(mass).is_number and abs(sympy.N(mass - 1, 30)) > 1e-25:
            raise SymbayesError(
                f"The total probability of {name} ~ {plain(law.written)} is {plain(written(mass))}, not 1."
            )
        if not sympy.S(mass).is_number:
            self.constraints.require(mass - 1, "=")


def models_of(
    space: SampleSpace, asked: Iterable[str], sources: Sequence[Source] | None = None, with_points: bool = True
) -> Iterator[Model]:
    """Ways to describe the same distributions of the `asked` variables, the handiest first. Raises if there is none.

    Factorised tables have few unknowns, but can make linear facts polynomial; one joint table does the opposite.
    """
    sources = space.sources if sources is None else sources
    layouts = [Layout(space, sources, asked := list(asked))]
    listed = [name for name in layouts[0].relevant if name in space.values]
    is_polynomial = any("independent" in each.kind for each in layouts[0].structures)
    largest = _LARGEST_POLYNOMIAL_JOINT if is_polynomial else _LARGEST_JOINT
    is_joint = len(layouts[0].block) == len(listed) or len(listed) == 1
    if not (is_joint or space.problem.network or space.unlisted or space.size(listed) > largest):
        layouts.append(Layout(space, sources, asked, factorise=False))
    waiting, failure = list(layouts), None
    for only_linear in (True, False) if layouts[1:] else (False,):
        for layout in list(waiting):
            try:
                model = Model(layout, only_linear)
                if with_points:
                    model.require_points()
            except Unworkable as reason:
                failure = reason
                continue
            waiting.remove(layout)
            yield model
        if len(waiting) < len(layouts):
            return
    assert failure is not None
    raise failure


def model_of(space: SampleSpace, asked: Iterable[str] | None = None, sources: Sequence[Source] | None = None) -> Model:
    return next(models_of(space, space.asked_about if asked is None else asked, sources))


def sample_space_of(problem: Problem, asked: Sequence[Node]) -> SampleSpace:
    """An open variable whose named values take all the probability is given those as its range."""
    space = SampleSpace(problem, asked)
    plain_facts = tuple(fact for fact in problem.facts if space.is_plain(fact)) if space.vague else ()
    simpler = replace(problem, facts=plain_facts, laws=(), structures=(), goals=(), network=False)
    ranges = {}
    for name in space.vague:
        if named := tuple(space.cuts[name]):
            outside = chance([relation(Name(name), "!=", written(each)) for each in named])
            model = model_of(SampleSpace(simpler, [outside]))
            if all(model.quantity(outside, region) == 0 for region in model.regions):
                ranges[name] = named
    return SampleSpace(problem, asked, ranges) if ranges else space


def with_sample_ranges(space: SampleSpace, asked: Sequence[Node]) -> SampleSpace:
    """Gives each vague variable a few values. The distributions that result are only some of those that fit."""
    numbers = {number for fact in space.facts for part in walk(fact) if (number := literal(part)) is not None}
    far = Fraction(10 * int(max(map(abs, numbers), default=0)) + 10)
    ranges: dict[str, tuple[Value, ...]] = {name: space.values[name] for name in space.closed}
    for name in space.vague:
        stated = {literal(side) for fact in space.facts if space.bases(fact) == (name,) for side in fact.children()}
        marks = sorted(
            {-far, far, Fraction(0), *(each for each in (*space.cuts[name], *stated) if isinstance(each, Fraction))}
        )
        ranges[name] = tuple(sorted({*marks, *((low + high) // 2 * Fraction(1) for low, high in pairwise(marks))}))
    return SampleSpace(space.problem, asked, ranges)
