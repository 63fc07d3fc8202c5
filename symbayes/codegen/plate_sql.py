"""The stages of a plate model as one SQL query. Each array is a table with a row for each group."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symbayes.codegen.plates import PlateJob
from symbayes.codegen.sql import Query, Quoting, dialect_of, finished, refuse_clashes
from symbayes.codegen.sql_formulas import SqlFormulas
from symbayes.derivation.stages import Ordinary, Rows, Stage
from symbayes.numeric.plate_columns import Layout
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.subexpressions import Namer, Spelling, identifier
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Indexed, IndexRange, Name, Neg, Node
from symbayes.syntax.walk import literal

_MOST_LISTED = 500  # values of one range; SQLite takes no longer a union

_Range = tuple[Node, Node]


def query(job: PlateJob, table: str, dialect: str) -> str:
    job.require_closed_form("SQL")
    draft = _Stages(job, Quoting(dialect_of(dialect)), table)
    text = draft.text()
    notes = [
        f"It reads the columns {', '.join(draft.columns)}, and leaves out any row with NULL in one of them.",
        "A range with a known end has those numbers for its labels. Any other has the labels that occur.",
        "A result is NULL where its group is empty, its data are outside the support, or a condition fails.",
        "All are NULL where a label is outside its range, or the data break an assumption.",
    ]
    return finished(text, draft.quote, [*job.description(), "", *notes])


def _range(axis: IndexRange) -> _Range:
    """The same whatever the letters are."""
    return axis.low, Name(axis.high.base) if isinstance(axis.high, Indexed) else axis.high


def _keys(count: int) -> list[str]:
    return [f"key_{place}" for place in range(1, count + 1)]


def _listed(columns: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{text} AS {name}" for name, text in columns) or "1 AS one"


def _refusal(what: str) -> Inexpressible:
    return Inexpressible(f"SQL cannot take {what}. Export it to numpy.")


class _Array(NamedTuple):
    table: str  # with the columns key_1, key_2 and so on
    column: str
    depth: int


class _Stages:
    """As in `Query`, the text holds only stand-ins for the user's names."""

    def __init__(self, job: PlateJob, quote: Quoting, table: str) -> None:
        self.job, self.code, self.model, self.quote = job, job.code, job.code.model, quote
        self.formulas = SqlFormulas(quote.dialect, str)
        self.namer, self.tables = Namer(table.split(".")), list[str]()
        self.arrays: dict[str, _Array] = {}
        self.domains: dict[_Range, str] = {}
        self.tests: list[str] = []  # that the whole result rests on
        self.columns: list[str] = []
        self.keyed: dict[_Range, str] = {}  # the column that names a row's group
        self.down: _Range | None = None  # the range whose values are the table's rows
        self.layout = Layout(job.problem, self.code.required)
        for name in (each for each in self.code.required if each not in job.fixed):
            self._place(name)
        self.columns = list(dict.fromkeys(self.columns))
        refuse_clashes(self.columns, [], [], quote.dialect)
        chosen = [f"s.{quote(each)}" for each in self.columns]
        complete = " AND ".join(f"{each} IS NOT NULL" for each in chosen)
        if not chosen:
            raise _refusal("a result that rests on no data")
        self.rows = self.add("complete", f"SELECT {', '.join(chosen)} FROM {quote.table(table)} AS s WHERE {complete}")

    def add(self, stem: str, select: str) -> str:
        self.tables.append(f"{self.quote(name := self.namer.fresh(stem))} AS ({select})")
        return name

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
                    f"SQL reads {name} from the columns {name}1, {name}2 and so on. Fix {size}, as in --set {size}=4."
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
        cell = f"r.{self.quote(column)}"
        return cell if self.numbers(ends) is None else f"CAST({cell} AS DOUBLE)"

    def domain(self, ends: _Range) -> str:
        """A table of a range's values."""
        if ends not in self.domains:
            columns = [name for name, span in self.code.labels.items() if _range(span) == ends]
            columns += filter(None, [self.keyed.get(ends)])
            columns = [own for each in columns for own in self.columns_of(each)]
            seen = [
                f"SELECT DISTINCT {self.label(each, ends)} AS key_1 FROM {self.quote(self.rows)} AS r"
                for each in columns
            ]
            listed = [f"SELECT CAST({each} AS DOUBLE) AS key_1" for each in self.numbers(ends) or ()]
            if not (listed or seen):
                raise _refusal(f"the range {plain(ends[0])}..{plain(ends[1])}, which is not a column's")
            self.domains[ends] = self.quote(self.add("labels", " UNION ALL ".join(listed) or " UNION ".join(seen)))
            if listed and seen:
                both = " UNION ".join((*seen, f"SELECT key_1 FROM {self.domains[ends]}"))
                self.tests.append(f"(SELECT COUNT(*) FROM ({both}) AS u) = {len(listed)}")
        return self.domains[ends]

    def columns_of(self, name: str) -> list[str]:
        axes = self.model.axes.get(name, ())
        is_wide = axes[1:] and not self.layout.has_group_rows(name)
        return [f"{name}{each}" for each in self.numbers(_range(axes[1])) or ()] if is_wide else [name]

    def array(self, name: str) -> _Array:
        """One that a stage has made, a size, or data with one value for each group."""
        if name not in self.arrays:
            axes, rows = self.model.axes.get(name, ()), f"{self.quote(self.rows)} AS r"
            cell = f"CAST(r.{self.quote(name)} AS DOUBLE)"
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
            keys = [self.label(self.keyed[_range(axis)], _range(axis)) for axis in axes]
            select = f"SELECT {_listed((*zip(_keys(len(keys)), keys, strict=True), ('value_1', value)))} FROM {rows}"
            table = self.add("given", select + f" GROUP BY {', '.join(keys)}" * bool(keys))
            self.arrays[name] = _Array(table, "value_1", len(keys))
        return self.arrays[name]

    def solved(self, stage: Stage, ordinary: Ordinary, rows: Rows | None) -> list[_Array]:
        """The results of an ordinary problem, for each group that has rows."""
        plan, source = self.job.plan(ordinary), _Select(self, stage.axes, rows)
        inputs = {each.name: source.number(stage.inputs[each.name][0]) for each in plan.inputs}
        # A check has no use for its group's name, and needs each set of numbers only once.
        values = (
            [source.value(Name(axis.index)) for axis in stage.axes] if stage.outputs or rows else [*inputs.values()]
        )
        keys = _keys(len(values) if inputs else 0)
        refuse_clashes([*inputs, *keys], [], [], self.quote.dialect)
        columns = [*zip(keys, values, strict=False), *((self.quote(name), text) for name, text in inputs.items())]
        table = self.add("source", source.text(columns, distinct=not (stage.outputs or rows))) if inputs else self.rows
        query = Query(plan, self.quote, table, keys, [], self.namer)  # for Spark, sqlglot lifts nested stages out
        found = self.add("solved", query.text())
        return [_Array(found, self.quote(each), len(keys)) for each in map(Spelling(()), plan.outputs)]

    def stage(self, stage: Stage) -> None:
        if stage.rows[1:]:
            raise _refusal("a group whose likelihood has several samples")
        rows, keys = next(iter(stage.rows), None), _keys(len(stage.axes))
        if stage.ordinary and not stage.outputs:
            for each in self.solved(stage, stage.ordinary, rows):
                self.tests.append(f"(SELECT COUNT(*) - COUNT({each.column}) FROM {self.quote(each.table)}) = 0")
            return
        grid = _Select(self, stage.axes)
        at = [grid.value(Name(axis.index)) for axis in stage.axes]
        if stage.folds:
            op, name = stage.folds
            cell = self.arrays[name].column
            values = [
                grid.joined(
                    self._grouped(
                        keys,
                        f"CASE WHEN COUNT({cell}) = COUNT(*) THEN {op}({cell}) END",
                        self.quote(self.arrays[name].table),
                    ),
                    at,
                )
            ]
        elif stage.ordinary is None:
            source = _Select(self, stage.axes, rows)
            select = source.text([(key, source.value(Name(a.index))) for key, a in zip(keys, stage.axes, strict=True)])
            values = [f"COALESCE({grid.joined(self._grouped(keys, 'COUNT(*)', f'({select}) AS s'), at)}, 0)"]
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
        columns = {f"value_{place}": each for place, each in enumerate(values, 1)}
        table = self.add("stage", grid.text([*zip(keys, at, strict=True), *columns.items()]))
        self.arrays |= {name: _Array(table, own, len(keys)) for name, own in zip(stage.outputs, columns, strict=True)}

    def _grouped(self, keys: list[str], aggregate: str, source: str) -> _Array:
        select = f"SELECT {', '.join((*keys, f'{aggregate} AS value_1'))} FROM {source}"
        return _Array(self.add("totals", select + f" GROUP BY {', '.join(keys)}" * bool(keys)), "value_1", len(keys))

    def _check_size(self, low: Node, high: Node) -> None:
        """That the table has as many rows as a stated size says, or as many for each group."""
        if plain(high) in self.model.axes:
            return
        group = "".join(f" GROUP BY r.{self.quote(each)}" for each in self.keyed.values())
        sizes = f"(SELECT COUNT(*) AS size FROM {self.quote(self.rows)} AS r{group}) AS u"
        if (last := self.job.fixed.get(plain(high), literal(high))) is not None:
            size = int(last - (literal(low) or 0) + 1)
            self.tests.append(f"(SELECT MIN(size) = {size} AND MAX(size) = {size} FROM {sizes})")
        elif self.keyed:
            self.tests.append(f"(SELECT MIN(size) = MAX(size) FROM {sizes})")

    def text(self) -> str:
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
            places = [(_range(axis), [*map(_range, own[:k])].count(_range(axis))) for k, axis in enumerate(own)]
            for place, axis in zip(places, own, strict=True):
                axes[place] = axes.get(place) or IndexRange(letters.fresh(axis.index), axis.low, axis.high)
            results.append((identifier(name), array, [Name(axes[place].index) for place in places]))
        grid = _Select(self, [*axes.values()])
        keys = {axis.index: grid.value(Name(axis.index)) for axis in axes.values()}
        refuse_clashes([], [*keys], [name for name, *_ in results], self.quote.dialect)
        valid = self.add("verdict", f"SELECT {' AND '.join(self.tests) or 'TRUE'} AS valid")
        holds = grid.joined(_Array(valid, "valid", 0), [])
        columns = [
            (axis.index, f"CAST({keys[axis.index]} AS INT)" if self.numbers(_range(axis)) else keys[axis.index])
            for axis in axes.values()
        ]
        for name, array, at in results:
            value = grid.joined(self.arrays[array], [*map(grid.value, at)])
            columns.append((name, f"CASE WHEN {holds} THEN CAST({value} AS DOUBLE) END"))
        order = f" ORDER BY {', '.join(keys.values())}" * bool(keys)
        return f"WITH {', '.join(self.tables)} {grid.text([(self.quote(name), each) for name, each in columns])}{order}"


