"""The outline as a PDF, set by Typst: no TeX is needed."""

import re
from collections.abc import Sequence
from importlib.resources import files

from symbayes.derivation.step import Chart, Graph
from symbayes.errors import SymbayesError
from symbayes.render import graphs
from symbayes.render.breaking import AlignedRow, aligned
from symbayes.render.charts import svg
from symbayes.render.outline import TONES, Book, Heading
from symbayes.render.paged import PagedTypesetter
from symbayes.render.pandoc import filled, optional, slot, typst_maths
from symbayes.render.tables import Panel
from symbayes.render.typeset import LONGEST_BOX, MOST_LINES, breakable, wraps
from symbayes.render.widths import formula_width
from symbayes.syntax.printing import prose_text
from symbayes.syntax.printing.tex import is_tall


def write(book: Book) -> bytes:
    typst = optional("typst")
    try:
        return typst.compile(source(book).encode())
    except RuntimeError as error:
        raise SymbayesError(f"Typst could not set the PDF ({error}). Try another format, such as .tex.") from error


def source(book: Book) -> str:
    page = _Typst()
    parts = [files(__package__).joinpath("style.typ").read_text(encoding="utf-8")]
    parts.append(f"#set document(title: {_string(prose_text(book.title or book.articles[0].title))})")
    if book.title:
        head = ", ".join(f"[{page.prose(each, 24)}]" for each in (book.title, book.course, book.date))
        parts.append(f"#show: book.with({head}, {_truth(book.is_numbered)}, {_truth(book.has_contents)})")
    for article in book.articles:
        if article.title:
            title = page.prose(article.title, 17 if book.has_contents else 30)  # the contents are in two columns
            parts.append(f"#problem({_string(article.points)})[{title}]")
        parts.append(page.blocks(article.blocks))
    return filled("\n\n".join(parts), typst_maths, _string)


def _spaced(latex: str) -> str:
    """Typst leaves no gap between a case and its condition."""
    return latex.replace(r", & \text{", r", & \quad\text{")


def _truth(value: bool) -> str:
    return "true" if value else "false"


def _string(text: str) -> str:
    return '"' + "".join(f"\\u{{{ord(each):x}}}" if each in '"\\' or each < " " else each for each in text) + '"'


class _Typst(PagedTypesetter):
    def words(self, text: str) -> str:
        text = re.sub(r"(?<=\w)'", "\N{RIGHT SINGLE QUOTATION MARK}", text)  # as LaTeX sets it
        return "#" + _string("\N{ZERO WIDTH SPACE}".join(breakable(text))) + ";"

    def inline(self, latex: str) -> str:
        formula = f"${slot(_spaced(latex))}$"
        return f"#tall({formula});" if is_tall(latex) else formula

    def display(self, rows: Sequence[AlignedRow], room: float) -> str:
        width = formula_width(rows[0].left) + max(formula_width(row.right) for row in rows)
        style = "fitted" if width > 0.9 * room else "formula"
        return f"#{style}({_truth(len(rows) > MOST_LINES)}, $ {slot(_spaced(aligned(rows)))} $)"

    def full_size(self, latex: str) -> str:
        return f"#full-size($ {slot(_spaced(latex))} $);"

    def unbroken(self, text: str) -> str:
        return f"#box[{text}];"

    def run_in(self, parts: Sequence[str]) -> str:
        return "#h(0.9em, weak: true);#sym.zws;".join(parts)

    def beside(self, words: str, formulas: Sequence[str], share: float, is_lowered: bool) -> str:
        column = ", ".join(f"$ {slot(_spaced(each))} $" for each in formulas)
        return f"#beside({share:.1%}, {_truth(is_lowered)}, [{words}], {column})"

    def heading(self, heading: Heading, text: str) -> str:
        return f"#part({_string(heading.label)}, {_string(heading.points)}, {_truth(heading.is_answered)})[{text}]"

    def answered(self, heading: Heading, text: str, box: str, share: float) -> str:
        return f"#answered({share:.1%}, [{self.heading(heading, text)}], [{box}])"

    def leading(self, paragraph: str) -> str:
        return f"#block(sticky: true)[{paragraph}]"

    def paragraph(self, label: str, text: str) -> str:
        return f"#strong[{label}]~{text}" if label and text else f"#strong[{label}]" if label else text

    def box(self, content: str, tone: str) -> str:
        return f'#result(rgb("{TONES[tone]}"), {_truth(len(content) > LONGEST_BOX)})[{content}]'

    def steps(self, items: Sequence[tuple[str, str]], depth: int) -> str:
        entries = "".join(f"({_string(label)}, [{content}]),\n" for label, content in items)
        return f"#steps({depth},\n{entries})"

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], panel: Panel) -> str:
        pairs = zip(panel.widths, wraps(panel), strict=True)
        columns = "".join(f"{width + 1.2:.1f}em, " if wrapped else "auto, " for width, wrapped in pairs)
        lines = "".join(f"({''.join(f'[{cell}], ' for cell in row)}),\n" for row in (header, *rows))
        return f"#ruled(({columns}), {_truth(panel.table.totals)},\n{lines})"

    def chart(self, chart: Chart) -> str:
        return f'#image(bytes({_string(svg(chart))}), format: "svg", width: 85%)'

    def graph(self, graph: Graph) -> str:
        return f'#image(bytes({_string(graphs.svg(graph))}), format: "svg", width: {graphs.Layout(graph).shown:.0f}pt)'
