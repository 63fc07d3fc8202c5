"""P, E, Var and Cov, in terms of a layout's unknowns."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from symbayes.algebra.bridge import symbol
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions import Region
from symbayes.errors import SymbayesError
from symbayes.probability.credal.exact import (
    Quantity,
    as_typed,
    exact,
    exact_with,
    lowest_terms,
    reduced,
    total,
    written,
)
from symbayes.probability.credal.integrating import Integrator
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.moments import Moments
from symbayes.probability.credal.outcomes import Outcomes
from symbayes.probability.credal.tables import Constraints, tables
from symbayes.syntax.chances import both, chance, conjuncts, operators
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, ZERO, Choice, Mul, Name, Node, Operator, Rel
from symbayes.syntax.walk import names, substitute, walk

Ratio = tuple[Quantity, Quantity]  # the second is a probability, or the square of one
ANYWHERE = Region()


class Operators:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.space = layout, layout.space
        self.constraints = Constraints()
        self.outcomes = Outcomes(self.space, tables(layout, self.constraints))
        self.integrator = Integrator(self.space)
        self.moments = Moments(layout, self.constraints) if self.space.vague else None
        self._means: dict[tuple[Node, tuple[Node, ...]], Quantity] = {}

    def quantity(self, formula: Node, region: Region = ANYWHERE) -> Quantity:
        """In the unknowns that the region leaves free. Raises Undefined where it has no value anywhere."""
        formula = self.space.expanded(formula)
        values = {}
        for operator in operators(formula):
            top, bottom = (reduced(each, region) for each in self.ratio(operator, region))
            if not bottom:
                raise Undefined(f"{as_typed(chance(operator.given))} is 0")
            values[operator] = lowest_terms(top / bottom)
        return reduced(exact_with(formula, values), region)

    def ratio(self, operator: Operator, region: Region = ANYWHERE) -> Ratio:
        for event in operator.given:
            if names(event) and not self.space.bases(event):
                raise Unworkable(f"{plain(event)} sets a constant, and is no event")
        operator = operator.map(lambda part: self._without_operators(part, region))
        if operator.name not in ("P", "E", "Var", "Cov") or (
            operator.name != "P" and len(operator.args) != 1 + (operator.name == "Cov")
        ):
            raise SymbayesError(f"{plain(operator)} is not a number that can stand in a formula.")
        given, fixed = self._conditions(conjuncts(*operator.given))
        args = [substitute(arg, {Name(name): written(value) for name, value in fixed.items()}) for arg in operator.args]
        mass = self.mean(ONE, given, fixed) if given or fixed else Fraction(1)
        if operator.name == "P":
            for event in args:
                self.space.require_event(event)
            return self.mean(ONE, (*args, *given), fixed), mass
        means = [self.mean(arg, given, fixed) for arg in args]
        if operator.name == "E":
            return means[0], mass
        return self.mean(Mul((args[0], args[-1])), given, fixed) * mass - means[0] * means[-1], mass * mass

    def mean(self, formula: Node, events: Sequence[Node], fixed: dict[str, Quantity] | None = None) -> Quantity:
        """E[formula · 1(events)], with some unlisted variables held `fixed`."""
        key = formula, conjuncts(*events)
        if fixed:
            return self._mean(*key, fixed)
        if key not in self._means:
            self._means[key] = self._mean(*key, {})
        return self._means[key]

    def _mean(self, formula: Node, events: tuple[Node, ...], fixed: dict[str, Quantity]) -> Quantity:
        space = self.space
        listed = [event for event in events if space.values.keys() >= set(space.bases(event))]
        others = [event for event in events if event not in listed]
        inside = dict.fromkeys(name for each in (formula, *others) for name in space.bases(each))
        seen = {name: value for name, value in fixed.items() if not fixed.keys() >= set(space.arguments[name])}
        fixed = {name: value for name, value in fixed.items() if name not in seen}
        inside |= dict.fromkeys(seen)
        if space.values.keys() >= inside.keys():
            cells = self.outcomes.distribution([] if formula == ONE else [formula], listed)
            return total(_number(key[0], formula) * mass if key else mass for key, mass in cells.items())
        pending = self.integrator.pending(inside, fixed)
        inside |= {parent: None for name in pending for parent in space.arguments[name]}
        around = {*inside, *(name for event in listed for name in space.bases(event))}
        if self.moments and not around.isdisjoint(space.vague):
            if others or not around <= {*space.vague, *self.moments.context}:
                raise self.moments.needs_ranges()
            inside = dict.fromkeys(self.moments.context)
            cases = self._cases(inside, listed)
            return total(mass * self.moments.mean(formula, case) for case, mass in cases)
        self._require_screened([*pending, *fixed], around)
        return total(
            mass * self.integrator.mean(formula, others, case | fixed, seen)
            for case, mass in self._cases(inside, listed)
        )

    def _cases(self, variables: Iterable[str], events: Sequence[Node]) -> list[tuple[dict[str, Value], Quantity]]:
        finite = [name for name in variables if name in self.space.values]
        cells = self.outcomes.distribution([Name(name) for name in finite], events)
        return [(dict(zip(finite, key, strict=True)), mass) for key, mass in cells.items()]

    def _require_screened(self, unlisted: Sequence[str], around: set[str]) -> None:
        for name in unlisted:
            if not self.layout.screened(name, around):
                tied = (each for each in around - {name} if self.layout.is_tied(name, each))
                others = ", ".join(sorted({*tied, *around - self.layout.modelled}))
                raise Unworkable(f"the facts do not say how {name} depends on {others}")

    def _conditions(self, given: Sequence[Node]) -> tuple[list[Node], dict[str, Quantity]]:
        """The events, and the unlisted variables that are held at a value or at their own symbol."""
        space, events, fixed = self.space, [], {}
        for event in given:
            match event:
                case Name(name) if name in space.unlisted:
                    fixed[name] = symbol(name)
                case Rel((Name(name), level), ("=",)) if self._is_continuous(event) and not space.bases(level):
                    if False in (
                        exact(each, {name: exact(level, {})})
                        for each in space.laws[name].support
                        if names(each, level) == (name,)
                    ):
                        raise Undefined(f"{plain(event)} is impossible")
                    fixed[name] = exact(level, {})
                case _ if any(
                    isinstance(part, Rel) and part.ops == ("=",) and self._is_continuous(part) for part in walk(event)
                ):
                    raise Unworkable("symbayes cannot yet condition on one value of a continuous formula")
                case _:
                    space.require_event(event)
                    events.append(event)
        self._require_screened(list(fixed), {name for event in given for name in space.bases(event)})
        return events, fixed

    def _is_continuous(self, formula: Node) -> bool:
        return any(
            name in self.space.unlisted and not self.space.laws[name].discrete for name in self.space.bases(formula)
        )

    def _without_operators(self, formula: Node, region: Region) -> Node:
        """An operator inside another is a number, or a function of the variables that it conditions on."""
        return substitute(formula, {each: self._as_function(each, region) for each in operators(formula)})

    def _as_function(self, operator: Operator, region: Region) -> Node:
        space = self.space
        free = [
            each
            for each in operator.given
            if not isinstance(each, Rel) and space.values.keys() >= set(space.bases(each)) and not space.is_event(each)
        ]
        rest = [each for each in operator.given if each not in free]
        function: Node | None = None
        for key in self.outcomes.distribution(free):
            events = tuple(map(space.event, free, key))
            try:
                found = self.quantity(Operator(operator.name, operator.args, (*events, *rest)), region)
            except Undefined:
                if not free:
                    raise
                continue
            if not isinstance(found, Fraction) and found.free_symbols & self.constraints.unknowns.keys():
                raise Unworkable(f"{plain(operator)} stands inside another operator, and the facts do not give it")
            number = space.expanded(written(found))
            function = number if function is None else Choice(number, space.expanded(both(events)), function)
        return function or ZERO


def _number(value: Value, formula: Node) -> Quantity:
    if value is None:
        raise Undefined(f"{plain(formula)} has no value at some outcome")
    if isinstance(value, str):
        raise SymbayesError(f"{plain(formula)} has named values, such as {value}, so it has no mean or variance.")
    return Fraction(value) if isinstance(value, bool) else value
