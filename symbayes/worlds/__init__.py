"""Concrete data and distributions that satisfy a problem's facts."""

from symbayes.worlds.choice import Worlds, worlds_of

__all__ = ["Worlds", "worlds_of"]
