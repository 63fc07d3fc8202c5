"""What independence gives."""

from collections.abc import Sequence
from functools import partial

from symbayes.proofs.finder.cast import EVERY
from symbayes.proofs.independence import Apart
from symbayes.proofs.logic import all_of
from symbayes.proofs.rules.events import chance
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import as_sum
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Test, conjuncts, linear_terms, product
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    add,
    multiply,
)
from symbayes.syntax.walk import literal, mentions, names, substitute, walk


def _factorised(site: Operator, setting: Setting, by_definition: bool) -> Rewrite | None:
    parts = conjuncts(site.args)
    groups, reason = setting.independences.groups(parts, site.given)
    found: Node = multiply(chance(group, site) for group in groups)
    match parts:
        case (Reduction("all") as every,) if not mentions(all_of(site.given), [every.span.index]):
            reason = setting.independences.of_terms(every, site.given, mutually=True)
            parts, found = (every.body,), Reduction("prod", chance((every.body,), site), every.span)
    if not reason:
        return None
    plain = all(reason.is_member(part) or setting.cast.events.isdisjoint(names(part)) for part in parts)
    plain = plain and len(conjuncts(site.given)) == len(conjuncts(reason.structure.given))
    return Rewrite(found, reason.words()) if plain == by_definition else None


@rule("P pdf", "By the definition of independence")
def independent_events(site: Operator, setting: Setting) -> Rewrite | None:
    return _factorised(site, setting, by_definition=True)


@rule("P pdf", "Events made from independent ones are independent")
def derived_events(site: Operator, setting: Setting) -> Rewrite | None:
    return _factorised(site, setting, by_definition=False)


@rule("P pdf", "By the product rule")
def common_cause(site: Operator, setting: Setting) -> Node | None:
    """P(A, B, C) is P(A, B | C) P(C), which helps where A and B are independent given C."""
    parts = conjuncts(site.args)
    for each in setting.independences if not site.given else ():
        if condition := each.condition_in(parts):
            inner = Operator(site.name, tuple(part for part in parts if part not in condition), tuple(condition))
            helps = inner.args and any(_factorised(inner, setting, way) for way in (True, False))
            if helps and (
                setting.is_conditioned_on(condition)
                or any(set(o.given) == set(condition) for o in setting.operators if o.name == "pdf")
            ):
                return inner * chance(condition, site)
    return None


def _without_idle_condition(site: Operator, setting: Setting) -> Rewrite | None:
    given = conjuncts(site.given)
    for idle in (given, *((part,) for part in given if len(given) > 1)):
        rest = tuple(part for part in given if part not in idle)
        if (
            idle
            and setting.is_random(all_of(site.args))
            and (reason := setting.independences.between(site.args, idle, rest))
        ):
            return Rewrite(Operator(site.name, site.args, rest), reason.words())
    return None


@rule("P pdf", "Conditioning on something independent changes no probability")
def idle_condition(site: Operator, setting: Setting) -> Rewrite | None:
    return _without_idle_condition(site, setting)


@rule("E", "Conditioning on something independent changes no expectation")
def idle_condition_in_mean(site: Operator, setting: Setting) -> Rewrite | None:
    return _without_idle_condition(site, setting)


def _factors(core: Node, is_random: Test) -> list[Node]:
    match core:
        case Mul(factors):
            return [each for factor in factors for each in _factors(factor, is_random)]
        case Div(top, bottom):
            return [
                *(_factors(top, is_random) if top != ONE else ()),
                *(1 / each for each in _factors(bottom, is_random)),
            ]
        case Pow(Mul(factors), exponent) if (power := literal(exponent)) and power.denominator == 1:
            return [factor**exponent for factor in factors]
        case Call("exp", (inside,)):
            terms = linear_terms(inside, is_random)
            return [Call("exp", (product(*term),)) for term in terms] if len(terms) > 1 else [core]
    return [core]


def mean_of_product(site: Operator, setting: Setting, apart: Apart = None) -> Rewrite | None:
    parts = _factors(site.args[0], setting.is_random)
    if not all(map(setting.is_random, parts)):
        return None
    groups, reason = setting.independences.groups(parts, site.given, apart)
    return (
        Rewrite(multiply(Operator("E", (product(*group),), site.given) for group in groups), reason.words())
        if reason
        else None
    )


@rule("E", "The expectation of a product of independent variables is the product of their expectations")
def independent_product(site: Operator, setting: Setting) -> Rewrite | None:
    return mean_of_product(site, setting)


