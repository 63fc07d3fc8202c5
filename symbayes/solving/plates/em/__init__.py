"""The EM algorithm, for any model with one hidden sample."""

from symbayes.solving.plates.em.algorithm import by_em

__all__ = ["by_em"]
