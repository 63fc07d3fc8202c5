"""The steps and conditions that one answer gathers on its way."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from symbayes.algebra.integrals import Diverges, Unworkable, fact_of
from symbayes.algebra.signs import Fact, Facts, essential, holds
from symbayes.algebra.textbook import relation_of
from symbayes.notation.arranging import NotExpressible
from symbayes.notation.bridge import Expr
from symbayes.notation.prose import Phrase, Prose, say
from symbayes.notation.tree import Alias, Node, Rel
from symbayes.notation.walk import rewrite
from symbayes.questions.study import Study
from symbayes.steps.result import Status
from symbayes.steps.step import Step, Table


@dataclass(frozen=True, slots=True)
class Answer:
    formula: Node | None
    statement: Node | None = None
    remark: Prose = ()
    bounds: tuple[Node, Node] | None = None
    table: Table | None = None


class NoAnswer(Exception):
    def __init__(self, status: Status, reason: Prose) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason


def unsolved(template: str, *fillers: Phrase) -> NoAnswer:
    return NoAnswer(Status.UNSOLVED, say(template, *fillers))


def undefined(template: str, *fillers: Phrase) -> NoAnswer:
    return NoAnswer(Status.UNDEFINED, say(template, *fillers))


@contextmanager
def integrating(subject: Phrase, failure: str = "does not exist") -> Iterator[None]:
    """Words an integral's failure in terms of what it was for."""
    try:
        yield
    except Diverges as error:
        raise undefined("{} {}: {}.", subject, failure, str(error)) from None
    except Unworkable as error:
        raise unsolved("{} was not worked out: {}.", subject, str(error)) from None
    except NotExpressible as error:
        raise unsolved("{} was not worked out: {}", subject, str(error)) from None


class Working:
    def __init__(self, study: Study, name: str = "") -> None:
        self.study, self.name = study, name
        self.steps: list[Step] = []
        self.needs: list[Fact] = []
        self.remarks: list[Prose] = []

    def step(
        self, reason: Prose, claim: Node | None = None, about: tuple[Node, ...] = (), steps: Iterable[Step] = ()
    ) -> None:
        self.add(Step(reason, claim, about=about, steps=tuple(steps)))

    def add(self, *steps: Step) -> None:
        self.steps += [step for step in dict.fromkeys(steps) if step not in self.steps]

    def is_first(self, key: Hashable) -> bool:
        """Whether no other question of the problem has written this out."""
        return self.study.first_shown.setdefault(key, self.name) == self.name

    def require(self, conditions: Iterable[Expr | Fact], facts: Facts) -> None:
        for condition in conditions:
            fact = condition if isinstance(condition, Fact) else fact_of(condition)
            if holds(fact, facts) is False:
                raise Diverges("the condition for convergence fails")
            if not holds(fact, facts):
                fact = fact if fact.op == "integer" else Fact(essential(fact.expr, facts), fact.op)
                self.needs += [fact] * (fact not in self.needs)

    def substitute(self, values: dict[Expr, Expr]) -> None:
        """Puts values into the conditions. The steps so far keep the conditions that they were made under."""
        self.steps = list(self.finished(self.conditions()))
        needs, self.needs = self.needs, []
        with integrating("With these values, it"):
            self.require((Fact(fact.expr.xreplace(values), fact.op) for fact in needs), self.study.facts)

    def conditions(self) -> tuple[Node, ...]:
        """Without those that follow from the others: n > 2 makes n > 1 needless."""
        facts, kept = self.study.sampling_facts, list(self.needs)
        for fact in self.needs if len(self.needs) > 1 else ():
            others = [other for other in kept if other != fact]
            if holds(fact, facts.plus(others)):
                kept = others
        return tuple(relation_of(fact, facts, self.study.problem.order) for fact in kept)

    def finished(self, conditions: tuple[Node, ...]) -> tuple[Step, ...]:
        return tuple(replace(step, conditions=(*conditions, *step.conditions)) for step in self.steps)


def chain(*terms: Node, op: str = "=") -> Node:
    """`a = b = c`, without a link that would read the same as the one before."""
    kept = list({_as_shown(term): term for term in terms}.values())
    kept += [terms[-1]] * (len(kept) == 1)
    return Rel(tuple(kept), (op,) * (len(kept) - 1))


def _as_shown(node: Node) -> Node:
    return rewrite(node, lambda part: part.shown if isinstance(part, Alias) else part)
