"""The moves by which a mean under a density is worked by hand. Each way reads the integrand's shape, or declines."""

from collections.abc import Iterator

import sympy
from sympy import oo

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import integral, tidy
from symbayes.algebra.integrals.kernel import ONE, TWO, ZERO, Kernel, kernel_of
from symbayes.algebra.integrals.shapes import is_count
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import sign
from symbayes.distributions.working.integrand import Integrand, Move
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import PI, Alias, Call, Derivative, Node, call, equal, multiply
from symbayes.syntax.walk import substitute

_MOST_BY_PARTS = 1  # times, before the gamma function is the shorter road


def integral_moves(of: Integrand) -> list[Move]:
    kernel = kernel_of(of.body, of.x, of.facts)
    ways = (_by_standardising, _by_symmetry, _by_parts, _by_gamma_kernel, _by_antiderivative, _by_beta_kernel)
    return next(filter(None, (list(way(of, kernel)) for way in ways)), [])


def _phi(z: Node) -> Node:
    return Alias(Call("phi", (z,)), call("exp", -(z**2 / 2)) / call("sqrt", 2 * PI))


def _by_standardising(of: Integrand, _: Kernel) -> Iterator[Move]:
    """Where x or ln x is normal, and the factor is then a polynomial or an exponential."""
    exponent = kernel_of(to_sympy(of.density), of.x, of.facts).exponent
    normal = sympy.log(of.x) if sympy.log(of.x) ** 2 in exponent else of.x
    if of.law.written.name not in ("Normal", "LogNormal") or normal**2 not in exponent:
        return
    centre, spread = to_sympy(of.law.parameters["mu"]), power_of(-1 / (2 * exponent[normal**2]), ONE / 2, of.facts)
    is_standard = (normal, centre, spread) == (of.x, 0, 1)
    letter = of.letter if is_standard else of.fresh("z", "w", "v")
    z, line = to_sympy(letter), (-oo, oo)
    value = centre + spread * z
    factor = of.factor.xreplace({of.x: value if normal == of.x else sympy.exp(value)})
    tilt = kernel_of(factor, z, of.facts)
    if not (factor.is_polynomial(z) or (not tilt.powers and tilt.exponent.keys() == {z})):
        return
    change = equal(letter, (of.tree(normal) - of.tree(centre)) / of.tree(spread))
    reason = say("Substitute {}, which leaves the standard normal density {}.", change, _phi(letter))
    reason = say("Write {} for the density.", _phi(letter)) if is_standard else reason
    yield Move(reason, (of.over(of.tree(factor) * _phi(letter), letter, line),))
    if not factor.is_polynomial(z):
        shift = of.tree(tilt.exponent[z])
        half = of.tree(tilt.exponent[z] ** 2 / 2)
        square = equal(shift * letter - letter**2 / 2, half - (letter - shift) ** 2 / 2)
        outside = of.tree(tilt.constant) * call("exp", half)
        yield Move(
            say("Complete the square in the exponent: {}.", square),
            (outside * of.over(_phi(letter - shift), letter, line),),
        )
        yield Move(say("What is left is a normal density, so its integral is 1."))
        return
    terms = {k: c for (k,), c in reversed(sympy.Poly(factor, z).terms())}
    even = {k: c for k, c in terms.items() if k % 2 == 0}

    def in_moments(weights: dict[int, Expr]) -> Node:
        moments = ((c, of.over(of.power(letter, sympy.S(k)) * _phi(letter), letter, line)) for k, c in weights.items())
        return of.combined(list(moments))

    if even != terms:
        reason = say("{} is symmetric about 0, so an odd power of {} integrates to 0.", _phi(letter), letter)
        yield Move(reason, (in_moments(terms), in_moments(even)))
    if max(even, default=0):
        slope = equal(letter * _phi(letter), -Derivative(_phi(letter), letter))
        reason = say(
            "Integrate by parts, with {}. The boundary terms vanish{}.",
            slope,
            ", and each round lowers the power by 2" * (max(even) > 2),
        )
        rounds = [(c * sympy.factorial2(k - 1), k) for k, c in even.items()]
        yield Move(reason, (of.combined([(c, of.over(_phi(letter), letter, line)) for c, _ in rounds]),))
    if even:
        yield Move(say("A density integrates to 1."))


def _by_symmetry(of: Integrand, _: Kernel) -> Iterator[Move]:
    """A polynomial under a density that is even about its location."""
    slots = {slot: to_sympy(each) for slot, each in of.law.parameters.items()}
    if (of.low, of.high) != (-oo, oo) or not of.factor.is_polynomial(of.x):
        return
    letter, centre, spread = of.fresh("z", "w", "v"), slots.get("loc", ZERO), slots.get("scale", ONE)
    letter = of.letter if (centre, spread) == (0, 1) else letter
    z = to_sympy(letter)
    standard = substitute(of.law.density or letter, {of.law.variable: of.tree(centre) + of.tree(spread) * letter})
    density = to_sympy(standard).replace(sympy.Abs, lambda each: abs(sympy.expand(each / spread)) * spread) * spread
    if not is_zero(tidy(density - density.xreplace({z: -z}), of.facts)):
        return
    factor, shown = of.factor.xreplace({of.x: centre + spread * z}), of.tree(density)
    if (centre, spread) != (0, 1):
        change = equal(letter, (of.letter - of.tree(centre)) / of.tree(spread))
        yield Move(say("Substitute {}.", change), (of.over(of.tree(factor) * shown, letter),))
    even = [(c, k) for (k,), c in reversed(sympy.Poly(factor, z).terms()) if k % 2 == 0]
    right = of.tree(density.xreplace({abs(z): z}))
    halves = [
        (2 * c, of.over(of.power(letter, sympy.S(k)) * right, letter, (ZERO, oo))) if k else (c, of.over(shown, letter))
        for c, k in even
    ]
    has_even = any(k for _, k in even)
    reason = "The density is symmetric about 0, so an odd power integrates to 0{}."
    yield Move(say(reason, ", and an even one to twice its half" * has_even), (of.combined(halves),))
    if even:
        half = integral(z ** even[-1][1] * density, z, ZERO, oo, of.facts).kernel if has_even else ""
        yield Move(say("Work that out by {}.", half) if has_even else say("A density integrates to 1."))


