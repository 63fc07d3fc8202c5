"""LaTeX formulas translated by pandoc, many in one run, for the PDF."""

import importlib
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from types import ModuleType

from symbayes.errors import SymbayesError

_NO_EXTRA = (
    'PDF needs the extra "pdf". In your clone of symbayes, run: pip install ".[pdf]"\n'
    "HTML, LaTeX (.tex), Markdown (.md) and JSON work without it."
)
# Control characters never reach a document from users' text.
_SLOT, _SEPARATOR = "\x01", "\x02"
_TO_MEND = re.compile(
    r"""(?P<words>upright\("(?:[^"\\]|\\.)*")  # users' text too
    | delim:\ "(?:[^"\\]|\\.)*"
    | (?P<operator>"[^"]*")
    | (?P<large>\b(?:sum|product|(?:union|sect|inter)\.big)(?=_))
    | (?P<bar>\\\|)
    | \#h\(2em\)\ +(?P<sign>[-+])  # at the start of a continued line""",
    re.VERBOSE,
)


def optional(module: str) -> ModuleType:
    """Imports a module of the extra `pdf`."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SymbayesError(_NO_EXTRA) from None


def program() -> Path:
    """The pandoc that came with the extra `pdf`. pypandoc itself would pick the newest one on the machine."""
    folder = Path(str(files(optional("pypandoc")))) / "files"
    path = folder / ("pandoc.exe" if os.name == "nt" else "pandoc")
    if not path.is_file():  # the distribution pypandoc has the same module, and no program
        raise SymbayesError(_NO_EXTRA)
    return path


def typst_maths(formulas: Iterable[str]) -> dict[str, str]:
    """Each LaTeX formula in Typst's notation, without the dollar signs. One that pandoc cannot read is left out."""
    found = _translate(formulas)
    return {
        formula: _TO_MEND.sub(_mended, text[1:-1].strip()) for formula, text in found.items() if text.startswith("$")
    }


def _mended(found: re.Match[str]) -> str:
    """Gives back the spacing that is lost between LaTeX and Typst."""
    match found.lastgroup:
        case "words":  # Typst puts spaces round words itself
            inside = found[0].removeprefix('upright("')[:-1]
            return f'upright("{inside.strip()}"' if inside.strip()[1:] else found[0]
        case "operator":
            return f"op({found[0]}, limits: #{str(found[0][1:].startswith('arg')).lower()})"
        case "large":
            return f"small({found[0]})"
        case "bar":
            return f'class("normal", {found[0]})'
        case "sign":
            return f"{found[0]} med"
    return found[0]


def slot(formula: str) -> str:
    """Keeps the place of a formula in a document until all of them are translated together."""
    return f"{_SLOT}{formula}{_SLOT}"


def filled(document: str, translate: Callable[[list[str]], dict[str, str]], verbatim: Callable[[str], str]) -> str:
    """The document with each slot translated, or else shown as its LaTeX."""
    parts = document.split(_SLOT)
    translated = translate(parts[1::2])
    parts[1::2] = [translated.get(formula) or verbatim(formula) for formula in parts[1::2]]
    return "".join(parts)


def _translate(formulas: Iterable[str]) -> dict[str, str]:
    distinct = [formula for formula in dict.fromkeys(formulas) if _SEPARATOR not in formula]
    if not distinct:
        return {}
    blocks = []
    for formula in distinct:
        blocks.append({"t": "Plain", "c": [{"t": "Math", "c": [{"t": "DisplayMath"}, formula]}]})
        blocks.append({"t": "RawBlock", "c": ["typst", _SEPARATOR]})
    document = json.dumps({"pandoc-api-version": [1, 23], "meta": {}, "blocks": blocks})
    command = [str(program()), "--from=json", "--to=typst", "--wrap=none"]
    run = subprocess.run(command, input=document, capture_output=True, encoding="utf-8", check=False)
    if run.returncode:
        raise SymbayesError(f"pandoc could not typeset the formulas: {run.stderr.strip()}")
    return dict(zip(distinct, map(str.strip, run.stdout.split(_SEPARATOR)[:-1]), strict=True))
