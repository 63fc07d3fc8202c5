"""Turns the statements that ask for something into goals, and says which of them are about a statistical model."""

from dataclasses import replace

from symbayes.errors import SymbayesError
from symbayes.model.contents import Contents, located
from symbayes.model.families.law import TYPED
from symbayes.model.model import Model
from symbayes.model.problem import Estimate, Find, Goal, Plot, Prove
from symbayes.model.questions import has_limit, is_about_model
from symbayes.model.statements import Statement
from symbayes.model.symbols import ancestors
from symbayes.syntax.information import NOT_OVER_SAMPLES, measures_in, sides_of
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ZERO, Call, Choice, Indexed, Logic, Name, Node, Operator, Reduction, Rel
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import has_operator, literal, mentions, names, rewrite, walk

CURVES = ("Likelihood", "LogLikelihood", "Prior", "Posterior")
_MOST_WRITTEN_OUT = 6  # elements of a sample of stated size
_WITHOUT_LAW_OF_SUM = ("DiscreteUniform", "Hypergeometric", "Categorical")


def name_the_data(contents: Contents) -> None:
    """After a bar, a D of which nothing is stated stands for the observations of a model with a prior."""
    if not (letters := _data_letters(contents)):
        return
    laws = contents.expanded_laws()
    parameters = {name for law in laws for name in names(law.stated) if name not in law.names}
    priors = [law for law in laws if law.span is None and not parameters.isdisjoint(law.names)]
    seen = [Name(name) for law in laws if law not in priors for name in law.names if name not in contents.hidden]

    if contents.likelihoods or (priors and any(law.span for law in laws)):
        sides = (side for goal in contents.goals for each in measures_in(*goal.nodes) for side in sides_of(each))
        if any(Name(letter) in side.given for side in sides for letter in letters):
            raise SymbayesError(NOT_OVER_SAMPLES)

    def named(part: Node) -> Node:
        if not isinstance(part, Operator):
            return part
        meant = (seen if isinstance(each, Name) and each.id in letters else [each] for each in part.given)
        return replace(part, given=tuple(dict.fromkeys(own for each in meant for own in each)))

    if priors and seen and not contents.likelihoods:
        contents.goals = [replace(each, nodes=tuple(rewrite(e, named) for e in each.nodes)) for each in contents.goals]


def _data_letters(contents: Contents) -> frozenset[str]:
    operators = (part for goal in contents.goals for part in goal.parts if isinstance(part, Operator))
    if not (typed := DATA.intersection(each.id for part in operators for each in part.given if isinstance(each, Name))):
        return typed
    members = (each for structure in contents.structures for each in (*structure.members, *structure.given))
    stated = (*contents.facts, *contents.definitions.values(), *members, *(law.stated for law in contents.laws))
    return typed.difference(names(*stated), contents.places, contents.definitions, contents.ranges, contents.random)


def needs_model(contents: Contents) -> bool:
    if not contents.goals and not (contents.laws or contents.likelihoods):
        raise SymbayesError("The problem asks nothing. Add a goal: estimate theta, find P(A | B), or prove a claim.")
    last = contents.goals[-1] if contents.goals else None
    if last is None or last.kind == "estimate" or (last.kind == "plot" and not _plots_only_laws(contents)):
        return True
    asked = contents.expanded(last.nodes[0])
    if last.kind == "prove":
        is_posterior = bool(contents.likelihoods and _data_letters(contents))
        laws = (each for each in walk(asked) if isinstance(each, Operator) and each.name == "Law")
        is_of_law = has_limit(asked) or any(each.given for each in laws)
        is_predictive = any(f"{name}_new" in names(asked) for name in contents.places)
        return is_posterior or is_predictive or is_about_model(asked) or (is_of_law and _is_about_data(asked, contents))
    return bool(contents.estimates or contents.likelihoods) or is_about_model(asked) or _is_about_data(asked, contents)


def _plots_only_laws(contents: Contents) -> bool:
    return {isinstance(goal.nodes[0], Operator) for goal in contents.goals if goal.kind == "plot"} == {True}


def _is_about_data(asked: Node, contents: Contents) -> bool:
    """Whether it involves a sample whose outcomes cannot be listed, or a prior that Bayes' rule must handle."""
    laws = {name: law for law in contents.expanded_laws() for name in law.names}
    arguments = {name: {*names(law.stated)} - {*law.names} for name, law in laws.items()}
    involved = ancestors((name.removesuffix("_new") for name in names(asked)), lambda name: arguments.get(name, ()))
    parameters = set().union(*arguments.values())
    if involved.isdisjoint({*laws, *(parameters & contents.ranges.keys())}):
        return False
    is_endless = any(law.span and (literal(law.span.high) is None or not law.discrete) for law in laws.values())
    if is_endless or _is_of_long_sums(asked, contents) or any(name.endswith("_new") for name in names(asked)):
        return True
    priors = [law for name, law in laws.items() if name in parameters and law.span is None]
    constrained = names(*(fact for fact in contents.facts if not has_operator(fact)))
    if any(name in constrained for law in priors for name in law.names):
        return True
    given = names(*(each for part in walk(asked) if isinstance(part, Operator) for each in part.given))
    above = ancestors(
        (parent for name in given for parent in arguments.get(name, ())), lambda name: arguments.get(name, ())
    )
    # A discrete law with one bound, such as Poisson's, has no end.
    return any(law.names[0] in above - {*given} and (not law.discrete or len(law.support) < 2) for law in priors)


