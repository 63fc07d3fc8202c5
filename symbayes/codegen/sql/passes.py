"""A plan's steps in SQL: a pass over the rows for each level of statistics, and the results where every check holds."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

from symbayes.codegen.checks import complaint
from symbayes.codegen.ranges import OPPOSITE, Ranges
from symbayes.codegen.sql.columns import Columns
from symbayes.codegen.sql.formulas import SqlFormulas
from symbayes.codegen.sql.observations import Table, faults_of, reading
from symbayes.codegen.sql.text import Script, Select, aliased, fails, first_of, is_short
from symbayes.numeric.naming import Namer, Spelling, identifier, is_vague
from symbayes.numeric.plan import Check, Plan
from symbayes.syntax.tree import Add, Choice, Div, IndexRange, Logic, Mul, Name, Node, Pow, Reduction, Rel
from symbayes.syntax.walk import names, walk

# A database copies a column's formula to wherever its name is used, which doubles and redoubles in a long chain.
_MOST_COPIED = 300  # names in a formula, after which it is stored


def _is_on(check: Check, inputs: Collection[str]) -> bool:
    return bool(check.inputs) and all(name in inputs for name in check.inputs)


def _kind_of(statistics: dict[str, Reduction], level: int) -> str:
    """A name for a pass."""
    kinds = {each.op for each in statistics.values()} - {"count"}
    if level > 1:
        return "residual_sums" if any("RSS" in name for name in statistics) else "centred_sums"
    return "means" if kinds == {"mean"} else "extremes" if kinds and kinds <= {"min", "max"} else "totals"


class Query:
    """`results` adds the steps to the script."""

    def __init__(self, plan: Plan, script: Script, table: Table, groups: Sequence[str]) -> None:
        self.script, self.table, self.dialect = script, table, script.dialect
        self.columns = columns = Columns(plan, script.dialect, script.namer)
        self.text, self.word = columns.formulas.text, script.dialect.word
        self.outputs = dict(zip(map(Spelling(()), plan.outputs), columns.outputs.values(), strict=True))
        self.dialect.refuse_clashes([each.name for each in plan.inputs], [*groups, *self.outputs])
        self.keys = {group: self.fresh(identifier(group)) for group in groups}
        self.aliases = {side: self.fresh(side) for side in ("obs", "grp", "sums") if groups}  # for a join on the keys
        self.reason = Namer((*groups, *self.outputs)).fresh("reason")
        self.by_row = [check for check in columns.checks if check.span or _is_on(check, table.summed)]
        self.by_group = [check for check in columns.checks if check not in self.by_row]
        self.ends = [*map(Name, self.outputs.values()), *(check.holds for check in self.by_group)]
        self.in_results = {*columns.needed(map(Name, self.outputs.values()))}  # the other columns serve the checks
        levels = [column.level for column in columns.defined.values()]
        self.passes = max([bool(columns.inputs), *levels, *(columns.level(check.holds) + 1 for check in self.by_row)])

        self.level = 0  # the passes so far
        self.rows = table.name  # the step from which the next pass starts
        self.in_rows = set(columns.inputs)  # what that holds
        self.known = "(SELECT 1 AS one) AS nothing_read"  # the latest step with a row for each group
        self.pending: tuple[str, list[str]] | None = None  # a pass that is yet to be joined to that, and its columns
        self.in_groups: set[str] = set()  # what those two hold
        self.cases: list[tuple[str, str]] = []  # each test for a fault, and the reason to give
        self.faults: list[str] = []  # those that a pass has found, which come before any of the cases
        self.copied = Counter[str]()
        self.ranges = Ranges(columns.meaning)  # as they are where no earlier case is true

    def fresh(self, wish: str) -> str:
        return self.word(self.columns.namer.fresh(wish))

    def add(self, stem: str, select: Select, materialized: bool | None = None) -> str:
        """A step must not be named as a column is, which some dialects cannot tell from it."""
        name = Namer(self.script.namer.taken | self.columns.namer.taken).fresh(stem)
        return self.script.add(name, select, materialized)

    def results(self, reasons: bool = True, ordered: bool = True) -> Select:
        """The last SELECT."""
        columns, name, passes = self.columns, self.dialect.name, self.passes
        if passes:
            self.read(again=passes > 1 and not columns.least)
        for level in range(1, passes + 1):
            self.gather(level)
            self.require([check for check in self.by_group if max(columns.level(check.holds), 1) == level])
        self.require([] if passes else self.by_group)
        results = self.ends[: len(self.outputs)]
        divisors = [each for each in map(Name, self.ranges.divisors(results)) if self.can_overflow(each)]
        self.require_values(divisors, "a sum is out of range")
        self.require_values(results, "a result is undefined or out of range", columns.plan.finite)
        reason, verdict = self.verdict()
        self.work_out(self.ends, verdict)
        chosen = [aliased(key, name(group)) for group, key in self.keys.items()]
        for shown, own in self.outputs.items():
            chosen.append(f"CASE WHEN {reason} IS NULL THEN {self.word(own)} END AS {name(shown)}")
        chosen += [aliased(reason, name(self.reason))] * reasons
        order = f" ORDER BY {', '.join(map(name, self.keys))}" * bool(self.keys and ordered)
        return Select(chosen, f"FROM {self.known}{order}")

    def verdict(self) -> tuple[str, str]:
        """The column with the first reason that there is, and its definition if that is still needed."""
        if len(self.faults) == 1 and not self.cases:
            return self.faults[0], ""
        reason, reasons = self.fresh("reason"), [*self.faults, *[first_of(self.cases)] * bool(self.cases)]
        text = f"COALESCE({', '.join(reasons)})" if self.faults else "".join(reasons)
        return reason, aliased(text or f"CAST(NULL AS {self.dialect.text or 'STRING'})", reason)

    def read(self, again: bool) -> None:
        first, chosen = reading(self.table, self.columns, self.keys)
        if first:
            self.rows = self.add("numbers", first, materialized=True)
        if first or not self.table.clean or any(" AS " in column for column in chosen):
            is_copy_slower = again and self.dialect.key != "sqlite"
            self.rows = self.add("observations", Select(chosen, f"FROM {self.rows}"), False if is_copy_slower else None)

    def require(self, checks: list[Check]) -> None:
        """A sum that has overflowed must not be taken for one that meets, or breaks, a condition."""
        for check in (each for each in checks if each.inputs or not self.ranges.is_certain(each.holds)):
            compared = () if check.rounding else check.holds.children()
            sums = [each for each in compared if isinstance(each, Name) and self.can_overflow(each)]
            self.require_values(sums, "a sum is out of range")
            breach = self.ranges.breach(check.holds)
            test = self.text(breach) if breach else fails(self.text(check.holds))
            reason = self.dialect.string(complaint(check))
            if check.rounding and self.cases and self.cases[-1][1] == reason:
                test = f"{self.cases.pop()[0]} OR {test}"
            self.cases.append((test, reason))
            self.ranges.assume(check.holds)

    def can_overflow(self, name: Name) -> bool:
        """Where that would abort, a guard must have come first."""
        value = self.columns.meaning(name.id)
        if not isinstance(value, Reduction) or value.op not in ("sum", "mean") or isinstance(value.body, Choice):
            return False
        is_tested = isinstance(value.body, Name) and value.body.id in self.columns.inputs
        return not is_tested and (not self.dialect.aborts or self.columns.is_guarded(name))

    def require_values(self, values: Sequence[Node], reason: str, finite: bool = True) -> None:
        columns, dialect = self.columns, self.dialect
        if not finite or not columns.can_be_infinite:
            tests = [f"{self.text(each)} IS NULL" for each in values if self.can_be_null(each)]
        elif any(map(columns.is_guarded, values := self.ranges.doubtful(values))) or values[1:]:
            tests = [fails(" AND ".join(dialect.finite(self.text(each)) for each in values))]
        else:
            tests = [dialect.not_finite(self.text(each)) for each in values]
        for each in values if finite else ():
            self.ranges.assume_finite(each)
        self.cases += [(" OR ".join(tests), dialect.string(reason))] * bool(tests)

    def can_be_null(self, value: Node) -> bool:
        """SQLite has NULL for NaN."""
        return not self.ranges.is_finite(value) and (self.columns.is_guarded(value) or self.columns.can_be_infinite)

    def work_of(self, level: int) -> tuple[dict[str, Reduction], list[Check], list[Node]]:
        """A pass's statistics and checks, and the formulas that they take from each row."""
        columns = self.columns
        statistics = {
            name: column.value
            for name, column in columns.defined.items()
            if column.level == level and isinstance(column.value, Reduction) and columns.is_used(name)
        }
        checks = [check for check in self.by_row if columns.level(check.holds) + 1 == level]
        return statistics, checks, [*(each.body for each in statistics.values()), *(check.holds for check in checks)]

    def gather(self, level: int) -> None:
        """One pass over the rows."""
        columns, (statistics, checks, roots) = self.columns, self.work_of(level)
        losses = self.losses(statistics)
        spans = [*(check.span for check in checks if check.span), *losses.values()]
        source, joined = self.terms(level, [*roots, *map(columns.present, spans)])
        printer, keys = self.printer(joined), self.keys_of(joined)
        texts = ((self.word(name), printer.text(value)) for name, value in statistics.items())
        chosen = dict(sorted(texts, key=lambda each: not is_short(aliased(each[1], each[0]))))
        faults: list[tuple[str, str]] = []
        if level == 1:
            faults += faults_of(self.table, columns, statistics.values(), self.ranges)
            for name, each in columns.inputs.items():
                if not each.span:
                    chosen[self.word(name)] = f"{'SUM' if each.name in self.table.summed else 'MIN'}({self.word(name)})"
        faults += ((self.violation(check, printer), complaint(check)) for check in checks)
        for check in checks:
            if check.span:  # a check on each row says nothing of a count that is summed
                self.ranges.assume(check.holds)
        if losses:
            counts = (f"COUNT({self.word(own)}) <> COUNT({self.text(columns.present(losses[own]))})" for own in losses)
            lost = "a term of a sum" if len(losses) > 1 or any(map(is_vague, losses)) else "".join(losses)
            faults.append((" OR ".join(counts), f"{lost} is undefined or out of range in some row"))
        if faults:
            fault = self.fresh("bad_data" if level == 1 else "bad_term")
            chosen[fault] = first_of((test, self.dialect.string(why)) for test, why in faults)
            self.cases += [(f"{fault} IS NOT NULL", fault)] * bool(self.cases)
            self.faults += [fault] * (not self.cases)
        rest = f"FROM {source}" + f" GROUP BY {', '.join(keys)}" * bool(keys)
        gathered = self.add(_kind_of(statistics, level), Select([*keys, *map(aliased, chosen.values(), chosen)], rest))
        self.in_groups, self.level = self.in_groups | statistics.keys(), level
        self.known, self.pending = (self.known, (gathered, [*chosen])) if level > 1 else (gathered, None)

    def terms(self, level: int, roots: list[Node]) -> tuple[str, str]:
        """Adds the steps that work out a pass's terms. Gives its source, and the rows' own step if that is a join."""
        columns, defined = self.columns, self.columns.defined
        own = [name for name in columns.needed(roots, self.in_rows) if level == 1 or defined[name].by_row]
        used = names(*roots, *(defined[name].value for name in own))
        source, joined, held = self.rows, "", set(self.in_rows)
        if level > 1:
            self.work_out([Name(name) for name in used if name in defined and name not in (*own, *held)])
            source, joined = self.join(obs=self.rows, grp=self.known), self.aliases.get("obs", self.rows)
        later = [root for each in range(level + 1, self.passes + 1) for root in self.work_of(each)[2]]
        is_shared = any(defined[name].by_row and name in own for name in columns.needed(later))
        layers = self.layers(own)
        for place, layer in enumerate(layers):
            kept, printer = ["*"], self.printer(joined)
            printer.over_groups(self.keys_of(joined), self.rows)
            if joined:
                wanted = names(*roots, *(defined[name].value for each in layers[place + 1 :] for name in each))
                carried = [name for name in wanted if name not in own and not (is_shared and name in held)]
                kept = [*([f"{joined}.*"] if is_shared else self.keys_of(joined)), *map(printer.name, carried)]
                held.update(carried)
            select = Select([*kept, *self.definitions(layer, printer)], f"FROM {source}")
            is_copy_slower = is_shared and layer is layers[-1] and self.dialect.key == "duckdb" and not columns.least
            hint = False if is_copy_slower else None
            source, joined = self.add(f"rows_with_{layer[-1]}", select, self.must_store(layer) or hint), ""
        if is_shared:
            self.rows, self.in_rows = source, held.union(own)
        return source, joined

    def printer(self, rows: str) -> SqlFormulas:
        """Where the `rows` are joined to their groups, both may have a name that is the same in every row."""

        def column(name: str) -> str:
            is_in_both = rows and name in self.in_rows and not self.columns.varies(Name(name))
            return f"{rows}." * bool(is_in_both) + self.word(name)

        return SqlFormulas(self.dialect, column, self.columns.meaning)

    def keys_of(self, step: str) -> list[str]:
        return [f"{step}." * bool(step) + key for key in self.keys.values()]

    def join(self, **steps: str) -> str:
        if not self.keys:
            return " CROSS JOIN ".join(steps.values())
        on = " AND ".join(map(self.dialect.same.format, *(self.keys_of(self.aliases[side]) for side in steps)))
        return " JOIN ".join(f"{step} AS {self.aliases[side]}" for side, step in steps.items()) + f" ON {on}"

    def violation(self, check: Check, printer: SqlFormulas) -> str:
        """Whether some row fails it."""
        match check.holds:
            case Logic("and", (Rel((low, Name(name)), _), Rel((same, high), _)) as ends) if (
                name in self.columns.inputs and same == Name(name) and not names(low, high)
            ):
                return " OR ".join(self.violation(replace(check, holds=end), printer) for end in ends)
            case Rel((bound, Name() as cell), ("<" | "<=" as op,)) if not names(bound):
                return f"MIN({printer.text(cell)}) {'<=' if op == '<' else '<'} {printer.text(bound)}"
            case Rel((Name(name) as cell, bound), ("<" | "<=" | ">" | ">=" as op,)) if not names(bound):
                if name in self.columns.inputs:
                    return f"{'MIN' if '>' in op else 'MAX'}({printer.text(cell)}) {OPPOSITE[op]} {printer.text(bound)}"
        is_simple = not any(isinstance(part, Add | Mul | Div | Pow) and names(part) for part in walk(check.holds))
        if is_simple and not self.columns.is_guarded(check.holds) and set(names(check.holds)) <= {*self.columns.inputs}:
            return f"NOT {self.dialect.every(printer.text(check.holds))}"
        row = printer.text(self.columns.present(check.span)) if check.span else "1"
        return f"COUNT(CASE WHEN {printer.text(check.holds)} THEN {row} END) < COUNT({row})"

    def losses(self, statistics: dict[str, Reduction]) -> dict[str, IndexRange]:
        """The columns whose NULLs these statistics would skip, which the pass must count."""
        found = {
            name: each.span
            for each in statistics.values()
            for name in names(each.body)
            if isinstance(each.span, IndexRange) and self.columns.can_lose_rows(Name(name))
        }
        self.columns.counted.update(found)
        return found

    def layers(self, wanted: Collection[str]) -> list[list[str]]:
        """Most dialects cannot use a name in the SELECT that gives it, so each layer uses only those before it."""
        depth, copied = dict[str, int](), Counter[str]()
        for name in wanted:
            used = [*self.columns.written(self.columns.defined[name].value)]
            last = max((depth.get(each, -1) for each in used), default=-1)
            copied[name] = sum(copied[each] if depth.get(each) == last else 1 for each in used)
            if last < 0 or not self.dialect.reuses_aliases or copied[name] > _MOST_COPIED:
                last, copied[name] = last + 1, len(used)
            depth[name] = last
        return [[name for name in depth if depth[name] == k] for k in range(max(depth.values(), default=-1) + 1)]

    def definitions(self, layer: list[str], printer: SqlFormulas) -> list[str]:
        """What the results rest on comes first."""
        layer = sorted(layer, key=lambda name: name not in self.in_results and not self.columns.defined[name].by_row)
        texts = [aliased(printer.double(self.columns.defined[name].value), self.word(name)) for name in layer]
        return texts if self.dialect.reuses_aliases else sorted(texts, key=lambda text: not is_short(text))

    def must_store(self, layer: list[str]) -> bool | None:
        for name in layer:
            used = self.columns.written(self.columns.defined[name].value, exactly=True)
            self.copied[name] = sum(self.copied[each] or 1 for each in used)
        if self.dialect.reuses_aliases or all(self.copied[name] < _MOST_COPIED for name in layer):
            return None
        self.copied.clear()
        return True

    def kind_of(self, layer: list[str], is_late: bool) -> str:
        """A name for a step that has a row for each group. One that `is_late` follows the last pass."""
        if not is_late:
            return f"with_{layer[0]}" if layer else "joined"
        if set(layer) & {*self.outputs.values()}:
            return "results"
        if set(layer) & self.in_results:
            return "terms"
        kinds = {name.partition("_")[0] for name in layer}
        return "noise_floors" if "noise" in kinds else "error_bounds" if "error" in kinds else "bound_terms"

    def work_out(self, roots: list[Node], verdict: str = "") -> None:
        """Adds the columns of each group that these need, with any others that the same steps can hold."""
        columns = self.columns
        ready = [name for name in columns.needed(self.ends) if columns.defined[name].level <= self.level]
        ready = [name for name in ready if name in self.in_results and not self.dialect.reuses_aliases]
        needed, wanted = (columns.needed(each, self.in_groups) for each in (roots, [*roots, *map(Name, ready)]))
        layers = self.layers(wanted)[: len(self.layers(needed))]
        for earlier, later in [*pairwise(layers)][::-1] if roots is self.ends else ():  # like bounds then share a step
            waiting = {*earlier} - self.in_results - {*columns.needed(map(Name, later))}
            later[:0] = [name for name in earlier if name in waiting]
            earlier[:] = [name for name in earlier if name not in waiting]
        if (verdict and not self.dialect.reuses_aliases) or (not layers and (verdict or self.pending)):
            layers.append([])
        for layer in layers:
            last = [verdict] * bool(verdict and layer is layers[-1])
            kept, source = ["*"], self.known
            if self.pending:
                gathered, own = self.pending
                own = [name for name in own if not last or name in map(self.word, self.outputs.values())]
                kept = [f"{self.aliases['grp']}.*", *own] if self.keys else kept
                source = self.join(grp=self.known, sums=gathered)
            select = Select([*kept, *self.definitions(layer, columns.formulas), *last], f"FROM {source}")
            by_need = sorted(layer, key=lambda name: name not in needed)
            stem = "checked" if last else self.kind_of(by_need, is_late=roots is self.ends)
            self.known, self.pending = self.add(stem, select, self.must_store(layer)), None
            self.in_groups.update(layer)
