"""A likelihood written as a plain Python function. Its source is read, never run, and only what is listed is taken."""

import ast
import builtins
import inspect
import keyword
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import e, isfinite, pi
from numbers import Real
from typing import Any

from symbayes.errors import SymbayesError
from symbayes.model.scipy_densities import scipy_law
from symbayes.model.symbols import components
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.tree import (
    ONE,
    PI,
    ZERO,
    Call,
    Choice,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Reduction,
    Rel,
    call,
    equal,
    multiply,
    node,
    relation,
)
from symbayes.syntax.vocabulary import FUNCTIONS, OF_A_FAMILY
from symbayes.syntax.walk import mentions, names, rewrite, substitute, walk

_MODULES = ("builtins", "math", "numpy", "scipy", "statistics")
_RENAMED = {"fabs": "abs", "absolute": "abs", "arctan": "atan", "minimum": "min", "maximum": "max", "psi": "digamma"}
_RENAMED |= {"comb": "binomial", "binom": "binomial", "ndtr": "Phi"}
_SPELT_OUT: dict[tuple[str, int], Callable[..., Node]] = {
    ("log", 2): lambda x, base: call("log", x) / call("log", base),
    ("log1p", 1): lambda x: call("log", 1 + x),
    ("expm1", 1): lambda x: call("exp", x) - 1,
    ("expit", 1): lambda x: 1 / (1 + call("exp", -x)),
    ("square", 1): lambda x: x**2,
    **{(name, 1): lambda x: call("log", call("gamma", x)) for name in ("lgamma", "gammaln")},
    **{(name, 2): operator.pow for name in ("pow", "power")},
}
_AGGREGATES = {"fsum": "sum", "fmean": "mean", **{name: name for name in ("sum", "prod", "mean", "min", "max")}}
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_ARITHMETIC |= {ast.Pow: operator.pow}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=", ast.NotEq: "!="}
_OF_A_LAW = {log + kind for log in ("", "log") for kind in ("pdf", "pmf", "cdf", "sf")}
_SAMPLE_TYPES = ("array", "list", "sequence", "series", "tuple", "iterable")
_AT_EACH = "at each"  # marks a value that is repeated for each element of its second argument, until the sum is known
_ELEMENT = Name("#")  # the index of an element, until its sum is known


@dataclass(frozen=True, slots=True)
class PythonLikelihood:
    body: Node
    parameters: tuple[str, ...]
    latex: str | None
    statements: tuple[str, ...] = ()  # the shapes, ranges and default values that the source implies


def read_function(function: Any, unknowns: Sequence[str] = ()) -> PythonLikelihood:
    """The `unknowns`, by default the first parameter, are numbers. Any other parameter may turn out to be a sample."""
    definition = _definition(function)
    reader = _FunctionReader(function, definition, unknowns)
    body = reader.body()
    return PythonLikelihood(
        body, tuple(reader.parameters.values()), _typeset(function, definition), tuple(reader.statements(body))
    )


def _definition(function: Any) -> ast.FunctionDef | ast.Lambda:
    try:
        tree, code = ast.parse("".join(inspect.findsource(function)[0])), function.__code__
    except (OSError, TypeError, AttributeError, SyntaxError):
        raise SymbayesError("Cannot find this function's source. Define it in a file or in a notebook.") from None
    found = [
        each
        for each in ast.walk(tree)
        if isinstance(each, ast.FunctionDef | ast.Lambda)
        and (each.lineno, getattr(each, "name", "<lambda>")) == (code.co_firstlineno, code.co_name)
    ]
    if len(found) != 1 or hasattr(function, "__wrapped__") or inspect.ismethod(function):
        raise SymbayesError("Give a plain function: one def with no decorator, or a lambda alone on its line.")
    return found[0]


