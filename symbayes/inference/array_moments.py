"""Means of polynomials in the elements of arrays that are independent given their arguments.

The laws are averaged over one at a time, children first. The mean of a product of elements is a sum over the ways in
which their indices can coincide: for each partition, a Kronecker delta and a joint cumulant for each block. The normal
form of nested sums does the rest.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from math import factorial
from typing import TypeAlias, TypeVar

import sympy
from sympy.utilities.iterables import multiset_partitions

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.array_formulas import lettered, tidiest, written
from symbayes.algebra.arrays import FINITE, ArrayFacts, ranges_of, support_of
from symbayes.algebra.bridge import Expr, Opaque
from symbayes.algebra.deltas import delta
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.nested_sums import NestedSums
from symbayes.algebra.sum_atoms import divisors_in, letters_of
from symbayes.derivation.builder import chain, unsolved
from symbayes.derivation.step import Step
from symbayes.derivation.wording import summing
from symbayes.model.families.construction import build_law
from symbayes.model.plates.indices import put
from symbayes.model.plates.model import PlateLaw, PlateModel, elements_in
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import (
    ONE,
    Alias,
    Call,
    Indexed,
    IndexRange,
    Name,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    add,
    equal,
    multiply,
    node,
)
from symbayes.syntax.walk import has_operator, literal, mentions, names, outermost, substitute, walk

# E[formula] of one variable with this family, and the conditions under which it exists.
ElementMean: TypeAlias = Callable[[Node, Node, Call], tuple[Node, tuple[Node, ...]]]
T = TypeVar("T")
_MOST_FACTORS = 6
_VALUE = "value?"  # no user can type it


class ArrayMoments:
    """The names that are `fixed`, and those with no law, are constants. Each method raises NoAnswer, or adds steps."""

    def __init__(self, sums: NestedSums, fixed: Collection[str], of_one: ElementMean, order: Sequence[str]) -> None:
        self.sums, self.model, self.of_one, self.order = sums, sums.facts.model, of_one, order
        self.laws = [law for law in _children_first(self.model) if law.name not in fixed]
        self.random = [law.name for law in self.laws]
        self.given = tuple(Name(law.name) for law in self.model.laws if law.name in fixed)
        self.steps: list[Step] = []
        self.conditions: list[Node] = []

    def mean(self, formula: Node, is_asked: bool = True) -> Expr:
        """The working of one that is only needed on the way stands under its step."""
        self._require_polynomial(formula)
        form, steps = self.sums.form(formula), list[Step]()
        if (expanded := self.shown(form)) != formula:
            steps.append(Step(say("{}.", summing(formula)), chain(formula, expanded)))
        for law in self.laws:
            if law.name in letters_of(form):
                form = self._over(law, form, steps)
        reason = say("Expectation is linear, so put those means in.")
        claim = chain(self.label("E", formula), self.tidiest(form))
        steps = list(dict.fromkeys(steps))
        self.steps += [*steps, Step(reason, claim)] if is_asked else [Step(reason, claim, steps=tuple(steps))]
        return form

    def covariance(self, first: Node, second: Node) -> Expr:
        known = len(self.steps)
        means = {each: self.mean(each, is_asked=False) for each in dict.fromkeys((first, second))}
        product = first**2 if first == second else first * second
        form = self.sums.form(from_sympy(self.mean(product, is_asked=False) - means[first] * means[second]))
        if first == second and (short := self._variances_added(first, form)):
            self.steps[known:] = [short]
            return form
        if first == second:
            reason = say("The variance is the mean of the square less the square of the mean.")
            label, apart = self.label("Var", first), self.label("E", first) ** 2
        else:
            reason = say("The covariance is the mean of the product less the product of the means.")
            label, apart = self.label("Cov", first, second), self.label("E", first) * self.label("E", second)
        self.steps.append(Step(reason, chain(label, self.label("E", product) - apart, self.tidiest(form))))
        return form

    def _variances_added(self, formula: Node, variance: Expr) -> Step | None:
        """The one step for a formula that is linear in the independent elements of one law."""
        form = self.sums.form(formula)
        laws = [law for law in self.laws if law.name in letters_of(form)]
        if len(laws) != 1 or {*(law := laws[0]).arguments} & {*self.random} or law.written.name in FINITE:
            return None
        parts = linear_parts(form, lambda atom: law.name in letters_of(atom))
        for core in (core for core in parts if core != 1):
            factors = map(from_sympy, sympy.Mul.make_args(self.sums.opened(core, [law.name])[1]))
            if [type(each) for each in factors if mentions(each, [law.name])] != [Indexed]:
                return None
        if law.written.name == "Multinomial" or law.name in self.model.labels:
            return None
        second, first = (self.of_one(each, law.variable, law.written)[0] for each in (law.variable**2, law.variable))
        spread = self.tidiest(self.sums.form(second - first**2))
        own = equal(self.label("Var", law.variable), spread)
        reason = "It is linear in independent elements, so their variances add, with their weights squared. Here {}."
        lines = []
        match [(self.shown(core), scale) for core, scale in parts.items() if core != 1]:
            case [(Reduction("sum", element, span), scale)] if element == law.variable:
                lines = [self.shown(scale**2) * Reduction("sum", Alias(self.label("Var", element), spread), span)]
        return Step(say(reason, own), chain(self.label("Var", formula), *lines, self.tidiest(variance)))

    def label(self, name: str, *args: Node) -> Node:
        return Operator(name, args, self.given)

    def shown(self, form: Expr) -> Node:
        return written(form, self.sums, self.order)

    def tidiest(self, form: Expr) -> Node:
        return tidiest(form, self.sums, self.order)

    def _require_polynomial(self, formula: Node) -> None:
        """Before anything cancels, as a random count of 0 would in N/N."""
        for divisor in (each for each in divisors_in(formula) if letters_of(self.sums.form(each)) & {*self.random}):
            laws = (law for law in self.laws if mentions(divisor, [law.name]))
            is_whole = any(fact.name == "integer" for law in laws for fact in support_of(law) if isinstance(fact, Call))
            if is_whole or any(isinstance(part, Reduction) for part in walk(divisor)):
                raise unsolved("symbayes cannot average a ratio with the random denominator {}.", divisor)
        for part in (each for each in walk(formula) if mentions(each, self.random)):
            match part:
                case Call("sqrt" | "log", (inside,)) | Pow(inside) if not _is_whole_power(part):
                    if not self.sums.facts.sign(inside).nonnegative:
                        raise unsolved("{} may have no value, as {} may be negative.", part, inside)
        if any(isinstance(part, IndexRange) and mentions(part, self.random) for part in walk(formula)):
            raise unsolved("symbayes cannot average a sum with a random number of terms, beside indices.")
        wanted = set(names(formula))
        for law in self.laws:
            if law.name in wanted:
                self._require_usable(law)
                wanted.update(law.arguments)
        for fact in self.model.facts:
            is_implied = any(fact in support_of(law) for law in self.laws)
            if has_operator(fact) or (mentions(fact, self.random) and not is_implied):
                raise unsolved("symbayes cannot take {} into account in a mean over arrays.", fact)

    def _require_usable(self, law: PlateLaw) -> None:
        variable, family = law.variable, law.written.name
        if mentions(law.written, [law.name]):
            raise unsolved("symbayes cannot average over {}, whose elements depend on each other.", variable)
        if law.statement.given or family in ("density", "pmf", "Dirichlet"):
            raise unsolved("Beside indices, symbayes cannot average over this kind of law of {}.", variable)
        if family == "Multinomial" and not law.written.args[1:]:
            raise unsolved("Say how many draws {} counts, as in Multinomial(N, p[k] for k in 1..K).", variable)
        ends = [[(span.low, span.high) for span in each] for each in (law.spans, self._axes(law))]
        if (
            not isinstance(variable, Name | Indexed)
            or ends[0] != ends[1]
            or any(mentions(s, self.random) for s in law.spans)
        ):
            raise unsolved("symbayes needs a law for each element of {}, and a fixed number of them.", Name(law.name))
        others = ArrayFacts(replace(self.model, laws=tuple(each for each in self.laws if each.name in law.arguments)))
        for fact in (each for each in ranges_of(law, self.model) if mentions(each, self.random)):
            if not others.follows(closed(fact)):
                raise unsolved("The law of {} needs {}, which the other laws do not ensure.", variable, fact)

    def _axes(self, law: PlateLaw) -> Iterator[IndexRange]:
        axes = self.model.axes.get(law.name, ())
        letters = {axis.index: Name(span.index) for axis, span in zip(axes, law.spans, strict=False)}
        rows = axes[:-1] if law.written.name == "Multinomial" else axes
        return (axis.map(lambda end: put(end, letters)) for axis in rows)

    def _over(self, law: PlateLaw, form: Expr, steps: list[Step]) -> Expr:
        """The mean over one law, given the others."""
        later = self.random[self.random.index(law.name) + 1 :]
        terms, totals = [], []
        for core, scale in linear_parts(form, lambda atom: law.name in letters_of(atom)).items():
            value = core if core == 1 else self._of_product(law, core, steps)
            terms.append(scale * value)
            if core != 1 and not _is_one_element(core):
                given = (*self.given, *(Name(name) for name in later if name in (*law.arguments, *letters_of(core))))
                claim = chain(Operator("E", (self.shown(core),), given), self.shown(value))
                totals.append(
                    Step(
                        say("Different elements are independent, so treat apart the terms whose indices coincide."),
                        claim,
                    )
                )
        steps += totals
        return self.sums.form(from_sympy(sum_of(*terms)))

    def _of_product(self, law: PlateLaw, core: Expr, steps: list[Step]) -> Expr:
        spans, product = self.sums.opened(core, [law.name])
        functions: dict[Node | None, Expr] = {}
        for factor in sympy.Mul.make_args(product):
            variable = self._variable_in(from_sympy(factor), law)
            functions[variable] = functions.get(variable, 1) * factor
        constant = from_sympy(functions.pop(None, sympy.S.One))
        factors = [(variable, from_sympy(each)) for variable, each in functions.items() if variable]
        if law.written.name == "Multinomial":
            factors = [(variable, variable) for variable, each in factors for _ in range(_degree(each, variable))]
        for at, axis in (pair for each in elements_in(*(v for v, _ in factors)) for pair in self.model.axes_at(each)):
            own, sign = self.sums.facts.range_of(at), self.sums.facts.sign
            if own and (sign(own.high - axis.high).positive or sign(axis.low - own.low).positive):
                raise unsolved("A sum runs over elements of {} that have no law.", Name(law.name))
        if len(factors) > _MOST_FACTORS:
            raise unsolved("symbayes averages products of up to {} sums, and this has more.", str(_MOST_FACTORS))
        cumulants: dict[tuple[int, ...], Node] = {}
        terms = []
        for blocks in multiset_partitions(list(range(len(factors)))):
            for block in (tuple(each) for each in blocks if tuple(each) not in cumulants):
                cumulants[block] = self._cumulant(law, [factors[k] for k in block], steps)
            terms.append(self.sums.summed(multiply((constant, *(cumulants[tuple(each)] for each in blocks))), spans))
        return self.sums.form(from_sympy(sum_of(*terms)))

    def _variable_in(self, factor: Node, law: PlateLaw) -> Node | None:
        if not mentions(factor, [law.name]):
            return None
        first, *others = {
            each for each in walk(factor) if isinstance(each, Name | Indexed) and names(each)[:1] == (law.name,)
        }
        if others or any(mentions(each, [law.name]) for each in outermost(factor, (Reduction,))):
            whole = lettered(factor, self.model, self.order)
            shown = Name(law.name) if any(not name[0].isalpha() for name in names(whole)) else whole
            raise unsolved(
                "Beside indices, symbayes averages polynomials in single elements. This is none in {}.", shown
            )
        return first

    def _cumulant(self, law: PlateLaw, factors: Sequence[tuple[Node, Node]], steps: list[Step]) -> Node:
        """The joint cumulant of functions of elements, which is 0 unless the elements are one."""
        first = factors[0][0]
        places = [each.indices for each, _ in factors if isinstance(each, Indexed)]
        if law.written.name == "Multinomial":
            return _of_counts(law, places)
        functions = [substitute(function, {variable: first}) for variable, function in factors]
        value = _from_means(functions, lambda block: self._of_element(law, first, multiply(block), steps))
        return _coinciding(places) * from_sympy(self.sums.form(value))

    def _of_element(self, law: PlateLaw, variable: Node, function: Node, steps: list[Step]) -> Node:
        letters = dict(zip(names(*law.variable.children()), getattr(variable, "indices", ()), strict=True))
        if law.written.name in FINITE or law.name in self.model.labels:
            return self._over_values(put(law.written, letters), variable, function)
        function = from_sympy(self.sums.form(function))
        own = substitute(function, {variable: law.variable})
        if any(elements_in(substitute(function, {variable: ONE}))) or mentions(
            substitute(function, {variable: ONE}), self.sums.facts.ranges
        ):
            raise unsolved("symbayes cannot average this function of {}, as it varies with an index.", law.variable)
        value, conditions = self.of_one(own, law.variable, law.written)
        for each in (each for each in conditions if not self.sums.facts.follows(each)):
            if mentions(each, self.random):
                raise unsolved("{} exists only if {}, which is a matter of chance.", self.label("E", own), each)
            self.conditions.append(each)
        given = (*self.given, *(Name(name) for name in law.arguments if name in self.random))
        steps.append(Step(say("By the law of {}:", law.variable), chain(Operator("E", (own,), given), value)))
        return put(value, letters)

    def _over_values(self, family: Node, variable: Node, function: Node) -> Node:
        assert isinstance(family, Call) and isinstance(variable, Name | Indexed)
        at_value = substitute(function, {variable: Name(_VALUE)})
        match family.args:
            case (Reduction("each", mass, IndexRange() as span),):
                return Reduction("sum", put(mass, {span.index: Name(_VALUE)}) * at_value, replace(span, index=_VALUE))
        law = build_law(family, (Name(_VALUE),))
        if family.name in FINITE:
            masses = [*law.parameters.values()]
            listing = enumerate(masses, 1) if family.name == "Categorical" else enumerate((1 - masses[0], masses[0]))
            return add(mass * put(at_value, {_VALUE: node(value)}) for value, mass in listing)
        assert law.density is not None and isinstance(variable, Indexed)
        return Reduction("sum", law.density * at_value, replace(self.model.labels[variable.base], index=_VALUE))


def _from_means(items: Sequence[T], mean: Callable[[list[T]], Node]) -> Node:
    """A joint cumulant, from the means of products."""
    return add(
        node((-1) ** (len(blocks) - 1) * factorial(len(blocks) - 1))
        * multiply(mean([items[k] for k in block]) for block in blocks)
        for blocks in multiset_partitions(list(range(len(items))))
    )


def _coinciding(places: Sequence[tuple[Node, ...]]) -> Node:
    return multiply(delta(*pair) for other in places[1:] for pair in zip(places[0], other, strict=True))


def _of_counts(law: PlateLaw, places: Sequence[tuple[Node, ...]]) -> Node:
    """The joint cumulant of multinomial counts: that of the indicators of one draw, times the number of draws."""
    letters = names(*law.variable.children())
    draws, vector = law.written.args[0], law.vector
    assert vector is not None

    def of_draw(block: list[tuple[Node, ...]]) -> Node:
        return _coinciding(block) * put(vector.body, dict(zip(letters, block[0], strict=True)))

    total = put(draws, dict(zip(letters[:-1], places[0], strict=False)))
    return _coinciding([place[:-1] for place in places]) * total * _from_means(places, of_draw)


def _is_whole_power(part: Node) -> bool:
    return isinstance(part, Pow) and (power := literal(part.exponent)) is not None and power % 1 == 0


def _degree(function: Node, variable: Node) -> int:
    match function:
        case Pow(base, Num(power)) if base == variable and power % 1 == 0:
            return int(power)
    if function != variable:
        raise unsolved("Of multinomial counts, symbayes averages only polynomials.")
    return 1


def _children_first(model: PlateModel) -> list[PlateLaw]:
    try:
        order = [*TopologicalSorter({law.name: law.arguments for law in model.laws}).static_order()]
    except CycleError as circle:
        raise unsolved("The laws of {} go round in a circle.", listed(map(Name, circle.args[1][1:]))) from None
    return [law for name in reversed(order) if (law := model.law_of(name))]


def _is_one_element(core: Expr) -> bool:
    base = core.as_base_exp()[0]
    return base.is_Symbol and not (isinstance(base, Opaque) and not isinstance(base.node, Indexed))
