"""Logarithms, powers and derivatives."""

from symbayes.algebra.bridge import Opaque, to_sympy
from symbayes.proofs.context import ProofContext
from symbayes.proofs.matching import kind_of
from symbayes.proofs.polynomials import collected, product
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import is_finite
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Derivative,
    Div,
    Mul,
    Node,
    Operator,
    Pow,
    Reduction,
    add,
    call,
    multiply,
)
from symbayes.syntax.walk import names

_POSITIVE = say("each factor is positive")


@rule("log", "The logarithm turns products into sums")
def log_of_product(site: Call, context: ProofContext) -> Rewrite | None:
    whole = site.args[0]
    if not (isinstance(whole, Mul | Div) and all(context.sign(part).positive for part in whole.children())):
        return None
    logs = [ZERO if part == ONE else call("log", part) for part in whole.children()]
    return Rewrite(add(logs) if isinstance(whole, Mul) else logs[0] - logs[1], _POSITIVE)


@rule("log", "The logarithm brings a power down")
def log_of_power(site: Call, context: ProofContext) -> Node | None:
    match site.args[0]:
        case Pow(base, exponent) if context.sign(base).positive:
            return exponent * call("log", base)
        case Call("exp", (exponent,)):
            return exponent
    return None


@rule("log", "The logarithm turns a product of any length into a sum")
def log_of_long_product(site: Call, context: ProofContext) -> Rewrite | None:
    match site.args[0]:
        case Reduction("prod", body, span) as whole if is_finite(whole) and context.sign(body).positive:
            return Rewrite(Reduction("sum", call("log", body), span), _POSITIVE)
    return None


@rule("Mul", "Powers of the same positive base multiply by adding their exponents")
def powers(site: Mul, context: ProofContext) -> Node | None:
    exponents: dict[Node, list[Node]] = {}
    for factor in site.factors:
        base, exponent = factor.children() if isinstance(factor, Pow) else (factor, ONE)
        exponents.setdefault(base, []).append(exponent)
    repeated = [base for base, found in exponents.items() if found[1:]]
    is_symbolic = any(names(*exponents[base]) for base in repeated)
    if not is_symbolic or not all(context.sign(base).positive for base in repeated):
        return None
    return multiply(base ** collected(add(found)) for base, found in exponents.items())


@rule("Derivative", "Differentiate, by the sum, product and chain rules", "This is a derivative")
def differentiated(site: Derivative, context: ProofContext) -> Node | None:
    slope = to_sympy(site)
    return None if isinstance(slope, Opaque) and slope.node == site else context.node(slope)


@rule("exp log sqrt", "Work out the number")
def at_numbers(site: Call, context: ProofContext) -> Node | None:
    is_number = (
        not names(inside := collected(site.args[0])) and (found := to_sympy(call(site.name, inside))).is_Rational
    )
    return context.node(found) if is_number else None


@rule("E", "A constant in an exponent is a constant factor, and comes out")
def constant_exponent(site: Operator, context: ProofContext) -> Node | None:
    terms = exponent_terms(site.args[0], context)
    fixed, moving = ([each for each in terms if context.is_random(each) == wanted] for wanted in (False, True))
    if not (fixed and moving):
        return None
    return raised(site.args[0], add(fixed)) * Operator("E", (raised(site.args[0], add(moving)),), site.given)


def exponent_terms(power: Node, context: ProofContext) -> list[Node]:
    """Of an exponential, or a power of a constant that is defined for each term alone. Other formulas have none."""
    if kind_of(power) not in ("exp", "Pow") or not context.is_random(exponent := [*power.children()][-1]):
        return []
    terms = [product(*term) for term in linear_terms(exponent, context.is_random)]
    if isinstance(power, Call):
        return terms
    are_counts = all(context.is_whole(each) and context.sign(each).nonnegative for each in terms)
    base = next(power.children())
    return terms if not context.is_random(base) and (context.sign(base).positive or are_counts) else []


def raised(power: Node, exponent: Node) -> Node:
    """The same base to another exponent."""
    return power.base**exponent if isinstance(power, Pow) else call("exp", exponent)
