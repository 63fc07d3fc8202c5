"""Questions about one member of a family of unknowns, which are asked of its group alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symbayes.algebra.arrays import ranges_of, support_of
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.stages import Ordinary, Recipe
from symbayes.derivation.step import Step
from symbayes.inference.testing.studentised import is_test
from symbayes.model.plates.indices import fresh_letter, fresh_name, put
from symbayes.model.plates.model import PlateLaw, elements_in
from symbayes.model.problem import Estimate, Find, Problem
from symbayes.model.questions import WITH_NUISANCE, holds_unknowns
from symbayes.model.statements import Statement
from symbayes.numeric.tasks import COMPUTABLE, parts_of
from symbayes.solving.plates.arrays import Arrays, given_formulas
from symbayes.solving.plates.conditioning import Conditioning, averages_in, is_new_observation, left_out, without_bars
from symbayes.solving.plates.estimates import add_laws, level_of, unknowns_of
from symbayes.solving.plates.group import OneGroup, keys_of
from symbayes.solving.plates.numbers import after_checks
from symbayes.solving.plates.results import lifted_conditions, lifted_result, lifted_steps, mapped, opening, spoken_as
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Call, Group, Indexed, Name, Node, Operator, Reduction, element, equal, nested
from symbayes.syntax.walk import literal, mentions, names, outermost, rewrite, substitute, walk

_OF_LIKELIHOOD = ("SE", "WaldInterval")
_NO_METHOD = "symbayes has no method for this goal in a model with several indices."


def of_one_group(problem: Problem, goal: Find) -> Solution:
    """The groups are independent given what they share, which must be known. Raises NoAnswer."""
    model = problem.plates
    assert model is not None
    asked = rewrite(goal.asked, lambda part: _with_members(part, problem))
    is_bayesian = any(averages_in(asked))
    level, laws = (_of_posterior if is_bayesian else _of_sampling)(problem, asked)
    elements = (each for each in outermost(without_bars(asked), (Indexed, Reduction)) if mentions(each, level))
    members = list(dict.fromkeys(elements))
    for each in (each for each in members if not isinstance(each, Indexed) or mentions(each.index, level)):
        raise unsolved("symbayes cannot take {} from one group.", each)
    group, own, at = _group_of(problem, laws, level, members)
    group.add_facts(level)
    if is_bayesian:
        _refuse_ties_to_rows(group, level)
    outside = _outside(group, asked, own, at)
    general = substitute(asked, own | {each: Name(name) for name, each in outside.items()})
    meanings = {Name(name): each for name, each in outside.items()} | {mine: each for each, mine in own.items()}
    with spoken_as(meanings):
        ordinary, if_empty = _solved(group, general, level, is_bayesian)
    solution = ordinary.solution
    conditions = lifted_conditions(group, ordinary, if_empty)
    needs = [need for each in members for need in model.in_range(each)]
    results = tuple(
        _at(replace(lifted_result(group, each), conditions=tuple(conditions)), at | outside, needs, goal)
        for each in solution.results
    )
    steps = (
        *opening(group, list(own.values()) or list(map(Name, level))),
        *(Step(say("Write {} for {}.", Name(name), each)) for name, each in outside.items()),
        *lifted_steps(group, solution.steps),
    )
    found, first = Solution(say("{}", goal.asked), results, steps), solution.results[0]
    if first.status not in COMPUTABLE or first.law:
        return found
    # The formula for several members needs no stage for every combination of groups.
    if outside or (len(group.axes) > len(model.axes.get(level[0], ())) and first.status == Status.DETERMINED):
        return after_checks(problem, found, _checks(problem, laws, level))
    arrays, outputs = Arrays(problem), [f"part {place}" for place, _ in enumerate(parts_of(first), 1)]
    arrays.stages.append(group.stage(outputs, ordinary, if_empty))
    chosen = (put(element(each, *group.letters), at) for each in outputs)
    axes = model.free_ranges(Group("()", tuple(members)))
    arrays.require(needs, axes, "", f"{plain(goal.asked)} has an index outside its range")
    filled = tuple(arrays.fill(arrays.fresh("result"), each, axes) for each in chosen)
    return replace(found, recipe=Recipe(tuple(arrays.stages), {goal.name: filled}))


def evidence(problem: Problem, goal: Find) -> Solution:
    """With a prior for each group, it is the product of the groups' own. Raises NoAnswer."""
    model, known = problem.plates, Conditioning(problem, goal.asked)
    assert model is not None
    if not (unknowns := [law.name for law in known.laws if known.is_uncertain(law.name)]):
        raise unsolved("The evidence needs a prior on an unknown that these data rest on.")
    level, laws = _level(known, unknowns)
    for law in (each for each in known.laws if each not in laws):
        raise unsolved("The evidence would have to include {}, which symbayes cannot do here.", law.variable)
    group = OneGroup(problem, model.axes.get(level[0], ()))
    members = add_laws(group, laws, level)
    group.add_facts(level)
    _refuse_ties_to_rows(group, level)
    ordinary = group.solved(Statement("find", 0, (Call("Evidence", _data(group, level)),), typed="result"))
    result = lifted_result(group, ordinary.solution.results[0])
    if result.status != Status.DETERMINED or result.formula is None:
        raise unsolved("The integral over {} has no closed form.", members[level[0]])
    if_empty = None if group.has_single_observation else given_formulas(group, [ONE])
    formula, conditions = nested("prod", result.formula, group.axes), lifted_conditions(group, ordinary, if_empty)
    arrays = Arrays(problem)
    arrays.stages.append(group.stage(["part 1"], ordinary, if_empty))
    product = arrays.fill(arrays.fresh("result"), nested("prod", element("part 1", *group.letters), group.axes), ())
    steps = (
        *opening(group, list(members.values())),
        *lifted_steps(group, ordinary.solution.steps),
        *[Step(say("The groups are independent, so multiply."), equal(goal.asked, formula))] * bool(group.axes),
    )
    whole = Result(goal.name, Status.DETERMINED, goal.asked, formula, tuple(conditions))
    return Solution(
        say("{}", goal.asked), (whole,), steps, recipe=Recipe(tuple(arrays.stages), {goal.name: (product,)})
    )


