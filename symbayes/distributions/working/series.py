"""The moves by which a mean under a mass function is worked by hand. Each way reads the term's shape, or declines."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import oo

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential, kernel_of
from symbayes.algebra.integrals.terms import as_gammas
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import slope_of
from symbayes.distributions.working.integrand import Integrand, Move
from symbayes.errors import SymbayesError
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Keyword, Mul, Name, Pow, add, call, equal, multiply
from symbayes.syntax.walk import mentions, names, rewrite, walk

_MOST_WRITTEN_OUT = 6  # terms


def series_moves(of: Integrand, standard: str) -> list[Move]:
    """`standard` names the series that gave the value."""
    ways = (_term_by_term(of), _by_geometric_series(of), _by_shifting(of), _by_tilting(of, standard))
    return next(filter(None, map(list, ways)), [])


def falling(x: Expr, order: int) -> Expr:
    """x (x - 1) ⋯, with that many factors."""
    return sympy.Mul(*(x - k for k in range(order)))


def is_short(law: Law, low: Expr, high: Expr) -> bool:
    """Whether a sum over its values is simply written out."""
    is_finite = low.is_Integer and high.is_Integer
    return bool(is_finite and high - low < (_MOST_WRITTEN_OUT if law.written.name != "Binomial" else 2))


def _order(of: Integrand) -> int:
    """Of the falling factorial that the factor is, or 0."""
    order = int(sympy.degree(of.factor, of.x)) if of.factor.is_polynomial(of.x) else 0
    return order if sympy.expand(of.factor - falling(of.x, order)) == 0 else 0


def _term_by_term(of: Integrand) -> Iterator[Move]:
    if is_short(of.law, of.low, of.high):
        values = map(sympy.Integer, range(int(of.low), int(of.high) + 1))
        pairs = ((of.factor.xreplace({of.x: k}), to_sympy(of.density).xreplace({of.x: k})) for k in values)
        terms = (Mul((of.tree(value), of.neat(mass))) for value, mass in pairs)
        yield Move(say("Write out the terms."), (add(terms),))


def _by_geometric_series(of: Integrand) -> Iterator[Move]:
    """A falling factorial times q^k is a derivative of q^k."""
    kernel, order = kernel_of(to_sympy(of.density), of.x, of.facts), _order(of)
    if not order or of.high != oo or of.low not in (0, 1) or kernel.powers or kernel.exponent.keys() != {of.x}:
        return
    ratio, q = exponential(kernel.exponent[of.x]), of.fresh("q", "z", "w")
    scale, shown = kernel.constant * ratio**order, of.tree(ratio)
    terms = of.over(of.tree(of.factor) * shown ** of.tree(of.x - order), ends=(sympy.S(order), oo))
    yield Move(
        say("Take out the constant{}.", ", and drop what is 0" * bool(order > of.low)), (of.scaled(scale, terms),)
    )
    whole = equal(of.over(q**of.letter, ends=(ZERO, oo)), 1 / (1 - q))
    times = {1: "", 2: " twice"}.get(order, f" {order} times")
    reason = say(
        "That is the geometric series {}, differentiated{} term by term, at {}.", whole, times, equal(q, shown)
    )
    yield Move(reason, (of.scaled(scale, of.tree(sympy.factorial(order)) / (1 - shown) ** (order + 1)),))


def _by_shifting(of: Integrand) -> Iterator[Move]:
    """A falling factorial cancels into the factorial below the line, and leaves the masses of a like law."""
    if not (order := _order(of)) or not of.law.is_named:
        return
    letter = of.fresh("j", "l", "r")
    j = to_sympy(letter)
    shifted = as_gammas(to_sympy(of.density), of.x).xreplace({of.x: j + order}) * sympy.gamma(j + order + 1)
    for change in (0, -order, order):
        try:
            like = _with_counts_moved(of, change, letter)
        except SymbayesError:  # a count would fall below its range
            continue
        assert like.density is not None
        masses = as_gammas(to_sympy(like.density), j) * sympy.gamma(j + 1)
        ratio = kernel_of(shifted / masses, j, of.facts)
        if not (ratio.powers or ratio.exponent):
            break
    else:
        return
    where, ranges = range_of(letter, like.support, of.facts, True), tuple({*like.ranges} - {*of.law.ranges})
    conditions = tuple(each for each in like.ranges if each in ranges)
    scale = tidy(ratio.constant, of.facts)
    reason = say(
        "{} 0. In the others, {} cancels into {}. Shift the index to {}, and take out the constant.",
        say("The term at {} is" if order == 1 else "The terms below {} are", equal(of.letter, order - (order == 1))),
        of.tree(of.factor),
        call("factorial", of.letter),
        equal(letter, of.letter - order),
    )
    yield Move(reason, (of.scaled(scale, of.over(like.density, letter, (where.low, where.high))),), conditions)
    yield Move(say("Those are the probabilities of {}, so they add up to 1.", like.written))


def _with_counts_moved(of: Integrand, change: int, variable: Name) -> Law:
    """The same family, with `change` added to each argument that stands in a binomial coefficient."""
    slots = {slot: Name(f"_{k}") for k, slot in enumerate(of.law.parameters)}
    general = build_law(Call(of.law.written.name, tuple(Keyword(*pair) for pair in slots.items())), (variable,))
    coefficients = [
        each for each in walk(general.density or variable) if isinstance(each, Call) and each.name == "binomial"
    ]
    values = {
        slot: of.tree(to_sympy(each) + change) if slots[slot].id in names(*coefficients) else each
        for slot, each in of.law.parameters.items()
    }
    is_named = any(isinstance(each, Keyword) for each in of.law.written.args)
    arguments = (Keyword(slot, each) if is_named else each for slot, each in values.items())
    return build_law(replace(of.law.written, args=tuple(arguments)), (variable,))


def _by_tilting(of: Integrand, standard: str) -> Iterator[Move]:
    """A factor s^k, as exp(tk) is, joins the power of k that the mass function has."""
    tilt = kernel_of(of.factor, of.x, of.facts)
    powers = (each for each in walk(of.density) if isinstance(each, Pow) and not mentions(each.base, (of.x.name,)))
    power = next((each for each in powers if slope_of(to_sympy(each.exponent), of.x) == ONE), None)
    if power is None or tilt.powers or tilt.exponent.keys() != {of.x}:
        return
    ratio = exponential(tilt.exponent[of.x])
    joined = Pow(multiply((power.base, of.tree(ratio))), power.exponent)
    scale = tilt.constant * ratio ** (of.x - to_sympy(power.exponent))
    body = rewrite(of.density, lambda part: joined if part == power else part)
    yield Move(
        say("Gather the factors that are raised to the power {}.", of.letter), (of.scaled(scale, of.over(body)),)
    )
    yield Move(say("Add that up by {}.", standard))
