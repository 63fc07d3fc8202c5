"""The distributions that satisfy a probability problem's facts.

vocabulary, space   the variables, their values and the facts
layout, tables      how far the joint factorises, with an unknown for each cell that no fact gives
operating           P, E, Var and Cov in those unknowns: by `outcomes`, `integrating` or `moments`
model               the remaining facts as constraints, solved
measures            particular distributions, checked against the facts by evaluation
"""

from symbayes.probability.credal.measures import stated_worlds

__all__ = ["stated_worlds"]
