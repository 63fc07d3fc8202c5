"""What a problem says of the joint cumulants of its random factors: by a law, or by independence alone."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.model.matrices.laws import WISHARTS, MatrixLaw
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import ZERO, Call, Group, Indexed, Name, Node, Operator, relation
from symbayes.syntax.walk import names, substitute, walk


class UnknownCumulant(Exception):
    """It is of three factors or more, or of a matrix and another, and nothing says what it is."""


def law_of(context: Context, name: str) -> MatrixLaw | None:
    """A new observation has the law of an element of its sample."""
    if (law := context.model.law_of(name)) or not (law := context.model.law_of(name.removesuffix("_new"))):
        return law
    if law.span is None:
        return None
    index = Name(law.span.index)

    def anew(root: Node) -> Node:
        own = (part for part in walk(root) if isinstance(part, Indexed) and part.index == index)
        return substitute(root, {part: Name(f"{part.base}_new") for part in own})

    parameters = {slot: anew(each) for slot, each in law.parameters.items()}
    variables, written = tuple(map(anew, law.variables)), law.written.map(anew)
    return replace(law, variables=variables, written=written, span=None, parameters=parameters)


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
        own = {part.index for part in walk(factor) if isinstance(part, Indexed) and part.base in self.law.names}
        if len(own) > 1:
            raise self._declined(factor)
        return next(iter(own), None)

    def __call__(self, factors: Sequence[Node]) -> Node | None:
        law, index = self.law, self.index_of(factors[0])
        at: dict[Node, Node] = {Name(law.span.index): index} if law.span and index else {}
        variables = [substitute(each, at) for each in law.variables]
        found: Node | None
        if law.family in WISHARTS:
            found = self._of_wishart(factors, variables[0])
        elif law.family in ("Normal", "any") and all(each in variables for each in factors):
            found = self._stated(factors, variables)
        else:
            raise self._declined(next((each for each in factors if each not in variables), factors[0]))
        is_zero = found in (None, ZERO) or (isinstance(found, Call) and found.name == "zeros")
        return None if found is None or is_zero else substitute(found, at)

    def _declined(self, factor: Node) -> Exception:
        return unsolved("symbayes has no rule for the mean of {} under the law of {}.", factor, self.law.variable)

    def _stated(self, factors: Sequence[Node], variables: Sequence[Node]) -> Node | None:
        if factors[2:]:
            if self.law.family == "Normal":
                return None
            raise unsolved("This needs more of the law of {} than its mean and covariance.", self.law.variable)
        found = self.law.parameters.get("covariance" if factors[1:] else "mean")
        if found is None:
            raise unsolved("This needs a moment of {} that its law does not give.", self.law.variable)
        for each in factors if variables[1:] else ():
            found = found.items[variables.index(each)] if isinstance(found, Group) else ZERO
        return found

    def _of_wishart(self, factors: Sequence[Node], variable: Node) -> Node:
        df, scale = self.law.parameters["df"], self.law.parameters["scale"]
        if factors[1:] or factors[0] not in (variable, inverse(variable)):
            raise unsolved("Of a {} law, symbayes has the mean and that of the inverse.", self.law.family)
        scale = scale if factors[0] == variable else inverse(scale)
        if (self.law.family == "Wishart") == (factors[0] == variable):
            return df * scale
        self.needs.append(relation(df, ">", self.law.shape.rows + 1))
        return scale / (df - self.law.shape.rows - 1)
