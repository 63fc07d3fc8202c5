"""Conditional probability, and splitting into cases."""

from collections.abc import Sequence

from symbayes.derivation.step import Step
from symbayes.proofs.logic import all_of, negated, simple_events
from symbayes.proofs.rules.events import chance, events_given
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import conjuncts, key
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    ONE,
    Call,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    Values,
    add,
    equal,
    multiply,
)
from symbayes.syntax.walk import mentions, names, substitute, walk


@rule("P pdf", "By the definition of conditional probability")
def conditional(site: Operator, setting: Setting) -> Node | None:
    events, variables = setting.event_parts(site.given)
    points = [setting.is_point_of_density(each) for each in events]
    if not events or (not all(points) if site.name == "pdf" else any(points)):
        return None
    return Operator(site.name, conjuncts((*site.args, *events)), variables) / Operator(site.name, events, variables)


@rule("Mul", "By the product rule")
def product_rule(site: Mul, setting: Setting) -> Node | None:
    for first, second in conditioned_pairs(site, ("P", "pdf")):
        if first.name == second.name:
            merged = Operator(first.name, conjuncts((*first.args, *second.args)), second.given)
            if site.factors.index(second) < site.factors.index(first):
                merged = Operator(first.name, conjuncts((*second.args, *first.args)), second.given)
            return merged_into(site, first, second, merged)
    return None


def conditioned_pairs(site: Mul, kinds: Sequence[str]) -> list[tuple[Operator, Operator]]:
    """Factors `f(... | B, C)` and `P(B | C)`."""
    found = [each for each in site.factors if isinstance(each, Operator)]
    return [
        (first, second)
        for first in found
        for second in found
        if first.name in kinds and second.name in ("P", "pdf") and first is not second
        if set(map(key, conjuncts(first.given))) == set(map(key, conjuncts((*second.args, *second.given))))
    ]


def merged_into(site: Mul, first: Node, second: Node, merged: Node) -> Node:
    factors = list(site.factors)
    factors[factors.index(first)] = merged
    factors.remove(second)
    return multiply(factors)


def restricted(site: Operator, event: Node) -> Operator:
    """The part of a probability or an expectation that comes from the event."""
    if site.name == "E":
        return Operator("E", (site.args[0] * Call("indicator", (event,)),), site.given)
    return chance((*site.args, event), site)


@rule("P E", "Split into exclusive cases that cover everything, and add")
def split(site: Operator, setting: Setting) -> Rewrite | None:
    """Over a partition, or over the condition that makes the events independent."""
    if site.name == "E" and not any(each.name == "E" and events_given(each, setting) for each in setting.operators):
        return None
    mentioned = {part for root in (*site.args, *site.given) for part in walk(root)}
    parts = conjuncts(site.args)
    splits = list(setting.outcomes.partitions)
    for each in setting.independences if site.name == "P" and not site.given else ():
        if len(condition := each.structure.given) == 1 and setting.cast.is_event(condition[0]):
            both = (condition[0], negated(condition[0]))
            several = len(parts) > 1 or any(isinstance(part, Reduction) for part in parts)
            if (
                several
                and each.separates(parts, (), condition, setting.differ)
                and all(setting.is_conditioned_on([c]) for c in both)
            ):
                splits.append(both)
    for cases in splits:
        if any(setting.independences.between(site.args, (case,), site.given) for case in cases):
            continue
        if mentioned.isdisjoint(
            each for case in cases for each in simple_events(case)
        ) and setting.cast.is_about_chance(site):
            return Rewrite(
                add(restricted(site, case) for case in cases), say("exactly one of {} happens", listed(cases))
            )
    return None


@rule("P pdf", "Split into exclusive cases that cover everything, and add")
def hypotheses(site: Operator, setting: Setting) -> Rewrite | None:
    """Over the cases of a sum in the claim, where fixing the case makes the events independent."""
    parts = conjuncts(site.args)
    for span in dict.fromkeys(each.span for each in setting.written if isinstance(each, Reduction) and not site.given):
        op = "sum" if site.name == "P" else "integral"
        case, why = covering_case(Reduction(op, site, span), setting)
        if case is None or mentions(site, [span.index]):
            continue
        own = setting.cast.depends(case)
        tangled = any(setting.cast.depends(part) > own for part in parts)
        several = (len(parts) > 1 or isinstance(parts[0], Reduction)) and not mentions(site, names(*own))
        causes = (each for each in setting.independences if each.structure.given)
        if tangled or (several and any(each.separates(parts, (), (case,), setting.differ) for each in causes)):
            return Rewrite(Reduction(op, restricted(site, case), span), why)
    return None


@rule(
    "sum integral",
    "Add up over exclusive cases that cover everything",
    "Split into exclusive cases that cover everything, and add",
)
def marginal(site: Reduction, setting: Setting) -> Rewrite | None:
    body, index = site.body, site.span.index
    if not isinstance(body, Operator) or mentions(all_of(body.given), [index]):
        return None
    case, why = covering_case(site, setting)
    parts = conjuncts(body.args)
    rest = [part for part in parts if case is None or key(part) != key(case)]
    if body.name != ("P" if site.op == "sum" else "pdf") or len(rest) == len(parts) or mentions(all_of(rest), [index]):
        return None
    whole = chance(rest, body) if rest else ONE
    if site.op == "integral":
        return Rewrite(whole, say("a density gives probabilities by integration, and {}", why))
    union = Operator("P", (Reduction("any", all_of(parts), site.span),), body.given)
    steps = (
        Step(say("Probabilities of exclusive events add (an axiom)."), equal(site, union)),
        Step(say("The union is {}, as {}.", all_of(rest) if rest else "the certain event", why), equal(union, whole)),
    )
    return Rewrite(whole, why, steps)


def covering_case(site: Reduction, setting: Setting) -> tuple[Node | None, Prose]:
    """The event that the index picks out, if exactly one of these events happens."""
    index = Name(site.span.index)
    if isinstance(site.span, Values) and setting.suits(site.op, site.span.variable):
        return equal(site.span.variable, index), say("{} takes exactly one value", site.span.variable)
    for structure in setting.outcomes.exclusive:
        union = setting.outcomes.union_of(structure)
        covers = structure.kind == "partition" and site.op == "sum"
        if covers and isinstance(union, Reduction) and site.span == IndexRange(index.id, *union.span.children()):
            case = substitute(union.body, {Name(union.span.index): index})
            return case, say("exactly one of the {} happens", case)
    return None, ()
