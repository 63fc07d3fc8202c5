"""What independence gives."""

from functools import partial

from symbayes.derivation.step import Step
from symbayes.model.problem import Structure
from symbayes.proofs.context import ProofContext
from symbayes.proofs.independence import condition_in, in_words, independent, independent_groups, independent_terms
from symbayes.proofs.matching import subtrees
from symbayes.proofs.polynomials import product
from symbayes.proofs.rules.assumed import assumption
from symbayes.proofs.rules.events import chance_like
from symbayes.proofs.rules.functions import exponent_terms, raised
from symbayes.proofs.rules.moments import like, random_terms
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import as_sum
from symbayes.proofs.theory import EVERY
from symbayes.syntax.chances import clauses
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Div,
    Indexed,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    add,
    equal,
    multiply,
)
from symbayes.syntax.walk import mentions, names, substitute, without_indices


def _because(reason: Structure | None, found: Node) -> Rewrite | None:
    return Rewrite(found, in_words(reason)) if reason else None


def _factorised(site: Operator, context: ProofContext, by_definition: bool | None = None) -> Rewrite | None:
    """It is by the definition where the events, and the condition, are just those of the statement."""
    parts = clauses(site.args)
    groups, reason = independent_groups(parts, site.given, context)
    found = multiply(chance_like(site, *group) for group in groups)
    match parts:
        case (Reduction("all", body, span) as every,):
            reason = independent_terms(every, site.given, True, context)
            parts, found = (body,), Reduction("prod", chance_like(site, body), span)
    if not reason:
        return None
    members = [without_indices(each) for member in reason.members for each in (member, *getattr(member, "items", ()))]
    is_plain = all(without_indices(part) in members or not mentions(part, context.events) for part in parts)
    is_plain = is_plain and len(clauses(site.given)) == len(clauses(reason.given))
    return Rewrite(found, in_words(reason)) if by_definition in (is_plain, None) else None


def _without_idle_condition(site: Operator, context: ProofContext) -> Rewrite | None:
    given = clauses(site.given)
    for idle in dict.fromkeys((given, *zip(given))) if given and any(map(context.is_random, site.args)) else ():
        rest = tuple(part for part in given if part not in idle)
        if reason := independent(site.args, idle, rest, context):
            return Rewrite(Operator(site.name, site.args, rest), in_words(reason))
    return None


_IDLE = "Conditioning on something independent changes no"
idle_condition = rule("P pdf", f"{_IDLE} probability")(_without_idle_condition)
idle_condition_in_mean = rule("E", f"{_IDLE} expectation")(_without_idle_condition)
independent_events = rule("P pdf", "By the definition of independence")(partial(_factorised, by_definition=True))
derived_events = rule("P pdf", "Events made from independent ones are independent")(
    partial(_factorised, by_definition=False)
)


@rule("P pdf", "By the product rule")
def common_cause(site: Operator, context: ProofContext) -> Node | None:
    """P(A, B, C) is P(A, B | C) P(C), which helps where A and B are independent given C."""
    parts = clauses(site.args)
    densities = [{*each.given} for each in context.operators if each.name == "pdf"]
    for each in context.independences if not site.given else ():
        if condition := condition_in(each, parts, context):
            inner = Operator(site.name, tuple(part for part in parts if part not in condition), tuple(condition))
            if _factorised(inner, context) and ({*condition} in densities or context.is_conditioned_on(condition)):
                return inner * chance_like(site, *condition)
    return None


def _factors(core: Node, context: ProofContext) -> list[Node]:
    """Of a product, a quotient, or the exponential of a sum."""
    match core:
        case Mul(factors):
            return [each for factor in factors for each in _factors(factor, context)]
        case Div(top, bottom):
            return [*_factors(top, context), *(1 / each for each in _factors(bottom, context))]
        case _ if len(terms := exponent_terms(core, context)) > 1:
            return [raised(core, term) for term in terms]
    return [core] * (core != ONE)


