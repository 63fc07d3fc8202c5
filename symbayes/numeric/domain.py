"""What is known of a plan's inputs before they are given: which are samples, and the signs of formulas in them."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

from symbayes.algebra.bridge import Expr, opaque, to_sympy
from symbayes.algebra.forms import Sign
from symbayes.algebra.signs import Facts, is_integer, sign
from symbayes.model.problem import Problem
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.terms import divided, factors_of, has_sum, times
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import literal, mentions, rewrite, substitute, walk, without_aliases


def _converted(root: Node) -> Expr:
    """SymPy recurses without end on a choice whose condition holds another, so nothing is known of such a formula."""
    conditions = (part.condition for part in walk(root) if isinstance(part, Choice))
    return (
        opaque(root) if any(isinstance(each, Choice) for part in conditions for each in walk(part)) else to_sympy(root)
    )


class InputDomain:
    def __init__(self, problem: Problem, checked: Iterable[Node] = ()) -> None:
        """Of the statements that the plan has `checked`, the plain bounds such as `w[i] > 0` are taken as known."""
        self.problem = problem
        self.bounds = [each for each in checked if isinstance(each, Rel) and all(map(_is_given, each.terms))]
        self.spans = dict(problem.scope.samples)
        self.indices = frozenset(span.index for span in self.spans.values())

    @cached_property
    def facts(self) -> Facts:
        model = self.problem.model
        known = (*(model.facts(with_prior=False) if model else ()), *self.bounds)
        return Facts.of(known, self.problem.scope.samples.values())

    def sign(self, root: Node) -> Sign:
        return sign(_converted(root), self.facts)

    def is_whole(self, root: Node) -> bool:
        return is_integer(_converted(root), self.facts)

    def side(self, root: Node) -> int:
        """1 for a lowered formula that is never negative, −1 for one that is never positive, and otherwise 0."""
        match root:
            case Neg(inner):
                return -self.side(inner)
            case Mul() | Div():
                return math.prod(map(self.side, root.children()))
            case Call("exp" | "sqrt" | "abs" | "Phi" | "cdf" | "survival" | "density_at") | Pow(
                _, Num(Fraction(numerator=2))
            ):
                return 1
            case Call("log1p" | "expm1" | "held", (inner,)) | Reduction(_, inner):
                return self.side(inner)
            case Add((element, Neg(Reduction("min", body)))) if element == body:
                return 1
            case Add(terms) if has_sum(root):
                sides = set(map(self.side, terms))
                return sides.pop() if len(sides) == 1 else 0
        known = self.sign(root)
        return 1 if known.nonnegative else -1 if known.nonpositive else 0

    def is_exact(self, root: Node) -> bool:
        """Whether floating point computes it with no rounding: a number as it was given, or a count."""
        match root:
            case Neg(inner) | Reduction("min" | "max" | "median", inner) | Call("abs", (inner,)):
                return self.is_exact(inner)
            case Call("held" | "floor" | "ceil" | "sign" | "mod") | Reduction("all" | "any"):
                return True
            case Choice(then, _, otherwise):
                return _is_given(then) and _is_given(otherwise)
            case Reduction("sum", body):
                return self.is_exact(body) and self.is_whole(body)
            case Add() | Mul() if all(map(self.is_exact if isinstance(root, Add) else _is_given, root.children())):
                return self.is_whole(root)
        return _is_given(root)

    def varies(self, root: Node) -> bool:
        return mentions(root, self.indices)

    def span_of(self, root: Node) -> IndexRange | None:
        """The span along which a formula has one value for each observation."""
        if not self.varies(root):
            return None
        elements = (part for part in walk(root) if isinstance(part, Indexed) and mentions(root, _index_of(part)))
        own = (self.spans[element.base] for element in elements if element.base in self.spans)
        return next(own, None) or next(span for span in self.spans.values() if mentions(root, (span.index,)))

    def standard(self, root: Node) -> Node:
        """Without short forms, with Σ/n as a mean, and with each sum running over one of the problem's own spans."""
        return rewrite(self._respanned(without_aliases(root)), _as_mean)

    def _respanned(self, root: Node) -> Node:
        if not isinstance(root, Reduction):
            return root.map(self._respanned)
        span = root.span
        if root.op != "integral" and isinstance(span, IndexRange) and not self.varies(root):
            same = [own for own in self.spans.values() if (own.low, own.high) == (span.low, span.high)]
            if same:
                own = span if span in same else same[0]
                return Reduction(
                    root.op, self._respanned(substitute(root.body, {Name(span.index): Name(own.index)})), own
                )
        raise Inexpressible(f"There is no numeric code for {plain(root)}, which does not run once over a sample.")


def _is_given(root: Node) -> bool:
    return isinstance(root, Name | Indexed) or literal(root) is not None


def _as_mean(root: Node) -> Node:
    _, above, below = factors_of(root)
    for total in above:
        if (
            isinstance(total, Reduction)
            and total.op == "sum"
            and isinstance(total.span, IndexRange)
            and count_of(total.span) in below
        ):
            return times(Reduction("mean", total.body, total.span), divided(root, total), count_of(total.span))
    return root


def _index_of(element: Indexed) -> tuple[str, ...]:
    return (element.index.id,) if isinstance(element.index, Name) else ()
