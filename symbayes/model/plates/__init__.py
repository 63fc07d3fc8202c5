"""Plate models: laws that are repeated over several indices, with families of unknowns, labels or lags."""

from symbayes.model.plates.detection import has_plates
from symbayes.model.plates.reading import plate_problem
from symbayes.model.plates.tables import estimates_tables, table_problem

__all__ = ["estimates_tables", "has_plates", "plate_problem", "table_problem"]
