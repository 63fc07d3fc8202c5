"""Events that compare a variable with a level."""

from symbayes.proofs.logic import all_of, negated, simple_events, threshold
from symbayes.proofs.rules.events import chance
from symbayes.proofs.rules.rule import kind_of, rule
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import conjuncts, key
from symbayes.syntax import chances
from symbayes.syntax.tree import Call, Logic, Node, Operator, Reduction, Rel, equal, relation
from symbayes.syntax.walk import mentions


@rule("P", "The same event, written another way")
def at_most(site: Operator, setting: Setting) -> Node | None:
    """Where the claim compares one variable in several ways, each is written through `<=` and `=`."""
    parts = conjuncts(site.args)
    written = [each for other in setting.operators if other.name == "P" for each in simple_events(all_of(other.args))]
    for part in (each for each in parts if isinstance(each, Rel)):
        rest = [each for each in parts if each != part]
        as_typed = part.terms[0], part.terms[1], ">" in part.ops[0]
        variable, level, above = threshold(part, setting.is_random) or as_typed
        if not any(isinstance(each, Rel) and variable in each.terms and key(each) != key(part) for each in written):
            continue
        if above or part.ops == ("!=",):
            return chance((*rest, negated(chances.negated(part))), site)
        if part.ops in (("<",), (">",)):
            return chance((*rest, relation(variable, "<=", level), negated(equal(variable, level))), site)
    return None


@rule("P", "A maximum lies below a level, and a minimum above it, just when every one of the values does")
def extremes(site: Operator, setting: Setting) -> Node | None:
    def spread(event: Node) -> Node:
        if not (isinstance(event, Rel) and event.ops[0] in ("<", "<=", ">", ">=")):
            return event
        whole, level = event.terms
        if isinstance(whole, Call | Reduction) and kind_of(whole) in ("min", "max"):
            every = (kind_of(whole) == "max") == ("<" in event.ops[0])
            if isinstance(whole, Call):
                return Logic("and" if every else "or", tuple(Rel((each, level), event.ops) for each in whole.args))
            if not mentions(level, [whole.span.index]):
                return Reduction("all" if every else "any", Rel((whole.body, level), event.ops), whole.span)
        return event

    parts = conjuncts(site.args)
    found = tuple(map(spread, parts))
    return chance(found, site) if found != parts else None
