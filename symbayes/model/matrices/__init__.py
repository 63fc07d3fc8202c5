"""Problems in vectors and matrices: their shapes, laws and facts. Dimensions stay symbolic."""

from symbayes.model.matrices.reading import matrix_problem

__all__ = ["matrix_problem"]
