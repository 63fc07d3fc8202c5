"""P, pdf, E, Var and Cov with their steps, as thin clients of `expect`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, names_in, settled, symbols_of, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.equality import canonical_in_sums
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.intervals import Range, range_of
from symbayes.algebra.logarithms import size
from symbayes.algebra.statistics import is_aggregate, is_rational
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import Builder, NoAnswer, chain, integrating, unsolved
from symbayes.derivation.step import Step
from symbayes.distributions.conditioning import conditioned, require_whole, with_posterior_as_law
from symbayes.distributions.distribution import is_unworked
from symbayes.distributions.expectation import expect, told
from symbayes.distributions.integration import added_up, expectation
from symbayes.distributions.laws import law_of
from symbayes.distributions.posterior_means import posterior_mean
from symbayes.distributions.short_roads import Road
from symbayes.distributions.space import Space, dense_points, is_chain, point_weight, terms_of
from symbayes.distributions.working.deriving import Deriver, is_own_moment, worked
from symbayes.distributions.working.quoting import in_generator, is_quotable, use
from symbayes.distributions.working.standardising import standardised
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, IndexRange, Logic, Mul, Name, Node, Operator, Reduction, Rel, add, equal
from symbayes.syntax.walk import has_numeric_part, names, rewrite, substitute, walk

_MOST_TERMS_SHOWN = 3
_LONGEST_FILLED = 30  # operations in a line that only puts values in


def operate(work: Builder, asked: Operator, space: Space) -> Node:
    """The value of one operator, as a formula in what is given and in the constants."""
    with integrating(asked):
        space = conditioned(work, asked.given, asked.args, space)
        moments = Moments(work, with_posterior_as_law(work, space) if asked.name == "pdf" else space)
    if asked.name == "P":
        value = moments.probability(asked.args)
    elif asked.name == "pdf":
        value = moments.density(asked.args)
    elif (derived := moments.derived(asked)) is not None:
        value = derived
    elif (quoted := moments.by_conditional_law(asked)) is not None:
        value = quoted
    elif asked.name == "E":
        value = moments.mean(asked.args[0])
    else:
        value = moments.covariance(asked.args[0], asked.args[-1])
    formula = moments.in_full(moments.space.label(asked.name, *asked.args), value)
    if asked.name == "E" and (gathered := in_generator(work.context, formula, asked.args[0], moments.space)) != formula:
        work.steps = [step.map(partial(substitute, replacements={formula: gathered})) for step in work.steps]
        formula = gathered
    return moments.for_any_value(formula, partial(equal, asked))


class Moments:
    """In one space. A value is in the short names of a posterior's arguments until `in_full`."""

    def __init__(self, work: Builder, space: Space) -> None:
        self.work, self.context = work, work.context
        self.space = replace(space, facts=space.facts.plus(work.needs))
        self.known = tuple(work.needs)

    def mean(self, of: Node) -> Expr:
        with suppress(Unworkable):
            return self.by_short_road(of)
        return self.by_rules(of)

    def by_rules(self, of: Node) -> Expr:
        """The mean, by the general rules of `expect`."""
        return self._average(of, self.space.label("E", of))

    def by_short_road(self, first: Node, second: Node | None = None) -> Expr:
        """The mean of one formula or the covariance of two. Raises Unworkable, and then leaves no step."""
        space = self.space
        if not self._is_independent:
            raise Unworkable("the variables are not plainly independent")
        if any(isinstance(part, Rel | Logic) for each in (first, second or first) for part in walk(each)):
            raise Unworkable("it has cases")
        label = self._label(first, second) if second else space.label("E", first)

        def derive(work: Builder) -> Expr:
            road = Road(work, space, Moments)
            return road.covariance(first, second, label) if second else road.mean(first, label)

        try:
            value = self._shared(label, derive, attempt := self.work.branch(), "short")
        except NoAnswer:  # the general rules say why, or find another way
            raise Unworkable("no short road leads to it") from None
        self.work.merge(attempt, space.facts)
        return value

    def derived(self, asked: Operator) -> Expr | None:
        """A moment of one variable's own law that is asked for itself, from the definition. None for any other."""
        space, of = self.space, asked.args[0]
        if space.given or space.weight is not None or space.joint is not None or asked.name == "Cov":
            return None
        expr = space.quantity(of)
        if len(laws := space.laws_in(expr)) != 1:
            return None
        (law,) = laws
        if space.parents(law) or is_chain(law) or not is_own_moment(asked.name, of, law):
            return None
        with suppress(Unworkable, NoAnswer):
            quiet = Moments(attempt := self.work.branch(keeping_needs=True), space)
            value = quiet.by_rules(of) if asked.name == "E" else quiet.from_means(of, of, asked)
            if not value.has(sympy.Piecewise):
                deriver = Deriver(self.context, law, space.facts.plus(attempt.needs), asked)
                self.work.add(*(deriver.mean(asked, expr) if asked.name == "E" else deriver.variance(asked)))
                self.work.merge(attempt, space.facts, steps=False)
                return value
        return None

    def by_conditional_law(self, asked: Operator) -> Expr | None:
        """The mean or variance of one count given a sum of counts, where that leaves it a named law."""
        space, (of, *others) = self.space, asked.args
        laws = space.laws_in(space.weight) if space.weight is not None and space.joint is None else []
        if others or not laws[1:] or not all(law.discrete and not law.span for law in laws):
            return None
        if not isinstance(of, Name) or len({law.written for law in laws}) == 1:  # like terms go by symmetry
            return None
        with suppress(Unworkable, Diverges, NoAnswer):
            attempt, point = self.work.branch(keeping_needs=True), space.point(of)
            law = law_of(attempt, to_sympy(of), space, point, of).law
            if is_quotable(law) and attempt.needs == self.work.needs:
                first, second = (expectation(point**k, law, space.facts).value for k in (1, 2))
                value = first if asked.name == "E" else tidy(second - first**2, space.facts)
                self.work.add(*attempt.steps)
                reason = say("{}.", use("mean" if asked.name == "E" else "variance", law))
                self.work.step(reason, equal(space.label(asked.name, of), space.shown(value)))
                return value
        return None

    def probability(self, events: tuple[Node, ...]) -> Expr:
        event = Logic("and", events)
        with integrating(label := self.space.label("P", *events)):
            require_whole(self.work, self.space.quantity(event), self.space)
        if self._is_independent:
            for way in (Road.in_cdf, Road.of_extreme):
                with suppress(Unworkable):
                    value = way(Road(attempt := self.work.branch(), self.space, Moments), events, label)
                    self.work.merge(attempt, self.space.facts)
                    return value
            with suppress(Unworkable):
                road = Road(attempt := self.work.branch(), self.space, Moments)
                reason, in_phi = road.standardised(events)
                value = Moments(quiet := self.work.branch(), self.space)._average(event, label)
                attempt.step(say("{}.", reason), chain(label, in_phi, self.space.shown(value)))
                self.work.add(*attempt.steps)
                self.work.merge(quiet, self.space.facts, steps=False)
                return value
        if found := self._standardised(events):
            value = Moments(quiet := self.work.branch(), self.space)._average(event, label)
            self.work.merge(quiet, self.space.facts, steps=False)
            self.work.step(say("{}.", found[0]), equal(label, found[1]))
            return value
        return Moments(self.work, self.space)._average(event, label)

    def _standardised(self, events: tuple[Node, ...]) -> tuple[Prose, Node] | None:
        """The chance in Φ, where the events bound an unknown whose posterior is normal."""
        marginal, facts = self.space.marginal, self.space.facts
        links = [link for each in events if isinstance(each, Rel) for link in each.links()]
        if not (marginal and marginal.law.written.name == "Normal" and all(isinstance(e, Rel) for e in events)):
            return None
        x = marginal.law.variable
        sides = ([side for side in link.terms if self.space.is_random(self.space.quantity(side))] for link in links)
        if self.space.later or any(each != [x] for each in sides) or any(link.ops[0][0] not in "<>" for link in links):
            return None
        found = standardised(self.context, marginal.law, range_of(x, links, facts), facts)
        return found and (found[0], marginal.in_short(found[1]))

    def density(self, equations: tuple[Node, ...]) -> Expr:
        """The joint density of some formulas at their values. A discrete one counts with its mass."""
        space, values = self.space, {}
        pairs = [sorted(map(self.space.quantity, each.children()), key=space.is_random)[::-1] for each in equations]
        for pair, equation in zip(pairs, equations, strict=True):
            formula, value = pair
            if space.is_random(value) or not space.is_random(formula):
                raise unsolved("A density is that of a random formula at a constant, as in pdf(X + Y = s).")
            is_free = value.is_Symbol and value not in space.points and not space.mentions(value)
            if not (is_free or space.is_discrete(formula)):  # on an edge, the value is then the limit from inside
                pair[1] = space.point(next(equation.children()))
                values[pair[1]] = value
            space = replace(space, points=(*pair[1:] * pair[1].is_Symbol, *space.points))
        weight = product_of(*(point_weight(formula, value, space) for formula, value in pairs))
        stated = (
            each.terms[self.space.quantity(each.terms[1]) == pair[0]]
            for each, pair in zip(equations, pairs, strict=True)
            if isinstance(each, Rel)
        )
        label = space.label("pdf", *map(equal, stated, (self.context.tree(value) for _, value in pairs)))
        with integrating(label):
            require_whole(self.work, weight, space)
        general = Moments(self.work, space)._mean_of(weight, label)
        if not values:
            return general
        self.work.substitute(values)
        try:
            value = tidy(settled(general, values).xreplace(values), self.space.facts)
        except TypeError:  # SymPy's, for a bound that has no value there
            raise unsolved("The density has no formula at that value.") from None
        put_in = listed(equal(*map(self.context.tree, pair)) for pair in values.items())
        self.work.step(say("Put in {}.", put_in), equal(self.space.label("pdf", *equations), self.space.shown(value)))
        return value

    def for_any_value(self, formula: Node, claim: Callable[[Node], Node]) -> Node:
        """With each statistic that is given in place of the letter for its value."""
        if not (stand_ins := self.space.stand_ins):
            return formula
        sure = [fact for fact in self.space.sure if not names_in(fact.expr).isdisjoint(names(*stand_ins))]
        self.work.substitute({to_sympy(letter): to_sympy(each) for letter, each in stand_ins.items()}, sure)
        formula = substitute(formula, stand_ins)
        self.work.step(say("That holds for every value of {}.", listed(stand_ins.values())), claim(formula))
        return formula

    def covariance(self, first: Node, second: Node) -> Expr:
        """The variance, if the two are the same."""
        with suppress(Unworkable):
            return self.by_short_road(first, second)
        label = self._label(first, second)
        if first == second and (quoted := self._of_posterior_family(first, label)) is not None:
            return quoted
        return self.from_means(first, second, label)

    def _of_posterior_family(self, of: Node, label: Node) -> Expr | None:
        space = self.space
        if not (space.marginal and space.marginal.law.variable == of and is_quotable(law := space.marginal.law)):
            return None
        value = Moments(attempt := self.work.branch(keeping_needs=True), space).from_means(of, of, label)
        self.work.merge(attempt, space.facts, steps=False)
        self.work.step(say("{}.", use("variance", law)), equal(label, space.shown(value)))
        return value

    def _label(self, first: Node, second: Node) -> Node:
        return self.space.label("Var", first) if first == second else self.space.label("Cov", first, second)

    def from_means(self, first: Node, second: Node, label: Node) -> Expr:
        """The covariance, as the mean of the product less the product of the means."""
        space, is_variance = self.space, first == second
        means = [self.mean(each) for each in dict.fromkeys((first, second))]
        if space.joint and not space.marginal and any(has_numeric_part(self.context.tree(each)) for each in means):
            # A numeric method would lose the digits that a difference of two means cancels.
            labelled = (
                Alias(space.label("E", each), self.context.tree(mean))
                for each, mean in zip((first, second), (means[0], means[-1]), strict=True)
            )
            left, right = (each - mean for each, mean in zip((first, second), labelled, strict=True))
            return self._average(left**2 if is_variance else left * right, label)
        product = self.by_rules(first**2 if is_variance else first * second)
        value = tidy(product - means[0] * means[-1], space.facts)
        reason = "Subtract the square of the mean." if is_variance else "Subtract the product of the means."
        shown = [space.shown(each) for each in means]
        filled = space.shown(product) - (shown[0] ** 2 if is_variance else Mul(tuple(shown)))
        is_short = 0 not in means and sum(map(size, (product, *means))) <= _LONGEST_FILLED
        lines = self._difference(first, second), *[filled] * is_short
        self.work.step(say(reason), chain(label, *lines, space.shown(value)))
        return value

    def in_full(self, label: Node, value: Expr) -> Node:
        """Without short names, and with the values that were given for the data."""
        work, space = self.work, self.space
        if space.marginal and value.has(sympy.erf) and space.marginal.is_long and not space.later:
            formula = space.marginal.in_short(self.context.neat(value, space.facts.plus(work.needs)))
            work.step(say("That is:"), equal(label, formula))
            return formula
        whole = space.marginal.expanded(value) if space.marginal else value
        formula = self.context.neat(whole, space.facts.plus(work.needs))
        if space.marginal and whole != value:
            used = (space.marginal.in_short(each) for each in space.marginal.short if value.has(to_sympy(each)))
            work.step(
                say("Write {} out in full.", listed(used)),
                equal(label, formula),
            )
        if not space.later:
            return formula
        put_in = substitute(formula, space.later)
        work.substitute({to_sympy(name): to_sympy(each) for name, each in space.later.items()})
        formula = self.context.neat(to_sympy(rewrite(put_in, self._worked_again)))
        work.step(say("Put in {}.", listed(equal(*pair) for pair in space.later.items())), chain(put_in, formula))
        return formula

    def _worked_again(self, part: Node) -> Node:
        """An integral with no closed form in symbols may have one in numbers."""
        if isinstance(part, Reduction) and isinstance(span := part.span, IndexRange) and is_unworked(part):
            where = Range(to_sympy(span.low), to_sympy(span.high))
            with suppress(Unworkable):
                found = added_up(to_sympy(part.body), Name(span.index), where, part.op == "sum", self.context.facts)
                return part if found.conditions else self.context.neat(found.value)
        return part

    def _difference(self, first: Node, second: Node) -> Node:
        mean = partial(self.space.label, "E")
        return (
            mean(first**2) - mean(first) ** 2 if first == second else mean(first * second) - mean(first) * mean(second)
        )

    def _shared(self, label: Node, derive: Callable[[Builder], Expr], work: Builder, road: str = "") -> Expr:
        def guarded(own: Builder) -> Expr:
            with integrating(label):
                return derive(own)

        def recall(value: Expr) -> Step:
            return Step(say("As found above."), equal(label, self.space.shown(value)))

        space = self.space
        key = label, self.known, tuple(law.variables for law in space.laws), space.joint, space.marginal is None
        return work.shared((*key, road), guarded, recall)

    def _average(self, of: Node, label: Node) -> Expr:
        with integrating(label):
            return self._mean_of(self.space.quantity(of), label)

    def _mean_of(self, expr: Expr, label: Node) -> Expr:
        def derive(work: Builder) -> Expr:
            space = self.space
            is_posterior = (space.is_posterior or space.joint) and not dense_points(expr)
            found = (posterior_mean if is_posterior else expect)(work, expr, space)
            facts, constants = (
                space.facts.plus(work.needs),
                (each for each in symbols_of(expr) if not space.mentions(each)),
            )
            points = tuple(dict.fromkeys((*sorted({*constants} - {*space.points}, key=str), *space.points)))
            if points and not (space.weight is None and dense_points(expr)):  # which its rule has flattened
                found = replace(found, value=Regions(points, facts, dense_points(expr)).flattened(found.value))
            if not found.is_worked:
                work.step(say("{}.", found.how), equal(label, *found.written))
            elif found.moment and (steps := worked(self.context, label, found.moment, facts, found.opening)):
                work.add(*steps)
            elif not found.written and (terms := self._multiplied_out(work, expr, label)):
                work.step(say("Put those in."), chain(label, terms, space.shown(found.value)))
            else:
                work.add(*told(self.context, label, found, facts, space.shown))
            return found.value

        return self._shared(label, derive, self.work)

    @property
    def _is_independent(self) -> bool:
        """Whether nothing is given that ties the variables together, beyond what their laws say."""
        space = self.space
        return space.weight is None and space.joint is None and not (space.values or space.is_posterior)

    def _multiplied_out(self, work: Builder, expr: Expr, label: Node) -> Node | None:
        """Writes out a short polynomial in sums term by term, as for Σ(x - x̄)² = Σx² - (Σx)²/n."""
        space = self.space
        is_nested = any(statistics_in(each.body) for each in statistics_in(expr))
        is_plain = self._is_independent and not any(map(space.parents, space.laws))
        if not (is_plain and is_nested and is_rational(expr)) or size(expr) > 5 * _MOST_TERMS_SHOWN:
            return None
        parts = terms_of(canonical_in_sums(expr, space.facts), space)
        powers = (factor.as_base_exp() for core in parts for factor in sympy.Mul.make_args(core))
        if not 1 < len(parts) <= _MOST_TERMS_SHOWN or not all(
            k.is_positive and (u == 1 or is_aggregate(u, "sum")) for u, k in powers
        ):
            return None
        terms = sorted(
            (self._in_means(*pair) for pair in parts.items()),
            key=lambda pair: (pair[1].could_extract_minus_sign(), plain(pair[0])),
        )

        def combined(term: Callable[[Node], Node]) -> Node:
            return add(
                -(space.shown(-c) * term(u)) if c.could_extract_minus_sign() else space.shown(c) * term(u)
                for u, c in terms
            )

        work.steps.clear()  # the moments that the general rule used are given again where they are needed
        reason = say("Expand the square, sum it term by term, and use linearity.")
        work.step(reason, equal(label, combined(partial(space.label, "E"))))
        means = {core: Moments(work, space).mean(core) for core, _ in terms}
        return combined(lambda core: space.shown(means[core]))

    def _in_means(self, core: Expr, scale: Expr) -> tuple[Node, Expr]:
        """(Σx)² as n² x̄², whose mean and variance are the familiar ones."""
        sums = [each for each in statistics_in(core) if each.body.is_Symbol and each != core]
        inside = outside_sums(core, {each: each.taking("mean", each.body) for each in sums})
        factor = outside_sums(core, {each: each.size if each in sums else sympy.S.One for each in statistics_in(core)})
        return self.context.tree(inside), scale * factor
