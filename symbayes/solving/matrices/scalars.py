"""Scalar unknowns that share no factor with a vector, as the classes' probabilities do, by their own engines."""

from collections.abc import Mapping, Sequence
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
from symbayes.syntax.tree import ZERO, Indexed, IndexRange, Name, Node, Reduction, call
from symbayes.syntax.walk import mentions, names, rewrite, substitute


def scalar_unknowns(model: MatrixModel, unknowns: Sequence[str]) -> list[str]:
    """Those that no law or fact ties to a vector or a matrix, even through other unknowns."""
    factors = [*(names(law.variable, law.written) for law in model.laws), *map(names, model.facts)]
    tied = {name for name, shape in model.shapes.items() if not shape.is_scalar} - _listed(model).keys()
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
    vectors = {name: span for name, span in _listed(model).items() if name in unknowns}
    lines = [*(_stated(law, vectors) for law in laws), *(f"assume {plain(each)}" for each in facts)]
    for label, span in model.labels.items():
        if label in present and model.law_of(label) not in laws:
            lines.append(f"assume {label}[{model.samples[label].index}] in {plain(span.low)}..{plain(span.high)}")
    method = goal.method if any(name in unknowns for law in laws for name in law.names) else "MLE"
    members: dict[Node, Node] = {Name(name): Indexed(name, Name(span.index)) for name, span in vectors.items()}
    lines.append(f"estimate {', '.join(plain(members.get(each, each)) for each in goal.targets)} by {method}")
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
    results = (
        replace(each, name=name, formula=_as_vector(each.formula or ZERO, vectors.get(name)))
        for name, each in zip(goal.names, solution.results, strict=True)
    )

    def as_entry(part: Node) -> Node:
        is_entry = isinstance(part, Indexed) and part.base in vectors
        return call("entry", Name(names(part)[0]), *part.children()) if is_entry else part

    steps = tuple(each.map(lambda formula: rewrite(formula, as_entry)) for each in solution.steps)
    return Solution((), tuple(results), (Step(reason, steps=steps),))


def _listed(model: MatrixModel) -> dict[str, IndexRange]:
    """The vectors that only list a label's probabilities, with the classes. Each is taken as a family of scalars."""
    found = {}
    for law in (law for law in model.laws if law.names[0] in model.labels):
        if isinstance(masses := law.parameters.get("masses"), Name):
            others = (root for each in model.laws if each is not law for root in (each.variable, each.written))
            if masses.id not in names(*others, *model.facts, *model.log_likelihoods):
                found[masses.id] = model.labels[law.names[0]]
    return found


def _as_vector(entry: Node, classes: IndexRange | None) -> Node:
    return Reduction("sum", entry * call("unit", Name(classes.index), classes.high), classes) if classes else entry


def _stated(law: MatrixLaw, vectors: Mapping[str, IndexRange]) -> str:
    lists: dict[Node, Node] = {
        Name(name): Reduction("each", Indexed(name, Name(span.index)), span) for name, span in vectors.items()
    }
    return f"{plain(law.variable)} ~ {plain(substitute(law.written, lists))} {plain(law.span) if law.span else ''}"
