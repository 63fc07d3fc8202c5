"""The value of a formula in vectors and matrices, at given dimensions: exact where it can be, else to 50 digits.

In the environment a dimension is a number, a vector a column (see `linear_algebra`), and a sample a dict from each
index to its element. A class index that is free is the `range` of its values. The `measure` gives operators
their meaning, and the `calls` any other function.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from symbayes.limits import LIMITS
from symbayes.syntax import tree
from symbayes.syntax.evaluation import evaluator
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.environment import Environment, Memory, Unbound, Undefined, Unevaluable, Value
from symbayes.syntax.evaluation.functions import AGGREGATES, FUNCTIONS
from symbayes.syntax.evaluation.numbers import ONE, ZERO, Number, exponential, power, quotient, real, total, whole
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.tree import Call, Node
from symbayes.syntax.walk import names, substitute, walk

DIFFERENCES = 1e-13  # the relative error to allow in a derivative
_STEP = Fraction(1, 10**12)
_SIGNS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_DERIVATIVES = ("Gradient", "Hessian", "differential", "Score", "Fisher", "CRLB")


class FreeIndex(Unbound):
    """An index with no value, and the `points` that it could take."""

    def __init__(self, name: str, points: Sequence[int]) -> None:
        super().__init__(name)
        self.points = points


def value(node: Node, env: Environment) -> Value:
    """Raises Undefined or its subclass Unevaluable. A statement comes to True or False."""
    match node:
        case tree.Num() | tree.Name() | tree.Text():
            found = env.values.get(node.id) if isinstance(node, tree.Name) else None
            if isinstance(found, range) and isinstance(node, tree.Name):
                raise FreeIndex(node.id, found)
            return value(found, env) if isinstance(found, Node) else evaluator.bound_value(node, env)
        case tree.Alias() | tree.Reduction() | Call("inv" | "det") if env.memory is not None:
            return _remembered(node, env, env.memory)
    return _computed(node, env)


def _remembered(node: Node, env: Environment, memory: Memory) -> Value:
    """Within one sum, so that a mean or an inverse in its terms is worked out once."""
    if id(node) not in memory.uses:
        first, _ = memory.results.setdefault((node,), (node, None))
        memory.uses[id(node)] = first, frozenset(names(node))
        memory.results[(id(node),)] = node, None  # which keeps its identity its own
    first, used = memory.uses[id(node)]
    key = (id(first), *((index, env.values[index]) for index in env.running if index in (used or ())), None)
    if key not in memory.results:
        memory.results[key] = node, _computed(node, env)
    return memory.results[key][1]


def _terms(body: Node, span: tree.IndexRange, env: Environment) -> Iterator[Value]:
    memory = env.memory or Memory({}, {})
    for point in points(span, env):
        inner = env.given({span.index: Fraction(point)})
        inner.running, inner.memory = tuple(dict.fromkeys((*env.running, span.index))), memory
        yield value(body, inner)


def _computed(node: Node, env: Environment) -> Value:
    match node:
        case tree.Alias(_, inner) | tree.Keyword(_, inner):
            return value(inner, env)
        case tree.Indexed(base):
            found = value(tree.Name(base), env)
            for index in node.indices:
                if not isinstance(found, dict):
                    raise Unevaluable(f"{base} is not a sample")
                found = found[_place(index, list(found), env)]
            return found
        case tree.Add(terms):
            return la.added(value(term, env) for term in terms)
        case tree.Neg(operand):
            return -_number(operand, env)
        case tree.Mul(factors):
            return la.multiplied(*(_number(factor, env) for factor in factors))
        case tree.Div(top, bottom):
            return la.each_entry(quotient, _number(top, env), _scalar(bottom, env))
        case tree.Pow(base, exponent):
            return _power(_number(base, env), _scalar(exponent, env))
        case Call():
            return _call(node, env)
        case tree.Reduction(op, body, tree.IndexRange() as span) if op != "integral":
            return _reduced(op, list(_terms(body, span, env)))
        case tree.Operator():
            return env.measure.operate(node, env)
        case tree.Group("[]", items):
            rows = (each.items if isinstance(each, tree.Group) else (each,) for each in items)
            return la.stacked([[_number(block, env) for block in row] for row in rows])
        case tree.Choice(then, condition, otherwise):
            return value(then if value(condition, env) else otherwise, env)
        case tree.Rel():
            return all(_link(link, env) for link in node.links())
        case tree.Logic("and" | "or" | "not" as op, args):
            truths = (value(each, env) for each in args)
            return all(truths) if op == "and" else any(truths) == (op == "or")
        case tree.Derivative(of, variable, 1 | 2 as order):
            return value(Call("Gradient" if order == 1 else "Hessian", (of, variable)), env)
    raise Unevaluable(f"{type(node).__name__} has no value of its own")


def cases(node: Node, env: Environment) -> Iterator[tuple[Environment, Value]]:
    """Its value for each value of its free indices, as of k in `mu[k]` and j in `x[j]`."""
    try:
        yield env, value(node, env)
    except FreeIndex as free:
        for point in free.points:
            yield from cases(node, env.given({free.name: Fraction(point)}))


def holds(statement: Node, env: Environment) -> bool:
    """Whether it is defined and true, for every free index. What cannot be computed still raises Unevaluable."""
    try:
        return all(truth for _, truth in cases(statement, env))
    except Unevaluable:
        raise
    except Undefined:
        return False


def tolerance(node: Node, env: Environment) -> float:
    """The relative error to allow in its value, beyond that of rounding."""
    allowed = env.tolerance
    for part in walk(node):
        if isinstance(part, tree.Operator):
            allowed = max(allowed, env.measure.tolerance)
        elif isinstance(part, tree.Derivative) or (isinstance(part, Call) and part.name in _DERIVATIVES):
            allowed = max(allowed, DIFFERENCES)
    return allowed


def points(span: tree.IndexRange, env: Environment) -> range:
    first, last = size(span.low, env), size(span.high, env)
    LIMITS.require("cells", last - first, "A range has too many terms")
    return range(first, last + 1)


def size(node: Node, env: Environment) -> int:
    if (found := whole(_scalar(node, env))) is None:
        raise Undefined("a size or an index that is no whole number")
    return found


def at(variable: Node, point: Value, env: Environment) -> Environment:
    """The environment in which a name, an element, an entry or the square of a positive name has the value `point`."""
    match variable:
        case tree.Name(name):
            return env.given({name: point})
        case tree.Alias(_, meaning):
            return at(meaning, point, env)
        case tree.Pow(base, tree.Num(exponent)) if not la.is_matrix(point):
            return at(base, power(point, 1 / exponent), env)
        case Call("inv", (inside,)):
            return at(inside, la.inverted(point), env)
        case tree.Indexed(base, index):
            sample = value(tree.Name(base), env)
            return env.given({base: sample | {_place(index, list(sample), env): point}})
        case Call("entry", (inside, *indices)):
            changed = la.matrix(value(inside, env)).copy()
            changed[_cell(changed, indices, env)] = point
            return at(inside, la.squeezed(changed), env)
        case tree.Group(_, parts):
            rest = la.entries(point)
            for part in parts:
                count = len(la.entries(like := value(part, env)))
                env, rest = at(part, la.shaped(rest[:count], like), env), rest[count:]
            return env
    raise Unevaluable("only a name or its square can be varied")


def slope(function: Callable[[Fraction], Value]) -> Value:
    """The derivative at 0, by a central difference. Where the function is a quadratic it stays exact."""
    above, below = function(_STEP), function(-_STEP)
    noise = la.largest(above) * DIFFERENCES**1.5

    def settled(number: Number) -> Number:
        if type(number) is Fraction and number.denominator < 10**9:
            return number
        return real(number) if abs(real(number)) > noise else real(ZERO)

    return la.each_entry(settled, la.multiplied(1 / (2 * _STEP), la.subtracted(above, below)))


def partials(function: Callable[[Value], Value], here: Value) -> list[Value]:
    """The derivative in each entry of the argument, row by row."""

    def in_direction(unit: Value) -> Value:
        return slope(lambda step: function(la.added((here, la.multiplied(step, unit)))))

    return [in_direction(la.shaped(row, here)) for row in la.eye(len(la.entries(here)))]


def along(directions: Mapping[Node, Value], env: Environment) -> Environment:
    """The environment in which `differential(f)` is the derivative of f as each variable moves in its direction."""

    def differential(node: Call, inner: Environment) -> Value:
        def moved(step: Fraction) -> Value:
            there = inner
            for variable, direction in directions.items():
                there = at(variable, la.added((value(variable, inner), la.multiplied(step, direction))), there)
            return value(node.args[0], there)

        return slope(moved)

    other = env.given({})
    other.calls = {**env.calls, "differential": differential}
    return other


def _number(node: Node, env: Environment) -> Value:
    if isinstance(found := value(node, env), str | dict):
        raise Unevaluable("a number is needed")
    return Fraction(found) if isinstance(found, bool) else found


def _scalar(node: Node, env: Environment) -> Number:
    if la.is_matrix(found := _number(node, env)):
        raise Undefined("a matrix where a number is needed")
    return found


def _place(index: Node, allowed: Sequence[int], env: Environment) -> int:
    try:
        found = size(index, env)
    except Unbound as free:
        raise free if isinstance(free, FreeIndex) else FreeIndex(free.name, allowed) from None
    if found not in allowed:
        raise Undefined("an index outside its range")
    return found


def _cell(matrix: la.Matrix, indices: Sequence[Node], env: Environment) -> tuple[int, ...]:
    if not indices[1:]:
        indices = (indices[0], tree.ONE) if len(matrix) > 1 else (tree.ONE, indices[0])
    return tuple(_place(each, range(1, count + 1), env) - 1 for each, count in zip(indices, matrix.shape, strict=True))


def _power(base: Value, exponent: Number) -> Value:
    if not la.is_matrix(base):
        return power(base, exponent)
    if not (count := whole(exponent)) or abs(count) > 50:
        raise Unevaluable("a power of a matrix that is no small whole number")
    return la.multiplied(*[la.square(base) if count > 0 else la.inverted(base)] * abs(count))


def _reduced(op: str, terms: Sequence[Value]) -> Value:
    if op == "sum":
        return la.added(terms)
    if op == "mean":
        return la.each_entry(quotient, la.added(terms), Fraction(len(terms)))
    if op == "each":
        return la.stacked([[term] for term in terms])
    if op not in AGGREGATES or any(map(la.is_matrix, terms)):
        raise Unevaluable(f"{op} of matrices has no meaning here")
    return AGGREGATES[op](terms)


def _link(link: tree.Rel, env: Environment) -> bool:
    (op,), (first, second) = link.ops, link.terms
    left = value(first, env)
    if op == "in" and isinstance(second, tree.Group):
        members = [value(each, env) for each in second.items]
        if second.brackets == "{}":
            return any(la.agree(left, each) for each in members)
        above, below = (_SIGNS["<=" if bracket in "[]" else "<"] for bracket in second.brackets)
        return la.in_order(members[0], above, left) and la.in_order(left, below, members[1])
    if op in _SIGNS:
        return la.in_order(left, _SIGNS[op], value(second, env), tolerance(link, env))
    if op in ("=", "!="):
        return la.agree(left, value(second, env), tolerance(link, env)) == (op == "=")
    raise Unevaluable(f"{op} does not compare two values")


def _call(node: Call, env: Environment) -> Value:
    if node.name in env.calls:
        return env.calls[node.name](node, env)
    match node.name, node.args:
        case "identity", (count,):
            return la.squeezed(la.eye(size(count, env)))
        case "ones", (count,):
            return la.squeezed(la.filled(size(count, env), 1, ONE))
        case "zeros", (rows, columns):
            return la.squeezed(la.filled(size(rows, env), size(columns, env)))
        case "unit", (index, count):
            units = la.eye(size(count, env))
            return la.squeezed(units[:, [_place(index, range(1, len(units) + 1), env) - 1]])
        case "entry", (inside, *indices):
            matrix = la.matrix(_number(inside, env))
            return matrix[_cell(matrix, indices, env)]
        case "Gradient" | "Hessian", (formula, variable):
            return _derivative(node.name, formula, variable, env)
        case name, (inside,) if name in PROPERTIES:
            return la.has_property(_number(inside, env), name)
        case "integer", (inside,):
            return all(whole(each) is not None for each in la.entries(_number(inside, env)))
        case name, args if name in _OF_MATRICES:
            return _OF_MATRICES[name](*(_number(arg, env) for arg in args))
        case name, args if name in FUNCTIONS:
            return la.each_entry(FUNCTIONS[name], *(_number(arg, env) for arg in args))
    raise Unevaluable(f"{node.name} has no meaning here")


def _derivative(kind: str, formula: Node, variable: Node, env: Environment) -> Value:
    if isinstance(variable, tree.Group):
        variable = tree.Group("[]", variable.items)
    here = value(variable, env)
    if isinstance(variable, tree.Alias) and not isinstance(variable.meaning, tree.Name | tree.Pow):
        formula, variable = substitute(formula, {variable: tree.Name("?")}), tree.Name("?")

    def gradient(point: Value) -> Value:
        return la.shaped(partials(lambda there: _scalar(formula, at(variable, there, env)), point), here)

    if kind == "Gradient":
        return gradient(here)
    return la.squeezed(la.matrix([la.entries(row) for row in partials(gradient, here)]))


def _diag(given: Value) -> Value:
    if (own := la.matrix(given)).shape[1] > 1:
        return la.matrix(np.diagonal(la.square(own)).tolist())
    found = la.filled(len(own), len(own))
    np.fill_diagonal(found, own[:, 0])
    return la.squeezed(found)


def _softmax(given: Value) -> Value:
    weights = la.each_entry(exponential, given)
    return la.each_entry(quotient, weights, total(la.entries(weights)))


_OF_MATRICES: dict[str, Callable[..., Value]] = {
    "transpose": la.transposed,
    "inv": la.inverted,
    "det": la.determinant,
    "tr": lambda given: total(np.diagonal(la.square(given))),
    "rank": lambda given: Fraction(la.rank(given)),
    "diag": _diag,
    "norm": lambda given: power(total(each * each for each in la.entries(given)), Fraction(1, 2)),
    "hadamard": lambda left, right: la.each_entry(la.multiplied, left, right),
    "softmax": _softmax,
    "sigmoid": lambda given: la.each_entry(lambda each: quotient(ONE, total((ONE, exponential(-each)))), given),
}
