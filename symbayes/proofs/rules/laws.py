"""Means under named laws, which the calculus works out, and moments of sums of independent terms."""

from dataclasses import replace
from itertools import combinations

from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import holds
from symbayes.derivation.builder import Builder, NoAnswer, integrating
from symbayes.derivation.step import Step
from symbayes.distributions.cumulants import PolynomialMeans
from symbayes.distributions.moments import operate
from symbayes.distributions.space import Space
from symbayes.model.families.law import Law
from symbayes.proofs.context import ProofContext
from symbayes.proofs.independence import in_words
from symbayes.proofs.logic import all_of
from symbayes.proofs.matching import contains, kind_of, subtrees
from symbayes.proofs.rules.moments import like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import multiplied_out
from symbayes.proofs.theory import EVERY
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Name, Node, Operator, Reduction, equal, relation
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk, without_aliases


@rule("E P", "From the distribution")
def from_laws(site: Operator, context: ProofContext) -> Rewrite | None:
    """Random arguments of the laws that have no density themselves are held fixed, and then averaged."""
    if not mentions(all_of(site.args), context.named) or _is_for_rules(site, context):
        return None
    table, work = context.problem.symbols, Builder(context.calculus)
    involved = table.ancestors(table.random_in(site))
    held = tuple(map(Name, sorted(involved - context.named)))
    if not (laws := _laws_settling(site, involved, context)):
        return None
    exist = (each for each in context.consequences(context.elements_exist(site)) if holds(each, context.signs) is None)
    space = Space(context.calculus, laws, context.calculus.facts.plus((*context.signs.all, *exist)))
    try:
        with integrating(site):
            value = without_aliases(operate(work, replace(site, given=held or site.given), space))
    except NoAnswer as failure:
        context.failures.append(failure)
        return None
    conditions = work.conditions()
    if any(map(context.is_about_chance, conditions)) or (conditions and not _needs_only_to_exist(site, context)):
        return None
    context.convergence |= dict.fromkeys(conditions)
    stated = listed(relation(law.subject, "~", law.written) for law in laws)
    found = like(site, "E", value) if held and context.is_random(value) else value
    return Rewrite(found, stated, tuple(work.steps), conditions)


def _is_for_rules(site: Operator, context: ProofContext) -> bool:
    """Whether other rules go first: on an inner operator, a sum, an event after the bar, or indices that may meet."""
    inside, cells = site.args[0], context.depends(all_of(site.args))
    is_sum = kind_of(inside) in ("sum", "mean") or linear_terms(inside, context.is_random) != [(ONE, inside)]
    events = (each for each in context.split(site.given)[0] if mentions(each, context.named))
    pairs = combinations((each for each in cells if isinstance(each, Indexed) and each.index != EVERY), 2)
    return (
        any(map(has_operator, site.children()))
        or (is_sum and (len(cells) > 1 or contains(inside, "sum", "mean")))
        or any(map(context.is_random, subtrees(IndexRange, site)))
        or not all(map(context.is_point_of_density, events))
        or not all(context.differ(a.index, b.index) for a, b in pairs if a.index != b.index)
    )


def _laws_settling(site: Operator, involved: set[str], context: ProofContext) -> tuple[Law, ...]:
    """The laws of the names involved, or none if they do not give the joint law of all that the site mentions."""
    table, held = context.problem.symbols, involved - context.named
    laws = tuple(law for law in context.laws if law.density and law.names[0] in involved)
    is_tied = any(involved & tie for tie in table.ties) and (len(involved) > 1 or not _is_of_one(site, context))
    is_given_below = held and context.named.intersection(names(*site.given))
    are_below = all(held <= table.ancestors(law.names) for law in laws)
    return laws if are_below and not (is_tied or is_given_below) else ()


def _is_of_one(site: Operator, context: ProofContext) -> bool:
    """Whether it is about one variable, or one element of a sample."""
    cell, *others = context.depends(all_of(site.children())) or [EVERY]
    return not others and EVERY not in walk(cell)


def _needs_only_to_exist(site: Operator, context: ProofContext) -> bool:
    """Whether the calculus's conditions say no more than that. Elsewhere they may pick one case of several."""
    of_samples = all(EVERY in walk(each) for each in context.depends(all_of(site.children())))
    of_sums = of_samples and all(each.op in ("sum", "mean") for each in subtrees(Reduction, site))
    return _is_of_one(site, context) or (site.name == "E" and of_sums)


@rule("E Var P", "The elements of a sample have one distribution")
def identically_distributed(site: Operator, context: ProofContext) -> Node | None:
    element, *others = context.depends(all_of(site.args)) or [site]
    if others or site.given or not isinstance(element, Indexed) or any(subtrees(Reduction, site)):
        return None
    law = context.problem.symbols[element.base].law
    if not (law and law.span and law.density is None) or law.span.index in names(law.written):
        return None
    return (
        None
        if element.index in (law.span.low, EVERY)
        else substitute(site, {element: Indexed(element.base, law.span.low)})
    )


@rule("E", "A product of sums is a sum over all their indices, and a mean factorises where those differ")
def sample_moments(site: Operator, context: ProofContext) -> Rewrite | None:
    """For a product of sums that linearity cannot take apart, in variables that are independent and have no density."""
    core, used = site.args[0], context.problem.symbols.random_in(site)
    sums = list(filter(context.is_random, subtrees(Reduction, core)))
    if not sums or core == sums[0] or site.given or context.counts or context.named.issuperset(used):
        return None
    if has_operator(core) or contains(core, "Choice", "indicator") or multiplied_out(core, context.is_random):
        return None
    statements = (each for each in context.independences if each.kind == "independent" and not each.given)
    reason = next((each for each in statements if {*map(context.whole, used)} <= {*each.members}), None)
    if not reason or linear_terms(core, context.is_random) != [(ONE, core)]:
        return None
    steps: dict[Step, None] = {}

    def moment(of: Expr, variable: Expr) -> Expr:
        mean = like(site, "E", context.node(of))
        if known := context.substitutions.of(mean, context.differ):
            steps[Step(say("For one element:"), equal(mean, known.value))] = None
        return context.expr(known.value if known else mean)

    means = PolynomialMeans({name: context.samples.get(name) for name in used}, moment)
    value = means.of(context.expr(core))
    if value is None or not all(context.differ(*map(context.node, pair)) for pair in means.distinct):
        return None
    found = context.node(tidy(value, context.signs))
    counting = say("Where indices differ the expectation factorises. Count the terms of each kind.")
    return Rewrite(found, in_words(reason), (*steps, Step(counting, equal(site, found))))
