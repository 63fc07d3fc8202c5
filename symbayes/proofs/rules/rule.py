"""What a rule is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from symbayes.derivation.step import Step
from symbayes.proofs.setting import Setting
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Call, Node, Operator, Reduction


class Rewrite(NamedTuple):
    node: Node
    because: Prose = ()  # why the rule applies here
    steps: tuple[Step, ...] = ()
    conditions: tuple[Node, ...] = ()


Rewriter: TypeAlias = Callable[[Any, Setting], Node | Rewrite | None]


@dataclass(frozen=True, eq=False, slots=True)
class Rule:
    """`rewrite` returns an equal formula that is defined wherever the claim is, or None where it does not apply."""

    kinds: tuple[str, ...]
    words: str
    backwards: str  # the words for a step that undoes it
    rewrite: Rewriter


def rule(kinds: str, words: str, backwards: str = "") -> Callable[[Rewriter], Rule]:
    return lambda rewrite: Rule(tuple(kinds.split()), words, backwards or words, rewrite)


def kind_of(node: Node) -> str:
    """`E`, `sum`, `log`, or the type of any other node."""
    if isinstance(node, Operator | Call):
        return node.name
    return node.op if isinstance(node, Reduction) else type(node).__name__
