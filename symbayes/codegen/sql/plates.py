"""The stages of a plate model as one SQL query. Each array is a table with a row for each group."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symbayes.codegen.plates import PlateJob
from symbayes.codegen.sql.dialects import Dialect, dialect_of
from symbayes.codegen.sql.formulas import SqlFormulas
from symbayes.codegen.sql.observations import Table
from symbayes.codegen.sql.passes import Query
from symbayes.codegen.sql.query import compact, notes_on
from symbayes.codegen.sql.text import Script, Select, aliased, first_of
from symbayes.derivation.stages import Ordinary, Rows, Stage
from symbayes.numeric.naming import Namer, Spelling, identifier
from symbayes.numeric.plate_columns import Layout
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Indexed, IndexRange, Name, Neg, Node
from symbayes.syntax.walk import literal

_MOST_LISTED = 500  # values of one range; SQLite takes no longer a union

_Range = tuple[Node, Node]


def query(job: PlateJob, table: str, dialect: str, reasons: bool = False) -> str:
    job.require_closed_form("SQL")
    draft = _Stages(job, dialect_of(dialect), table)
    final = draft.results(reasons)
    notes = [
        f"It reads the columns {', '.join(draft.columns)}, and leaves out any row with NULL in one of them.",
        "A range with a known end has those numbers for its labels. Any other has the labels that occur.",
        "A result is NULL where its group is empty, its data are outside the support, or a condition fails.",
        "All are NULL where a label is outside its range, or the data break an assumption.",
    ]
    if any(f"{draft.dialect.infinity})" in str(select) for name, select in draft.script.steps if "source" in name):
        notes.append("A value that has failed goes on as infinity, so that whatever rests on it fails too.")
    return draft.script.text([*compact(job.description()), *notes, *notes_on(draft.script)], final)


def _range(axis: IndexRange) -> _Range:
    """The same whatever the letters are."""
    return axis.low, Name(axis.high.base) if isinstance(axis.high, Indexed) else axis.high


def _keys(count: int) -> list[str]:
    return [f"key_{place}" for place in range(1, count + 1)]


def _listed(columns: Iterable[tuple[str, str]]) -> list[str]:
    return [aliased(text, name) for name, text in columns] or ["1 AS one"]


def _refusal(what: str) -> Inexpressible:
    return Inexpressible(f"SQL cannot take {what}. Export it to numpy.")


class _Array(NamedTuple):
    table: str  # with the columns key_1, key_2 and so on
    column: str
    depth: int


def _places(axes: Sequence[IndexRange]) -> list[tuple[_Range, int]]:
    """Each axis as its range, and how many of the same range come before it."""
    return [(_range(axis), [*map(_range, axes[:k])].count(_range(axis))) for k, axis in enumerate(axes)]


def _any_reason(faults: _Array) -> str:
    return f"(SELECT MIN({faults.column}) FROM {faults.table})"


class _Stages:
    def __init__(self, job: PlateJob, dialect: Dialect, table: str) -> None:
        self.job, self.code, self.model = job, job.code, job.code.model
        self.dialect, self.quote = dialect, dialect.name
        self.formulas = SqlFormulas(dialect, str, lambda _: None)
        self.script = Script(dialect, table.split("."))
        self.add = self.script.add
        self.faults: list[tuple[_Array, Sequence[IndexRange]]] = []  # each stage's reasons, by its groups
        self.arrays: dict[str, _Array] = {}
        self.domains: dict[_Range, str] = {}
        self.tests: list[tuple[str, str]] = []  # faults that spoil the whole result, each with its reason
        self.columns: list[str] = []
        self.keyed: dict[_Range, str] = {}  # the column that names a row's group
        self.down: _Range | None = None  # the range whose values are the table's rows
        self.layout = Layout(job.problem, self.code.required)
        for name in (each for each in self.code.required if each not in job.fixed):
            self._place(name)
        self.columns = list(dict.fromkeys(self.columns))
        dialect.refuse_clashes(self.columns)
        chosen = [f"s.{self.quote(each)}" for each in self.columns]
        complete = " AND ".join(f"{each} IS NOT NULL" for each in chosen)
        if not chosen:
            raise _refusal("a result that rests on no data")
        self.rows = self.add("complete", Select(chosen, f"FROM {dialect.table(table)} AS s WHERE {complete}"))

    def fail_if(self, test: str, reason: str) -> None:
        self.tests.append((test, self.dialect.string(reason)))

    def cell(self, column: str) -> str:
        return self.dialect.number(f"r.{self.quote(column)}")

    def _place(self, name: str) -> None:
        """Settles which columns hold these data."""
        axes, columns, down = self.model.axes.get(name, ()), [name], None
        if axes[2:] or name in self.model.words:
            raise _refusal(f"{name}, which has {'three indices' if axes[2:] else 'words for its values'}")
        if axes and (self.layout.has_group_rows(name) if axes[1:] else self.layout.is_grouping(axes[0])):
            if any(_range(span) == _range(axes[0]) for span in self.code.labels.values()):
                raise _refusal(f"{plain(self.model.member(name))} from a table with a row for each observation")
            columns.insert(0, self.keyed.setdefault(_range(axes[0]), axes[0].index))
            down = _range(axes[1]) if axes[1:] else None
        elif axes:
            down = _range(axes[0])
            if axes[1:] and (numbers := self.numbers(_range(axes[1]))) is not None:
                columns = [f"{name}{each}" for each in numbers]
            elif axes[1:]:
                size = plain(axes[1].high)
                raise Inexpressible(
                    f"SQL reads {name} from the columns {name}1, {name}2 and so on. Give {size} a number, such as 4."
                )
        if down and (self.down or down) != down:
            raise _refusal("samples of different sizes from one table")
        self.down = down or self.down
        if self.down and self.keyed and (len(self.keyed) > 1 or (down and columns == [name])):
            raise _refusal("arrays with different indices from one table")
        self.columns += columns

    def numbers(self, ends: _Range) -> range | None:
        low, high = (self.job.fixed.get(plain(each), literal(each)) for each in ends)
        if low is None or high is None:
            return None
        if not 0 <= high - low < _MOST_LISTED:
            raise _refusal(f"the range {low}..{high}. It lists from 1 to {_MOST_LISTED} values")
        return range(int(low), int(high) + 1)

    def label(self, column: str, ends: _Range) -> str:
        return f"r.{self.quote(column)}" if self.numbers(ends) is None else self.cell(column)

    def domain(self, ends: _Range) -> str:
        """A table of a range's values."""
        if ends not in self.domains:
            columns = [name for name, span in self.code.labels.items() if _range(span) == ends]
            columns += filter(None, [self.keyed.get(ends)])
            columns = [own for each in columns for own in self.columns_of(each)]
            seen = [f"SELECT DISTINCT {self.label(each, ends)} AS key_1 FROM {self.rows} AS r" for each in columns]
            listed = [f"SELECT {self.dialect.cast(str(each))} AS key_1" for each in self.numbers(ends) or ()]
            if not (listed or seen):
                raise _refusal(f"the range {plain(ends[0])}..{plain(ends[1])}, which is not a column's")
            self.domains[ends] = self.add("labels", self.union(" ALL ", listed) or self.union(" ", seen))
            if listed and seen:
                both = self.union(" ", [*seen, f"SELECT key_1 FROM {self.domains[ends]}"])
                reason = f"a label is outside {plain(ends[0])}..{plain(ends[1])}"
                self.fail_if(f"(SELECT COUNT(*) FROM ({both}) AS u) <> {len(listed)}", reason)
        return self.domains[ends]

    def union(self, kind: str, selects: Sequence[str]) -> str:
        kind = " DISTINCT " if kind == " " and self.dialect.key == "bigquery" else kind
        return f" UNION{kind}".join(selects)

    def columns_of(self, name: str) -> list[str]:
        axes = self.model.axes.get(name, ())
        is_wide = axes[1:] and not self.layout.has_group_rows(name)
        return [f"{name}{each}" for each in self.numbers(_range(axes[1])) or ()] if is_wide else [name]

    def array(self, name: str) -> _Array:
        """One that a stage has made, a size, or data with one value for each group."""
        if name not in self.arrays:
            axes, rows = self.model.axes.get(name, ()), f"{self.rows} AS r"
            cell = self.cell(name)
            once = " AND COUNT(*) = 1" * bool(axes and not self.down)
            value = f"CASE WHEN MIN({cell}) = MAX({cell}){once} THEN MIN({cell}) END"
            if name in self.model.sizes:
                is_down = self.down and self.down[1] == Name(name)
                spans = (*(a for each in self.model.axes.values() for a in each), *self.model.labels.values())
                if not (ends := next((_range(each) for each in spans if _range(each)[1] == Name(name)), None)):
                    raise _refusal(f"the size {name}")
                value = f"COUNT(*) + {plain(ends[0])} - 1".removesuffix(" + 1 - 1")
                rows = rows if is_down else f"{self.domain(ends)} AS r"
                if is_down and self.keyed and not axes:  # the one size of all groups
                    key = self.quote(next(iter(self.keyed.values())))
                    rows = f"(SELECT {value} AS size FROM {rows} GROUP BY r.{key}) AS r"
                    value = "CASE WHEN MIN(r.size) = MAX(r.size) THEN MIN(r.size) END"
                value = self.dialect.cast(value)
            keys = [self.label(self.keyed[_range(axis)], _range(axis)) for axis in axes]
            self.arrays[name] = self._grouped(f"given_{identifier(name)}", keys, value, rows)
        return self.arrays[name]

    def solved(self, stage: Stage, ordinary: Ordinary, rows: Rows | None) -> list[_Array]:
        """The results of an ordinary problem, for each group that has rows."""
        plan, source = self.job.plan(ordinary, stage.outputs), _Select(self, stage.axes, rows)
        inputs = {each.name: source.number(stage.inputs[each.name][0]) for each in plan.inputs}
        # A check has no use for its group's name, and needs each set of numbers only once.
        values = (
            [source.value(Name(axis.index)) for axis in stage.axes] if stage.outputs or rows else [*inputs.values()]
        )
        keys = _keys(len(values) if inputs else 0)
        self.dialect.refuse_clashes([*inputs, *keys])
        columns = [*zip(keys, values, strict=False), *((self.quote(name), text) for name, text in inputs.items())]
        table = self.add("source", source.select(columns, not (stage.outputs or rows))) if inputs else self.rows
        query = Query(plan, self.script, Table(table, clean=True), keys)
        found = self.add("solved", query.results(ordered=False))
        self.faults.append((_Array(found, query.reason, len(keys)), stage.axes))
        return [_Array(found, self.quote(each), len(keys)) for each in map(Spelling(()), plan.outputs)]

    def stage(self, stage: Stage) -> None:
        if stage.rows[1:]:
            raise _refusal("a group whose likelihood has several samples")
        rows, keys = next(iter(stage.rows), None), _keys(len(stage.axes))
        if stage.ordinary and not stage.outputs:
            self.solved(stage, stage.ordinary, rows)
            reason = _any_reason(self.faults.pop()[0])
            self.tests.append((f"{reason} IS NOT NULL", reason))
            return
        grid = _Select(self, stage.axes)
        at = [grid.value(Name(axis.index)) for axis in stage.axes]
        if stage.folds:
            op, name = stage.folds
            cell = self.arrays[name].column
            total = f"CASE WHEN COUNT({cell}) = COUNT(*) THEN {op.upper()}({cell}) END"
            values = [grid.joined(self._grouped("totals", keys, total, self.arrays[name].table), at)]
        elif stage.ordinary is None:
            source = _Select(self, stage.axes, rows)
            select = source.select(
                [(key, source.value(Name(a.index))) for key, a in zip(keys, stage.axes, strict=True)]
            )
            counts = self._grouped("counts", keys, self.dialect.cast("COUNT(*)"), f"({select}) AS s")
            values = [f"COALESCE({grid.joined(counts, at)}, 0)"]
        else:
            found = self.solved(stage, stage.ordinary, rows)
            values = [grid.joined(each, at) for each in found]
            if stage.if_empty and keys:
                present = grid.joined(found[0]._replace(column="key_1"), at)
                others = (grid.joined(each, at) for each in self.solved(stage, stage.if_empty, None))
                values = [
                    f"CASE WHEN {present} IS NULL THEN {other} ELSE {own} END"
                    for own, other in zip(values, others, strict=True)
                ]
        namer = Namer(keys)
        own = (self.dialect.word(namer.fresh(identifier(name))) for name in stage.outputs)
        columns = dict(zip(own, values, strict=True))
        table = self.add(
            f"each_{identifier(stage.outputs[0])}", grid.select([*zip(keys, at, strict=True), *columns.items()])
        )
        self.arrays |= {name: _Array(table, own, len(keys)) for name, own in zip(stage.outputs, columns, strict=True)}

    def _grouped(self, stem: str, keys: list[str], aggregate: str, source: str) -> _Array:
        columns = _listed((*zip(_keys(len(keys)), keys, strict=True), ("amount", aggregate)))
        grouping = f" GROUP BY {', '.join(keys)}" * bool(keys)
        return _Array(self.add(stem, Select(columns, f"FROM {source}{grouping}")), "amount", len(keys))

    def _check_size(self, low: Node, high: Node) -> None:
        """That the table has as many rows as a stated size says, or as many for each group."""
        if plain(high) in self.model.axes:
            return
        group = "".join(f" GROUP BY r.{self.quote(each)}" for each in self.keyed.values())
        sizes = f"(SELECT COUNT(*) AS size FROM {self.rows} AS r{group}) AS u"
        if (last := self.job.fixed.get(plain(high), literal(high))) is not None:
            size = int(last - (literal(low) or 0) + 1)
            test = f"(SELECT MIN(size) = {size} AND MAX(size) = {size} FROM {sizes}) IS NOT TRUE"
            self.fail_if(test, f"the model needs {size} rows{' in each group' * bool(group)}")
        elif self.keyed:
            self.fail_if(f"(SELECT MIN(size) = MAX(size) FROM {sizes}) IS NOT TRUE", "the groups differ in size")

    def results(self, reasons: bool) -> Select:
        """A row for each value of the results' indices."""
        for stage in self.code.stages:
            self.stage(stage)
        if self.down:
            self._check_size(*self.down)
        for span in self.code.labels.values():
            self.domain(_range(span))
        letters, axes, results = Namer(()), dict[tuple[_Range, int], IndexRange](), []
        for name, array in self.job.outputs.items():
            own = self.code.made[array]
            places = _places(own)
            for place, axis in zip(places, own, strict=True):
                axes[place] = axes.get(place) or IndexRange(letters.fresh(axis.index), axis.low, axis.high)
            results.append((identifier(name), array, [Name(axes[place].index) for place in places]))
        grid = _Select(self, [*axes.values()])
        keys = {axis.index: grid.value(Name(axis.index)) for axis in axes.values()}
        self.dialect.refuse_clashes([*keys, *(name for name, *_ in results)])
        fault = ""
        if self.tests:
            fault = grid.joined(
                _Array(self.add("verdict", Select([f"{first_of(self.tests)} AS fault"], "")), "fault", 0), []
            )
        columns = [
            (axis.index, f"CAST({keys[axis.index]} AS INTEGER)" if self.numbers(_range(axis)) else keys[axis.index])
            for axis in axes.values()
        ]
        values = {name: grid.joined(self.arrays[array], [*map(grid.value, at)]) for name, array, at in results}
        for name, value in values.items():
            number = self.dialect.cast(value)
            columns.append((name, f"CASE WHEN {fault} IS NULL THEN {number} END" if fault else number))
        if reasons:
            is_null = " OR ".join(f"{value} IS NULL" for value in values.values())
            causes = ", ".join((*self.causes(grid, axes), "'a group is empty'"))
            cases = [(f"{fault} IS NOT NULL", fault)] * bool(fault) + [
                (is_null, f"COALESCE({causes})" if self.faults else causes)
            ]
            columns.append((Namer(name for name, _ in columns).fresh("reason"), first_of(cases)))
        order = f" ORDER BY {', '.join(keys.values())}" * bool(keys)
        final = grid.select([(self.quote(name), each) for name, each in columns])
        return Select(final.columns, final.rest + order)

    def causes(self, grid: "_Select", axes: dict[tuple[_Range, int], IndexRange]) -> Iterator[str]:
        """The reasons of each stage in turn: of the row's own group, if the row has one there."""
        for faults, own in self.faults:
            places = _places(own)
            if all(place in axes for place in places):
                yield grid.joined(faults, [grid.value(Name(axes[place].index)) for place in places])
            else:
                yield _any_reason(faults)


