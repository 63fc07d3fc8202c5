"""Algebra on vectors and matrices of symbolic size.

SymPy's matrix expressions are not used: they have no sums over a sample and no symmetry, keep xᵀy apart from yᵀx, and
differentiate ln det A to 0. Here a matrix is a polynomial in factors that do not commute, with SymPy for its scalars.
"""

from symbayes.algebra.matrices.algebra import MatrixAlgebra
from symbayes.algebra.matrices.definiteness import Definiteness
from symbayes.algebra.matrices.polynomial import NotLinear, Polynomial

__all__ = ["Definiteness", "MatrixAlgebra", "NotLinear", "Polynomial"]
