"""Decides which names are unknown."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.contents import Contents, located
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import is_bare_square
from symbayes.model.families.law import Law
from symbayes.model.questions import WITH_NUISANCE
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import PI, Add, Call, Indexed, Name, Node, Pow, Rel
from symbayes.syntax.vocabulary import OF_HYPOTHESES, QUESTIONS
from symbayes.syntax.walk import CONSTANTS, has_operator, is_hat, literal, mentions, names, walk

_PI_IS_TAKEN = "pi is the number 3.14159…, and cannot be unknown. Call the unknown p."


def asked_about(contents: Contents) -> list[Node]:
    """The targets of `estimate` or, where there is none, what the questions name."""
    if targets := [contents.expanded(node) for goal in contents.estimates for node in goal.nodes]:
        return targets
    questions = [call for call in _calls(contents) if call.name in QUESTIONS - {"Evidence", "Predictive"}]
    named = (arg for call in questions for arg in _subjects(call, contents))
    return [arg for arg in named if names(arg) and not any(is_hat(part) for part in walk(arg))]


def _subjects(question: Call, contents: Contents) -> Sequence[Node]:
    """The arguments that speak of unknowns. Of a hypothesis these are its sides, less a constant such as `mu0`."""
    if question.name not in OF_HYPOTHESES:
        is_of_first = question.name in (*WITH_NUISANCE, "BayesEstimate")
        return question.args[:1] if is_of_first else question.args[question.name in ("Bias", "MSE") :]
    formulas = (*contents.likelihoods, *(law.written for law in contents.laws))
    parameters = {*names(*map(contents.expanded, formulas))} - {*contents.constants, *contents.scope.samples}
    found: list[Node] = []
    for statement in (part for part in walk(question.args[0]) if isinstance(part, Rel)):
        sides = [side for side in statement.terms if mentions(side, parameters)]
        found += [side for side in sides if not all(map(_is_stated_value, names(side)))] or sides
        found += statement.terms[: not sides and not mentions(statement, contents.constants)]  # for its error
    return list(dict.fromkeys(found))


def _is_stated_value(name: str) -> bool:
    """Books keep `mu0` and `sigma_0` for values that are given."""
    return name.endswith("0") and not name[-2].isdigit()


def _nuisance(free: Sequence[str], observations: Sequence[Law]) -> list[str]:
    """The parameters of the data's laws. `b0` is one beside `b1`, or as an intercept, but `sigma0` alone is not."""
    sampled = [name for name in names(*(law.written for law in observations)) if name in free]
    sums = (part for law in observations for part in walk(law.written) if isinstance(part, Add))
    intercepts = [term for each in sums if _has_covariate(each, observations) for term in each.terms]
    return [
        name for name in sampled if not _is_stated_value(name) or f"{name[:-1]}1" in sampled or Name(name) in intercepts
    ]


def _has_covariate(formula: Node, observations: Sequence[Law]) -> bool:
    variables = [each for law in observations for each in law.variables]
    return any(isinstance(part, Indexed) and part not in variables for part in walk(formula))


def unknowns_of(
    contents: Contents, observations: Sequence[Law], likelihoods: Sequence[Node], priors: Sequence[Law]
) -> tuple[Node, ...]:
    asked = asked_about(contents)
    with_prior = {names(variable)[0]: variable for law in priors for variable in law.variables}
    formulas = [*likelihoods, *(law.stated for law in (*observations, *priors))]
    data = {*contents.scope.samples, *contents.indices_and_sizes, *(name for law in observations for name in law.names)}
    parameters = [name for name in dict.fromkeys((*names(*formulas), *with_prior)) if name not in data]
    known = {*contents.supplied, *contents.constants, *(name for law in observations for name in _counts(law))}
    known |= {*names(*(law.stated for law in observations))} - {
        *names(*likelihoods, *(law.written for law in contents.laws))
    }
    free = [name for name in parameters if name not in known]
    chosen: list[str] = []
    for target in asked:
        is_bare = isinstance(target, Name) or is_bare_square(target)
        is_formula = not has_operator(target)
        found = [name for name in names(target) if is_formula and name in (parameters if is_bare else free)]
        if not found and (contents.estimates or is_bare):
            with _at_goal_about(target, contents):
                raise SymbayesError(_why_not_unknown(target, parameters, data))
        chosen += found
    hatted = [call.args[0] for call in _calls(contents) if call.name == "hat"]
    if contents.estimates:
        sampled = names(*likelihoods, *(law.written for law in observations))
        _refuse_forgotten_priors(contents, {n: v for n, v in with_prior.items() if n not in chosen}, sampled)
    elif not likelihoods and any(call.name in WITH_NUISANCE for call in _calls(contents)):
        bare = names(*(each for each in hatted if isinstance(each, Name) or is_bare_square(each)))
        wanted = {*chosen, *bare, *with_prior, *_nuisance(free, observations)}
        chosen = [name for name in parameters if name in wanted]
    elif with_prior:
        chosen += with_prior
    elif hatted or not chosen or (not likelihoods and all(goal.kind == "plot" for goal in contents.goals)):
        # Data for the parameter under a hat are its true value.
        bare = names(*(each for each in hatted if likelihoods or isinstance(each, Name) or is_bare_square(each)))
        chosen += [name for name in parameters if name in bare or (name in free and not likelihoods)]
        if not chosen and (likelihoods or not contents.goals):
            if any(PI in law.parameters.values() for law in observations):
                raise SymbayesError(_PI_IS_TAKEN)
            example = f"estimate {parameters[0]}" if parameters else "find E[X]"
            raise SymbayesError(f"Nothing says which names are unknown. Add a goal, as in {example}.")
    variances = [part for law in observations if "var" in law.parameters for part in walk(law.parameters["var"])]
    named = [*asked, *hatted]
    return tuple(
        with_prior.get(name) or _coordinate(name, formulas, named, variances) for name in dict.fromkeys(chosen)
    )


