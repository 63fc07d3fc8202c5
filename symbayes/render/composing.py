"""From solved problems to an outline: the problem, then each goal's results, then its steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from symbayes.derivation.result import Solution
from symbayes.derivation.step import Chart, Step
from symbayes.model.problem import Plot, Problem
from symbayes.render.bold import in_bold
from symbayes.render.outline import Article, Block, Book, Formula, Heading, Paragraph, Steps
from symbayes.render.results import result_boxes
from symbayes.render.statement import own_unknowns, statement, tasks
from symbayes.solving import Solved
from symbayes.solving.counts import with_counts_in_bars
from symbayes.syntax.printing.printer import whole_sample
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Derivative, IndexRange, Leaf, Node, Operator, Reduction, Rel, equal
from symbayes.syntax.walk import walk

Detail: TypeAlias = Literal["full", "brief", "questions"]

_TITLES = {"full": "Derivations", "brief": "Results", "questions": "Questions"}


def compose(solved: Sequence[Solved], detail: Detail = "full") -> Book:
    return Book(_TITLES[detail], tuple(_with_shapes(_article(each, detail), each) for each in solved))


def _with_shapes(article: Article, solved: Solved) -> Article:
    model = solved.problem.matrices
    return in_bold(article, model.shapes, solved.solutions) if model else article


def _article(solved: Solved, detail: Detail) -> Article:
    problem, solutions = solved.problem, solved.solutions
    stated = (*statement(problem), *(tasks(problem) if detail == "questions" else ()))
    blocks = list(with_counts_in_bars(stated, problem.scope.counts))
    if detail == "questions":
        return Article((problem.title or "Problem",), tuple(blocks))
    if detail == "full":
        blocks += _means(solved)
    titled_by_goal = not problem.title and all(isinstance(goal, Plot) for goal in problem.goals[1:])
    for goal, solution in zip(problem.goals, solutions, strict=True):
        if not (titled_by_goal and solution is solutions[0]):
            blocks.append(Heading(_heading(solution)))
        blocks += own_unknowns(problem, goal)
        blocks += _solution(solution, detail, problem)
    return Article(_heading(solutions[0]) if titled_by_goal else (problem.title or "Problem",), tuple(blocks))


def _means(solved: Solved) -> Iterator[Paragraph]:
    """Says once what x̄ is, where a result has it."""
    parts = (part for result in solved.results if result.formula for part in walk(result.formula))
    means = dict.fromkeys(
        part for part in parts if isinstance(part, Reduction) and part.op == "mean" and whole_sample(part)
    )
    if meanings := [
        equal(mean, 1 / mean.span.high * replace(mean, op="sum")) for mean in means if isinstance(mean.span, IndexRange)
    ]:
        yield Paragraph(say("{}.", listed(meanings)), "Notation")


def _heading(solution: Solution) -> Prose:
    """A formula alone is not set in bold, and would not look like a heading."""
    return solution.heading if isinstance(solution.heading[0], str) else ("Find ", *solution.heading)


def _solution(solution: Solution, detail: Detail, problem: Problem) -> Iterator[Block]:
    observed = problem.model.observed if problem.model else ()
    yield from result_boxes(solution.results, observed, problem.definitions, problem.sense)
    if all(isinstance(step.figure, Chart) for step in solution.steps):
        yield from (block for step in solution.steps for block in _Working().step(step, 0))
    elif detail == "full":
        yield _Working().steps(solution.steps, 0)


class _Working:
    """Lays out steps, remembering where the last formula ended so that the next can carry on from there."""

    def __init__(self) -> None:
        self.ended: Node | None = None

    def steps(self, steps: Sequence[Step], depth: int) -> Steps:
        return Steps(tuple(tuple(self.step(step, depth)) for step in steps), depth)

    def step(self, step: Step, depth: int) -> Iterator[Block]:
        yield Paragraph(step.reason)
        claim, before = step.claim, self.ended
        chain = claim.terms if isinstance(claim, Rel) else (None,)
        if claim is not None:
            yield Formula(claim, continued=before is not None and chain[0] == before and not _is_label(before))
        self.ended = chain[-1]
        if step.figure is not None:
            self.ended = None
            yield step.figure
        if step.steps:
            yield self.steps(step.steps, depth + 1)


def _is_label(node: Node) -> bool:
    """Whether it is so short, like `ℓ′(θ)` or `0`, that repeating it is clearer than leaving it out."""
    match shown(node):
        case Derivative(of):
            return _is_label(of)
        case Call(_, args) | Operator(_, args):
            return not any(child for arg in args for part in arg.children() for child in part.children())
        case other:
            return isinstance(other, Leaf)
