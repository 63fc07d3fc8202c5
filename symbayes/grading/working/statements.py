"""Reads lines into chains of relations. It remembers the chain that the next line may continue."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from symbayes.errors import SymbayesError
from symbayes.grading.answers.key import Key
from symbayes.grading.working.glossary import Glossary
from symbayes.grading.working.labels import is_labelled
from symbayes.grading.working.lines import WrittenLine
from symbayes.syntax.tree import CONST, ZERO, Add, Derivative, Logic, Mul, Name, Node, Reduction, Rel
from symbayes.syntax.walk import mentions, names, substitute, walk

LET = re.compile(r"(?i:let|define|write|put|where) ")
_WHERE = re.compile(r"(?<=.),? (?:where|with) ")
_AND = re.compile(r",? and (?![^()]*\))")
_NEXT_DEFINITION = re.compile(r"(?:,? and |, )(?=[^ =]{1,12} ?=)(?![^()]*\))")
_SETS = re.compile(r"(?!.*(?:\bPr?\b|[\[<>≤≥]))(?=.*(?:[∪∩]|\\c[ua]p))[^=]+(?:=[^=]+)+")


@dataclass(frozen=True, slots=True)
class Chain:
    """`a = b ≤ c`, of which the links from `start` on are new. A formula that stands alone has none."""

    terms: tuple[Node, ...]
    ops: tuple[str, ...] = ()
    start: int = 0

    @property
    def links(self) -> list[Rel]:
        return list(Rel(self.terms, self.ops).links())[self.start :]


@dataclass(frozen=True, slots=True)
class Assertion:
    read: Node
    chains: tuple[Chain, ...]
    conditions: tuple[Node, ...]


class Reader:
    def __init__(self, key: Key) -> None:
        self.glossary = Glossary(key)
        self.last: Chain | None = None
        self.range: tuple[Node, ...] = ()

    def statement(self, line: WrittenLine) -> Assertion | None:
        """None for a line that only names something. Raises SymbayesError."""
        text, *asides = _WHERE.split(line.text)
        if announced := LET.match(text):
            text, asides = "", [text[announced.end() :], *asides]
        asides = [each for whole in asides for each in _NEXT_DEFINITION.split(whole)]
        left = [each for each in asides if not self._only_defines(each, True, not text)]
        if text and not self._only_defines(text, False, True):
            left.insert(0, text)
        if not left:
            return None
        text = ", ".join(left)
        if _SETS.fullmatch(text):
            text = " = ".join(f"indicator({side})" for side in text.split("="))
        if line.continues and self.last is None:
            raise SymbayesError("it starts with a sign, but there is no line before it to continue.")
        parts = self.glossary.read("0 " * line.continues + _AND.sub(", ", text))
        ranges = tuple(part for part in parts[1:] if self._is_range(part))
        parts = (parts[0], *(part for part in parts[1:] if part not in ranges))
        chains = [chain for part in parts for chain in chains_in(part)]
        if line.continues and (last := self.last):
            chains[0] = Chain((*last.terms, *chains[0].terms[1:]), (*last.ops, *chains[0].ops), len(last.ops))
            parts = (_starting_with(parts[0], last.terms[-1]), *parts[1:])
        self.last = chains[-1]
        self._follow(chains[0])
        conditions = (*ranges, *(self.glossary.read(line.condition) if line.condition else ()))
        if self.glossary.letters:  # a range holds for the rest of its chain
            conditions = self.range = conditions or self.range * line.continues
        return Assertion(parts[0] if len(parts) == 1 else Logic("and", parts), tuple(chains), conditions)

    def _follow(self, chain: Chain) -> None:
        label, formula, glossary = chain.terms[0], chain.terms[-1], self.glossary
        if not (is_labelled(label, glossary.problem) and chain.ops):
            return
        if any(isinstance(each, Derivative) for each in walk(label)):
            glossary.shorthand.allow(chain.terms[1])
        elif mentions(formula, glossary.unknowns) and {*chain.ops} <= {"=", "∝"}:
            glossary.shorthand.follow(label, substitute(formula, {CONST: ZERO}), "∝" not in chain.ops)

    def _is_range(self, part: Node) -> bool:
        """After a comma, `θ < x̄` says where the rest of the line holds."""
        if not isinstance(part, Rel) or not {*part.ops} <= {"<", "<=", ">", ">="}:
            return False
        ranged = (*self.glossary.unknowns, *self.glossary.letters)
        return any(isinstance(term, Name) and term.id in ranged for term in part.terms)

    def _only_defines(self, text: str, is_announced: bool, may_be_continued: bool) -> bool:
        meaning = self.glossary.learn(text, is_announced)
        if meaning is None or isinstance(meaning, Rel):
            return False
        if may_be_continued:
            self.last = Chain((meaning,))
        return True


def has_stray_index(statement: Node) -> bool:
    """As in `Σ log λ − λxᵢ`, where the sum ends at the minus sign but may have been meant to go on."""
    runs = (part.children() for part in walk(statement) if isinstance(part, Add | Mul))
    for first, second in (pair for run in runs for pair in combinations(run, 2)):
        indices = {part.span.index for part in walk(first) if isinstance(part, Reduction)}
        if indices.intersection(names(second), names(statement)):
            return True
    return False


def _starting_with(part: Node, first: Node) -> Node:
    if isinstance(part, Logic):
        return Logic(part.op, (_starting_with(part.args[0], first), *part.args[1:]))
    return Rel((first, *part.terms[1:]), part.ops) if isinstance(part, Rel) else part


def chains_in(part: Node) -> Iterator[Chain]:
    if isinstance(part, Logic) and part.op in ("implies", "iff", "and"):
        yield from (chain for each in part.args for chain in chains_in(each))
    else:
        yield Chain(part.terms, part.ops) if isinstance(part, Rel) else Chain((part,))
