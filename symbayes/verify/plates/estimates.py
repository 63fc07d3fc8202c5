"""Estimates in a plate model, which a random search tries to beat."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Undefined, Unevaluable, Value, value
from symbayes.syntax.evaluation.numbers import exact
from symbayes.syntax.tree import ZERO, Indexed, Name, Node, Pow, call, equal, node
from symbayes.syntax.walk import names, substitute
from symbayes.verify.findings import Breach, Finding
from symbayes.verify.plates.cells import Cells, base_of, parents_in
from symbayes.verify.plates.datasets import Dataset, Setting, summands
from symbayes.verify.plates.results import SEARCHES, tried
from symbayes.verify.plates.walkers import Factor, Walkers, factor_of, linked, stated_factors

_WALKERS = 200


def estimate(target: Node, estimates: Mapping[Node, Node], setting: Setting, method: str) -> Finding | None:
    """No search climbs higher than the `estimates`. What none of them mentions is held still, or else searched too.

    By EM they are updates, and what they maximise is the expected log-likelihood at the data set's current values.
    """
    model, claim = setting.model, equal(call("hat", target), estimates[target])
    bases, parents = {names(each)[0] for each in estimates}, parents_in(model) - model.hidden
    said = {*bases, *names(*estimates.values(), *setting.conditions), *model.constants, *model.sizes, *model.labels}
    priors = {law.name for law in model.laws if law.name in bases or law.name in parents - said}

    def test(dataset: Dataset) -> Breach | None:
        point = dict(_points(estimates, dataset))
        laws = _complete_laws(dataset) if model.hidden else dataset.laws
        kept = [law for law in laws if method != "MLE" or base_of(law.names[0]) not in priors]
        factors = [*map(factor_of, kept), *stated_factors(dataset)]
        for law in (each for each in kept if base_of(each.names[0]) in model.hidden):
            factors = _expected(factors, law, dataset)
        own = [name for name in point if base_of(name) == names(target)[0]]
        if not own:
            raise Unevaluable("an estimate of a formula in the unknowns")
        values = _with_shares({**dataset.values, **point}, point, factors)
        siblings = [name for name in values if base_of(name) in bases and name not in point]
        others = [name for name in values if base_of(name) in parents - said]
        if Walkers(factors, values, own, 1).heights[0] == -np.inf:
            return Breach(dataset.env, point[own[0]], "undefined", "as the estimates lie outside the domain")
        rival: dict[str, float] | None = None
        for nuisance in (siblings, *[siblings + others] * bool(others)):
            if (rival := _rival(factors, values, linked(own, factors, (*point, *nuisance)), nuisance)) is None:
                return None
        if rival is None or not priors.isdisjoint(map(base_of, others)):
            raise Unevaluable("other unknowns may have been integrated out")
        moved = max(own, key=lambda name: abs(rival[name] - float(point[name])))
        return Breach(dataset.env, point[moved], MP.mpf(rival[moved]), f"which does better as {moved}")

    if model.hidden and method != "EM":
        return Finding(claim, reason="a likelihood from which hidden variables are summed out")
    return tried(claim, setting, SEARCHES, test)


def _points(estimates: Mapping[Node, Node], dataset: Dataset) -> Iterator[tuple[str, Value]]:
    cells = dataset.cells
    for target, formula in estimates.items():
        if isinstance(target, Pow) and isinstance(target.base, Name | Indexed):
            formula, target = formula ** (1 / target.exponent), target.base
        for place in cells.places(cells.model.free_ranges(target), {}) if isinstance(target, Name | Indexed) else ():
            yield names(cells.written(target, place))[0], exact(value(formula, dataset.env.given(place)))


def _with_shares(values: dict[str, Value], point: Collection[str], factors: Sequence[Factor]) -> dict[str, Value]:
    """Where only some cells of a simplex are estimated, the others share what is left."""
    for shares in {tuple(summands(fact)) for each in factors for fact in each.facts}:
        if (rest := [name for name in shares if name not in point]) and len(rest) < len(shares):
            values |= dict.fromkeys(rest, (1 - sum(values[name] for name in shares if name in point)) / len(rest))
    return values


def _complete_laws(dataset: Dataset) -> list[Law]:
    """With the hidden labels left to chance."""
    model = dataset.cells.model
    seen = {name: each for name, each in dataset.values.items() if base_of(name) not in model.hidden}
    return list(Cells(model, seen, dataset.cells.letters).laws())


def _expected(factors: Sequence[Factor], law: Law, dataset: Dataset) -> list[Factor]:
    """Each factor of one hidden cell at each of its values, to the power of that value's posterior probability."""
    own, hidden = [each for each in factors if law.names[0] in each.names], dataset.cells.model.hidden
    unseen = {name for each in own for name in each.names if base_of(name) in hidden}
    if law.written.name not in ("Bernoulli", "Categorical") or len(unseen) > 1:
        raise Unevaluable("an E-step over hidden values that are endless, or tied to each other")
    cases, joint = [], []
    for k in range(len(law.written.args) + 1):
        put_in = partial(substitute, replacements={law.variable: node(k)})
        cases.append([Factor(put_in(each.density), tuple(map(put_in, each.facts))) for each in own])
        at_current = Walkers(own, {**dataset.values, law.names[0]: k}, law.names, 1)
        joint.append(at_current.heights[0])
    if not np.isfinite(total := np.logaddexp.reduce(joint)):
        raise Undefined("data that no hidden value explains")
    weights = (node(Fraction(each)) for each in np.exp(np.subtract(joint, total)))
    pairs = ((each, weight) for case, weight in zip(cases, weights, strict=True) if weight != ZERO for each in case)
    return [*(each for each in factors if each not in own), *(Factor(f.density**w, f.facts) for f, w in pairs)]


def _rival(
    factors: Sequence[Factor], values: Mapping[str, Value], free: Sequence[str], others: Collection[str]
) -> dict[str, float] | None:
    """A point that is clearly higher than `values` are, with the `others` at their best."""
    if nuisance := [name for name in free if name in others]:
        values = {**values, **_best(Walkers(factors, values, nuisance, _WALKERS), 60)}
    walkers = Walkers(factors, values, free, _WALKERS)
    start, point = walkers.heights[0], _best(walkers, 60 if nuisance else 12)
    walkers.require_movement()
    return point if walkers.heights.max() > start + (1e-3 if nuisance else 1e-8) * (1 + abs(start)) else None


def _best(walkers: Walkers, sweeps: int) -> dict[str, float]:
    walkers.climb(sweeps)
    return {name: float(walkers.env.values[name][np.argmax(walkers.heights)]) for name in walkers.free}
