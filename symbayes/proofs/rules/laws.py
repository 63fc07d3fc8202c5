"""Moments worked from a named law, and moments of sums of independent terms."""

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.derivation.step import Step
from symbayes.distributions.cumulants import PolynomialMeans
from symbayes.distributions.integration import expectation, probability
from symbayes.model.families.law import Law
from symbayes.proofs.finder.cast import EVERY
from symbayes.proofs.independence import Independence
from symbayes.proofs.logic import all_of
from symbayes.proofs.rules.moments import like
from symbayes.proofs.rules.rule import Rewrite, kind_of, rule
from symbayes.proofs.rules.sums import multiplied_out
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import key, linear_terms, polynomial
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Indexed, Logic, Name, Node, Operator, Reduction, Rel, equal
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk, without_aliases


def _outermost(site: Operator, setting: Setting) -> tuple[Node, Law] | None:
    """A variable whose law holds whatever the values of the others that the site mentions."""
    inside, given = (setting.cast.depends(all_of(part)) for part in (site.args, site.given))
    for variable in sorted(inside - given, key=repr):
        law = setting.cast.law_of(variable)
        if (
            law is None
            or law.density is None
            or (isinstance(variable, Indexed) and (variable.index == EVERY or variable.ranked))
        ):
            continue
        parents, kin = setting.cast.depends(law.written), {variable} if len(law.variables) == 1 else set(law.variables)
        others = [setting.cast.law_of(each) for each in (inside | given) - kin - parents]
        unrelated = all(other and other is not law and law not in setting.cast.ancestors(other) for other in others)
        if unrelated and given.isdisjoint(kin) and (setting.cast.laws_independent or not others):
            return variable, law
    return None


@rule("E P", "From the distribution")
def from_law(site: Operator, setting: Setting) -> Rewrite | None:
    inside = all_of(site.args)
    if not setting.cast.laws or has_operator(inside) or not (found := _outermost(site, setting)):
        return None
    variable, law = found
    if site.name == "P" and not _is_comparison(inside):
        return None
    if site.name == "E" and len(setting.cast.depends(inside)) > 1 and len(linear_terms(inside, setting.is_random)) > 1:
        return None
    moved: dict[Node, Node] = {}
    if isinstance(variable, Indexed) and isinstance(law.variable, Indexed) and variable != law.variable:
        if mentions(inside, names(law.variable.index)):
            return None
        inside, moved = substitute(inside, {variable: law.variable}), {law.variable.index: variable.index}
    try:
        moment = (expectation if site.name == "E" else probability)(setting.expr(inside), law, setting.signs)
        value, written, *conditions = (
            substitute(each, moved)
            for each in (setting.node(moment.value), moment.written, *map(setting.node, moment.conditions))
        )
    except (Diverges, Unworkable, NotExpressible) as obstacle:
        setting.obstacles.append(str(obstacle))
        return None
    if any(map(setting.is_random, conditions)):
        return None
    setting.convergence |= dict.fromkeys(conditions)
    stated = say("{}", Rel((law.variable, law.written), ("~",)))
    if setting.is_random(value) or setting.is_random(written):
        return Rewrite(
            like(site, "E", value) if setting.is_random(value) else value,
            say("{}, with the other variables held fixed", stated),
            conditions=tuple(conditions),
        )
    weights = "mass function" if law.discrete else "density"
    chain = equal(site, value) if isinstance(written, Operator) else equal(site, written, value)
    step = Step(say("Weight by the {}. The value comes from {}.", weights, moment.kernel), chain)
    return Rewrite(value, stated, (step,), tuple(conditions))


def _is_comparison(event: Node) -> bool:
    return (
        all(map(_is_comparison, event.args))
        if isinstance(event, Logic)
        else isinstance(event, Rel) and "in" not in event.ops
    )


@rule("E Var P", "The elements of a sample have one distribution")
def identically_distributed(site: Operator, setting: Setting) -> Node | None:
    element, *others = setting.cast.depends(all_of(site.args)) or [site]
    law = setting.cast.law_of(element) if isinstance(element, Indexed) and not others and not site.given else None
    if not (law and law.span and law.density is None and isinstance(element, Indexed)) or element.ranked:
        return None
    first = Indexed(element.base, law.span.low)
    varies = (
        mentions(law.written, [law.span.index])
        or element.index == EVERY
        or any(isinstance(each, Reduction) for each in walk(site))
    )
    return None if varies or first == element else substitute(site, {element: first})


