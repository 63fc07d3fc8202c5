"""Sorts a problem's laws into observations and priors, and gathers what the model takes for granted."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.errors import SymbayesError
from symbayes.model.cases import labels_in, possible_rows, ranges_by_case
from symbayes.model.contents import Contents, located
from symbayes.model.discrete_prior import discrete_prior
from symbayes.model.families.collection import weight_ranges
from symbayes.model.families.law import TRUNCATED, Law
from symbayes.model.model import Model
from symbayes.model.optimisation import domain_of
from symbayes.model.questions import holds_unknowns
from symbayes.model.unknowns import asked_about, unknowns_of, variables_of
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import closed, memberships, nonnegativity
from symbayes.syntax.tree import ZERO, Call, Mul, Name, Node, Pow, Rel, call, multiply, relation
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk


def model_of(contents: Contents) -> Model:
    laws = contents.expanded_laws()
    likelihoods = tuple(map(contents.expanded, contents.likelihoods))
    if not laws and not likelihoods:
        raise SymbayesError("There is no model. Add one, as in x[i] ~ Normal(mu, sigma^2), or a likelihood.")
    asked = asked_about(contents)
    parameters = {*names(*likelihoods), *(name for law in laws for name in names(law.stated) if name not in law.names)}
    uncertain = {*names(*asked), *(parameters - set(contents.supplied))}
    uncertain -= {*contents.hidden} - {*names(*asked)} if contents.estimates else set()
    priors = [law for law in laws if law.span is None and not uncertain.isdisjoint(law.names)]
    observations = tuple(law for law in laws if law not in priors)
    for law in observations:
        _refuse_size_as_parameter(law, contents)
    probabilities = [fact for fact in contents.facts if has_operator(fact)]
    for name, values in contents.ranges.items():
        if name in parameters and (prior := discrete_prior(name, values, probabilities)):
            priors.append(prior)
    unknowns = variables_of(contents) if contents.sense else unknowns_of(contents, observations, likelihoods, priors)
    observed = tuple(name for law in observations for name in law.names)
    assumed = [contents.expanded(f) for f in (*contents.facts, *memberships(contents.ranges)) if not has_operator(f)]
    labels = labels_in(observations, assumed)
    implied = [
        *(
            _without_positive_factors(fact, priors, names(*unknowns))
            for law in observations
            for fact in ranges_by_case(law, labels, names(*unknowns))
        ),
        *(fact for law in priors for fact in law.ranges),
        *(fact for law in observations for fact in weight_ranges(law, names(*unknowns))),
        *(fact for likelihood in likelihoods for fact in nonnegativity(likelihood)),
        *(domain_of(likelihoods[0], names(*unknowns)) if contents.sense else ()),
        *(relation(Name(name), ">=", 0) for name in contents.order if name in contents.scope.counts),
        *(fact for law in laws for fact in law.wholeness),
        *(call("integer", label) for label in sorted(labels, key=plain)),
    ]
    # Only its square enters the model, so a base of which nothing is said may as well be the positive root.
    bases = [unknown.base for unknown in unknowns if isinstance(unknown, Pow)]
    implied += [
        relation(base, ">=", 0) for base in bases if not any(base in f.children() for f in (*assumed, *implied))
    ]
    mentioned = names(*(law.stated for law in (*observations, *priors)), *likelihoods, *assumed, *asked)
    not_constants = {*names(*unknowns), *observed, *contents.indices_and_sizes}
    model = Model(
        unknowns=unknowns,
        knowns=tuple(name for name in mentioned if name not in not_constants),
        observed=observed,
        observations=observations,
        likelihoods=likelihoods,
        priors=tuple(priors),
        assumed=tuple(assumed),
        implied=tuple(dict.fromkeys(implied)),
        supports=tuple(closed(fact) for law in observations for fact in law.support),
        prior_supports=tuple(closed(fact) for law in priors for fact in law.support),
        frequentist=bool(priors) and any(holds_unknowns(contents.expanded(goal.nodes[0])) for goal in contents.goals),
        sense=contents.sense,
    )
    _refuse_misplaced_clauses(model, contents)
    seen = (law for law in observations if law.density and not mentions(law.stated, contents.hidden))
    return replace(
        model, implied=(*model.implied, *(fact for law in seen for fact in possible_rows(model.cases(law), law.weight)))
    )


def _without_positive_factors(fact: Node, priors: Sequence[Law], unknowns: Sequence[str]) -> Node:
    """Where its prior keeps u above 0, `c*u >= 0` asks c >= 0 of the constant, and does not cut the prior down."""
    match fact:
        case Rel((Mul(factors), bound), (">" | ">=" as op,)) if bound == ZERO:
            supports = {closed(each) for law in priors if not law.discrete for each in law.support}
            rest = [each for each in factors if relation(each, ">=", 0) not in supports]
            if any(isinstance(each, Name) for each in rest) and not mentions(multiply(rest), unknowns):
                return relation(multiply(rest), op, 0)
    return fact


def _refuse_misplaced_clauses(model: Model, contents: Contents) -> None:
    for law in (*model.observations, *model.priors):
        for clause in (each for each in law.clauses if each.name != TRUNCATED):
            with located(contents.text, contents.places[law.names[0]]):
                if law in model.priors:
                    raise SymbayesError(f"`{clause.name}` is for data, but this is the prior of {plain(law.subject)}.")
                if mentions(clause, model.unknown_names):
                    raise SymbayesError(f"what follows `{clause.name}` must be known, but it has an unknown in it.")


def _refuse_size_as_parameter(law: Law, contents: Contents) -> None:
    if law.span is None or not isinstance(size := law.span.high, Name):
        return
    tops = [part.args[0] for part in walk(law.written) if isinstance(part, Call) and part.name == "binomial"]
    if size in (*tops, *law.parameters.values()):
        other = next((name for name in "mkr" if name not in contents.order), "trials")
        renamed = plain(substitute(law.written, {size: Name(other)}))
        with located(contents.text, contents.places[law.names[0]]):
            raise SymbayesError(f"{size.id} is already the sample size. Give the parameter another name: {renamed}.")
