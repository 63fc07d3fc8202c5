"""Finding a world in which a claim fails, and writing it out."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from symbayes.derivation.result import Counterexample
from symbayes.derivation.step import Step, Table
from symbayes.errors import LimitError
from symbayes.proofs.finder import Cast
from symbayes.proofs.finder.described import chance_of, outcomes_in
from symbayes.proofs.finder.joint import Joint
from symbayes.proofs.finder.unrolling import index_values
from symbayes.proofs.terms import conjuncts
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, Value, as_node, close, value
from symbayes.syntax.prose import Phrase, Prose, listed, say
from symbayes.syntax.tree import Indexed, IndexRange, Logic, Name, Node, Operator, Reduction, Rel, equal, relation
from symbayes.syntax.walk import literal, names, walk

_ROUNDING = 1e-20  # inexact sides must differ by more than this


class Failure(NamedTuple):
    link: Node  # the part of the claim that fails
    env: Environment
    at: dict[str, Value]  # the free indices, and the values of variables that stand outside every operator
    left: Value
    right: Value

    def intricacy(self) -> int:
        """The number of outcomes times their common denominator."""
        weights = [weight for _, weight in outcomes_in(self.env)]
        return len(weights) * lcm(*(weight.denominator for weight in weights))


class Trials:
    """Evaluates a claim in one world after another."""

    def __init__(self, claim: Node, cast: Cast) -> None:
        self.claim, self.cast = claim, cast
        self.defined = 0  # worlds in which it had a value
        self.beyond_reach = False  # it could not be computed, which is not the same as having no value
        self.loose = names(*sorted(cast.depends(claim), key=repr))

    def failure(self, worlds: Iterable[Environment]) -> Failure | None:
        return next(filter(None, map(self._failure_in, worlds)), None)

    def _failure_in(self, env: Environment) -> Failure | None:
        outcomes = (
            [outcome for outcome, _ in env.measure.outcomes] if self.loose and isinstance(env.measure, Joint) else [{}]
        )
        for indices in index_values(self.cast, self.claim, env):
            for outcome in outcomes:
                at = {**indices, **{name: outcome[name] for name in self.loose if name in outcome}}
                try:
                    here = env.given(at)
                    sides = [value(part, here) for link in conjuncts((self.claim,)) for part in link.children()]
                    found = false_link(self.claim, here)
                except (Undefined, LimitError) as obstacle:
                    self.beyond_reach |= isinstance(obstacle, Unevaluable | LimitError)
                    continue
                self.defined += bool(sides)
                if found:
                    return Failure(found[0], env, at, *found[1:])
        return None


def false_link(claim: Node, env: Environment) -> tuple[Node, Value, Value] | None:
    match claim:
        case Logic("and", parts):
            return next(filter(None, (false_link(part, env) for part in parts)), None)
        case Logic("implies" | "iff" as op, (first, second)) if isinstance(first, Rel) and isinstance(second, Rel):
            ways = [(first, second), (second, first)][: 1 + (op == "iff")]
            return next(filter(None, (false_link(then, env) for if_, then in ways if value(if_, env))), None)
        case Rel(_, ops) if len(ops) > 1:
            return false_link(Logic("and", tuple(claim.links())), env)
        case Rel((first, second), (op,)) if op not in ("≈", "∝", "~"):
            left, right = value(first, env), value(second, env)
            exact = all(isinstance(side, Fraction | bool | str | tuple) for side in (left, right))
            clear = exact or not (close(left, right, _ROUNDING) or _is_infinite(left) or _is_infinite(right))
            return (claim, left, right) if clear and not value(claim, env) else None
        case Logic(_, (first, second)):
            return None if value(claim, env) else (claim, value(first, env), value(second, env))
    return None


def _is_infinite(number: Value) -> bool:
    return abs(number) == float("inf")


def can_be_tried(claim: Node, cast: Cast) -> bool:
    """Masses stand in for densities as a density that is constant on unit cells, unless the two are mixed."""
    parts = [part for root in (claim, *cast.facts) for part in walk(root)]
    if not any(isinstance(part, Operator) and part.name == "pdf" for part in parts):
        return not any(
            isinstance(part, Reduction) and part.op == "integral" and cast.is_about_chance(part) for part in parts
        )
    mixed = any(
        isinstance(part, Operator) and part.name != "pdf" and not cast.variables.isdisjoint(names(part))
        for part in parts
    )
    densities = (part for part in parts if isinstance(part, Operator) and part.name == "pdf")
    events = [each for part in densities for each in part.children() if isinstance(each, Rel)]
    is_of_formula = any(not isinstance(each.terms[0], Name | Indexed) for each in events)  # it has a Jacobian
    return not (mixed or is_of_formula) and all(
        part.op == "integral" and not isinstance(part.span, IndexRange) for part in parts if isinstance(part, Reduction)
    )


def counterexample_of(failure: Failure, cast: Cast) -> Counterexample:
    env = failure.env
    constants = [(Name(name), as_node(env.values[name])) for name in cast.constants if name in env.values]
    outcomes = [(chance_of(outcome), as_node(weight)) for outcome, weight in outcomes_in(env)]
    at = [(Name(name), as_node(each)) for name, each in failure.at.items()]
    return Counterexample((*constants, *outcomes, *at), as_node(failure.left), as_node(failure.right))


def steps_for(failure: Failure, cast: Cast) -> list[Step]:
    """They hold in this one world, which their conditions describe."""
    example, outcomes = counterexample_of(failure, cast), outcomes_in(failure.env)
    conditions = tuple(equal(*pair) for pair in example.values)
    numbers = [each for each in conditions if isinstance(each.terms[0], Name)]
    where = [each for each in numbers if names(each)[0] in failure.at]
    taken: list[Phrase] = [
        *(each for each in numbers if each not in where),
        *["these outcomes, and no others"] * bool(outcomes),
    ]
    assumes = cast.problem.facts or cast.problem.structures
    steps = []
    if taken:
        opening = say("Take {}.{}", listed(taken), " The assumptions hold." if assumes else "")
        steps.append(Step(opening, figure=_table(outcomes) if outcomes else None))
    sides = zip(("left", "right"), failure.link.children(), (failure.left, failure.right), strict=False)
    for side, part, number in sides:
        if part != as_node(number) and not isinstance(number, bool):
            reason = say("The {} side{}:", side, say(", where {}", listed(where)) if where else "")
            steps.append(
                Step(
                    reason,
                    relation(part, "=" if literal(as_node(number)) == number else "≈", as_node(number)),
                    conditions,
                )
            )
    if isinstance(failure.link, Rel) and failure.link.ops == ("=",):
        return [*steps, Step(say("The two sides differ, so the claim is false."))]
    if isinstance(failure.link, Rel):
        verdict = say("But {} is false", Rel((example.left, example.right), failure.link.ops))
        return [*steps, Step(say("{}, and so is the claim.", verdict))]
    return [
        *steps,
        Step(say("Where {}, the claim is false.", listed(where)) if where else say("The claim is false here.")),
    ]


def _table(outcomes: Sequence[tuple[dict[Node, Value], Fraction]]) -> Table:
    def cell(each: Value) -> Prose:
        return ("yes" if each else "no",) if isinstance(each, bool) else (as_node(each),)

    header: tuple[Prose, ...] = (*((name,) for name in outcomes[0][0]), ("probability",))
    return Table(header, tuple((*map(cell, outcome.values()), cell(weight)) for outcome, weight in outcomes))
