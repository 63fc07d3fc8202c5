"""Worlds for checking steps and students' working: distributions that satisfy a probability problem's facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations, islice
from itertools import product as cartesian

import sympy

from symbayes.algebra.bridge import Expr, symbol
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.regions import Region, points
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.families.densities import against
from symbayes.model.problem import Find, Problem, Structure
from symbayes.model.values import TRUTH
from symbayes.probability.credal.chain_graph import ChainGraph
from symbayes.probability.credal.credal_set import (
    CredalSet,
    credal_set,
    credal_sets,
    sample_space_of,
    with_sample_ranges,
)
from symbayes.probability.credal.exact import Quantity, Values, written
from symbayes.probability.credal.parameters import impossible
from symbayes.probability.credal.sample_space import SampleSpace
from symbayes.probability.credal.second_moments import SecondMoments
from symbayes.syntax.chances import both, chance, operators
from symbayes.syntax.evaluation import Environment, Measure, Number, Undefined, Unevaluable, Value, calculus, value
from symbayes.syntax.evaluation.joint import Joint
from symbayes.syntax.evaluation.numbers import product, quotient, total
from symbayes.syntax.tree import ONE, Call, Group, Mul, Name, Node, Operator, Rel, Text, equal, multiply
from symbayes.syntax.walk import names, substitute, walk

Point = Mapping[Expr, Expr]
Weighted = list[tuple[dict[str, Value], Number]]
_WORLDS = 4
_MOST_OUTCOMES = 1300
_OUTCOMES_CHECKED = 8
_LARGEST_BLOCK = 128


def stated_worlds(problem: Problem) -> Iterator[Environment]:
    """Several where the facts leave freedom or have symbols; none where they clash or cannot be solved."""
    asked = Group("[]", tuple(goal.asked for goal in problem.goals if isinstance(goal, Find)))
    try:
        space = sample_space_of(problem, asked)
        try:
            credal = _freest_model(space)
        except Unworkable:
            credal = _freest_model(with_sample_ranges(space, asked))
    except (Unworkable, Diverges, LimitError):
        return
    space = credal.space
    definitions = {name: space.expanded(Name(name)) for name in problem.definitions}
    texts = (part for root in (*space.facts, space.asked, *definitions.values()) for part in walk(root))
    labels = {part.text for part in texts if isinstance(part, Text)}
    labels |= {each for values in space.values.values() for each in values if isinstance(each, str)}
    fixed = {**TRUTH, **{label: label for label in labels}, **definitions}
    symbols = [name for name in problem.order if name not in fixed and name not in space.random]
    for region in _where_answered(credal):
        is_free = symbols or region.unknowns - region.solved.keys()
        for point in islice(points(region, map(symbol, symbols)), _WORLDS if is_free else 1):
            constants = {name: each for name, each in fixed.items() if name not in space.random}
            constants |= {name: _number(symbol(name), point) for name in symbols}
            env = Environment(constants, _measure(credal, region, point))
            facts = (_is_satisfied(fact, space, env) for fact in space.facts)
            if all(facts) and all(_is_heeded(structure, env) for structure in space.structures):
                yield env


def _freest_model(space: SampleSpace) -> CredalSet:
    """If it is small, with no independence beyond what is assumed even among variables that nothing asks about."""
    if space.size(ChainGraph(space, space.sources, map(Name, space.random)).block) <= _LARGEST_BLOCK:
        with suppress(Unworkable):
            return next(credal_sets(space, [*map(Name, space.random)], space.sources))
    return credal_set(space)


def _where_answered(credal: CredalSet) -> Iterator[Region]:
    """The regions, narrowed to the values of the symbols for which the queries' sums and integrals are worked."""
    for asked in credal.space.asked.children() if credal.space.unlisted else ():
        with suppress(SymbayesError, Undefined):
            credal.quantity(asked)
    for region in credal.regions:
        facts = list(credal.integrator.conditions)
        whole = [region.reduce(fact.expr) for fact in facts if fact.op == "integer"]
        signs = [region.reduce(fact.expr) for fact in facts if ">" in fact.op]
        yield replace(region, nonnegative=(*region.nonnegative, *signs), whole=(*region.whole, *whole))


def _is_satisfied(fact: Node, space: SampleSpace, env: Environment) -> bool:
    if space.bases(fact) and not any(operators(fact)):
        return bool(value(Operator("P", (fact,)), env) == 1)
    try:
        return bool(value(fact, env))
    except Undefined:
        return space.problem.network


def _is_heeded(structure: Structure, env: Environment) -> bool:
    """Checked wherever the outcomes are listed; an independence by the product rule."""
    if not isinstance(env.measure, Joint):
        return True
    if "independent" not in structure.kind:
        return all(value(chance([event]), env) == 0 for event in impossible(structure))
    groups = [structure.members] if structure.kind == "independent" else combinations(structure.members, 2)
    claims = [
        equal(chance(group, structure.given), multiply(chance([each], structure.given) for each in group))
        for group in groups
    ]
    # With a variable in place of an event, Joint takes the value that it has in the outcome at hand.
    for outcome, _ in env.measure.outcomes[:_OUTCOMES_CHECKED]:
        with suppress(Undefined):
            if not all(value(claim, env.given(outcome)) for claim in claims):
                return False
    return True


def _number(number: Quantity, point: Point) -> Number:
    return number if isinstance(number, Fraction) else value(written(sympy.S(number).xreplace(point)), Environment({}))


