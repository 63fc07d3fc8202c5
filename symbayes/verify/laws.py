"""Claims that a variable has a named law."""

from __future__ import annotations

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import on_support
from symbayes.syntax.evaluation import Environment, Unevaluable, close, value
from symbayes.syntax.tree import Call, Group, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import names
from symbayes.verify.findings import Breach
from symbayes.verify.generative import Laws
from symbayes.verify.relations import equal_up_to_a_constant, related
from symbayes.verify.trial import Trial

_VARIABLE = Name("the variable")


def has_law(subject: Node, family: Node, trial: Trial, env: Environment) -> Breach | None:
    """A parameter's law is its posterior, and is compared by density. Any other is compared by its first moments."""
    if not isinstance(family, Call) or family.name not in (*FAMILIES, "Multinomial", "Dirichlet"):
        raise Unevaluable("a law that is not a named family")
    if isinstance(subject, Operator):
        subject = subject.args[0] if len(subject.args) == 1 else Group("()", subject.args)
    variables = subject.items if isinstance(subject, Group) else (subject,)
    problem, model = trial.worlds.problem, trial.worlds.problem.model
    if any((law.variables, law.written) == (variables, family) for law in problem.laws):
        return None
    if model and model.priors:
        priored = {name for law in model.priors for name in names(*law.variables)}
        is_new = all(name.endswith("_new") for name in names(subject))
        if is_new or {*names(subject)} <= priored:
            density = on_support(build_law(family, variables))
            if {*names(subject)} == priored:
                kernels = Rel((model.likelihood * model.prior, density), ("∝",))
                return equal_up_to_a_constant(kernels, Trial(trial.worlds, trial.conditions, variables), env)
            return related(equal(Operator("pdf", variables, (Name("data"),)), density), trial, env)
    named = Laws([build_law(family, (_VARIABLE,))])
    for power in (1, 2, 3):
        actual = value(Operator("E", (subject**power,)), env)
        claimed = value(Operator("E", (_VARIABLE**power,)), env.given({}, named))
        if not close(actual, claimed, max(env.measure.tolerance, named.tolerance)):
            return Breach(env, actual, claimed, f"for the moment of order {power}")
    return None
