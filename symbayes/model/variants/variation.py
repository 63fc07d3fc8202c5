"""The `vary` statements of a problem, with their names settled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from symbayes.errors import SymbayesError, TextError, did_you_mean
from symbayes.model.contents import located
from symbayes.model.data import is_summary, statistic_of
from symbayes.model.families.construction import is_bare_square
from symbayes.model.problem import Problem
from symbayes.model.statements import Statement
from symbayes.model.statements.variations import GIVEN, SAMPLE, SHOWN, WHERE
from symbayes.syntax.matrices import SCALAR
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.missing import cannot
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import Call, Indexed, Mul, Name, Node, Num, Operator, Pow, Reduction, node
from symbayes.syntax.walk import has_operator, literal, names, substitute, without_aliases

Reread: TypeAlias = Callable[[Mapping[str, Fraction]], Problem]  # the problem with numbers typed for some names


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
        return not isinstance(self.target.base if isinstance(self.target, Pow) else self.target, Name)


@dataclass(frozen=True, slots=True)
class Variation:
    rules: Mapping[str, Rule]  # by the name under which each is drawn
    conditions: tuple[Node, ...]  # after `where`
    reread: Reread
    shaping: tuple[str, ...]  # the names that `reread` needs, if the problem cannot be read in symbols


def with_variation(statements: Sequence[Statement], read: Callable[[list[Statement]], Problem], text: str) -> Problem:
    """What `read` makes of the statements. A time such as the m of X[m] must be a number, so one is put in for it."""

    def reread(numbers: Mapping[str, Fraction]) -> Problem:
        return read([each if each.kind == "vary" else _with_numbers(each, numbers) for each in statements])

    varied, sizes = [each for each in statements if each.kind == "vary"], {}
    try:
        problem = read(list(statements))
    except TextError:
        if not (sizes := _sizes(statements)):
            raise
        problem = reread(sizes)
    if not varied:
        return problem
    rules, conditions = _rules(varied, problem, text)
    _refuse_strays(rules, conditions, sizes, problem.scope, text)
    return replace(problem, variation=Variation(rules, conditions, reread, tuple(sizes)))


def _sizes(statements: Sequence[Statement]) -> dict[str, Fraction]:
    """The largest value of each varied name that stands in an index or ends a range."""
    indices = (part.index for each in statements for part in each.parts if isinstance(part, Indexed))
    inside = names(*indices, *(each.span for each in statements if each.span))
    return {
        target.id: max(numbers)
        for target, values in (each.nodes for each in statements if each.kind == "vary" and each.typed == SHOWN)
        if isinstance(target, Name) and target.id in inside
        if (numbers := [*filter(None, map(literal, values.children()))])
    }


def _with_numbers(statement: Statement, numbers: Mapping[str, Fraction]) -> Statement:
    put_in = partial(substitute, replacements={Name(name): node(each) for name, each in numbers.items()})
    return replace(statement.map(put_in), span=statement.span and statement.span.map(put_in))


def _rules(statements: Sequence[Statement], problem: Problem, text: str) -> tuple[dict[str, Rule], tuple[Node, ...]]:
    rules: dict[str, Rule] = {}
    conditions, scope, taken = [], problem.scope, {*problem.data, *problem.fixed, *problem.definitions}
    for statement in statements:
        with located(text, statement.at):
            nodes = tuple(map(Resolver(scope, text, statement.at), statement.nodes))
            if statement.typed == WHERE:
                if has_operator(nodes[0]):
                    raise SymbayesError("after where, type a condition on the numbers, with no P or E in it.")
                conditions.append(nodes[0])
                continue
            name, target = _named(nodes[0], scope)
            if statement.typed == GIVEN and _says_nothing_new(target, nodes[1], problem.data.get(name)):
                continue
            if _has_several_axes(name, problem):
                raise SymbayesError(cannot("vary a vector or a table", f"{name} with data, and vary the constants"))
            rule = Rule(target, nodes[1], statement.typed != GIVEN, statement.at)
            earlier = rules.setdefault(name, rule)
            if name in taken:
                raise SymbayesError(f"{name} already has its value in the problem. Remove one of the two.")
            if (earlier.target, earlier.values, earlier.is_shown) != (target, rule.values, rule.is_shown):
                raise SymbayesError(f"another clause of vary already gives {name} its values. Keep one of the two.")
    return rules, tuple(conditions)


def _says_nothing_new(target: Node, values: Node, datum: object) -> bool:
    """As `given n = n` does, and `given s = 2` beside `data s = 2`."""
    first, *others = [*values.children()] or [values]
    is_same = first == target or (isinstance(target, Name) and datum is not None and literal(first) == datum)
    return is_same and not others


def _has_several_axes(name: str, problem: Problem) -> bool:
    if problem.plates:
        return len(problem.plates.axes.get(name, ())) > (name in problem.scope.samples)
    return bool(problem.matrices and problem.matrices.shapes.get(name, SCALAR) != SCALAR)


def _refuse_strays(
    rules: Mapping[str, Rule], conditions: Sequence[Node], sizes: Iterable[str], scope: Scope, text: str
) -> None:
    """A name that nothing uses is most likely misspelt."""
    used = {*scope.names, *scope.points, *sizes, *names(*conditions, *(each.values for each in rules.values()))}
    used.update(f"{name}_new" for name in scope.names)
    for name, rule in rules.items():
        strays = [each for each in names(rule.values) if each not in (*scope.names, *rules)]
        for stray in [name] * (name not in used and not rule.is_statistic) + strays:
            raise TextError(f"{stray} is not in the problem.{did_you_mean(stray, scope.names)}", text, rule.at)


def _named(typed: Node, scope: Scope) -> tuple[str, Node]:
    match typed:
        case Name(name) | Indexed(name, Name()):
            return name, Name(name)
        case Pow(Name(name)) if is_bare_square(typed):
            return name, typed
        case _ if is_summary(typed, scope):
            return _spelt(without_aliases(typed)), statistic_of(typed, scope)
    raise SymbayesError(f"{plain(typed)} cannot be varied. Type a name, or a statistic such as mean(x).")


def _spelt(part: Node) -> str:
    """The name under which a statistic is drawn, as `sum(x^2)`. Our printers may change, and this must not."""
    match part:
        case Name(name) | Indexed(name):
            return name
        case Num(number):
            return str(number)
        case Reduction(name, body):
            return f"{name}({_spelt(body)})"
        case Call("sqrt", (Operator("Var", (sample,)),)):
            return f"sd({_spelt(sample)})"
        case Call(name, args) | Operator(name, args):
            return f"{name.lower()}({','.join(map(_spelt, args))})"
        case Pow() | Mul():
            return ("^" if isinstance(part, Pow) else "*").join(map(_spelt, part.children()))
    return f"{type(part).__name__.lower()}({','.join(map(_spelt, part.children()))})"
