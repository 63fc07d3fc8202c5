"""The entropy and the divergences of categorical and Dirichlet laws with any number of classes."""

from dataclasses import replace

from symbayes.algebra.arrays import support_of
from symbayes.derivation.builder import chain, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.model.plates.indices import fresh_letter, put
from symbayes.model.problem import Find, Problem
from symbayes.solving.plates.conditioning import left_out
from symbayes.solving.plates.dirichlet import by_conjugacy, vector_in
from symbayes.solving.plates.moments import element_mean
from symbayes.syntax.information import sides_of
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, IndexRange, Name, Node, Operator, Reduction, call, relation
from symbayes.syntax.walk import has_operator, mentions, names, substitute


def find_measure(problem: Problem, goal: Find) -> Solution:
    asked, steps = goal.asked, list[Step]()
    assert isinstance(asked, Operator)
    sides = sides_of(asked)
    if asked.name == "MutualInformation" or any(side.given or side.members[1:] for side in sides):
        raise unsolved("Beside indices, symbayes measures single laws, with nothing after a bar.")
    laws = [_law(problem, goal, side.members[0], steps) for side in sides]
    span = laws[0][1].span
    if len({(family, *vector.span.children()) for family, vector in laws}) > 1:
        raise unsolved("The two laws must be of one family, with the same classes.")
    assert isinstance(span, IndexRange)
    own, *_ = weights = [put(vector.body, {vector.span.index: Name(span.index)}) for _, vector in laws]
    if laws[0][0] == "Categorical":
        means: list[Node] = [Reduction("sum", own * call("log", each), span) for each in weights]
        conditions = tuple(relation(each, ">", 0) for each in weights)
        steps.append(Step(say("The mean of a log-probability is a sum over the classes.")))
    else:
        other = fresh_letter({*problem.order, *names(*weights)})
        totals = [
            Reduction("sum", put(each, {span.index: Name(other)}), replace(span, index=other)) for each in weights
        ]
        log = _mean_logarithm(own, totals[0])
        means = [
            call("log", call("gamma", total))
            + Reduction("sum", (each - 1) * log - call("log", call("gamma", each)), span)
            for each, total in zip(weights, totals, strict=True)
        ]
        conditions = (relation(span.high, ">", span.low),)
        reason = "The log-density is linear in the logarithms of the elements. Each has a beta law, and the mean {}."
        steps.append(Step(say(reason, log)))
    formula = means[0] - means[1] if asked.name == "KL" else -means[-1]
    steps.append(Step(say("Put that into the definition."), chain(asked, formula), conditions))
    result = Result(goal.name, Status.DETERMINED, asked, formula, conditions)
    return Solution(say("{}", asked), (result,), tuple(steps))


def _mean_logarithm(weight: Node, total: Node) -> Node:
    share, a, rest = map(Name, ("share", "a", "rest"))
    found = element_mean(call("log", share), share, call("Beta", a, rest))[0]
    return put(substitute(found, {a + rest: total}), {a.id: weight, rest.id: total - weight})


def _law(problem: Problem, goal: Find, member: Node, steps: list[Step]) -> tuple[str, Reduction]:
    """Its family, and its list of arguments."""
    model, written = problem.plates, member
    assert model is not None
    match member:
        case Call("Posterior", (Name(name),)) if vector_in(problem, member) == name:
            found = by_conjugacy(problem, replace(goal, asked=member), name)
            steps += found.steps
            written = found.results[0].formula or member
        case Name(name) | Call("Prior", (Name(name),)) if (law := model.law_of(name)) and not law.spans:
            for fact in (each for each in model.facts if has_operator(each) or mentions(each, [name])):
                if fact not in support_of(law):
                    raise left_out(fact)
            written = member if model.likelihoods or any(map(model.law_of, law.arguments)) else law.written
        case _ if any(map(model.law_of, names(member))):
            written = Name("")
    match written:
        case Call("Categorical" | "Dirichlet" as family, (Reduction("each") as vector,)) if not model.free_ranges(
            vector
        ):
            return family, vector
    raise unsolved("Beside indices, symbayes measures a categorical or a Dirichlet law, and {} is neither.", member)