@rule("E", "The expectation of a product of independent variables is the product of their expectations")
def independent_product(site: Operator, context: ProofContext) -> Rewrite | None:
    parts = _factors(site.args[0], context)
    if not all(map(context.is_random, parts)):
        return None
    groups, reason = independent_groups(parts, site.given, context)
    found = _because(reason, multiply(like(site, "E", product(*group)) for group in groups))
    if found and isinstance(site.args[0], Call) and site.args[0].name == "exp":
        split = equal(site, like(site, "E", multiply(parts)))
        return found._replace(steps=(Step(say("The exponential of a sum is a product."), split),))
    return found


@rule("E", "The expectation of a product of any number of independent variables is the product of their expectations")
def long_product(site: Operator, context: ProofContext) -> Rewrite | None:
    whole = site.args[0]
    match [term for each in exponent_terms(whole, context) for term in linear_terms(each, context.is_random)]:
        case [(scale, Reduction("sum" | "mean", body, span) as total)] if span.index not in names(scale):
            factor = raised(whole, product(scale, as_sum(total)[0], body))
            whole = Reduction("prod", factor, span) if exponent_terms(factor, context) else whole
    if not (isinstance(whole, Reduction) and whole.op == "prod"):
        return None
    reason = independent_terms(whole, site.given, True, context)
    return _because(reason, Reduction("prod", like(site, "E", whole.body), whole.span))


@rule("E", "By the tower rule")
def common_variable(site: Operator, context: ProofContext) -> Rewrite | None:
    """E[X Y] is E[E[X Y | Z]], which helps where X and Y are independent given Z."""
    for given in (each.given for each in context.independences if each.given):
        is_plain = not context.split(given)[0] and context.indices.isdisjoint(names(*given))
        is_new = context.depends(site.args[0]).isdisjoint(given) and not any(o.given for o in subtrees(Operator, site))
        found = is_plain and is_new and independent_product.rewrite(Operator("E", site.args, given), context)
        if isinstance(found, Rewrite):
            return found._replace(node=like(site, "E", found.node))
    return None


@rule("Cov", "Independent variables have covariance 0")
def uncorrelated(site: Operator, context: ProofContext) -> Rewrite | None:
    reason = all(map(context.is_random, site.args)) and independent(site.args[:1], site.args[1:], site.given, context)
    return Rewrite(ZERO, in_words(reason)) if reason else None


@rule("Var", "Variances of independent terms add, and constant factors come out squared")
def variances_add(site: Operator, context: ProofContext) -> Rewrite | None:
    match terms := random_terms(site.args[0], context):
        case [(scale, Reduction("sum" | "mean", body, span) as total)]:
            reason = independent_terms(total, site.given, False, context)
            found = product((scale * as_sum(total)[0]) ** 2, Reduction("sum", like(site, "Var", body), span))
            return _because(reason, found)
    groups, reason = independent_groups([core for _, core in terms], site.given, context)
    variances = (product(scale**2, like(site, "Var", core)) for scale, core in terms)
    return _because(reason, add(variances)) if len(groups) == len(terms) > 1 else None


@rule("sum", "Set apart the terms whose two indices are equal")
def diagonal(site: Reduction, context: ProofContext) -> Rewrite | None:
    """In a sum over j of something in X[i] and X[j], where the terms with j other than i are simpler."""
    own, body = Name(site.span.index), site.body
    for operator in subtrees(Operator, body) if not any(subtrees(Reduction, body)) else ():
        elements = [each for arg in operator.args for each in context.depends(arg) if isinstance(each, Indexed)]
        indices = {each.index for each in elements}
        is_whole = all([*context.samples[each.base].children()] == [*site.span.children()] for each in elements)
        other, *more = indices - {own} or [EVERY]
        if more or own not in indices or other == EVERY or own.id in names(other) or not is_whole:
            continue
        ways = (assumption, uncorrelated, independent_product, common_variable)
        apart = context.taking_apart(own, other)
        for found in (way.rewrite(operator, apart) for way in ways if operator.name in way.kinds):
            if isinstance(found, Rewrite) and operator.name in ("E", "Cov"):
                off = product(substitute(body, {operator: found.node}))
                rest = Reduction("sum", off, site.span) - substitute(off, {own: other}) if off != ZERO else ZERO
                return Rewrite(substitute(body, {own: other}) + rest, say("for the others, {}", found.because))
    return None
