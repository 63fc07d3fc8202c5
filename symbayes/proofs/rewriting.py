"""Joining two formulas by a chain of rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import Fact
from symbayes.derivation.step import Step
from symbayes.proofs.rules import SHORTCUTS, Rule
from symbayes.proofs.rules.rule import Rewrite, kind_of
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Key, collected, factors_in, key, look, polynomial, product, same
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Add, Div, Mul, Name, Neg, Node, Num, add, equal, multiply
from symbayes.syntax.walk import has_operator, walk

_LONGEST = 80  # moves towards a normal form
_SEARCHED, _SEARCHED_PER_NODE = 2000, 20  # nodes, over all the forms that the search for a short proof makes
_LARGEST = 6000  # nodes that a form may grow to, beyond the square of its size at the start
_MOST_REASONS = 4


class Move(NamedTuple):
    """One rule, applied wherever it fits. With no rule, it is algebra."""

    rule: Rule | None
    before: Node
    after: Node
    rewrites: tuple[Rewrite, ...] = ()
    backwards: bool = False

    def reversed(self) -> Move:
        return self._replace(before=self.after, after=self.before, backwards=not self.backwards)

    def step(self) -> Step:
        claim = equal(self.before, self.after)
        if self.rule is None:
            return Step(say(_algebra(self.before, self.after)), claim)
        words = self.rule.backwards if self.backwards else self.rule.words
        reasons = list(dict.fromkeys(each.because for each in self.rewrites if each.because))
        reason = say("{}: {}.", words, listed(reasons)) if 0 < len(reasons) <= _MOST_REASONS else say("{}.", words)
        steps = tuple(dict.fromkeys(step for each in self.rewrites for step in each.steps))
        return Step(reason, claim, self.conditions(), steps=steps)

    def conditions(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(condition for each in self.rewrites for condition in each.conditions))


Path: TypeAlias = list[Move]


def steps_of(path: Path) -> list[Step]:
    """From the side where most of the work starts, so that the proof simplifies more than it invents."""
    backward, forward = (sum(move.backwards == way for move in path if move.rule) for way in (True, False))
    if backward > forward + 1 or (backward and not forward and len(path) > 1):
        return opened("Start from the right-hand side.", [move.reversed() for move in reversed(path)])
    return [move.step() for move in path]


def opened(words: str, path: Path) -> list[Step]:
    first, *rest = (move.step() for move in path)
    return [replace(first, reason=say("{} {}", words, first.reason)), *rest]


class Rewriter:
    def __init__(self, setting: Setting, rules: Sequence[Rule], shortcuts: Sequence[Rule] = SHORTCUTS) -> None:
        self.setting, self.rules, self.shortcuts = setting, rules, shortcuts
        self._tried: dict[Node, dict[Rule, Rewrite | None]] = {}
        self._simplified: dict[Node, Path] = {}

    def forget(self) -> None:
        """For when the setting has learnt something."""
        self._tried.clear()
        self._simplified.clear()

    def moves(self, form: Node, rules: Iterable[Rule]) -> Iterator[Move]:
        sites: dict[str, list[Node]] = {}
        for part in walk(form):
            sites.setdefault(kind_of(part), []).append(part)
        for rule in rules:
            if any(self._rewrite(rule, site) for kind in rule.kinds for site in sites.get(kind, ())):
                rewrites: dict[Node, Rewrite] = {}
                if (after := self._applied(rule, form, rewrites)) != form:
                    yield Move(rule, form, after, tuple(rewrites.values()))

    def simplified(self, form: Node) -> Path:
        """The moves that take a formula to its normal form."""
        if form not in self._simplified:
            path: Path = []
            seen, now = {form}, form
            while len(path) < _LONGEST and (
                move := next((m for m in self.moves(now, self.rules) if m.after not in seen), None)
            ):
                path.append(move)
                seen.add(now := move.after)
                if _size(now) > _LARGEST + _size(form) ** 2:
                    break
                if _size(tidied := collected(now)) < 0.7 * _size(now):
                    path.append(Move(None, now, tidied))
                    now = tidied
            self._simplified[form] = path
        return self._simplified[form]

    def normal(self, form: Node) -> Node:
        path = self.simplified(form)
        return path[-1].after if path else form

    def chain(self, left: Node, right: Node, algebra: bool = True) -> Path | None:
        """A short proof if the search finds one, or else one through the normal forms."""
        found = self._searched(left, right)
        return found if found is not None else self.through_normal_forms(left, right, algebra)

    def through_normal_forms(self, left: Node, right: Node, algebra: bool = True) -> Path | None:
        """With `algebra`, the last forms may differ by the laws of logarithms, powers and the like."""
        ours, theirs = self.simplified(left), self.simplified(right)
        sides = _Side(left), _Side(right)
        for side, path in zip(sides, (ours, theirs), strict=True):
            for length, move in enumerate(path, 1):
                side.add(move.after, path[:length])
        if (found := _shortest(sides[0], sides[1], list(sides[0].paths))) is not None:
            return found
        first, last = self.normal(left), self.normal(right)
        if same(first, last) or (algebra and self._equal_by_algebra(first, last, (*ours, *theirs))):
            return _joined(first, ours, last, theirs)
        return None

    def _equal_by_algebra(self, first: Node, last: Node, path: Sequence[Move]) -> bool:
        """Roots need to know that the variances met on the way are not negative."""
        setting = self.setting
        rooted = any(kind_of(part) in ("sqrt", "abs") for part in walk(first - last))
        met = {part for move in path if rooted for part in walk(move.before) if kind_of(part) == "Var"}
        facts = setting.signs.plus(Fact(setting.expr(self.normal(each)), ">=") for each in sorted(met, key=repr))
        return provably_equal(setting.expr(first), setting.expr(last), facts)

    def _searched(self, left: Node, right: Node) -> Path | None:
        """Breadth first from both ends: one step from each, and then from the end where there is less to write."""
        sides = _Side(left), _Side(right)
        frontiers, depths = [[left], [right]], [0, 0]
        budget = _SEARCHED + _SEARCHED_PER_NODE * (_size(left) + _size(right))
        found = _shortest(*sides, [left])
        while found is None and any(frontiers) and budget > 0:
            turn = min((0, 1), key=lambda k: (not frontiers[k], depths[k] > 0, sum(map(_size, frontiers[k]))))
            side, reached = sides[turn], []
            for form in frontiers[turn]:
                for move in self.moves(form, (*self.rules, *self.shortcuts)) if budget > 0 else ():
                    if move.after not in side.paths:
                        side.add(move.after, [*side.paths[form], move])
                        reached.append(move.after)
                        budget -= _size(move.after)
            frontiers[turn], depths[turn] = reached, depths[turn] + 1
            found = _shortest(side, sides[1 - turn], reached)
            if found is not None and turn:
                found = [move.reversed() for move in reversed(found)]
        return found

    def _rewrite(self, rule: Rule, site: Node) -> Rewrite | None:
        tried = self._tried.setdefault(site, {})
        if rule not in tried:
            found = rule.rewrite(site, self.setting)
            tried[rule] = Rewrite(found) if isinstance(found, Node) else found
        return tried[rule]

    def _applied(self, rule: Rule, node: Node, rewrites: dict[Node, Rewrite]) -> Node:
        """Outermost first, and not inside what has just been rewritten."""
        if kind_of(node) in rule.kinds and (rewrite := self._rewrite(rule, node)):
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
        self.paths: dict[Node, Path] = {}
        self.by_factors: dict[Key, list[Node]] = {}
        self.add(start, [])

    def add(self, form: Node, path: Path) -> None:
        self.paths.setdefault(form, path)
        self.by_factors.setdefault(_made_of(form), []).append(form)


def _made_of(form: Node, cancelling: bool = True) -> frozenset[Key]:
    if cancelling or not isinstance(form, Add | Mul | Neg | Div):
        return frozenset(map(key, factors_in(polynomial(form))))
    return frozenset().union(*(_made_of(child, cancelling) for child in form.children()))


def _shortest(ours: _Side, theirs: _Side, forms: Iterable[Node]) -> Path | None:
    joined = (
        _joined(form, ours.paths[form], other, theirs.paths[other])
        for form in forms
        for other in theirs.by_factors.get(_made_of(form), ())
        if key(form) == key(other) or same(form, other)
    )
    return min(joined, key=lambda path: (len(path), sum(_size(move.after) for move in path)), default=None)


def _joined(first: Node, ours: Path, last: Node, theirs: Path) -> Path:
    """Where the two ends differ only in order, no step is spent on it."""
    while ours and ours[-1].rule is None:
        first, ours = ours[-1].before, ours[:-1]
    while theirs and theirs[-1].rule is None:
        last, theirs = theirs[-1].before, theirs[:-1]
    back = [move.reversed() for move in reversed(theirs)]
    if look(first) != look(last) or not (ours or back):
        return [*ours, Move(None, first, last), *back]
    if back and (not ours or len(back) > len(ours)):
        return [*ours, back[0]._replace(before=first), *back[1:]]
    return [*ours[:-1], ours[-1]._replace(after=last), *back]


def _size(form: Node) -> int:
    return sum(1 for _ in walk(form))


def _algebra(before: Node, after: Node) -> str:
    if look(before) == look(after):
        return "The two sides differ only in order." if before != after else "The two sides are the same."
    if key(before) != key(after) and not same(before, after):
        return "Simplify, by the laws of powers, logarithms and sums."
    shorter, one_term = _size(after) < _size(before), len(polynomial(after)) == 1
    if key(before) == key(after) and not shorter and _made_of(before) != _made_of(after, cancelling=False):
        return "Multiply and divide by the same thing." if one_term else "Add and subtract the same terms."
    if one_term and isinstance(before, Mul | Div) and _made_of(after) != _made_of(before, cancelling=False):
        return "Cancel."
    return "Simplify." if shorter else "Rearrange."