def variables_of(contents: Contents) -> tuple[Node, ...]:
    """What `minimize` or `maximize` chooses. Each is one number that is free to move."""
    (goal,) = contents.estimates
    used = names(*map(contents.expanded, (*contents.likelihoods, *contents.facts)))
    fixed = {
        **dict.fromkeys((*contents.supplied, *contents.constants, *CONSTANTS), "a given number"),
        **dict.fromkeys(contents.indices_and_sizes, "the index or the size of a sample"),
        **dict.fromkeys(contents.scope.samples, "a whole sample"),
    }
    with located(contents.text, goal.at):
        for variable in goal.nodes:
            name = variable.base if isinstance(variable, Indexed) else plain(variable)
            if name in fixed or not isinstance(variable, Name):
                what = fixed.get(name, "not one number")
                raise SymbayesError(f"{name} is {what}, so it cannot be chosen. Give each variable a name of its own.")
            if name not in used:
                raise SymbayesError(f"{name} is not in the objective.{did_you_mean(name, used)}")
    return goal.nodes


def _calls(contents: Contents) -> Iterator[Call]:
    parts = (part for goal in contents.goals for part in walk(contents.expanded(goal.nodes[0])))
    return (part for part in parts if isinstance(part, Call))


def _counts(law: Law) -> tuple[str, ...]:
    if family := FAMILIES.get(law.written.name):
        return names(*(law.parameters[slot] for slot in family.counts))
    return names(*law.written.args[: -len(law.variables)]) if law.written.name == "Multinomial" else ()


def _coordinate(name: str, formulas: Sequence[Node], asked: Sequence[Node], variances: Sequence[Node]) -> Node:
    """σ² is the unknown when the model has σ only squared, unless the problem asks about σ in another way."""
    plain_name, square = Name(name), Name(name) ** 2
    parts = [part for formula in formulas for part in walk(formula)]
    powers = [literal(part.exponent) for part in parts if isinstance(part, Pow) and part.base == plain_name]
    is_only_squared = sum(power is not None and power % 2 == 0 for power in powers) == parts.count(plain_name)
    about = [target for target in asked if mentions(target, (name,))]
    is_meant = square in about and plain_name not in about if about else square in variances
    return square if is_only_squared and is_meant else plain_name


def _at_goal_about(target: Node, contents: Contents) -> AbstractContextManager[None]:
    goals = [goal for goal in contents.goals if any(mentions(node, names(target)) for node in goal.nodes)]
    return located(contents.text, (goals or contents.goals)[0].at)


def _why_not_unknown(target: Node, parameters: Sequence[str], data: set[str]) -> str:
    if target == PI:
        return _PI_IS_TAKEN
    if has_operator(target):
        return f"write {plain(target)} in the parameters, as in estimate exp(-lambda)."
    listing = f" The parameters are {', '.join(parameters) or 'none'}."
    if set(names(target)) <= data:
        return f"{plain(target)} is data, not a parameter.{listing}"
    return f"{plain(target)} is not in the model.{did_you_mean(names(target)[0], parameters) or listing}"


def _refuse_forgotten_priors(contents: Contents, left_out: dict[str, Node], sampled: Sequence[str]) -> None:
    first = contents.estimates[0]
    uses_priors = any(goal.typed in ("", "MAP") for goal in contents.estimates)
    for name, variable in left_out.items():
        if uses_priors or name in sampled:
            with located(contents.text, first.at):
                raise SymbayesError(
                    f"{plain(variable)} has a prior but is left out of estimate, so it is neither known nor estimated. "
                    f"Type estimate {', '.join(map(plain, (*first.nodes, variable)))}, or remove its prior."
                )
