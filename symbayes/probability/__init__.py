"""Events, finite random variables, hypotheses and Bayes nets, worked exactly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbayes.probability.network import Network, load_network

if TYPE_CHECKING:
    from symbayes.derivation.result import Solution
    from symbayes.model.problem import Find, Problem

__all__ = ["Network", "answer", "load_network"]


def answer(problem: Problem, goal: Find) -> Solution:
    """Any query about the problem's variables, whether or not it is among the problem's goals."""
    # Late, so that loading a network imports no SymPy.
    from symbayes.probability.answering import solve
    from symbayes.probability.relaxing import by_two_moments

    found = solve(problem, goal)
    return (found.results[0].status == "unsolved" and by_two_moments(problem, goal)) or found
