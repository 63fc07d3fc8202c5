"""Probabilities of unions, complements and conditions."""

from collections.abc import Sequence
from itertools import combinations

from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import (
    OMEGA,
    ONE,
    ZERO,
    Add,
    Call,
    Indexed,
    Logic,
    Mul,
    Name,
    Node,
    Operator,
    Over,
    Rel,
    Span,
    Values,
    add,
    equal,
    multiply,
)
from symbayes.notation.walk import mentions, names, substitute, walk
from symbayes.proofs.logic import all_of, any_of, negated, simple_events
from symbayes.proofs.rules.rule import Rewrite, kind_of, rule
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import conjuncts, key
from symbayes.steps.step import Step


def chance(events: Sequence[Node], like: Operator) -> Operator:
    """The probability of all the events, under the same condition as `like`."""
    return Operator(like.name, conjuncts(events) or (OMEGA,), like.given)


def exclusive(cases: Sequence[Node], within: Sequence[Node], setting: Setting) -> bool:
    return not any(setting.possible(*pair, *within) for pair in combinations(cases, 2))


def _context(site: Operator, setting: Setting) -> tuple[Node, ...]:
    return setting.event_parts(site.given)[0]


def _picked(site: Operator, op: str) -> tuple[Logic | None, list[Node]]:
    """The last of the events that is an `or` or a `not`, and the others."""
    parts = list(conjuncts(site.args))
    found = next((part for part in reversed(parts) if isinstance(part, Logic) and part.op == op), None)
    return found, [part for part in parts if part != found]


def _grounds(events: Sequence[Node], setting: Setting) -> Prose:
    return say(" by the assumptions") if setting.possible(*events, assuming=False) else ()


@rule("P", "By the axioms")
def certainty(site: Operator, setting: Setting) -> Rewrite | None:
    event, context = all_of(site.args), _context(site, setting)
    if not setting.possible(*context):
        return None
    for happens, level in ((event, ZERO), (negated(event), ONE)):
        if not setting.possible(happens, *context):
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
        setting.possible(one, negated(other), assuming=False) for one, other in ((before, after), (after, before))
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
        if not setting.possible(negated(part), *others, *context):
            kept = others
        elif isinstance(part, Logic) and part.op == "or":
            cases = list(part.args)
            for case in part.args:
                rest = list(cases)
                rest.remove(case)
                if rest and not setting.possible(case, *map(negated, rest), *others, *context):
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
        if key(other) != key(event) and not any(setting.possible(*each, assuming=False) for each in differences):
            return chance((other,), site)
    return None


@rule("P", "By De Morgan's laws")
def de_morgan(site: Operator, setting: Setting) -> Node | None:
    def turned(event: Node) -> Node:
        match event:
            case Over("any", body, span):
                return negated(Over("all", negated(body), span))
            case Logic("not", (Over("any", body, span),)):
                return Over("all", negated(body), span)
            case Logic("not", (Logic("or", cases),)):
                return all_of(map(negated, cases))
        return event

    parts = conjuncts(site.args)
    found = tuple(map(turned, parts))
    return chance(found, site) if found != parts else None


@rule("P", "Probabilities of exclusive events add (an axiom)")
def additivity(site: Operator, setting: Setting) -> Rewrite | None:
    union, rest = _picked(site, "or")
    if union and exclusive(union.args, (*rest, *_context(site, setting)), setting):
        return Rewrite(
            add(chance((*rest, case), site) for case in union.args), say("{} are exclusive", listed(union.args))
        )
    for part in rest if not union else ():
        if isinstance(part, Over) and part.op == "any" and (member := _exclusive_family(part, setting)):
            others = [each for each in rest if each != part]
            if not mentions(all_of((*others, *site.given)), [part.span.index]):
                total = Over("sum", chance((*others, part.body), site), part.span)
                return Rewrite(total, say("the {} are exclusive", member))
    return None


