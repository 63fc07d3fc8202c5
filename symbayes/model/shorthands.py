"""Names that nothing declares and that look short for a formula in the problem's other names: `np`, `notA`, `EX`."""

import re
from functools import cached_property

from symbayes.model.families.law import TYPED
from symbayes.model.statements.mentions import Mentions
from symbayes.syntax.reading.drafts import bases
from symbayes.syntax.reading.resolving import abbreviated
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.usage import is_symbol
from symbayes.syntax.reading.words import spelt_with
from symbayes.syntax.tree import Call, Operator

_PREFIXES = ("E", "Var", "ln", "log", "exp", "sqrt", "sum")  # as in `EX` and `lnx`
_SCALED = re.compile(r"(?!mu|nu)[a-z]{1,2}([A-Z])")
_COMPLEMENT = re.compile(r"[Nn]ot?_?([A-Z]\w*)|([A-Z]\d?)(?:c|bar)")
_DECORATED = re.compile(r"([^_]+)(bar|_mean|_max|_min|_[A-Za-z]|[1-9])")
_OF_A_VARIABLE = {"I": "1({})", "mu": "E[{}]", "sigma": "SD({})"}
_OF_A_SAMPLE = {"bar": "mean({})", "_mean": "mean({})", "_max": "max({})", "_min": "min({})"}


class Shorthands:
    def __init__(self, mentions: Mentions, scope: Scope) -> None:
        self.mentions, self.scope = mentions, scope

    @cached_property
    def sizes(self) -> set[str]:
        return bases(*(span.high for span in self.scope.samples.values()))

    def meant_by(self, name: str) -> str | None:
        """What a name that nothing declares seems to be short for, in terms of the problem's other names."""
        mentions, scope = self.mentions, self.scope
        if name in mentions.declared or name in self.sizes:
            return None
        if abbreviated(name, scope.samples, scope.names) or self.loads:
            return None
        if name in mentions.events:
            found = _COMPLEMENT.fullmatch(name)
            if found and (event := found[1] or found[2]) in mentions.events:
                return f"not {event}"
            return " and ".join(spelt_with(name, self.pieces - {name})).replace("and U and", "or")
        abbreviation = name not in mentions.parameters and self.as_abbreviation(name)
        return abbreviation or (None if is_symbol(name) else self.as_product(name))

    def as_abbreviation(self, name: str) -> str | None:
        """`I_A` beside an event A, `mu_X` and `X1` beside a variable X, `x_max` beside a sample, or `sigma2`."""
        found = _DECORATED.fullmatch(name)
        stem, mark = found.groups() if found else (name, "")
        if mark[1:] in (self.mentions.events if stem == "I" else self.random) and stem in _OF_A_VARIABLE:
            return _OF_A_VARIABLE[stem].format(mark[1:])
        if mark == "2" and stem in self.scope.squares:
            return f"{stem}^2"
        if mark.isdigit():
            is_single = stem.isupper() and stem in self.mentions.with_law
            return f"{stem}[{mark}], of a sample {stem}[i] ~ ..." if is_single else None
        sample = next((each for each in (stem, stem.swapcase()) if each in self.scope.samples), None)
        if mark and (sample or (f"{stem}1" in self.mentions.with_law and mark == "bar")):
            return _OF_A_SAMPLE.get(mark, f"{{}}[{mark[1:]}]").format(sample or stem)
        return None

    def as_product(self, name: str) -> str | None:
        """`np` beside n and p, `aX` beside X, or `EX`."""
        for prefix in filter(name.startswith, _PREFIXES):
            if factors := spelt_with(name.removeprefix(prefix), self.pieces):
                return f"{prefix}({'*'.join(factors)})"
        scaled = _SCALED.fullmatch(name)
        if scaled and scaled[1] in self.random and name not in self.mentions.parameters:
            return "*".join(name)
        if len(name) == 2 and name in self.in_densities and name[1].upper() in map(str.upper, self.mentions.with_law):
            return "*".join(name)
        return "*".join(spelt_with(name, self.pieces))

    @cached_property
    def loads(self) -> bool:
        """A file declares names that the text does not."""
        return any(each.kind == "load" for each in self.mentions.statements)

    @cached_property
    def in_densities(self) -> set[str]:
        families = (law[-1] for law in self.mentions.laws)
        return bases(*(each for each in families if isinstance(each, Call) and each.name in TYPED))

    @cached_property
    def pieces(self) -> set[str]:
        letters = set(filter(is_symbol, (*self.scope.names, *self.scope.samples, *self.random)))
        means = (f"{name}bar" for name in self.scope.samples)
        return {*letters, *self.sizes, *means, "U" if self.mentions.events else "e"}

    @cached_property
    def random(self) -> set[str]:
        """The capitals that are random variables, or that follow a small letter inside a moment, as in E[aX]."""
        parts = (part for each in self.mentions.statements for part in each.parts)
        averaged = bases(
            *(arg for part in parts if isinstance(part, Operator) and part.name != "P" for arg in part.args)
        )
        scaled = {name[1] for name in averaged - self.mentions.own if len(name) == 2 and name[0].islower()}
        return {name for name in (*self.mentions.variables, *averaged, *scaled) if name[0].isupper()}
