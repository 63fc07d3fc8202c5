"""LaTeX formulas translated by pandoc, many in one run, so that one printer serves every format."""

import importlib
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Literal

from symbayes.errors import SymbayesError

_NO_EXTRA = (
    'PDF and HTML need the extra "pdf". In your clone of symbayes, run: pip install ".[pdf]"\n'
    "LaTeX (.tex), Markdown (.md) and JSON work without it."
)
# Control characters never reach a document from users' text.
_SLOT, _SEPARATOR = "\x01", "\x02"
_TO_MEND = re.compile(
    r"""(?:upright\(|delim:\ )"(?:[^"\\]|\\.)*"  # users' text, which is left alone
    | (?P<operator>"[^"]*")
    | (?P<bar>\\\|)
    | \#h\(2em\)\ +(?P<sign>[-+])  # at the start of a continued line""",
    re.VERBOSE,
)
_THIN = '<mspace width="0.167em"></mspace>'
_MATHML_CORE = (
    (r"(</m(?:i|n|sub|sup)><mrow>)(?=<mi[^>]*>\w+</mi><mo>&#8289;)", rf"\1{_THIN}"),
    ("(<mo>&#8289;</mo>)(?=</mrow>(?!(?:<mrow>)?<mo ))", rf"\1{_THIN}"),
    (
        '<mover>(<mi>\\w</mi>)<mo accent="true">\u0302',
        '<mover accent="true">\\1<mo stretchy="false" style="padding-bottom:.04em">\u02c6',
    ),
    (
        '<mover>(<mi>\\w</mi>)<mo accent="true">\u203e',
        '<mover accent="true">\\1<mo stretchy="false" style="padding-bottom:.1em">\u00af',
    ),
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


def mathml(formulas: Iterable[str]) -> dict[str, str]:
    """Each LaTeX formula's inline `<math>` element. One that pandoc cannot read is left out."""
    found = (
        (formula, re.search("<semantics>(.*?)<annotation", text, re.DOTALL))
        for formula, text in _translate(formulas, "html").items()
    )
    return {formula: f"<math>{_for_browsers(body[1])}</math>" for formula, body in found if body}


def _for_browsers(markup: str) -> str:
    """Browsers know only MathML Core, which neither spaces `ln` nor tucks a hat down onto its letter."""
    for pattern, replacement in _MATHML_CORE:
        markup = re.sub(pattern, replacement, markup)
    return markup


def typst_maths(formulas: Iterable[str]) -> dict[str, str]:
    """Each LaTeX formula in Typst's notation, without the dollar signs. One that pandoc cannot read is left out."""
    found = _translate(formulas, "typst")
    return {
        formula: _TO_MEND.sub(_mended, text[1:-1].strip()) for formula, text in found.items() if text.startswith("$")
    }


def _mended(found: re.Match[str]) -> str:
    """Gives back the spacing that is lost between LaTeX and Typst."""
    match found.lastgroup:
        case "operator":
            return f"op({found[0]}, limits: #{str(found[0][1:].startswith('arg')).lower()})"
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


def _translate(formulas: Iterable[str], target: Literal["html", "typst"]) -> dict[str, str]:
    distinct = [formula for formula in dict.fromkeys(formulas) if _SEPARATOR not in formula]
    if not distinct:
        return {}
    blocks = []
    for formula in distinct:
        blocks.append({"t": "Plain", "c": [{"t": "Math", "c": [{"t": "DisplayMath"}, formula]}]})
        blocks.append({"t": "RawBlock", "c": [target, _SEPARATOR]})
    document = json.dumps({"pandoc-api-version": [1, 23], "meta": {}, "blocks": blocks})
    command = [str(program()), "--from=json", f"--to={target}", "--mathml", "--wrap=none"]
    run = subprocess.run(command, input=document, capture_output=True, encoding="utf-8", check=False)
    if run.returncode:
        raise SymbayesError(f"pandoc could not typeset the formulas: {run.stderr.strip()}")
    return dict(zip(distinct, map(str.strip, run.stdout.split(_SEPARATOR)[:-1]), strict=True))
