"""Reads lines into chains of relations, and learns the names that they define."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from symbayes.errors import SymbayesError
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.matrices.notation import NEXT_DEFINITION, WHERE, Notation
from symbayes.grading.working.lines import WrittenLine
from symbayes.grading.working.matrices.labels import Labels
from symbayes.grading.working.statements import LET, Chain, chains_in
from symbayes.model.problem import Prove
from symbayes.syntax.reading import Forks
from symbayes.syntax.reading.matrices import fitted
from symbayes.syntax.tree import ZERO, Logic, Name, Node, Operator, Rel, call
from symbayes.syntax.walk import mentions, names, rewrite

_LEIBNIZ = re.compile(r"\bd(\s*\\?\w{1,3}(?:\([^()]*\))?\s*(?:/|\}\s*\{)\s*)d")
_BARE_NABLA = re.compile(r"(∇|\\nabla)(\s*(?:\^\{?2\}?|²))?(?!\s*[_^²ₐ-ₜ])")
_GIVEN = re.compile(r"^([^=~∼()]*(?:\||\\mid\b)[^=~∼()]*?)(?:[~∼]|\\sim\b)")
_DENSITY = re.compile(r"^([pf]\([^=()]*\)) ?= ?(?=(?:N|𝒩|Normal) ?\(|\\mathcal)")
_SIGN = re.compile(r"\s*(?:(?P<above>[≻>⪰≽≥]|\\succ|\\ge)|[≺<⪯≼≤]|\\prec|\\le)(?:eq|q|=)?\s*0$")
_STRICT = re.compile(r"([≻>≺<]|succ|prec)\s*0$")


@dataclass(slots=True)
class Reader:
    notation: Notation
    labels: Labels
    last: Chain | None = None
    read: Node | None = None

    @classmethod
    def of(cls, key: MatrixKey) -> "Reader":
        """With `dw` and `dL` as differentials, and LHS and RHS as a claim's sides."""
        own, labels = key.notation, Labels.of(key)
        usual: dict[str, Node] = {}
        usual |= {f"d{each}": call("differential", Name(each)) for each in (*names(*labels.variables), *labels.names)}
        if isinstance(key.goal, Prove) and isinstance(claim := key.goal.claim, Rel):
            usual |= {"LHS": claim.terms[0], "RHS": claim.terms[-1]}
        for name, meaning in usual.items():
            own = own.named(Name(name), meaning, own.shapes.of(meaning))
        callable_ = frozenset({*labels.names, "p"} - {*own.scope.names})
        return cls(replace(own, scope=replace(own.scope, labels=callable_, is_working=True)), labels)

    def chains(self, line: WrittenLine, forks: Forks) -> Iterator[Chain]:
        """A line's definitions come first, whether they open it or follow `where`. Raises SymbayesError."""
        text, *asides = WHERE.split(self._spelt_out(line.text))
        if announced := LET.match(text):
            text, asides = "", [text[announced.end() :], *asides]
        pieces = [each for whole in asides for each in NEXT_DEFINITION.split(whole)]
        before = self.last
        for piece in pieces if announced else pieces[::-1]:
            yield from self._noted(self._piece(piece, forks, announced=True))
        text, sign = (text[: found.start()], found) if (found := _SIGN.search(text)) else (text, None)
        if line.continues:
            yield from self._noted(self._continued(before, text, forks))
        for piece in NEXT_DEFINITION.split(text) if text and not line.continues else ():
            yield from self._noted(self._piece(piece, forks, announced=False))
        if sign and self.last:
            yield self._signed(self.last.terms[-1], bool(sign["above"]), bool(_STRICT.search(sign[0])))

    def _noted(self, chains: Iterator[Chain]) -> Iterator[Chain]:
        for self.last in chains:
            yield self.last

    def _spelt_out(self, text: str) -> str:
        """dS/dw as ∂S/∂w, a law with what it is given, and ∇L with its variable where there is only one."""
        text = _DENSITY.sub(r"\1 ~ ", _GIVEN.sub(r"Law(\1) ~", text))
        text, variables = _LEIBNIZ.sub(r"∂\1∂", text), names(*self.labels.variables)
        return _BARE_NABLA.sub(lambda own: f"{own[0]}_{{{variables[0]}}} ", text) if len(variables) == 1 else text

    def _signed(self, term: Node, is_above: bool, is_strict: bool) -> Chain:
        """A matrix that is said to be above 0 is positive definite."""
        if not self.notation.shapes.of(term).is_matrix:
            return Chain((term, ZERO), ("<>"[is_above] + "=" * (not is_strict),))
        kind = "positive definite" if is_strict else "positive semidefinite"
        return Chain((call(kind, term if is_above else -term),))

    def _piece(self, text: str, forks: Forks, announced: bool) -> Iterator[Chain]:
        short, right = self.notation.definition(text, self.labels.variables) or (None, text)
        if short is None or (names(short)[0] in self.labels.names and not announced):
            yield from self._read(text, forks)
            return
        first, *others = self._read(right, forks)
        meaning, self.labels = self.labels.meant(first.terms[0]), self.labels.without(names(short)[0])
        self.notation = self.notation.named(short, meaning, self.notation.shapes.of(meaning))
        yield from (first, *others)

    def _continued(self, last: Chain | None, text: str, forks: Forks) -> Iterator[Chain]:
        if last is None:
            raise SymbayesError("it starts with a sign, but there is no line before it to continue.")
        first, *others = self._read(f"0 {text}", forks)
        self.read = fitted(Rel((last.terms[-1], *first.terms[1:]), first.ops), self.notation.shapes)
        yield from (Chain((*last.terms[:-1], *self.read.children()), (*last.ops, *first.ops), len(last.ops)), *others)

    def _with_f(self, part: Node) -> Node:
        """The reader takes f(w) for a density, but w may have no law."""
        is_density = isinstance(part, Operator) and part.name == "pdf" and not part.given
        return call("f", *part.children()) if is_density and not mentions(part, self.notation.model.random) else part

    def _read(self, text: str, forks: Forks) -> list[Chain]:
        parts = tuple(rewrite(each, self._with_f) for each in self.notation.read(text, forks))
        self.read = parts[0] if len(parts) == 1 else Logic("and", parts)
        return [chain for part in parts for chain in chains_in(part)]
