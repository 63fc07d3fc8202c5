"""E, Cov, Law and the other operators, from the laws as they are stated.

Each variable is written as its mean plus a root of its covariance times fresh noise, parents first. Evidence that is
linear in normal noise confines that noise to a plane. A variable with a Wishart or a gamma prior is averaged last.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from graphlib import TopologicalSorter

import numpy as np

from symbayes.model.matrices.draws import flattened
from symbayes.model.matrices.laws import ENTRY, WISHARTS, MatrixLaw
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.symbols import ancestors
from symbayes.syntax.evaluation import MP, Environment, Measure, Number, Undefined, Unevaluable, Value, real
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import DIFFERENCES, at, points, value
from symbayes.syntax.information import is_measure, sides_of
from symbayes.syntax.tree import Call, Choice, Group, Indexed, Name, Node, Operator, Pow, Rel
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import mentions, names, walk
from symbayes.verify.matrices import cubature, lawless, optima
from symbayes.verify.matrices.laws import Normal, Wishart, fitted_wishart, moments
from symbayes.verify.meanings import renewed

Quantity = Callable[[Environment], Value]

_KINKS = ("abs", "sign", "floor", "ceil", "min", "max", "indicator", "mod")
_SCALES = (*WISHARTS, "Gamma", "InverseGamma")


class StatedLaws(Measure):
    """The `held` names are taken as constants, whatever their laws, as an unknown is in its estimator's bias."""

    tolerance = DIFFERENCES

    def __init__(self, model: MatrixModel, held: frozenset[str] = frozenset()) -> None:
        self.model, self.lawless = model, lawless.lawless_names(model) - held
        own = [law for law in model.laws if held.isdisjoint(law.names)]
        asked = {*model.shapes} - {name for law in own for name in law.names}
        fresh = [law for law in own if law.span or any(f"{name}_new" in asked for name in law.names)]
        own = [*(_of_a_new_one(law) for law in fresh if not model.law_of(f"{law.names[0]}_new")), *own]
        self.laws = {name: law for law in own for name in law.names}
        self.random = {*self.laws, *self.lawless}
        self.parents = {name: {*names(law.written)} & self.random - {*law.names} for name, law in self.laws.items()}
        self.order = [name for name in TopologicalSorter(self.parents).static_order() if name in self.laws]
        self._known: dict[object, tuple[object, Value]] = {}

    def operate(self, operator: Operator, env: Environment) -> Value:
        """Remembered, since one under E is met at every outcome."""
        averaged = self._above(names(*operator.args), ()) if not operator.given and operator.name != "pdf" else ()
        used = [each for name, each in env.values.items() if name not in averaged]
        key = (operator, *env.values, *(each if type(each) is Fraction else id(each) for each in used), id(env.calls))
        if key not in self._known:
            self._known[key] = (used, env.calls), self._operated(operator, env)
        return self._known[key][1]

    def _operated(self, operator: Operator, env: Environment) -> Value:
        if is_measure(operator):
            return self._information(operator, env)
        given, env = self.observed(operator.given, env)
        match operator.name, operator.args:
            case "at", (formula,):
                return value(formula, env)
            case "E", (formula,):
                return self.expect(lambda each: value(formula, each), (formula,), given, env)
            case "Var" | "Cov", (first, *others):
                return self._moments(first, (first, *others)[-1], given, env).covariance
            case "Mode", (formula,):
                return self.law_of((formula,), given, env).mode
            case "pdf", args:
                members, env = self.observed(args, env)
                return MP.exp(self.log_density(members, given, env))
            case "P", (Rel((left, right), ("<" | "<=" | ">" | ">=" as op,)),):
                law = self._normal((left - right if op[0] == ">" else right - left,), given, env)
                if not la.is_matrix(law.mean) and law.covariance:
                    return MP.ncdf(real(law.mean) / MP.sqrt(real(law.covariance)))
            case "independent", (first, second):
                self._normal((first, second), given, env)
                return not la.largest(self._moments(first, second, given, env).covariance)
        raise Unevaluable(f"{operator.name} of this has no meaning here")

    def observed(self, events: Sequence[Node], env: Environment) -> tuple[tuple[Node, ...], Environment]:
        """The formulas whose values are given, and an environment in which they have those values."""
        found: list[Node] = []
        for event in events:
            match event:
                case Name(name) if name in DATA and name not in self.model.shapes:
                    found += self.model.observed()
                case Indexed(base, Name(index)) if index not in env.values:
                    found.append(Name(base))
                case Rel((formula, point), ("=",)):
                    found.append(formula)
                    env = self._where(formula, point, env)
                case Rel() | Choice():
                    raise Unevaluable("only values can be given")
                case Group(_, items):
                    found += items
                case _:
                    found.append(event)
        return tuple(each for each in found if mentions(each, self.random)), env

    def _where(self, formula: Node, point: Node, env: Environment) -> Environment:
        with suppress(Unevaluable):
            return at(formula, value(point, env), env)
        free = sorted(self.random.intersection(names(formula)))
        if not free or (found := optima.solved([formula - point], free, env)) is None:
            raise Undefined("a given value that no outcome has")
        return found

    def expect(self, quantity: Quantity, of: Sequence[Node], given: Sequence[Node], env: Environment) -> Value:
        """The mean of a quantity that depends on the random names in the formulas `of`."""
        drawn, evidence = self._relevant(of, given)
        if free := frozenset(drawn & self.lawless):
            if not self.lawless.issuperset(self._above(names(*evidence), ())):
                raise Unevaluable("evidence on a variable that has no law")
            everyone = free | self.lawless.intersection(names(*given))
            cases = [env.given(each) for each in lawless.outcomes(self.model, everyone, env)]
            cases = [each for each in cases if all(la.agree(value(g, each), value(g, env)) for g in evidence)]
            if not cases:
                raise Unevaluable("a given value that the variable does not take")
            known = (*(each for each in given if each not in evidence), *map(Name, everyone))
            terms = [self.expect(quantity, of, known, each) if drawn - everyone else quantity(each) for each in cases]
            return cubature.cleaned(la.multiplied(Fraction(1, len(terms)), la.added(terms)), la.largest(terms[0]))
        if scale := self._scale(drawn, given):
            return self._over_a_scale(scale, lambda each: self.expect(quantity, of, (*given, scale), each), given, env)
        if any(_has_a_kink(part) and mentions(part, drawn) for each in of for part in walk(each)):
            raise Unevaluable("only the mean of a polynomial of low degree is computed")
        outcome, size = self._outcomes(drawn, evidence, env)
        return cubature.mean(lambda noise: quantity(outcome(noise)), size, self._are_normal(drawn))

    def law_of(self, members: Sequence[Node], given: Sequence[Node], env: Environment) -> Normal | Wishart:
        if members[1:] or self._scale({*names(*members)} & self.laws.keys(), given) not in members:
            return self._normal(members, given, env)
        (variable,) = members
        below = tuple(each for each in given if not self._above(names(each), ()).isdisjoint(names(variable)))
        others = tuple(each for each in given if each not in below)

        def kernel(point: Value) -> Number:
            there = at(variable, point, env)
            own = self._own_density((variable,), others, there)
            if own is None:
                raise Unevaluable("a prior that rests on what is not given")
            return own + (self.log_density(below, (*others, variable), there) if below else 0)

        return fitted_wishart(kernel, len(la.matrix(value(variable, env))))

    def log_density(self, members: Sequence[Node], given: Sequence[Node], env: Environment) -> Number:
        if (own := self._own_density(members, given, env)) is not None:
            return own
        if (scale := self._scale(self._relevant(members, given)[0], given)) is None:
            return self._normal(members, given, env).log_density(self._stacked(members, env))
        rest, point = tuple(each for each in members if names(each) != names(scale)), value(scale, env)
        joint = self.law_of((scale,), given, env).log_density(point)
        joint += self.log_density(rest, (*given, scale), env) if rest else 0
        return joint - (self.law_of((scale,), (*given, *rest), env).log_density(point) if rest == members else 0)

    def _own_density(self, members: Sequence[Node], given: Sequence[Node], env: Environment) -> Number | None:
        """The product of their own laws, where those rest on nothing else and nothing given rests on them."""
        own, known = self._whole(members), self._whole(given)
        laws = dict.fromkeys(self.laws.get(name) for name in own)
        rests = any(not self.parents.get(name, set()) <= own | known for name in own)
        if rests or len(own) < len(members) or not own.isdisjoint(self._above(names(*given), ())):
            return None
        if not all(law and own.issuperset(law.names) and law.family != "any" for law in laws):
            return None
        return MP.fsum(real(value(law.total_log_density, env)) for law in laws if law)

    def _normal(self, members: Sequence[Node], given: Sequence[Node], env: Environment) -> Normal:
        drawn, evidence = self._relevant(members, given)
        if self._are_normal(drawn):
            outcome, size = self._outcomes(drawn, evidence, env)
            if cubature.degree(lambda noise: self._stacked(members, outcome(noise)), size) < 2:
                centre, slopes = _linear(lambda noise: self._stacked(members, outcome(noise)), size)
                return Normal(centre, la.multiplied(slopes, slopes.T))
        raise Unevaluable("a law that is neither normal nor Wishart")

    def _moments(self, first: Node, second: Node, given: Sequence[Node], env: Environment) -> Normal:
        def together(each: Environment) -> Value:
            left = value(first, each)
            right = la.transposed(left if second is first else value(second, each))
            return np.block(
                [[la.matrix(1), la.matrix(right)], [la.matrix(left), la.matrix(la.multiplied(left, right))]]
            )

        means = self.expect(together, (first, second), given, env)
        spread = la.subtracted(la.squeezed(means[1:, 1:]), la.multiplied(means[1:, :1], means[:1, 1:]))
        return Normal(la.squeezed(means[1:, :1]), cubature.cleaned(spread, la.largest(means[1:, 1:])))

    def _information(self, measure: Operator, env: Environment) -> Number:
        """Under normal laws an entropy does not depend on the value that is given."""
        sides = [(self.observed(side.members, env)[0], self.observed(side.given, env)[0]) for side in sides_of(measure)]
        if measure.name in ("KL", "CrossEntropy") and not all(members for members, _ in sides):
            laws = [_written(each, env) for each in measure.args]
        else:
            laws = [self._normal(*side, env) for side in sides[: 1 if measure.name == "MutualInformation" else 2]]
        if measure.name == "MutualInformation":
            known = self._normal(sides[0][0], (*sides[0][1], *sides[1][0]), env)
            return laws[0].cross_entropy_of(laws[0]) - known.cross_entropy_of(known)
        return laws[-1].cross_entropy_of(laws[0]) - (measure.name == "KL") * laws[0].cross_entropy_of(laws[0])

    def _over_a_scale(self, variable: Node, quantity: Quantity, given: Sequence[Node], env: Environment) -> Value:
        """For a quantity that is linear in the variable or in its inverse."""
        law, here = self.law_of((variable,), given, env), value(variable, env)
        assert isinstance(law, Wishart)
        unit = la.squeezed(la.eye(law.size))
        for power, change in ((1, lambda point: point), (-1, la.inverted)):
            line = [
                la.added((la.multiplied(Fraction(k + 1), here), la.multiplied(Fraction(k), unit))) for k in range(3)
            ]
            low, middle, high = (quantity(at(variable, change(point), env)) for point in line)
            if la.agree(la.added((low, high)), la.added((middle, middle)), self.tolerance):
                return quantity(at(variable, change(law.moment(power)), env))
        raise Unevaluable("under a Wishart law only the mean of what is linear is computed")

    def _outcomes(
        self, drawn: set[str], evidence: Sequence[Node], env: Environment
    ) -> tuple[Callable[[Sequence[Number]], Environment], int]:
        """The values of the variables as a function of noise that is free, and the size of that noise."""
        laws = list(dict.fromkeys(self.laws[name] for name in self.order if name in drawn))
        seen, size = (
            self._whole(evidence),
            sum(len(flattened(value(Name(name), env))) for law in laws for name in law.names),
        )
        roots: dict[object, tuple[Normal, Value]] = {}  # kept while the parameters stay the same

        def outcome(noise: Sequence[Number]) -> tuple[Environment, Value]:
            """What is seen keeps its value for its children. Its drawn value is the evidence."""
            there, fresh, left = env, env, iter(noise)
            for law in laws:
                for cell in _cells(law, env):
                    if (place := (law, *cell.values())) not in roots or self.parents[law.names[0]] & drawn - seen:
                        own = _normal_at(law, there.given(cell))
                        is_known = place in roots and la.agree(own.covariance, roots[place][0].covariance)
                        roots[place] = own, roots[place][1] if is_known else lawless.root(own.covariance)
                    own, root = roots[place]
                    step = la.multiplied(root, la.shaped((next(left) for _ in la.entries(own.mean)), own.mean))
                    variable = law.scalar.variable if law.scalar else law.variable
                    changed = at(variable, la.added((own.mean, step)), fresh.given(cell)).values
                    fresh = fresh.given({name: changed[name] for name in law.names})
                there = there.given({name: fresh.values[name] for name in law.names if name not in seen})
            return there, self._stacked(evidence, fresh) if evidence else None

        if not evidence:
            return lambda noise: outcome(noise)[0], size
        if not self._are_normal(drawn) or cubature.degree(lambda noise: outcome(noise)[1], size) > 1:
            raise Unevaluable("evidence that is not linear in normal variables")
        centre, slopes = _linear(lambda noise: outcome(noise)[1], size)
        gap = la.matrix(la.subtracted(self._stacked(evidence, env), centre))
        start, plane = _plane(slopes, gap)
        return lambda noise: outcome(la.entries(la.added((start, *map(la.multiplied, noise, plane)))))[0], len(plane)

    def _relevant(self, of: Sequence[Node], given: Sequence[Node]) -> tuple[set[str], list[Node]]:
        """The names to draw, and what is given that bears on them. The rest of what is given is merely held."""
        known = self._whole(given)
        drawn, evidence = self._above(names(*of), known), list[Node]()
        for _ in given:
            for each in given:
                own = {name for one in self._whole((each,)) & self.laws.keys() for name in self.laws[one].names}
                parents = (parent for name in own for parent in self.parents[name])
                above = self._above((*names(each), *own, *parents), known)
                is_tied = not drawn.isdisjoint(self.lawless) and mentions(each, self.lawless)
                if each not in evidence and (is_tied or not drawn.isdisjoint(above)):
                    evidence.append(each)
                    drawn |= above | own
        return drawn, evidence

    def _above(self, start: Sequence[str], known: Container[str]) -> set[str]:
        """The random names among these, with their ancestors, as far as those that are known."""
        return ancestors(self.random.intersection(start), lambda name: self.parents.get(name, ()), known)

    def _whole(self, members: Sequence[Node]) -> set[str]:
        return {names(each)[0] for each in members if isinstance(each.base if isinstance(each, Pow) else each, Name)}

    def _are_normal(self, drawn: set[str]) -> bool:
        return all(name in self.laws and self.laws[name].family == "Normal" for name in drawn)

    def _scale(self, drawn: set[str], given: Sequence[Node]) -> Node | None:
        laws = (self.laws[name] for name in self.order if name in drawn - self._whole(given))
        return next((law.variable for law in laws if law.family in _SCALES and not law.span), None)

    def _stacked(self, members: Sequence[Node], env: Environment) -> Value:
        return la.squeezed(la.matrix([entry for each in members for entry in flattened(value(each, env)).flat]))


