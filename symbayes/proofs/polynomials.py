"""A formula as a sum of monomials, in the order written, so that each line of a proof looks like the one before.

Whatever is not arithmetic is a factor, known by its `key`: `E[X*Y]` and `E[Y*X]` are the same factor.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple, TypeAlias

from symbayes.limits import LIMITS
from symbayes.proofs.matching import subtrees
from symbayes.syntax import tree
from symbayes.syntax.chances import clauses
from symbayes.syntax.tree import ONE, Add, Call, Div, Logic, Mul, Name, Neg, Node, Num, Operator, Pow, Reduction, Rel
from symbayes.syntax.walk import literal, substitute

Predicate: TypeAlias = Callable[[Node], bool]
_HIGHEST_POWER = 64
_MIRRORED = {">": "<", ">=": "<="}


class Monomial(NamedTuple):
    scale: Fraction
    factors: dict[Hashable, tuple[Node, int]]  # each base with its power, by the base's key

    def parts(self) -> list[Node]:
        return [base**power if power > 0 else 1 / base**-power for base, power in self.factors.values()]

    def bases(self) -> list[Node]:
        """Of the factors above the line."""
        return [base for base, power in self.factors.values() if power > 0]

    def without(self, own: Hashable) -> "Monomial":
        return Monomial(self.scale, {other: pair for other, pair in self.factors.items() if other != own})

    def node(self) -> Node:
        ordered = sorted(self.factors.values(), key=lambda factor: _place(factor[0]))
        top = [tree.node(abs(self.scale.numerator)), *(base**power for base, power in ordered if power > 0)]
        bottom = [tree.node(self.scale.denominator), *(base**-power for base, power in ordered if power < 0)]
        size = tree.multiply(top) / tree.multiply(bottom)
        return -size if self.scale < 0 else size


_NOUGHT = Monomial(Fraction(0), {})
Polynomial: TypeAlias = dict[frozenset[tuple[Hashable, int]], Monomial]


def polynomial(node: Node, opens: Predicate = lambda bracket: True) -> Polynomial:
    """Multiplies out the brackets that `opens` accepts. Raises ZeroDivisionError where a denominator is plainly 0."""
    match node:
        case Num(number):
            return {frozenset(): Monomial(number, {})} if number else {}
        case Add(terms) if opens(node):
            return _collected(each for term in terms for each in polynomial(term, opens).values())
        case Neg(operand):
            return {own: Monomial(-scale, factors) for own, (scale, factors) in polynomial(operand, opens).items()}
        case Mul(factors):
            return reduce(_times, (polynomial(factor, opens) for factor in factors))
        case Div(top, bottom):
            return _times(polynomial(top, opens), _power(bottom, -1, opens))
        case Pow(base, exponent) if (power := _whole(exponent)) is not None:
            return _power(base, power, opens)
    return _lone(node, 1)


def monomial(*factors: Node) -> Monomial:
    """The product of the factors, with every bracket left closed."""
    return next(iter(polynomial(Mul(factors or (ONE,)), lambda bracket: False).values()), _NOUGHT)


def product(*factors: Node) -> Node:
    """With numbers and repeated factors gathered, and every bracket left as it is."""
    return monomial(*factors).node()


def node_of(terms: Polynomial) -> Node:
    return tree.add(term.node() for term in terms.values())


def collected(node: Node) -> Node:
    """Multiplied out, with like terms gathered."""
    return node_of(polynomial(node))


def factors_in(terms: Polynomial) -> Iterator[Node]:
    """Each factor once, those inside denominators included."""
    for base in {own: base for term in terms.values() for own, (base, _) in term.factors.items()}.values():
        yield from factors_in(polynomial(base)) if isinstance(base, Add) else (base,)


def numerator(terms: Polynomial) -> tuple[Polynomial, list[Node]]:
    """The terms times every denominator, and those denominators."""
    cleared: list[Node] = []
    while below := [(own, *pair) for term in terms.values() for own, pair in term.factors.items() if pair[1] < 0]:
        own, base, _ = max(below, key=lambda each: isinstance(each[1], Add))
        cleared.append(base)
        scaled: list[Monomial] = []
        for term in terms.values():
            raised = _power(base, term.factors.get(own, (base, 0))[1] + 1, lambda bracket: True)
            scaled += _times(_collected([term.without(own)]), raised).values()
        terms = _collected(scaled)
    return terms, cleared


def same(first: Node, second: Node) -> bool:
    """Whether arithmetic alone makes them equal, wherever both are defined."""
    return not numerator(polynomial(first - second))[0]


@lru_cache(maxsize=1 << 15)
def key(node: Node) -> Hashable:
    """Equal for formulas that are the same once multiplied out, whatever their order and their bound indices."""
    match node:
        case Name(name):
            return name
        case Add() | Mul() | Neg() | Div() | Num():
            return _key_of(polynomial(node))
        case Pow(_, exponent) if _whole(exponent) is not None:
            return _key_of(polynomial(node))
        case Operator(name, args, given):
            return name, frozenset(map(key, clauses(args))), frozenset(map(key, clauses(given)))
        case Logic("and" | "or" as name, args) | Call("min" | "max" as name, args):
            return name, frozenset(map(key, args))
        case Rel((left, right), (op,)) if op != "in":
            gaps = key(left - right), key(right - left)
            return _MIRRORED.get(op, op), frozenset(gaps) if op in ("=", "!=") else gaps[op in _MIRRORED]
        case Reduction(op, body, span):
            bound = Name(f"#{len(list(subtrees(Reduction, body)))}")
            return op, key(substitute(body, {Name(span.index): bound})), *map(key, span.children())
        case Call("abs", (inside,)):
            return "abs", frozenset((key(inside), key(-inside)))
    return type(node).__name__, node.map(lambda child: ONE), *map(key, node.children())


def look(node: Node) -> Hashable:
    """Equal for formulas that differ only in order, between which a proof needs no step."""
    match node:
        case Add(terms):
            return "+", _bag(map(look, terms))
        case Mul() | Div() | Neg():
            found = list(_signed_factors(node, 1))
            signs = sum(base is None for base, _ in found) % 2
            kept = [(look(base), side) for base, side in found if base not in (None, ONE)]
            return kept[0][0] if len(kept) == 1 and kept[0][1] == 1 and not signs else (signs, _bag(kept))
        case Operator("E" | "Var" | "Cov", args):
            return key(node), _bag(map(look, args))
        case Operator("P", args):
            return key(node), frozenset(_bag(map(key, each.terms)) for each in clauses(args) if isinstance(each, Rel))
        case Reduction(_, body, span):
            return key(node), look(substitute(body, {Name(span.index): Name("#")}))
        case Pow() | Call():
            return key(node), *map(look, node.children())
    return key(node)


def _signed_factors(node: Node, side: int) -> Iterator[tuple[Node | None, int]]:
    """Each factor, with 1 above the line and -1 below it. None is a minus sign."""
    match node:
        case Neg(operand):
            yield from ((None, 0), *_signed_factors(operand, side))
        case Mul(factors):
            yield from (each for factor in factors for each in _signed_factors(factor, side))
        case Div(top, bottom):
            yield from (*_signed_factors(top, side), *_signed_factors(bottom, -side))
        case _:
            yield node, side


def _bag(items: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(items).items())


def _key_of(terms: Polynomial) -> Hashable:
    if len(terms) == 1:
        ((powers, term),) = terms.items()
        if term.scale == 1 and len(powers) == 1 and (only := next(iter(powers)))[1] == 1:
            return only[0]
    return frozenset((powers, term.scale) for powers, term in terms.items())


def _whole(exponent: Node) -> int | None:
    number = literal(exponent)
    return int(number) if number is not None and number.denominator == 1 and abs(number) <= _HIGHEST_POWER else None


def _lone(base: Node, power: int) -> Polynomial:
    own = key(base)
    return {frozenset([(own, power)]): Monomial(ONE.value, {own: (base, power)})}


def _power(base: Node, power: int, opens: Predicate) -> Polynomial:
    match base:
        case _ if power == 0:
            return polynomial(ONE)
        case Neg(operand):
            return _times(polynomial(tree.node(-1 if power % 2 else 1)), _power(operand, power, opens))
        case Mul(factors):
            return reduce(_times, (_power(factor, power, opens) for factor in factors))
        case Div(top, bottom):
            return _times(_power(top, power, opens), _power(bottom, -power, opens))
        case Pow(inner, exponent) if (times := _whole(exponent)) is not None and abs(power * times) <= _HIGHEST_POWER:
            return _power(inner, power * times, opens)
        case Call("sqrt" | "abs" as name, (inside,)) if power % 2 == 0:
            return _power(inside, power // 2 if name == "sqrt" else power, opens)
    terms = polynomial(base, opens)
    if len(terms) == 1:
        ((scale, powers),) = terms.values()
        digits = abs(power) * (scale.numerator * scale.denominator).bit_length() / 4
        LIMITS.require("digits", digits, "A power has too many digits")
        return _collected([Monomial(scale**power, {own: (each, k * power) for own, (each, k) in powers.items()})])
    if power > 0:
        return reduce(_times, [terms] * power)
    if not terms:
        raise ZeroDivisionError
    return _lone(base if isinstance(base, Add) else node_of(terms), power)


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    found = []
    for scale, factors in first.values():
        for other_scale, others in second.values():
            merged = dict(factors)
            for own, (base, power) in others.items():
                merged[own] = (merged[own][0], merged[own][1] + power) if own in merged else (base, power)
            found.append(Monomial(scale * other_scale, {own: pair for own, pair in merged.items() if pair[1]}))
    return _collected(found)


def _collected(terms: Iterable[Monomial]) -> Polynomial:
    found: Polynomial = {}
    for term in terms:
        powers = frozenset((own, power) for own, (_, power) in term.factors.items())
        earlier = found.get(powers)
        found[powers] = Monomial(earlier.scale + term.scale, earlier.factors) if earlier else term
    return {powers: term for powers, term in found.items() if term.scale}


def _place(base: Node) -> int:
    """In a product: constants first, and last the sums, whose reach to the right would otherwise be unclear."""
    match base:
        case Name(name):
            return 2 if name[0].isupper() else -1 if name == "n" else 0
        case Reduction("sum" | "prod" | "integral"):
            return 5
    return {Add: 1, tree.Indexed: 2, Operator: 4}.get(type(base), 3)
