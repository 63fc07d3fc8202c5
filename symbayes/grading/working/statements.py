"""Reads lines into chains of relations. It remembers the chain that the next line may continue, and new names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from symbayes.errors import SymbayesError, TextError
from symbayes.grading.working.lines import Line
from symbayes.language.problem import Problem
from symbayes.notation.reading import read, read_list
from symbayes.notation.tree import Alias, Logic, Name, Node, Rel
from symbayes.notation.walk import mentions, names, substitute

LABELS = frozenset({"L", "l", "ell", "p", "f", "g"})

_DEFINITION = re.compile(r"(?P<let>(?i:let|define|write|put|where) )?(?P<name>[^ =:]{1,12}) ?(?::=|=|≡)(?P<meaning>.+)")
_WHERE = re.compile(r"(?<=.),? (?:where|with) ")
_AND = re.compile(r",? and (?![^()]*\))")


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
class Statement:
    read: Node
    chains: tuple[Chain, ...]
    conditions: tuple[Node, ...]


class Reader:
    def __init__(self, problem: Problem) -> None:
        model = problem.model
        new = [f"{name}_new" for name in (model.observed if model and model.priors else ())]
        labels = LABELS if model else frozenset()
        self.scope = replace(problem.scope, names=(*problem.order, *new), labels=labels, closed=True)
        self.unknowns = model.unknown_names if model else ()
        self.definitions: dict[Node, Node] = {}
        self.last: Chain | None = None

    def statement(self, line: Line) -> Statement | None:
        """None for a line that only names something. Raises SymbayesError."""
        text, *asides = _WHERE.split(line.text)
        for aside in (each for whole in asides for each in _AND.split(whole)):
            if not self._defines(f"let {aside}"):
                text += f", {aside}"
        if self._defines(text):
            return None
        if line.continues and self.last is None:
            raise SymbayesError("it starts with a sign, but there is no line before it to continue.")
        parts = self._read("0 " * line.continues + _AND.sub(", ", text))
        ranges = tuple(part for part in parts[1:] if self._is_range(part))
        parts = (parts[0], *(part for part in parts[1:] if part not in ranges))
        chains = [chain for part in parts for chain in _chains(part)]
        if line.continues and (last := self.last):
            chains[0] = Chain((*last.terms, *chains[0].terms[1:]), (*last.ops, *chains[0].ops), len(last.ops))
            parts = (_starting_with(parts[0], last.terms[-1]), *parts[1:])
        self.last = chains[-1]
        conditions = (*ranges, *(self._read(line.condition) if line.condition else ()))
        return Statement(parts[0] if len(parts) == 1 else Logic("and", parts), tuple(chains), conditions)

    def _is_range(self, part: Node) -> bool:
        """After a comma, `θ < x̄` says where the rest of the line holds."""
        if not isinstance(part, Rel) or not {*part.ops} <= {"<", "<=", ">", ">="}:
            return False
        return any(isinstance(term, Name) and term.id in self.unknowns for term in part.terms)

    def _read(self, text: str) -> tuple[Node, ...]:
        return tuple(substitute(part, self.definitions) for part in read_list(text, self.scope))

    def _defines(self, text: str) -> bool:
        """Takes `let S = Σx`. Without `let`, a new name for a function of the unknowns may be a label."""
        if not (found := _DEFINITION.fullmatch(text)):
            return False
        try:
            name = read(found["name"])
            if not isinstance(name, Name) or not self._is_new(name, found["name"], bool(found["let"])):
                return False
            (meaning,) = self._read(found["meaning"])
        except (TextError, ValueError):
            return False
        is_statistic = names(meaning) and not mentions(meaning, self.unknowns)
        if isinstance(meaning, Rel | Logic) or not (found["let"] or is_statistic):
            return False
        self.scope = replace(self.scope, names=(*self.scope.names, name.id))
        self.definitions[name] = Alias(name, meaning)
        self.last = Chain((meaning,))
        return True

    def _is_new(self, name: Name, typed: str, is_announced: bool) -> bool:
        if name.id in self.scope.names or (name.id in LABELS and not is_announced):
            return False
        try:
            return (len(name.id) == 1 and is_announced) or not read(typed, self.scope)
        except TextError:
            return True


def _starting_with(part: Node, first: Node) -> Node:
    if isinstance(part, Logic):
        return Logic(part.op, (_starting_with(part.args[0], first), *part.args[1:]))
    return Rel((first, *part.terms[1:]), part.ops) if isinstance(part, Rel) else part


def _chains(part: Node) -> Iterator[Chain]:
    if isinstance(part, Logic) and part.op in ("implies", "iff", "and"):
        yield from (chain for each in part.args for chain in _chains(each))
    else:
        yield Chain(part.terms, part.ops) if isinstance(part, Rel) else Chain((part,))
