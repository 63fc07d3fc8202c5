"""The measure of a statistical model: the data vary under `E[.]`, and the parameters under `E[. | x]`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from symbayes.model.families.densities import against, density_at, on_support
from symbayes.model.model import Model, joint_density
from symbayes.syntax.evaluation import Environment, Number, Unevaluable, Value, holds, value
from symbayes.syntax.evaluation.evaluator import at, bound_value
from symbayes.syntax.evaluation.numbers import ZERO, product, quotient, total
from symbayes.syntax.tree import ONE, Div, Group, Mul, Name, Node, Operator, Rel, add, multiply
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import mentions, names
from symbayes.verify.generative import Laws, expanded, with_constants_computed


class ModelMeasure(Laws):
    def __init__(self, model: Model, known: dict[object, Any] | None = None) -> None:
        super().__init__(model.observations, known)
        self.model = model
        self.priors = {names(variable)[0]: law for law in model.priors for variable in law.variables}
        self.data = frozenset(model.observed) | (DATA - {*model.knowns, *model.unknown_names})

    def operate(self, operator: Operator, env: Environment) -> Value:
        operator = expanded(operator, env)
        is_posterior = any(self.is_data(each) for each in operator.given)
        if operator.name in ("P", "pdf") and not any(isinstance(each, Rel) for each in operator.args):
            return self.density(operator, env, is_posterior)
        if not is_posterior:
            kept = tuple(each for each in operator.given if mentions(each, self.laws))
            return super().operate(Operator(operator.name, operator.args, kept), env)
        free = self.free(operator.given)
        if mentions(Group("()", operator.args), [f"{name}_new" for name in self.laws]):
            raise Unevaluable("a moment of a new observation")
        return self.from_means(operator, env, lambda body: self.posterior_mean(body, free, env))

    def is_data(self, part: Node) -> bool:
        if isinstance(part, Name) and not self.model.observed:
            return part.id in self.data or part.id in self.model.knowns
        return isinstance(part, Name) and part.id in self.data

    def free(self, given: Sequence[Node]) -> list[str]:
        if not self.priors:
            raise Unevaluable("a posterior needs a prior")
        if set(self.model.observed) - {*names(*given)} and not DATA & {*names(*given)}:
            raise Unevaluable("a posterior given only some of the data")
        return [name for name in self.priors if not mentions(Group("()", tuple(given)), [name])]

    def density(self, operator: Operator, env: Environment, is_posterior: bool) -> Number:
        """p(θ | x), p(θ), p(x | θ), p(x), p(x, θ), p(x[i] | θ) and p(x_new | x)."""
        args, asked, held = operator.args, names(*operator.args), names(*operator.given)
        parameters = [name for name in asked if name in self.priors]
        if len(args) == 1 and (new := self.new_observation(args[0])):
            if is_posterior:
                return self.posterior_mean(on_support(new), self.free(operator.given), env)
            return density_at(new, env)
        if not all(self.is_data(each) or {*names(each)} <= {*parameters} for each in args):
            raise Unevaluable("this density")
        if is_posterior:
            free = self.free(operator.given)
            nuisance = [name for name in free if name not in parameters]
            return quotient(self.integrated(ONE, nuisance, env), self.integrated(ONE, free, env))
        if not any(map(self.is_data, args)):
            laws = {law.variables: law for law in map(self.priors.get, parameters) if law}
            return product(density_at(law, env) for law in laws.values())
        free = [name for name in self.priors if name not in (*parameters, *held)]
        if not parameters and not free:
            return value(self.model.likelihood, env)
        return self.integrated(ONE, free, env)

    def posterior_mean(self, body: Node, free: list[str], env: Environment) -> Number:
        return quotient(self.integrated(body, free, env), self.integrated(ONE, free, env))

    def integrated(self, body: Node, free: list[str], env: Environment) -> Number:
        """`body` times likelihood times prior, over the `free` parameters."""
        model = self.model
        kernel = multiply((model.likelihood, *map(joint_density, model.priors)))
        key = body, *free, *(env.values.get(name) for name in names(body, kernel, *model.facts()) if name not in free)
        if key not in self.known:
            body, env = with_constants_computed(body, free, env)
            factors = list(_factors(kernel))
            varying = multiply(each for each in factors if mentions(each, free))
            constants = (value(each, env) for each in factors if not mentions(each, free))
            self.known[key] = product((*constants, self._over(body, varying, free, env)))
        return self.known[key]

    def _over(self, body: Node, kernel: Node, free: list[str], env: Environment) -> Number:
        domain = [fact for fact in self.model.facts() if mentions(fact, self.priors)]
        if not free:
            inside = all(holds(fact, env) for fact in domain)
            weight = value(kernel, env) if inside else ZERO
            return product((weight, bound_value(body, env))) if weight else ZERO
        law, later = self.priors[free[0]], free[1:]
        variable = next(each for each in law.variables if mentions(each, free[:1]))
        if len(law.variables) > 1 and not any(name in later for name in names(*law.variables)):
            rest = 1 - add(each for each in law.variables if each != variable)
            return self._over(body, kernel, later, at(variable, value(rest, env), env))
        support = [fact for fact in domain if mentions(fact, free[:1]) and not mentions(fact, later)]
        if len(law.variables) > 1:
            support.append(Rel((add(each for each in law.variables if not mentions(each, later)), ONE), ("<=",)))

        def inner(there: Environment) -> Number:
            return self._over(body, kernel, later, there)

        for fact in support:
            match fact:
                case Rel((_, Group("{}", items)), ("in",)):
                    return total(inner(at(variable, value(item, env), env)) for item in items)
        if later:
            return against(ONE, variable, support, inner, env, discrete=law.discrete)
        return against(kernel, variable, support, partial(bound_value, body), env, discrete=law.discrete, rough=[body])


def _factors(formula: Node) -> Iterator[Node]:
    if isinstance(formula, Mul):
        yield from (each for factor in formula.factors for each in _factors(factor))
    elif isinstance(formula, Div):
        yield from (*_factors(formula.top), *(1 / each for each in _factors(formula.bottom)))
    else:
        yield formula
