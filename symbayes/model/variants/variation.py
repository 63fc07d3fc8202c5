"""The `vary` statements of a problem, with their names settled."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from symbayes.errors import SymbayesError, TextError, did_you_mean
from symbayes.model.contents import located
from symbayes.model.data import is_summary, statistic_of
from symbayes.model.families.construction import is_bare_square
from symbayes.model.statements import Statement
from symbayes.model.statements.variations import GIVEN, SAMPLE, WHERE
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import Call, Indexed, Name, Node, Operator, Reduction
from symbayes.syntax.walk import has_operator, names, outermost


@dataclass(frozen=True, slots=True)
class Rule:
    """How one name or statistic gets its value."""

    target: Node  # a name, its square, or a statistic such as mean(x)
    values: Node  # a set, a list, or a call of RANGE, PROGRESSION or SAMPLE
    is_shown: bool  # unlike what data are drawn `given`
    at: int

    @property
    def is_sampled(self) -> bool:
        return isinstance(self.values, Call) and self.values.name == SAMPLE

    @property
    def is_statistic(self) -> bool:
        return not (
            isinstance(self.target, Name) or (is_bare_square(self.target) and isinstance(self.target.base, Name))
        )


@dataclass(frozen=True, slots=True)
class Variation:
    rules: Mapping[str, Rule]  # by the name under which each is drawn
    conditions: tuple[Node, ...]  # after `where`
    text: str


def variation_of(statements: Sequence[Statement], scope: Scope, supplied: Iterable[str], text: str) -> Variation:
    """The names that are `supplied` have data already."""
    rules: dict[str, Rule] = {}
    conditions, taken = [], {*supplied}
    for statement in statements:
        with located(text, statement.at):
            nodes = tuple(map(Resolver(scope, text, statement.at), statement.nodes))
            if statement.typed == WHERE:
                conditions.append(nodes[0])
                continue
            name, target = _named(nodes[0], scope)
            rule = Rule(target, nodes[1], statement.typed != GIVEN, statement.at)
            earlier = rules.setdefault(name, rule)
            if name in taken:
                raise SymbayesError(f"{name} already has its value in the problem. Remove one of the two.")
            if (earlier.target, earlier.values, earlier.is_shown) != (target, rule.values, rule.is_shown):
                raise SymbayesError(f"another clause of vary already gives {name} its values. Keep one of the two.")
    known = {*scope.names, *rules}
    used = {*scope.names, *scope.points, *names(*conditions, *(each.values for each in rules.values()))}
    used.update(f"{name}_new" for name in scope.names)
    for name, rule in rules.items():
        for stray in [name] * (name not in used and not rule.is_statistic) + [*{*names(rule.values)} - known][:1]:
            raise TextError(f"{stray} is not in the problem.{did_you_mean(stray, scope.names)}", text, rule.at)
    if any(map(has_operator, conditions)):
        raise TextError("after where, type a condition on the numbers, with no P or E in it.", text, statements[-1].at)
    return Variation(rules, tuple(conditions), text)


def _named(typed: Node, scope: Scope) -> tuple[str, Node]:
    """A statistic is named by its function and its samples, as `mean x` is: how formulas print may change."""
    match typed:
        case Name(name) | Indexed(name, Name()):
            return name, Name(name)
        case _ if is_bare_square(typed) and isinstance(typed.base, Name):
            return typed.base.id, typed
        case _ if is_summary(typed, scope):
            part = next(outermost(typed, (Reduction, Operator)))
            function = part.op if isinstance(part, Reduction) else "var"
            samples = (name for name in names(typed) if name in scope.samples)
            return " ".join((function, *samples)), statistic_of(typed, scope)
    raise SymbayesError(f"{plain(typed)} cannot be varied. Type a name, or a statistic such as mean(x).")
