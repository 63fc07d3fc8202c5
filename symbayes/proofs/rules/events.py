"""Probabilities of unions and complements."""

from collections.abc import Sequence
from itertools import combinations

from symbayes.proofs.logic import all_of, any_of, negated
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import conjuncts, key
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import OMEGA, ONE, ZERO, Add, Indexed, Logic, Name, Node, Operator, Reduction, add, equal
from symbayes.syntax.walk import mentions


def chance(events: Sequence[Node], like: Operator) -> Operator:
    """The probability of all the events, under the same condition as `like`."""
    return Operator(like.name, conjuncts(events) or (OMEGA,), like.given)


def exclusive(cases: Sequence[Node], within: Sequence[Node], setting: Setting) -> bool:
    return not any(setting.outcomes.possible(*pair, *within) for pair in combinations(cases, 2))


def events_given(site: Operator, setting: Setting) -> tuple[Node, ...]:
    return setting.event_parts(site.given)[0]


def _picked(site: Operator, op: str) -> tuple[Logic | None, list[Node]]:
    """The last of the events that is an `or` or a `not`, and the others."""
    parts = list(conjuncts(site.args))
    found = next((part for part in reversed(parts) if isinstance(part, Logic) and part.op == op), None)
    return found, [part for part in parts if part != found]


def _grounds(events: Sequence[Node], setting: Setting) -> Prose:
    return say(" by the assumptions") if setting.outcomes.possible(*events, assuming=False) else ()


@rule("P", "By the axioms")
def certainty(site: Operator, setting: Setting) -> Rewrite | None:
    event, context = all_of(site.args), events_given(site, setting)
    if not setting.outcomes.possible(*context):
        return None
    for happens, level in ((event, ZERO), (negated(event), ONE)):
        if not setting.outcomes.possible(happens, *context):
            under = say(
                "{}{}", say(" given {}", all_of(context)) if context else (), _grounds((happens, *context), setting)
            )
            if level == ZERO:
                return Rewrite(
                    level, say("{} cannot happen{}, so adding it to any event adds no probability", event, under)
                )
            axiom = equal(Operator("P", (OMEGA,)), ONE)
            return Rewrite(level, (axiom,) if event == OMEGA else say("{} is certain{}, and {}", event, under, axiom))
    return None


@rule("P", "The same event, written another way")
def same_event(site: Operator, setting: Setting) -> Rewrite | None:
    context, variables = setting.event_parts(site.given)
    events, given = _pruned(conjuncts(site.args), context, setting), _pruned(context, (), setting)
    if (events, given) == (conjuncts(site.args), context):
        return None
    before, after = all_of((*site.args, *context)), all_of((*events, *given))
    assumed = any(
        setting.outcomes.possible(one, negated(other), assuming=False)
        for one, other in ((before, after), (after, before))
    )
    return Rewrite(
        Operator("P", events or (OMEGA,), (*given, *variables)), say("the assumptions make it so") if assumed else ()
    )


def _pruned(parts: Sequence[Node], context: Sequence[Node], setting: Setting) -> tuple[Node, ...]:
    """Without double negations, and without any part that the others make idle."""
    kept = list(conjuncts(map(_without_double_negation, parts)))
    for part in reversed(list(kept)):
        others = list(kept)
        others.remove(part)
        if not setting.outcomes.possible(negated(part), *others, *context):
            kept = others
        elif isinstance(part, Logic) and part.op == "or":
            cases = list(part.args)
            for case in part.args:
                rest = list(cases)
                rest.remove(case)
                if rest and not setting.outcomes.possible(case, *map(negated, rest), *others, *context):
                    cases = rest
            kept[kept.index(part)] = any_of(cases)
    return conjuncts(kept)


def _without_double_negation(event: Node) -> Node:
    match event:
        case Logic("not", (Logic("not", (inner,)),)):
            return _without_double_negation(inner)
        case Logic():
            return event.map(_without_double_negation)
    return event


@rule("P", "The same event, by the laws of sets")
def respelt(site: Operator, setting: Setting) -> Node | None:
    """As the claim writes it elsewhere."""
    event = all_of(site.args)
    for other in (all_of(each.args) for each in setting.operators if each.name == "P"):
        differences = ((event, negated(other)), (other, negated(event)))
        if key(other) != key(event) and not any(
            setting.outcomes.possible(*each, assuming=False) for each in differences
        ):
            return chance((other,), site)
    return None


