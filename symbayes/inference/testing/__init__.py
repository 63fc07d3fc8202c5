"""Tests of hypotheses, and the intervals that invert them. Each rests on a statistic whose law is known."""

from symbayes.inference.testing.confidence import confidence
from symbayes.inference.testing.likelihood_ratio import likelihood_ratio
from symbayes.inference.testing.power import power, sample_size
from symbayes.inference.testing.rejection import p_value, rejection_region

__all__ = ["confidence", "likelihood_ratio", "p_value", "power", "rejection_region", "sample_size"]
