"""What kind of claim each link of a student's working makes. Each function gives None for what holds."""

from collections.abc import Sequence
from contextlib import suppress

from symbayes.grading.answers.formulas import compared
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.numbers import decimals, needs_a_table
from symbayes.grading.working.context import WorkingContext, is_inequality
from symbayes.grading.working.glossary import NORMALISER
from symbayes.grading.working.labelled import LabelledLink
from symbayes.grading.working.labels import is_labelled, is_up_to_a_constant
from symbayes.grading.working.statements import Assertion, Chain
from symbayes.grading.working.variables import about_a_law, at_a_point
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.tree import CONST, Alias, ArgMax, Derivative, Group, Logic, Node, Operator, Rel, call, equal
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, walk
from symbayes.verify import Finding
from symbayes.verify.findings import gravest


def judge(statement: Assertion, context: WorkingContext) -> Finding | None:
    conditions = statement.conditions
    if _is_about_intervals(statement.read, context):
        return context.fault(statement.read, conditions)
    links = ((link, chain) for chain in statement.chains for link in chain.links)
    return gravest(_by_tables(link, _link(link, chain, conditions, context), context.key) for link, chain in links)


def _by_tables(link: Rel, finding: Finding | None, key: Key) -> Finding | None:
    """A link that fails may hold by a printed table of the normal law, as `P(X > 120) = 0.0918` may."""
    if finding is None or link.ops not in (("=",), ("≈",)) or not decimals(link):
        return finding
    for side, other in (link.terms, link.terms[::-1]):
        with suppress(Unevaluable):
            truth = key.spelt_out(side)
            if not names(truth, other) and needs_a_table(truth):
                outcome = compared(key, other, truth)[0].outcome
                if outcome != "different":
                    return None if outcome == "same" else Finding(link, reason="it is not the nearest entry of a table")
    return finding


def has_meaning(function: Node, parameters: Sequence[Node], context: WorkingContext) -> bool:
    """`S(θ) = ...` may be a label for the score or the objective, with a slip in it that shows at the estimate."""

    def vanishes(term: Node) -> bool:
        return context.fault_at_estimate(equal(term, 0)) is None

    return not context.hats or vanishes(function) or all(vanishes(Derivative(function, each)) for each in parameters)


def _link(link: Rel, chain: Chain, conditions: Sequence[Node], context: WorkingContext) -> Finding | None:
    if link.ops == ("in",) and not isinstance(link.terms[1], Group):
        return Finding(link, reason="what follows `in` is not a set")
    if letters := context.glossary.letters:
        if link.ops == ("~",):
            return about_a_law(context.key, link)
        if mentions(link, letters) or (context.key.shape and any(mentions(term, letters) for term in chain.terms)):
            return at_a_point(context.key, link, conditions, any(map(has_operator, chain.terms)))
    typed = (term for term in link.terms if not isinstance(term, Alias))
    if context.glossary.standard and any(map(context.key.has_outcomes, typed)):
        return context.fault(link, conditions) and Finding(link, reason="its variable may stand for one value")
    if (model := context.problem.model) is None:
        return _about_chances(link, conditions, context)
    if any(isinstance(part, ArgMax) for part in walk(link)):
        return _about_a_maximiser(link, conditions, context)
    if mentions(link, context.glossary.multipliers) and not _has_lagrangian(context):
        return Finding(link, reason="no line gives the Lagrangian, as the log-likelihood with a constraint added")
    has_label = any(is_labelled(each, context.problem) for each in chain.terms)
    if has_label or is_up_to_a_constant(link) or link.ops == ("~",):
        return LabelledLink(link, chain, conditions, model, context).fault()
    if context.key.is_estimate:
        return context.fault_at_estimate(link, conditions)
    # Here the unknowns are the true parameters, unless the student is deriving the estimator on the way.
    finding = context.fault(link, conditions)
    is_equation = context.hats and (context.is_maximising or any(map(is_hat, walk(link))))
    return None if finding and is_equation and not context.fault_at_estimate(link, conditions) else finding


def _about_chances(link: Rel, conditions: Sequence[Node], context: WorkingContext) -> Finding | None:
    """`∝` and α stand for the division by the evidence. More may have been dropped, so they are never wrong."""
    match link:
        case Rel((Operator("P", events, given), right), ("∝",)):
            claim = equal(Operator("P", (*events, *given)), right)
        case Rel(terms, ("∝",)):
            claim = equal(*terms)
        case _ if any(isinstance(part, Alias) and part.shown == NORMALISER for part in walk(link)):
            claim = link
        case _:
            return context.fault(link, conditions)
    return context.fault(claim, conditions) and Finding(link, reason="its constant is not 1 over P(evidence)")


def _about_a_maximiser(link: Rel, conditions: Sequence[Node], context: WorkingContext) -> Finding | None:
    """The unknowns that are not being varied may be at their estimates."""
    hatted = link.map(lambda term: call("hat", term) if term in context.semantics.unknowns else term)
    finding = context.fault(hatted, conditions)
    return finding and context.fault(hatted, conditions, context.at_estimate(inside=False)) and finding


def _has_lagrangian(context: WorkingContext) -> bool:
    given = context.glossary.lagrangian
    return given is not None and not context.fault(equal(context.semantics.objective, given + CONST))


def _is_about_intervals(read: Node, context: WorkingContext) -> bool:
    """As in `ℓ′(θ) > 0 ⇔ θ < x̄`, where neither side is claimed by itself."""
    if not isinstance(read, Logic) or read.op == "and" or not context.key.is_estimate:
        return False
    return all(is_inequality(side) and mentions(side, context.key.unknowns) for side in read.args)
