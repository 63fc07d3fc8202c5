"""Formulas in SQL. Whatever is undefined is NULL, and never an error that would lose the other groups."""

from collections.abc import Callable

from symbayes.numeric.formulas import ATOM, PRODUCT, SIGN, Code, FormulaPrinter
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import TWO, Call, Div, Indexed, Node, Pow, Reduction, call
from symbayes.syntax.walk import literal, walk

DIALECTS = {"duckdb": "DuckDB", "postgres": "PostgreSQL", "sqlite": "SQLite", "spark": "Spark", "bigquery": "BigQuery"}

# LEAST and GREATEST pass over NULL in most dialects, and LOG has base 10 in some. No dialect has all of LN(1 + x) and
# EXP(x) - 1 for a small x; below 1e-4, three terms of the series are good to 1e-12.
_FUNCTIONS = {
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "sign", "floor", "ceil", "atan")},
    **{name: f"CASE WHEN ABS({{0}}) < 1e308 THEN {name.upper()}({{0}}) END" for name in ("sin", "cos", "tan")},
    **{name: f"CASE WHEN ABS({{0}}) < 700 THEN {name.upper()}({{0}}) END" for name in ("sinh", "cosh")},
    "tanh": "TANH({0})",
    "log": "LN(CASE WHEN {0} > 0 THEN {0} END)",
    "sqrt": "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
    "exp": "CASE WHEN {0} < -700 THEN 0e0 WHEN {0} < 700 THEN EXP({0}) END",
    "log1p": "CASE WHEN ABS({0}) < 1e-4 THEN {1} * (1 - {1} * (0.5e0 - {1} / 3)) WHEN {0} > -1 THEN LN(1 + {1}) END",
    "expm1": "CASE WHEN ABS({0}) < 1e-4 THEN {1} * (1 + {1} * (0.5e0 + {1} / 6)) "
    "WHEN {0} < -700 THEN -1e0 WHEN {0} < 700 THEN EXP({0}) - 1 END",
    "min": "CASE WHEN {0} <= {2} THEN {0} WHEN {0} > {2} THEN {2} END",
    "max": "CASE WHEN {0} >= {2} THEN {0} WHEN {0} < {2} THEN {2} END",
    "weighted": "CASE WHEN {0} = 0 THEN 0e0 ELSE {1} * {3} END",
}
_SPECIAL = {
    "duckdb": {"lgamma": "LGAMMA(CASE WHEN {0} > 0 THEN {0} END)"},
    "spark": {  # its FLOOR gives a 64-bit integer
        name: f"CASE WHEN ABS({{0}}) < 4e15 THEN CAST({name.upper()}({{0}}) AS DOUBLE) ELSE {{0}} END"
        for name in ("floor", "ceil")
    },
}


class SqlFormulas(FormulaPrinter):
    """In sqlglot's own dialect. `meaning` gives a name's SQL, or the formula to write in its place."""

    infinity = "CAST('Infinity' AS DOUBLE)"
    operators = {"!=": "<>", "and": "AND", "or": "OR", "not": "NOT "}  # noqa: RUF012

    def __init__(self, dialect: str, meaning: Callable[[str], str | Node]) -> None:
        self.dialect, self.meaning = dialect, meaning
        self.target, self.functions = f"SQL for {DIALECTS[dialect]}", _FUNCTIONS | _SPECIAL.get(dialect, {})
        if dialect == "sqlite":
            self.infinity = "9e999"

    def digits(self, value: float) -> str:
        """With an exponent, since 2 / 3 is 0 in some dialects and 2.0 / 3.0 has six digits in others."""
        text = repr(value).removesuffix(".0")
        return text if "e" in text else f"{text}e0"

    def name(self, name: str) -> str:
        meaning = self.meaning(name)
        return meaning if isinstance(meaning, str) else self.text(meaning, ATOM)

    def element(self, node: Indexed) -> str:
        if node.ranked or not hasattr(node.index, "id"):
            raise self.refusal(f"{plain(node)}, since a table's rows have no order")
        return self.name(node.base)

    def quotient(self, top: Node, bottom: Node) -> Code:
        divisor = self.text(bottom, SIGN) if literal(bottom) else f"NULLIF({self.text(bottom)}, 0)"
        return f"{self.text(top, PRODUCT)} / {divisor}", PRODUCT

    def power(self, base: Node, exponent: Node) -> Code:
        low, high, known = self.text(base), self.text(exponent), literal(exponent)
        if exponent == TWO:
            return f"({self.text(base, ATOM)} * {self.text(base, ATOM)})", ATOM
        if known is not None and known.denominator == 1:
            return f"POWER({low if known >= 0 else f'NULLIF({low}, 0)'}, {high})", ATOM
        positive = self.text(call("exp", exponent * call("log", base)))
        whole = f"{high} = {self.text(call('floor', exponent))}"
        other = f"({low} = 0 AND {high} >= 0) OR ({low} < 0 AND {whole})"
        return f"CASE WHEN {low} > 0 THEN {positive} WHEN {other} THEN POWER({low}, {high}) END", ATOM

    def choice(self, then: Node, condition: Node, otherwise: Node) -> str:
        test = self.text(condition)
        return f"CASE WHEN {test} THEN {self.text(then)} WHEN NOT ({test}) THEN {self.text(otherwise)} END"

    def call(self, node: Call) -> Code:
        match node:
            case Call("mod", (top, bottom)):
                return self.code(top - bottom * call("floor", top / bottom))
            case Call("logaddexp", (u, v)):
                return self.code(call("max", u, v) + call("log1p", call("exp", -call("abs", u - v))))
            case Call(name, args) if name in self.functions:
                # Each argument twice: bare, and bracketed for use as a factor.
                both = (text for arg in args for text in (self.text(arg), self.text(arg, ATOM)))
                return self.functions[name].format(*both), ATOM
        return super().call(node)

    def over(self, node: Reduction) -> str:
        if node.op == "median" and self.dialect in ("sqlite", "bigquery"):
            raise self.refusal("a median")
        if node.op not in ("sum", "min", "max", "median"):
            raise self.refusal(plain(node))
        return f"{node.op.upper()}({self.text(node.body)})"


def can_be_null(*roots: Node) -> bool:
    """Whether a formula can be NULL where its inputs are not, so that an aggregate would pass over the row."""
    return any(
        (isinstance(part, Div) and not literal(part.bottom))
        or (isinstance(part, Pow) and part.exponent != TWO)
        or (isinstance(part, Call) and part.name not in ("abs", "sign", "floor", "ceil", "min", "max"))
        for root in roots
        for part in walk(root)
    )
