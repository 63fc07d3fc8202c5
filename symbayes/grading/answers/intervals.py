"""Answers that are a range: an interval estimate, the bounds of a probability, or a set of maximisers."""

from dataclasses import replace

from symbayes.grading.answers.formulas import compared, is_rounded, verdict_from
from symbayes.grading.answers.key import Key
from symbayes.grading.verdict import Verdict
from symbayes.notation.tree import Group, Logic, Node, Rel, Text, call
from symbayes.notation.walk import mentions, names, without_aliases
from symbayes.steps.result import Status


def verdict(key: Key, answer: Node) -> Verdict:
    bounds, ends = key.result.bounds or _ends(key.result.statement), _ends(answer)
    if bounds is None or (ends is None and isinstance(answer, Group | Logic | Rel | Text)):
        return Verdict("undecided", "It could not be compared with the range of right values.")
    if ends is not None:
        low, high = (_end_verdict(key, *each) for each in zip(ends, bounds, ("lower", "upper"), strict=True))
        worst = min(low, high, key=lambda each: ("incorrect", "undecided", "correct").index(each.status))
        return replace(worst, proved=low.proved and high.proved) if worst.status == "correct" else worst
    if key.result.status == Status.NOT_UNIQUE:
        return _member_verdict(key, answer, bounds)
    if key.result.status == Status.UNDETERMINED:
        return Verdict("incorrect", "Check whether the facts settle this, with nothing else assumed.", proved=True)
    return Verdict("unreadable", "It could not be read as an interval. Give both ends, as [low, high].")


def _ends(interval: Node | None) -> tuple[Node, Node] | None:
    match interval:
        case Group(brackets, (low, high)) if brackets != "{}":
            return low, high
        case Rel((_, inner), ("in",)):
            return _ends(inner)
        case Rel((low, _, high), ("<" | "<=", "<" | "<=")) | Rel((high, _, low), (">" | ">=", ">" | ">=")):
            return low, high
    return None


def _end_verdict(key: Key, given: Node, truth: Node, which: str) -> Verdict:
    comparison, reference = compared(key, given, truth)
    if comparison.outcome == "different" and is_rounded(given, reference):  # as 1.96 is
        return Verdict("correct", "Correct.")
    return verdict_from(comparison, None, f"Check the {which} end of the interval.")


def _member_verdict(key: Key, answer: Node, bounds: tuple[Node, Node]) -> Verdict:
    """Any one of the maximisers is an estimate."""
    if mentions(answer, key.unknowns) or set(names(*map(without_aliases, bounds))) & set(key.unknowns):
        return Verdict("undecided", "It could not be compared with the set of maximisers.")
    low, high = bounds
    outside = call("max", 0, low - answer, answer - high)
    comparison, _ = compared(key, outside, call("max", 0, low - high))
    if comparison.outcome == "same":
        return Verdict("correct", "Correct, though it is not the only maximiser.", proved=comparison.proved)
    return verdict_from(comparison, None, "This is not always a maximiser. Try it on a small example.")
