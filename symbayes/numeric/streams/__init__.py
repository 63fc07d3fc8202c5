"""A plan restated in running statistics, with their update and merge."""

from symbayes.numeric.streams.planning import stream_of

__all__ = ["stream_of"]
