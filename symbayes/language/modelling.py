"""Decides which laws are priors, which names are unknown, and what the model takes for granted."""

from collections.abc import Sequence
from fractions import Fraction

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.families.catalogue import FAMILIES
from symbayes.families.construction import is_bare_square
from symbayes.families.law import Law
from symbayes.language.contents import Contents, located
from symbayes.language.model import Model
from symbayes.notation.printing import plain
from symbayes.notation.relations import closed, nonnegativity
from symbayes.notation.tree import (
    PI,
    ZERO,
    Call,
    Choice,
    Group,
    Keyword,
    Name,
    Node,
    Operator,
    Pow,
    Rel,
    call,
    equal,
    node,
    relation,
)
from symbayes.notation.vocabulary import QUESTIONS
from symbayes.notation.walk import literal, mentions, names, walk


def model_of(contents: Contents) -> Model:
    laws = [contents.changed_law(law, contents.expanded) for law in contents.laws]
    likelihoods = tuple(map(contents.expanded, contents.likelihoods))
    if not laws and not likelihoods:
        raise SymbayesError("There is no model to work on. Add one, as in x[i] ~ Normal(mu, sigma^2), or a likelihood.")
    parameters = (*names(*likelihoods), *(name for law in laws for name in _parameters(law)))
    asked = _asked_about(contents)
    supplied = names(*(target for target, _ in contents.data))
    priors = [law for law in laws if _is_prior(law, parameters, names(*asked), supplied)]
    observations = tuple(law for law in laws if law not in priors)
    priors += [law for name in contents.ranges if name in parameters and (law := _discrete_prior(name, contents))]
    for law in observations:
        _refuse_size_as_parameter(law, contents)
    unknowns = _unknowns(contents, asked, observations, likelihoods, priors, supplied)
    observed = tuple(name for law in observations for name in _variables(law))
    everything = names(
        *(part for law in (*observations, *priors) for part in (*law.variables, law.written)), *likelihoods
    )
    assumed = [
        contents.expanded(fact) for fact in contents.facts if not any(isinstance(p, Operator) for p in walk(fact))
    ]
    excluded = {*names(*unknowns), *observed, *_indices_and_sizes(contents)}
    implied = [
        *(fact for law in (*observations, *priors) for fact in law.ranges),
        *(fact for likelihood in likelihoods for fact in nonnegativity(likelihood)),
        *(relation(Name(name), ">=", 0) for name in sorted(contents.scope.counts)),
        *(relation(unknown.base, ">", 0) for unknown in unknowns if isinstance(unknown, Pow)),
        *(call("integer", each) for law in laws if law.discrete for each in law.variables),
    ]
    return Model(
        unknowns=unknowns,
        knowns=tuple(name for name in dict.fromkeys((*everything, *names(*assumed, *asked))) if name not in excluded),
        observed=observed,
        observations=observations,
        likelihoods=likelihoods,
        priors=tuple(priors),
        assumed=(
            *assumed,
            *(relation(Name(name), "in", Group("{}", values)) for name, values in contents.ranges.items()),
        ),
        implied=tuple(dict.fromkeys(implied)),
        supports=tuple(closed(fact) for law in observations for fact in law.support),
        prior_supports=tuple(closed(fact) for law in priors for fact in law.support),
    )


def _variables(law: Law) -> tuple[str, ...]:
    return tuple(names(variable)[0] for variable in law.variables)


def _parameters(law: Law) -> list[str]:
    return [name for name in names(law.written) if name not in _variables(law)]


def _indices_and_sizes(contents: Contents) -> set[str]:
    return {name for span in contents.scope.samples.values() for name in (span.index, *names(span))}


def _asked_about(contents: Contents) -> list[Node]:
    """The targets of `estimate` or, where there is none, what the questions name."""
    targets = [contents.expanded(node) for goal in contents.goals if goal.kind == "estimate" for node in goal.nodes]
    if targets:
        return targets
    for goal in contents.goals:
        for part in walk(contents.expanded(goal.nodes[0])):
            if isinstance(part, Call) and part.name in QUESTIONS - {"Evidence", "Predictive"}:
                about = part.args[1:] if part.name in ("Bias", "MSE") else part.args
                targets += [
                    arg for arg in about if names(arg) and not any(getattr(p, "name", "") == "hat" for p in walk(arg))
                ]
    return targets


