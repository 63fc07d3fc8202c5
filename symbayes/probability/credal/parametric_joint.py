"""The joint distribution with unknown cells: P, E, Var and Cov as formulas in those unknowns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions import Region
from symbayes.errors import SymbayesError
from symbayes.probability.credal.chain_graph import ChainGraph
from symbayes.probability.credal.exact import Quantity, as_typed, exact_with, lowest_terms, reduced, total, written
from symbayes.probability.credal.formula_net import FormulaNet
from symbayes.probability.credal.integrator import Integrator
from symbayes.probability.credal.parameters import Constraints, tables
from symbayes.probability.credal.second_moments import SecondMoments
from symbayes.syntax.chances import Events, both, conjuncts, operators
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, ZERO, Choice, Mul, Name, Node, Operator, Rel
from symbayes.syntax.walk import names, substitute, walk

ANYWHERE = Region()
_ARITIES = {"E": 1, "Var": 1, "Cov": 2}


class ParametricJoint:
    def __init__(self, graph: ChainGraph) -> None:
        self.graph, self.space, self.constraints = graph, graph.space, Constraints()
        self.tables = list(tables(graph, self.constraints))
        self.net, self.integrator = FormulaNet(self.space, self.tables), Integrator(self.space)
        self.moments = SecondMoments(graph, self.constraints) if self.space.vague else None
        self.regions = [ANYWHERE]  # where the unknowns may lie
        self.mean = cache(self._mean)

    def quantity(self, formula: Node, region: Region = ANYWHERE) -> Quantity:
        """In the unknowns that the region leaves free. Raises Undefined where it has no value anywhere."""
        formula = self.space.expanded(formula)
        values = {}
        for operator in operators(formula):
            top, bottom = (reduced(each, region) for each in self.ratio(operator, region))
            if not bottom:
                raise Undefined(f"{as_typed(self.space.likelihood(operator.given))} is 0")
            values[operator] = lowest_terms(top / bottom)
        return reduced(exact_with(formula, values), region)

    def ratio(self, operator: Operator, region: Region = ANYWHERE) -> tuple[Quantity, Quantity]:
        """The operator's value as a quotient. Below is the probability or density of its condition, or the square."""
        is_chance = operator.name in ("P", "pdf")
        if not is_chance and len(operator.args) != _ARITIES.get(operator.name):
            raise SymbayesError(f"{plain(operator)} is not a number that can stand in a formula.")
        operator = operator.map(
            lambda part: substitute(part, {e: self._as_function(e, region) for e in operators(part)})
        )
        args, given = operator.args, conjuncts(*operator.given)
        mass = self.mean(ONE, (), given) if given else Fraction(1)
        if is_chance:
            events = conjuncts(*args)
            return self.mean(ONE, *((events, given) if operator.name == "P" else ((), events + given))), mass
        means = [self.mean(arg, (), given) for arg in args]
        if operator.name == "E":
            return means[0], mass
        return self.mean(Mul((args[0], args[-1])), (), given) * mass - means[0] * means[-1], mass * mass

    def _mean(self, formula: Node, events: Events, given: Events = ()) -> Quantity:
        """E[formula · 1(events) · 1(given)]. A continuous value that is given weighs by its density instead."""
        space, seen = self.space, self.space.points(given)
        for event in (event for event in given if not space.bases(event) and names(event)):
            raise Unworkable(f"{plain(event)} sets a constant, and is no event")
        equations = (part for event in given for part in walk(event) if isinstance(part, Rel) and part.ops == ("=",))
        unseen = {name for name, law in space.unlisted.items() if not law.discrete and name not in seen}
        if unseen and not unseen.isdisjoint(space.variables(equations)):
            raise Unworkable("symbayes cannot yet condition on one value of a continuous formula")
        events = (*events, *(each for each in given if each not in seen.values()))
        space.require_events(events)
        listed = [event for event in events if space.are_listed([event])]
        others = [event for event in events if event not in listed]
        inside = space.variables((formula, *others, *map(Name, seen)))
        if space.values.keys() >= set(inside):
            cells = self.net.distribution([] if formula == ONE else [formula], listed)
            return total(self._term(formula, key[0] if key else 1, mass) for key, mass in cells.items())
        pending = self.integrator.pending(inside)
        inside += [parent for name in pending for parent in space.arguments[name]]
        around = {*inside, *space.variables(listed)}
        if moments := None if around.isdisjoint(space.vague) else self.moments:
            if others or not around <= {*space.vague, *moments.context}:
                raise moments.needs_ranges()
            return total(mass * moments.mean(formula, case) for case, mass in self.cases(moments.context, listed))
        for name in (name for name in pending if not self.graph.screened(name, around)):
            unrelated = (e for e in around - {name} if self.graph.are_tied(name, e) or e not in self.graph.modelled)
            raise Unworkable(f"the facts do not say how {name} depends on {', '.join(sorted(unrelated))}")
        cases = self.cases(inside, listed)
        return total(mass * self.integrator.mean(formula, others, case, seen) for case, mass in cases)

    def _term(self, formula: Node, value: Value, mass: Quantity) -> Quantity:
        if value is None and self.is_possible(mass):
            raise Undefined(f"{plain(formula)} has no value at some outcome")
        if isinstance(value, str):
            raise SymbayesError(f"{plain(formula)} has named values, such as {value}, so it has no mean or variance.")
        return mass if value is True else (value or 0) * mass

    def is_possible(self, mass: Quantity) -> bool:
        return any(reduced(mass, region) for region in self.regions)

    def cases(self, variables: Iterable[str], events: Sequence[Node] = ()) -> list[tuple[dict[str, Value], Quantity]]:
        """Each set of values of the listed ones among the variables, with its probability together with the events."""
        finite = [name for name in dict.fromkeys(variables) if name in self.space.values]
        cells = self.net.distribution(map(Name, finite), events)
        return [(dict(zip(finite, key, strict=True)), mass) for key, mass in cells.items()]

    def _as_function(self, operator: Operator, region: Region) -> Node:
        """An operator inside another is a number, or a function of the variables that it conditions on."""
        space = self.space
        free = [each for each in operator.given if space.are_listed([each]) and not space.is_event(each)]
        rest = [each for each in operator.given if each not in free]
        function: Node | None = None
        before = set(self.integrator.conditions)
        for key in self.net.distribution(free):
            events = tuple(map(space.event, free, key))
            if free and not self.quantity(space.likelihood((*events, *rest)), region):
                continue
            found = self.quantity(replace(operator, given=(*events, *rest)), region)
            if not sympy.S(found).free_symbols.isdisjoint(self.constraints.unknowns):
                raise Unworkable(f"{plain(operator)} stands inside another operator, and the facts do not give it")
            number = space.expanded(written(found))
            function = number if function is None else Choice(number, space.expanded(both(events)), function)
        self.integrator.discharge(each for each in self.integrator.conditions if each not in before)
        return function or ZERO
