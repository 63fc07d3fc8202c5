"""Small finite distributions, in simple fractions, that satisfy the assumptions of an identity."""

from symbayes.proofs.finder.cast import Cast
from symbayes.proofs.finder.described import described_world
from symbayes.proofs.finder.drafts import Draft, assumed_worlds, constant_worlds, drafts

__all__ = ["Cast", "Draft", "assumed_worlds", "constant_worlds", "described_world", "drafts"]
