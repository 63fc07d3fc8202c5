"""The steps of a derivation in turn. One that cannot be tried as it stands may be, with what earlier ones gave."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from symbayes.errors import SymbayesError
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import on_support
from symbayes.syntax.tree import Call, Node, Operator, Rel, equal
from symbayes.syntax.walk import has_operator, rewrite, substitute, without_aliases
from symbayes.verify.claims import check
from symbayes.verify.findings import Finding
from symbayes.verify.laws import VARIABLE
from symbayes.verify.semantics import Semantics


class _Lemma(NamedTuple):
    formula: Node
    conditions: frozenset[Node]


class Lemmas:
    """The operators that were seen to have a formula. A density is kept as one in `VARIABLE`."""

    def __init__(self, semantics: Semantics) -> None:
        self.semantics, self.known = semantics, dict[Node, _Lemma]()

    def check(self, claim: Node, conditions: Sequence[Node], about: Sequence[Node]) -> Finding | None:
        def put_in(part: Node) -> Node:
            key, point = _at_the_variable(part)
            lemma = self.known.get(key)
            return substitute(lemma.formula, {VARIABLE: point}) if lemma and lemma.conditions <= {*conditions} else part

        finding = check(claim, self.semantics, conditions, about)
        if finding and not finding.fails and (plainer := rewrite(bare := without_aliases(claim), put_in)) != bare:
            finding = check(plainer, self.semantics, conditions, about)
        if finding is None:
            self._keep(without_aliases(claim), frozenset(conditions))
        return finding

    def _keep(self, claim: Node, conditions: frozenset[Node]) -> None:
        match claim:
            case Rel((subject, Call() as family), ("~",)) if not has_operator(subject):
                with suppress(SymbayesError, KeyError):  # it may be no family
                    density = on_support(build_law(family, (VARIABLE,)))
                    self.known[Operator("pdf", (equal(subject, VARIABLE),))] = _Lemma(density, conditions)
            case Rel((Operator() as first, *_, last), ops) if {*ops} == {"="} and not has_operator(last):
                key, point = _at_the_variable(first)
                if key == first or self.semantics.is_free(point, (first, *conditions)):
                    self.known[key] = _Lemma(substitute(last, {point: VARIABLE}), conditions)


def _at_the_variable(part: Node) -> tuple[Node, Node]:
    """A density as the one at `VARIABLE`, and the point at which it is read."""
    match part:
        case Operator("pdf", (Rel((formula, point), ("=",)),), ()):
            return Operator("pdf", (equal(formula, VARIABLE),)), point
    return part, VARIABLE
