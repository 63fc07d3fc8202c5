"""Whether working whose lines all hold has arrived at what was asked."""

from collections.abc import Iterator, Sequence

from symbayes.grading.answers.key import Key
from symbayes.grading.targets import without_hats
from symbayes.grading.working.judging import Judge, outside_hats
from symbayes.grading.working.labels import is_hat, is_labelled, with_meanings
from symbayes.grading.working.statements import Chain
from symbayes.language.problem import Prove
from symbayes.notation.bridge import to_sympy
from symbayes.notation.printing import plain
from symbayes.notation.tree import CONST, Logic, Name, Node, Operator, Over, Rel, Span, equal
from symbayes.notation.walk import mentions, names, rewrite, substitute, walk, without_aliases
from symbayes.steps.result import Status

_EQUALS = ("=", "≈")


def is_reached(key: Key, judge: Judge, chains: Sequence[Chain]) -> bool:
    if isinstance(key.goal, Prove):
        links = [link for chain in chains for link in chain.links]
        return key.result.status != Status.REFUTED and _proves(key.goal.claim, links)
    if key.is_estimate:
        return any(_estimates(key, judge, each) for each in chains)
    return any(_answers(key, judge, chain) for chain in chains)


def solved_for(chain: Chain, judge: Judge) -> Iterator[tuple[Node, Node]]:
    """Each function of the unknowns alone that the chain equates to a formula in what is known."""
    unknowns = {*judge.key.unknowns}
    for subject, formula in _equated(chain):
        hatted = {name for part in walk(formula) if is_hat(part) for name in names(part)}
        is_known = unknowns.isdisjoint(outside_hats(formula)) and hatted <= judge.solved - {*names(subject)}
        if (
            is_known
            and names(subject)
            and {*names(subject)} <= unknowns
            and not is_labelled(subject + formula, judge.problem)
        ):
            yield subject, formula


def _estimates(key: Key, judge: Judge, chain: Chain) -> bool:
    for subject, formula in solved_for(chain, judge):
        bare = without_hats(subject)
        if _form(key.target) in (_form(bare), _form(bare**2)):
            return judge.equation(equal(bare, formula), everywhere=True) is None or "≈" in chain.ops
    return False


def _answers(key: Key, judge: Judge, chain: Chain) -> bool:
    if key.question == "Posterior" and any(_is_law(link, key) for link in chain.links):
        return True
    for subject, formula in _equated(chain, key.question.endswith("Likelihood")):
        is_worked = not is_labelled(formula, key.problem) and not any(map(is_hat, walk(formula)))
        if is_worked and is_labelled(subject, key.problem) and _is_subject(subject, key, judge):
            return True
    return False


def _is_law(link: Rel, key: Key) -> bool:
    meant = with_meanings(link, key.problem)
    if not isinstance(meant, Rel) or meant.ops != ("~",):
        return False
    return mentions(meant.terms[0], names(key.subject)) and all(
        law.written != meant.terms[1] for law in key.problem.laws
    )


def _is_subject(term: Node, key: Key, judge: Judge) -> bool:
    """Spelt in any way: `P(B ∩ A)` for `P(A, B)`, `ℓ(θ)` for `LogLikelihood(θ)`."""
    asked = getattr(key.goal, "asked", key.subject)
    is_alike = key.problem.model is not None or {*names(with_meanings(equal(term, term), key.problem))} == {
        *names(asked)
    }
    return _form(term) == _form(asked) or (is_alike and judge.holds(equal(term, asked), judge.worlds, ()) is None)


def _equated(chain: Chain, loosely: bool = False) -> Iterator[tuple[Node, Node]]:
    """The pairs of terms that are joined by `=` and `≈` alone."""
    for j, first in enumerate(chain.terms):
        for k in range(j + 1, len(chain.terms)):
            if chain.ops[k - 1] not in (*_EQUALS, *"∝" * loosely) or (CONST in walk(chain.terms[k]) and not loosely):
                break
            yield from ((first, chain.terms[k]), (chain.terms[k], first))


def _proves(claim: Node, links: Sequence[Rel]) -> bool:
    """Each link of the claim is arrived at, and something more is said than the claim itself."""
    if not isinstance(claim, Rel):
        return False
    own = [{*map(_form, link.terms)} for link in claim.links()]
    sides = ({*map(_form, link.terms)} for link in links if mentions(link, names(claim)))
    return any(len(pair) == 2 and pair not in own for pair in sides) and all(
        _leads(each, links) for each in claim.links()
    )


def _leads(goal: Rel, links: Sequence[Rel]) -> bool:
    """Whether a path of equalities, and of inequalities that point the right way, joins its sides."""
    direction = goal.ops[0][0]
    steps = []
    for link in links:
        left, right = map(_form, link.terms)
        op = link.ops[0][0]
        steps += [(left, right)] * (op in ("=", direction)) + [(right, left)] * (
            op == "=" or {op, direction} == {"<", ">"}
        )
    reached, end = {_form(goal.terms[0])}, _form(goal.terms[1])
    while fresh := {after for before, after in steps if before in reached} - reached:
        reached |= fresh
    return end in reached


def _form(term: Node) -> object:
    """The same for formulas that differ only in order, brackets, or the name of an index."""

    def ordered(part: Node) -> Node:
        match part:
            case Operator(name, args, given):
                inside = _conjuncts(args) if name == "P" else tuple(Name(str(to_sympy(each))) for each in args)
                return Operator(name, inside, _conjuncts(given))
            case Logic("and" | "or" as op, args):
                return Logic(op, tuple(sorted(args, key=plain)))
            case Over(op, body, Span(index, low, high)) if index != "i" and "i" not in names(body):
                return Over(op, substitute(body, {Name(index): Name("i")}), Span("i", low, high))
        return part

    return to_sympy(rewrite(without_aliases(term), ordered))


def _conjuncts(events: Sequence[Node]) -> tuple[Node, ...]:
    parts = (each.args if isinstance(each, Logic) and each.op == "and" else (each,) for each in events)
    return tuple(sorted((each for part in parts for each in part), key=plain))