def _decay(of: Integrand, kernel: Kernel) -> tuple[Expr, Expr] | None:
    """(b, k) where the integrand is a power of x times exp(-b x^k), on the positive numbers."""
    terms = kernel.terms(kernel.exponent)
    if (of.low, of.high) != (0, oo) or kernel.brackets or not terms or len(terms) > 1:
        return None
    ((k, coefficient),) = terms.items()
    return -coefficient, k


def _by_parts(of: Integrand, kernel: Kernel) -> Iterator[Move]:
    """A low whole power times an exponential."""
    if not (found := _decay(of, kernel)) or found[1] != 1 or kernel.degree not in range(_MOST_BY_PARTS + 1):
        return
    rate, scale = found[0], kernel.constant
    decay = call("exp", -(of.neat(rate) * of.letter))
    if kernel.degree == 0:
        yield Move(say("Gather the exponentials."), (of.scaled(scale, of.over(decay)),))
    for power in range(int(kernel.degree), 0, -1):
        scale = scale * power / rate
        reason = "Integrate by parts: differentiate {}, and integrate {}. The boundary terms vanish."
        lower = of.over(of.power(of.letter, sympy.S(power - 1)) * decay)
        yield Move(say(reason, of.letter**power, decay), (of.scaled(scale, lower),))
    yield Move(say("An antiderivative is {}, which tends to 0.", -(decay / of.neat(rate))))


def _by_gamma_kernel(of: Integrand, kernel: Kernel) -> Iterator[Move]:
    if not (found := _decay(of, kernel)):
        return
    (rate, k), letter = found, of.fresh("v", "w", "z")
    size, shape = -k if sign(k, of.facts).negative else k, factored((kernel.degree + 1) / k)
    inner = of.tree(rate * of.x**k) if not rate.is_Add else of.neat(rate) * of.power(of.letter, k)
    gathered = of.over(of.power(of.letter, kernel.degree) * call("exp", -inner))
    yield Move(say("Gather the powers of {}.", of.letter), (of.tree(kernel.constant) * gathered,))
    scale = of.neat(kernel.constant / (size * power_of(rate, shape, of.facts)))
    if inner != of.letter:
        euler = of.over(of.power(letter, factored(shape - 1)) * call("exp", -letter), letter)
        yield Move(say("Substitute {}.", equal(letter, inner)), (scale * euler,))
    yield Move(
        say("That integral defines the gamma function{}.", _recursion(of)), (scale * call("gamma", of.tree(shape)),)
    )


def _recursion(of: Integrand) -> Prose:
    """`, and Γ(s + 1) = s Γ(s)`, where that cancels the density's own gamma function."""
    s = of.fresh("s", "r", "c")
    cancels = of.factor.is_rational_function(of.x) and to_sympy(of.density).has(sympy.gamma)
    return say(", and {}", equal(call("gamma", s + 1), s * call("gamma", s))) if cancels else ()


def _by_beta_kernel(of: Integrand, kernel: Kernel) -> Iterator[Move]:
    if (of.low, of.high) != (0, 1) or kernel.exponent or kernel.brackets.keys() != {1 - of.x}:
        return
    a, b = kernel.degree + 1, kernel.brackets[1 - of.x] + 1
    scale, (first, second, both) = of.tree(kernel.constant), (call("gamma", of.tree(each)) for each in (a, b, a + b))
    gathered = of.over(multiply((of.power(of.letter, a - 1), of.power(1 - of.letter, b - 1))))
    yield Move(say("Gather the powers of {}.", of.letter), (scale * gathered,))
    family = call("Beta", of.tree(a), of.tree(b))
    reason = say("That is the kernel of {}, whose integral is known{}.", family, _recursion(of))
    yield Move(reason, (scale * (first * second / both),))


def _by_antiderivative(of: Integrand, kernel: Kernel) -> Iterator[Move]:
    """A few powers of x, or an exponential, whose antiderivative is taken between the ends."""
    if kernel.exponent:
        slope = kernel.exponent.get(of.x)
        if kernel.powers or len(kernel.exponent) > 1 or slope is None or not sign(slope, of.facts).nonzero:
            return
        primitive = kernel.constant * kernel.shape / slope
    else:
        if not all(is_count(power) and power <= TWO for power in kernel.brackets.values()):
            return
        terms = kernel.terms(linear_parts(kernel.constant * kernel.shape, of.x.__eq__))
        if not terms or len(terms) > 4 or any(is_zero(k + 1) for k in terms):
            return
        primitive = sympy.Add(*(c * of.x ** (k + 1) / (k + 1) for k, c in terms.items()))
    is_power = not kernel.exponent  # which vanishes at 0, since the integral converges
    low, high = (
        ZERO if end.is_infinite or (end == 0 and is_power) else primitive.xreplace({of.x: end})
        for end in (of.low, of.high)
    )
    vanishing = ", which vanishes at infinity" * any(end.is_infinite for end in (of.low, of.high))
    reason = say("An antiderivative is {}{}. Take it between the ends.", of.tree(primitive), vanishing)
    yield Move(reason, (of.tree(high) - of.tree(low),))
