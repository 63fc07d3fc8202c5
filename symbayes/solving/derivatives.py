"""`find diff(f, x)`: the rules, a level at a time, and then the shortest form of what they give."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Aggregate, Expr, moves, opaque, to_sympy
from symbayes.algebra.derivative_rules import applied, has_derivative, sigmoid_of, tidied, with_sigmoids
from symbayes.algebra.derivatives import NotSmooth
from symbayes.algebra.signs import Fact, Facts, essential, holds
from symbayes.algebra.sums import upright
from symbayes.algebra.textbook import relation_of, sums_last, tidy
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.model.premises import Kind
from symbayes.model.problem import Find, Problem
from symbayes.syntax.chances import negated
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Choice, Derivative, Div, Logic, Node, Rel, equal
from symbayes.syntax.walk import has_operator, names, rewrite, walk, without_aliases

_HEEDED = frozenset({Kind.LAW, Kind.LIKELIHOOD, Kind.CONSTRAINT, Kind.DATA})
_WORTH_FACTORING = 400  # nodes
_TIDINESS = 2  # nodes that a formula may grow by, for the sake of the usual order


def differentiate(problem: Problem, goal: Find) -> Solution:
    work, heading = _Working(problem), say("Find {}", goal.asked)
    try:
        formula = work.without_derivatives(with_sigmoids(problem.defined(goal.asked)))
    except NotSmooth:
        reason = say("symbayes has no rule for this derivative.")
        return Solution(
            heading, (Result(goal.name, Status.UNSOLVED, goal.asked, reason=reason),), (Step(reason),), heeded=_HEEDED
        )
    conditions, asked = tuple(work.needs), with_sigmoids(goal.asked)
    written = partial(rewrite, change=_ordinary) if len(names(problem.defined(asked))) == 1 else lambda same: same
    headline = None if written(asked) == goal.asked else equal(written(asked), formula)
    steps = (step.map(written) for step in work.steps)
    result = Result(goal.name, Status.DETERMINED, goal.asked, formula, conditions, statement=headline)
    return Solution(say("Find {}", asked), (result,), under(conditions, steps), heeded=_HEEDED)


def _ordinary(part: Node) -> Node:
    return replace(part, is_ordinary=True) if isinstance(part, Derivative) else part


class _Working:
    def __init__(self, problem: Problem) -> None:
        stated = (fact for fact in map(problem.defined, problem.facts) if not has_operator(fact))
        self.facts, self.order = Facts.of(stated, problem.scope.samples.values()), problem.order
        self.steps: list[Step] = []
        self.needs: dict[Node, None] = {}
        self.found: dict[Node, Node] = {}

    def without_derivatives(self, asked: Node) -> Node:
        if isinstance(asked, Derivative) and asked.order == 1 and sigmoid_of(asked.of) == asked.variable:
            return self.of_sigmoid(asked)
        filled = self.inside_out(asked)
        if isinstance(asked, Derivative) or filled == asked:
            return filled
        formula = self.shortest(filled)
        self.steps.append(Step(say("Put the parts together."), equal(asked, *dict.fromkeys((filled, formula)))))
        return formula

    def of_sigmoid(self, asked: Derivative) -> Node:
        """Its rule is derived where it is the question."""
        found = self.by_rules(Derivative(without_aliases(asked.of), asked.variable))
        formula = applied(asked.of, asked.variable).formula
        self.steps.append(
            Step(say("Write that in terms of {}.", equal(asked.of, without_aliases(asked.of))), equal(found, formula))
        )
        return formula

    def inside_out(self, part: Node) -> Node:
        if not isinstance(part, Derivative):
            return part.map(self.inside_out) if has_derivative(part) else part
        if part not in self.found:
            inner = Derivative(part.of, part.variable, part.order - 1) if part.order > 1 else part.of
            first = Derivative(self.inside_out(inner), part.variable)
            if has_derivative(inner):
                self.steps.append(
                    Step(say("Differentiate once more, with respect to {}.", part.variable), equal(part, first))
                )
            self.found[part] = self.by_rules(first)
        return self.found[part]

    def by_rules(self, formula: Node) -> Node:
        """Each step applies a rule to every derivative that is left."""
        while waiting := [part for part in dict.fromkeys(walk(formula)) if isinstance(part, Derivative)]:
            rules = {part: applied(part.of, part.variable) for part in waiting}
            chosen: dict[Node, Node] = {part: each.formula for part, each in rules.items()}
            for part, escapes in _in_cases(formula, ()):
                for need in filter(None, map(self.unless_sure, rules[part].needs)):
                    self.needs[Logic("or", (need, *escapes)) if escapes else need] = None
            before, formula = formula, _with_parts(formula, chosen)
            reason = ". ".join(dict.fromkeys(each.rule for each in rules.values()))
            self.steps.append(Step(say("{}.", reason), equal(before, formula)))
        if (short := self.shortest(formula)) != formula:
            self.steps.append(Step(say("Simplify."), equal(formula, short)))
        return short

    def converted(self, root: Node) -> tuple[dict[Node, Expr], Facts]:
        """Each sigmoid as one symbol between 0 and 1."""
        atoms = {part: opaque(part) for part in walk(root) if sigmoid_of(part)}
        return atoms, self.facts.plus(Fact(side, ">") for each in atoms.values() for side in (each, 1 - each))

    def shortest(self, formula: Node) -> Node:
        if isinstance(formula, Choice):
            return Choice(self.shortest(formula.then), formula.condition, self.shortest(formula.otherwise))
        if sum(1 for _ in walk(formula)) > _WORTH_FACTORING:
            return formula
        atoms, facts = self.converted(formula)
        atoms |= {part: opaque(self.shortest(part)) for part in walk(formula) if isinstance(part, Choice)}
        expr = to_sympy(formula, atoms)
        expr = expr.xreplace({each: self.with_constants_out(each, facts) for each in expr.atoms(Aggregate)})
        forms = [*map(self.shown, _forms(expr, facts))]
        if not _divides(formula):  # n x^n/x has no value at 0
            forms = [each for each in forms if not _divides(each)]
        best = min(forms, key=_length, default=formula)
        return best if _length(best) <= _length(formula) + _TIDINESS else formula

    def with_constants_out(self, total: Aggregate, facts: Facts) -> Expr:
        if total.op not in ("sum", "mean"):
            return total
        body = min(_forms(total.body, facts), key=lambda each: _length(self.shown(each)))
        pieces = [piece for part in sympy.Mul.make_args(body) for piece in upright(part)]
        moving = [each for each in pieces if moves(each, total.index)]
        whole = total.of(sympy.Mul(*moving)) if moving else total.size if total.op == "sum" else 1
        return sympy.Mul(*(each for each in pieces if each not in moving), whole)

    def shown(self, expr: Expr) -> Node:
        return sums_last(from_sympy(expr, self.order))

    def unless_sure(self, need: Node) -> Node | None:
        """In its plainest form, or None if it follows from what is assumed."""
        assert isinstance(need, Rel)
        atoms, facts = self.converted(need)
        fact = Fact(essential(to_sympy(need.terms[0] - need.terms[1], atoms), facts), need.ops[0])
        return None if holds(fact, facts) else relation_of(fact, facts, self.order)


def _in_cases(root: Node, escapes: tuple[Node, ...]) -> Iterator[tuple[Derivative, tuple[Node, ...]]]:
    """Each derivative that is left, with the conditions under which it is not used."""
    match root:
        case Derivative():
            yield root, escapes
        case Choice(then, test, otherwise):
            yield from _in_cases(then, (*escapes, negated(test)))
            yield from _in_cases(otherwise, (*escapes, test))
        case _:
            yield from (each for child in root.children() for each in _in_cases(child, escapes))


def _divides(formula: Node) -> bool:
    """Whether a name stands in a denominator, other than a sigmoid's."""
    is_fraction = isinstance(formula, Div) and bool(names(formula.bottom))
    return not sigmoid_of(formula) and (is_fraction or any(map(_divides, formula.children())))


def _with_parts(root: Node, parts: dict[Node, Node]) -> Node:
    if root in parts or not has_derivative(root):
        return parts.get(root, root)
    return tidied(root.map(lambda child: _with_parts(child, parts)))


def _forms(expr: Expr, facts: Facts) -> Iterator[Expr]:
    yield tidy(expr, facts, keep=False)
    yield sympy.powsimp(expr)
    yield sympy.Add(*(sympy.powsimp(tidy(term, facts)) for term in sympy.Add.make_args(expr)))
    yield sympy.expand_mul(expr)


def _length(formula: Node) -> int:
    """As it is read, with a sigmoid by its name."""
    inner = sigmoid_of(formula)
    return 2 + _length(inner) if inner else 1 + isinstance(formula, Call) + sum(map(_length, formula.children()))