def _is_of_long_sums(asked: Node, contents: Contents) -> bool:
    """Whether it holds a long sample of counts only in sums, which have a known law or need none."""
    laws = contents.expanded_laws()
    sizes = {name: literal(law.span.high) or 0 for law in laws if law.span for name in law.names}
    is_alone = len(laws) == len(sizes) and not (contents.facts or contents.structures)
    if not (is_alone and isinstance(asked, Operator)) or asked.given:
        return False

    def is_sum(part: Node) -> bool:
        return any(part == Reduction(op, law.variable, law.span) for law in laws if law.span for op in ("sum", "mean"))

    rest = rewrite(asked, lambda part: ZERO if is_sum(part) else part)
    has_law = len(laws) == 1 and laws[0].is_named and laws[0].written.name not in _WITHOUT_LAW_OF_SUM
    is_polynomial = not any(isinstance(part, Call | Rel | Choice) for part in walk(rest))
    is_worked = has_law or (asked.name in ("E", "Var", "Cov") and is_polynomial)
    return is_worked and min(sizes.values(), default=0) > _MOST_WRITTEN_OUT and not mentions(rest, sizes)


def goals_of(contents: Contents, model: Model | None) -> tuple[Goal, ...]:
    goals: dict[object, Goal] = {}
    only_plots = all(goal.kind == "plot" for goal in contents.all_goals) and not _plots_only_laws(contents)
    is_power = {getattr(goal.nodes[0], "name", "") for goal in contents.all_goals} == {"Power"}  # it marks no estimate
    if model and only_plots and not is_power and (model.observations or model.likelihoods):
        goals["default"] = Estimate(model.unknowns, tuple(map(plain, model.unknowns)), _default_method(model))
    for statement in contents.goals:
        node = statement.nodes[0]
        with located(contents.text, statement.at):
            if statement.kind == "estimate":
                if model is None:
                    continue
                method = statement.typed or _default_method(model)
                goals[method] = _estimate(statement, method, goals.get(method), contents, model)
            elif statement.kind == "plot":
                earlier = goals.get("plot")
                goals["plot"] = Plot((*(earlier.curves if isinstance(earlier, Plot) else ()), _curve(node)))
            elif statement.kind == "prove":
                if not isinstance(node, Rel | Logic) and getattr(node, "name", "") != "independent":
                    raise SymbayesError("a claim has two sides, as in prove Var(X) = E[X^2] - E[X]^2.")
                goals[statement.typed] = Prove(node, statement.typed)
            else:
                goals[statement.typed] = Find(_asked(node, contents), statement.typed)
    return tuple(goals.values())


def _default_method(model: Model) -> str:
    return model.sense or ("MAP" if model.priors else "MLE")


def _estimate(statement: Statement, method: str, earlier: Goal | None, contents: Contents, model: Model) -> Estimate:
    if method == "MAP" and not model.priors:
        raise SymbayesError(f"a MAP needs a prior. Add one, as in {plain(model.unknowns[0])} ~ Beta(a, b).")
    others = {goal.typed or _default_method(model) for goal in contents.estimates} - {method}
    is_marked = method != _default_method(model) and (bool(others) or method == "MLE")
    wanted = {}
    for typed in statement.nodes:
        target = contents.expanded(typed)
        if method == "MAP" and target not in model.unknowns:
            modes = ", ".join(plain(unknown) for unknown in model.unknowns if mentions(target, names(unknown)))
            raise SymbayesError(
                f"a MAP is not invariant: the posterior mode of {plain(target)} does not follow from that of {modes}. "
                f"Type estimate {modes}, or estimate {plain(typed)} by MLE."
            )
        wanted[plain(typed) + (f" by {method}" if is_marked else "")] = target
    return Estimate.of(wanted, method, earlier)


def _curve(node: Node) -> Node:
    if not (isinstance(node, Call | Operator) and node.name in (*CURVES, "Law", "Power")):
        example = "as in plot Likelihood(theta), the law of a variable, as in plot Law(T), or a test's Power"
        raise SymbayesError(f"plot draws {', '.join(CURVES)} of an unknown, {example}.")
    return node


def _asked(node: Node, contents: Contents) -> Node:
    if isinstance(node, Rel | Logic):
        raise SymbayesError(f"find takes a quantity. Type find P({plain(node)}), or prove {plain(node)}.")
    stated = [fact for fact in contents.facts if has_operator(fact)]
    # A stated moment may fix any parameter, and a typed law's total its own constant.
    laws = [law for law in contents.laws if stated or law.written.name in TYPED]
    stated += [
        law.written for law in laws if not mentions(node, [name for each in contents.laws for name in each.names])
    ]
    if isinstance(node, Name | Indexed) and not mentions(node, (*contents.definitions, *names(*stated))):
        raise SymbayesError(f"say what to find of {plain(node)}: estimate {plain(node)}, or find E[{plain(node)}].")
    return node
