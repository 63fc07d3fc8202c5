"""`law_of`: the distribution of a formula in random variables, as a family where it is one."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import permutations, product
from math import prod

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, opaque, settled, symbols_of, to_sympy
from symbayes.algebra.cases import Case, Regions, solved
from symbayes.algebra.convolution import convolution
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, is_integer, sign
from symbayes.algebra.statistics import is_aggregate, over
from symbayes.algebra.sums import joined
from symbayes.derivation.builder import Builder
from symbayes.derivation.step import Step, Table, under
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.expectation import expect, is_event, note, quietly, told
from symbayes.distributions.integration import Domain
from symbayes.distributions.naming import family_of, family_of_table, specialised
from symbayes.distributions.normal_samples import studentised
from symbayes.distributions.pieces import rows_in
from symbayes.distributions.posterior import posterior
from symbayes.distributions.recognition import Match, bernoulli
from symbayes.distributions.reduction import Reduced, in_single_variables, short_samples_in_full
from symbayes.distributions.space import Space, lattice_of, node_of, point_weight, terms_of
from symbayes.distributions.statistic_laws import in_plain_statistics
from symbayes.distributions.sum_laws import of_sum
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.families.tables import rows_of
from symbayes.syntax.information import grouped
from symbayes.syntax.printing.chains import chained
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Alias,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    Mul,
    Name,
    Node,
    Operator,
    call,
    equal,
    has_law,
)
from symbayes.syntax.walk import names, rewrite, walk, without_aliases

_MOST_VALUES, _MOST_COMBINED = 64, 2000  # of a table, and of the values of its parts
_MOST_LISTED, _MOST_IN_A_ROW = 36, 6  # outcomes
_MOST_CONVOLVED = 250  # values of a sum of independent terms
_LEEWAY = 4  # nodes by which a family's own form of a density may be longer than the tidiest


def law_of(
    work: Builder,
    expr: Expr,
    space: Space,
    point: Expr | None = None,
    shown: Node | None = None,
    standard_only: bool = False,
    is_asked: bool = False,
) -> Distribution:
    """In the variable `point`, with the formula `shown` so in the steps. Raises Unworkable or Diverges.

    Only a discrete formula whose values are not whole numbers has a `statistic` other than the variable itself.
    Given data, it is the posterior of an unknown, or of a `Tuple` of them, in their own names. A standard law is
    derived where it `is_asked` for itself, and otherwise quoted.
    """
    context = work.context
    if space.joint is not None and not space.laws_in(expr):
        return posterior(work, space.joint, tuple(map(context.tree, expr if isinstance(expr, sympy.Tuple) else [expr])))
    if not space.is_random(expr):
        raise Unworkable("it is a constant")
    point = space.point() if point is None else point
    space = replace(space, points=(point, *space.points), facts=space.facts.plus(work.needs))
    asked = _Asked(work, expr, space, point, shown or context.tree(expr), is_asked)
    if found := asked.standard():
        return found
    if standard_only:
        raise Unworkable("it has no standard law")
    return asked.discrete() if space.is_discrete(expr) else asked.by_formula(discrete=False)


class _Asked:
    def __init__(
        self, work: Builder, expr: Expr, space: Space, point: Expr, shown: Node, is_asked: bool = False
    ) -> None:
        self.is_asked = is_asked
        self.work, self.context, self.expr, self.space = work, work.context, expr, space
        self.point, self.variable, self.shown = point, Name(point.name), shown

    def standard(self) -> Distribution | None:
        """Where it is a variable with a named law, or a sum or statistic that has one."""
        space = self.space
        if space.weight is not None or space.joint is not None or any(map(space.parents, space.laws_in(self.expr))):
            return None
        if found := self._by_own_cdf():
            return found
        for find in (self._as_sum, self._as_variable):
            with suppress(Unworkable):
                law, line = find(attempt := self.work.branch())
                variable = to_sympy(law.variable)
                is_lattice = (
                    law.discrete
                    and slope_of(line, variable) is not None
                    and not is_integer(line, space.plus(law).facts)
                )
                if law.is_named and not law.variables[1:] and (tidy(line, space.facts) == variable or is_lattice):
                    self.work.merge(attempt, space.facts)
                    family = specialised(law.written)
                    is_named = any(family in step.claim.children() for step in attempt.steps if step.claim)
                    if not (is_named or (attempt.steps and family == law.written) or is_lattice):
                        self.work.step(
                            say("So its law is a standard one." if attempt.steps else "That is its own law."),
                            self.claim(family),
                        )
                    statistic = line.xreplace({variable: self.point}) if is_lattice else self.point
                    return Distribution(build_law(family, (self.variable,)), statistic=statistic)
        return None

    def _by_own_cdf(self) -> Distribution | None:
        """A continuous law's own distribution function makes it uniform, and any quantile function undoes that."""
        space, uniform = self.space, call("Uniform", ZERO, ONE)
        match without_aliases(self.context.tree(self.expr)):
            case Call("cdf" | "quantile" as name, (Call() as family, variable)):
                laws = space.laws_in(to_sympy(variable))
            case _:
                return None
        if len(laws) != 1 or laws[0].variables != (variable,) or laws[0].clauses or laws[0].span:
            return None
        (own,), other = laws, build_law(family, (variable,))
        wanted = other if name == "cdf" else build_law(uniform, (variable,))
        if not (own.is_named and own.density and wanted.density) or own.discrete or wanted.discrete:
            return None
        is_same = own.support == wanted.support and is_zero(to_sympy(own.density) - to_sympy(wanted.density))
        if not is_same or any(space.is_random(to_sympy(each)) for each in other.parameters.values()):
            return None
        self.work.require((fact for each in other.ranges for fact in facts_in(each)), space.facts)
        reason = "The distribution function F is continuous, so P(F({}) ≤ u) = u between 0 and 1."
        if name == "quantile":
            reason = "The quantile at {} is at most t just when that is at most F(t), which has the probability F(t)."
        result = uniform if name == "cdf" else family
        self.work.step(say(reason, variable), self.claim(result))
        return Distribution(build_law(result, (self.variable,)), statistic=self.point)

    def _as_sum(self, work: Builder) -> tuple[Law, Expr]:
        space = self.space
        terms = terms_of(in_plain_statistics(without_means(self.expr), space), space)
        if len(terms.keys() - {1}) < 2 and not any(is_aggregate(each, "sum") for each in terms):
            raise Unworkable("it is no sum")
        try:
            found = of_sum(work, joined(terms), space, {joined(terms): opaque(self.shown)}, self.is_asked)
        except Unworkable:
            work.steps.clear()
            raise
        return found.law, found.statistic

    def _as_variable(self, work: Builder) -> tuple[Law, Expr]:
        done = in_single_variables(work, self.expr, self.space)
        law, *others = done.space.laws_in(done.expr)
        if others:
            return self._as_ratio(work, done)
        return law, done.expr

    def _as_ratio(self, work: Builder, done: Reduced) -> tuple[Law, Expr]:
        """Student's t or Snedecor's F, in independent statistics. Of stated variables, that is to be derived."""
        laws, facts = done.space.laws_in(done.expr), done.space.facts.plus(work.needs)
        if len(laws) == 2 and all(to_sympy(law.variable) in done.meanings for law in laws):
            for top, bottom in permutations(laws):
                if (found := studentised(top, bottom, self.context, facts)) is None:
                    continue
                ratio, family, reason = found
                if tidy(done.expr / ratio, facts) in ((1, -1) if family.name == "StudentT" else (1,)):
                    work.step(say(reason), self.claim(family))
                    return build_law(family, (self.variable,)), self.point
        raise Unworkable("it holds several variables")

    def claim(self, family: Call) -> Node:
        return has_law(self.shown, self.space.given, family)

    def discrete(self) -> Distribution:
        space = self.space
        if masses := _convolved(self.expr, space):
            how = "The terms are independent, so convolve their tables, one term at a time."
            return self.by_table(masses, how)
        if values := _values_of(self.expr, space):
            chances = (quietly(self.work, point_weight(self.expr, each, space), space).value for each in values)
            masses = {value: tidy(each, space.facts) for value, each in zip(values, chances, strict=True)}
            how = "List its values, and add up the probabilities of the outcomes that give each."
            return self.by_table(masses, "Divide each joint probability by that." if self._is_given_event else how)
        unit, origin = lattice_of(self.expr, self.space) or (None, None)
        if unit is None or origin is None:
            raise Unworkable("symbayes cannot list its values")
        if is_integer(unit, self.space.facts) and is_integer(origin, self.space.facts) and unit in (1, -1):
            return self.by_formula(discrete=True)
        steps = tidy((self.expr - origin) / unit, self.space.facts)
        count = _Asked(self.work, steps, self.space, self.point, self.context.tree(steps))
        is_stated = steps.is_Symbol and not space.given and not space.ancestors(space.laws_in(steps))[1:]
        found = is_stated and _Asked(self.work.branch(), steps, space, self.point, count.shown).standard()
        found = found or count.by_formula(discrete=True)
        return replace(found, statistic=origin + unit * self.point)

    def by_table(self, masses: dict[Expr, Expr], how: str) -> Distribution:
        space, context = self.space, self.context
        masses = {value: mass for value, mass in masses.items() if mass != 0}
        entries = {context.tree(value): context.neat(mass, space.facts) for value, mass in masses.items()}
        cells = ((Alias(mass, space.label("P", equal(self.shown, value))),) for value, mass in entries.items())
        table = Table(
            ((self.variable,), (space.label("P", equal(self.shown, self.variable)),)),
            tuple(zip(((each,) for each in entries), cells, strict=True)),
        )
        figure = table
        if column := self._middle_column(masses):
            (head, middle), (first, last) = column, table.header
            rows = ((value, each, mass) for each, (value, mass) in zip(middle, table.rows, strict=True))
            figure = Table((first, head, last), tuple(rows))
        self.work.add(Step(say(how), figure=figure))
        if family := family_of_table(masses, space.facts):
            return self.named(family)
        if not all(value.is_Rational for value in masses):
            raise Unworkable("a table's values must be plain numbers")
        written = Call("pmf", (Group("{}", tuple(Group("()", row) for row in entries.items())),))
        return Distribution(
            replace(build_law(written, (self.variable,)), written=written), statistic=self.point, table=table
        )

    @property
    def _is_given_event(self) -> bool:
        return self.space.weight is not None and is_event(self.space.weight) and self.space.unweighted == ()

    def _middle_column(self, masses: dict[Expr, Expr]) -> tuple[Prose, list[Prose]] | None:
        """What a table's masses come from: the joint probabilities with what is given, or the outcomes."""
        space = self.space
        if space.weight is not None and self._is_given_event:
            free = replace(space, weight=None, total=None, given=())
            total = note(self.work, space.weight, expect(self.work, space.weight, free), free)
            together = Operator("P", (equal(self.shown, self.variable), *space.given))
            return (together,), [(space.shown(mass * total),) for mass in masses.values()]
        if not (outcomes := _outcomes_of(self.expr, space)):
            return None
        variables, cases = outcomes
        if max(map(len, cases.values())) <= _MOST_IN_A_ROW:
            return (variables,), [listed(cases[value]) for value in masses]
        return ("outcomes",), [(str(len(cases[value])),) for value in masses]

    def by_formula(self, discrete: bool) -> Distribution:
        work, point, context = self.work, self.point, self.context
        whole = [Fact(point, "integer")] * discrete
        space, inner = replace(self.space, facts=self.space.facts.plus(whole)), work.branch()
        found = expect(inner, point_weight(self.expr, point, space), space)
        if not discrete:  # single points do not matter to a density
            inner.needs = [fact for fact in inner.needs if not fails_at_few_points(fact, point, space.facts)]
        if any(fact.expr.has(point) for fact in inner.needs):
            raise Unworkable("its density was found for some values only")
        facts = space.facts.plus(inner.needs)
        regions = Regions(space.points, facts, [point] * (not discrete))
        cases = regions.cases(found.value)
        label = space.label("P" if discrete else "pdf", equal(self.shown, self.variable))
        found = replace(found, value=regions.piecewise(cases))
        chance = _on_zero_and_one(found.value, cases, point, facts) if discrete else None
        match = family_of(cases, point, discrete, facts) if chance is None else bernoulli(chance)
        forms = [each.value for each in cases if each.value != 0]
        standard = self.law(match).density if match and chance is None and not forms[1:] else None
        standard = standard and rewrite(standard, self._collected)
        tidiest = context.neat(forms[0], facts) if standard else None
        if standard and tidiest and _length(standard) <= _length(tidiest) + _LEEWAY * bool(names(standard)[1:]):
            tidiest = standard

        def shown(value: Expr) -> Node:
            tree = context.neat(value, facts)
            if tidiest and isinstance(tree, Choice) and tree.otherwise == ZERO:
                return replace(tree, then=tidiest)
            return tidiest if tidiest and value == forms[0] else tree

        inner.add(*told(context, label, found, facts, shown))
        inner.steps = list(under((call("integer", self.variable),) * discrete, inner.steps))
        work.merge(inner, self.space.facts)
        if match:
            has_factorials = to_sympy(tidiest or ZERO).has(sympy.gamma, sympy.factorial, sympy.binomial)
            is_telling = standard and has_factorials and names(standard)[1:]
            return self.named(match, standard if is_telling and standard != tidiest else None)
        region, *others = regions.support(cases)
        bounds = () if others else region
        pieces = cases if others else [each for each in cases if each.value != 0]
        within = facts.plus(bounds)
        pieces = [
            Case(each.value, tuple(fact for fact in each.conditions if not holds(fact, within))) for each in pieces
        ]
        density = context.neat(replace(regions, facts=within).piecewise(pieces), within)
        support = tuple(context.tree(solved(fact, space.points)) for fact in bounds)
        written = Call("pmf" if discrete else "density", (density, *chained(support)))
        return Distribution(Law((self.variable,), written, {}, density, support, (), discrete), statistic=point)

    def _collected(self, part: Node) -> Node:
        """p for 1 − (1 − p), and a for 2a/2, which a family's arguments leave in its density."""
        is_complement = isinstance(part, Add) and len(part.terms) == 2 and part.terms[0] == ONE
        is_half = isinstance(part, Div) and isinstance(part.top, Mul) and part.top.factors[0] == part.bottom
        return min(part, self.context.neat(to_sympy(part)), key=_length) if is_complement or is_half else part

    def law(self, match: Match) -> Law:
        arguments = tuple(self.context.neat(each, self.space.facts) for each in match.values)
        return build_law(specialised(match.written(arguments)), (self.variable,))

    def named(self, match: Match, form: Node | None = None) -> Distribution:
        """`form` is the density as its family writes it, where the steps have it in another."""
        law = self.law(match)
        kind, same = "mass function" if law.discrete else "density", say("{}, ", form) if form else ()
        self.work.step(say("That is {}the {} of a standard law.", same, kind), self.claim(law.written))
        return Distribution(law, statistic=self.point)


