"""What each link of a student's working claims, and whether the auditor upholds it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from symbayes.grading.answers.key import Key
from symbayes.grading.targets import without_hats
from symbayes.grading.working.estimates import AtEstimate
from symbayes.grading.working.labels import is_hat, is_labelled, is_up_to_a_constant, with_meanings
from symbayes.grading.working.rounding import with_rounded_inputs
from symbayes.grading.working.statements import Chain, Statement
from symbayes.language.problem import Estimate
from symbayes.notation.evaluation import as_node
from symbayes.notation.relations import closed
from symbayes.notation.tree import CONST, ZERO, Call, Choice, Derivative, Logic, Name, Node, Operator, Rel, call, equal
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
        self.is_maximising = False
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
        if (
            is_up_to_a_constant(link)
            or link.ops == ("~",)
            or any(is_labelled(each, self.problem) for each in chain.terms)
        ):
            return self.labelled(link, chain, conditions)
        if self.key.is_estimate:
            return self.equation(link, conditions)
        # Here the unknowns are the true parameters, unless the student is deriving the estimator on the way.
        finding = self.holds(link, self.worlds, conditions)
        is_equation = self.hats and (self.is_maximising or any(map(is_hat, walk(link))))
        return None if finding and is_equation and not self.equation(link, conditions) else finding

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

    def labelled(self, link: Rel, chain: Chain, conditions: Sequence[Node]) -> Finding | None:
        """It must hold for every value of the unknowns, with the exceptions that are usual in print."""
        order = max(map(_order, chain.terms))
        if order == 1 and link.ops == ("=",) and not any(map(is_hat, walk(chain.terms[0]))):
            self.is_maximising = True
            if ZERO in link.terms:
                is_score = any(
                    isinstance(term, Derivative) and is_labelled(term.of, self.problem) for term in chain.terms
                )
                return None if is_score else self.equation(link, conditions)
        finding = self.holds(link, self._worlds_for(link), conditions)
        if finding is None:
            return None
        if any(self.holds(claim, worlds, conditions) is None for claim, worlds in self._other_readings(link)):
            return None
        doubt = finding.fails and self._doubt(link, chain, order, conditions)
        return Finding(link, reason=doubt) if doubt else finding

    def _doubt(self, link: Rel, chain: Chain, order: int, conditions: Sequence[Node]) -> str:
        """Why a teacher might accept a link that is false as it stands."""
        at_estimate = self.at_estimate(self.worlds.unknowns, True)
        if order == 2 and link.ops[0] in _INEQUALITIES and not self.holds(link, at_estimate, conditions):
            return "the sign is right at the estimate, but not everywhere"
        if link.ops == ("∝",) and not self.holds(equal(link.terms[0], link.terms[1] + CONST), self.worlds, conditions):
            return "it has ∝ where a constant term, and not a factor, was dropped"
        own = [arg for part in walk(chain.terms[0]) for arg in getattr(part, "args", ()) if arg in self.worlds.unknowns]
        if is_up_to_a_constant(link) and own and not self.holds(link, self.worlds, conditions, own):
            return "what it drops depends on another unknown"
        return ""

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
        if not formulas and all(_order(term) == 1 for term in link.terms):
            yield bare, self.at_estimate(self.worlds.unknowns, True)
        claimed = formulas if link.ops[0] in _INEQUALITIES else formulas[-1:]
        free = {name for term in claimed for name in outside_hats(term)}
        held = tuple(each for each in self.worlds.unknowns if {*names(each)} <= (hatted | self.solved) - free)
        if held:
            yield from ((bare, self.at_estimate(held, inside)) for inside in (True, False))
        is_moments = isinstance(self.key.goal, Estimate) and self.key.goal.method == "moments"
        if is_moments and self.model and any(mentions(term, self.model.observed) for term in formulas):
            yield bare, self.at_estimate(self.worlds.unknowns, False)

    def _worlds_for(self, link: Rel) -> Worlds:
        """An indicator says where a formula is zero, so it is tried outside the support, though not on its edge."""
        if self.model is None or not any(map(_has_cases, link.terms)):
            return self.worlds
        bounds = [fact for fact in self.model.supports if isinstance(fact, Rel) and mentions(fact, self.key.unknowns)]
        kept = [fact for fact in self.model.supports if fact not in bounds or not _has_cases(link.terms[1])]
        supports = (*kept, *(Rel(bound.terms, ("!=",)) for bound in bounds))
        return Worlds(replace(self.problem, model=replace(self.model, supports=supports)), self.worlds.with_prior)

    def _is_about_intervals(self, read: Node) -> bool:
        """As in `ℓ′(θ) > 0 ⇔ θ < x̄`, where neither side is claimed by itself."""
        if not isinstance(read, Logic) or read.op == "and" or not self.key.is_estimate:
            return False
        is_inequality = (isinstance(side, Rel) and side.ops[-1] in _INEQUALITIES for side in read.args)
        return all(is_inequality) and all(mentions(side, self.key.unknowns) for side in read.args)


def _has_cases(term: Node) -> bool:
    return any(isinstance(part, Choice) or (isinstance(part, Call) and part.name == "indicator") for part in walk(term))


def _order(term: Node) -> int:
    """Of the highest derivative in it, leaving out those whose expectation is taken."""
    inner = 0 if isinstance(term, Operator) else max(map(_order, term.children()), default=0)
    return inner + (term.order if isinstance(term, Derivative) else 0)


def outside_hats(term: Node) -> Iterator[str]:
    if isinstance(term, Name):
        yield term.id
    elif not (isinstance(term, Call) and is_hat(term)):
        yield from (name for child in term.children() for name in outside_hats(child))
