"""The estimate with the least posterior mean loss."""

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, Opaque, opaque, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.derivatives import jumps
from symbayes.algebra.equality import canonical
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Fact, Facts, essential, sign
from symbayes.derivation.builder import Builder, integrating, undefined, unsolved
from symbayes.distributions.conditioning import conditioned
from symbayes.distributions.joint import joint_of
from symbayes.distributions.moments import operate
from symbayes.distributions.posterior_means import numeric_mean
from symbayes.distributions.space import space_of
from symbayes.errors import SymbayesError
from symbayes.inference import summaries
from symbayes.inference.answer import Answer
from symbayes.inference.credible import posterior_quantiles
from symbayes.inference.likelihood import require_unknown
from symbayes.inference.monotone_maps import direction
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    Alias,
    Call,
    Keyword,
    Name,
    Node,
    Operator,
    SetEnd,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, substitute, walk, without_aliases


def bayes_estimate(work: Builder, asked: Call) -> Answer:
    """With no loss typed, it is the squared error."""
    context = work.context
    joint_of(context, context.model.observations)
    target, *rest = map(context.problem.defined, asked.args)
    require_unknown(context, asked.name, target)
    hat, action = call("hat", target), context.fresh("d", "a", "delta")
    typed = next((each.value if isinstance(each, Keyword) else each for each in rest), (hat - target) ** 2)
    loss = substitute(typed, {hat: action})
    if rest[1:] or any(map(is_hat, walk(loss))) or not mentions(loss, (action.id,)):
        example = plain(Call(asked.name, (target, Keyword("loss", (hat - target) ** 2))))
        raise SymbayesError(f"The loss is a formula in {plain(hat)}, as in {example}.")
    if has_operator(without_aliases(loss)) or not mentions(loss, context.model.unknown_names):
        raise unsolved("The loss must be a formula in the estimate and the unknowns.")
    work.step(say("Choose the value {} for which the posterior mean of the loss {} is least.", action, loss))
    with integrating(asked):
        return _Decision(work, target, action, to_sympy(loss)).answer()


