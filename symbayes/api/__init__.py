"""What `import symbayes` offers."""

from symbayes.api.derivation import Derivation
from symbayes.api.functions import check, check_working, derive, export, load_network
from symbayes.api.likelihoods import map_estimate, mle
from symbayes.api.result import Result
from symbayes.grading.verdict import Verdict

__all__ = [
    "Derivation",
    "Result",
    "Verdict",
    "check",
    "check_working",
    "derive",
    "export",
    "load_network",
    "map_estimate",
    "mle",
]
