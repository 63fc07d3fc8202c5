"""The builder of a derivation: the steps and side conditions that one answer gathers on its way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import TypeVar

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, holds
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.conditions import plainest, weakest
from symbayes.derivation.context import Context
from symbayes.derivation.result import Search, Status
from symbayes.derivation.step import Cue, Step, under
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Phrase, Prose, say
from symbayes.syntax.tree import Alias, Node, Pow, Rel, equal, node, relation
from symbayes.syntax.walk import rewrite

T = TypeVar("T")
_BUDGET = 2000


class NoAnswer(Exception):
    def __init__(self, status: Status, reason: Prose) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason


class OutOfBudget(Exception):
    """A search has tried as many things as it may. Unlike `Unworkable`, no rule catches it to try another way."""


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
    except OutOfBudget:
        raise unsolved("{} was not worked out: the search for a way grew too long.", subject) from None
    except NotExpressible as error:
        raise unsolved("{} was not worked out: {}", subject, str(error)) from None


class Builder:
    """`needs` are the side conditions so far, and `name` is the goal under which shared parts are written out."""

    def __init__(self, context: Context, name: str = "") -> None:
        self.context, self.name = context, name
        self.steps: list[Step] = []
        self.needs: list[Fact] = []
        self.guards: tuple[Node, ...] = ()  # conditions that only the numbers need
        self.remarks: list[Prose] = []
        self.search: Search | None = None  # for the estimates with no closed form, which their unknowns stand for
        self.averaged: set[str] = set()  # the data over which it takes a mean
        self.effort = count()

    def step(
        self,
        reason: Prose,
        claim: Node | None = None,
        about: tuple[Node, ...] = (),
        steps: Iterable[Step] = (),
        cue: Cue | None = None,
    ) -> None:
        self.add(Step(reason, claim, about=about, steps=tuple(steps), cue=cue))

    def add(self, *steps: Step) -> None:
        self.steps += [step for step in dict.fromkeys(steps) if step not in self.steps]

    def note(self, step: Step) -> None:
        """Adds a step, with only the ends of its chain if an earlier goal has it in full."""
        if isinstance(claim := step.claim, Rel) and len(claim.terms) > 2 and not self.is_first(step):
            step = replace(step, reason=say("As found above."), claim=equal(claim.terms[0], claim.terms[-1]))
        self.add(step)

    def quote(self) -> None:
        """Drops the working under the steps so far, whose results a course has already shown."""
        self.steps = [replace(step, steps=()) for step in self.steps]

    def branch(self, keeping_needs: bool = False) -> Builder:
        """A builder with no steps, for work that may be given up. `merge` keeps it."""
        other = Builder(self.context, self.name)
        other.needs = self.needs * keeping_needs
        other.effort, other.averaged = self.effort, self.averaged
        return other

    def merge(self, other: Builder, facts: Facts, steps: bool = True) -> None:
        self.add(*other.steps * steps)
        self.search, self.guards = self.search or other.search, other.guards or self.guards
        self.require(other.needs, facts)

    def spend(self) -> None:
        """Counts one attempt of a search against the goal's budget."""
        if next(self.effort) > _BUDGET:
            raise OutOfBudget

    def is_first(self, key: Hashable) -> bool:
        """Whether no other question of the problem has written this out."""
        return self.context.first_shown.setdefault(key, self.name) == self.name

    def shared(self, key: Hashable, derive: Callable[[Builder], T], recall: Callable[[T], Step]) -> T:
        """A part that is derived and written out for the first question that needs it, and recalled for the rest."""

        def attempt() -> tuple[Builder, T | NoAnswer]:
            own = self.branch()
            try:
                return own, derive(own)
            except NoAnswer as failure:
                return own, failure

        own, found = self.context.once(key, attempt)
        self.needs += [fact for fact in own.needs if fact not in self.needs]
        if isinstance(found, NoAnswer):
            self.add(*own.steps)
            raise found
        self.add(*(own.steps if own.name == self.name else [recall(found)]))
        return found

    def require(self, conditions: Iterable[Expr | Fact], facts: Facts) -> None:
        """Notes what the facts do not give, each in the plainest form that the simpler ones allow."""
        wanted = (each if isinstance(each, Fact) else fact_of(each) for each in conditions)
        sized = (replace(fact, expr=self.context.in_sizes(fact.expr)) for fact in wanted)
        for fact in sorted(dict.fromkeys(sized), key=lambda each: size(each.expr)):
            if fact in self.needs or holds(fact, facts):
                continue
            known = facts.plus(self.needs)
            if (verdict := holds(fact, known)) is False:
                needed = plain(relation_of(fact, Facts(), self.context.order))
                raise Diverges(f"it needs {needed}, which fails")
            if verdict is None and (simple := plainest(fact, known)) not in self.needs:
                self.needs.append(simple)

    def prefer(self, conditions: Iterable[Fact], facts: Facts) -> None:
        """As `require`, for what only the method needs: where it fails, the answer may still exist."""
        try:
            self.require(conditions, facts)
        except Diverges as failure:
            raise Unworkable(str(failure)) from None

    def guard(self, mass: Node) -> None:
        """Where a family is cut down to less than this of its tail, rounding leaves the answer no correct digits."""
        self.guards = (relation(mass, ">", Pow(node(10), node(-8))),)

    def substitute(self, values: dict[Expr, Expr], sure: Collection[Fact] = ()) -> None:
        """Puts values into the conditions, of which those that are `sure` then go without saying.

        The steps so far keep the conditions that they were made under.
        """
        self.steps = list(self.finished(self.conditions()))
        needs, self.needs = [fact for fact in self.needs if fact not in sure], []
        with integrating("With these values, it"):
            self.require((Fact(fact.expr.xreplace(values), fact.op) for fact in needs), self.context.facts)

    def settle(self, is_met: Callable[[Fact], bool]) -> None:
        """Drops the conditions that the answer meets by itself. The steps so far keep them."""
        self.steps = list(self.finished(self.conditions()))
        self.needs = [fact for fact in self.needs if not is_met(fact)]

    def conditions(self) -> tuple[Node, ...]:
        facts = self.context.sampling_facts
        kept = weakest(self.needs, facts)
        return tuple(relation_of(fact, facts, self.context.order) for fact in kept)

    def finished(self, conditions: tuple[Node, ...]) -> tuple[Step, ...]:
        return under(conditions, self.steps)


def chain(*terms: Node, op: str = "=") -> Node:
    """`a = b = c`, without a link that would read the same as the one before."""
    kept = list({_as_shown(term): term for term in terms}.values())
    kept += [terms[-1]] * (len(kept) == 1)
    return Rel(tuple(kept), (op,) * (len(kept) - 1))


def _as_shown(node: Node) -> Node:
    return rewrite(node, lambda part: part.shown if isinstance(part, Alias) else part)
