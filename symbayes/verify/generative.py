"""The measure of variables with named laws or densities, i.i.d. samples included."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from symbayes.model.families.densities import density_at, element, substituted
from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import Environment, Measure, Number, Unbound, Unevaluable, Value, value
from symbayes.syntax.evaluation.calculus import TOLERANCE
from symbayes.syntax.evaluation.evaluator import at, bound_value
from symbayes.syntax.evaluation.numbers import ZERO, as_number, quotient
from symbayes.syntax.tree import (
    OMEGA,
    ONE,
    Call,
    Derivative,
    Indexed,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    call,
    node,
)
from symbayes.syntax.walk import mentions, names, substitute, walk, without_aliases
from symbayes.verify.atoms import atoms
from symbayes.verify.quadrature import Quadrature, name_of

_WORST = 0.03  # a result with a larger error says too little


class Laws(Measure):
    """Independent given their arguments. `tolerance` is the worst error of the results given so far."""

    def __init__(self, laws: Iterable[Law], known: dict[object, Any] | None = None) -> None:
        self.laws = {name_of(variable): law for law in laws for variable in law.variables}
        self.tolerance = TOLERANCE
        self.known = {} if known is None else known  # may be shared by measures with the same laws

    def operate(self, operator: Operator, env: Environment) -> Value:
        operator = expanded(operator, env)
        events = [each for each in operator.given if isinstance(each, Rel | Logic)]
        held = frozenset(names(*(each for each in operator.given if each not in events)))
        if any(self._parents(name) - held for name in held if name in self.laws):
            raise Unevaluable("conditioning on a variable that depends on others")
        weight = call("indicator", Logic("and", tuple(events))) if events else ONE

        def mean(body: Node) -> Number:
            mass = self.mean(weight, env, held) if events else Fraction(1)
            return quotient(self.mean(body * weight, env, held), mass)

        return self.from_means(operator, env, mean)

    def from_means(self, operator: Operator, env: Environment, mean: Callable[[Node], Number]) -> Number:
        match operator.name, operator.args:
            case "E", (body,):
                return mean(body)
            case "P", events if all(isinstance(each, Rel | Logic) or each == OMEGA for each in events):
                return mean(call("indicator", Logic("and", events)))
            case "Var", (body,):
                return mean((body - Operator("E", (body,), operator.given)) ** 2)
            case "Cov", (first, second):
                a, b = (each - Operator("E", (each,), operator.given) for each in (first, second))
                return mean(a * b)
            case "pdf", (Rel((variable, point), ("=",)),) if not operator.given:
                law = self.laws.get(name_of(variable))
                if law and law.density and len(law.variables) == 1 and not self._parents(name_of(variable)):
                    law = element(law, variable.index) if isinstance(variable, Indexed) else law
                    return density_at(law, at(variable, bound_value(point, env), self._filled(env)))
        raise Unevaluable(f"this use of {operator.name}")

    def needs(self, extra: Iterable[str]) -> list[Node]:
        """The facts about those names that stand for one more observation, such as `x_new`."""
        laws = filter(None, (self.new_observation(Name(name)) for name in extra))
        return [fact for law in laws for fact in (*law.support, *[call("integer", law.variable)] * law.discrete)]

    def new_observation(self, part: Node) -> Law | None:
        """The law of `x[i]`, or of `x_new` under that name."""
        if isinstance(part, Indexed) and part.base in self.laws:
            return element(self.laws[part.base], part.index)
        if isinstance(part, Name) and part.id.endswith("_new") and (law := self.laws.get(part.id[:-4])):
            return substituted(law, {law.variable: part})
        return None

    def range_of(self, variable: Node, env: Environment) -> Iterable[Value]:
        law = self.laws.get(name_of(variable))
        if law is None or not law.discrete or law.span or self._parents(name_of(variable)):
            raise Unevaluable("the values of a continuous variable")
        return [point for point, _ in atoms(law, env, 0)]

    def cases(self, name: str, env: Environment) -> Iterator[Environment]:
        if name not in self.laws:
            raise Unbound(name)
        drawn = self._drawn(ONE, env, frozenset(), also=[name])
        return (there for there, _ in Quadrature(self.laws, self.known).likely(drawn, self._filled(env)))

    def mean(self, body: Node, env: Environment, held: frozenset[str] = frozenset()) -> Number:
        """Over every random name but those `held`."""
        drawn = self._drawn(body, env, held)
        if not drawn:
            return as_number(bound_value(body, env))
        if len(drawn) == 1 and (alone := self._as_first_element(body, drawn[0])):
            return self.mean(alone, env, held)
        random = self.laws.keys() - held
        constants = names(body, *(part for law in self.laws.values() for part in (law.written, law.span or ONE)))
        counts = [name for law in drawn if len(law.variables) > 1 for name in names(*law.variables)]
        key = body, held, *(env.values.get(name) for name in (*constants, *counts) if name not in random - {*counts})
        if key not in self.known:
            body, env = with_constants_computed(body, random, env)
            self.known[key] = Quadrature(self.laws, self.known).mean(body, drawn, self._filled(env))
        result, error = self.known[key]
        if error > _WORST:
            raise Unevaluable("an expectation that could not be computed accurately")
        self.tolerance = max(self.tolerance, error)
        return result

    def _as_first_element(self, body: Node, drawn: Law) -> Node | None:
        """In an i.i.d. sample `E[g(x[i])]` is `E[g(x[1])]`, which is then computed only once."""
        law = self.laws[name_of(drawn.variable)]
        first = element(law, law.span.low) if law.span else law
        if drawn.variable == first.variable or drawn.written != first.written:
            return None
        own = {part for part in walk(body) if name_of(part) == name_of(drawn.variable)}
        is_summed = any(isinstance(part, Reduction) for part in walk(body))
        return None if is_summed or len(own) > 1 else substitute(body, dict.fromkeys(own, first.variable))

    def _drawn(self, body: Node, env: Environment, held: frozenset[str], also: Sequence[str] = ()) -> list[Law]:
        """The law of each variable or element that `body` depends on, after those of its arguments."""
        found: dict[tuple[Node, ...], Law] = {}

        def take(name: str, index: Node | None = None) -> None:
            law = self.laws[name]
            if name in held:
                return
            for parent in sorted(self._parents(name)):
                take(parent)
            if law.span is None:
                found[law.variables] = law
                return
            low, high = (int(bound_value(end, env)) for end in (law.span.low, law.span.high))
            if isinstance(index, Name) and index.id not in env.values:
                raise Unbound(index.id, high)
            for k in range(low, high + 1) if index is None else [int(bound_value(index, env))]:
                each = element(law, node(k))
                found[each.variables] = each

        def look(part: Node, bound: frozenset[str]) -> None:
            if isinstance(part, Name) and part.id in self.laws and part.id not in bound:
                take(part.id)
            elif isinstance(part, Indexed) and part.base in self.laws:
                take(part.base, None if part.ranked or mentions(part.index, bound) else part.index)
            else:
                for child in part.given if isinstance(part, Operator) else part.children():
                    look(child, bound | {part.span.index} if isinstance(part, Reduction) else bound)

        look(body, frozenset())
        for name in also:
            take(name)
        return list(found.values())

    def _parents(self, name: str) -> set[str]:
        law = self.laws[name]
        return {each for each in names(law.written) if each in self.laws} - {*names(*law.variables)}

    def _filled(self, env: Environment) -> Environment:
        """With room for each element of the random samples."""
        spans = {name: law.span for name, law in self.laws.items() if law.span and name not in env.values}
        return env.given({name: (ZERO,) * int(value(span.high, env)) for name, span in spans.items()})


def expanded(operator: Operator, env: Environment) -> Operator:
    """With short forms and definitions written out."""

    def expand(part: Node) -> Node:
        definition = env.values.get(part.id) if isinstance(part, Name) else None
        return expand(definition) if isinstance(definition, Node) else part.map(expand)

    return operator.map(lambda part: without_aliases(expand(part)))


def with_constants_computed(body: Node, random: Collection[str], env: Environment) -> tuple[Node, Environment]:
    """A quantile, or the inner `E[X]` of `E[(X - E[X])^2]`, is the same at every outcome, so it is computed first."""
    constants: dict[str, Value] = {}

    def settled(part: Node) -> Node:
        is_moment = isinstance(part, Operator) and not part.given
        if is_moment or (isinstance(part, Call) and part.name in env.calls and not mentions(part, random)):
            constants[name := f"constant {len(constants)}"] = bound_value(part, env)
            return Name(name)
        return part if isinstance(part, Operator | Reduction | Derivative) else part.map(settled)

    return settled(body), env.given(constants)
