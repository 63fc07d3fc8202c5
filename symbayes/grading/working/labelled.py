"""A link about L, ℓ, a density or a derivative. It holds for every value of the unknowns, with the usual exceptions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbayes.grading.working.constants import Objective, objective_in
from symbayes.grading.working.context import WorkingContext, is_inequality
from symbayes.grading.working.glossary import eliminations
from symbayes.grading.working.labels import (
    is_labelled,
    is_up_to_a_constant,
    outside_hats,
    under_hats,
    with_meanings,
)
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
    Reduction,
    Rel,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import has_cases, mentions, names, substitute, walk, without_aliases, without_hats
from symbayes.verify import Finding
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
        if finding.fails and (objective := self._objective) and self._is_out_by_a_constant(objective):
            context.likelihood = objective.likelihood or context.likelihood
            return None if objective.only_drops() else Finding(link, reason="it is right only up to a constant")
        doubt = finding.fails and self._doubt()
        return Finding(link, reason=doubt) if doubt else finding

    @property
    def _order(self) -> int:
        return max(map(_order, self.chain.terms))

    @property
    def _objective(self) -> Objective | None:
        return objective_in(self.link, self.chain, self.context.key, self.model)

    def _is_out_by_a_constant(self, objective: Objective) -> bool:
        loose = objective.loosened
        if CONST in walk(self.link) or not all(self._holds(loose, each) for each in self._semantics()):
            return False
        return objective.is_logarithm or not self.context.has_negative_factor(loose, self.conditions)

    def _with_likelihood(self, link: Rel, likelihood: Node) -> Node:
        """With L and ℓ given another meaning."""
        model = replace(self.model, observations=(), likelihoods=(likelihood,))
        return without_aliases(with_meanings(link, replace(self.context.problem, model=model)))

    def _wrong_sign(self) -> Finding | None:
        """A negative multiple has its maximum where the function has its minimum."""
        if self.link.ops != ("∝",) or self._order or not self.context.has_negative_factor(self.link, self.conditions):
            return None
        if (objective := self._objective) and self._is_out_by_a_constant(objective):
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
        if context.likelihood:
            yield self._with_likelihood(link, context.likelihood), context.semantics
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
        if (objective := self._objective) and (other := self._other_objective(objective)):
            return other
        for_one = substitute(link, {call("Fisher", each): call("Fisher", each) / Name("n") for each in unknowns})
        if for_one != link and self._holds(for_one):
            return "it gives the information in one observation, and not in the sample"
        own = [arg for part in walk(first) if isinstance(part, Call | Operator) for arg in part.args if arg in unknowns]
        if first == Operator("pdf", tuple(own)) and mentions(link, self.model.observed):
            return "its label is that of the prior, but it holds the data"
        is_density = isinstance(first, Operator) and first.name in ("P", "pdf") and own
        if is_density and link.ops == ("=",) and self._holds(Rel(link.terms, ("∝",))):
            return "it has = where the two sides are only proportional"
        model = self.model
        if self._order and model.priors and self._holds(self._with_likelihood(link, model.likelihood * model.prior)):
            return "its label is that of the likelihood, but it holds the prior too"
        if self.context.key.question in ("Fisher", "CRLB") and self._is_about_one:
            return "it may be about one observation, and not the sample"
        loose = link if is_up_to_a_constant(link) else objective and objective.loosened
        if loose and own and len(own) < len(unknowns) and self._holds(loose, about=own):
            return "what it drops depends on another unknown"
        return ""

    @property
    def _is_about_one(self) -> bool:
        """Whether its formula has an element of a sample, and no sum."""
        formula, samples = self.link.terms[1], self.context.problem.scope.samples
        return mentions(formula, samples) and not any(isinstance(part, Reduction) for part in walk(formula))

    def _other_objective(self, objective: Objective) -> str:
        """What else with the same maximum the label may name."""
        model, (left, right) = self.model, objective.link.terms
        loose = objective.link if CONST in walk(self.link) else objective.loosened
        is_map = self.context.key.is_estimate and self.context.semantics.with_prior and model.priors
        if is_map and self._holds(self._with_likelihood(loose, model.likelihood * model.prior)):
            return "its label is that of the likelihood, but it holds the prior too"
        if not objective.is_logarithm:
            return ""
        sizes = [span.high for span in self.context.problem.scope.samples.values()]
        if sizes and self._holds(Rel((left / sizes[0], loose.terms[1]), loose.ops)):
            return "it is the average of the log-likelihood, and not the sum"
        slopes = [relation(Derivative(left, each), "∝", Derivative(right, each)) for each in model.unknowns]
        is_alike = (
            self._holds(each) and not self.context.has_negative_factor(each, self.conditions) for each in slopes
        )
        return "it drops both a term and a factor" if self.link.ops == ("∝",) and all(is_alike) else ""


def _order(term: Node) -> int:
    """Of the highest derivative in it, leaving out those whose expectation is taken."""
    inner = 0 if isinstance(term, Operator) else max(map(_order, term.children()), default=0)
    return inner + (term.order if isinstance(term, Derivative) else 0)
