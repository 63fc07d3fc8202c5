"""The SQL query of an ordinary problem: its estimates and the `find`s beside them, under a comment."""

import re
from collections.abc import Iterator

import sympy

from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.factoring import is_zero
from symbayes.codegen.checks import glossary
from symbayes.codegen.job import UNTITLED, Asked, Job
from symbayes.codegen.sql.dialects import dialect_of
from symbayes.codegen.sql.observations import Table
from symbayes.codegen.sql.passes import Query
from symbayes.codegen.sql.text import Script, Select
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.tasks import Task
from symbayes.syntax.walk import mentions, names


def query(job: Job, table: str, dialect_name: str, groups: list[str], reasons: bool = True) -> str:
    dialect = dialect_of(dialect_name)
    job.require_closed_form("SQL")

    def drafted(tasks: list[Task]) -> tuple[Query, Select]:
        plan = job.plan(tasks, given=job.observed)
        summed = [] if plan.samples else _additive(job, [each.name for each in plan.inputs])
        source = Table(dialect.table(table), summed, job.continuous)
        draft = Query(plan, Script(dialect, table.split(".")), source, groups)
        return draft, draft.results(reasons)

    tasks, finds = job.tasks(job.main), list[Asked]()
    draft, final = drafted(tasks)
    for find, task in job.finds():
        if free := job.free_in(task):
            unknown = job.problem.model and not set(free).isdisjoint(job.problem.model.unknown_names)
            remedy = "Export it without the estimate." if unknown else "Put its number in the problem."
            job.leave_out(find, f"It needs a value of {', '.join(free)}. {remedy}")
            continue
        try:
            draft, final = drafted([*tasks, task])
            tasks, finds = [*tasks, task], [*finds, find]
        except Inexpressible as refusal:
            job.leave_out(find, str(refusal))
    about = [*compact(job.description(finds, conditions=False)), *_notes(draft, reasons)]
    return draft.script.text([*about, *notes_on(draft.script)], final)


def _notes(query: Query, reasons: bool) -> Iterator[str]:
    plan, summed = query.columns.plan, query.table.summed
    if summed:
        yield f"The counts {', '.join(summed)} are summed over the rows of a group."
    if single := [each.name for each in plan.inputs if not each.span and each.name not in summed]:
        rows = "the same in every row of a group" if plan.samples or summed else "and a group must have just one row"
        yield f"Read from the table: {', '.join(single)}, {rows}."
    why = f"Where the results are NULL, {query.reason} says why." if reasons else "A failed check gives NULL."
    yield "Rows with a NULL are left out of their sample. " * bool(plan.samples) + why


def compact(description: list[str]) -> Iterator[str]:
    """With each heading beside its first line. A model of one line with no title is its own title."""
    heading, (title, _, _, model, after, *_) = "", description
    if title == UNTITLED and not after:
        yield f"{title.removesuffix('.')} from {model.strip()}"
        description = description[4:]
    for line in filter(None, description):
        if line in ("Model:", "Result:"):
            heading = line
        else:
            yield f"{heading:8}{line[4:]}" if line.startswith("    ") else line
            heading = ""


def notes_on(script: Script) -> Iterator[str]:
    """What explains the constants in a query."""
    text = " ".join(str(select) for _, select in script.steps)
    meanings = {
        "4e-15": "a step errs by 4e-15",
        "/ 100": "a sum by sqrt(1 + n/100) steps",
        "1e-6": "cancelling down to 1e-6 leaves 9 digits",
        "1e-300": "doubles below 1e-300 lose digits",
    }
    if found := [meaning for constant, meaning in meanings.items() if re.search(rf"(?<![\d.]){constant}\b", text)]:
        yield f"Bounds on rounding: {'; '.join(found)}."
        yield from filter(None, [" ".join(glossary(text, "steps"))])
    if script.dialect.aborts:
        yield "PostgreSQL aborts at an overflow or underflow, so a value of an unsafe size is made NaN, NULL or 0."
    elif "< 700" in text:
        yield "EXP overflows a little above 700."
    if "9e999" in text:
        yield "9e999 is infinity, which also stands for a cell that is not a number."
    if "ASINH((" in text and "/ SQRT(CASE" not in text:
        yield "2 * ASINH((u - v) / SQRT(u) / SQRT(v) / 2) is ln(u/v), with all its digits where u is near v."
    elif "ASINH" in text:
        yield "2 * ASINH(u / SQRT(1 + u) / 2) is ln(1 + u), with all its digits for a small u."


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
