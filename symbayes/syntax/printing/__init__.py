"""Printing the tree: as the input language, as LaTeX, and as Unicode for a terminal."""

from symbayes.syntax.printing.chains import chained
from symbayes.syntax.printing.input_language import PlainPrinter
from symbayes.syntax.printing.tex import PRINTERS
from symbayes.syntax.printing.text import UnicodePrinter
from symbayes.syntax.printing.typeset import Style
from symbayes.syntax.prose import Prose

__all__ = ["chained", "latex", "plain", "prose_text", "unicode"]

plain = PlainPrinter().text
latex = PRINTERS[Style.DISPLAY].text
unicode = UnicodePrinter().text


def prose_text(prose: Prose) -> str:
    return "".join(part if isinstance(part, str) else unicode(part) for part in prose)
