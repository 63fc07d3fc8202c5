"""What each question hands back."""

from dataclasses import dataclass

from symbayes.derivation.result import Search
from symbayes.derivation.step import Table
from symbayes.model.families.law import Law
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node


@dataclass(frozen=True, slots=True)
class Answer:
    formula: Node | None
    statement: Node | None = None
    remark: Prose = ()
    bounds: tuple[Node, Node] | None = None
    table: Table | None = None
    law: Law | None = None
    is_approximate: bool = False
    search: Search | None = None  # for the answer itself, where it has no formula
