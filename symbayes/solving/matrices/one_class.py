"""One class as an ordinary problem, and what its solution says of every class.

Its sample is the observations with that label, so a sum over it is a sum over all of them, each times 1(yᵢ = k).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Guard, Result, Solution
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.solving.plates.results import mapped
from symbayes.syntax.prose import say
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Alias,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Reduction,
    add,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import mentions, names, rewrite, substitute, walk


class OneClass:
    """The `families` are the unknowns with a member for each class. In the ordinary problem each is a plain name."""

    def __init__(self, context: Context, families: Sequence[str], letter: Name) -> None:
        model = context.model
        self.context, self.families, self.letter = context, families, letter
        ranges = {_ends(model.samples[name]) for name in families}
        labels = [name for name, span in model.labels.items() if {_ends(span)} == ranges]
        if len(labels) != 1:
            raise unsolved("symbayes estimates a family such as {} where one label picks it.", self.member(families[0]))
        self.label, self.rows = labels[0], model.samples[labels[0]]
        self.classes, self.size = replace(model.labels[self.label], index=letter.id), context.letter("N", "M")
        self.count = Alias(Indexed(self.size.id, letter), self._total(ONE, self.rows.index))
        self.means: dict[Indexed, Node] = {}  # that have been lifted, by their short forms

    def member(self, family: str) -> Indexed:
        return Indexed(family, self.letter)

    def terms(self, objective: Node) -> Node:
        """Those of the objective that have this class's unknowns."""
        match objective:
            case _ if not mentions(objective, self.families):
                return ZERO
            case Alias(_, meaning):
                return self.terms(meaning)
            case Add(terms):
                return add(map(self.terms, terms))
            case Neg(inner):
                return -self.terms(inner)
            case Div(top, bottom) if not mentions(bottom, self.families):
                return self.terms(top) / bottom
            case Mul(factors) if sum(mentions(each, self.families) for each in factors) == 1:
                return objective.map(lambda each: self.terms(each) if mentions(each, self.families) else each)
            case Reduction("mean", body, IndexRange() as span):
                return self.terms(Reduction("sum", body, span)) / count_of(span)
            case Reduction("sum", body, IndexRange(index) as span) if _ends(span) == _ends(self.rows):
                own = self.plain(substitute(body, {Indexed(self.label, Name(index)): self.letter}))
                return Reduction("sum", own, IndexRange(index, ONE, self.size))
            case Reduction("sum", body, IndexRange(index) as span) if _ends(span) == _ends(self.classes):
                return self.plain(substitute(body, {Name(index): self.letter}))
        raise tied(objective)

    def plain(self, formula: Node) -> Node:
        own = substitute(formula, {self.member(name): Name(name) for name in self.families})
        for part in (part for part in walk(own) if isinstance(part, Indexed) and part.base in self.families):
            raise tied(part)
        return own

    def ordinary(self, may_be_empty: bool) -> Context:
        model = self.context.model
        priors = (law.scalar for law in model.laws if law.scalar and law.names[0] in self.families)
        facts = (*model.assumptions, *(fact for law in priors for fact in law.support))
        own = (*self._facts(facts), relation(self.size, ">=" if may_be_empty else ">", 0))
        samples = {name: span for name, span in model.samples.items() if name not in self.families}
        return self.context.restated(replace(model, laws=(), facts=own, samples=samples), self.size.id, self.letter.id)

    def _facts(self, facts: Sequence[Node]) -> Iterator[Node]:
        """What is said of any one class is said of this one."""
        samples = self.context.model.samples
        alike = [name for name, span in samples.items() if _ends(span) == _ends(self.classes)]
        for fact in facts:
            picks = {part.index for part in walk(fact) if isinstance(part, Indexed) and part.base in alike}
            free = (each for each in picks if isinstance(each, Indexed) or each in [*map(Name, names(fact))])
            yield self.plain(substitute(fact, dict.fromkeys(free, self.letter)) if len(picks) == 1 else fact)
            if mentions(fact, self.families) and any(isinstance(part, Reduction) for part in walk(fact)):
                raise tied(fact)

    def lifted(self, formula: Node) -> Node:
        match formula:
            case Name(name) if name in self.families:
                return self.member(name)
            case _ if formula == self.size:
                return self.count
            case Reduction("sum" | "mean" as op, body, IndexRange(index, _, high)) if high == self.size:
                total = self._total(self.lifted(body), index)
                if op == "mean" and isinstance(body, Indexed):
                    short = Indexed(self.context.letter(f"{body.base}bar").id, self.letter)
                    return Alias(short, self.means.setdefault(short, total / self.count))
                return total if op == "sum" else total / self.count
        return formula.map(self.lifted)

    def defining_means(self, steps: Sequence[Step]) -> Iterator[Step]:
        """Those that these lifted steps use."""
        used = {part for step in steps for each in step.flattened() if each.claim for part in walk(each.claim)}
        for mean in (Alias(*pair) for pair in self.means.items() if Alias(*pair) in used):
            yield Step(say("For short, write a class's mean so."), equal(mean, mean.meaning))

    def in_sums(self, ordinary: Context, result: Result) -> Result:
        """With no mean, which an empty class would not have."""

        def summed(part: Node) -> Node:
            if isinstance(part, Reduction) and part.op == "mean" and self.size in part.span.children():
                return replace(part, op="sum") / self.size
            return part

        if result.formula is None or (formula := rewrite(result.formula, summed)) == result.formula:
            return result
        formula = ordinary.algebra.gathered(formula)
        bottoms = (part.bottom for part in walk(formula) if isinstance(part, Div))
        divides = any(each == self.size or (isinstance(each, Mul) and self.size in each.factors) for each in bottoms)
        filled = [relation(self.size, ">", 0)] * divides
        return replace(result, formula=formula, conditions=(*filled, *result.conditions))

    def _total(self, term: Node, index: str) -> Node:
        chosen = call("indicator", equal(Indexed(self.label, Name(index)), self.letter))
        return Reduction("sum", chosen * term, replace(self.rows, index=index))


def tied(cause: Node) -> NoAnswer:
    return unsolved("{} ties the classes together, so they cannot be taken one at a time.", cause)


def _ends(span: IndexRange) -> tuple[Node, Node]:
    return span.low, span.high


def changed(solution: Solution, change: Callable[[Node], Node]) -> Solution:
    """With `change` applied to each formula in it."""
    change = cache(change)  # every result and step has the same conditions

    def in_step(step: Step) -> Step:
        own = replace(step, steps=()).map(change)
        return replace(own, about=tuple(map(change, step.about)), steps=tuple(map(in_step, step.steps)))

    def in_guard(guard: Guard) -> Guard:
        return Guard(change(guard.condition), guard.status, Step(guard.reason).map(change).reason)

    return replace(
        solution,
        results=tuple(mapped(each, change) for each in solution.results),
        steps=tuple(map(in_step, solution.steps)),
        guards=tuple(map(in_guard, solution.guards)),
    )
