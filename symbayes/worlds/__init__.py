"""Concrete data and distributions that satisfy a problem's facts."""
