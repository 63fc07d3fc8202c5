"""On the way to an estimate, L may lose a positive factor, and ℓ an added term, that is free of the unknowns."""

from dataclasses import dataclass

from sympy import Add, Expr, expand

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.equality import canonical
from symbayes.algebra.signs import Facts
from symbayes.grading.answers.key import Key
from symbayes.grading.working.labels import LIKELIHOODS, is_labelled
from symbayes.grading.working.statements import Chain
from symbayes.model.model import Model
from symbayes.syntax.tree import CONST, Call, Name, Neg, Node, Operator, Rel, call, equal, relation
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import names, without_aliases


@dataclass(frozen=True, slots=True)
class Objective:
    """A link that gives a formula for what is maximised: the likelihood, the posterior, or the logarithm of either."""

    key: Key
    model: Model
    link: Rel  # with the formula on the right
    is_logarithm: bool
    has_prior: bool

    @property
    def loosened(self) -> Rel:
        """The link, up to a constant."""
        left, right = self.link.terms
        return equal(left, right + CONST) if self.is_logarithm else relation(left, "∝", right)

    @property
    def likelihood(self) -> Node | None:
        """What the student now means by L."""
        formula = self.link.terms[1]
        if self.has_prior or is_labelled(formula, self.key.problem):
            return None
        return call("exp", formula) if self.is_logarithm else formula

    def only_drops(self) -> bool:
        """Whether each constant that it keeps is a true one. Unnormalised, a posterior is no density."""
        formula, model = self.link.terms[1], self.model
        if self.has_prior and not self.is_logarithm:
            return False
        if self.link.ops == ("∝",) or is_labelled(formula, self.key.problem):
            return True
        whole = call("log", model.likelihood * model.prior if self.has_prior else model.likelihood)
        return self._constants(formula if self.is_logarithm else call("log", formula)) <= self._constants(whole)

    def _constants(self, logarithm: Node) -> set[Expr]:
        """The terms that are free of the unknowns, once it is multiplied out."""
        facts = Facts.of(self.model.facts(), self.key.problem.scope.samples.values())
        terms = Add.make_args(
            expand(canonical(to_sympy(without_aliases(logarithm)), facts), power_exp=False, log=False)
        )
        return {term for term in terms if {*self.key.unknowns}.isdisjoint(map(str, term.free_symbols))}


def objective_in(link: Rel, chain: Chain, key: Key, model: Model) -> Objective | None:
    """None too where the constant is part of what was asked for."""
    if link.ops not in (("=",), ("∝",)) or key.question.endswith("Likelihood") or key.question == "Evidence":
        return None
    for label, terms in ((chain.terms[0], link.terms), (link.terms[1], link.terms[::-1])):
        label, is_logarithm = without_aliases(label), False
        if isinstance(label, Neg):
            label, terms = label.operand, tuple(-term for term in terms)
        if isinstance(label, Call) and label.name == "log":
            label, is_logarithm = label.args[0], True
        match label:
            case Name(name) | Call(name) if name in LIKELIHOODS and is_labelled(label, key.problem):
                return Objective(key, model, Rel(terms, link.ops), is_logarithm or name != "L", False)
            case Operator("P" | "pdf", args, given) if given and {*names(*args)} <= {*DATA, *model.observed}:
                return Objective(key, model, Rel(terms, link.ops), is_logarithm, False)
            case Operator("P" | "pdf", args, given) if given and key.is_estimate and {*args} == {*model.unknowns}:
                return Objective(key, model, Rel(terms, link.ops), is_logarithm, True)
    return None
