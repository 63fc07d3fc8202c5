"""Reads `y[i] = a + b*t[i] + e[i]` with `e[i] ~ Normal(0, sigma^2)` as the law of y[i]."""

from symbayes.errors import SymbayesError
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Call, Keyword, Node, add
from symbayes.syntax.walk import mentions, names

_LOCATION_FAMILIES = ("Normal", "Laplace", "Cauchy", "Logistic", "Gumbel")


def signal_of(noise: Law, meaning: Node) -> Node:
    return add(term for term in (meaning.terms if isinstance(meaning, Add) else (meaning,)) if term != noise.variable)


def shifted(noise: Law, response: Node, meaning: Node) -> Law:
    terms = list(meaning.terms if isinstance(meaning, Add) else (meaning,))
    signal = signal_of(noise, meaning)
    is_added_once = terms.count(noise.variable) == 1 and not mentions(signal, names(noise.variable)[:1])
    if not is_added_once or noise.written.name not in _LOCATION_FAMILIES:
        example = f"{plain(response)} ~ Normal(a + b*t[i], sigma^2)"
        raise SymbayesError(f"give the law of {plain(response)} itself, as in {example}.")
    (_, centre), (spread, scale) = noise.parameters.items()
    args = (signal + centre, noise.written.args[1] if scale in noise.written.args else Keyword(spread, scale))
    return build_law(Call(noise.written.name, args), (response,), noise.span)
