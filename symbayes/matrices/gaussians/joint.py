"""A normal law of several variables, by its means and the blocks of its covariance."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement

from symbayes.algebra.matrices import Definiteness
from symbayes.matrices.gaussians.working import Working
from symbayes.syntax.matrices import Shape, inverse, transpose, zeros
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, IndexRange, Name, Node, Num, add
from symbayes.syntax.walk import names, walk

Blocks = dict[tuple[Node, Node], Node]


@dataclass(frozen=True, slots=True)
class Joint:
    """Its means may be affine in other variables. It is then a conditional law, as those of a model are."""

    means: dict[Node, Node] = field(default_factory=dict)
    blocks: Blocks = field(default_factory=dict)  # for both orders of each pair
    span: IndexRange | None = None  # of a sample that is seen whole
    pinned: frozenset[Node] = frozenset()  # entries that are given, and variables of which a function is

    @classmethod
    def of(cls, variable: Node, mean: Node, covariance: Node, span: IndexRange | None = None) -> Joint:
        return cls({variable: mean}, {(variable, variable): covariance}, span)

    @property
    def variables(self) -> tuple[Node, ...]:
        return tuple(self.means)

    @property
    def only(self) -> tuple[Node, Node, Node]:
        """The variable, mean and covariance of a law that has one of each."""
        ((variable, mean),) = self.means.items()
        return variable, mean, self.blocks[variable, variable]

    def parents(self, among: Iterable[Node]) -> list[Node]:
        parts = {part for each in (*self.means.values(), *self.blocks.values()) for part in walk(each)}
        return [each for each in among if each in parts]

    def marginal(self, kept: Collection[Node]) -> Joint:
        means = {variable: mean for variable, mean in self.means.items() if variable in kept}
        return replace(self, means=means, blocks={(u, v): self.blocks[u, v] for u in means for v in means})

    def mean(self, work: Working, formula: Node) -> Node:
        constant, slopes = work.affine(formula, self.means)
        return work.tidy(add((*(slope * self.means[each] for each, slope in slopes.items()), constant)))

    def covariance(self, work: Working, first: Node, second: Node, noise: Node | None = None) -> Node:
        left, right = (work.affine(each, self.means)[1] for each in (first, second))
        terms = (left[u] * self.blocks[u, v] * transpose(right[v]) for u in left for v in right)
        return work.tidy(add((*terms, noise or zeros(Shape(work.shape(first).rows, work.shape(second).rows)))))

    def has_density(self, work: Working, formula: Node) -> bool:
        """Whether the formula's covariance is sure to be invertible: some free variable moves it every way."""
        if is_entry(formula):
            return self.pinned.isdisjoint((formula, next(formula.children()))) and bool(self.parts_of(work, formula))
        tied = {part for each in self.pinned for part in walk(each)}
        slopes = (slope for each, slope in work.affine(formula, self.means)[1].items() if each not in tied)
        return any(work.algebra.is_invertible(work.algebra.kept(slope * transpose(slope))) for slope in slopes)

    def parts_of(self, work: Working, formula: Node) -> tuple[Node, ...]:
        """The variables that a formula ties down, or the one entry."""
        own = tuple(work.affine(formula, self.means)[1])
        return (formula,) if own and is_entry(formula) else own

    def extended(self, work: Working, law: Joint) -> Joint:
        """With the variables of a law, each of which is its mean plus noise that is independent of the rest."""
        if not self.means:
            return replace(law, span=None)
        formulas = {each: each for each in self.means} | law.means

        def block(u: Node, v: Node) -> Node:
            if v in self.means:
                return self.blocks[u, v]
            return self.covariance(work, formulas[u], formulas[v], law.blocks.get((u, v)))

        means = self.means | {each: self.mean(work, mean) for each, mean in law.means.items()}
        return replace(self, means=means, blocks=symmetric(work, [*means], block))

    def gains(self, work: Working, formula: Node, spread: Node, kept: Iterable[Node]) -> dict[Node, Node]:
        """For each x, the K that leaves x − K z uncorrelated with the formula z, whose covariance is `spread`."""
        found = {each: work.tidy(self.covariance(work, each, formula) * inverse(spread)) for each in kept}
        if work.shape(spread).is_scalar and len(found) == 1:
            return found
        return {each: work.short(gain, say("the gain of {}", each), "K") for each, gain in found.items()}

    def corrected(self, work: Working, formula: Node, surprise: Node, gains: dict[Node, Node]) -> Joint:
        """The law of the variables that have gains, once the formula is seen to exceed its mean by `surprise`."""
        means = {each: work.tidy(self.means[each] + gain * surprise) for each, gain in gains.items()}

        def block(u: Node, v: Node) -> Node:
            return work.tidy(self.blocks[u, v] - gains[u] * self.covariance(work, formula, v))

        return replace(self, means=means, blocks=symmetric(work, [*means], block))

    def factors(self, work: Working, order: Sequence[Node]) -> list[Joint]:
        """The law of each variable given those before it."""
        first, *rest = order
        _, mean, spread = (own := self.marginal((first,))).only
        if not rest:
            return [own]
        later = self.corrected(work, first, first - mean, self.gains(work, first, spread, rest))
        return [own, *later.factors(work, rest)]

    def shortened(self, work: Working, when: str = "") -> Joint:
        """With letters for its long means and covariances."""
        means, blocks = dict(self.means), dict(self.blocks)
        for each in means:
            name, role = names(each)[0].replace("_", ""), say(f"the covariance of {{}}{when}", each)
            means[each] = work.short(means[each], say(f"the mean of {{}}{when}", each), f"m_{name}")
            level = Definiteness.DEFINITE if self.has_density(work, each) else Definiteness.SEMIDEFINITE
            blocks[each, each] = work.short(blocks[each, each], role, f"S_{name}", level)
        return replace(self, means=means, blocks=blocks)


def is_entry(formula: Node) -> bool:
    match formula:
        case Call("entry", (Name(), Num())):
            return True
    return False


def symmetric(work: Working, variables: Sequence[Node], block: Callable[[Node, Node], Node]) -> Blocks:
    """All the blocks, from those on and above the diagonal."""
    upper = {pair: block(*pair) for pair in combinations_with_replacement(variables, 2)}
    return {(v, u): work.algebra.kept(transpose(each)) for (u, v), each in upper.items() if u != v} | upper
