"""Joining two formulas by a chain of rules."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import Fact
from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.proofs.matching import contains, kind_of, node_count
from symbayes.proofs.polynomials import Polynomial, collected, factors_in, key, look, polynomial, product, same
from symbayes.proofs.rules import SHORTCUTS
from symbayes.proofs.rules.rule import Rewrite, RewriteRule
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Add, Div, Mul, Name, Neg, Node, Num, add, equal, multiply
from symbayes.syntax.walk import has_operator, walk

_LONGEST = 80  # moves towards a normal form
_SEARCHED, _SEARCHED_PER_NODE = 2000, 20  # nodes, over all the forms that the search for a short proof makes
_LARGEST = 6000  # nodes that a form may grow to, beyond the square of its size at the start
_MOST_REASONS = 4


class Move(NamedTuple):
    """One rule, applied wherever it fits. With no rule, it is algebra."""

    rule: RewriteRule | None
    before: Node
    after: Node
    rewrites: tuple[Rewrite, ...] = ()
    backwards: bool = False

    def step(self) -> Step:
        claim = equal(self.before, self.after)
        if self.rule is None:
            return Step(say(_algebra(self.before, self.after)), claim)
        own, *others = {each.words for each in self.rewrites} or [""]
        words = self.rule.backwards if self.backwards else own if own and not others else self.rule.words
        reasons = list(dict.fromkeys(each.because for each in self.rewrites if each.because))
        reason = say("{}: {}.", words, listed(reasons)) if 0 < len(reasons) <= _MOST_REASONS else say("{}.", words)
        steps = tuple(dict.fromkeys(step for each in self.rewrites for step in each.steps))
        return Step(reason, claim, self.conditions(), steps=steps)

    def conditions(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(condition for each in self.rewrites for condition in each.conditions))


Moves: TypeAlias = list[Move]
Rules: TypeAlias = Sequence[RewriteRule]
_Tried: TypeAlias = dict[RewriteRule, Rewrite | None]  # at one site


def reverse(path: Moves) -> Moves:
    return [move._replace(before=move.after, after=move.before, backwards=not move.backwards) for move in path[::-1]]


def is_backward(path: Moves) -> bool:
    """Whether it invents more than it simplifies, and so reads better from its other end."""
    backward, forward = (sum(move.backwards == way for move in path if move.rule) for way in (True, False))
    return backward > forward + 1 or bool(backward and not forward and len(path) > 1)


def steps_of(path: Moves) -> list[Step]:
    """From the side where most of the work starts."""
    if is_backward(path):
        return opened("Start from the right-hand side.", reverse(path))
    return [move.step() for move in path]


def opened(words: str, path: Moves) -> list[Step]:
    first, *rest = (move.step() for move in path)
    return [replace(first, reason=say("{} {}", words, first.reason)), *rest]


class Rewriter:
    """`rules` lead to a normal form. `shortcuts` may go round in circles, and serve only the search."""

    def __init__(self, context: ProofContext, rules: Rules, shortcuts: Rules = SHORTCUTS) -> None:
        self.context, self.rules, self.shortcuts = context, rules, shortcuts
        self._tried: dict[Node, _Tried] = defaultdict(dict)
        self._simplified: dict[Node, Moves] = {}

    def moves(self, form: Node, rules: Rules) -> Iterator[Move]:
        sites: dict[str, list[tuple[Node, _Tried]]] = {}  # looked up once, as hashing a tree is slow
        for part in walk(form):
            sites.setdefault(kind_of(part), []).append((part, self._tried[part]))
        for rule in rules:
            if any(self._rewrite(rule, *site) for kind in rule.kinds for site in sites.get(kind, ())):
                rewrites: dict[Node, Rewrite] = {}
                if (after := self._applied(rule, form, rewrites)) != form:
                    yield Move(rule, form, after, tuple(rewrites.values()))

    def simplified(self, form: Node) -> Moves:
        """The moves that take a formula to its normal form."""
        if form in self._simplified:
            return self._simplified[form]
        path: Moves = []
        seen, now, largest = {form}, form, _LARGEST + node_count(form) ** 2
        while move := next((each for each in self.moves(now, self.rules) if each.after not in seen), None):
            path.append(move)
            seen.add(now := move.after)
            if len(path) >= _LONGEST or (size := node_count(now)) > largest:
                break
            if node_count(tidied := collected(now)) < 0.7 * size:
                path.append(Move(None, now, tidied))
                now = tidied
        return self._simplified.setdefault(form, path)

    def normal(self, form: Node) -> Node:
        path = self.simplified(form)
        return path[-1].after if path else form

    def expanded(self, form: Node) -> Polynomial:
        """The normal form, multiplied out."""
        return polynomial(self.normal(form))

    def chain(self, left: Node, right: Node, algebra: bool = True) -> Moves | None:
        """A short proof if the search finds one, or else one through the normal forms."""
        return self._searched(left, right) or self.through_normal_forms(left, right, algebra)

    def through_normal_forms(self, left: Node, right: Node, algebra: bool = True) -> Moves | None:
        """With `algebra`, the last forms may differ by the laws of logarithms, powers and the like."""
        ours, theirs = self.simplified(left), self.simplified(right)
        sides = _Side(left), _Side(right)
        for side, path in zip(sides, (ours, theirs), strict=True):
            for length, move in enumerate(path, 1):
                side.add(move.after, path[:length])
        if found := _shortest(*sides, list(sides[0].paths)):
            return found
        first, last = self.normal(left), self.normal(right)
        if same(first, last) or (algebra and self._equal_by_algebra(first, last, (*ours, *theirs))):
            return _joined(first, ours, last, theirs)
        return None

    def _equal_by_algebra(self, first: Node, last: Node, path: Sequence[Move]) -> bool:
        """Roots need to know that the variances met on the way are not negative."""
        context, rooted = self.context, contains(first - last, "sqrt", "abs")
        met = {part for move in path if rooted for part in walk(move.before) if kind_of(part) == "Var"}
        facts = context.signs.plus(Fact(context.expr(self.normal(each)), ">=") for each in sorted(met, key=repr))
        return provably_equal(context.expr(first), context.expr(last), facts)

    def _searched(self, left: Node, right: Node) -> Moves | None:
        """Breadth first from both ends: one step from each, and then from the end where there is less to write."""
        sides = _Side(left), _Side(right)
        frontiers, depths = [[left], [right]], [0, 0]
        budget = _SEARCHED + _SEARCHED_PER_NODE * (node_count(left) + node_count(right))
        found = _shortest(*sides, [left])
        while found is None and any(frontiers) and budget > 0:
            turn = min((0, 1), key=lambda k: (not frontiers[k], depths[k] > 0, sum(map(node_count, frontiers[k]))))
            side, reached = sides[turn], []
            for form in frontiers[turn]:
                for move in self.moves(form, (*self.rules, *self.shortcuts)) if budget > 0 else ():
                    if move.after not in side.paths:
                        side.add(move.after, [*side.paths[form], move])
                        reached.append(move.after)
                        budget -= node_count(move.after)
            frontiers[turn], depths[turn] = reached, depths[turn] + 1
            found = _shortest(side, sides[1 - turn], reached)
            found = reverse(found) if found and turn else found
        return found

    def _rewrite(self, rule: RewriteRule, site: Node, tried: _Tried) -> Rewrite | None:
        if rule not in tried:
            found = rule.rewrite(site, self.context)
            tried[rule] = Rewrite(found) if isinstance(found, Node) else found
        return tried[rule]

    def _applied(self, rule: RewriteRule, node: Node, rewrites: dict[Node, Rewrite]) -> Node:
        """Outermost first, and not inside what has just been rewritten."""
        if kind_of(node) in rule.kinds and (rewrite := self._rewrite(rule, node, self._tried[node])):
            rewrites[node] = rewrite
            return rewrite.node
        children = list(node.children())
        changed = [self._applied(rule, child, rewrites) for child in children]
        if all(new is old for new, old in zip(changed, children, strict=True)):
            return node
        return _rebuilt(node, changed)


def _rebuilt(node: Node, children: list[Node]) -> Node:
    """A product put into a product is tidied at once, so that no line shows `2 x̄ n x̄` or a fraction in a fraction."""
    if isinstance(node, Add):
        return add(children)
    if isinstance(node, Neg):
        return -children[0]
    pending = iter(children)
    whole = multiply(children) if isinstance(node, Mul) else node.map(lambda child: next(pending))
    fresh = [new for new, old in zip(children, node.children(), strict=True) if new is not old]
    plain = any(isinstance(each, Mul | Div | Num | Name) and not has_operator(each) for each in fresh)
    nested = isinstance(node, Mul) and any(isinstance(each, Mul) for each in fresh)
    return product(whole) if nested or (plain and isinstance(node, Mul | Div)) else whole


class _Side:
    """The forms reached from one side, filed by what they are made of."""

    def __init__(self, start: Node) -> None:
        self.paths: dict[Node, Moves] = {}
        self.by_factors: dict[Hashable, list[Node]] = {}
        self.add(start, [])

    def add(self, form: Node, path: Moves) -> None:
        self.paths.setdefault(form, path)
        self.by_factors.setdefault(_made_of(form), []).append(form)


@lru_cache(maxsize=1 << 12)
def _made_of(form: Node, cancelling: bool = True) -> frozenset[Hashable]:
    """The keys of its factors: those that are left once it is multiplied out, or else all that are written."""
    if cancelling or not isinstance(form, Add | Mul | Neg | Div):
        return frozenset(map(key, factors_in(polynomial(form))))
    return frozenset().union(*(_made_of(child, cancelling) for child in form.children()))


def _shortest(ours: _Side, theirs: _Side, forms: Iterable[Node]) -> Moves | None:
    joined = (
        _joined(form, ours.paths[form], other, theirs.paths[other])
        for form in forms
        for other in theirs.by_factors.get(_made_of(form), ())
        if key(form) == key(other) or same(form, other)
    )
    return min(joined, key=lambda path: (len(path), sum(node_count(move.after) for move in path)), default=None)


def _joined(first: Node, ours: Moves, last: Node, theirs: Moves) -> Moves:
    """Where the two ends differ only in order, no step is spent on it."""
    while ours and ours[-1].rule is None:
        first, ours = ours[-1].before, ours[:-1]
    while theirs and theirs[-1].rule is None:
        last, theirs = theirs[-1].before, theirs[:-1]
    back = reverse(theirs)
    if look(first) != look(last) or not (ours or back):
        return [*ours, Move(None, first, last), *back]
    if back and (not ours or len(back) > len(ours)):
        return [*ours, back[0]._replace(before=first), *back[1:]]
    return [*ours[:-1], ours[-1]._replace(after=last), *back]


def _algebra(before: Node, after: Node) -> str:
    """The words for a step that uses no rule."""
    if look(before) == look(after):
        return "The two sides differ only in order." if before != after else "The two sides are the same."
    if key(before) != key(after) and not same(before, after):
        return "Simplify, by the laws of powers, logarithms and sums."
    shorter, one_term = node_count(after) < node_count(before), len(polynomial(after)) == 1
    if key(before) == key(after) and not shorter and _made_of(before) != _made_of(after, cancelling=False):
        return "Multiply and divide by the same thing." if one_term else "Add and subtract the same terms."
    if one_term and isinstance(before, Mul | Div) and _made_of(after) != _made_of(before, cancelling=False):
        return "Cancel."
    return "Simplify." if shorter else "Rearrange."
