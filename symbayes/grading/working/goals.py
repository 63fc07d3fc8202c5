"""Whether working whose lines all hold has arrived at what was asked."""

from collections.abc import Iterator, Sequence

from symbayes.derivation.result import Status
from symbayes.grading.answers.formulas import compared
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.numbers import decimals
from symbayes.grading.answers.reference import Comparison
from symbayes.grading.answers.vocabulary import INTERVALS, TESTS
from symbayes.grading.extremes import is_piecewise
from symbayes.grading.working.context import WorkingContext
from symbayes.grading.working.labels import LABELS, is_labelled, outside_hats, under_hats, with_meanings
from symbayes.grading.working.proofs import form, leads, proves
from symbayes.grading.working.statements import Chain
from symbayes.model.problem import Find, Prove
from symbayes.syntax.evaluation.comparing import written
from symbayes.syntax.tree import CONST, Logic, Node, Operator, Rel, equal
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import is_hat, literal, mentions, names, walk, without_aliases, without_hats

_EQUALS = ("=", "≈")


def is_reached(key: Key, context: WorkingContext, chains: Sequence[Chain]) -> bool:
    links = [link for chain in chains for link in chain.links]
    if isinstance(key.goal, Prove):
        return key.result.status != Status.REFUTED and proves(key.goal.claim, links)
    if key.result.status == Status.UNDETERMINED and key.result.bounds:
        low, high = key.result.bounds
        return all(leads(bound, links) for bound in Rel((low, key.subject, high), ("<=", "<=")).links())
    if key.is_estimate:
        return any(_estimates(key, context, each) for each in chains)
    return any(_answers(key, context, chain) for chain in chains)


def solved_for(chain: Chain, context: WorkingContext) -> Iterator[tuple[Node, Node]]:
    """Each function of the unknowns alone that the chain equates to a formula in what is known."""
    unknowns = {*context.key.unknowns}
    for subject, formula in _equated(chain):
        hatted = under_hats(formula)
        is_known = unknowns.isdisjoint(outside_hats(formula)) and hatted <= context.solved - {*names(subject)}
        is_unknown = names(subject) and {*names(subject)} <= unknowns and not isinstance(subject, Logic)
        if (
            is_known
            and is_unknown
            and not isinstance(formula, Logic)
            and not is_labelled(subject + formula, context.problem)
        ):
            yield subject, formula


def shows_working(key: Key, context: WorkingContext, chains: Sequence[Chain]) -> bool:
    """Whether there is more to it than the answer, in whatever forms."""
    if isinstance(key.goal, Prove):
        return True
    links = {link for chain in chains for link in chain.links if link.terms[0] != link.terms[1]}
    if key.is_estimate:
        answers = {frozenset(pair) for chain in chains for pair in solved_for(chain, context)}
        steps = (link for link in links if frozenset(link.terms) not in answers)
        return any(_is_worked_step(step, key) and not _is_truism(step, context) for step in steps)
    steps = (link for link in links - {*key.problem.facts} if not all(map(_is_plain_number, link.terms)))
    return len({frozenset(step.terms) for step in steps}) > (
        0 if key.result.best or key.question in (*TESTS, *INTERVALS) else 1
    )


def _is_worked_step(link: Rel, key: Key) -> bool:
    """It has a formula in the unknowns, or ties a label to the data. `ℓ′(θ) = 0` and `ℓ = log L` do neither.

    Where the problem has data, so does working out a statistic of them.
    """
    is_statistic = mentions(link, key.outcomes) and not mentions(link, key.unknowns)
    if is_statistic and key.result.number is not None and not names(link.terms[1]):
        return True
    has_formula = any(mentions(term, key.unknowns) and not is_labelled(term, key.problem) for term in link.terms)
    return has_formula or (is_labelled(link, key.problem) and not {*names(link)} <= {*key.unknowns, *LABELS, *DATA})


def _is_truism(link: Rel, context: WorkingContext) -> bool:
    """Such as `θ + θ = 2θ`, which says nothing of the data."""
    is_bare = {*names(link)} <= {*context.key.unknowns} and not is_labelled(link, context.problem)
    return is_bare and not any(map(is_hat, walk(link))) and not context.problem.data and context.fault(link) is None


def _is_plain_number(term: Node) -> bool:
    return written(term) is not None or (literal(term) is not None and not decimals(term))


def as_an_answer(key: Key, subject: Node, formula: Node) -> Comparison | None:
    """A piecewise estimator meets the trials of an answer too, which reach both sides of every corner and step."""
    truth, given = key.result.formula, without_aliases(formula)
    if not key.is_estimate or key.result.status != Status.CLOSED_FORM or truth is None or decimals(given):
        return None
    if without_hats(subject) != key.target or not set() < {*names(given)} <= {*key.problem.order}:
        return None
    return compared(key, key.spelt_out(given), truth)[0] if is_piecewise(truth) or is_piecewise(given) else None


def _estimates(key: Key, context: WorkingContext, chain: Chain) -> bool:
    for subject, formula in solved_for(chain, context):
        bare = without_hats(subject)
        if form(key.target) in (form(bare), form(bare**2)):
            if (comparison := as_an_answer(key, subject, formula)) and comparison.outcome != "same":
                return False
            return context.fault_at_estimate(equal(bare, formula), everywhere=True) is None or "≈" in chain.ops
    return False


def _answers(key: Key, context: WorkingContext, chain: Chain) -> bool:
    if key.question == "Posterior" and any(_is_law(link, key) for link in chain.links):
        return True
    for subject, formula in _equated(chain, key.question.endswith("Likelihood")):
        is_worked = not is_labelled(formula, key.problem) and not any(map(is_hat, walk(formula)))
        if is_worked and is_labelled(subject, key.problem) and _is_subject(subject, key, context):
            return True
    return False


def _is_law(link: Rel, key: Key) -> bool:
    meant = with_meanings(link, key.problem)
    if not isinstance(meant, Rel) or meant.ops != ("~",):
        return False
    return mentions(meant.terms[0], names(key.subject)) and all(
        law.written != meant.terms[1] for law in key.problem.laws
    )


def _is_subject(term: Node, key: Key, context: WorkingContext) -> bool:
    """Spelt in any way: `P(B ∩ A)` for `P(A, B)`, `ℓ(θ)` for `LogLikelihood(θ)`."""
    asked = key.goal.asked if isinstance(key.goal, Find) else key.subject
    is_alike = key.problem.model is not None or _roles(with_meanings(term, key.problem)) == _roles(asked)
    return form(term) == form(asked) or (is_alike and context.fault(equal(term, asked)) is None)


def _roles(term: Node) -> tuple[set[str], set[str]]:
    """All its names, and those that are given. `P(B | A)` may equal `P(A | B)`, but it is not what was asked."""
    given = (each for part in walk(term) if isinstance(part, Operator) for each in part.given)
    return {*names(term)}, {*names(*given)}


def _equated(chain: Chain, loosely: bool = False) -> Iterator[tuple[Node, Node]]:
    """The pairs of terms that are joined by `=` and `≈` alone."""
    for j, first in enumerate(chain.terms):
        for k in range(j + 1, len(chain.terms)):
            if chain.ops[k - 1] not in (*_EQUALS, *"∝" * loosely) or (CONST in walk(chain.terms[k]) and not loosely):
                break
            yield from ((first, chain.terms[k]), (chain.terms[k], first))
