"""Small finite distributions, in simple fractions, that satisfy the assumptions of an identity."""

from symbayes.proofs.finder.cast import Cast
from symbayes.proofs.finder.drafts import Draft, constant_worlds, drafts

__all__ = ["Cast", "Draft", "constant_worlds", "drafts"]
