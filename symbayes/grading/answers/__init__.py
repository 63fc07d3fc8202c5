"""A verdict on one answer: read it, try it on small data, then prove what survives."""

from symbayes.grading.answers.checking import check

__all__ = ["check"]
