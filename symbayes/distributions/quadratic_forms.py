"""The laws of linear and quadratic forms in arrays or vectors of normal variables, and of their ratios.

All follows from the coupling Γ(f, g) = ∇fᵀ Σ ∇g. For Q = eᵀAe in deviations e with covariance Σ, Cochran's condition
AΣA = sA is Γ(Q, Q) = 4sQ. Two forms are independent where Γ is 0, which is Craig's theorem.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.derivation.builder import unsolved
from symbayes.derivation.step import Step
from symbayes.model.families.claimed import readings_of
from symbayes.model.families.construction import variance_of
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Alias,
    Call,
    Div,
    Indexed,
    Keyword,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Pow,
    Reduction,
    call,
    equal,
    has_law,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, substitute

FAMILIES = ("Normal", "ChiSquared", "Gamma", "StudentT", "F", "Beta")
_LINEAR = ("transpose", "tr", "entry", "total")


class _Squares(NamedTuple):
    """A form that is `scale` times a χ² variable."""

    scale: Node
    freedom: Node


class NormalForms(ABC):
    """A subclass says how formulas in the `random` names are worked. Each method raises NoAnswer, or adds `steps`."""

    def __init__(self, random: Collection[str]) -> None:
        self.random, self.steps, self.needs = random, list[Step](), list[Node]()

    @abstractmethod
    def coupling(self, first: Node, second: Node) -> Node: ...

    @abstractmethod
    def in_deviations(self, formula: Node) -> Node:
        """With each variable as its mean plus a deviation, which takes over its name."""

    @abstractmethod
    def at_means(self, formula: Node) -> Node: ...

    @abstractmethod
    def mean(self, formula: Node) -> Node: ...

    @abstractmethod
    def tidy(self, formula: Node) -> Node:
        """With whatever cancels gone."""

    @abstractmethod
    def is_zero(self, formula: Node) -> bool: ...

    @abstractmethod
    def follows(self, claim: Node) -> bool:
        """From the problem's facts and the `needs` so far."""

    def is_scalar(self, formula: Node) -> bool:
        return True

    def law(self, statistic: Node) -> Call:
        parts: dict[Node, Node] = {}
        whole = to_sympy(self._outline(statistic, parts))
        meanings = {letter: part for part, letter in parts.items()}
        random = [to_sympy(letter) for part, letter in parts.items() if mentions(part, self.random)]

        def tree(expr: Expr) -> Node:
            return substitute(from_sympy(expr), meanings)

        scale, core = (whole if self.degree(statistic) else sympy.factor(whole)).as_independent(*random, as_Add=False)
        top, bottom = core.as_numer_denom()
        match self.degree(tree(top)), self.degree(tree(bottom)), self.degree(tree(bottom**2)):
            case 1, 0, _:
                found = self._normal(statistic)
            case 2, 0, _:
                found = self._gamma(tree(scale), tree(top))
            case 2, 2, _:
                found = self._ratio(tree(scale), tree(top), tree(bottom))
            case 1, None, 2 if all(each.is_Pow and each.exp == sympy.S.Half for each in sympy.Mul.make_args(bottom)):
                found = self._student(tree(scale), tree(top), tree(bottom**2))
            case _:
                raise unsolved("{} is no linear or quadratic form in normal variables, nor a ratio of two.", statistic)
        self.steps[-1] = Step(self.steps[-1].reason, has_law(statistic, (), found))
        return found

    def show_independent(self, forms: Sequence[Node], shown: Sequence[Node] = ()) -> None:
        for pair, named in zip(combinations(forms, 2), combinations(shown or forms, 2), strict=True):
            if not ({*map(self.degree, pair)} <= {1, 2} and self._are_apart(*pair)):
                raise unsolved("{} and {} were not shown to be independent.", *named)
        reason = "They are forms in normal variables, with gradients that are orthogonal under the covariance."
        self.steps.append(Step(say(f"{reason} So they are independent, by Craig's theorem.")))

    def degree(self, formula: Node) -> int | None:
        return degree_in(self.random, formula)

    def _outline(self, formula: Node, parts: dict[Node, Node]) -> Node:
        """With a letter for each constant, and for each form once its constant factors are off."""
        if literal(formula) is not None:
            return formula
        is_open = all(map(self.is_scalar, formula.children()))
        is_scaled = isinstance(formula, Mul | Div | Neg) and sum(bool(self.degree(e)) for e in formula.children()) == 1
        match formula:
            case _ if self.degree(formula) is not None and not (is_open and is_scaled):
                return parts.setdefault(formula, Name(f"part{len(parts)}"))
            case Alias(_, meaning):
                return self._outline(meaning, parts)
            case Call("norm", (_,)):
                return self._outline(call("sqrt", formula**2), parts)
            case Add() | Mul() | Div() | Neg() | Pow() | Call("sqrt") if is_open:
                return formula.map(lambda each: self._outline(each, parts))
        raise unsolved("{} is no linear or quadratic form in normal variables.", formula)

    def _coupled(self, first: Node, second: Node) -> Node:
        return self.coupling(self.in_deviations(first), self.in_deviations(second))

    def _are_apart(self, first: Node, second: Node) -> bool:
        return self.is_zero(self._coupled(first, second))

    def _normal(self, form: Node) -> Call:
        mean, variance = self.tidy(self.at_means(form)), self.tidy(self._coupled(form, form))
        self._require_positive(variance, form)
        found = call("Normal", mean, Keyword("var", variance))
        reason = "It is linear in normal variables, and so is normal. The squares of its weights give its variance."
        self.steps.append(Step(say(reason), has_law(form, (), found)))
        return found

    def _require_positive(self, amount: Node, form: Node) -> None:
        if self.is_zero(amount):
            raise unsolved("Nothing is left to chance in {}.", form)
        if self.follows(relation(amount, "<=", 0)):
            raise unsolved("Its law has a name only if {}, which cannot hold here.", relation(amount, ">", 0))
        self.needs.append(relation(amount, ">", 0))

    def _squares(self, form: Node) -> _Squares:
        own = self.in_deviations(form)
        if self.is_zero(spread := self.coupling(own, own)):
            raise unsolved("Nothing is left to chance in {}.", form)
        if self.is_zero(own) or mentions(scale := self.tidy(spread / (4 * own)), self.random):
            raise unsolved("The matrix of {} was not shown to be a multiple of a projection, as a χ² law needs.", form)
        if not self.is_zero(shift := self.at_means(form)):
            reason = "{} has a noncentral χ² law, which symbayes lacks, unless {}. Put that hypothesis in the model."
            raise unsolved(reason, form, equal(self.tidy(shift), ZERO))
        freedom = self.tidy((mean := self.mean(form)) / scale)
        self._require_positive(freedom, form)
        self.needs.append(relation(scale, "!=", 0))
        reason = "This form is 0 at the means, and its matrix times the covariance is {} times a projection. Its mean:"
        self.steps.append(Step(say(reason, scale), equal(Operator("E", (form,)), self.tidy(mean))))
        reason = "By Cochran's theorem its law is χ², with the projection's rank, which that mean gives."
        self.steps.append(Step(say(reason), has_law(form / scale, (), call("ChiSquared", freedom))))
        return _Squares(scale, freedom)

    def _gamma(self, factor: Node, form: Node) -> Call:
        own = self._squares(form)
        if self.is_zero(factor * own.scale - 1):
            return call("ChiSquared", own.freedom)
        self._require_positive(scale := self.tidy(2 * factor * own.scale), factor * form)
        self.steps.append(Step(say("A positive multiple of a χ² variable has a gamma law.")))
        return call("Gamma", self.tidy(own.freedom / 2), Keyword("scale", scale))

    def _ratio(self, factor: Node, top: Node, bottom: Node) -> Call:
        is_share = not self._are_apart(top, bottom)
        if is_share:
            top, bottom = factor * top, bottom - factor * top
        above, below = self._squares(top), self._squares(bottom)
        self.show_independent((top, bottom))
        if is_share and self.is_zero(above.scale - below.scale):
            self.steps.append(Step(say("The share of one χ² variable in its sum with another has a beta law.")))
            return call("Beta", self.tidy(above.freedom / 2), self.tidy(below.freedom / 2))
        if is_share or not self.is_zero(factor * above.scale * above.freedom - below.scale * below.freedom):
            raise unsolved("It is a ratio of χ² variables, but is not scaled as an F or a beta variable is.")
        reason = "It is the ratio of independent χ² variables, each over its degrees of freedom, which defines F."
        self.steps.append(Step(say(reason)))
        return call("F", above.freedom, below.freedom)

    def _student(self, factor: Node, top: Node, square: Node) -> Call:
        mean, variance = self._normal(top).args
        if not self.is_zero(mean):
            reason = "Its law is a noncentral t, which symbayes lacks, unless {}. Put that hypothesis in the model."
            raise unsolved(reason, equal(mean, ZERO))
        below = self._squares(square)
        self.show_independent((top, square))
        assert isinstance(variance, Keyword)
        stretch = self.tidy(factor**2 * variance.value / (below.scale * below.freedom))
        reason = "A standard normal over the root of an independent χ² per degree of freedom defines Student's t."
        self.steps.append(Step(say(reason)))
        if self.is_zero(stretch - 1):
            return call("StudentT", below.freedom)
        self._require_positive(stretch, factor * top / call("sqrt", square))
        return call("StudentT", below.freedom, Keyword("loc", ZERO), Keyword("scale", call("sqrt", stretch)))


