"""The plain input language: what is printed reads back as the same thing."""

from collections.abc import Sequence
from decimal import Decimal
from typing import ClassVar

from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.printing.chains import in_chains
from symbayes.syntax.printing.printer import ATOM, CHOICE, OR, POWER, RELATION, SUM, Printed, Printer, whole_sample
from symbayes.syntax.tree import (
    DEFAULT_SPAN,
    UNSTATED,
    Add,
    Alias,
    ArgMax,
    Call,
    Choice,
    Derivative,
    Group,
    Indexed,
    IndexRange,
    Limit,
    Maximum,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    SetEnd,
    Text,
    Values,
)
from symbayes.syntax.walk import literal, names


class PlainPrinter(Printer):
    signs: ClassVar = {"implies": "⇒", "iff": "⇔"}

    def product(self, factors: Sequence[str]) -> str:
        return "*".join(factors)

    def decimal(self, digits: str) -> Printed:
        return (f"{Decimal(digits[:-1] + 'e-2'):f}" if digits.endswith("%") else digits), ATOM

    def on_name(self, node: Name) -> Printed:
        return node.id, ATOM

    def on_text(self, node: Text) -> Printed:
        return self.bracket(node.text, "''" if '"' in node.text else '""'), ATOM

    def on_indexed(self, node: Indexed) -> Printed:
        index = self.commas(node.indices)
        return f"{node.base}_{{({index})}}" if node.ranked else f"{node.base}[{index}]", ATOM

    def on_alias(self, node: Alias) -> Printed:
        # A value's place in its list would be read back as another value.
        is_coded = isinstance(node.meaning, Num) and (isinstance(node.shown, Text) or literal(node.shown) is not None)
        is_sigmoid = isinstance(node.shown, Call) and node.shown.name == "sigmoid"
        return self.print(node.shown if is_coded or is_sigmoid else node.meaning)

    def on_call(self, node: Call) -> Printed:
        match node:
            case Call("transpose", (inside,)):
                return self.at_least(ATOM, inside) + "^T", POWER
            case Call("identity" | "zeros" as name):
                return "I" if name == "identity" else "0", ATOM
            case Call("entry", (Name(base), *indices)):
                return f"{base}[{self.commas(indices)}]", ATOM
            case Call(name, (inside,)) if name in PROPERTIES:
                return f"{self.at_least(SUM, inside)} {name}", RELATION
            case Call("pmf", (Group("{}", rows),)):
                return "pmf({" + ", ".join(": ".join(map(self.text, row.children())) for row in rows) + "})", ATOM
        return f"{'1' if node.name == 'indicator' else node.name}({self.commas(node.args)})", ATOM

    def on_indexrange(self, node: IndexRange) -> Printed:
        return f"for {node.index} in {self.at_least(SUM, node.low)}..{self.at_least(SUM, node.high)}", CHOICE

    def on_values(self, node: Values) -> Printed:
        return f"for {node.index} in {self.text(node.variable)}", CHOICE

    def on_reduction(self, node: Reduction) -> Printed:
        if node.op == "each":
            return f"{self.at_least(OR, node.body)} {self.text(node.span)}", CHOICE
        if node.op in ("mean", "median", "min", "max") and (sample := whole_sample(node)):
            return f"{node.op}({sample})", ATOM
        if node.span == DEFAULT_SPAN and node.op != "integral" and _indices(node.body) == {"i"}:
            return f"{node.op}({self.text(node.body)})", ATOM
        return f"{node.op}({self.at_least(OR, node.body)} {self.text(node.span)})", ATOM

    def on_pow(self, node: Pow) -> Printed:
        """Many would read `sum(x - c)^2` as a sum of squares."""
        match node.base:
            case Reduction("sum", Add()):
                return self.power(self.bracket(self.text(node.base)), node.exponent), POWER
        return super().on_pow(node)

    def on_choice(self, node: Choice) -> Printed:
        then, condition = self.at_least(OR, node.then), self.at_least(OR, in_chains(node.condition))
        if node.otherwise == UNSTATED:
            return f"{then} if {condition}", CHOICE
        return f"{then} if {condition} else {self.at_least(CHOICE, node.otherwise)}", CHOICE

    def on_derivative(self, node: Derivative) -> Printed:
        return f"derivative({self.commas((node.of, *[node.variable] * node.order))})", ATOM

    def on_limit(self, node: Limit) -> Printed:
        return f"limit({self.text(node.of)} as {self.text(node.variable)} -> {self.text(node.to)}{node.side})", ATOM

    def on_argmax(self, node: ArgMax | Maximum, name: str = "argmax") -> Printed:
        if isinstance(node, ArgMax) and isinstance(node.objective, Neg):
            return self.on_argmax(Maximum(node.objective.operand, node.variables, node.domain), "argmin")
        domain = f" where {self.commas(node.domain)}" if node.domain else ""
        return f"{name}({self.text(node.objective)} over {self.commas(node.variables)}{domain})", ATOM

    def on_maximum(self, node: Maximum) -> Printed:
        return self.on_argmax(node, "max")

    def on_setend(self, node: SetEnd) -> Printed:
        return f"{node.op}({node.variable.id} where {self.commas((*node.bounds, node.condition))})", ATOM


def _indices(node: Node) -> set[str]:
    """The free names that pick elements of samples."""
    if isinstance(node, Indexed):
        return set(names(*(each for each in node.indices if not isinstance(each, Indexed)))).union(
            *(_indices(each) for each in node.indices if isinstance(each, Indexed))
        )
    found = set().union(*map(_indices, node.children()))
    return found - {node.span.index} if isinstance(node, Reduction) else found
