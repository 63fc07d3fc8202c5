"""The rules that read a variable's law: at a value, over an event, or through the calculus."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import Facts
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.expectation import told
from symbayes.distributions.integration import expectation, over_event, summing
from symbayes.distributions.working.deriving import Deriver, is_own_moment
from symbayes.distributions.working.quoting import is_quotable, use
from symbayes.distributions.working.standardising import standardised
from symbayes.model.families.construction import tidied
from symbayes.model.families.tables import rows_of
from symbayes.model.symbols import ancestors
from symbayes.probability.credal.exact import NEVER, Values, bound, exact, lowest_terms
from symbayes.probability.credal.parameters import own_row
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.probability.working.network_rules import total_probability
from symbayes.syntax.chances import Events, both, chance, conjuncts
from symbayes.syntax.printing import prose_text
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Name, Node, Operator, Pow, Rel, call, equal
from symbayes.syntax.walk import names, rewrite


def by_law(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    """Of one variable, where just its arguments are given."""
    space, row, (name, *others) = kb.space, kb.space.assignment_of(given), kb.space.variables(events) or [""]
    if others or name not in kb.graph.with_laws or row is None or row.keys() != set(kb.graph.parents[name]):
        return
    own = space.assignment_of(events)
    if name in space.loaded:
        if own:
            value = own_row(kb.graph, name, row, kb.credal.constraints)[own[name]]
            yield Identity(say("From the table of {}.", Name(name)), kb.numerals.tree(value), routine=True)
        return
    if (law := space.law_given(name, row)).density is None:
        return
    if own and NEVER in (bound(each, own) for each in law.support):
        yield Identity(say("{} does not allow this value.", law.written), ZERO, routine=name in space.values)
    elif own:
        reason = say("By the law {}.", law.written) if law.is_named else say("From the stated mass function.")
        mass = _at(kb, law.density, own)
        mass, is_tabled = tidied(mass) if law.written.name == "Bernoulli" else mass, bool(rows_of(law))
        yield Identity(reason, mass, routine=name in space.values, cue=Cue.CHECKS if is_tabled else None)
    if name in space.unlisted:
        where = range_of(
            law.variable, (*law.support, *conjuncts(*map(space.expanded, events))), space.known, law.discrete
        )
        known = space.known.plus(kb.credal.integrator.conditions)
        if in_phi := standardised(kb.credal.integrator.context, law, where, known):
            yield Identity(say("{}.", in_phi[0]), symbols=in_phi[1:])
        if not law.discrete:
            yield from by_calculus(kb, events, given)
        shown = tuple(filter(None, [over_event(law, where, known)]))
        yield Identity(say("{}.", summing(law, next(iter(shown), None))), symbols=shown)


def _at(kb: KnowledgeBase, mass: Node, values: Values) -> Node:
    """With the arithmetic inside its powers done, as in 0.3³ × 0.7⁷."""

    def done(part: Node) -> Node:
        is_number = not names(part) and isinstance(value := exact(part, {}), Fraction)
        return kb.numerals.tree(value) if is_number else part

    return rewrite(bound(mass, values), lambda part: part.map(done) if isinstance(part, Pow) else part)


def by_own_law(kb: KnowledgeBase, target: Operator, given: Events) -> Iterator[Identity]:
    """A moment of one variable's law is derived where it is the question, and quoted where it is standard."""
    space, row, of = kb.space, kb.space.assignment_of(given), kb.space.expanded(target.args[0])
    name, *others = space.variables([of]) or [""]
    if others or target.name == "Cov" or name not in space.laws or row is None:
        return
    if row.keys() != set(kb.graph.parents.get(name, space.arguments.get(name, ()))) or name in row:
        return
    law, integrator = space.law_given(name, row), kb.credal.integrator
    is_asked = target == space.asked or space.asked == call("sqrt", target)
    if is_asked and not given and is_own_moment(target.name, of, law) and not law.listed(law.variable):
        if kb.known(target) is not None:
            deriver = Deriver(integrator.context, law, space.known.plus(integrator.conditions), target)
            yield _ending(deriver.mean(target, to_sympy(of)) if target.name == "E" else deriver.variance(target))
    elif is_quotable(law) and of == law.variable:
        yield Identity(say("{}.", use("mean" if target.name == "E" else "variance", law)))


