"""Entropy, mutual information, KL and cross-entropy under laws: each is the mean of a logarithm of densities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, Opaque, indicator, names_in, symbols_of, to_sympy
from symbayes.algebra.cases import Case, Regions, solved
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.intervals import Range, range_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.derivation.builder import Builder, chain, integrating, undefined, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step, under
from symbayes.distributions.conditioning import conditioned, given_data, with_posterior_as_law
from symbayes.distributions.entropy import Masses, in_logarithms, infinite, of_table, of_two_tables
from symbayes.distributions.expectation import expect
from symbayes.distributions.integration import at_value, expectation, written_out
from symbayes.distributions.joint import joint_of
from symbayes.distributions.laws import law_of
from symbayes.distributions.moments import Moments, operate
from symbayes.distributions.space import Space, as_quantity, lattice_of, space_of
from symbayes.distributions.working.quoting import quotation, weighed
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import with_estimators
from symbayes.inference.evidence import evidence
from symbayes.inference.laws import distribution_of
from symbayes.inference.likelihood import log_likelihood_answer
from symbayes.inference.sampling import require_laws
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.information import DIVERGENCES, JOINT, Side, entropy, grouped, is_law, joint_entropies, sides_of
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    Add,
    Alias,
    Call,
    Logic,
    Name,
    Neg,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    call,
    equal,
    node,
)
from symbayes.syntax.walk import has_numeric_part, names, substitute, without_aliases

_DEFINITIONS = {
    "Entropy": "the mean of minus the logarithm of the law's own density",
    "MutualInformation": "the mean logarithm of the joint law over the product of its margins",
    "KL": "the mean, under the first law, of the logarithm of its density over the second's",
    "CrossEntropy": "the mean, under the first law, of minus the logarithm of the second's density",
}


def measure(work: Builder, asked: Operator, frequentist: bool) -> Answer:
    context = work.context
    sides = [Side(*(tuple(with_estimators(work, each) for each in part) for part in side)) for side in sides_of(asked)]
    if any(isinstance(each, Reduction) and each.op == JOINT for side in sides for part in side for each in part):
        raise unsolved("This is worked out for a stated number of variables, or for a statistic of the sample.")
    if any(_is_of_unknowns(each) for side in sides for each in side.members):
        return Answer(_of_joint_posterior(work, asked, sides))
    formulas = [each for side in sides for each in (*side.members, *side.given) if not is_law(each)]
    space = space_of(context, formulas, with_priors=not frequentist)
    averaged = space.ancestors(space.laws_in(*map(as_quantity, formulas)))
    require_laws(work, [law for law in averaged if law in context.model.observations])
    if asked.name == "Entropy":
        sides = [_on_simplex(work, each, space) for each in sides]
    is_single = all(not side.members[1:] and not _variables(side, space) for side in sides)
    with integrating(asked, "is not finite"):
        if is_single and asked.name != "MutualInformation":
            return Answer(_of_single_laws(work, asked, sides, space))
        if any(is_law(each) for side in sides for each in side.members):
            raise unsolved("A law by its name has no joint law with anything. Give it a variable with ~.")
        if is_single and (formula := _of_normal_pair(work, asked, sides, space)):
            return Answer(formula)
        return Answer((_divergence if asked.name in DIVERGENCES else _of_joint_laws)(work, asked, sides, space))


def _on_simplex(work: Builder, side: Side, space: Space) -> Side:
    """Without the last share of a whole Dirichlet vector."""
    for law in space.laws:
        if law.written.name == "Dirichlet" and {*law.variables} == {*side.members} and not side.given:
            reason = "The other shares fix {}. As is usual, the density on the simplex is that of the others."
            work.step(say(reason, law.variables[-1]))
            return Side(law.variables[:-1], ())
    return side


def _variables(side: Side, space: Space) -> tuple[Node, ...]:
    """What stands after the bar and is averaged over."""
    quantities = (each for each in side.given if not isinstance(without_aliases(each), Rel | Logic))
    return tuple(each for each in quantities if space.is_random(as_quantity(each)))


def _events(side: Side, space: Space) -> tuple[Node, ...]:
    return tuple(each for each in side.given if each not in _variables(side, space))


def _is_of_unknowns(member: Node) -> bool:
    return isinstance(member, Call) and member.name in ("Posterior", "Prior") and len(member.args) > 1


def _of_joint_posterior(work: Builder, asked: Operator, sides: Sequence[Side]) -> Node:
    """By Bayes' rule, the posterior over the prior is the likelihood over the evidence."""
    context = work.context
    joint = joint_of(context, context.model.observations)
    match [(each.name, {*each.args}) for side in sides for each in (*side.members, *side.given) if is_law(each)]:
        case [("Posterior", own), ("Prior", other)] if asked.name == "KL" and own == other == {*joint.unknowns}:
            fit = log_likelihood_answer(work, Call("LogLikelihood", joint.unknowns)).formula
            total = evidence(work, Call("Evidence", joint.data)).formula
        case _:
            raise unsolved("Of several unknowns, symbayes has only the divergence of the posterior from the prior.")
    assert fit is not None and total is not None
    mean = Operator("E", (fit,), joint.data)
    accuracy = operate(work, mean, space_of(context, (fit, *joint.data), with_priors=True))
    accuracy = accuracy if has_numeric_part(accuracy) else in_logarithms(context, to_sympy(accuracy))
    formula = accuracy - call("log", total)
    reason = "The posterior over the prior is the likelihood over the evidence. Average its logarithm."
    work.step(say(reason), chain(asked, mean - call("log", total), formula))
    return formula