def _has_a_kink(part: Node) -> bool:
    return isinstance(part, Choice) or (isinstance(part, Call) and part.name in _KINKS)


def _cells(law: MatrixLaw, env: Environment) -> Iterator[dict[str, Value]]:
    """The indices of each element, and of each entry that has a law of its own."""
    for element in [{law.span.index: Fraction(k)} for k in points(law.span, env)] if law.span else [{}]:
        if law.scalar and law.shape.is_vector:
            yield from (element | {ENTRY.id: Fraction(j + 1)} for j in range(int(value(law.shape.rows, env))))
        else:
            yield element


def _normal_at(law: MatrixLaw, env: Environment) -> Normal:
    """One with the same mean and covariance."""
    if law.parameters.keys() >= {"mean", "covariance"}:
        return Normal(value(law.parameters["mean"], env), value(law.parameters["covariance"], env))
    if law.scalar and law.scalar.density and not law.scalar.variables[1:]:
        return moments(law.scalar, env)
    raise Unevaluable(f"the moments of {law.family} are not computed")


def _written(law: Node, env: Environment) -> Normal:
    if isinstance(law, Call) and law.name in ("Normal", "MultivariateNormal") and len(law.args) == 2:
        mean, covariance = (value(each, env) for each in law.args)
        return Normal(la.added((mean, la.squeezed(la.filled(len(la.matrix(covariance)), 1)))), covariance)
    raise Unevaluable("a divergence of what is not normal")


