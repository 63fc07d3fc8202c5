"""What there is to compute for each goal of a solved problem."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeGuard

from symbayes.derivation.result import Result, Search, Solution, Status
from symbayes.errors import SymbayesError
from symbayes.model.cases import factors_above
from symbayes.model.families.densities import on_support
from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.model.problem import Estimate, Find, Goal, Problem
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    OMEGA,
    ONE,
    ZERO,
    Add,
    Alias,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    Logic,
    Mul,
    Name,
    Node,
    Operator,
    Pow,
    Rel,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import has_cases, literal, mentions, names, outermost, substitute, walk

NO_ESTIMATE = (Status.NOT_UNIQUE, Status.NO_MAXIMUM)
COMPUTABLE = (Status.CLOSED_FORM, Status.IMPLICIT, Status.DETERMINED, Status.UNDETERMINED)


@dataclass(frozen=True, slots=True)
class Task:
    """Formulas to compute. With a search they may hold the unknowns, which it finds."""

    outputs: dict[str, Node]
    conditions: tuple[Node, ...] = ()
    search: Search | None = None
    facts: tuple[Node, ...] = ()  # checked on whichever inputs are there
    slopes: bool = False  # each output is to be differentiated in the input of its own name
    strict: bool = False  # even an output that the data cancel to near 0 must keep 9 digits
    thorough: bool = False  # the search is to use every start, and so can say why there is no maximum
    is_likelihood: bool = False  # its like terms are gathered, and its sums are not centred

    @property
    def formulas(self) -> list[Node]:
        search = self.search
        searched = (search.objective, *search.domain, *(each for _, each in search.eliminated)) if search else ()
        return [*self.outputs.values(), *self.conditions, *searched]

    def needs(self, problem: Problem) -> tuple[str, ...]:
        hidden = {s.index for s in problem.scope.samples.values()}
        if search := self.search:
            hidden.update(names(*search.unknowns, *(unknown for unknown, _ in search.eliminated)))
        return tuple(name for name in names(*self.formulas) if name not in hidden)


def is_computable(result: Result) -> bool:
    """An integral with no closed form still has a value, as has a formula that failed only on the problem's data."""
    unfinished = result.status == Status.UNSOLVED or (result.status == Status.UNDEFINED and bool(result.conditions))
    return result.status in COMPUTABLE or (unfinished and result.formula is not None)


def parts_of(result: Result) -> dict[str, Node]:
    """A result's formulas by name: one, an interval's two ends, several statistics, or the cells of a table."""
    if result.law:
        return {result.name: on_support(result.law)}
    if isinstance(result.formula, Group):
        entries = (each for row in result.formula.items for each in (row.items if isinstance(row, Group) else (row,)))
        return {f"{result.name} {k}": item for k, item in enumerate(entries, 1)}
    if isinstance(result.formula, Rel | Logic):
        return {result.name: call("indicator", result.formula)}
    if result.formula is not None:
        return {result.name: result.formula}
    if result.bounds:
        return {f"{result.name} low": result.bounds[0], f"{result.name} high": result.bounds[1]}
    cells = (part for row in (result.table.rows if result.table else ()) for cell in row for part in cell)
    return {plain(cell.meaning): cell.shown for cell in cells if isinstance(cell, Alias) and _is_entry(cell.meaning)}


def _is_entry(meaning: Node) -> bool:
    """Not a row's label, nor the grand total."""
    return isinstance(meaning, Operator) and meaning.args != (OMEGA,)


def task_of(problem: Problem, goal: Goal, solution: Solution) -> Task:
    outputs: dict[str, Node] = {}
    problem = problem.for_goal(goal)
    implicit = not isinstance(goal, Estimate) or any(result.status == Status.IMPLICIT for result in solution.results)
    for place, result in enumerate(solution.results):
        if result.status == Status.IMPLICIT and isinstance(goal, Estimate):
            outputs[result.name] = goal.targets[place]
        elif result.status == Status.IMPLICIT and solution.search and not parts_of(result):
            outputs[result.name] = solution.search.unknowns[0]
        elif is_computable(result) and not result.best:
            outputs |= parts_of(result)
    conditions = dict.fromkeys(condition for result in solution.results for condition in result.conditions)
    facts = tuple(_facts(problem, goal, tuple(outputs.values())))
    return Task(outputs, tuple(conditions), solution.search if implicit else None, facts)


def with_given_statistics(solution: Solution, given: Collection[str]) -> Solution:
    """A formula in T = Σx takes T by its name where that is `given`, and then needs no sample."""

    def by_name(part: Node) -> Node:
        is_given = isinstance(part, Alias) and isinstance(part.shown, Name) and part.shown.id in given
        return part.shown if isinstance(part, Alias) and is_given else part.map(by_name)

    def changed(result: Result) -> Result:
        stated = (result.formula, *result.conditions)
        if not result.law and _short_names(*filter(None, stated)).isdisjoint(given):
            return result
        formula, law = result.formula and by_name(result.formula), result.law and result.law.map(by_name)
        return replace(result, formula=formula, law=law, conditions=tuple(map(by_name, result.conditions)))

    results = tuple(map(changed, solution.results))
    return solution if results == solution.results else replace(solution, results=results)


@lru_cache(maxsize=256)
def _short_names(*formulas: Node) -> frozenset[str]:
    shown = (part.shown for formula in formulas for part in walk(formula) if isinstance(part, Alias))
    return frozenset(each.id for each in shown if isinstance(each, Name))


