"""An estimator's limiting normal law."""

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factors
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.derivation.builder import Builder, integrating, undefined, unsolved
from symbayes.inference.answer import Answer
from symbayes.inference.convergence import by_likelihood, growing, limiting
from symbayes.inference.estimators import method_for
from symbayes.inference.sampling import require_laws
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Keyword, Name, Node, Rel, call
from symbayes.syntax.walk import without_hats


def asymptotic(work: Builder, asked: Call) -> Answer:
    context = work.context
    if len(asked.args) != 1:
        raise unsolved("Ask for the limiting law of one estimator at a time.")
    of = asked.args[0]
    meaning = context.problem.defined(of)
    if not context.holds_data(to_sympy(meaning)) and without_hats(meaning) == meaning:
        of = call("hat", of)
    centre, variance = limiting_law(work, of)
    work.require(_vanishing(variance, context.interior_facts), context.interior_facts)
    formula = context.neat(variance, context.interior_facts)
    law = Call("Normal", (centre, Keyword("var", formula)))
    work.step(say("So for a large sample, the law of {} is close to {}.", of, law))
    return Answer(formula, Rel((of, law), ("≈",)))


def _vanishing(variance: Expr, facts: Facts) -> list[Fact]:
    """A squared factor is the derivative of the delta method. Where it is 0, the limit is not normal."""
    squared = (base for base, power in factors(variance)[1] if power > 0 and power % 2 == 0)
    return [Fact(base, "!=") for base in squared if not sign(base, facts).nonzero]


def limiting_law(work: Builder, of: Node) -> tuple[Node, Expr]:
    """The centre and the variance."""
    context = work.context
    target = without_hats(context.problem.defined(of))
    if context.holds_data(to_sympy(target)) or method_for(context, target) == "moments":
        return _by_delta_method(work, of)
    if (variance := by_likelihood(work, target)) == 0:
        raise _not_normal(of)
    return target, variance


def _not_normal(of: Node) -> Exception:
    reason = "The error of {} is not normal at the rate of 1/√n. For its limit at another rate, type find Limit(...)."
    return undefined(reason, of)


def _by_delta_method(work: Builder, of: Node) -> tuple[Node, Expr]:
    """By the limit of √n times its distance from its own limit."""
    require_laws(work)
    n = growing(work.context, of)
    with integrating("The limiting law"):
        first = limiting(work, of, n)
        if first.growth != 1 or first.is_random:
            raise unsolved("{} does not settle as the sample grows.", of)
        centre = first.within.neat(first.value)
        scaled = call("sqrt", Name(n.name)) * (of - centre)
        found = limiting(work, scaled, n)
        if found.growth != 1 or not found.is_random or found.normal is None:
            raise _not_normal(of)
        mean, variance = found.normal
        if mean != 0:
            raise unsolved("The bias of {} is as large as its spread. Type find Limit({}).", of, scaled)
        found.require_spread()
    return centre, variance / n
