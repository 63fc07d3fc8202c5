"""Answers about a test: its rejection region in any form, or the decision on the problem's data."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import cycle, islice, product

from symbayes.derivation.result import Status
from symbayes.grading.answers import conclusions
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.letters import hypotheses
from symbayes.grading.answers.numbers import decimals, nudged, significant_digits
from symbayes.grading.answers.reference import witness
from symbayes.grading.verdict import Verdict
from symbayes.model.trials import trials
from symbayes.syntax.evaluation import Environment, Undefined, Value, holds
from symbayes.syntax.tree import Call, Logic, Node, Reduction, Rel, Text, relation
from symbayes.syntax.walk import literal, mentions, names, rewrite, walk, without_aliases

_SETTINGS, _DRAWS, _PAIRS, _HALVINGS = 3, 3, 4, 26
_SCALES = tuple(map(Fraction, ("1", "0", "1/10", "10")))


def decision_verdict(key: Key, text: str) -> Verdict | None:
    """None unless the text is a decision in words."""
    if not conclusions.is_decision(phrase := " ".join(text.replace("$", "").rstrip(".").split())):
        return None
    if key.result.number is None:
        return Verdict("undecided", "There are no data to decide on. Give the rejection region.", Text(text))
    if (is_right := conclusions.is_right(phrase, key)) is None:
        return Verdict("undecided", "It may be about another level, or another alternative.", Text(text))
    if is_right:
        return Verdict("correct", "Correct.", Text(text), proved=True)
    return Verdict("incorrect", "Compare the statistic with its critical value again.", Text(text), proved=True)


def region_verdict(key: Key, answer: Node) -> Verdict:
    """The two regions must agree on trials, and just inside and just outside the true one."""
    if not isinstance(answer, Rel | Logic) or key.result.status == Status.IMPLICIT:
        return Verdict("undecided", "It could not be compared with the rejection region.")
    if isinstance(answer, Rel) and answer.ops[0][0] in "<>" and {*answer.ops[1:]} & {"=", "≈"}:
        return _with_its_bound_worked_out(key, answer)
    answer, truth = key.spelt_out(answer), without_aliases(key.truth)
    if mentions(answer, key.unknowns):
        return Verdict("incorrect", "A rejection region cannot depend on an unknown.", mistake="uses-unknown")
    if answer == truth:
        return Verdict("correct", "Correct.", proved=True)
    if not mentions(answer, key.outcomes):
        return Verdict("undecided", "It does not speak of the data. Give the region, or say whether it rejects.")
    is_counted = any(law.discrete for law in key.problem.symbols.laws)  # where a decimal such as 0.75 is exact
    rounded = [each for each in decimals(answer) if each not in key.stated_numbers and not is_counted]
    readings = [answer, *(nudged(answer, each, way) for each in rounded for way in (1, -1))]
    seen = set()
    for env, rejects in _telling(key):
        with suppress(Undefined):
            if all(holds(each, env) != rejects for each in readings):
                if _may_have_numbers_in(key, answer, truth):
                    return Verdict("undecided", "It may have some of the data's statistics put in.")
                example = witness(env, (answer, truth), Fraction(not rejects), Fraction(rejects))
                return Verdict("incorrect", "On some data it decides otherwise than the test.", witness=example)
            seen.add(_place(truth, env))
    if len(seen) < 2 + _has_two_tails(truth) or any(significant_digits(each) < 2 for each in rounded):
        return Verdict("undecided", "It could be neither shown right nor shown wrong.")
    return Verdict("correct", "Correct.")


def _with_its_bound_worked_out(key: Key, chain: Rel) -> Verdict:
    """As in `xbar > 10 + 1.645 = 11.645`, where every form of the bound must get the same verdict."""
    verdicts = [region_verdict(key, Rel((chain.terms[0], bound), chain.ops[:1])) for bound in chain.terms[1:]]
    if {*chain.ops[1:]} <= {"=", "≈"} and len({each.status for each in verdicts}) == 1:
        return verdicts[-1]
    return Verdict("undecided", "Its links do not all give the same region.")


def _may_have_numbers_in(key: Key, answer: Node, truth: Node) -> bool:
    """As when s = 2 stands for the sample's spread."""
    has_data = bool(key.problem.summaries) or not key.outcomes.isdisjoint(key.problem.data)
    own, true = ({part for part in walk(each) if isinstance(part, Reduction)} for each in (answer, truth))
    return has_data and len(own) < len(true)


def _has_two_tails(region: Node) -> bool:
    return isinstance(region, Logic) or getattr(next(region.children()), "name", "") == "abs"