def _length(formula: Node) -> int:
    return len(list(walk(formula)))


def fails_at_few_points(fact: Fact, point: Expr, facts: Facts) -> bool:
    is_polynomial = symbols_of(fact.expr) == {point} and bool(fact.expr.is_polynomial(point))
    return is_polynomial and (fact.op == "!=" or bool(holds(Fact(fact.expr, ">="), facts)))


def _on_zero_and_one(mass: Expr, cases: list[Case], point: Expr, facts: Facts) -> Expr | None:
    """The mass at 1, if there is none but there and at 0."""
    regions = (facts.plus(each.conditions) for each in cases if each.value != 0)
    is_binary = all(sign(end, known).nonnegative for known in regions for end in (point, 1 - point))
    return Regions((), facts).flattened(tidy(settled(mass, {point: sympy.S.One}), facts)) if is_binary else None


def _outcomes_of(expr: Expr, space: Space) -> tuple[Node, dict[Expr, list[Node]]] | None:
    """The variables of a formula, and the few outcomes of theirs that give each of its values."""
    expr, tree = short_samples_in_full(expr, space), space.context.tree
    joint = (to_sympy(each) for law in space.laws_in(expr) if law.variables[1:] for each in law.variables)
    atoms = sorted({*joint, *filter(space.is_random, symbols_of(expr))}, key=str)
    columns = [_values_of(each, space) or [] for each in atoms]
    is_free = not (space.given or space.statistics_in(expr) or any(map(space.parents, space.laws_in(expr))))
    if not is_free or atoms == [expr] or not 0 < prod(map(len, columns)) <= _MOST_LISTED:
        return None
    tables = ((law, rows_of(law)) for law in space.laws_in(expr))
    empty = [{*map(equal, law.variables, cell)} for law, rows in tables for cell, mass in rows if mass == ZERO]
    cases: dict[Expr, list[Node]] = defaultdict(list)
    for values in product(*columns):
        at = dict(zip(atoms, values, strict=True))
        if not any(cell <= {equal(tree(x), tree(value)) for x, value in at.items()} for cell in empty):
            cases[settled(expr, at).xreplace(at)].append(grouped(list(map(tree, values))))
    return grouped(list(map(tree, atoms))), cases


