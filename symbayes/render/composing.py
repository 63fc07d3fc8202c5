"""From solved problems to an outline: the problem, then each part's question, its results and its steps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, TypeAlias, get_args

from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Chart
from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate, Plot, Problem, Prove
from symbayes.model.wording import Part
from symbayes.render import asking
from symbayes.render.bold import in_bold
from symbayes.render.conventions import by_convention, has_conventions, orders_of, with_intersections
from symbayes.render.folding import Folder, Move, unfolded
from symbayes.render.notation import calls_in, notation
from symbayes.render.numerals import Numerals
from symbayes.render.outline import Article, Block, Book, Formula, Heading, Paragraph, Steps, letter
from symbayes.render.results import result_boxes
from symbayes.render.statement import own_unknowns, statement, summaries_in
from symbayes.solving import Solved
from symbayes.solving.notation import in_users_notation
from symbayes.solving.variants import Variant
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.reading import Scope
from symbayes.syntax.reading.prose import read_prose
from symbayes.syntax.tree import Call, Derivative, Leaf, Node, Operator, Rel
from symbayes.syntax.walk import names

Detail: TypeAlias = Literal["questions", "brief", "short", "normal", "full"]

_TITLES = {"brief": "Results", "questions": "Questions"}


@dataclass(frozen=True, slots=True)
class Options:
    """What a document holds. One `part` or the `steps_only` make an excerpt, which has no title and no statement."""

    detail: Detail = "normal"
    part: str | None = None
    steps_only: bool = False
    title: str | None = None
    course: str | None = None
    date: str | None = None

    def __post_init__(self) -> None:
        if self.detail not in get_args(Detail):
            raise SymbayesError(f"There is no detail {self.detail!r}. Choose one of {', '.join(get_args(Detail))}.")
        if self.steps_only and not self.has_steps:
            raise SymbayesError(f"The detail {self.detail} has no steps, so it does not go with the steps alone.")

    @property
    def has_steps(self) -> bool:
        return self.detail not in ("questions", "brief")

    @property
    def is_excerpt(self) -> bool:
        return self.part is not None or self.steps_only


def compose(solved: Sequence[Solved], options: Options) -> Book:
    if options.is_excerpt and solved[1:]:
        raise SymbayesError("One part, or the steps alone, is taken from one problem. Give just that problem.")
    title, course, date = (
        read_prose(text, 0, len(text), Scope()) if text else ()
        for text in (options.title, options.course, options.date)
    )
    if solved[1:] or course or date:
        title = title or (_TITLES.get(options.detail, "Derivations"),)
    articles = (_with_shapes(_Composer(each, options).article(), each) for each in solved)
    return Book(title, tuple(articles), course, date)


def parts_of(problem: Problem) -> tuple[Part, ...]:
    return problem.wording.parts or tuple(Part((place,)) for place in range(len(problem.goals)))


def _with_shapes(article: Article, solved: Solved) -> Article:
    model = solved.problem.matrices
    return in_bold(article, model.shapes, solved.solutions) if model else article


class _Composer:
    def __init__(self, solved: Solved, options: Options) -> None:
        self.solved, self.problem, self.options = solved, solved.problem, options
        goals = self.problem.goals
        self.parts = parts_of(self.problem)
        self.labels = [f"({letter(place)})" if self.parts[1:] else "" for place in range(len(self.parts))]
        self.stated = (
            () if options.is_excerpt else self.in_bars(tuple(statement(self.problem, isinstance(solved, Variant))))
        )
        stated = (*_formulas(self.stated), *(summaries_in(self.problem) if self.stated else ()))
        self.folder = Folder(stated, is_short=options.detail == "short")
        self.numerals = Numerals(self.problem)
        self.worked: dict[int, str] = {}  # the part that has each goal's steps
        claims = (solution for goal, solution in zip(goals, solved.solutions, strict=True) if isinstance(goal, Prove))
        self.all_hold = all(result.status == Status.PROVED for solution in claims for result in solution.results)

    def in_bars(self, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        return in_users_notation(blocks, self.problem)

    def article(self) -> Article:
        if self.options.is_excerpt:
            return Article((), by_convention(tuple(self.excerpt()), self.problem, {}))
        own_title = self.problem.wording.title
        by_goal = () if own_title else self.title_by_goal()
        parts: list[Block] = []
        for place in range(len(self.parts)):
            parts += [self.heading(place)] * (not by_goal or len(self.parts) > 1)
            parts += (*self.answer(place), *self.text(place + 1))
        whole = (own_title or by_goal or ("Problem",), (*self.text(0), *self.stated), tuple(parts))
        calls = calls_in(whole)
        orders = orders_of(calls)
        if has_conventions(calls):
            calls = calls_in(whole := by_convention(whole, self.problem, orders))
        results = self.solved.results if self.options.has_steps else ()
        answers = (answer for each in results if (answer := each.formula or each.statement))
        title, opening, rest = whole
        return Article(title, (*opening, *notation(answers, calls, orders), *rest), self.total())

    def title_by_goal(self) -> Prose:
        """A solution with no title is headed by its only goal, beside any plot."""
        (first, *others), part = self.problem.goals, self.parts[0]
        is_worded = part.question or part.points is not None or part.names
        if self.options.detail == "questions" or is_worded or not all(isinstance(goal, Plot) for goal in others):
            return ()
        if isinstance(first, Estimate):
            return self.solved.solutions[0].heading
        return () if others else self.heading(0).text[:-1]

    def excerpt(self) -> Iterator[Block]:
        places: Sequence[int] = range(len(self.parts))
        if (part := self.options.part) is not None:
            letters = [letter(place) for place in places]
            if part.strip("() ").lower() not in letters:
                known = f"its parts are {letters[0]} to {letters[-1]}" if letters[1:] else "its only part is a"
                raise SymbayesError(f"The problem has no part {part}: {known}.")
            places = [letters.index(part.strip("() ").lower())]
        for place in places:
            yield from [self.heading(place)] * (len(places) > 1 or self.options.detail == "questions")
            yield from self.answer(place)

    def text(self, place: int) -> tuple[Block, ...]:
        return self.in_bars(tuple(map(Paragraph, self.problem.wording.text.get(place, ()))))

    def total(self) -> str:
        worth = [part for part in self.parts if part.points is not None]
        amount = Fraction(sum(part.points or 0 for part in worth))
        return asking.points(amount, worth[0].unit) if worth[1:] else ""

    def heading(self, place: int) -> Heading:
        part = self.parts[place]
        goals, solutions = self.problem.goals, self.solved.solutions
        asked = (asking.question(goals[k], part, solutions[k].heading, self.all_hold) for k in part.goals)
        text = part.question or tuple(each for question in asked for each in (" ", *question))[1:]
        points = "" if part.points is None else asking.points(part.points, part.unit)
        heading = Heading(text, self.labels[place], points, is_answered=self.options.detail != "questions")
        return in_users_notation(heading, self.problem)

    def answer(self, place: int) -> tuple[Block, ...]:
        return self.numerals.as_typed(with_intersections(tuple(self.solution(place)), self.problem))

    def solution(self, place: int) -> Iterator[Block]:
        problem, part, options = self.problem, self.parts[place], self.options
        for k in part.goals if options.detail != "questions" else ():
            goal, solution = problem.goals[k], self.solved.solutions[k]
            if not options.steps_only:
                yield from own_unknowns(problem, goal)
                results = [result for result in solution.results if result.name in part.names] or solution.results
                observed = problem.model.observed if problem.model else ("data",) * bool(problem.plates)
                is_in_heading = isinstance(goal, Prove) and not (part.question or part.goals[1:] or options.is_excerpt)
                asked = self.heading(place).text if is_in_heading else ()
                from symbayes.derivation.conditions import worth_saying  # which takes SymPy

                said = [replace(each, conditions=worth_saying(each, problem)) for each in results]
                defined = (
                    *problem.definitions,
                    *names(*(own.definitions if (own := problem.plates or problem.matrices) else ())),
                )
                yield from result_boxes(said, observed, defined, problem.sense, asked)
            yield from self.working(k, solution, self.labels[place])

    def working(self, goal: int, solution: Solution, label: str) -> Iterator[Block]:
        if all(isinstance(step.figure, Chart) for step in solution.steps):
            yield from (block for move in unfolded(solution.steps) for block in _Working().move(move, 0))
        elif self.options.has_steps and goal in self.worked:
            yield Paragraph(say("The working is in {}.", self.worked[goal]))
        elif self.options.has_steps:
            self.worked[goal] = label
            is_full = self.options.detail == "full"
            moves = unfolded(solution.steps) if is_full else self.folder.fold(solution.steps, solution.results, label)
            yield _Working().steps(moves, 0)


def _formulas(blocks: Iterable[Block]) -> Iterator[Node]:
    for block in blocks:
        if isinstance(block, Formula):
            yield block.node
        elif isinstance(block, Paragraph):
            yield from (part for part in block.text if isinstance(part, Node))


class _Working:
    """Lays out steps, remembering where the last formula ended so that the next can carry on from there."""

    def __init__(self) -> None:
        self.ended: Node | None = None

    def steps(self, moves: Sequence[Move], depth: int) -> Steps:
        return Steps(tuple(tuple(self.move(move, depth)) for move in moves), depth)

    def move(self, move: Move, depth: int) -> Iterator[Block]:
        yield Paragraph(move.reason)
        for claim in move.claims:
            before, chain = self.ended, claim.terms if isinstance(claim, Rel) else (None,)
            yield Formula(claim, continued=before is not None and chain[0] == before and not _is_label(before))
            self.ended = chain[-1]
        if move.figure is not None or not move.claims:
            self.ended = None
        if move.figure is not None:
            yield move.figure
        if move.moves:
            yield self.steps(move.moves, depth + 1)


def _is_label(node: Node) -> bool:
    """Whether it is so short, like `ℓ′(θ)` or `0`, that repeating it is clearer than leaving it out."""
    match shown(node):
        case Derivative(of):
            return _is_label(of)
        case Call(_, args) | Operator(_, args):
            return not any(child for arg in args for part in arg.children() for child in part.children())
        case other:
            return isinstance(other, Leaf)
