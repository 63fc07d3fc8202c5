"""The entropy, the divergences and the mutual information of normal laws."""

from collections.abc import Sequence
from typing import NamedTuple

from symbayes.algebra.matrices.writing import length
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.compound import chained, log_density, mean_under, unseen_scale
from symbayes.matrices.gaussians.conditioning import conditional
from symbayes.matrices.gaussians.given import Given, data, given_in, is_random
from symbayes.matrices.gaussians.laws import Worked, finished, normal_law
from symbayes.matrices.gaussians.working import Working
from symbayes.matrices.quadratics import positive
from symbayes.model.matrices.laws import NORMAL, MatrixLaw, matrix_law
from symbayes.syntax.information import Side, is_law, sides_of
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.prose import say
from symbayes.syntax.tree import PI, Alias, Call, Name, Node, Operator, Rel, add, call, equal
from symbayes.syntax.walk import names, substitute, without_aliases


class _Normal(NamedTuple):
    mean: Node
    covariance: Node


def measure(context: Context, asked: Operator) -> Worked:
    work, sides = Working(context), sides_of(asked)
    if asked.name == "MutualInformation":
        return _mutual(context, asked, *sides)
    if any(_is_compound(context, each, bool(sides[1:])) for each in sides):
        return _by_definition(work, asked, sides)
    if asked.name == "Entropy":
        spreads = _chained(work, *sides)
        size = add(work.shape(each).rows for each in spreads)
        reason = "Take the mean of minus the log-density. The mean of its quadratic form is tr(I), the dimension."
        reason += " The entropies of each variable given those before it add up." * bool(spreads[1:])
        found = add((size * (call("log", 2 * PI) + 1), *map(_log_det, spreads))) / 2
    else:
        own, other = (_normal(work, each.members[0], each.given, ("mean", "covariance")) for each in sides)
        size, gap = work.shape(own.mean).rows, work.algebra.kept(own.mean - other.mean)
        fit = work.tidy(call("tr", inverse(other.covariance) * own.covariance))
        fit += work.algebra.kept(transpose(gap) * inverse(other.covariance) * gap)
        found = size * call("log", 2 * PI) + _log_det(other.covariance) + fit
        reason = "Take the mean of minus the second log-density under the first law. Its quadratic form gives a trace."
        if asked.name == "KL":
            found = fit - size + _log_det(other.covariance) - _log_det(own.covariance)
            reason += " Then take away the first law's entropy."
        found /= 2
    found = work.algebra.gathered(found)
    work.step(say(reason), equal(asked, found))
    return finished(work, found)


def _variables(context: Context, side: Side) -> tuple[tuple[Node, ...], Given]:
    """Those whose law it is, and what is given."""
    match side.members:
        case (Call("Posterior" | "Prior" as name, own),):
            return own, given_in(context, data(context, names(*own)) if name == "Posterior" else ())
    return side.members, given_in(context, side.given, names(*side.members))


def _is_compound(context: Context, side: Side, is_compared: bool) -> bool:
    """Whether its law is more than one normal law."""
    own, given = _variables(context, side)
    if is_law(own[0]) and own[0].name[0].isupper():
        return False
    return bool((own[1:] and (is_compared or own != side.members)) or unseen_scale(context, given, *own))


def _by_definition(work: Working, asked: Operator, sides: Sequence[Side]) -> Worked:
    """As the mean of log-densities, each of which is a sum over the variables given those before them."""
    first, *others = laws = [_laws(work, side) for side in sides]
    members = (_variables(work.context, side)[0] for side in sides)
    kinds = {
        tuple((own.index(law.variable), type(law.variable), law.shape, law.family == "Normal") for law in chain)
        for own, chain in zip(members, laws, strict=True)
    }
    if len(kinds) > 1:
        raise unsolved("symbayes compares joint laws whose variables are alike, in the same order.")
    body, reason = -log_density(first), "It is the mean of minus the log-density."
    for second in others:
        same: dict[Node, Node] = {Name(u.names[0]): Name(v.names[0]) for u, v in zip(second, first, strict=True)}
        body = -substitute(log_density(second), same) - (body if asked.name == "KL" else 0)
        reason = "It is the mean, under the first law, of minus the second log-density"
        reason += ", less the first law's entropy." if asked.name == "KL" else "."
    found = mean_under(work, first, Operator("E", (work.algebra.kept(body),)))
    work.step(say(reason), equal(asked, found))
    return finished(work, found)


