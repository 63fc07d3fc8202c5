"""A density that the data choose case by case, as a product with a power for each case: f₁^y f₀^(1 - y)."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from symbayes.model.families.law import Law
from symbayes.model.families.tables import inside_support, looked_up
from symbayes.syntax import tree
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import ONE, ZERO, Call, Choice, Group, Indexed, Name, Node, Rel, call, equal, multiply
from symbayes.syntax.walk import literal, mentions, outermost, rewrite, substitute, walk

_MOST = 32  # a law with more cases is left whole


class Case(NamedTuple):
    share: Node  # 1 in the rows of this case and 0 in the others
    density: Node
    zeros: tuple[Node, ...] = ()  # 0 in every row of this case that is possible, as x is under Poisson(0)


def labels_in(laws: Iterable[Law], facts: Iterable[Node]) -> frozenset[Node]:
    """The elements of samples that are 0 or 1."""
    found = {law.variable for law in laws if law.written.name == "Bernoulli"}
    for fact in (*facts, *(each for law in laws for each in law.support)):
        match fact:
            case Rel((element, Group("{}", values)), ("in",)) if {*values} == {ZERO, ONE}:
                found.add(element)
    return frozenset(each for each in found if isinstance(each, Indexed))


def cases_of(law: Law, labels: Collection[Node], unknowns: Collection[str]) -> list[Case]:
    """One for each way in which the conditions on other data can fall. Their shares add up to 1."""
    if law.span is None or not _may_split(whole := inside_support(law), frozenset(labels) - {*law.variables}):
        return [Case(ONE, inside_support(law))]
    censorings = [clause.value for clause in law.censorings]

    def is_on_data(condition: Node) -> bool:
        is_counted = law.weight != ONE and bool(_fixed(condition))  # a weighted table's counts are shares too
        is_own = mentions(condition, law.names) and not (condition in censorings or is_counted)
        return (
            law.span is not None
            and mentions(condition, [law.span.index])
            and not (is_own or mentions(condition, unknowns))
        )

    def split(density: Node) -> Iterator[Case]:
        others = {part for part in walk(density) if isinstance(part, Indexed)} - {*law.variables}
        condition = next(filter(is_on_data, _conditions(density)), None)
        covariates = {*outermost(condition, (Indexed,))} if condition else others
        if len(covariates) == 1 and (label := covariates.pop()) in labels and label not in law.variables:
            for share, value in ((label, ONE), (1 - label, ZERO)):
                yield from _times(share, split(_put(density, {label: value})))
        elif condition:
            share = call("indicator", condition)
            yield from _times(share, split(_put(_decided(density, condition, True), _fixed(condition))))
            rest = split(_decided(density, condition, False))
            yield from _outside(share, condition, rest)
        else:
            yield _without_zeros(density)

    def is_crossed(argument: Node) -> bool:
        """As in a + b*1(c > 3) + d*1(c > 5). No row may have a + d, so nothing may be asked of it."""
        for condition in filter(is_on_data, _conditions(argument)):
            inside = _put(_decided(argument, condition, True), _fixed(condition))
            if {*filter(is_on_data, _conditions(inside))} & {*_conditions(_decided(argument, condition, False))}:
                return True
        return False

    is_plain = not any(map(is_crossed, law.parameters.values() or law.written.args))
    found = list(islice(split(whole), _MOST + 1)) if is_plain else []
    return found if 1 < len(found) <= _MOST and all(map(_has_logarithm, found)) else [Case(ONE, whole)]


@lru_cache(maxsize=256)
def _may_split(density: Node, labels: frozenset[Node]) -> bool:
    return any(_conditions(density)) or bool(labels and not labels.isdisjoint(walk(density)))


def ranges_by_case(law: Law, labels: Collection[Node], unknowns: Collection[str]) -> list[Node]:
    """What its arguments must satisfy: `(a if c[i] > 3 else b)*t[i] > 0` asks a > 0, b > 0 and t[i] > 0."""
    found = []
    for fact in law.ranges:
        parts = [case.density for case in _cases_in(fact, law, labels, unknowns)]
        pairs = [_apart(part, law.span.index) for part in parts if law.span and parts[1:]]
        is_plain = len({moving for _, moving in pairs}) == 1 and False not in map(is_plainly, parts)
        if is_plain and law.span and not any(mentions(fixed, [law.span.index]) for fixed, _ in pairs):
            found += [each for pair in pairs for each in pair if each and not is_plainly(each)]
        else:
            found.append(fact)
    return found


def _apart(fact: Node, index: str) -> tuple[Node, Node | None]:
    """The sign of a product, as that of its constant factors and that of its covariates."""
    match fact:
        case Rel((tree.Pow(Name() as root, tree.TWO), tree.ZERO), (">",)):  # as everywhere, σ is the positive root
            return tree.relation(root, ">", 0), None
        case Rel((tree.Mul(factors), tree.ZERO), (">" | ">=" as op,)):
            moving = [each for each in factors if isinstance(each, Indexed) and mentions(each, [index])]
            fixed = multiply(each for each in factors if each not in moving)
            return tree.relation(fixed, op, 0), tree.relation(multiply(moving), op, 0) if moving else None
    return fact, None


def _cases_in(formula: Node, law: Law, labels: Collection[Node], unknowns: Collection[str]) -> list[Case]:
    """Those of one of a law's formulas, taken by itself."""
    alone = Law(law.variables, Call("density", (formula,)), {}, formula, (), (), False, law.span)
    return cases_of(alone, labels, unknowns)


