"""Gradients and Hessians, by differentials: df = ∇fᵀ dx, and d∇f = H dx."""

from collections.abc import Sequence

from symbayes.algebra.matrices import MatrixAlgebra, NotLinear
from symbayes.algebra.matrices.differentials import Differentials, differential
from symbayes.derivation.builder import chain, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.matrices.context import Context
from symbayes.matrices.likelihood import log_likelihood
from symbayes.model.problem import Find
from symbayes.syntax.matrices import inverse, transpose, zeros
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Alias, Call, Indexed, Name, Node, Pow, call, equal, relation
from symbayes.syntax.walk import has_operator, literal, mentions, names, rewrite, substitute, walk

DERIVATIVES = ("Gradient", "Hessian", "Score")

_A, _B, _V, _U = map(Name, "ABvu")
_d = differential
_RULES: dict[str, Prose] = {
    "linearity": say("The differential is linear, and that of a constant is zero."),
    "definition": say("Put in the definition."),
    "product": say("By the product rule, {}.", equal(_d(_U * _V), _d(_U) * _V + _U * _d(_V))),
    "quotient": say("By the quotient rule."),
    "square": say("For a squared norm, {}.", equal(_d(call("norm", _V) ** 2), 2 * transpose(_V) * _d(_V))),
    "norm": say("For a norm, {}.", equal(_d(call("norm", _V)), transpose(_V) * _d(_V) / call("norm", _V))),
    "chain": say("By the chain rule."),
    "inverse": say("For an inverse, {}.", equal(_d(inverse(_A)), -(inverse(_A) * _d(_A) * inverse(_A)))),
    "log determinant": say(
        "By Jacobi's formula, {}.", equal(_d(call("log", call("det", _A))), call("tr", inverse(_A) * _d(_A)))
    ),
    "determinant": say(
        "By Jacobi's formula, {}.", equal(_d(call("det", _A)), call("det", _A) * call("tr", inverse(_A) * _d(_A)))
    ),
    "softmax": say("The Jacobian of the softmax {} is {}.", _U, call("diag", _U) - _U * transpose(_U)),
    "log-sum-exp": say("The gradient of the logarithm of a sum of exponentials is the softmax."),
    "log softmax": say(
        "An entry of {} is that of {}, less a term whose gradient is the softmax.", call("log", call("softmax", _V)), _V
    ),
    "log sigmoid": say(
        "With {}, the slope is {}. So {} has the slope {}, and {} has the slope {}.",
        equal(_U, call("sigmoid", _V)),
        _U * (1 - _U),
        call("log", _U),
        1 - _U,
        call("log", 1 - _U),
        -_U,
    ),
    "entrywise": say("A function of each entry has a diagonal Jacobian."),
}


def jacobian(
    algebra: MatrixAlgebra, formula: Node, variable: Node, label: Node | None = None
) -> tuple[Node, list[Step]]:
    """J, where the formula's differential is J dx, or tr(J dX) for a scalar. `label` is shown for the formula."""
    shapes, steps = algebra.shapes, []
    change = last = differential(label or formula)
    for rule, last in Differentials((variable,), shapes).stages(formula):
        steps.append(Step(_RULES[rule], equal(change, last), about=(variable,)))
    last = last if steps else differential(formula)
    for expands in (False, True):
        try:
            return algebra.linear(last, differential(variable), expands)[1], steps
        except NotLinear:
            continue
    raise unsolved("symbayes could not bring {} to the end of every term of {}.", differential(variable), last)


def gradient(
    algebra: MatrixAlgebra, formula: Node, variable: Node, label: Node | None = None
) -> tuple[Node, list[Step]]:
    """It has the shape of the variable. A matrix's entries are taken as free."""
    shown, shape = label or formula, algebra.shapes.of(variable)
    slope, steps = jacobian(algebra, formula, variable, label)
    found = algebra.tidy(slope if shape.is_scalar else _transposed(algebra, slope))
    product = (found if shape.is_scalar else transpose(found)) * differential(variable)
    how = "A trace may be rotated and transposed" if shape.is_matrix else "A scalar is its own transpose"
    reason = say(f"{how}, so {{}} can be brought to the end.", differential(variable))
    if not shape.is_scalar:
        steps.append(
            Step(
                reason,
                equal(differential(shown), call("tr", product) if shape.is_matrix else product),
                about=(variable,),
            )
        )
    reason = say("Read off the {}.", "derivative" if shape.is_scalar else "gradient")
    return found, [*steps, Step(reason, equal(call("Gradient", shown, variable), found))]


def folded(steps: Sequence[Step], variable: Node) -> Step:
    """The steps of a gradient as one, with the rest under it."""
    reason = say("Take the differential in {}, and read off the gradient.", variable)
    return Step(reason, steps[-1].claim, steps=tuple(steps[:-1]))


def _transposed(algebra: MatrixAlgebra, matrix: Node) -> Node:
    form = algebra.form(expands=False)
    return form.tree(form.transposed(form.of(matrix), whole=False))


