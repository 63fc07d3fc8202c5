"""Logarithms and powers."""

from collections.abc import Sequence

from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import is_finite
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import collected, key
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Add, Call, Div, Mul, Node, Pow, Reduction, add, call, multiply
from symbayes.syntax.walk import names


def _all_positive(parts: Sequence[Node], setting: Setting) -> bool:
    return all(setting.sign(part).positive for part in parts)


@rule("log", "The logarithm turns products into sums")
def log_of_product(site: Call, setting: Setting) -> Rewrite | None:
    match site.args[0]:
        case Mul(factors) if _all_positive(factors, setting):
            return Rewrite(add(call("log", factor) for factor in factors), say("each factor is positive"))
        case Div(top, bottom) if _all_positive((top, bottom), setting):
            return Rewrite(
                (call("log", top) if top != ONE else ZERO) - call("log", bottom), say("each factor is positive")
            )
    return None


@rule("log", "The logarithm brings a power down")
def log_of_power(site: Call, setting: Setting) -> Node | None:
    match site.args[0]:
        case Pow(base, exponent) if _all_positive((base,), setting):
            return exponent * call("log", base)
        case Call("exp", (exponent,)):
            return exponent
    return None


@rule("log", "The logarithm turns a product of any length into a sum")
def log_of_long_product(site: Call, setting: Setting) -> Rewrite | None:
    whole = site.args[0]
    if (
        isinstance(whole, Reduction)
        and whole.op == "prod"
        and is_finite(whole)
        and _all_positive((whole.body,), setting)
    ):
        return Rewrite(Reduction("sum", call("log", whole.body), whole.span), say("each factor is positive"))
    return None


@rule("Mul", "Powers of the same positive base multiply by adding their exponents")
def powers(site: Mul, setting: Setting) -> Node | None:
    exponents: dict[object, tuple[Node, list[Node]]] = {}
    for factor in site.factors:
        base, exponent = (factor.base, factor.exponent) if isinstance(factor, Pow) else (factor, ONE)
        exponents.setdefault(key(base), (base, []))[1].append(exponent)
    repeated = [(base, found) for base, found in exponents.values() if len(found) > 1]
    if not any(names(*found) for _, found in repeated) or not _all_positive([base for base, _ in repeated], setting):
        return None
    return multiply(base ** collected(Add(tuple(found))) for base, found in exponents.values())
