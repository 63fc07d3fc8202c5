"""Questions that average over the data, with the true parameter held fixed."""
