"""A plan's formulas as expressions of a programming language. NumPy, C and SQL differ only in their spelling."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

from symbayes.model.families.quantiles import CALLS
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.evaluation import Environment
from symbayes.syntax.evaluation.intervals import precise
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Call, Choice, Div, Indexed, Logic, Mul, Name, Neg, Node, Pow, Reduction, Rel, call
from symbayes.syntax.walk import literal, names

LOGIC, RELATION, SUM, PRODUCT, SIGN, POWER, ATOM = range(7)
AS_IN_LIBM = ("exp", "expm1", "log", "log1p", "sqrt", "floor", "ceil", "sin", "cos", "tan", "sinh", "cosh", "tanh")
Code: TypeAlias = tuple[str, int]  # with how tightly it binds


class FormulaPrinter:
    target: str
    functions: Mapping[str, str]  # templates, whose arguments are bracketed unless inside a call
    operators: Mapping[str, str]
    infinity: str

    def text(self, node: Node, at_least: int = LOGIC) -> str:
        text, binding = self.code(node)
        return text if binding >= at_least else f"({text})"

    def code(self, node: Node) -> Code:
        if (number := literal(node)) is not None:
            return self.number(number)
        match node:
            case Name("pi"):
                return self.number(Fraction(math.pi))
            case Name("oo"):
                return self.infinity, ATOM
            case Name(name):
                return self.name(name), ATOM
            case Indexed():
                return self.element(node), ATOM
            case Neg(operand):
                return f"-{self.text(operand, POWER)}", SIGN
            case Add((first, *rest)):
                signed = (
                    f"- {self.text(term.operand, PRODUCT)}"
                    if isinstance(term, Neg)
                    else f"+ {self.text(term, PRODUCT)}"
                    for term in rest
                )
                return " ".join((self.text(first, SUM), *signed)), SUM
            case Mul((first, *rest)):
                return " * ".join((self.text(first, PRODUCT), *(self.text(each, SIGN) for each in rest))), PRODUCT
            case Div(top, bottom):
                return self.quotient(top, bottom)
            case Pow(base, exponent):
                return self.power(base, exponent)
            case Rel((left, right), (op,)) if op in ("=", "!=", "<", "<=", ">", ">="):
                return f"{self.text(left, SUM)} {self.operators.get(op, op)} {self.text(right, SUM)}", RELATION
            case Logic("not", (inner,)):
                return f"{self.operators['not']}{self.text(inner, ATOM)}", LOGIC
            case Logic("and" | "or" as op, parts):
                return f" {self.operators[op]} ".join(self.text(part, SUM) for part in parts), LOGIC
            case Choice(then, condition, otherwise):
                return self.choice(then, condition, otherwise), ATOM
            case Call("min" | "max" as name, (first, *rest)) if len(rest) > 1:
                return self.code(Call(name, (first, Call(name, tuple(rest)))))
            case Call():
                return self.call(node)
            case Reduction():
                return self.over(node), ATOM
        raise self.refusal(plain(node))

    def refusal(self, what: str) -> Inexpressible:
        return Inexpressible(f"{self.target} has no exact way to compute {what}.")

    def number(self, value: Fraction) -> Code:
        try:
            rounded = float(value)
        except OverflowError:
            raise self.refusal("a number beyond the range of double precision") from None
        if Fraction(repr(rounded)) != value and max(abs(value.numerator), value.denominator) < 10**6:
            return f"{self.digits(float(value.numerator))} / {self.digits(float(value.denominator))}", PRODUCT
        return self.digits(rounded), SIGN if value < 0 else ATOM

    def digits(self, value: float) -> str:
        return repr(value)

    def quotient(self, top: Node, bottom: Node) -> Code:
        return f"{self.text(top, PRODUCT)} / {self.text(bottom, SIGN)}", PRODUCT

    def call(self, node: Call) -> Code:
        if node.name not in self.functions and not names(node):
            return self.number(self.worked_out(node))
        if node.name not in self.functions:
            raise self.refusal(
                {
                    "lgamma": "a log-gamma",
                    "wright_omega": "LambertW",
                    "log_Phi": "Phi",
                    "survival": "the function cdf",
                    "density_at": "the function cdf",
                }.get(node.name, f"the function {node.name}")
            )
        return self.functions[node.name].format(*map(self.text, node.args)), ATOM

    def worked_out(self, node: Call) -> Fraction:
        """A function of numbers, to the nearest float."""
        node = call("log", call("gamma", *node.args)) if node.name == "lgamma" else node
        return Fraction(float(precise(node, Environment({}, calls=CALLS))))

    def name(self, name: str) -> str:
        raise NotImplementedError

    def element(self, node: Indexed) -> str:
        raise NotImplementedError

    def power(self, base: Node, exponent: Node) -> Code:
        raise NotImplementedError

    def choice(self, then: Node, condition: Node, otherwise: Node) -> str:
        raise NotImplementedError

    def over(self, node: Reduction) -> str:
        raise NotImplementedError
