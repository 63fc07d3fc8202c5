"""Answers that are impossible whatever the right one is."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from symbayes.errors import LimitError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.answers.reference import Example
from symbayes.grading.answers.symptoms.bench import Bench, once
from symbayes.syntax.evaluation import Undefined, Value, holds, real
from symbayes.syntax.printing import unicode
from symbayes.syntax.relations import closed, elementary
from symbayes.syntax.tree import (
    INFINITY,
    UNSTATED,
    ZERO,
    Choice,
    IndexRange,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    call,
    node,
    relation,
)
from symbayes.syntax.walk import mentions, names, substitute

_VALUE = Name("<value>")
_NEVER_NEGATIVE = {
    "Var": "A variance",
    "CRLB": "A bound on a variance",
    "SD": "A standard deviation",
    "SE": "A standard error",
    "MSE": "A mean squared error",
    "Fisher": "Information",
    "KL": "A divergence",
    "pdf": "A density",
}
_WHOLE_POINTS = 120  # on each side of 0, over which a mass function is added up
_SUMS_TO_ONE, _DOES_NOT = 1e-6, 1e-2


def out_of_range(bench: Bench, answer: Node) -> Iterator[str]:
    for fact, rule in _rules(bench):
        given = ((each, bench.given(answer, each)) for each in bench.examples)
        if any(value is not None and _obeys(fact, each, value) is False for each, value in given):
            yield f"{rule}. Yours breaks that rule{' in some cases' * bool(names(answer))}."


@once
def _rules(bench: Bench) -> Iterator[tuple[Node, str]]:
    """The bounds that the truth itself keeps."""
    bounds = _bounds(bench.key) if bench.is_result and not bench.key.problem.matrices else ()
    return ((fact, rule) for fact, rule in bounds if all(_obeys(fact, each, each.truth) for each in bench.examples))


def _obeys(fact: Node, example: Example, value: Value) -> bool | None:
    with suppress(Undefined, LimitError):
        return holds(fact, example.env.given({_VALUE.id: value}))
    return None


def _bounds(key: Key) -> Iterator[tuple[Node, str]]:
    """What the value must satisfy, and that in words."""
    model = key.problem.model
    if key.question in ("P", "PValue", "Power"):
        yield Rel((ZERO, _VALUE, node(1)), ("<=", "<=")), "A probability lies between 0 and 1"
    if key.question == "Corr":
        yield relation(call("abs", _VALUE), "<=", 1), "A correlation lies between −1 and 1"
    if key.question in _NEVER_NEGATIVE:
        yield relation(_VALUE, ">=", 0), f"{_NEVER_NEGATIVE[key.question]} is never negative"
    if key.is_estimate and isinstance(key.target, Pow):
        yield relation(_VALUE, ">=", 0), f"An estimate of {unicode(key.target)} is never negative"
    for fact in (link for each in model.domain() for link in elementary(each)) if model and key.is_estimate else ():
        if not mentions(bound := substitute(closed(fact), {key.target: _VALUE}), key.unknowns):
            if model and mentions(fact, model.observed):
                yield bound, "An estimate must leave every observation possible"
            elif isinstance(fact, Rel):
                yield bound, f"An estimate must satisfy {unicode(fact)}"
    match key.subject:
        case Operator("E" | "Median" | "Mode" | "Quantile", (variable, *_)):
            for law in (law for law in key.problem.symbols.laws if law.variables == (variable,)):
                ends = (closed(each) for fact in law.support for each in elementary(fact))
                for end in (each for each in ends if isinstance(each, Rel) and each.ops[0] in ("<=", ">=")):
                    yield substitute(end, {variable: _VALUE}), f"It must lie in the range of {unicode(variable)}"


def wrong_total(bench: Bench, answer: Node) -> Iterator[str]:
    """The total is taken where the truth is positive, and trusted only if the truth's own comes to 1."""
    shape = bench.key.shape
    if not (shape and shape.kind in ("density", "mass") and len(shape.points) == 1 and bench.is_result):
        return

    def total(formula: Node, example: Example) -> float | None:
        inside = Choice(substitute(formula, {UNSTATED: ZERO}), relation(bench.truth, ">", 0), ZERO)
        op, end = ("integral", INFINITY) if shape.kind == "density" else ("sum", node(_WHOLE_POINTS))
        found = value_or_none(Reduction(op, inside, IndexRange(shape.points[0], -end, end)), example.env, lenient=True)
        return None if found is None else abs(float(real(found)) - 1)

    for example in bench.examples[:1]:
        own = total(bench.truth, example)
        if own is not None and own < _SUMS_TO_ONE and (total(answer, example) or 0) > _DOES_NOT:
            verb = "integrate" if shape.kind == "density" else "add up"
            yield f"It does not {verb} to 1 over the values that the variable can take."


def wrong_shares(bench: Bench, answer: Node) -> Iterator[str]:
    """The truth adds up to 1 over one of its own indices."""
    for span in bench.key.free:
        own, true = (Reduction("sum", formula, span) for formula in (answer, bench.truth))
        if all(bench.value(true, env) == 1 for env, _ in bench.examples):
            totals = (bench.value(own, env) for env, _ in bench.examples)
            if any(total is not None and not bench.agree(total, Fraction(1)) for total in totals):
                yield f"It should add up to 1 over {unicode(Name(span.index))}, but it does not always."
