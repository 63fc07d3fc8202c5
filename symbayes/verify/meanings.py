"""What the names of questions mean, by their definitions: `Bias(T, mu)` is `E[T] - mu`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Alias,
    Call,
    Derivative,
    Div,
    Indexed,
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
from symbayes.syntax.walk import is_hat, items_in, mentions, names, substitute, walk, without_hats

DATA = Name("data")
_OF_UNKNOWNS = (
    "Likelihood",
    "LogLikelihood",
    "AverageLogLikelihood",
    "Score",
    "LogLikelihoodHessian",
    "Fisher",
    "CRLB",
)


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
    match label.name, label.args:
        case "hat", (target,):
            estimates = {hat.args[0]: formula for hat, formula in hats.items() if isinstance(hat, Call) and hat.args}
            return hats.get(label) or by_invariance(target, estimates)
        case name, args if name in _OF_UNKNOWNS and any(map(is_hat, args)):
            return None  # its value at an estimate, which is not the function
        case "Likelihood", _:
            return model.likelihood
        case "LogLikelihood", _:
            return model.log_likelihood
        case "AverageLogLikelihood", _ if spans := [law.span for law in model.observations if law.span]:
            return model.log_likelihood / (add(count_of(span) for span in spans) + len(model.observations) - len(spans))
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
            is_bias = label.name == "Bias"
            return Operator("E", (estimator,)) - target if is_bias else Operator("E", ((estimator - target) ** 2,))
    return None


def with_squares(estimates: Mapping[Node, Node]) -> dict[Node, Node]:
    """The estimate of σ gives that of σ², and the reverse."""
    roots = {
        own.base: call("sqrt", each) for own, each in estimates.items() if isinstance(own, Pow) and own.exponent == TWO
    }
    return {**{own**2: each**2 for own, each in estimates.items()}, **roots, **estimates}


def by_invariance(target: Node, estimates: Mapping[Node, Node]) -> Node | None:
    """The estimate of a function of the unknowns is that function of theirs."""
    return None if (found := substitute(target, with_squares(estimates))) == target else found


def renewed(root: Node, variable: Node) -> Node:
    """For one more observation: with `x_new` for the variable `x[i]`, and `t_new` for any other `t[i]`."""
    indices = [each.index for each in items_in(variable) if isinstance(each, Indexed)]
    elements = (part for part in walk(root) if isinstance(part, Indexed) and part.index in indices)
    return substitute(root, {each: Name(f"{names(each)[0]}_new") for each in (*elements, *items_in(variable))})


def one_more(law: Law) -> Law:
    """The law of `x_new`."""
    new = partial(renewed, variable=law.subject)
    return replace(law.map(new), variables=tuple(map(new, law.variables)), span=None)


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
