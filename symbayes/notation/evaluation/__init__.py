"""The value of a tree in a world of numbers: exact where it can be, else to 50 digits. It uses no SymPy."""

from symbayes.notation.evaluation.comparing import close, rounds_to
from symbayes.notation.evaluation.evaluator import holds, value
from symbayes.notation.evaluation.numbers import MP, Number, as_node, real
from symbayes.notation.evaluation.world import Measure, Unbound, Undefined, Unevaluable, Value, World

__all__ = [
    "MP",
    "Measure",
    "Number",
    "Unbound",
    "Undefined",
    "Unevaluable",
    "Value",
    "World",
    "as_node",
    "close",
    "holds",
    "real",
    "rounds_to",
    "value",
]
