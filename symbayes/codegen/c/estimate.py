"""The C file of an ordinary problem: its estimate, a function for each `find`, and its accumulator."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

from symbayes.codegen.c.accumulator import add_accumulator
from symbayes.codegen.c.function import KEYWORDS, RESERVED, CFunction
from symbayes.codegen.c.unit import Unit, member
from symbayes.codegen.job import Asked, Job
from symbayes.numeric.naming import Namer, Spelling, identifier
from symbayes.numeric.plan import Plan
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.streams import stream_of
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Name


def unit_of(job: Job, name: str | None) -> tuple[Unit, list[str]]:
    """With the lines of the comment at its top."""
    job.require_closed_form("C")
    unit, plan = Unit(name), job.plan(job.tasks(job.main), given=job.data_names if job.estimates else ())
    main = CFunction(plan, unit)
    unit.struct(unit.input, [*_input_fields(plan)])
    unit.struct(unit.result, [f"double {field};" for field in main.results])
    about = f"Returns {unit.ok}, or else the status of what failed, with every result NaN. Neither pointer may be NULL."
    unit.function(f"int {unit.estimate}(const {unit.input} *in, {unit.result} *out)", main.body(), about)
    finds, namer, notes = list[Asked](), Namer(()), []
    for find, task in job.finds():
        try:
            word = namer.fresh(f"find_{identifier(find[1].results[0].name).lower()}")
            _add_find(trial := deepcopy(unit), word, job.plan([task]), plan)
            unit, finds = trial, [*finds, find]
        except Inexpressible as refusal:
            job.leave_out(find, str(refusal))
    try:
        if plan.samples:
            add_accumulator(trial := deepcopy(unit), stream_of(job.problem, plan))
            unit = trial
    except Inexpressible as refusal:
        notes = ["", str(refusal)]
    return unit, [*job.description(finds), *notes]


def _input_fields(plan: Plan) -> Iterator[str]:
    field = Spelling(KEYWORDS, (each.name for each in plan.inputs))
    for size, samples in plan.sizes.items():
        yield from (member(f"const double *{field(each.name)};", f"{plain(size)} values") for each in samples)
        if isinstance(size, Name):
            yield f"size_t {field(size.id)};"
    for each in plan.inputs:
        if not each.span:
            yield f"{'size_t' if each.name in plan.counts else 'double'} {field(each.name)};"


class _Find(CFunction):
    """Each result has a pointer of its own."""

    def destination(self, field: str) -> str:
        return f"*{self.pointer(field)}"

    def pointer(self, field: str) -> str:
        return self.local(f"{field} out") if len(self.results) > 1 else "out"


def _add_find(unit: Unit, word: str, plan: Plan, main: Plan) -> None:
    """What the input lacks, such as the value of an unknown, is a parameter."""
    there = {*(each.name for each in main.inputs), *map(plain, main.sizes)}
    extra: Sequence[str] = [each.name for each in plan.inputs if each.name not in there]
    if samples := [name for name in extra if plan.span_of(name)]:
        raise Inexpressible(f"It needs the sample {samples[0]}, which the estimate does not take.")
    spelling = Spelling(RESERVED, extra)
    find = _Find(plan, unit, {name: spelling(name) for name in extra})
    parameters = (
        f"const {unit.input} *in",
        *(f"double {spelling(name)}" for name in extra),
        *(f"double *{find.pointer(field)}" for field in find.results),
    )
    about = f"{' and '.join(plan.outputs)}. It fails as {unit.estimate} does."
    unit.function(f"int {unit.public(word)}({', '.join(parameters)})", find.body(), about)
