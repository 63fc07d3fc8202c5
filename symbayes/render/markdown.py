"""The outline as Markdown with `$` maths, as GitHub, pandoc and Jupyter read it."""

import re
from base64 import b64encode
from collections.abc import Sequence
from textwrap import indent

from symbayes.derivation.step import Chart, Graph
from symbayes.render import graphs
from symbayes.render.breaking import AlignedRow, aligned
from symbayes.render.charts import description, svg
from symbayes.render.outline import Book, Heading
from symbayes.render.tables import Panel
from symbayes.render.typeset import LatexTypesetter

_MARKUP = re.compile(r"[\\`*_\[\]#|~^{}@]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]|(?<=-)-")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "<span>&#36;</span>"})


def write(book: Book) -> str:
    level = 1 + bool(book.title)
    page = _Markdown(level + 1)
    parts = [f"# {page.prose(book.title)}" * bool(book.title), page.prose(book.byline)]
    titles = [page.prose(article.title) for article in book.articles]
    if book.has_contents:
        parts.append("\n".join(f"{k}. [{title}](#problem-{k})" for k, title in enumerate(titles, 1)))
    for number, (title, article) in enumerate(zip(titles, book.articles, strict=True), 1):
        heading = f"{'#' * level} {f'{number}. ' * book.is_numbered}{title}{_worth(article.points)}"
        parts += (
            f'<a id="problem-{number}"></a>' * book.has_contents,
            heading * bool(title),
            page.blocks(article.blocks),
        )
    return "\n\n".join(filter(None, parts)) + "\n"


def _worth(points: str) -> str:
    return rf" \[{points}\]" if points else ""


class _Markdown(LatexTypesetter):
    def __init__(self, level: int) -> None:
        self.level = level

    def words(self, text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)

    def inline(self, latex: str) -> str:
        return f"${_inert(latex)}$"

    def display(self, rows: Sequence[AlignedRow], room: float) -> str:
        return f"$${_inert(aligned(rows))}$$"

    def heading(self, heading: Heading, text: str) -> str:
        label = f"{heading.label} " * bool(heading.label)
        start = f"{'#' * self.level} {label}" if heading.is_answered else f"**{heading.label}** " * bool(label)
        return start + text + _worth(heading.points)

    def paragraph(self, label: str, text: str) -> str:
        return f"**{label}** {text}".rstrip() if label else text

    def box(self, content: str, tone: str) -> str:
        return "\n".join(f"> {line}".rstrip() for line in content.split("\n"))

    def steps(self, items: Sequence[tuple[str, str]], depth: int) -> str:
        labelled = (("-" if depth else label, content) for label, content in items)
        return "\n\n".join(f"{label} {indent(text, ' ' * (len(label) + 1)).lstrip()}" for label, text in labelled)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], panel: Panel) -> str:
        rule = [":--", *[":-:"] * (len(header) - 1)]
        cells = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in (header, rule, *rows))
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)

    def chart(self, chart: Chart) -> str:
        return self.image(description(chart), svg(chart))

    def graph(self, graph: Graph) -> str:
        return self.image(graphs.description(graph), graphs.svg(graph))

    def image(self, caption: str, drawing: str) -> str:
        return f"![{self.words(caption)}](data:image/svg+xml;base64,{b64encode(drawing.encode()).decode()})"


def _inert(latex: str) -> str:
    """A quoted value such as `<b>` must not become a tag in a reader that knows no maths."""
    return re.sub(r"<(?=\S)", r"}{\\lt}\\text{", latex).strip()
