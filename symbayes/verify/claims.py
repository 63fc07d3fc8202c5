"""Checks one claim: a chain link by link, and each link by the test for its kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeAlias

from symbayes.errors import LimitError
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable
from symbayes.syntax.evaluation.numbers import ABSORPTIONS
from symbayes.syntax.tree import (
    CONST,
    INFINITY,
    Alias,
    ArgMax,
    Call,
    Choice,
    Limit,
    Logic,
    Node,
    Operator,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import mentions, names, rewrite, walk, without_aliases
from symbayes.verify import equations, laws, maximisers, relations
from symbayes.verify.choice import Worlds
from symbayes.verify.findings import Breach, Finding, gravest
from symbayes.verify.trial import Trial

Test: TypeAlias = Callable[[Trial, Environment], Breach | None]

_QUICK, _SLOW, _FINITE, _BRANCHING = 8, 2, 24, 40  # worlds in which a link must hold


def check(claim: Node, worlds: Worlds, conditions: Sequence[Node] = (), about: Sequence[Node] = ()) -> Finding | None:
    """None when the claim holds."""

    def trial(link: Node) -> Trial:
        variables = about or [each for each in worlds.unknowns if mentions(link, names(each))]
        return Trial(worlds, tuple(map(without_aliases, conditions)), tuple(map(without_aliases, variables)))

    return gravest(_tried(link, trial(link)) for link in _links(claim))


def _links(claim: Node) -> Iterator[Node]:
    match claim:
        case Alias(_, meaning):
            yield from _links(meaning)
        case Rel():
            yield from claim.links()
        case Logic("and", parts):
            yield from (link for part in parts for link in _links(part))
        case Logic("implies" | "iff" as op, parts):
            yield from (Logic(op, pair) for pair in pairwise(parts))
        case _:
            yield claim


def _tried(link: Node, trial: Trial) -> Finding | None:
    bare = _shared(link)
    test = partial(_test_for(bare, trial), trial)
    wanted, passed, failures, reason = _worlds_wanted(bare, trial), 0, 0, "no world satisfies the facts and conditions"
    for env in trial.worlds.meeting(trial.conditions, bare):
        try:
            absorbed = ABSORPTIONS.count
            if breach := trial.in_every_case(test, env):
                if ABSORPTIONS.count > absorbed and _is_plain_arithmetic(bare):
                    raise Undefined("its numbers are too far apart in size")
                return Finding(link, breach)
            passed += 1
        except (Undefined, LimitError) as error:
            reason = str(error)
            failures += isinstance(error, Unevaluable)
        if passed == wanted or failures > 5:
            break
    return None if passed else Finding(link, reason=reason)


def _shared(root: Node) -> Node:
    """Without aliases, and with one object for equal aggregates, so that each is evaluated once in a world."""
    seen: dict[Node, Node] = {}
    return rewrite(
        without_aliases(root), lambda part: seen.setdefault(part, part) if isinstance(part, Reduction) else part
    )


def _test_for(link: Node, trial: Trial) -> Test:
    match link:
        case Rel((left, right), (op,)):
            if isinstance(left, ArgMax) and isinstance(right, ArgMax):
                return partial(maximisers.same_maximiser, left, right)
            if isinstance(left, ArgMax) or isinstance(right, ArgMax):
                formula, search = (right, left) if isinstance(left, ArgMax) else (left, right)
                assert isinstance(search, ArgMax)
                return partial(maximisers.maximises, formula, search, op == "=")
            if op == "~":
                return partial(laws.has_law, left, right)
            if op == "∝" or CONST in walk(link):
                return partial(relations.equal_up_to_a_constant, link)
            return partial(relations.related, link)
        case Logic("implies" | "iff", _) if trial.about and not mentions(link, trial.worlds.random):
            return partial(equations.same_solutions, link)
    return partial(relations.true, link)


def _is_plain_arithmetic(link: Node) -> bool:
    """Searches, limits and integrals visit extreme numbers on purpose, and judge their own accuracy."""
    is_far = (isinstance(part, ArgMax | Limit) or part == INFINITY or _is_integral(part) for part in walk(link))
    return isinstance(link, Rel) and link.ops != ("~",) and not any(is_far)


def _is_integral(part: Node) -> bool:
    return isinstance(part, Operator) or (isinstance(part, Reduction) and part.op == "integral")


def _worlds_wanted(link: Node, trial: Trial) -> int:
    if not names(link):
        return 1
    parts = list(walk(link))
    if trial.worlds.is_finite:
        return _FINITE
    if any(map(_is_integral, parts)) or (isinstance(link, Rel) and link.ops == ("~",)):
        model = trial.worlds.problem.model
        return 1 if model and sum(len(law.variables) for law in model.priors) > 1 else _SLOW  # a double integral
    if isinstance(link, Logic) or any(isinstance(part, ArgMax) for part in parts):
        return _SLOW + 1
    return _BRANCHING if has_cases(link) else _QUICK


def has_cases(term: Node) -> bool:
    return any(isinstance(part, Choice) or (isinstance(part, Call) and part.name == "indicator") for part in walk(term))
