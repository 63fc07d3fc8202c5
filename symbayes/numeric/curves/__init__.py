"""The points of a `plot`: likelihoods, priors, posteriors and laws on the problem's own numbers."""

from symbayes.numeric.curves.plotting import plot

__all__ = ["plot"]
