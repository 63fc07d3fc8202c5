"""What the solution for one group says of the whole model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result
from symbayes.derivation.stages import Ordinary
from symbayes.derivation.step import Step
from symbayes.solving.plates.group import OneGroup, size_of
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ZERO, Alias, Indexed, IndexRange, Name, Node, Reduction, Rel, equal, relation
from symbayes.syntax.walk import substitute, walk


def opening(group: OneGroup, members: Sequence[Node], shared: Sequence[Node] = ()) -> Iterator[Step]:
    """Why one group may be taken alone, and what its size is called."""
    held = say(", for any {}", listed(shared)) if shared else ()
    if group.letters:
        reason = "The likelihood has a factor for each {}, and only that one has {}. So take each alone{}."
        yield Step(say(reason, listed(group.letters), listed(members), held))
    elif group.meanings:
        yield Step(
            say("That leaves {}. Keep the factors that involve it, with the estimates so far put in.", listed(members))
        )
    for rows in group.spans:
        if isinstance(size := size_of(rows, group.letters, group.taken), Alias):
            chosen = listed(equal(label, Name(letter)) for label, letter in rows.labels)
            yield Step(say("It has the observations with {}. Count them.", chosen), equal(size, size.meaning))


def lifted_steps(group: OneGroup, steps: Sequence[Step]) -> Iterator[Step]:
    """After the definition of each group mean that they use."""
    lifted = [step.map(group.lifted) for step in steps]
    parts = (part for step in lifted for each in step.flattened() if each.claim for part in walk(each.claim))
    means = (part for part in parts if isinstance(part, Alias) and getattr(part.shown, "base", "").endswith("bar"))
    for mean in {each.shown: each for each in means}.values():
        yield Step(say("Write the mean of a group as:"), equal(mean, mean.meaning))
    yield from lifted


def lifted_formula(group: OneGroup, formula: Node) -> Node:
    """Raises NoAnswer for a formula that numbers the observations of a group, as the model does not."""
    sizes = {span.high for span in group.spans.values()}
    for part in walk(formula):
        if isinstance(part, Indexed) and (part.ranked or not isinstance(part.index, Name) or part.index in sizes):
            raise unsolved("The answer for one group has {}, which symbayes cannot write for every group.", part)
    return group.lifted(formula)


def lifted_result(group: OneGroup, result: Result) -> Result:
    return replace(mapped(result, partial(lifted_formula, group)), reason=group.spoken(result.reason))


@contextmanager
def spoken_as(meanings: Mapping[Node, Node]) -> Iterator[None]:
    """Puts the user's own terms into the reason why there is no answer."""
    try:
        yield
    except NoAnswer as failure:
        reason = (substitute(part, meanings) if isinstance(part, Node) else part for part in failure.reason)
        raise NoAnswer(failure.status, tuple(reason)) from None


def mapped(result: Result, change: Callable[[Node], Node]) -> Result:
    """With `change` applied to each of its formulas."""
    law = result.law and replace(result.law.map(change), variables=tuple(map(change, result.law.variables)))
    return replace(
        result,
        formula=result.formula and change(result.formula),
        statement=result.statement and change(result.statement),
        bounds=result.bounds and (change(result.bounds[0]), change(result.bounds[1])),
        conditions=tuple(map(change, result.conditions)),
        law=law,
    )


def lifted_conditions(group: OneGroup, ordinary: Ordinary, if_empty: Ordinary | None) -> list[Node]:
    """With the need for an observation in each group, unless the formulas hold with none."""
    sizes = [size_of(rows, group.letters, group.taken) for rows in group.spans if rows.labels]
    needed = [] if if_empty and _hold_when_empty(group, ordinary, if_empty) else sizes
    stated = (each for result in ordinary.solution.results for each in result.conditions)
    own = (each for each in stated if not _holds_termwise(each, ordinary))
    return [*(relation(size, ">", 0) for size in needed), *dict.fromkeys(lifted_formula(group, each) for each in own)]


def _holds_termwise(condition: Node, ordinary: Ordinary) -> bool:
    """Whether it compares two sums whose terms compare so, as Σ r ≥ Σ r x does for x ≤ 1."""
    model = ordinary.problem.model
    match condition:
        case Rel((Reduction("sum", high, span), Reduction("sum", low, other)), (">=",)) if model and span == other:
            facts = Facts.of(model.facts(with_prior=False), [span] if isinstance(span, IndexRange) else [])
            return sign(to_sympy(high - low), facts).nonnegative
    return False


def of_no_rows(group: OneGroup, formula: Node) -> Node:
    """For an empty group, a formula whose statistics are all sums."""
    if isinstance(formula, Reduction) or any(formula == span.high for span in group.spans.values()):
        return ZERO
    return formula.map(partial(of_no_rows, group))


def _hold_when_empty(group: OneGroup, ordinary: Ordinary, if_empty: Ordinary) -> bool:
    sizes = {to_sympy(span.high): sympy.S.Zero for span in group.spans.values()}
    for result, alone in zip(ordinary.solution.results, if_empty.solution.results, strict=True):
        if result.formula is None or alone.formula is None:
            return False
        expr = to_sympy(result.formula)
        if any(each.op != "sum" or statistics_in(each.body) for each in statistics_in(expr)):
            return False
        empty = outside_sums(expr, dict.fromkeys(statistics_in(expr), sympy.S.Zero)).xreplace(sizes)
        if empty.has(sympy.nan, sympy.zoo) or not is_zero(empty - to_sympy(alone.formula)):
            return False
    return True
