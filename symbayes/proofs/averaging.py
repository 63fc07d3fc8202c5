"""Expectations and sample means, which obey the same inequalities."""

from typing import NamedTuple

from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import all_of
from symbayes.proofs.polynomials import product
from symbayes.proofs.rules.sums import size
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.tree import ONE, IndexRange, Node, Operator, Reduction, add, call
from symbayes.syntax.walk import mentions, outermost


class Averaging(NamedTuple):
    """Taking the expectation under some condition, or the mean over a span."""

    context: ProofContext
    given: tuple[Node, ...] = ()
    span: IndexRange | None = None

    def of(self, inside: Node) -> Node:
        return Reduction("mean", inside, self.span) if self.span else Operator("E", (inside,), self.given)

    def total(self, inside: Node) -> Node:
        return Reduction("sum", inside, self.span) if self.span else self.of(inside)

    def product(self, first: Node, second: Node) -> Node:
        return self.total(first**2 if first is second else first * second)

    def covariance(self, first: Node, second: Node) -> Node:
        return (
            Operator("Var", (first,), self.given) if first is second else Operator("Cov", (first, second), self.given)
        )

    def varies(self, node: Node) -> bool:
        return mentions(node, [self.span.index]) if self.span else self.context.is_random(node)

    def integrand(self, form: Node) -> Node | None:
        """What has `form` for its total."""
        terms = linear_terms(form, lambda part: any(map(self._inside, outermost(part))))
        parts = [product(scale, inside) for scale, core in terms if (inside := self._inside(core))]
        return add(parts) if len(parts) == len(terms) and not any(self.varies(scale) for scale, _ in terms) else None

    def _inside(self, part: Node) -> Node | None:
        count = size(self.span) if self.span else ONE
        match part:
            case Reduction("sum" | "mean" as op, body, span) if span == self.span:
                return body if op == "sum" else body / count
            case Operator("E" | "P" as name, args, given) if given == self.given and not self.span:
                return args[0] if name == "E" else call("indicator", all_of(args))
            case Operator("Var" | "Cov" as name, args, given) if given == self.given and not self.span:
                centred = [each - self.of(each) for each in args]
                return centred[0] ** 2 if name == "Var" else centred[0] * centred[1]
        return 1 / count if part == ONE else None
