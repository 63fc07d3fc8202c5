"""The outline as LaTeX, on packages that every TeX has."""

import unicodedata
from collections.abc import Sequence

from symbayes.derivation.step import Chart, Graph
from symbayes.render import graphs
from symbayes.render.breaking import AlignedRow
from symbayes.render.charts import tikz
from symbayes.render.outline import Book, Heading
from symbayes.render.paged import GUTTER, PagedTypesetter
from symbayes.render.tables import Panel
from symbayes.render.typeset import LINE, LONGEST_BOX, MOST_LINES, breakable, wraps
from symbayes.render.widths import formula_width
from symbayes.syntax.printing.tex import LatexPrinter, escape
from symbayes.syntax.vocabulary import GREEK

_USUAL_LINE = 32.5  # ems in the standard classes, into which a fragment may be pasted
_ROWS = 30  # in one tabular, which cannot break across pages
_LIST = {
    "leftmargin": "2em", "labelwidth": "1.5em", "itemsep": "0pt", "parsep": "0.3ex", "partopsep": "0pt",
    "topsep": "0.5ex",
}  # fmt: skip

_PREAMBLE = r"""\documentclass[10pt,a4paper,fleqn]{article}
\usepackage[hmargin=2cm,top=1.6cm,bottom=1.9cm,footskip=0.9cm]{geometry}
\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
%(pdftex)s\else
  \usepackage{fontspec}
%(fonts)s\fi
\usepackage{%(packages)s}
\usepackage[hidelinks]{hyperref}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5ex plus 0.3ex}
\setlength{\mathindent}{1.5em}
\setcounter{tocdepth}{1}
\makeatletter
\renewcommand{\l@section}{\@dottedtocline{1}{0em}{2.3em}}
\renewcommand{\section}{\@startsection{section}{1}{0pt}{-2.5ex plus -1ex}{0.8ex}{\normalfont\large\bfseries}}
\makeatother
\allowdisplaybreaks
\relpenalty=9999 \binoppenalty=9999
\raggedright
\raggedbottom
\begin{document}
\setlength{\abovedisplayskip}{0.6ex plus 0.3ex}\setlength{\belowdisplayskip}{0.6ex plus 0.3ex}
"""
_PLACEHOLDERS = r"""  %% pdfLaTeX shows the number of a character that it lacks. LuaLaTeX and XeLaTeX print it.
  \newcommand{\fallback}[2]{\ifcsname u8:\detokenize{#1}\endcsname\else
    \DeclareUnicodeCharacter{#2}{{\tiny[#2]}\allowbreak}\fi}
%s"""
_WIDER_FONT = "  \\IfFontExistsTF{DejaVu Serif}{\\setmainfont{DejaVu Serif}[Scale=0.87]}{}\n"

_AS_MATHS = {letter: f"\\{name}" for name, letter in GREEK.items()} | {
    "Σ": r"\Sigma", "Π": r"\Pi", "−": "-", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∞": r"\infty", "∈": r"\in",
    "⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "√": r"\surd", "′": "'", "″": "''", "←": r"\leftarrow",
    **{sign: latex for sign, latex in LatexPrinter.signs.items() if not sign.isascii()},
    **{digit: f"_{unicodedata.digit(digit)}" for digit in "₀₁₂₃₄₅₆₇₈₉"},
}  # fmt: skip
_SYMBOLS = str.maketrans({character: rf"\ensuremath{{{latex}}}" for character, latex in _AS_MATHS.items()})


def write(book: Book) -> str:
    body = _body(book, LINE, book.has_contents)
    foreign = sorted(character for character in set(body) if ord(character) > 0xFF)
    declared = "".join(f"  \\fallback{{{character}}}{{{ord(character):04X}}}\n" for character in foreign)
    preamble = _PREAMBLE % {
        "packages": _packages(body),
        "pdftex": _PLACEHOLDERS % declared if foreign else "",
        "fonts": _WIDER_FONT * any(map(str.isalpha, foreign)),
    }
    return f"{preamble}\n{body}\n\\end{{document}}\n"


def fragment(book: Book) -> str:
    body = _body(book, _USUAL_LINE, has_contents=False)
    needs = rf"% Needs \usepackage[T1]{{fontenc}} and \usepackage{{{_packages(body)}}}"
    return "\n".join((needs, r"{\raggedright\allowdisplaybreaks", body, "}\n"))


def _packages(body: str) -> str:
    needed = {"booktabs": r"\toprule", "graphicx": r"\resizebox", "tikz": r"\begin{tikzpicture}"}
    return ",".join(("amsmath", "amssymb", *(package for package, sign in needed.items() if sign in body)))


def _body(book: Book, room: float, has_contents: bool) -> str:
    page, parts = _Latex(), []
    if book.byline:
        parts.append(rf"\noindent {page.prose(book.course)}\hfill {page.prose(book.date)}\par\medskip")
    if book.title:
        parts.append(rf"{{\LARGE\bfseries {page.prose(book.title, 24)}\par}}")
    parts += [r"\tableofcontents\clearpage"] * has_contents
    for each in book.articles:
        title = page.prose(each.title, 26)
        section = rf"\section[{{{title}}}]" if book.is_numbered else r"\section*"
        parts += [f"{section}{{{title}{_worth(each.points)}}}"] * bool(title)
        parts.append(page.blocks(each.blocks, room))
    # A display that starts a paragraph has an empty line above it: join it to its text, or pull it up.
    body = "\n\n".join(parts).replace("\n\n\\begin{align*}", "\n\\begin{align*}") + "\n"
    body = body.replace("\\end{align*}\n\\begin", "\\end{align*}\\par\\vspace{-1.2\\baselineskip}\n\\begin")
    return unicodedata.normalize("NFC", body).translate(_SYMBOLS)


