"""One row of a sample as a probability problem of its own, which the calculus can answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from symbayes.algebra.signs import Facts, follows
from symbayes.derivation.result import Result, Status
from symbayes.inference import answering
from symbayes.model.contents import Contents
from symbayes.model.families.law import Law
from symbayes.model.letters import unused
from symbayes.model.problem import Find, Problem
from symbayes.model.statements import Statement
from symbayes.model.views import view_of
from symbayes.syntax.relations import closed, elementary, mirrored
from symbayes.syntax.tree import (
    INFINITY,
    Call,
    Choice,
    Indexed,
    IndexRange,
    Name,
    Node,
    Reduction,
    Rel,
    call,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import has_operator, literal, mentions, names, outermost, substitute


class Row:
    """The variables of the `laws` are random, under the new names in `random`. The row's other data are constants."""

    def __init__(self, problem: Problem, laws: Sequence[Law], facts: Iterable[Node]) -> None:
        self.problem, self.taken = problem, {*problem.order, *problem.contents.indices_and_sizes}
        self.random: dict[Node, Node] = {each: self.fresh("U") for law in laws for each in law.variables}
        self.cells: dict[Node, Node] = {}
        self.laws = [self._drawn(law) for law in laws]
        ranges = (each for law in self.laws for each in law.ranges if not mentions(each, names(*self.random.values())))
        stated = (each for each in facts if not any(outermost(each)) and not _is_listing(each))
        self.facts = [*map(self.plain, stated), *ranges]

    def fresh(self, wanted: str) -> Name:
        self.taken.add(name := unused([wanted], self.taken))
        return Name(name)

    def plain(self, formula: Node) -> Node:
        """With a name for each element, and for each choice that the data make."""
        is_chosen = isinstance(formula, Choice) and not mentions(formula, names(*self.random.values()))
        if isinstance(formula, Indexed | Reduction) or (is_chosen and mentions(formula, self.problem.scope.samples)):
            if formula not in self.cells:
                self.cells[formula] = self.fresh("c")
            return self.cells[formula]
        return formula.map(self.plain)

    def drawn(self, formula: Node) -> Node:
        """With the random variables for the laws' own."""
        return substitute(formula, self.random)

    def _drawn(self, law: Law) -> Law:
        changed = replace(law, clauses=()).map(lambda part: self.plain(self.drawn(part)))
        return replace(changed, variables=tuple(map(self.drawn, law.variables)), span=None)

    def back(self, formula: Node) -> Node:
        return substitute(formula, {name: part for part, name in (*self.cells.items(), *self.random.items())})

    def find(self, asked: Node) -> Result | None:
        """The answer, still in the row's own names, if it has a closed form that holds throughout the model."""
        asked, problem = self.plain(asked), self.problem
        contents = Contents(problem.text, None, replace(problem.scope, samples={}), (), problem.contents.folder)
        contents.laws, contents.facts = list(self.laws), list(dict.fromkeys(self.facts))
        used = names(*(law.written for law in self.laws), *self.facts, asked, *self.random.values())
        contents.order = dict.fromkeys(used)
        contents.constants = {*used} - {*names(*self.random.values())}
        view = view_of(contents, [Statement("find", 0, (asked,), typed="row")])
        goal = view.goals[-1]
        assert isinstance(goal, Find)
        (result,) = answering.answer(view, goal).results
        is_general = all(self._holds_inside(each) for each in result.conditions)
        return result if result.status == Status.DETERMINED and is_general else None

    def _holds_inside(self, condition: Node) -> bool:
        """A chance is continuous in the parameters, so its formula may need a > 0 where the model has a >= 0."""
        facts = Facts.of(self.facts)
        is_whole = any(call("integer", Name(name)) in self.facts for name in names(condition))
        return follows(condition if is_whole else closed(condition), facts)

    def total(self, body: Node, law: Law, conditions: Iterable[Node]) -> Node:
        """The sum or integral of `body` over the values of the law's variable that meet the conditions."""
        variable, conditions = law.variable, list(conditions)
        own = law.names[:1] if law.span and law.names[0] in self.problem.hidden else ()  # z, for z[i]
        point = Name(own[0] if own else unused(["u", "v", "s"], self.taken))
        if values := law.listed(variable):
            gates = (call("indicator", each) for each in conditions if each not in law.support)
            term = multiply((body, *gates))
            return sum(
                (substitute(term, {variable: value}) for value in values[1:]), substitute(term, {variable: values[0]})
            )
        ends: dict[str, list[Node]] = {"<": [], ">": []}
        for condition in conditions:
            if bound := as_bound(condition, variable):
                is_whole = not law.discrete or (literal(bound.terms[1]) or 0) % 1 == 0
                rounded = call("floor" if "<" in bound.ops[0] else "ceil", bound.terms[1])
                ends[bound.ops[0][0]].append(
                    bound.terms[1] if is_whole and self._is_whole(bound.terms[1], law) else rounded
                )
            else:
                body = body * call("indicator", condition)
        low, high = (
            Call(pick, tuple(found)) if found[1:] else found[0] if found else last
            for pick, found, last in (("max", ends[">"], -INFINITY), ("min", ends["<"], INFINITY))
        )
        span = IndexRange(point.id, low, high)
        return Reduction("sum" if law.discrete else "integral", substitute(body, {variable: point}), span)

    def _is_whole(self, end: Node, law: Law) -> bool:
        return not law.discrete or follows(call("integer", self.plain(end)), Facts.of(self.facts))


def facts_of(problem: Problem) -> list[Node]:
    """What is known of the constants and the data."""
    if problem.model:
        return list(problem.model.facts(with_prior=False))
    stated = (*map(problem.defined, problem.facts), *(each for law in problem.symbols.laws for each in law.ranges))
    return [each for each in stated if not has_operator(each)]


def _is_listing(fact: Node) -> bool:
    return isinstance(fact, Rel) and fact.ops == ("in",)


def as_bound(condition: Node, variable: Node) -> Rel | None:
    """The condition with the variable alone on the left, if it is a plain bound on it."""
    if isinstance(condition, Rel) and condition.ops in (("<",), ("<=",), (">",), (">=",)):
        for each in (condition, mirrored(condition)):
            if each.terms[0] == variable and not mentions(each.terms[1], names(variable)[:1]):
                return each
    return None


def inclusive(condition: Node, law: Law, facts: Facts) -> Iterator[Node]:
    """The parts of a condition on the law's variable, with bounds that include their ends: a count > 0 is >= 1."""
    for part in elementary(condition):
        bound = as_bound(part, law.variable)
        if bound is None or (law.discrete and not law.wholeness):
            yield part
        elif not law.discrete or "=" in bound.ops[0]:
            yield bound
        else:
            (op,), end = bound.ops, bound.terms[1]
            step, number = 1 if op == ">" else -1, literal(end)
            if number is not None:
                nearest = node(step * (step * number // 1 + 1))
            else:
                is_whole = follows(call("integer", end), facts)
                nearest = (end if is_whole else call("floor" if op == ">" else "ceil", end)) + step
            yield closed(relation(law.variable, op, nearest))
