"""Claims about entropy, mutual information and divergences."""

from symbayes.proofs.information.means import as_means
from symbayes.proofs.information.verdicts import by_information, from_stated_information

__all__ = ["as_means", "by_information", "from_stated_information"]
