"""Claims that a formula has a law, or that some are independent."""

from __future__ import annotations

from symbayes.errors import SymbayesError
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.families.claimed import in_letter, readings_of
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import on_support
from symbayes.syntax.evaluation import Environment, Unevaluable
from symbayes.syntax.tree import Call, Group, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import items_in, names, walk
from symbayes.verify.findings import Breach
from symbayes.verify.obligation import Obligation
from symbayes.verify.relations import equal_up_to_a_constant, related
from symbayes.verify.statistics import holds_on_average, read

VARIABLE = Name("the variable")


def has_law(subject: Node, family: Node, obligation: Obligation, env: Environment) -> Breach | None:
    """A parameter's law is its posterior, and is compared by density, unless it is `Law(...)` that is asked for."""
    if not isinstance(family, Call) or family.name not in SPELLINGS.values():
        raise Unevaluable("a law that is not a named family")
    problem, model = obligation.semantics.problem, obligation.semantics.problem.model
    given, is_asked = (subject.given, subject.name == "Law") if isinstance(subject, Operator) else ((), False)
    if isinstance(subject, Operator):
        subject = Group("()", subject.args) if subject.args[1:] else subject.args[0]
    variables = items_in(subject)
    if not is_asked and any((law.variables, law.written) == (variables, family) for law in problem.laws):
        return None
    if model and model.priors and not (is_asked or any(isinstance(each, Rel) for each in given)):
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
    if variables[1:]:
        raise Unevaluable("a joint law")
    if not is_asked:
        given += tuple(map(Name, problem.symbols.random_in(family)))
    return _by_its_density(Operator("pdf", (subject,), given), family, obligation, env)


def _by_its_density(operator: Operator, family: Call, obligation: Obligation, env: Environment) -> Breach | None:
    semantics, problem = obligation.semantics, obligation.semantics.problem
    operator, family = operator.map(problem.defined), family.map(problem.defined)
    try:
        if VARIABLE not in walk(family):
            family = in_letter(family, VARIABLE, {*semantics.in_laws, *names(operator, *problem.facts)})
        law, *_ = readings_of(family, (VARIABLE,), problem.laws)
    except SymbayesError as error:
        raise Unevaluable(str(error)) from None
    reading = read(operator, on_support(law), {VARIABLE.id: operator.args[0]}, [law.discrete], semantics)
    if reading is None:
        raise Unevaluable("a law whose arguments are random, and not given")
    return holds_on_average(reading, obligation, env)


def independent(claim: Operator, obligation: Obligation, env: Environment) -> Breach | None:
    from symbayes.verify.draws import are_independent  # late, so that a finite problem never loads NumPy

    return are_independent(claim, env)
