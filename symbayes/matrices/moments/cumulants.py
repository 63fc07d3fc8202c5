"""What a problem says of the joint cumulants of its random factors: by a law, or by independence alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.matrices import NotLinear, entrywise
from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.matrices.moments.products import Column
from symbayes.matrices.moments.scalars import from_means, scalar_mean
from symbayes.model.families.law import Law
from symbayes.model.matrices.laws import ENTRY, WISHARTS, MatrixLaw
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Group,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    add,
    call,
    relation,
)
from symbayes.syntax.walk import has_operator, mentions, names, outermost, substitute, walk


class UnknownCumulant(Exception):
    """It is of three factors or more, or of a matrix and another, and nothing says what it is."""


def law_of(context: Context, name: str) -> MatrixLaw | None:
    """A new observation has the law of its variable, or of an element of its sample."""
    if (law := context.model.law_of(name)) or not (law := context.model.law_of(name.removesuffix("_new"))):
        return law
    index = law.span and Name(law.span.index)

    def anew(root: Node) -> Node:
        own = (part for part in walk(root) if isinstance(part, Indexed) and part.index == index)
        fresh: dict[Node, Node] = {part: Name(f"{part.base}_new") for part in own}
        return substitute(root, fresh | {Name(each): Name(f"{each}_new") for each in law.names})

    parameters = {slot: anew(each) for slot, each in law.parameters.items()}
    scalar = law.scalar and law.scalar.map(anew)
    variables, written = tuple(map(anew, law.variables)), law.written.map(anew)
    return replace(law, variables=variables, written=written, span=None, parameters=parameters, scalar=scalar)


def moment(shapes: Shapes, factors: Sequence[Node]) -> Node:
    """E[x], Cov(x) or Cov(x, y), in the one way that each is written."""
    first, last = factors[0], factors[-1]
    if not factors[1:]:
        return Operator("E", (first,))
    if factors[2:] or any(shapes.of(each).is_matrix for each in factors):
        raise UnknownCumulant
    if first == last:
        return Operator("Var" if shapes.of(first).is_scalar else "Cov", (first,))
    if shapes.of(first).is_scalar:
        if not shapes.of(last).is_scalar:
            return transpose(Operator("Cov", (last, first)))
        first, last = sorted(factors, key=repr)
    return Operator("Cov", (first, last))


def towered(factors: Sequence[Node]) -> Sequence[Node]:
    """E[X | Y] has the mean of X and its covariance with Y. With it, any other factor has that of its own such mean."""
    inner = next((each for each in factors if isinstance(each, Operator) and each.name == "E"), None)
    if inner is None or factors[2:]:
        return factors
    others = [each for each in factors if each is not inner]
    if not factors[1:] or (others and not has_operator(others[0]) and {*names(*others)} <= {*names(*inner.given)}):
        return [inner.args[0] if each is inner else each for each in factors]
    return [each if isinstance(each, Operator) else Operator("E", (each,), inner.given) for each in factors]


def are_independent(context: Context, parts: Sequence[frozenset[str]]) -> bool:
    """Whether functions of these sets of variables fall into two classes that are assumed independent."""
    for members in context.model.independent:
        plain = (each for each in members if all(isinstance(part, Name | Group) for part in walk(each)))
        place = {name: at for at, each in enumerate(plain) for name in names(each)}
        if all(name in place for part in parts for name in part):
            places = [{place[name] for name in part} for part in parts]
            reached = {*places[0]}
            for _ in places:
                reached = reached.union(*(each for each in places if each & reached))
            if any(not each & reached for each in places):
                return True
    return False


class LawCumulants:
    """Those of the variables of one law, given what it rests on. `needs` gathers the conditions for them to exist."""

    def __init__(self, context: Context, law: MatrixLaw, needs: list[Node]) -> None:
        self.context, self.law, self.needs = context, law, needs

    def index_of(self, factor: Node) -> Node | None:
        if isinstance(factor, Column):
            return factor.index
        own = {part.index for part in walk(factor) if isinstance(part, Indexed) and part.base in self.law.names}
        if len(own) > 1:
            raise self._declined(factor)
        return next(iter(own), None)

    def __call__(self, factors: Sequence[Node]) -> Node | None:
        law, index = self.law, self.index_of(factors[0])
        at: dict[Node, Node] = {Name(law.span.index): index} if law.span and index else {}
        variables = [substitute(each, at) for each in law.variables]
        found: Node | None
        if isinstance(factors[0], Column):
            found = law.parameters["scale"] if len(factors) == 2 else None
        elif law.family in WISHARTS:
            found = self._of_wishart(factors, variables[0])
        elif law.family in ("Normal", "any") and all(each in variables for each in factors):
            found = self._stated(factors, variables)
        elif law.scalar and law.shape.is_scalar:
            own = replace(law.scalar.map(lambda part: substitute(part, at)), variables=(*variables,))
            return self._tidied(from_means(factors, partial(self._scalar_mean, own)))
        elif law.scalar and all(each in variables for each in factors) and not factors[2:]:
            found = self._of_entries(law.scalar, len(factors))
        elif law.family == "Normal" and all(isinstance(each, Call) and each.name == "exp" for each in factors):
            return self._tidied(from_means(factors, partial(self._generated, variables[0], at)))
        else:
            raise self._declined(next((each for each in factors if each not in variables), factors[0]))
        is_zero = found in (None, ZERO) or (isinstance(found, Call) and found.name == "zeros")
        return None if found is None or is_zero else substitute(found, at)

    def _declined(self, factor: Node) -> Exception:
        shown = substitute(factor, {Name(each): Name("i") for each in names(factor) if not each[0].isalpha()})
        return unsolved("symbayes found no mean of {} under the law of {}.", shown, self.law.variable)

    def _tidied(self, value: Node) -> Node | None:
        return None if (found := self.context.algebra.tidy(value)) == ZERO else found

    def _scalar_mean(self, law: Law, formula: Node) -> Node:
        found = scalar_mean(self.context.algebra.shapes, law, formula)
        if found is None or any(mentions(each, self.context.model.random) for each in found[1]):
            raise self._declined(formula)
        self.needs += found[1]
        return found[0]

    def _of_entries(self, law: Law, order: int) -> Node:
        """The entries of the vector are independent, each with this law."""
        form, size = self.context.algebra.form(expands=False), self.law.shape.rows
        own = self.context.algebra.tidy(from_means([law.variable] * order, partial(self._scalar_mean, law)))
        try:
            column = form.tree(entrywise.vector(form, form.of(own).value, size, ENTRY))
        except NotExpressible:
            raise self._declined(self.law.variable) from None
        return column if order == 1 else call("diag", column)

    def _generated(self, variable: Node, at: dict[Node, Node], powers: Node) -> Node:
        """The mean of a product of exponentials of what is linear in a normal vector."""
        exponent = add(each.args[0] for each in outermost(powers, (Call,)) if isinstance(each, Call))
        algebra = self.context.algebra
        if self.law.variables[1:] or not algebra.shapes.of(exponent).is_scalar:
            raise self._declined(powers)
        try:
            constant, slope = algebra.linear(exponent, variable)
        except NotLinear:
            raise self._declined(powers) from None
        mean, spread = (substitute(self.law.parameters[slot], at) for slot in ("mean", "covariance"))
        return call("exp", constant + Mul((slope, mean)) + Mul((slope, spread, transpose(slope))) / 2)

    def _stated(self, factors: Sequence[Node], variables: Sequence[Node]) -> Node | None:
        if factors[2:]:
            if self.law.family == "Normal":
                return None
            raise unsolved("This needs more of the law of {} than its mean and covariance.", self.law.variable)
        found = self.law.parameters.get("covariance" if factors[1:] else "mean")
        if found is None:
            raise unsolved("This needs a moment of {} that its law does not give.", self.law.variable)
        if variables[1:] and factors[1:] and not isinstance(found, Group):
            raise unsolved("The law of {} gives its precision, and not its covariance.", self.law.variable)
        for each in factors if variables[1:] else ():
            found = found.items[variables.index(each)] if isinstance(found, Group) else ZERO
        return found

    def _of_wishart(self, factors: Sequence[Node], variable: Node) -> Node:
        df, scale = self.law.parameters["df"], self.law.parameters["scale"]
        if [*factors] == [call("log", call("det", variable))]:
            # By Bartlett's decomposition the determinant is a product of independent χ² variables.
            size = self.law.shape.rows
            terms = Reduction("sum", call("digamma", (df + 1 - ENTRY) / 2), IndexRange(ENTRY.id, ONE, size))
            standard = terms + size * call("log", 2)
            return call("log", call("det", scale)) + (standard if self.law.family == "Wishart" else -standard)
        if factors[1:] or factors[0] not in (variable, inverse(variable)):
            raise unsolved(
                "Of this {} matrix, symbayes has the means of itself, its inverse and its log-determinant.",
                self.law.family,
            )
        scale = scale if factors[0] == variable else inverse(scale)
        if (self.law.family == "Wishart") == (factors[0] == variable):
            return df * scale
        self.needs.append(relation(df, ">", self.law.shape.rows + 1))
        return scale / (df - self.law.shape.rows - 1)
