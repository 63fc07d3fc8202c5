"""The forms that are never negative, or are 0. Every inequality among them comes from ln t ≤ t − 1."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, permutations

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.derivation.step import Step
from symbayes.proofs.independence import in_words, independent
from symbayes.proofs.information.forms import Forms, NoForm, atoms_of
from symbayes.proofs.information.maps import is_one_to_one, is_smooth
from symbayes.syntax.information import Side, entropy, members_of, mutual, sides_of
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ZERO, Group, Node, Operator, Rel, add, call, equal, relation
from symbayes.syntax.walk import names, substitute

_MOST_VARIABLES = 6
_OF_MARGINS = "It is the divergence of the joint law p from the product q of its margins. "
_GIBBS = "As −ln t ≥ 1 − t, a divergence E[−ln(q/p)] is at least 1 − E[q/p], and E[q/p] ≤ 1 (Gibbs' inequality)."
_BY_TANGENT = "Use −ln t ≥ 1 − t. The mean of the ratio adds up the product of the margins, so it is at most 1."


@dataclass(frozen=True, slots=True)
class Lemma:
    shown: Node  # which is not negative, or is 0
    form: Expr
    step: Step
    is_zero: bool = False


class Lemmas:
    def __init__(self, forms: Forms, wanted: Sequence[Expr]) -> None:
        self.forms, self.context = forms, forms.context
        atoms = [each.node for each in atoms_of(*wanted)]
        self.crosses = [sides_of(each) for each in atoms if each.name == "CrossEntropy"]
        self.variables: dict[tuple[Node, ...], list[Node]] = {}  # under each list of events
        for side in (sides_of(each)[0] for each in atoms):
            self.variables.setdefault(side.given, []).extend(side.members)

    def __iter__(self) -> Iterator[Lemma]:
        for events, members in self.variables.items():
            yield from self._shannon(self._with_related(members), events)
        yield from self._of_divergences()

    def _with_related(self, members: Sequence[Node]) -> tuple[Node, ...]:
        """With the variables that they are made of, and those in statements of independence, while they are few."""
        context, found = self.context, self.forms.ordered(members)
        parts = (each for member in members for each in context.depends(member))
        stated = (part for each in context.independences for part in members_of(*each.members, *each.given))
        for more in (parts, stated):
            single = (each for each in more if context.is_variable(each) and not names(*each.children()))
            longer = self.forms.ordered((*found, *single))
            found = longer if len(longer) <= _MOST_VARIABLES else found
        return found

    def _lemma(self, shown: Node, reason: Prose, is_zero: bool = False, claim: Node | None = None) -> Iterator[Lemma]:
        with suppress(NoForm):
            step = Step(reason, claim or relation(shown, "=" if is_zero else ">=", 0))
            yield Lemma(shown, Forms(self.context).of(shown), step, is_zero)

    def _shannon(self, variables: Sequence[Node], events: Sequence[Node]) -> Iterator[Lemma]:
        """Of one variable or two, given any of the others. Among many variables, given few or nearly all."""
        count = len(variables)
        sizes = (size for size in range(count) if count <= _MOST_VARIABLES or size in (0, count - 2, count - 1))
        prefixes = (tuple(variables[:size]) for size in range(count))
        for known in dict.fromkeys((*(each for size in sizes for each in combinations(variables, size)), *prefixes)):
            others, given = [each for each in variables if each not in known], (*known, *events)
            for each in filter(self.forms.is_discrete, others):
                if self._determine(known, each):
                    reason = say("{} is a function of {}, so given that it has probability 1.", each, listed(known))
                    yield from self._lemma(entropy([each], given), reason, is_zero=True)
                else:
                    yield from self._lemma(entropy([each], given), say("No probability is above 1, so −ln p ≥ 0."))
            for first, second in combinations(others, 2):
                yield from self._mutual(first, second, given)

    def _mutual(self, first: Node, second: Node, given: Sequence[Node]) -> Iterator[Lemma]:
        shown = mutual([first], [second], given)
        if structure := independent([first], [second], given, self.context):
            reason = say("Since {}, the joint law is the product of its margins.", in_words(structure))
            ratio = self.forms.ratio(shown)
            claim = equal(shown, Operator("E", (-call("log", ratio),)), ZERO) if ratio else None
            yield from self._lemma(shown, reason, is_zero=True, claim=claim)
        elif ratio := self.forms.ratio(shown):
            means = Operator("E", (-call("log", ratio),)), 1 - Operator("E", (ratio,))
            yield from self._lemma(shown, say(_BY_TANGENT), claim=Rel((shown, *means, ZERO), ("=", ">=", ">=")))
        else:
            yield from self._lemma(shown, say(_OF_MARGINS + _GIBBS))

    def _determine(self, known: Sequence[Node], formula: Node) -> bool:
        """Whether the values of the `known` formulas fix that of another."""
        context = self.context
        fixed = {each for each in known if context.depends(each) == {each}}
        formulas = [each for each in known if each not in fixed and is_smooth(each, context)]
        for each in formulas * len(formulas):
            if len(open_ := context.depends(each) - fixed) == 1 and is_one_to_one(context, each, *open_):
                fixed |= open_
        free = [
            to_sympy(each) for each in self.forms.ordered(context.depends(Group("()", (*formulas, formula))) - fixed)
        ]
        if context.depends(formula) <= fixed or not formulas or not is_smooth(formula, context):
            return bool(known) and context.depends(formula) <= fixed
        *rows, own = (
            [to_sympy(each).diff(x) if to_sympy(each).is_polynomial(*free) else x for x in free]
            for each in (*formulas, formula)
        )
        rows = [row for row in rows if all(slope.is_Rational for slope in row)]
        is_linear = bool(rows) and all(slope.is_Rational for slope in own)
        return is_linear and sympy.Matrix(rows).rank() == sympy.Matrix([*rows, own]).rank()

    def _of_divergences(self) -> Iterator[Lemma]:
        for first, second in self.crosses:
            yield from self._lemma(_divergence(first, second), say(_GIBBS))
            places = range(len(first.members))
            for kept in (each for size in places[1:] for each in combinations(places, size)):
                parts = [_parted(side, kept) for side in (first, second)]
                ours, theirs = (Side(rest, (*own, *given)) for own, rest, given in parts)
                yield from self._lemma(_divergence(ours, theirs), say(_GIBBS + " It holds under each condition."))
                own, rest, given = parts[1]
                if structure := independent(own, rest, given, self.context):
                    halves = (_cross(*(Side(each[k], each[2]) for each in parts)) for k in (0, 1))
                    reason = say("Since {}, the logarithm of their law is a sum.", in_words(structure))
                    yield from self._lemma(_cross(first, second) - add(halves), reason, is_zero=True)
        for (first, second), (ours, theirs) in permutations(self.crosses, 2):
            renaming = dict(zip(first.members, second.members, strict=True))
            is_function = all(self.context.depends(each) <= renaming.keys() for each in ours.members)
            is_same = Side(tuple(substitute(each, renaming) for each in ours.members), second.given) == theirs
            if is_function and is_same and ours.given == first.given:
                reason = say("The difference is the divergence given the function's value. {}", _GIBBS)
                yield from self._lemma(_divergence(first, second) - _divergence(ours, theirs), reason)


def _parted(side: Side, kept: Sequence[int]) -> tuple[tuple[Node, ...], ...]:
    """The members at some places, the others, and what is given."""
    own = tuple(side.members[place] for place in kept)
    return own, tuple(each for each in side.members if each not in own), side.given


def _divergence(first: Side, second: Side) -> Node:
    return Operator("KL", (first.node, second.node))


def _cross(first: Side, second: Side) -> Node:
    return Operator("CrossEntropy", (first.node, second.node))
