"""Estimates where a label picks each observation's parameters, as in discriminant analysis.

The unknowns are found in three parts: scalars that stand apart, those of each class, and those that the classes share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Guard, Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import heading, objective_of, optimised, unknowns_of
from symbayes.matrices.likelihood import Objective
from symbayes.model.plates.indices import put
from symbayes.model.problem import Estimate
from symbayes.model.statements import OPTIMISATIONS
from symbayes.solving.matrices.one_class import OneClass, changed, tied
from symbayes.solving.matrices.scalars import of_scalars, scalar_unknowns
from symbayes.solving.plates.results import spoken_as
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Add, Alias, Call, Indexed, Name, Node, Pow, add, call, equal, relation
from symbayes.syntax.walk import is_hat, literal, mentions, names, outermost, rewrite, substitute


def has_parts(context: Context, goal: Estimate) -> bool:
    """Whether an unknown is a family, or a scalar that stands apart from the vectors."""
    own = _unknown_names(goal)
    return any(name in context.model.samples for name in own) or bool(scalar_unknowns(context.model, own))


def by_class(context: Context, goal: Estimate) -> Solution:
    return context.notebook.once((by_class, goal), lambda: _Parts(context, goal).solution())


def class_letter(goal: Estimate) -> Name:
    """The index of the first family that is asked for."""
    indices = (each.index for each in unknowns_of(goal) if isinstance(each, Indexed))
    return next((each for each in indices if isinstance(each, Name)), Name("k"))


def _unknown_names(goal: Estimate) -> list[str]:
    return list(dict.fromkeys(names(each)[0] for each in unknowns_of(goal)))


class _Parts:
    def __init__(self, context: Context, goal: Estimate) -> None:
        model, every = context.model, _unknown_names(goal)
        self.context, self.goal, self.scalars = context, goal, scalar_unknowns(model, every)
        self.families = [name for name in every if name in model.samples and name not in self.scalars]
        self.shared = [name for name in every if name not in (*self.scalars, *self.families)]
        self.objective, self.letter = objective_of(context, goal, [*map(Name, every)]), class_letter(goal)
        self.one = OneClass(context, self.families, self.letter) if self.families else None
        self.values: dict[Node, Node] = {}  # of the unknowns and their powers, with a family at the letter
        self.found: list[Solution] = []

    def solution(self) -> Solution:
        if self.scalars:
            self._note(goal := self._goal(self.scalars), of_scalars(self.context.model, goal, self.scalars))
        if self.one:
            self._of_each_class(self.one)
        if self.shared:
            self._of_shared()
        steps = (*self.objective.steps, *(step for each in self.found for step in each.steps))
        guards = tuple(guard for each in self.found for guard in each.guards)
        return Solution(heading(self.goal), tuple(self._results()), steps, guards=guards)

    def _goal(self, unknowns: Sequence[str]) -> Estimate:
        """For these, and the powers of them that are asked for. A scalar's own engine needs only what is asked."""
        asked = (self._at_letter(each) for each in self.goal.targets if _is_power(each) and mentions(each, unknowns))
        targets = tuple(dict.fromkeys((*(self._member(name) for name in unknowns if name not in self.scalars), *asked)))
        return Estimate(targets, tuple(map(plain, targets)), self.goal.method)

    def _member(self, name: str) -> Node:
        return Indexed(name, self.letter) if name in self.context.model.samples else Name(name)

    def _at_letter(self, power: Node) -> Node:
        own = self._member(names(power)[0])
        return Pow(own, power.exponent) if isinstance(power, Pow) else own

    def _note(self, goal: Estimate, solution: Solution) -> None:
        for target, result in zip(goal.targets, solution.results, strict=True):
            if result.status != Status.CLOSED_FORM or result.formula is None:
                raise unsolved("The equations for {} have no closed solution that symbayes finds.", target)
            self.values[target] = result.formula
        self.found.append(solution)

    @property
    def _conditions(self) -> tuple[Node, ...]:
        """Of all that is found so far, with those first whose failure has a meaning."""
        guarded = (guard.condition for each in self.found for guard in each.guards)
        every = (own for each in self.found for result in each.results for own in result.conditions)
        return tuple(dict.fromkeys((*guarded, *every)))

    def _of_each_class(self, one: OneClass) -> None:
        goal, model, unknowns = self._goal(self.families), self.context.model, tuple(map(Name, self.families))
        for fact in (each for each in model.facts if mentions(each, self.families) and mentions(each, self.shared)):
            raise tied(fact)
        may_be_empty = goal.method == "MAP" and all(map(model.law_of, self.families))
        context, members = one.ordinary(may_be_empty), [*map(self._member, self.families)]
        name = f"{'f' if goal.method in OPTIMISATIONS else 'ell'}_{self.letter.id}"
        label = Alias(Call(name, unknowns), context.algebra.kept(one.terms(self.objective.formula)))
        own = replace(goal, targets=tuple(map(one.plain, goal.targets)))
        with spoken_as({each: one.lifted(each) for each in (*unknowns, one.size)}):
            found = optimised(context, own, Objective(label, (), ()), unknowns)
        if may_be_empty:
            found = replace(found, results=tuple(one.in_sums(context, each) for each in found.results))
        found, filled = changed(found, one.lifted), relation(one.count, ">", 0)
        held = say(", for any {}", listed(map(Name, self.shared))) if self.shared else ()
        alone = say("Only these terms have {}. So take each class alone{}.", listed(members), held)
        steps = (
            Step(say("Let {} be the size of class {}.", one.count, self.letter), equal(one.count, one.count.meaning)),
            Step(alone, one.lifted(equal(label, label.meaning))),
            *under((filled,), (*one.defining_means(found.steps), *found.steps)),
        )
        empty = Guard(filled, Status.NOT_UNIQUE, say("the class is empty, so any {} fits.", listed(members)))
        self._note(goal, replace(found, steps=steps, guards=(*[empty] * (not may_be_empty), *found.guards)))
        for member in (each for each in members if any(mentions(own, self.shared) for own in self._conditions)):
            raise self._coupled(member, self.shared)

    def _of_shared(self) -> None:
        """A class's estimate stands as a known, or else as a formula in the shared unknowns and the class's means."""
        model, goal, unknowns = self.context.model, self._goal(self.shared), tuple(map(Name, self.shared))
        moving = {name: own for name in self.families if (own := self._in_means(name))}
        means = {each.base: self.context.algebra.shapes.of(own) for each, own in self._means.items()}
        context = self.context.restated(replace(model, shapes={**model.shapes, **means}), *means)

        def put_in(part: Node) -> Node:
            if isinstance(part, Indexed) and part.base in moving:
                return substitute(moving[part.base], {self.letter: part.index})
            return part

        whole = self.objective.formula
        terms = (each for each in (whole.terms if isinstance(whole, Add) else (whole,)))
        formula = rewrite(add(each for each in terms if mentions(each, (*self.shared, *moving))), put_in)
        label = Alias(Call(self.context.letter("g", "h").id, unknowns), formula)
        best = "With each class at its best, these" if self.families else "These"
        opening = Step(say("{} are the terms in {}.", best, listed(unknowns)), equal(label, formula))
        found = optimised(context, goal, Objective(label, self.objective.laws, (opening,)), unknowns)
        found = changed(found, lambda formula: self._with_hats(formula, (*self.families, *means)))
        self._note(goal, replace(found, steps=under(self._conditions, found.steps)))

    @property
    def _means(self) -> dict[Indexed, Node]:
        return self.one.means if self.one else {}

    def _in_means(self, family: str) -> Node | None:
        """Its estimate, if that rests on a shared unknown."""
        value = self.values[member := self._member(family)]
        value = substitute(value, {Alias(each, own): each for each, own in self._means.items()})
        if (shared := [name for name in self.shared if mentions(value, [name])]) and any(outermost(value)):
            raise self._coupled(member, shared)
        return value if shared else None

    def _coupled(self, member: Node, shared: Sequence[str]) -> NoAnswer:
        reason = "The best {} rests on {}, which is estimated too, and together they have no closed form."
        return unsolved(reason, member, listed(map(Name, shared)))

    def _with_hats(self, formula: Node, known: Sequence[str]) -> Node:
        """With the estimate of each of these unknowns, and the meaning of each of these means."""
        if isinstance(formula, Alias) and is_hat(formula.shown):
            return Alias(formula.shown, self._with_hats(formula.meaning, known))
        if not (isinstance(formula, Name | Indexed) and mentions(formula, known) and names(formula)[0] in known):
            return formula.map(lambda part: self._with_hats(part, known))
        if (mean := Indexed(name := names(formula)[0], self.letter)) in self._means:
            own = Alias(mean, self._means[mean])
        else:
            own = Alias(call("hat", self._member(name)), self._final(self._member(name)))
        return put(own, {self.letter.id: formula.index}) if isinstance(formula, Indexed) else own

    def _final(self, power: Node) -> Node:
        """In the data alone."""
        if power not in self.values:
            raise unsolved("Name {} itself among the estimates too.", power)
        if isinstance(value := self.values[power], Alias) and value.shown in self._means:
            return value.meaning
        return self._with_hats(self._for_means(value), self.shared) if mentions(power, self.families) else value

    def _for_means(self, formula: Node) -> Node:
        """A class's mean that is an estimate is shown as that."""
        means = {own: each for each, own in self.values.items() if isinstance(own, Alias) and own.shown in self._means}
        return substitute(formula, {own: Alias(call("hat", each), own.meaning) for own, each in means.items()})

    def _results(self) -> Iterator[Result]:
        conditions = tuple(map(self._for_means, self._conditions))
        for name, target in zip(self.goal.names, self.goal.targets, strict=True):
            if _is_power(target):
                value, base = self._final(self._at_letter(target)), target.base if isinstance(target, Pow) else target
                value = put(value, {self.letter.id: base.index}) if isinstance(base, Indexed) else value
            else:
                value = self._with_hats(target, (*self.scalars, *self.families, *self.shared))
            yield Result(name, Status.CLOSED_FORM, call("hat", target), value, conditions)


def _is_power(target: Node) -> bool:
    """Whether it is an unknown, or a power of one."""
    return isinstance(target.base if isinstance(target, Pow) and literal(target.exponent) else target, Name | Indexed)