def _is_prior(law: Law, parameters: Sequence[str], asked: Sequence[str], supplied: Sequence[str]) -> bool:
    own = _variables(law)
    return law.span is None and any(name in asked or (name in parameters and name not in supplied) for name in own)


def _refuse_size_as_parameter(law: Law, contents: Contents) -> None:
    if law.span is None or not isinstance(size := law.span.high, Name):
        return
    as_trials = any(
        isinstance(part, Call) and part.name == "binomial" and part.args[0] == size for part in walk(law.written)
    )
    if as_trials or size in law.parameters.values():
        with located(contents.text, contents.places[_variables(law)[0]]):
            other = next(name for name in ("m", "k", "r", "size") if name not in contents.order)
            renamed = plain(law.written).replace(f"({size.id},", f"({other},").replace(f" {size.id})", f" {other})")
            raise SymbayesError(f"{size.id} is already the sample size. Give the parameter another name: {renamed}.")


def _unknowns(
    contents: Contents,
    asked: Sequence[Node],
    observations: Sequence[Law],
    likelihoods: Sequence[Node],
    priors: Sequence[Law],
    supplied: Sequence[str],
) -> tuple[Node, ...]:
    with_prior = {names(variable)[0]: variable for law in priors for variable in law.variables}
    formulas = [*likelihoods, *(law.written for law in (*observations, *priors))]
    fixed = {
        *contents.scope.samples,
        *_indices_and_sizes(contents),
        *(n for law in observations for n in _variables(law)),
    }
    available = [name for name in dict.fromkeys((*names(*formulas), *with_prior)) if name not in fixed]
    counts = {name for law in observations for name in _counts(law)}
    free = [name for name in available if name not in counts and name not in supplied]
    estimates = [goal for goal in contents.goals if goal.kind == "estimate"]
    chosen: list[str] = []
    for target in asked:
        is_bare = isinstance(target, Name) or is_bare_square(target)
        found = [name for name in names(target) if name in (available if is_bare else free)]
        if not found and (estimates or is_bare):
            with located(
                contents.text,
                next((g.at for g in contents.goals if any(mentions(n, names(target)) for n in g.nodes)), 0),
            ):
                raise SymbayesError(_why_not_unknown(target, available, fixed))
        chosen += found
    if estimates:
        _refuse_forgotten_priors(
            contents, with_prior, chosen, names(*likelihoods, *(law.written for law in observations))
        )
    else:
        has_hat = any(
            getattr(part, "name", "") == "hat"
            for goal in contents.goals
            for part in walk(contents.expanded(goal.nodes[0]))
        )
        chosen += with_prior
        if not with_prior and (has_hat or not chosen):
            if likelihoods:
                hatted = [
                    part
                    for goal in contents.goals
                    for part in walk(goal.nodes[0])
                    if getattr(part, "name", "") == "hat"
                ]
                free = [name for name in names(*hatted) if name in available]
            if not free and (likelihoods or not contents.goals):
                example = f"estimate {available[0] if available else 'theta'}"
                raise SymbayesError(f"Nothing says which names are unknown. Add a goal, as in {example}.")
            chosen += free
    typed = [*asked, *(part for goal in contents.goals for part in walk(goal.nodes[0]))] if not estimates else asked
    return tuple(with_prior.get(name) or _coordinate(name, formulas, asked, typed) for name in dict.fromkeys(chosen))


def _counts(law: Law) -> tuple[str, ...]:
    family = FAMILIES.get(law.written.name)
    return names(*(law.parameters[slot] for slot in family.counts)) if family else ()


