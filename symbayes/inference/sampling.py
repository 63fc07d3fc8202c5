"""What must hold of the data's laws before a mean is taken over them."""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.signs import Facts, follows
from symbayes.derivation.builder import Builder, unsolved
from symbayes.derivation.context import Context
from symbayes.distributions.reduction import Reduced, in_single_variables
from symbayes.distributions.space import Space, space_of
from symbayes.model.families.law import Law
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Node, Rel
from symbayes.syntax.walk import mentions


def require_laws(work: Builder, laws: Sequence[Law] | None = None) -> None:
    """Averaging over data needs their laws: by default, those of all the observations. It notes them as averaged."""
    context, model = work.context, work.context.model
    if model.likelihoods and laws is None:
        raise unsolved("A likelihood that is typed directly does not say how the data vary. State their law with ~.")
    for law in model.observations if laws is None else laws:
        work.averaged.update(law.names)
        for need in law.ranges:
            if mentions(need, model.observed) and not mentions(need, law.names) and not is_sure(need, context):
                raise unsolved("The law of {} needs {}, which may fail.", law.subject, need)


def sampling_space(work: Builder) -> Space:
    """The data's laws, at a true value inside the range."""
    return replace(space_of(work.context, with_priors=False), facts=work.context.interior_facts.plus(work.needs))


def one_variable(work: Builder, statistic: Expr) -> tuple[Reduced, Law]:
    """The statistic as a formula in a single variable, with that variable's law. Raises Unworkable."""
    done = in_single_variables(work, statistic, sampling_space(work))
    law, *others = done.space.laws_in(done.expr)
    if others or law.variables[1:] or done.space.parents(law):
        raise Unworkable("it is no formula in one variable with a known law")
    return done, law


def is_sure(fact: Node, context: Context) -> bool:
    """Whether the laws alone give a fact about the data probability 1. The total of a vector of counts is fixed."""
    model = context.model
    laws = [law for law in model.observations if mentions(fact, law.names)]
    if len(laws) == 1 and laws[0].written.name == "Multinomial":
        gap = to_sympy(fact.terms[0] - fact.terms[1]) if isinstance(fact, Rel) else sympy.S.Zero
        counts = list(map(to_sympy, laws[0].variables))
        if len({gap.diff(count) for count in counts}) == 1 and gap.diff(counts[0]).is_number and gap != 0:
            return True
    of_constants = (each for each in model.facts() if not mentions(each, model.observed))
    whole = (fact for law in laws for fact in law.wholeness)
    facts = Facts.of((*of_constants, *model.supports, *whole), context.problem.scope.samples.values())
    return follows(fact if any(law.discrete for law in laws) else closed(fact), facts)
