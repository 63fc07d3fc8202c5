"""Definite integrals and series, worked by the shape of what is added up."""

from symbayes.algebra.integrals.definite import integral, series
from symbayes.algebra.integrals.tidying import shortest, tidy, with_phi
from symbayes.algebra.integrals.worked import Diverges, Unworkable, Worked, fact_of, given

__all__ = ["Diverges", "Unworkable", "Worked", "fact_of", "given", "integral", "series", "shortest", "tidy", "with_phi"]
