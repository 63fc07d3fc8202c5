"""The meaning of P, pdf, E, Var and Cov under some laws: exact where the outcomes are few, and otherwise simulated."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from symbayes.model.families.law import Law
from symbayes.model.problem import Problem
from symbayes.model.trials import element_indices
from symbayes.syntax import evaluation
from symbayes.syntax.chances import both, chance, negated
from symbayes.syntax.evaluation import MP, Environment, Number, Unbound, Undefined, Unevaluable, Value, close, real
from symbayes.syntax.evaluation.calculus import TOLERANCE
from symbayes.syntax.evaluation.evaluator import at, bound_value
from symbayes.syntax.evaluation.numbers import ONE, ZERO, Real, quotient, total
from symbayes.syntax.information import is_measure
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Group, Indexed, Name, Node, Operator, Pow, Rel, Text, call, equal, multiply, node
from symbayes.syntax.vocabulary import SUMMARIES
from symbayes.syntax.walk import has_operator, mentions, names, without_aliases
from symbayes.verify.enumeration import denominators, diverges, moment, outcomes, pinned
from symbayes.verify.network import BayesNet, Integrand, Nonexistent, degree
from symbayes.verify.summaries import summary

if TYPE_CHECKING:
    from symbayes.verify.simulation import Simulation

T = TypeVar("T")

TABLE = "table"  # the family of a law that the model finder made
_REPLICATES = 6
_NEGLIGIBLE = 1e-3  # a simulated value that is within so small an error of 0 is 0


class Divergent(Nonexistent):
    """A sum or integral does not converge absolutely."""


class Query(NamedTuple):
    """An operator on a net. It reads the `present` cells' values, and `inputs` beside those of its integrands."""

    operator: Operator
    above: Integrand
    below: Integrand
    present: set[Node]
    inputs: tuple[Node, ...]