def hessian(algebra: MatrixAlgebra, slope: Node, variable: Node, label: Node) -> tuple[Node, list[Step]]:
    """From the gradient `slope` of what `label` stands for."""
    shown = Alias(call("Gradient", label, variable), slope)
    found, steps = jacobian(algebra, slope, variable, shown)
    found = algebra.tidy(found)
    reason = say("The Hessian is what multiplies {} in the gradient's differential.", differential(variable))
    return found, [*steps, Step(reason, equal(call("Hessian", label, variable), found))]


def has_derivative(formula: Node) -> bool:
    return any(isinstance(part, Call) and part.name in DERIVATIVES for part in walk(formula))


def with_derivatives(context: Context, formula: Node) -> tuple[Node, list[Step], tuple[Node, ...]]:
    """The formula with each gradient, Hessian and score worked out; the steps; and what they need."""
    steps: list[Step] = []
    needs: list[Node] = []

    def worked(part: Node) -> Node:
        if not (isinstance(part, Call) and part.name in DERIVATIVES):
            return part
        found, own, kinks = _derivative(context, part)
        steps.extend(step for step in own if step not in steps)
        needs.extend(kinks)
        return found

    return rewrite(formula, worked), steps, tuple(dict.fromkeys(needs))


def _derivative(context: Context, asked: Call) -> tuple[Node, list[Step], tuple[Node, ...]]:
    variable = asked.args[-1]
    own = _plain_variable(variable)
    label, steps = _function(context, asked, own)
    algebra = context.varying(names(own)).algebra
    found, more = gradient(algebra, label.meaning, own, label)
    if isinstance(variable, Pow):
        rate = variable.exponent * own ** (variable.exponent - 1)
        found = algebra.tidy(found / rate)
        found = algebra.tidy(jacobian(algebra, found, own)[0] / rate) if asked.name == "Hessian" else found
        more.append(Step(say("By the chain rule, a derivative in {} is that in {} over {}.", variable, own, rate)))
    elif asked.name == "Hessian":
        found, second = hessian(algebra, found, own, label)
        more = [folded(more, own), *second]
    needs = _smoothness(algebra, label.meaning, own)
    if not isinstance(variable, Alias):
        return found, [*steps, *more], needs
    found, *meant = (substitute(each, {own: variable}) for each in (found, *needs))
    return found, [Step(say("Take {} as the variable.", own)), *map(Step.unaudited, (*steps, *more))], tuple(meant)


def _function(context: Context, asked: Call, own: Node) -> tuple[Alias, list[Step]]:
    """What is differentiated, under its label."""
    *typed, variable = asked.args
    if not typed:
        if isinstance(variable, Alias):
            raise unsolved("{} is defined by an equation, so it is no unknown of the likelihood.", own)
        objective = log_likelihood(context, (own,))
        return objective.label, [*objective.steps]
    formula = substitute(typed[0], {variable: own}) if isinstance(variable, Alias) else typed[0]
    if has_operator(formula):
        raise unsolved("symbayes does not differentiate {}, which has a mean or a probability in it.", formula)
    if isinstance(variable, Alias) and not mentions(formula, names(own)):
        raise unsolved("{} is not written in {}.", formula, variable)
    if isinstance(formula, Alias):
        return formula, []
    label = Alias(Call(context.letter("f", "g", "h").id, (own,)), formula)
    return label, [Step(say("Write {}.", equal(label, formula)))]


def _plain_variable(variable: Node) -> Node:
    match variable:
        case Name() | Indexed():
            return variable
        case Alias(Name() as own, _):
            return own
        case Pow(Name() as own, exponent) if literal(exponent):
            return own
    raise unsolved("A derivative is taken in a name, and not in {}.", variable)


def _smoothness(algebra: MatrixAlgebra, formula: Node, variable: Node) -> tuple[Node, ...]:
    """That no length or absolute value is at its kink."""
    squared = {part.base for part in walk(formula) if isinstance(part, Pow) and (literal(part.exponent) or 0) >= 2}
    found = []
    for part in walk(formula):
        if (
            isinstance(part, Call)
            and part.name in ("norm", "abs")
            and part not in squared
            and mentions(part, names(variable))
        ):
            if part.name == "norm" or algebra.shapes.of(part).is_scalar:
                found.append(relation(part, ">", 0))
            else:
                found.append(relation(part, ">", zeros(algebra.shapes.of(part))))
    return tuple(found)


def simplified(context: Context, goal: Find) -> Solution:
    """A formula in constants and derivatives, at its simplest."""
    if has_operator(goal.asked) or any(
        isinstance(part, Call) and part.name[0].isupper() and part.name not in DERIVATIVES for part in walk(goal.asked)
    ):
        raise unsolved("symbayes has no method for {} with vectors or matrices.", goal.asked)
    algebra = context.algebra
    worked, steps, needs = with_derivatives(context, goal.asked)
    found = algebra.tidy(worked)
    if found != worked or not steps:
        steps.append(Step(say("Simplify."), chain(worked if steps else goal.asked, found)))
    conditions = (*needs, *algebra.inverses_needed(goal.asked, found))
    result = Result(goal.name, Status.DETERMINED, goal.asked, found, conditions)
    return Solution(say("{}", goal.asked), (result,), under(conditions, steps))
