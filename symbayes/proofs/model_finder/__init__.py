"""The model finder: small finite distributions, in simple fractions, that satisfy a theory."""

from symbayes.proofs.model_finder.densities import has_finite_stand_in
from symbayes.proofs.model_finder.density_models import density_models, given_densities
from symbayes.proofs.model_finder.grounding import index_values
from symbayes.proofs.model_finder.models import constant_values, finite_models

__all__ = [
    "constant_values",
    "density_models",
    "finite_models",
    "given_densities",
    "has_finite_stand_in",
    "index_values",
]
