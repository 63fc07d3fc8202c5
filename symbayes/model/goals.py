"""Sorts what a problem asks for into goals, each for its own engine."""

from symbayes.errors import SymbayesError
from symbayes.model.contents import Contents, located
from symbayes.model.model import Model
from symbayes.model.problem import Estimate, Goal, Plot, Prove, Query, Question
from symbayes.model.statements import Statement
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Indexed, Logic, Name, Node, Operator, Rel
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import has_operator, literal, mentions, names, walk

CURVES = ("Likelihood", "LogLikelihood", "Prior", "Posterior")


def needs_model(contents: Contents) -> bool:
    if not contents.goals and not (contents.laws or contents.likelihoods):
        raise SymbayesError("The problem asks nothing. Add a goal: estimate theta, find P(A | B), or prove a claim.")
    if not contents.goals or any(goal.kind in ("estimate", "plot") for goal in contents.goals):
        return True
    return any(_is_question(goal.nodes[0], contents, False) for goal in contents.goals if goal.kind == "find")


def _is_question(asked: Node, contents: Contents, has_model: bool) -> bool:
    """Whether a `find` is about a statistical model, and not about given probabilities."""
    asked = contents.expanded(asked)
    parts = list(walk(asked))
    if contents.likelihoods or any(isinstance(part, Call) and part.name in (*QUESTIONS, "hat") for part in parts):
        return True
    operators = [part for part in parts if isinstance(part, Operator)]
    involved = [law for law in contents.laws if mentions(asked, law.names)]
    has_sample = any(law.span and literal(law.span.high) is None for law in contents.laws)
    if (involved and has_sample) or any(law.span and has_model for law in involved):
        return True
    parameters = names(*(law.written for law in contents.laws))
    priors = [law for law in contents.laws if not set(law.names).isdisjoint(parameters)]
    for part in operators:
        about = [law for law in priors if any(mentions(arg, law.names) for arg in part.args)]
        is_given_data = any(isinstance(given, Name) and given.id in contents.places for given in part.given)
        # One bound is a support with no end, such as Poisson's.
        if any((part.given and not law.discrete) or (is_given_data and len(law.support) < 2) for law in about):
            return True
    is_moment = bool(operators) and all(part.name in ("E", "Var", "Cov") for part in operators)
    return bool(involved) and is_moment and (has_model or any(law.span and not law.discrete for law in involved))


def goals_of(contents: Contents, model: Model | None) -> tuple[Goal, ...]:
    goals: dict[object, Goal] = {}
    if model and all(goal.kind == "plot" for goal in contents.goals) and (model.observations or model.likelihoods):
        goals["default"] = Estimate(model.unknowns, tuple(map(plain, model.unknowns)), _default_method(model))
    for statement in contents.goals:
        node = statement.nodes[0]
        with located(contents.text, statement.at):
            if statement.kind == "estimate":
                assert model
                method = statement.typed or _default_method(model)
                goals[method] = _estimate(statement, method, goals.get(method), contents, model)
            elif statement.kind == "plot":
                earlier = goals.get("plot")
                goals["plot"] = Plot((*(earlier.curves if isinstance(earlier, Plot) else ()), _curve(node)))
            elif statement.kind == "prove":
                if not isinstance(node, Rel | Logic):
                    raise SymbayesError("a claim has two sides, as in prove Var(X) = E[X^2] - E[X]^2.")
                goals[statement.typed] = Prove(node, statement.typed)
            else:
                kind = Question if model and _is_question(node, contents, True) else Query
                goals[statement.typed] = kind(_asked(node, contents), statement.typed)
    return tuple(goals.values())


def _default_method(model: Model) -> str:
    return "MAP" if model.priors else "MLE"


def _estimate(statement: Statement, method: str, earlier: Goal | None, contents: Contents, model: Model) -> Estimate:
    if method == "MAP" and not model.priors:
        raise SymbayesError(f"a MAP needs a prior. Add one, as in {plain(model.unknowns[0])} ~ Beta(a, b).")
    others = {goal.typed or _default_method(model) for goal in contents.estimates} - {method}
    is_marked = method != _default_method(model) and (bool(others) or method == "MLE")
    wanted = dict(zip(earlier.names, earlier.targets, strict=True)) if isinstance(earlier, Estimate) else {}
    for typed in statement.nodes:
        target = contents.expanded(typed)
        if method == "MAP" and target not in model.unknowns:
            modes = ", ".join(plain(unknown) for unknown in model.unknowns if mentions(target, names(unknown)))
            raise SymbayesError(
                f"a MAP is not invariant: the posterior mode of {plain(target)} does not follow from that of {modes}. "
                f"Type estimate {modes}, or estimate {plain(typed)} by MLE."
            )
        wanted[plain(typed) + (f" by {method}" if is_marked else "")] = target
    return Estimate(tuple(wanted.values()), tuple(wanted), method)


def _curve(node: Node) -> Node:
    if not (isinstance(node, Call) and node.name in CURVES):
        raise SymbayesError(f"plot draws {', '.join(CURVES)} of an unknown, as in plot Likelihood(theta).")
    return node


def _asked(node: Node, contents: Contents) -> Node:
    if isinstance(node, Rel | Logic):
        raise SymbayesError(f"find takes a quantity. Type find P({plain(node)}), or prove {plain(node)}.")
    stated = [fact for fact in contents.facts if has_operator(fact)]
    if isinstance(node, Name | Indexed) and not mentions(node, (*contents.definitions, *names(*stated))):
        raise SymbayesError(f"say what to find of {plain(node)}: estimate {plain(node)}, or find E[{plain(node)}].")
    return node