def _convolved(expr: Expr, space: Space) -> dict[Expr, Expr] | None:
    """The masses of a sum of three or more independent counts, each with a table of numbers."""
    if space.weight is not None or space.joint is not None or not all(law.wholeness for law in space.laws_in(expr)):
        return None
    parts, terms = terms_of(expr, space), list[dict[int, Fraction]]()
    shift = parts.pop(sympy.S.One, sympy.S.Zero)
    for core, scale in parts.items():
        law, *others = space.laws_in(core)
        x = to_sympy(law.variable)
        whole, count = (own := over("sum", x, law.span), own.size) if law.span else (x, sympy.S.One)
        is_plain = core == whole and not (others or law.variables[1:] or space.parents(law))
        rows = rows_in(law, space.facts) if is_plain and count.is_Integer and scale.is_Integer else None
        if not rows or not all(row.mass.is_Rational for row in rows) or count > _MOST_CONVOLVED:
            return None
        terms += [{int(scale * value): Fraction(mass.p, mass.q) for value, mass in rows}] * int(count)
    if len(terms) < 3 or not shift.is_Rational or sum(max(each) - min(each) for each in terms) > _MOST_CONVOLVED:
        return None
    return {value + shift: sympy.S(mass) for value, mass in sorted(convolution(terms).items())}


