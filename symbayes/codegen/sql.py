"""One SQL query: a pass over the table for each level of statistics, then the results where every check holds."""

from collections.abc import Iterator
from itertools import pairwise

import sqlglot
import sympy
from sqlglot import exp

from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.factoring import is_zero
from symbayes.codegen.job import Job
from symbayes.codegen.sql_formulas import DIALECTS, SqlFormulas, can_be_null
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.numeric.passes import Pass, columns_for, passes_of
from symbayes.numeric.plan import Check, Instruction, Let, Plan
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.subexpressions import Namer, Spelling, identifier
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Mul, Name, Node, Pow, Reduction, Rel
from symbayes.syntax.walk import literal, mentions, names, walk

_SPELLINGS = {"postgresql": "postgres", "pyspark": "spark", "sqlite3": "sqlite"}
_LARGEST = "1.7e308"


def dialect_of(typed: str) -> str:
    dialect = _SPELLINGS.get(typed.lower(), typed.lower())
    if dialect not in DIALECTS:
        raise SymbayesError(
            f"There is no dialect {dialect}.{did_you_mean(dialect, DIALECTS)} Choose {', '.join(DIALECTS)}."
        )
    return dialect


def query(job: Job, table: str, dialect: str, groups: list[str]) -> str:
    dialect = dialect_of(dialect)
    job.require_closed_form("SQL")
    plan = job.plan(job.tasks(job.main), given=job.observed)
    scalars = [each.name for each in plan.inputs if not each.span]
    summed = [] if plan.samples else _additive(job, scalars)
    refuse_clashes([each.name for each in plan.inputs], groups, list(map(identifier, plan.outputs)), dialect)
    draft = Query(plan, Quoting(dialect), table, groups, summed, Namer(table.split(".")))
    text = draft.text()
    about = [*job.description(), "", *_notes(plan, scalars, summed)]
    if draft.reach:
        about.append(f"So are they where the size of a number other than 0 is not between {draft.reach.lower()}.")
    return finished(text, draft.quote, about)


def finished(text: str, quote: "Quoting", about: list[str]) -> str:
    tree, dialect = sqlglot.parse_one(text), quote.dialect
    # Spark joins a comment to the next line at a backslash, and expands ${...} even there.
    comment = "\n".join(f"-- {line}".replace("${", "$ {").rstrip("\\ ") for line in about)
    return f"{comment}\n{_finished(tree, quote.quoted, dialect).sql(dialect, pretty=True, max_text_width=110)}\n"


def _notes(plan: Plan, scalars: list[str], summed: list[str]) -> Iterator[str]:
    if plan.samples:
        yield "A row with NULL in a column of a sample is left out of that sample."
    if summed:
        yield f"The counts {', '.join(summed)} are summed over the rows of a group."
    if single := [name for name in scalars if name not in summed]:
        rows = "the same in every row of a group" if plan.samples or summed else "and a group must have just one row"
        yield f"Read from the table: {', '.join(single)}, {rows}."
    yield "The results are NULL where the data are empty, not finite or outside the support, or a condition fails."
    if any(check.rounding for check in plan.checks):
        yield "So are they where rounding would leave fewer than 9 digits."


def _reach(plan: Plan) -> str:
    """The sizes of data that are safe in PostgreSQL, which abandons the whole query at an overflow or an underflow."""
    multiplies = any(isinstance(part, Mul | Pow) for let in plan.lets for part in walk(let.value))
    return "1e-50 AND 1e50" if multiplies else "1e-150 AND 1e150"


def _additive(job: Job, scalars: list[str]) -> list[str]:
    """The counts, if several rows of them say just what their sums do: if the score is linear in them."""
    model = job.problem.model
    if model is None or not job.estimates:
        return []
    counts = [name for name in scalars if name in names(model.likelihood)]
    if any(mentions(fact, counts) for fact in model.domain()):
        return []
    log_likelihood = sympy.expand_log(sympy.log(to_sympy(model.likelihood)), force=True)
    rows = [{symbol(name): symbol(f"{name} {k}") for name in counts} for k in (1, 2)]
    both = {count: rows[0][count] + rows[1][count] for count in rows[0]}
    scores = (log_likelihood.diff(symbol(name)) for name in model.unknown_names)
    linear = all(is_zero(each.xreplace(both) - each.xreplace(rows[0]) - each.xreplace(rows[1])) for each in scores)
    return counts if linear else []


