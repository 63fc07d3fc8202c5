"""What each link of a student's working claims, and whether the auditor upholds it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from symbayes.grading.answers.key import Key, without_hats
from symbayes.grading.working.estimates import AtEstimate
from symbayes.grading.working.labels import is_hat, is_labelled, with_meanings
from symbayes.grading.working.rounding import with_rounded_inputs
from symbayes.grading.working.statements import Chain, Statement
from symbayes.language.problem import Estimate
from symbayes.notation.evaluation import as_node
from symbayes.notation.relations import closed
from symbayes.notation.tree import CONST, ZERO, Call, Choice, Derivative, Logic, Name, Node, Rel, call, equal
from symbayes.notation.walk import mentions, names, walk
from symbayes.steps.audit import Finding, check
from symbayes.steps.audit.meanings import explained
from symbayes.worlds import Worlds, worlds_of

_INEQUALITIES = ("<", "<=", ">", ">=")


class Judge:
    """Each method gives None for what holds, and otherwise the auditor's finding."""

    def __init__(self, key: Key) -> None:
        self.key, self.problem, self.model = key, key.problem, key.problem.model
        self.worlds = worlds_of(self.problem, key.goal)
        self.hats: dict[Node, Node] = {call("hat", target): formula for target, formula in key.estimators.items()}
        self.needs = tuple(dict.fromkeys(each for _, result in key.estimates for each in result.conditions))
        self.needs += tuple(each for each in key.result.conditions if each not in self.needs)
        self.data = tuple(equal(Name(name), as_node(given, 40)) for name, given in self.problem.data.items())
        self.solved: set[str] = set()  # the unknowns that the student has found so far
        self.at_estimate = cache(lambda held, inside: AtEstimate(key, self.worlds, held, inside))

    def statement(self, statement: Statement) -> Finding | None:
        if self._is_about_intervals(statement.read):
            return self.holds(statement.read, self.worlds, statement.conditions)
        findings = (self.link(link, chain, statement.conditions) for chain in statement.chains for link in chain.links)
        unsettled = None
        for finding in filter(None, findings):
            if finding.fails:
                return finding
            unsettled = unsettled or finding
        return unsettled

    def link(self, link: Rel, chain: Chain, conditions: Sequence[Node]) -> Finding | None:
        if self.model is None:
            return self.holds(link, self.worlds, conditions)
        is_loose = link.ops == ("∝",) or CONST in walk(link)
        if is_loose or link.ops == ("~",) or any(is_labelled(term, self.problem) for term in chain.terms):
            return self.labelled(link, chain, conditions, is_loose)
        if not self.key.is_estimate:
            # Here the unknowns are the true parameters, unless the student is deriving the estimator on the way.
            finding = self.holds(link, self.worlds, conditions)
            is_equation = finding and self.hats and mentions(link, self.key.unknowns)
            return None if is_equation and not self.equation(link, conditions) else finding
        return self.equation(link, conditions)

    def equation(self, link: Rel, conditions: Sequence[Node] = (), everywhere: bool = False) -> Finding | None:
        """It must hold at the estimate. With no hat in it, it is the condition for a peak inside the range."""
        if not mentions(link, self.key.unknowns):
            return self.holds(link, self.worlds, conditions)
        claim = closed(without_hats(link)) if link.ops[0] in _INEQUALITIES else without_hats(link)
        if not everywhere and not any(map(is_hat, link.terms)):
            finding = self.holds(claim, self.at_estimate(self.worlds.unknowns, True), conditions)
            if finding is None or finding.fails:
                return finding
        return self.holds(claim, self.at_estimate(self.worlds.unknowns, False), conditions)

    def labelled(self, link: Rel, chain: Chain, conditions: Sequence[Node], is_loose: bool) -> Finding | None:
        """It must hold for every value of the unknowns, with the exceptions that are usual in print."""
        slopes = [term for term in chain.terms if isinstance(term, Derivative)]
        is_first = bool(slopes) and slopes[0].order == 1 and not isinstance(slopes[0].of, Derivative)
        if is_first and link.ops == ("=",) and ZERO in link.terms and not any(map(is_hat, walk(slopes[0]))):
            return None if is_labelled(slopes[0].of, self.problem) else self.equation(link, conditions)
        finding = self.holds(link, self._worlds_for(link), conditions)
        if finding is None:
            return None
        if any(self.holds(claim, worlds, conditions) is None for claim, worlds in self._other_readings(link)):
            return None
        is_curvature = slopes and not is_first and link.ops[0] in _INEQUALITIES
        if is_curvature and self.holds(link, self.at_estimate(self.worlds.unknowns, True), conditions) is None:
            return Finding(link, reason="the sign is right at the estimate, but not everywhere")
        own = [arg for part in walk(chain.terms[0]) for arg in getattr(part, "args", ()) if arg in self.worlds.unknowns]
        if finding.fails and is_loose and own and self.holds(link, self.worlds, conditions, own) is None:
            return Finding(link, reason="what it drops depends on another unknown")
        return finding

    def holds(
        self, claim: Node, worlds: Worlds, conditions: Sequence[Node], about: Sequence[Node] = ()
    ) -> Finding | None:
        """In general or, failing that, on the problem's own data."""
        meant, assumed = self._meant(claim), (*self.needs, *map(self._meant, conditions))
        about = about or worlds.unknowns
        finding = with_rounded_inputs(meant, lambda each: check(each, worlds, assumed, about))
        if finding and self.data:
            return with_rounded_inputs(meant, lambda each: check(each, worlds, (*self.data, *assumed), about))
        return finding

    def _meant(self, claim: Node) -> Node:
        if isinstance(claim, Logic):
            return claim.map(self._meant)
        if isinstance(claim, Rel) and len(claim.ops) > 1:
            return Logic("and", tuple(map(self._meant, claim.links())))
        return explained(with_meanings(claim, self.problem) if isinstance(claim, Rel) else claim, self.model, self.hats)

    def _other_readings(self, link: Rel) -> Iterator[tuple[Node, Worlds]]:
        """Hats may be put on early, estimates already found may be put in, and moments are matched at the estimate."""
        hatted = {name for part in walk(link) if is_hat(part) for name in names(part)}
        if not self.key.is_estimate:
            return
        bare = without_hats(link)
        if hatted:
            yield bare, self.worlds
        formulas = [term for term in link.terms if not is_labelled(term, self.problem)]
        free = {
            name
            for term in (formulas if link.ops[0] in _INEQUALITIES else formulas[-1:])
            for name in outside_hats(term)
        }
        held = tuple(each for each in self.worlds.unknowns if {*names(each)} <= (hatted | self.solved) - free)
        if held:
            yield from ((bare, self.at_estimate(held, inside)) for inside in (True, False))
        is_moments = isinstance(self.key.goal, Estimate) and self.key.goal.method == "moments"
        if is_moments and self.model and any(mentions(term, self.model.observed) for term in formulas):
            yield bare, self.at_estimate(self.worlds.unknowns, False)

    def _worlds_for(self, link: Rel) -> Worlds:
        """An indicator says where the likelihood is zero, so it is tried outside the support too."""
        has_cases = any(isinstance(part, Choice) or getattr(part, "name", "") == "indicator" for part in walk(link))
        if self.model is None or not has_cases:
            return self.worlds
        fixed = tuple(fact for fact in self.model.supports if not mentions(fact, self.key.unknowns))
        return Worlds(replace(self.problem, model=replace(self.model, supports=fixed)), self.worlds.with_prior)

    def _is_about_intervals(self, read: Node) -> bool:
        """As in `ℓ′(θ) > 0 ⇔ θ < x̄`, where neither side is claimed by itself."""
        if not isinstance(read, Logic) or read.op == "and" or not self.key.is_estimate:
            return False
        sides = (side for side in read.args if mentions(side, self.key.unknowns))
        return len([side for side in sides if isinstance(side, Rel) and side.ops[-1] in _INEQUALITIES]) == len(
            read.args
        )


def outside_hats(term: Node) -> Iterator[str]:
    if isinstance(term, Name):
        yield term.id
    elif not (isinstance(term, Call) and is_hat(term)):
        yield from (name for child in term.children() for name in outside_hats(child))
