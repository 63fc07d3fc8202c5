"""How each database spells names, text and numbers."""

import re
from dataclasses import dataclass
from functools import cache

import sqlglot
from sqlglot import exp

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.numeric.refusals import Inexpressible


@dataclass(frozen=True, slots=True)
class Dialect:
    key: str
    title: str
    double: str = "DOUBLE"
    infinity: str = "CAST('Infinity' AS DOUBLE)"
    median: str = ""
    text: str = ""  # the type through which a boolean must pass to become a number, if it cannot be cast
    same: str = "{} IS NOT DISTINCT FROM {}"  # since a NULL key makes a group too
    can_materialize: bool = True
    reuses_aliases: bool = False  # a column may use the names of those before it in the same SELECT

    @property
    def aborts(self) -> bool:
        """Whether an overflow or an underflow in one row abandons the whole query."""
        return self.key == "postgres"

    def name(self, name: str) -> str:
        """A table or a column of the user's, spelt exactly so."""
        unsafe = "\\`" * (self.key == "bigquery")
        if not name or not name.isprintable() or set(name) & set(unsafe) or ("${" in name and self.key == "spark"):
            raise SymbayesError(f"{self.title} cannot take {name!r} as the name of a table or a column.")
        is_plain = re.fullmatch(r"[a-z][a-z0-9_]*", name) and name not in _keywords()
        return exp.to_identifier(name, quoted=not is_plain).sql(self.key)

    def word(self, name: str) -> str:
        """A name of the query's own, whose letter case the database may change."""
        return self.name(name) if name.lower() in _keywords() else name

    def table(self, name: str) -> str:
        if name.count(".") > 2:
            raise SymbayesError("A table's name has at most three parts: catalogue.schema.table.")
        return ".".join(map(self.name, name.split(".")))

    def string(self, text: str) -> str:
        printable = "".join(each if each.isprintable() and each not in "\\$" else " " for each in text)
        return exp.Literal.string(printable).sql(self.key)

    def cast(self, text: str) -> str:
        return self.converted(text, self.double)

    def converted(self, text: str, kind: str) -> str:
        is_short = self.key == "postgres" and re.fullmatch(r'[\w.:]+|"[^"]*"', text)
        return f"{text}::{kind}" if is_short else f"CAST({text} AS {kind})"

    def number(self, cell: str, may_be_boolean: bool = True) -> str:
        """A cell as a double. True is 1, and false is 0."""
        if self.key == "sqlite":  # which would read any text as 0
            return f"CASE WHEN {cell} <> {self.cast(cell)} THEN {self.infinity} ELSE {self.cast(cell)} END"
        if self.text and may_be_boolean:
            text = self.converted(cell, self.text)
            return f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {self.cast(text)} END"
        return self.cast(cell)

    def finite(self, text: str) -> str:
        return f"ISFINITE({text})" if self.key == "duckdb" else f"ABS({text}) < {self.infinity}"

    def not_finite(self, text: str) -> str:
        """For a value that is not NULL, unless NULL stands for NaN."""
        return f"NOT {self.finite(text)}" if self.key == "duckdb" else f"({self.finite(text)}) IS NOT TRUE"

    def every(self, test: str) -> str:
        """Whether it holds in all the rows where it is not NULL."""
        return f"{ {'sqlite': 'MIN', 'bigquery': 'LOGICAL_AND'}.get(self.key, 'BOOL_AND') }({test})"

    def refuse_clashes(self, *lists: list[str]) -> None:
        """Within each list of columns."""
        for columns in lists:
            seen: dict[str, str] = {}
            for name in columns:
                if (key := name if self.key == "postgres" else name.lower()) in seen:
                    raise Inexpressible(
                        f"{self.title} cannot tell the columns {seen[key]} and {name} apart. Rename one."
                    )
                seen[key] = name


DIALECTS = {
    each.key: each
    for each in (
        Dialect("duckdb", "DuckDB", median="MEDIAN({})", reuses_aliases=True),
        Dialect(
            "postgres",
            "PostgreSQL",
            double="FLOAT8",
            infinity="'Infinity'::FLOAT8",
            median="PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {})",
            text="TEXT",
            same="ARRAY[{}] = ARRAY[{}]",  # which it can hash, unlike IS NOT DISTINCT FROM
        ),
        Dialect("sqlite", "SQLite", double="REAL", infinity="9e999", same="{} IS {}"),
        Dialect("spark", "Spark", median="MEDIAN({})", can_materialize=False),
        Dialect("bigquery", "BigQuery", "FLOAT64", "CAST('Infinity' AS FLOAT64)", text="STRING", can_materialize=False),
    )
}
_SPELLINGS = {"postgresql": "postgres", "pyspark": "spark", "sqlite3": "sqlite"}


def dialect_of(typed: str) -> Dialect:
    key = _SPELLINGS.get(typed.lower(), typed.lower())
    if key not in DIALECTS:
        raise SymbayesError(f"There is no dialect {key}.{did_you_mean(key, DIALECTS)} Choose {', '.join(DIALECTS)}.")
    return DIALECTS[key]


@cache
def _keywords() -> frozenset[str]:
    """The words that some dialect may not take for a name."""
    rules = [sqlglot.Dialect.get_or_raise(key) for key in ("duckdb", "sqlite", "bigquery")]
    words = (
        word for each in rules for word in (*each.generator_class.RESERVED_KEYWORDS, *each.tokenizer_class.KEYWORDS)
    )
    unlisted = "add nothing raise transaction system_user minus lambda at by unpack positional tuple columns generated"
    return frozenset((*map(str.lower, words), *unlisted.split()))
