"""The log-likelihood of a model with vectors, and its log-posterior."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeGuard

from symbayes.derivation.builder import chain, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.model.families.construction import is_bare_square
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.model.problem import Find
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ZERO, Alias, Call, Div, Mul, Name, Node, Pow, Reduction, add, call, multiply
from symbayes.syntax.walk import literal, mentions, names, rewrite, substitute, walk, without_hats


@dataclass(frozen=True, slots=True)
class Objective:
    """`label` is ℓ(w) or f(w), and stands for the formula."""

    label: Alias
    laws: tuple[MatrixLaw, ...]
    steps: tuple[Step, ...]

    @property
    def formula(self) -> Node:
        return self.label.meaning


def log_likelihood(context: Context, unknowns: Collection[Node], with_priors: bool = False) -> Objective:
    """Every variable with a law is observed, but for the unknowns. One that cannot be is a reason to decline."""
    model, own = context.model, names(*unknowns)
    context.require_plain_laws()
    priors = [law for law in model.laws if not {*law.names}.isdisjoint(own)]
    observed = [law for law in model.laws if law not in priors]
    laws = (*observed, *priors * with_priors)
    for law in observed:
        is_parameter = not law.span and any(mentions(each.written, law.names) for each in laws if each != law)
        if is_parameter or not model.hidden.isdisjoint(law.names):
            raise unsolved("{} has a law, and is neither observed nor estimated.", law.variable)
    for fact in (each for each in model.facts for law in observed if mentions(each, law.names) and mentions(each, own)):
        raise unsolved("{} ties an unknown to a variable that has a law. Put it into that law instead.", fact)
    for law in laws:
        if law.family == "any":
            raise unsolved("A likelihood needs the law of {}, and only its moments are given.", law.variable)
        if law.scalar and law not in priors and any(mentions(each, own) for each in law.scalar.support):
            raise unsolved("The support of {} moves with an unknown, which is not taken beside vectors.", law.variable)
    if not (observed or model.log_likelihoods):
        raise unsolved("No observation has a law, so there is no likelihood.")
    typed = add(rewrite(each, logged) for each in (*model.log_likelihoods, *(law.total_log_density for law in laws)))
    signs = (fact for fact in model.assumptions if not isinstance(fact, Call) and "=" not in getattr(fact, "ops", ()))
    algebra = context.under((*context.freeing(own).facts, *signs))
    simpler = algebra.kept(typed)
    is_reordered = Counter(map(type, walk(simpler))) == Counter(map(type, walk(typed)))
    label = Alias(Call("ell", tuple(unknowns)), typed if is_reordered else simpler)
    reason = "The log-likelihood is the sum of the logarithms of the densities."
    if priors and with_priors:
        reason = "Up to a constant, the log-posterior is the log-likelihood plus the logarithm of the prior."
    elif not laws:
        reason = "This is the log-likelihood."
    return Objective(label, laws, (Step(say(reason), chain(label, typed, label.meaning)),))


def logged(part: Node) -> Node:
    """The logarithm of a density, factor by factor."""
    if not (isinstance(part, Call) and part.name == "log"):
        return part

    def log(inside: Node) -> Node:
        match inside:
            case Mul() if not names(inside):
                pass
            case Mul(factors) if not any(isinstance(each, Call) and each.name == "transpose" for each in factors):
                number = multiply(each for each in factors if not names(each))
                return add(map(log, (number, *filter(names, factors))))
            case Div(top, bottom):
                return log(top) - log(bottom)
            case Pow(base, exponent) if not (isinstance(base, Name) and literal(exponent) == 2):
                return exponent * log(base)
            case Call("exp", (exponent,)):
                return exponent
            case Call("sqrt", (square,)):
                return log(square) / 2
            case Reduction("prod", body, span):
                return Reduction("sum", log(body), span)
        return ZERO if literal(inside) == 1 else call("log", inside)

    return log(part.args[0])


def is_likelihood(part: Node) -> TypeGuard[Call]:
    return isinstance(part, Call) and part.name in ("Likelihood", "LogLikelihood")


def with_likelihoods(context: Context, formula: Node) -> tuple[Node, list[Step]]:
    """With each `LogLikelihood(w)` and `Likelihood(w)` written out, also at an estimate."""
    steps: list[Step] = []

    def written(part: Node) -> Node:
        if not is_likelihood(part):
            return part.map(written)
        unknowns = [*map(without_hats, part.args)]
        if not all(isinstance(each, Name) or is_bare_square(each) for each in unknowns):
            raise unsolved("A likelihood is a function of names, as in LogLikelihood(w).")
        found = log_likelihood(context, unknowns)
        steps.extend(each for each in found.steps if each not in steps)
        hats = {each: call("hat", each) for each, typed in zip(unknowns, part.args, strict=True) if each != typed}
        roots = {each.base: call("sqrt", hat) for each, hat in hats.items() if isinstance(each, Pow)}
        value = rewrite(substitute(found.formula, {**hats, **roots}), lambda each: logged(each) if hats else each)
        return value if part.name == "LogLikelihood" else call("exp", value)

    return written(formula), steps


def likelihood_of(context: Context, goal: Find) -> Solution:
    formula, steps = with_likelihoods(context, goal.asked)
    result = Result(goal.name, Status.DETERMINED, goal.asked, formula, context.algebra.inverses_needed(formula))
    return Solution(say("{}", goal.asked), (result,), tuple(steps))
