"""One joint distribution for the variables that have no law: equally likely outcomes, with the stated moments."""

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations, product

from symbayes.model.matrices.model import MatrixModel
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, Value, real
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import points, size, value
from symbayes.syntax.matrices import SCALAR
from symbayes.syntax.tree import Indexed, Name, Node, Operator, Rel, call
from symbayes.syntax.walk import has_operator, names

Outcome = dict[str, Value]


def lawless_names(model: MatrixModel) -> frozenset[str]:
    defined = {names(each)[0] for each in model.definitions}
    return frozenset(name for name in model.random - defined if not model.law_of(name))


def stated_moments(model: MatrixModel) -> dict[tuple[str, str], Node]:
    """By "E" or "Cov", and the variable's name."""
    found: dict[tuple[str, str], Node] = {}
    for fact in model.facts:
        for sides in permutations(fact.terms) if isinstance(fact, Rel) and fact.ops == ("=",) else ():
            match sides:
                case Operator("E" | "Var" | "Cov" as kind, (Name(name),), ()), other if not has_operator(other):
                    found["E" if kind == "E" else "Cov", name] = other
    return found


def needs(model: MatrixModel) -> Iterator[Node]:
    """A stated covariance is one."""
    stated = stated_moments(model).items()
    yield from (call("positive semidefinite", each) for (kind, _), each in stated if kind == "Cov")


def outcomes(model: MatrixModel, wanted: frozenset[str], env: Environment) -> list[Outcome]:
    """They depend only on the dimensions and the stated moments. Variables are independent only where it is said."""
    tables = [_table(model, group, env) for group in _groups(model) if not wanted.isdisjoint(group)]
    return [{name: each for row in rows for name, each in row.items()} for rows in product(*tables)]


def _groups(model: MatrixModel) -> list[list[str]]:
    apart = list(model.independent)
    if any(not isinstance(each, Name | Indexed) for members in apart for each in members):
        raise Unevaluable("no distribution is at hand in which formulas are independent")
    for fact in model.facts:
        match fact:
            case Rel((Operator("Cov", (Name(), Name()) as pair), other), ("=",)) if not names(other) or _is_zero(other):
                apart.append(pair)
    alone = sorted(lawless_names(model).intersection(names(*(each for members in apart for each in members))))
    return [*([name] for name in alone), sorted(lawless_names(model).difference(alone))]


def _is_zero(formula: Node) -> bool:
    return formula == call("zeros", *formula.children())


def _table(model: MatrixModel, group: Sequence[str], env: Environment) -> list[Outcome]:
    """A variable repeats its values, so that there is something left to average once it is given."""
    shapes = {name: [size(each, env) for each in model.shapes.get(name, SCALAR)] for name in group}
    count = max(rows for rows, _ in shapes.values()) + 2
    draws, stated, columns = random.Random(str(shapes)), stated_moments(model), {}

    def drawn(name: str) -> Value:
        rows, across = shapes[name]
        return la.squeezed(la.matrix([[draws.randint(-9, 14) for _ in range(across)] for _ in range(rows)]) / 5)

    for name in group:
        span = model.samples.get(name)
        own = [{k: drawn(name) for k in points(span, env)} if span else drawn(name) for _ in range(count)]
        own *= min(len(group), 3)
        draws.shuffle(own)
        if ("Cov", name) in stated or ("E", name) in stated:
            mean, spread = (stated.get((kind, name)) for kind in ("E", "Cov"))
            own = _with_moments(own, mean and value(mean, env), spread and value(spread, env))
        columns[name] = own
    return [dict(zip(group, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _with_moments(values: Sequence[Value], mean: Value | None, covariance: Value | None) -> list[Value]:
    share = Fraction(1, len(values))
    centre = la.multiplied(share, la.added(values))
    gaps = [la.subtracted(each, centre) for each in values]
    if covariance is not None:
        own = la.multiplied(share, la.added(la.multiplied(each, la.transposed(each)) for each in gaps))
        gaps = [la.multiplied(root(covariance), la.inverted(root(own)), each) for each in gaps]
    return [la.added((centre if mean is None else mean, each)) for each in gaps]


def root(covariance: Value) -> Value:
    """A square matrix L with L Lᵀ equal to it."""
    if (terms := la.factored(covariance)) is None:
        raise Undefined("a covariance that is not positive semidefinite")
    found = la.filled(*la.matrix(covariance).shape)
    for at, (weight, column) in enumerate(terms):
        found[:, [at]] = la.matrix(la.multiplied(MP.sqrt(real(weight)), column))
    return la.squeezed(found)
