"""Proves identities and inequalities from the axioms up, or refutes them with a small counterexample."""

from symbayes.proofs.closed_forms import by_values
from symbayes.proofs.prover import prove

__all__ = ["by_values", "prove"]
