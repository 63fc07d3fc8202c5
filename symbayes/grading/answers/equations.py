"""Estimates with no closed form. The answer is an equation, which must hold at the maximum found numerically."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from symbayes.errors import SymbayesError
from symbayes.grading.answers.claims import Claim
from symbayes.grading.answers.formulas import formula_verdict
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.answers.reference import witness
from symbayes.grading.verdict import Verdict
from symbayes.syntax.evaluation import Environment, real, value
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.tree import ONE, Call, Group, Logic, Node, Rel, Text
from symbayes.syntax.walk import mentions, names, walk, without_aliases, without_hats

_TRIALS, _SEARCHES = 4, 12
_NUDGE = Fraction(101, 100)
_HOLDS, _FAILS = 1e-4, 1e-2  # the gap between the sides, as a share of what moving the estimate by 1% makes of it


def verdict(key: Key, claim: Claim) -> Verdict:
    terms = [without_hats(term) for term in claim.terms]
    if any(isinstance(term, Group | Logic | Rel | Text) for term in terms):
        return Verdict("unreadable", "It could not be read as one equation.")
    hatted = [part for part in walk(claim.read) if isinstance(part, Call) and part.name == "hat"]
    if not set(names(*hatted)) <= set(key.unknowns):
        return Verdict("undecided", "It has a hat on something that is not estimated here.")
    if len(terms) == 1 and mentions(terms[0], names(key.target)):
        return Verdict("undecided", "It is not an equation, and not a formula in the data alone.")
    sides = [key.target, *terms] if len(terms) == 1 else terms
    if sides[0] == key.target and not mentions(sides[-1], key.unknowns) and key.result.number is not None:
        return formula_verdict(key, sides[-1], key.number)
    used = set(names(*sides)) & set(key.unknowns)
    shown = [without_aliases(each) for each in (key.target, key.result.statement, key.result.formula) if each]
    agreed = 0
    for env in at_the_maximum(key):
        for gap in (side - sides[-1] for side in sides[:-1]):
            share = _share(key, gap, env)
            if share is not None and share > _FAILS:
                given, truth = (value_or_none(side, env) for side in (sides[-1], sides[-1] + gap))
                feedback = "This does not hold at the maximum. Try it on a small example."
                return Verdict("incorrect", feedback, witness=witness(env, sides, given, truth))
            agreed += share is not None and share < _HOLDS
    if agreed < max(2, len(at_the_maximum(key))) * (len(sides) - 1):
        return Verdict("undecided", "It could be neither shown right nor shown wrong.")
    if not used <= set(names(*shown)) or not set(names(*sides)) - used:
        return Verdict("undecided", "It holds at the maximum, but it does not settle the estimate by itself.")
    return Verdict("correct", "Correct.")


def _share(key: Key, gap: Node, env: Environment) -> float | None:
    """None for an equation that is undefined, or that holds whatever the unknown is."""
    moved = at(key.target, value(key.target, env) * _NUDGE, env)
    here, there = value_or_none(gap, env), value_or_none(gap, moved)
    return (
        None if here is None or there is None or here == there else float(abs(real(here) / (real(there) - real(here))))
    )


@lru_cache(maxsize=32)
def at_the_maximum(key: Key) -> tuple[Environment, ...]:
    """Small data, with every unknown at its estimate."""
    return tuple(islice(_fitted(key), _TRIALS))


def _fitted(key: Key) -> Iterator[Environment]:
    model = key.problem.model
    assert model is not None
    for env, _ in key.reference(ONE).many[:_SEARCHES]:
        data = {name: each for name, each in env.values.items() if name in (*model.observed, *model.knowns)}
        with suppress(SymbayesError):
            estimates = key.evaluated(data)
            for target, result in reversed(key.estimates):
                if target in model.unknowns and result.name in estimates:
                    env = at(target, Fraction(estimates[result.name]), env)
            yield env
