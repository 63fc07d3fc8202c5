"""The laws of statistics of normal arrays, such as the sums of squares and the F of an analysis of variance."""

from collections.abc import Iterable
from dataclasses import replace

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.array_formulas import tidiest
from symbayes.algebra.array_polynomials import at_indices, slope_in_element, with_members
from symbayes.algebra.arrays import ArrayFacts
from symbayes.algebra.factoring import factored
from symbayes.algebra.nested_sums import NestedSums
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.distributions.quadratic_forms import NormalForms
from symbayes.model.families.construction import build_law, variance_of
from symbayes.model.letters import unused
from symbayes.model.plates import plate_problem
from symbayes.model.plates.indices import put
from symbayes.model.plates.model import PlateLaw, elements_in
from symbayes.model.premises import Kind
from symbayes.model.problem import Find, Problem
from symbayes.model.statements import Statement
from symbayes.solving.dispatch import unsolved_goal
from symbayes.solving.plates.estimators import with_ancestors
from symbayes.solving.plates.moments import Averager
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ZERO,
    Call,
    Indexed,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    has_law,
    multiply,
    relation,
)
from symbayes.syntax.walk import mentions, names, rewrite, without_aliases

_HEEDED = frozenset({Kind.LAW, Kind.CONSTRAINT, Kind.DATA})


def find_law(problem: Problem, goal: Find) -> Solution:
    assert isinstance(goal.asked, Operator)
    forms = ArrayForms(Averager(problem, goal), goal.asked)
    law, conditions = forms.law(forms.formulas[0]), forms.conditions()
    shown = forms.averager.shown(goal.asked)
    result = Result(goal.name, Status.DETERMINED, shown, law, conditions, statement=relation(shown, "~", law))
    return Solution(say("{}", shown), (result,), under(conditions, forms.all_steps))


def as_arrays(problem: Problem, goal: Find) -> Solution:
    """The same for a problem about plain normal samples, whose statistic may mix them, as the paired t does."""
    laws = (Statement("law", 0, (law.subject, law.written), span=law.span) for law in problem.symbols.laws)
    facts = (Statement("fact", 0, (problem.defined(fact),)) for fact in problem.facts)
    asked = Statement("find", 0, (problem.defined(goal.asked),), typed=goal.name)
    arrays = plate_problem(problem.text, None, [*laws, *facts, asked])
    (own,) = arrays.goals
    assert isinstance(own, Find) and isinstance(goal.asked, Operator)
    try:
        found = find_law(arrays, own)
    except NoAnswer as failure:
        return unsolved_goal(goal, failure.reason, failure.status)
    (result,) = found.results
    assert isinstance(result.formula, Call)
    law = build_law(result.formula, (Name(unused("tuv", problem.order)),))
    result = replace(result, subject=goal.asked, statement=has_law(goal.asked.args[0], (), law.written), law=law)
    return replace(found, heading=say("{}", goal.asked), results=(result,), heeded=_HEEDED)


class ArrayForms(NormalForms):
    """For the `formulas` that an operator is about, with their estimators put in."""

    def __init__(self, averager: Averager, asked: Operator) -> None:
        if asked.given:
            raise unsolved("Beside indices, the law of a statistic takes nothing after a bar.")
        self.averager, self.model = averager, averager.model
        averager.require_laws(asked, {})
        self.formulas = [averager.worked_out(averager.shown(each)) for each in asked.args]
        held = averager.estimators.held
        wanted = with_ancestors({*names(*self.formulas)} - held, self.model, held) - held
        self.laws = {law.name: law for law in self.model.laws if law.name in wanted}
        super().__init__(self.laws)
        for law in self.laws.values():
            if law.written.name != "Normal" or mentions(self._moments(law)[1], self.laws):
                raise unsolved(
                    "Beside indices, the law of a statistic needs normal variables, and {} is not.", law.variable
                )
            self.mean(law.variable)  # which declines a chain, and a fact that cuts the law down
        self.sums = NestedSums(self.model, *self.formulas)

    @property
    def all_steps(self) -> list[Step]:
        return [*self.averager.steps, *self.steps]

    def conditions(self) -> tuple[Node, ...]:
        self.averager.require(self.needs, self.sums, self.formulas)
        return self.averager.conditions()

    def _moments(self, law: PlateLaw) -> tuple[Node, Node]:
        own = build_law(law.written, (law.variable,))
        return own.parameters["mu"], variance_of(own)

    def _member(self, part: Node) -> PlateLaw | None:
        return self.laws.get(names(part)[0]) if isinstance(part, Name | Indexed) else None

    def in_deviations(self, formula: Node) -> Node:
        def shifted(part: Node) -> Node:
            if not (law := self._member(part)):
                return part
            return part + self.in_deviations(at_indices(self._moments(law)[0], law.variable, part))

        return rewrite(without_aliases(formula), shifted)

    def at_means(self, formula: Node) -> Node:
        return rewrite(self.in_deviations(formula), lambda part: ZERO if self._member(part) else part)

    def coupling(self, first: Node, second: Node) -> Node:
        terms = []
        for law in self.laws.values():
            letters: dict[str, Node] = {span.index: Name(f"{span.index}?") for span in law.spans}
            slopes = (slope_in_element(each, put(law.variable, letters)) for each in (first, second))
            term = multiply((put(self._moments(law)[1], letters), *slopes))
            for span in reversed(law.spans):
                own = type(span)(f"{span.index}?", put(span.low, letters), put(span.high, letters))
                term = Reduction("sum", term, own)
            terms.append(term)
        return add(terms)

    def mean(self, formula: Node) -> Node:
        known = len(self.averager.steps)
        found = self.averager.worked_out(Operator("E", (formula,)))
        del self.averager.steps[known:]
        return found

    def tidy(self, formula: Node) -> Node:
        form = self.sums.form(from_sympy(factored(self.sums.form(self._as_stated(formula)))))
        return self.averager.shown(tidiest(form, self.sums, self.averager.problem.order))

    def is_zero(self, formula: Node) -> bool:
        return self.sums.is_zero(self._as_stated(formula))

    def follows(self, claim: Node) -> bool:
        facts = (*self.model.facts, *map(without_aliases, self.needs))
        return ArrayFacts(replace(self.model, facts=facts)).follows(without_aliases(claim))

    def _as_stated(self, formula: Node) -> Node:
        """With a hypothesis such as `a[k] = 0`, which holds for every k, put in."""
        return with_members(formula, dict(self._hypotheses()))

    def _hypotheses(self) -> Iterable[tuple[Node, Node]]:
        for fact in self.model.facts:
            match fact:
                case Rel((Indexed() as member, value), ("=",)) if not any(elements_in(value)):
                    letters = tuple(Name(span.index) for span in self.model.free_ranges(fact))
                    others = (each for each in self.model.facts if not any(elements_in(each)))
                    if member.indices == letters and not any(mentions(each, names(*letters)) for each in others):
                        yield member, value