def _exclusive_family(over: Over, setting: Setting) -> Node | None:
    own = [
        each for each in conjuncts((over.body,)) if isinstance(each, Indexed) and each.index == Name(over.span.index)
    ]
    families = [union.body for each in setting.exclusive if isinstance(union := setting.union_of(each), Over)]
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
    if len(found) < 2 or not exclusive(cases, _context(found[0], setting), setting):
        return None
    whole = chance((any_of(cases),), found[0])
    terms = (whole if term is found[0] else term for term in site.terms if term is found[0] or term not in found)
    return Rewrite(add(terms), say("{} are exclusive", listed(cases)))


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
    return chance((*rest, *shared), site) if shared and not setting.possible(*rest, *shared, negated(union)) else None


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


@rule("P", "Split the comparison into exclusive cases")
def comparisons(site: Operator, setting: Setting) -> Node | None:
    """Where the claim compares one variable in several ways, each is written through `<=` and `<`."""
    parts = conjuncts(site.args)
    written = {each for other in setting.operators if other.name == "P" for each in simple_events(all_of(other.args))}
    for part in parts:
        if isinstance(part, Rel) and part.ops[0] in _OPPOSITE:
            (left, right), op = part.terms, part.ops[0]
            if not setting.is_random(left):
                left, right, op = right, left, op.translate(str.maketrans("<>", "><"))
            rivals = (
                each for each in written if isinstance(each, Rel) and left in each.terms and key(each) != key(part)
            )
            if op in (">", ">=", "!=", "<") and any(rivals):
                rest = [each for each in parts if each != part]
                if op == "<":
                    return chance((*rest, Rel((left, right), ("<=",))), site) - chance(
                        (*rest, equal(left, right)), site
                    )
                return (chance(rest, site) if rest else ONE) - chance(
                    (*rest, Rel((left, right), (_OPPOSITE[op],))), site
                )
    return None


@rule("P", "A maximum lies below a level, and a minimum above it, just when every one of the values does")
def extremes(site: Operator, setting: Setting) -> Node | None:
    def spread(event: Node) -> Node:
        if not (isinstance(event, Rel) and event.ops[0] in ("<", "<=", ">", ">=")):
            return event
        whole, level = event.terms
        if isinstance(whole, Call | Over) and kind_of(whole) in ("min", "max"):
            every = (kind_of(whole) == "max") == ("<" in event.ops[0])
            if isinstance(whole, Call):
                return Logic("and" if every else "or", tuple(Rel((each, level), event.ops) for each in whole.args))
            if not mentions(level, [whole.span.index]):
                return Over("all" if every else "any", Rel((whole.body, level), event.ops), whole.span)
        return event

    parts = conjuncts(site.args)
    found = tuple(map(spread, parts))
    return chance(found, site) if found != parts else None


_OPPOSITE = {">": "<=", ">=": "<", "!=": "=", "<": ">=", "<=": ">", "=": "!="}


@rule("P pdf", "By the definition of conditional probability")
def conditional(site: Operator, setting: Setting) -> Node | None:
    events, variables = setting.event_parts(site.given)
    points = [setting.is_point_of_density(each) for each in events]
    if not events or (not all(points) if site.name == "pdf" else any(points)):
        return None
    return Operator(site.name, conjuncts((*site.args, *events)), variables) / Operator(site.name, events, variables)


@rule("Mul", "By the product rule")
def product_rule(site: Mul, setting: Setting) -> Node | None:
    for first, second in conditioned_pairs(site, ("P", "pdf")):
        if first.name == second.name:
            merged = Operator(first.name, conjuncts((*first.args, *second.args)), second.given)
            if site.factors.index(second) < site.factors.index(first):
                merged = Operator(first.name, conjuncts((*second.args, *first.args)), second.given)
            return merged_into(site, first, second, merged)
    return None


def conditioned_pairs(site: Mul, kinds: Sequence[str]) -> list[tuple[Operator, Operator]]:
    """Factors `f(... | B, C)` and `P(B | C)`."""
    found = [each for each in site.factors if isinstance(each, Operator)]
    return [
        (first, second)
        for first in found
        for second in found
        if first.name in kinds and second.name in ("P", "pdf") and first is not second
        if set(map(key, conjuncts(first.given))) == set(map(key, conjuncts((*second.args, *second.given))))
    ]


def merged_into(site: Mul, first: Node, second: Node, merged: Node) -> Node:
    factors = list(site.factors)
    factors[factors.index(first)] = merged
    factors.remove(second)
    return multiply(factors)


