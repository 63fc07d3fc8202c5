"""Hands each goal of a problem to its engine, under the time limit."""

from symbayes.solving.dispatch import Solved, in_symbols, solve

__all__ = ["Solved", "in_symbols", "solve"]
