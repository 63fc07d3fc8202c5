"""Questions that average over the unknowns: the posterior and what follows from it."""