@rule("E", "The expectation of a product of any number of independent variables is the product of their expectations")
def long_product(site: Operator, setting: Setting) -> Rewrite | None:
    whole = site.args[0]
    match whole:
        case Call("exp", (inside,)) if len(terms := linear_terms(inside, setting.is_random)) == 1:
            scale, total = terms[0]
            if isinstance(total, Reduction) and total.op == "sum" and not mentions(scale, [total.span.index]):
                whole = Reduction("prod", Call("exp", (scale * total.body,)), total.span)
    if not (isinstance(whole, Reduction) and whole.op == "prod") or mentions(all_of(site.given), [whole.span.index]):
        return None
    reason = setting.independences.of_terms(whole, site.given, mutually=True)
    return (
        Rewrite(Reduction("prod", Operator("E", (whole.body,), site.given), whole.span), reason.words())
        if reason
        else None
    )


def _through_cause(site: Operator, setting: Setting, apart: Apart = None) -> Rewrite | None:
    """E[X Y] is E[E[X Y | Z]], which helps where X and Y are independent given Z."""
    conditioned = any(isinstance(part, Operator) and part.given for part in walk(site))
    for given in (each.structure.given for each in setting.independences) if not conditioned else ():
        inner = Operator("E", site.args, given)
        if given and not setting.event_parts(given)[0] and setting.cast.indices.isdisjoint(names(*given)):
            found = mean_of_product(inner, setting, apart)
            if found and setting.cast.depends(site.args[0]).isdisjoint(given):
                return Rewrite(Operator("E", (found.node,)), found.because)
    return None


@rule("E", "By the tower rule")
def common_variable(site: Operator, setting: Setting) -> Rewrite | None:
    return _through_cause(site, setting)


def covariance_of_independent(site: Operator, setting: Setting, apart: Apart = None) -> Rewrite | None:
    reason = all(map(setting.is_random, site.args)) and setting.independences.between(
        site.args[:1], site.args[1:], site.given, apart
    )
    return Rewrite(ZERO, reason.words()) if reason else None


@rule("Cov", "Independent variables have covariance 0")
def uncorrelated(site: Operator, setting: Setting) -> Rewrite | None:
    return covariance_of_independent(site, setting)


@rule("Var", "Variances of independent terms add, and constant factors come out squared")
def variances_add(site: Operator, setting: Setting) -> Rewrite | None:
    terms = [(scale, core) for scale, core in linear_terms(site.args[0], setting.is_random) if core != ONE]
    if len(terms) == 1 and isinstance(total := terms[0][1], Reduction) and total.op in ("sum", "mean"):
        reason = setting.independences.of_terms(total, site.given, mutually=False)
        if not reason or mentions(all_of(site.given), [total.span.index]):
            return None
        scale, summed = as_sum(total)
        each = Reduction("sum", Operator("Var", (total.body,), site.given), summed.span)
        return Rewrite(product((terms[0][0] * scale) ** 2, each), reason.words())
    cores: Sequence[Node] = [core for _, core in terms]
    groups, reason = setting.independences.groups(cores, site.given)
    if not reason or len(groups) < len(cores):
        return None
    return Rewrite(
        add(product(scale**2, Operator("Var", (core,), site.given)) for scale, core in terms), reason.words()
    )


@rule("sum", "Set apart the terms whose two indices are equal")
def diagonal(site: Reduction, setting: Setting) -> Rewrite | None:
    """In a sum over j of something in X[i] and X[j], where the terms with j other than i are simpler."""
    own = Name(site.span.index)
    for operator in (part for part in walk(site.body) if isinstance(part, Operator) and part.name in ("E", "Cov")):
        elements = [each for each in setting.cast.depends(all_of(operator.args)) if isinstance(each, Indexed)]
        others = {each.index for each in elements} - {own}
        if len(others) != 1 or not any(each.index == own for each in elements) or EVERY in others:
            continue
        (other,) = others
        whole = all(IndexRange(own.id, *setting.cast.samples[each.base].children()) == site.span for each in elements)
        if not whole or mentions(other, [own.id]) or any(isinstance(part, Reduction) for part in walk(site.body)):
            continue
        known = setting.known.about(operator, partial(setting.differ, apart=(own, other)))
        ways = (covariance_of_independent,) if operator.name == "Cov" else (mean_of_product, _through_cause)
        simpler = next(filter(None, (way(operator, setting, (own, other)) for way in ways)), None)
        found = Rewrite(known.value, say("{}", known.fact)) if known else simpler
        if found:
            off = product(substitute(site.body, {operator: found.node}))
            on = substitute(site.body, {own: other})
            rest = Reduction("sum", off, site.span) - substitute(off, {own: other}) if off != ZERO else ZERO
            return Rewrite(on + rest, say("for the others, {}", found.because))
    return None
