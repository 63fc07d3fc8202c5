"""Conditional probability, and splitting into cases."""

from itertools import permutations

from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.proofs.independence import independent, separates
from symbayes.proofs.logic import all_of, complement_of, simple_events
from symbayes.proofs.matching import subtrees
from symbayes.proofs.points import pinned
from symbayes.proofs.polynomials import key
from symbayes.proofs.rules.events import chance_like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.syntax.chances import clauses
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, Mul, Name, Node, Operator, Reduction, Values, add, call, equal, multiply
from symbayes.syntax.walk import mentions, names, substitute

_SPLIT = "Split into exclusive cases that cover everything, and add"


def restricted(site: Operator, *events: Node) -> Operator:
    """The part of a probability, a density or an expectation that comes from the events."""
    if site.name == "E":
        return Operator("E", (site.args[0] * call("indicator", all_of(events)),), site.given)
    return chance_like(site, *site.args, *events)


def _as_ratio(site: Operator, context: ProofContext) -> Node | None:
    events, variables = context.split(site.given)
    if not events or any(context.is_point_of_density(each) != (site.name == "pdf") for each in events):
        return None
    weight = Operator("pdf" if site.name == "pdf" else "P", events, variables)
    return restricted(Operator(site.name, site.args, variables), *events) / weight


def _times_condition(site: Mul, kinds: dict[str, str]) -> Node | None:
    """Merges the factors `f(... | B, C)` and `P(B | C)`. `kinds` has the name of the second for each f."""
    for first, second in permutations((each for each in site.factors if isinstance(each, Operator)), 2):
        condition = {*map(key, clauses(first.given))}
        if kinds.get(first.name) == second.name and condition == {*map(key, clauses(second.children()))}:
            factors = list(site.factors)
            merged = restricted(Operator(first.name, first.args, second.given), *second.args)
            is_later = first.name != "E" and factors.index(second) < factors.index(first)
            factors[factors.index(first)] = restricted(second, *first.args) if is_later else merged
            factors.remove(second)
            return multiply(factors)
    return None


conditional = rule("P pdf", "By the definition of conditional probability")(_as_ratio)
given_event = rule("E", "By the definition of expectation given an event")(_as_ratio)
product_rule = rule("Mul", "By the product rule")(lambda site, _: _times_condition(site, {"P": "P", "pdf": "pdf"}))
weighted_condition = rule("Mul", given_event.words)(lambda site, _: _times_condition(site, {"E": "P"}))


@rule("P E", _SPLIT)
def split(site: Operator, context: ProofContext) -> Rewrite | None:
    """Over a partition, or over the condition that makes the events independent."""
    if site.name == "E" and not any(each.name == "E" and context.split(each.given)[0] for each in context.operators):
        return None
    splits = list(context.solver.partitions)
    for each in context.independences if site.name == "P" and not site.given else ():
        if len(each.given) == 1 and context.is_event(each.given[0]):
            cases = (each.given[0], complement_of(each.given[0]))
            if _helps(site, each.given[0], context) and all(context.is_conditioned_on([case]) for case in cases):
                splits.append(cases)
    for some in splits if context.is_about_chance(site) else ():
        is_new = {*subtrees(Node, site)}.isdisjoint(simple_events(*some))
        if is_new and not any(independent(site.args, (case,), site.given, context) for case in some):
            return Rewrite(add(restricted(site, case) for case in some), say("exactly one of {} happens", listed(some)))
    return None


@rule("P pdf", _SPLIT)
def hypotheses(site: Operator, context: ProofContext) -> Rewrite | None:
    """Over the cases of a sum in the claim, where fixing the case makes the events independent."""
    op = "sum" if site.name == "P" else "integral"
    sums = (each for each in context.reductions if each.op == op == "sum")
    whole = (Values(each.span.index, v) for each in sums for v in pinned(each, context)[:1] if context.is_whole(v))
    for span in dict.fromkeys((*(each.span for each in context.reductions), *whole)) if not site.given else ():
        case, why = covering_case(Reduction(op, site, span), context)
        if case and span.index not in names(site):
            own = context.depends(case)
            is_tangled = any(context.depends(part) > own for part in clauses(site.args))
            if is_tangled or (not mentions(site, names(*own)) and _helps(site, case, context)):
                return Rewrite(Reduction(op, restricted(site, case), span), why)
    return None


def _helps(site: Operator, case: Node, context: ProofContext) -> bool:
    """Whether the site has several events, all covered by a statement of independence given the case."""
    parts = clauses(site.args)
    several = len(parts) > 1 or any(isinstance(part, Reduction) for part in parts)
    causes = (each for each in context.independences if each.given)
    return several and any(separates(each, parts, (), (case,), context) for each in causes)


@rule("sum integral", "Add up over exclusive cases that cover everything", _SPLIT)
def marginal(site: Reduction, context: ProofContext) -> Rewrite | None:
    body, (case, why) = site.body, covering_case(site, context)
    if not (case and isinstance(body, Operator) and body.name == ("P" if site.op == "sum" else "pdf")):
        return None
    parts = clauses(body.args)
    rest = [part for part in parts if key(part) != key(case)]
    if len(rest) == len(parts) or site.span.index in names(*rest, *body.given):
        return None
    whole = chance_like(body, *rest) if rest else ONE
    if site.op == "integral":
        return Rewrite(whole, say("a density gives probabilities by integration, and {}", why))
    union = chance_like(body, Reduction("any", all_of(parts), site.span))
    steps = (
        Step(say("Probabilities of exclusive events add (an axiom)."), equal(site, union)),
        Step(say("The union is {}, as {}.", all_of(rest) if rest else "the certain event", why), equal(union, whole)),
    )
    return Rewrite(whole, why, steps)


def covering_case(site: Reduction, context: ProofContext) -> tuple[Node | None, Prose]:
    """The event that the index picks out, if exactly one of these events happens."""
    index = Name(site.span.index)
    if isinstance(site.span, Values) and context.suits(site.op, site.span.variable):
        return equal(site.span.variable, index), say("{} takes exactly one value", site.span.variable)
    for union in context.solver.covers if site.op == "sum" else ():
        if isinstance(union, Reduction) and [*union.span.children()] == [*site.span.children()]:
            case = substitute(union.body, {Name(union.span.index): index})
            return case, say("exactly one of the {} happens", case)
    return None, ()
