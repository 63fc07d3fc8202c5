"""The mean of a function of the data, for a symbolic sample size."""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, symbols_of, to_sympy
from symbayes.algebra.equality import canonical, extreme_of
from symbayes.algebra.expectations import Expectations
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import spread
from symbayes.algebra.signs import Fact, Facts, holds, sign
from symbayes.algebra.sums import outside_sums, rebuilt, statistics_in, total
from symbayes.derivation.step import Step
from symbayes.distributions.integration import Moment, expectation, inside, range_of
from symbayes.inference.sampling.held import Held, holds_sample
from symbayes.inference.sampling.order_laws import held_at_rank
from symbayes.inference.sampling.sum_laws import held_at_spread, held_at_sum
from symbayes.inference.statistics import is_aggregate
from symbayes.inference.study import Study, names_in
from symbayes.inference.working import chain
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Indexed, Node, Operator
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class Mean:
    value: Expr
    how: str
    written: tuple[Node, ...] = ()  # an integral that gives it


class Averager:
    """`steps` gathers the moments and laws that were used, and `needs` the conditions."""

    def __init__(self, study: Study, laws: tuple[Law, ...], facts: Facts, taken: tuple[str, ...] = ()) -> None:
        self.study, self.facts, self.taken = study, facts, taken
        self.laws = {names(variable)[0]: law for law in laws for variable in law.variables}
        self.steps: list[Step] = []
        self.needs: list[Fact] = []
        spans = {name: law.span for name, law in self.laws.items()}
        self.polynomials = Expectations(spans, lambda core, x: self.of_one(core, self.law_of(x)))

    def samples_in(self, expr: Expr) -> set[str]:
        return names_in(expr) & self.laws.keys()

    def law_of(self, expr: Expr) -> Law:
        first, *others = self.samples_in(expr)
        if others:
            raise Unworkable("a statistic mixes two samples")
        return self.laws[first]

    def of_one(self, core: Expr, law: Law) -> Expr:
        """E of a function of one observation, which is noted as a step."""
        found = self._moment(core, law)
        reason = f"by {found.kernel}" if law.density else "as given"
        self.note(core, Mean(found.value, f"Average over one observation, {reason}", (found.written,)))
        return found.value

    def note(self, of: Expr, found: Mean) -> None:
        label, value = Operator("E", (self.study.tree(of),)), self.study.neat(found.value, self.facts)
        self.steps.append(Step(say("{}.", found.how), chain(label, *found.written, value)))

    def _moment(self, expr: Expr, law: Law) -> Moment:
        found = expectation(expr, law, self.facts)
        self.needs += map(fact_of, found.conditions)
        return found

    def mean(self, expr: Expr) -> Mean:
        """Raises Diverges or Unworkable."""
        if not (involved := self.samples_in(expr)):
            return Mean(expr, "It does not depend on the data")
        law = self.laws[min(involved)]
        loose = {atom for atom in symbols_of(expr) if self.samples_in(atom)}
        if not self._statistics(expr) and loose <= set(map(to_sympy, law.variables)):
            found = self._moment(expr, law)
            return Mean(found.value, f"Average over the law of the data, by {found.kernel}", (found.written,))
        if any(len(self.laws[name].variables) > 1 for name in involved):
            raise Unworkable("it mixes a vector of counts with other data")
        self._need_elements(expr)
        expr = expr.replace(self._is_power_of_product, lambda power: power.base.of(power.base.body**power.exp))
        expr = expr if self._statistics(expr) else spread(expr, self.facts)
        if (value := self.polynomials.of(expr)) is None:
            return self._beyond_polynomials(self._in_plain_statistics(without_means(expr)))
        self.needs += (Fact(a - b, "!=") for a, b in self.polynomials.distinct)
        if len(statistics := self._statistics(expr)) == 1 and not self._statistics(statistics[0].body):
            held = sympy.Dummy()
            if not outside_sums(expr, {statistics[0]: held}).diff(held).has(held) and not loose:
                return Mean(tidy(value, self.facts), "The mean of a sum is the sum of the means")
        return Mean(
            tidy(value, self.facts), "Multiply out, gather the terms whose indices coincide, and split the rest"
        )

    def _is_power_of_product(self, part: Expr) -> bool:
        """Such as the geometric mean, which is a product of independent powers."""
        is_product = part.is_Pow and is_aggregate(part.base, "prod")
        return is_product and not self.samples_in(part.exp) and sign(part.base.body, self.facts).nonnegative

    def _statistics(self, expr: Expr) -> list[Expr]:
        opaque = (atom for atom in symbols_of(expr) if isinstance(atom, Opaque))
        ranked = (atom for atom in opaque if isinstance(atom.node, Indexed) and atom.node.ranked)
        return [each for each in (*statistics_in(expr), *sorted(ranked, key=str)) if self.samples_in(each)]

    def _need_elements(self, expr: Expr) -> None:
        for atom in expr.atoms(Opaque):
            if isinstance(element := atom.node, Indexed) and element.base in self.laws:
                span, place = self.laws[element.base].span, to_sympy(element.index)
                if span and span.index not in names(element.index):
                    self.needs += (Fact(to_sympy(span.high) - place, ">="), Fact(place - to_sympy(span.low), ">="))

    def _in_plain_statistics(self, expr: Expr) -> Expr:
        """With constants, and statistics inside others, brought out; but Σ(x - μ)² stays whole."""
        if not isinstance(expr, Aggregate):
            return rebuilt(expr, self._in_plain_statistics) if expr.args else expr
        if not self.samples_in(expr):
            return expr
        if expr.op in ("min", "max", "median"):
            return extreme_of(expr, self.facts)
        if expr.op == "sum" and not self._statistics(expr.body):
            return total(expr.body, expr, self.facts, powers=False)
        return canonical(expr, self.facts)

    def _beyond_polynomials(self, expr: Expr) -> Mean:
        """Holds one statistic whose law can be found at a point, averages over the rest, and then over the point."""
        if not (statistics := self._statistics(expr)):
            raise Unworkable("it is no polynomial in the observations")
        first, law = statistics[0], self.law_of(statistics[0])
        point = to_sympy(self.study.fresh(*(letter for letter in "uvws" if letter not in self.taken)))
        setting = (self.study, law, point, self.facts)
        if not holds_sample(outside_sums(expr, {first: point}), law):
            hold = held_at_sum if is_aggregate(first, "sum") else held_at_rank
            return self._over(hold(expr, first, *setting), law, point)
        if found := self._term_by_term(expr):
            return found
        for each in statistics:
            if is_aggregate(each, "min", "max") and each.body == to_sympy(law.variable):
                return self._over(held_at_rank(expr, each, *setting), law, point)
        return self._over(held_at_spread(expr, *setting), law, point)

    def _term_by_term(self, expr: Expr) -> Mean | None:
        scale, rest = expr.as_independent(*filter(self.samples_in, expr.atoms(sympy.Symbol)), as_Add=False)
        if not rest.is_Add:
            return None
        try:
            means = {term: self.mean(term) for term in rest.args}
        except Diverges:
            return None  # the infinities may cancel
        for term, found in means.items():
            if self.samples_in(term):
                self.note(term, found)
        value = scale * sympy.Add(*(found.value for found in means.values()))
        return Mean(tidy(value, self.facts), "Add up the terms' means")

    def _over(self, held: Held, sampled: Law, point: Expr) -> Mean:
        self.steps += held.steps
        self.needs += held.needs
        law, body = held.law, held.body
        if self.samples_in(body):
            within = inside(point, range_of(law.variable, law.support, self.facts), self.facts, law.discrete)
            laws = tuple(held.others or each if each == sampled else each for each in self.laws.values())
            inner = Averager(self.study, laws, within, (*self.taken, point.name))
            body = inner.mean(body).value
            for fact in inner.needs:
                if not fact.expr.has(point):
                    self.needs.append(fact)
                elif not holds(fact, within):
                    raise Unworkable("whether the mean exists depends on a statistic")
        found = self._moment(body, law)
        return Mean(found.value, f"Average over that law, by {found.kernel}", (found.written,))
