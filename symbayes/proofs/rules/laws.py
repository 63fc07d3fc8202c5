"""Moments worked from a named law, and moments of sums of independent terms."""

from symbayes.algebra.expectations import Expectations
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.families.law import Law
from symbayes.families.moments import expectation, probability
from symbayes.notation.arranging import NotExpressible
from symbayes.notation.bridge import Expr
from symbayes.notation.prose import say
from symbayes.notation.tree import Call, Choice, Indexed, Logic, Name, Node, Operator, Over, Rel, Span, equal
from symbayes.notation.walk import mentions, names, substitute, walk
from symbayes.proofs.logic import all_of
from symbayes.proofs.rules.moments import like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.rules.sums import multiplied_out
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import key, linear_terms
from symbayes.steps.step import Step
from symbayes.worlds.assumed.cast import EVERY
from symbayes.worlds.assumed.program import has_operator


def _law_of(variable: Node, setting: Setting) -> Law | None:
    own = names(variable)[0]
    return next((law for law in setting.cast.laws if any(names(each)[0] == own for each in law.variables)), None)


def _ancestors(law: Law, setting: Setting) -> list[Law]:
    parents = (_law_of(each, setting) for each in setting.cast.depends(law.written))
    return [
        each for parent in parents if parent and parent is not law for each in (parent, *_ancestors(parent, setting))
    ]


def _outermost(site: Operator, setting: Setting) -> tuple[Node, Law] | None:
    """A variable whose law holds whatever the values of the others that the site mentions."""
    inside, given = (setting.cast.depends(all_of(part)) for part in (site.args, site.given))
    for variable in sorted(inside - given, key=repr):
        law = _law_of(variable, setting)
        if (
            law is None
            or law.density is None
            or (isinstance(variable, Indexed) and (variable.index == EVERY or variable.ranked))
        ):
            continue
        parents, kin = setting.cast.depends(law.written), {variable} if len(law.variables) == 1 else set(law.variables)
        others = [_law_of(each, setting) for each in (inside | given) - kin - parents]
        unrelated = all(other and other is not law and law not in _ancestors(other, setting) for other in others)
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
    law = _law_of(element, setting) if isinstance(element, Indexed) and not others and not site.given else None
    if not (law and law.span and law.density is None and isinstance(element, Indexed)) or element.ranked:
        return None
    first = Indexed(element.base, law.span.low)
    varies = (
        mentions(law.written, [law.span.index])
        or element.index == EVERY
        or any(isinstance(each, Over) for each in walk(site))
    )
    return None if varies or first == element else substitute(site, {element: first})


@rule("E", "Multiply out the sums, and group the terms by which indices coincide")
def sample_moments(site: Operator, setting: Setting) -> Rewrite | None:
    core = site.args[0]
    sums = [part for part in walk(core) if isinstance(part, Over) and setting.is_random(part)]
    if (
        site.given
        or not sums
        or setting.cast.counts
        or has_operator(core)
        or len(linear_terms(core, setting.is_random)) > 1
    ):
        return None
    if (
        core == sums[0]
        or multiplied_out(core, setting.is_random)
        or any(isinstance(part, Choice) or (isinstance(part, Call) and part.name == "indicator") for part in walk(core))
    ):
        return None
    used = [name for name in names(core) if name in setting.cast.random]
    for each in setting.independences:
        members = [
            member
            for member in each.structure.members
            if isinstance(member, Name | Indexed) and names(member)[0] in used
        ]
        whole = all(isinstance(member, Name) or member.base in each.families for member in members)
        if each.structure.kind == "independent" and not each.structure.given and whole and len(members) == len(used):
            break
    else:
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
        known = setting.known.about(mean, setting.differ)
        if known:
            steps[key(mean)] = Step(say("For one element:"), equal(mean, known.value))
        return setting.expr(known.value if known else mean)

    spans: dict[str, Span | None] = {name: setting.cast.samples.get(name) for name in used}
    model = Expectations(spans, moment)
    value = model.of(setting.expr(core))
    if value is None or not all(setting.differ(*map(setting.node, pair)) for pair in model.distinct):
        return None
    found = setting.node(tidy(value, setting.signs))
    whole_ = Step(
        say("Where indices differ the expectation factorises. Count the terms of each kind."), equal(site, found)
    )
    return Rewrite(found, each.words(), (*steps.values(), whole_), tuple(conditions))
