"""One rule for each kind of node."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

from symbayes.limits import LIMITS
from symbayes.syntax import tree
from symbayes.syntax.chances import operators
from symbayes.syntax.evaluation import calculus
from symbayes.syntax.evaluation.comparing import close, order, rounds_to, written
from symbayes.syntax.evaluation.environment import Environment, Memory, Unbound, Undefined, Unevaluable, Value
from symbayes.syntax.evaluation.functions import AGGREGATES, FUNCTIONS, ranked
from symbayes.syntax.evaluation.numbers import (
    MP,
    ONE,
    Number,
    as_node,
    integer,
    power,
    product,
    quotient,
    real,
    total,
    whole,
)
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk

_CONSTANTS = {"pi": +MP.pi, "oo": MP.inf, "Omega": True}
_ORDERS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def value(node: Node, env: Environment) -> Value:
    """A statement with a free index, such as `t[i] > 0`, is true when it holds for every index.

    Raises Undefined, its subclass Unevaluable, or LimitError for a number past `LIMITS.digits`.
    """
    try:
        return _RULES[type(node)](node, _remembering(env))
    except Unbound as free:
        if free.size is None or not _is_statement(node):
            raise
        return all(value(node, env.given({free.name: Fraction(k + 1)})) for k in range(free.size))


def holds(statement: Node, env: Environment) -> bool:
    """Whether it is defined and true. What cannot be computed still raises Unevaluable."""
    try:
        return bool(value(statement, env))
    except Unevaluable:
        raise
    except Undefined:
        return False


def tolerance(node: Node, env: Environment) -> float:
    """The relative error to allow in the value of `node`, beyond that of rounding."""
    by_measure, by_calculus = _sources_of_error(node)
    return max(env.tolerance, env.measure.tolerance * by_measure, calculus.TOLERANCE * by_calculus)


@lru_cache(maxsize=1024)
def _sources_of_error(node: Node) -> tuple[bool, bool]:
    return has_operator(node), any(map(_is_approximate, walk(node)))


def at(variable: Node, point: Number, env: Environment) -> Environment:
    """The environment in which `variable`, a name or the square of a positive one, has the value `point`."""
    match variable:
        case tree.Name(name):
            return env.given({name: point})
        case tree.Pow(base, tree.Num(exponent)):
            return at(base, power(point, 1 / exponent), env)
        case tree.Alias(_, meaning):
            return at(meaning, point, env)
        case tree.Indexed(base, index, False) if base in env.values:
            sample, k = env.values[base], int(bound_value(index, env))
            return env.given({base: (*sample[: k - 1], point, *sample[k:])})
    raise Unevaluable("only a name or its square can be varied")


def kinks(variable: Node, nodes: Iterable[Node], env: Environment) -> list[Number]:
    """The values of `variable` at which the `nodes` may bend or jump, as far as they solve linear equations."""
    gaps = [gap for node in nodes for gap in switches(node) if mentions(gap, names(variable))]
    return [root for gap in gaps for root in roots(gap, variable, env) if not MP.isinf(real(root))]


def roots(gap: Node, variable: Node, env: Environment) -> list[Number]:
    """Where `gap` would vanish if it were linear in `variable`, for each value of a free index."""
    try:
        first, second = (bound_value(gap, at(variable, Fraction(k), env)) for k in (1, 2))
        return [total((ONE, quotient(first, total((first, -second)))))]
    except Unbound as free:
        indexed = (env.given({free.name: Fraction(k + 1)}) for k in range(free.size or 0))
        return [root for each in indexed for root in roots(gap, variable, each)]
    except Undefined:
        return []


def switches(node: Node) -> Iterator[Node]:
    """The quantities whose sign picks a branch of `node`."""
    for part in walk(node):
        match part:
            case tree.Call("abs" | "sign", (inside,)):
                yield inside
            case tree.Call("min" | "max", (first, second)):
                yield first - second
            case tree.Rel():
                yield from (link.terms[0] - link.terms[1] for link in part.links() if link.ops[0] != "in")


def _is_statement(node: Node) -> bool:
    return isinstance(node, tree.Rel | tree.Logic) or (isinstance(node, tree.Call) and node.name == "integer")


def _is_approximate(node: Node) -> bool:
    match node:
        case tree.Reduction(op, _, tree.IndexRange(_, low, high)):
            return op == "integral" or tree.INFINITY in (-low, high)
        case tree.Call(name, _):
            return name not in FUNCTIONS
    return isinstance(node, tree.Derivative | tree.Limit)


def bound_value(node: Node, env: Environment) -> Value:
    """The value of a part of a formula: a free index belongs to the whole, so here it raises Unbound."""
    return _RULES[type(node)](node, env)


def _name(node: tree.Name, env: Environment) -> Value:
    found = env.values.get(node.id)
    if type(found) is Fraction:
        return found
    if found is None:
        if node.id not in _CONSTANTS:
            raise Unbound(node.id)
        return _CONSTANTS[node.id]
    return bound_value(found, env) if isinstance(found, Node) else found


def _indexed(node: tree.Indexed, env: Environment) -> Value:
    sample = env.values.get(node.base)
    if type(sample) is dict:
        if (place := tuple(bound_value(each, env) for each in node.indices)) not in sample:
            raise Undefined("an index outside the array")
        return sample[place]
    if type(sample) is not tuple:
        if sample is None:
            raise Unbound(node.base)
        raise Unevaluable(f"{node.base} is not a sample")
    try:
        k = whole(bound_value(node.index, env))
    except Unbound as free:
        raise Unbound(free.name, len(sample)) from None
    if k is None or not 1 <= k <= len(sample):
        raise Undefined("an index outside the sample")
    return (ranked(sample) if node.ranked else sample)[k - 1]


def _sum(node: tree.Add, env: Environment) -> Number:
    added, taken = [], []
    for term in node.terms:
        if type(term) is tree.Neg:
            taken.append(_RULES[type(term.operand)](term.operand, env))
        else:
            added.append(_RULES[type(term)](term, env))
    return total(added, taken)


def _product(node: tree.Mul, env: Environment) -> Number:
    """A count of 0 before a logarithm makes the term 0, even where the ratio under that is 0/0."""
    *weights, last = node.factors
    found = [_RULES[type(factor)](factor, env) for factor in weights]
    if (
        isinstance(last, tree.Call)
        and last.name == "log"
        and any(type(each) is Fraction and not each for each in found)
    ):
        return Fraction(0)
    return product([*found, _RULES[type(last)](last, env)])


def _negative(node: tree.Neg, env: Environment) -> Number:
    number = bound_value(node.operand, env)
    return -number if type(number) is Fraction else -real(number)


def _call(node: tree.Call, env: Environment) -> Value:
    if node.name in FUNCTIONS:
        return FUNCTIONS[node.name](*[bound_value(arg, env) for arg in node.args])
    if node.name in env.calls:
        return env.calls[node.name](node, env)
    raise Unevaluable(f"{node.name} has no meaning here")


def _remembering(env: Environment) -> Environment:
    if env.memory is None:
        env = env.given({})
        env.memory = Memory({}, {})
    return env


def _over(node: tree.Reduction, env: Environment) -> Value:
    """Without the memory, `sum((x[i] - mean(x))^2)` would take n^2 steps."""
    env = _remembering(env)
    assert env.memory is not None
    uses, results = env.memory
    moving: tuple[Value, ...] = ()
    if env.running:
        if id(node) not in uses:
            free = frozenset(names(node))
            uses[id(node)] = node, None if any(isinstance(env.values.get(name), Node) for name in free) else free
        if (used := uses[id(node)][1]) is None or used.issuperset(env.running):
            return _aggregate(node, env)
        if not used.isdisjoint(env.running):
            moving = tuple(env.values[index] for index in env.running if index in used)
    if (identity := (id(node), *moving)) not in results:
        results[identity] = node, _aggregate(node, env)
    return results[identity][1]


def _aggregate(node: tree.Reduction, env: Environment) -> Value:
    span, body = node.span, node.body
    inner = env.given({})
    inner.running, inner.memory = (*env.running, span.index), env.memory
    rule = _RULES[type(body)]

    def term(point: Value) -> Value:
        inner.values[span.index] = point
        return rule(body, inner)

    points: Iterable[Value]
    if isinstance(span, tree.Values):
        points = env.measure.range_of(span.variable, env)
        return AGGREGATES[node.op](map(term, points))
    low, high = bound_value(span.low, env), bound_value(span.high, env)
    if node.op == "integral":
        breaks = kinks(tree.Name(span.index), [body, *_at_atoms(body, span.index, env)], env)
        return calculus.integral(term, low, high, breaks)
    first, last = whole(low), whole(high)
    if node.op == "sum" and first is not None and last is None and high == MP.inf:
        return calculus.series(term, first)
    if first is None or last is None:
        raise Unevaluable("a range whose ends are not whole numbers")
    LIMITS.require("cells", last - first, "A range has too many terms")
    return AGGREGATES[node.op](map(term, map(integer, range(first, last + 1))))


def _at_atoms(body: Node, index: str, env: Environment) -> Iterator[Node]:
    """`P(X > x)` jumps at each value of X. These are its comparisons, with those values put in."""
    links = (
        link for each in operators(body) for part in walk(each) if isinstance(part, tree.Rel) for link in part.links()
    )
    for link in (each for each in links if mentions(each, [index]) and each.ops[0][0] in "<>"):
        gap = link.terms[0] - link.terms[1]
        with suppress(Undefined):
            slope = substitute(gap, {tree.Name(index): tree.ONE}) - (
                start := substitute(gap, {tree.Name(index): tree.ZERO})
            )
            for point in env.measure.atoms(-start / slope, env):
                yield tree.equal(tree.Name(index), as_node(point, 40))


def _relation(node: tree.Rel, env: Environment) -> bool:
    env = _remembering(env)
    left = bound_value(node.terms[0], env)
    for k, op in enumerate(node.ops):
        if op == "in":
            return _member(left, node.terms[k + 1], env)
        right = bound_value(node.terms[k + 1], env)
        inexact = type(left) is not Fraction or type(right) is not Fraction
        allowed = tolerance(node, env) if inexact and not isinstance(left, str | bool) else 0
        if not (_rounded(left, right, *node.terms[k : k + 2]) if op == "≈" else compare(left, op, right, allowed)):
            return False
        left = right
    return True


def compare(left: Value, op: str, right: Value, allowed: float = 0) -> bool:
    if op in _ORDERS:
        return order(left, right, allowed) in _ORDERS[op]
    if op in ("=", "!="):
        return close(left, right, allowed) == (op == "=")
    raise Unevaluable(f"{op} does not compare two values")


def _rounded(left: Number, right: Number, first: Node, second: Node) -> bool:
    if close(left, right) or rounds_to(left, second, 1) or rounds_to(right, first, 1):
        return True
    if written(first) is None and written(second) is None:
        raise Unevaluable("≈ needs a rounded number on one side")
    return False


def _member(element: Value, collection: Node, env: Environment) -> bool:
    members = bound_value(collection, env)
    if isinstance(collection, tree.Group) and collection.brackets != "{}" and len(members) == 2:
        above, below = ("<=" if bracket in "[]" else "<" for bracket in collection.brackets)
        return compare(members[0], above, element) and compare(element, below, members[1])
    return any(close(element, member) for member in (members if isinstance(members, tuple) else (members,)))


def _logic(node: tree.Logic, env: Environment) -> bool:
    truths = (bool(bound_value(arg, env)) for arg in node.args)
    if node.op in ("and", "or"):
        return all(truths) if node.op == "and" else any(truths)
    row = list(truths)
    return not row[0] if node.op == "not" else len(set(row)) == 1 if node.op == "iff" else row == sorted(row)


def _derivative(node: tree.Derivative, env: Environment) -> Number:
    here = bound_value(node.variable, env)
    if not here and isinstance(node.variable, tree.Pow):
        raise Undefined("the derivative in a square at zero")
    return calculus.derivative(lambda point: bound_value(node.of, at(node.variable, point, env)), here, node.order)


def _limit(node: tree.Limit, env: Environment) -> Number:
    to = bound_value(node.to, env)
    return calculus.limit(lambda point: bound_value(node.of, at(node.variable, point, env)), to, node.side)


def _no_value(node: Node, env: Environment) -> Value:
    raise Unevaluable(f"{type(node).__name__} has no value of its own")


_RULES: dict[type, Callable[[Any, Environment], Value]] = {
    tree.Num: lambda node, env: node.value,
    tree.Text: lambda node, env: node.text,
    tree.Name: _name,
    tree.Indexed: _indexed,
    tree.Add: _sum,
    tree.Mul: _product,
    tree.Neg: _negative,
    tree.Div: lambda node, env: quotient(bound_value(node.top, env), bound_value(node.bottom, env)),
    tree.Pow: lambda node, env: power(bound_value(node.base, env), bound_value(node.exponent, env)),
    tree.Call: _call,
    tree.Reduction: _over,
    tree.Operator: lambda node, env: env.measure.operate(node, env),
    tree.Rel: _relation,
    tree.Logic: _logic,
    tree.Choice: lambda node, env: bound_value(node.then if bound_value(node.condition, env) else node.otherwise, env),
    tree.Group: lambda node, env: tuple(bound_value(item, env) for item in node.items),
    tree.Derivative: _derivative,
    tree.Limit: _limit,
    tree.Alias: lambda node, env: bound_value(node.meaning, env),
    tree.Keyword: lambda node, env: bound_value(node.value, env),
    **dict.fromkeys((tree.IndexRange, tree.Values, tree.ArgMax, tree.Maximum, tree.SetEnd), _no_value),
}