def degree_in(random: Collection[str], formula: Node) -> int | None:
    """As a polynomial in the random names, before anything cancels. None if it is no polynomial."""
    if not mentions(formula, random):
        return 0
    match formula:
        case Name():
            return 1
        case Indexed():
            return None if any(mentions(each, random) for each in formula.indices) else 1
        case Add(parts) | Mul(parts):
            found = [own for each in parts if (own := degree_in(random, each)) is not None]
            return None if len(found) < len(parts) else sum(found) if isinstance(formula, Mul) else max(found)
        case Pow(Call("norm", (inside,)), power) if literal(power) == 2:
            return degree_in(random, Mul((inside, inside)))
        case Pow(base, power) if literal(power) in (1, 2):
            return degree_in(random, base if power == ONE else Mul((base, base)))
        case Alias(_, inside) | Neg(inside):
            return degree_in(random, inside)
        case Div(inside, other) | Reduction("sum" | "mean", inside, other) if not mentions(other, random):
            return degree_in(random, inside)
        case Call(name, (inside, *others)) if name in _LINEAR and {*names(*others)}.isdisjoint(random):
            return degree_in(random, inside)
    return None


def same_parameters(found: Call, claimed: Call) -> Node:
    """The equations that make two laws of scalars the same. Raises NoAnswer if their families differ."""
    (family, own), (other, theirs) = _standard(found), _standard(claimed)
    if family != other:
        raise unsolved("Its law is {}, which symbayes cannot hold against {}.", found, claimed)
    return Logic("and", tuple(map(equal, own, theirs)))


def _standard(written: Call) -> tuple[str, tuple[Node, ...]]:
    """Its family, and the arguments in one convention."""
    law, *others = readings_of(written, (Name("·"),), ())
    if others and written.name != "Normal":
        raise unsolved("Books differ on the arguments of {}. Name them.", written)
    slots = law.parameters
    match law.written.name:
        case "ChiSquared":
            return "Gamma", (slots["df"] / 2, ONE * 2)
        case "Gamma":
            return "Gamma", (slots["shape"], slots["scale"] if "scale" in slots else 1 / slots["rate"])
        case "StudentT":
            return "StudentT", (slots["df"], slots.get("loc", ZERO), slots.get("scale", ONE) ** 2)
        case "Normal":
            return "Normal", (slots["mu"], variance_of(law))
    return law.written.name, tuple(slots[each] for each in sorted(slots))