def restricted(site: Operator, event: Node) -> Operator:
    """The part of a probability or an expectation that comes from the event."""
    if site.name == "E":
        return Operator("E", (site.args[0] * Call("indicator", (event,)),), site.given)
    return chance((*site.args, event), site)


@rule("P E", "Split into exclusive cases that cover everything, and add")
def cases(site: Operator, setting: Setting) -> Rewrite | None:
    """Over a partition, or over the condition that makes the events independent."""
    if site.name == "E" and not any(each.name == "E" and _context(each, setting) for each in setting.operators):
        return None
    mentioned = {part for root in (*site.args, *site.given) for part in walk(root)}
    parts = conjuncts(site.args)
    splits = list(setting.partitions)
    for each in setting.independences if site.name == "P" and not site.given else ():
        if len(condition := each.structure.given) == 1 and setting.cast.is_event(condition[0]):
            both = (condition[0], negated(condition[0]))
            several = len(parts) > 1 or any(isinstance(part, Over) for part in parts)
            if (
                several
                and each.separates(parts, (), condition, setting.differ)
                and all(setting.is_conditioned_on([c]) for c in both)
            ):
                splits.append(both)
    for split in splits:
        if any(setting.independent(site.args, (case,), site.given) for case in split):
            continue
        if mentioned.isdisjoint(
            each for case in split for each in simple_events(case)
        ) and setting.cast.is_about_chance(site):
            return Rewrite(
                add(restricted(site, case) for case in split), say("exactly one of {} happens", listed(split))
            )
    return None


@rule("P pdf", "Split into exclusive cases that cover everything, and add")
def hypotheses(site: Operator, setting: Setting) -> Rewrite | None:
    """Over the cases of a sum in the claim, where fixing the case makes the events independent."""
    parts = conjuncts(site.args)
    for span in dict.fromkeys(each.span for each in setting.written if isinstance(each, Over) and not site.given):
        op = "sum" if site.name == "P" else "integral"
        case, why = covering_case(Over(op, site, span), setting)
        if case is None or mentions(site, [span.index]):
            continue
        own = setting.cast.depends(case)
        tangled = any(setting.cast.depends(part) > own for part in parts)
        several = (len(parts) > 1 or isinstance(parts[0], Over)) and not mentions(site, names(*own))
        causes = (each for each in setting.independences if each.structure.given)
        if tangled or (several and any(each.separates(parts, (), (case,), setting.differ) for each in causes)):
            return Rewrite(Over(op, restricted(site, case), span), why)
    return None


@rule(
    "sum integral",
    "Add up over exclusive cases that cover everything",
    "Split into exclusive cases that cover everything, and add",
)
def marginal(site: Over, setting: Setting) -> Rewrite | None:
    body, index = site.body, site.span.index
    if not isinstance(body, Operator) or mentions(all_of(body.given), [index]):
        return None
    case, why = covering_case(site, setting)
    parts = conjuncts(body.args)
    rest = [part for part in parts if case is None or key(part) != key(case)]
    if body.name != ("P" if site.op == "sum" else "pdf") or len(rest) == len(parts) or mentions(all_of(rest), [index]):
        return None
    whole = chance(rest, body) if rest else ONE
    if site.op == "integral":
        return Rewrite(whole, say("a density gives probabilities by integration, and {}", why))
    union = Operator("P", (Over("any", all_of(parts), site.span),), body.given)
    steps = (
        Step(say("Probabilities of exclusive events add (an axiom)."), equal(site, union)),
        Step(say("The union is {}, as {}.", all_of(rest) if rest else "the certain event", why), equal(union, whole)),
    )
    return Rewrite(whole, why, steps)


def covering_case(site: Over, setting: Setting) -> tuple[Node | None, Prose]:
    """The event that the index picks out, if exactly one of these events happens."""
    index = Name(site.span.index)
    if isinstance(site.span, Values) and setting.suits(site.op, site.span.variable):
        return equal(site.span.variable, index), say("{} takes exactly one value", site.span.variable)
    for structure in setting.exclusive:
        union = setting.union_of(structure)
        if structure.kind == "partition" and isinstance(union, Over) and site.op == "sum":
            if site.span == Span(index.id, *union.span.children()):
                case = substitute(union.body, {Name(union.span.index): index})
                return case, say("exactly one of the {} happens", case)
    return None, ()
