"""Questions about a model: its posterior, an estimator's properties, information and intervals."""
