"""Finds the first wrong line of a student's working, with the auditor that checks our own steps."""

from symbayes.grading.working.checking import check_working

__all__ = ["check_working"]
