"""The real solutions of equations and inequalities: whether there are any, a few of them, and a function's range."""

from symbayes.algebra.regions.bounds import bounds
from symbayes.algebra.regions.points import has_point, points
from symbayes.algebra.regions.region import Region
from symbayes.algebra.regions.solving import solutions

__all__ = ["Region", "bounds", "has_point", "points", "solutions"]
