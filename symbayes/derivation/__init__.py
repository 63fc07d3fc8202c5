"""Steps and results as frozen records, and the builder that gathers them."""
