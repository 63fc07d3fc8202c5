"""Formulas in vectors and matrices as NumPy source, which `evaluate` runs and the export prints.

`stacking` turns sums over a sample into matrix products, in the `forms` that `lowering` writes as a `program`.
"""
