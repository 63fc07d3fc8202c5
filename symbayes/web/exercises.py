"""A student's jobs: the questions, how an answer is read, its verdict, hints and the solution."""

from symbayes import grading
from symbayes.errors import SymbayesError
from symbayes.grading import Verdict
from symbayes.model.problem import Plot, Prove
from symbayes.model.wording import Part
from symbayes.render import Options, html
from symbayes.render.asking import label
from symbayes.render.composing import compose, parts_of
from symbayes.render.outline import Block, Formula, Heading, Paragraph, letter
from symbayes.solving import Solved
from symbayes.solving.variants import Variant
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node
from symbayes.web.request import Reply, Request


def exercise(request: Request) -> Reply:
    return questions(request.solved())


def questions(solved: Solved) -> Reply:
    """The handout, cut at each part's heading, so that the page can put a box for each answer below it."""
    (article,) = compose([solved], Options("questions")).articles
    sections: list[list[Block]] = [[]]
    for block in article.blocks:
        if isinstance(block, Heading):
            sections.append([])
        sections[-1].append(block)
    parts = [
        {"question": html.blocks([heading]), "targets": _targets(solved, part), "after": html.blocks(after)}
        for part, (heading, *after) in zip(parts_of(solved.problem), sections[1:], strict=True)
    ]
    return {
        "title": html.prose(article.title),
        "statement": html.blocks(sections[0]),
        "parts": parts,
        "varies": isinstance(solved, Variant),
    }


def _targets(solved: Solved, part: Part) -> list[Reply]:
    goals = solved.problem.goals
    asked = [(goals[k], each) for k in part.goals for each in solved.solutions[k].results]
    return [
        {"name": result.name, "label": html.prose(label(result.subject)), "proof": isinstance(goal, Prove)}
        for goal, result in [pair for pair in asked if pair[1].name in part.names] or asked
        if not isinstance(goal, Plot)
    ]


def read(request: Request) -> Reply:
    """The reading is the checker's own, so it is the one that the verdict will be about."""
    if request.working:
        from symbayes.grading.working.preview import readings

        lines = readings(request.solved(), request.answer.splitlines(), request.target or None)
        return {"lines": [_line(number, reading) for number, reading in lines]}
    verdict = _verdict(request)
    trouble = verdict.feedback if verdict.needs_a_person else None
    return {"lines": [] if verdict.missing else [_line(1, verdict.read or trouble)]}


def _line(number: int, reading: Node | str | None) -> Reply:
    """A reading is a formula, or why there is none, or None for words."""
    if isinstance(reading, Node):
        return {"number": number, "html": html.blocks([Formula(reading)])}
    return {"number": number, "trouble": reading} if reading else {"number": number}


def check(request: Request) -> Reply:
    verdict = _verdict(request)
    return {"status": verdict.status, "feedback": verdict.feedback}


def _verdict(request: Request) -> Verdict:
    if request.working:
        return grading.check_working(request.solved(), request.answer.splitlines(), request.target or None)
    return grading.check(request.solved(), request.answer, request.target or None)


def hints(request: Request) -> Reply:
    from symbayes.grading.hints import hints

    return {"hints": [_hint(each) for each in hints(request.solved(), request.target or None)]}


def _hint(hint: Prose) -> str:
    """A formula that ends it is displayed, as it is in the derivation."""
    *words, last = hint
    return html.blocks([Paragraph(tuple(words)), Formula(last)] if isinstance(last, Node) else [Paragraph(hint)])


def solution(request: Request) -> Reply:
    if request.part < 0:
        raise SymbayesError("Parts are counted from 0.")
    (article,) = compose([request.solved()], Options(part=letter(request.part))).articles
    return {"html": html.blocks(article.blocks)}
