"""Hands the claims of a solved problem's results and steps to `verify`, which shares nothing with the engines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, Table
from symbayes.limits import LIMITS, within
from symbayes.model.problem import Estimate, Goal, Plot
from symbayes.solving.dispatch import Solved, solve
from symbayes.syntax.evaluation.comparing import written
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Alias, Call, Logic, Node, Rel, Text, call, equal, node, relation
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk, without_aliases
from symbayes.verify import Finding, Semantics, check, results
from symbayes.verify.lemmas import Lemmas
from symbayes.verify.meanings import explained

Check = Callable[[], Finding | None]


def audit(solved: Solved, steps: bool = True, only: str | None = None) -> list[Finding]:
    """A finding for each claim that fails or could not be checked, so that an empty list means that all hold.

    Without `steps` it takes the results alone, which is much quicker. `only` names one of them.
    """
    findings, every_estimator = list[Finding](), _estimators(solved.results)
    for goal, solution in zip(solved.problem.goals, solved.solutions, strict=True):
        chosen = [result for result in solution.results if only in (None, result.name)]
        if isinstance(goal, Plot) or not chosen:
            continue
        if solved.problem.plates:
            from symbayes.solving.plates.audit import finding_on, finding_on_step

            for result in chosen:
                work = partial(finding_on, result, goal, solved)
                findings += _findings([work], result.subject, f"the result {result.name}")
            for step, claim, conditions in dict.fromkeys(_claims(solution.steps if steps else (), ())):
                work = partial(finding_on_step, claim, conditions, goal, solved)
                findings += _findings([work], claim, f"the step: {prose_text(step.reason)}")
            continue
        if solved.problem.matrices:
            findings += _of_matrices(solved, goal, solution, chosen, steps)
            continue
        semantics = Semantics(solved.problem.for_goal(goal), goal)
        hats = _estimators(solution.results) if isinstance(goal, Estimate) else every_estimator
        if (model := semantics.problem.model) and not hats and _is_about_estimates(semantics.asked):
            # No goal gives the estimator that this one is about.
            usual = Estimate(model.unknowns, tuple(map(plain, model.unknowns)), "MAP" if model.priors else "MLE")
            aside = solve(replace(semantics.problem, goals=(usual,), data={}), in_scalars=True)
            findings += [finding for finding in audit(aside, steps=False) if finding.fails]
            hats = _estimators(aside.results)
        for result in chosen:
            subject = substitute(result.subject, solved.constants.get(goal, {}))
            checks = [*_checks_of(replace(result, subject=subject), solution, semantics, hats)]
            checks += [partial(results.totals, result.conditions, semantics)] * (subject != result.subject)
            findings += _findings(checks, result.subject, f"the result {result.name}")
        findings += audit_steps(solution.steps, semantics, hats) if steps else ()
    return findings


def _of_matrices(
    solved: Solved, goal: Goal, solution: Solution, chosen: Sequence[Result], steps: bool
) -> Iterator[Finding]:
    from symbayes.solving.matrices.audit import checks_of, conditions_of, step_checks, trials_of

    trials = trials_of(solved, goal)
    for result in chosen:
        checks = checks_of(result, goal, solution, solved, trials, result is chosen[0])
        yield from _findings(checks, result.subject, f"the result {result.name}")
    inherited = () if solution.mixture else conditions_of(solution)  # an M-step's own are at fixed responsibilities
    own = list(dict.fromkeys(_claims(solution.steps if steps else (), inherited)))
    checks = step_checks([(claim, conditions, step.about) for step, claim, conditions in own], goal, trials)
    for (step, claim, _), work in zip(own, checks, strict=True):
        yield from _findings([work], claim, f"the step: {prose_text(step.reason)}")


def audit_steps(steps: Iterable[Step], semantics: Semantics, hats: Mapping[Node, Node] | None = None) -> list[Finding]:
    explain = partial(explained, model=semantics.problem.model, hats=hats or {})
    findings: list[Finding] = []
    earlier = Lemmas(semantics)
    for step, claim, conditions in dict.fromkeys(_claims(steps, ())):
        work = partial(earlier.check, explain(claim), tuple(map(explain, conditions)), step.about)
        findings += _findings([work], claim, f"the step: {prose_text(step.reason)}")
    return findings


def _findings(checks: Iterable[Check], claim: Node, place: str) -> Iterator[Finding]:
    for work in checks:
        try:
            finding = within(LIMITS.seconds, work)
        except TimeoutError:
            finding = Finding(claim, reason="it took too long")
        if finding:
            yield replace(finding, place=place)


def _checks_of(result: Result, solution: Solution, semantics: Semantics, hats: Mapping[Node, Node]) -> Iterator[Check]:
    def explain(formula: Node) -> Node:
        return without_aliases(explained(formula, semantics.problem.model, hats))

    def holds(claim: Node) -> Finding | None:
        """In general or, failing that, on the problem's own data."""
        finding = check(claim, semantics, conditions)
        return check(claim, semantics, (*conditions, *semantics.data)) if finding and semantics.data else finding

    subject, conditions = without_aliases(result.subject), tuple(map(explain, result.conditions))
    if not names(*filter(None, (result.formula, result.statement, *(result.bounds or ())))):
        conditions += semantics.data  # it may have been derived with the numbers in
    estimates = {each.args[0]: formula for each, formula in hats.items() if isinstance(each, Call) and each.args}
    if isinstance(subject, Call) and subject.name in ("WaldInterval", "SE"):  # whose ends are formulas in the estimates
        conditions += tuple(equal(each, estimates[each]) for each in semantics.unknowns if each in estimates)
        conditions += (relation(result.bounds[0], "<", result.bounds[1]),) if result.bounds else ()
    elif isinstance(subject, Call) and subject.name in (
        "Test",
        "PValue",
        "Confidence",
    ):  # whose claims average the data
        observed = semantics.problem.model.observed if semantics.problem.model else ()
        conditions = (*(each for each in conditions if not mentions(each, observed)), *results.under_the_null(subject))
    bounds = result.bounds and (explain(result.bounds[0]), explain(result.bounds[1]))
    if isinstance(goal := semantics.goal, Estimate):
        if result.status != Status.UNSOLVED:
            target = goal.targets[goal.names.index(result.name)]
            claim = result.statement if result.status == Status.IMPLICIT else None
            if result.status == Status.CLOSED_FORM and result.formula:
                claim = equal(target, result.formula)
            yield partial(results.estimate, subject, claim, estimates, conditions, semantics)
    elif result.status == Status.PROVED:
        yield partial(check, explain(subject), semantics, conditions)
    elif result.status == Status.REFUTED and result.counterexample:
        described = [equal(*pair) for pair in result.counterexample.values]
        yield partial(results.refutation, explain(subject), described, semantics)
    elif result.status == Status.INCONSISTENT:
        yield partial(results.inconsistent, explain(subject), conditions, semantics)
    elif result.status == Status.UNDEFINED:
        yield partial(results.undefined, explain(subject), conditions, semantics)
    elif result.status == Status.UNDETERMINED:
        yield partial(results.undetermined, explain(subject), bounds, conditions, semantics)
    elif result.status in (Status.DETERMINED, Status.IMPLICIT):
        if result.table:
            yield from (partial(check, explain(cell), semantics, conditions) for cell in _cells(result.table))
        if result.formula is not None or bounds:
            formula = result.formula and explain(result.formula)
            claims = results.claims_of(
                subject, formula, bounds, result.statement, semantics, result.law, result.is_approximate
            )
            yield from (partial(holds, explain(claim)) for claim in claims)
    if result.number is not None and result.formula is not None and semantics.data and not semantics.problem.summaries:
        found, number = explain(result.formula), result.number
        if isinstance(result.formula, Rel | Logic) and isinstance(number, Text):  # a test's decision, in words
            found, number = call("indicator", found), node(int(number.text == "reject"))
        yield partial(results.on_data, found, number, conditions, semantics)


def _is_about_estimates(asked: Node) -> bool:
    return any(isinstance(part, Call) and part.name in ("hat", "WaldInterval", "SE") for part in walk(asked))


def _estimators(found: Sequence[Result]) -> dict[Node, Node]:
    """The formula for each `hat(theta)` that has one."""
    hats: dict[Node, Node] = {}
    for result in found:
        subject = result.subject.shown if isinstance(result.subject, Alias) else result.subject
        if result.formula and result.status == Status.CLOSED_FORM:
            hats.setdefault(without_aliases(subject), result.formula)
    return hats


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
