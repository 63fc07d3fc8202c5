"""What a rewrite rule is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node


class Rewrite(NamedTuple):
    node: Node
    because: Prose = ()  # why the rule applies here
    steps: tuple[Step, ...] = ()
    conditions: tuple[Node, ...] = ()
    words: str = ""  # more exact than the rule's own


@dataclass(frozen=True, eq=False, slots=True)
class RewriteRule:
    """`rewrite` returns an equal formula that is defined wherever the claim is, or None where it does not apply."""

    kinds: tuple[str, ...]  # of the nodes that it receives
    words: str
    backwards: str  # the words for a step that undoes it
    rewrite: Callable[[Any, ProofContext], Node | Rewrite | None]


def rule(kinds: str, words: str, backwards: str = "") -> Callable[[Callable[..., Node | Rewrite | None]], RewriteRule]:
    return lambda rewrite: RewriteRule(tuple(kinds.split()), words, backwards or words, rewrite)
