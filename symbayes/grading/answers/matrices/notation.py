"""What a student may write beyond the problem's own names: data as a matrix or row by row, and names of their own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from symbayes.errors import SymbayesError
from symbayes.grading.readings import respelt
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.plates.indices import put
from symbayes.syntax.matrices import SCALAR, Shape, transpose
from symbayes.syntax.reading import Forks, Scope, read, read_list
from symbayes.syntax.shapes import Mismatch, Shapes
from symbayes.syntax.tree import DEFAULT_SPAN, Alias, Indexed, Name, Node, Reduction, call
from symbayes.syntax.walk import names

WHERE = re.compile(r"(?<=.)[,;]?\s*(?:\\q?quad\s*)?(?:\\text\{\s*(?:where|with)\s*\}|\b(?:where|with)\b)")
NEXT_DEFINITION = re.compile(r"(?:,? and |[,;] )(?=[^ =]{1,24} ?=)(?![^()]*\))")

_DEFINITION = re.compile(r"\s*(?P<name>[^ =()|,]{1,24}?)(?P<index>_\{?i\}?|\[i\]|ᵢ)?\s*(?::=|=)(?P<meaning>.+)")
_GRID = re.compile(r"\\begin\{[pb]?matrix\}(.*?)\\end\{[pb]?matrix\}", re.S)
_ONES = r"(?:\\(?:mathbf|boldsymbol|bm|mathbb|vec)\s*\{?1\}?|[𝟏𝟙])"
_SPELLINGS = {
    re.compile(r"(?<![\w.^{])1 ?1(?=\^\{?(?:T|\\top)|[ᵀ'])"): " ones ones ",
    re.compile(r"(?<=[^\W\d])(?:_\{([ijk]),? ?([jkl])\}|_([ijk])([jkl])\b)"): r"[\1\3, \2\4]",
    re.compile(r"\(((?:[-−\d./ ]+,)+[-−\d./ ]+)\)(?:\^\{?(?:T|\\top)\}?|[ᵀ'])"): r"[\1]",
    re.compile(rf"(?:{_ONES}|(?<![\w.^{{-])1)(?:_\{{?([a-zA-Z])\}}?)(?![\w=])"): r" ones(\1)",
    re.compile(rf"{_ONES}(?![_(\[{{]|\\\{{|\\left)|(?<![\w.^{{-])1(?=\^\{{?(?:T|\\top)|[ᵀ'])"): " ones ",
}
_NORMAL_AT = re.compile(
    r"(?<![\w\\])((?:\\mathcal\s*\{?N\}?|N|𝒩|Normal)\s*(?:\\left)?\()[^,()|;]{1,24}(?:\||\\mid\b|;)"
)
_SIGMOID = re.compile(r"(?:σ|\\sigma|\bsigma)\s*(?=(?:\\left)?\()")


@dataclass(frozen=True, slots=True)
class Notation:
    """`meanings` are of names, and of elements such as `x[i]`, in the problem's own terms."""

    model: MatrixModel
    scope: Scope
    sizes: Mapping[Node, Node]  # as the problem's data give them
    meanings: Mapping[Node, Node] = field(default_factory=dict)
    stacks: tuple[Name, ...] = ()  # the capitals that stand for a sample, a row for each element

    @classmethod
    def of(cls, model: MatrixModel, scope: Scope, sizes: Mapping[Node, Node]) -> "Notation":
        own = cls(model, replace(scope, closed=True), sizes, dict(model.definitions))
        for name, shape in model.shapes.items():
            span, other = model.samples.get(name), name.swapcase()
            if len(name) > 1 or other in scope.names:
                continue
            if span and span.index == "i" and shape.is_vector and name.islower():
                rows = Reduction("each", transpose(Indexed(name, Name("i"))), span)
                own = replace(
                    own.named(Name(other), rows, Shape(span.high, shape.rows)), stacks=(*own.stacks, Name(other))
                )
            elif not span and shape.is_matrix and shape.rows == DEFAULT_SPAN.high != shape.columns and name.isupper():
                row = transpose(Name(name)) * call("unit", Name("i"), shape.rows)
                own = own.named(Indexed(other, Name("i")), row, Shape(shape.columns))
        has_short = "lam" in scope.names and "lambda" not in scope.names
        return own.named(Name("lambda"), Name("lam"), model.shapes.get("lam", SCALAR)) if has_short else own

    @property
    def shapes(self) -> Shapes:
        """Of the problem's own names, which are all that a formula has once it is read."""
        return Shapes(self.model.shapes)

    def named(self, short: Name | Indexed, meaning: Node, shape: Shape) -> "Notation":
        name, scope = names(short)[0], self.scope
        span = next((each for each in scope.samples.values() if Name(each.index) in short.children()), DEFAULT_SPAN)
        samples = {**scope.samples, name: span} if isinstance(short, Indexed) else scope.samples
        scope = replace(
            scope, names=(*scope.names, name), samples=samples, shapes={**(scope.shapes or {}), name: shape}
        )
        return replace(self, scope=scope, meanings={**self.meanings, short: meaning})

    def by_columns(self) -> "Notation":
        """With each element of a stacked sample as a column."""
        own = self
        for name in self.stacks:
            own = own.named(name, transpose(self.meanings[name]), (self.scope.shapes or {})[name.id].transposed)
        return own

    def definition(self, text: str, variables: Sequence[Node]) -> tuple[Name | Indexed, str] | None:
        """The new name on the left of `K = ...`, and the text on the right."""
        if variables:  # `S(w) = ...` names a function of them
            text = re.sub(
                r"^\s*(\w{1,3})\(([^()=]*)\)(?= ?=)",
                lambda own: own[1] if self._are(own[2], variables) else own[0],
                text,
            )
        if not (found := _DEFINITION.fullmatch(text)):
            return None
        with suppress(SymbayesError):
            short = read(found["name"], replace(self.scope, closed=False, names=("e",), samples={}, shapes={}))
            if isinstance(short, Name) and short.id not in self.scope.names:
                return Indexed(short.id, Name("i")) if found["index"] else short, found["meaning"]
        return None

    def _are(self, text: str, variables: Sequence[Node]) -> bool:
        with suppress(SymbayesError):
            return {*read_list(text, self.scope)} <= {*variables}
        return False

    def read(self, text: str, forks: Forks) -> tuple[Node, ...]:
        """In the first way that fits. Raises TextError, or Mismatch."""
        text, failures, loose = self._plain(text), [], []
        for scope, meanings in self._ways():
            scope = replace(scope, forks=forks, names=(*scope.names, *["ones"] * (" ones " in text)))
            try:
                found = tuple(_meant(each, meanings) for each in read_list(respelt(text, scope), scope))
            except SymbayesError as error:
                if isinstance(error, Mismatch) and error.formula:
                    error.formula = _meant(error.formula, meanings)
                failures.append(error)
                continue
            if "i" not in names(*found):
                return found
            loose.append(found)
        if loose:
            return loose[0]
        has_stack = any(each.id in text for each in self.stacks) and not re.search(r"_\{?i|\[i\]|ᵢ", text)
        unfit = [each for each in failures if isinstance(each, Mismatch)]
        raise unfit[-1] if has_stack and unfit else failures[0]

    def _ways(self) -> Iterator[tuple[Scope, Mapping[Node, Node]]]:
        """As the problem has it; with samples of numbers as vectors; entry by entry; at the data's dimensions."""
        scope, shapes = self.scope, self.scope.shapes or {}
        ways = [(scope, self.meanings)]
        if numbers := {name: span for name, span in scope.samples.items() if shapes.get(name, SCALAR).is_scalar}:
            elements = {name: _meant(Indexed(name, Name(span.index)), self.meanings) for name, span in numbers.items()}
            columns: dict[Node, Node] = {
                Name(name): Reduction("each", elements[name], numbers[name]) for name in numbers
            }
            samples = {name: span for name, span in scope.samples.items() if name not in numbers}
            as_vectors = {**shapes, **{name: Shape(span.high) for name, span in numbers.items()}}
            ways.append((replace(scope, samples=samples, shapes=as_vectors), {**self.meanings, **columns}))
        yield from ways
        yield replace(self.scope, held=self.scope.held | {"j", "k"} - {*self.scope.names}), self.meanings
        for scope, meanings in ways if self.sizes else ():
            sized = {
                name: Shape(*(self.sizes.get(each, each) for each in own)) for name, own in (scope.shapes or {}).items()
            }
            yield replace(scope, shapes=sized), meanings

    def _plain(self, text: str) -> str:
        text = _GRID.sub(_as_lists, text)
        if len(_NORMAL_AT.findall(text)) == 1:  # several are a product of densities, and no law
            text = _NORMAL_AT.sub(r"\1", text)
        for spelling, meaning in _SPELLINGS.items():
            text = spelling.sub(meaning, text)
        text = text if "t" in self.scope.names else re.sub(r"\^(?:t\b|\{t\})", "^T ", text)
        return text if "sigma" in self.scope.names else _SIGMOID.sub(" sigmoid", text)


def _as_lists(grid: re.Match[str]) -> str:
    rows = [row.split("&") for row in grid[1].split(r"\\") if row.strip()]
    return "[" + ", ".join(f"[{', '.join(row)}]" if rows[0][1:] else row[0] for row in rows) + "]"


def _meant(part: Node, meanings: Mapping[Node, Node]) -> Node:
    if isinstance(part, Name) and part in meanings:
        return Alias(part, meanings[part])
    if isinstance(part, Indexed) and part.index == DEFAULT_SPAN.high + 1:
        return Name(f"{part.base}_new")
    if isinstance(part, Indexed):
        for short, meaning in meanings.items():
            if isinstance(short, Indexed) and short.base == part.base:
                return Alias(part, put(meaning, {names(short.index)[0]: _meant(part.index, meanings)}))
    return part.map(lambda child: _meant(child, meanings))
