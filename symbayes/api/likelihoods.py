"""Estimators from a likelihood that is a SymPy expression or a Python function, by writing it as a problem."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from symbayes.api.derivation import Derivation
from symbayes.errors import SymbayesError
from symbayes.model.read import read_problem
from symbayes.solving import solve
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Name

_ASSUMPTIONS = {"positive": "> 0", "nonnegative": ">= 0", "negative": "< 0", "nonpositive": "<= 0"}


def mle(likelihood: Any, *unknowns: Any, assume: Any = (), log: bool = False) -> Derivation:
    """The maximum-likelihood estimator. `assume` is text or SymPy relations; `log` says that it is a log-likelihood.

    >>> p, T, H = sympy.symbols("p T H", positive=True)
    >>> symbayes.mle(p**T * (1 - p) ** H, p)[p].value
    T/(H + T)
    """
    return _derivation(likelihood, _flat(unknowns), {}, assume, log)


def map_estimate(likelihood: Any, *unknowns: Any, prior: Any, assume: Any = (), log: bool = False) -> Derivation:
    """The posterior mode. `prior` is a law such as "Beta(a, b)" or a SymPy density, or a dict of them by unknown.

    >>> p, T, H = sympy.symbols("p T H", positive=True)
    >>> symbayes.map_estimate(p**T * (1 - p) ** H, p, prior="Beta(2, 2)")[p].value
    (T + 1)/(H + T + 2)
    """
    targets = _flat(unknowns)
    if not isinstance(prior, Mapping):
        if len(targets) != 1:
            raise SymbayesError('With several unknowns, give each its prior: prior={mu: "Normal(0, 1)", ...}.')
        prior = {targets[0]: prior}
    return _derivation(likelihood, targets, prior, assume, log)


def _flat(items: Sequence[Any]) -> list[Any]:
    return [each for item in items for each in (item if isinstance(item, list | tuple) else (item,))]


def _derivation(likelihood: Any, unknowns: list[Any], priors: Mapping[Any, Any], assume: Any, log: bool) -> Derivation:
    import sympy

    from symbayes.algebra.arranging import from_sympy

    def text(part: Any) -> str:
        if not isinstance(part, str | sympy.Basic):
            raise SymbayesError(f"Expected text or a SymPy expression, not {type(part).__name__}.")
        return part if isinstance(part, str) else plain(from_sympy(part, order))

    order = [str(unknown) for unknown in unknowns]
    facts = _flat([assume])
    symbols = _symbols(
        [part for part in (likelihood, *unknowns, *priors.values(), *facts) if isinstance(part, sympy.Basic)]
    )
    typeset, implied = None, tuple[str, ...]()
    if callable(likelihood) and not isinstance(likelihood, sympy.Basic):
        from symbayes.model.python_function import read_function

        function = read_function(likelihood, order)
        likelihood, typeset, implied = plain(function.body), function.latex, function.statements
        unknowns = unknowns or list(function.parameters[:1])
    if not unknowns:
        raise SymbayesError("Say which symbols are unknown, as in mle(likelihood, theta).")
    lines = [
        f"{'log' * log}likelihood {text(likelihood)}",
        *(f"{text(name)} ~ {law if isinstance(law, str) else f'density({text(law)})'}" for name, law in priors.items()),
        *(f"assume {fact}" for fact in (*map(text, facts), *_carried(symbols))),
        *implied,
        f"estimate {', '.join(map(text, unknowns))}",
    ]
    problem = replace(read_problem("\n".join(lines)), source_latex=typeset, has_defaults=bool(implied))
    return Derivation(solve(problem), symbols=symbols)


def _symbols(expressions: Sequence[Any]) -> dict[str, Any]:
    """The user's own symbols, by the names that the problem will give them."""
    import sympy

    symbols: dict[str, Any] = {}
    for expression in expressions:
        bases = {base.name: base for base in expression.atoms(sympy.IndexedBase)}
        for symbol in sorted(expression.atoms(sympy.Symbol), key=str):
            try:
                name = read(symbol.name)
            except SymbayesError:
                name = None
            own = bases.get(symbol.name, symbol)
            if not isinstance(name, Name) or name.id == "pi" or symbols.setdefault(name.id, own) != own:
                raise SymbayesError(f"The symbol {symbol.name!r} needs a plain name of its own, such as theta or mu0.")
    return symbols


def _carried(symbols: Mapping[str, Any]) -> Iterator[str]:
    """What the symbols' own assumptions say, such as `positive=True`."""
    for name, symbol in symbols.items():
        if name not in ("i", "j"):
            yield from [f"{name} {bound}" for sign, bound in _ASSUMPTIONS.items() if getattr(symbol, f"is_{sign}")][:1]
            if symbol.is_integer:
                yield f"{name} integer"
