"""Solved problems as plain data: what `--json` prints."""

from typing import Any

from symbayes.derivation.result import Result
from symbayes.derivation.step import Graph, Step, Table
from symbayes.render.composing import Detail
from symbayes.solving import Solved
from symbayes.solving.variants import Variant
from symbayes.syntax.printing import latex, plain, prose_text


def to_dict(solved: Solved, detail: Detail = "full") -> dict[str, Any]:
    problem, solutions = solved.problem, solved.solutions
    record: dict[str, Any] = {"title": problem.title, "problem": problem.text}
    if isinstance(solved, Variant):
        record["variant"] = str(solved.drawn)
    if detail != "questions":
        record["results"] = [_result(result) for solution in solutions for result in solution.results]
    if detail not in ("questions", "brief"):
        record["steps"] = [_step(step) for solution in solutions for step in solution.steps]
    return record


def _result(result: Result) -> dict[str, Any]:
    formula, example = result.formula, result.counterexample
    typeset = formula or result.statement
    return {
        "name": result.name,
        "status": result.status.value,
        "formula": formula and plain(formula),
        "latex": typeset and latex(typeset),
        "conditions": [plain(condition) for condition in result.conditions],
        "reason": prose_text(result.reason) or None,
        "statement": result.statement and plain(result.statement),
        "number": result.number and plain(result.number),
        "best": list(result.best),
        "bounds": result.bounds and [plain(bound) for bound in result.bounds],
        "table": result.table and _table(result.table),
        "counterexample": example
        and {
            "values": {plain(name): plain(value) for name, value in example.values},
            "left": plain(example.left),
            "right": plain(example.right),
        },
    }


def _step(step: Step) -> dict[str, Any]:
    record = {
        "reason": prose_text(step.reason),
        "latex": "" if step.claim is None else latex(step.claim),
        "steps": [_step(substep) for substep in step.steps],
    }
    if isinstance(graph := step.figure, Graph):
        arrows = {"arrows": [list(each) for each in graph.arrows], "marked": sorted(map(list, graph.marked))}
        return {**record, "graph": {"variables": list(graph.variables), "given": sorted(graph.given), **arrows}}
    return {**record, "table": _table(step.figure)} if isinstance(step.figure, Table) else record


def _table(table: Table) -> dict[str, Any]:
    return {"header": list(map(prose_text, table.header)), "rows": [list(map(prose_text, row)) for row in table.rows]}
