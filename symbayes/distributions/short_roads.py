"""The mean and variance of a statistic as a teacher finds them: by linearity, or through a law that is known.

Each road raises Unworkable where it does not lead, and `Moments` then goes by the general rules of `expect`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, opaque, symbols_of, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import ONE
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import sign
from symbayes.algebra.statistics import in_plainest_sums, is_aggregate
from symbayes.algebra.sums import centred_total, statistics_in, total
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.builder import Builder, chain
from symbayes.derivation.step import Step
from symbayes.distributions.expectation import expect, note
from symbayes.distributions.integration import at_value, expectation, over_event
from symbayes.distributions.linear_forms import LinearForm, Term, in_chi_squared, linear_forms
from symbayes.distributions.reduction import in_single_variables, is_symmetric
from symbayes.distributions.space import Space, as_quantity
from symbayes.distributions.working.quoting import is_quotable, times, use
from symbayes.distributions.working.standardising import range_in, standardised
from symbayes.model.families.construction import build_law
from symbayes.syntax.chances import negated
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    ZERO,
    Alias,
    Call,
    Indexed,
    Keyword,
    Logic,
    Mul,
    Name,
    Node,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    equal,
    multiply,
    relation,
)
from symbayes.syntax.walk import literal, names, rewrite, walk

if TYPE_CHECKING:
    from symbayes.distributions.moments import Moments

_FEW_TERMS = 6


@dataclass(frozen=True, slots=True)
class _Part:
    """One term's share of a moment: `weight` times `value`, which is the moment `label` of one draw."""

    term: Term
    weight: Expr
    weight_shown: Node
    label: Node
    value: Expr