def refuse_clashes(columns: list[str], groups: list[str], results: list[str], dialect: str) -> None:
    for listed in (columns, groups + results):
        seen: dict[str, str] = {}
        for name in listed:
            if (key := name if dialect == "postgres" else name.lower()) in seen:
                raise Inexpressible(
                    f"{DIALECTS[dialect]} cannot tell the columns {seen[key]} and {name} apart. Rename one."
                )
            seen[key] = name


class Quoting:
    """Stand-ins for the user's names, which become quoted identifiers after parsing."""

    def __init__(self, dialect: str) -> None:
        self.dialect, self.quoted = dialect, dict[str, str]()

    def __call__(self, name: str) -> str:
        unsafe = "\\`" * (self.dialect == "bigquery")
        if not name or not name.isprintable() or set(name) & set(unsafe) or ("${" in name and self.dialect == "spark"):
            raise SymbayesError(f"{DIALECTS[self.dialect]} cannot take {name!r} as the name of a table or a column.")
        stand_in = next((key for key, own in self.quoted.items() if own == name), f"_quoted_{len(self.quoted)}")
        self.quoted[stand_in] = name
        return stand_in

    def table(self, name: str) -> str:
        if name.count(".") > 2:
            raise SymbayesError("A table's name has at most three parts: catalogue.schema.table.")
        return ".".join(map(self, name.split(".")))


