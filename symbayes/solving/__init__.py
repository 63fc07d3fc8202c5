"""Hands each goal of a problem to its engine, under the time limit."""

from symbayes.solving.dispatch import Solved, solve

__all__ = ["Solved", "solve"]
