"""Plate models: laws that are repeated over several indices, with families of unknowns, labels or lags."""

from symbayes.model.plates.detection import has_plates
from symbayes.model.plates.reading import plate_problem

__all__ = ["has_plates", "plate_problem"]
