"""Feedback on a named law that is not the right one."""

from collections.abc import Callable

from symbayes.grading.answers.feedback import symptom_of
from symbayes.grading.answers.formulas import compared
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.vocabulary import SLOT_WORDS
from symbayes.grading.guard import deferred
from symbayes.grading.verdict import Verdict
from symbayes.model.families.law import Law
from symbayes.syntax.walk import without_aliases

WRONG_LAW = "This is not the right distribution. Check its family and arguments."
_ORDINALS = ("first", "second", "third")


def with_family_feedback(verdict: Verdict, key: Key, given: Law, true: Callable[[], Law | None]) -> Verdict:
    """A slip in a density is not the mistake of a student who named a law."""
    if verdict.status != "incorrect":
        return verdict
    return verdict.but(mistake=None, feedback=deferred(lambda: _wrong_argument(key, given, true()), WRONG_LAW))


def _wrong_argument(key: Key, given: Law, true: Law | None) -> str:
    """Where the family is right, which of its arguments is not."""
    if true is None or not true.is_named or given.written.name != true.written.name:
        return WRONG_LAW
    if given.parameters.keys() == true.parameters.keys():
        for slot, ordinal in zip(true.parameters, _ORDINALS, strict=False):
            own = given.parameters[slot]
            comparison, reference = compared(key, own, without_aliases(true.parameters[slot]))
            if comparison.outcome == "different":
                is_word = len(slot) > 2 or slot in SLOT_WORDS
                is_word &= given.written.name != "LogNormal"  # whose arguments are not its own mean and variance
                name = SLOT_WORDS.get(slot, slot) if is_word else f"{ordinal} argument"
                return f"The family is right, but not its {name}. {symptom_of(key, own, reference) or ''}".strip()
    return "The family is right, but check its arguments."