class Query:
    """Its text holds no name of the user's, only stand-ins."""

    def __init__(
        self, plan: Plan, quote: Quoting, table: str, groups: list[str], summed: list[str], stages: Namer
    ) -> None:
        self.plan, self.quote, self.summed = plan, quote, summed
        self.dialect = dialect = quote.dialect
        self.table = quote.table(table)
        self.inputs = {each.name: each for each in plan.inputs}
        self.lets = {let.name: let for let in plan.lets}
        self.namer = Namer((*self.inputs, *self.lets, *names(*plan.samples)))
        self.groups = {self.namer.fresh("group_key"): self.quote(group) for group in groups}
        self.stages = stages  # it has the table's names, which a stage must not hide
        self.rows = self.stages.fresh("observations")
        self.stored: dict[str, str] = {}  # the column of the latest stage for each number so far
        self.tests: list[str] = []
        self.reach = _reach(plan) if dialect == "postgres" else ""
        self.in_rows, self.in_groups = SqlFormulas(dialect, self.row_meaning), SqlFormulas(dialect, self.group_meaning)

    def row_meaning(self, name: str) -> str | Node:
        if name in self.plan.indices:
            raise self.in_rows.refusal(f"the position {name} of a row. Put it in a column, as t[{name}]")
        if name in self.inputs:
            return f"o.{self.quote(name)}"
        return f"k.{self.quote(name)}" if name in self.stored else self.lets[name].value

    def group_meaning(self, name: str) -> str | Node:
        return self.stored.get(name) or self.lets[name].value

    def select(self, columns: dict[str, str], source: str, keys: str = "", grouped: bool = False) -> str:
        chosen = [f"{keys}.{key}" for key in self.groups if keys]
        listed = ", ".join((*chosen, *(f"{text} AS {self.quote(name)}" for name, text in columns.items())))
        return f"SELECT {listed} FROM {source}" + f" GROUP BY {', '.join(chosen)}" * bool(grouped and chosen)

    def joined(self, first: str, alias: str, second: str) -> str:
        # A NULL key makes a group too. PostgreSQL can hash an equality of arrays, but not IS NOT DISTINCT FROM.
        same = "ARRAY({0}.{1}) = ARRAY(k.{1})" if self.dialect == "postgres" else "{0}.{1} IS NOT DISTINCT FROM k.{1}"
        on = " AND ".join(same.format(alias, key) for key in self.groups)
        return (
            f"{first} AS {alias} JOIN {second} AS k ON {on}" if on else f"{first} AS {alias} CROSS JOIN {second} AS k"
        )

    def observations(self) -> str:
        columns = {key: f"source.{group}" for key, group in self.groups.items()}
        for name, each in self.inputs.items():
            cell = f"source.{self.quote(name)}"
            number = f"CAST({cell} AS DOUBLE)"
            if self.dialect == "sqlite":  # it would read any text as 0
                number = f"CASE WHEN {cell} <> {number} THEN 9e999 ELSE {number} END"
            if self.reach:  # NaN spreads without an error, and fails the test for finite data
                number = f"CASE WHEN {number} = 0 OR ABS({number}) BETWEEN {self.reach} THEN {number} "
                number += f"WHEN {cell} IS NOT NULL THEN CAST('NaN' AS DOUBLE) END"
            others = [other.name for other in self.plan.sizes[each.span.high] if other != each] if each.span else []
            complete = " AND ".join(f"source.{self.quote(other)} IS NOT NULL" for other in others)
            columns[name] = f"CASE WHEN {complete} THEN {number} END" if others else number
        return self.select(columns, f"{self.table} AS source")

    def test(self, columns: dict[str, str], holds: str) -> None:
        """Adds a statement about aggregates to those that must hold."""
        self.tests.append(name := self.namer.fresh("valid"))
        columns[name] = holds

    def basics(self) -> dict[str, str]:
        """The sizes and the constants, and whether the data are there and finite."""
        columns: dict[str, str] = {}
        tests = []
        for size, samples in self.plan.sizes.items():
            count = f"COUNT({self.row_meaning(samples[0].name)})"
            if any(each.span and each.span.low != ONE for each in samples) or not (
                isinstance(size, Name) or literal(size)
            ):
                raise self.in_rows.refusal(f"a sample that ends at {plain(size)}: let its index run over 1..n")
            if isinstance(size, Name):
                columns[size.id] = f"CAST({count} AS DOUBLE)"
            tests.append(f"{count} > 0" if isinstance(size, Name) else f"{count} = {plain(size)}")
        for name, each in self.inputs.items():
            cell = self.row_meaning(name)
            tests.append(f"MIN({cell}) > -{_LARGEST} AND MAX({cell}) < {_LARGEST}")  # NaN is the largest, or unordered
            if not each.span:
                columns[name] = f"{'SUM' if name in self.summed else 'MIN'}({cell})"
                tests += [f"COUNT({cell}) = COUNT(*)", *[f"MIN({cell}) = MAX({cell})"] * (name not in self.summed)]
        self.test(columns, " AND ".join(tests + ["COUNT(*) = 1"] * (not self.plan.samples and not self.summed)))
        return columns

    def gathered(self, statistics: list[Let], checks: list[Check], columns: dict[str, str]) -> dict[str, str]:
        tests = []
        for let in statistics:
            columns[let.name] = self.in_rows.text(let.value)
            assert isinstance(let.value, Reduction) and isinstance(let.value.span, IndexRange)
            body = let.value.body
            if can_be_null(body, *(column.value for column in columns_for(self.plan.lines, body))):
                tests.append(f"COUNT({self.in_rows.text(body)}) = COUNT({self.present(let.value.span)})")
        for check in checks:
            match check.holds:
                case Rel((Indexed() as element, bound), ("<" | "<=" | ">" | ">=" as op,)) if (
                    element.base in self.inputs and not names(bound)
                ):
                    tests.append(
                        f"{'MIN' if '>' in op else 'MAX'}({self.in_rows.text(element)}) {op} {self.in_rows.text(bound)}"
                    )
                case holds:
                    rows = self.present(check.span) if check.span else "1"
                    tests.append(f"COUNT(CASE WHEN {self.in_rows.text(holds)} THEN {rows} END) = COUNT({rows})")
        if tests:
            self.test(columns, " AND ".join(dict.fromkeys(tests)))
        return columns

    def present(self, span: IndexRange) -> str:
        return f"o.{self.quote(self.plan.sizes[span.high][0].name)}"

    def is_by_row(self, line: Instruction) -> bool:
        return isinstance(line, Check) and bool(line.span or (line.inputs and set(line.inputs) <= set(self.summed)))

    def text(self) -> str:
        passes = [*passes_of(self.plan.lines), Pass()]
        sizes = {size.id for size in self.plan.sizes if isinstance(size, Name)}
        if any(sizes & set(names(self.expanded(root))) for root in self.first_rows(passes)):
            passes.insert(1, Pass())  # the first pass must count the rows before any sum can use their number
            passes[1].lines, passes[0].lines = passes[0].lines, []
        stages, latest, conditions = [], "", []
        if self.inputs:
            hint = "NOT MATERIALIZED " * (self.dialect in ("duckdb", "postgres"))  # reading twice beats a copy
            stages.append(f"{self.rows} AS {hint}({self.observations()})")
        for level, (before, step) in enumerate(pairwise(passes), 1):
            by_row = [line for line in before.lines if isinstance(line, Check) and self.is_by_row(line)]
            columns = self.gathered(step.statistics, by_row, self.basics() if level == 1 and self.inputs else {})
            lines = [line for line in (before.lines if level == 1 else []) + step.lines if not self.is_by_row(line)]
            conditions += [line.holds for line in lines if isinstance(line, Check)]
            if not columns:
                continue
            sums, known = self.stages.fresh(f"pass_{level}"), self.stages.fresh(f"known_{level}")
            source = self.joined(self.rows, "o", latest) if latest else f"{self.rows} AS o"
            stages.append(f"{sums} AS ({self.select(columns, source, 'o', grouped=True)})")
            self.stored |= {name: f"s.{self.quote(name)}" for name in columns}
            kept = self.stored | {line.name: self.in_groups.text(line.value) for line in lines if isinstance(line, Let)}
            stages.append(
                f"{known} AS ({self.select(kept, self.joined(sums, 's', latest) if latest else f'{sums} AS s', 's')})"
            )
            self.stored, latest = {name: f"k.{self.quote(name)}" for name in kept}, known
        column = Spelling(())
        values = {column(name): self.in_groups.text(output) for name, output in self.plan.outputs.items()}
        tests = [self.stored[name] for name in self.tests] + [f"({self.in_groups.text(each)})" for each in conditions]
        tests += [f"ABS({value}) < {_LARGEST}" for value in values.values() if self.plan.finite]
        verdict, valid = self.stages.fresh("results"), Namer((*values, *self.groups)).fresh("valid")
        source = f"{latest} AS k" if latest else "(SELECT 1 AS one) AS k"
        stages.append(f"{verdict} AS ({self.select(values | {valid: ' AND '.join(tests) or 'TRUE'}, source, 'k')})")
        final = [f"r.{key} AS {group}" for key, group in self.groups.items()]
        final += [
            f"CASE WHEN r.{self.quote(valid)} THEN r.{self.quote(name)} END AS {self.quote(name)}" for name in values
        ]
        order = f" ORDER BY {', '.join(f'r.{key}' for key in self.groups)}" * bool(self.groups)
        return f"WITH {', '.join(stages)} SELECT {', '.join(final)} FROM {verdict} AS r{order}"

    def first_rows(self, passes: list[Pass]) -> Iterator[Node]:
        """What the first pass would work out for each row."""
        yield from (let.value.body for let in passes[1].statistics if isinstance(let.value, Reduction))
        yield from (line.holds for line in passes[0].lines if isinstance(line, Check) and line.span)

    def expanded(self, root: Node) -> Node:
        name = root.id if isinstance(root, Name) else root.base if isinstance(root, Indexed) else ""
        return self.expanded(self.lets[name].value) if name in self.lets else root.map(self.expanded)


def _finished(tree: exp.Expr, quoted: dict[str, str], dialect: str) -> exp.Expr:
    """With the real names in, and without the casts and guards that sqlglot would add to what is already safe."""
    rules = sqlglot.Dialect.get_or_raise(dialect)
    for part in list(tree.walk()):
        if isinstance(part, exp.Identifier) and part.this in quoted:
            part.replace(exp.to_identifier(quoted[part.this], quoted=True))
        elif isinstance(part, exp.Div):
            part.set("typed", rules.TYPED_DIVISION)
            part.set("safe", rules.SAFE_DIVISION)
        elif isinstance(part, exp.Ordered):
            part.set("nulls_first", rules.NULL_ORDERING == "nulls_are_small")
        elif isinstance(part, exp.Literal) and isinstance(part.parent, exp.Predicate):
            part.set("this", part.this.removesuffix("e0") if "." not in part.this else part.this)
    return tree
