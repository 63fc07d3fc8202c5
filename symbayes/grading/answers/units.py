"""Answers about information that end in their unit, such as `0.811 bits`, or say that it is infinite."""

import re
from collections.abc import Callable

from symbayes.derivation.result import Status
from symbayes.grading.answers.key import Key
from symbayes.grading.verdict import Verdict
from symbayes.syntax.information import measures_in
from symbayes.syntax.printing import prose_text
from symbayes.syntax.tree import TWO

_WITH_UNIT = re.compile(r"(.+?)(?:\s|\\[ ,;])*(?:\\(?:text|mathrm)\{\s*)?(?<![a-z])(bit|nat)s?\}?", re.S)
_INFINITE = re.compile(r"\+?(?:oo|∞|\\infty|inf|infinity|infinite)", re.I)
_BASES = {"bit": TWO, "nat": None}


def verdict(key: Key, text: str, judged: Callable[[str], Verdict]) -> Verdict | None:
    """None for any other answer. `judged` gives the verdict on a text with no unit."""
    if not measures_in(key.subject):
        return None
    if _INFINITE.fullmatch(text) and key.result.status == Status.UNDEFINED:
        return Verdict("correct", "Correct.") if " is infinite" in prose_text(key.result.reason) else None
    if not (found := _WITH_UNIT.fullmatch(text)):
        return None
    bare = judged(found[1])
    if bare.status == "correct" and _BASES[found[2]] != key.scope.base:
        return Verdict("undecided", "The value is right, but not in the unit that it names.", bare.read)
    return bare
