"""Formulas in SQL. Whatever is undefined is NULL, and never an error that would lose the other groups."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

from symbayes.codegen.ranges import OPPOSITE, flag_in
from symbayes.codegen.sql.dialects import Dialect
from symbayes.numeric.formulas import ATOM, PRODUCT, RELATION, SIGN, SUM, Code, FormulaPrinter
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    Text,
    call,
)
from symbayes.syntax.walk import literal, names

_LOG_RATIO = "2 * ASINH(({0} - {1!s}) / SQRT({0}) / SQRT({1}) / 2)"
LOG_RATIOS = ("log_ratio", "log_over_least")
# {0} is the first argument, and {0!s} the same as a factor. LEAST and GREATEST pass over NULL in most dialects.
_FUNCTIONS = {
    **{
        name: f"{name.upper()}({{0}})"
        for name in ("abs", "sign", "floor", "ceil", "atan", "exp", "sinh", "cosh", "tanh")
    },
    **{name: f"{name.upper()}(CASE WHEN ABS({{0}}) < 1e308 THEN {{0}} END)" for name in ("sin", "cos", "tan")},
    "log": "LN(CASE WHEN {0} > 0 THEN {0} END)",
    "log_or_minus_infinity": "CASE WHEN {0} > 0 THEN LN({0}) WHEN {0} = 0 THEN -{infinity} END",
    "sqrt": "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
    "log1p": "2 * ASINH({0!s} / SQRT(CASE WHEN {0} > -1 THEN 1 + {0!s} END) / 2)",
    "log_ratio": f"CASE WHEN {{0}} > 0 AND {{1}} > 0 THEN {_LOG_RATIO} END",
    "log_over_least": f"CASE WHEN {{1}} > 0 THEN {_LOG_RATIO} END",
    "least_in_group": "MIN({0})",  # which `over_groups` completes
    "min": "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END",
    "max": "CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END",
    "power": "CASE WHEN {0} > 0 OR ({0} = 0 AND {1} >= 0) OR ({0} < 0 AND {1} = FLOOR({1})) THEN POWER({0}, {1}) END",
    "root": "POWER(CASE WHEN {0} >= 0 THEN {0} END, {1})",
    "unless_zero": "CASE WHEN {0} = 0 THEN 0 ELSE {1} END",
}
_WITHIN_RANGE = {
    "exp": "CASE WHEN {0} < -700 THEN 0 WHEN {0} < 700 THEN EXP({0}) END",
    **{name: f"CASE WHEN ABS({{0}}) < 700 THEN {name.upper()}({{0}}) END" for name in ("sinh", "cosh")},
    # The third argument is the logarithm of the result's size.
    "power": "CASE WHEN ({0} = 0 AND {1} < 0) OR ({0} < 0 AND {1} <> FLOOR({1})) THEN NULL "
    "WHEN {2} < -700 THEN 0 WHEN {2} < 700 OR {0} = 0 THEN POWER({0}, {1}) END",
}
_SPECIAL = {
    "duckdb": {"lgamma": "LGAMMA(CASE WHEN {0} > 0 THEN {0} END)"},
    "postgres": _WITHIN_RANGE  # and the guards that `magnitudes` puts in
    | {
        "flushed": "CASE WHEN ABS({0}) < {1} THEN 0 ELSE {0} END",
        "capped": "CASE WHEN ABS({0}) < {1} THEN {0} END",
        "bounded": "CASE WHEN ABS({0}) < {1} THEN 0 WHEN ABS({0}) < {2} THEN {0} END",
        "within": "CASE WHEN {0} = 0 OR ABS({0}) BETWEEN {1} AND {2} THEN {0} END",
        "ratio_within": "CASE WHEN {0} = 0 OR ABS({0}) BETWEEN {2} * ABS({1}) AND {3} * ABS({1}) "
        "THEN {0!s} / NULLIF({1}, 0) END",
        "product": "CASE WHEN SQRT(ABS({0})) * SQRT(ABS({1})) < 1e-160 THEN 0 "
        "WHEN SQRT(ABS({0})) * SQRT(ABS({1})) < 1e148 THEN {0!s} * {1!s} END",
        "quotient": "CASE WHEN SQRT(ABS({0})) < 1e-160 * SQRT(ABS({1})) THEN 0 "
        "WHEN SQRT(ABS({0})) < 1e148 * SQRT(ABS({1})) THEN {0!s} / {1!s} END",
    },
    "bigquery": {name: _WITHIN_RANGE[name] for name in ("exp", "sinh", "cosh")},
    "spark": {  # its FLOOR gives a 64-bit integer, and doubles from 2^52 are whole
        **{
            name: f"CASE WHEN ABS({{0}}) < POWER(2, 52) THEN CAST({name.upper()}({{0}}) AS DOUBLE) ELSE {{0}} END"
            for name in ("floor", "ceil")
        },
        "log1p": "LOG1P({0})",
        **dict.fromkeys(LOG_RATIOS, "LOG1P(({0} - {1!s}) / NULLIF({1}, 0))"),
    },
}
_UNGUARDED = {"log": "LN({0})", "sqrt": "SQRT({0})", "root": "POWER({0}, {1})"}


def in_primitives(root: Node) -> Node:
    """With the functions that SQL lacks written in those that it has."""
    match root := root.map(in_primitives):
        case Call("mod", (top, bottom)):
            return top - bottom * call("floor", top / bottom)
        case Call("logaddexp", (u, v)):
            return call("max", u, v) + call("log1p", call("exp", -call("abs", u - v)))
        case Call("expm1", (u,)):
            return call("tanh", u / 2) * (call("exp", u) + 1)
        case Call("weighted", (weight, value)):
            return call("unless_zero", weight, Mul((weight, value)))
        case Call("min" | "max" as name, (first, *rest)) if rest[1:]:
            return call(name, first, in_primitives(Call(name, tuple(rest))))
        case Pow(base, exponent):
            power = literal(exponent)
            if power is None or power.denominator > 1:
                return call("root" if power and power > 0 else "power", base, exponent)
    return root


class SqlFormulas(FormulaPrinter):
    """`column` spells a name. `meaning` gives its formula, if it has one, which can show that a guard is needless."""

    operators = {"!=": "<>", "and": "AND", "or": "OR", "not": "NOT "}  # noqa: RUF012

    def __init__(self, dialect: Dialect, column: Callable[[str], str], meaning: Callable[[str], Node | None]) -> None:
        self.dialect, self.column, self.meaning = dialect, column, meaning
        self.target, self.infinity = f"SQL for {dialect.title}", dialect.infinity
        templates = _FUNCTIONS | _SPECIAL.get(dialect.key, {})
        self.functions = {name: each.replace("{infinity}", self.infinity) for name, each in templates.items()}

    def over_groups(self, keys: Sequence[str], table: str) -> None:
        """Says where a row finds the least value of its group. With no keys, Spark would take all to one machine."""
        window = f"MIN({{0}}) OVER (PARTITION BY {', '.join(keys)})"
        self.functions = {**self.functions, "least_in_group": window if keys else f"(SELECT MIN({{0}}) FROM {table})"}

    def name(self, name: str) -> str:
        return self.column(name)

    def digits(self, value: float) -> str:
        """A long decimal takes an exponent, which makes it a double and not a fixed-point number."""
        text = re.sub(r"e\+?(-?)0*", r"e\1", repr(value).removesuffix(".0"))
        return text if "e" in text or len(text) < 10 else f"{text}e0"

    def number(self, value: Fraction) -> Code:
        text, binding = super().number(value)
        return text.replace(" /", "e0 /"), binding  # since 2 / 3 is 0 in some dialects

    def double(self, node: Node) -> str:
        """Even where it is made of whole numbers alone."""
        return self.text(node) if _is_double(node) else self.dialect.cast(self.text(node))

    def code(self, node: Node) -> Code:
        match node:
            case Call("constant", (value, Text(formula))):
                return f"{self.text(value, ATOM)} /* {formula} */", ATOM
            case Reduction("mean", body) if self.dialect.aborts and not self.is_logarithm(body):
                term = self.double(body)  # PostgreSQL's AVG squares it too, which can overflow
                return f"SUM({term}) / COUNT({term})", PRODUCT
            case Call("double", (Num() as inner,)) if re.fullmatch(r"[\d.e-]+", text := self.text(inner)):
                return text if "e" in text else f"{text}e0", ATOM
            case Call("double", (inner,)):
                return self.double(inner), ATOM
            case Add((first, second, *_)) | Mul((first, second, *_)) | Div(first, second) | Pow(first, second) if (
                literal(node) is None and not (_is_double(first) or _is_double(second))
            ):
                rest = [*node.children()][1:]
                parts = (call("double", first), *rest)
                return self.code(type(node)(parts) if isinstance(node, Add | Mul) else type(node)(*parts))
            case Mul((first, *rest)):  # w * x lies between w and w * x * x, so a square needs no brackets
                later = (self.text(each, PRODUCT if isinstance(each, Pow) else SIGN) for each in rest)
                return " * ".join((self.text(first, PRODUCT), *later)), PRODUCT
            case Logic("or") if flag := flag_in(node):
                return f"{self.text(flag, SUM)} IN (0, 1)", RELATION
            case Logic("and" | "or" as op, parts):
                return f" {self.operators[op]} ".join(self.text(part, RELATION) for part in parts), RELATION - 1
        return super().code(node)

    def with_constants(self, root: Node) -> Node:
        """With each function that SQL lacks worked out now, if its arguments are numbers."""
        if isinstance(root, Call) and root.name not in self.functions and not names(root):
            return call("constant", self.worked_out(root), Text(plain(root)))
        return root.map(self.with_constants)

    def is_logarithm(self, node: Node) -> bool:
        value = self.meaning(node.id) if isinstance(node, Name) else node
        return isinstance(value, Call) and value.name in ("log", *LOG_RATIOS)

    def is_positive(self, node: Node, strictly: bool = True) -> bool:
        """Whether its form makes it so, whatever the data are."""
        match node:
            case _ if (number := literal(node)) is not None:
                return number > 0 if strictly else number >= 0
            case Name(name):
                return (meaning := self.meaning(name)) is not None and self.is_positive(meaning, strictly)
            case Reduction("count"):
                return True
            case Add(terms):
                return all(self.is_positive(each, False) for each in terms) and any(
                    self.is_positive(each, strictly) for each in terms
                )
            case Call("sqrt", (inner,)) if strictly:
                return self.is_positive(inner)
            case _ if strictly:
                return False
            case Mul() | Div():
                return all(self.is_positive(each, False) for each in node.children())
            case Reduction(_, inner):
                return self.is_positive(inner, False)
            case Pow(_, exponent):
                return (literal(exponent) or 1) % 2 == 0
        return isinstance(node, Call) and node.name in ("abs", "exp", "sqrt", "root")

    def quotient(self, top: Node, bottom: Node) -> Code:
        is_safe = literal(bottom) or self.is_positive(bottom)
        divisor = self.text(bottom, SIGN) if is_safe else f"NULLIF({self.text(bottom)}, 0)"
        return f"{self.text(top, PRODUCT)} / {divisor}", PRODUCT

    def power(self, base: Node, exponent: Node) -> Code:
        if exponent == TWO:
            base = base.args[0] if isinstance(base, Call) and base.name == "abs" else base
            return f"{self.text(base, ATOM)} * {self.text(base, ATOM)}", PRODUCT
        low = self.text(base) if self.is_positive(exponent, False) else f"NULLIF({self.text(base)}, 0)"
        return f"POWER({low}, {self.text(exponent)})", ATOM

    def choice(self, then: Node, condition: Node, otherwise: Node) -> str:
        yes, no = self.text(then), self.text(otherwise)
        match condition:
            case Rel((Name() as left, right), (op,)) if isinstance(right, Name) or literal(right) is not None:
                opposite = self.text(Rel((left, right), (OPPOSITE[op],)))
                return f"CASE WHEN {self.text(condition)} THEN {yes} WHEN {opposite} THEN {no} END"
        return f"CASE {self.text(condition, SUM)} WHEN TRUE THEN {yes} WHEN FALSE THEN {no} END"

    def template(self, node: Call) -> str:
        is_safe = node.name in _UNGUARDED and self.is_positive(node.args[0], strictly=node.name == "log")
        if node.name == "log" and any(isinstance(self.meaning(name), Reduction) for name in names(node)):
            is_safe = False  # an empty group counts 0
        return (_UNGUARDED if is_safe else self.functions).get(node.name, "")

    def repeats(self, node: Node) -> list[int]:
        """How often each child is written."""
        if isinstance(node, Call) and (template := self.template(node)):
            return [template.count(f"{{{place}") for place in range(len(node.args))]
        return [2, 1] if isinstance(node, Pow) and node.exponent == TWO else [1 for _ in node.children()]

    def can_be_null(self, node: Node) -> bool:
        """Whether its own step can give NULL where its parts are not NULL, or a number where they are."""
        match node:
            case Div(_, bottom):
                return not (literal(bottom) or self.is_positive(bottom))
            case Pow(_, exponent):
                return not self.is_positive(exponent, False)
            case Call(name):  # and SQLite has NULL for the NaN that follows an overflow
                is_guarded = "CASE" in self.template(node) or (name == "exp" and self.dialect.key == "sqlite")
                return name not in ("floor", "ceil", "min", "max", "flushed") and (
                    is_guarded or name in ("log1p", *LOG_RATIOS)
                )
        return isinstance(node, Choice)

    def call(self, node: Call) -> Code:
        if not (template := self.template(node)):
            return super().call(node)
        for place, each in enumerate(node.args):
            if (literal(each) or 0) > 0:
                template = template.replace(f" AND {{{place}}} > 0", "")
            if self.is_positive(each, strictly=False):
                template = template.replace(f"SQRT(ABS({{{place}}}))", f"SQRT({{{place}}})")
                template = template.replace(f"ABS({{{place}}})", f"{{{place}!s}}")
        argument = re.compile(r"\{(\d)(!s)?\}")
        text = argument.sub(lambda at: self.text(node.args[int(at[1])], SIGN if at[2] else SUM), template)
        return text, PRODUCT if template.startswith("2 * ") else ATOM

    def over(self, node: Reduction) -> str:
        match node.op, node.body:
            case "sum", Choice(then, Rel((Name(cell), bound)) as test, otherwise) if (then, otherwise) == (ONE, ZERO):
                if self.meaning(cell) is None and literal(bound) is not None:
                    return self.dialect.cast(f"COUNT(CASE WHEN {self.text(test)} THEN 1 END)")
        body = self.double(node.body)
        match node.op:
            case "count":  # where 0 would abort a division, no rows give NULL
                is_harmless = self.dialect.key in ("duckdb", "sqlite")
                return self.dialect.cast(f"COUNT({body})" if is_harmless else f"NULLIF(COUNT({body}), 0)")
            case "mean":
                return f"AVG({body})"
            case "median" if self.dialect.median:
                return self.dialect.median.format(body)
            case "sum" | "min" | "max":
                return f"{node.op.upper()}({body})"
        raise self.refusal("a median" if node.op == "median" else plain(node))


def _is_double(node: Node) -> bool:
    """Whether the database takes it for one. A constant may be an integer, or a decimal with a few digits."""
    match node:
        case Choice(then, _, otherwise):
            return _is_double(then) or _is_double(otherwise)
        case Neg(inner) | Call("abs" | "sign" | "floor" | "ceil", (inner,)):
            return _is_double(inner)
        case Add() | Mul() | Div() | Pow():
            return literal(node) is None  # `code` has seen to it
        case Num(value):
            return 0 < value < 1e-4 and Fraction(repr(float(value))) == value  # which is written with an exponent
        case Call("double") | Rel() | Logic():
            return True
    return bool(names(node))
