"""A mixture by EM.

Were the labels seen, the estimates would be functions of sums over the observations. Q is the same log-likelihood with
each such sum replaced by its mean under the posterior, so the M-step is those estimates with the same replacement.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Guard, Solution, Status
from symbayes.derivation.stages import Mixture
from symbayes.derivation.step import Step
from symbayes.errors import SymbayesError
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import unknowns_of
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.model.plates.indices import put
from symbayes.model.problem import Estimate
from symbayes.solving.matrices.classes import by_class, class_letter
from symbayes.solving.matrices.one_class import changed
from symbayes.solving.plates.em.algorithm import ASCENT, REMARK
from symbayes.syntax.matrices import Shape
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    TWO,
    Alias,
    Call,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    element,
    equal,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, outermost, rewrite, substitute, walk

Weight = Callable[[Node, Node], Node]  # of a row in a class
_EMPTY = node(Fraction(1, 10**8))  # the share of the observations below which a component is empty
_EMPTIED = say("the component has emptied.")


def by_em(context: Context, goal: Estimate) -> Solution:
    mixture, model = _Mixture(context, goal), context.model
    has_prior = any(map(model.law_of, mixture.unknowns))
    seen = context.restated(replace(model, hidden=frozenset()), *mixture.letters)
    try:
        labelled = by_class(seen, replace(goal, method="MAP" if has_prior else "MLE"))
    except NoAnswer as failure:
        raise unsolved("The M-step has no one closed maximum. {}", failure.reason) from None
    complete, *working = labelled.steps
    assert isinstance(complete.claim, Rel)
    results = changed(replace(labelled, steps=()), mixture.averaged(mixture.responsibility)).results
    held = mixture.averaged(lambda row, own: element(mixture.weight.id, row, own))
    q = Call("Q", tuple(map(Name, mixture.unknowns)))
    steps = (
        Step(
            say("If each {} were seen, this would be the complete-data log-likelihood.", mixture.label), complete.claim
        ),
        *mixture.e_step(),
        Step(say("Q is its mean under that posterior."), equal(Alias(q, own := held(complete.claim.terms[-1])), own)),
        Step(
            say("M-step: maximise Q, with those held fixed. A row counts in each class by its responsibility."),
            steps=changed(replace(labelled, steps=tuple(working)), held).steps,
        ),
        Step(say(ASCENT)),
    )
    return Solution(
        say("EM for {}", listed(goal.targets)),
        tuple(replace(each, status=Status.ITERATIVE, reason=REMARK) for each in results),
        steps,
        mixture=mixture.iteration(labelled),
    )


class _Mixture:
    def __init__(self, context: Context, goal: Estimate) -> None:
        model, self.context, self.goal = context.model, context, goal
        if not model.hidden:
            raise SymbayesError("EM needs a hidden variable. Add it, as in assume z hidden.")
        name, *others = sorted(model.hidden)
        law = model.law_of(name)
        if others or law is None or law.span is None or name not in model.labels or model.log_likelihoods:
            raise unsolved("With vectors, EM takes one hidden label with a law, as z[i] is in mu[z[i]].")
        self.unknowns = [names(each)[0] for each in unknowns_of(goal)]
        if len({*self.unknowns}) < len(goal.targets) or not all(map(self._is_coordinate, goal.targets)):
            raise SymbayesError(f"EM estimates the unknowns themselves, each once: {', '.join(self.unknowns)}.")
        self.name, self.rows, self.letter = name, law.span, class_letter(goal)
        self.label, self.classes = law.variable, replace(model.labels[name], index=self.letter.id)
        self.laws = [law, *(each for each in model.laws if each is not law and mentions(each.written, [name]))]
        for each in self.laws:
            own = {part for part in walk(each.written) if isinstance(part, Indexed) and part.base == name}
            if (
                each.span != self.rows
                or own - {self.label}
                or any(mentions(part, [name]) for part in outermost(each.written))
            ):
                raise unsolved("EM here needs rows that are independent, unlike those of {}.", each.variable)
        for fact in (each for each in model.facts if mentions(each, [name])):
            raise unsolved("symbayes cannot take {} into account for this goal.", fact)
        picked = (part for each in self.laws[1:] for part in walk(each.written) if isinstance(part, Indexed))
        if not (families := [part.base for part in picked if part.index == self.label]):
            raise unsolved("With vectors, EM needs a family that the hidden label picks, as in mu[z[i]].")
        self.member = Indexed(families[0], self.letter)
        self.weight, self.density = context.letter("r", "gamma"), context.letter("f", "g")
        self.other = context.letter("m", "c", "u", taken=[self.letter.id])
        self.letters = (self.weight.id, self.density.id, self.other.id)

    def _is_coordinate(self, target: Node) -> bool:
        base = target.base if isinstance(target, Pow) and target.exponent == TWO else target
        return isinstance(base.index if isinstance(base, Indexed) else base, Name)

    def _at(self, formula: Node, row: Node, own: Node) -> Node:
        return substitute(formula, {self.label: own, Name(self.rows.index): row})

    def _joint(self, row: Node, own: Node) -> Node:
        """The probability of the class, times the density of the row in it."""
        prior, *observed = (self._at(_density(each), row, own) for each in self.laws)
        return prior * Alias(element(self.density.id, row, own), multiply(observed))

    def responsibility(self, row: Node, own: Node) -> Node:
        total = Reduction("sum", self._joint(row, self.other), replace(self.classes, index=self.other.id))
        return Alias(element(self.weight.id, row, own), self._joint(row, own) / total)

    def e_step(self) -> Iterator[Step]:
        row, observed = Name(self.rows.index), tuple(each.variable for each in self.laws[1:])
        density = list(self._joint(row, self.letter).children())[-1]
        words = say("Let {} be the density of {} in class {}.", density, listed(observed), self.letter)
        yield Step(words, equal(density, *density.children()))
        own, chance = self.responsibility(row, self.letter), Operator("P", (equal(self.label, self.letter),), observed)
        words = say("E-step: by Bayes' rule at the current values, this is the responsibility {}.", chance)
        yield Step(words, equal(own, *own.children()))

    def averaged(self, weight: Weight) -> Callable[[Node], Node]:
        """Replaces each sum over the labels by its mean, where each row is in each class with this `weight`."""

        def change(part: Node) -> Node:
            if not (isinstance(part, Reduction) and isinstance(span := part.span, IndexRange)):
                return part
            label, row = Indexed(self.name, Name(span.index)), Name(span.index)
            if label not in walk(part.body):
                return part
            if part.op == "mean":
                return change(replace(part, op="sum")) / span.high
            if part.op not in ("sum", "prod"):
                raise unsolved("The M-step would need {}, which is no sum over the observations.", part)
            if part.op == "sum" and (chosen := _chosen(part.body, label)):
                return Reduction("sum", weight(row, chosen[0]) * substitute(chosen[1], {label: chosen[0]}), span)
            low, high = map(literal, (self.classes.low, self.classes.high))
            if part.body == label and low is not None and high is not None and part.op == "sum":
                values = (node(each) for each in range(int(low), int(high) + 1) if each)
                return Reduction("sum", add(each * weight(row, each) for each in values), span)
            letter = self.other if mentions(part.body, [self.letter.id]) else self.letter
            own, share = substitute(part.body, {label: letter}), weight(row, letter)
            inner = Reduction(part.op, share * own if part.op == "sum" else own**share, span)
            return Reduction(part.op, inner, replace(self.classes, index=letter.id))

        return lambda formula: rewrite(rewrite(formula, self._renamed), change)

    def _renamed(self, part: Node) -> Node:
        """A sum that runs over r gives that letter up to the responsibilities."""
        if isinstance(part, Reduction) and (index := part.span.index) in self.letters:
            fresh = self.context.letter(f"{index}1", taken=self.letters)
            return Reduction(part.op, put(part.body, {index: fresh}), replace(part.span, index=fresh.id))
        return part

    def iteration(self, labelled: Solution) -> Mixture:
        """The M-step reads each row's responsibilities as a vector."""
        model, name, shift = self.context.model, self.weight.id, 1 - (literal(self.classes.low) or 0)
        count = literal(self.classes.high)
        size = self.classes.high + shift if count is None else node(count + shift)
        shapes, samples = {**model.shapes, name: Shape(size)}, {**model.samples, name: self.rows}
        problem = self.context.restated(replace(model, shapes=shapes, samples=samples), name).problem
        weights = self.averaged(lambda row, own: call("entry", Indexed(name, row), own + shift))
        m_step = changed(replace(labelled, steps=(), guards=tuple(map(self._emptying, labelled.guards))), weights)
        guarded = tuple(guard.condition for guard in m_step.guards)
        results = (replace(each, conditions=(*guarded, *each.conditions)) for each in m_step.results)
        joint = substitute(add(each.log_density for each in self.laws), {self.label: self.letter})
        others = (each for each in model.laws if each not in self.laws)
        rest = add(each.total_log_density for each in others if mentions(each.variable + each.written, self.unknowns))
        m_step = replace(m_step, results=tuple(results))
        return Mixture(problem, self.goal, self.classes, name, self.member, joint, rest, m_step)

    def _emptying(self, guard: Guard) -> Guard:
        """A component's weight tends to 0 and never reaches it."""
        match guard.condition:
            case Rel((Alias(_, Reduction(_, Call("indicator"))) as size, _), (">",)):
                return Guard(relation(size, ">", _EMPTY * self.rows.high), guard.status, _EMPTIED)
        return guard


def _chosen(term: Node, label: Node) -> tuple[Node, Node] | None:
    """The class and the rest, where the term has the factor 1(label = class)."""
    factors = term.factors if isinstance(term, Mul) else (term,)
    for at, factor in enumerate(factors):
        match factor:
            case Call("indicator", (Rel((left, own), ("=",)),)) if left == label and label not in walk(own):
                return own, multiply((*factors[:at], *factors[at + 1 :]))
    return None


def _density(law: MatrixLaw) -> Node:
    if law.scalar and law.scalar.density and law.shape.is_scalar:
        return law.scalar.density
    if law.family == "Normal":
        mean, spread = law.parameters["mean"], law.parameters["covariance"]
        gap = law.variable - mean
        square = call("transpose", gap) * call("inv", spread) * gap
        return call("exp", -(square / 2)) / call("sqrt", call("det", 2 * Name("pi") * spread))
    logarithm = law.log_density
    return logarithm.args[0] if isinstance(logarithm, Call) and logarithm.name == "log" else call("exp", logarithm)
