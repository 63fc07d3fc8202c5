"""A law in a problem with vectors and matrices, and its log-density."""

from dataclasses import dataclass, field

from symbayes.errors import SymbayesError
from symbayes.model.families.construction import build_law, is_bare_square, variance_of
from symbayes.model.families.law import TYPED, Law
from symbayes.syntax.matrices import SCALAR, Shape, inverse, transpose
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.matrices import explicit, filled
from symbayes.syntax.shapes import Mismatch, Shapes
from symbayes.syntax.tree import (
    ONE,
    PI,
    UNSTATED,
    ZERO,
    Call,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Name,
    Node,
    Reduction,
    call,
    relation,
)
from symbayes.syntax.walk import factors_in, literal, names, substitute, without_keyword

NORMAL = ("Normal", "MultivariateNormal")
WISHARTS = ("Wishart", "InverseWishart")
FAMILIES = (*NORMAL, *WISHARTS, "Gamma", "InverseGamma")  # that a result may have
ENTRY = Name("j")  # which runs over a vector whose entries have a law each
_SLOTS = {
    **dict.fromkeys(("mean", "mu", "loc"), "mean"),
    **dict.fromkeys(("covariance", "cov", "var", "variance", "sigma"), "covariance"),
    **dict.fromkeys(("precision", "prec"), "precision"),
    **dict.fromkeys(("df", "nu"), "df"),
    "scale": "scale",
}


@dataclass(frozen=True, slots=True)
class MatrixLaw:
    """A normal law or `any` has the `parameters` mean and covariance, for a scalar too, and a Wishart df and scale.

    Several `variables` are the blocks of one normal vector, and its parameters are then groups of blocks.
    """

    variables: tuple[Node, ...]
    written: Call
    shape: Shape
    span: IndexRange | None = None  # present for an independent sample
    parameters: dict[str, Node] = field(default_factory=dict, compare=False)
    scalar: Law | None = field(default=None, compare=False)  # of the variable, or else of its entry number `ENTRY`

    @property
    def family(self) -> str:
        return "Normal" if self.written.name in NORMAL else self.written.name

    @property
    def variable(self) -> Node:
        return Group("[]", self.variables) if self.variables[1:] else self.variables[0]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(names(each)[0] for each in self.variables)

    @property
    def ranges(self) -> tuple[Node, ...]:
        """What the arguments must satisfy for this to be a law with a density."""
        if self.scalar:  # a variance v/w[i] is taken to say that both are positive, and not that both are negative
            parts = factors_in(self.parameters.get("covariance", ONE)) if self.family == "Normal" else ()
            own = (relation(each, ">", 0) for each in parts if parts[1:] and isinstance(each, Name | Indexed))
            return (*self.scalar.ranges, *own)
        if self.family in WISHARTS:
            return relation(self.parameters["df"], ">", self.shape.rows - 1), definite(self.parameters["scale"])
        if isinstance(masses := self.parameters.get("masses"), Reduction):
            return relation(masses.body, ">=", 0), relation(Reduction("sum", masses.body, masses.span), "=", 1)
        spread = self.parameters.get("covariance")
        if spread is None or self.family == "any":
            return (call("positive semidefinite", spread),) if spread and self.shape.is_vector else ()
        squared = (part.base for part in spread.children() if is_bare_square(part))
        return definite(spread), *(relation(each, ">", 0) for each in squared)

    @property
    def support(self) -> tuple[Node, ...]:
        return self.scalar.support if self.scalar else (definite(self.variable),) * (self.family in WISHARTS)

    @property
    def log_density(self) -> Node:
        """Of one element, where this is the law of a sample."""
        x, size = self.variable, self.shape.rows
        if self.scalar and self.scalar.density:
            own = call("log", self.scalar.density)
            return own if self.shape.is_scalar else Reduction("sum", own, IndexRange(ENTRY.id, ONE, size))
        if self.family == "Categorical":
            if isinstance(masses := self.parameters["masses"], Reduction):
                return call("log", substitute(masses.body, {Name(masses.span.index): x}))
            return call("log", call("entry", masses, x))
        if self.family == "any":
            return UNSTATED
        if self.family == "Normal":
            deviation, spread = x - self.parameters["mean"], self.parameters["covariance"]
            if self.parameters["mean"] == call("zeros", *self.shape):
                deviation = x
            square = transpose(deviation) * inverse(spread) * deviation
            return -(size / 2 * call("log", 2 * PI)) - _log_det(spread) / 2 - square / 2
        df, scale = self.parameters["df"], self.parameters["scale"]
        gammas = Reduction("sum", call("log", call("gamma", (df + 1 - ENTRY) / 2)), IndexRange(ENTRY.id, ONE, size))
        constant = df * size / 2 * call("log", 2) + size * (size - 1) / 4 * call("log", PI) + gammas
        if self.family == "Wishart":
            kernel = (df - size - 1) / 2 * _log_det(x) - call("tr", inverse(scale) * x) / 2
            return kernel - df / 2 * _log_det(scale) - constant
        kernel = -((df + size + 1) / 2 * _log_det(x)) - call("tr", scale * inverse(x)) / 2
        return kernel + df / 2 * _log_det(scale) - constant

    @property
    def total_log_density(self) -> Node:
        return Reduction("sum", self.log_density, self.span) if self.span else self.log_density