def _ending(steps: Sequence[Step]) -> Identity:
    """The last of the calculus's steps, whose value the chainer writes in its own numerals."""
    *before, last = steps
    lines = last.claim.terms[1:-1] if isinstance(last.claim, Rel) else ()
    return Identity(last.reason, symbols=lines, before=tuple(before))


def by_total_variance(kb: KnowledgeBase, target: Operator) -> Iterator[Identity]:
    """Of a variable whose standard law has arguments with laws that cannot be listed."""
    space, (of, *_) = kb.space, target.args
    if target.name != "Var" or target.given or not isinstance(of, Name) or of.id not in space.unlisted:
        return
    law, parents = space.unlisted[of.id], tuple(map(Name, space.arguments.get(of.id, ())))
    if not (parents and is_quotable(law) and all(each.id in space.unlisted for each in parents)):
        return
    x, context = to_sympy(of), kb.credal.integrator.context
    facts = space.known.plus(Facts.of((*law.ranges, *law.wholeness)).all)
    first, second = (expectation(x**order, law, facts) for order in (1, 2))
    if not (first.conditions or second.conditions):
        mean, variance = (context.neat(each, facts) for each in (first.value, second.value - first.value**2))
        inner = Operator("E", (of,), parents), Operator("Var", (of,), parents)
        quoted = (
            Step(say("{}.", use("mean and variance", law)), equal(*pair))
            for pair in zip(inner, (mean, variance), strict=True)
        )
        formula = (Operator("E", (variance,)) if space.bases(variance) else variance) + Operator("Var", (mean,))
        general = Operator("E", inner[1:]) + Operator("Var", inner[:1])
        yield Identity(say("The law of total variance."), formula, (general, formula), opening=tuple(quoted))


def by_arguments(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    """Over the listed variables on which some unlisted laws depend."""
    space, pending = kb.space, kb.credal.integrator.pending(kb.space.variables(events))
    for name in dict.fromkeys(each for own in pending for each in space.arguments[own]):
        if name not in space.variables((*events, *given)):
            yield from total_probability(kb, events, given, name)


def by_calculus(kb: KnowledgeBase, events: Events, given: Events, formula: Node = ONE) -> Iterator[Identity]:
    """As `expect` works it out, where what is given fixes every listed variable that matters."""
    space, row = kb.space, kb.space.assignment_of(given)
    variables = set(space.variables((formula, *events)))
    needed = ancestors(variables, lambda name: space.arguments.get(name, ()))
    if variables and row is not None and needed - space.unlisted.keys() <= row.keys() <= needed - variables:
        found, work = kb.credal.integrator.worked(space.expanded(formula), list(map(space.expanded, events)), row)
        weighed = formula * call("indicator", both(events)) if events else formula
        label = chance(events, given) if formula == ONE else Operator("E", (weighed,), given)
        facts = space.known.plus(kb.credal.integrator.conditions)
        yield _ending([*work.steps, *told(work.context, label, found, facts, work.context.tree)])


def by_restricting(kb: KnowledgeBase, formula: Node, given: Events) -> Iterator[Identity]:
    """A mean given an event about variables whose values cannot be listed."""
    if not given or kb.space.assignment_of(given) is not None or kb.space.are_listed([formula, *given]):
        return
    mean, share = kb.known(Operator("E", (formula,), given)), kb.known(chance(given))
    if mean is None or share is None:
        return
    for part in by_calculus(kb, given, (), formula):
        above = part.symbols or (Operator("E", (formula * call("indicator", both(given)),)),)
        value = kb.numerals.exactly(lowest_terms(mean * share))
        reason = say("Take the mean over the event that is given, and divide by its probability.")
        how = say(" Work it by {}.", by) if (by := prose_text(part.reason).partition(", by ")[2].rstrip(".")) else ()
        yield Identity(say("{}{}", reason, how), value / chance(given), (above[0] / chance(given),), before=part.before)
