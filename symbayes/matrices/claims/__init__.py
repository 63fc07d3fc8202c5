"""Proves or refutes claims about vectors and matrices."""

from symbayes.matrices.claims.verdicts import prove

__all__ = ["prove"]
