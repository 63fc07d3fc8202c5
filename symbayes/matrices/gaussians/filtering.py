"""Carries one normal law through a network, as Kalman's filter does: it predicts, updates and forgets."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from symbayes.algebra.matrices import Definiteness
from symbayes.derivation.builder import unsolved
from symbayes.matrices.gaussians.densities import Density, normal
from symbayes.matrices.gaussians.joint import Joint
from symbayes.matrices.gaussians.squares import completed
from symbayes.matrices.gaussians.working import Working
from symbayes.matrices.quadratics import regular
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Call, Name, Node, Operator, equal, has_law
from symbayes.syntax.walk import names, walk


class Filter:
    """`joint` is the law of the variables still needed, given `seen`. `evidence` is the density of what it has seen.

    The `constants` are random but given, and count as seen from the first law that rests on them.
    """

    def __init__(self, work: Working, constants: Sequence[Node], wants_evidence: bool = False) -> None:
        self.work, self._constants, self._wants_evidence = work, constants, wants_evidence
        self.seen: tuple[Node, ...] = ()
        self.joint, self.evidence = Joint(), Density()

    def run(self, laws: Sequence[Joint], observed: Collection[Node], wanted: Collection[Node]) -> None:
        hidden = [each for law in laws for each in law.variables if each not in observed]
        for law in laws:
            for each in (each for each in hidden if any(each in walk(block) for block in law.blocks.values())):
                raise unsolved("The covariance of {} rests on {}, so the law is not normal.", law.variables[0], each)

        def batch(law: Joint) -> object:
            """Observations of the same unknowns are taken together."""
            return law.parents(hidden) if law.variables[0] in observed and not law.variables[1:] else id(law)

        batches = [[*own] for _, own in groupby(_in_order(laws, observed), batch)]
        for at, own in enumerate(batches):
            needed = {*wanted, *(each for later in batches[at + 1 :] for law in later for each in law.parents(hidden))}
            used = names(*(each for law in own for each in (*law.means.values(), *law.blocks.values())))
            self.seen += tuple(each for each in self._constants if names(each)[0] in used and each not in self.seen)
            self.joint = self.joint.shortened(self.work, " so far")
            if isinstance(batch(own[0]), list) and self._suits_information_form(own):
                self._absorb(own, needed)
            else:
                for law in own:
                    self._take(law, observed, needed if law is own[-1] else {*self.joint.means})

    def _suits_information_form(self, laws: Sequence[Joint]) -> bool:
        """It inverts the noise's covariance, and is the shorter where that is easy or observations are many."""
        variable, _, noise = laws[0].only
        parents, algebra = laws[0].parents(self.joint.means), self.work.algebra
        if any(law.span for law in laws):
            return True
        if self._wants_evidence or len(parents) != 1 or len(self.joint.means) > 1:
            return False
        if laws[1:] or self.work.shape(variable).is_scalar:
            return bool(laws[1:])
        factors = [each for word in algebra.form(expands=False).of(noise).terms for each in word]
        return all(isinstance(each, Call) and each.name == "inv" for each in factors)

    def _take(self, law: Joint, observed: Collection[Node], needed: Collection[Node]) -> None:
        seen, parents = [each for each in law.variables if each in observed], law.parents(self.joint.means)
        self.joint = self.joint.extended(self.work, law).marginal((*needed, *seen))
        for each in (each for each in law.variables if each in self.joint.means and parents):
            reason = "{} is an affine function of normal variables plus independent noise, so they are jointly normal."
            self._state(say(reason, each), each)
        for each in seen:
            self.observe(each, each)

    def observe(self, formula: Node, value: Node) -> None:
        """The gain form, for a variable or an affine function that is seen exactly."""
        work, joint = self.work, self.joint
        mean, spread = joint.mean(work, formula), joint.covariance(work, formula, formula)
        if work.is_zero(spread):
            raise unsolved("{} is fixed by the rest of what is given, so leave it out.", formula)
        if not joint.has_density(work, formula):
            work.require(regular(work.algebra, spread))
        kept = [each for each in joint.means if each != formula]
        if kept:
            spread = work.short(spread, say("the covariance of {}", formula), "S", Definiteness.DEFINITE)
        self.evidence *= Density.of(work.algebra.kept(value - mean), spread, work.shape(formula).rows)
        for each in kept:
            cross = equal(Operator("Cov", (each, formula), self.seen), joint.covariance(work, each, formula))
            work.step(say("This is how {} varies with {}.", each, formula), cross)
        gains = joint.gains(work, formula, spread, kept)
        pinned = () if formula in joint.means else joint.parts_of(work, formula)
        self.joint = replace(joint.corrected(work, formula, value - mean, gains), pinned=joint.pinned.union(pinned))
        shown = work.shown(formula)
        self.seen += (formula if value in (shown, getattr(shown, "shown", None)) else equal(formula, value),)
        for each, gain in gains.items():
            reason = "{} is uncorrelated with {}, and so independent of it. That completes the square in {}."
            self._state(say(reason, work.algebra.kept(each - gain * value), formula, each), each)

    def _absorb(self, laws: Sequence[Joint], needed: Collection[Node]) -> None:
        """The information form, for the unknowns that the laws rest on. The others keep their laws given those."""
        work, parents = self.work, laws[0].parents(self.joint.means)
        unknowns = sorted(parents, key=lambda each: each not in needed)
        order = [*unknowns, *(each for each in self.joint.means if each in needed and each not in unknowns)]
        priors = self.joint.factors(work, order) if order else []
        posteriors, evidence = completed(work, (*laws, *priors[: len(unknowns)]), unknowns)
        self.joint, self.evidence = Joint(), self.evidence * evidence
        self.seen += tuple(Name(names(law.only[0])[0]) if law.span else law.only[0] for law in laws)
        for law in (*posteriors, *priors[len(unknowns) :]):
            if (variable := law.only[0]) in needed or any(each in needed for each in order[order.index(variable) :]):
                is_first, self.joint = not self.joint.means, self.joint.extended(work, law)
                reason = "That is the exponent of a normal law." if is_first else "Average over the unknowns before."
                self._state(say(reason), variable)
        self.joint = self.joint.marginal(needed)

    def _state(self, reason: Prose, variable: Node) -> None:
        law = normal(self.work.algebra, *self.joint.marginal((variable,)).only[1:])
        self.work.step(reason, has_law(variable, self.seen, law))


def _in_order(laws: Sequence[Joint], observed: Collection[Node]) -> list[Joint]:
    """Each after those that it rests on, and each observation as early as can be."""
    by_variable = {each: law for law in laws for each in law.variables}

    def lineage(law: Joint) -> Iterator[Joint]:
        for parent in law.parents(by_variable):
            yield from lineage(by_variable[parent])
        yield law

    lines = [[*lineage(law)] for law in laws]
    lines.sort(key=lambda line: (all(each not in observed for each in line[-1].variables), len(line)))
    return [*{id(law): law for line in lines for law in line}.values()]
