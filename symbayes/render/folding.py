"""Folds the steps that carry no idea into their neighbours. No claim is made here that the steps did not make.

- What an earlier step has shown is recalled in a line, and what the problem states is not said again.
- A result that is only quoted loses its derivation, and a check for the audit is left out.
- Algebra that rewrites the formula before it joins that formula's chain.
- Substeps that go as earlier ones did keep only their last.
- Neighbours with one reason share it, and remarks with no formula make one paragraph.
- A step that repeats the result, or the formula before it, keeps only its words, and goes if those only announce it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile

from symbayes.derivation.result import Result
from symbayes.derivation.step import Chart, Cue, Graph, Step, Table
from symbayes.syntax.printing import prose_text, unicode
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    Add,
    ArgMax,
    Call,
    Derivative,
    Div,
    Group,
    Leaf,
    Limit,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Reduction,
    Rel,
    equal,
)
from symbayes.syntax.walk import names

_LONGEST_PARAGRAPH = 260  # characters
_LONGEST_RECALLED = 80
_LONGEST_LEAD = 40  # of a recollection that runs into the next step
_INTEGRAL = Name("integral")  # one may be rewritten as another


@dataclass(frozen=True, slots=True)
class Move:
    """A step as it is printed: one of the derivation's, or several folded together."""

    reason: Prose
    claims: tuple[Node, ...] = ()
    conditions: tuple[Node, ...] = ()
    figure: Table | Chart | Graph | None = None
    moves: tuple[Move, ...] = ()
    source: str | None = None  # where a recalled claim was shown: a part's label, or "" for this part
    is_joined: bool = False
    cue: Cue | None = None

    @property
    def is_plain(self) -> bool:
        return not (self.figure or self.moves) and self.source is None


def unfolded(steps: Iterable[Step]) -> tuple[Move, ...]:
    return tuple(_move(step, unfolded(step.steps)) for step in map(_set_out, steps))


def _set_out(step: Step) -> Step:
    """With a formula that is no claim on a line of its own, as a claim is."""
    if step.cue not in (Cue.ON_SUMMARIES, Cue.UNAUDITED):
        return step
    *words, _, arithmetic, _ = step.reason
    assert isinstance(arithmetic, Node)
    return replace(
        step, reason=tuple(words), claim=arithmetic, cue=Cue.ON_DATA if step.cue == Cue.ON_SUMMARIES else None
    )


def _move(step: Step, moves: tuple[Move, ...]) -> Move:
    return Move(step.reason, (step.claim,) if step.claim else (), step.conditions, step.figure, moves)


