"""All the distributions that satisfy a problem's facts, as regions in which the unknown cells may lie."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from math import prod

import sympy

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.regions import Region, has_point, solutions
from symbayes.errors import SymbayesError
from symbayes.model.families.law import TYPED
from symbayes.model.problem import Problem, Structure
from symbayes.probability.credal.chain_graph import ChainGraph, mutual_sets
from symbayes.probability.credal.exact import Quantity, bound, exact_with, quantity, written
from symbayes.probability.credal.parameters import impossible, own_row
from symbayes.probability.credal.parametric_joint import ParametricJoint
from symbayes.probability.credal.sample_space import SampleSpace, Source
from symbayes.probability.credal.variables import formulas_in
from symbayes.syntax.chances import chance, conjuncts, negated, operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, Call, Group, Name, Node, Rel, relation
from symbayes.syntax.walk import literal, names, walk

_LARGEST_JOINT = 256  # outcomes, where one joint table is only a second way
_LARGEST_POLYNOMIAL_JOINT = 32


class CredalSet(ParametricJoint):
    """No `regions` means that the facts contradict each other. A region that is not linear may be empty even so."""

    def __init__(self, graph: ChainGraph, only_linear: bool = False) -> None:
        super().__init__(graph)
        try:
            self._impose_all()
        except Undefined:
            self.constraints.broken = True
        except Diverges as reason:
            raise Unworkable(f"a fact is about a mean that does not exist: {reason}") from None
        zero, nonnegative, nonzero, whole = map(tuple, self.constraints.kept.values())
        region = Region(frozenset(self.constraints.unknowns), nonnegative, nonzero, whole)
        self.regions = [] if self.constraints.broken else solutions(zero, region, only_linear)

    def _impose_all(self) -> None:
        space, graph = self.space, self.graph
        for name in space.laws:
            self._require_distribution(name)
        for source in sorted(graph.leftover, key=lambda each: isinstance(each, Structure)):
            if self.constraints.broken:
                return
            self._impose_structure(source) if isinstance(source, Structure) else self._impose(source)
        self._impose_laws()
        # What a stated probability is given can happen, but a network has a row even for parents that cannot.
        masses = cache(lambda parents: self.net.distribution(map(Name, parents)))
        for name in () if space.problem.network else graph.tabled:
            for row in graph.entries[name]:
                self.constraints.require(masses(graph.parents[name]).get(row, 0), "!=")

    def _impose(self, fact: Node) -> None:
        for part in conjuncts(self.space.expanded(fact)):
            if not any(operators(part)) and self.space.bases(part):
                self.constraints.require(self.mean(ONE, conjuncts(negated(part))), "=")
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
        values, tops, bottoms = {}, {}, {}
        for operator in dict.fromkeys(operators(gap)):
            top, bottom = self.ratio(operator)
            self.constraints.require(bottom, "!=")
            if not bottom:
                raise Undefined("a condition of probability 0")
            above, below = sympy.Dummy(), sympy.Dummy()
            values[operator] = top / bottom if isinstance(bottom, Fraction) else above / below
            if not isinstance(bottom, Fraction):
                tops[above], bottoms[below] = sympy.S(top), bottom
        found = exact_with(gap, values) * prod(bottoms)
        return quantity(sympy.expand_mul(found, deep=False).xreplace(tops | bottoms)) if bottoms else found

    def _impose_structure(self, structure: Structure) -> None:
        for event in impossible(structure):
            self.constraints.require(self.mean(ONE, conjuncts(self.space.expanded(event))), "=")
        if "independent" in structure.kind:
            if not self.space.are_listed(formulas_in([structure])):
                raise Unworkable("independence is assumed of variables that the laws make depend on each other")
            members = [member.items if isinstance(member, Group) else (member,) for member in structure.members]
            for chosen in mutual_sets(structure, members):
                for k in range(1, len(chosen)):
                    self._impose_independence(sum(chosen[:k], ()), chosen[k], structure.given)

    def _impose_independence(self, first: Sequence[Node], second: Sequence[Node], given: Sequence[Node]) -> None:
        varying = [each for each in given if isinstance(each, Name) or not self.space.is_event(each)]
        events, size = [each for each in given if each not in varying], len(varying)
        parts = (), first, second, (*first, *second)
        base, left, right, joint = (self.net.distribution((*varying, *each), events) for each in parts)
        for a, b in product(left, right):
            if a[:size] == b[:size]:
                together = joint.get((*a, *b[size:]), 0) * (base[a[:size]] if given else 1)
                self.constraints.require(together - left[a] * right[b], "=")

    def _impose_laws(self) -> None:
        """In the joint table a variable still follows its law, whatever the others came to that it is not tied to."""
        graph, table = self.graph, self.space.problem.symbols
        laws = [name for name in graph.with_laws if name in graph.block]
        arguments = [name for name in graph.block if name in graph.modelled and name not in laws]
        for k, name in enumerate(laws):
            earlier = (*laws[:k], *(each for each in arguments if not graph.descends(each, name)))
            tied = [each for each in laws[:k] if graph.are_tied(name, each)]
            free = [each for each in earlier if not any(graph.are_tied(name, e) for e in table.ancestors([each]))]
            given = list(dict.fromkeys((*free, *graph.parents[name])))
            joint = self.net.distribution(map(Name, (*given, name)))
            for case, mass in self.cases(given):
                row = own_row(graph, name, case, self.constraints)
                for value in self.space.values[name]:
                    self.constraints.require(joint.get((*case.values(), value), 0) - row.get(value, 0) * mass, "=")
            parents = {parent for each in (name, *tied) for parent in graph.parents[each]} - {name, *tied}
            if tied and (others := set(free) - parents):
                self._impose_independence(*([*map(Name, sorted(each))] for each in ({name, *tied}, others, parents)))

    def _require_distribution(self, name: str) -> None:
        """In each case of a law's listed arguments, the symbols must make it a distribution."""
        space, law = self.space, self.space.laws[name]
        for case in space.assignments(each for each in space.arguments[name] if each in space.values):
            for condition in (bound(each, case) for each in law.ranges):
                if names(condition) and not space.bases(condition):
                    self._impose(condition)
            if name in space.unlisted and law.written.name in TYPED:
                mass = self.integrator.mass(space.law_given(name, case))
                is_number = not sympy.S(mass).free_symbols
                if space.bases(written(mass)) or (is_number and abs(sympy.N(mass - 1, 30)) > 1e-25):
                    total = plain(written(mass))
                    raise SymbayesError(f"The total probability of {name} ~ {plain(law.written)} is {total}, not 1.")
                self.constraints.require(0 if is_number else mass - 1, "=")


