"""Estimates in a plate model, by profiling: the unknowns with most indices first, each group by itself."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.stages import Ordinary, Recipe
from symbayes.derivation.step import Step
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.plates.indices import put
from symbayes.model.plates.model import PlateLaw, PlateModel, elements_in
from symbayes.model.problem import Estimate, Problem
from symbayes.model.statements import Statement
from symbayes.numeric.tasks import NO_ESTIMATE, is_computable
from symbayes.solving.plates.arrays import Arrays, given_formulas
from symbayes.solving.plates.deviations import Deviations, term_by_term
from symbayes.solving.plates.effects import by_normal_equations
from symbayes.solving.plates.group import OneGroup, elements_of, keys_of, size_of, with_meanings
from symbayes.solving.plates.marginals import marginalised
from symbayes.solving.plates.results import lifted_conditions, lifted_formula, lifted_steps, of_no_rows, opening
from symbayes.solving.plates.simplex import Simplex, is_on_simplex
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    TWO,
    ZERO,
    Alias,
    Indexed,
    IndexRange,
    Name,
    Node,
    Pow,
    Reduction,
    call,
    element,
    equal,
    relation,
)
from symbayes.syntax.walk import mentions, names, substitute, without_aliases

_KINDS = {"MLE": "Maximum likelihood estimate", "MAP": "Maximum a posteriori estimate"}


def estimate(problem: Problem, goal: Estimate) -> Solution:
    """Raises NoAnswer where the unknowns do not fall into nested groups, and are no effects that add up."""
    try:
        return Profile(problem, goal).solution()
    except NoAnswer:
        with suppress(NoAnswer):
            if goal.method in _KINDS:
                return by_normal_equations(problem, goal, unknowns_of(problem))
        raise


class Profile:
    def __init__(self, problem: Problem, goal: Estimate) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.goal, self.arrays = problem, problem.plates, goal, Arrays(problem)
        if goal.method not in _KINDS or self.model.likelihoods:
            raise unsolved("With several indices, symbayes estimates from laws, by MLE or MAP.")
        self.unknowns = unknowns_of(problem)
        self.meanings: dict[Node, Node] = {}  # of the estimates so far, and of the statistics that they are made of
        self.waiting: list[tuple[OneGroup, list[Node], Ordinary, Ordinary | None]] = []  # that hold other unknowns
        self.conditions: list[Node] = []
        self.steps: list[Step] = []
        self.failures: dict[str, Result] = {}  # of the unknowns that have no formula
        self.deviations = Deviations(problem, self.unknowns, self.meanings)
        laws = list(self.model.laws)
        if self.model.hidden:
            laws, self.steps = marginalised(problem, self.unknowns, self.arrays, self.meanings)
        self.laws = [law for law in laws if goal.method == "MAP" or law.name not in self.unknowns]

    def solution(self) -> Solution:
        left = sorted(self.unknowns, key=lambda name: -len(self.model.axes.get(name, ())))
        for name in [each for each in left if is_on_simplex(self.problem, each)]:
            simplex = Simplex(self.problem, name, self._axes(name), self.unknowns)
            asked = partial(self._of_those_asked, members=[simplex.member])
            formula, conditions, steps = simplex.maximised(self.goal.method == "MAP", self.arrays, asked)
            self.meanings[simplex.member] = Alias(call("hat", simplex.member), formula)
            self.conditions += conditions
            self.steps += steps
            left.remove(name)
        while left:
            level = level_of(self.laws, left, self.model)
            left = [name for name in left if name not in level]
            self._maximise(level, left)
        for each in reversed(self.waiting):
            self._compute(*each)
        goal, arrays = self.goal, dict[str, tuple[str, ...]]()
        results = tuple(self._result(name, target) for name, target in zip(goal.names, goal.targets, strict=True))
        for name, target in zip(goal.names, goal.targets, strict=True):
            target = without_aliases(target)
            own = self._array(target) if target in map(self._coordinate, self.unknowns) else ""
            arrays[name] = (
                own or self.arrays.fill(self.arrays.fresh("result"), target, self.model.free_ranges(target)),
            )
        heading = say(f"{_KINDS[goal.method]}{'s' * (len(results) > 1)} of {{}}", listed(goal.targets))
        return Solution(heading, results, tuple(self.steps), recipe=Recipe(tuple(self.arrays.stages), arrays))

    def _axes(self, name: str) -> tuple[IndexRange, ...]:
        """With the letters that the goal gives them, where it gives any."""
        own = self.model.axes.get(name, ())
        members = (each for each in elements_in(*self.goal.targets) if each.base == name)
        typed = (self.model.free_ranges(each) for each in members if all(isinstance(at, Name) for at in each.indices))
        axes = next((each for each in typed if len(each) == len(own)), own)
        if any(isinstance(axis.high, Indexed) for axis in axes):
            raise unsolved(
                "symbayes cannot estimate a table whose rows differ in length, as those of {} do.", Name(name)
            )
        return axes

    def _member(self, name: str) -> Node:
        return element(name, *(Name(axis.index) for axis in self._axes(name)))

    def _coordinate(self, name: str) -> Node:
        """σ² is estimated in place of σ where the goal or a prior has only the square."""
        prior = self.model.law_of(name) if self.goal.method == "MAP" else None
        spoken = [prior.variable] if prior else [each for each in self.goal.targets if mentions(each, [name])]
        is_square = all(
            isinstance(each, Pow) and each.exponent == TWO and isinstance(each.base, Name | Indexed) for each in spoken
        )
        return self._member(name) ** (2 if spoken and is_square else 1)

    def _array(self, coordinate: Node) -> str:
        return names(coordinate)[0] + "^2" * isinstance(coordinate, Pow)

    def _maximise(self, level: list[str], coarser: list[str]) -> None:
        group = OneGroup(self.problem, self._axes(level[0]), self.meanings)
        laws = [law for law in self.laws if not {*level}.isdisjoint(names(*law.formulas))]
        members = add_laws(group, laws, level)
        group.add_facts(level, {*self.unknowns} - {*level})
        squared = [2 if isinstance(self._coordinate(name), Pow) else 1 for name in level]
        coordinates = [members[name] ** power for name, power in zip(level, squared, strict=True)]
        has_prior = any(law.name in level for law in laws)
        goal = Statement("estimate", 0, tuple(map(group.lowered, coordinates)), typed="MAP" if has_prior else "MLE")
        ordinary, if_empty = group.solved(goal), None
        sizes = [size_of(rows, group.letters, group.taken) for rows in group.spans if rows.labels]
        has_single = any(each.kind == "law" and not each.span for each in group.statements)  # a prior or a datum
        if sizes and has_single:
            with suppress(NoAnswer):
                alone = group.solved(goal, is_empty=True)
                if_empty = alone if has_prior or all(map(is_computable, alone.solution.results)) else None
        solution = ordinary.solution
        self.steps += opening(
            group,
            list(members.values()),
            [self._member(name) for name in coarser if any(name in law.arguments for law in laws)],
        )
        self.steps += lifted_steps(group, solution.steps)
        shared = [name for name, (own, _) in group.inputs.items() if names(own)[0] in coarser]
        if any(mentions(each, shared) for each in solution.results[0].conditions):
            raise unsolved("Whether {} has a maximum depends on other unknowns.", coordinates[0])
        conditions = lifted_conditions(group, ordinary, if_empty)
        if len(sizes) == len(group.spans) == 1 and not has_single:
            filled = relation(sizes[0], ">", 0)
            if needed := self._of_those_asked(filled, list(members.values())):
                conditions = [*needed, *(each for each in conditions if each != filled)]
                if_empty = given_formulas(group, [ZERO] * len(level))  # which nothing reads
        self.conditions += conditions
        found = {}  # kept apart for now, since a formula has the level's other estimates under their hats already
        for coordinate, result in zip(coordinates, solution.results, strict=True):
            if result.status == Status.CLOSED_FORM and result.formula:
                hat = Alias(call("hat", coordinate), lifted_formula(group, result.formula))
                found[_base(coordinate)] = call("sqrt", hat) if isinstance(coordinate, Pow) else hat
            else:
                statement = result.statement and group.lifted(result.statement)
                self.failures[names(coordinate)[0]] = replace(
                    result, subject=call("hat", coordinate), reason=group.spoken(result.reason), statement=statement
                )
        self.meanings |= found
        formulas = [each.formula for each in solution.results if each.formula]
        is_tied = any(
            mentions(each, shared) for each in (*formulas, *([solution.search.objective] if solution.search else ()))
        )
        if any(law.name in level and not {*coarser}.isdisjoint(law.arguments) for law in laws) or (
            is_tied and has_prior
        ):
            raise unsolved(
                "symbayes cannot estimate {} together with what its prior is weighed against.", coordinates[0]
            )
        self.laws = [law for law in self.laws if law.name not in level]
        if not is_tied:
            self._compute(group, coordinates, ordinary, if_empty)
        elif len(formulas) < len(level) or solution.search:
            raise unsolved("{} has no closed form in the unknowns that the groups share.", coordinates[0])
        else:
            holds = not any(relation(size, ">", 0) in conditions for size in sizes)
            self._put_in(group, coordinates, ordinary, if_empty if holds else None, shared)

    def _of_those_asked(self, filled: Node, members: Sequence[Node]) -> list[Node]:
        """That a group is `filled`, for each that the goal names by number. Nothing if it asks for them all."""
        needed = {}
        for member in members:
            for each in (e for e in elements_in(*self.goal.targets) if e.base == names(member)[0]):
                places = dict(zip(names(*keys_of(member)), each.indices, strict=True))
                if self.model.free_ranges(there := put(filled, places)):
                    return []
                needed[there] = each
        for there, each in needed.items():
            self.arrays.require([there], (), "not-unique", f"nothing was observed for {plain(each)}, so any value fits")
        return list(needed)

    def _compute(self, group: OneGroup, coordinates: list[Node], ordinary: Ordinary, if_empty: Ordinary | None) -> None:
        """Each unknown's array has its own order of axes, which may not be the group's."""
        are_aligned = [keys_of(_base(each)) == group.letters for each in coordinates]
        outputs = [
            self._array(each) + " by group" * (not aligned)
            for each, aligned in zip(coordinates, are_aligned, strict=True)
        ]
        self.arrays.stages.append(self.deviations.stage(group, outputs, ordinary, if_empty))
        for coordinate, output, aligned in zip(coordinates, outputs, are_aligned, strict=True):
            own, axes = element(output, *group.letters), self.model.free_ranges(coordinate)
            if not aligned:
                self.arrays.fill(self._array(coordinate), own, axes)
            if isinstance(coordinate, Pow):
                self.arrays.fill(names(coordinate)[0], call("sqrt", own), axes)

    def _put_in(
        self, group: OneGroup, coordinates: list[Node], ordinary: Ordinary, if_empty: Ordinary | None, shared: list[str]
    ) -> None:
        """Estimates that hold shared unknowns go into the laws, with an array for each statistic in them."""
        statistics: dict[Node, str] = {}
        is_read = if_empty is not None and isinstance(if_empty.goal, Estimate)

        def split(part: Node) -> Node:
            if not mentions(part, shared):
                if not names(part):
                    return part
                name = statistics.setdefault(
                    part, self.arrays.fresh(f"{'uvw'[len(statistics) % 3]}{len(statistics) // 3 or ''}")
                )
                self.meanings[element(name, *group.letters)] = group.lifted(part)
                return element(name, *group.letters)
            if isinstance(part, Reduction):
                raise unsolved(
                    "The groups share {}, which does not come out of their sums.",
                    Name(names(part)[0] if not shared else shared[0]),
                )
            return group.inputs[part.id][0] if isinstance(part, Name) else part.map(split)

        values = {}
        for coordinate, result in zip(coordinates, ordinary.solution.results, strict=True):
            assert result.formula is not None
            found = split(term_by_term(without_aliases(result.formula), shared))
            values[_base(coordinate)] = call("sqrt", found) if isinstance(coordinate, Pow) else found
        arrays = list(statistics.values())
        blanks = if_empty and given_formulas(
            group, [of_no_rows(group, each) if is_read else ZERO for each in statistics]
        )
        self.arrays.stages.append(self.deviations.stage(group, arrays, given_formulas(group, list(statistics)), blanks))
        laws = [law.map(lambda formula: with_meanings(formula, values)) for law in self.laws]
        self.laws = [self.deviations.restated(law, arrays) if {*law.arguments} & {*arrays} else law for law in laws]
        self.waiting.append((group, coordinates, ordinary, if_empty))

    def _result(self, name: str, target: Node) -> Result:
        subject, target, conditions = (
            call("hat", target),
            getattr(target, "meaning", target),
            tuple(dict.fromkeys(self.conditions)),
        )
        is_own = any(_is_renamed(target, self._coordinate(each)) for each in self.unknowns)
        if self.goal.method == "MAP" and not is_own and any(map(self.model.law_of, names(target))):
            raise SymbayesError(f"A MAP is not invariant, so it gives no estimate of {plain(target)}. Add by MLE.")
        formula = self._in_data(target)
        for failure in (self.failures[each] for each in names(without_aliases(formula)) if each in self.failures):
            if failure.status == Status.NOT_UNIQUE and not is_own:
                reason = say("{} is not unique, and symbayes cannot tell whether {} is.", failure.subject, subject)
                return Result(name, Status.UNSOLVED, subject, reason=reason)
            if failure.status in NO_ESTIMATE and not mentions(target, self.failures):
                reason = say("It follows from {}. {}", failure.subject, failure.reason)
                return Result(name, failure.status, subject, None, conditions, reason)
        for failure in (self.failures[each] for each in names(target) if each in self.failures):
            statement = failure.statement if target in map(self._coordinate, self.unknowns) else None
            return Result(name, failure.status, subject, None, conditions, failure.reason, statement)
        if mentions(formula, self.failures):
            shown = substitute(
                getattr(formula, "meaning", formula), {Name(n): call("hat", Name(n)) for n in self.failures}
            )
            reason = say("It follows from the estimates that a numeric search finds.")
            return Result(name, Status.IMPLICIT, subject, None, conditions, reason, equal(subject, shown))
        while isinstance(formula, Alias):
            formula = formula.meaning
        return Result(name, Status.CLOSED_FORM, subject, formula, conditions)

    def _in_data(self, formula: Node) -> Node:
        """With the estimates put in, and those that they hold in turn."""

        def changed(part: Node) -> Node:
            if isinstance(part, Alias):
                return Alias(part.shown, changed(part.meaning))
            if (
                isinstance(part, Pow)
                and part.exponent == TWO
                and getattr(root := changed(part.base), "name", "") == "sqrt"
            ):
                return next(root.children())
            if isinstance(part, Name | Indexed) and (found := with_meanings(part, self.meanings)) != part:
                return changed(found)
            return part.map(changed)

        return changed(formula)


def level_of(laws: Sequence[PlateLaw], unknowns: Sequence[str], model: PlateModel) -> list[str]:
    """The first unknown, and all that the laws give the same indices. Any other in those laws must have fewer."""
    level = [unknowns[0]] if unknowns[0] in model.axes else [name for name in unknowns if name not in model.axes]
    for name in level:
        for law in (each for each in laws if name in names(*each.formulas)):
            own = _only(law, name)
            for other in (each for each in unknowns if each not in level and each in names(*law.formulas)):
                if not {*keys_of(theirs := _only(law, other))} <= {*keys_of(own)}:
                    raise unsolved(
                        "{} and {} are in one law, so the likelihood does not fall into groups.", own, theirs
                    )
                level += [other] * ({*keys_of(theirs)} == {*keys_of(own)})
    return level


def _only(law: PlateLaw, name: str) -> Node:
    first, *others = elements_of(law, name)
    if others:
        raise unsolved("{} and {} are in one law, so the likelihood does not fall into groups.", first, others[0])
    return first


def add_laws(
    group: OneGroup, laws: Sequence[PlateLaw], level: Sequence[str], own: slice = slice(None)
) -> dict[str, Node]:
    """Gives the group the laws of these unknowns. Returns each unknown's element in the group's letters.

    Where the group is that of several members, `own` picks this one's letters.
    """
    members: dict[str, Node] = {level[0]: element(level[0], *group.letters[own])}
    members |= {name: Name(name) for name in level if not group.letters}
    pending = list(laws)
    while pending:
        law = next(each for each in pending if not members.keys().isdisjoint(names(*each.formulas)))
        known = next(name for name in members if name in names(*law.formulas))
        pairs = dict(zip(keys_of(members[known]), keys_of(elements_of(law, known)[0]), strict=True))
        letters = {key: letter for letter, key in pairs.items()}
        for name in (each for each in level if each in names(*law.formulas)):
            for found in (element(name, *map(letters.get, keys_of(e), keys_of(e))) for e in elements_of(law, name)):
                if members.setdefault(name, found) != found:
                    raise unsolved(
                        "The laws have both {} and {}, so they do not fall into groups.", found, members[name]
                    )
        group.add_law(law, [pairs.get(letter) for letter in group.letters])
        pending.remove(law)
    return members


def unknowns_of(problem: Problem) -> list[str]:
    """What the `estimate` statements name, less the constants in a formula such as mu[k]/c."""
    model = problem.plates
    assert model is not None
    observed = [
        law
        for law in model.laws
        if law.written.name != "Dirichlet" and not any(law.name in each.arguments for each in model.laws)
    ]
    letters = {plate.index for plate in problem.scope.plates}
    barred = {*letters, *model.sizes, *model.labels, *model.hidden, *(law.name for law in observed)}
    parameters = [name for law in model.laws for name in law.arguments if name not in barred]
    found: list[str] = []
    for target in (each for goal in problem.goals if isinstance(goal, Estimate) for each in goal.targets):
        is_bare = isinstance(_base(target), Name | Indexed)
        known = () if is_bare else (*problem.data, *model.constants)
        if not (own := [name for name in names(target) if name in parameters and name not in known]):
            hint = (
                did_you_mean(next(iter(names(target)), ""), parameters)
                or f" Those are {', '.join(dict.fromkeys(parameters)) or 'none'}."
            )
            raise SymbayesError(f"{plain(target)} is not a parameter of the model.{hint}")
        found += own
    for law in (each for each in model.laws if each.name not in (*found, *problem.data) and each.name in parameters):
        children = (each for each in model.laws if law.name in each.arguments)
        if any(
            keys_of(elements_of(child, law.name)[0]) != tuple(Name(s.index) for s in child.spans)[: len(law.spans)]
            or not law.spans
            or law.vector
            for child in children
        ):
            raise SymbayesError(
                f"{plain(law.variable)} has a prior but is left out of estimate, so it is neither known nor estimated. "
                "Add it to estimate, or remove its prior."
            )
    return list(dict.fromkeys(found))


def _base(coordinate: Node) -> Node:
    return coordinate.base if isinstance(coordinate, Pow) else coordinate


def _is_renamed(target: Node, coordinate: Node) -> bool:
    """Whether it is the unknown itself, whatever its indices are."""
    own, theirs = _base(target), _base(coordinate)
    return (
        isinstance(own, Name | Indexed)
        and names(own)[:1] == names(theirs)[:1]
        and target == substitute(coordinate, {theirs: own})
    )