@rule("E", "Multiply out the sums, and group the terms by which indices coincide")
def sample_moments(site: Operator, setting: Setting) -> Rewrite | None:
    core = site.args[0]
    reason = _mutually_independent(core, setting) if not site.given and _is_product_of_sums(core, setting) else None
    if not reason:
        return None
    steps: dict[object, Step] = {}
    conditions: list[Node] = []

    def moment(of: Expr, variable: Expr) -> Expr:
        mean = Operator("E", (setting.node(of),))
        worked = from_law.rewrite(mean, setting)
        if isinstance(worked, Rewrite):
            steps.update((key(mean), step) for step in worked.steps)
            conditions.extend(worked.conditions)
            return setting.expr(worked.node)
        if known := setting.known.about(mean, setting.differ):
            steps[key(mean)] = Step(say("For one element:"), equal(mean, known.value))
        return setting.expr(known.value if known else mean)

    model = PolynomialMeans(
        {name: setting.cast.samples.get(name) for name in names(core) if name in setting.cast.random}, moment
    )
    value = model.of(setting.expr(core))
    if value is None or not all(setting.differ(setting.node(a), setting.node(b)) for a, b in model.distinct):
        return None
    found = setting.node(tidy(value, setting.signs))
    counting = say("Where indices differ the expectation factorises. Count the terms of each kind.")
    return Rewrite(found, reason.words(), (*steps.values(), Step(counting, equal(site, found))), tuple(conditions))


@rule("E P", "From the distribution of the statistic")
def of_statistic(site: Operator, setting: Setting) -> Rewrite | None:
    """What multiplying out cannot reach, such as E[max(x)] or E[1/mean(x)], is asked as a question about the sample."""
    cast, inside = setting.cast, all_of(site.args)
    statistics = [part for part in walk(inside) if isinstance(part, Reduction) and setting.is_random(part)]
    if not (setting.ask and statistics) or site.given or has_operator(inside) or cast.counts:
        return None
    is_core = linear_terms(inside, setting.is_random) == [(ONE, inside)]
    if site.name == "E" and (not is_core or _is_polynomial(inside, setting)):
        return None
    laws = [cast.law_of(each) for each in cast.depends(inside)]
    if not all(law and law.density for law in laws) or not _mutually_independent(inside, setting):
        return None
    answer = setting.ask(site, {})
    (result,) = answer.results
    # Only here do conditions say no more than that the mean exists. Elsewhere they may pick one case of several.
    of_sums = site.name == "E" and all(each.op in ("sum", "mean") for each in statistics)
    of_sums = of_sums and all(isinstance(each, Indexed) and each.index == EVERY for each in cast.depends(inside))
    if result.formula is None or (result.conditions and not of_sums):
        return None
    setting.convergence |= dict.fromkeys(result.conditions)
    return Rewrite(without_aliases(result.formula), (), answer.steps, result.conditions)


def _is_polynomial(core: Node, setting: Setting) -> bool:
    """In the observations and their sums."""
    factors = (pair for term in polynomial(core).values() for pair in term.factors.values())
    return all(
        power > 0 and kind_of(base) in ("sum", "mean", "Indexed", "Name")
        for base, power in factors
        if setting.is_random(base)
    )


def _is_product_of_sums(core: Node, setting: Setting) -> bool:
    """One that linearity cannot take apart, and that holds no operator, indicator or random number of terms."""
    sums = [part for part in walk(core) if isinstance(part, Reduction) and setting.is_random(part)]
    if not sums or core == sums[0] or setting.cast.counts or has_operator(core):
        return False
    if any(kind_of(part) in ("Choice", "indicator") for part in walk(core)):
        return False
    return linear_terms(core, setting.is_random) == [(ONE, core)] and not multiplied_out(core, setting.is_random)


def _mutually_independent(core: Node, setting: Setting) -> Independence | None:
    """A statement that has each variable and each whole sample in `core` as a member of its own."""
    used = setting.cast.random.intersection(names(core))
    for each in setting.independences:
        structure = each.structure
        whole = (
            member
            for member in structure.members
            if isinstance(member, Name) or (isinstance(member, Indexed) and member.base in each.families)
        )
        if structure.kind == "independent" and not structure.given and used <= set(names(*whole)):
            return each
    return None
