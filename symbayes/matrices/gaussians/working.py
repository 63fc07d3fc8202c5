"""The steps, conditions and short forms that one answer gathers."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from copy import copy

from symbayes.algebra.matrices import Definiteness, MatrixAlgebra, NotLinear
from symbayes.algebra.matrices.writing import length
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.matrices.quadratics import positive
from symbayes.syntax.matrices import Shape
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Alias, Call, Name, Node, call, equal
from symbayes.syntax.walk import mentions, substitute, walk, without_aliases

_LONG = 14  # a formula that reads longer gets a letter
_MOST_TO_SIMPLIFY = 130
_LABEL = "·"  # which nobody can type


class Working:
    """A short form is an ordinary name in the work, which keeps the algebra small. `shown` adds its meaning."""

    def __init__(self, context: Context, unseen: Collection[str] = ()) -> None:
        self.context, self.algebra = context, context.algebra
        self.steps: list[Step] = []
        self.conditions: list[Node] = []
        self._varying = {*unseen, *(span.index for span in context.model.samples.values())}
        self._short: dict[Node, Node] = {}

    def copy(self) -> "Working":
        other = copy(self)
        other.steps, other.conditions, other._short = [*self.steps], [*self.conditions], {**self._short}
        return other

    def shape(self, formula: Node) -> Shape:
        return self.algebra.shapes.of(formula)

    def tidy(self, formula: Node) -> Node:
        found = self.algebra.tidy(formula)
        has_units = any(isinstance(part, Call) and part.name == "unit" for part in walk(found))
        return self.algebra.expanded(found) if has_units else found  # a reader wants entries

    def is_zero(self, formula: Node) -> bool:
        return self.algebra.form().of(formula).is_zero

    def step(self, reason: Prose, claim: Node | None = None, about: tuple[Node, ...] = ()) -> None:
        self.steps.append(Step(reason, claim, about=about).map(self.shown))

    def knows(self, claim: Node) -> bool:
        return self.algebra.follows(claim) or self.context.algebra.follows(self.shown(claim))

    def require(self, condition: Node) -> None:
        if not self.knows(condition) and self.shown(condition) not in self.conditions:
            self.conditions.append(self.shown(condition))

    def short(self, meaning: Node, role: Prose, letter: str, level: Definiteness = Definiteness.UNKNOWN) -> Node:
        """A letter for a long formula. One that varies keeps none, as a letter would hide that from the algebra."""
        if length(meaning) <= _LONG or mentions(meaning, self._varying):
            return meaning
        shown, letters = self.shown(meaning), self.context.notebook.once(Working, dict[Node, Name])
        if shown not in letters:  # a letter keeps its meaning from one goal to the next
            stem, taken = letter.partition("_")[0], [each.id for each in letters.values()]
            letters[shown] = self.context.letter(letter, *(f"{stem}_{k + 1}" for k in range(len(taken))), taken=taken)
        if (name := letters[shown]) in self._short:
            return name
        shape = self.shape(meaning)
        self.algebra = self.algebra.assuming(**{name.id: shape})
        if level == Definiteness.DEFINITE:
            self.algebra = self.algebra.assuming(positive(self.algebra, name))
        elif level and shape.is_matrix:
            self.algebra = self.algebra.assuming(call("positive semidefinite", name))
        self._short[name] = Alias(name, shown)
        self.step(say("Write {} for {}.", name, role), equal(name, meaning))
        return name

    def label(self, formula: Node) -> Name:
        """A name that hides a formula from the algebra, and that no reader sees."""
        name = Name(f"{_LABEL}{len(self._short)}")
        self.algebra, self._short[name] = self.algebra.assuming(**{name.id: self.shape(formula)}), self.shown(formula)
        return name

    def shown(self, formula: Node) -> Node:
        return substitute(formula, self._short)

    def finished(self, formula: Node) -> Node:
        return plainest(self.context.algebra, self.shown(formula))

    def affine(self, formula: Node, variables: Iterable[Node]) -> tuple[Node, dict[Node, Node]]:
        """c and each J, where the formula is c + Σ J x over the variables x."""
        present = [each for each in variables if each in walk(formula)]
        constant, slopes = without_aliases(formula) if present else formula, {}
        for variable in present:
            try:
                constant, slopes[variable] = self._linear(constant, variable)
                if any(each in walk(slopes[variable]) for each in present):
                    raise NotLinear
            except NotLinear:
                raise unsolved("{} is not affine in {}, so no normal law follows.", formula, variable) from None
        return constant, slopes

    def is_affine(self, formula: Node, variables: Iterable[Node]) -> bool:
        with suppress(NoAnswer):
            return bool(self.affine(formula, variables))
        return False

    def _linear(self, formula: Node, variable: Node) -> tuple[Node, Node]:
        try:
            return self.algebra.linear(formula, variable)
        except NotLinear:
            return self.algebra.linear(formula, variable, expands=True)


def plainest(algebra: MatrixAlgebra, formula: Node) -> Node:
    """With its short forms, unless it simplifies without them."""
    if (whole := without_aliases(formula)) == formula or length(whole) > _MOST_TO_SIMPLIFY:
        return formula
    simple = algebra.tidy(whole)
    return simple if length(simple) < 0.8 * length(whole) or length(simple) <= length(formula) else formula
