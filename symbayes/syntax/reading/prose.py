"""Users' sentences, in which `$...$` is maths and everything else is text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from symbayes.errors import SymbayesError, TextError
from symbayes.syntax.prose import Prose
from symbayes.syntax.reading import Scope, read
from symbayes.syntax.tree import DEFAULT_SPAN, Call, Group, Indexed, Name, Node, Rel, Text

# As in Markdown, the signs hug their formula and no digit follows, so "from $5 to $10" is text.
_MATHS = re.compile(r"\\\$|(\$\$?)(?=[^\s$])((?:[^$\\]|\\.)+?)(?<=\S)\1(?!\d)", re.DOTALL)
_MARKS = re.compile(r"\\[A-Za-z]+|\\.|->|[<>]=?|[(\[{)\]},;:|=→]")
_RELATIONS = {r"\to": "→", "->": "→", "→": "→", r"\le": "<=", r"\leq": "<=", r"\ge": ">=", r"\geq": ">="}
_RELATIONS |= {sign: sign for sign in ("=", "<", ">", "<=", ">=")}
_APPLIED = re.compile(r"\s*(\\?\w+)\((.+)\)\s*", re.DOTALL)
_LOWERED = re.compile(r"\s*(\\?[A-Za-z]+)_\{([^{}]+)\}\s*")
_SUBSCRIPTED = re.compile(r"([A-Za-z]+)(?:\^\w)?_|\\bar\W*([A-Za-z])")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+")
_DOTS = ("...", "…", r"\dots", r"\ldots", r"\cdots")


def read_prose(text: str, start: int, end: int, scope: Scope) -> Prose:
    """Reads `text[start:end]`. Errors show their place in the whole text."""
    parts: list[str | Node] = []
    for found in _MATHS.finditer(text, start, end):
        parts.append(text[start : found.start()])
        try:
            parts += _maths(found[2], scope) if found[2] else ("$",)
        except SymbayesError as error:
            cause, at = (error.cause, error.position) if isinstance(error, TextError) else (str(error), 0)
            advice = "What stands between two $ is maths; for a dollar sign, type \\$."
            raise TextError(f"{cause} {advice}", text, found.start(2) + at) from None
        start = found.end()
    parts.append(text[start:end])
    if isinstance(parts[0], str) and isinstance(parts[-1], str):
        parts[0] = parts[0].lstrip()
        parts[-1] = str(parts[-1]).rstrip()
    return tuple(re.sub(r"\s+", " ", part) if isinstance(part, str) else part for part in parts if part != "")


def _maths(source: str, scope: Scope) -> Prose:
    """One formula or else several, as in `H_0: mu = 0` and `x_1, ..., x_n`."""
    try:
        return (_formula(source, scope),)
    except SymbayesError:
        cuts = [mark for mark in _outside_brackets(source) if mark[0] in (",", ";", ":")]
        if not cuts:
            raise
        with suppress(SymbayesError):
            formulas = [_formula(each, scope) for each in _between(cuts, source)]
            rest: list[Prose] = [(f"{cut[0]} ", each) for cut, each in zip(cuts, formulas[1:], strict=True)]
            return (formulas[0], *chain.from_iterable(rest))
        raise


def _formula(source: str, scope: Scope) -> Node:
    if source.strip() in _DOTS:
        return Name("...")
    if source.strip() in scope.samples:
        return Name(source.strip())
    if _THOUSANDS.fullmatch(source):
        return Text(source)
    try:
        formula = read(source, scope)
    except SymbayesError:
        with suppress(SymbayesError):
            return _notation(source, scope)
        raise
    bars = [mark for mark in _outside_brackets(source) if mark[0] == "|"]
    if isinstance(formula, Rel) and formula.ops == ("~",) and len(bars) == 1:  # `read` leaves out what is given
        typed = re.split(r"~|\\sim\b|∼", source[bars[0].end() :])[0]
        given = tuple(_formula(each, scope) for each in typed.split(","))
        return Rel((formula.terms[0], Group("()", given) if given[1:] else given[0], formula.terms[1]), ("|", "~"))
    return formula


def _notation(source: str, scope: Scope) -> Node:
    """What a sentence may show and a problem cannot say: `f(x; θ)`, `n → ∞`, `z_{α/2}`, a letter in a new role."""
    subscripted = (match[1] or match[2] for match in _SUBSCRIPTED.finditer(source))
    for samples in ({}, dict.fromkeys(subscripted, DEFAULT_SPAN)):
        with suppress(SymbayesError):
            return read(source, Scope(tuple(samples), samples, families=scope.families))
    if signs := [mark for mark in _outside_brackets(source) if mark[0] in _RELATIONS]:
        sides = (_formula(side, scope) for side in _between(signs, source))
        return Rel(tuple(sides), tuple(_RELATIONS[sign[0]] for sign in signs))
    if (lowered := _LOWERED.fullmatch(source)) and isinstance(name := read(lowered[1]), Name):
        return Indexed(name.id, _formula(lowered[2], scope))
    if (applied := _APPLIED.fullmatch(source.replace(r"\mid", "|"))) and isinstance(name := read(applied[1]), Name):
        cuts = [mark for mark in _outside_brackets(applied[2]) if mark[0] in (",", ";", "|")]
        args = [_formula(each, scope) for each in _between(cuts, applied[2])]
        for place, cut in reversed(list(enumerate(cuts))):
            if cut[0] != ",":
                args[place : place + 2] = [Rel((args[place], args[place + 1]), (cut[0],))]
        return Call(name.id, tuple(args))
    raise SymbayesError("it is no formula.")


def _between(marks: Sequence[re.Match[str]], source: str) -> list[str]:
    starts, ends = (0, *(mark.end() for mark in marks)), (*(mark.start() for mark in marks), None)
    return [source[start:end] for start, end in zip(starts, ends, strict=True)]


def _outside_brackets(source: str) -> Iterator[re.Match[str]]:
    depth = 0
    for mark in _MARKS.finditer(source.replace(r"\mid", "   |")):
        depth += (mark[0][-1] in "([{") - (mark[0][-1] in ")]}")
        if not depth:
            yield mark
