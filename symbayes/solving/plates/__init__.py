"""Goals about a plate model. Most come down to ordinary problems, one for each level of unknowns."""

from symbayes.solving.plates.goals import solve_goal

__all__ = ["solve_goal"]