def definite(matrix: Node) -> Node:
    return call("positive definite", matrix)


def _log_det(matrix: Node) -> Node:
    return call("log", call("det", matrix))


def checked(variables: tuple[Node, ...], written: Call, shapes: Shapes) -> Shape:
    """The shape of the law's variable, which its arguments are seen to fit."""
    subject = Group("[]", variables) if variables[1:] else variables[0]
    if variables[1:] and has_blocks(written):
        return _of_blocks(variables, Call(written.name, tuple(map(without_keyword, written.args))), shapes)
    shape, role = shapes.of(subject), f"in the law of {plain(subject)}"
    if written.name in WISHARTS:
        if not shapes.square(subject, f"for a {written.name} law").is_matrix:
            raise Mismatch(f"{shapes.described(subject)}, but a {written.name} law is of a matrix.")
        given = _slots(written, ("df", "scale"))
        shapes.require(given["df"], SCALAR, f"the degrees of freedom {role}")
        shapes.require(given["scale"], shape, f"the scale {role}")
    elif shape.columns != ONE or (written.name == "MultivariateNormal" and shape.is_scalar):
        raise Mismatch(f"{shapes.described(subject)}, but {written.name} is here the law of a column.")
    elif written.name in (*NORMAL, "any") and shape.is_vector:
        for slot, value in _slots(written, ("mean", "covariance")).items():
            if slot != "mean":
                hint = f". Type {plain(value)}*I" * (shapes.of(value).is_scalar and not isinstance(value, Name))
                shapes.require(value, Shape(shape.rows, shape.rows), f"the {slot} {role}{hint}")
            elif literal(value) is None:
                shapes.require(value, shape, f"the mean {role}")
    elif written.name == "Categorical" and len(written.args) == 1:
        shapes.require(subject, SCALAR, "a label")
        shapes.vector(written.args[0], "to list probabilities")
    elif written.name in (*TYPED, *NORMAL) or shape.is_scalar:
        for arg in written.args:
            shapes.require(arg, SCALAR, f"an argument {role}")
    else:
        for arg in written.args:
            if not shapes.of(arg).is_scalar:
                shapes.require(arg, shape, f"an argument {role}")
    return shape


def has_blocks(written: Call) -> bool:
    return isinstance(without_keyword(written.args[-1]), Group)


