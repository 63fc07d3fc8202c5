"""One SQL query: a pass over the table for each level of statistics, then the results where every check holds."""

from collections.abc import Collection, Iterator, Sequence

import sympy

from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.factoring import is_zero
from symbayes.codegen.job import Asked, Job
from symbayes.codegen.layout import complaint, constants_in
from symbayes.codegen.sql.columns import Columns
from symbayes.codegen.sql.dialects import dialect_of
from symbayes.codegen.sql.formulas import OPPOSITE, SqlFormulas
from symbayes.codegen.sql.text import Script, Select, aliased, first_of
from symbayes.numeric.plan import Check, Input, Plan
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.subexpressions import Namer, Spelling
from symbayes.numeric.tasks import Task
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import IndexRange, Name, Node, Reduction, Rel
from symbayes.syntax.walk import mentions, names

_LONGEST_COPIED = 2000  # characters: databases copy a step's formulas into the next, which can grow without bound
_Case = tuple[str, str]  # a test for a fault, and the reason to give


def query(job: Job, table: str, dialect_name: str, groups: list[str], reasons: bool = True) -> str:
    dialect = dialect_of(dialect_name)
    job.require_closed_form("SQL")

    def drafted(tasks: list[Task]) -> tuple["Query", Select]:
        plan = job.plan(tasks, given=job.observed)
        summed = [] if plan.samples else _additive(job, [each.name for each in plan.inputs])
        draft = Query(plan, Script(dialect, table.split(".")), dialect.table(table), groups, summed, job.continuous)
        return draft, draft.results(reasons)

    tasks, finds = job.tasks(job.main), list[Asked]()
    draft, final = drafted(tasks)
    for find, task in job.finds():
        if free := job.free_in(task):
            unknown = job.problem.model and not set(free).isdisjoint(job.problem.model.unknown_names)
            remedy = "Export it without the estimate." if unknown else "Fix that with --set."
            job.leave_out(find, f"It needs a value of {', '.join(free)}. {remedy}")
            continue
        try:
            draft, final = drafted([*tasks, task])
            tasks, finds = [*tasks, task], [*finds, find]
        except Inexpressible as refusal:
            job.leave_out(find, str(refusal))
    about = [*compact(job.description(finds, conditions=False)), *draft.notes(reasons)]
    return draft.script.text([*about, *notes_on(draft.script)], final)


def _fails(holds: str) -> str:
    """NULL fails too."""
    return f"({holds}) IS NOT TRUE" if " " in holds else f"{holds} IS NOT TRUE"


def compact(description: list[str]) -> Iterator[str]:
    """With each heading beside its first line."""
    heading = ""
    for line in filter(None, description):
        if line in ("Model:", "Result:"):
            heading = line
        else:
            yield f"{heading:8}{line[4:]}" if line.startswith("    ") else line
            heading = ""


def notes_on(script: Script) -> Iterator[str]:
    """What explains the constants in a query."""
    text = " ".join(str(select) for _, select in script.steps)
    yield from constants_in(text)
    if script.dialect.aborts:
        yield "PostgreSQL aborts at an overflow or underflow, so tests on sizes keep each step inside 1e-323 to 1e308."
    elif "< 700" in text:
        yield "EXP overflows a little above 700."
    if "9e999" in text:
        yield "9e999 is infinity, which also stands for a cell that is not a number."
    if "CASE WHEN 1 + " in text:
        yield "LN(1 + u) * (u / (1 + u - 1)) is ln(1 + u) with all its digits for a small u."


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


