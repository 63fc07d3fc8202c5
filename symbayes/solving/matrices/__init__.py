"""Goals about vectors and matrices."""

from symbayes.solving.matrices.goals import solve_goal

__all__ = ["solve_goal"]