class Road:
    """`inner` gives the moments of one term, where they are not standard and so need steps of their own."""

    def __init__(self, work: Builder, space: Space, inner: Callable[[Builder, Space], Moments]) -> None:
        self.work, self.context, self.space, self.inner = work, work.context, space, inner
        self.letters: dict[Expr, Node] = {}  # cᵢ for each weight that moves with the index
        self.conditions: tuple[Node, ...] = ()  # that only the steps need

    def mean(self, of: Node, label: Node) -> Expr:
        if factors := self._two_factors(of):
            return self._of_product(*factors, label)
        (form,) = self._forms(of)
        if form.is_bare and not isinstance(form.terms[0].shown, Alias):
            raise Unworkable("it is one term")
        parts = [
            _Part(term, term.weight, self._weight(term), self.space.label("E", term.shown), self._mean(term))
            for term in form.terms
        ]
        return self._add_up(label, say("Expectation is linear"), "mean", parts, form.constant)

    def covariance(self, first: Node, second: Node, label: Node) -> Expr:
        """The variance, if the two are the same."""
        forms = self._forms(*dict.fromkeys((first, second)))
        pairs = [(a, b) for a in forms[0].terms for b in forms[-1].terms if a.law.variable == b.law.variable]
        is_bare = all(form.is_bare for form in forms)
        if is_bare and pairs and not self._is_quoted(*pairs[0]):
            raise Unworkable("it is one term")
        for term in (term for form in forms for term in form.terms):
            if not any(term in pair for pair in pairs):
                self._mean(term, quietly=True)  # which must exist, though it drops out
        parts = [self._covariance(*pair) for pair in pairs]
        if is_bare and parts:
            self._step(say("{}.", use("variance", pairs[0][0].law)), equal(label, self.space.shown(parts[0].value)))
            return parts[0].value
        if first != second:
            reason = "Covariance is linear in each argument, and that of independent terms is 0"
        elif len(parts) == 1 and parts[0].term.whole is None:
            reason = "A constant factor comes out squared" + ", and a shift changes nothing" * bool(forms[0].constant)
        else:
            scaling = ", with their weights squared" if self.letters else ", and a constant factor comes out squared"
            reason = "Variances of independent terms add" + scaling * any(part.weight != 1 for part in parts)
        return self._add_up(label, say(reason), "variance", parts, sympy.S.Zero)

    def standardised(self, events: tuple[Node, ...]) -> tuple[Prose, Node]:
        """For an event that bounds a linear statistic of normal data: its law as a step, and then its chance in Φ."""
        space, context, value = self.space, self.context, Name("_value")
        sides = {side for each in events for side in each.children() if space.is_random(as_quantity(side))}
        if not all(isinstance(each, Rel) and {*each.ops} <= {"<", "<=", ">", ">="} for each in events):
            raise Unworkable("it is no inequality")
        if len(sides) == 2 and not events[1:] and isinstance(event := events[0], Rel) and len(event.ops) == 1:
            of, events = event.terms[0] - event.terms[1], (relation(value, event.ops[0], 0),)
        elif len(sides) == 1:
            of = sides.pop()
            events = tuple(each.map(lambda side: value if side == of else side) for each in events)
        else:
            raise Unworkable("it bounds several statistics")
        (form,), _ = linear_forms(self.work.branch(), [of], space)
        is_normal = all(each.is_draw and each.law.written.name == "Normal" for each in form.terms)
        if form.is_bare or space.given or not is_normal:
            raise Unworkable("it is no sum of normal variables")
        quiet = self.inner(self.work.branch(), space)
        mean, variance = map(space.shown, (quiet.by_short_road(of), quiet.by_short_road(of, of)))
        if not sign(to_sympy(variance), space.facts).nonnegative or variance == ZERO:
            raise Unworkable("it may be a constant")
        law = build_law(Call("Normal", (mean, Keyword("var", variance))), (value,))
        facts = space.facts.assuming(to_sympy(variance))
        links = (link for each in events if isinstance(each, Rel) for link in each.links())
        if not (found := standardised(context, law, range_of(value, links, facts), facts)):
            raise Unworkable("the event is no interval")
        reason = "It is a linear combination of independent normal variables, so it is normal."
        is_alike = all(not each.moves(each.weight) and not names(each.law.written) for each in form.terms)
        shares = add(map(self._share_of_variance, form.terms)) if is_alike else variance
        worked = say(" Its variance is {}.", equal(shares, variance)) if shares != variance else ()
        self._step(say("{}{}", reason, worked), relation(of, "~", law.written))
        return found

    def _share_of_variance(self, term: Term) -> Node:
        """σ²/n for a sample's mean, and n σ² for its sum."""
        each = self.space.shown(self._raw_moment(term, 2) - self._raw_moment(term, 1) ** 2)
        size = ONE if term.whole is None else term.whole.size
        if abs(term.weight * size) == 1:
            return each / self.space.shown(size)
        weight = [self.space.shown(abs(term.weight)) ** 2] * (abs(term.weight) != 1)
        return multiply((*weight, self.space.shown(size), each))

    def of_extreme(self, events: tuple[Node, ...], label: Node) -> Expr:
        """The chance that a sample's least or greatest value is beyond a level, from that of one observation."""
        space, tree = self.space, self.context.tree
        if events[1:] or not (isinstance(event := events[0], Rel) and event.ops in (("<",), ("<=",), (">",), (">=",))):
            raise Unworkable("it is no inequality")
        extreme, level = map(to_sympy, event.terms)
        if not is_aggregate(extreme, "min", "max") or space.is_random(level) or space.given:
            raise Unworkable("it bounds no extreme")
        law, *others = space.laws_in(extreme)
        if others or space.parents(law) or not is_symmetric(extreme, law) or extreme.body != to_sympy(law.variable):
            raise Unworkable("its terms are not alike")
        is_every = (extreme.op == "max") == ("<" in event.ops[0])
        every = event if is_every else negated(event)
        one = every.map(lambda side: law.variable if side == event.terms[0] else side)
        found = expect(self.work, as_quantity(one), space)
        regions = Regions(tuple(sorted(symbols_of(level), key=str)), space.facts.plus(self.work.needs))
        chance = note(self.work, as_quantity(one), replace(found, value=regions.flattened(found.value)), space)
        size, cases = tree(extreme.size), chance.args if chance.is_Piecewise else [(chance, sympy.true)]
        lines = [space.label("P", one) ** size, *[space.shown(chance) ** size] * (not chance.is_Piecewise)]
        powers = ((each if each in (0, 1) else each**extreme.size, case) for each, case in cases)
        reason = say("{} just when every observation has {}, and they are independent.", every, one)
        value = sympy.Piecewise(*((each if is_every else 1 - each, case) for each, case in powers))
        self._step(reason, chain(label, *(each if is_every else 1 - each for each in lines), space.shown(value)))
        return value

    def in_cdf(self, events: tuple[Node, ...], label: Node) -> Expr:
        """The chance that a binomial count with a symbol in its law lies in a range too long to write out."""
        space, event = self.space, as_quantity(Logic("and", events))
        if not all(law.written.name in ("Bernoulli", "Binomial") for law in space.laws_in(event)):
            raise Unworkable("it is not about successes in trials")
        if space.statistics_in(event):
            done = in_single_variables(self.work, event, space)
            space, event = done.space, done.expr
        if len(laws := space.laws_in(event)) != 1 or space.statistics_in(event) or space.parents(law := laws[0]):
            raise Unworkable("it is about several variables")
        is_count = law.written.name == "Binomial" and names(law.written)
        where = range_in(event, law, self.context, space.facts) if is_count and not law.span else None
        if where is None or where.restriction != 1 or not (written := over_event(law, where, space.facts)):
            raise Unworkable("it is no range of a count")
        whole, x = range_of(law.variable, law.support, space.facts, True), to_sympy(law.variable)
        is_upper = where.high == whole.high
        if not (where.low.is_Integer and (is_upper or where.high.is_Integer) and whole.high.is_number):
            raise Unworkable("its ends are not stated")
        if whole.high <= 2 * _FEW_TERMS or where.high - where.low < _FEW_TERMS or law.density is None:
            raise Unworkable("it has few terms")
        if is_upper and where.low <= _FEW_TERMS:
            value = 1 - sum_of(*(at_value(to_sympy(law.density), x, sympy.S(k)) for k in range(int(where.low))))
            self._step(say("Take the few other values' probabilities from 1."), equal(label, space.shown(value)))
            return value
        above = ONE if is_upper else to_sympy(call("cdf", law.written, self.context.tree(where.high)))
        below = 0 if where.low == 0 else to_sympy(call("cdf", law.written, self.context.tree(where.low - 1)))
        self._step(say("Sum the mass function over the event."), chain(label, written, space.shown(above - below)))
        return above - below

    def _step(self, reason: Prose, claim: Node) -> None:
        self.work.add(Step(reason, claim, self.conditions))

    def _forms(self, *formulas: Node) -> list[LinearForm]:
        try:
            forms, self.space = linear_forms(attempt := self.work.branch(), list(formulas), self.space)
            self.work.merge(attempt, self.space.facts)
        except Unworkable:
            if formulas[1:]:
                raise
            return [self._through_chi_squared(formulas[0])]
        if formulas[1:] or all(term.is_draw or term.law.written.name != "Normal" for term in forms[0].terms):
            for formula, form in zip(formulas, forms, strict=True):
                self._name_weights(formula, form)
            return forms
        try:
            return [self._through_chi_squared(formulas[0])]
        except Unworkable:
            self._name_weights(formulas[0], forms[0])
            return forms

    def _through_chi_squared(self, of: Node) -> LinearForm:
        """With no degrees of freedom the squares are 0, and so are the moments: only the steps need some."""
        form = in_chi_squared(attempt := self.work.branch(), of, self.space)
        sizes = symbols_of(sympy.Tuple(*(to_sympy(term.law.parameters["df"]) for term in form.terms)))
        degrees = [fact for fact in attempt.needs if symbols_of(fact.expr) <= sizes and not statistics_in(fact.expr)]
        self.work.require((fact for fact in attempt.needs if fact not in degrees), self.space.facts)
        self.space = replace(self.space, facts=self.space.facts.plus(degrees))
        self.conditions = tuple(relation_of(fact, self.context.facts, self.context.order) for fact in degrees)
        named = [term.shown for term in form.terms if isinstance(term.shown, Alias)]
        meanings = listed(equal(each.shown, each.meaning) for each in named)
        self._step(say("Put the squares in standard units: let {}.", meanings), equal(of, self._written(form)))
        for term in form.terms:
            sums = statistics_in(to_sympy(term.shown))
            is_fitted = len(sums) > 1 or any(self.space.statistics_in(each.body) for each in sums)
            reason = "By Cochran's theorem:" if is_fitted else "It is a sum of squares of independent standard normals."
            self._step(say(reason), relation(term.shown, "~", term.law.written))
        return form

    def _name_weights(self, of: Node, form: LinearForm) -> None:
        moving = [term for term in form.terms if term.moves(term.weight)]
        for term in moving:
            assert term.whole is not None
            letters = [f"{each}{len(self.letters) // 2 or ''}" for each in ("cwg", "dhq")[len(self.letters) % 2]]
            letter = self.context.fresh(*letters)
            named = Alias(Indexed(letter.id, Name(term.whole.index.name)), self._tree(term.weight))
            self.letters.setdefault(term.weight, named)
        if moving:
            weights = listed(equal(self.letters[term.weight], self._tree(term.weight)) for term in moving)
            parts = (part for term in moving for part in walk(self._tree(term.weight)))
            sums = dict.fromkeys(equal(each.shown, each.meaning) for each in parts if isinstance(each, Alias))
            if sums and len(self.letters) == len(moving):
                weights = say("{}, where {}", weights, listed(sums))
            is_direct = all(term.is_draw for term in form.terms)
            reason = "It is linear in the data, with the weights {}." if is_direct else "It is a weighted sum, with {}."
            self._step(say(reason, weights), equal(of, self._written(form)))

    def _tree(self, weight: Expr) -> Node:
        """With the sums of squares of covariates by the names that they have in results."""
        names = {each: opaque(self.space.shown(each)) for each in statistics_in(weight) if statistics_in(each.body)}
        return self.context.tree(weight.xreplace(names))

    def _weight(self, term: Term) -> Node:
        return self.letters.get(term.weight) or self.space.shown(term.weight)

    def _written(self, form: LinearForm) -> Node:
        terms = (self._summed(term, term.weight, self._weight(term), term.shown) for term in form.terms)
        return add((*terms, self.space.shown(form.constant)))

    def _summed(self, term: Term, weight: Expr, shown: Node, each: Node) -> Node:
        if term.law.span is None:
            return times(shown, each)
        if term.moves(weight):
            return Reduction("sum", shown * each, term.law.span)
        return times(shown, Reduction("sum", each, term.law.span))

    def _is_quoted(self, *terms: Term) -> bool:
        return all(term.is_draw and is_quotable(term.law) for term in terms)

    def _raw_moment(self, term: Term, order: int) -> Expr:
        found = expectation(term.core**order, term.law, self.space.facts)
        self.work.require(found.conditions, self.space.facts)
        return found.value

    def _mean(self, term: Term, quietly: bool = False) -> Expr:
        if self._is_quoted(term):
            return self._raw_moment(term, 1)
        value = self.inner(own := self.work.branch(), self.space).by_rules(term.shown)
        self.work.merge(own, self.space.facts, steps=not quietly)
        return value

    def _covariance(self, first: Term, second: Term) -> _Part:
        cores = dict.fromkeys((first.shown, second.shown))
        label = self.space.label("Cov" if len(cores) > 1 else "Var", *cores)
        if self._is_quoted(first, second):
            value = tidy(self._raw_moment(first, 2) - self._raw_moment(first, 1) ** 2, self.space.facts)
        else:
            value = self.inner(self.work, self.space).from_means(first.shown, second.shown, label)
        weight = first.weight * second.weight
        if first.moves(first.weight) or first.moves(second.weight):
            left, right = self._weight(first), self._weight(second)
            shown = left**2 if left == right else times(left, right)
        else:
            shown = self.space.shown(weight)
        return _Part(first, weight, shown, label, value)

    def _add_up(self, label: Node, rule: Prose, moment: str, parts: list[_Part], constant: Expr) -> Expr:
        """Σ weight · value, first in symbols, then with the values in, and then with the weights' sums worked out."""
        space, sums = self.space, dict[Node, Expr]()
        if any(part.value.has(sympy.Piecewise) for part in parts):
            raise Unworkable("the moments of its terms have cases")
        symbolic = [self._summed(each.term, each.weight, each.weight_shown, each.label) for each in parts]
        filled = [self._filled(each, sums) for each in parts]
        whole = sum_of(constant, *(each for _, each in filled))
        value = whole if sums else tidy(whole, space.facts)
        lines = [add((*terms, space.shown(constant))) for terms in (symbolic, [each for each, _ in filled])]
        reason = say("{}{}.", rule, self._quoted(moment, parts))
        if not sums:
            self._step(reason, chain(label, *lines, space.shown(value)))
            return value
        self._step(reason, chain(label, *lines))
        worked = {each: space.shown(found) for each, found in sums.items()}
        is_centred = any(each.op == "mean" for part in parts for each in statistics_in(part.weight))
        reason = say(
            "{} {}.",
            "Deviations from a mean add up to 0, so" if is_centred else "Put in the weights:",
            listed(equal(*pair) for pair in worked.items()),
        )
        put_in = rewrite(lines[-1], lambda part: worked.get(part, part))
        is_telling = all(literal(each) is None for each in worked.values()) and len(worked) > 1
        self._step(reason, chain(label, *[put_in] * is_telling, space.shown(value)))
        return value

    def _filled(self, part: _Part, sums: dict[Node, Expr]) -> tuple[Node, Expr]:
        """The part with its value in, as shown and in SymPy. `sums` gains each sum of weights, with its total."""
        term, shown, whole = part.term, self.space.shown, part.term.whole
        if whole is None or term.law.span is None:
            return times(part.weight_shown, shown(part.value)), part.weight * part.value
        if not term.moves(part.weight):
            each = Reduction("sum", shown(part.value), term.law.span) if term.moves(part.value) else None
            found = part.weight * total(part.value, whole, self.space.facts)
            return times(part.weight_shown, each or times(shown(whole.size), shown(part.value))), found
        lines, found = [], sympy.S.Zero
        for core, scale in linear_parts(part.value, term.moves, powers=False).items():
            written = Reduction("sum", part.weight_shown * self.context.tree(core), term.law.span)
            centred = centred_total(whole.of(part.weight * core), self.space.facts)
            forms = centred, in_plainest_sums(centred, self.space.facts)
            sums[written] = min(forms, key=lambda form: len(statistics_in(form)))
            lines.append(times(shown(scale), written))
            found += scale * sums[written]
        return add(lines), found

    def _quoted(self, moment: str, parts: list[_Part]) -> Prose:
        """`, and each xᵢ has the mean μ`."""
        facts: dict[Node, list[Prose]] = {}
        for part in parts:
            if self._is_quoted(part.term):
                is_alike = part.term.whole is not None and not part.term.moves(part.value)
                subject = say("each {}" if is_alike else "{}", part.term.shown)
                facts.setdefault(self.space.shown(part.value), []).append(subject)
        said = (say("{} {} {} {}", listed(who), _has(who), moment, value) for value, who in facts.items())
        return say(". Here {}", listed(said)) if facts else ()

    def _two_factors(self, of: Node) -> tuple[Node, Node] | None:
        """The sums of which it is the square or the product."""
        while isinstance(of, Alias):
            of = of.meaning
        match of:
            case Pow(base, exponent) if literal(exponent) == 2:
                factors = base, base
            case Mul((left, right)):
                factors = left, right
            case _:
                return None
        return factors if all(self.space.statistics_in(to_sympy(each)) for each in factors) else None

    def _of_product(self, first: Node, second: Node, label: Node) -> Expr:
        space, inner = self.space, self.inner(self.work, self.space)
        spread = space.label("Var", first) if first == second else space.label("Cov", first, second)
        means = [inner.by_short_road(each) for each in dict.fromkeys((first, second))]
        covariance = inner.by_short_road(first, second)
        value = tidy(covariance + means[0] * means[-1], space.facts)
        if first == second:
            reason = "The mean of a square is the variance plus the square of the mean."
            lines = spread + space.label("E", first) ** 2, space.shown(covariance) + _squared(space.shown(means[0]))
        else:
            reason = "The mean of a product is the covariance plus the product of the means."
            product = times(*map(space.shown, means))
            lines = spread + space.label("E", first) * space.label("E", second), space.shown(covariance) + product
        self._step(say(reason), chain(label, *lines, space.shown(value)))
        return value


def _has(subjects: list[Prose]) -> str:
    return "have" if subjects[1:] else "has"


def _squared(formula: Node) -> Node:
    return ZERO if formula == ZERO else formula**2