def _of_posterior(problem: Problem, asked: Node) -> tuple[list[str], list[PlateLaw]]:
    """The unknowns of a group, and their laws."""
    if holds_unknowns(asked) or any(each.name in ("Predictive", "Evidence") for each in averages_in(asked)):
        raise unsolved(_NO_METHOD)
    known = Conditioning(problem, asked)
    parameters = [name for name in _parameters(problem) if known.is_uncertain(name)]
    if not (wanted := [name for name in known.subjects if name in parameters]):
        raise unsolved(_NO_METHOD)
    return _level(known, [*dict.fromkeys((*wanted, *parameters))])


def _level(known: Conditioning, unknowns: Sequence[str]) -> tuple[list[str], list[PlateLaw]]:
    level = level_of(known.laws, unknowns, known.model)
    laws = known.laws_of(level)
    for law in (each for each in laws if each.vector):
        raise unsolved("That is an average over {}, whose arguments are random too.", law.variable)
    return level, laws


def _of_sampling(problem: Problem, asked: Node) -> tuple[list[str], list[PlateLaw]]:
    """The same, for a question such as `Confidence`, in which the unknowns stay at their true values."""
    model, parameters = problem.plates, _parameters(problem)
    assert model is not None
    wanted = [name for name in names(asked) if name in parameters]
    needs_prior = any(isinstance(part, Call) and part.name == "BayesFactor" for part in walk(asked))
    if model.hidden or model.likelihoods or needs_prior or not wanted:
        raise unsolved(_NO_METHOD)
    for name in (each for each in names(asked) if each not in parameters):
        if model.law_of(name) or is_new_observation(name, model):
            raise unsolved("symbayes cannot take {} from one group.", model.member(name))
    estimated = unknowns_of(problem) if any(isinstance(each, Estimate) for each in problem.goals) else []
    free = (name for name in parameters if name not in (*problem.data, *model.constants) and not model.law_of(name))
    has_nuisance = any(isinstance(part, Call) and part.name in WITH_NUISANCE for part in walk(asked))
    loose = [name for name in free if (has_nuisance or not estimated) and _is_parameter(problem, name)]
    unknowns = list(dict.fromkeys((*wanted, *estimated, *loose)))
    laws = [law for law in model.laws if law.name not in unknowns]
    level = level_of(laws, unknowns, model)
    laws = [law for law in laws if not {*level}.isdisjoint(names(*law.formulas))]
    for law in laws:
        for other in {*law.arguments}.intersection(unknowns) - {*level}:
            advice = " A test takes normal groups by number, as in mu[1] = mu[2]." * is_test(asked)
            reason = "The groups share the unknown {}, so one group cannot be taken alone."
            raise unsolved(reason + advice, model.member(other))
        if law.vector or (not _is_about_likelihood(asked) and _has_random_design(law, problem, level)):
            raise unsolved("That is an average over {}, whose arguments are random too.", law.variable)
    if any(name not in level for name in wanted):
        raise unsolved("symbayes answers this for unknowns that have the same indices.")
    for fact in (each for each in model.facts if mentions(each, level) and mentions(each, {*unknowns} - {*level})):
        raise left_out(fact)
    return level, laws


