"""Integrals and series over a range, whose terms are densities, masses or tail probabilities."""

from collections.abc import Iterator
from contextlib import suppress

from symbayes.algebra.bridge import symbol
from symbayes.algebra.integrals import Diverges, Unworkable, integral, series
from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import all_of
from symbayes.proofs.matching import subtrees
from symbayes.proofs.points import pinned, points_of
from symbayes.proofs.polynomials import collected, key, monomial, polynomial, product
from symbayes.proofs.rules.moments import like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.theory import with_index
from symbayes.syntax.chances import negated, operators
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    ZERO,
    Call,
    IndexRange,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    add,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import has_operator, mentions, names, substitute

_WEIGHT = {"integral": "pdf", "sum": "P"}


def _is_endless(end: Node) -> bool:
    return end in (INFINITY, -INFINITY)


def _apart(site: Reduction, context: ProofContext) -> tuple[Name, Node]:
    """The index and the body, under a letter of which nothing is assumed."""
    own = with_index(site, context.fresh("#", site))
    return Name(own.span.index), own.body


def _runs_through(site: Reduction, variable: Node, context: ProofContext) -> bool:
    """Whether the index can take each value of the variable that lies between its ends."""
    return context.is_continuous(variable) if site.op == "integral" else context.is_whole(variable)


@rule("sum integral", "A mean is the total of the values, weighted by their probabilities or their density")
def as_mean(site: Reduction, context: ProofContext) -> Node | None:
    span, index, term = site.span, Name(site.span.index), monomial(site.body)
    if not isinstance(span, IndexRange) or context.is_random(site) or not has_operator(site.body):
        return None
    for weight in (each for each in term.bases() if isinstance(each, Operator) and each.name == _WEIGHT[site.op]):
        rest = product(site.body, 1 / weight)
        match points_of(weight, context):
            case [(variable, point)] if point == index and _runs_through(site, variable, context):
                if any(mentions(each, [index.id]) for each in (*operators(rest), *weight.given, variable)):
                    return None
                if site.op == "integral" and not context.is_at_most(span.low, span.high):
                    return None
                ends = ((span.low, variable), (variable, span.high))
                bounds = [relation(a, "<=", b) for a, b in ends if not context.is_at_most(a, b)]
                if not mentions(rest, [index.id]):
                    return product(rest, like(weight, "P", *bounds)) if bounds else rest
                within = call("indicator", all_of(bounds)) if bounds else ONE
                return like(weight, "E", substitute(rest, {index: variable}) * within)
    return None


@rule("sum integral", "This range takes in every term that is not 0")
def over_all_values(site: Reduction, context: ProofContext) -> Node | None:
    span = site.span
    if not (isinstance(span, IndexRange) and (variables := pinned(site, context)[:1])):
        return None
    (variable,), (index, body) = variables, _apart(site, context)
    beyond = [relation(index, op, end) for op, end in zip("<>", span.children(), strict=True) if not _is_endless(end)]
    for term in polynomial(body).values():
        weights = (each for each in term.bases() if isinstance(each, Operator) and each.name == _WEIGHT[site.op])
        points = [pair for each in weights for pair in points_of(each, context)]
        gaps = ([context.sign(formula - point, where) for formula, point in points] for where in beyond)
        if (variable, index) not in points or not all(any(s.side and s.nonzero for s in own) for own in gaps):
            return None
    is_apt = _runs_through(site, variable, context) and not context.is_random(span)
    return Reduction(site.op, site.body, Values(span.index, variable)) if is_apt else None


@rule("integral", "The variable has one sign, so its values need no bars")
def signed_values(site: Reduction, context: ProofContext) -> Node | None:
    index, span = Name(site.span.index), site.span
    if not (isinstance(span, Values) and Call("abs", (index,)) in subtrees(Call, site.body)):
        return None
    side = context.sign(span.variable).side
    body = substitute(site.body, {call("abs", index): index if side > 0 else -index})
    return Reduction(site.op, body, span) if side else None