def _linear(function: cubature.Function, size: int) -> tuple[Value, la.Matrix]:
    """Its value at 0, and its matrix."""
    centre = function([Fraction(0)] * size)
    columns = [la.matrix(la.subtracted(function(list(unit)), centre)) for unit in (la.eye(size) if size else ())]
    return centre, np.hstack(columns or [la.filled(len(la.entries(centre)), 1)])


def _plane(slopes: la.Matrix, gap: la.Matrix) -> tuple[Value, list[Value]]:
    """The nearest solution of `slopes * u = gap` to 0, and an orthonormal basis of the moves that keep it one."""
    gram = la.matrix(la.multiplied(slopes, slopes.T))
    solved = la.matrix(la.multiplied(slopes.T, la.solution(gram, np.hstack((gap, slopes)))))
    rest = cubature.cleaned(la.subtracted(la.eye(len(solved)), solved[:, 1:]), 1)
    moves = la.matrix(lawless.root(rest)).T
    return solved[:, :1], [each[:, None] for each in moves if la.largest(each[:, None])]


def _of_a_new_one(law: MatrixLaw) -> MatrixLaw:
    """The law of `x_new`, in which every other sample has its own new element."""
    new = partial(renewed, variable=law.variable)
    scalar = law.scalar and replace(law.scalar.map(new), variables=tuple(map(new, law.scalar.variables)))
    parameters = {slot: new(each) for slot, each in law.parameters.items()}
    return MatrixLaw(tuple(map(new, law.variables)), law.written.map(new), law.shape, None, parameters, scalar)