class _Decision:
    def __init__(self, work: Builder, target: Node, action: Name, loss: Expr) -> None:
        self.work, self.context, self.target, self.action, self.loss = work, work.context, target, action, loss
        self.joint = joint_of(self.context, self.context.model.observations)
        self.a, self.theta = to_sympy(action), to_sympy(target)
        self.side = sign(self.theta, self.context.interior_facts).side
        self.facts = self.context.interior_facts.plus([Fact(self.side * self.a, ">")] * abs(self.side))

    def answer(self) -> Answer:
        if not (jumps(self.loss, self.a) or self.loss.has(sympy.Abs, sympy.Max, sympy.Min)):
            try:
                return Answer(self._by_slope())
            except Unworkable:
                return self._by_convexity(self.loss, self.loss)
        above, below = (self._on_side(way) for way in (1, -1))
        slopes = [factored(each.diff(self.a)) for each in (above, -below)]
        hit = self._on_side(0)
        if slopes == [0, 0]:
            return self._all_or_nothing(above, below, hit)
        if not all(is_zero(each.xreplace({self.a: self.theta}) - hit) for each in (above, below)):
            raise Unworkable("the loss jumps where the estimate is right")
        if any(each.has(self.a, *self.joint.symbols) for each in slopes):
            return self._by_convexity(above, below)
        self.work.prefer((Fact(each, ">") for each in slopes), self.facts)
        over, under = (self.context.neat(each) for each in slopes)
        level = self.context.neat(slopes[1] / (slopes[0] + slopes[1]))
        below_it, above_it = (self._operator("P", relation(self.target, op, self.action)) for op in "<>")
        reason = "Its derivative is {}, which passes from negative to positive at the posterior's {}."
        point = say("median") if slopes[0] == slopes[1] else say("{} quantile", level)
        self.work.step(say(reason, over * below_it - under * above_it, point))
        return Answer(posterior_quantiles(self.work, self.target, [level])[0])

    def _operator(self, name: str, of: Node) -> Operator:
        return Operator(name, (of,), self.joint.data)

    def _on_side(self, way: int) -> Expr:
        """The loss where the estimate is too large (1), too small (-1) or right."""
        facts = self.facts.assuming(way * (self.a - self.theta)) if way else self.facts
        loss = self.loss.xreplace({} if way else {self.a: self.theta})
        loss = loss.replace(sympy.Ne, lambda u, v: sympy.Or(u < v, u > v)).replace(
            sympy.Eq, lambda u, v: (u <= v) & (u >= v)
        )
        found = Regions((self.a,), facts).flattened(canonical(loss, facts))
        if found.has(sympy.Piecewise, sympy.Abs, sympy.Max, sympy.Min, sympy.floor, sympy.ceiling, sympy.sign):
            raise Unworkable("the loss has a corner where the estimate is not right")
        return found

    def _by_slope(self) -> Node:
        """The mean of each function of the unknowns comes out as a constant. Raises Unworkable."""
        work, context, a = self.work, self.context, self.a
        parts = linear_parts(canonical(self.loss, self.facts), self.joint.symbols.__contains__)
        weights = {core: slope for core, each in parts.items() if (slope := each.diff(a)) != 0}
        if any(core.has(a) for core in parts):
            raise Unworkable("the estimate does not come out of the mean")
        labels = {core: self._operator("E", context.tree(core)) for core in weights if core != 1}
        means = {core: opaque(label) for core, label in labels.items()}
        signs = ((sign(core, self.facts).side, mean) for core, mean in means.items())
        facts = self.facts.plus(Fact(side * mean, ">") for side, mean in signs if side)
        slope = sum_of(*(weight * means.get(core, core) for core, weight in weights.items()))
        found = [each for each in roots(slope, sympy.S.Zero, a, facts) or () if self.side * sign(each, facts).side >= 0]
        if len(found) != 1:
            raise Unworkable("the slope was not solved")
        if not any(direction(each, a, facts) > 0 for each in (slope, essential(slope, facts))):
            if direction(slope, a, facts) < 0:
                raise undefined("The mean loss has no least value: its one level point is its greatest.")
            facts = self._with_signs(slope.diff(a), facts)
        best = context.neat(tidy(found[0], facts), facts)
        reason = "Its derivative is {}, which passes from negative to positive at {}."
        work.step(say(reason, context.tree(slope), equal(self.action, best)))
        values: dict[Node, Node] = {
            label: Alias(label, operate(work, label, space_of(context))) for label in labels.values()
        }
        whole = substitute(best, values)
        formula = context.neat(to_sympy(whole), facts.plus(work.needs))
        if not isinstance(whole, Alias):
            work.step(say("So the estimate is:"), equal(whole, formula))
        return formula

    def _with_signs(self, curvature: Expr, facts: Facts) -> Facts:
        """On condition that a constant in it is positive, or not 0, as c is in exp(c (a - θ))."""
        needed = essential(curvature, facts)
        if needed.has(self.a) or any(isinstance(each, Opaque) for each in needed.free_symbols):
            raise Unworkable("the level point was not shown to be the least")
        self.work.prefer([Fact(needed, ">")], facts)
        return facts.plus(self.work.needs)

    def _all_or_nothing(self, above: Expr, below: Expr, hit: Expr) -> Answer:
        if above != below or above.has(*self.joint.symbols) or not sign(above - hit, self.facts).positive:
            raise Unworkable("the loss is flat on each side, but is no zero-one loss")
        if not all(
            self.joint.domain.is_discrete(each) for each in self.joint.unknowns if mentions(self.target, names(each))
        ):
            raise undefined("Every estimate is wrong with probability 1. For the posterior's mode, type estimate.")
        self.work.step(say("That is least where the estimate is most likely to be right: at the posterior's mode."))
        return summaries.mode(self.work, self._operator("Mode", self.target), space_of(self.context))

    def _by_convexity(self, above: Expr, below: Expr) -> Answer:
        """For a convex loss, whose slope has a mean that rises."""
        a, context = self.a, self.context
        high, low = (factored(each.diff(a)) for each in (above, below))
        bends = (high.diff(a), low.diff(a), (high - low).xreplace({a: self.theta}))
        if not all(sign(factored(each), self.facts).nonnegative for each in bends):
            raise Unworkable("it has no closed form, and the loss was not shown to be convex")
        slope = high if high == low else sympy.Piecewise((high, self.theta < a), (low, True))
        space = conditioned(self.work, self.joint.data, (context.tree(slope),), space_of(context), marginal=False)
        (mean,) = numeric_mean(self.work, slope, space).written
        self.work.step(say("The loss is convex, so a numeric search finds where the mean of its slope reaches 0."))
        bounds = [relation(self.action, ">" if self.side > 0 else "<", 0)] * abs(self.side)
        near = ONE / 8 * (self.side or 1)
        return Answer(SetEnd("min", self.action, relation(mean, ">=", 0), tuple(bounds), near, is_ray=True))
