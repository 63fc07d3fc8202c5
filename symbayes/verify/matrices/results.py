"""What each kind of result claims, against its definition."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

from symbayes.model.matrices.draws import stacked
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, Value, real
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import cases
from symbayes.syntax.tree import Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import has_operator, names, walk
from symbayes.verify.findings import Breach, Finding, gravest, unless_undefined
from symbayes.verify.matrices import optima
from symbayes.verify.matrices.claims import MOST, check, held_at, placed, tried
from symbayes.verify.matrices.given import given_values, nested
from symbayes.verify.matrices.trials import Trials

_SHOWN_DIGITS = 1e-4  # the relative error of a number as it is printed
_ROWS = 16  # of data in which a search is likely to find a maximum


def estimates(
    formulas: Mapping[Node, Node], objective: Node, conditions: Sequence[Node], trials: Trials
) -> Finding | None:
    """With every unknown at its formula, no other point does better."""
    drawer, formulas = trials.drawer(seed=1), {own: trials.explained(each) for own, each in formulas.items()}
    free = [names(each)[0] for each in formulas]
    claim = equal(*next(iter(formulas.items())))
    draws = trials.environments(conditions, MOST)
    return tried(claim, lambda env: optima.better(objective, free, placed(formulas, env), drawer), draws)


def with_a_multiplier(claim: Rel, conditions: Sequence[Node], about: Sequence[Node], trials: Trials) -> Finding | None:
    """A link that does not hold everywhere must hold at the estimate."""
    open_ = (link for link in claim.links() if check(link, trials, conditions, about))
    return gravest(held_at(link, trials, at_the_estimates(conditions, trials)) for link in open_)


def at_the_estimates(conditions: Sequence[Node], trials: Trials) -> Iterator[Environment]:
    formulas = {own: trials.explained(each) for own, each in trials.estimators.items()}
    for env in trials.environments(conditions, MOST):
        with suppress(Undefined):
            yield placed(formulas, env)


def solutions(equations: Sequence[Rel], conditions: Sequence[Node], trials: Trials) -> Iterator[Environment]:
    """Draws with the unknowns where a search finds that the equations of an implicit estimate hold."""
    drawer, free = trials.drawer(seed=1), [names(each)[0] for each in trials.unknowns]
    sizes = {*names(*(span.high for span in trials.model.samples.values() if span.index == "i")), "n"}
    rows = {name: Fraction(_ROWS) for name in sizes.intersection((*drawer.dimensions, *drawer.counts))}
    gaps = [each.terms[0] - each.terms[-1] for each in equations]
    for env in trials.environments(conditions, MOST, rows):
        start = env.given({name: _shrunk(env.values[name]) for name in free})
        with suppress(Undefined):
            found = optima.solved(gaps, free, env if drawer.broken(start) else start)
            yield from [found] if found and not drawer.broken(found) else []


def _shrunk(given: Value) -> Value:
    """A vector near 0, where the usual links are far from flat."""
    return given / 16 if la.is_matrix(given) and given.shape[0] != given.shape[1] else given


def implicit(equations: Sequence[Rel], objective: Node, conditions: Sequence[Node], trials: Trials) -> Finding | None:
    """Where they hold, no other point does better."""
    drawer, free = trials.drawer(seed=1), [names(each)[0] for each in trials.unknowns]
    draws = solutions(equations, conditions, trials)
    return tried(equations[0], lambda env: optima.better(objective, free, env, drawer), draws, enough=2)


def refutation(claim: Node, values: Sequence[tuple[Node, Node]], trials: Trials) -> Finding | None:
    """The counterexample meets the assumptions and breaks the claim. One with a distribution is replaced by our own."""
    claim = trials.explained(claim)
    if any(isinstance(part, Operator) and part.name in ("Law", "pdf", "independent") for part in walk(claim)):
        found = check(claim, trials) or Finding(claim, reason="no counterexample was found")
        return None if found.breach else found
    if has_operator(claim):
        for env in trials.environments((), MOST):
            if _is_false(claim, env):
                return None
        return Finding(claim, reason="no counterexample was found")
    data = {own.id: nested(each) for own, each in values if isinstance(own, Name)}
    env = Environment(given_values(trials.model, data), trials.measure)
    try:
        if (broken := trials.drawer().broken(env)) is not None:
            return Finding(broken, Breach(env, False, True, "(the counterexample breaks an assumption)"))
        return None if _is_false(claim, env) else Finding(claim, Breach(env, True, False, "(it is no counterexample)"))
    except Unevaluable as cause:
        return Finding(claim, reason=str(cause))


def _is_false(claim: Node, env: Environment) -> bool:
    with unless_undefined():
        return not all(truth for _, truth in cases(claim, env))
    return False


def on_data(formula: Node, number: Node, data: Mapping[str, object], trials: Trials) -> Finding | None:
    """The numbers that are shown are the formula's."""

    def test(env: Environment) -> Breach | None:
        pair = la.each_entry(real, stacked([trials.explained(formula)], env)), la.matrix(list(_flat(nested(number))))
        return None if la.agree(*pair, _SHOWN_DIGITS) else Breach(env, *pair)

    try:
        env = Environment(given_values(trials.model, data), trials.measure)
    except Unevaluable as cause:
        return Finding(equal(formula, number), reason=str(cause))
    return tried(equal(formula, number), test, [env], enough=1)


def _flat(given: Value) -> Iterator[Value]:
    yield from (each for part in given for each in _flat(part)) if isinstance(given, tuple) else (given,)
