"""Answers about a plate model. They go the usual way, with a key and a reference that know of indices."""
