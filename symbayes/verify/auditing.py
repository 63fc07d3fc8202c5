"""Audits the steps of a derivation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step, Table
from symbayes.limits import LIMITS, within
from symbayes.model.problem import Estimate, Problem
from symbayes.syntax.evaluation.comparing import written
from symbayes.syntax.tree import Alias, Call, Node, relation
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import has_operator, names, walk
from symbayes.verify.choice import Worlds, worlds_of
from symbayes.verify.claims import check
from symbayes.verify.findings import Finding
from symbayes.verify.meanings import estimators, explained


def audit_solutions(problem: Problem, solutions: Sequence[Solution]) -> list[Finding]:
    """One solution for each goal. A bare `hat(theta)` stands for the estimator that was found."""
    findings, everyone = [], estimators(result for solution in solutions for result in solution.results)
    for goal, solution in zip(problem.goals, solutions, strict=True):
        hats = estimators(solution.results) if isinstance(goal, Estimate) else everyone
        tables = [Step((result.name,), figure=result.table) for result in solution.results if result.table]
        findings += audit((*solution.steps, *tables), worlds_of(problem, goal), hats)
    return findings


def audit(steps: Iterable[Step], worlds: Worlds, hats: Mapping[Node, Node] | None = None) -> list[Finding]:
    """A finding for each claim that fails or could not be checked, so that an empty list means that all hold."""
    explain = partial(explained, model=worlds.problem.model, hats=hats or {})
    findings = []
    for step, claim, conditions in dict.fromkeys(_claims(steps, ())):
        work = partial(check, explain(claim), worlds, tuple(map(explain, conditions)), step.about)
        try:
            finding = within(LIMITS.seconds, work)
        except TimeoutError:
            finding = Finding(claim, reason="it took too long")
        if finding:
            findings.append(replace(finding, step=step))
    return findings


def _claims(steps: Iterable[Step], inherited: tuple[Node, ...]) -> Iterator[tuple[Step, Node, tuple[Node, ...]]]:
    for step in steps:
        conditions = tuple(dict.fromkeys((*inherited, *step.conditions)))
        if step.claim is not None:
            yield step, step.claim, conditions
        if isinstance(step.figure, Table):
            yield from ((step, claim, conditions) for claim in _cells(step.figure))
        yield from _claims(step.steps, conditions)


def _cells(table: Table) -> Iterator[Node]:
    """A cell that shows a number claims that it is the value meant, to the digits shown."""
    for part in (part for row in table.rows for cell in row for part in cell):
        if isinstance(part, Alias) and _is_value(part):
            number = written(part.shown)
            yield relation(part.meaning, "≈" if number and number.digits else "=", part.shown)


def _is_value(cell: Alias) -> bool:
    """As against a label, such as `L(θ)` or `S_xx`."""
    if any(isinstance(part, Call) and part.name not in FUNCTIONS for part in walk(cell.shown)):
        return False
    is_new_name = {*names(cell.shown)} - {*names(cell.meaning)}
    return not is_new_name or has_operator(cell.meaning)
