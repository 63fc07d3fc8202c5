"""Proves identities and inequalities from the axioms up, or refutes them with a small counterexample."""

from symbayes.proofs.values import by_values
from symbayes.proofs.verdict import prove

__all__ = ["by_values", "prove"]
