"""An answer that lists the probability of each value, as that of a stationary law does."""

from dataclasses import replace

from symbayes.grading.answers.intervals import end_verdict
from symbayes.grading.answers.key import Key
from symbayes.grading.verdict import Verdict
from symbayes.syntax.tree import Group, Node

_ORDER = "Give the probability of each value, in the order in which the values are listed."


def verdict(key: Key, answer: Node, law: Node) -> Verdict:
    """Of an event, `law` is its one probability."""
    shares = law.items if isinstance(law, Group) else (law, 1 - law)
    if not isinstance(answer, Group) or answer.brackets == "{}" or len(answer.items) != len(shares):
        return Verdict("unreadable", _ORDER)
    verdicts = [end_verdict(key, *pair, "") for pair in zip(answer.items, shares, strict=True)]
    for each in (each for each in verdicts if each.status == "incorrect"):
        return replace(each, feedback=f"Check that a step leaves each probability as it is. {_ORDER}")
    if any(each.status != "correct" for each in verdicts):
        return Verdict("undecided", "Some of its probabilities could not be compared, or have too few digits.")
    return replace(verdicts[0], proved=all(each.proved for each in verdicts))
