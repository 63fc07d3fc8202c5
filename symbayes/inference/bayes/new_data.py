"""One more observation: `x[i]` becomes `x_new`, and a covariate `t[i]` becomes `t_new`."""

from collections.abc import Iterable
from dataclasses import replace

from symbayes.inference.study import Study
from symbayes.inference.working import unsolved
from symbayes.model.families.law import Law
from symbayes.syntax.tree import Indexed, Name, Node
from symbayes.syntax.walk import mentions, names, rewrite


def next_observation(study: Study, law: Law) -> tuple[Law, tuple[Node, ...]]:
    """Its law, and what the problem says of its covariates."""
    if len(law.variables) > 1 or law.density is None:
        raise unsolved("One more observation is worked out for a single variable with a density.")

    def element(part: Node) -> Node:
        moves = part == law.variable or (law.span and isinstance(part, Indexed) and part.index == Name(law.span.index))
        return Name(f"{names(part)[0]}_new") if moves else part

    def renamed(nodes: Iterable[Node]) -> tuple[Node, ...]:
        return tuple(rewrite(each, element) for each in nodes)

    (density,) = renamed([law.density])
    if law.span and mentions(density, (law.span.index,)):
        raise unsolved("The law of {} depends on its index, so that of one more is not given.", law.variable)
    new = replace(law, variables=renamed(law.variables), density=density, support=renamed(law.support), span=None)
    known = (each for each in (*study.model.givens(), *law.ranges) if not mentions(each, study.model.observed))
    return new, tuple(each for each in renamed(known) if each not in study.model.facts())