def _values_of(expr: Expr, space: Space) -> list[Expr] | None:
    """A few numbers among which are all its values, in rising order."""
    found: set[Expr] = set()
    if expr.is_number:
        return [expr]
    if is_aggregate(expr, "min", "max"):
        return _values_of(expr.body, space)
    if expr.is_Symbol:
        if isinstance(element := node_of(expr), Indexed):
            samples = (law.variables[law.names.index(element.base)] for law in space.laws_in(expr) if law.span)
            expr = to_sympy(next(samples, element))
        for law in (each for each in space.laws_in(expr) if each.discrete and node_of(expr) in each.variables):
            where = Domain(law.variables, law.support, frozenset(law.variables), space.facts).range(
                node_of(expr), (each for each in law.variables if each != node_of(expr))
            )
            found = {*where.few_values}
    elif isinstance(expr, sympy.sign):
        found = {*map(sympy.Integer, (-1, 0, 1))}
    elif not isinstance(expr, Aggregate):
        parts = [
            _values_of(each, space) for each in ([piece for piece, _ in expr.args] if expr.is_Piecewise else expr.args)
        ]
        lists = [each for each in parts if each]
        if len(lists) == len(parts) and expr.is_Piecewise:
            found = {value for each in lists for value in each}
        elif len(lists) == len(parts) and prod(map(len, lists)) <= _MOST_COMBINED:
            found = {expr.func(*each) for each in product(*lists)}
    is_plain = 0 < len(found) <= _MOST_VALUES and all(each.is_number and each.is_real for each in found)
    return sorted(found) if is_plain else None
