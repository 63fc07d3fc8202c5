"""SymPy computes (1/3)^(10^9) at once, in one call into C that no clock can stop. This makes it refuse instead.

Any substitution can make such a power, so the check sits in SymPy's own method. It acts only on work that runs under
symbayes's clock: a program's other uses of SymPy are not affected.
"""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import sympy

from symbayes.limits import LIMITS, is_timed

_ROOM = 100  # a number on the way to an answer may be this many times longer than the answer may


def require_digits(base: Any, exponent: Any, room: int = 1) -> None:
    if base.is_Rational and exponent.is_Rational and (largest := max(abs(base.p), base.q)) > 1:
        digits = min(abs(exponent.p) // exponent.q, 10**18) * math.log10(largest)
        LIMITS.require("digits", digits / room, "A power has too many digits")


def _guarded(power: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @wraps(power)
    def checked(base: Any, exponent: Any) -> Any:
        if is_timed():
            require_digits(base, exponent, _ROOM)
        return power(base, exponent)

    return checked


for _kind in (sympy.Integer, sympy.Rational):
    _kind._eval_power = _guarded(_kind._eval_power)
