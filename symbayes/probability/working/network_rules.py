"""The rules that follow the graph: total probability, the chain rule, and variable elimination."""

from collections.abc import Iterator

from symbayes.algebra.elimination import Bucket, NetVariable
from symbayes.derivation.step import Step
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.syntax.chances import Events, chance
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Mul, Name, Node, add, multiply

_MOST_TERMS = 12  # in a sum over one variable
_MOST_FACTORS = 32  # in a sum over several
_MOST_STAGES = 10


def total_probability(kb: KnowledgeBase, events: Events, given: Events, name: str) -> Iterator[Identity]:
    if len(kb.space.values.get(name, ())) in range(1, _MOST_TERMS + 1):
        cases = kb.possible_cases([name], given)
        terms = (Mul((kb.space.likelihood(events, (*case, *given)), chance(case, given))) for case in cases)
        yield Identity(say("The law of total probability, over {}.", Name(name)), add(terms))


def chain_rule(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    """Where nothing given is an effect of what is asked or of its causes: the product of the tables, summed."""
    space, graph = kb.space, kb.graph
    own, row = space.assignment_of(events), space.assignment_of(given)
    if not own or row is None or own.keys() & row.keys():
        return
    inside = graph.ancestors(own, row.keys())
    if inside & {*graph.block, *graph.ancestors(row)} or not space.values.keys() >= inside:
        return
    order = [name for name in reversed(graph.tabled) if name in inside]
    hidden = [name for name in reversed(order) if name not in own]

    def term(case: Events) -> Node:
        values = dict(zip((*row, *own, *hidden), space.events_of(row | own) + case, strict=True))
        return multiply(chance([values[name]], [values[each] for each in graph.parents[name]]) for name in order)

    if not hidden and order[1:]:
        rule = "The chain rule: each variable depends only on its parents." if order[2:] else "The product rule."
        yield Identity(say(rule), term(()))
    elif not hidden:
        yield Identity(say("Given its parents, {} is independent of the rest.", Name(order[0])), term(()))
    elif len(hidden) == 1 and len(order) == 2 and row and len(space.values[hidden[0]]) <= _MOST_TERMS:
        is_needed = any(row.keys() - {*graph.parents[name]} for name in order)
        remark = " Each variable depends only on its parents." * is_needed
        words = say("The law of total probability, over {}.{}", Name(hidden[0]), remark)
        yield Identity(words, add(map(term, kb.possible_cases(hidden, given))))
    elif len(hidden) == 1 and own.keys().isdisjoint(graph.parents[hidden[0]]):
        yield from total_probability(kb, events, given, hidden[0])
    elif space.size(hidden) * len(order) <= _MOST_FACTORS:
        reason = "Sum over {}. Each variable depends only on its parents, so each term is a product of table entries."
        yield Identity(say(reason, listed(map(Name, hidden))), add(map(term, kb.possible_cases(hidden, given))))


def elimination(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    is_ready = kb.is_solved or not kb.credal.regions[0].solved
    trace: list[Bucket] = []
    if is_ready and kb.graph.ancestors(kb.space.variables((*events, *given))) <= set(kb.graph.tabled):
        kb.net.distribution([], (*events, *given), trace)
    formulas = [each.variable for each in trace if not isinstance(each.variable.label, Name)]
    if len(trace) < 2 and not any(isinstance(each.label, Alias) for each in formulas):
        return
    how = "Build the formula up one term at a time" if formulas else "Keep the cells that agree with the evidence"
    steps = [*map(_built, sorted(formulas, key=lambda each: each.shift))] or [_summed_out(kb, each) for each in trace]
    if len(steps) > _MOST_STAGES:
        largest = max(len(each.cells) for each in trace)
        steps[3:] = [Step(say("{} more follow. The largest table has {} cells.", str(len(steps) - 3), f"{largest:,}"))]
    together, evidence = chance((*events, *given)), chance(given)
    parts = {together: "What is left is the joint probability.", evidence: "The same for the evidence alone."}
    for part, why in parts.items() if given else ():
        if (value := kb.known(part)) is not None:
            steps.append(Step(say(why), kb.numerals.chain(part, value=value)))
    reason = say("Variable elimination. {}, and sum each variable out in turn: the joint table is never formed.", how)
    yield Identity(reason, symbols=(together / evidence,) if 0 < len(given) <= 6 else (), steps=tuple(steps))


def _built(variable: NetVariable) -> Step:
    how = ", is the convolution of those of its terms" * isinstance(variable.label, Alias)
    return Step(say("The distribution of {}, over {} values{}.", variable.label, f"{len(variable.values):,}", how))


def _summed_out(kb: KnowledgeBase, bucket: Bucket) -> Step:
    left = [each.label for each in reversed(kb.net.members(bucket.scope))]
    result = say("a table over {} with {} cells", listed(left), str(len(bucket.cells))) if left else say("a number")
    source = "its table" if bucket.factors == 1 else f"the product of the {bucket.factors} tables that have it"
    return Step(say("Sum {} out of {}: this leaves {}.", bucket.variable.label, source, result))