def refuse_shifts(problem: Problem) -> None:
    """The data of `y[i] ~ Normal(a*y[i - 1], 1)` start where i does, so the first term has no y[i - 1]."""
    laws = problem.model.observations if problem.model else ()
    indices = {span.index for span in problem.scope.samples.values()}
    for part in (part for law in laws for argument in law.parameters.values() for part in walk(argument)):
        if isinstance(part, Indexed) and isinstance(part.index, Add) and mentions(part.index, indices):
            raise SymbayesError(
                f"{plain(part)} reaches past the end of the data. Give the shifted values a name of their own, "
                f"such as lag[i], and a column beside {part.base}."
            )


def _facts(problem: Problem, goal: Goal, formulas: tuple[Node, ...]) -> Iterator[Node]:
    model = problem.model
    if model is None:
        yield from (fact for law in problem.laws for fact in law.ranges)
        yield from (each for fact in problem.facts for each in _on_constants(fact))
        return
    yield from model.givens()
    yield from nonzero_factors(model)
    yield from (fact for law in model.observations for fact in _possible_counts(law, model.unknown_names))
    if isinstance(goal, Estimate):
        return
    used = names(*formulas)
    # A formula with cases says by itself what it is outside the support.
    by_cases = any(map(has_cases, formulas))
    asked = goal.asked if isinstance(goal, Find) else None
    for fact in model.domain(with_prior=isinstance(asked, Call) and asked.name in ("Prior", "Posterior")):
        if set(names(fact)) & set(model.unknown_names) <= set(used) and not (
            by_cases and fact in model.supports + model.prior_supports
        ):
            yield fact
    for name in model.observed:
        if f"{name}_new" in used and not by_cases:
            span = problem.scope.samples.get(name)
            new: dict[Node, Node] = {Indexed(name, Name(span.index)) if span else Name(name): Name(f"{name}_new")}
            yield from (substitute(fact, new) for fact in model.givens() if mentions(fact, (name,)))


def column_domains(model: Model, formulas: Collection[Node]) -> list[Node]:
    """What the logarithms, roots and quotients in a law's parameters ask of a column, where the formulas keep them."""

    def within(*roots: Node) -> Iterator[Node]:
        for root in roots:
            match root:
                case Call("log" | "sqrt" as name, (Indexed() as cell,)):
                    yield relation(cell, ">" if name == "log" else ">=", 0)
                case Div(_, Indexed() as cell):
                    yield relation(cell, "!=", 0)
            if not isinstance(root, Choice):  # whose condition may guard them
                yield from within(*((root.meaning,) if isinstance(root, Alias) else root.children()))

    stated = within(*(each for law in model.observations for each in law.parameters.values()))
    return [fact for fact in stated if fact in within(*formulas)]


def nonzero_factors(model: Model) -> Iterator[Node]:
    """No v makes `v/w[i] > 0` or `v*w[i] > 0` where w[i] is 0, though a formula may not notice."""

    def within(part: Node) -> Iterator[Node]:
        match part:
            case Mul() | Div() | Call("sqrt"):
                yield from (each for child in part.children() for each in within(child))
            case Pow(base, exponent) if literal(exponent):
                yield from within(base)
            case _ if any(outermost(part, (Indexed,))) and not mentions(part, model.unknown_names):
                yield relation(part, "!=", 0)

    for fact in model.implied:
        match fact:
            case Rel((Mul() | Div() as product, zero), (">",)) if zero == ZERO:
                yield from within(product)


def _possible_counts(law: Law, unknowns: Collection[str]) -> Iterator[Node]:
    """Events with no exposure cannot happen whatever the unknowns are, though a formula may not notice."""
    is_counted = law.discrete and law.span and law.density and not law.clauses
    for part in factors_above(law.density) if is_counted and law.density else ():
        if isinstance(part, Pow) and part.exponent == law.variable:
            for factor in factors_above(part.base):
                if isinstance(factor, Indexed) and not mentions(factor, (*unknowns, *law.names)):
                    yield exposed(factor, law.variable)


def exposed(factor: Node, count: Node) -> Node:
    return Logic("or", (relation(factor, "!=", 0), equal(count, 0)))


def _on_constants(fact: Node) -> Iterator[Node]:
    """What a fact of a probability problem asks of its symbols: `P(A) = p` needs 0 <= p <= 1."""
    operators = [part for part in walk(fact) if isinstance(part, Operator)]
    match fact:
        case Rel((Operator("P"), value), ("=",)) if len(operators) == 1:
            yield from (relation(value, ">=", ZERO), relation(value, "<=", ONE))
        case _ if not operators:
            yield fact


def missing(problem: Problem, task: Task, solution: Solution, values: Collection[str]) -> list[str]:
    """The names that a task needs and that have no value. A size is not named when its sample is."""
    needed = task.needs(problem)
    if problem.model and any(result.status in NO_ESTIMATE for result in solution.results):
        needed += problem.model.observed
    absent = [name for name in dict.fromkeys(needed) if name not in values]
    sizes = names(*(problem.scope.samples[name] for name in absent if name in problem.scope.samples))
    return [name for name in absent if name not in sizes]


def is_hat(root: Node) -> TypeGuard[Alias]:
    """Whether it is another estimate, which the derivation shows by name."""
    return isinstance(root, Alias) and isinstance(root.shown, Call) and root.shown.name == "hat"


def with_hats(root: Node, own: bool = False) -> Node:
    """With the other estimates by name, as the derivation shows them."""
    if is_hat(root) and not own:
        return next(root.shown.children())
    return root.meaning.map(with_hats) if isinstance(root, Alias) else root.map(with_hats)