# The law of one formula, or of two


def _of_single_laws(work: Builder, asked: Operator, sides: Sequence[Side], space: Space) -> Node:
    context = work.context
    own = sides[0].members[0]
    point = space.point(own if isinstance(own, Name) else Name("X"))
    first, *others = laws = [_law(work, side, space, Name(point.name), bool(sides[1:])) for side in sides]
    facts = context.facts.plus(work.needs)
    if any(law.discrete != first.discrete for law in others):
        if asked.name == "KL":
            raise infinite(asked, "one law is discrete and the other is continuous")
        raise undefined("{} has no value: one law is discrete and the other is continuous.", asked)
    ranges = [range_of(law.variable, law.support, facts, law.discrete) for law in laws]
    tables = [_masses(law, where, facts) for law, where in zip(laws, ranges, strict=True)]
    if all(tables):
        if others:
            return of_two_tables(work, asked, tables[0], tables[1], 1)
        return of_table(work, asked, asked.args, tables[0], asked.given)
    if others:
        _require_within(work, asked, *ranges)
    facts = context.facts.plus(work.needs)
    inside = replace(space, laws=(), facts=facts).plus(first).facts
    cases = [Regions((point,), inside, [point] * (not law.discrete)).cases(to_sympy(_density(law))) for law in laws]
    if any(case.value == 0 for own in cases[1:] for case in own):
        raise Unworkable("the second law may vanish where the first does not")
    logarithms = [_logarithm(own, (point,), inside) for own in cases]
    body = sympy.expand_mul(logarithms[0] - logarithms[1] if asked.name == "KL" else -logarithms[-1])
    if point in symbols_of(value := body):
        found = expectation(body, first, facts)
        work.require(found.conditions, facts)
        value = found.value
    work.prefer((Fact(each.args[0], ">") for each in sorted(value.atoms(sympy.log), key=str)), facts)
    formula = in_logarithms(context, value, context.facts.plus(work.needs))
    work.add(*_by_terms(context, asked, body, laws, ranges[0], facts, formula))
    return formula