def _worth(points: str) -> str:
    return rf"\hspace*{{\fill}}\mbox{{\normalfont\normalsize\ [{points}]}}" if points else ""


class _Latex(PagedTypesetter):
    def words(self, text: str) -> str:
        return r"\allowbreak{}".join(map(escape, breakable(text)))

    def inline(self, latex: str) -> str:
        return f"${latex}$"

    def display(self, rows: Sequence[AlignedRow], room: float) -> str:
        room -= formula_width(rows[0].left)
        fitted = (f"{left} &{right if formula_width(right) <= room else _shrunk(right, room)}" for left, right in rows)
        newline = r" \\" if len(rows) > MOST_LINES else r" \\*"
        return "\\begin{align*}\n" + f"{newline}\n".join(fitted) + "\n\\end{align*}"

    def full_size(self, latex: str) -> str:
        return rf"$\displaystyle {latex}$"

    def unbroken(self, text: str) -> str:
        return rf"\mbox{{{text}}}"

    def run_in(self, parts: Sequence[str]) -> str:
        return "\\quad\n".join(parts)

    def beside(self, words: str, formulas: Sequence[str], share: float, is_lowered: bool) -> str:
        left = rf"\parbox[t]{{{share:.3f}\linewidth}}{{\raggedright {words}\strut}}"
        stacked = r"\\[0.8ex] ".join(map(self.full_size, formulas))
        right = rf"\parbox[t]{{\dimexpr{1 - share:.3f}\linewidth-{GUTTER}em}}{{{stacked}}}"
        right = rf"\raisebox{{-0.55em}}{{{right}}}" if is_lowered else right
        return f"\\noindent{left}\\hfill\n{right}\\par\\vspace{{0.4ex}}"

    def question_line(self, heading: Heading, text: str) -> str:
        indent = rf"\hangindent=2em\makebox[2em][l]{{\bfseries {heading.label}}}" * bool(heading.label)
        question = rf"{{\bfseries {text}}}" if heading.is_answered else text
        return indent + question + _worth(heading.points)

    def heading(self, heading: Heading, text: str) -> str:
        return rf"\par\medbreak\noindent{self.question_line(heading, text)}\par" + r"\nopagebreak" * heading.is_answered

    def answered(self, heading: Heading, text: str, box: str, share: float) -> str:
        left = rf"\parbox{{\dimexpr{share}\linewidth-0.5em}}{{\raggedright {self.question_line(heading, text)}}}"
        right = rf"\parbox{{\dimexpr{1 - share:.2f}\linewidth-0.3em}}{{{box}}}"
        return f"\\par\\medbreak\\noindent{left}\\hfill\n{right}\\par\\nopagebreak"

    def paragraph(self, label: str, text: str) -> str:
        return rf"\textbf{{{label}}} {text}".rstrip() if label else text

    def box(self, content: str, tone: str) -> str:
        if len(content) > LONGEST_BOX:
            return content
        start = r"\nopagebreak\noindent{\setlength{\fboxsep}{0.5em}\fbox{\begin{minipage}{\dimexpr\linewidth-1.1em}"
        return f"{start}\\raggedright\n{content}\n\\end{{minipage}}}}}}\\par"

    def steps(self, items: Sequence[tuple[str, str]], depth: int) -> str:
        entries = "\n".join(f"\\item[{label}] {content}" for label, content in items)
        layout = "".join(rf"\setlength{{\{name}}}{{{length}}}" for name, length in _LIST.items())
        layout += r"\small" * (depth == 1)
        return f"\\begin{{list}}{{}}{{{layout}}}\n{entries}\n\\end{{list}}"

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], panel: Panel) -> str:
        kinds = ["l", *"c" * (len(header) - 1)]
        for place, wrapped in enumerate(wraps(panel)):
            if wrapped:
                kinds[place] = f"p{{{panel.widths[place]:.1f}em}}"
        lines = [" & ".join(_cell(*pair) for pair in zip(row, kinds, strict=True)) + r" \\" for row in (header, *rows)]
        top, body = lines[0], lines[1:]
        if panel.table.totals:
            body[-1] = "\\midrule\n" + body[-1]
        start = r"\nopagebreak\medskip\hspace*{1.5em}{\renewcommand{\arraystretch}{1.25}"
        start += rf"\begin{{tabular}}{{{''.join(kinds)}}}"
        end = r"\end{tabular}}\medskip"
        return "\n\n".join(
            "\n".join((start, r"\toprule", top, r"\midrule", *body[first : first + _ROWS], r"\bottomrule", end))
            for first in range(0, max(len(body), 1), _ROWS)
        )

    def chart(self, chart: Chart) -> str:
        return tikz(chart, self.prose)

    def graph(self, graph: Graph) -> str:
        return graphs.tikz(graph, self.prose)


def _cell(text: str, kind: str) -> str:
    """In braces, because a row that starts with `[` or `*` would be taken as an argument of the line break."""
    return rf"{{\raggedright {text}\par}}" if kind.startswith("p") else f"{{{text}}}" if text[:1] in "[*(" else text


def _shrunk(latex: str, room: float) -> str:
    """For what cannot be cut, such as a very long exponent."""
    return rf"\resizebox{{{room * 0.95:.1f}em}}{{!}}{{$\displaystyle {latex}$}}"
