"""A likelihood or a density need not say where it is zero. One that does must be right about it."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.answers.reference import witness
from symbayes.grading.verdict import Verdict
from symbayes.syntax.evaluation import Environment, holds
from symbayes.syntax.evaluation.evaluator import kinks, switches
from symbayes.syntax.evaluation.numbers import exact
from symbayes.syntax.tree import ZERO, Choice, Name, Node, relation
from symbayes.syntax.walk import has_cases, names


def inside(key: Key) -> tuple[Node, ...]:
    """Where the result is not zero. A continuous law's value on the very edge is a matter of convention."""
    truth = key.result.formula
    if not isinstance(truth, Choice) or truth.otherwise != ZERO:
        return ()
    is_discrete = any(law.discrete for law in key.problem.laws)
    return truth.condition, *(relation(gap, "!=", 0) for gap in switches(truth.condition) if not is_discrete)


def checked(key: Key, answer: Node, verdict: Verdict) -> Verdict:
    """The `verdict` that the answer earned inside the support, unless it is wrong about the outside."""
    truth, model = key.result.formula, key.problem.model
    if verdict.status == "incorrect" or not (truth and model and has_cases(answer) and inside(key)):
        return verdict
    for usual, _ in key.reference(truth, inside(key)).many:
        for env in _between_the_edges(key, (answer, truth), usual):
            given, true = value_or_none(answer, env), value_or_none(truth, env)
            is_allowed = all(holds(fact, env) for fact in (*model.assumed, *model.implied))
            if is_allowed and given is not None and true is not None and bool(given) != bool(true):
                return Verdict(
                    "incorrect", "Check where it is zero.", witness=witness(env, (answer, truth), given, true)
                )
    return verdict


def _between_the_edges(key: Key, formulas: tuple[Node, ...], env: Environment) -> Iterator[Environment]:
    """Each variable in turn, in every stretch between the places where one of the formulas jumps."""
    for name in (each for each in names(*formulas) if each in key.unknowns or each.endswith("_new")):
        edges = sorted(set(map(exact, kinks(Name(name), formulas, env))))
        beside = (edge + step for edge in edges for step in (-1, Fraction(-1, 100), 1))
        points = {*beside, *((low + high) / 2 for low, high in pairwise(edges))} - {*edges}
        yield from (env.given({name: point}) for point in sorted(points))