def _place(region: Node, env: Environment) -> int:
    """0 outside the region, and inside it 1 or -1 by the tail."""
    if not holds(region, env):
        return 0
    match region:
        case Logic("or", (first, _)):
            return -1 if holds(first, env) else 1
        case Rel((Call("abs", (statistic,)), _)):
            return -1 if holds(relation(statistic, "<", 0), env) else 1
    return 1


@lru_cache(maxsize=64)
def _telling(key: Key) -> list[tuple[Environment, bool]]:
    """Data with the test's decision on them, in pairs that straddle its boundary. They serve a whole class."""
    truth, problem = without_aliases(key.truth), key.problem
    fixed = {name: each for name, each in problem.data.items() if name not in key.outcomes}
    found = []
    for start in islice(trials(problem, key.result.conditions, fixed=fixed, also=names(truth)), _SETTINGS):
        constants = {name: each for name, each in start.values.items() if name not in (*key.outcomes, *key.unknowns)}
        sides: dict[int, list[Environment]] = {-1: [], 0: [], 1: []}
        for drawn in islice(trials(problem, key.result.conditions, fixed=constants), _DRAWS):
            for env in _spread(key, drawn, constants):
                with suppress(Undefined):
                    sides[_place(truth, env)].append(env)
        low, outside, high = (each[:: 1 + len(each) // (2 * _PAIRS)] for each in sides.values())
        inside = low + high
        found += [*((env, True) for env in inside), *((env, False) for env in outside)]
        for pair in zip(inside, cycle(outside), strict=False):
            with suppress(Undefined):
                found += zip(_straddling(key, truth, *pair), (True, False), strict=True)
    if any(law.discrete for law in problem.symbols.laws):
        return found
    interior = rewrite(truth, _strictly)  # the boundary has probability 0, so it may count either way
    return [(env, rejects) for env, rejects in found if holds(interior, env) == rejects]


def _strictly(part: Node) -> Node:
    return Rel(part.terms, tuple(op[0] for op in part.ops)) if isinstance(part, Rel) else part


def _spread(key: Key, env: Environment, constants: dict[str, Value]) -> Iterator[Environment]:
    """Small trials seldom lie in a tail, or near the hypothesis, so each sample is also stretched and shifted."""
    from symbayes.numeric.exact import Exact

    model = key.problem.model
    assert model is not None
    stated = (*(each.value for each in key.stated_numbers), *constants.values())
    sizes = sorted({abs(each) for each in stated if isinstance(each, Fraction)} | {Fraction(1)})[-3:]
    tested = (literal(each.terms[1]) for each in hypotheses(key))
    sizes += sorted({abs(each) for each in tested if each} - {*sizes})
    shifts = (Fraction(0), *(times * each for each in sizes for times in (1, -1, 3, -3, 100, -100)))
    counts = {name for law in model.observations if law.discrete for name in law.names}
    for name, scale, shift in product(model.observed, _SCALES, shifts):
        own = env.values[name]
        values = [scale * x + shift for x in (own if isinstance(own, tuple) else (own,))]
        values = [Fraction(math.floor(x)) for x in values] if name in counts else values
        moved = tuple(values) if isinstance(own, tuple) else values[0]
        exact = Exact(key.problem, {**env.values, name: moved})
        if not any(map(exact.failure, (*model.givens(), *key.result.conditions))):
            yield env.given({name: moved})


def _straddling(key: Key, truth: Node, inside: Environment, outside: Environment) -> list[Environment]:
    """Two points next to each other on the way between. Counts are rounded in turn, so that they move one by one."""
    laws = key.problem.symbols.laws

    def between(share: Fraction, name: str, is_whole: bool) -> Value:
        first, last = (each.values[name] for each in (inside, outside))
        pairs = list(zip(first, last, strict=True)) if isinstance(first, tuple) else [(first, last)]
        mixed = [a + share * (b - a) for a, b in pairs]
        if is_whole:
            mixed = [Fraction(math.floor(x + Fraction(2 * k + 1, 2 * len(pairs)))) for k, x in enumerate(mixed)]
        return tuple(mixed) if isinstance(first, tuple) else mixed[0]

    def at(share: Fraction) -> Environment:
        return inside.given({name: between(share, name, law.discrete) for law in laws for name in law.names})

    low, high = Fraction(0), Fraction(1)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(truth, at(middle)) else (low, middle)
    return [at(max(2 * low - high, Fraction(0))), at(high)]  # a step further in, as the last may be on the boundary