class Folder:
    """Folds one problem's parts in order, and remembers what the reader has seen. `is_short` folds further.

    Formulas are compared as they are printed.
    """

    def __init__(self, stated: Iterable[Node], is_short: bool = False) -> None:
        self.stated, self.is_short = set(map(unicode, stated)), is_short
        self.label = ""
        self.told: dict[str, tuple[str, str]] = {}  # a claim's part and reason
        self.routine: set[tuple[str, str]] = set()  # substeps are not worked twice
        self.patterns: set[tuple[str, ...]] = set()
        self.recalled: set[str] = set()  # in this part
        self.answers: set[str] = set()
        self.tables: list[Table] = []  # among the answers
        self.shown_tables: dict[Table, str] = {}  # with the part whose steps have each
        self.ends: set[str] = set()  # of the intervals among the answers
        self.seen: set[str] = set()  # this part's remarks and the sides of its formulas, so far

    def fold(self, steps: Sequence[Step], results: Sequence[Result], label: str) -> tuple[Move, ...]:
        self.label, self.seen, self.patterns, self.recalled = label, set(), set(), set()
        self.tables = [table for each in results if (table := each.numbers or each.table)]
        self.ends = {unicode(end) for each in results for end in each.bounds or ()}
        shown_in_box = (part for each in results for part in (each.subject, each.formula, each.number, each.statement))
        self.answers = {unicode(side) for part in shown_in_box if part for side in _sides(part)}
        return self._level(steps, 0) or unfolded(steps)

    def _level(self, steps: Sequence[Step], depth: int) -> tuple[Move, ...]:
        moves: list[Move] = []
        steps = [_set_out(step) for step in steps if step.cue != Cue.CHECKS]
        for step in steps:
            move = self._new_in(step, moves[-1] if moves else None, depth, is_last=step is steps[-1])
            if move and moves and (joined := self._joined(moves[-1], move)):
                moves[-1] = joined
            elif move:
                moves.append(move)
        if self.is_short:
            moves = [replace(move, claims=tuple(map(_ends, move.claims))) for move in moves]
        return tuple(self._merged(_with_recollections(_without_idle(moves))))

    def _merged(self, moves: Iterable[Move]) -> list[Move]:
        """Runs a recollection on from a remark beside it, and a short one into the step that uses it."""
        merged: list[Move] = []
        for move in moves:
            joined = merged and not merged[-1].claims and (_led_into if move.claims else self._joined)(merged[-1], move)
            merged[len(merged) - bool(joined) :] = [joined or move]
        return merged

    def _new_in(self, step: Step, before: Move | None, depth: int, is_last: bool) -> Move | None:
        """What the step tells a reader who has come this far."""
        is_on_data, announces = step.cue == Cue.ON_DATA, step.cue == Cue.ANNOUNCES
        reason, claim = self._without_data(step.reason) if is_on_data else step.reason, step.claim
        words, has_formulas = prose_text(reason), any(isinstance(part, Node) for part in reason)
        claims = (self._trimmed(claim) if is_on_data else _without_reordering(claim),) if claim else ()
        move = Move(reason, claims, step.conditions, step.figure, cue=step.cue)
        if step.cue in (Cue.ONCE, Cue.FIXES):
            part, _ = self.told.setdefault(words + (unicode(claim) if claim else ""), (self.label, words))
            if part != self.label:
                return (
                    Move((), tuple(each for each in reason if isinstance(each, Rel)), source=part, cue=Cue.FIXES)
                    if step.cue == Cue.FIXES
                    else None
                )
        if step.cue == Cue.QUOTES:
            step = replace(step, steps=())
        table = step.figure if isinstance(step.figure, Table) and not claim and words.endswith(":") else None
        if table and (part := self.shown_tables.setdefault(table, self.label)) != self.label:
            return Move(say("{} is tabled in {}.", (*reason[:-1], str(reason[-1])[:-1]), part))
        if step.figure in self.tables and words.endswith("."):
            move = replace(move, figure=None)
        is_known = all(_as_read(each) in self.routine and not each.figure for each in step.steps)
        if claim is None and has_formulas and not (depth or is_last or step.figure):
            if is_known and words in self.seen:
                return None
            self.seen.add(words)
        if claim is None and step.cue == Cue.REMINDS and not (is_last or step.steps or step.figure):
            if words in self.told:
                return None
            self.told[words] = (self.label, words)
        if claim is not None and not step.figure:
            sides = [unicode(each) for each in _sides(claim) if not isinstance(shown(each), ArgMax)]
            has_others = any(isinstance(part, Node) and part != claim for part in reason)
            is_stated = unicode(claim) in self.stated and not (has_others or step.steps or is_last)
            if is_stated or (is_on_data and not has_formulas and {*sides} <= self.answers):
                return None
            is_repeat = bool(before and before.claims[-1:] == (claim,)) or claim in reason
            is_repeat |= bool(before and not depth and announces and self._is_answer(claim))
            is_repeat |= step.cue == Cue.NAMES_LAW and bool(
                before and before.claims and _chain(before.claims[-1], claim)
            )
            if words.endswith(".") and (is_repeat or (_names_maximiser(claim) and self._values(claim) <= self.seen)):
                if announces and not step.steps:
                    move = replace(move, reason=())
                move = replace(move, claims=())
            elif not is_last and (source := self._source(step, words, has_formulas, depth)) is not None:
                is_case = has_formulas and step.conditions and words.endswith(":")  # which needs its own words
                is_recalled = unicode(_ends(claim)) in self.recalled
                self.recalled.add(unicode(_ends(claim)))
                return None if is_case or is_recalled else Move((), (_ends(claim),), source=source)
            self.seen.update(sides)
            if not depth:
                for each in _consequences(claim):
                    self.told.setdefault(unicode(each), (self.label, words))
            if step.cue == Cue.GATHERS and before:
                return None
        self.routine.update(map(_as_read, (step, *step.steps)))
        move = replace(move, moves=() if self.is_short or is_known else self._level(self._unworked(step), depth + 1))
        return move if move.reason or move.claims or move.figure or move.moves else None

    def _trimmed(self, claim: Node) -> Node:
        """A chain that puts the data into an end of an interval, without that end, which is in the result."""
        if isinstance(claim, Rel) and claim.terms[2:] and unicode(claim.terms[0]) in self.ends:
            return Rel(claim.terms[1:], claim.ops[1:])
        return claim

    def _unworked(self, step: Step) -> Sequence[Step]:
        """Of substeps that go just as some before them in this part did, the last is enough."""
        if not (step.claim and step.steps[2:]) or any(each.figure or each.steps for each in step.steps):
            return step.steps
        is_alike = (pattern := _pattern(step.steps[:-1])) in self.patterns
        self.patterns.add(pattern)
        return step.steps[-1:] if is_alike else step.steps

    def _is_answer(self, claim: Node) -> bool:
        return self._values(claim) <= self.answers or isinstance(shown(_sides(claim)[-1]), ArgMax)

    def _source(self, step: Step, words: str, has_formulas: bool, depth: int) -> str | None:
        """Where the reader has met this claim, if the step adds nothing to it."""
        assert step.claim is not None
        short = _ends(step.claim)
        label, reason = self.told.get(unicode(short), (None, ""))
        is_bare = short == step.claim and not (has_formulas or step.steps) and words.endswith(".")
        is_quotable = isinstance(short, Rel) and len(unicode(short)) <= _LONGEST_RECALLED
        if label is None or depth or not (is_quotable and (reason == words or is_bare or step.cue == Cue.QUOTES)):
            return None
        return "" if label == self.label else label

    def _without_data(self, reason: Prose) -> Prose:
        """`With x = (3, 5, 2) and n = 3` is `On the data`, where the problem has listed them."""
        values = list(takewhile(lambda part: part in (", ", " and ") or self._is_datum(part), reason[1:]))
        values = values[:-1] if values[-1:] == [", "] else values
        rest = reason[1 + len(values) :]
        is_whole = values and isinstance(values[-1], Node) and str(rest[:1] and rest[0])[:1] in ",:"
        return ("On the data", *rest) if is_whole else reason

    def _is_datum(self, part: str | Node) -> bool:
        is_stated = isinstance(part, Rel) and part.ops == ("=",) and unicode(part) in self.stated
        return is_stated and isinstance(part, Rel) and not names(part.terms[1])

    def _joined(self, first: Move, second: Move) -> Move | None:
        if not first.is_plain or second.source is not None or second.figure or first.conditions != second.conditions:
            return None
        if first.cue == second.cue == Cue.ON_DATA and first.claims and second.reason[-1:] == (":",):
            return replace(first, claims=(*first.claims, *second.claims))
        if first.reason != second.reason and not prose_text(first.reason).endswith("."):  # it leads into its formula
            return None
        reason = (*first.reason, " ", *second.reason)
        is_short_enough = len(prose_text(reason)) <= _LONGEST_PARAGRAPH
        if not (first.claims or second.claims) and second.reason:
            return replace(second, reason=reason, cue=first.cue) if is_short_enough else None
        if not (first.claims and second.claims):
            return None
        chain = _chain(first.claims[-1], second.claims[0])
        if first.reason == second.reason:
            claims = (*first.claims[:-1], chain) if chain else (*first.claims, *second.claims)
            return replace(second, claims=claims, is_joined=True)
        if not (chain or first.is_joined or second.moves) and second.cue == Cue.AGAIN:
            return replace(first, reason=reason, claims=(*first.claims, *second.claims), is_joined=True)
        if not (chain and _is_algebra(_sides(first.claims[-1])[-1], _sides(second.claims[0])[1:])):
            return None
        if self.is_short:
            return replace(first, claims=(*first.claims[:-1], chain))
        if first.is_joined or not is_short_enough:
            return None
        return replace(second, reason=reason, claims=(chain,), is_joined=True)

    def _values(self, claim: Node) -> set[str]:
        """What it ends in: one value, or the members of a list."""
        last = shown(_sides(claim)[-1])
        return set(map(unicode, last.items if isinstance(last, Group) and last.brackets == "()" else (last,)))