@rule("sum integral", "Write each probability as the mean of an indicator, and add up inside the mean")
def tails(site: Reduction, context: ProofContext) -> Rewrite | None:
    """Tonelli's theorem allows that where the weight of each probability keeps one sign."""
    span, index = site.span, Name(site.span.index)
    chances = [each for each in operators(site.body) if mentions(each, [index.id])]
    if (
        not (isinstance(span, IndexRange) and chances)
        or context.is_random(site)
        or len({*(c.given for c in chances)}) > 1
    ):
        return None
    if site.op == "sum" and span.high != INFINITY:  # a finite sum has rules of its own
        return None
    events = {each: event for each in chances if (event := _tail_event(each, span, context))}
    if len(events) < len(chances) or not context.is_at_most(span.low, span.high):
        return None
    flipped: dict[Node, Node] = {each: 1 - like(each, "P", e) for each, e in events.items() if e != each.args[0]}
    marks, totals = [], []
    for term in polynomial(substitute(site.body, flipped)).values():
        own = [each for each in term.bases() if isinstance(each, Operator) and mentions(each, [index.id])]
        weight = product(term.node(), 1 / own[0]) if own else ONE
        if not own or has_operator(weight) or not (total := _total_where(site, weight, own[0].args[0], context)):
            return None
        marks.append(weight * call("indicator", own[0].args[0]))
        totals.append(total)
    inner, whole = (like(chances[0], "E", each) for each in (Reduction(site.op, add(marks), span), add(totals)))
    steps = (
        Step(say("Each weight keeps one sign, so the order may be changed (Tonelli's theorem)."), equal(site, inner)),
        Step(say("An indicator cuts the range short."), equal(inner, whole)),
    )
    return Rewrite(whole, steps=steps)


def _cut(event: Node, index: Name, context: ProofContext) -> tuple[Node, bool] | None:
    """The random value of the index at which an inequality changes, and whether it holds below that."""
    if not (isinstance(event, Rel) and len(event.ops) == 1 and event.ops[0][0] in "<>"):
        return None
    gap = event.terms[0] - event.terms[1] if ">" in event.ops[0] else event.terms[1] - event.terms[0]
    terms = linear_terms(gap, lambda part: mentions(part, [index.id]))
    slope, rest = (add(scale for scale, core in terms if core == wanted) for wanted in (index, ONE))
    way = context.sign(slope)
    is_line = {core for _, core in terms} <= {index, ONE} and way.side and way.nonzero
    return (collected(-rest / slope), way.negative) if is_line and context.is_random(rest) else None


def _tail_event(part: Operator, span: IndexRange, context: ProofContext) -> Node | None:
    """The event of a probability, or else its complement if that is what fails towards the infinite end."""
    index = Name(span.index)
    if part.name != "P" or part.args[1:] or index.id in names(*part.given):
        return None
    if not (cut := _cut(part.args[0], index, context)):
        return None
    return negated(part.args[0]) if _is_endless(span.low if cut[1] else span.high) else part.args[0]


def _total_where(site: Reduction, weight: Node, event: Node, context: ProofContext) -> Node | None:
    """The sum or integral of the weight over the part of the range in which the event holds."""
    assert isinstance(event, Rel)
    index, (low, high) = Name(site.span.index), site.span.children()
    cut, holds_below = _cut(event, index, context) or (ZERO, False)
    if _is_endless(low if holds_below else high):
        return None
    if site.op == "sum":  # up to the last whole number at which it holds, and with no term at the least
        rounded = cut if context.is_whole(cut) else call("floor" if "=" in event.ops[0] else "ceil", cut)
        cut, least = collected(rounded - int("=" not in event.ops[0])), collected(low - 1)
    else:
        least = low
    cut = cut if context.is_at_most(least, cut) else call("max", cut, least)
    cut = cut if context.is_at_most(cut, high) else call("min", cut, high)
    (own, body), end = _apart(Reduction(site.op, weight, site.span), context), Name("#end")
    inside = list(_between(low, own, high, "<" if site.op == "integral" else "<="))
    if not context.sign(body, *inside).side:
        return None
    start, stop = map(context.expr, (low, end) if holds_below else (end, high))
    whole = [call("integer", end)] * (site.op == "sum")
    facts = context.signs.plus(context.consequences([*_between(least, end, high, "<"), *whole]))
    with suppress(Diverges, Unworkable):
        worked = (series if site.op == "sum" else integral)(context.expr(body), symbol(own.id), start, stop, facts)
        value = context.node(worked.value)
        is_empty_at_end = site.op == "integral" or key(substitute(value, {end: least})) == key(ZERO)
        return collected(substitute(value, {end: cut})) if is_empty_at_end and not worked.conditions else None
    return None


def _between(low: Node, middle: Node, high: Node, op: str) -> Iterator[Node]:
    return (relation(a, op, b) for a, b in ((low, middle), (middle, high)) if not (_is_endless(a) or _is_endless(b)))
