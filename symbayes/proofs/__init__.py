"""Proves identities and inequalities from the axioms up, or refutes them with a small counterexample."""

from symbayes.proofs.closed_forms import by_values
from symbayes.proofs.information import as_means, by_information, from_stated_information
from symbayes.proofs.law_claims import by_laws, is_about_laws
from symbayes.proofs.limit_claims import by_limits
from symbayes.proofs.prover import prove

__all__ = [
    "as_means",
    "by_information",
    "by_laws",
    "by_limits",
    "by_values",
    "from_stated_information",
    "is_about_laws",
    "prove",
]