@rule("P", "By De Morgan's laws")
def de_morgan(site: Operator, setting: Setting) -> Node | None:
    def turned(event: Node) -> Node:
        match event:
            case Reduction("any", body, span):
                return negated(Reduction("all", negated(body), span))
            case Logic("not", (Reduction("any", body, span),)):
                return Reduction("all", negated(body), span)
            case Logic("not", (Logic("or", cases),)):
                return all_of(map(negated, cases))
        return event

    parts = conjuncts(site.args)
    found = tuple(map(turned, parts))
    return chance(found, site) if found != parts else None


@rule("P", "Probabilities of exclusive events add (an axiom)")
def additivity(site: Operator, setting: Setting) -> Rewrite | None:
    union, rest = _picked(site, "or")
    if union and exclusive(union.args, (*rest, *events_given(site, setting)), setting):
        return Rewrite(
            add(chance((*rest, case), site) for case in union.args), say("{} are exclusive", listed(union.args))
        )
    for part in rest if not union else ():
        if isinstance(part, Reduction) and part.op == "any" and (member := _exclusive_family(part, setting)):
            others = [each for each in rest if each != part]
            if not mentions(all_of((*others, *site.given)), [part.span.index]):
                total = Reduction("sum", chance((*others, part.body), site), part.span)
                return Rewrite(total, say("the {} are exclusive", member))
    return None


def _exclusive_family(over: Reduction, setting: Setting) -> Node | None:
    own = [
        each for each in conjuncts((over.body,)) if isinstance(each, Indexed) and each.index == Name(over.span.index)
    ]
    families = [
        union.body
        for each in setting.outcomes.exclusive
        if isinstance(union := setting.outcomes.union_of(each), Reduction)
    ]
    return next((each for each in own if any(isinstance(f, Indexed) and f.base == each.base for f in families)), None)


@rule("P", "Write the union as exclusive pieces, whose probabilities add")
def exclusive_pieces(site: Operator, setting: Setting) -> Node | None:
    union, rest = _picked(site, "or")
    if not union or len(union.args) > 2:
        return None
    first, second = union.args
    return chance((*rest, first), site) + chance((*rest, second, negated(first)), site)


@rule("Add", "Probabilities of exclusive events add (an axiom)")
def joined(site: Add, setting: Setting) -> Rewrite | None:
    found = [term for term in site.terms if isinstance(term, Operator) and term.name == "P"]
    found = [each for each in found if each.given == found[0].given]
    cases = [all_of(each.args) for each in found]
    if len(found) < 2 or not exclusive(cases, events_given(found[0], setting), setting):
        return None
    whole = chance((any_of(cases),), found[0])
    if isinstance(simpler := reunited.rewrite(whole, setting), Operator):
        why = say("{} are exclusive, and their union is {}", listed(cases), all_of(simpler.args))
        whole = simpler
    else:
        why = say("{} are exclusive", listed(cases))
    terms = (whole if term is found[0] else term for term in site.terms if term is found[0] or term not in found)
    return Rewrite(add(terms), why)


@rule("P", "Probabilities of exclusive events add (an axiom)")
def by_subtraction(site: Operator, setting: Setting) -> Rewrite | None:
    complement, rest = _picked(site, "not")
    if not complement:
        return None
    inside, outside = all_of((*rest, *complement.args)), all_of(site.args)
    whole = chance((any_of((inside, outside)),), site)
    return Rewrite(whole - chance((inside,), site), say("{} and {} are exclusive", inside, outside))


@rule("P", "The same event, by the laws of sets")
def reunited(site: Operator, setting: Setting) -> Node | None:
    """`(A and B) or (A and not B)` is A."""
    union, rest = _picked(site, "or")
    if not union:
        return None
    shared = [part for part in conjuncts(union.args[:1]) if all(part in conjuncts((case,)) for case in union.args)]
    return (
        chance((*rest, *shared), site)
        if shared and not setting.outcomes.possible(*rest, *shared, negated(union))
        else None
    )


@rule("P", "By the complement rule")
def complement(site: Operator, setting: Setting) -> Node | None:
    found, rest = _picked(site, "not")
    return 1 - chance(found.args, site) if found and not rest else None


@rule("P", "By the difference rule")
def difference(site: Operator, setting: Setting) -> Node | None:
    found, rest = _picked(site, "not")
    if not (found and rest):
        return None
    return chance(rest, site) - chance(
        [negated(part) if part == found else part for part in conjuncts(site.args)], site
    )


@rule("P", "By inclusion–exclusion for two events")
def inclusion_exclusion(site: Operator, setting: Setting) -> Node | None:
    union, rest = _picked(site, "or")
    if not union:
        return None
    first, last = any_of(union.args[:-1]), union.args[-1]
    return chance((*rest, first), site) + chance((*rest, last), site) - chance((*rest, first, last), site)
