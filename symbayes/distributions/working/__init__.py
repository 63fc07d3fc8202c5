"""How a mean is shown: a standard fact is quoted inside a larger problem, and derived where it is the question."""
