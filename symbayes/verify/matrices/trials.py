"""The values at which claims about one goal are tried, and what its questions mean by their definitions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice

from symbayes.model.matrices.draws import Drawer
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.plates.indices import put
from symbayes.model.trials import Replay
from symbayes.syntax.evaluation import Environment, Value
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import Alias, Call, Group, Indexed, Name, Node, Operator, Pow, Rel, add, call, equal
from symbayes.syntax.walk import is_hat, mentions, names, rewrite, walk, without_aliases, without_hats
from symbayes.verify.matrices import lawless
from symbayes.verify.matrices.measure import StatedLaws
from symbayes.verify.matrices.mixtures import Responsibilities
from symbayes.verify.meanings import by_invariance

_AT_A_FIXED_UNKNOWN = ("hat", "Bias", "MSE", "Fisher", "CRLB", "Score", "SE")


class Trials:
    """`asked` are the goal's formulas, `unknowns` all that the problem estimates, and `estimators` their formulas.

    In EM, `weight` names the responsibilities.
    """

    def __init__(
        self,
        model: MatrixModel,
        asked: Sequence[Node],
        unknowns: Sequence[Node] = (),
        estimators: Mapping[Node, Node] | None = None,
        weight: str = "",
    ) -> None:
        self.model, self.estimators, self.shapes = model, estimators or {}, Shapes(model.shapes)
        shown = (part.shown if isinstance(part, Alias) else part for each in asked for part in walk(each))
        questions = [part for part in shown if isinstance(part, Call) and part.name in _AT_A_FIXED_UNKNOWN]
        named = (without_hats(each.args[-1]) for each in questions if each.args)
        unseen = (each for each in named if not mentions(each, names(*model.observed())))
        self.unknowns = tuple(dict.fromkeys(unknowns or unseen))
        self.measure = StatedLaws(model, frozenset(names(*self.unknowns) if questions else ()))
        self.responsibilities = Responsibilities(model, weight) if weight else None
        self._drawn: dict[object, Replay[Environment]] = {}

    def drawer(self, conditions: Iterable[Node] = (), seed: int = 0, integers: bool = False) -> Drawer:
        held = [self.responsibilities.weight] if self.responsibilities else []
        needed = (
            *lawless.needs(self.model),
            *(self.explained(each) for each in conditions if not mentions(each, held)),
        )
        return Drawer(self.model, needed, seed=seed, integers=integers, measure=self.measure)

    def environments(
        self, conditions: Iterable[Node], most: int, fixed: Mapping[str, Value] | None = None, integers: bool = False
    ) -> Iterator[Environment]:
        """The same ones each time."""
        conditions = tuple(dict.fromkeys(conditions))

        def drawn() -> Iterator[Environment]:
            found = self.drawer(conditions, integers=integers).environments(fixed)
            return map(self.responsibilities.held, found) if self.responsibilities else found

        return islice(self._drawn.setdefault((conditions, integers, repr(fixed)), Replay(drawn)), most)

    @cached_property
    def log_likelihood(self) -> Node:
        """Of what is observed, with any other variable integrated out."""
        model, own, data = self.model, names(*self.unknowns), self.model.observed()
        laws = [law for law in model.laws if not mentions(law.variable, own)]
        if all(Name(name) in data for law in laws for name in law.names) or not own:
            laws = [law for law in laws if Name(law.names[0]) in data]
            return add((*(law.total_log_density for law in laws), *model.log_likelihoods))
        return add((call("log", Operator("pdf", data, self.unknowns)), *model.log_likelihoods))

    @cached_property
    def log_prior(self) -> Node:
        return add(law.total_log_density for law in self.model.laws if mentions(law.variable, names(*self.unknowns)))

    def objective(self, method: str) -> Node:
        """What an estimate by this method makes largest."""
        if self.responsibilities:
            return self.responsibilities.objective
        if self.model.objective is not None and method in ("minimize", "maximize"):
            return self.model.objective if method == "maximize" else -self.model.objective
        return self.log_likelihood + self.log_prior if method == "MAP" else self.log_likelihood

    def explained(self, root: Node) -> Node:
        """With each estimator and question made an Alias of its meaning."""
        if isinstance(root, Call) and (meaning := self._meaning(root)) is not None:
            return Alias(root, self.explained(meaning))
        if isinstance(root, Name) and root in self.model.definitions:  # after a bar, it stands for its own value
            return Alias(root, self.explained(self.model.definitions[root]))
        if isinstance(root, Alias):
            return Alias(root.shown, self.explained(root.meaning))
        return root.map(self.explained)

    def _meaning(self, label: Call) -> Node | None:
        data = self.model.observed()
        match label.name, label.args:
            case "hat", (target,):
                return self._estimator(without_aliases(target))
            case "Likelihood" | "LogLikelihood", at if hats := [e for e in at if is_hat(_shown(e))]:
                own = [without_hats(_shown(each)) for each in hats]
                estimates = tuple(equal(each, self.estimators[each]) for each in own if each in self.estimators)
                general = self._meaning(call(label.name, *own))
                return Operator("at", (general,), estimates) if general and len(estimates) == len(own) else None
            case "Likelihood", _:
                return call("exp", self.log_likelihood)
            case "LogLikelihood", _:
                return self.log_likelihood
            case "AverageLogLikelihood", _ if len(spans := {law.span for law in self.model.laws if law.span}) == 1:
                return self.log_likelihood / spans.pop().high
            case "Score" | "Hessian", (variable,):
                return call("Gradient" if label.name == "Score" else "Hessian", self.log_likelihood, variable)
            case "Fisher", variables if variables:
                return Operator("E", (self._observed_information(*variables),))
            case "CRLB", (target,):
                return self._bound(target, partial(call, "Fisher"))
            case "SE", (own,) if spread := self._bound(without_hats(rewrite(own, _shown)), self._observed_information):
                estimates = tuple(equal(*pair) for pair in self.estimators.items())
                return Operator("at", (call("sqrt", call("diag", spread)),), estimates) if estimates else None
            case "Bias" | "MSE", (estimator, *given):
                error = estimator - (given[0] if given else without_hats(_shown(estimator)))
                return Operator("E", (error if label.name == "Bias" else call("norm", error) ** 2,))
            case "Prior", variables:
                return Operator("pdf", variables)
            case "Posterior", variables:
                return Operator("pdf", variables, data)
            case "Evidence", variables:
                return Operator("pdf", variables or data)
            case "Predictive", (Name(sample),):
                return Operator("pdf", (Name(f"{sample.removesuffix('_new')}_new"),), data)
        return None

    def _bound(self, target: Node, information: Callable[..., Node]) -> Node | None:
        """With the other unknowns free too. A normal covariance carries no information on a mean, and is left out."""
        spreads = [law.parameters.get("covariance") for law in self.model.laws if law.family == "Normal"]
        own = [each for each in self.unknowns if not (each in spreads and self.shapes.of(each).is_matrix)]
        if not own or not all(isinstance(each, Name | Pow) and not self.shapes.of(each).is_matrix for each in own):
            return None
        if not isinstance(target, Name | Pow):
            slope = call("Gradient", target, _together(own))
            spread = self._least_covariance(own, information)
            return transpose(slope) * spread * slope if spread and self.shapes.of(target).is_scalar else None
        others = [each for each in own if names(each) != names(target)]
        size = self.shapes.of(target).rows
        rest = (call("zeros", self.shapes.of(each).rows, size) for each in others)
        block = Group("[]", (call("identity", size), *rest))
        spread = self._least_covariance([target, *others], information)
        return spread and transpose(block) * spread * block

    def _least_covariance(self, unknowns: Sequence[Node], information: Callable[..., Node]) -> Node | None:
        """The inverse information, less its part along the gradient of each scalar equation on the unknowns."""
        spread = inverse(information(*unknowns))
        for fact in self.model.facts:
            if isinstance(fact, Rel) and fact.ops == ("=",) and mentions(fact, names(*unknowns)):
                if not self.shapes.of(gap := fact.terms[0] - fact.terms[1]).is_scalar:
                    return None
                slope = call("Gradient", gap, _together(unknowns))
                spread -= spread * slope * inverse(transpose(slope) * spread * slope) * transpose(slope) * spread
        return spread

    def _observed_information(self, *variables: Node) -> Node:
        return -call("Hessian", self.log_likelihood, _together(variables))

    def _estimator(self, target: Node) -> Node | None:
        known = dict(self.estimators)
        for own, each in self.estimators.items():
            if isinstance(own, Indexed) and isinstance(target, Indexed) and own.base == target.base:
                known[target] = put(each, dict(zip(names(own.index), target.indices, strict=False)))
        return by_invariance(target, known)


def _together(variables: Sequence[Node]) -> Node:
    return Group("[]", tuple(variables)) if variables[1:] else variables[0]


def _shown(node: Node) -> Node:
    return node.shown if isinstance(node, Alias) else node
