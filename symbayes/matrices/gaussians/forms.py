"""The laws of quadratic forms in normal vectors, and of t and F."""

from functools import partial

from symbayes.algebra.factoring import factored
from symbayes.algebra.matrices.polynomial import scalar
from symbayes.derivation.builder import unsolved
from symbayes.distributions.quadratic_forms import NormalForms
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.given import Given, unseen
from symbayes.matrices.gaussians.laws import Worked
from symbayes.matrices.gaussians.network import bearing_on, require_normal
from symbayes.matrices.gaussians.working import Working
from symbayes.matrices.gradients import gradient
from symbayes.matrices.moments import Moments
from symbayes.syntax.matrices import inverse, transpose, zeros
from symbayes.syntax.tree import ONE, Alias, Call, Mul, Name, Node, Operator, add, multiply
from symbayes.syntax.walk import is_hat, mentions, substitute, walk, without_aliases


def law_of_form(context: Context, asked: Operator, given: Given) -> Worked:
    forms = VectorForms(context, asked, given)
    return forms.worked(forms.law(asked.args[0]))


def independent_forms(context: Context, asked: Operator, given: Given) -> Worked:
    """A vector is independent of the rest if every combination of its entries is."""
    weights = {f"·{at}": context.algebra.shapes.of(each) for at, each in enumerate(asked.args)}
    forms = VectorForms(context, asked, given)
    forms.algebra = forms.algebra.assuming(**weights)
    members = []
    for name, each in zip(weights, asked.args, strict=True):
        if not (forms.is_scalar(each) or (weights[name].is_vector and forms.degree(each) == 1)):
            raise unsolved("{} is neither a scalar nor an affine vector.", each)
        members.append(each if forms.is_scalar(each) else transpose(Name(name)) * each)
    forms.show_independent(members, asked.args)
    return forms.worked(ONE)


class VectorForms(NormalForms):
    def __init__(self, context: Context, asked: Operator, given: Given) -> None:
        laws = bearing_on(context, given, unseen(context, given, *asked.args))
        require_normal(Working(context), given, laws)
        are_single = all(isinstance(law.variable, Name) and law.names[0] not in given.whole for law in laws)
        if given.elements or given.functions or given.values or not are_single:
            raise unsolved("symbayes has the law of a quadratic form only in single normal vectors, with none seen.")
        super().__init__([law.names[0] for law in laws])
        self.laws, self.moments, self.algebra = laws, Moments(context, given.whole), context.algebra

    def worked(self, formula: Node) -> Worked:
        needs = (each for each in dict.fromkeys(self.needs) if not self.algebra.follows(each))
        return Worked(formula, tuple(self.steps), tuple(needs))

    def in_deviations(self, formula: Node) -> Node:
        formula = without_aliases(formula)
        for law in reversed(self.laws):
            formula = substitute(formula, {law.variable: without_aliases(law.parameters["mean"]) + law.variable})
        return formula

    def at_means(self, formula: Node) -> Node:
        return substitute(self.in_deviations(formula), {law.variable: zeros(law.shape) for law in self.laws})

    def coupling(self, first: Node, second: Node) -> Node:
        terms = []
        for law in (each for each in self.laws if mentions(first, each.names) and mentions(second, each.names)):
            left, right = (
                gradient(self.algebra, self.algebra.expanded(each), law.variable)[0] for each in (first, second)
            )
            terms.append(transpose(left) * without_aliases(law.parameters["covariance"]) * right)
        return add(terms)

    def mean(self, formula: Node) -> Node:
        return self.moments.mean(formula)

    def tidy(self, formula: Node) -> Node:
        form = self.algebra.form()
        return self.algebra.tidy(form.tree(scalar(factored(form.of(without_aliases(formula)).value))))

    def is_zero(self, formula: Node) -> bool:
        return self.algebra.form().of(without_aliases(formula)).is_zero

    def follows(self, claim: Node) -> bool:
        return self.algebra.assuming(*self.needs).follows(claim)

    def is_scalar(self, formula: Node) -> bool:
        return self.algebra.shapes.of(formula).is_scalar


def with_scalars_outside(context: Context, formula: Node) -> Node:
    """An estimated variance comes out of the inverse of an estimated covariance, as in an F statistic."""
    if isinstance(formula, Alias):
        return formula if (found := with_scalars_outside(context, formula.meaning)) == formula.meaning else found
    formula = formula.map(partial(with_scalars_outside, context))
    inside, below = [], list[Node]()
    for each in formula.factors if isinstance(formula, Mul) else ():
        if isinstance(each, Call) and each.name == "inv" and isinstance(product := each.args[0], Mul):
            scalars, chain = context.algebra.shapes.split(product.factors)
            each, below = inverse(multiply(chain)) if chain else ONE, [*below, *scalars]
        inside.append(each)
    is_random = mentions(divisor := multiply(below), context.model.random) or any(map(is_hat, walk(divisor)))
    return multiply(inside) / divisor if is_random else formula
