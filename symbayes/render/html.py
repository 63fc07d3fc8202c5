"""The outline as one HTML page that needs no script, font or network: its maths is MathML."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from symbayes.derivation.step import Chart, Graph
from symbayes.render import graphs
from symbayes.render.charts import svg
from symbayes.render.outline import Block, Book, Formula, Heading, Paragraph, Steps, formulas_at
from symbayes.render.tables import Panel
from symbayes.render.typeset import LINE, Typesetter
from symbayes.syntax.printing import prose_text, unicode
from symbayes.syntax.printing.mathml import mathml, mathml_links
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Node

_SHORT = 28  # characters of a formula in text that stays on one line


def write(book: Book) -> str:
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    return page(prose_text(book.title or book.articles[0].title) or "Solution", style, fragment(book))


def page(title: str, style: str, body: str, head: str = "") -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1">\n{head}'
        f"<title>{escape(title)}</title>\n<style>{style}</style>\n</head>\n<body>\n{body}</body>\n</html>\n"
    )


def fragment(book: Book) -> str:
    level = 1 + bool(book.title)
    html = _Html(level + 1)
    titles = [html.prose(article.title) for article in book.articles]
    parts = []
    if book.title:
        byline = f'<p class="byline">{html.prose(book.byline)}</p>' * bool(book.byline)
        parts.append(f"<header>{byline}<h1>{html.prose(book.title)}</h1></header>\n")
    if book.has_contents:
        links = "".join(f'<li><a href="#problem-{k}">{title}</a></li>\n' for k, title in enumerate(titles, 1))
        parts.append(f"<nav><ol>\n{links}</ol></nav>\n")
    for number, (title, article) in enumerate(zip(titles, book.articles, strict=True), 1):
        content = f"<span>{f'{number}. ' * book.is_numbered}{title}</span>{_worth(article.points)}"
        heading = f'<h{level} class="problem">{content}</h{level}>\n' * bool(title)
        parts.append(f'<article id="problem-{number}">\n{heading}{html.blocks(article.blocks)}\n</article>\n')
    return "".join(parts)


def blocks(some: Sequence[Block]) -> str:
    """Part of an article, for a page that puts things of its own between the parts."""
    return _Html(2).blocks(some)


def prose(words: Prose) -> str:
    return _Html(2).prose(words)


def _worth(points: str) -> str:
    return f'<span class="points">[{points}]</span>' if points else ""


class _Html(Typesetter):
    """A browser breaks no line within a formula, so each is given in pieces."""

    between_blocks = "\n"

    def __init__(self, level: int) -> None:
        self.level = level

    def words(self, text: str) -> str:
        return escape(text)

    def in_text(self, node: Node, room: float) -> str:
        if len(unicode(node)) <= _SHORT:
            return mathml(node)
        return "".join(piece for link in mathml_links(node, is_displayed=False) for piece in link)

    def formula(self, formula: Formula, room: float) -> str:
        links = ["".join(link) for link in mathml_links(formula.node, is_continued=formula.continued)]
        spans = [f"<span>{link}</span>" for link in links]
        if formula.where:
            spans[-1] = f"<span>{links[-1]},</span>"
            spans.append(f'<span class="where">{", ".join(map(mathml, formula.where))}</span>')
        return f'<div class="formula">{"".join(spans)}</div>'

    def source(self, latex: str, room: float) -> str:
        return ""  # it is only known as LaTeX, and the statement gives the same likelihood

    def blocks(self, blocks: Sequence[Block], room: float = LINE) -> str:
        """Words and the formulas that they lead into make a row, and sit side by side if they fit."""
        parts, place = [], 0
        while place < len(blocks):
            block, place = blocks[place], place + 1
            formulas = formulas_at(blocks[place:])
            if isinstance(block, Paragraph) and formulas:
                column = "".join(self.block(each, room) for each in formulas)
                kind = "row" if prose_text(block.text).endswith(".") else "row sentence"
                parts.append(f'<div class="{kind}">{self.block(block, room)}<div>{column}</div></div>')
                place += len(formulas)
            elif isinstance(block, Steps):
                summary = "Details" if block.depth else "Working"
                start = "<details>" if block.depth else '<details open="">'
                parts.append(f"{start}<summary>{summary}</summary>\n{self.block(block, room)}</details>")
            else:
                parts.append(self.block(block, room))
        return "\n".join(parts)

    def in_box(self, blocks: Sequence[Block], room: float) -> str:
        return "\n".join(self.block(block, room) for block in blocks)

    def heading(self, heading: Heading, text: str) -> str:
        tag = f"h{self.level}" if heading.is_answered else "p"
        label = f'<strong class="label">{heading.label}</strong> ' * bool(heading.label)
        return f'<{tag} class="part">{label}<span>{text}</span>{_worth(heading.points)}</{tag}>'

    def paragraph(self, label: str, text: str) -> str:
        return f"<p><strong>{label}</strong> {text}</p>" if label else f"<p>{text}</p>"

    def box(self, content: str, tone: str) -> str:
        return f'<div class="result {tone}">\n{content}\n</div>'

    def steps(self, items: Sequence[tuple[str, str]], depth: int) -> str:
        entries = "".join(f'<li data-label="{label}">{content}</li>\n' for label, content in items)
        return f'<ol class="steps">\n{entries}</ol>'

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], panel: Panel) -> str:
        head = "".join(f"<th>{cell}</th>" for cell in header)
        body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
        kind = ' class="totals"' * panel.table.totals
        return f"<table{kind}>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>"

    def chart(self, chart: Chart) -> str:
        return f"<div>{svg(chart)}</div>"

    def graph(self, graph: Graph) -> str:
        return f"<div>{graphs.svg(graph)}</div>"
