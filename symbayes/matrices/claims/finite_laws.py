"""Joint laws with a few outcomes, for the random vectors of a counterexample."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, product
from math import prod

from symbayes.derivation.step import Table
from symbayes.model.matrices.draws import Drawer
from symbayes.syntax.evaluation import Environment, Measure, Undefined, Unevaluable, Value, as_node
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import holds, value
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import names

Outcomes = list[tuple[Fraction, dict[str, Value]]]


@dataclass
class FiniteLaw(Measure):
    outcomes: Outcomes

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.outcomes[0][1])

    def environments(self, env: Environment) -> list[Environment]:
        return [env.given(values) for _, values in self.outcomes]

    def operate(self, operator: Operator, env: Environment) -> Value:
        """What stands after a bar has the value that it has in the environment."""
        if operator.name not in ("E", "Var", "Cov") or any(isinstance(each, Rel) for each in operator.given):
            raise Unevaluable(f"{operator.name} has no meaning here")
        cases = [
            (mass, there)
            for (mass, _), there in zip(self.outcomes, self.environments(env), strict=True)
            if all(la.agree(value(each, there), value(each, env)) for each in operator.given)
        ]
        whole = sum(mass for mass, _ in cases)

        def mean(values: Sequence[Value]) -> Value:
            return la.added(la.multiplied(mass / whole, each) for (mass, _), each in zip(cases, values, strict=True))

        sides = [[value(each, there) for _, there in cases] for each in operator.args]
        if operator.name == "E":
            return mean(sides[0])
        first, last = ([la.subtracted(each, mean(own)) for each in own] for own in (sides[0], sides[-1]))
        return mean([la.multiplied(one, la.transposed(other)) for one, other in zip(first, last, strict=True)])

    def _rows(self) -> dict[tuple[Node, ...], Fraction]:
        rows: dict[tuple[Node, ...], Fraction] = {}
        for mass, values in self.outcomes:
            key = tuple(map(as_node, values.values()))
            rows[key] = rows.get(key, 0) + mass
        return rows

    def masses(self) -> Iterator[tuple[Node, Node]]:
        for row, mass in self._rows().items():
            yield Operator("P", tuple(map(equal, map(Name, self.names), row))), as_node(mass)

    def table(self) -> Table:
        header = (*(say("{}", Name(name)) for name in self.names), say("probability"))
        rows = ((*row, as_node(mass)) for row, mass in self._rows().items())
        return Table(header, tuple(tuple((each,) for each in row) for row in rows))


def with_finite_law(drawer: Drawer, env: Environment) -> Environment | None:
    """With a law for the random names that have none, which meets every assumption at every outcome."""
    model = drawer.model
    own = [name for name in drawer.names if name in model.random and not model.law_of(name)]
    if not own or any(name in model.samples for name in own):
        return None
    with suppress(Undefined):
        parts = [_outcomes(drawer, members, env) for members in _classes(drawer, own)]
        outcomes = [
            (prod((mass for mass, _ in each), start=Fraction(1)), {k: v for _, part in each for k, v in part.items()})
            for each in product(*parts)
        ]
        env = env.given(outcomes[0][1], law := FiniteLaw(outcomes))
        for fact in model.facts:
            match fact:
                case Rel((Operator() as moment, Name(name)), ("=",)) if not holds(fact, env):
                    env = env.given({name: value(moment, env)})
        if all(holds(each, there) for there in law.environments(env) for each in drawer.conditions):
            return env
    return None


def _stated(drawer: Drawer, kinds: Sequence[str], name: str) -> Node | None:
    for fact in drawer.model.facts:
        match fact:
            case Rel((Operator(kind, args, ()), right), ("=",)) if kind in kinds and {*args} == {Name(name)}:
                return right
    return None


def _classes(drawer: Drawer, own: Sequence[str]) -> list[list[str]]:
    """Names that vary together. Those of different classes are independent."""
    apart = [[{*names(each)} for each in members] for members in drawer.model.independent]

    def may_join(one: str, other: str) -> bool:
        is_apart = any(one in a and other in b for members in apart for a in members for b in members if a is not b)
        spreads = (_stated(drawer, ("Cov", "Var"), each) for each in (one, other))
        return not is_apart and all(each is None or isinstance(each, Name) for each in spreads)

    classes: list[list[str]] = []
    for name in drawer.random.sample(own, len(own)):
        open_ones = [each for each in classes if all(may_join(name, other) for other in each)]
        if open_ones and drawer.random.random() < 0.8:
            drawer.random.choice(open_ones).append(name)
        else:
            classes.append([name])
    return sorted(sorted(each) for each in classes)


def _outcomes(drawer: Drawer, members: Sequence[str], env: Environment) -> Outcomes:
    spread = _stated(drawer, ("Cov", "Var"), members[0])
    if spread and not isinstance(spread, Name):
        found = [(mass, {members[0]: each}) for mass, each in _having(value(spread, env), env.values[members[0]])]
    else:
        size = drawer.random.choice((2, 2, 3, 4))
        drawn = (drawer.redrawn(members, env) or env for _ in range(size))
        found = [(Fraction(1, size), {name: each.values[name] for name in members}) for each in drawn]
    for name in members:
        if (mean := _stated(drawer, ("E",), name)) and not isinstance(mean, Name):
            shift = la.subtracted(value(mean, env), la.added(la.multiplied(mass, each[name]) for mass, each in found))
            found = [(mass, each | {name: la.added((each[name], shift))}) for mass, each in found]
    return found


def _having(covariance: Value, like: Value) -> list[tuple[Fraction, Value]]:
    """Points about 0, in pairs along the columns of a factorisation of the covariance."""
    if (terms := la.factored(covariance)) is None or any(type(weight) is not Fraction for weight, _ in terms):
        raise Undefined("a covariance that is not semidefinite")
    whole = sum(weight for weight, _ in terms)
    reach = next(Fraction(k) for k in count(1) if k * k >= whole)
    found = [(w / 2 / reach**2, la.multiplied(sign * reach, la.squeezed(own))) for w, own in terms for sign in (1, -1)]
    return found + [(1 - whole / reach**2, la.multiplied(Fraction(0), like))] * (whole < reach**2)
