"""One result, as Python programs see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from symbayes.derivation import result
from symbayes.model.families.densities import on_support
from symbayes.solving import Solved
from symbayes.syntax.printing import latex, plain, prose_text
from symbayes.syntax.tree import Group, Node, equal, relation


@dataclass(frozen=True, slots=True, repr=False, kw_only=True)
class Result(result.Result):
    """The answer for one unknown, query or claim, with its `name`, `status`, `value` and `conditions`.

    >>> symbayes.derive("x[i] ~ Poisson(rate)")["rate"]
    <Result rate: closed-form, mean(x)>
    """

    solved: Solved = field(compare=False)
    symbols: Mapping[str, Any] = field(compare=False)  # the user's own, for `value`

    @classmethod
    def of(cls, found: result.Result, solved: Solved, symbols: Mapping[str, Any]) -> "Result":
        return cls(**{each.name: getattr(found, each.name) for each in fields(found)}, solved=solved, symbols=symbols)

    @property
    def value(self) -> Any:
        """The formula as a SymPy expression, or None where there is none. Of a law, it is the density.

        >>> symbayes.derive("X ~ Exponential(r); find Var(X)")[0].value
        r**(-2)
        """
        if self.solved.problem.matrices:
            from symbayes.algebra.standard_matrices import to_matrix_expression

            return self.formula and to_matrix_expression(self.formula, self.solved.problem.scope)
        from symbayes.algebra.standard import to_standard_sympy

        formula = on_support(self.law) if self.law else self.formula
        return None if formula is None else to_standard_sympy(formula, self.symbols)

    def distribution(self, data: Any = None, /, **values: Any) -> Any:
        """A result that is a law, on these data, as a frozen distribution of `scipy.stats`.

        >>> d = symbayes.derive("x[i] ~ Bernoulli(p); p ~ Beta(1, 1); find Posterior(p)")
        >>> float(d[0].distribution(x=[1, 1, 0]).mean())
        0.6
        """
        from symbayes.numeric.frames import columns_of
        from symbayes.solving.frozen import frozen

        return frozen(self.solved, self, columns_of(self.solved.problem, self.solved.solutions, data, values))

    def _sympy_(self) -> Any:
        """Lets SymPy's functions take a result for its value."""
        if (value := self.value) is None:
            raise TypeError(f"{self.name} has no formula: it is {self.status}.")
        return value

    def __repr__(self) -> str:
        answer = self.statement or self.formula or (self.bounds and Group("[]", self.bounds))
        said = plain(answer) if answer else ", ".join(self.best) or prose_text(self.reason)
        provided = f", provided {' and '.join(map(plain, self.conditions))}" if self.conditions else ""
        return f"<Result {self.name}: {self.status}{', ' * bool(said)}{said}{provided}>"

    def _repr_latex_(self) -> str | None:
        if self.conditions or (self.status != "closed-form" and self.status != "determined"):
            return None  # a formula alone would say too little
        headline: Node | None = self.statement or (self.formula and equal(self.subject, self.formula))
        headline = headline or (self.bounds and relation(self.subject, "in", Group("[]", self.bounds)))
        return f"$${latex(headline)}$$" if headline else None
