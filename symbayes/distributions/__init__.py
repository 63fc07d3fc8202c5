"""The calculus of distributions: `expect` and `law_of`, of which every probabilistic question is a client."""
