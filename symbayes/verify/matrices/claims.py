"""One claim about vectors and matrices, link by link, at a few draws of unequal dimensions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from symbayes.model.matrices.draws import Drawer
from symbayes.model.matrices.laws import NORMAL, matrix_law
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, Value, real
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import FreeIndex, along, at, cases, holds, tolerance, value
from symbayes.syntax.matrices import inverse
from symbayes.syntax.tree import (
    CONST,
    ZERO,
    Alias,
    ArgMax,
    Call,
    Group,
    Indexed,
    Keyword,
    Logic,
    Name,
    Node,
    Operator,
    Rel,
)
from symbayes.syntax.walk import names, substitute, walk, without_aliases
from symbayes.verify.findings import Breach, Finding, gravest
from symbayes.verify.matrices import optima
from symbayes.verify.matrices.laws import Normal
from symbayes.verify.matrices.trials import Trials

Test = Callable[[Environment], Breach | None]

ENOUGH, MOST = 3, 9  # draws at which a claim must hold, and that are tried


def check(claim: Node, trials: Trials, conditions: Sequence[Node] = (), about: Sequence[Node] = ()) -> Finding | None:
    """None if it holds. `about` are the variables of its differentials, constants and equations."""
    links = _links(trials.explained(claim))
    drawer, about = trials.drawer(conditions, seed=1), tuple(map(without_aliases, about or trials.unknowns))
    tests = ((link, _Link(link, trials, drawer, about).breach) for link in links)
    return gravest(tried(link, test, trials.environments(conditions, MOST)) for link, test in tests)


def held_at(claim: Node, trials: Trials, environments: Iterable[Environment]) -> Finding | None:
    """One link, at these values alone."""
    link = trials.explained(claim)
    return tried(link, _Link(link, trials, trials.drawer(), trials.unknowns).breach, environments)


def tried(claim: Node, test: Test, environments: Iterable[Environment], enough: int = ENOUGH) -> Finding | None:
    """A draw at which the claim has no value is passed over."""
    passed, reason = 0, "no values were found that meet its conditions"
    for env in environments:
        try:
            if breach := _for_every_index(test, env):
                return Finding(claim, breach)
        except Unevaluable as cause:
            return Finding(claim, reason=str(cause))
        except Undefined as cause:
            reason = f"it has {cause}"
            continue
        if (passed := passed + 1) == enough:
            return None
    return None if passed > 1 else Finding(claim, reason=reason)


def _for_every_index(test: Test, env: Environment) -> Breach | None:
    try:
        return test(env)
    except FreeIndex as free:
        ends = dict.fromkeys((free.points[0], free.points[-1]))
        return next(filter(None, (_for_every_index(test, env.given({free.name: la.ONE * k})) for k in ends)), None)


def _links(claim: Node) -> Iterator[Node]:
    match claim:
        case Logic("and", parts):
            yield from (link for part in parts for link in _links(part))
        case Logic("implies" | "iff" as op, parts):
            for first, second in pairwise(parts):
                yield Logic("implies", (first, second))
                yield from [Logic("implies", (second, first))] * (op == "iff")
        case Rel():
            yield from claim.links()
        case _:
            yield claim


class _Link(NamedTuple):
    link: Node
    trials: Trials
    drawer: Drawer
    about: Sequence[Node]

    def breach(self, env: Environment) -> Breach | None:
        if any(isinstance(part, Call) and part.name == "differential" for part in walk(self.link)):
            env = along({each: self.drawer.like(value(each, env)) for each in self._variables()}, env)
        match self.link:
            case Logic("implies", (premise, conclusion)):
                return self._implication(premise, conclusion, env)
            case Rel((left, right), ("=" | "in",)) if isinstance(best := _meant(right), ArgMax):
                return self._maximiser(_meant(left), best, env)
            case Rel((left, right), ("=",)) if isinstance(best := _meant(left), ArgMax):
                return self._maximiser(right, best, env)
            case Rel((left, right), ("~",)) | Rel((Operator("Law") as left, right), ("=",)):
                return self._law(left, _meant(right), env)
            case Rel((left, right), ("∝",)):
                if real(value(left, env)) * real(value(right, env)) < 0:
                    return Breach(env, value(left, env), value(right, env), "(the factor is negative)")
                return self._constant((left, right), _logarithm, env)
            case Rel((left, right), ("=",)) if CONST in walk(self.link):
                return self._constant([substitute(each, {CONST: ZERO}) for each in (left, right)], lambda own: own, env)
        if value(self.link, env):
            return None
        sides = [value(each, env) for each in self.link.terms] if isinstance(self.link, Rel) else (False, True)
        return Breach(env, *sides)

    def _variables(self) -> Sequence[Node]:
        if not self.about:
            raise Unevaluable("nothing says what varies in it")
        return self.about

    def _free(self, variables: Sequence[Node]) -> list[str]:
        return list(dict.fromkeys(names(each)[0] for each in variables))

    def _constant(self, sides: Sequence[Node], scale: Callable[[Value], Value], env: Environment) -> Breach | None:
        """Both sides change alike as the variables move and all else stays."""
        left, right = (scale(value(side, env)) for side in sides)
        allowed = max(tolerance(self.link, env), 1e-25)
        for there in islice(optima.nearby(self._free(self._variables()), env, self.drawer), 0, 5, 4):
            first, second = (scale(value(side, there)) for side in sides)
            if not la.agree(la.added((first, right)), la.added((second, left)), allowed):
                return Breach(
                    there, la.subtracted(first, left), la.subtracted(second, right), "(how each side changes)"
                )
        return None

    def _implication(self, premise: Node, conclusion: Node, env: Environment) -> Breach | None:
        """At the draw or, for equations, where they are solved."""
        if not holds(premise, env):
            links = list(_links(premise))
            equations = [each for each in links if isinstance(each, Rel) and each.ops == ("=",)]
            if not equations:
                return None
            env = self._solving(equations, env)
            if not holds(premise, env):
                raise Undefined("no solution that a search finds")
        return next(filter(None, (self._replace(link=each).breach(env) for each in _links(conclusion))), None)

    def _solving(self, equations: Sequence[Rel], env: Environment) -> Environment:
        variables = self._variables()
        if all(without_aliases(each.terms[0]) in variables for each in equations):
            there = env
            for each in equations:
                there = at(each.terms[0], value(each.terms[1], there), there)
            if all(holds(each, there) for each in equations):
                return there
        free = [name for name in self._free(variables) if name in names(*equations)]
        found = optima.solved([each.terms[0] - each.terms[1] for each in equations], free, env) if free else None
        if found is None or self.drawer.broken(found):
            raise Undefined("no solution that a search finds")
        return found

    def _maximiser(self, point: Node, best: ArgMax, env: Environment) -> Breach | None:
        variables = best.variables or self._variables()
        drawer = self.trials.drawer((*self.drawer.conditions, *best.domain), seed=2)
        if isinstance(point, ArgMax):
            return self._same_order(point.objective, best.objective, self._free(variables), env, drawer)
        points = point.items if isinstance(point, Group) and variables[1:] else (point,)
        there = placed(dict(zip(variables, points, strict=True)), env)
        return optima.better(best.objective, self._free(variables), there, drawer)

    def _same_order(
        self, first: Node, second: Node, free: Sequence[str], env: Environment, drawer: Drawer
    ) -> Breach | None:
        """Two objectives have the same maximisers if one rises with the other."""
        points = list(optima.nearby(free, env, drawer))
        heights = sorted((real(value(first, each)), real(value(second, each))) for each in points)
        if any(after[1] < before[1] for before, after in pairwise(heights)):
            return Breach(env, True, False, "(the two objectives put points in different orders)")
        return None

    def _law(self, subject: Node, claimed: Node, env: Environment) -> Breach | None:
        if not isinstance(claimed, Call):
            raise Unevaluable("it names no family")
        measure, subject = self.trials.measure, _meant(subject)
        is_law = isinstance(subject, Operator) and subject.name in ("Law", "pdf")
        own = subject if is_law and isinstance(subject, Operator) else Operator("Law", (subject,))
        given, env = measure.observed(own.given, env)
        if claimed.name in NORMAL:
            truth = measure.law_of(own.args, given, env)
            if not isinstance(truth, Normal):
                return Breach(env, False, True, "(the law is not normal)")
            for found, stated in zip((truth.mean, truth.covariance), normal_parameters(claimed), strict=True):
                if not la.agree(found, other := value(stated, env), measure.tolerance):
                    return Breach(env, found, other)
            return None
        variable = without_aliases(own.args[0])
        is_drawn = isinstance(variable, Name | Indexed) or variable in [law.variable for law in measure.laws.values()]
        if own.args[1:] or not is_drawn:
            raise Unevaluable(f"only a variable's own law is compared with {claimed.name}")
        density = matrix_law((variable,), claimed, None, self.trials.shapes).log_density
        found, other = measure.log_density((variable,), given, env), value(density, env)
        return None if la.agree(found, other, measure.tolerance) else Breach(env, found, other, "(log-densities)")


def normal_parameters(law: Call) -> tuple[Node, Node]:
    """Its mean and covariance, however that is given."""
    match law.args:
        case mean, Keyword("precision" | "prec", precision):
            return mean, inverse(precision)
        case mean, Keyword("sd" | "std" | "scale", deviation):
            return mean, deviation**2
        case mean, covariance:
            return mean, covariance
    raise Unevaluable("a normal law has two parameters")


def placed(points: Mapping[Node, Node], env: Environment) -> Environment:
    """With each variable at its point, for every class. All the points are worked out before any is put in."""
    found = env
    for variable, point in points.items():
        name, *indices = names(variable)
        for there, _ in cases(variable, env):
            within = found.given({each: there.values[each] for each in indices})
            found = found.given({name: at(variable, value(point, there), within).values[name]})
    return found


def _meant(node: Node) -> Node:
    return _meant(node.meaning) if isinstance(node, Alias) else node


def _logarithm(number: Value) -> Value:
    if la.is_matrix(number):
        raise Unevaluable("only numbers are taken to be proportional")
    if not number:
        raise Undefined("a factor of 0")
    return MP.log(abs(real(number)))
