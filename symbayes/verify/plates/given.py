"""A problem's own data, as an Environment holds them."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from symbayes.model.plates.indices import shift_of
from symbayes.model.plates.model import PlateModel
from symbayes.syntax.evaluation import Value
from symbayes.syntax.tree import Indexed, Node
from symbayes.syntax.walk import literal


def arrays_in(model: PlateModel, data: Mapping[str, Any]) -> dict[str, Value]:
    """With the sizes that they show. Labels that are text count in their stated order, or else in the alphabet's."""
    found = {name: each for name, each in data.items() if name not in model.axes}
    arrays = {
        name: dict(_elements(data[name], [*map(_low, axes)])) for name, axes in model.axes.items() if name in data
    }
    for name, stated in model.words.items():
        places = {word: Fraction(k) for k, word in enumerate(stated, 1)}
        arrays |= {name: {at: places.get(str(x), x) for at, x in arrays[name].items()}} if name in arrays else {}
    for span in dict.fromkeys(model.labels.values()):
        own = [arrays[name] for name, other in model.labels.items() if other == span and name in arrays]
        words = sorted({each for array in own for each in array.values() if isinstance(each, str)})
        for array in own if words else ():
            array |= {place: _low(span) + words.index(word) for place, word in array.items()}
    for name, array in arrays.items():
        for k, axis in enumerate(model.axes[name]):
            if isinstance(axis.high, Indexed) and axis.high.base not in data:
                found[axis.high.base] = {place[:k]: place[k] for place in array}
            else:
                found = _size(axis.high, max(place[k] for place in array)) | found
    for name, span in model.labels.items():
        found = _size(span.high, max(arrays[name].values())) | found if name in arrays else found
    return found | arrays


def _low(span: Node) -> Fraction:
    return literal(next(span.children())) or Fraction(0)


def _elements(given: Any, lows: list[Fraction]) -> Iterator[tuple[tuple[Fraction, ...], Value]]:
    if not lows:
        yield (), given if isinstance(given, str | Fraction) else Fraction(str(given))
        return
    for k, row in enumerate(given):
        yield from (((lows[0] + k, *place), each) for place, each in _elements(row, lows[1:]))


def _size(end: Node, last: Fraction) -> dict[str, Value]:
    shifted = shift_of(end)
    return {shifted[0]: last - shifted[1]} if shifted else {}