def _by_terms(
    context: Context, asked: Operator, body: Expr, laws: Sequence[Law], where: Range, facts: Facts, formula: Node
) -> list[Step]:
    """The logarithm, the mean of each of its terms, and then their sum."""
    law = laws[0]
    x, variable = to_sympy(law.variable), Name(names(law.variable)[0].upper())
    parts = linear_parts(body, x.__eq__, powers=False)
    constant = in_logarithms(context, parts.pop(sympy.S.One, sympy.S.Zero), facts)
    weights = {
        core: context.tree(each) if each.is_Add and not each.has(sympy.log) else in_logarithms(context, each, facts)
        for core, each in parts.items()
    }
    cores = {core: _from_variable(core, x, context) for core in parts}
    densities = (Alias(Call(f, (law.variable,)), _density(each)) for f, each in zip("fg", laws, strict=False))
    own, *other = densities
    logarithm = call("log", own / other[0]) if asked.name == "KL" else -call("log", (other or [own])[0])

    def combined(shown: Mapping[Expr, Node]) -> Node:
        terms = (weighed(weights[core], each) for core, each in shown.items())
        whole = add((constant, *terms))
        return add(sorted(whole.terms, key=lambda term: isinstance(term, Neg))) if isinstance(whole, Add) else whole

    def mean(of: Node) -> Alias:
        total = written_out(of * _density(law), law.variable, where, law.discrete)
        return Alias(Operator("E", (substitute(of, {law.variable: variable}),)), total)

    noun = "mass function" if law.discrete else "density"
    which = say("{} for the first {} and {} for the second" if other else "{} for the {}", own, noun, *other)
    whose = say(", where {} has the {} {}", variable, noun, own) if other or asked.args != (variable,) else ()
    first, averaging = say("Write {}, and take the logarithm.", which), say("By definition, take its mean{}.", whose)
    steps = [Step(first, equal(logarithm, combined(cores)), (*law.support, *law.wholeness))]
    try:
        found = {core: expectation(core, law, facts) for core in parts}
    except (Diverges, Unworkable):
        found = {}
    if not found or any(each.conditions for each in found.values()):
        return [*steps, Step(averaging, chain(asked, *[mean(combined(cores)).meaning] * bool(parts), formula))]
    means, values = {core: mean(each) for core, each in cores.items()}, {}
    steps.append(Step(averaging, equal(asked, combined(means))))
    for core, moment in found.items():
        values[core], quoted = in_logarithms(context, moment.value, facts), quotation(core, law)
        lines = means[core], *[means[core].meaning] * (not quoted), values[core]
        steps.append(Step(say("{}.", quoted or say("By {}", moment.kernel.split(" and ")[-1])), chain(*lines)))
    last = "Put that in." if len(found) == 1 else "Put those in."
    return [*steps, Step(say(last), chain(asked, combined(values), formula))]


def _from_variable(core: Expr, x: Expr, context: Context) -> Node:
    """(x − μ)² and |x − μ|, which SymPy turns round."""
    inside = core.args[0] if isinstance(core, sympy.Abs) or (core.is_Pow and core.exp == 2) else x
    if not inside.is_Add or inside.diff(x) not in (1, -1):
        return context.tree(core)
    gap = context.tree(x) + context.tree(inside / inside.diff(x) - x)
    return gap**2 if core.is_Pow else call("abs", gap)


def _density(law: Law) -> Node:
    if law.density is None:
        raise Unworkable("a mean and a variance do not give a law")
    return law.density


def _law(work: Builder, side: Side, space: Space, variable: Name, needs_values: bool) -> Law:
    """In that variable. Unless it `needs_values`, that of a count will do for any multiple of the count."""
    context, (member,) = work.context, side.members
    if is_law(member) and side.given:
        raise unsolved("Nothing can be given to a law by its name. Give it a variable with ~.")
    if isinstance(member, Call) and member.name in ("Posterior", "Prior"):
        joint = joint_of(context, context.model.observations if member.name == "Posterior" else None)
        found = law_of(work, sympy.Tuple(*map(to_sympy, member.args)), given_data(context, joint.laws))
        law = found.law.map(found.in_full)
    elif is_law(member):
        law = build_law(member.map(context.problem.defined), (variable,))
        if not law.is_named or context.problem.symbols.random_in(law.written):
            raise unsolved("Only a named family with constant arguments can stand here. Give it a variable with ~.")
        work.require((fact for each in law.ranges for fact in facts_in(each)), context.facts)
    else:
        moments, found = distribution_of(work, Operator("Law", side.members, side.given), space)
        if needs_values and found.statistic != to_sympy(found.law.variable):
            raise Unworkable("its values are not whole numbers")
        law = found.law.map(lambda part: substitute(found.in_full(part), moments.space.later))
    if law.variables[1:] or not isinstance(law.variable, Name):
        raise Unworkable("it is not the law of one plain variable")
    return replace(law.map(lambda part: substitute(part, {law.variable: variable})), variables=(variable,))


def _masses(law: Law, where: Range, facts: Facts) -> Masses:
    """Its table, or nothing if its values are many."""
    if not (law.discrete and where.restriction == 1 and (values := where.few_values)):
        return {}
    found = {each: tidy(at_value(to_sympy(_density(law)), to_sympy(law.variable), each), facts) for each in values}
    if not all(each.is_number for each in found):
        raise Unworkable("its values may coincide")
    return {(from_sympy(each),): mass for each, mass in found.items() if mass != 0}


