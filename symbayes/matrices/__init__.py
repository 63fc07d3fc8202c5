"""Derivations with vectors and matrices: gradients, estimates, Gaussian algebra, moments and identities."""
