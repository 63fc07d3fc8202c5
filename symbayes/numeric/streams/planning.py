"""From a plan that sees all the rows to one that takes them as they come, with the same checks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from symbayes.model.problem import Problem
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.naming import Namer, identifier
from symbayes.numeric.plan import Check, Input, Instruction, Let, Maximise, Plan, Stream, Tally
from symbayes.numeric.refusals import CannotStream
from symbayes.numeric.rounding import ROUNDING
from symbayes.numeric.streams.merging import SIDES, of_batch, of_row, of_two
from symbayes.numeric.streams.statistics import Statistics
from symbayes.numeric.subexpressions import CommonSubexpressions
from symbayes.numeric.terms import cancelled
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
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
    add,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, without_indices


def stream_of(problem: Problem, plan: Plan) -> Stream:
    """Raises `CannotStream`, with the reason, if the plan needs all the rows at once."""
    streamer = Streamer(problem, [plan])
    return Stream(streamer.constants(), streamer.tallies(), streamer.result(plan))


class Streamer:
    """The running statistics that serve all of some plans."""

    def __init__(self, problem: Problem, plans: Sequence[Plan]) -> None:
        self.plans = plans
        inputs = sorted((each for plan in plans for each in plan.inputs), key=lambda each: not each.optional)
        latest = {each.name: each for each in inputs}
        self.inputs = [latest[name] for name in dict.fromkeys(each.name for plan in plans for each in plan.inputs)]
        self.checks = list({check.holds: check for plan in plans for check in _inlined(plan).checks}.values())
        self.domain = InputDomain(problem, (check.holds for check in self.checks))
        self.spans = dict.fromkeys(each.span for each in self.inputs if each.span)
        if not self.spans:
            raise CannotStream("its results take no sample, such as x[i], whose rows could be added")
        if len({span.high for span in self.spans}) < len(self.spans) or any(span.low != ONE for span in self.spans):
            raise CannotStream("each sample must have an index that runs from 1 to a size of its own")
        if any(plan.positions for plan in plans):
            raise CannotStream("it depends on the order of the rows")
        # Once the means that are needed are known, plain sums of the same columns can be had from them.
        self.start({})
        self.start(self.statistics)

    def start(self, earlier: Mapping[IndexRange, Statistics]) -> None:
        searched = (
            name for plan in self.plans for line in plan.lines if isinstance(line, Maximise) for name in line.unknowns
        )
        self.namer = Namer((*(each.name for each in self.inputs), *names(*self.spans), *self.domain.indices, *searched))
        self.unseen: set[str] = set()
        self.restatements: dict[tuple[Node, bool], Node] = {}
        self.statistics = {span: Statistics(span, self.domain, self.namer, self.unseen) for span in self.spans}
        for span, statistics in earlier.items():
            for weight, moments in statistics.moments.items():
                for column in (each for each in moments.means if each not in statistics.floors):
                    self.statistics[span].mean(column, self.statistics[span].under(weight))
        for plan in self.plans:
            self.rest_of(plan)

    def restated(self, root: Node, bound: bool = False) -> Node:
        """In terms of the fields. In a `bound` on rounding error, a sum of sizes may be replaced by a larger one."""
        for key in ((root, False), (root, bound)):
            if key in self.restatements:
                return self.restatements[key]
        if isinstance(root, Indexed) and (
            root.ranked or not (isinstance(root.index, Name) and self.domain.varies(root))
        ):
            raise CannotStream(f"{plain(root)} depends on the order of the {'values' if root.ranked else 'rows'}")
        bound |= isinstance(root, Mul) and ROUNDING in root.factors
        if isinstance(root, Reduction) and isinstance(root.span, IndexRange):
            found = self.statistics[root.span].value(root.op, self.restated(root.body, bound), bound)
        else:
            found = _tidied(root.map(lambda part: self.restated(part, bound)))
        self.restatements[key] = found
        return found

    def is_on_constants(self, check: Check) -> bool:
        return bool(check.inputs) and not mentions(check.holds, (*self.domain.spans, *self.unseen))

    def constants(self) -> Plan:
        return self.plan(
            [each for each in self.inputs if not each.span], [*filter(self.is_on_constants, self.checks)], {}
        )

    def plan(self, inputs: Sequence[Input], lines: Sequence[Instruction], outputs: Mapping[str, Node]) -> Plan:
        return Plan(tuple(inputs), tuple(lines), outputs, False, self.domain.indices, frozenset(), frozenset())

    def tallies(self) -> tuple[Tally, ...]:
        return tuple(map(self.tally, self.statistics.values()))

    def tally(self, statistics: Statistics) -> Tally:
        span, fields = statistics.span, {name: Name(name) for name in statistics.fields}
        batch = replace(span, high=statistics.count)  # of any length, even where the whole has a stated one
        columns = [replace(each, span=batch) for each in self.inputs if each.span == span]
        checks = [check for check in self.checks if check.span == span]
        if not all(statistics.is_raw(self.restated(check.holds)) for check in checks):
            raise statistics.refusal()
        on_one = [replace(check, holds=without_indices(check.holds), span=None) for check in checks]
        return Tally(
            span,
            statistics.fields,
            self.plan([replace(each, span=None) for each in columns], on_one, of_row(statistics)),
            self.plan(columns, [*checks, *of_batch(statistics)], fields),
            self.plan([Input(f"{side}.{name}") for side in SIDES for name in fields], of_two(statistics), fields),
        )

    def sizes(self, plan: Plan) -> Iterator[Check]:
        for span, samples in plan.samples.items():
            count, listed = self.statistics[span].count, ", ".join(each.name for each in samples)
            if not isinstance(span.high, Name):
                yield Check(
                    relation(count, "=", span.high), f"{plain(span.high)} values of {listed}", None, (count.id,)
                )
            elif not all(each.optional for each in samples):
                yield Check(relation(count, ">", 0), f"some values of {listed}", None, (count.id,))

    def rest_of(self, plan: Plan) -> tuple[list[Check | Maximise], dict[str, Node]]:
        """Its steps and outputs in terms of the fields, once its checks on constants and on single rows are made."""
        whole = _inlined(plan)
        steps: list[Check | Maximise] = [*self.sizes(plan)]
        for line in whole.lines:
            if isinstance(line, Maximise) and line.columns:
                raise CannotStream("the estimate is implicit, and each step of its search goes through all the rows")
            if isinstance(line, Maximise):
                steps.append(_changed(line, self.restated))
            elif isinstance(line, Check) and not line.span and not self.is_on_constants(line):
                holds = self.restated(line.holds, line.rounding)
                if not (line.rounding and isinstance(holds, Rel) and holds.terms[0] == ZERO):
                    steps.append(replace(line, holds=holds))
        return steps, {name: self.restated(output) for name, output in whole.outputs.items()}

    def result(self, plan: Plan) -> Plan:
        steps, outputs = self.rest_of(plan)
        fields = [Input(name) for statistics in self.statistics.values() for name in statistics.fields]
        inputs = (*fields, *(each for each in plan.inputs if not (each.span or each.optional)))
        return replace(self.plan(inputs, *self.shared(steps, outputs, self.names_from(plan))), finite=plan.finite)

    def names_from(self, plan: Plan) -> dict[Node, str]:
        """A sum that is now a formula in the fields keeps the name that it has in the plan."""
        sums = {let.name: Name(let.name) for let in plan.lets if isinstance(let.value, Reduction)}
        found: dict[Node, str] = {}
        for name, whole in _inlined(replace(plan, outputs=sums)).outputs.items():
            match self.restatements.get((whole, False), self.restatements.get((whole, True))):
                case Add() as total:
                    found[total] = name
                case Mul((count, Add() as mean)) if any(count == each.count for each in self.statistics.values()):
                    found[mean] = f"mean_{name.removeprefix('sum_')}"
        return found

    def shared(
        self, steps: list[Check | Maximise], outputs: dict[str, Node], roles: dict[Node, str]
    ) -> tuple[list[Instruction], dict[str, Node]]:
        lines: list[Instruction] = []
        roots = (*(step.holds for step in steps if isinstance(step, Check)), *outputs.values())
        common = CommonSubexpressions(self.domain, Namer(self.namer.taken), roots, lines)
        common.wish_for({identifier(name): output for name, output in outputs.items()})
        common.roles |= roles
        for step in steps:
            lines.append(_changed(step, common.share))
        return lines, {name: common.share(output) for name, output in outputs.items()}


def _inlined(plan: Plan) -> Plan:
    """With each name replaced by its formula."""
    values: dict[str, Node] = {}

    def whole(root: Node) -> Node:
        name = root.id if isinstance(root, Name) else root.base if isinstance(root, Indexed) else None
        return values[name] if name in values else root.map(whole)

    lines: list[Instruction] = []
    for line in plan.lines:
        if isinstance(line, Let):
            values[line.name] = whole(line.value)
        else:
            lines.append(_changed(line, whole))
    return replace(plan, lines=tuple(lines), outputs={name: whole(each) for name, each in plan.outputs.items()})


def _changed(step: Check | Maximise, change: Callable[[Node], Node]) -> Check | Maximise:
    if isinstance(step, Check):
        return replace(step, holds=change(step.holds))
    constants = {name: change(value) for name, value in step.constants.items()}
    return replace(
        step, lower=tuple(map(change, step.lower)), upper=tuple(map(change, step.upper)), constants=constants
    )


def _tidied(root: Node) -> Node:
    """Without the terms that have become 0, and with n · mean / n as the mean."""
    match root:
        case Add(terms) if ZERO in terms:
            return add(terms)
        case Neg(inner) | Call("abs" | "sqrt", (inner,)) | Div(inner) if inner == ZERO:
            return ZERO
        case Pow(base, exponent) if base == ZERO and (literal(exponent) or 0) > 0:
            return ZERO
        case Mul(parts) | Call("weighted", parts) if ZERO in parts:
            return ZERO
    return cancelled(root)
