"""Turns hidden variables, truncation and censoring into the law of what is observed, before any engine runs."""

from symbayes.solving.collected.observed import Observed, as_observed

__all__ = ["Observed", "as_observed"]