@dataclass(eq=False)
class ReferenceMeasure(evaluation.Measure):
    """A simulated value is the mean of its replicates, or one `replicate` of them.

    Copies share the values that are `known`, and even those with other tables share the `nets`.
    """

    problem: Problem
    laws: Sequence[Law]
    cuts: Sequence[Node] = ()
    stand_ins: Collection[str] = ()  # variables that have only the mean and the variance of their laws
    nets: dict[object, Any] = field(default_factory=dict)
    known: dict[object, Any] = field(default_factory=dict)
    fit_error: float = 0  # of its tables, where they were found numerically
    effort: int = 1
    replicate: int | None = None
    is_simulated: bool = False  # some value has been, so far

    def replicates(self, effort: int = 1) -> list[ReferenceMeasure]:
        return [replace(self, effort=effort, replicate=k) for k in range(_REPLICATES * self.is_simulated)] or [self]

    def net(self, env: Environment) -> BayesNet:
        def built() -> BayesNet:
            forms = tuple((law.variables, law.density, law.support) for law in self.laws)
            key = forms, *self.cuts, *sizes
            return _once(self.nets, key, lambda: BayesNet(self.problem, self.laws, self.cuts, env))

        ends = _once(self.nets, "sizes", lambda: names(*self.problem.scope.samples.values()))
        sizes = [None if name in self.problem.symbols.random else env.values.get(name) for name in ends]
        return _once(self.known, ("net", *sizes), built)

    def query(
        self, typed: Operator, env: Environment, evaluate: Callable = bound_value, place: Callable = at
    ) -> tuple[Query, Environment]:
        """The environment comes back with the parameters that the operator sets, as in `P(K > 3 | p = 1/2)`."""
        operator, settings, places = _once(self.nets, typed, lambda: self._understood(typed))
        for parameter, point in settings:
            env = place(parameter, evaluate(point, env), env)
        net = self.net(env)

        def posed() -> Query:
            present, inner = net.cells_in(operator, env), any(map(has_operator, operator.children()))
            of_laws = (name for vertex in net.vertices.values() for name in vertex.constants if inner)
            constants = (*net.constants_in(operator), *of_laws)
            return Query(operator, *net.integrands(operator, env), present, (*map(Name, constants), *present))

        return _once(self.nets, (net, operator, *map(env.values.get, places)), posed), env

    def _understood(self, typed: Operator) -> tuple[Operator, list[tuple[Node, ...]], set[str]]:
        """With definitions put in and the unknowns that it holds named; the parameters that it sets; its indices."""
        operator, model = typed.map(lambda part: self.problem.defined(without_aliases(part))), self.problem.model
        if mentions(operator, self.stand_ins):
            powers = [degree(arg, self.stand_ins) for arg in operator.args * (1 + (operator.name == "Var"))]
            if operator.given or sum(powers) > 2:
                raise Unevaluable("more than the covariances of variables that a statement ties together")
        settings = [each for each in operator.given if isinstance(each, Rel) and self._sets_parameter(each)]
        asked, given = Group("()", operator.args), [each for each in operator.given if each not in settings]
        if model and model.frequentist:
            is_ahead = mentions(asked, [f"{name}_new" for name in model.observed])
            if mentions(asked, model.observed) or (is_ahead and {*names(*given)}.isdisjoint(model.observed)):
                given += [Name(name) for law in model.priors for name in law.names]
        return replace(operator, given=tuple(given)), [each.terms for each in settings], element_indices(operator)

    def _sets_parameter(self, event: Rel) -> bool:
        is_name = isinstance(event.terms[0], Name | Pow) and len(names(event.terms[0])) == 1
        is_random = mentions(event, (*self.problem.symbols.random, *(name for law in self.laws for name in law.names)))
        return is_name and event.ops == ("=",) and not is_random

    def _posed(self, operator: Operator, env: Environment) -> tuple[Query, Environment]:
        query, env = self.query(operator, env)
        for name in names(*query.present, *(side for _, side in query.above.equations)):
            if name not in env.values:
                raise Unbound(name)
        return query, self.with_room(env)

    def posed_for_draws(
        self, formulas: Sequence[Node], given: Sequence[Node], env: Environment
    ) -> tuple[Query, Environment]:
        """The integrand whose points are outcomes of the formulas. It takes whole laws, and proper ones."""
        asked, model = self.problem.defined(Group("()", (*formulas, *given))), self.problem.model
        if mentions(asked, self.stand_ins):
            raise Unevaluable("the law of variables that a statement ties together")
        query, env = self._posed(Operator("E", tuple(formulas), tuple(given)), env)
        priors = self.net(env).priors if model else ()
        if any(each.law.names[0] in priors and not each.law.is_named for each in query.above.free):
            raise Unevaluable("a law under a prior that may have no total")
        return query, env

    def with_room(self, env: Environment) -> Environment:
        """With a place for every cell that has no value yet."""
        room: dict[str, Value] = {}
        for name, cells in self.net(env).cells.items():
            if name not in env.values:
                if isinstance(cells[0], Indexed) and cells[0].index != node(1):
                    raise Unevaluable(f"the first element of {name} has no law")
                room[name] = (ZERO,) * len(cells) if isinstance(cells[0], Indexed) else ZERO
        return env.given(room)

    def operate(self, operator: Operator, env: Environment) -> Value:
        if is_measure(operator):
            from symbayes.verify.information import information  # which is built on this module

            return information(operator, self, env)
        if what := {"Limit": "a limit", "Stationary": "a stationary law"}.get(operator.name):
            raise Unevaluable(f"{what}, unless it is claimed to be something")
        if operator.name in ("ML", "MAP"):
            return self._likeliest(operator, env)
        if operator.name in SUMMARIES:
            return summary(self, operator, env)
        query, env = self._posed(operator, env)
        operator, above, below = query[:3]
        if operator.name not in ("P", "pdf"):
            return self._integral(above, env, operator, query.inputs)
        # Masses stand in for the densities of an identity, which will not do for a Jacobian or an integral.
        is_mass = operator.name == "pdf" and any(vertex.law.written.name == TABLE for vertex in above.vertices)
        if is_mass and (above.equations or any(type(bound_value(point, env)) is Real for _, point in above.pins)):
            raise Unevaluable("a density of which nothing is known")
        try:
            whole = self._integral(below, env)
        except Divergent:
            if operator.name != "pdf" or below.pins or below.factors:
                raise
            whole = ONE  # an improper prior is taken as it was typed
        if not whole:
            raise (Unevaluable if self.tolerance > 0.1 else Nonexistent)("a condition has probability zero")
        return quotient(self._integral(above, env), whole)

    def _exclude_each_other(self, parts: Sequence[Node], env: Environment) -> bool:
        are_events = all(map(self.net(env).is_event, parts))
        return are_events and not any(self.operate(chance(pair), env) for pair in combinations(parts, 2))

    def _cases(self, variable: Node, env: Environment) -> list[Node]:
        if self.net(env).is_event(variable):
            return [variable, negated(variable)]
        values = self.range_of(variable, env)
        return [equal(variable, Name(x) if isinstance(x, str) else evaluation.as_node(x)) for x in values]

    def _likeliest(self, operator: Operator, env: Environment) -> tuple[Value, ...]:
        """Every value of the hypothesis that has the highest score. Where the hypotheses are events, their names."""
        (first, *others), given = operator.args, operator.given
        if others and not self._exclude_each_other(operator.args, env):
            cases = product(*(self._cases(each, env) for each in operator.args))
            events: dict[Any, Node] = {plain(both(case)): both(case) for case in cases}
        elif self.net(env).is_event(first):
            events = {plain(each): each for each in (first, *(others or [negated(first)]))}
        else:
            values = self.range_of(first, env)
            events = {x: equal(first, Text(x) if isinstance(x, str) else evaluation.as_node(x)) for x in values}
        chances = (chance([e], given) if operator.name == "MAP" else chance(given, [e]) for e in events.values())
        scores = dict(zip(events, (self.operate(each, env) for each in chances), strict=True))
        top, allowed = max(scores.values(), key=real), self.tolerance + self.fit_error
        return tuple(sorted((each for each in scores if close(scores[each], top, allowed)), key=str))

    def _integral(
        self, integrand: Integrand, env: Environment, operator: Operator | None = None, inputs: Sequence[Node] = ()
    ) -> Number:
        """The moment that `operator` asks for, or else the total."""

        def replicates() -> list[Number]:
            if (listed := outcomes(integrand, env, self.known)) is None:
                return self._simulated(integrand, env, operator)
            return [moment(operator, listed) if operator else total(weight for _, weight in listed)]

        key = integrand, operator, self.effort, *values_of((*integrand.inputs, *inputs), env)
        if len(found := _once(self.known, key, replicates)) == 1:
            if self.is_simulated and operator and any(map(has_operator, operator.args)):
                del self.known[key]  # the inner values are those of this replicate alone
            return found[0]
        mean, spread = MP.fsum(found) / len(found), max(found) - min(found)
        mean = mean if abs(mean) > (spread if spread < _NEGLIGIBLE else 1e-12 * spread) else MP.zero
        self.is_simulated = True
        self.tolerance = max(self.tolerance, TOLERANCE, float(spread / abs(mean) if mean else spread))
        return mean if self.replicate is None else found[self.replicate]

    def _simulated(self, integrand: Integrand, env: Environment, operator: Operator | None) -> list[Number]:
        """Only once it is known not to diverge, wherever there is cause to suspect that."""
        simulation, found = self._simulation(), []
        body = multiply(operator.args * (1 + (operator.name == "Var"))) if operator else node(1)
        try:
            found = simulation.numbers(integrand, env, operator)
        finally:
            is_doubtful = not found or max(found) - min(found) > max(map(abs, found)) / 100
            free = names(*(vertex.cell for vertex in integrand.free))
            is_suspect = is_doubtful or any(mentions(part, free) for part in denominators(body))
            is_solved = integrand.equations or any(each.law.written.name == "Dirichlet" for each in integrand.free)
            typical = is_suspect and not is_solved and next(simulation.typical(integrand, env), None)
            if typical and diverges(body, integrand, pinned(integrand, typical)):
                typed = {each.law.names[0] for each in integrand.free if not each.law.is_named} - self.net(env).priors
                if typed and diverges(node(1), integrand, pinned(integrand, typical)):
                    raise Undefined("a typed density has no total for these constants")
                raise Divergent("it does not converge")
        return found

    def _simulation(self) -> Simulation:
        from symbayes.verify.simulation import Simulation  # late, so that a finite problem never loads NumPy

        return Simulation(self, _REPLICATES)

    def masses(self, operator: Operator, env: Environment) -> list[tuple[Value, Number]] | None:
        """The value of its first argument on each outcome, with the weight. None if they are many."""
        query, env = self._posed(Operator("E", operator.args[:1], operator.given), env)
        found = outcomes(query.above, env, self.known)
        return found and [(bound_value(query.operator.args[0], there), weight) for there, weight in found]

    def listed(self, variable: Node, env: Environment) -> list[Value]:
        """The values that it can take, or none if they are many."""
        return list(dict(self.masses(Operator("E", (variable,)), env) or ()))

    atoms = listed

    def range_of(self, variable: Node, env: Environment) -> Iterable[Value]:
        if listed := self.listed(variable, env):
            return listed
        query, env = self._posed(Operator("E", (variable,)), env)
        self.is_simulated, self.tolerance = True, max(self.tolerance, TOLERANCE)
        return self._simulation().values(query.operator.args[0], query.above, env)

    def cases(self, name: str, env: Environment) -> Iterator[Environment]:
        """The values that a variable can have beside those that others have already; a few, if they are many."""
        net = self.net(env)
        if name not in net.cells:
            raise Unbound(name)
        present = (cell for other, cells in net.cells.items() if other in env.values for cell in cells)
        held = tuple(call("indicator", cell) if net.is_event(cell) else cell for cell in present)
        query, room = self._posed(Operator("E", (Name(name),), held), env)
        listed = outcomes(query.above, room, self.known)
        found = self._simulation().typical(query.above, room) if listed is None else (there for there, _ in listed)
        return (env.given({name: each}) for each in dict.fromkeys(there.values[name] for there in found))


def values_of(inputs: Iterable[Node], env: Environment) -> tuple[Value, ...]:
    return tuple(env.values.get(each.id, each) if isinstance(each, Name) else bound_value(each, env) for each in inputs)


def _once(known: dict[object, Any], key: object, work: Callable[[], T]) -> T:
    if (found := known.get(key)) is None:
        found = known[key] = work()
    return found
