"""A plan's quantities as columns of SQL. What is used once is written in place, and what a guard repeats is named."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from symbayes.codegen.checks import with_joined_bounds
from symbayes.codegen.sql.dialects import Dialect
from symbayes.codegen.sql.formulas import SqlFormulas, in_primitives
from symbayes.codegen.sql.magnitudes import Magnitudes
from symbayes.numeric.naming import Namer, identifier, suggestion
from symbayes.numeric.plan import Check, Plan
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    Rel,
    call,
    relation,
)
from symbayes.syntax.walk import literal, names, walk, without_indices

_MOST_REPEATED = 4  # operations that may be written again, to save a column
_LONGEST_BOUND = 4  # operations on one side of a check, beyond which it keeps its name
_ROLES = {"exp": "exponent", "product": "factor", "quotient": "factor", "power": "power", "root": "base"}


@dataclass(frozen=True, slots=True)
class Column:
    """A statistic's value is a `Reduction`. No value has indices: a sample is a name like any other."""

    value: Node
    by_row: bool
    level: int  # the passes over the rows that come before it is known


class Columns:
    """Every name here differs from the others by more than letter case."""

    def __init__(self, plan: Plan, dialect: Dialect, taken: Namer) -> None:
        self.plan, self.dialect, self.namer = plan, dialect, Namer(taken.taken)
        sizes = [size.id for size in plan.sizes if isinstance(size, Name)]
        own = (*(each.name for each in plan.inputs), *sizes, *(let.name for let in plan.lets))
        self.renamed = {name: self.namer.fresh(identifier(name)) for name in own}
        self.inputs = {self.renamed[each.name]: each for each in plan.inputs}
        self.samples = {name for name, each in self.inputs.items() if each.span}
        self.defined: dict[str, Column] = {}
        self.counted: set[str] = set()  # the columns whose NULLs a pass has looked for
        self.formulas = SqlFormulas(dialect, dialect.word, self.meaning)
        multiplies = any(isinstance(part, Mul | Pow) for let in plan.lets for part in walk(let.value))
        self.can_be_infinite = not dialect.aborts  # where an overflow would abort, it gives NULL
        self.reach = (50 if multiplies else 100) if dialect.aborts else 0

        values: dict[str, Node] = {}
        for span in plan.samples:
            if span.low != ONE or not (isinstance(span.high, Name) or literal(span.high)):
                raise self.formulas.refusal(f"a sample that ends at {plain(span.high)}: let its index run over 1..n")
            if isinstance(span.high, Name):
                values[self.renamed[span.high.id]] = Reduction("count", self.present(span), span)
        self.least: dict[str, Node] = {}  # what rows take from a window, which spares a pass and a join
        restated = {self.renamed[let.name]: self.restated(let.value) for let in plan.lets}
        own_checks = [*with_joined_bounds(plan).checks]
        roots = [*map(self.restated, (*plan.outputs.values(), *(check.holds for check in own_checks)))]
        values |= self.least | restated
        if self.reach:
            values, roots = self.guarded(values, roots)
        roots = self.arranged(values, roots)
        self.outputs = {
            name: root.id if isinstance(root, Name) else self.named(identifier(name), root).id
            for name, root in zip(plan.outputs, roots, strict=False)
        }
        checks = zip(own_checks, roots[len(plan.outputs) :], strict=True)
        positive = [relation(Name(name), ">=", ZERO) for name in self.samples if self.is_bounded(name, ">")]
        self.checks: list[Check] = [replace(check, holds=holds) for check, holds in checks if holds not in positive]

    def meaning(self, name: str) -> Node | None:
        return self.defined[name].value if name in self.defined else None

    def present(self, span: IndexRange) -> Name:
        """A column that is NULL in just those rows which are not of the sample."""
        return Name(self.renamed[self.plan.sizes[span.high][0].name])

    def restated(self, root: Node) -> Node:
        def unindexed(part: Node) -> Node:
            match part:
                case Name(name) if name in self.plan.indices:
                    raise self.formulas.refusal(f"the position {name} of a row. Put it in a column, as t[{name}]")
                case Indexed(_, index, ranked) if ranked or plain(index) not in self.plan.indices:
                    raise self.formulas.refusal(f"{plain(part)}, since a table's rows have no order")
                case Call("log", (Indexed(name) as cell,)) if self.may_be_zero(self.renamed[name]):
                    self.can_be_infinite = True
                    return call("log_or_minus_infinity", unindexed(cell))
                case Call("log1p", (Div(Add((Indexed() as cell, Neg(low))), bottom),)) if low == bottom:
                    if self.is_least(low, cell):
                        return call("log_over_least", unindexed(cell), self.least_of(unindexed(cell)))
                    if any(check.holds == relation(cell, ">=", low) for check in self.plan.checks):
                        return call("log_ratio", unindexed(cell), unindexed(low))
                case Name(name) | Indexed(name):
                    return Name(self.renamed.get(name, name))
                case Reduction(op, body, span):
                    return Reduction(op, unindexed(body), span)
            return part.map(unindexed)

        return self.formulas.with_constants(in_primitives(unindexed(root)))

    def is_least(self, value: Node, cell: Indexed) -> bool:
        statistics = (let.value for let in self.plan.lets if Name(let.name) == value)
        return any(isinstance(each, Reduction) and (each.op, each.body) == ("min", cell) for each in statistics)

    def least_of(self, sample: Node) -> Name:
        value = call("least_in_group", sample)
        if value not in self.least.values():
            self.least[self.namer.fresh(f"least_{plain(sample)}")] = value
        return Name(next(name for name, each in self.least.items() if each == value))

    def guarded(self, values: dict[str, Node], roots: list[Node]) -> tuple[dict[str, Node], list[Node]]:
        by_row = {self.renamed[let.name] for let in self.plan.lets if let.span or isinstance(let.value, Reduction)}
        fitted = set(names(*(_term(values[name]) for name in by_row))) - by_row
        magnitudes = Magnitudes(self.reach)
        values = {name: magnitudes.define(name, value, name in fitted) for name, value in values.items()}
        return values, [magnitudes.guarded(root)[0] for root in roots]

    def arranged(self, values: dict[str, Node], roots: list[Node]) -> list[Node]:
        """Defines the columns, and gives the roots in terms of them."""
        uses = Counter(name for root in (*values.values(), *roots) for name in self.written(root))
        results, checks = roots[: len(self.plan.outputs)], roots[len(self.plan.outputs) :]
        sides = {each for check in checks for each in check.children()}
        own_rows = {self.renamed[let.name] for let in self.plan.lets if let.span}
        in_rows = names(*(_term(value) for name, value in values.items() if name in own_rows or _term(value) != value))
        in_place: dict[Node, Node] = {}
        for name, value in values.items():
            value = self.as_mean(_put(value, in_place), uses)
            is_short = _is_short(value) and (name in own_rows or name not in in_rows or isinstance(value, Call))
            is_once = uses[name] == 1 and (name in own_rows or name not in in_rows)
            is_bound = Name(name) in sides and _work(value) > _LONGEST_BOUND
            is_kept = isinstance(value, Reduction) or name in self.least or Name(name) in results or is_bound
            if not is_kept and (is_once or is_short or not _work(value)):
                in_place[Name(name)] = value
            else:
                self.define(name, self.unrepeated(value))
        return [self.unrepeated(_put(root, in_place)) for root in roots]

    def written(self, root: Node, exactly: bool = False) -> Iterator[str]:
        """Each name, as often as the SQL has it. Unless `exactly`, a formula that a guard repeats counts once."""
        if isinstance(root, Name):
            yield root.id
        elif isinstance(root, Reduction):
            yield from self.written(root.body, exactly)
        else:
            for part, count in zip(root.children(), self.formulas.repeats(root), strict=True):
                yield from [*self.written(part, exactly)] * (count if exactly or isinstance(part, Name) else 1)

    def as_mean(self, value: Node, uses: Counter[str]) -> Node:
        """A sum that serves only to be divided by its size gives way to a mean."""
        match value:
            case Div(Name(total), Name(size)) if uses[total] == 1:
                match self.meaning(total), self.meaning(size):
                    case Reduction("sum", body, span), Reduction("count", _, own) if own == span:
                        del self.defined[total]
                        return Reduction("mean", body, span)
        return value

    def unrepeated(self, root: Node) -> Node:
        if isinstance(root, Reduction):
            body = self.unrepeated(root.body)
            is_counted = not isinstance(body, Name) and self.can_lose_rows(body, deep=False)
            return Reduction(root.op, self.named(suggestion(body), body) if is_counted else body, root.span)
        repeats = iter(self.formulas.repeats(root))

        def shortened(part: Node) -> Node:
            count, part = next(repeats), self.unrepeated(part)
            role = _ROLES.get(root.name, "argument") if isinstance(root, Call) else "base"
            has_guard = any(isinstance(each, Call) and max(self.formulas.repeats(each)) > 1 for each in walk(part))
            is_long = count > 1 and (has_guard or (count - 1) * _work(part) > _MOST_REPEATED)
            return self.named(role, part) if is_long else part

        return root.map(shortened)

    def named(self, wish: str, value: Node) -> Name:
        name = next((name for name, column in self.defined.items() if column.value == value), None)
        if name is None:
            self.define(name := self.namer.fresh(wish), value)
        return Name(name)

    def define(self, name: str, value: Node) -> None:
        is_statistic = isinstance(value, Reduction)
        self.defined[name] = Column(value, not is_statistic and self.varies(value), self.level(value) + is_statistic)

    def varies(self, root: Node) -> bool:
        return any(name in self.samples or (name in self.defined and self.defined[name].by_row) for name in names(root))

    def level(self, root: Node) -> int:
        return max((self.defined[name].level for name in names(_term(root)) if name in self.defined), default=0)

    def can_lose_rows(self, root: Node, deep: bool = True) -> bool:
        """Whether it can be NULL in some rows of a sample that passes its checks, which an aggregate would skip."""
        if isinstance(root, Name):
            column = self.defined.get(root.id)
            is_open = deep and root.id not in self.counted
            return is_open and column is not None and column.by_row and self.can_lose_rows(column.value)
        match root:
            case Call("log_or_minus_infinity" | "log_ratio" | "log_over_least"):
                is_own = False
            case Div(_, bottom) if not self.varies(bottom):  # which loses all the rows or none
                is_own = False
            case Choice(then, Rel() as test, otherwise) if self.varies(test) and not names(then, otherwise):
                is_own = False
            case _:
                is_own = self.can_be_null(root) and self.varies(root)
        return is_own or any(self.can_lose_rows(part, deep) for part in root.children())

    def may_be_zero(self, name: str) -> bool:
        return self.is_bounded(name, ">=") and not self.is_bounded(name, ">")

    def is_bounded(self, name: str, op: str) -> bool:
        """Whether the plan checks that each value of this sample is `op` 0."""
        tests = (without_indices(check.holds) for check in self.plan.checks if check.span)
        return name in self.samples and relation(Name(self.inputs[name].name), op, ZERO) in tests

    def is_guarded(self, root: Node) -> bool:
        """Whether some step on the way to it can give NULL."""
        if isinstance(root, Name):
            return root.id in self.defined and self.is_guarded(_term(self.defined[root.id].value))
        return self.can_be_null(root) or any(map(self.is_guarded, root.children()))

    def can_be_null(self, root: Node) -> bool:
        """Whether its own step can give NULL on rows that pass their checks."""
        match root:
            case Call("log" | "sqrt" | "root", (Name(name), *_)) | Div(_, Name(name)) if self.is_bounded(name, ">"):
                return False
        return self.formulas.can_be_null(root)

    def is_used(self, name: str) -> bool:
        roots = (*(each.value for each in self.defined.values()), *(check.holds for check in self.checks))
        return name in self.outputs.values() or name in names(*map(_term, roots))

    def needed(self, roots: Iterable[Node], there: Collection[str] = ()) -> list[str]:
        """The columns that these rest on, in order, short of those `there` and of what a statistic's rows need."""
        wanted = set(names(*map(_term, roots))).difference(there)
        for name, column in reversed(self.defined.items()):
            if name in wanted and not isinstance(column.value, Reduction):
                wanted.update(each for each in names(column.value) if each not in there)
        return [name for name in self.defined if name in wanted]


def _term(value: Node) -> Node:
    return value.body if isinstance(value, Reduction) else value


def _put(root: Node, values: dict[Node, Node]) -> Node:
    if isinstance(root, Reduction):
        return Reduction(root.op, _put(root.body, values), root.span)
    return values.get(root, root) if isinstance(root, Name) else root.map(lambda part: _put(part, values))


def _work(root: Node) -> int:
    """The operations in it."""
    if isinstance(root, Name) or literal(root) is not None:
        return 0
    parts = [*root.children()]
    return sum(map(_work, parts)) + (len(parts) - 1 if isinstance(root, Add | Mul) else not isinstance(root, Neg))


def _is_short(value: Node) -> bool:
    """As a deviation is, or the absolute value of one."""
    inner = value.args[0] if isinstance(value, Call) and value.name == "abs" else value
    return not _work(inner) or (_work(inner) == 1 and isinstance(inner, Add))
