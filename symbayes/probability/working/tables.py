"""The rules that read a factorised model's tables: a cell, sums of products of cells, and variable elimination."""

from collections.abc import Iterator, Sequence

from symbayes.algebra.elimination import Stage, Variable
from symbayes.derivation.step import Step
from symbayes.probability.credal.exact import NEVER, bound, written
from symbayes.probability.credal.tables import Key, own_row
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.syntax.chances import Events, chance
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ZERO, Div, Group, Mul, Name, Node, add, multiply

_MOST_TERMS = 12  # in a sum over one variable
_MOST_FACTORS = 32  # in a sum over several
_MOST_STAGES = 10


def assignment(knowledge: Knowledge, events: Events) -> dict[str, object] | None:
    found = [knowledge.space.literal(each) for each in events]
    values = dict(filter(None, found))
    return values if len(values) == len(found) else None


def entry(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    space, own, row = knowledge.space, assignment(knowledge, events), assignment(knowledge, given)
    if not own or len(own) > 1 or row is None:
        return
    (name,) = own
    if not knowledge.layout.has_law(name) or row.keys() != set(knowledge.layout.parents[name]):
        return
    if name in space.loaded:
        value = own_row(
            knowledge.layout,
            name,
            {each: row[each] for each in space.loaded[name].parents},
            knowledge.model.constraints,
        )[own[name]]
        yield Rule(say("From the table of {}.", Name(name)), knowledge.numerals.tree(value), routine=True)
        return
    law = space.law_given(name, row)
    assert law.density is not None
    if NEVER in (bound(each, own) for each in law.support):
        yield Rule(say("{} does not allow this value.", law.written), ZERO, routine=True)
    else:
        yield Rule(say("By the law {}.", law.written), bound(law.density, own), routine=True)


def total_probability(knowledge: Knowledge, events: Events, given: Events, name: str) -> Iterator[Rule]:
    space = knowledge.space
    if name in space.values and len(space.values[name]) <= _MOST_TERMS:
        cases = [space.events_of({name: value}) for value in space.values[name]]
        possible = [case for case in cases if knowledge.known(chance(case, given)) != 0]
        terms = tuple(Mul((chance(events, (*case, *given)), chance(case, given))) for case in possible)
        yield Rule(say("The law of total probability, over {}.", Name(name)), add(terms))


def factorised(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    """Where nothing given is an effect of what is asked or of its causes: the product of the tables, summed."""
    space, layout = knowledge.space, knowledge.layout
    own, row = assignment(knowledge, events), assignment(knowledge, given)
    if not own or row is None or own.keys() & row.keys():
        return
    inside = layout.ancestors(own, row.keys())
    if inside & {*layout.block, *layout.ancestors(row)} or not space.values.keys() >= inside:
        return
    order = [name for name in reversed(layout.tabled) if name in inside]
    hidden = [name for name in reversed(order) if name not in own]
    if len(hidden) == 1 and own.keys().isdisjoint(layout.parents[hidden[0]]):
        yield from total_probability(knowledge, events, given, hidden[0])
    elif not hidden or space.size(hidden) * len(order) <= _MOST_FACTORS:
        terms = []
        for case in space.assignments(hidden):
            values = {**row, **own, **case}
            if not hidden or knowledge.known(chance(space.events_of(case), given)) != 0:
                rows = ((name, {each: values[each] for each in layout.parents[name]}) for name in order)
                terms.append(
                    multiply(
                        chance(space.events_of({name: values[name]}), space.events_of(each)) for name, each in rows
                    )
                )
        if hidden:
            reason = say(
                "Sum over {}. Each variable depends only on its parents, so each term is a product of table entries.",
                listed(map(Name, hidden)),
            )
        elif len(order) > 1:
            reason = say(
                "The product rule." if len(order) == 2 else "The chain rule: each variable depends only on its parents."
            )
        else:
            reason = say("Given its parents, {} is independent of the rest.", Name(order[0]))
        yield Rule(reason, add(terms))


def eliminated(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    model = knowledge.model
    involved = knowledge.layout.ancestors(knowledge.variables((*events, *given)))
    is_ready = knowledge.has_equations or not model.regions[0].solved
    if not is_ready or not involved <= set(knowledge.layout.tabled):
        return
    stages: list[Stage] = []
    model.outcomes.distribution([], (*events, *given), stages)
    if len(stages) < 2:
        return
    meanings = model.outcomes.meanings
    partial_results = [each.variable for each in stages if not isinstance(meanings[each.variable], Name)]
    if partial_results:
        how = "Build the formula up one term at a time"
        steps = [_partial_result(meanings[each], each) for each in sorted(partial_results, key=lambda each: each.shift)]
    else:
        how = "Keep the cells that agree with the evidence"
        steps = [_stage(knowledge, each) for each in stages]
    if len(steps) > _MOST_STAGES:
        largest = max(len(each.cells) for each in stages)
        steps[3:] = [Step(say("{} more follow. The largest table has {} cells.", str(len(steps) - 3), f"{largest:,}"))]
    reason = say("Variable elimination. {}, and sum each variable out in turn: the joint table is never formed.", how)
    if not given:
        yield Rule(reason, steps=tuple(steps))
        return
    together, evidence = chance((*events, *given)), chance(given)
    for part, why in (
        (together, "What is left is the joint probability."),
        (evidence, "The same for the evidence alone."),
    ):
        if (value := knowledge.known(part)) is not None:
            steps.append(Step(say(why), knowledge.numerals.chain(part, value=value)))
    yield Rule(reason, symbols=(Div(together, evidence),) if len(given) <= 6 else (), steps=tuple(steps))


def _partial_result(formula: Node, variable: Variable) -> Step:
    return Step(say("The distribution of {}, over {} values.", formula, str(len(variable.values))))


def _stage(knowledge: Knowledge, stage: Stage) -> Step:
    outcomes = knowledge.model.outcomes
    left = [outcomes.meanings[each] for each in reversed(outcomes.net.members(stage.scope))]
    result = say("a table over {} with {} cells", listed(left), str(len(stage.cells))) if left else say("a number")
    source = "its table" if stage.factors == 1 else f"the product of the {stage.factors} tables that have it"
    return Step(say("Sum {} out of {}: this leaves {}.", outcomes.meanings[stage.variable], source, result))


def spelt_out(knowledge: Knowledge, variables: Sequence[str], outcomes: Sequence[Key]) -> Prose:
    if any(name in knowledge.space.events or name in knowledge.space.open for name in variables):
        return ()

    def together(parts: Sequence[Node]) -> Node:
        return Group("()", tuple(parts)) if len(parts) > 1 else parts[0]

    values = [together([written(each) for each in key]) for key in outcomes]
    return say(": {} is {}", together([Name(name) for name in variables]), listed(values, "or"))
