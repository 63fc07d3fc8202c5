"""Answers that are a range: an interval estimate, the bounds of a probability, or a set of maximisers."""

from contextlib import suppress
from dataclasses import replace

from symbayes.derivation.result import Status
from symbayes.errors import SymbayesError
from symbayes.grading.answers.feedback import symptom_of
from symbayes.grading.answers.formulas import compared, is_rounded, verdict_from
from symbayes.grading.answers.key import Key
from symbayes.grading.guard import deferred
from symbayes.grading.verdict import Verdict
from symbayes.model.families.construction import build_law
from symbayes.syntax.evaluation import rounds_to
from symbayes.syntax.tree import ZERO, Call, Group, Logic, Node, Rel, Text, call, multiply
from symbayes.syntax.walk import literal, mentions, names, without_aliases


def verdict(key: Key, answer: Node) -> Verdict:
    match key.result.statement:
        case Rel((_, Group("{}", ties)), ("in",)):
            given = answer.items if isinstance(answer, Group) else (answer,)
            verdicts = (_member_verdict(key, multiply(key.spelt_out(each) - tie for tie in ties)) for each in given)
            return min(verdicts, key=_rank)
    bounds, ends = key.result.bounds or ends_of(key.result.statement), ends_of(answer)
    if key.result.bounds and key.result.status == Status.IMPLICIT:
        bounds = ends_of(key.number) if key.result.number and not names(*ends or ()) else None
    if bounds is None or (ends is None and isinstance(answer, Group | Logic | Rel | Text)):
        return Verdict("undecided", "It could not be compared with the range of right values.")
    if ends is not None:
        if (first := literal(ends[0])) is not None and (last := literal(ends[1])) is not None and first > last:
            return Verdict("undecided", "Its first number is the larger, so the two may not be its ends.")
        low, high = (end_verdict(key, *each) for each in zip(ends, bounds, ("lower", "upper"), strict=True))
        worst = min(low, high, key=_rank)
        if worst.status == "incorrect":
            of_both = deferred(lambda: _centre_or_width(key, ends, bounds), None)
            return worst.but(feedback=lambda: of_both() or worst.feedback)
        return worst.but(proved=low.proved and high.proved) if worst.status == "correct" else worst
    answer = key.spelt_out(answer)
    if key.result.status == Status.NOT_UNIQUE:
        return _member_verdict(key, call("max", 0, bounds[0] - answer, answer - bounds[1]))
    if key.result.status == Status.UNDETERMINED:
        return Verdict("incorrect", "Check whether the facts settle this, with nothing else assumed.", proved=True)
    return Verdict("unreadable", "It could not be read as an interval. Give both ends, as [low, high].")


def ends_of(interval: Node | None) -> tuple[Node, Node] | None:
    match interval:
        case Group(brackets, (low, high)) if brackets != "{}":
            return low, high
        case Rel((_, inner), ("in",)):
            return ends_of(inner)
        case Rel((low, _, high), ("<" | "<=", "<" | "<=")) | Rel((high, _, low), (">" | ">=", ">" | ">=")):
            return low, high
    return None


def end_verdict(key: Key, given: Node, truth: Node, which: str) -> Verdict:
    if _same_quantile(key, given := key.spelt_out(given), without_aliases(truth)):
        return Verdict("correct", "Correct.")
    comparison, reference = compared(key, given, truth)
    if comparison.outcome != "same" and not key.tolerance and is_rounded(given, reference):  # as 1.96 is
        return Verdict("correct", "Correct.")
    is_a_number = reference.is_constant and not key.tolerance
    if comparison.outcome == "different" and is_a_number and rounds_to(reference.on_data[0].truth, given, 1):
        return Verdict("undecided", f"The {which} end has only one significant digit.")
    found, symptom = verdict_from(comparison), deferred(lambda: symptom_of(key, given, reference), None)
    if found.status != "incorrect":
        return found
    return found.but(feedback=lambda: f"Check the {which} end of the interval. {symptom() or ''}".strip())


def _centre_or_width(key: Key, ends: tuple[Node, Node], bounds: tuple[Node, Node]) -> str | None:
    (low, high), (true_low, true_high) = map(key.spelt_out, ends), bounds
    if compared(key, low + high, true_low + true_high)[0].outcome == "same":
        return "Its centre is right, but not its width. Check the quantile and the standard error."
    if compared(key, high - low, true_high - true_low)[0].outcome == "same":
        return "Its width is right, but not its centre."
    return None


def _same_quantile(key: Key, given: Node, truth: Node) -> bool:
    """By the law's arguments and the level, since a quantile is slow to compute on every trial."""
    match given, truth:
        case Call("quantile", (Call() as law, level)), Call("quantile", (Call() as true_law, true_level)):
            with suppress(SymbayesError):
                own, true = (build_law(each, (key.target,)).parameters for each in (law, true_law))
                if law.name == true_law.name and own.keys() == true.keys():
                    pairs = [(level, true_level), *((own[slot], true[slot]) for slot in own)]
                    return all(compared(key, *pair)[0].outcome == "same" for pair in pairs)
    return False


def _member_verdict(key: Key, distance: Node) -> Verdict:
    """Any one of the maximisers is an estimate. The `distance` from their set is zero for those alone."""
    if mentions(distance, key.unknowns):
        return Verdict("undecided", "It could not be compared with the set of maximisers.")
    comparison, _ = compared(key, distance, ZERO)
    if comparison.outcome == "same":
        return Verdict("correct", "Correct. The maximum is not unique.", proved=comparison.proved)
    return verdict_from(replace(comparison, witness=None), None, "This is not always a maximiser. Try a small example.")


def _rank(verdict: Verdict) -> int:
    return ("incorrect", "undecided", "correct").index(verdict.status)
