"""Unknowns with no closed form: their equations go to the reader, and their objective to a numeric search."""

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.derivatives import NotSmooth
from symbayes.algebra.logarithms import size
from symbayes.algebra.textbook import tidy
from symbayes.derivation.result import Search
from symbayes.derivation.step import Step
from symbayes.estimation.concavity import is_concave
from symbayes.estimation.opening import show_form
from symbayes.estimation.slope import summed_derivative
from symbayes.estimation.stage import Stage
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ArgMax, Derivative, Group, Node, equal

_WORTH_MERGING = 40


def left_to_search(stage: Stage, estimates: dict[Expr, Expr]) -> tuple[Search, dict[Expr, Node], list[Step]]:
    """The search, the equation that defines each unknown that is left, and the steps to them."""
    setting, whole = stage.setting, Stage.first(stage.source)
    left = tuple(setting.nodes[each] for each in stage.unknowns)
    objective = show_form({core: value for core, value in stage.form.items() if core != 1}, setting)
    domain = stage.domain()
    eliminated = tuple((setting.nodes[each.unknown], setting.show(estimates[each.unknown])) for each in stage.solved)
    concave = is_concave(stage) or (bool(stage.solved) and is_concave(whole))
    steps, equations = [], {}
    try:
        for unknown in stage.unknowns:
            slope, of = _slope(stage, whole, unknown)
            node = setting.nodes[unknown]
            reason = say("Differentiate in {}.", node) if len(setting.unknowns) > 1 else say("Differentiate.")
            steps.append(Step(reason, equal(Derivative(of.label, node), setting.show(slope))))
            equations[unknown] = equal(setting.with_hats(slope.primitive()[1] if slope.is_Add else slope), 0)
    except NotSmooth:
        hats = tuple(map(setting.hat, stage.unknowns))
        best = equal(Group("()", hats) if len(hats) > 1 else hats[0], ArgMax(objective, left, domain))
        steps, equations = [], dict.fromkeys(stage.unknowns, best)
    found = "Setting this to zero gives no closed form." if steps else "No closed form was found."
    if concave:
        search = "The objective is concave, so any local maximum is the global one; with data it is found numerically."
    else:
        search = "There may be several local maxima, or none; with data, a numeric search looks for the highest."
    steps.append(Step(say(f"{found} {search}")))
    return Search(objective, left, domain, eliminated, concave), dict[Expr, Node](equations), steps


def _slope(stage: Stage, whole: Stage, unknown: Expr) -> tuple[Expr, Stage]:
    """The profile's derivative or, if far shorter, the partial one: they agree at the other unknowns' best values."""
    if unknown in stage.ranges or any(fact.op in ("integer", "=") for fact in stage.constraints):
        raise NotSmooth
    found = []
    for each in (stage, whole) if stage.solved and stage.single_hill else (stage,):
        slope = summed_derivative(each.terms_in(unknown), unknown, each.inside)[1]
        rational = sympy.Add(*(term for term in sympy.Add.make_args(slope) if not term.has(sympy.Function)))
        neat = tidy(rational, each.givens) if size(rational) < _WORTH_MERGING else rational
        found.append((slope - rational + neat if 2 * size(neat) < size(rational) else slope, each))
    return min(found, key=lambda pair: size(pair[0]) * (1 if pair[1] is stage else 2))
