"""Probabilities and moments under a plate model, as means over random walks on its joint density."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from symbayes.model.symbols import ancestors
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import MP, Environment, Unevaluable, value
from symbayes.syntax.tree import Name, Node, Operator, Rel, add, equal, multiply
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import has_operator, mentions, names, outermost, substitute
from symbayes.verify.arrays import Array, array, in_floats
from symbayes.verify.findings import Breach
from symbayes.verify.plates.cells import NEW, Cells, Place, base_of, parents_in
from symbayes.verify.plates.datasets import Dataset, Setting
from symbayes.verify.plates.walkers import Factor, Walkers, constraints, factor_of, linked, stated_factors

_BATCHES, _BATCH, _SWEEPS = 20, 50, (40, 200)
_AGREE, _DIFFER = 4, 8  # standard errors
_RESOLUTION = 0.01
_MOST_SHARE = 0.04  # of one walker in a mean


class _Question(NamedTuple):
    """The means of some formulas as the `free` cells wander."""

    factors: list[Factor]
    free: list[str]
    formulas: tuple[Node, ...]
    has_modes: bool  # a discrete cell is the parent of another, and a walk may never leave its first value


def simulated(
    claim: Node, place: Place, dataset: Dataset, setting: Setting, parameters: Collection[str]
) -> Breach | None:
    """A doubt gets a longer walk, and only a gap far beyond the error and the drift of that walk is a breach."""
    if not (isinstance(claim, Rel) and claim.ops == ("=",)):
        raise Unevaluable("a claim about means that is not one equation")
    operators = {each: Name(f"#{k}") for k, each in enumerate(outermost(claim, (Operator,)))}
    outside = substitute(claim, dict(operators))
    still = {*parameters, *names(outside)}
    questions = {name.id: _question(each, place, dataset, setting, still) for each, name in operators.items()}
    written = [dataset.cells.written(side, place) for side in outside.children()]
    floats = in_floats(Environment(dataset.values, calls=dataset.env.calls))
    for sweeps in _SWEEPS:
        found = {name: _moment(question, dataset, sweeps) for name, question in questions.items()}
        left, right = (array(side, floats.given(found)) + np.zeros((2, _BATCHES)) for side in written)
        gaps, size = left - right, np.abs(left.mean()) + np.abs(right.mean())
        error = gaps.mean(axis=0).std(ddof=1) / np.sqrt(_BATCHES) + 1e-12
        drift = abs(gaps[0].mean() - gaps[1].mean())
        if abs(gaps.mean()) < _AGREE * error and error < 3 * _RESOLUTION * (size if right.any() else 1):
            return None
    may_be_trapped = any(each.has_modes for each in questions.values())
    if may_be_trapped or not abs(gaps.mean()) > _DIFFER * max(error, drift) + _RESOLUTION * size:
        raise Unevaluable("a mean that could not be simulated accurately")
    return Breach(dataset.env.given(place), MP.mpf(left.mean()), MP.mpf(right.mean()), "by simulation")


def _question(asked: Node, place: Place, dataset: Dataset, setting: Setting, still: set[str]) -> _Question:
    assert isinstance(asked, Operator)
    model, given = setting.model, list(conjuncts(*asked.given))
    if not all(isinstance(each, Name) for each in given) or any(map(has_operator, asked.args)):
        raise Unevaluable("a mean given an event, or inside another")
    is_evidence = asked.name == "pdf" and all(isinstance(each, Name) for each in asked.args)
    seen = {*names(*given, *asked.args * is_evidence)}
    if not seen.isdisjoint(DATA):
        seen |= {law.name for law in model.laws} - parents_in(model) - model.hidden
    held = seen | still
    drawn = [name for law in dataset.laws for name in law.names]
    free = [name for name in drawn if base_of(name) not in held or (name.endswith(NEW) and name not in seen)]
    cells = Cells(model, {name: x for name, x in dataset.values.items() if name not in free}, setting.letters)
    laws = list(cells.laws(setting.also))
    args = tuple(cells.written(each, place) for each in asked.args if not is_evidence)
    typed = stated_factors(dataset)
    if is_evidence:
        args = (multiply(factor_of(law).density for law in laws if base_of(law.names[0]) in names(*asked.args)),)
        laws = [law for law in laws if base_of(law.names[0]) not in names(*asked.args)]
    elif asked.name == "P":
        args = (multiply(args),)
    elif asked.name not in ("E", "Var", "Cov"):
        raise Unevaluable(f"{asked.name} beside indices")
    # What is neither asked about nor seen, and has nothing of either kind below it, sums to 1.
    parents = {name: names(law.written) for law in laws for name in law.names}
    needed = ancestors(
        (*names(*args), *(name for name in drawn if name not in free)), lambda name: parents.get(name, ())
    )
    kept = [law for law in laws if not needed.isdisjoint(law.names)]
    totals = (add(law.variables) for law in kept if law.written.name == "Multinomial")  # as many as were observed
    counts = (equal(total, value(total, Environment(dataset.values))) for total in totals)
    factors = [*(factor_of(law, is_measure=True) for law in kept), *typed, *constraints(counts)]
    formulas = args if asked.name not in ("Var", "Cov") else (args[0], args[-1], args[0] * args[-1])
    free = linked(names(*args), factors, free)
    discrete = {name for law in kept if law.discrete for name in law.names if name in free}
    has_modes = any(mentions(law.written, discrete - {*law.names}) for law in kept if law.names[0] in free)
    return _Question(factors, free, formulas, has_modes)


def _moment(question: _Question, dataset: Dataset, sweeps: int) -> Array:
    """For each half of the walk and each batch of walkers: the mean of one formula, or a covariance from three."""
    walkers = Walkers(question.factors, dataset.values, question.free, _BATCHES * _BATCH)
    rows = [
        [array(each, env) + np.zeros(walkers.count) for each in question.formulas] for env in walkers.wander(sweeps)
    ]
    sizes = np.abs(np.array(rows)[:, -1]).mean(axis=0)
    if sizes.max() > _MOST_SHARE * sizes.sum():
        raise Unevaluable("a mean that rests on rare values")
    means = np.reshape(rows, (2, sweeps // 2, len(question.formulas), _BATCHES, _BATCH)).mean(axis=(1, 4))
    return means[:, 0] if len(question.formulas) == 1 else means[:, 2] - means[:, 0] * means[:, 1]
