"""Questions about one member of a family of unknowns, which are asked of its group alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.stages import Ordinary, Recipe
from symbayes.model.plates.indices import fresh_letter, put
from symbayes.model.plates.model import PlateLaw, elements_in
from symbayes.model.problem import Estimate, Find, Problem
from symbayes.model.questions import WITH_NUISANCE
from symbayes.model.statements import Statement
from symbayes.numeric.tasks import COMPUTABLE, parts_of
from symbayes.solving.plates.arrays import Arrays
from symbayes.solving.plates.estimates import add_laws, level_of, unknowns_of
from symbayes.solving.plates.group import OneGroup, keys_of
from symbayes.solving.plates.results import lifted_conditions, lifted_result, lifted_steps, mapped, opening
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Group, Indexed, Name, Node, Operator, element
from symbayes.syntax.walk import literal, mentions, names, outermost, rewrite, substitute, walk

_OF_POSTERIOR = ("Posterior", "Prior", "Credible", "BayesEstimate")
_OF_LIKELIHOOD = ("SE", "WaldInterval")


def of_one_group(problem: Problem, goal: Find) -> Solution:
    """The groups are independent given what they share, which must be known. Raises NoAnswer."""
    model = problem.plates
    assert model is not None
    is_bayesian = _is_bayesian(goal.asked)
    asked = rewrite(goal.asked, lambda part: _with_members(part, problem))
    barred = (*model.labels, *model.sizes, *(plate.index for plate in problem.scope.plates))
    parameters = [name for law in model.laws for name in law.arguments if name not in barred]
    subjects = [name for name in names(_without_conditions(asked)) if name in parameters]
    estimated = unknowns_of(problem) if any(isinstance(each, Estimate) for each in problem.goals) else []
    uncertain = [name for name in parameters if _has_prior(problem, name, subjects)]
    if (
        model.hidden
        or model.likelihoods
        or not (wanted := [each for each in subjects if each in uncertain or not is_bayesian])
    ):
        raise unsolved("symbayes has no method for this goal in a model with several indices.")
    free = (name for name in parameters if name not in (*problem.data, *model.constants) and not model.law_of(name))
    has_nuisance = any(isinstance(part, Call) and part.name in WITH_NUISANCE for part in walk(asked))
    loose = [
        name for name in free if (has_nuisance or not estimated) and not is_bayesian and _is_parameter(problem, name)
    ]
    unknowns = list(dict.fromkeys((*wanted, *(uncertain if is_bayesian else (*estimated, *loose)))))
    laws = [law for law in model.laws if is_bayesian or law.name not in unknowns]
    level = level_of(laws, unknowns, model)
    laws = [law for law in laws if not {*level}.isdisjoint(names(*law.formulas))]
    for law in laws:
        for other in {*law.arguments}.intersection(unknowns) - {*level}:
            raise unsolved("The groups share the unknown {}, so one group cannot be taken alone.", model.member(other))
        if law.vector or (
            not is_bayesian and not _is_about_likelihood(asked) and _has_random_design(law, problem, level)
        ):
            raise unsolved("That is an average over {}, whose arguments are random too.", law.variable)
    members = [each for each in outermost(_without_conditions(asked), (Indexed,)) if names(each)[0] in level]
    if any(name not in level for name in wanted):
        raise unsolved("symbayes answers this for unknowns that have the same indices.")
    group, own, at = _group_of(problem, laws, level, list(dict.fromkeys(members)))
    group.add_facts(level, {*unknowns} - {*level})
    general = substitute(asked, own)
    ordinary, if_empty = _solved(group, general, laws, level, is_bayesian)
    solution = ordinary.solution
    conditions = [*lifted_conditions(group, ordinary, if_empty), *(n for each in members for n in model.in_range(each))]
    results = tuple(
        _at(replace(lifted_result(group, each), conditions=tuple(conditions)), at, goal) for each in solution.results
    )
    steps = (
        *opening(group, list(own.values()) or list(map(Name, level))),
        *lifted_steps(group, solution.steps),
    )
    recipe = None
    # The formula for several members needs no stage for every combination of groups.
    is_direct = len(group.axes) > len(model.axes.get(level[0], ())) and solution.results[0].status == Status.DETERMINED
    if solution.results[0].status in COMPUTABLE and not solution.results[0].law and not is_direct:
        arrays = Arrays(problem)
        outputs = [f"part {place}" for place, _ in enumerate(parts_of(solution.results[0]), 1)]
        arrays.stages.append(group.stage(outputs, ordinary, if_empty))
        chosen = (put(element(each, *group.letters), at) for each in outputs)
        found = tuple(
            arrays.fill(arrays.fresh("result"), each, model.free_ranges(Group("()", tuple(members)))) for each in chosen
        )
        recipe = Recipe(tuple(arrays.stages), {goal.name: found})
    return Solution(say("{}", goal.asked), results, steps, recipe=recipe)


def _group_of(
    problem: Problem, laws: Sequence[PlateLaw], level: Sequence[str], members: Sequence[Node]
) -> tuple[OneGroup, dict[Node, Node], dict[str, Node]]:
    """The group, each member in its letters, and the index that the goal has for each letter.

    Members at different numbers, as in p[1] > p[2], are independent. Each then has its own letters and its own laws.
    """
    assert problem.plates is not None
    axes, places = problem.plates.axes.get(level[0], ()), list(dict.fromkeys(map(keys_of, members)))
    if places[1:] and (len(axes) > 1 or any(literal(index) is None for place in places for index in place)):
        raise unsolved("Several members must have one index each, which is a number, as in mu[1] - mu[2].")
    taken = {*problem.order, *(plate.index for plate in problem.scope.plates)}
    for _ in places[1:]:
        axes += (replace(axes[0], index=fresh_letter({*taken, *(axis.index for axis in axes)})),)
    group, own, at = OneGroup(problem, axes), dict[Node, Node](), dict[str, Node]()
    for number, place in enumerate(places or [()]):
        general = add_laws(group, laws, level, slice(number, number + 1) if places[1:] else slice(None))
        for member in (each for each in members if keys_of(each) == place):
            own[member] = general[names(member)[0]]
            for letter, index in zip(names(*keys_of(own[member])), place, strict=True):
                if at.setdefault(letter, index) != index:
                    raise unsolved("{} is in another group than the rest.", member)
    return group, own, at


def _solved(
    group: OneGroup, asked: Node, laws: Sequence[PlateLaw], level: Sequence[str], is_bayesian: bool
) -> tuple[Ordinary, Ordinary | None]:
    observed = [law.name for law in laws if law.name not in level]
    data = [Name(names(each.nodes[0])[0]) for each in group.statements if each.kind == "law"]
    data = [each for each in data if names(group.inputs[each.id][0])[0] in observed]

    def lowered(part: Node, given: Sequence[Node]) -> Node:
        if isinstance(part, Operator) and part.given:
            typed = {each.id if isinstance(each, Name) else "" for each in part.given}
            if (
                not {*observed} <= typed
                or "" in typed
                or not typed.isdisjoint(level)
                or not typed <= {*group.problem.order}
            ):
                raise unsolved("After the bar, type the data whole: {}.", ", ".join(observed))
            return Operator(part.name, tuple(lowered(arg, given) for arg in part.args), tuple(given))
        if isinstance(part, Indexed) and (
            (part.base not in level and mentions(part, observed)) or not mentions(part, names(*group.letters))
        ):
            raise unsolved("symbayes cannot take {} from one group.", part)
        return (
            group.lowered(part) if isinstance(part, Name | Indexed) else part.map(lambda child: lowered(child, given))
        )

    ordinary = group.solved(Statement("find", 0, (lowered(asked, data),), typed="result"))
    if is_bayesian and any(rows.labels for rows in group.spans):
        with suppress(NoAnswer):
            return ordinary, group.solved(
                Statement("find", 0, (lowered(asked, [Name("D")]),), typed="result"), is_empty=True
            )
    return ordinary, None


def _at(result: Result, indices: dict[str, Node], goal: Find) -> Result:
    """At the indices that the goal has."""

    def there(formula: Node) -> Node:
        return put(formula, indices)

    return replace(mapped(result, there), name=goal.name, subject=goal.asked)


def _is_bayesian(asked: Node) -> bool:
    """Whether every average in it is over a posterior."""
    parts = [
        part
        for part in walk(asked)
        if isinstance(part, Operator) or (isinstance(part, Call) and part.name in _OF_POSTERIOR)
    ]
    return bool(parts) and all(isinstance(part, Call) or part.given for part in parts)


def _is_about_likelihood(asked: Node) -> bool:
    return isinstance(asked, Call) and asked.name in _OF_LIKELIHOOD


def _with_members(part: Node, problem: Problem) -> Node:
    """`Posterior(mu)` is the law of each element."""
    assert problem.plates is not None
    match part:
        case Call("Posterior" | "Prior" as name, (Name(unknown),)):
            return Call(name, (problem.plates.member(unknown),))
    return part


def _without_conditions(formula: Node) -> Node:
    return rewrite(formula, lambda part: replace(part, given=()) if isinstance(part, Operator) else part)


def _has_prior(problem: Problem, name: str, subjects: Sequence[str]) -> bool:
    """A name with a law is uncertain unless it has data, or stands after a bar."""
    assert problem.plates is not None
    law, laws = problem.plates.law_of(name), problem.plates.laws
    children = [each for each in laws if name in each.arguments]
    return law is not None and (
        name in subjects or (name not in problem.data and not _is_given(problem, name) and bool(children))
    )


def _is_given(problem: Problem, name: str) -> bool:
    asked = (goal.asked for goal in problem.goals if isinstance(goal, Find))
    return any(Name(name) in part.given for each in asked for part in walk(each) if isinstance(part, Operator))


def _is_parameter(problem: Problem, name: str) -> bool:
    """Whether it is no covariate: some law that has it has more indices than it has."""
    assert problem.plates is not None
    width, laws = len(problem.plates.axes.get(name, ())), problem.plates.laws
    labelled = (each for law in laws for each in elements_in(*law.formulas) if each.base == name)
    is_labelled = any(isinstance(at, Indexed) for each in labelled for at in each.indices)
    is_letter = any(name == plate.index for plate in problem.scope.plates)
    return not is_letter and (is_labelled or any(name in law.arguments and len(law.spans) > width for law in laws))


def _has_random_design(law: PlateLaw, problem: Problem, level: Sequence[str]) -> bool:
    assert problem.plates is not None
    is_chain = any(each.base == law.name and each != law.variable for each in elements_in(*law.formulas))
    return is_chain or any(problem.plates.law_of(name) for name in law.arguments if name not in level)
