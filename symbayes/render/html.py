"""The outline as one HTML page that needs no script, font or network: its maths is MathML."""

from collections.abc import Sequence
from html import escape

from symbayes.derivation.step import Chart, Graph
from symbayes.render import graphs
from symbayes.render.breaking import AlignedRow, aligned
from symbayes.render.charts import svg
from symbayes.render.outline import TONES, Book
from symbayes.render.pandoc import filled, mathml, slot
from symbayes.render.tables import Panel
from symbayes.render.typeset import Typesetter
from symbayes.syntax.printing import prose_text

_STYLE = """
body { max-width: 46rem; margin: 2.5rem auto; padding: 0 1rem; color: #1b1b1b; background: white;
  font: 1.1rem/1.5 "Latin Modern Roman", Cambria, Georgia, serif; overflow-wrap: anywhere }
math { font-family: "Latin Modern Math", "Cambria Math", "STIX Two Math", math }
h1, h2, h3 { line-height: 1.25; margin: 1.6em 0 .5em }
p { margin: .45em 0 }
a { color: #1F5FA8; text-decoration: none }
table { border-collapse: collapse; margin: .7em 0 .7em 1.5em; border-block: 1.5px solid }
th, td { padding: .2em .7em; text-align: center; font-weight: normal }
th:first-child, td:first-child { text-align: left }
thead { border-bottom: 1px solid }
svg { max-width: 100% }
.formula { margin: .3em 0 .3em 1.5em; padding: .25em 0; overflow: auto hidden }
.formula math { math-style: normal }
.formula mtd { math-style: normal; padding-block: .2em }
.formula mtd[columnalign=left] { text-align: -webkit-left !important }
.result { margin: 1em 0; padding: .3em 1em; border-left: 3px solid var(--ink);
  background: color-mix(in srgb, var(--ink) 6%, white) }
.result > p:first-child { color: var(--ink) }
.steps { padding-left: 2em }
.steps .steps { font-size: .92em; color: #444 }
.steps > li::marker { content: attr(data-label) " " }
.totals tbody tr:last-child { border-top: 1px solid }
article + article { margin-top: 3em }
""" + "".join(f".{tone} {{ --ink: #{ink} }}\n" for tone, ink in TONES.items())


def write(book: Book) -> str:
    title = book.title if len(book.articles) > 1 else prose_text(book.articles[0].title)
    return page(title, _STYLE, fragment(book))


def page(title: str, style: str, body: str, head: str = "") -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1">\n{head}'
        f"<title>{escape(title)}</title>\n<style>{style}</style>\n</head>\n<body>\n{body}</body>\n</html>\n"
    )


def fragment(book: Book) -> str:
    several = len(book.articles) > 1
    level = 1 + several
    html = _Html(level + 1)
    titles = [html.prose(article.title) for article in book.articles]
    parts = []
    if several:
        links = "".join(f'<li><a href="#problem-{k}">{title}</a></li>\n' for k, title in enumerate(titles, 1))
        parts.append(f"<h1>{book.title}</h1>\n<nav><ol>\n{links}</ol></nav>\n")
    for number, (title, article) in enumerate(zip(titles, book.articles, strict=True), 1):
        heading = f"<h{level}>{f'{number}. ' * several}{title}</h{level}>"
        parts.append(f'<article id="problem-{number}">\n{heading}\n{html.blocks(article.blocks)}\n</article>\n')
    return filled("".join(parts), mathml, lambda latex: f"<code>{escape(latex)}</code>")


class _Html(Typesetter):
    between_blocks = "\n"

    def __init__(self, level: int) -> None:
        self.level = level

    def words(self, text: str) -> str:
        return escape(text)

    def inline(self, latex: str) -> str:
        return slot(latex)

    def display(self, rows: Sequence[AlignedRow], room: float) -> str:
        return f'<div class="formula">{slot(aligned(rows))}</div>'

    def heading(self, text: str) -> str:
        return f"<h{self.level}>{text}</h{self.level}>"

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
