"""Values that keep their digits where large terms cancel, as they do in 1 − Φ(14)."""

from contextlib import suppress
from fractions import Fraction

from sympy import PrecisionExhausted

from symbayes.algebra.bridge import to_sympy
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, Value, value
from symbayes.syntax.evaluation.numbers import ABSORPTIONS
from symbayes.syntax.tree import Call, Name, Node, Reduction, node
from symbayes.syntax.walk import walk

_SATURATING = ("erf", "Phi", "tanh")
_NEARLY_ONE = 1 - MP.mpf(10) ** -15
_MOST_DIGITS = 1000


def value_or_none(formula: Node, env: Environment, lenient: bool = False) -> Value | None:
    """None where it is undefined. What merely cannot be computed raises Unevaluable, unless `lenient`."""
    try:
        return value(formula, env)
    except Undefined as error:
        if isinstance(error, Unevaluable) and not lenient:
            raise
        return None


def precise_value(formula: Node, env: Environment, lenient: bool = False) -> Value | None:
    """As `value_or_none`, but worked again with more digits if some may have been lost. None if that fails."""
    absorbed = ABSORPTIONS.count
    found = value_or_none(formula, env, lenient)
    if type(found) is not MP.mpf or (ABSORPTIONS.count == absorbed and not _saturates(formula, env)):
        return found
    exact = to_sympy(with_values(formula, env))
    with suppress(PrecisionExhausted):
        if exact.is_number and (number := exact.evalf(MP.dps, maxn=_MOST_DIGITS, strict=True)).is_real:
            return MP.convert(str(number)) if number.is_finite else found
    return None


def _saturates(formula: Node, env: Environment) -> bool:
    parts = (part for part in walk(formula) if isinstance(part, Call) and part.name in _SATURATING)
    return any(abs(value_or_none(part, env, lenient=True) or MP.zero) > _NEARLY_ONE for part in parts)


def with_values(formula: Node, env: Environment) -> Node:
    """With each name and statistic that has an exact value in `env` replaced by it."""
    if isinstance(formula, Name | Reduction) and type(found := value_or_none(formula, env, lenient=True)) is Fraction:
        return node(found)
    return formula.map(lambda child: with_values(child, env))
