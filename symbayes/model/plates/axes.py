"""Works out what each index of each name runs over, from how the statements use it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from symbayes.errors import TextError
from symbayes.model.plates.indices import fresh_letter, run_of, shifted
from symbayes.model.statements import Statement
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.drafts import Gather, ranges_in
from symbayes.syntax.tidying import plus
from symbayes.syntax.tree import DEFAULT_SPAN, ONE, ZERO, Call, Group, Indexed, IndexRange, Name, Node, Rel, node
from symbayes.syntax.walk import literal, names


class _Use(NamedTuple):
    """One index of one element."""

    base: str
    place: int
    width: int
    at: Node
    span: IndexRange | None  # that a `for` gives it, moved by its shift
    statement: Statement


class Axes:
    def __init__(self, statements: Sequence[Statement], text: str) -> None:
        self.statements, self.text = statements, text
        self.stated = {span.index: span for each in reversed(statements) for span in ranges_in(each.span)}
        self.uses = [use for each in statements for root in (*each.nodes, *each.given) for use in _uses(root, each)]
        self.labels = {use.at.base: self._values(use) for use in self.uses if isinstance(use.at, Indexed)}
        self.of = {base: self._axes(base) for base in dict.fromkeys(use.base for use in self.uses)}
        starts = {span.high: span.low for use in self.uses if _is_lag(use) for span in [self.of[use.base][use.place]]}
        # Beside a chain, whatever runs over its times has a value at each of them, the first included.
        self.of = {base: tuple(_from(axis, starts) for axis in axes) for base, axes in self.of.items()}

    def _error(self, cause: str, use: _Use) -> TextError:
        return TextError(cause, self.text, use.statement.at)

    def _values(self, use: _Use) -> IndexRange:
        """Those of the label that stands as this index."""
        label = use.at
        assert isinstance(label, Indexed)
        for statement in self.statements:
            subject = statement.nodes[0] if statement.nodes else None
            match statement.kind, subject:
                case "law", Indexed(label.base) if found := values_of(statement.nodes[-1]):
                    return found
                case "fact", Rel((Indexed(label.base), Group("{}", values)), ("in",)) if found := _run(values):
                    return found
                case "fact", Rel((low, Indexed(label.base), high), ("<=", "<=")) if literal(low) is not None:
                    return IndexRange("", low, high)
        raise self._error(f"say which whole numbers {label.base} takes, as in assume {plain(label)} in 1..K.", use)

    def _axes(self, base: str) -> tuple[IndexRange, ...]:
        uses = [use for use in self.uses if use.base == base]
        for use in (each for each in uses if each.width != uses[0].width):
            raise self._error(f"{base} has {use.width} here, and elsewhere {uses[0].width} indices.", use)
        found: list[IndexRange] = []
        for place in range(uses[0].width):
            own = [use for use in uses if use.place == place]
            span, taken = self._range(own), [each.index for each in found]
            letters = (use.at.id for use in own if isinstance(use.at, Name) and use.at.id not in names(span))
            letter = next((each for each in (span.index, *letters) if each and each not in taken), "")
            used = (name for each in self.statements for name in names(*each.nodes))
            found.append(replace(span, index=letter or fresh_letter({*taken, *used})))
        return tuple(found)

    def _range(self, uses: list[_Use]) -> IndexRange:
        """The laws have the first say. A lag reaches back before the first value that has a law."""
        for group in ([use for use in uses if use.statement.kind == "law"], uses):
            spans = [(use, span) for use in group if (span := self._known(use))]
            spans = spans or [(use, span) for use in group if (span := self._usual(use))]
            if not spans:
                continue
            first = min((span for _, span in spans), key=lambda span: literal(span.low) or 0)
            last = max((span for _, span in spans), key=lambda span: _offset(span.high))
            is_chain = any(shifted(use.at)[1] for use, _ in spans)
            for use, span in spans if group[0].statement.kind == "law" else ():
                ends = [(each.low, each.high) for each in (span, first)]
                if not is_chain and ends[0] != ends[1] and not isinstance(span.high, Indexed):
                    runs = " and over ".join(f"{plain(low)}..{plain(high)}" for low, high in ends)
                    raise self._error(f"the index of {use.base} runs over {runs}. Give it one range.", use)
            return replace(first, high=last.high if is_chain else first.high)
        letter = next(iter(names(uses[0].at)), "k")
        raise self._error(f"say what the index of {uses[0].base} runs over, as in for {letter} in 1..K.", uses[0])

    def _known(self, use: _Use) -> IndexRange | None:
        return self.labels[use.at.base] if isinstance(use.at, Indexed) else use.span

    def _usual(self, use: _Use) -> IndexRange | None:
        """With no `for` of its own, a letter runs as it does elsewhere, and i over 1..n."""
        letter, shift = shifted(use.at)
        if not letter:
            return None
        elsewhere = (each.span for each in self.uses if each.span and each.at == Name(letter))
        span = self.stated.get(letter) or (DEFAULT_SPAN if letter == "i" else next(elsewhere, None))
        return span and _moved(span, shift)


def _is_lag(use: _Use) -> bool:
    return use.statement.kind == "law" and shifted(use.at)[1] < 0


def _from(axis: IndexRange, starts: Mapping[Node, Node]) -> IndexRange:
    own, start = literal(axis.low), literal(starts.get(axis.high, axis.low))
    return replace(axis, low=node(start)) if own is not None and start is not None and start == 1 < own else axis


def values_of(written: Node) -> IndexRange | None:
    """The whole numbers that a family takes, where they are finitely many."""
    match written:
        case Call("Bernoulli"):
            return IndexRange("", ZERO, ONE)
        case Call("Categorical", (Gather("each", _, _, IndexRange(_, low, high)),)):
            return IndexRange("", low, high)
        case Call("Categorical", (Group(_, masses),)) | Call("Categorical", masses):
            return IndexRange("", ONE, node(len(masses)))
        case Call("DiscreteUniform", (low, high)):
            return IndexRange("", low, high)
        case Call("Binomial", (trials, _)) if literal(trials) or isinstance(trials, Name):
            return IndexRange("", ZERO, trials)
    return None


def _run(values: tuple[Node, ...]) -> IndexRange | None:
    match values:
        case (Gather("list", Name(), _, IndexRange(_, low, high)),):
            return IndexRange("", low, high)
    return run_of(values)


def _offset(end: Node) -> int:
    return int(literal(end) or shifted(end)[1])


def _moved(span: IndexRange, shift: int) -> IndexRange:
    return IndexRange(span.index, plus(span.low, shift), plus(span.high, shift))


def _uses(root: Node, statement: Statement) -> Iterator[_Use]:
    def uses(part: Node, bound: Mapping[str, IndexRange]) -> Iterator[_Use]:
        if isinstance(part, Gather) and isinstance(part.span, IndexRange):
            bound = {**bound, part.span.index: part.span}
        if isinstance(part, Indexed):
            for place, index in enumerate(part.indices):
                letter, shift = shifted(index)
                span = _moved(bound[letter], shift) if letter in bound else None
                yield _Use(part.base, place, len(part.indices), index, span, statement)
        for child in part.children():
            yield from uses(child, bound)

    spans = ranges_in(statement.span)
    lists = [arg.span for arg in statement.nodes[-1].children() if isinstance(arg, Gather) and arg.op == "each"]
    bound = {span.index: span for span in (*spans, *lists) if isinstance(span, IndexRange)}
    for each in (root, *spans):
        yield from uses(each, bound)
