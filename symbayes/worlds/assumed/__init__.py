"""Small finite distributions, in simple fractions, that satisfy the assumptions of an identity."""

from symbayes.worlds.assumed.cast import Cast
from symbayes.worlds.assumed.described import described_world
from symbayes.worlds.assumed.drafts import Draft, assumed_worlds, constant_worlds, drafts

__all__ = ["Cast", "Draft", "assumed_worlds", "constant_worlds", "described_world", "drafts"]
