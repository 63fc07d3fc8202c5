"""Algebra on SymPy: linearity, sums, expectations, integrals, signs and equality."""
