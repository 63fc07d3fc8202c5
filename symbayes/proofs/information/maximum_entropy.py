"""Upper bounds on an entropy: by Gibbs' inequality H(X) ≤ E[−ln q(X)], for a law q whose logarithm has a known mean."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import Facts
from symbayes.derivation.step import Step
from symbayes.distributions.entropy import in_logarithms
from symbayes.model.families.construction import build_law
from symbayes.proofs.information.forms import Forms, NoForm
from symbayes.proofs.information.lemmas import Lemma
from symbayes.proofs.logic import threshold
from symbayes.syntax.information import entropy
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Call, Group, Keyword, Name, Node, Operator, Rel, call, node, relation

_U = Name("#u")


class Reference(NamedTuple):
    """A law whose logarithm is linear in the `statistic` of `_U`, of which the mean is at most `level`."""

    family: Call
    origin: Node  # the law is that of the variable less this
    positive: Node
    statistic: Node = ZERO
    level: Node = ZERO


def entropy_bounds(variable: Node, forms: Forms) -> Iterator[tuple[Lemma, Facts]]:
    """Each with what is known where its law exists."""
    context = forms.context
    for reference in _references(variable, forms):
        law = build_law(reference.family, (_U,))
        assert law.density is not None
        facts = context.signs.assuming(to_sympy(reference.positive))
        u, statistic = to_sympy(_U), to_sympy(reference.statistic)
        surprise = -log_of(to_sympy(law.density), facts)
        slope: Expr = factored(surprise.diff(u) / statistic.diff(u)) if statistic.has(u) else sympy.S.Zero
        mean = sympy.expand_mul(surprise - slope * statistic + slope * to_sympy(reference.level)).subs(u, 0)
        bound, own = in_logarithms(context.calculus, mean, facts), entropy([variable])
        moved = say(" for {}", variable - reference.origin) if reference.origin != ZERO else ()
        reason = "By Gibbs' inequality, from ln t ≤ t − 1, the entropy is at most the mean of −ln q. Take q as {}{}."
        step = Step(say(reason, reference.family, moved), relation(own, "<=", bound))
        with suppress(NoForm):
            yield Lemma(bound - own, Forms(context).of(bound - own), step), facts


def _references(variable: Node, forms: Forms) -> Iterator[Reference]:
    context, is_discrete = forms.context, forms.is_discrete(variable)
    if count := _count(variable, forms):
        yield Reference(call("DiscreteUniform", 1, count), ZERO, node(count))
    if context.is_event(variable) or (is_discrete and not context.is_whole(variable)):
        return
    supports = (fact for law in context.laws for fact in law.support)
    found = filter(None, (threshold(fact, context.is_random) for fact in (*context.facts, *supports)))
    ends = [(level, above) for own, level, above in found if own == variable and not context.is_random(level)]
    for low in (level for level, above in ends if above):
        for high in (level for level, above in ends if not above):
            family = call("DiscreteUniform" if is_discrete else "Uniform", low, high)
            yield Reference(family, ZERO, high - low + int(is_discrete))
        for mean in _levels(Operator("E", (variable,)), forms):
            if is_discrete:
                steps = context.node(to_sympy(mean - low + 1))
                yield Reference(call("Geometric", ONE / steps), low - 1, mean - low, _U, steps)
            else:
                yield Reference(
                    call("Exponential", Keyword("rate", ONE / (mean - low))), low, mean - low, _U, mean - low
                )
    if not is_discrete:
        for centre, spread in (
            (Operator("E", (variable,)), Operator("Var", (variable,))),
            (ZERO, Operator("E", (variable**2,))),
        ):
            for level in _levels(spread, forms):
                yield Reference(call("Normal", 0, Keyword("var", level)), centre, level, _U**2, level)


def _levels(moment: Operator, forms: Forms) -> Iterator[Node]:
    """What a moment is known not to exceed."""
    for fact in forms.context.facts:
        match fact:
            case Rel((left, right), ("=" | "<=" | "<",)) if left == moment:
                yield right
            case Rel((left, right), ("=" | ">=" | ">",)) if right == moment:
                yield left
    yield from [moment] * (moment in forms.context.operators)


def _count(formula: Node, forms: Forms) -> int | None:
    """At least the number of its values."""
    context = forms.context
    if context.is_event(formula) or (isinstance(formula, Call) and formula.name == "indicator"):
        return 2
    for fact in (*context.facts, *(each for law in context.laws for each in law.support)):
        match fact:
            case Rel((member, Group("{}", values)), ("in",)) if member == formula:
                return len(values)
    return None
