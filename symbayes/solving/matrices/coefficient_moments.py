"""Means and covariances of a regression's estimates, read off those of the vector of its coefficients."""

from functools import partial

from symbayes.algebra.matrices import NotLinear
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.matrices.design import linear
from symbayes.matrices.questions import worked_out
from symbayes.model.problem import Find
from symbayes.solving.matrices.one_class import changed
from symbayes.solving.matrices.regression import Regression
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ZERO,
    Alias,
    Call,
    Choice,
    Name,
    Node,
    Operator,
    add,
    call,
    equal,
)
from symbayes.syntax.walk import (
    has_operator,
    is_hat,
    mentions,
    substitute,
    walk,
    without_aliases,
    without_hats,
)


def sampling_property(fit: Regression, goal: Find) -> Solution:
    """After `fit.estimates()`. Raises NoAnswer, or NotLinear for any other question."""
    model = fit.scalars.model
    if model.log_likelihoods or model.objective or mentions(fit.meanings[fit.design], model.random):
        raise NotLinear
    steps, needs = list[Step](), [each for each in fit.conditions if not mentions(each, fit.context.model.random)]
    hats = {call("hat", each): Alias(call("hat", each), without_aliases(own)) for each, own in fit.values.items()}

    def worked(kind: str, target: Node) -> Node:
        asked = Operator(kind, (hats[call("hat", target)],))
        found, more, conditions = fit.context.notebook.once(asked, partial(worked_out, fit.context, asked))
        if has_operator(found):
            raise NotLinear
        steps.extend(each for each in more if each not in steps)
        needs.extend(conditions)
        return found

    def answered(part: Node) -> Node:
        match part:
            case Call("Bias", (own,)) if is_hat(own):
                mean = answered(Operator("E", (own,)))
                return ZERO if mean == without_hats(own) else mean - without_hats(own)
            case Call("MSE", (own,)) if is_hat(own):
                bias = answered(call("Bias", own))
                return answered(Operator("Var", (own,))) + (ZERO if bias == ZERO else bias**2)
            case Operator("E" | "Var" as kind, (own,), ()) if own in hats:
                return worked(kind, without_hats(own))
            case Operator("E", (own,), ()):
                offset, weights = _combination(fit, own)
                mean = worked("E", fit.vector)
                return offset + add(each * fit.entry(mean, name) for name, each in weights.items())
            case Operator("Var" | "Cov", args, ()):
                (_, left), (_, right) = (_combination(fit, each) for each in (args[0], args[-1]))
                spread = Alias(fit.context.letter("C", "V"), worked("Cov", fit.vector))
                return add(u * v * fit.entry(spread, j, k) for j, u in left.items() for k, v in right.items())
            case Operator() | Choice() | Call("hat"):
                raise NotLinear
            case Call(name) if name[0].isupper():
                raise NotLinear
        return part.map(answered)

    asked = fit.scalars.problem.defined(goal.asked)
    if not any(map(is_hat, walk(asked))):
        raise NotLinear
    found, conditions = answered(asked), tuple(dict.fromkeys(needs))
    last = Step(say("Read off what is asked."), equal(goal.asked, found))
    result = Result(goal.name, Status.DETERMINED, goal.asked, found, conditions)
    return changed(Solution(say("{}", goal.asked), (result,), under(conditions, (*steps, last))), fit.lifted)


def _combination(fit: Regression, formula: Node) -> tuple[Node, dict[str, Node]]:
    """The constant and the weights, where it is linear in the estimates of the coefficients."""
    marks = {f"·{name}": name for name in fit.coefficients}
    found = linear(substitute(formula, {call("hat", Name(name)): Name(mark) for mark, name in marks.items()}), [*marks])
    rest = add((found.offset, *found.covariates.values()))
    if mentions(rest, fit.context.model.random) or any(map(is_hat, walk(rest))) or has_operator(rest):
        raise NotLinear
    return found.offset, {marks[mark]: each for mark, each in found.covariates.items()}