def _require_within(work: Builder, asked: Operator, first: Range, second: Range) -> None:
    facts = work.context.facts.plus(work.needs)
    if (
        second.values
        or second.restriction != 1
        or first.restriction != 1
        or not all(v.is_Integer for v in first.values)
    ):
        raise Unworkable("the supports of the two laws were not compared")
    for ours, theirs, side in ((first.low, second.low, 1), (first.high, second.high, -1)):
        if not theirs.is_infinite:
            if ours.is_infinite or holds(room := Fact(side * (ours - theirs), ">="), facts) is False:
                raise infinite(asked, "the first law has values that the second cannot take, unless they have no mass")
            if holds(room, facts) is None:
                work.prefer([room], facts)
                work.remarks = [say("It is infinite where the first law reaches beyond the second.")]


def _logarithm(cases: Sequence[Case], points: Sequence[Expr], facts: Facts) -> Expr:
    """Of a density, wherever that is not 0."""
    positive = [case for case in cases if case.value != 0]
    if any(not names_in(atom).isdisjoint(map(str, points)) for case in cases for atom in case.value.atoms(Opaque)):
        raise Unworkable("a density has no closed form")
    return sum_of(
        *(
            log_of(case.value, facts.plus(case.conditions)) * (_within(case, points) if positive[1:] else 1)
            for case in positive
        )
    )


def _within(case: Case, points: Sequence[Expr]) -> Expr:
    return indicator(*(solved(fact, points) for fact in case.conditions))


# Joint and conditional laws


class _Densities:
    """The joint densities of formulas given some events, each formula at a letter of its own."""

    def __init__(self, work: Builder, formulas: Sequence[Node], events: Sequence[Node], space: Space) -> None:
        self.work, self.letters = work, dict[Node, Expr]()
        self.space = with_posterior_as_law(work, conditioned(work, events, formulas, space))
        if self.space.later or self.space.joint or self.space.marginal:
            raise Unworkable("it needs a joint posterior")
        for formula in dict.fromkeys(formulas):
            taken = replace(self.space, points=(*self.space.points, *self.letters.values()))
            self.letters[formula] = taken.point(formula.shown if isinstance(formula, Alias) else formula)

    def is_discrete(self, formula: Node) -> bool:
        return self.space.is_discrete(self.space.quantity(formula))

    def cases(self, formulas: Sequence[Node]) -> tuple[list[Case], list[Expr], Facts]:
        """With the letters that they are in, and what is known of those."""
        points = [self.letters[each] for each in formulas]
        counts = [self.letters[each] for each in formulas if self.is_discrete(each)]
        whole = [Fact(point, "integer") for point in counts]
        if not all(
            lattice_of(self.space.quantity(each), self.space) == (1, 0) for each in formulas if self.is_discrete(each)
        ):
            raise Unworkable("its values are not whole numbers")
        space, inner = replace(self.space, facts=self.space.facts.plus((*self.work.needs, *whole))), self.work.branch()
        density = Moments(inner, space).density(tuple(map(equal, formulas, map(from_sympy, points))))
        if any(fact.expr.has(*points) for fact in inner.needs):
            raise Unworkable("a density was found for some values only")
        inner.steps = list(under(tuple(call("integer", Name(point.name)) for point in counts), inner.steps))
        self.work.merge(inner, self.space.facts)
        facts = space.facts.plus(inner.needs)
        return Regions(points, facts, {*points} - {*counts}).cases(density), points, facts

    def logarithm(self, formulas: Sequence[Node], at: Sequence[Expr]) -> Expr:
        if not formulas:
            return sympy.S.Zero
        cases, points, facts = self.cases(formulas)
        return _logarithm(cases, points, facts).xreplace(dict(zip(points, at, strict=True)))

    def mean(self, asked: Operator, body: Expr) -> Node:
        work, context = self.work, self.work.context
        space = replace(self.space, facts=self.space.facts.plus(work.needs))
        body = sympy.expand_mul(body)
        label = space.label("E", in_logarithms(context, body, space.facts))
        work.step(say("It is {}.", _DEFINITIONS[asked.name]), equal(asked, label))
        found = expect(work, body, space)
        formula = in_logarithms(context, found.value, space.facts.plus(work.needs))
        work.step(say("{}.", found.how), chain(asked, formula))
        return formula


