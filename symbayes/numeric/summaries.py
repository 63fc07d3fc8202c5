"""Data that are given as statistics, such as `mean(x) = 5.2`, put into formulas in place of the sample."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, names_in, symbol, to_sympy
from symbayes.algebra.equality import canonical_in_sums
from symbayes.algebra.factoring import factored
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Facts, facts_in, sign
from symbayes.algebra.sums import joined, normal_form, outside_sums, statistics_in
from symbayes.derivation.result import Result, Solution
from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem
from symbayes.numeric.exact import Exact
from symbayes.numeric.refusals import demand
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import Add, Alias, Call, Choice, Indexed, Name, Node, Reduction, Rel, call, node, relation
from symbayes.syntax.walk import has_numeric_part, mentions, names, outermost, substitute, walk, without_aliases

_ROUNDING = Fraction(1, 1000)  # by which two summaries that say the same may differ


class Summaries:
    """Those of a problem, for the samples that are not among the `given` names."""

    def __init__(self, problem: Problem, given: Collection[str]) -> None:
        self.problem = problem
        absent = problem.scope.samples.keys() - given
        self.stated = {each: number for each, number in problem.summaries.items() if mentions(each, absent)}
        self.samples = absent.intersection(names(*self.stated))

    @cached_property
    def facts(self) -> Facts:
        model = self.problem.model
        return Facts.of(model.facts(with_prior=False) if model else (), self.problem.scope.samples.values())

    @cached_property
    def _solved(self) -> dict[Expr, Expr]:
        """Each summary gives the most complicated of the plain sums that it is made of."""
        found: dict[Expr, Expr] = {}
        sides = {each: canonical_in_sums(to_sympy(each), self.facts) for each in self.stated}
        for statistic, expr in sorted(sides.items(), key=lambda pair: sympy.count_ops(pair[1])):
            number, held = to_sympy(node(self.stated[statistic])), sympy.Dummy(real=True)
            expr = outside_sums(expr, found)
            for atom in sorted(self._open(expr), key=lambda each: (sympy.count_ops(each), str(each)), reverse=True):
                if len(root := roots(outside_sums(expr, {atom: held}), number, held, self.facts) or []) == 1:
                    found = {**{each: outside_sums(v, {atom: root[0]}) for each, v in found.items()}, atom: root[0]}
                    break
            else:
                if self._open(expr):
                    raise SymbayesError(f"symbayes cannot use {plain(statistic)} as data. Give sums, means or sd.")
        return found

    def _open(self, expr: Expr) -> list[Expr]:
        return [each for each in statistics_in(expr) if names_in(each) & self.samples]

    def put_in(self, formula: Node) -> Node:
        """Each statistic that follows from the summaries becomes its value, and is still shown as it was."""
        if not mentions(formula, self.samples):
            return formula
        match formula:  # the branch that is not taken may be no formula at all, as with Beta(0, n)
            case Choice(then, test, otherwise) if (truth := is_plainly(without_aliases(self.put_in(test)))) is not None:
                return self.put_in(then if truth else otherwise)
        inner = formula if isinstance(formula, Reduction) and self._is_statistic(formula) else formula.map(self.put_in)
        if isinstance(inner, Reduction | Add) and mentions(inner, self.samples) and not _holds_more(inner):
            value = factored(outside_sums(canonical_in_sums(to_sympy(formula), self.facts), self._solved))
            if not names_in(value) & self.samples:
                return Alias(formula, from_sympy(value, self.problem.order))
        return inner

    def _is_statistic(self, part: Reduction) -> bool:
        return any(isinstance(each, Indexed) and mentions(each.index, (part.span.index,)) for each in walk(part.body))

    def kernel(self, likelihood: Node, unknowns: Collection[str]) -> Node:
        """Less its factors in the summarised data alone, such as Π x!, which the summaries need not give."""
        if not self.samples:
            return likelihood
        symbols = frozenset(map(symbol, unknowns))
        form = normal_form(log_of(to_sympy(likelihood), self.facts), symbols, self.facts)
        if names_in(form.get(sympy.S.One, sympy.S.Zero)) & self.samples:
            del form[sympy.S.One]
        return call("exp", from_sympy(joined(form), self.problem.order))

    def for_all(self, bound: Node) -> Node:
        """A bound on each observation, as one on the extreme that meets it first."""
        for name in self.samples.intersection(names(bound)):
            span = self.problem.scope.samples[name]
            x = Indexed(name, Name(span.index))
            for fact in facts_in(bound):
                if way := sign(slope_of(fact.expr, to_sympy(x)) or sympy.S.Zero, self.facts).side:
                    return substitute(bound, {x: Reduction("min" if way > 0 else "max", x, span)})
        return bound

    def lacking(self, *formulas: Node) -> str:
        """What the summaries leave open in formulas that they have been put into. Empty if nothing."""
        parts = (part for each in formulas for part in self._statistics(without_aliases(each)))
        if not (left := list(dict.fromkeys(map(plain, parts)))):
            return ""
        sample = min(self.samples.intersection(names(*formulas)))
        return f"The summaries do not give {' or '.join(left)}. Add it to the data, or give the sample {sample} itself."

    def _statistics(self, formula: Node) -> Iterator[Node]:
        for part in (each for each in outermost(formula, (Reduction, Indexed)) if mentions(each, self.samples)):
            is_whole = not isinstance(part, Reduction) or self._is_statistic(part)
            yield from [part] if is_whole else (each for child in part.children() for each in self._statistics(child))

    def in_solution(self, solution: Solution) -> Solution:
        """A condition that they do not settle is left unchecked, as one on each single observation is."""
        if not self.samples:
            return solution

        def settled(statements: tuple[Node, ...]) -> tuple[Node, ...]:
            return tuple(each for each in map(self.put_in, statements) if not mentions(each, self.samples))

        def changed(result: Result) -> Result:
            formula, law = result.formula and self.put_in(result.formula), result.law and result.law.map(self.put_in)
            bounds = result.bounds and (self.put_in(result.bounds[0]), self.put_in(result.bounds[1]))
            statement = result.statement and self.put_in(result.statement)
            conditions = settled(result.conditions)
            return replace(result, formula=formula, law=law, bounds=bounds, statement=statement, conditions=conditions)

        if search := solution.search:
            eliminated = tuple((unknown, self.put_in(each)) for unknown, each in search.eliminated)
            objective, domain = self.put_in(search.objective), tuple(map(self.put_in, search.domain))
            search = replace(search, objective=objective, domain=domain, eliminated=eliminated)
        return replace(solution, results=tuple(map(changed, solution.results)), search=search)

    def check(self, values: Mapping[str, object]) -> None:
        """Refuses summaries that no sample of the model's has."""
        exact = Exact(self.problem, values) if self.samples else None
        for fact, words in self._needs() if exact else ():
            there = without_aliases(self.put_in(fact))
            if exact and values.keys() >= set(names(there)) and exact.failure(there):
                raise SymbayesError(f"No sample has these summaries: {words or f'they need {demand(fact)}'}.")

    def _needs(self) -> Iterator[tuple[Node, str]]:
        for statistic, number in self.stated.items():
            if getattr(statistic, "name", "") == "sqrt" or sign(to_sympy(statistic), self.facts).nonnegative:
                yield relation(node(number), ">=", 0), f"{plain(statistic)} cannot be negative"
            gap = call("abs", statistic - node(number))
            yield relation(gap, "<=", node(abs(number) * _ROUNDING)), "they contradict each other"
        for atom in self._solved:
            if way := sign(atom, self.facts).side:
                yield relation(from_sympy(atom), ">=" if way > 0 else "<=", 0), ""
        for name in sorted(self.samples):
            span = self.problem.scope.samples[name]
            x = Indexed(name, Name(span.index))
            total, mean, least, most = (Reduction(op, x, span) for op in ("sum", "mean", "min", "max"))
            yield relation(Reduction("sum", (x - mean) ** 2, span), ">=", 0), ""
            yield from ((relation(a, "<=", b), "") for a, b in ((least, mean), (mean, most), (least, most)))
            for fact in self.problem.model.givens() if self.problem.model else ():
                if fact == call("integer", x):
                    yield from ((call("integer", each), "") for each in (total, least, most))
                elif isinstance(fact, Rel) and all(slope_of(each.expr, to_sympy(x)) for each in facts_in(fact)):
                    yield from (
                        (substitute(fact, {x: each}), "") for each in (mean, least, most) if fact.ops != ("in",)
                    )


def _holds_more(formula: Node) -> bool:
    """Whether it is more than algebra in statistics, as an integral or a law is."""
    return has_numeric_part(formula) or any(
        isinstance(part, Call) and part.name == "quantile" for part in walk(formula)
    )
