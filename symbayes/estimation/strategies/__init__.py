"""The ways to maximise in one unknown, in the order tried. `estimation.univariate` has their contract."""

from symbayes.estimation.strategies.concave import stationary_point
from symbayes.estimation.strategies.crossing import one_sign_change
from symbayes.estimation.strategies.ends import critical_points, runaway
from symbayes.estimation.strategies.finite import compare_values
from symbayes.estimation.strategies.integer import by_ratios, nearest_integer
from symbayes.estimation.strategies.kinks import median, one_kink
from symbayes.estimation.strategies.lambert import lambert_root
from symbayes.estimation.strategies.monotone import flat, monotone
from symbayes.estimation.strategies.symmetric import mirrored
from symbayes.estimation.strategies.unbounded import logarithmic_pole, mixture_spike
from symbayes.estimation.univariate import Strategy

STRATEGIES: tuple[Strategy, ...] = (
    compare_values,
    one_sign_change,
    flat,
    monotone,
    lambert_root,
    by_ratios,
    nearest_integer,
    median,
    one_kink,
    logarithmic_pole,
    mixture_spike,
    mirrored,
)
# For `minimize` and `maximize`. A likelihood seldom has these shapes, and is spared the work of trying them.
FOR_ANY_FORMULA: tuple[Strategy, ...] = (*STRATEGIES, stationary_point, runaway, critical_points)
