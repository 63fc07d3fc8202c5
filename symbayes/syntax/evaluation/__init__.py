"""The value of a tree in an environment of numbers: exact where it can be, else to 50 digits. It uses no SymPy."""

from symbayes.syntax.evaluation.comparing import close, rounds_to
from symbayes.syntax.evaluation.environment import Environment, Measure, Unbound, Undefined, Unevaluable, Value
from symbayes.syntax.evaluation.evaluator import holds, value
from symbayes.syntax.evaluation.numbers import MP, Number, as_node, real

__all__ = [
    "MP",
    "Environment",
    "Measure",
    "Number",
    "Unbound",
    "Undefined",
    "Unevaluable",
    "Value",
    "as_node",
    "close",
    "holds",
    "real",
    "rounds_to",
    "value",
]
