"""The ordered syntax tree: reading it, printing it, evaluating it, and carrying it to and from SymPy."""
