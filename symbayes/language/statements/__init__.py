"""Reads statements one at a time. Their names are not yet settled: that needs the whole problem."""

from symbayes.language.statements.reader import Reading
from symbayes.language.statements.record import Statement

__all__ = ["Reading", "Statement"]