def _coordinate(name: str, formulas: Sequence[Node], asked: Sequence[Node], typed: Sequence[Node]) -> Node:
    """σ² is the unknown when the model has σ only squared, unless the problem asks for σ itself."""
    parts = [part for formula in formulas for part in walk(formula)]
    even = sum(isinstance(p, Pow) and p.base == Name(name) and (literal(p.exponent) or 1) % 2 == 0 for p in parts)
    square = Name(name) ** 2
    slots = [
        getattr(arg, "value", arg) if isinstance(arg, Keyword) else arg
        for f in formulas
        if isinstance(f, Call)
        for arg in f.args
    ]
    is_meant = square in typed or (square in slots and not any(mentions(target, (name,)) for target in asked))
    return square if even == parts.count(Name(name)) and is_meant and Name(name) not in asked else Name(name)


def _why_not_unknown(target: Node, available: Sequence[str], fixed: set[str]) -> str:
    if target == PI:
        return "pi is the number 3.14159…, and cannot be unknown. Call the unknown p."
    if not names(target) or set(names(target)) <= fixed:
        return f"{plain(target)} is data, not a parameter. The parameters are {', '.join(available) or 'none'}."
    hint = did_you_mean(names(target)[0], available) or f" Its parameters are {', '.join(available) or 'none'}."
    return f"{plain(target)} is not in the model.{hint}"


def _refuse_forgotten_priors(
    contents: Contents, with_prior: dict[str, Node], chosen: Sequence[str], sampled: Sequence[str]
) -> None:
    estimates = [goal for goal in contents.goals if goal.kind == "estimate"]
    uses_priors = any(goal.typed in ("", "MAP") for goal in estimates)
    for name, variable in with_prior.items():
        if name not in chosen and (uses_priors or name in sampled):
            wanted = ", ".join(plain(node) for node in (*estimates[0].nodes, variable))
            with located(contents.text, estimates[0].at):
                raise SymbayesError(
                    f"{plain(variable)} has a prior but is left out of estimate, so it is neither known nor estimated. "
                    f"Type estimate {wanted}, or remove its prior to take it as known."
                )


def _discrete_prior(name: str, contents: Contents) -> Law | None:
    """From `p in {1/3, 1/2}` and `P(p = 1/2) = 0.8`. One mass may be left to the others."""
    variable, values = Name(name), contents.ranges[name]
    masses: dict[Node, Node] = {}
    for fact in contents.facts:
        match fact:
            case Rel((Operator("P", (Rel((Name(stated), value), ("=",)),), ()), mass), ("=",)) if stated == name:
                value = next(
                    (each for each in values if each == value or literal(each) == literal(value) is not None), value
                )
                if value not in values:
                    raise SymbayesError(
                        f"{plain(value)} is not among the values of {name}: {plain(Group('{}', values))}."
                    )
                if masses.setdefault(value, mass) != mass:
                    raise SymbayesError(f"P({name} = {plain(value)}) is given two different values.")
            case _ if mentions(fact, (name,)) and any(isinstance(part, Operator) for part in walk(fact)):
                raise SymbayesError(
                    f"give the prior of {name} value by value, as in P({name} = {plain(values[0])}) = 0.5."
                )
    if not masses:
        return None
    missing = [value for value in values if value not in masses]
    numbers = [literal(mass) for mass in masses.values()]
    total = None if None in numbers else sum(filter(None, numbers), Fraction(0))
    if len(missing) > 1 and total != 1:
        raise SymbayesError(f"the prior of {name} is incomplete. Add P({name} = {plain(missing[0])}) = ...")
    if total is not None and (total > 1 or (total < 1 and not missing) or min(filter(None, numbers), default=0) < 0):
        raise SymbayesError(
            f"the prior probabilities of {name} must lie in [0, 1] and sum to 1, but they sum to {total}."
        )
    rest = 1 - sum(masses.values(), ZERO) if total is None else node(1 - total)
    density: Node = ZERO
    for value in reversed(values):
        density = Choice(masses.get(value, rest), equal(variable, value), density)
    support = relation(variable, "in", Group("{}", values))
    ranges = tuple(relation(mass, ">=", 0) for mass in (*masses.values(), rest) if names(mass))
    return Law((variable,), Call("pmf", (density, support)), {}, density, (support,), ranges, True)