def _parameters(problem: Problem) -> list[str]:
    model = problem.plates
    assert model is not None
    barred = (*model.labels, *model.sizes, *(plate.index for plate in problem.scope.plates))
    return [name for law in model.laws for name in law.arguments if name not in barred]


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


def _refuse_ties_to_rows(group: OneGroup, level: Sequence[str]) -> None:
    """A fact such as y[i] > mu[g[i]] is no range of a prior."""
    for fact in (each.nodes[0] for each in group.statements if each.kind == "fact"):
        if any(elements_in(fact)) and mentions(own := group.lifted(fact), level):
            raise left_out(own)


def _outside(group: OneGroup, asked: Node, own: dict[Node, Node], at: dict[str, Node]) -> dict[str, Node]:
    """A name for each known part of the question that is not the group's, as c[k] in P(mu[1] > c[k] | y).

    Left as it is, its letters would be taken for the group's own, and n for the group's size.
    """
    problem, model, found = group.problem, group.model, dict[Node, str]()
    shared = {letter for letter, index in at.items() if index == Name(letter)}
    letters = {*model.sizes, *(plate.index for plate in problem.scope.plates)}
    for part in outermost(without_bars(asked), (Indexed, Reduction, Name)):
        if isinstance(part, Indexed):
            is_own = part in own or (names(part.index) and shared.issuperset(names(part.index)))
        else:
            is_own = isinstance(part, Name) and (part.id in shared or part.id not in letters)
        if not is_own and part not in found:
            found[part] = fresh_name(f"{(*names(part), 'c')[0]}_value", {*group.taken, *group.inputs, *found.values()})
    return {name: part for part, name in found.items()}


def _data(group: OneGroup, level: Sequence[str]) -> tuple[Name, ...]:
    """The group's observations, under their names in its ordinary problem."""
    variables = (names(each.nodes[0])[0] for each in group.statements if each.kind == "law")
    return tuple(Name(name) for name in variables if names(group.inputs[name][0])[0] not in level)


def _solved(group: OneGroup, asked: Node, level: Sequence[str], is_bayesian: bool) -> tuple[Ordinary, Ordinary | None]:
    """For a group with observations, and for one that the labels leave with none."""
    data = _data(group, level)

    def goal(given: Sequence[Node]) -> Statement:
        def lowered(part: Node) -> Node:
            if isinstance(part, Operator):
                return Operator(part.name, tuple(map(lowered, part.args)), tuple(given))
            return group.lowered(part) if isinstance(part, Name | Indexed) else part.map(lowered)

        return Statement("find", 0, (lowered(asked),), typed="result")

    ordinary = group.solved(goal(data))
    if is_bayesian and any(rows.labels for rows in group.spans):
        single = [each for each in data if not group.inputs[each.id][1]]
        with suppress(NoAnswer):
            return ordinary, group.solved(goal(single or [Name("D")]), is_empty=True)
    return ordinary, None


def _checks(problem: Problem, laws: Sequence[PlateLaw], level: Sequence[str]) -> Arrays:
    """What the laws need of the data, which a formula that is computed as it stands would not notice."""
    model, arrays = problem.plates, Arrays(problem)
    assert model is not None
    for law in laws:
        for need in (each for each in (*ranges_of(law, model), *support_of(law)) if not mentions(each, level)):
            if names(need):
                arrays.require([need], model.free_ranges(need), "", f"the model needs {plain(need)}")
    return arrays


def _at(result: Result, values: dict[str, Node], needs: Sequence[Node], goal: Find) -> Result:
    """At the indices that the goal has."""
    there = mapped(result, lambda formula: put(formula, values))
    return replace(there, name=goal.name, subject=goal.asked, conditions=(*there.conditions, *needs))


def _is_about_likelihood(asked: Node) -> bool:
    return isinstance(asked, Call) and asked.name in _OF_LIKELIHOOD


def _with_members(part: Node, problem: Problem) -> Node:
    """`Posterior(mu)` is the law of each element."""
    assert problem.plates is not None
    match part:
        case Call("Posterior" | "Prior" as name, (Name(unknown),)):
            return Call(name, (problem.plates.member(unknown),))
    return part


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