class _Select:
    """A row for each group with these `axes` or, given its `rows`, for each observation of each group."""

    def __init__(self, stages: _Stages, axes: Sequence[IndexRange], rows: Rows | None = None) -> None:
        self.stages, self.sources = stages, list[str]()
        self.aliases: dict[tuple[str, ...], str] = {}
        self.letters: dict[str, str] = {}
        self.used = Counter[str]()
        labels = {letter: label for label, letter in rows.labels} if rows else {}
        spans = [each for each in (*axes, *(rows.spans if rows else ())) if each.index not in labels]
        self.down = [each.index for each in spans if _range(each) == stages.down]
        self.group = ""  # the letter whose value the table has beside each observation
        if self.down[1:]:
            raise _refusal("a sum over pairs of rows")
        self.sources += [f"{stages.rows} AS r"] * len(self.down)
        for span in (each for each in spans if each.index not in self.down):
            if self.down and not self.group and _range(span) in stages.keyed:
                self.group, self.letters[span.index] = (
                    span.index,
                    stages.label(stages.keyed[_range(span)], _range(span)),
                )
            elif stages.down and span.high == stages.down[1]:
                raise _refusal("a lag, since a table's rows have no order")
            else:
                self.letters[span.index] = f"{self.join('CROSS', stages.domain(_range(span)))}.key_1"
        self.letters |= {letter: self.value(label) for letter, label in labels.items()}

    def join(self, kind: str, table: str, keys: Sequence[tuple[str, str]] = ()) -> str:
        """Gives the name that the table has here, which is its own unless it is joined twice."""
        self.used[table] += 1
        alias = f"{identifier(table)}_again_{self.used[table]}" if self.used[table] > 1 else table
        on = " AND ".join(f"{alias}.{own} = {each}" for own, each in keys)
        self.sources.append(f"{kind} JOIN {aliased(table, alias)}" + f" ON {on}" * bool(on))
        return alias

    def joined(self, array: _Array, at: Sequence[str]) -> str:
        pairs = [*zip(_keys(array.depth), at, strict=False)]
        if (key := (array.table, *at[: array.depth])) not in self.aliases:
            self.aliases[key] = self.join("LEFT" if pairs else "CROSS", array.table, pairs)
        return f"{self.aliases[key]}.{array.column}"

    def value(self, formula: Node) -> str:
        stages = self.stages
        match formula:
            case Name(name) if name in self.letters:
                return self.letters[name]
            case Name(name) if name in self.down:
                raise _refusal("a value for each row, or a row's position")
            case _ if (number := stages.job.fixed.get(plain(formula), literal(formula))) is not None:
                return stages.dialect.cast(stages.formulas.digits(float(number)))
            case Name(name):
                return self.joined(stages.array(name), [])
            case Indexed(name) if name not in stages.arrays and stages.down in [*map(_range, stages.model.axes[name])]:
                return self._cell(formula)
            case Indexed(name):
                return self.joined(stages.array(name), [*map(self.value, formula.indices)])
        raise _refusal(f"the index {plain(formula)}")

    def number(self, formula: Node) -> str:
        """A row with NULL would be left out of its sample, so a value that has failed is made one that fails again."""
        match formula:
            case Add((datum, Neg(origin))):
                return f"({self.number(datum)} - {self.number(origin)})"
        text = self.value(formula)
        if (isinstance(formula, Name) and formula.id in self.letters) or text.startswith("r."):  # a label
            return self.stages.dialect.number(text)
        return (
            f"COALESCE({text}, {self.stages.formulas.infinity})"
            if text.partition(".")[0] in self.aliases.values()
            else text
        )

    def _cell(self, element: Indexed) -> str:
        stages, name = self.stages, element.base
        own = [*[self.group] * bool(stages.keyed), *self.down]
        if not self.down or [*map(plain, element.indices[: len(own)])] != own:
            raise _refusal(f"{plain(element)}, since a table's rows have no order")
        span = stages.code.labels.get(name)
        cells = [stages.label(each, _range(span)) if span else stages.cell(each) for each in stages.columns_of(name)]
        if not element.indices[len(own) :]:
            return cells[0]
        numbers = stages.numbers(_range(stages.model.axes[name][1])) or ()
        cases = " ".join(f"WHEN {number} THEN {cell}" for number, cell in zip(numbers, cells, strict=True))
        return f"CASE {self.value(element.indices[1])} {cases} END"

    def select(self, columns: Iterable[tuple[str, str]], distinct: bool = False) -> Select:
        sources = " ".join(self.sources)
        sources = (
            f"(SELECT 1 AS one) AS o {sources}" if sources[:4] in ("", "LEFT") else sources.removeprefix("CROSS JOIN ")
        )
        first, *rest = _listed(columns)
        return Select(["DISTINCT " * distinct + first, *rest], f"FROM {sources}")
