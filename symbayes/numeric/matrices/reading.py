"""The lines that read a function's arguments as arrays, and take the dimensions from them."""

from collections.abc import Callable, Collection, Iterator, Sequence

from symbayes.numeric.matrices.arrays import Arrays
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import IndexRange, Name, Node
from symbayes.syntax.walk import literal, names


class Reading:
    """Of the data `wanted`. `name` gives each its spelling. Those `squared` are given as their squares."""

    def __init__(
        self, arrays: Arrays, wanted: Sequence[str], name: Callable[[str], str], squared: Collection[str] = ()
    ) -> None:
        self.arrays, self.wanted, self.name, self.squared = arrays, wanted, name, squared
        self.labels = {label: span for label, span in arrays.labels.items() if label in wanted}
        self._codings: dict[tuple[Node, Node], list[str]] = {}  # the labels that may be text, by their range
        for label, span in self.labels.items():
            if arrays.is_nominal(label):
                self._codings.setdefault(_ends(span), []).append(label)

    def argument(self, own: str) -> str:
        return self.name(f"{own}^2" if own in self.squared else own)

    def words(self, span: IndexRange) -> str | None:
        """The variable that lists the text of the labels along it."""
        return self.name(f"#{self._codings[_ends(span)][0]}_words") if _ends(span) in self._codings else None

    def lines(self, sizes: Collection[str], spelt: Callable[[Node], str]) -> Iterator[str]:
        """Where what is wanted has none of the `sizes`, any other array that is given may supply it."""
        name, arrays, lacking = self.name, self.arrays, {*sizes} - self.arrays.carried(self.wanted)
        yield f"_sizes = _Sizes({self._by_name(arrays.sizes)})"
        for (low, high), labels in self._codings.items():
            others = [name(each) for each in self.wanted if (low, high) in map(_ends, arrays.axes(each)[:1])]
            targets = (f"[{', '.join(map(name, labels))}]", str(self.words(IndexRange("", low, high))))
            yield f"{', '.join(targets)} = _coded({', '.join((self._by_name(labels), plain(low), *others))})"
        read = dict.fromkeys(
            (*self.wanted, *(each for each in arrays.model.shapes if lacking & arrays.carried([each])))
        )
        for each in sorted(read, key=lambda each: -len(arrays.axes(each))):
            yield from [f"if {name(each)} is not None:"] * (each not in self.wanted)
            yield "    " * (each not in self.wanted) + self._line(each)
        for label, span in self.labels.items():
            if isinstance(span.high, Name):
                yield f'_sizes.count_classes("{span.high.id}", {name(label)})'
        counts = (count_of(axis) for each in read for axis in arrays.axes(each))
        formulas = [each for each in dict.fromkeys(counts) if not isinstance(each, Name) and literal(each) is None]
        yield from (f'{name(size)} = _sizes["{size}"]' for size in dict.fromkeys((*sizes, *names(*formulas))))
        yield from (f'_sizes.agree("{plain(each)}", {spelt(each)})' for each in formulas)

    def _line(self, own: str) -> str:
        name, axes = self.name(own), self.arrays.axes(own)
        if own in self.squared:
            return f'{name} = _root_of("{self.argument(own)}", {self.argument(own)})'
        if not axes:
            return f'{name} = _constant("{name}", {name})'
        given = f'_in_order("{name}", {name}, [{words}])' if (words := self.words(axes[0])) else name
        arguments = [f'"{name}"', given, *(f'"{plain(count_of(axis))}"' for axis in axes)]
        arguments += [f"low={literal(axes[0].low)}"] * (literal(axes[0].low) not in (1, None))
        return f"{name} = _sizes.read({', '.join(arguments)})"

    def _by_name(self, own: Sequence[str]) -> str:
        return "{" + ", ".join(f'"{each}": {self.name(each)}' for each in own) + "}"


def _ends(span: IndexRange) -> tuple[Node, Node]:
    return span.low, span.high
