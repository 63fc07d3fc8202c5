"""A link about L, ℓ, a density or a derivative. It holds for every value of the unknowns, with the usual exceptions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from symbayes.grading.working.constants import only_drops
from symbayes.grading.working.context import WorkingContext, is_inequality
from symbayes.grading.working.glossary import eliminations
from symbayes.grading.working.labels import LIKELIHOODS, is_labelled, is_up_to_a_constant, outside_hats, under_hats
from symbayes.grading.working.statements import Chain
from symbayes.grading.working.wording import NEGATIVE
from symbayes.model.model import Model
from symbayes.model.problem import Estimate
from symbayes.syntax.tree import (
    CONST,
    ZERO,
    Call,
    Derivative,
    Indexed,
    Name,
    Node,
    Operator,
    Rel,
    call,
    equal,
    relation,
)
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import mentions, names, substitute, walk, without_aliases, without_hats
from symbayes.verify import Finding
from symbayes.verify.claims import has_cases
from symbayes.verify.findings import gravest
from symbayes.verify.semantics import Semantics


@dataclass(frozen=True, slots=True)
class LabelledLink:
    link: Rel
    chain: Chain
    conditions: Sequence[Node]
    model: Model
    context: WorkingContext

    def fault(self) -> Finding | None:
        link, terms, context = self.link, self.chain.terms, self.context
        if self._order == 1 and link.ops == ("=",) and not under_hats(terms[0]):
            context.is_maximising = True
            if ZERO in link.terms:
                only_sets = any(map(self._is_score, terms if link.terms[1] == ZERO else link.terms))
                return None if only_sets else context.fault_at_estimate(link, self.conditions)
        findings = [context.fault(link, self.conditions, semantics) for semantics in self._semantics()]
        if (finding := gravest(findings)) is None or (None in findings and not finding.fails):
            return self._wrong_sign()
        if any(self._holds(*reading) for reading in self._other_readings()):
            return self._wrong_sign()
        if finding.fails and self._is_out_by_a_constant():
            return None if self._only_drops() else Finding(link, reason="it is right only up to a constant")
        doubt = finding.fails and self._doubt()
        return Finding(link, reason=doubt) if doubt else finding

    @property
    def _order(self) -> int:
        return max(map(_order, self.chain.terms))

    @property
    def _objective(self) -> tuple[bool, bool] | None:
        """If the chain is about L or a posterior: whether it is its logarithm, and whether it has the prior."""
        match without_aliases(first := self.chain.terms[0]):
            case Call("log", (inside,)):
                first, is_logarithm = inside, True
            case _:
                is_logarithm = False
        match first:
            case Name(name) | Call(name) if name in LIKELIHOODS and is_labelled(first, self.context.problem):
                return is_logarithm or name != "L", False
            case Operator("P" | "pdf", args, given) if given and {*names(*args)} <= {*DATA, *self.model.observed}:
                return is_logarithm, False
            case Operator("P" | "pdf", args, given) if given and {*args} == {*self.model.unknowns}:
                return (is_logarithm, True) if self.context.key.is_estimate else None
        return None

    def _loosened(self) -> Rel | None:
        """The link up to a term of ℓ, or a factor of L, unless that constant is part of what was asked for."""
        question = self.context.key.question
        if not (objective := self._objective) or question.endswith("Likelihood") or question == "Evidence":
            return None
        left, right = self.link.terms
        if objective[0] and self.link.ops in (("=",), ("∝",)):
            return equal(left, right + CONST)
        return relation(left, "∝", right) if self.link.ops == ("=",) else None

    def _is_out_by_a_constant(self) -> bool:
        loose = None if CONST in walk(self.link) else self._loosened()
        if loose is None or any(self.context.fault(loose, self.conditions, each) for each in self._semantics()):
            return False
        return loose.ops != ("∝",) or not self.context.has_negative_factor(loose, self.conditions)

    def _only_drops(self) -> bool:
        assert self._objective is not None
        is_logarithm, has_prior = self._objective
        whole = self.model.likelihood * self.model.prior if has_prior else self.model.likelihood
        given = self.link.terms[1]
        if has_prior and not is_logarithm:  # a density that does not integrate to 1
            return False
        if self.link.ops == ("∝",) or is_labelled(given, self.context.problem):
            return True
        return only_drops(given if is_logarithm else call("log", given), call("log", whole), self.context.problem)

    def _wrong_sign(self) -> Finding | None:
        """A negative multiple has its maximum where the function has its minimum."""
        if self.link.ops != ("∝",) or self._order or not self.context.has_negative_factor(self.link, self.conditions):
            return None
        if self._is_out_by_a_constant():
            return None
        unequal = self.context.fault(Rel(self.link.terms, ("=",)), self.conditions)
        return Finding(self.link, unequal.breach if unequal else None, NEGATIVE)

    def _is_score(self, term: Node) -> bool:
        """As against the slope at a given point, which cannot be set to zero."""
        if not isinstance(term, Derivative):
            return False
        return is_labelled(term.of, self.context.problem) and mentions(term.variable, self.model.unknown_names)

    def _holds(self, claim: Node, semantics: Semantics | None = None, about: Sequence[Node] = ()) -> bool:
        return self.context.fault(claim, self.conditions, semantics, about) is None

    def _semantics(self) -> Iterator[Semantics]:
        """What says where the likelihood is zero is tried past each bound of the support, though not on its edge."""
        model, usual = self.model, self.context.semantics
        bounded = (*model.observed, *model.unknown_names)
        says_where = _order(self.link) == 0 and any(mentions(each, bounded) for each in self.conditions)
        bounds = [fact for fact in model.supports if isinstance(fact, Rel) and mentions(fact, model.unknown_names)]
        if not bounds or not (says_where or has_cases(self.link)):
            yield usual
            return
        off_the_edge = [Rel(bound.terms, ("!=",)) for bound in bounds]
        for lifted in bounds if says_where or has_cases(self.link.terms[1]) else [None]:
            supports = (*(fact for fact in model.supports if fact != lifted), *off_the_edge)
            yield Semantics(replace(usual.problem, model=replace(model, supports=supports)), usual.goal)

    def _other_readings(self) -> Iterator[tuple[Node, Semantics]]:
        link, context, problem = self.link, self.context, self.context.problem
        one = {Name(x): Indexed(x, Name(span.index)) for x, span in problem.scope.samples.items()}
        match self.chain.terms:
            case (Operator("pdf", (sample,)), _) if sample in one:  # one observation, in `f(x | θ) = 1/θ`
                yield substitute(link, {sample: one[sample]}), context.semantics
        if not isinstance(goal := context.key.goal, Estimate):
            return
        for unknown, rest in eliminations(problem).items():  # a constraint has been put in
            yield substitute(without_aliases(context.meant(link)), {unknown: rest}), context.semantics
        bare, hatted = without_hats(link), under_hats(link)
        if hatted:  # hats have been put on early
            yield bare, context.semantics
        formulas = [term for term in link.terms if not is_labelled(term, problem)]
        if all(self._is_score(term) and _order(term) == 1 for term in link.terms):  # two derivatives that both vanish
            yield bare, context.at_estimate(inside=True)
        free = {name for term in (formulas if is_inequality(link) else formulas[-1:]) for name in outside_hats(term)}
        put_in = (hatted | context.solved) - free
        if held := tuple(each for each in self.model.unknowns if {*names(each)} <= put_in):
            yield from ((bare, context.at_estimate(held, inside=inside)) for inside in (True, False))
        if goal.method == "moments" and any(mentions(term, self.model.observed) for term in formulas):
            yield bare, context.at_estimate(inside=False)

    def _doubt(self) -> str:
        """Why a teacher might accept a link that is false as it stands."""
        link, first, unknowns = self.link, self.chain.terms[0], self.model.unknowns
        if self._order == 2 and is_inequality(link) and self._holds(link, self.context.at_estimate(inside=True)):
            return "the sign is right at the estimate, but not everywhere"
        if link.ops == ("∝",) and self._holds(equal(link.terms[0], link.terms[1] + CONST)):
            return "it has ∝ where a constant term, and not a factor, was dropped"
        if link.ops == ("∝",) and self._objective == (True, False):
            slopes = (link.map(partial(Derivative, variable=each)) for each in unknowns)
            if all(
                self._holds(each) and not self.context.has_negative_factor(each, self.conditions) for each in slopes
            ):
                return "it drops both a term and a factor"
        if self._has_the_prior():
            return "its label is that of the likelihood, but it holds the prior too"
        for_one = substitute(link, {call("Fisher", each): call("Fisher", each) / Name("n") for each in unknowns})
        if for_one != link and self._holds(for_one):
            return "it gives the information in one observation, and not in the sample"
        own = [arg for part in walk(first) if isinstance(part, Call | Operator) for arg in part.args if arg in unknowns]
        if first == Operator("pdf", tuple(own)) and mentions(link, self.model.observed):
            return "its label is that of the prior, but it holds the data"
        loose = link if is_up_to_a_constant(link) else self._loosened()
        if loose and own and len(own) < len(unknowns) and self._holds(loose, about=own):
            return "what it drops depends on another unknown"
        return ""

    def _has_the_prior(self) -> bool:
        """On the way to a MAP estimate, L and ℓ often name the whole objective."""
        if not (self.context.key.is_estimate and self.context.semantics.with_prior and self.model.priors):
            return False
        meant = without_aliases(self.context.meant(self._loosened() or self.link))
        whole = substitute(meant, {self.model.likelihood: self.model.likelihood * self.model.prior})
        return whole != meant and self._holds(whole)


def _order(term: Node) -> int:
    """Of the highest derivative in it, leaving out those whose expectation is taken."""
    inner = 0 if isinstance(term, Operator) else max(map(_order, term.children()), default=0)
    return inner + (term.order if isinstance(term, Derivative) else 0)
