"""Claims that a variable has a named law."""

from __future__ import annotations

from dataclasses import replace

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import on_support
from symbayes.syntax.evaluation import Environment, Unevaluable
from symbayes.syntax.tree import Call, Group, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import names
from symbayes.verify.findings import Breach
from symbayes.verify.measure import Divergent, ReferenceMeasure
from symbayes.verify.obligation import Obligation
from symbayes.verify.relations import equal_up_to_a_constant, related

_VARIABLE = Name("the variable")


def has_law(subject: Node, family: Node, obligation: Obligation, env: Environment) -> Breach | None:
    """A parameter's law is its posterior, and is compared by density. Any other is compared by its first moments."""
    if not isinstance(family, Call) or family.name not in (*FAMILIES, "Categorical", "Multinomial", "Dirichlet"):
        raise Unevaluable("a law that is not a named family")
    given = subject.given if isinstance(subject, Operator) else ()
    if isinstance(subject, Operator):
        subject = subject.args[0] if len(subject.args) == 1 else Group("()", subject.args)
    variables = subject.items if isinstance(subject, Group) else (subject,)
    problem, model = obligation.semantics.problem, obligation.semantics.problem.model
    if any((law.variables, law.written) == (variables, family) for law in problem.laws):
        return None
    if model and model.priors and not any(isinstance(each, Rel) for each in given):
        priored = {name for law in model.priors for name in names(*law.variables)}
        is_new = all(name.endswith("_new") for name in names(subject))
        if is_new or {*names(subject)} <= priored:
            density = on_support(build_law(family, variables))
            if {*names(subject)} == priored:
                kernels = Rel((model.likelihood * model.prior, density), ("∝",))
                return equal_up_to_a_constant(
                    kernels, Obligation(obligation.semantics, obligation.conditions, variables), env
                )
            return related(equal(Operator("pdf", variables, (Name("data"),)), density), obligation, env)
    if not isinstance(measure := env.measure, ReferenceMeasure) or variables[1:]:
        raise Unevaluable("this law")
    held = (*given, *map(Name, problem.symbols.random_in(family)))
    both = env.given({}, replace(measure, laws=[*measure.laws, build_law(family, (_VARIABLE,))], known={}))
    for power in (1, 2, 3):
        centred = (each - Operator("E", (each,), held) if power > 1 else each for each in (subject, _VARIABLE))
        try:
            if breach := related(equal(*(Operator("E", (each**power,), held) for each in centred)), obligation, both):
                return replace(breach, remark=f"for the moment of order {power}")
        except (Divergent, Unevaluable) as error:
            if power == 1:
                raise Unevaluable(str(error)) from None
    return None
