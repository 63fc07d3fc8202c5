"""What a student's claims are tried against: the problem's semantics, and what the working has established so far."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from symbayes.grading.answers.key import Key
from symbayes.grading.extremes import Extremes
from symbayes.grading.working.estimates import AtEstimate
from symbayes.grading.working.glossary import Glossary
from symbayes.grading.working.labels import with_meanings
from symbayes.grading.working.rounding import with_rounding
from symbayes.syntax.evaluation import Environment
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Derivative, Logic, Node, Num, Rel, call, multiply, relation
from symbayes.syntax.walk import has_operator, is_hat, mentions, walk, without_aliases, without_hats
from symbayes.verify import Finding, check
from symbayes.verify.meanings import explained
from symbayes.verify.semantics import Semantics


class _OneTrial(Semantics):
    def __init__(self, usual: Semantics, env: Environment) -> None:
        vars(self).update(vars(usual))
        self.env = env

    def environments(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        return iter((self.env,))


class WorkingContext:
    def __init__(self, key: Key, glossary: Glossary) -> None:
        self.key, self.problem, self.glossary = key, key.problem, glossary
        self.semantics = Semantics(self.problem, key.goal)
        self.hats: dict[Node, Node] = {call("hat", target): formula for target, formula in key.estimators.items()}
        results = (*(result for _, result in key.estimates), key.result)
        self.needs = tuple(dict.fromkeys(each for result in results for each in result.conditions))
        self.solved: set[str] = set()  # the unknowns that the student has found so far
        self.rounded: set[Num] = set()  # the numbers that are known to be rounded
        self.is_maximising = False  # whether the student has taken a derivative
        self.likelihood: Node | None = None  # the student's own, where it has lost a constant
        self._at_estimate = cache(partial(AtEstimate, key, self.semantics))

    def at_estimate(self, held: tuple[Node, ...] = (), *, inside: bool) -> Semantics:
        lagrangian = self.glossary.lagrangian and without_aliases(self.meant(self.glossary.lagrangian))
        return self._at_estimate(held or self.semantics.unknowns, inside, lagrangian)

    def fault(
        self,
        claim: Node,
        conditions: Sequence[Node] = (),
        semantics: Semantics | None = None,
        about: Sequence[Node] = (),
    ) -> Finding | None:
        """None if it holds in general or, failing that, on the problem's own data."""
        meant, assumed = self.meant(claim), (*self.needs, *map(self.meant, conditions))
        tried = partial(check, semantics=semantics or self.semantics, about=about or self.semantics.unknowns)
        rounded = partial(with_rounding, meant, self.rounded, self.key.stated_numbers)
        finding = rounded(partial(tried, conditions=assumed))
        if not finding and semantics in (None, self.semantics) and is_inequality(meant):
            finding = self._fault_at_extremes(meant, assumed)
        if finding and self.semantics.data:
            return rounded(partial(tried, conditions=(*self.semantics.data, *assumed)))
        return finding

    def _fault_at_extremes(self, claim: Node, conditions: Sequence[Node]) -> Finding | None:
        if self.problem.model is None or has_operator(without_aliases(claim)):
            return None
        if any(isinstance(part, Derivative) for part in walk(claim)):  # a difference quotient needs tame numbers
            return None
        extremes = Extremes(self.problem, conditions, {}, self.semantics.strangers(claim), self.semantics.with_prior)
        findings = (check(claim, _OneTrial(self.semantics, env), conditions) for env in extremes.of_scale())
        return next((finding for finding in findings if finding and finding.fails), None)

    def has_negative_factor(self, link: Rel, conditions: Sequence[Node]) -> bool:
        """Whether the sides of a `∝` have opposite signs."""
        meant = self.meant(link)
        assert isinstance(meant, Rel)
        return (
            check(relation(multiply(meant.terms), "<", 0), self.semantics, (*self.needs, *map(self.meant, conditions)))
            is None
        )

    def fault_at_estimate(self, link: Rel, conditions: Sequence[Node] = (), everywhere: bool = False) -> Finding | None:
        """With no hat in it, an equation is the condition for a peak inside the range, unless meant `everywhere`."""
        if not mentions(link, (*self.key.unknowns, *self.glossary.multipliers)):
            return self.fault(link, conditions)
        claim = closed(without_hats(link)) if is_inequality(link) else without_hats(link)
        if not everywhere and not any(map(is_hat, link.terms)):
            finding = self.fault(claim, conditions, self.at_estimate(inside=True))
            if finding is None or finding.fails:
                return finding
        return self.fault(claim, conditions, self.at_estimate(inside=False))

    def meant(self, claim: Node) -> Node:
        if isinstance(claim, Logic):
            return claim.map(self.meant)
        if isinstance(claim, Rel) and len(claim.ops) > 1:
            return Logic("and", tuple(map(self.meant, claim.links())))
        return explained(with_meanings(claim, self.problem), self.problem.model, self.hats)


def is_inequality(claim: Node) -> bool:
    return isinstance(claim, Rel) and claim.ops[-1] in ("<", "<=", ">", ">=")
