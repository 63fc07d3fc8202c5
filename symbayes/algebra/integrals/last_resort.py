"""For what has no standard shape: a comparison test for divergence, then SymPy, checked by quadrature."""

import mpmath
import sympy
from sympy import oo

from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.bridge import Aggregate, Expr
from symbayes.algebra.integrals.kernel import ZERO, Kernel
from symbayes.algebra.integrals.worked import Diverges, Unworkable, Worked
from symbayes.algebra.signs import Facts, is_integer, sign
from symbayes.limits import within

_SECONDS = 1.5
_TRIALS = tuple(sympy.Rational(*pair) for pair in ((7, 3), (3, 7), (3, 1), (-4, 7), (41, 3), (-17, 3)))


def refuse_heavy_ends(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> None:
    """Raises Diverges where the kernel is like x^p with p <= -1 at zero, or with p >= -1 at infinity."""
    inside = kernel.terms(kernel.exponent)
    brackets = [(kernel.terms(kernel.parts(base)), power) for base, power in kernel.powers.items()]
    if inside is None or not all(terms and all(k.is_number for k in terms) for terms, _ in brackets):
        return
    for reached, way, leading in ((low == 0, -1, min), (high == oo or low == -oo, 1, max)):
        if not reached or not all(sign(way * k, facts).negative for k in inside):
            continue
        heads = [(leading(terms), terms[leading(terms)], power) for terms, power in brackets if terms]
        if all(sign(coefficient, facts).nonzero for _, coefficient, _ in heads):
            order = sum((degree * power for degree, _, power in heads), ZERO)
            if sign(way * (order + 1), facts).nonnegative:
                raise Diverges("the integrand is too large towards " + ("infinity" if way > 0 else "zero"))


def by_sympy(body: Expr, x: Expr, low: Expr, high: Expr, facts: Facts, discrete: bool = False) -> Worked:
    failure = Unworkable(f"the {'sum' if discrete else 'integral'} has no closed form that symbayes can find")
    if any(power.base.has(x) and not power.exp.is_number for power in body.atoms(sympy.Pow)):
        raise failure  # SymPy would labour, and then answer in hypergeometric functions
    limits = sympy.Tuple(body, low, high)
    atoms = [*limits.atoms(Aggregate)]
    atoms += sorted(limits.xreplace(dict.fromkeys(atoms, sympy.Dummy())).free_symbols & limits.free_symbols, key=str)
    plain = {atom: sympy.Dummy(real=True, positive=sign(atom, facts).positive or None) for atom in atoms if atom != x}
    body, low, high = limits.xreplace(plain)
    whole = (sympy.Sum if discrete else sympy.Integral)(body, (x, low, high))
    point = {plain[atom]: value for atom, value in _point(list(plain), facts).items()}
    try:
        value = within(_SECONDS, lambda: _checked(whole, point))
    except (TimeoutError, NotExpressible, ArithmeticError, TypeError, ValueError, NotImplementedError):
        value = None
    if value is None:
        raise failure
    value = value.xreplace({dummy: atom for atom, dummy in plain.items()})
    return Worked(value, kernel="a standard series" if discrete else "a standard integral")


def _checked(whole: Expr, point: dict[Expr, Expr]) -> Expr | None:
    value = whole.doit()
    if value.has(sympy.Integral, sympy.Sum, sympy.Piecewise, oo, -oo, sympy.zoo, sympy.nan):
        return None
    from_sympy(value)
    body, (x, low, high) = whole.xreplace(point).args
    add_up = mpmath.nsum if isinstance(whole, sympy.Sum) else mpmath.quad
    numeric = add_up(lambda at: mpmath.mpf(body.evalf(subs={x: at})), [float(low), float(high)])
    return value if mpmath.almosteq(numeric, float(value.xreplace(point)), 1e-8, 1e-12) else None


def _point(atoms: list[Expr], facts: Facts) -> dict[Expr, Expr]:
    """A value for each atom that the facts do not rule out."""
    point = {}
    for atom in atoms:
        allowed = (value for value in _TRIALS if value.is_Integer or not is_integer(atom, facts))
        point[atom] = next((v for v in allowed if not sign(atom - v, facts).nonzero), _TRIALS[0])
        facts = facts.assuming(atom - point[atom], "=")
    return point
