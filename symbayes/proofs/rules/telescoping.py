"""Sums and products in which each term cancels part of a later one."""

import sympy

from symbayes.algebra.bridge import symbol
from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.proofs.polynomials import collected, key, monomial, polynomial, product
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import is_finite, size
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Indexed, IndexRange, Name, Node, Reduction, add, equal, node
from symbayes.syntax.walk import mentions, rewrite, substitute

_LONGEST_SHIFT = 4


@rule("sum prod", "It telescopes, as each part cancels against one of a later term and only the ends are left")
def telescoped(site: Reduction, context: ProofContext) -> Rewrite | None:
    span, index = site.span, Name(site.span.index)
    if not (isinstance(span, IndexRange) and is_finite(site)) or context.is_random(span):
        return None
    body = _taken_apart(site, context)
    ups, downs = _parts(site.op, body)
    if not ups or len(ups) != len(downs) or not all(mentions(each, [index.id]) for each in (*ups, *downs)):
        return None

    def at(part: Node, place: Node) -> Node:
        moved = substitute(part, {index: collected(place)})
        return rewrite(moved, lambda each: each.map(collected) if isinstance(each, Indexed) else each)

    kept: list[Node] = []
    cancelled: list[Node] = []
    for up in ups:
        shifts = (way * k for k in range(1, _LONGEST_SHIFT + 1) for way in (1, -1))
        pairs = ((down, k) for k in shifts for down in downs if key(at(down, index + k)) == key(up))
        if not (pair := next(pairs, None)):
            return None
        downs.remove(pair[0])
        earlier, (last, first) = (pair[0], (kept, cancelled)) if pair[1] > 0 else (up, (cancelled, kept))
        last += (at(earlier, span.high + 1 + k) for k in range(abs(pair[1])))
        first += (at(earlier, span.low + k) for k in range(abs(pair[1])))
    if not context.sign(size(span)).nonnegative:
        return None
    if site.op == "sum":
        found = add((*kept, *(-each for each in cancelled)))
    elif all(context.sign(each).nonzero for each in cancelled) or (len(ups) == len(kept) and span in context.spans):
        found = product(*map(collected, kept), *(1 / collected(each) for each in cancelled))
    else:
        return None
    apart = Step(say("Take each term apart."), equal(site, Reduction(site.op, body, span)))
    return Rewrite(found, steps=(apart,) * (body != site.body))


def _taken_apart(site: Reduction, context: ProofContext) -> Node:
    """A ratio of polynomials in partial fractions, or in factors."""
    expr, k = context.expr(site.body), symbol(site.span.index)
    if expr.free_symbols != {k} or not expr.is_rational_function(k) or expr.is_polynomial(k):
        return site.body
    return context.node(sympy.apart(expr, k) if site.op == "sum" else sympy.factor(expr))


def _parts(op: str, body: Node) -> tuple[list[Node], list[Node]]:
    """What is added and what is subtracted, or what stands above the line and what below it."""
    if op == "sum":
        terms = polynomial(body, lambda bracket: bracket is body).values()
        return [t.node() for t in terms if t.scale > 0], [
            t._replace(scale=-t.scale).node() for t in terms if t.scale < 0
        ]
    term = monomial(body)
    powers = [*term.factors.values(), *[(node(term.scale), 1)] * (term.scale != 1)]
    return [base for base, k in powers for _ in range(k)], [base for base, k in powers for _ in range(-k)]
