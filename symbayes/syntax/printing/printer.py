"""Where brackets go. Every notation shares this, and differs only in its spelling."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar, TypeAlias

from symbayes.syntax.information import JOINT, Side, is_measure, sides_of
from symbayes.syntax.tree import (
    ONE,
    Add,
    Call,
    Div,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import substitute

# How tightly a printed formula holds together. OPEN ones, such as `ln x` and `Σ x`, swallow what follows them.
CHAIN, CHOICE, OR, AND, NOT, RELATION, SETS, SUM, NEGATIVE, OPEN, QUOTIENT, PRODUCT, POWER, ATOM = range(14)

Printed: TypeAlias = tuple[str, int]

_BINDING = {"iff": CHAIN, "implies": CHAIN, "vs": CHAIN, "or": OR, "and": AND}


class Printer:
    """Prints a node of class `Add` with the method `on_add`, and so on."""

    signs: ClassVar[Mapping[str, str]] = {}  # the operators that this notation spells in its own way

    def __init__(self) -> None:
        self._methods: dict[type, Callable[[Any], Printed]] = {}

    def text(self, node: Node) -> str:
        return self.print(node)[0]

    def print(self, node: Node) -> Printed:
        kind = type(node)
        if kind not in self._methods:
            self._methods[kind] = getattr(self, f"on_{kind.__name__.lower()}")
        return self._methods[kind](node)

    def at_least(self, binding: int, node: Node) -> str:
        text, own = self.print(node)
        return text if own >= binding else self.bracket(text)

    def sign(self, name: str) -> str:
        return self.signs.get(name, name)

    def infix(self, name: str) -> str:
        return f" {self.sign(name)} "

    def bracket(self, text: str, pair: str = "()") -> str:
        return pair[0] + text + pair[1]

    def commas(self, items: Iterable[Node]) -> str:
        return (self.sign(",") + " ").join(map(self.text, items))

    def product(self, factors: Sequence[str]) -> str:
        raise NotImplementedError

    def power(self, base: str, exponent: Node) -> str:
        return f"{base}^{self.at_least(ATOM, exponent)}"

    def decimal(self, digits: str) -> Printed:
        return digits, ATOM

    def operator(self, name: str) -> str:
        return name

    def on_num(self, node: Num) -> Printed:
        if node.digits is not None:
            return self.decimal(node.digits)
        value = node.value
        if value.denominator == 1:
            return f"{Decimal(value.numerator):f}", ATOM  # `str` refuses very long integers
        return self.print(Div(Num(Fraction(value.numerator)), Num(Fraction(value.denominator))))

    def on_add(self, node: Add) -> Printed:
        parts = [self.at_least(SUM, node.terms[0])]
        for term in node.terms[1:]:
            if isinstance(term, Neg):
                parts += self.infix("-"), self.at_least(OPEN, term.operand)
            else:
                parts += self.infix("+"), self.at_least(OPEN, term)
        return "".join(parts), SUM

    def on_neg(self, node: Neg) -> Printed:
        return self.sign("-") + self.at_least(OPEN, node.operand), NEGATIVE

    def on_mul(self, node: Mul) -> Printed:
        *leading, last = node.factors
        if leading and isinstance(leading[0], Neg):
            return self.print(Neg(Mul((leading[0].operand, *node.factors[1:]))))
        text, binding = self.print(last)
        if (binding < PRODUCT and binding != OPEN) or _is_inner_product(last):
            text = self.bracket(text)
        factors = [*(self.at_least(POWER if _is_inner_product(each) else PRODUCT, each) for each in leading), text]
        return self.product(factors), OPEN if binding == OPEN else PRODUCT

    def on_div(self, node: Div) -> Printed:
        return self.at_least(PRODUCT, node.top) + self.sign("/") + self.at_least(POWER, node.bottom), QUOTIENT

    def on_pow(self, node: Pow) -> Printed:
        return self.power(self.at_least(ATOM, node.base), node.exponent), POWER

    def on_rel(self, node: Rel) -> Printed:
        match node:
            case Rel((Operator("Law" | "Limit", args, given), law), ("~" | "→" as link,)):
                return self.conditional(args, given) + self.infix(link) + self.at_least(SETS, law), RELATION
        parts = [self.at_least(SETS, node.terms[0])]
        for op, term in zip(node.ops, node.terms[1:], strict=True):
            parts += self.infix(op), self.at_least(SETS, term)
        return "".join(parts), RELATION

    def on_logic(self, node: Logic) -> Printed:
        if node.op == "not":
            return f"{self.sign('not')} {self.at_least(SETS, node.args[0])}", NOT
        binding = _BINDING[node.op]
        inner = CHOICE if binding == CHAIN else NOT
        return self.infix(node.op).join(self.at_least(inner, arg) for arg in node.args), binding

    def on_group(self, node: Group) -> Printed:
        return self.bracket(self.commas(node.items), node.brackets), ATOM

    def on_keyword(self, node: Keyword) -> Printed:
        return f"{self.text(Name(node.name))}={self.text(node.value)}", RELATION

    def on_operator(self, node: Operator) -> Printed:
        if is_measure(node):
            return self.measure(node), ATOM
        inside = self.conditional(node.args, node.given)
        return self.operator(node.name) + self.bracket(inside, "[]" if node.name == "E" else "()"), ATOM

    def measure(self, node: Operator) -> str:
        """An entropy, a mutual information or a divergence."""
        first, *others = (Side(*map(_with_dots, side)) for side in sides_of(node))
        is_mutual = node.name == "MutualInformation"
        parts = [self.conditional(first.members, () if is_mutual else first.given)]
        parts += (self.conditional(*side) for side in others)
        name = self.signs.get(node.name) or self.operator(node.name)
        return name + self.bracket(("; " if is_mutual else self.infix("||")).join(parts))

    def conditional(self, args: Iterable[Node], given: Sequence[Node]) -> str:
        return self.commas(args) + (self.infix("|") + self.commas(given) if given else "")


def _is_inner_product(factor: Node) -> bool:
    """Whether it is a product within a product that opens with a transpose, as the scalar in (xᵀy)z does."""
    return isinstance(factor, Mul) and isinstance(first := factor.factors[0], Call) and first.name == "transpose"


def _with_dots(variables: Iterable[Node]) -> tuple[Node, ...]:
    found: list[Node] = []
    for each in variables:
        if isinstance(each, Reduction) and each.op == JOINT:
            first, last = (substitute(each.body, {Name(each.span.index): end}) for end in each.span.children())
            found += first, Name("..."), last
        else:
            found.append(each)
    return tuple(found)


def whole_sample(node: Reduction) -> str | None:
    """The sample's name, when the aggregate runs over its bare elements from the first to the last."""
    match node:
        case Reduction(_, Indexed(base, Name(at), False), IndexRange(index, low, Name())) if at == index and low == ONE:
            return base
    return None