def _typeset(function: Any, definition: ast.FunctionDef | ast.Lambda) -> str | None:
    """latexify silently drops the operand of a method such as `.sum()`."""
    calls = (each.func for each in ast.walk(definition) if isinstance(each, ast.Call))
    if isinstance(definition, ast.Lambda) or any(
        isinstance(each, ast.Attribute) and not inspect.ismodule(_resolved(function, each.value)) for each in calls
    ):
        return None
    try:
        import latexify

        # A loop's `xi` is an element of x, and not the Greek letter.
        loops = (each.target for each in ast.walk(definition) if isinstance(each, ast.comprehension))
        targets = {each.id for loop in loops for each in ast.walk(loop) if isinstance(each, ast.Name)}
        elements = {name: f"{name[0]}Element" for name in targets if re.fullmatch(r"[a-zA-Z]_?i", name)}
        typeset = latexify.get_latex(function, use_math_symbols=True, reduce_assignments=True, identifiers=elements)
        return re.sub(r"\\mathrm\{(\w)Element\}", r"\1_{i}", typeset)
    except Exception:  # it is missing on Python 3.14, and refuses much that we read
        return None


def _resolved(function: Any, source: ast.expr) -> Any:
    """What a global name, or an attribute of a module, stands for."""
    if isinstance(source, ast.Attribute):
        owner = _resolved(function, source.value)
        return getattr(owner, source.attr, None) if inspect.ismodule(owner) else None
    if not isinstance(source, ast.Name) or source.id in function.__code__.co_varnames + function.__code__.co_cellvars:
        return None
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    if source.id in cells:
        return cells[source.id].cell_contents
    return function.__globals__.get(source.id, getattr(builtins, source.id, None))


