"""Data, or the values of a counterexample, as the evaluator takes them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from symbayes.model.matrices.draws import free_indices
from symbayes.model.matrices.model import MatrixModel
from symbayes.syntax.evaluation import Environment, Unevaluable, Value
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import value
from symbayes.syntax.matrices import SCALAR
from symbayes.syntax.tree import Group, Indexed, Name, Node
from symbayes.syntax.walk import literal, walk


def given_values(model: MatrixModel, data: Mapping[str, Any]) -> dict[str, Value]:
    """With the dimensions that they show."""
    found: dict[str, Value] = {}

    def shaped(name: str, given: Any) -> Value:
        try:
            own = la.matrix(given)
        except ValueError:
            raise Unevaluable(f"the data for {name} have no shape") from None
        shape = model.shapes.get(name) or model.shapes.get(name.removesuffix("_new"), SCALAR)
        if own.ndim > 2 or not all(isinstance(each, Fraction) for each in own.flat):
            raise Unevaluable(f"the data for {name} are not plain numbers")
        found.update(
            {each.id: Fraction(count) for each, count in zip(shape, own.shape, strict=True) if isinstance(each, Name)}
        )
        return la.squeezed(own)

    for name, given in data.items():
        if (span := model.samples.get(name)) is None:
            found[name] = shaped(name, given)
        elif isinstance(given, tuple | list):
            first = int(literal(span.low) or 0)
            found[name] = {first + at: shaped(name, each) for at, each in enumerate(given)}
            found |= {span.high.id: Fraction(first + len(given) - 1)} if isinstance(span.high, Name) else {}
    for part in (part for law in model.laws for part in walk(law.written)):
        match part:
            case Indexed(base, Indexed(label)) if label in found and isinstance(high := model.samples[base].high, Name):
                found.setdefault(high.id, max(found[label].values()))
    return found | free_indices(model, Environment(found))


def nested(shown: Node) -> Any:
    """The numbers in a list of lists."""
    return tuple(map(nested, shown.items)) if isinstance(shown, Group) else value(shown, Environment({}))
