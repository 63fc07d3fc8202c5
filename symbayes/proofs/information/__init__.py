"""Claims about entropy, mutual information and divergences."""

from symbayes.proofs.information.verdicts import by_information, from_stated_information

__all__ = ["by_information", "from_stated_information"]
