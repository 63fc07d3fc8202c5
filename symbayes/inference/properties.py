"""The sampling properties of an estimator: its bias and its mean squared error."""

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import tidy
from symbayes.algebra.logarithms import size
from symbayes.derivation.builder import Builder, chain
from symbayes.derivation.step import Step
from symbayes.distributions.moments import Moments
from symbayes.distributions.space import space_of
from symbayes.errors import SymbayesError
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import with_estimators
from symbayes.inference.sampling import require_laws
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Call, Name, Node, Operator, call

_MOST_TERMS = 3  # in a bracket of a mean squared error that still reads better than its two parts


def _over_data(work: Builder) -> Moments:
    """Over the data, with the unknowns held fixed."""
    require_laws(work)
    return Moments(work, space_of(work.context, with_priors=False))


def _bias(moments: Moments, of: Node, target: Node) -> tuple[Node, Expr]:
    difference = Operator("E", (of,)) - target
    mean = moments.mean(of)
    value = tidy(mean - to_sympy(target), moments.space.facts)
    label = Alias(call("Bias", of), difference)
    verdict = " It is zero, so the estimator is unbiased." if value == 0 else ""
    reason = say("The bias is the mean less the target.{}", verdict)
    moments.work.note(
        Step(reason, chain(label, difference, moments.space.shown(mean) - target, moments.space.shown(value)))
    )
    return label, value


def _estimator_and_target(work: Builder, asked: Call) -> tuple[Node, Node]:
    context, of = work.context, asked.args[0]
    match context.problem.defined(of), *asked.args[1:]:
        case (_, typed) | (Call("hat", (typed,)),):
            target = context.problem.defined(typed)
        case _:
            unknown = plain(next(iter(context.model.unknowns), of))
            raise SymbayesError(f"Say what {plain(of)} estimates, as in {asked.name}({plain(of)}, {unknown}).")
    if context.holds_data(to_sympy(target)):
        raise SymbayesError(f"The target {plain(target)} of {asked.name} holds data. Put the estimator first.")
    if isinstance(of, Name) and of.id not in (*context.problem.definitions, *context.model.observed):
        raise SymbayesError(
            f"{of.id} is not defined from the data. Define it, as in T = mean(x), or type hat({plain(target)})."
        )
    return with_estimators(work, of), target


def bias(work: Builder, asked: Call) -> Answer:
    of, target = _estimator_and_target(work, asked)
    moments = _over_data(work)
    return Answer(moments.space.shown(_bias(moments, of, target)[1]))


def mean_squared_error(work: Builder, asked: Call) -> Answer:
    of, target = _estimator_and_target(work, asked)
    moments = _over_data(work)
    bias_label, offset = _bias(moments, of, target)
    spread = moments.covariance(of, of)
    parts = moments.space.shown(spread) + (moments.space.shown(offset) ** 2 if offset != 0 else 0)
    whole = tidy(spread + offset**2, moments.space.facts)
    is_sprawling = any(len(each.args) > _MOST_TERMS for each in whole.atoms(sympy.Add))
    is_shorter = size(whole) <= size(spread + offset**2) and not (is_sprawling and offset != 0)
    formula = moments.space.shown(whole) if is_shorter else parts
    label = Alias(call("MSE", of), Operator("E", ((of - target) ** 2,)))
    work.step(
        say("The mean squared error is the variance plus the square of the bias."),
        chain(label, Operator("Var", (of,)) + bias_label**2, parts, formula),
    )
    return Answer(formula)
