"""From a model to the logarithm that is maximised, in normal form, and the region in which it is maximised."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from symbayes.algebra.arithmetic import parts_of, product_of, sum_of
from symbayes.algebra.bridge import Aggregate, Expr
from symbayes.algebra.derivatives import poles
from symbayes.algebra.equality import gammas_cancelled
from symbayes.algebra.logarithms import log_of, size
from symbayes.algebra.signs import Fact, Facts, essential, sign
from symbayes.algebra.sums import joined, normal_form, statistics_in
from symbayes.derivation.step import Step
from symbayes.estimation.constraints import Disjunction, constraints_of
from symbayes.estimation.context import Decline, EstimationContext, Stuck, ValueOf
from symbayes.estimation.opening import labels_of, opening_steps
from symbayes.estimation.region import simplified
from symbayes.estimation.shares import Shares, signs_of_totals, with_bounds_by_case
from symbayes.estimation.side_conditions import SideConditions
from symbayes.model.premises import Premise
from symbayes.model.problem import Problem
from symbayes.syntax import tree
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Call, Choice, Node, Reduction, Rel
from symbayes.syntax.walk import has_operator, mentions, walk


@dataclass(frozen=True, slots=True)
class LogLikelihood:
    """The log-likelihood, or with a prior the logarithm of likelihood times prior, with its constants."""

    context: EstimationContext
    product: Alias  # L(θ), or L(θ) p(θ)
    label: Alias  # ℓ(θ)
    form: dict[Expr, Expr]  # {function of the unknowns: its coefficient}; see `algebra.sums.normal_form`
    stated: Facts  # of the data and the known constants
    givens: Facts  # those, and the conditions
    constraints: tuple[Fact, ...]  # on the unknowns
    ranges: dict[Expr, tuple[Expr, ...]]  # of the unknowns that take finitely many values
    disjunctions: tuple[Disjunction, ...]  # the other statements that have several cases
    moments: tuple[Premise, ...]  # the facts in P, E, Var and Cov that are among these constraints
    conditions: tuple[Fact, ...]  # assumed of the data on the way
    restrictions: tuple[Node, ...]  # what the problem leaves unsaid; the steps hold under it
    facts: Facts  # the givens and the constraints
    steps: tuple[Step, ...]
    shares: Shares

    @property
    def expr(self) -> Expr:
        return joined(self.form)

    @property
    def unknowns(self) -> tuple[Expr, ...]:
        return self.context.parameters

    def convert(self, node: Node) -> Expr:
        """A tree in the same symbols, where an unknown σ² is one symbol."""
        return self.context.convert(node)


def log_likelihood(problem: Problem, with_prior: bool = False, value_of: ValueOf | None = None) -> LogLikelihood:
    context = EstimationContext(problem, with_prior, value_of)
    model, unknowns = context.model, context.unknowns
    with_prior = with_prior and bool(model.priors)
    written = tree.multiply((model.likelihood, model.prior)) if with_prior else model.likelihood
    gates: list[Node] = []
    bare = _without_gates(written, model.unknown_names, gates)
    statements = list(dict.fromkeys((*with_bounds_by_case(model, with_prior), *gates)))
    domain = [each for each in statements if mentions(each, model.unknown_names)]
    givens = Facts.of((each for each in statements if each not in domain), context.samples.values())
    shares = Shares(context)
    givens = givens.plus((*context.extremes, *shares.facts(givens)))
    conditions = SideConditions(context, givens, givens, unknowns)

    others = replace(model, observations=tuple(law for law in model.observations if law not in shares.laws))
    rest = tree.multiply((others.likelihood, model.prior if with_prior else tree.ONE)) if shares.laws else written
    product = (
        sympy.S.One if model.sense else gammas_cancelled(context.convert(_without_gates(rest, model.unknown_names, [])))
    )
    moments: dict[Premise, Node] = {}
    if any(map(has_operator, problem.facts)):
        from symbayes.estimation.moments import moment_constraints  # late, since integration is slow to import

        moments.update(moment_constraints(problem))
    stated, ranges, disjunctions = constraints_of([*domain, *moments.values()], context)
    constraints = simplified([*stated, *_on_unknowns(_unsaid(context), conditions)], conditions)
    facts = conditions.closed.plus(constraints)
    densities = [part.body for part in sympy.Mul.make_args(product) if isinstance(part, Aggregate)]
    facts = facts.plus(Fact(body, ">=") for body in densities if not sign(body, facts).nonnegative)
    facts = facts.plus(Fact(essential(body, facts), ">=") for body in densities if not sign(body, facts).nonnegative)
    logarithm = sum_of(log_of(product, facts), *(shares.logarithm(law, facts) for law in shares.laws))
    logarithm = context.convert(model.log_likelihood) if model.sense else logarithm
    form = normal_form(logarithm, unknowns, facts)
    if shares.laws:
        form = {core: shares.together(coefficient) for core, coefficient in form.items()}
        signs = list(signs_of_totals(form, givens))
        givens, facts, conditions.closed = givens.plus(signs), facts.plus(signs), conditions.closed.plus(signs)

    # What only some rows take the logarithm of need not be positive in the others.
    everywhere = [core for core in form if not any(map(shares.is_partial, statistics_in(core)))]
    inner = [each for each in _under_logarithms_and_roots(everywhere) if not sign(each, facts).nonnegative]
    are_chances = sum_of(*inner) == 1  # as p and 1 - p are, whichever of them the data take
    for each in (each for each in inner if not (are_chances or conditions.of_data(each))):
        _require_a_row(each, [form[core] for core in form if each in _under_logarithms_and_roots([core])], conditions)
    if more := list(_on_unknowns((Fact(each, ">=") for each in inner), conditions)):
        constraints = simplified([*constraints, *more], conditions)
        facts = conditions.closed.plus(constraints)
    _require_finite_statistics(form, facts, conditions)

    labels = labels_of(context, bare if gates else written, with_prior)
    steps = () if value_of else opening_steps(context, labels, bare, logarithm, form, with_prior)
    steps += tuple(
        Step(say("Under the model, {} says that {}.", premise.spoken, meaning)) for premise, meaning in moments.items()
    )
    if gates:
        reason = say("The likelihood is 0 unless {}, end points included, so look only there.", listed(gates))
        steps = (Step(reason), *steps)
    return LogLikelihood(
        context,
        *labels,
        form,
        givens,
        conditions.closed,
        tuple(constraints),
        ranges,
        tuple(disjunctions),
        tuple(moments),
        tuple(conditions.on_data),
        (*gates, *moments.values(), *_positive_constant(form, facts, context)),
        facts,
        steps,
        shares,
    )


def _unsaid(context: EstimationContext) -> Iterator[Fact]:
    """What goes without saying of a square and of a typed likelihood."""
    yield from (Fact(unknown, ">=") for unknown in context.unknowns if unknown in context.atoms.values())
    for typed in () if context.model.sense else context.model.likelihoods:
        yield from _not_negative(context.convert(_without_gates(typed, context.model.unknown_names, [])))


def _without_gates(root: Node, unknowns: tuple[str, ...], gates: list[Node]) -> Node:
    """Takes out the factors that only switch the likelihood off, and notes their conditions, end points included."""
    match root:
        case tree.Mul() | Reduction("prod"):
            return root.map(lambda part: _without_gates(part, unknowns, gates))
        case tree.Div(top, bottom):
            return _without_gates(top, unknowns, gates) / bottom
        case Call("indicator", (Rel() as gate,)) | Choice(_, Rel() as gate, tree.ZERO) if "=" not in gate.ops:
            if mentions(gate, unknowns) and set(gate.ops) <= {"<", "<=", ">", ">="}:
                gates += Rel(gate.terms, tuple(op[0] + "=" for op in gate.ops)).links()
                return _without_gates(root.then, unknowns, gates) if isinstance(root, Choice) else tree.ONE
    return root


def _not_negative(likelihood: Expr) -> Iterator[Fact]:
    """A typed likelihood is not negative, and a binomial coefficient in it counts something."""
    parts = sympy.Mul.make_args(likelihood)
    plain = [part for part in parts if part.is_Add or part.is_Symbol or (part.is_Pow and part.exp.is_Integer)]
    if plain:
        yield Fact(product_of(*plain, *(part for part in parts if part.is_number)), ">=")
    for part in parts:
        base = part.base if part.is_Pow else part
        if isinstance(base, Aggregate) and base.op == "prod":
            yield from _not_negative(base.body)
        elif isinstance(base, sympy.binomial):
            yield Fact(base.args[0] - base.args[1], ">=")
        elif isinstance(base, sympy.factorial):
            yield Fact(base.args[0], ">=")


def _on_unknowns(facts: Iterable[Fact], conditions: SideConditions) -> Iterator[Fact]:
    for fact in facts:
        if not conditions.of_data(fact.expr):
            yield replace(fact, expr=conditions.context.numbers_in(fact.expr))


def _under_logarithms_and_roots(cores: Iterable[Expr]) -> Iterator[Expr]:
    """Outside any formula by cases, of which each holds only somewhere."""
    bare = (core.xreplace({each: sympy.Dummy() for each in parts_of(core, sympy.Piecewise)}) for core in cores)
    parts = {each for core in bare for each in parts_of(core, sympy.log, sympy.Pow)}
    found = [part for part in parts if not part.is_Pow or (part.exp.is_Rational and not part.exp.is_Integer)]
    for part in sorted(found, key=sympy.default_sort_key) if found[1:] else found:
        if not (part.args[0].is_Function or part.args[0].has(sympy.Dummy)):
            yield part.args[0]


def _require_a_row(inner: Expr, coefficients: list[Expr], conditions: SideConditions) -> None:
    """A logarithm or a root that stands in one case bounds the unknowns only if the data take that case."""
    context = conditions.context
    if not all(_is_of_a_case(each, context) for each in coefficients):
        return None
    for coefficient in sorted(coefficients, key=size):
        with suppress(Decline):
            return conditions.require(coefficient, "!=")
    bound = context.state(Fact(inner, ">="), conditions.closed)
    raise Stuck(
        say("Only a case that the data never take needs {}. If it is meant, type assume {}.", bound, plain(bound))
    )


def _is_of_a_case(coefficient: Expr, context: EstimationContext) -> bool:
    parts = walk(context.show(coefficient))
    return any(
        isinstance(each, Choice) or getattr(each, "name", "") == "indicator" or each in context.weights
        for each in parts
    )


def _require_finite_statistics(form: dict[Expr, Expr], facts: Facts, conditions: SideConditions) -> None:
    """Data may sit on the edge of their support, where log x and 1/x are infinite."""
    for core, coefficient in form.items():
        for pole in () if core == 1 else (*poles(core), *poles(coefficient)):
            if conditions.of_data(pole) and not (known := sign(pole, facts)).nonzero and known.side:
                try:
                    conditions.require(known.side * pole)
                except Decline:
                    reason = say("A value is on the very edge of its range, where the likelihood is 0 or infinite.")
                    raise Stuck(reason) from None


def _positive_constant(form: dict[Expr, Expr], facts: Facts, context: EstimationContext) -> Iterator[Node]:
    """A factor free of the unknowns may be 0 on the edge of the support. The estimate is then the limit from inside."""
    for pole in dict.fromkeys(poles(form.get(sympy.S.One, sympy.S.Zero))):
        if not (known := sign(pole, facts)).nonzero and known.side:
            yield tree.relation(context.show(pole), "!=", 0)