def _laws(work: Working, side: Side) -> list[MatrixLaw]:
    own, given = _variables(work.context, side)
    if is_law(own[0]):
        raise unsolved("Give {} a variable with ~.", own[0])
    laws = chained(work, own, given)
    is_averaged = own == side.members and _averaged(work.context, given)
    if is_averaged or len(laws) != len(own) or {law.variable for law in laws} != {*own}:
        raise unsolved("symbayes measures {} only together with its scale, and given no variable.", side.node)
    return laws


def _log_det(matrix: Node) -> Node:
    return call("log", call("det", matrix))


def _mutual(context: Context, asked: Operator, first: Side, second: Side) -> Worked:
    """It is symmetric, so the shorter way round is taken."""
    found, failures = [], []
    for one, other in ((first, second), (second, first)):
        work = Working(context)
        try:
            before, after = _chained(work, one), _chained(work, Side(one.members, (*one.given, *other.members)))
        except NoAnswer as failure:
            failures.append(failure)
            continue
        gaps = (_log_det(wide) - _log_det(narrow) for wide, narrow in zip(before, after, strict=True))
        value = work.algebra.gathered(add(gaps) / 2)
        reason = "The information is the fall in the entropy of {}, and a normal law's is half of {} plus a constant."
        work.step(say(reason, Side(one.members).node, _log_det(Name("Sigma"))), equal(asked, value))
        found.append(finished(work, value))
    found.sort(key=lambda each: (len(each.conditions), length(without_aliases(each.formula))))
    if not found or (failures and found[0].conditions):
        raise failures[0]
    return found[0]


def _chained(work: Working, side: Side) -> list[Node]:
    """The covariance of each member, given those before it."""
    own = side.members
    return [_normal(work, each, (*side.given, *own[:at]), ("covariance",)).covariance for at, each in enumerate(own)]


def _normal(work: Working, member: Node, typed: Sequence[Node], used: Sequence[str]) -> _Normal:
    """A law by its name, or that of a formula. A measure averages over what is given, so that must not matter."""
    context, averaged = work.context, set[str]()
    match member:
        case Call(name) if name in NORMAL:
            own = matrix_law((work.label(member),), member, None, work.algebra.shapes)
            for each in own.ranges:
                work.require(each)
            return _Normal(own.parameters["mean"], own.parameters["covariance"])
        case Call("Posterior" | "Prior" as name, (member,)):
            given = given_in(context, data(context, names(member)) if name == "Posterior" else ())
        case _ if is_law(member) and member.name[0].isupper():
            raise unsolved("Beside vectors, symbayes measures only normal laws, and not {}.", member)
        case _:
            given = given_in(context, typed, names(member))
            averaged = _averaged(context, given)
    found = conditional(context, (member,), given)
    law = normal_law(found, member, given, needs_density=True)
    worked = [finished(found.work, each, given) for each in law]
    work.steps += [each for each in worked[0].steps if each not in work.steps]
    work.conditions += worked[0].conditions
    result = _Normal(*(each.formula for each in worked))
    for name in averaged.intersection(names(*(getattr(result, each) for each in used))):
        raise unsolved("This is a mean over {}, on which the law rests. Give it a value after the bar.", Name(name))
    work.algebra = work.algebra.assuming(positive(work.algebra, result.covariance))
    return result


def _averaged(context: Context, given: Given) -> set[str]:
    """The names in which a law, given these, would be random."""
    unvalued = [each for each in given.typed if not isinstance(each, Rel)]
    defined = [each.shown for each in unvalued if isinstance(each, Alias)]
    return {*names(*defined), *(name for name in names(*unvalued) if is_random(context, name))}