class _Select:
    """A row for each group with these `axes` or, given its `rows`, for each observation of each group."""

    def __init__(self, stages: _Stages, axes: Sequence[IndexRange], rows: Rows | None = None) -> None:
        self.stages, self.sources = stages, list[str]()
        self.aliases: dict[tuple[str, ...], str] = {}
        self.letters: dict[str, str] = {}
        labels = {letter: label for label, letter in rows.labels} if rows else {}
        spans = [each for each in (*axes, *(rows.spans if rows else ())) if each.index not in labels]
        self.down = [each.index for each in spans if _range(each) == stages.down]
        self.group = ""  # the letter whose value the table has beside each observation
        if self.down[1:]:
            raise _refusal("a sum over pairs of rows")
        self.sources += [f"{stages.quote(stages.rows)} AS r"] * len(self.down)
        for span in (each for each in spans if each.index not in self.down):
            if self.down and not self.group and _range(span) in stages.keyed:
                self.group, self.letters[span.index] = (
                    span.index,
                    stages.label(stages.keyed[_range(span)], _range(span)),
                )
            elif stages.down and span.high == stages.down[1]:
                raise _refusal("a lag, since a table's rows have no order")
            else:
                self.sources.append(f"CROSS JOIN {stages.domain(_range(span))} AS d{len(self.sources)}")
                self.letters[span.index] = f"d{len(self.sources) - 1}.key_1"
        self.letters |= {letter: self.value(label) for letter, label in labels.items()}

    def joined(self, array: _Array, at: Sequence[str]) -> str:
        pairs = [*zip(_keys(array.depth), at, strict=False)]
        if (key := (array.table, *at[: array.depth])) not in self.aliases:
            alias = self.aliases[key] = f"a{len(self.sources)}"
            table, on = self.stages.quote(array.table), " AND ".join(f"{alias}.{own} = {each}" for own, each in pairs)
            self.sources.append(f"LEFT JOIN {table} AS {alias} ON {on}" if on else f"CROSS JOIN {table} AS {alias}")
        return f"{self.aliases[key]}.{array.column}"

    def value(self, formula: Node) -> str:
        stages = self.stages
        match formula:
            case Name(name) if name in self.letters:
                return self.letters[name]
            case Name(name) if name in self.down:
                raise _refusal("a value for each row, or a row's position")
            case _ if (number := stages.job.fixed.get(plain(formula), literal(formula))) is not None:
                return stages.formulas.digits(float(number))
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
        return f"COALESCE({text}, {self.stages.formulas.infinity})" if text.startswith("a") else text

    def _cell(self, element: Indexed) -> str:
        stages, name = self.stages, element.base
        own = [*[self.group] * bool(stages.keyed), *self.down]
        if not self.down or [*map(plain, element.indices[: len(own)])] != own:
            raise _refusal(f"{plain(element)}, since a table's rows have no order")
        span = stages.code.labels.get(name)
        cells = [
            stages.label(each, _range(span)) if span else f"CAST(r.{stages.quote(each)} AS DOUBLE)"
            for each in stages.columns_of(name)
        ]
        if not element.indices[len(own) :]:
            return cells[0]
        numbers = stages.numbers(_range(stages.model.axes[name][1])) or ()
        cases = " ".join(f"WHEN {number} THEN {cell}" for number, cell in zip(numbers, cells, strict=True))
        return f"CASE {self.value(element.indices[1])} {cases} END"

    def text(self, columns: Iterable[tuple[str, str]], distinct: bool = False) -> str:
        sources = " ".join(self.sources)
        sources = (
            f"(SELECT 1 AS one) AS o {sources}" if sources[:4] in ("", "LEFT") else sources.removeprefix("CROSS JOIN ")
        )
        return f"SELECT {'DISTINCT ' * distinct}{_listed(columns)} FROM {sources}"