def _led_into(recollection: Move, move: Move) -> Move | None:
    words = prose_text(recollection.reason)
    fits = recollection.is_plain and recollection.cue == Cue.REMINDS and len(words) <= _LONGEST_LEAD
    return replace(move, reason=(*recollection.reason, " ", *move.reason)) if fits else None


def _pattern(steps: Sequence[Step]) -> tuple[str, ...]:
    """Their words, without the formulas."""
    return tuple(part for step in steps for part in step.reason if isinstance(part, str))


def _as_read(step: Step) -> tuple[str, str]:
    return prose_text(step.reason), unicode(step.claim) if step.claim else ""


def _names_maximiser(claim: Node) -> bool:
    return isinstance(claim, Rel) and len(claim.terms) == 3 and isinstance(shown(claim.terms[1]), ArgMax)


def _without_idle(moves: Sequence[Move]) -> Iterator[Move]:
    """A claim is recalled only if what it is about comes up again, or if it is the law that the next step takes."""
    for place, move in enumerate(moves):
        later = [each for each in moves[place + 1 :] if each.source is None]
        if move.source is None or not later or move.cue == Cue.FIXES:
            yield move
            continue
        subject, *values = _sides(claim := move.claims[0])
        signs = [subject, *(each for each in values if isinstance(each, Add))]
        text = " ".join((*(prose_text(each.reason) for each in later), *(unicode(c) for m in later for c in m.claims)))
        is_law = isinstance(claim, Rel) and (claim.ops == ("~",) or getattr(shown(subject), "name", "") in ("pdf", "P"))
        if any(unicode(each) in text for each in signs) or (is_law and moves[place + 1].source is None):
            yield move


