"""Verdicts on students' answers and working, one at a time or a class at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbayes.grading.verdict import Verdict

if TYPE_CHECKING:
    from symbayes.solving import Solved

__all__ = ["Verdict", "check", "check_working"]


def check(solved: Solved, answer: str, target: str | None = None, flattened: bool = False) -> Verdict:
    """`flattened` text has come through an export that drops the raising of powers."""
    from symbayes.grading import answers  # late, so that `derive` does not pay for it

    return answers.check(solved, answer, target, flattened)


def check_working(solved: Solved, lines: Sequence[str], target: str | None = None, flattened: bool = False) -> Verdict:
    from symbayes.grading import working

    return working.check_working(solved, lines, target, flattened)
