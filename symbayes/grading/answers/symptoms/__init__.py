"""What is wrong with a formula, in the terms of the sanity checks that its author could have made.

Each sentence is backed by values. What it says of the answer was seen on data that the problem allows, and what it says
of the right answer held on every trial. None shows a value of the right answer.
"""

from itertools import chain

from symbayes.grading.answers.symptoms import invariance, ranges, special_cases
from symbayes.grading.answers.symptoms.bench import Bench
from symbayes.syntax.tree import Node

_CHECKS = (  # the most telling first
    ranges.out_of_range,
    invariance.wrong_dependence,
    invariance.wrong_response,
    ranges.wrong_total,
    ranges.wrong_shares,
    special_cases.flat_prior,
    special_cases.special_samples,
    invariance.wrong_scaling,
    special_cases.special_values,
    special_cases.extremes,
)


def symptom(bench: Bench, answer: Node) -> str | None:
    """The first check that a wrong answer fails."""
    return next(chain.from_iterable(check(bench, answer) for check in _CHECKS if bench.examples), None)