def _measure(credal: CredalSet, region: Region, point: Point) -> Measure:
    space = credal.space
    if space.size(space.values) * 2 ** len(space.vague) > _MOST_OUTCOMES:
        return _Eliminating(credal, region, point)
    outcomes: Weighted = [({}, Fraction(1))]
    for table in credal.tables:
        size, rows = len(table.parents), defaultdict(list)
        for key, cell in table.cells.items():
            rows[key[:size]].append((key[size:], _number(cell, point)))
        outcomes = [
            ({**outcome, **dict(zip(table.children, own, strict=True))}, product((weight, cell)))
            for outcome, weight in outcomes
            for own, cell in rows[tuple(outcome[name] for name in table.parents)]
            if cell
        ]
    if credal.moments:
        outcomes = [
            (
                {**outcome, **{name: _number(each, {}) for name, each in values.items()}},
                product((weight, _number(share, {}))),
            )
            for outcome, weight in outcomes
            for values, share in _finite(
                credal.moments, {name: outcome[name] for name in credal.moments.context}, point
            )
        ]
    return _Integrating(credal, region, point, outcomes) if space.unlisted else Joint(outcomes)


def _finite(
    moments: SecondMoments, given: Values, point: Mapping[Expr, Expr]
) -> Iterator[tuple[dict[str, Expr], Expr]]:
    """A finite distribution with the moments at `point`: the means plus L·Z, where the covariance is L·D·Lᵀ and
    the Z are independent, with two values each and variances D."""
    rest, columns = moments._matrix(moments.vague, given).xreplace(point), []
    for k in range(len(moments.vague)):
        if spread := sympy.simplify(rest[k, k]):
            column, up = rest[:, k] / spread, Fraction(k + 2, 3)
            rest -= spread * column * column.T
            share = spread / (spread + up**2)
            columns.append([(up * column, share), (-spread / up * column, 1 - share)])
    means = sympy.Matrix([moments._unknown("E", (name,), given).xreplace(point) for name in moments.vague])
    for chosen in cartesian(*columns):
        values = sum((shift for shift, _ in chosen), means)
        yield dict(zip(moments.vague, values, strict=True)), sympy.Mul(*(share for _, share in chosen))


class _Eliminating(Measure):
    """For a problem with too many outcomes to list. It shares the engine's elimination and integrals, so it tests the
    rules and the arithmetic of a step, and not those."""

    def __init__(self, credal: CredalSet, region: Region, point: Point) -> None:
        self.credal, self.region, self.point = credal, region, point

    def operate(self, operator: Operator, env: Environment) -> Value:
        space = self.credal.space
        numbers = {
            name: env.values.get(name)
            for name in names(operator)
            if name not in space.random and name not in space.problem.definitions
        }
        known: dict[Node, Node] = {
            Name(name): written(each) for name, each in numbers.items() if isinstance(each, Fraction)
        }
        try:
            found = self.credal.quantity(space.clean(substitute(operator, known)), self.region)
        except SymbayesError as reason:
            raise Unevaluable(str(reason)) from None
        if isinstance(found, Fraction):
            return found
        return value(written(found.xreplace(self.point)), env)

    def range_of(self, variable: Node, env: Environment) -> Iterable[Value]:
        if not self.credal.space.values.keys() >= set(self.credal.space.bases(variable)):
            return super().range_of(variable, env)
        return [key[0] for key in self.credal.net.distribution([variable])]


class _Integrating(_Eliminating):
    """Numeric sums and integrals, where just one variable cannot be listed."""

    tolerance = calculus.TOLERANCE

    def __init__(self, credal: CredalSet, region: Region, point: Point, outcomes: Weighted) -> None:
        super().__init__(credal, region, point)
        self.outcomes = outcomes
        self.means: dict[object, Number] = {}

    def operate(self, operator: Operator, env: Environment) -> Value:
        space = self.credal.space
        operator = operator.map(space.expanded)
        pending = self.credal.integrator.pending(space.bases(operator))
        law = space.laws[pending[0]] if len(pending) == 1 else None
        is_plain = sum(isinstance(part, Operator) for part in walk(operator)) == 1 and all(
            map(space.is_event, operator.given)
        )
        if (
            not law
            or law.density is None
            or not is_plain
            or operator.name not in ("P", "E", "Var", "Cov")
            or (not law.discrete and any(isinstance(each, Rel) and each.ops == ("=",) for each in operator.given))
        ):
            return super().operate(operator, env)
        mean = partial(self._mean, pending[0], env, Call("indicator", (both(operator.given),)))
        args = (Call("indicator", (both(operator.args),)),) if operator.name == "P" else operator.args
        mass = mean(ONE)
        means = [quotient(mean(arg), mass) for arg in args]
        if operator.name in ("P", "E"):
            return means[0]
        return total((quotient(mean(Mul((args[0], args[-1]))), mass), -product((means[0], means[-1]))))

    def _mean(self, name: str, env: Environment, condition: Node, formula: Node) -> Number:
        law, body = self.credal.space.laws[name], Mul((condition, formula))
        key = name, body, *(env.values.get(each) for each in names(body))
        if key not in self.means:
            assert law.density is not None
            summed = partial(
                against,
                law.density,
                law.variable,
                law.support,
                partial(value, body),
                discrete=law.discrete,
                rough=[body],
            )
            self.means[key] = total(product((weight, summed(env.given(outcome)))) for outcome, weight in self.outcomes)
        return self.means[key]
