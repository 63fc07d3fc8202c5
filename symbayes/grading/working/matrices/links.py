"""Whether one link of a chain holds, and if not, why."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from symbayes.grading.answers.matrices.mistakes import mendings
from symbayes.grading.answers.mistakes import FEEDBACK
from symbayes.grading.working.matrices.labels import DERIVATIVES, SLOPES, Labels, label_of
from symbayes.grading.working.statements import Chain
from symbayes.syntax.evaluation import Environment, Unevaluable
from symbayes.syntax.reading.matrices import fitted
from symbayes.syntax.shapes import Mismatch
from symbayes.syntax.tree import CONST, ZERO, ArgMax, Name, Node, Operator, Rel, add, call, equal, relation
from symbayes.syntax.walk import has_operator, is_hat, mentions, substitute, walk, without_hats
from symbayes.verify import Finding
from symbayes.verify.matrices.claims import check, held_at
from symbayes.verify.matrices.results import at_the_estimates

_MOST_EDITS = 25  # of one kind, and a third as many where each takes a mean


@dataclass(frozen=True, slots=True)
class Link:
    claim: Rel
    chain: Chain
    conditions: Sequence[Node]

    def judged(self, labels: Labels) -> Labels | Finding:
        """The labels as it settles them, if it holds."""
        findings = []
        for way in labels.ways(self.claim) or [labels]:
            if (finding := self._finding(self.claim, way)) is None:
                return way
            findings.append(finding)
        finding = next((each for each in findings if not each.fails), findings[0])
        return (self._as_an_objective(labels) or finding) if labels.open_in(self.claim) else finding

    def fault(self, labels: Labels) -> tuple[str | None, str]:
        """The mistake, if it has a name, and a sentence that does not give the right line away."""
        mistake = self._mistake((labels.ways(self.claim) or [labels])[0])
        return mistake, f"{self._why_wrong(labels)} {FEEDBACK[mistake] if mistake else ''}".strip()

    def _finding(self, link: Rel, labels: Labels) -> Finding | None:
        claim, trials = labels.meant(link), labels.key.trials
        if self._is_an_equation(labels):
            if not any(map(is_hat, walk(link))) and check(claim, trials, self.conditions) is None:
                return None
            return held_at(without_hats(claim), trials, self._estimates(labels))
        if self._is_loose:
            claim = _unnormalised(claim, labels)
        return check(claim, trials, self.conditions, labels.variables)

    @property
    def _is_loose(self) -> bool:
        return self.claim.ops == ("∝",) or CONST in walk(self.claim)

    @property
    def _has_a_maximiser(self) -> bool:
        return any(isinstance(each, ArgMax) for each in self.claim.terms)

    def _is_an_equation(self, labels: Labels) -> bool:
        """One in the unknowns, which has no label or sets a gradient to zero."""
        link, key = self.claim, labels.key
        if not key.trials.unknowns or link.ops != ("=",) or self._is_loose or self._has_a_maximiser:
            return False
        if not any(map(labels.is_in, self.chain.terms)):
            return key.is_estimate or any(map(is_hat, walk(link)))
        has_slope = any(label_of(part) in SLOPES for each in self.chain.terms for part in walk(each))
        return key.is_estimate and has_slope and any(each == ZERO or label_of(each) == "zeros" for each in link.terms)

    def _estimates(self, labels: Labels) -> Iterable[Environment]:
        trials = labels.key.trials
        is_closed = len(trials.estimators) == len(trials.unknowns)
        return at_the_estimates(self.conditions, trials) if is_closed else labels.key.maxima

    def _as_an_objective(self, labels: Labels) -> Labels | Finding | None:
        """A label's first line may drop a constant, or give another loss with the same optimum."""
        (left, right), key, label = self.claim.terms, labels.key, labels.open_in(self.claim)[0]
        own, ways = substitute(right, {CONST: ZERO}), labels.ways(self.claim)
        is_bare = label_of(left) == label and self.claim.ops == ("=",) and not labels.used_in(right)
        if not ways:
            return labels.settled({label: own}) if is_bare else Finding(self.claim, reason=f"nothing defines {label}")
        for meaning in (way.meanings[label] for way in ways if is_bare and "Likelihood" not in key.question):
            loosely = relation(meaning, "∝", own) if label_of(meaning) == "exp" else equal(meaning, own + CONST)
            if check(loosely, key.trials, self.conditions, labels.variables) is None:
                return labels.settled({label: own})
        slopes = [call("Gradient", own, each) for each in labels.variables] if is_bare else [own]
        if not (key.is_estimate and mentions(own, key.unknowns)):
            return None
        if any(held_at(equal(each, 0), key.trials, self._estimates(labels)) for each in slopes):
            return None
        if is_bare and (label not in ("l", "ell") or key.model.objective):
            return labels.settled({label: own})
        return Finding(self.claim, reason=f"it holds only if {label} is a multiple of the objective")

    def _mistake(self, labels: Labels) -> str | None:
        left, right = self.claim.terms
        for mistake, mended in mendings(right) if self.claim.ops == ("=",) and not self._has_a_maximiser else ():
            for each in islice(mended, _MOST_EDITS // (3 if has_operator(right) else 1)):
                with suppress(Mismatch, Unevaluable):
                    other = fitted(equal(left, each), labels.key.notation.shapes)
                    if isinstance(other, Rel) and self._finding(other, labels) is None:
                        return mistake
        return None

    def _why_wrong(self, labels: Labels) -> str:
        if self.claim.ops == ("~",):
            return "this is not the right law."
        if self._is_loose:
            return "the two sides differ by more than a constant."
        if self._has_a_maximiser:
            return "this is not where the optimum is."
        if self._is_an_equation(labels):
            return "this does not hold at the estimate."
        if label_of(self.claim.terms[0]) in DERIVATIVES:
            return "this is not the derivative."
        return "the two sides are not always equal." if self.claim.ops == ("=",) else "this does not always hold."


def _unnormalised(part: Node, labels: Labels) -> Node:
    """Up to a constant, the posterior of all the unknowns given all the data is the joint density."""
    model, measure = labels.key.model, labels.key.trials.measure
    if isinstance(part, Operator) and part.name == "pdf" and part.args == labels.variables:
        given = measure.observed(part.given, Environment({}))[0]
        if given and {*part.args, *given} == {Name(name) for law in model.laws for name in law.names}:
            return call("exp", add((*(law.total_log_density for law in model.laws), *model.log_likelihoods)))
    return part.map(lambda child: _unnormalised(child, labels))
