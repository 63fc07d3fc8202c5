"""The stages that compute a formula with free indices: a table for each sum in it, and then the rest cell by cell."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.stages import Ordinary, Stage
from symbayes.model.arrays import empty_problem
from symbayes.model.plates.indices import fresh_name
from symbayes.model.problem import Find, Problem
from symbayes.solving.plates.group import OneGroup
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    Rel,
    call,
    element,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import mentions, names, outermost, without_aliases

_FOLDS = ("sum", "max", "min")
_ROUNDING = node(1) / 10**14  # relative, of a mean
_OF_NOTHING = {"sum": ZERO, "prod": ONE}


class Arrays:
    """Gathers the stages of one goal."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.stages: list[Stage] = []
        self.tables: dict[Node, Node] = {}

    def fresh(self, stem: str) -> str:
        taken = (name for stage in self.stages for name in stage.outputs)
        return fresh_name(stem, {*self.problem.order, *taken, *names(*self.problem.scope.plates), "pi"})

    def fill(self, name: str, formula: Node, axes: Sequence[IndexRange]) -> str:
        assert self.problem.plates is not None
        for each in outermost(without_aliases(formula), (Indexed, Reduction, Choice)):
            # NumPy would take the element before the first from the other end.
            if isinstance(each, Indexed) and each.base in self.problem.plates.axes and _has_shift(each):
                needs = self.problem.plates.in_range(each)
                self.require(needs, axes, "", f"{plain(each)} has an index outside its range")
        self._cells([name], [formula], (), axes)
        return name

    def require(self, conditions: Sequence[Node], axes: Sequence[IndexRange], status: str, words: str) -> None:
        if conditions:
            own = [axis for axis in axes if any(mentions(each, [axis.index]) for each in conditions)]
            self._cells([], [], conditions, own)
            self.stages[-1] = replace(self.stages[-1], refusal=(status, words))

    def _cells(
        self, outputs: list[str], formulas: list[Node], tests: Sequence[Node], axes: Sequence[IndexRange]
    ) -> None:
        group = OneGroup(self.problem, axes)
        formulas, tests = (
            [group.lowered(self._tabled(without_aliases(each), axes)) for each in part] for part in (formulas, tests)
        )
        self.stages.append(group.stage(outputs, given_formulas(group, formulas, tests)))

    def _tabled(self, formula: Node, outer: Sequence[IndexRange]) -> Node:
        """With an element of a table for each sum. What differs from a mean by its rounding alone does not deviate."""
        match formula:
            case Pow(Add((datum, Neg(Div(Reduction(), _) as mean))), power) if power == TWO:
                origin = self._tabled(mean, outer)
                gap = self._tabled(datum, outer) - origin
                return Choice(gap**2, relation(call("abs", gap), ">", _ROUNDING * call("abs", origin)), ZERO)
        if not isinstance(formula, Reduction):
            return formula if isinstance(formula, Indexed) else formula.map(lambda child: self._tabled(child, outer))
        axes = [axis for axis in {each.index: each for each in outer}.values() if mentions(formula, [axis.index])]
        if formula not in self.tables:
            self.tables[formula] = element(self._table(formula, axes), *(Name(axis.index) for axis in axes))
        return self.tables[formula]

    def _table(self, reduction: Reduction, axes: list[IndexRange]) -> str:
        body: Node = reduction
        op, spans = reduction.op, list[IndexRange]()
        while isinstance(body, Reduction) and body.op == op and (not spans or op in _OF_NOTHING):
            if not isinstance(body.span, IndexRange) or op == "integral" or body.span.high == INFINITY:
                raise unsolved("symbayes cannot compute {} for every index.", reduction)
            spans, body = [*spans, body.span], body.body
        labels, body = _labels(body, axes) if op == "sum" else ({}, body)
        body = self._tabled(body, (*axes, *spans))
        if (
            not labels
            and op in _FOLDS
            and not any(mentions(span, [each.index for each in (*axes, *spans)]) for span in spans)
        ):
            whole = (*axes, *spans)
            is_table = isinstance(body, Indexed) and body.indices == tuple(Name(span.index) for span in whole)
            is_made = is_table and any(stage.axes == whole and names(body)[0] in stage.outputs for stage in self.stages)
            source = names(body)[0] if is_made else self.fill(self.fresh("terms"), body, whole)
            self.stages.append(Stage(tuple(axes), (self.fresh(op),), None, (), {}, folds=(op, source)))
            return self.stages[-1].outputs[0]
        group = OneGroup(self.problem, axes)
        keys = [labels.get(axis.index, Name(axis.index)) for axis in axes]
        rows, _ = group.rows_of([*(axis for axis in axes if axis.index not in labels), *spans], keys)
        span, name = group.span_of(rows), self.fresh("count" if body == ONE else op)
        if body == ONE and op == "sum":
            self.stages.append(group.stage([name], None))
            return name
        if not mentions(body, [each.index for each in spans]):
            body = body + 0 * Name(spans[-1].index)  # a column, from which the size is known
        total = given_formulas(group, [Reduction(op, group.lowered(body, rows), span)])
        self.stages.append(
            group.stage([name], total, given_formulas(group, [_OF_NOTHING[op]]) if op in _OF_NOTHING else None)
        )
        return name


def _has_shift(each: Indexed) -> bool:
    return any(isinstance(at, Add) for at in each.indices)


def _labels(body: Node, axes: Sequence[IndexRange]) -> tuple[dict[str, Node], Node]:
    """The label that a factor such as 1(g[i] = k) ties to each free index, and the other factors."""
    free, labels, rest = {axis.index for axis in axes}, dict[str, Node](), []
    for factor in body.factors if isinstance(body, Mul) else (body,):
        event = factor.args[0] if isinstance(factor, Call) and factor.name == "indicator" else None
        parts = event.args if isinstance(event, Logic) and event.op == "and" else (event,)
        found: dict[str, Node] = {}
        for part in parts:
            match part:
                case Rel((Indexed() as label, Name(letter)), ("=",)) if letter in free - {*labels, *names(label)}:
                    found[letter] = label
        if len(found) == len(parts):
            labels |= found
        else:
            rest.append(factor)
    return labels, multiply(rest)


def given_formulas(group: OneGroup, formulas: Sequence[Node], conditions: Sequence[Node] = ()) -> Ordinary:
    """Formulas in the names of a group's ordinary problem, as the results of a goal."""
    results = (
        Result(f"the result {place}".removesuffix(" 1"), Status.DETERMINED, each, each, tuple(conditions))
        for place, each in enumerate(formulas or [ZERO], 1)
    )
    samples = {name: group.spans[rows] for name, (_, rows) in group.inputs.items() if rows}
    problem = empty_problem(repr(samples))  # compiled code is cached by the text, and not by which names are samples
    scope = replace(problem.scope, names=(*group.inputs, *names(*samples.values())), samples=samples)
    return Ordinary(replace(problem, scope=scope), Find(ZERO), Solution((), tuple(results), ()))
