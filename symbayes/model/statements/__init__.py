"""Reads statements one at a time. Their names are not yet settled: that needs the whole problem."""

from symbayes.model.statements.reader import Reading
from symbayes.model.statements.record import GOALS, OBJECTIVES, OPTIMISATIONS, Statement

__all__ = ["GOALS", "OBJECTIVES", "OPTIMISATIONS", "Reading", "Statement"]
