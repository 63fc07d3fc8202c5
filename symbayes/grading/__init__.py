"""Verdicts on students' answers and working, one at a time or a class at once."""
