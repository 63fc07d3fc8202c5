"""One question of an assignment: which column answers it, what is right, and what it is worth."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from symbayes.derivation.result import Result
from symbayes.errors import SymbayesError
from symbayes.grading.targets import chosen
from symbayes.grading.tolerance import Tolerance
from symbayes.solving import Solved
from symbayes.solving.variants import Variant


@dataclass(frozen=True, eq=False)
class Question:
    name: str
    column: str
    solved: Solved | None  # None where the answer stands with no problem
    target: str | None = None
    points: float = 1
    working: bool = False  # the cell holds lines of working, not just an answer
    answer: tuple[str, ...] = ()  # the instructor's own key, or several words of which any is right
    tolerance: Tolerance | None = None
    credit: Mapping[str, float] = field(default_factory=dict)  # a share of the points, by mistake or for "working"
    follows: tuple[str, ...] = ()  # the names of the questions whose answers it builds on

    @property
    def varies(self) -> bool:
        return isinstance(self.solved, Variant)

    @property
    def results(self) -> tuple[Result, ...]:
        """Those of its problem that it asks for. An instructor's own key may be about none of them."""
        if self.solved is None:
            return ()
        if self.target is None and self.working:
            return self.solved.results
        if self.target is None and self.answer and len(self.solved.results) != 1:
            return ()
        return (chosen(self.solved, self.target),)


def in_order(questions: tuple[Question, ...]) -> list[Question]:
    """Each after those that it follows."""
    named = {question.name: question for question in questions}
    try:
        return [named[name] for name in TopologicalSorter({q.name: q.follows for q in questions}).static_order()]
    except CycleError as error:
        cycle = " follows ".join(reversed(error.args[1]))
        raise SymbayesError(f"follows goes round in a circle: {cycle}. Remove one of them.") from None
