"""Checks one claim: a chain link by link, and each link by the test for its kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import TypeAlias

from symbayes.errors import LimitError
from symbayes.model.problem import Prove, Structure
from symbayes.syntax.evaluation import MP, Environment, Unbound, Undefined, Unevaluable, holds, real, value
from symbayes.syntax.evaluation.numbers import ABSORPTIONS
from symbayes.syntax.tree import CONST, INFINITY, PI, Alias, ArgMax, Limit, Logic, Node, Operator, Reduction, Rel, equal
from symbayes.syntax.walk import has_cases, has_operator, mentions, names, rewrite, walk, without_aliases
from symbayes.verify import equations, laws, maximisers, relations, statistics
from symbayes.verify.findings import Breach, Finding, gravest
from symbayes.verify.measure import Divergent
from symbayes.verify.network import Nonexistent, indices
from symbayes.verify.obligation import Obligation, cases, in_every_case
from symbayes.verify.semantics import Semantics
from symbayes.verify.statements import free_indices, narrowing_of, statements_in

Test: TypeAlias = Callable[[Obligation, Environment], Breach | None]

_QUICK, _SLOW, _FINITE, _BRANCHING = 8, 3, 12, 40  # environments in which a link must hold


def check(
    claim: Node, semantics: Semantics, conditions: Sequence[Node] = (), about: Sequence[Node] = ()
) -> Finding | None:
    """None when the claim holds."""

    def obligation(link: Node) -> Obligation:
        variables = about or [each for each in semantics.unknowns if mentions(link, names(each))]
        return Obligation(semantics, tuple(map(without_aliases, conditions)), tuple(map(without_aliases, variables)))

    if isinstance(claim, Operator) and claim.name == "independent" and semantics.lawless:
        structure = Structure("independent", claim.args, claim.given)
        claim = Logic("and", tuple(statements_in(structure, semantics.problem)))
    return gravest(_tried(link, obligation(link)) for link in _links(claim, semantics))


def _links(claim: Node, semantics: Semantics) -> Iterator[Node]:
    match claim:
        case Alias(_, meaning):
            yield from _links(meaning, semantics)
        case Rel((first, *_, last), ops) if {*ops} == {"="} and _is_by_statistics(equal(first, last), semantics):
            yield from (equal(term, last) for term in claim.terms[:-1])  # the first may have no value at one point
        case Rel():
            yield from claim.links()
        case Logic("and", parts):
            yield from (link for part in parts for link in _links(part, semantics))
        case Logic("implies" | "iff" as op, parts):
            yield from (Logic(op, pair) for pair in pairwise(parts))
        case _:
            yield claim


def _is_by_statistics(link: Node, semantics: Semantics) -> bool:
    return statistics.reading_of(without_aliases(link), semantics) is not None


def _tried(link: Node, obligation: Obligation) -> Finding | None:
    bare, semantics = _shared(link), obligation.semantics
    test = _test_for(bare, obligation)
    narrowing = narrowing_of(bare, semantics.problem)

    def breach_in(env: Environment) -> Breach | None:
        for index, span in free_indices(bare, semantics.problem).items() if narrowing else ():
            if index not in env.values:
                raise Unbound(index, len(indices(span, env)))
        if not (obligation.meets_conditions(env) and all(holds(fact, env) for fact in narrowing)):
            raise Undefined("nothing was found that meets the conditions")
        return test(obligation, env)

    wanted, passed, errors = _environments_wanted(bare, semantics), 0, list[tuple[Environment, Exception]]()
    for env in semantics.environments(obligation.conditions, bare):
        try:
            absorbed = ABSORPTIONS.count
            if breach := next((found for _, found in cases(breach_in, env) if found), None):
                if ABSORPTIONS.count > absorbed and _is_plain_arithmetic(bare):
                    raise Undefined("its numbers are too far apart in size")
                return Finding(link, breach)
            if not passed and (breach := _in_other_cases(bare, obligation, env, breach_in)):
                return Finding(link, breach)
            passed += 1
        except (Undefined, LimitError) as error:
            if isinstance(error, Divergent) and (breach := _number_for_nothing(bare, env, error)):
                return Finding(link, breach)
            errors.append((env, error))
        if passed == wanted or sum(isinstance(error, Unevaluable) for _, error in errors) > 3:
            break
    if passed or not errors:
        return None if passed else Finding(link, reason="nothing was found that satisfies the facts and conditions")
    is_nonexistent = semantics.asked in bare.children() and all(isinstance(error, Nonexistent) for _, error in errors)
    return Finding(link, _number_for_nothing(bare, *errors[0]) if is_nonexistent else None, str(errors[-1][1]))


def _in_other_cases(
    link: Node, obligation: Obligation, env: Environment, breach_in: Callable[[Environment], Breach | None]
) -> Breach | None:
    """Of a formula for a probability or a mean. A density is tried everywhere already."""
    if any(isinstance(part, Operator) and part.name not in ("P", "E", "Var", "Cov") for part in walk(link)):
        return None
    for there in in_every_case(link, obligation, env):
        with suppress(Undefined, LimitError):
            if breach := next((found for _, found in cases(breach_in, there) if found), None):
                return breach
    return None


def _number_for_nothing(link: Node, env: Environment, error: Exception) -> Breach | None:
    """Where an equation gives a finite value to what has none."""
    for side in link.terms if isinstance(link, Rel) and link.ops[0] in ("=", "≈") else ():
        with suppress(Undefined, LimitError):
            if not has_operator(side) and abs(real(number := value(side, env))) < MP.inf:
                return Breach(env, "undefined", number, f"as {error}")
    return None


def _shared(root: Node) -> Node:
    """Without aliases, and with one object for equal aggregates, so that each is evaluated once in an environment."""
    seen: dict[Node, Node] = {}
    return rewrite(
        without_aliases(root), lambda part: seen.setdefault(part, part) if isinstance(part, Reduction) else part
    )


def _test_for(link: Node, obligation: Obligation) -> Test:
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
            if isinstance(left, Operator) and left.name == "Limit" and op in ("→", "=", "≈"):
                from symbayes.verify.convergence import tends  # late, so that tables alone never load NumPy

                return partial(tends, left.args[0], right)
            if op == "∝" or CONST in walk(link):
                return partial(relations.equal_up_to_a_constant, link)
            if reading := statistics.reading_of(link, obligation.semantics):
                return partial(statistics.holds_at_every_value, link, reading)
            return partial(relations.related, link)
        case Operator("independent"):
            return partial(laws.independent, link)
        case Logic("implies" | "iff", _) if obligation.about and not mentions(link, obligation.semantics.random):
            return partial(equations.same_solutions, link)
    return partial(relations.true, link)


def _is_plain_arithmetic(link: Node) -> bool:
    """Searches, limits and integrals visit extreme numbers on purpose, and judge their own accuracy."""
    is_far = (isinstance(part, ArgMax | Limit) or part == INFINITY or _is_integral(part) for part in walk(link))
    return isinstance(link, Rel) and link.ops != ("~",) and not any(is_far)


def _is_integral(part: Node) -> bool:
    return isinstance(part, Operator) or (isinstance(part, Reduction) and part.op == "integral")


def _environments_wanted(link: Node, semantics: Semantics) -> int:
    parts = list(walk(link))
    if not names(link):
        return 1
    if semantics.lawless:
        return _FINITE if isinstance(semantics.goal, Prove) else _SLOW + 1
    if reading := statistics.reading_of(link, semantics):
        return _SLOW if {*semantics.in_laws, *names(link)} - {*semantics.random, *reading.statistics, PI.id} else 1
    if any(map(_is_integral, parts)) or (isinstance(link, Rel) and link.ops == ("~",)):
        return _SLOW * (1 + any(has_cases(side) and not has_operator(side) for side in link.children()))
    if isinstance(link, Logic) or any(isinstance(part, ArgMax) for part in parts):
        return _SLOW
    is_moved = CONST in parts or (isinstance(link, Rel) and link.ops == ("∝",))  # to several points in each
    return _BRANCHING if has_cases(link) else _QUICK // 2 if is_moved else _QUICK
