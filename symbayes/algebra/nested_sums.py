"""A normal form for nested sums with free indices, ragged ranges and indicators.

A formula becomes a rational function of atoms: elements, indicators, and sums of one monomial that do not fall into
factors. Whatever depends on a label is split by group, f(g[i]) = Σₖ 1(g[i] = k) f(k), and the sum over the groups goes
outermost. So the size of a group is always the same atom, and cancels.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, permutations
from typing import TypeAlias

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.arrays import ArrayFacts
from symbayes.algebra.bridge import FUNCTIONS, Expr, Opaque, opaque, symbols_of, to_sympy
from symbayes.algebra.deltas import as_deltas, delta, is_indicator, joined_deltas, sides_of
from symbayes.algebra.equality import canonical
from symbayes.algebra.factoring import factored, factors, is_zero
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.sum_atoms import (
    OPEN,
    as_expr,
    closed_sum,
    divisors_in,
    evaluated_parts,
    is_free,
    is_sum,
    letters_of,
    with_own_letters,
)
from symbayes.model.plates.indices import put, shift_of
from symbayes.model.plates.model import PlateModel, elements_in
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    Add,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    Rel,
    call,
    element,
    multiply,
    node,
)
from symbayes.syntax.walk import (
    has_numeric_part,
    has_operator,
    literal,
    mentions,
    names,
    substitute,
    walk,
    without_aliases,
)

Spans: TypeAlias = tuple[IndexRange, ...]  # of nested sums, the outermost first

GROUP = OPEN + "0"  # the index of any group, in `divisors`
_FEW, _SEVERAL, _PASSES = 2, 12, 4


def provably_equal_arrays(left: Node, right: Node, model: PlateModel) -> bool:
    """True only if the two agree, at every value of their free indices, wherever both are defined and the facts hold.

    False means that no proof was found, not that they differ.
    """
    if left == right:
        return True
    if any(has_operator(side) or has_numeric_part(side) for side in (left, right)):
        return False
    try:
        sums = NestedSums(model, left, right)
        return sums.is_zero(left - right) and not sums.unsure_divisors(left, right)
    except NotExpressible:
        return False


class NestedSums:
    """Normal forms of formulas with the free indices of the given ones. They must hold no E or P."""

    def __init__(self, model: PlateModel, *formulas: Node) -> None:
        self.facts = ArrayFacts(model, *formulas)
        self.divisors: dict[Expr, IndexRange] = {}  # totals of a group that were taken not to be 0, even if it is empty
        self._letters, self._written_out = count(1), _FEW
        self._known: dict[Node, Expr] = {}
        self._constraints: list[tuple[tuple[IndexRange, ...], Node, Node]] = []
        self._constrain()

    def form(self, formula: Node) -> Expr:
        """Raises NotExpressible where it divides by zero."""
        found = self._normal(with_own_letters(without_aliases(formula)))
        for _ in range(_PASSES):  # what cancels in one pass may let a sum be worked out in the next
            found, before = self._normal(from_sympy(found)), found
            if found == before:
                break
        return found

    def is_zero(self, formula: Node) -> bool:
        if is_zero(found := self.form(formula)) or is_zero(found := self.form(self.gathered(found))):
            return True
        self._written_out, self._known = _SEVERAL, {}
        try:
            return is_zero(self.form(put(from_sympy(found), self._stated_values())))
        finally:
            self._written_out, self._known = _FEW, {}

    def _stated_values(self) -> dict[str, Node]:
        """Of the names that a fact such as `K = 3` fixes."""
        equations = (each.terms for each in self.facts.stated if isinstance(each, Rel) and each.ops == ("=",))
        scalars = (pair for pair in equations if not self.facts.model.free_ranges(Group("()", pair)))
        return {name.id: value for name, value in scalars if isinstance(name, Name)}

    def gathered(self, form: Expr, every_sum: bool = False) -> Node:
        """With the sums of fractions, or else every sum, over one range made into one whose body is factored."""
        bodies: dict[IndexRange, Expr] = {}
        rest = []
        for core, scale in linear_parts(form, lambda atom: _is_gathered(atom, every_sum)).items():
            if isinstance(core, Opaque) and isinstance(core.node, Reduction):
                ((span,), body) = self.opened(core)
                shared = next((each for each in bodies if (each.low, each.high) == (span.low, span.high)), span)
                body = self._normal(put(from_sympy(body), {span.index: Name(shared.index)}))
                bodies[shared] = bodies.get(shared, 0) + scale * body
            else:
                rest.append(scale * core)
        sums = (Reduction("sum", from_sympy(factored(body)), span) for span, body in bodies.items())
        return sum(sums, from_sympy(sum_of(*rest)))

    def unsure_divisors(self, *defined: Node) -> list[tuple[Node, IndexRange]]:
        """Those of `divisors` that neither the facts nor the formulas, by having a value, keep from being 0."""
        unsure = []
        for divisor, groups in list(self.divisors.items()):
            self.facts.ranges[GROUP] = groups
            known = [Fact(each, "!=") for formula in defined for each in self._divided_by(formula, groups)]
            for fact in (each for each in self.facts.stated if isinstance(each, Rel) and each.ops != ("in",)):
                match self.facts.model.free_ranges(fact):
                    case (span,) if (span.low, span.high) == (groups.low, groups.high):
                        gap = self.form(put(fact.terms[0] - fact.terms[1], {span.index: Name(GROUP)}))
                        known.append(Fact(-gap if "<" in fact.ops[0] else gap, fact.ops[0].replace("<", ">")))
            if not (sign(divisor, Facts(known)).nonzero or self.facts.sign(from_sympy(divisor)).nonzero):
                unsure.append((from_sympy(divisor), groups))
        return unsure

    def _divided_by(self, formula: Node, groups: IndexRange) -> Iterator[Expr]:
        """The factors of the divisors in each sum over all the groups."""
        for part in evaluated_parts(with_own_letters(without_aliases(formula))):
            if isinstance(part, Reduction) and tuple(part.span.children()) == (groups.low, groups.high):
                for divisor in divisors_in(put(part.body, {part.span.index: Name(GROUP)})):
                    yield from self.factors(divisor)

    def factors(self, formula: Node) -> list[Expr]:
        """Those of its numerator."""
        return [each for each, power in _factors(self.form(formula)) if power > 0]

    def has_label(self, formula: Node) -> bool:
        """Whether it depends on the group of a row, and so is split by group."""
        return any(each.base in self.facts.labels and is_free(each) for each in elements_in(with_own_letters(formula)))

    def opened(self, product: Expr, letters: Sequence[str] | None = None) -> tuple[Spans, Expr]:
        """A product as one nested sum, of its sums that mention the `letters`. With none, of its outermost sums."""
        spans: list[IndexRange] = []
        parts = []
        for factor in sympy.Mul.make_args(product):
            base, power = factor.as_base_exp()
            whole = base.node if isinstance(base, Opaque) and power.is_Integer and power > 0 else None
            if not (is_sum(whole) and (letters is None or base.names.intersection(letters))):
                parts.append(factor)
                continue
            assert isinstance(whole, Reduction) and isinstance(whole.span, IndexRange)
            for _ in range(power):
                span = self._fresh(whole.span)
                body = as_expr(put(whole.body, {whole.span.index: Name(span.index)}))
                inner, body = self.opened(body, [*letters, span.index] if letters else ())
                spans += (span, *inner)
                parts.append(body)
        return tuple(spans), product_of(*parts)

    def summed(self, body: Node, spans: Spans) -> Expr:
        """The form of a nested sum, whose body is made of parts of other forms."""
        letters: dict[str, Node] = {}
        fresh = []
        for span in spans:
            fresh.append(self._fresh(span.map(lambda end: from_sympy(self._normal_end(put(end, letters))))))
            letters[span.index] = Name(fresh[-1].index)
        return self._by_terms(self._normal(put(body, letters)), tuple(fresh))

    def _normal_end(self, end: Node) -> Expr:
        return to_sympy(end) if not any(map(is_sum, walk(end))) else opaque(end)

    def _fresh(self, span: IndexRange) -> IndexRange:
        fresh = replace(span, index=f"{OPEN}{next(self._letters)}")
        self.facts.ranges[fresh.index] = fresh
        return fresh

    def _normal(self, formula: Node) -> Expr:
        if formula not in self._known:
            self._known[formula] = self._worked_out(formula)
        return self._known[formula]

    def _worked_out(self, formula: Node) -> Expr:
        match formula:
            case Add(terms):
                return sum_of(*map(self._normal, terms))
            case Neg(operand):
                return -self._normal(operand)
            case Reduction("sum", body, IndexRange() as span):
                return self.summed(body, (span,))
            case Reduction("mean", body, IndexRange() as span):
                return self._normal(Reduction("sum", body, span) / count_of(span))
            case Reduction("prod", body, IndexRange() as span) if (found := self._product(body, span)) is not None:
                return self._normal(found)
            case Choice(then, _, otherwise) if INFINITY in walk(then + otherwise):
                raise NotExpressible("An infinite case cannot be multiplied by its indicator.")
            case Choice(then, condition, otherwise) if not any(divisors_in(then + otherwise)):
                met = Call("indicator", (condition,))
                return self._normal(met * then + (1 - met) * otherwise)
            case Call("indicator", (condition,)) if (simpler := as_deltas(condition)) != formula:
                return self._normal(simpler)
        return self._by_terms(self._from_parts(formula), ())

    def _from_parts(self, formula: Node) -> Expr:
        match formula:
            case Mul(parts):
                return product_of(*map(self._normal, parts))
            case Div(top, bottom):
                return self._normal(top) * self._normal(Pow(bottom, -ONE))
            case Pow(base, exponent) if (power := self._normal(exponent)).is_Integer:
                if power >= 0:
                    return self._normal(base) ** power
                return product_of(*(each ** (times * power) for each, times in _factors(self._normal(base))))
            case Pow(base, exponent):
                return canonical(self._normal(base) ** self._normal(exponent), self.facts.about(formula))
            case Call("indicator", (condition,)):
                return self._indicator(condition)
            case Call(name, args) if name in FUNCTIONS:
                return canonical(FUNCTIONS[name](*map(self._normal, args)), self.facts.about(formula))
            case Reduction("prod" | "min" | "max" | "median" as op, body, IndexRange() as span):
                fresh = self._fresh(span)
                return closed_sum(op, self._normal(put(body, {span.index: Name(fresh.index)})), fresh)
            case Indexed(base):
                return opaque(element(base, *(from_sympy(to_sympy(at)) for at in formula.indices)))
        return to_sympy(formula) if not any(formula.children()) else opaque(formula)

    def _product(self, body: Node, span: IndexRange) -> Node | None:
        """Factor by factor, and by its logarithm where the terms are positive."""
        match body:
            case _ if not mentions(body, [span.index]):
                return body ** count_of(span) if self.facts.sign(count_of(span)).nonnegative else None
            case Mul(parts):
                return multiply(Reduction("prod", each, span) for each in parts)
            case Div(top, bottom):
                return Reduction("prod", top, span) / Reduction("prod", bottom, span)
        return call("exp", Reduction("sum", call("log", body), span)) if self.facts.sign(body).positive else None

    def _indicator(self, condition: Node) -> Expr:
        whole = opaque(Call("indicator", (condition,)))
        if not (sides := sides_of(whole)):
            return whole
        first, second = sides
        if first == second or self.facts.sign(first - second).nonzero:
            return sympy.Integer(first == second)
        for number, label in (sides, sides[::-1]):
            if literal(number) is not None and isinstance(label, Indexed):
                values = self._values(self.facts.range_of(label))
                if number in values[:1]:  # the indicators of all the values add up to 1
                    return 1 - sum_of(*(opaque(delta(label, each)) for each in values[1:]))
        return opaque(delta(first, second))

    def _values(self, span: IndexRange | None) -> list[Node]:
        """Those of a range that is short enough to write out."""
        low, high = (literal(end) for end in span.children()) if span else (None, None)
        if low is None or high is None or low % 1 or high % 1 or high - low >= self._written_out:
            return []
        return list(map(node, range(int(low), int(high) + 1)))

    def _by_terms(self, body: Expr, spans: Spans) -> Expr:
        terms = linear_parts(body, _has_index).items()
        return sum_of(*(scale * self._term(core, spans) for core, scale in terms))

    def _term(self, product: Expr, spans: Spans) -> Expr:
        """Each rule hands what it makes back to `summed`, and the last finds nothing more to do."""
        if spans:
            inner, product = self.opened(product, [span.index for span in spans])
            spans += inner
        product = product_of(*(_once(factor) for factor in sympy.Mul.make_args(product)))
        if (joined := joined_deltas(product, spans, self.facts)) is not None:
            return self.summed(*joined)
        for rule in (self._split_by_group, self._without_an_index, self._with_usual_ends):
            if (found := rule(product, spans)) is not None:
                return found
        return self._nested(sympy.Mul.make_args(product), spans)

    def _split_by_group(self, product: Expr, spans: Spans) -> Expr | None:
        def looked_into(factor: Expr) -> Sequence[Node]:
            sides = sides_of(factor)
            if sides and not all(isinstance(each, Indexed) for each in sides):
                return [each.index for each in sides if isinstance(each, Indexed)]
            return [atom.node for atom in symbols_of(factor) if isinstance(atom, Opaque)]

        parts = (part for factor in sympy.Mul.make_args(product) for part in looked_into(factor))
        labels = {each for each in elements_in(*parts, *spans) if each.base in self.facts.labels and is_free(each)}
        if not labels:
            return None
        label = min(labels, key=lambda each: (len([*walk(each)]), repr(each)))
        groups = self._fresh(self.facts.labels[label.base])
        body = from_sympy(product)
        for divisor in (each for each in divisors_in(body) if label in walk(each) and any(map(is_sum, walk(each)))):
            self.facts.ranges[GROUP] = groups
            for each, _ in _factors(self._normal(substitute(divisor, {label: Name(GROUP)}))):
                self.divisors |= {each: groups} if GROUP in letters_of(each) else {}
        values: dict[Node, Node] = {label: Name(groups.index)}
        moved = (span.map(lambda end: substitute(end, values)) for span in spans)
        return self.summed(delta(label, Name(groups.index)) * substitute(body, values), (groups, *moved))

    def _without_an_index(self, product: Expr, spans: Spans) -> Expr | None:
        """Works out one of the sums: a short one, one of a power of its index, or one of a label's indicators."""
        for span in spans:
            others = tuple(each for each in spans if each != span)
            if values := self._values(span):
                return sum_of(*(self._at(product, others, span.index, each) for each in values))
            if any(mentions(each, [span.index]) for each in others):
                continue
            moving = product_of(*(each for each in sympy.Mul.make_args(product) if span.index in letters_of(each)))
            letter, sides = Name(span.index), sides_of(moving)
            base, power = moving.as_base_exp()
            if sides and letter in sides:
                (label,) = {*sides} - {letter}
                if not mentions(label, [span.index]) and self.facts.is_within(label, span):
                    return self.summed(from_sympy(product / moving), others)
            is_power = base == to_sympy(letter) and power.is_Integer and power > 0
            if (moving == 1 or is_power) and self.facts.sign(count_of(span)).nonnegative:
                ends = to_sympy(span.low), to_sympy(span.high)
                total = sympy.summation(moving, (base, *ends)) if is_power else to_sympy(count_of(span))
                return self.summed(from_sympy(total * product / moving), others)
        return None

    def _at(self, product: Expr, spans: Spans, index: str, place: Node) -> Expr:
        moved = (span.map(lambda end: put(end, {index: place})) for span in spans)
        return self.summed(put(from_sympy(product), {index: place}), tuple(moved))

    def _with_usual_ends(self, product: Expr, spans: Spans) -> Expr | None:
        """Σ x[t - 1] for t in 2..T becomes Σ x[t] for t in 1..T - 1, and then the whole sum less x[T]."""
        body = from_sympy(product)
        for place, span in enumerate(spans):
            letter, others = Name(span.index), (*spans[:place], *spans[place + 1 :])
            indices = (shift_of(at) for each in elements_in(body) for at in each.indices)
            shifts = [shifted[1] for shifted in indices if shifted and shifted[0] == span.index]
            if not shifts or any(mentions(each, [span.index]) for each in others):
                continue
            if least := min(shifts):
                moved = span.map(lambda end, least=least: end + least)  # type: ignore[misc]
                return self.summed(put(body, {span.index: letter - least}), (*others, moved))
            low, (extra, end) = literal(span.low), to_sympy(span.high).as_coeff_Add()
            is_short = (low == 2, extra == -1 and end != 0)
            if max(shifts) or not any(is_short) or any(divisors_in(body)):
                continue
            if self.facts.sign(count_of(span)).nonnegative:
                wider = replace(span, low=ONE) if is_short[0] else replace(span, high=span.high + 1)
                added = ONE if is_short[0] else from_sympy(end)
                return self.summed(body, (*others, wider)) - self._at(product, others, span.index, added)
        return None

    def _nested(self, parts: Sequence[Expr], spans: Spans) -> Expr:
        """The product of the sums that share no index, each with the same choice of its outermost index."""
        if not spans:
            return product_of(*parts)
        linked, holders = {spans[0].index}, [*map(letters_of, parts), *({span.index, *names(span)} for span in spans)]
        for _ in spans:
            linked |= {span.index for span in spans for each in holders if span.index in each and linked & each}
        own = tuple(span for span in spans if span.index in linked)
        inside = [each for each in parts if linked & letters_of(each)]

        def weight(span: IndexRange) -> tuple[bool, int, int, int]:
            held = [each for each in inside if span.index in letters_of(each)]
            is_group = any(Name(span.index) in sides_of(each) for each in held)
            rows = (each for each in elements_in(*map(from_sympy, held)) if each.indices[0] == Name(span.index))
            return is_group, sum(bool(each.as_base_exp()[1].is_negative) for each in held), len(held), len([*rows])

        def around(span: IndexRange) -> Expr:
            return self._constrained(closed_sum("sum", self._nested(inside, tuple(s for s in own if s != span)), span))

        roots = [span for span in own if linked.isdisjoint(names(span))]
        most = max(map(weight, roots))
        whole = min((around(span) for span in roots if weight(span) == most), key=sympy.default_sort_key)
        rest = [each for each in parts if each not in inside]
        return whole * self._nested(rest, tuple(span for span in spans if span not in own))

    def _constrain(self) -> None:
        """Solves each stated equation, such as Σ a[k] = 0, for one of its sums."""
        for fact in (each for each in self.facts.stated if isinstance(each, Rel) and each.ops == ("=",)):
            spans = tuple(map(self._fresh, typed := self.facts.model.free_ranges(fact)))
            letters = {old.index: Name(new.index) for old, new in zip(typed, spans, strict=True)}
            gap = self.form(put(fact.terms[0] - fact.terms[1], letters))
            totals = (atom for atom in symbols_of(gap) if isinstance(atom, Opaque) and is_sum(atom.node))
            for atom in sorted(totals, key=lambda each: (-len(each.name), each.name)):
                parts = linear_parts(gap, atom.__eq__)
                is_general = atom.names >= {span.index for span in spans}
                if is_general and parts.keys() <= {1, atom} and self.facts.sign(from_sympy(parts[atom])).nonzero:
                    self._constraints.append((spans, atom.node, from_sympy(-parts.get(sympy.S.One, 0) / parts[atom])))
                    self._known.clear()
                    break

    def _constrained(self, total: Expr) -> Expr:
        if not (isinstance(total, Opaque) and self._constraints):
            return total
        places = sorted({at for each in elements_in(total.node) for at in each.indices if is_free(at)}, key=repr)
        for spans, pattern, meaning in self._constraints:
            for chosen in permutations(places, len(spans)):
                letters: Mapping[str, Node] = {span.index: at for span, at in zip(spans, chosen, strict=True)}
                if as_expr(put(pattern, letters)) == total and all(map(self.facts.is_within, chosen, spans)):
                    return as_expr(put(meaning, letters))
        return total


def _factors(form: Expr) -> list[tuple[Expr, int]]:
    scale, found = factors(form)
    if scale == 0:
        raise NotExpressible("A denominator is always 0 here.")
    turned = [(each, power) for each, power in found if each.is_Add and each.could_extract_minus_sign()]
    kept = [(-each if (each, power) in turned else each, power) for each, power in found]
    return [(scale * (-1) ** sum(abs(power) for _, power in turned), 1), *kept]


def _once(factor: Expr) -> Expr:
    base, power = factor.as_base_exp()
    return base if isinstance(base, Opaque) and is_indicator(base.node) and power.is_positive else factor


def _has_index(atom: Expr) -> bool:
    return isinstance(atom, Opaque) or atom.name[0] == OPEN


def _is_gathered(atom: Expr, every_sum: bool) -> bool:
    return isinstance(atom, Opaque) and is_sum(atom.node) and (every_sum or any(divisors_in(atom.node)))