def _with_recollections(moves: Iterable[Move]) -> Iterator[Move]:
    """Each run of recalled claims as one sentence."""
    for is_recalled, run in groupby(moves, lambda move: move.source is not None):
        if not is_recalled:
            yield from run
            continue
        sources: dict[str | None, dict[Node, Node]] = {}
        for move in run:  # of the forms that one quantity took, the last is enough
            claim = move.claims[0]
            subject = claim.terms[0] if isinstance(claim, Rel) and claim.ops[0] == "=" else claim
            sources.setdefault(move.source, {})[subject] = claim
        clauses = (
            say("{} {}, {}", "; from" if place else "From", source or "above", listed(claims.values()))
            for place, (source, claims) in enumerate(sources.items())
        )
        yield Move((*(part for clause in clauses for part in clause), "."), cue=Cue.REMINDS)


def _sides(claim: Node) -> tuple[Node, ...]:
    """Of a chain. Of `f′(t) = 0 ⇔ t = c`, those of the last relation."""
    if isinstance(claim, Rel):
        return claim.terms
    return _sides(claim.args[-1]) if isinstance(claim, Logic) and claim.op == "iff" else (claim,)


def _ends(claim: Node) -> Node:
    """A chain of equalities without its middle. A last link such as `≈ 0.3` stays."""
    if not isinstance(claim, Rel) or claim.ops[:2] not in (("=", "="), ("∝", "∝")):
        return claim
    return _ends(Rel((claim.terms[0], *claim.terms[2:]), claim.ops[1:]))


def _without_reordering(claim: Node) -> Node:
    """A chain without a middle link that has the terms or factors of the next, in another order."""
    if not isinstance(claim, Rel):
        return claim
    for place, (link, after) in enumerate(pairwise(claim.terms[1:]), 1):
        is_arithmetic = isinstance(link, Add | Mul | Div | Neg) and claim.ops[place] == "="
        if is_arithmetic and _unordered(link) == _unordered(after):
            terms, ops = claim.terms[:place] + claim.terms[place + 1 :], claim.ops[:place] + claim.ops[place + 1 :]
            return Rel(terms, ops)
    return claim


def _unordered(formula: Node) -> str:
    """A text that is the same for any order of its terms and factors."""
    if not isinstance(formula := shown(formula), Add | Mul | Div | Neg):
        return unicode(formula)
    parts = list(map(_unordered, formula.children()))
    return f"{type(formula).__name__}{parts if isinstance(formula, Div) else sorted(parts)}"


def _consequences(claim: Node) -> Iterator[Node]:
    """The claim's ends; of `a = b = c`, `a = b` too; and of `(a, b) = (1, 2)`, `a = 1` and `b = 2`."""
    yield _ends(claim)
    if isinstance(claim, Rel):
        equals = claim.terms[1 : 1 + len(list(takewhile("=".__eq__, claim.ops)))]
        yield from (equal(claim.terms[0], each) for each in equals)
        members = (getattr(shown(side), "items", ()) for side in (claim.terms[0], *equals[-1:]))
        yield from (equal(*pair) for pair in zip(*members, strict=False) if equals)


def _chain(first: Node, second: Node) -> Rel | None:
    """`a = b` and then `b = c` or `a = c`, as `a = b = c`."""
    if not (isinstance(first, Rel) and isinstance(second, Rel)) or {*first.ops, *second.ops} not in ({"="}, {"∝"}):
        return None
    if second.terms[0] not in (first.terms[0], first.terms[-1]):
        return None
    start = 2 if unicode(second.terms[1]) == unicode(first.terms[-1]) else 1
    return Rel(first.terms + second.terms[start:], first.ops + second.ops[start - 1 :])


def _is_algebra(start: Node, rewritten: Sequence[Node]) -> bool:
    """Dropping an indicator is not: that narrows the range on which the formula holds."""
    before, after = _ideas((start,)), _ideas(rewritten)
    return after <= before and not any(isinstance(part, Call) for part in before - after)


def _ideas(formulas: Iterable[Node]) -> set[Node]:
    """What algebra alone cannot bring in: probabilities, moments, derivatives, limits, integrals and indicators."""
    found: set[Node] = set()
    for part in (shown(each) for each in formulas if not isinstance(each, Leaf)):
        name = part.op if isinstance(part, Reduction) else part.name if isinstance(part, Call) else ""
        is_idea = name in ("integral", "indicator") or isinstance(part, Operator | Derivative | Limit | ArgMax)
        found |= {_INTEGRAL if name == "integral" else part} if is_idea else _ideas(part.children())
    return found
