"""The steps and conditions that one answer gathers on its way."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, essential, holds, sign
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.result import Search, Status
from symbayes.derivation.step import Step, Table, under
from symbayes.inference.study import Study
from symbayes.syntax.prose import Phrase, Prose, say
from symbayes.syntax.tree import Alias, Node, Pow, Rel, node, relation
from symbayes.syntax.walk import rewrite

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Answer:
    formula: Node | None
    statement: Node | None = None
    remark: Prose = ()
    bounds: tuple[Node, Node] | None = None
    table: Table | None = None
    search: Search | None = None  # for the estimates that the bounds are written in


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
        self.guards: tuple[Node, ...] = ()  # conditions that only the numbers need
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

    def shared(self, key: Hashable, derive: Callable[[Working], T], recall: Callable[[T], Step]) -> T:
        """A part that is derived and written out for the first question that needs it, and recalled for the rest."""

        def attempt() -> tuple[Working, T | NoAnswer]:
            own = Working(self.study, self.name)
            try:
                return own, derive(own)
            except NoAnswer as failure:
                return own, failure

        own, found = self.study.once(key, attempt)
        self.needs += [fact for fact in own.needs if fact not in self.needs]
        if isinstance(found, NoAnswer):
            self.add(*own.steps)
            raise found
        self.add(*(own.steps if own.name == self.name else [recall(found)]))
        return found

    def require(self, conditions: Iterable[Expr | Fact], facts: Facts) -> None:
        """Notes what the facts do not give, each in the plainest form that the simpler ones allow."""
        wanted = (each if isinstance(each, Fact) else fact_of(each) for each in conditions)
        sized = (replace(fact, expr=self.study.in_sizes(fact.expr)) for fact in wanted)
        for fact in sorted(dict.fromkeys(sized), key=lambda each: size(each.expr)):
            if fact in self.needs or holds(fact, facts):
                continue
            known = facts.plus(self.needs)
            if (verdict := holds(fact, known)) is False:
                raise Diverges("the condition for convergence fails")
            if verdict is None and (plain := _plainest(fact, known)) not in self.needs:
                self.needs.append(plain)

    def guard(self, mass: Node) -> None:
        """Where a family is cut down to less than this of its tail, rounding leaves the answer no correct digits."""
        self.guards = (relation(mass, ">", Pow(node(10), node(-8))),)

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
            if holds(fact, facts.plus(others)) and not holds(fact, facts):
                kept = others
        return tuple(relation_of(fact, facts, self.study.order) for fact in kept)

    def finished(self, conditions: tuple[Node, ...]) -> tuple[Step, ...]:
        return under(conditions, self.steps)


def _plainest(fact: Fact, facts: Facts) -> Fact:
    if fact.op not in (">", ">=", "!="):
        return fact
    expr, op = essential(fact.expr, facts), fact.op
    if op == "!=" and (side := sign(expr, facts).side):
        expr, op = side * expr, ">"
    if (
        op == ">"
        and expr.is_Pow
        and expr.exp.is_positive
        and (sign(expr.base, facts).nonnegative or not expr.exp.is_Integer)
    ):
        return _plainest(Fact(expr.base, op), facts)
    return Fact(expr, op)


def chain(*terms: Node, op: str = "=") -> Node:
    """`a = b = c`, without a link that would read the same as the one before."""
    kept = list({_as_shown(term): term for term in terms}.values())
    kept += [terms[-1]] * (len(kept) == 1)
    return Rel(tuple(kept), (op,) * (len(kept) - 1))


def _as_shown(node: Node) -> Node:
    return rewrite(node, lambda part: part.shown if isinstance(part, Alias) else part)
