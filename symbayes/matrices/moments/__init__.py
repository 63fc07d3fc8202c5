"""Means and covariances of polynomials in random vectors and matrices."""

from symbayes.matrices.moments.expectation import Moments

__all__ = ["Moments"]
