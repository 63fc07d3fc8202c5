"""What would make a false equation true."""

from collections.abc import Iterator
from dataclasses import replace

from symbayes.derivation.step import Step
from symbayes.model.problem import Structure
from symbayes.proofs.counterexamples import Trials
from symbayes.proofs.equations import rewriter_of
from symbayes.proofs.finder import Cast, drafts
from symbayes.proofs.independence import in_words
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import collected, node_of, polynomial
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ZERO, Indexed, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import names, walk


def mending(link: Node, rewriter: Rewriter) -> tuple[Prose, list[Step]]:
    """The assumption that would make an equation true, and the term that it lacks."""
    if not (isinstance(link, Rel) and link.ops == ("=",)):
        return (), []
    left, right = link.terms
    remark = next(
        (say("It would be true if {}.", words) for words in _missing_assumptions(link, rewriter.setting.cast)), ()
    )
    lacking = _missing_term(left, right, rewriter)
    if lacking is None or ZERO in link.terms:
        return remark, []
    if not polynomial(rewriter.normal(right)):
        return say("The right side is always 0."), []
    mended = equal(left, collected(right + lacking) if _cancels(right, lacking) else right + lacking)
    return say("{}{}In general, {}.", remark, " " if remark else "", mended), [
        Step(say("What is true in general:"), mended)
    ]


def _cancels(right: Node, lacking: Node) -> bool:
    return len(polynomial(right + lacking)) < len(polynomial(right)) + len(polynomial(lacking))


def _missing_term(left: Node, right: Node, rewriter: Rewriter) -> Node | None:
    """The shortest way to write the difference, if it is short."""
    forms = [[side, *(move.after for move in rewriter.simplified(side))] for side in (left, right)]
    gaps = [polynomial(ours - theirs) for ours in forms[0][1:] for theirs in forms[1]] + [
        polynomial(left - theirs) for theirs in forms[1][1:]
    ]
    written = set(polynomial(left))
    gaps = [gap for gap in gaps if 0 < len(gap) <= 2 and written.isdisjoint(gap)]
    return min((node_of(gap) for gap in gaps), key=lambda gap: sum(1 for _ in walk(gap)), default=None)


def _missing_assumptions(link: Rel, cast: Cast) -> Iterator[Prose]:
    given = [each for part in walk(link) if isinstance(part, Operator) for each in part.given if isinstance(each, Name)]
    members = tuple(
        Indexed(name, Name(cast.samples[name].index)) if name in cast.samples else Name(name)
        for name in names(link)
        if name in cast.random
    )
    if cast.laws or not members or (len(members) < 2 and isinstance(members[0], Name)):
        return
    candidates = [Structure("independent", members)]
    candidates += [
        Structure("independent", rest, (each,))
        for each in dict.fromkeys(given)
        if len(rest := tuple(m for m in members if m != each)) > 1
    ]
    candidates += [Structure("exclusive", members)] * cast.events.issuperset(names(*members)[:1])
    for structure in candidates if all("independent" in each.kind for each in cast.structures) else ():
        rewriter = rewriter_of(replace(cast.problem, structures=(*cast.problem.structures, structure)), link)
        try:
            proved = rewriter.through_normal_forms(link.terms[0], link.terms[1], algebra=False) is not None
        except ZeroDivisionError:
            continue
        if proved and _can_hold(link, rewriter.setting.cast):
            yield in_words(structure, "were")


def _can_hold(link: Rel, cast: Cast) -> bool:
    """Whether the assumptions, with the new one, leave the claim something to say."""
    if not (cast.facts or cast.problem.structures[:-1]):
        return True
    trials = Trials(link, cast)
    return any(trials.failure(filter(None, [draft.env()])) or trials.defined for draft in drafts(cast, 12))
