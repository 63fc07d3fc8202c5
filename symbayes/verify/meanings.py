"""What the names of questions mean, by their definitions: `Bias(T, mu)` is `E[T] - mu`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Call,
    Derivative,
    Div,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    multiply,
)
from symbayes.syntax.walk import mentions, names, substitute, without_hats

DATA = Name("data")


def explained(root: Node, model: Model | None, hats: Mapping[Node, Node]) -> Node:
    """With each estimator and question made an Alias of its meaning."""
    if model is None:
        return root
    if isinstance(root, Alias):
        return Alias(root.shown, explained(root.meaning, model, hats))
    if isinstance(root, Call) and (meaning := _meaning(root, model, hats)) is not None:
        return Alias(root, explained(meaning, model, hats))
    return root.map(lambda child: explained(child, model, hats))


def _meaning(label: Call, model: Model, hats: Mapping[Node, Node]) -> Node | None:
    hatted = [each.args[0] for each in label.args if isinstance(each, Call) and each.name == "hat"]
    match label.name, label.args:
        case "hat", (target,):
            return hats.get(label) or _by_invariance(target, hats)
        case (
            "Likelihood"
            | "LogLikelihood"
            | "AverageLogLikelihood"
            | "Score"
            | "LogLikelihoodHessian"
            | "Fisher"
            | "CRLB",
            _,
        ) if hatted:
            return None  # its value at an estimate, which is not the function
        case "Likelihood", _:
            return model.likelihood
        case "LogLikelihood", _:
            return model.log_likelihood
        case "AverageLogLikelihood", _ if spans := [law.span for law in model.observations if law.span]:
            return model.log_likelihood / (
                add(span.high - span.low + 1 for span in spans) + len(model.observations) - len(spans)
            )
        case "Score", (variable,):
            return Derivative(model.log_likelihood, variable)
        case "LogLikelihoodHessian", (variable,):
            return Derivative(model.log_likelihood, variable, 2)
        case "Prior", variables:
            return Operator("pdf", variables)
        case "Posterior", variables:
            return Operator("pdf", variables, (DATA,))
        case "Evidence", _:
            return Operator("pdf", (DATA,))
        case "Predictive", (Name(sample),):
            return Operator("pdf", (Name(f"{sample}_new"),), (DATA,))
        case "Fisher" | "Jeffreys" | "CRLB", variables if _has_densities(model):
            return _from_information(label.name, variables, model)
        case "SE", (target,) if not mentions(target, model.observed) and _has_densities(model):
            variance = _from_information("SE", [without_hats(target)], model)
            return variance and call("sqrt", variance)
        case "BayesFactor", (Rel((Name() as unknown, point), ("=",)),) if model.unknowns == (unknown,):
            return substitute(model.likelihood, {unknown: point}) / Operator("pdf", (DATA,))
        case "Bias" | "MSE", (Call("hat", (target,)) as estimator,) | (estimator, target):
            return Operator("E", (estimator,)) - target if label.name == "Bias" else _mean_square(estimator - target)
    return None


def _has_densities(model: Model) -> bool:
    """And unknowns that can each vary alone."""
    is_constrained = any(
        isinstance(fact, Rel) and fact.ops == ("=",) and len(names(fact)) > 1 for fact in model.domain()
    )
    return not (model.likelihoods or is_constrained) and all(law.density for law in model.observations)


def _from_information(question: str, args: Sequence[Node], model: Model) -> Node | None:
    """The bound is gᵀ I⁻¹ g, for the gradient g of its target, which is a ratio of determinants."""
    variables = model.unknowns if question in ("CRLB", "SE") else args
    if any(mentions(fact, names(*variables)) for fact in (*model.supports, *filter(_is_discrete, model.assumed))):
        return Div(ONE, ZERO)  # undefined
    matrix = [[add(_information(law, a, b) for law in model.observations) for b in variables] for a in variables]
    if question == "SE":  # which takes the observed information
        matrix = [[-Derivative(Derivative(model.log_likelihood, a), b) for b in variables] for a in variables]
    elif question != "CRLB":
        return call("sqrt", _determinant(matrix)) if question == "Jeffreys" else None if args[1:] else matrix[0][0]
    gradient: list[Node] = [Derivative(args[0], variable) for variable in variables]
    bordered = [*([*row, slope] for row, slope in zip(matrix, gradient, strict=True)), [*gradient, ZERO]]
    return -_determinant(bordered) / _determinant(matrix) if len(variables) < 5 else None


def _is_discrete(fact: Node) -> bool:
    return isinstance(fact, Call) or (isinstance(fact, Rel) and fact.ops == ("in",))


def _information(law: Law, *variables: Node) -> Node:
    """One observation at a time, since their scores are uncorrelated."""
    assert law.density is not None
    scores = (Derivative(call("log", law.density), variable) for variable in sorted(variables, key=repr))
    each = Operator("E", (multiply(scores),))
    return Reduction("sum", each, law.span) if law.span else each


def _determinant(rows: Sequence[Sequence[Node]]) -> Node:
    minors = (_determinant([[*row[:k], *row[k + 1 :]] for row in rows[1:]]) for k in range(len(rows)))
    return add((-1) ** k * rows[0][k] * minor for k, minor in enumerate(minors)) if rows else ONE


def _mean_square(error: Node) -> Node:
    return Operator("E", (error**2,))


def _by_invariance(target: Node, hats: Mapping[Node, Node]) -> Node | None:
    """σ̂ is the root of the estimate of σ², and the reverse."""
    for hat, formula in hats.items():
        match hat:
            case Call("hat", (Pow(base, _),)) if base == target:
                return call("sqrt", formula)
    known = {hat.args[0]: formula for hat, formula in hats.items() if isinstance(hat, Call) and hat.args}
    changed = substitute(target, known)
    return changed if changed != target else None
