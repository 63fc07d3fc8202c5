"""Worlds for checking steps and students' working: distributions that satisfy a probability problem's facts."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations, islice

import sympy

from symbayes.algebra.bridge import Expr, symbol
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.regions import Region, points
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.families.densities import against
from symbayes.model.problem import Find, Problem, Structure
from symbayes.model.values import TRUTH
from symbayes.probability.credal.exact import Quantity, written
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.model import Model, model_of, sample_space_of, with_sample_ranges
from symbayes.probability.credal.space import SampleSpace
from symbayes.probability.credal.tables import impossible
from symbayes.syntax.chances import both, chance, operators
from symbayes.syntax.evaluation import Environment, Measure, Number, Undefined, Unevaluable, Value, calculus, value
from symbayes.syntax.evaluation.joint import Joint
from symbayes.syntax.evaluation.numbers import product, quotient, total
from symbayes.syntax.tree import ONE, Call, Mul, Name, Node, Operator, Rel, Text, equal, multiply
from symbayes.syntax.walk import names, substitute, walk

Point = Mapping[Expr, Expr]
Weighted = list[tuple[dict[str, Value], Number]]
_WORLDS = 4
_MOST_OUTCOMES = 1300
_OUTCOMES_CHECKED = 8
_LARGEST_BLOCK = 128


def stated_worlds(problem: Problem) -> Iterator[Environment]:
    """Several where the facts leave freedom or have symbols; none where they clash or cannot be solved."""
    asked = [goal.asked for goal in problem.goals if isinstance(goal, Find)]
    try:
        space = sample_space_of(problem, asked)
        try:
            model = _freest_model(space)
        except Unworkable:
            model = _freest_model(with_sample_ranges(space, asked))
    except (Unworkable, Diverges, LimitError):
        return
    space = model.space
    texts = (part for root in (*space.facts, *space.asked, *space.definitions.values()) for part in walk(root))
    labels = {part.text for part in texts if isinstance(part, Text)}
    labels |= {each for values in space.values.values() for each in values if isinstance(each, str)}
    fixed = {**TRUTH, **{label: label for label in labels}, **space.definitions}
    symbols = [name for name in problem.order if name not in fixed and name not in space.random]
    for region in _where_answered(model):
        is_free = symbols or region.unknowns - region.solved.keys()
        for point in islice(points(region, map(symbol, symbols)), _WORLDS if is_free else 1):
            constants = {name: each for name, each in fixed.items() if name not in space.random}
            constants |= {name: _number(symbol(name), point) for name in symbols}
            env = Environment(constants, _measure(model, region, point))
            facts = (_is_satisfied(fact, space, env) for fact in space.facts)
            if all(facts) and all(_is_heeded(structure, env) for structure in space.structures):
                yield env


def _freest_model(space: SampleSpace) -> Model:
    """If it is small, with no independence beyond what is assumed even among variables that nothing asks about."""
    if space.size(Layout(space, space.sources, space.random).block) <= _LARGEST_BLOCK:
        with suppress(Unworkable):
            return model_of(space, space.random)
    return model_of(space)


def _where_answered(model: Model) -> Iterator[Region]:
    """The regions, narrowed to the values of the symbols for which the queries' sums and integrals are worked."""
    for asked in model.space.asked if model.space.unlisted else ():
        with suppress(SymbayesError, Undefined):
            model.quantity(asked)
    for region in model.regions:
        facts = list(model.integrator.conditions)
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


def _measure(model: Model, region: Region, point: Point) -> Measure:
    space = model.space
    if space.size(space.values) * 2 ** len(space.vague) > _MOST_OUTCOMES:
        return _Eliminating(model, region, point)
    outcomes: Weighted = [({}, Fraction(1))]
    for table in model.outcomes.tables:
        rows = {given: [(own, _number(cell, point)) for own, cell in row.items()] for given, row in table.rows.items()}
        outcomes = [
            ({**outcome, **dict(zip(table.children, own, strict=True))}, product((weight, cell)))
            for outcome, weight in outcomes
            for own, cell in rows[tuple(outcome[name] for name in table.parents)]
            if cell
        ]
    if model.moments:
        outcomes = [
            (
                {**outcome, **{name: _number(each, {}) for name, each in values.items()}},
                product((weight, _number(share, {}))),
            )
            for outcome, weight in outcomes
            for values, share in model.moments.outcomes({name: outcome[name] for name in model.moments.context}, point)
        ]
    return _Integrating(model, region, point, outcomes) if space.unlisted else Joint(outcomes)


class _Eliminating(Measure):
    """For a problem with too many outcomes to list. It shares the engine's elimination and integrals, so it tests the
    rules and the arithmetic of a step, and not those."""

    def __init__(self, model: Model, region: Region, point: Point) -> None:
        self.model, self.region, self.point = model, region, point

    def operate(self, operator: Operator, env: Environment) -> Value:
        space = self.model.space
        numbers = {
            name: env.values.get(name)
            for name in names(operator)
            if name not in space.random and name not in space.definitions
        }
        known: dict[Node, Node] = {
            Name(name): written(each) for name, each in numbers.items() if isinstance(each, Fraction)
        }
        try:
            found = self.model.quantity(space.clean(substitute(operator, known)), self.region)
        except SymbayesError as reason:
            raise Unevaluable(str(reason)) from None
        if isinstance(found, Fraction):
            return found
        return value(written(found.xreplace(self.point)), env)

    def range_of(self, variable: Node, env: Environment) -> Iterable[Value]:
        if not self.model.space.values.keys() >= set(self.model.space.bases(variable)):
            return super().range_of(variable, env)
        return [key[0] for key in self.model.outcomes.distribution([variable])]


class _Integrating(_Eliminating):
    """Numeric sums and integrals, where just one variable cannot be listed."""

    tolerance = calculus.TOLERANCE

    def __init__(self, model: Model, region: Region, point: Point, outcomes: Weighted) -> None:
        super().__init__(model, region, point)
        self.outcomes = outcomes
        self.means: dict[object, Number] = {}

    def operate(self, operator: Operator, env: Environment) -> Value:
        space = self.model.space
        operator = operator.map(space.expanded)
        pending = self.model.integrator.pending(space.bases(operator))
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
        law, body = self.model.space.laws[name], Mul((condition, formula))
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
