"""Scalar unknowns that share no factor with a vector, as the classes' probabilities do, by their own engines."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Step
from symbayes.errors import SymbayesError
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.problem import Estimate
from symbayes.model.read import read_problem
from symbayes.solving.dispatch import solve
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.walk import mentions, names


def scalar_unknowns(model: MatrixModel, unknowns: Sequence[str]) -> list[str]:
    """Those that no law or fact ties to a vector or a matrix, even through other unknowns."""
    factors = [*(names(law.variable, law.written) for law in model.laws), *map(names, model.facts)]
    tied = {name for name, shape in model.shapes.items() if not shape.is_scalar}
    tied.update(name for name in names(*model.log_likelihoods, *filter(None, [model.objective])) if name in unknowns)
    while more := {name for own in factors if not tied.isdisjoint(own) for name in own if name in unknowns} - tied:
        tied |= more
    return [name for name in unknowns if name not in tied and any(name in own for own in factors[: len(model.laws)])]


def of_scalars(model: MatrixModel, goal: Estimate, unknowns: Sequence[str]) -> Solution:
    """The goal's targets are in these unknowns alone. They get a problem with only their own statements."""
    laws = [law for law in model.laws if mentions(law.variable + law.written, unknowns)]
    present = {name for law in laws for name in names(law.variable, law.written, *filter(None, [law.span]))}
    known = present - model.labels.keys()
    facts = (each for each in model.facts if mentions(each, unknowns) or known.issuperset(names(each)))
    lines = [*map(_stated, laws), *(f"assume {plain(each)}" for each in facts)]
    for label, span in model.labels.items():
        if label in present and model.law_of(label) not in laws:
            lines.append(f"assume {label}[{model.samples[label].index}] in {plain(span.low)}..{plain(span.high)}")
    method = goal.method if any(name in unknowns for law in laws for name in law.names) else "MLE"
    lines.append(f"estimate {', '.join(map(plain, goal.targets))} by {method}")
    try:
        (solution,) = solve(read_problem("\n".join(lines)), in_scalars=True).solutions
    except SymbayesError:
        raise unsolved("symbayes cannot estimate {} beside vectors.", listed(goal.targets)) from None
    for result in solution.results:
        if result.status in (Status.NOT_UNIQUE, Status.NO_MAXIMUM, Status.UNSOLVED):
            raise NoAnswer(result.status, result.reason)
        if result.status != Status.CLOSED_FORM or result.formula is None:
            raise unsolved("{} has no closed form. Estimate it in a problem with no vectors.", result.subject)
    reason = say("The terms in {} have no vector, so they are maximised on their own.", listed(goal.targets))
    results = (replace(each, name=name) for name, each in zip(goal.names, solution.results, strict=True))
    return Solution((), tuple(results), (Step(reason, steps=solution.steps),))


def _stated(law: MatrixLaw) -> str:
    return f"{plain(law.variable)} ~ {plain(law.written)} {plain(law.span) if law.span else ''}"
