"""Answers that are a distribution: a family with its arguments, a density, or a density up to a constant."""

from typing import TypeGuard

from symbayes.errors import SymbayesError
from symbayes.grading.answers import supports
from symbayes.grading.answers.families import with_family_feedback
from symbayes.grading.answers.formulas import compared, formula_verdict, up_to_constant
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.mistakes import FEEDBACK
from symbayes.grading.verdict import Verdict
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.claimed import readings_of
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.tree import ONE, ZERO, Call, Div, Group, Keyword, Mul, Name, Node, Rel
from symbayes.syntax.walk import mentions, names, substitute, without_aliases, without_hats

LAWS = ("Posterior", "Prior", "Predictive", "Jeffreys")


def verdict(key: Key, answer: Node, proportional: bool) -> Verdict:
    match answer:
        case Div(Mul((Call("gamma", (a,)), Call("gamma", (b,)))), Call("gamma", (both,))) if both == a + b:
            answer = Call("Beta", (a, b))  # B(a, b) by itself is meant as the law
    if not is_family(answer):
        return _density_verdict(key, answer, proportional)
    try:
        readings = readings_of(answer, variables_of(key), key.problem.laws)
    except SymbayesError as error:
        return Verdict("unreadable", f"It could not be read: {error}")
    first, *others = (_density_verdict(key, law.density, False) for law in readings if law.density)
    if first.status == "incorrect" and any(other.status != "incorrect" for other in others):
        return Verdict("undecided", f"It depends on which convention is meant for the arguments of {answer.name}.")
    return with_family_feedback(first, key, readings[0], lambda: _true_law(key))


def _true_law(key: Key) -> Law | None:
    match key.result.statement:
        case Rel((_, Call() as law), ("~",)) if is_family(law):
            return build_law(law.map(without_aliases), variables_of(key))
    return None


def is_family(answer: Node) -> TypeGuard[Call]:
    return isinstance(answer, Call) and answer.name in (*FAMILIES, "Categorical", "Dirichlet")


def _density_verdict(key: Key, answer: Node, proportional: bool) -> Verdict:
    truth = key.result.formula
    assert truth is not None
    variables, support = names(*variables_of(key)), _support(key)
    if mentions(truth, variables) and not mentions(answer, variables) and names(answer):
        return Verdict("undecided", f"It could not be read as a family, or as a function of {', '.join(variables)}.")
    if proportional or key.question == "Jeffreys":
        return up_to_constant(key, answer, truth, variables, support)
    exact = formula_verdict(key, answer, truth, support)
    if exact.status == "incorrect" and up_to_constant(key, answer, truth, variables, support).status == "correct":
        return exact.but(mistake="not-normalised", feedback=FEEDBACK["not-normalised"])
    return exact


def variables_of(key: Key) -> tuple[Node, ...]:
    match key.result.statement:
        case Rel((variable, _), ("~",)):
            return variable.items if isinstance(variable, Group) else (variable,)
    asked = tuple(key.subject.children())
    return (Name(f"{names(*asked)[0]}_new"),) if key.question == "Predictive" else asked


def _support(key: Key) -> tuple[Node, ...]:
    """Where the true density is not zero. A new observation obeys all that holds of the old ones."""
    found = list(supports.inside(key))
    if key.question == "Predictive" and key.problem.model:
        (new,), sample = variables_of(key), names(key.subject)
        for law in key.problem.model.observations:
            if names(law.variable)[:1] == sample[:1]:
                facts = (*law.support, *law.wholeness)
                found += [substitute(fact, {law.variable: new}) for fact in facts if not mentions(fact, key.unknowns)]
    return tuple(found)


def asymptotic_verdict(key: Key, answer: Node) -> Verdict:
    """The variance at size n, N(θ, that variance), or N(0, n times it) as the law of √n(θ̂ − θ)."""
    truth, spans = key.result.formula, list(key.problem.scope.samples.values())
    assert truth is not None
    scaled = truth * spans[0].high if spans else truth
    if not is_family(answer):
        found = formula_verdict(key, answer, truth)
        if found.status == "incorrect" and compared(key, answer, scaled)[0].outcome == "same":
            return Verdict("undecided", "It depends on whether the variance is meant before or after scaling by √n.")
        return found
    if answer.name != "Normal" or len(answer.args) != 2:
        return Verdict("incorrect", "Check the family of the limiting law.", proved=True)
    mean, spread = answer.args
    if isinstance(spread, Keyword):
        spread = {"sd": spread.value**2, "precision": 1 / spread.value}.get(spread.name, spread.value)
    elif compared(key, spread**2, scaled if mean == ZERO else truth)[0].outcome == "same" and spread != ONE:
        return Verdict("undecided", "It depends on which convention is meant for the arguments of Normal.")
    if mean == ZERO:
        found = formula_verdict(key, spread, scaled)
        is_centred = found.status == "incorrect" and compared(key, spread, truth)[0].outcome == "same"
        return Verdict("undecided", "It depends on how the estimator is centred and scaled.") if is_centred else found
    centre = formula_verdict(key, mean, without_hats(next(key.subject.children())))
    return formula_verdict(key, spread, truth) if centre.status == "correct" else centre
