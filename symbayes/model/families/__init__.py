"""Distributions as data, and what can be worked out from their densities."""
