"""Reads statements one at a time. Their names are not yet settled: that needs the whole problem."""

from symbayes.model.statements.reader import Reading
from symbayes.model.statements.record import OPTIMISATIONS, Statement

__all__ = ["OPTIMISATIONS", "Reading", "Statement"]
