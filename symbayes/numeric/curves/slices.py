"""The model as a function of one unknown, with the others held at their estimates."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.model.model import Model, joint_density
from symbayes.model.problem import Problem
from symbayes.numeric.curves.shapes import Array, Interval, Shape
from symbayes.numeric.grid import on_grid
from symbayes.numeric.summaries import Summaries
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Group, Indexed, Node, Pow, Rel, call, multiply
from symbayes.syntax.walk import mentions, names, walk


class Slice:
    def __init__(self, problem: Problem, model: Model, variable: Node, estimates: Mapping[Node, Fraction]) -> None:
        if variable not in model.unknowns:
            raise SymbayesError(f"Plot against an unknown: {', '.join(map(plain, model.unknowns))}.")
        self.problem, self.model, self.variable = problem, model, variable
        self.others = {each: estimates.get(each) for each in model.unknowns if each != variable}
        self.held: dict[Node, Fraction] = {}  # the other unknowns that the curves turned out to need
        self.prior = multiply(
            joint_density(law) for law in model.priors if mentions(joint_density(law), names(variable))
        )
        self.range = self._about((*model.assumed, *model.implied))

    def _about(self, facts: Iterable[Node]) -> list[Node]:
        return [fact for fact in facts if mentions(fact, names(self.variable))]

    def at(self, formula: Node, points: Array) -> Array:
        for other, estimate in self.others.items():
            if mentions(formula, names(other)):
                if estimate is None:
                    raise SymbayesError(f"The curve needs an estimate of {plain(other)} on the data to hold it at.")
                self.held[other] = estimate
        # An unknown is a name or the square of one.
        values = {
            names(other)[0]: float(value) ** (0.5 if isinstance(other, Pow) else 1)
            for other, value in self.held.items()
        }
        return on_grid(self.problem, formula, self.variable, points, values)

    def number(self, formula: Node) -> float:
        return float(self.at(formula, np.zeros(1))[0])

    def choices(self) -> Array | None:
        """The values of a finite range."""
        for fact in self.range:
            match fact:
                case Rel((variable, Group("{}", values)), ("in",)) if variable == self.variable:
                    return np.unique([self.number(value) for value in values])
        return None

    @property
    def whole(self) -> bool:
        discrete_prior = any(law.discrete and law.variables == (self.variable,) for law in self.model.priors)
        return discrete_prior or Call("integer", (self.variable,)) in self.range

    def shape(self, kind: str) -> Shape:
        """`kind` is Prior, Posterior, Likelihood or LogLikelihood."""
        model = self.model
        own_prior = [law for law in model.priors if self.variable in law.variables]
        factors, supports, limits = [], [], self.range
        if kind in ("Prior", "Posterior"):
            if not own_prior:
                name = plain(self.variable)
                raise SymbayesError(f"{kind}({name}) needs a prior, such as {name} ~ Beta(2, 3).")
            factors.append(self.prior if kind == "Posterior" else multiply(map(joint_density, own_prior)))
            supports += self._about(model.prior_supports)
        if kind == "Prior":
            limits = [fact for fact in limits if not mentions(fact, model.observed)]
        elif not (model.observations or model.likelihoods):
            raise SymbayesError(f"{kind}({plain(self.variable)}) needs a sample or a likelihood.")
        else:
            summaries = Summaries(self.problem, self.problem.data)
            factors.append(summaries.kernel(model.likelihood, model.unknown_names))
            supports += map(summaries.for_all, self._about(model.supports))
        logarithm = call("log", multiply(factors))

        def log(points: Array) -> Array:
            values = np.where(self._holds(supports, points), self.at(logarithm, points), -np.inf)
            return np.where(self._holds(limits, points), values, np.nan)

        return Shape(log, self.bounds((*limits, *supports)), self.whole)

    def _holds(self, facts: Sequence[Node], points: Array) -> Array:
        comparisons = (fact for fact in facts if isinstance(fact, Rel) and fact.ops != ("in",))
        return np.all([np.ones_like(points), *(self.at(fact, points) == 1 for fact in comparisons)], axis=0)

    def bounds(self, facts: Iterable[Node]) -> Interval:
        """The tightest bounds among the facts that are linear in the variable, such as `1 - theta >= 0`."""
        low, high = 0.0 if isinstance(self.variable, Pow) else -np.inf, np.inf
        for fact in facts:
            if not (isinstance(fact, Rel) and fact.ops[0][0] in "<>") or any(
                isinstance(p, Indexed) for p in walk(fact)
            ):
                continue
            larger, smaller = fact.terms if fact.ops[0][0] == ">" else fact.terms[::-1]
            at_0, at_1, at_4 = self.at(larger - smaller, np.array([0.0, 1.0, 4.0]))
            slope = at_1 - at_0
            if slope and np.isfinite(slope) and np.isclose(at_4 - at_0, 4 * slope):
                root = float(-at_0 / slope) + 0.0
                low, high = (max(low, root), high) if slope > 0 else (low, min(high, root))
        return low, high