def _of_blocks(variables: tuple[Node, ...], written: Call, shapes: Shapes) -> Shape:
    lists = [*(arg for arg in written.args if arg != ZERO), *written.args[-1].children()]
    if written.name not in NORMAL or any(
        not isinstance(each, Group) or len(each.items) != len(variables) for each in lists
    ):
        raise SymbayesError("give each variable a block, as in (x, y) ~ Normal([a, b], [[A, C], [C^T, B]]).")
    for mean, own in zip(written.args[0].children(), variables, strict=False):
        shapes.require(mean, shapes.of(own), f"the mean of {plain(own)}")
    for row, own in zip(written.args[-1].children(), variables, strict=False):
        for block, other in zip(row.children(), variables, strict=False):
            shape = Shape(shapes.of(own).rows, shapes.of(other).rows)
            shapes.require(block, shape, f"the covariance of {plain(own)} and {plain(other)}")
    return shapes.vector(Group("[]", variables), "to have a normal law")


def _slots(written: Call, order: tuple[str, str]) -> dict[str, Node]:
    named = {_SLOTS.get(arg.name.lower(), ""): arg.value for arg in written.args if isinstance(arg, Keyword)}
    given = dict(zip(order, (arg for arg in written.args if not isinstance(arg, Keyword)), strict=False)) | named
    forms = [{*order}, *[{"mean", "precision"}] * (written.name in NORMAL), *[{"mean"}] * (written.name == "any")]
    if given.keys() not in forms or len(given) != len(written.args):
        usage = f"{written.name}({', '.join(order)})" + " or Normal(mean, precision=...)" * (written.name in NORMAL)
        raise SymbayesError(f"{plain(written)} does not have the arguments of this family. Type {usage}.")
    return given


def matrix_law(variables: tuple[Node, ...], written: Call, span: IndexRange | None, shapes: Shapes) -> MatrixLaw:
    shape = checked(variables, written, shapes)
    written = written.map(lambda arg: explicit(arg, shapes))
    if written.name in WISHARTS:
        return MatrixLaw(variables, written, shape, span, _slots(written, ("df", "scale")))
    if written.name in (*NORMAL, "any") and shape.is_vector:
        given = _slots(written, ("mean", "covariance"))
        given["mean"] = filled(given["mean"], shape)
        if "precision" in given:
            given["covariance"] = inverse(given["precision"])
        return MatrixLaw(variables, written, shape, span, given)
    if variables[1:]:
        raise SymbayesError("beside vectors, only a normal law is of several variables.")
    if written.name == "Categorical" and len(written.args) == 1 and not isinstance(written.args[0], Group):
        if isinstance(masses := written.args[0], Name | Indexed) and shapes.of(masses).is_scalar:
            name = masses.id if isinstance(masses, Name) else masses.base
            raise SymbayesError(f"Categorical takes a list. Type Categorical({name}[k] for k in 1..K).")
        return MatrixLaw(variables, written, shape, span, {"masses": written.args[0]})
    if written.name in TYPED and shape.is_vector:
        return MatrixLaw(variables, written, SCALAR, span, scalar=build_law(written, variables, span))
    scalar = _of_one_number(variables[0], written, span, shapes)
    return MatrixLaw(variables, written, shape, span, _moments(scalar), scalar)


def _of_one_number(variable: Node, written: Call, span: IndexRange | None, shapes: Shapes) -> Law:
    def entry(part: Node) -> Node:
        if isinstance(part, Keyword):
            return part.map(entry)
        return part if shapes.of(part).is_scalar else call("entry", part, ENTRY)

    if isinstance(variable, Indexed) and written.name in TYPED:
        written = written.map(lambda arg: substitute(arg, {Name(variable.base): variable}))
    return build_law(written.map(entry), (entry(variable),), span)


def _moments(law: Law) -> dict[str, Node]:
    if law.written.name not in ("Normal", "any"):
        return dict(law.parameters)
    mean = law.parameters.get("mu") or law.parameters.get("mean")
    spread = variance_of(law) if law.parameters.keys() - {"mu", "mean"} else None
    return {slot: each for slot, each in (("mean", mean), ("covariance", spread)) if each}
