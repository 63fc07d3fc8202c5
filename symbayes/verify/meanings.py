"""What the names of questions mean, by their definitions: `Bias(T, mu)` is `E[T] - mu`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from symbayes.derivation.result import Result, Status
from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.syntax.tree import Alias, Call, Derivative, Name, Node, Operator, Pow, Reduction, add, call
from symbayes.syntax.walk import substitute, without_aliases

DATA = Name("data")


def estimators(results: Iterable[Result]) -> dict[Node, Node]:
    """The formula for each `hat(theta)` that has one."""
    found: dict[Node, Node] = {}
    for result in results:
        subject = result.subject.shown if isinstance(result.subject, Alias) else result.subject
        if result.formula and result.status == Status.CLOSED_FORM:
            found.setdefault(without_aliases(subject), result.formula)
    return found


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
            return hats.get(label) or _by_invariance(target, hats)
        case "Likelihood", _:
            return model.likelihood
        case "LogLikelihood", _:
            return model.log_likelihood
        case "Score", (variable,):
            return Derivative(model.log_likelihood, variable)
        case "Prior", variables:
            return Operator("pdf", variables)
        case "Posterior", variables:
            return Operator("pdf", variables, (DATA,))
        case "Evidence", _:
            return Operator("pdf", (DATA,))
        case "Predictive", (Name(sample),):
            return Operator("pdf", (Name(f"{sample}_new"),), (DATA,))
        case "Fisher", (variable,) if not model.likelihoods and all(law.density for law in model.observations):
            return add(_information(law, variable) for law in model.observations)
        case "CRLB", (variable,) if model.unknowns == (variable,):
            return 1 / call("Fisher", variable)
        case "Bias" | "MSE", (Call("hat", (target,)) as estimator,) | (estimator, target):
            return Operator("E", (estimator,)) - target if label.name == "Bias" else _mean_square(estimator - target)
    return None


def _information(law: Law, variable: Node) -> Node:
    """One observation at a time, which takes only single integrals."""
    assert law.density is not None
    each = _mean_square(Derivative(call("log", law.density), variable))
    return Reduction("sum", each, law.span) if law.span else each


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