class Query:
    """Adds a plan's steps to the script. The inputs that are `summed` are added up over a group's rows.

    Those that are `numeric` are never boolean, which some dialects are slow to allow for. A table that is `clean` is an
    earlier step: it has doubles and no NULL, and one row for each group unless the plan takes a sample.
    """

    def __init__(
        self,
        plan: Plan,
        script: Script,
        table: str,
        groups: Sequence[str],
        summed: Collection[str] = (),
        numeric: Collection[str] = (),
        clean: bool = False,
    ) -> None:
        self.plan, self.script, self.table, self.summed, self.numeric = plan, script, table, summed, numeric
        self.dialect, self.clean = (dialect := script.dialect), clean
        self.columns = columns = Columns(plan, dialect, script.namer)
        self.results_by_name = dict(zip(map(Spelling(()), plan.outputs), columns.outputs.values(), strict=True))
        dialect.refuse_clashes([each.name for each in plan.inputs], [*groups, *self.results_by_name])
        self.keys = {
            group: self.fresh(group if group.isascii() and group.isidentifier() else "key") for group in groups
        }
        self.reason = Namer((*groups, *self.results_by_name)).fresh("reason")
        self.text, self.word = columns.formulas.text, dialect.word
        self.inputs = {columns.renamed[each.name]: each for each in plan.inputs}
        self.known = ""  # the latest step with a row for each group
        self.pending: tuple[str, list[str]] | None = None  # a pass that is yet to be joined to it, and its columns
        self.stored: set[str] = set()  # what those two hold
        self.level = 0  # the passes so far
        ends = (
            *map(Name, columns.outputs.values()),
            *(check.holds for check in columns.checks if not self.is_by_row(check)),
        )
        self.eventually = columns.needed(*ends)
        self.cases: list[_Case] = []
        self.copied: dict[str, int] = {}  # the length of each column's formula, with those of its columns put in

    def fresh(self, wish: str) -> str:
        return self.dialect.word(self.columns.namer.fresh(wish))

    def add(self, stem: str, select: Select, materialized: bool | None = None) -> str:
        """A step must not be named as a column is, which some dialects cannot tell from it."""
        name = Namer(self.script.namer.taken | self.columns.namer.taken).fresh(stem)
        return self.script.add(name, select, materialized)

    def notes(self, reasons: bool) -> Iterator[str]:
        if self.summed:
            yield f"The counts {', '.join(self.summed)} are summed over the rows of a group."
        if single := [each.name for each in self.plan.inputs if not each.span and each.name not in self.summed]:
            many = self.plan.samples or self.summed
            yield f"Read from the table: {', '.join(single)}, " + (
                "the same in every row of a group." if many else "and a group must have just one row."
            )
        left_out = "A sample leaves out its rows with a NULL. " * bool(self.plan.samples)
        yield left_out + (
            f"Where the results are NULL, {self.reason} says why." if reasons else "A failed check gives NULL."
        )

    def results(self, reasons: bool = True, ordered: bool = True) -> Select:
        """Adds the steps, and gives the last SELECT."""
        columns, name = self.columns, self.dialect.name
        by_row = [check for check in columns.checks if self.is_by_row(check)]
        by_group = [check for check in columns.checks if check not in by_row]
        levels = [column.level for column in columns.defined.values()]
        levels += [columns.level(check.holds) + 1 for check in by_row]
        if self.inputs:
            rows = self.observations()
            for level in range(1, max([1, *levels]) + 1):
                self.gather(level, rows, [check for check in by_row if columns.level(check.holds) + 1 == level])
                self.require([check for check in by_group if max(columns.level(check.holds), 1) == level])
        else:
            self.known = "(SELECT 1 AS one) AS nothing_read"
            self.require(by_group)
        results = [*map(Name, columns.outputs.values())]
        self.require_values(results, "a result is undefined or out of range", self.plan.finite)
        self.work_out(*results, *(check.holds for check in by_group))
        reason = self.fresh("reason")
        checked = self.extended(
            "checked", [aliased(first_of(self.cases), reason)] if self.cases else [f"NULL AS {reason}"]
        )
        chosen = [aliased(key, name(group)) for group, key in self.keys.items()]
        chosen += (
            f"CASE WHEN {reason} IS NULL THEN {self.word(own)} END AS {name(shown)}"
            for shown, own in self.results_by_name.items()
        )
        chosen += [aliased(reason, name(self.reason))] * reasons
        order = f" ORDER BY {', '.join(map(name, self.keys))}" * bool(self.keys and ordered)
        return Select(chosen, f"FROM {checked}{order}")

    def is_by_row(self, check: Check) -> bool:
        return bool(check.span or (check.inputs and set(check.inputs) <= set(self.summed)))

    def observations(self) -> str:
        """The step that has each input as a double, with NULL for the rows that a sample leaves out."""
        dialect, reach = self.dialect, self.columns.reach

        if self.clean and not reach and all(own == each.name for own, each in self.inputs.items()):
            return self.table

        def cell(name: str) -> str:  # SQLite would take a quoted name that the table lacks for text
            return f"{self.table}." * (dialect.key == "sqlite" and dialect.name(name) != name) + dialect.name(name)

        cells = {own: cell(each.name) for own, each in self.inputs.items()}
        flags = [own for own, each in self.inputs.items() if self.may_be_boolean(own, each)]
        numbers = {own: dialect.number(text, own in flags) for own, text in cells.items()}
        keys, source = [aliased(cell(group), key) for group, key in self.keys.items()], self.table
        if reach and flags:  # the guard has each number three times, and this way to a number is slow
            converted = [aliased(text, self.word(own)) for own, text in numbers.items()]
            source = self.add("numbers", Select([*keys, *converted], f"FROM {source}"), materialized=True)
            keys, cells = self.keys_of(""), {own: self.word(own) for own in cells}
            numbers = dict(cells)
        chosen = []
        for own, number in numbers.items():
            others = [self.columns.renamed[other.name] for other in self.sample_of(self.inputs[own])]
            absent = " OR ".join(f"{cells[other]} IS NULL" for other in others if other != own)
            cases = f"WHEN {absent} THEN NULL " * bool(absent)
            if reach:  # NaN spreads without an error, until the first pass finds it
                cases += f"WHEN {number} <> 0 AND ABS({number}) NOT BETWEEN 1e-{reach} AND 1e{reach} THEN 'NaN' "
            chosen.append(aliased(f"CASE {cases}ELSE {number} END" if cases else number, self.word(own)))
        select = Select([*keys, *chosen], f"FROM {source}")
        is_read_twice = any(column.level > 1 for column in self.columns.defined.values())
        return self.add("observations", select, False if is_read_twice and dialect.key != "sqlite" else None)

    def may_be_boolean(self, name: str, each: Input) -> bool:
        return not (self.clean or each.name in self.numeric or self.columns.is_checked_positive(name))

    def sample_of(self, each: Input) -> list[Input]:
        return self.plan.sizes[each.span.high] if each.span else []

    def fail_unless(self, holds: str, reason: str) -> None:
        self.cases.append((_fails(holds), self.dialect.string(reason)))

    def require_values(self, values: Sequence[Node], reason: str, finite: bool = True) -> None:
        """Where an overflow would abort, it has given NULL."""
        if values and finite and not self.dialect.aborts:
            self.fail_unless(" AND ".join(self.dialect.finite(self.text(each)) for each in values), reason)
        elif values:
            self.cases.append(
                (" OR ".join(f"{self.text(each)} IS NULL" for each in values), self.dialect.string(reason))
            )

    def require(self, checks: list[Check]) -> None:
        """A sum that has overflowed must not be taken for one that meets, or breaks, a condition."""
        compared = (side for check in checks if not check.rounding for side in check.holds.children())
        sums = [each for each in dict.fromkeys(compared) if isinstance(each, Name) and self.can_overflow(each.id)]
        self.require_values(sums, "a sum is out of range")
        for check in checks:
            self.fail_unless(self.text(check.holds), complaint(check))

    def can_overflow(self, name: str) -> bool:
        """Where it would abort, only a guard can have kept it from that."""
        value = self.columns.meaning(name)
        is_sum = isinstance(value, Reduction) and value.op in ("sum", "mean") and plain(value.body) not in self.inputs
        return is_sum and (not self.dialect.aborts or self.columns.is_guarded(Name(name)))

    def gather(self, level: int, rows: str, checks: list[Check]) -> None:
        """One pass over the rows."""
        columns = self.columns
        statistics = {
            name: column.value
            for name, column in columns.defined.items()
            if column.level == level and isinstance(column.value, Reduction) and columns.is_used(name)
        }
        roots = [*(each.body for each in statistics.values()), *(check.holds for check in checks)]
        own = [name for name in columns.needed(*roots) if level == 1 or columns.defined[name].by_row]
        source, joined = f"FROM {rows}", ""
        if level > 1:
            used = names(*roots, *(columns.defined[name].value for name in own))
            self.work_out(*(Name(name) for name in used if name in columns.defined and name not in own))
            known = self.extended("known", []) if self.pending else self.known
            source, joined = f"FROM {self.join(rows, known)}", rows
        counted = [columns.present(check.span) for check in checks if check.span]
        counted += [columns.present(span) for span, _ in self.losses(statistics)]
        layers = self.layers(own, set(columns.defined) - set(own))
        for place, layer in enumerate(layers):
            later = [name for each in layers[place + 1 :] for name in each]
            wanted = names(*roots, *counted, *(columns.defined[name].value for name in later))
            printer = self.printer(joined)
            carried = [printer.name(name) for name in wanted if name not in (*layer, *later)]
            kept = [*self.keys_of(joined), *carried] if joined else ["*"]
            select = Select([*kept, *(self.definition(name, printer) for name in layer)], source)
            source, joined = f"FROM {self.add(f'terms_{level}', select, self.is_long(layer))}", ""
        printer, keys = self.printer(joined), self.keys_of(joined)
        chosen = {self.word(name): printer.text(value) for name, value in statistics.items()}
        faults = [*self.faults_of_data(statistics)] if level == 1 else []
        faults += [(self.violation(check, printer), complaint(check)) for check in checks]
        counts = (
            f"COUNT({self.word(name)}) <> COUNT({printer.text(columns.present(span))})"
            for span, name in self.losses(statistics)
        )
        faults += [(test, "a term of a sum is undefined or out of range") for test in [" OR ".join(counts)] if test]
        for name, each in self.inputs.items():
            if level == 1 and not each.span:
                chosen[self.word(name)] = f"{'SUM' if each.name in self.summed else 'MIN'}({self.word(name)})"
        if faults:
            chosen[fault := self.fresh(f"fault_{level}")] = first_of(
                (test, self.dialect.string(why)) for test, why in faults
            )
            self.cases.append((f"{fault} IS NOT NULL", fault))
        grouping = f" GROUP BY {', '.join(keys)}" * bool(keys)
        gathered = self.add(f"pass_{level}", Select([*keys, *map(aliased, chosen.values(), chosen)], source + grouping))
        self.stored, self.level = self.stored | statistics.keys(), level
        self.known, self.pending = (self.known, (gathered, [*chosen])) if level > 1 else (gathered, None)

    def printer(self, rows: str) -> SqlFormulas:
        """Where the `rows` are joined to their groups, both have the constants."""

        def column(name: str) -> str:
            return f"{rows}." * bool(rows and name in self.inputs and not self.inputs[name].span) + self.word(name)

        return SqlFormulas(self.dialect, column, self.columns.meaning)

    def keys_of(self, step: str) -> list[str]:
        return [f"{step}." * bool(step) + key for key in self.keys.values()]

    def join(self, first: str, second: str) -> str:
        on = " AND ".join(map(self.dialect.same.format, self.keys_of(first), self.keys_of(second)))
        return f"{first} JOIN {second} ON {on}" if on else f"{first} CROSS JOIN {second}"

    def faults_of_data(self, statistics: dict[str, Reduction]) -> Iterator[_Case]:
        """Whether the data are there and finite, and each constant is one number."""
        for size, samples in self.plan.sizes.items():
            count, listed = (
                f"COUNT({self.word(self.columns.renamed[samples[0].name])})",
                ", ".join(each.name for each in samples),
            )
            if isinstance(size, Name):
                yield f"{count} = 0", f"there are no values of {listed}"
            else:
                yield f"{count} <> {plain(size)}", f"the model needs {plain(size)} values of {listed}"
        if not (self.plan.samples or self.clean):
            yield (
                ("COUNT(*) = 0", "there are no rows")
                if self.summed
                else ("COUNT(*) <> 1", "there must be just one row")
            )
        for name, each in self.inputs.items():
            cell, reach = self.word(name), self.columns.reach
            if not (each.span or self.clean):
                yield f"COUNT({cell}) < COUNT(*)", f"{each.name} is NULL"
                if each.name not in self.summed and (self.plan.samples or self.summed):
                    yield f"MIN({cell}) < MAX({cell})", f"{each.name} differs from row to row"
            sums = (own for own in statistics.values() if own.op in ("sum", "mean") and own.body == Name(name))
            witness = next(map(self.text, sums), f"SUM({cell})")
            if reach:
                yield f"MAX({cell}) = 'NaN'", f"{each.name} is neither 0 nor of a size from 1e-{reach} to 1e{reach}"
            else:
                yield _fails(self.dialect.finite(witness)), f"{each.name} is not finite, or is too large"

    def violation(self, check: Check, printer: SqlFormulas) -> str:
        """Whether some row fails it."""
        match check.holds:
            case Rel((bound, Name() as cell), ("<" | "<=" as op,)) if not names(bound):
                return f"MIN({printer.text(cell)}) {'<=' if op == '<' else '<'} {printer.text(bound)}"
            case Rel((Name(name) as cell, bound), ("<" | "<=" | ">" | ">=" as op,)) if (
                name in self.inputs and not names(bound)
            ):
                return f"{'MIN' if '>' in op else 'MAX'}({printer.text(cell)}) {OPPOSITE[op]} {printer.text(bound)}"
        row = printer.text(self.columns.present(check.span)) if check.span else "1"
        return f"COUNT(CASE WHEN {printer.text(check.holds)} THEN {row} END) < COUNT({row})"

    def losses(self, statistics: dict[str, Reduction]) -> list[tuple[IndexRange, str]]:
        """The columns whose NULLs these statistics would skip."""
        found = (
            (each.span, name)
            for each in statistics.values()
            for name in names(each.body)
            if isinstance(each.span, IndexRange) and self.columns.can_lose_rows(Name(name))
        )
        return [*dict.fromkeys(found)]

    def layers(self, wanted: list[str], there: Collection[str]) -> list[list[str]]:
        """A SELECT cannot use the names that it gives, so each layer uses only those before it."""
        depth: dict[str, int] = {}
        for name in (each for each in wanted if each not in there):
            depth[name] = max((depth.get(each, -1) for each in names(self.columns.defined[name].value)), default=-1) + 1
        return [[name for name in depth if depth[name] == k] for k in range(max(depth.values(), default=-1) + 1)]

    def definition(self, name: str, printer: SqlFormulas) -> str:
        value = self.columns.defined[name].value
        text = printer.double(value)
        self.copied[name] = len(text) + sum(self.copied.get(each, 0) * text.count(each) for each in names(value))
        return aliased(text, self.word(name))

    def is_long(self, layer: list[str]) -> bool | None:
        """Whether the database must store this step, and not copy its formulas on."""
        if max(self.copied[name] for name in layer) < _LONGEST_COPIED or self.dialect.key == "duckdb":
            return None
        self.copied.clear()
        return True

    def work_out(self, *roots: Node) -> None:
        """Adds the columns of each group that these need, and any others that the same steps can hold."""
        count = len(self.layers(self.columns.needed(*roots), self.stored))
        ready = [name for name, each in self.columns.defined.items() if not each.by_row and each.level <= self.level]
        wanted = self.columns.needed(*roots, *(Name(name) for name in ready if name in self.eventually))
        for layer in self.layers(wanted, self.stored)[:count]:
            definitions = [self.definition(name, self.columns.formulas) for name in layer]
            self.extended("known", definitions, self.is_long(layer))
            self.stored.update(layer)

    def extended(self, stem: str, columns: list[str], materialized: bool | None = None) -> str:
        """A step with all that is known of each group, and these columns too."""
        kept, source = ["*"], self.known
        if self.pending:
            gathered, own = self.pending
            kept, source = [f"{self.known}.*", *own] if self.keys else kept, self.join(self.known, gathered)
        self.known, self.pending = self.add(stem, Select([*kept, *columns], f"FROM {source}"), materialized), None
        return self.known
