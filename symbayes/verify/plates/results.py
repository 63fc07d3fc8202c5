"""What the results about a plate model claim, held against the model written out at small, unequal sizes."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from symbayes.errors import LimitError
from symbayes.model.plates.model import PlateLaw
from symbayes.model.statements import Statement
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, holds, value
from symbayes.syntax.tree import Call, Indexed, Name, Node, Operator, Rel, element
from symbayes.syntax.walk import has_operator, names, rewrite
from symbayes.verify.arrays import log_size
from symbayes.verify.findings import Breach, Finding
from symbayes.verify.plates.cells import base_of, parents_in
from symbayes.verify.plates.datasets import Dataset, Setting
from symbayes.verify.plates.means import simulated
from symbayes.verify.plates.walkers import Walkers, factor_of, stated_factors

_EXACT_TRIALS, SEARCHES, _SIMULATIONS = 8, 3, 2


def tried(claim: Node, setting: Setting, count: int, test: Callable[[Dataset], Breach | None]) -> Finding | None:
    """A data set on which the test raises Undefined is passed over."""
    passed, reason = 0, "no data were found that meet its conditions"
    for dataset in islice(setting.datasets(int(count == _EXACT_TRIALS)), 2 * count):
        try:
            with np.errstate(all="ignore"):
                if breach := test(dataset):
                    return Finding(claim, breach)
            if (passed := passed + 1) == count:
                break
        except (Undefined, LimitError) as error:
            reason = str(error)
    return None if passed else Finding(claim, reason=reason)


def posterior(statement: Rel, setting: Setting) -> Finding | None:
    """The joint density, as its variables move, keeps one ratio to the density that is claimed."""
    variable, written = statement.terms
    model = setting.model
    law = PlateLaw(Statement("law", 0, (variable, written)), ())
    row = variable.indices if isinstance(variable, Indexed) else ()
    if law.vector and len(row) < len(model.axes[law.name]):
        law = PlateLaw(Statement("law", 0, (element(law.name, *row, Name(law.vector.span.index)), written)), ())
    listed = law.vector.span.index if law.vector else None
    law = replace(law, spans=tuple(span for span in model.free_ranges(law.variable) if span.index != listed))
    unseen = ({each.name for each in model.laws} & parents_in(model)) - {*names(written), *model.labels} | model.hidden

    def test(dataset: Dataset) -> Breach | None:
        cells = dataset.cells
        factors = [*map(factor_of, dataset.laws), *stated_factors(dataset)]
        for place in cells.places(law.spans, {}):
            claimed = factor_of(own := cells.law(law, place))
            walkers = Walkers(factors, dataset.values, own.names, 40)
            if any(base_of(name) in unseen and name not in own.names for f in walkers.factors for name in f.names):
                raise Unevaluable("a posterior from which other unknowns are integrated out")
            *_, env = walkers.wander(3)
            gaps = walkers.heights - log_size(claimed.density, env)
            if not np.ptp(gaps) < 1e-7:
                least, most = MP.mpf(gaps.min()), MP.mpf(gaps.max())
                return Breach(dataset.env, least, most, "as the log ratio of the joint density to it")
        return None

    return tried(statement, setting, SEARCHES, test)


def holds_throughout(claim: Node, setting: Setting, parameters: Collection[str] = ()) -> Finding | None:
    """P, E, Var, Cov and Evidence are simulated, with the `parameters` held still whether or not they have priors."""

    def test(dataset: Dataset) -> Breach | None:
        places = list(dataset.cells.free_places(claim))
        if is_random:
            return simulated(claim, places[-1], dataset, setting, parameters)
        for env in map(dataset.env.given, places):
            if not value(claim, env):
                links = claim.links() if isinstance(claim, Rel) else ()
                sides = next((each.terms for each in links if not holds(each, env)), None)
                return Breach(env, *([value(side, env) for side in sides] if sides else (False, True)))
        return None

    claim = rewrite(claim, _by_definition)
    is_random = has_operator(claim)
    return tried(claim, replace(setting, is_tame=is_random), _SIMULATIONS if is_random else _EXACT_TRIALS, test)


def step(claim: Rel, setting: Setting) -> Finding | None:
    """A chain of equations or inequalities, in which an element may be the variable of a derivative."""

    def test(dataset: Dataset) -> Breach | None:
        env, place = Environment(dataset.values, calls=dataset.env.calls), [*dataset.cells.free_places(claim)][-1]
        for link in claim.links():
            if not value(written := dataset.cells.written(link, place), env):
                left, right = (value(side, env) for side in written.children())
                return Breach(dataset.env.given(place), left, right)
        return None

    return tried(claim, setting, _SIMULATIONS, test)


def _by_definition(part: Node) -> Node:
    match part:
        case Call("Evidence", data):
            return Operator("pdf", data)
        case Call("Bias" | "MSE" as name, (estimator, target)):
            return Operator("E", ((estimator - target) ** (1 if name == "Bias" else 2),))
    return part
