"""The mean of a function of the data, with the true parameter fixed and the sample size symbolic."""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from symbayes.algebra.equality import canonical, extreme_of
from symbayes.algebra.expectations import Expectations
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import ONE
from symbayes.algebra.signs import Fact, Facts, without_means
from symbayes.algebra.sums import outside_sums, rebuilt, statistics_in, total
from symbayes.families.construction import law_of
from symbayes.families.law import Law
from symbayes.families.moments import Moment, expectation
from symbayes.notation.bridge import Aggregate, Expr, Opaque, symbols_of, to_sympy
from symbayes.notation.prose import say
from symbayes.notation.tree import Call, Indexed, Keyword, Name, Node, Operator, Rel, equal, relation
from symbayes.notation.walk import names
from symbayes.questions.distribution import of_density
from symbayes.questions.order_laws import law_of_rank, others_given
from symbayes.questions.recognition import inside
from symbayes.questions.study import Study, over
from symbayes.questions.sum_laws import SumLaw, generating_function, law_of_sum
from symbayes.questions.working import chain
from symbayes.steps.step import Step


@dataclass(frozen=True, slots=True)
class Mean:
    value: Expr
    how: str
    written: Node | None = None  # an integral that gives it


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
        spelled = (getattr(atom, "names", None) or (atom.name,) for atom in expr.atoms(sympy.Symbol))
        return {name for each in spelled for name in each if name in self.laws}

    def law_of(self, expr: Expr) -> Law:
        first, *others = self.samples_in(expr)
        if others:
            raise Unworkable("the statistic mixes two samples")
        return self.laws[first]

    def of_one(self, core: Expr, law: Law) -> Expr:
        """E of a function of one observation, which is noted as a step."""
        found = self._moment(core, law)
        label, value = Operator("E", (self.study.tree(core),)), self.study.neat(found.value, self.facts)
        self.steps.append(
            Step(say("From the law of {}, by {}.", law.variable, found.kernel), chain(label, found.written, value))
        )
        return found.value

    def _moment(self, expr: Expr, law: Law) -> Moment:
        found = expectation(expr, law, self.facts)
        self.needs += map(fact_of, found.conditions)
        return found

    def mean(self, expr: Expr) -> Mean:
        """Raises Diverges or Unworkable."""
        involved = self.samples_in(expr)
        if not involved:
            return Mean(expr, "It does not depend on the data")
        law = self.laws[min(involved)]
        random = [each for each in statistics_in(expr) if self.samples_in(each)]
        if not random and {s for s in symbols_of(expr) if self.samples_in(s)} <= set(map(to_sympy, law.variables)):
            found = self._moment(expr, law)
            return Mean(found.value, f"Average over the law of the data, by {found.kernel}", found.written)
        if any(len(self.laws[name].variables) > 1 for name in involved):
            raise Unworkable("it mixes a vector of counts with other data")
        self._need_elements(expr)
        if (value := self.polynomials.of(expr)) is not None:
            self.needs += (Fact(a - b, "!=") for a, b in self.polynomials.distinct)
            return Mean(tidy(value, self.facts), "Multiply out, and use linearity and the observations' independence")
        return self._beyond_polynomials(self._in_plain_statistics(without_means(expr)))

    def _need_elements(self, expr: Expr) -> None:
        for atom in expr.atoms(Opaque):
            if isinstance(element := atom.node, Indexed) and element.base in self.laws:
                span, place = self.laws[element.base].span, to_sympy(element.index)
                if span and span.index not in names(element.index):
                    self.needs += (Fact(to_sympy(span.high) - place, ">="), Fact(place - to_sympy(span.low), ">="))

    def _in_plain_statistics(self, expr: Expr) -> Expr:
        """With constants, and statistics inside others, brought out; but Σ(x - μ)² and Σ(x - x̄)² stay whole."""
        if not isinstance(expr, Aggregate):
            return rebuilt(expr, self._in_plain_statistics) if expr.args else expr
        if not self.samples_in(expr):
            return expr
        if expr.op in ("min", "max", "median"):
            return extreme_of(expr, self.facts)
        if expr.op == "sum" and not any(map(self.samples_in, statistics_in(expr.body))):
            return total(expr.body, expr, self.facts, powers=False)
        return canonical(expr, self.facts)

    def _beyond_polynomials(self, expr: Expr) -> Mean:
        statistics = [each for each in (*statistics_in(expr), *self._ranked(expr)) if self.samples_in(each)]
        if not statistics:
            raise Unworkable("it is no polynomial in the observations")
        law = self.law_of(statistics[0])
        own = [each for each in statistics if self.law_of(each) == law]
        point = to_sympy(self.study.fresh(*(letter for letter in ("u", "v", "w", "s") if letter not in self.taken)))
        alone = len(own) == 1 and names(law.variable)[0] not in self.samples_in(outside_sums(expr, {own[0]: point}))
        if alone:
            (statistic,) = own
            by_law = self._over_sum if getattr(statistic, "op", "") == "sum" else self._over_rank
            return by_law(expr, statistic, law, point)
        if found := self._term_by_term(expr):
            return found
        x = to_sympy(law.variable)
        if extreme := next(
            (each for each in own if getattr(each, "op", "") in ("min", "max") and each.body == x), None
        ):
            return self._over_rank(expr, extreme, law, point)
        return self._over_mean_and_spread(expr, law, point)

    def _ranked(self, expr: Expr) -> list[Expr]:
        return [atom for atom in symbols_of(expr) if getattr(getattr(atom, "node", None), "ranked", False)]

    def _term_by_term(self, expr: Expr) -> Mean | None:
        scale, rest = expr.as_independent(*(s for s in expr.atoms(sympy.Symbol) if self.samples_in(s)), as_Add=False)
        if not rest.is_Add:
            return None
        values = []
        for term in rest.args:
            try:
                found = self.mean(term)
            except Diverges:
                return None  # the infinities may cancel
            values.append(found.value)
            if found.written:
                label, value = Operator("E", (self.study.tree(term),)), self.study.neat(found.value, self.facts)
                self.steps.append(Step(say("{}.", found.how), chain(label, found.written, value)))
        return Mean(tidy(scale * sympy.Add(*values), self.facts), "Take the terms one at a time")

    def _given(self, expr: Expr, point: Expr, facts: Facts, laws: tuple[Law, ...] | None = None) -> Expr:
        """The mean over what is still random once a statistic is held at the point."""
        if not self.samples_in(expr):
            return expr
        inner = Averager(self.study, laws or tuple(self.laws.values()), facts, (*self.taken, point.name))
        value = inner.mean(expr).value
        self._inherit(inner, point, facts)
        return value

    def _inherit(self, inner: Averager, point: Expr, facts: Facts) -> None:
        from symbayes.algebra.signs import holds

        for fact in inner.needs:
            if not fact.expr.has(point):
                self.needs.append(fact)
            elif not holds(fact, facts):
                raise Unworkable("whether the mean exists depends on the statistic")

    def _over_sum(self, expr: Expr, statistic: Aggregate, law: Law, point: Expr) -> Mean:
        study, t = self.study, to_sympy(self.study.fresh("t", "s", "r"))
        generating, needs = generating_function(statistic, law, t, self.facts)
        self.needs += needs
        found = law_of_sum(statistic, generating.value, t, self.facts)
        named = self._named(found, point)
        one = Operator("E", (study.tree(sympy.exp(t * statistic.body)),))
        near_zero = tuple(study.tree(condition) for condition in generating.conditions)
        self.steps += [
            Step(
                say("The moment generating function of one term follows from {}.", generating.kernel),
                chain(one, generating.written, study.neat(generating.value, self.facts)),
                near_zero,
            ),
            Step(
                say(
                    "Those of independent terms multiply, and the product has the same shape. That gives the sum's law."
                ),
                Rel((study.tree((statistic - found.shift) / found.scale), named.written), ("~",)),
            ),
        ]
        body = outside_sums(expr, {statistic: found.shift + found.scale * point})
        return self._over(body, named, point)

    def _named(self, found: SumLaw, point: Expr) -> Law:
        slots = [(slot, self.study.neat(value, self.facts)) for slot, value in found.arguments.items()]
        written = Call(
            found.family,
            tuple(Keyword(*pair) if pair[0] in ("rate", "var") and len(slots) > 1 else pair[1] for pair in slots),
        )
        return law_of(written, (Name(point.name),))

    def _over(self, body: Expr, law: Law, point: Expr, laws: tuple[Law, ...] | None = None) -> Mean:
        from symbayes.families.moments import range_of

        within = inside(point, range_of(law.variable, law.support, self.facts, law.discrete), self.facts, law.discrete)
        found = self._moment(self._given(body, point, within, laws), law)
        return Mean(found.value, f"Average over that law, by {found.kernel}", found.written)

    def _over_rank(self, expr: Expr, statistic: Expr, law: Law, point: Expr) -> Mean:
        study, x = self.study, to_sympy(law.variable)
        assert law.span is not None
        whole = over("sum", x, law.span)
        if isinstance(statistic, Aggregate):
            body, op = statistic.body, statistic.op
            rank = {"min": ONE, "max": whole.size, "median": (whole.size + 1) / 2}.get(op)
            if rank is None or statistic.args[1:] != whole.args[1:]:
                raise Unworkable("symbayes cannot find the law of the statistic")
            if op == "median":
                self.needs.append(Fact(rank, "integer"))
        else:
            body, op, rank = x, "", to_sympy(statistic.node.index)
        found = law_of_rank(body, rank, law, point, self.facts)
        u, shown = Name(point.name), study.tree(statistic)
        within = inside(point, found.range, self.facts)
        density = study.neat(found.density, within)
        own = of_density(study, u, density, found.range, False)
        below = Operator("P", (relation(study.tree(body), "<=", u),))
        placed = {"min": "all the others lie above it", "max": "all the others lie below it"}
        rest = placed.get(op) or say("{} of the others lie below it", study.neat(rank - 1))
        self.steps += [
            Step(
                say("The distribution function of one observation."),
                chain(below, study.neat(found.cdf.value, within)),
                own.support,
            ),
            Step(
                say(
                    "For {} to be {}, one observation is there and {}. So it has the density {}.",
                    shown,
                    u,
                    rest,
                    density,
                ),
            ),
        ]
        held = outside_sums(expr, {statistic: point})
        name = names(law.variable)[0]
        if name not in self.samples_in(held):
            return self._over(held, own, point)
        others = others_given(op, law, found.cdf.value, point, within)
        assert others.span is not None
        self.needs.append(Fact(whole.size - 2, ">="))
        self.steps.append(
            Step(
                say(
                    "Given {}, the others are a sample from the law cut off there. Average over them first.",
                    equal(shown, u),
                )
            )
        )
        laws = tuple(others if each == law else each for each in self.laws.values())
        return self._over(self._without_one(held, law, others, point), own, point, laws)

    def _without_one(self, expr: Expr, law: Law, others: Law, point: Expr) -> Expr:
        """Each statistic in terms of the observation at the point and of the other observations."""
        assert law.span is not None and others.span is not None
        x, changes = to_sympy(law.variable), {}
        for each in statistics_in(expr):
            if names(law.variable)[0] not in self.samples_in(each):
                continue
            moving = {atom for atom in symbols_of(each.body) if atom not in symbols_of(each)}
            if (
                moving != {x}
                or each.args[1:] != over("sum", x, law.span).args[1:]
                or not (each.op == "sum" or (each.op in ("min", "max") and each.body == x))
            ):
                raise Unworkable("symbayes cannot find the joint law of the statistics")
            changes[each] = over(each.op, each.body, others.span) + (each.op == "sum") * each.body.xreplace({x: point})
        if any(names(law.variable)[0] in self.samples_in(atom) for atom in symbols_of(expr)):
            raise Unworkable("symbayes cannot find the joint law of the statistics")
        return outside_sums(expr, changes)

    def _over_mean_and_spread(self, expr: Expr, law: Law, point: Expr) -> Mean:
        """Cochran's theorem: a normal sample's spread about its mean is chi-squared, and independent of that mean."""
        from symbayes.algebra.factoring import factored
        from symbayes.notation.bridge import moves

        study, x = self.study, to_sympy(law.variable)
        if (
            law.written.name != "Normal"
            or law.span is None
            or any(moves(to_sympy(each), over("sum", x, law.span).index) for each in law.parameters.values())
        ):
            raise Unworkable("symbayes cannot find the joint law of the statistics")
        whole = over("sum", x, law.span)
        squares = whole.of((x - whole.taking("mean", x)) ** 2)
        variance = expectation((x - to_sympy(law.parameters["mu"])) ** 2, law, self.facts).value
        body = outside_sums(canonical(expr, self.facts), {whole.of(x**2): variance * point + whole**2 / whole.size})
        body = sympy.bottom_up(body, lambda part: factored(part) if part.is_Add else part)
        if any(each != whole for each in statistics_in(body) if names(law.variable)[0] in self.samples_in(each)) or any(
            names(law.variable)[0] in self.samples_in(atom) for atom in symbols_of(body)
        ):
            raise Unworkable("symbayes cannot find the joint law of the statistics")
        named = law_of(Call("ChiSquared", (study.tree(whole.size - 1),)), (Name(point.name),))
        self.needs.append(Fact(whole.size - 1, ">"))
        self.steps.append(
            Step(
                say("By Cochran's theorem, a normal sample's spread has this law, and is independent of its mean."),
                Rel((study.tree(squares / variance), named.written), ("~",)),
            )
        )
        return self._over(body, named, point)
