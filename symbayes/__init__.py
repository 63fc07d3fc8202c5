"""Derives estimators, solves probability problems and proves identities, step by step."""
