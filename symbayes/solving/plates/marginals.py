"""A hidden effect for each group, integrated out. What is left of a group is its evidence, in a few statistics."""

from collections.abc import Sequence

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.arrays import support_of
from symbayes.algebra.signs import Facts
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Status
from symbayes.derivation.step import Step
from symbayes.distributions.likelihood import log_density
from symbayes.model.families.construction import build_law
from symbayes.model.plates.model import LOG_TERM, PlateLaw
from symbayes.model.problem import Problem
from symbayes.model.statements import Statement
from symbayes.solving.plates.arrays import Arrays
from symbayes.solving.plates.group import OneGroup, elements_of, keys_of
from symbayes.solving.plates.results import lifted_steps
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import ONE, Add, Call, Name, Node, Reduction, add, element, relation
from symbayes.syntax.walk import mentions, names, outermost, substitute, without_aliases

_ADVICE = "Add by EM."


def marginalised(
    problem: Problem, unknowns: Sequence[str], arrays: Arrays, meanings: dict[Node, Node]
) -> tuple[list[PlateLaw], list[Step]]:
    """The laws, with a term of the log-likelihood for those of the hidden variable. Raises NoAnswer.

    `arrays` gets a stage for each statistic of a group, and `meanings` its formula.
    """
    model = problem.plates
    assert model is not None
    name, *others = sorted(model.hidden)
    hidden, children = model.law_of(name), [law for law in model.laws if name in law.arguments]
    if (
        others
        or hidden is None
        or name in model.labels
        or not children
        or any(law.vector for law in (hidden, *children))
    ):
        raise unsolved("With several indices, symbayes integrates out one hidden effect, and no label. {}", _ADVICE)
    group, support = OneGroup(problem, hidden.spans), support_of(hidden)
    typical = [
        at for at in (ONE / 2, ONE) if all(is_plainly(substitute(each, {hidden.variable: at})) for each in support)
    ]
    for law in (hidden, *children):
        own, *more = elements_of(law, name)
        if more:
            raise unsolved("{} and {} are in one law, so the groups are not independent.", own, more[0])
        group.add_law(law, keys_of(own))
        built = build_law(law.written, (law.variable,))
        for need in (*built.support, *built.wholeness, *built.ranges * (law is not hidden)):
            # What holds for every value of the effect, as r[k]*t[i] >= 0 must, holds for one of them.
            at_one = substitute(need, dict.fromkeys([own] * bool(typical), *typical[:1]))
            if not mentions(at_one, [name, *unknowns]) and mentions(at_one, model.axes):
                arrays.require([at_one], law.spans, "", f"the model needs {plain(need)}")
    group.add_facts([name])
    data = tuple(Name(names(each.nodes[0])[0]) for each in group.statements[1:] if each.kind == "law")
    ordinary = group.solved(Statement("find", 0, (Call("Evidence", data),), typed="result"))
    result, inner = ordinary.solution.results[0], ordinary.problem.model
    free = [own for own, (each, _) in group.inputs.items() if names(each)[0] in unknowns]
    if inner is None or result.status != Status.DETERMINED or result.formula is None:
        raise unsolved("The integral over {} has no closed form. {}", hidden.variable, _ADVICE)
    facts = Facts.of(inner.facts(), ordinary.problem.scope.samples.values())
    whole = from_sympy(log_density(without_aliases(result.formula), facts))
    # A term with no unknown moves no maximum, and its statistics would not be computed.
    term = add(each for each in (whole.terms if isinstance(whole, Add) else [whole]) if mentions(each, free))
    needs = [
        each for each in (*inner.givens(), *result.conditions) if not mentions(each, ordinary.problem.scope.samples)
    ]
    sums = list(dict.fromkeys(outermost(term, (Reduction,))))
    if any(mentions(each, free) for each in sums) or len(needs) < len(result.conditions):
        raise unsolved("An unknown does not come out of the sums of a group. {}", _ADVICE)
    statistics: dict[Node, Node] = {}
    for part in (*sums, *(span.high for span in group.spans.values())):
        if mentions(meaning := group.lifted(part), names(*group.letters)):
            statistics[part] = element(arrays.fill(arrays.fresh("S"), meaning, group.axes), *group.letters)
            meanings[statistics[part]] = meaning
    sizes = [relation(span.high, ">=" if rows.labels else ">", 0) for rows, span in group.spans.items()]
    term, *given = (group.lifted(substitute(each, statistics)) for each in (term, *needs, *sizes))
    law = PlateLaw(Statement("law", 0, (Name("_marginal"), Call(LOG_TERM, (term,))), tuple(given)), hidden.spans)
    reason = say("Integrate {} out of each group. The groups are then independent.", hidden.variable)
    step = Step(reason, steps=tuple(lifted_steps(group, ordinary.solution.steps)))
    return [law, *(each for each in model.laws if each is not hidden and each not in children)], [step]
