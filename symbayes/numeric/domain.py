"""What is known of a plan's inputs before they are given: which are samples, and the signs of formulas in them."""

from functools import cached_property

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.forms import Sign
from symbayes.algebra.signs import Facts, is_integer, sign
from symbayes.model.problem import Problem
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.terms import divided, factors_of, size_of, times
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Indexed, IndexRange, Name, Node, Reduction
from symbayes.syntax.walk import mentions, rewrite, substitute, walk, without_aliases


class InputDomain:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.spans = dict(problem.scope.samples)
        self.indices = frozenset(span.index for span in self.spans.values())

    @cached_property
    def facts(self) -> Facts:
        model = self.problem.model
        return Facts.of(model.facts(with_prior=False) if model else (), self.problem.scope.samples.values())

    def sign(self, root: Node) -> Sign:
        return sign(to_sympy(root), self.facts)

    def is_whole(self, root: Node) -> bool:
        return is_integer(to_sympy(root), self.facts)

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


def _as_mean(root: Node) -> Node:
    _, above, below = factors_of(root)
    for total in above:
        if (
            isinstance(total, Reduction)
            and total.op == "sum"
            and isinstance(total.span, IndexRange)
            and size_of(total.span) in below
        ):
            return times(Reduction("mean", total.body, total.span), divided(root, total), size_of(total.span))
    return root


def _index_of(element: Indexed) -> tuple[str, ...]:
    return (element.index.id,) if isinstance(element.index, Name) else ()
