"""The algebra of sums, means and products."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

from symbayes.algebra.bridge import symbol
from symbayes.algebra.integrals import Diverges, Unworkable, integral, series
from symbayes.derivation.wording import expanding
from symbayes.proofs.context import ProofContext
from symbayes.proofs.matching import kind_of, subtrees
from symbayes.proofs.polynomials import Monomial, Predicate, collected, key, look, node_of, polynomial, product
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.theory import with_index
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import say
from symbayes.syntax.reading.ellipsis import unrolled
from symbayes.syntax.reading.resolving import combined
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Choice,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    add,
    equal,
    multiply,
    nested,
    node,
)
from symbayes.syntax.walk import literal, mentions, names, outermost, substitute, walk

_FEW, _MOST_WRITTEN_OUT = 3, 40
Spans: TypeAlias = Sequence[IndexRange | Values]


def size(span: IndexRange) -> Node:
    return collected(span.high - span.low + 1)


def as_sum(over: Reduction) -> tuple[Node, Reduction]:
    """A sum or a mean, as a constant times a sum."""
    scale = 1 / size(over.span) if over.op == "mean" and isinstance(over.span, IndexRange) else ONE
    return scale, Reduction("sum", over.body, over.span)


def is_finite(over: Reduction) -> bool:
    return isinstance(over.span, Values) or (over.op != "integral" and INFINITY not in walk(over.span))


def multiplied_out(inside: Node, varies: Predicate) -> Node | None:
    """None where no product of varying things has a bracket to open or a factor to gather."""
    cores = (core for _, core in linear_terms(inside, varies))
    is_flat = all(look(core) == look(node_of(polynomial(core, varies))) for core in cores)
    return None if is_flat else node_of(polynomial(inside, varies))


def _count(span: IndexRange | Values, context: ProofContext) -> Node | None:
    """The number of terms, unless the span may run backwards, as 3..1 does."""
    return size(span) if isinstance(span, IndexRange) and context.sign(size(span)).nonnegative else None


def _moves_with(*spans: IndexRange | Values) -> Predicate:
    return lambda part: mentions(part, [span.index for span in spans])


def _are_alike(span: IndexRange, context: ProofContext) -> bool:
    """Whether nothing tells one term from another, so that a proof for any number of terms will do."""
    indices = {Name(each.span.index) for each in context.reductions}
    elements = list(subtrees(Indexed, context.claim, *context.facts))
    bare = (each for over in context.reductions for each in outermost(over.body, (Indexed, Name, Reduction)))
    return (
        all(each.op in ("sum", "mean") and [*each.span.children()] == [*span.children()] for each in context.reductions)
        and all(each.index in indices and not each.ranked for each in elements)
        and indices.isdisjoint((*bare, *map(Name, names(context.claim))))
    )


@rule("sum mean prod all any", "Write out the terms")
def written_out(site: Reduction, context: ProofContext) -> Node | None:
    span, index, terms = site.span, Name(site.span.index), None
    if isinstance(span, IndexRange) and 0 < (literal(size(span)) or 0) <= _MOST_WRITTEN_OUT:
        if (literal(size(span)) or 0) > _FEW and _are_alike(span, context):
            return None
        terms = unrolled(site.body, span.map(collected))
    elif isinstance(span, Values) and isinstance(span.variable, Name) and site.op == "sum":
        # A declared value that the variable never takes must add nothing.
        weights = ([each for each in term.bases() if kind_of(each) == "P"] for term in polynomial(site.body).values())
        case = key(equal(span.variable, index))
        if all(any(isinstance(each, Operator) and case in map(key, each.args) for each in own) for own in weights):
            terms = [substitute(site.body, {index: each}) for each in context.problem.ranges.get(span.variable.id, ())]
    return combined(site.op, terms) if terms else None


def _is_named_mean(over: Reduction, context: ProofContext) -> bool:
    """Whether the problem writes the mean of the same sample, as `mean(x)`."""
    mean = Reduction("mean", over.body, over.span)
    return isinstance(over.body, Indexed) and key(mean) in map(key, context.reductions)


@rule("mean", "By the definition of the mean")
def mean_as_sum(site: Reduction, context: ProofContext) -> Node | None:
    return product(*as_sum(site)) if isinstance(site.span, IndexRange) and not _is_named_mean(site, context) else None


@rule("sum", "By the definition of the mean")
def sum_as_mean(site: Reduction, context: ProofContext) -> Node | None:
    mean = Reduction("mean", site.body, site.span)
    return size(site.span) * mean if isinstance(site.span, IndexRange) and _is_named_mean(site, context) else None


@rule("sum", "Expand the brackets", "Factorise")
def expanded_terms(site: Reduction, context: ProofContext) -> Rewrite | None:
    body = multiplied_out(site.body, _moves_with(site.span)) if isinstance(site.span, IndexRange) else None
    return Rewrite(Reduction(site.op, body, site.span), words=expanding(site)) if body else None


@rule("sum integral", "Sum term by term, and take out the factors that do not change", "Bring everything under one sum")
def regrouped(site: Reduction, context: ProofContext) -> Node | None:
    if not is_finite(site) or expanded_terms.rewrite(site, context):
        return None
    found = add(_nested(site.op, spans, term, context) for spans, term in _flattened(site, (), context))
    return found if look(found) != look(site) else None


def _flattened(over: Reduction, outer: Spans, context: ProofContext) -> Iterator[tuple[Spans, Monomial]]:
    """Each term with all the sums that it stands under."""
    spans = (*outer, over.span)
    moves = _moves_with(*spans)
    for term in polynomial(over.body, moves).values():
        inner = (base for base, power in term.factors.values() if power == 1 and isinstance(base, Reduction))
        if deeper := next((each for each in inner if each.op == over.op and is_finite(each) and moves(each)), None):
            rest = term.without(key(deeper)).node()
            if deeper.span.index in (*names(rest, *spans), *(span.index for span in spans)):
                deeper = with_index(deeper, context.fresh("jkl", over, *spans))
            yield from _flattened(Reduction(over.op, rest * deeper.body, deeper.span), spans, context)
        else:
            yield spans, term


def _nested(op: str, spans: Spans, term: Monomial, context: ProofContext) -> Node:
    """The term under its sums. Innermost are those that only probabilities depend on, which can be added up."""
    parts = term.parts()

    def depth(span: IndexRange | Values) -> tuple[bool, str]:
        weights = all(kind_of(each) in ("P", "pdf") for each in filter(_moves_with(span), parts))
        return weights, repr(span.variable) if isinstance(span, Values) else ""

    for span in reversed(spans if any(map(_moves_with(*spans), spans)) else sorted(spans, key=depth)):
        inside = list(filter(_moves_with(span), parts))
        total = (not inside and _count(span, context)) or Reduction(op, product(*inside), span)
        parts = [*(part for part in parts if part not in inside), total]
    return product(node(term.scale), *parts)


@rule("sum", "The terms are symmetric, so those above the diagonal are half of those off it")
def triangle(site: Reduction, context: ProofContext) -> Node | None:
    *factors, inner = site.body.factors if isinstance(site.body, Mul) else (site.body,)
    if not (isinstance(inner, Reduction) and inner.op == "sum" and Values not in (type(site.span), type(inner.span))):
        return None
    i, j, body, halves = Name(site.span.index), Name(inner.span.index), inner.body, TWO
    (low, high), (first, last) = site.span.children(), inner.span.children()
    match body:
        case Choice(then, Rel(pair, ("<" | ">" | "!=" as op,)), otherwise) if otherwise == ZERO and {*pair} == {i, j}:
            body, halves = then, ONE if op == "!=" else TWO
            is_triangle = (key(first), key(last)) == (key(low), key(high))
        case _ if key(first) == key(i + 1):
            is_triangle, high = key(last) in (key(high), key(high + 1)), last
        case _:
            is_triangle, low = key(last) == key(i - 1) and key(first) in (key(low), key(low - 1)), first
    body = multiply((*factors, body))
    is_tangled = j.id in names(i, *factors) or any(mentions(each, names(i, j)) for each in subtrees(Reduction, body))
    if not is_triangle or is_tangled or (halves == TWO and key(body) != key(substitute(body, {i: j, j: i}))):
        return None
    spans = IndexRange(i.id, low, high), IndexRange(j.id, low, high)
    return product(1 / halves, nested("sum", body, spans) - Reduction("sum", substitute(body, {j: i}), spans[0]))


@rule("sum prod all any", "Set one term apart", "Take one more term in")
def one_more(site: Reduction, context: ProofContext) -> Node | None:
    """Where the claim has a span that is one term shorter, at either end."""
    span, written = site.span, {tuple(map(key, each.span.children())) for each in context.reductions}
    if isinstance(span, IndexRange) and is_finite(site) and not context.is_random(span):
        for end, low, high in ((span.high, span.low, span.high - 1), (span.low, span.low + 1, span.high)):
            if (key(low), key(high)) in written and context.sign(size(span)).positive:
                rest = Reduction(site.op, site.body, IndexRange(span.index, collected(low), collected(high)))
                return combined(site.op, [rest, substitute(site.body, {Name(span.index): end})])
    return None


@rule("sum integral", "By a standard result")
def closed_form(site: Reduction, context: ProofContext) -> Rewrite | None:
    span, moves = site.span, _moves_with(site.span)
    is_plain = moves(site.body) and not any(map(moves, outermost(site.body, (Indexed, Operator, Reduction))))
    if isinstance(span, IndexRange) and is_plain and (not is_finite(site) or _count(span, context)):
        body, low, high = map(context.expr, (site.body, span.low, span.high))
        with suppress(Diverges, Unworkable):
            worked = (series if site.op == "sum" else integral)(body, symbol(span.index), low, high, context.signs)
            return None if worked.conditions else Rewrite(context.node(worked.value), say("{}", worked.kernel))
    return None


@rule("prod", "A factor that does not change is raised to the number of terms")
def constant_product(site: Reduction, context: ProofContext) -> Node | None:
    count = not _moves_with(site.span)(site.body) and _count(site.span, context)
    return site.body**count if count else None
