"""A law that has no name, as a frozen distribution of `scipy.stats`.

The density is worked out in high precision, since a likelihood overflows floats. It is integrated in pieces that narrow
towards its peak, which SciPy's own quadrature would step over.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import integrate, optimize, stats

from symbayes.errors import SymbayesError
from symbayes.model.families.densities import on_support, summed
from symbayes.model.families.law import Law
from symbayes.model.families.quantiles import CALLS
from symbayes.numeric.evaluation import missing_data
from symbayes.numeric.exact import as_fraction
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, real, value
from symbayes.syntax.evaluation.evaluator import kinks
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Name, Node, Reduction
from symbayes.syntax.walk import mentions, names, outermost, substitute

_SCALES = 10.0 ** np.arange(-9, 10)
_GAPS = range(1, 13)  # between a count's values, once it is scaled
_LOST_MASS = 1e-7


def frozen_density(law: Law, data: Mapping[str, Any]) -> Any:
    variable, density = law.variable, on_support(law)
    if not isinstance(variable, Name) or law.variables[1:]:
        raise SymbayesError(f"scipy.stats has no law of {plain(law.subject)} with a density of its own.")
    if absent := [name for name in names(density) if name != variable.id and name not in data]:
        raise missing_data(absent)
    numbers = {
        name: tuple(map(as_fraction, each)) if np.ndim(each) else as_fraction(each) for name, each in data.items()
    }
    env = Environment(numbers, calls=CALLS)
    density, env = _with_statistics(density, variable, env)

    def exactly(point: Any) -> Any:
        try:
            return real(value(density, env.given({variable.id: _rounded(Fraction(point))})))
        except Unevaluable:
            raise SymbayesError("The density of this law cannot be worked out in numbers.") from None
        except Undefined:  # at an end of the support
            return MP.zero

    if listed := [value(each, env) for each in law.listed(variable)]:
        return stats.rv_discrete(values=([*map(float, listed)], [float(exactly(each)) for each in listed]))()
    joints = sorted({float(each) for each in kinks(variable, [density], env)})
    if law.discrete or law.written.name == "pmf":
        low = joints[0] if joints and not any(exactly(np.ceil(joints[0]) - k) for k in _GAPS) else -np.inf
        high = joints[-1] if joints and not any(exactly(np.floor(joints[-1]) + k) for k in _GAPS) else np.inf

        def moment(_: Any, order: int) -> float:
            try:
                return float(summed(lambda k: real(k) ** int(order) * exactly(k), MP.mpf(low), MP.mpf(high)))
            except Undefined:
                raise SymbayesError("The series converges too slowly to add up. Ask for it: find E[...].") from None

        if not law.discrete and abs(moment(None, 0) - 1) > _LOST_MASS:
            raise SymbayesError("scipy.stats cannot hold this law: it has atoms between the whole numbers.")
        methods = {"_pmf": lambda _, k: np.vectorize(lambda each: float(exactly(int(each))))(k), "_munp": moment}
        return type("Law", (stats.rv_discrete,), methods)(a=np.ceil(low), b=np.floor(high), name="law")()
    return _Continuous.of(exactly, joints)


def _with_statistics(density: Node, variable: Name, env: Environment) -> tuple[Node, Environment]:
    """Each sum over the data is worked out once, and stands as a name."""
    sums = (each for each in outermost(density, (Reduction,)) if not mentions(each, [variable.id]))
    letters = {each: Name(f"#{place}") for place, each in enumerate(dict.fromkeys(sums))}
    density, env = substitute(density, letters), env.given({n.id: value(each, env) for each, n in letters.items()})
    counts = names(*(each.span for each in outermost(density, (Reduction,)) if isinstance(each, Reduction)))
    return density, env.given({name: _rounded(each) for name, each in env.values.items() if name not in counts})


def _rounded(number: Any) -> Any:
    """Exact powers and factorials of large numbers would have thousands of digits."""
    return real(number) if isinstance(number, Fraction) and max(number.numerator, number.denominator) > 100 else number


class _Continuous(stats.rv_continuous):
    density: Callable[[float], float]
    edges: list[float]  # of the pieces
    below: Any  # the mass before each edge

    @classmethod
    def of(cls, exactly: Callable[[float], Any], joints: list[float]) -> Any:
        low = joints[0] if joints and not exactly(joints[0] - 1e-9 * (1 + abs(joints[0]))) else -np.inf
        high = joints[-1] if joints and not exactly(joints[-1] + 1e-9 * (1 + abs(joints[-1]))) else np.inf

        def density(at: float) -> float:
            return float(exactly(at))

        def around(*centres: float) -> list[float]:
            points = {centre + step for centre in centres for step in (0, *_SCALES, *-_SCALES)}
            return sorted(each for each in points if low < each < high)

        grid = around(0, *joints) or [(low + high) / 2]
        best = max(range(len(grid)), key=lambda place: exactly(grid[place]))
        bracket = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        peak = optimize.minimize_scalar(
            lambda at: -float(MP.log(exactly(at) or MP.mpf(10) ** -(10**9))), bounds=bracket, options={"xatol": 1e-12}
        ).x
        edges = sorted({low, high, *around(peak), *(each for each in joints if low < each < high)})
        below = np.cumsum([0, *(_integral(density, *piece) for piece in pairwise(edges))])
        if not abs(below[-1] - 1) < _LOST_MASS:
            raise SymbayesError("scipy.stats cannot hold this law: it has atoms, or its density is too hard to add up.")
        # SciPy builds a frozen distribution again from its class, so the class holds the state.
        return type("Law", (cls,), {"density": staticmethod(density), "edges": edges, "below": below})(a=low, b=high)()

    def _pdf(self, x: Any, *_: Any) -> Any:
        return np.vectorize(self.density)(x)

    def _cdf_single(self, x: Any, *_: Any) -> float:
        piece = int(np.searchsorted(self.edges, x, side="right")) - 1
        return min(1.0, self.below[piece] + _integral(self.density, self.edges[piece], x))

    def _sf(self, x: Any, *_: Any) -> Any:
        """From the far end, so that a small tail keeps its digits."""

        def tail(start: float) -> float:
            pieces = pairwise([start, *(edge for edge in self.edges if edge > start)])
            return sum(_integral(self.density, *piece) for piece in pieces)

        return np.vectorize(tail)(x)

    def _munp(self, n: Any, *_: Any) -> Any:
        """Not a number where the outermost pieces still count, as they do if the moment does not exist."""
        parts = [_integral(lambda at: at**n * self.density(at), *piece) for piece in pairwise(self.edges)]
        outer = (*parts[:2] * bool(np.isinf(self.a)), *parts[-2:] * bool(np.isinf(self.b)))
        return np.nan if any(abs(each) > _LOST_MASS * np.abs(parts).sum() for each in outer) else sum(parts)


def _integral(function: Callable[[float], float], low: float, high: float) -> float:
    return float(integrate.quad(function, low, high, epsabs=0, epsrel=1e-10, full_output=True)[0])