def _of_normal_pair(work: Builder, asked: Operator, sides: Sequence[Side], space: Space) -> Node | None:
    """I(X; Y) = H(Y) − H(Y | X), where each is a normal law's entropy and so needs only a variance."""
    context, (x, y) = work.context, (side.members[0] for side in sides)
    quantities = [space.quantity(each) for each in (x, y)]
    laws = space.ancestors(space.laws_in(*quantities))
    if asked.given or not laws or any(law.written.name != "Normal" or law.span or law.clauses for law in laws):
        return None
    variables = [to_sympy(law.variable) for law in laws]
    means = [to_sympy(law.parameters["mu"]) for law in laws]
    spreads = [to_sympy(each) for law in laws for slot, each in law.parameters.items() if slot != "mu"]
    is_linear = all(
        not each.diff(one).has(*variables) and each.is_polynomial(*variables)
        for each in (*quantities, *means)
        for one in variables
    )
    if not is_linear or any(each.has(*variables) for each in spreads):
        return None
    moments, facts = Moments(inner := work.branch(), space), space.facts
    pairs = ((x, x), (y, y), (x, y))
    of_x, of_y, shared = values = [moments.covariance(*pair) for pair in pairs]
    if not (sign(of_x, facts).positive and sign(left := factored(of_y - shared**2 / of_x), facts).positive):
        return None
    work.merge(inner, facts, steps=False)
    labels = [Operator("Var", (x,)), Operator("Var", (y,)), Operator("Cov", (x, y))]
    for label, value in zip(labels, values, strict=True):
        reason = say("{} and {} are linear in independent normal variables, so they are jointly normal, with:", x, y)
        work.step(reason, equal(label, context.neat(value)))
    rest = Alias(Operator("Var", (y,), (x,)), context.neat(left))
    work.step(
        say("Given {}, {} is normal too, with the variance that the regression leaves.", x, y),
        chain(rest, labels[1] - labels[2] ** 2 / labels[0], rest.meaning),
    )
    whole, remaining = (
        node(1) / 2 * call("log", context.tree(2 * sympy.pi) * Alias(Name("e"), call("exp", 1)) * context.neat(each))
        for each in (of_y, left)
    )
    formula = in_logarithms(context, (log_of(factored(of_y), facts) - log_of(left, facts)) / 2, facts)
    work.step(
        say("The entropy of a normal law is ½ ln(2πe × its variance)."),
        chain(asked, Alias(entropy([y], ()), whole) - Alias(entropy([y], [x]), remaining), whole - remaining, formula),
    )
    return formula


def _of_joint_laws(work: Builder, asked: Operator, sides: Sequence[Side], space: Space) -> Node:
    variables = _variables(sides[0], space)
    members = [each for side in sides for each in side.members]
    densities = _Densities(work, (*members, *variables), _events(sides[0], space), space)
    for twice in (each for each in members if (*members, *variables).count(each) > 1):
        if not densities.is_discrete(twice):
            raise unsolved("{} is continuous and stands twice, so there is no joint density.", twice)
    groups = (grouped(side.members) for side in sides) if sides[1:] else sides[0].members
    terms = (
        -weight * densities.logarithm(joint, list(map(densities.space.quantity, joint)))
        for weight, joint in joint_entropies(Operator(asked.name, tuple(groups)), variables)
    )
    return densities.mean(asked, sum_of(*terms))


def _divergence(work: Builder, asked: Operator, sides: Sequence[Side], space: Space) -> Node:
    given = [_variables(side, space) for side in sides]
    if len(given[1]) not in (0, len(given[0])):
        raise unsolved("Give the second law as many variables after its bar as the first, or none.")
    columns = [(*side.members, *own) for side, own in zip(sides, given, strict=True)]
    first, second = (
        _Densities(work, own, _events(side, space), space) for side, own in zip(sides, columns, strict=True)
    )
    if any(first.is_discrete(ours) != second.is_discrete(theirs) for ours, theirs in zip(*columns, strict=False)):
        raise unsolved("One law is discrete where the other is continuous.")
    at, width = list(map(first.space.quantity, columns[0])), len(sides[0].members)
    cases, points, _ = second.cases(columns[1])
    if gaps := [_within(case, points) for case in cases if case.value == 0]:
        outside = sum_of(*gaps).xreplace(dict(zip(points, at, strict=False)))
        if sign(beyond := expect(work.branch(), outside, first.space).value, first.space.facts).positive:
            raise infinite(asked, "the first law gives probability to values that the second cannot take")
        if beyond != 0:
            raise Unworkable("the second law may vanish where the first does not")
    body = second.logarithm(given[1], at[width : len(points)]) - second.logarithm(columns[1], at[: len(points)])
    if asked.name == "KL":
        body += first.logarithm(columns[0], at) - first.logarithm(given[0], at[width:])
    return first.mean(asked, body)