def credal_sets(
    space: SampleSpace, asked: Sequence[Node], sources: Sequence[Source], with_points: bool = True
) -> Iterator[CredalSet]:
    """Ways to describe the same distributions of what is `asked`, the handiest first. Raises if there is none.

    Factorised tables have few unknowns, but can make linear facts polynomial; one joint table does the opposite.
    """
    graphs = [graph := ChainGraph(space, sources, asked)]
    listed = graph.relevant & space.values.keys()
    is_polynomial = any("independent" in each.kind for each in graph.structures)
    is_small = space.size(listed) <= (_LARGEST_POLYNOMIAL_JOINT if is_polynomial else _LARGEST_JOINT)
    if is_small and len(graph.block) != len(listed) != 1 and not (space.problem.network or space.unlisted):
        graphs.append(ChainGraph(space, sources, asked, factorise=False))
    for only_linear in (True, False) if graphs[1:] else (False,):
        failures = []
        for graph in graphs:
            try:
                found = CredalSet(graph, only_linear)
                if with_points and not all(map(has_point, found.regions)):
                    raise Unworkable("no distribution was found to satisfy the facts, which may contradict each other")
                yield found
            except Unworkable as reason:
                failures.append(reason)
        if len(failures) < len(graphs):
            return
    raise failures[-1]


def credal_set(space: SampleSpace) -> CredalSet:
    return next(credal_sets(space, [space.asked], space.sources))


def sample_space_of(problem: Problem, asked: Node) -> SampleSpace:
    """An open variable whose named values take all the probability is given those as its range."""
    space = SampleSpace(problem, asked)
    plain_facts = tuple(fact for fact in problem.facts if space.is_plain(fact)) if space.vague else ()
    simpler = replace(problem, facts=plain_facts, laws=(), structures=(), goals=(), network=False)
    ranges = {}
    for name in space.vague:
        if named := tuple(space.cuts[name]):
            outside = chance([relation(Name(name), "!=", written(each)) for each in named])
            credal = credal_set(SampleSpace(simpler, outside))
            if all(credal.quantity(outside, region) == 0 for region in credal.regions):
                ranges[name] = named
    return SampleSpace(problem, asked, ranges) if ranges else space


def with_sample_ranges(space: SampleSpace, asked: Node) -> SampleSpace:
    """Gives each vague variable a few values. The distributions that result are only some of those that fit."""
    numbers = {number for fact in space.facts for part in walk(fact) if (number := literal(part)) is not None}
    far = Fraction(10 * int(max(map(abs, numbers), default=0)) + 10)
    ranges = dict(space.closed)
    for name in space.vague:
        stated = {literal(side) for fact in space.facts if space.bases(fact) == (name,) for side in fact.children()}
        marks = sorted({-far, far, Fraction(0), *(e for e in (*space.cuts[name], *stated) if isinstance(e, Fraction))})
        ranges[name] = tuple(sorted({*marks, *((low + high) // 2 * Fraction(1) for low, high in pairwise(marks))}))
    return SampleSpace(space.problem, asked, ranges)