def _has_logarithm(case: Case) -> bool:
    return case.density != ZERO and not any(isinstance(p, tree.Div) and p.bottom == ZERO for p in walk(case.density))


def _conditions(density: Node) -> Iterator[Node]:
    for part in walk(density):
        if isinstance(part, Choice):
            yield part.condition
        elif isinstance(part, Call) and part.name == "indicator":
            yield part.args[0]


def _times(share: Node, cases: Iterable[Case]) -> Iterator[Case]:
    return (case._replace(share=share * case.share) for case in cases)


def _outside(share: Node, condition: Node, cases: Iterable[Case]) -> Iterator[Case]:
    """The cases where the condition fails. One that tests the same element for another value says so already."""

    def is_rival(term: Node) -> bool:
        fixed = _fixed(term.args[0]) if isinstance(term, Call) else {}
        return bool(fixed) and is_plainly(substitute(condition, fixed)) is False

    for case in cases:
        first, *rest = case.share.factors if isinstance(case.share, tree.Mul) else (case.share,)
        if isinstance(first, tree.Add) and all(is_rival(-term) for term in first.terms[1:]):
            yield case._replace(share=multiply((tree.add((ONE, -share, *first.terms[1:])), *rest)))
        else:
            yield case if is_rival(first) else case._replace(share=(1 - share) * case.share)


def _fixed(condition: Node) -> dict[Node, Node]:
    """The value that `g[i] = 2` gives."""
    match condition:
        case Rel((Indexed() as element, value), ("=",)) if literal(value) is not None:
            return {element: value}
    return {}


def _decided(density: Node, condition: Node, holds: bool) -> Node:
    def chosen(part: Node) -> Node:
        if isinstance(part, Choice) and part.condition == condition:
            return part.then if holds else part.otherwise
        return tree.node(int(holds)) if part == call("indicator", condition) else _folded(part)

    return rewrite(density, chosen)


def bounds_by_case(
    fact: Node, law: Law, labels: Collection[Node], unknowns: Collection[str]
) -> list[tuple[Node, Node]]:
    """`x[i] <= (a if y[i] = 1 else b)` as the pairs y x, a and (1 - y) x, b. Empty for any other fact."""
    if not (isinstance(fact, Rel) and fact.ops == ("<=",) and fact.terms[0] == law.variable):
        return []
    cases = _cases_in(fact.terms[1], law, labels, unknowns)
    return [(case.share * law.variable, case.density) for case in cases if cases[1:]]


def at_values(density: Node, values: dict[Node, Node]) -> Node:
    """With values for some variables, and 0^x as 1(x = 0)."""

    def gated(part: Node) -> Node:
        return call("indicator", equal(part.exponent, 0)) if isinstance(part, tree.Pow) and part.base == ZERO else part

    return rewrite(_put(density, values), lambda part: _folded(gated(part)))


def _put(density: Node, values: dict[Node, Node]) -> Node:
    return rewrite(looked_up(substitute(density, values)), _folded)


def _folded(part: Node) -> Node:
    """Without the noughts and ones that a label's value leaves behind."""
    match part:
        case tree.Add((first, tree.Neg(second))) if first == second:
            return ZERO
        case tree.Add((tree.Num(first), tree.Neg(tree.Num(second)))):
            return tree.node(first - second)
        case tree.Add(terms):
            return tree.add(terms)
        case tree.Mul(factors):
            return ZERO if ZERO in factors else multiply(factors)
        case tree.Neg(tree.ZERO) | tree.Div(tree.ZERO):
            return ZERO
        case tree.Pow(base, tree.ZERO | tree.ONE):
            return base if part.exponent == ONE else ONE
        case tree.Div(top, tree.ONE):
            return top
        case Call("exp", (tree.ZERO,)):
            return ONE
        case Call("indicator", (condition,)) if (truth := is_plainly(condition)) is not None:
            return tree.node(int(truth))
    return part


def _without_zeros(density: Node) -> Case:
    """A factor 0^x has no logarithm. It is 1 where x = 0, and any other row is impossible."""
    factors = factors_above(density)
    powers = [part for part in factors if isinstance(part, tree.Pow) and part.base == ZERO]
    rest = rewrite(substitute(density, dict.fromkeys(powers, ONE)), _folded) if powers else density
    return Case(ONE, rest, tuple(part.exponent for part in powers))


def factors_above(density: Node) -> list[Node]:
    """The factors of a product that stand above the line."""
    if isinstance(density, tree.Mul):
        return [part for factor in density.factors for part in factors_above(factor)]
    return factors_above(density.top) if isinstance(density, tree.Div) else [density]


def possible_rows(cases: Iterable[Case], weight: Node) -> Iterator[Node]:
    """What the data must satisfy for the cases' densities to be the whole truth."""
    return (equal(weight * case.share * zero, 0) for case in cases for zero in case.zeros)