class _FunctionReader:
    """Every sample is first read as `x[#]`. A sum closes `#`, and samples that share a sum share a size."""

    def __init__(self, function: Any, definition: ast.FunctionDef | ast.Lambda, unknowns: Sequence[str]) -> None:
        self.function, self.definition = function, definition
        arguments = definition.args
        if arguments.vararg or arguments.kwarg:
            raise SymbayesError("Name each parameter of the likelihood: it cannot take *args or **kwargs.")
        listed = (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
        self.parameters = {each.arg: _spelling(each.arg) for each in listed}
        if len(set(self.parameters.values())) < len(listed):
            raise SymbayesError("Two parameters of the likelihood are spellings of one name. Rename one.")
        self.numbers = {name.partition("^")[0] for name in unknowns} or set(list(self.parameters.values())[:1])
        self.unknowns = frozenset(self.numbers)
        annotated = {each.arg: ast.unparse(each.annotation).lower() for each in listed if each.annotation}
        samples = {name for name, kind in annotated.items() if any(word in kind for word in _SAMPLE_TYPES)}
        self.numbers |= {self.parameters[name] for name in annotated.keys() - samples}
        defaults = inspect.signature(function).parameters.items()
        self.numbers |= {self.parameters[name] for name, each in defaults if isinstance(each.default, Real)}
        self.samples = {self.parameters[name] for name in samples}
        self.explicit = bool(samples)
        self.locals: dict[str, Node] = {name: Name(own) for name, own in self.parameters.items()}
        self.groups: list[set[str]] = []  # of samples that share a sum
        self.facts: list[Node] = []  # that its densities need
        self.vectors: set[str] = set()  # the unknowns that `@` multiplies, and the samples of rows that meet them
        self.points: set[str] = set()  # in a density's point, a flag or an operand of `@`: in a sum, samples
        self.slots: set[str] = set()  # whole arguments of a law: numbers, unless something shows them to be samples
        self.is_in_branch = False

    def body(self) -> Node:
        if isinstance(self.definition, ast.Lambda):
            return self.finished(self.value(self.definition.body))
        for line in self.definition.body[ast.get_docstring(self.definition) is not None :]:
            match line:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self.locals[name] = self.value(value)
                case ast.Return(ast.expr() as value):
                    return self.finished(self.value(value))
                case _:
                    raise self.refusal(line, "only assignments and then a return")
        raise SymbayesError("The likelihood has no return.")

    def statements(self, body: Node) -> Iterator[str]:
        indices = {part.base: part.index for part in walk(body) if isinstance(part, Indexed)}
        spans = [part.span for part in walk(body) if isinstance(part, Reduction)]

        def indexed(part: Node) -> Node:
            name = part.base if isinstance(part, Indexed) else part.id if isinstance(part, Name) else ""
            return Indexed(name, indices.get(name) or Name(spans[0].index)) if name in self.samples else part

        size = next(name for name in ("d", "p", "k", "d2") if name not in self.parameters.values())
        yield from (f"assume {plain(indexed(Name(name)))} in R^{size}" for name in sorted(self.vectors))
        yield from (
            f"assume {plain(self.finished(rewrite(fact, indexed), True))}" for fact in dict.fromkeys(self.facts)
        )
        for name, parameter in inspect.signature(self.function).parameters.items():
            is_number = isinstance(parameter.default, Real) and isfinite(parameter.default)
            if is_number and (own := self.parameters[name]) not in self.unknowns and own in names(body):
                yield f"data {own} = {Fraction(str(parameter.default + 0))}"

    def refusal(self, source: ast.stmt | ast.expr, allowed: str) -> SymbayesError:
        text = ast.unparse(source).partition("\n")[0]
        return SymbayesError(f"line {source.lineno}: cannot read `{text}`. A likelihood has {allowed}.")

    def value(self, source: ast.expr) -> Node:
        match source:
            case ast.Name(name) if name in self.locals:
                return self.locals[name]
            case ast.Constant() | ast.Name() | ast.Attribute():
                number = source.value if isinstance(source, ast.Constant) else _resolved(self.function, source)
                if isinstance(number, Real) and isfinite(number):
                    return PI if number == pi else call("exp", 1) if number == e else node(Fraction(str(number + 0)))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.value(operand)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.value(left), self.value(right))
            case ast.Compare():
                return call("indicator", self.condition(source))
            case ast.IfExp(test, then, otherwise):
                return self.choice(test, then, otherwise)
            case ast.BinOp(left, ast.MatMult(), right):
                return self.dot(source, left, right)
            case ast.Subscript(sample, ast.Name(index)) if self.locals.get(index) == _ELEMENT:
                return self.element(sample)
            case ast.Call(ast.Attribute(owner, method)) if method in _OF_A_LAW and self.scipy_name(owner):
                return self.of_a_law(source, owner, method)
            case ast.Call(function, arguments, []):
                return self.call(source, function, arguments)
        raise self.refusal(source, "arithmetic on its parameters, functions of math or NumPy, and sums over samples")

    def choice(self, test: ast.expr, then: ast.expr, otherwise: ast.expr) -> Node:
        outer, self.is_in_branch = self.is_in_branch, True
        first, second = self.value(then), self.value(otherwise)
        self.is_in_branch = outer
        return Choice(first, self.condition(test), second)

    def dot(self, source: ast.expr, left: ast.expr, right: ast.expr) -> Node:
        """Of two samples, the sum of their products. An unknown in it is a vector, and meets each row of a sample."""
        first, second = self.value(left), self.value(right)
        if not any(isinstance(each, Name) and each.id in self.unknowns for each in (first, second)):
            self.points.update(names(first, second))
            return self.summed("sum", source, first * second)
        if not (isinstance(first, Name) and first != PI and isinstance(second, Name) and second.id in self.unknowns):
            raise self.refusal(source, "an unknown vector only in X @ w or w @ w")
        self.vectors |= {first.id, second.id}
        self.samples |= {first.id} - self.unknowns
        self.points.add(first.id)
        return call("transpose", first) * second

    def scipy_name(self, owner: ast.expr) -> str | None:
        """That of `stats.norm`, or of a frozen `stats.norm(mu, sigma)`."""
        law = _resolved(self.function, owner.func if isinstance(owner, ast.Call) else owner)
        return getattr(law, "name", None) if type(law).__module__.startswith("scipy.stats") else None

    def of_a_law(self, source: ast.Call, owner: ast.expr, method: str) -> Node:
        """A density holds where its parameters and its point are in range, so those become assumptions."""
        if not source.args or (isinstance(owner, ast.Call) and (source.args[1:] or source.keywords)):
            raise self.refusal(source, "a density's point as its first argument")
        point, frozen = self.value(source.args[0]), owner if isinstance(owner, ast.Call) else None
        arguments = [*map(self.value, frozen.args if frozen else source.args[1:])]
        keywords = {str(each.arg): self.value(each.value) for each in (frozen or source).keywords}
        law = scipy_law(self.scipy_name(owner) or "", point, arguments, keywords)
        self.facts += law.ranges
        self.points.update(names(point))
        self.slots.update(each.id for each in (*arguments, *keywords.values()) if isinstance(each, Name))
        if method.endswith(("cdf", "sf")):
            below = call("cdf", law.written, law.variable)
            found = below if method.endswith("cdf") else 1 - below
        else:
            assert law.density is not None
            # Only a log-density outside every branch is sure to make the whole impossible, off its support.
            is_binding = method.startswith("log") and not self.is_in_branch
            gates = [each for each in law.support if mentions(each, self.unknowns) and not is_binding]
            self.facts += (each for each in (*law.support, *law.wholeness) if each not in gates)
            found = multiply((law.density, *(call("indicator", each) for each in gates)))
            if not mentions(found, names(point)):  # a flat density still stands once for each point
                found = Call(_AT_EACH, (found, point))
        return call("log", found) if method.startswith("log") else found

    def condition(self, source: ast.expr) -> Node:
        match source:
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
                return Logic(
                    "and" if isinstance(op, ast.BitAnd) else "or", (self.condition(left), self.condition(right))
                )
            case ast.Name(name) if isinstance(flag := self.locals.get(name), Call) and flag.name == "indicator":
                return flag.args[0]
            case ast.Name(name) if isinstance(flag := self.locals.get(name), Name | Indexed):
                self.facts.append(relation(flag, "in", Group("{}", (ZERO, ONE))))
                self.points.update(names(flag))
                return equal(flag, 1)
            case ast.BoolOp(op, parts):
                return Logic("and" if isinstance(op, ast.And) else "or", tuple(map(self.condition, parts)))
            case ast.Compare(left, ops, others) if all(type(op) in _COMPARISONS for op in ops):
                return Rel(tuple(map(self.value, (left, *others))), tuple(_COMPARISONS[type(op)] for op in ops))
        raise self.refusal(source, "comparisons as its conditions")

    def call(self, source: ast.expr, function: ast.expr, arguments: list[ast.expr]) -> Node:
        called = _resolved(self.function, function)
        if called is None and isinstance(function, ast.Attribute) and function.attr in _AGGREGATES and not arguments:
            return self.aggregate(_AGGREGATES[function.attr], function.value)
        origin = getattr(called, "__module__", None) or type(called).__module__
        name = getattr(called, "__name__", "") if origin.partition(".")[0] in _MODULES else ""
        if name == "len" and len(arguments) == 1:
            return self.closed("size", self.element(arguments[0]))
        if name == "where" and len(arguments) == 3:
            return self.choice(*arguments)
        if name == "dot" and len(arguments) == 2:
            return self.dot(source, *arguments)
        if name in _AGGREGATES and len(arguments) == 1:
            return self.aggregate(_AGGREGATES[name], arguments[0])
        if (name, len(arguments)) in _SPELT_OUT and (name != "log" or origin == "math"):
            return _SPELT_OUT[name, len(arguments)](*map(self.value, arguments))
        own = _RENAMED.get(name, name)
        # A second argument of NumPy's max is an axis.
        fits = origin == "builtins" if name in ("min", "max") else len(arguments) == FUNCTIONS.get(own, (-1,))[0]
        if fits and own not in OF_A_FAMILY:
            return call(own, *map(self.value, arguments))
        raise self.refusal(source, "only the usual functions of math, NumPy and scipy.special")

    def element(self, source: ast.expr) -> Node:
        sample = self.value(source)
        if not isinstance(sample, Name) or sample == PI or sample.id in self.numbers:
            raise self.refusal(source, "samples that are its own parameters, other than the unknowns")
        self.samples.add(sample.id)
        return Indexed(sample.id, _ELEMENT)

    def aggregate(self, op: str, source: ast.expr) -> Node:
        if not isinstance(source, ast.GeneratorExp | ast.ListComp):
            return self.summed(op, source, self.value(source))
        outer = self.locals
        # An inner sum cannot see the element of the outer one.
        self.locals = {name: each for name, each in outer.items() if each != _ELEMENT and not _elements(each)}
        match source.generators:
            case [ast.comprehension(ast.Name(index), ast.Call(ranging, [size], []), [])] if (
                _resolved(self.function, ranging) is range
                and isinstance(count := self.value(size), Reduction)
                and count.op == "size"
            ):
                elements, self.locals[index] = [count.body], _ELEMENT
            case [ast.comprehension(ast.Tuple(targets), ast.Call(zipping, samples, _), [])] if _resolved(
                self.function, zipping
            ) is zip and len(targets) == len(samples):
                elements = list(map(self.element, samples))
                self.locals |= zip(map(ast.unparse, targets), elements, strict=True)
            case [ast.comprehension(ast.Name(target), sample, [])]:
                elements = [self.element(sample)]
                self.locals[target] = elements[0]
            case _:
                raise self.refusal(source, "sums over `xi in x`, `zip(x, t)` or `range(len(x))`, with no `if`")
        body, self.locals = self.value(source.elt), outer
        if _ELEMENT.id in names(rewrite(body, lambda part: ONE if isinstance(part, Indexed) else part)):
            raise self.refusal(source, "an index only in x[i]")
        return self.closed(op, body, *elements)

    def summed(self, op: str, source: ast.expr, body: Node) -> Node:
        """Of a formula in whole arrays."""
        if _elements(body):
            raise self.refusal(source, "no sum that depends on the element of another")
        outside = names(rewrite(body, lambda part: ONE if isinstance(part, Reduction) else part))
        loose = set(self.parameters.values()).intersection(outside) - self.numbers
        if loose & self.points and not self.explicit:
            self.samples |= loose - (self.slots - self.points)
        elif len(loose) == 1 or (loose and loose <= self.samples):
            self.samples |= loose
        elif not self.explicit:
            raise self.refusal(source, "annotations that tell samples from numbers, as in x: np.ndarray, s: float")
        return self.closed(op, self.by_element(body))

    def by_element(self, root: Node) -> Node:
        if isinstance(root, Name) and root.id in self.samples:
            return Indexed(root.id, _ELEMENT)
        return root if isinstance(root, Reduction) else root.map(self.by_element)

    def closed(self, op: str, body: Node, *others: Node) -> Node:
        """The span is a stand-in that names one of the samples."""
        own = set(_elements(body, *others))
        if not own:
            raise SymbayesError(f"There is no sample in this {op}.")
        self.groups.append(own)
        return Reduction(op, body, IndexRange(_ELEMENT.id, ONE, Name(min(own))))

    def finished(self, root: Node, is_fact: bool = False) -> Node:
        taken = self.parameters.values()
        order = list(taken)
        groups = sorted(components(self.groups), key=lambda group: min(map(order.index, group)))
        indices = (name for name in "ijklpq" if name not in taken)
        sizes = (name for name in ("n", "m", "n2", "n3", "n4", "n5") if name not in taken)
        spans = [IndexRange(index, ONE, Name(size)) for _, index, size in zip(groups, indices, sizes, strict=False)]
        if len(spans) < len(groups):
            raise SymbayesError("The likelihood has too many separate samples.")

        def change(part: Node) -> Node:
            if isinstance(part, Call) and part.name == _AT_EACH:
                return part.args[0]
            if not isinstance(part, Reduction) or not isinstance(part.span, IndexRange):
                return part
            span = next(own for own, group in zip(spans, groups, strict=True) if names(part.span.high)[0] in group)
            body = substitute(part.body, {_ELEMENT: Name(span.index)})
            return span.high if part.op == "size" else Reduction(part.op, body, span)

        if not is_fact and (loose := self.samples & set(names(rewrite(root, _without_samples)))):
            raise SymbayesError(f"The sample {min(loose)} is used outside a sum: the likelihood must be one number.")
        return rewrite(root, change)


def _elements(*roots: Node) -> list[str]:
    """The samples whose elements are used, other than inside an inner sum."""
    own = [root.base for root in roots if isinstance(root, Indexed)]
    return own + [name for root in roots if not isinstance(root, Reduction) for name in _elements(*root.children())]


def _without_samples(part: Node) -> Node:
    return ONE if isinstance(part, Indexed) else part.body if isinstance(part, Reduction) else part


def _spelling(parameter: str) -> str:
    """`lambda_` is lambda, and `mu_0` is mu0."""
    try:
        name = read(parameter[:-1] if keyword.iskeyword(parameter[:-1]) and parameter.endswith("_") else parameter)
    except SymbayesError:
        name = None
    if not isinstance(name, Name) or not names(name):
        taken = f" Here {parameter} is a constant." * (name is not None and not names(name))
        raise SymbayesError(f"The parameter {parameter} needs a plain name of its own, such as theta or mu0.{taken}")
    return name.id
