"""Evaluating a claim in one environment after another, and writing out one in which it fails."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple, TypeAlias

from symbayes.derivation.result import Counterexample
from symbayes.derivation.step import Cue, Step, Table
from symbayes.errors import LimitError
from symbayes.model.questions import has_limit
from symbayes.proofs.logic import implications
from symbayes.proofs.model_finder import index_values
from symbayes.proofs.model_finder.finite_joint import FiniteJoint
from symbayes.proofs.theory import Theory
from symbayes.syntax.chances import chance, clauses
from symbayes.syntax.evaluation import Environment, Number, Undefined, Unevaluable, Value, as_node, close, real, value
from symbayes.syntax.evaluation.evaluator import tolerance
from symbayes.syntax.evaluation.intervals import precise
from symbayes.syntax.evaluation.numbers import total
from symbayes.syntax.prose import Phrase, listed, say
from symbayes.syntax.tree import Indexed, Logic, Name, Node, Rel, equal, node, relation
from symbayes.syntax.walk import literal, mentions, names

_ROUNDING = 1e-20  # inexact sides must differ by more than this
_MARGIN = 10**5  # and by so many times the error of a numerical integral
_MOST_DIGITS = 160
_Line: TypeAlias = tuple[dict[Node, Value], Fraction]  # of a table: an outcome and its probability


class Violation(NamedTuple):
    link: Node  # the part of the claim that fails
    left: Value
    right: Value
    env: Environment
    at: dict[str, Value]  # the free indices, and the values of variables that stand outside every operator
    densities: tuple[tuple[Node, Node], ...] = ()  # in place of outcomes: each `pdf(X = u)` with its formula

    def outcomes(self) -> list[_Line]:
        """In order, with each element of a sample in a column of its own."""
        found = []
        for outcome, weight in self.env.measure.outcomes if isinstance(self.env.measure, FiniteJoint) else ():
            cells: dict[Node, Value] = {}
            for name, each in outcome.items():
                if isinstance(each, tuple):
                    cells |= {Indexed(name, node(k)): one for k, one in enumerate(each, 1)}
                else:
                    cells[Name(name)] = each
            found += [(cells, weight)] if cells else []
        return sorted(found, key=lambda line: [not v if isinstance(v, bool) else v for v in line[0].values()])

    def intricacy(self) -> int:
        """The number of outcomes times their common denominator."""
        weights = [weight for _, weight in self.outcomes()]
        return len(weights) * lcm(*(weight.denominator for weight in weights))


class Refuter:
    def __init__(self, claim: Node, theory: Theory) -> None:
        self.claim, self.theory = claim, theory
        self.defined = False  # it had a value somewhere
        self.beyond_reach = False  # it could not be computed, which is not the same as having no value
        self.loose = names(*sorted(theory.depends(claim), key=repr))

    def violation(self, env: Environment) -> Violation | None:
        outcomes = env.measure.outcomes if self.loose and isinstance(env.measure, FiniteJoint) else [({}, 1)]
        for indices in index_values(self.theory, self.claim, env):
            for outcome, _ in outcomes:
                at = {**indices, **{name: outcome[name] for name in self.loose if name in outcome}}
                try:
                    for side in (side for link in clauses([self.claim]) for side in link.children()):
                        value(side, env.given(at))  # a claim says nothing where any part of it is undefined
                    found, self.defined = false_link(self.claim, env.given(at)), True
                    if found:
                        return Violation(*found, env, at)
                except (Undefined, LimitError) as obstacle:
                    self.beyond_reach |= isinstance(obstacle, Unevaluable | LimitError)
        return None


def false_link(claim: Node, env: Environment) -> tuple[Node, Value, Value] | None:
    """A part of the claim that is false beyond any doubt from rounding, with the values of its two sides."""
    match claim:
        case _ if len(parts := clauses([claim])) > 1:
            return next(filter(None, (false_link(part, env) for part in parts)), None)
        case Logic("implies" | "iff", (Rel(), Rel())):
            owed = (conclusion for premise, conclusion in implications(claim) if value(premise, env))
            return next(filter(None, (false_link(each, env) for each in owed)), None)
        case Rel((first, second), (op,)) if op not in ("≈", "∝", "~"):
            left, right = value(first, env), value(second, env)
            exact = all(isinstance(side, Fraction | bool | str | tuple) for side in (left, right))
            clear = exact or not (close(left, right, _ROUNDING) or float("inf") in (abs(left), abs(right)))
            if not exact and (error := tolerance(claim, env)):  # of an integral, whose parts may cancel
                clear = clear and abs(total((left, -right))) > _MARGIN * error * max(1, abs(real(left)))
            is_false = clear and not value(claim, env)
            return (
                (claim, left, right)
                if is_false and (exact or _outlasts_rounding(first - second, total((left, -right)), env))
                else None
            )
        case Logic(_, (first, second)):
            return None if value(claim, env) else (claim, value(first, env), value(second, env))
    return None


def _outlasts_rounding(gap: Node, computed: Number, env: Environment) -> bool:
    """Whether a gap keeps its sign with more digits, as one that cancellation made does not."""
    try:
        return bool(precise(gap, env, _MOST_DIGITS) * real(computed) > 0)
    except Unevaluable:
        return True


def written_out(found: Violation, theory: Theory) -> tuple[Counterexample, list[Step]]:
    """The steps hold in this one environment, which their conditions describe."""
    link, outcomes, values = found.link, found.outcomes(), found.env.values
    constants = [(Name(name), as_node(values[name])) for name in theory.order if name in values.keys() - theory.labels]
    if has_limit(link):  # in which the sample size has no value
        sizes = ("n", *names(*theory.problem.scope.samples.values()))
        constants = [pair for pair in constants if pair[0].id not in sizes]
    chances = [(chance([*map(_event, outcome.items())]), as_node(weight)) for outcome, weight in outcomes]
    at = [(Name(name), as_node(each)) for name, each in found.at.items()]
    example = Counterexample((*constants, *found.densities, *chances, *at), as_node(found.left), as_node(found.right))
    conditions, where = tuple(equal(*pair) for pair in example.values), listed(equal(*pair) for pair in at)
    taken: list[Phrase] = [*(equal(*pair) for pair in constants), *["these outcomes, and no others"] * bool(outcomes)]
    if densities := listed(equal(*pair) for pair in found.densities):
        are_several = found.densities[1:] or mentions(found.densities[0][0], theory.samples)
        taken.append(say("{}{}", "independent variables with " * bool(are_several), densities))
    assumes = " The assumptions hold." * bool(theory.problem.facts or theory.problem.structures)
    steps = [Step(say("Take {}.{}", listed(taken), assumes), figure=_table(outcomes))] if taken else []
    for side, part, number in zip(("left", "right"), link.children(), (found.left, found.right), strict=False):
        if part != as_node(number) and not isinstance(number, bool):
            claim = relation(part, "=" if literal(as_node(number)) == number else "≈", as_node(number))
            reason = say("The {} side{}:", side, where and say(", where {}", where))
            steps.append(Step(reason, claim, conditions, cue=None if taken or where else Cue.GATHERS))
    if not isinstance(link, Rel):
        end = say("Where {}, the claim is false.", where) if where else say("The claim is false here.")
    elif link.ops == ("=",):
        end = say("The two sides differ, so the claim is false.")
    else:
        end = say("But {} is false, and so is the claim.", Rel((example.left, example.right), link.ops))
    return example, [*steps, Step(end)]


def _event(cell: tuple[Node, Value]) -> Node:
    name, each = cell
    return name if each is True else Logic("not", (name,)) if each is False else equal(name, as_node(each))


def _table(lines: Sequence[_Line]) -> Table | None:
    def cell(each: Value) -> tuple[str | Node]:
        return ("yes" if each else "no",) if isinstance(each, bool) else (as_node(each),)

    rows = tuple((*map(cell, outcome.values()), cell(weight)) for outcome, weight in lines)
    return Table((*((name,) for name in lines[0][0]), ("probability",)), rows) if lines else None
