"""What the labels of working may stand for: L, ℓ, J and f."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.model.problem import Estimate, Prove
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.tree import Alias, ArgMax, Call, Name, Node, Operator, Pow, call
from symbayes.syntax.walk import is_hat, substitute, walk, without_aliases, without_hats

SLOPES = ("Gradient", "Score", "differential")
DERIVATIVES = (*SLOPES, "Hessian")


@dataclass(frozen=True, slots=True)
class Labels:
    key: MatrixKey
    names: tuple[str, ...]
    variables: tuple[Node, ...]  # of the objective, the gradient or the density that the working is about
    meanings: Mapping[str, Node] = field(default_factory=dict)  # once a line has settled them

    @classmethod
    def of(cls, key: MatrixKey) -> "Labels":
        own = tuple(name for name in ("L", "l", "ell", "J", "f") if name not in key.scope.names)
        match key.subject:
            case Call("Gradient" | "Hessian" | "Score" | "Fisher" | "CRLB" | "Posterior", (*_, variable)):
                return cls(key, own, (variable,))
            case Operator("E" | "Var" | "Cov" | "Law" | "Mode", (Name() as variable,), given) if given:
                return cls(key, own, (variable,))
        return cls(key, own, key.trials.unknowns)

    def settled(self, meanings: Mapping[str, Node]) -> "Labels":
        return replace(self, meanings={**self.meanings, **meanings})

    def without(self, name: str) -> "Labels":
        meanings = {own: each for own, each in self.meanings.items() if own != name}
        return replace(self, names=tuple(each for each in self.names if each != name), meanings=meanings)

    def used_in(self, term: Node) -> list[str]:
        return [name for name in dict.fromkeys(map(label_of, walk(term))) if name in self.names]

    def open_in(self, term: Node) -> list[str]:
        return [name for name in self.used_in(term) if name not in self.meanings]

    def ways(self, term: Node) -> list["Labels"]:
        """Each way to settle the labels that are open in it, the likeliest first."""
        own = self.open_in(term)
        return [self.settled(dict(zip(own, each, strict=True))) for each in product(*map(self._readings, own))]

    def _readings(self, label: str) -> list[Node]:
        key, model = self.key, self.key.model
        if isinstance(key.subject, Call) and key.subject.name in ("Gradient", "Hessian") and key.subject.args[1:]:
            return [key.subject.args[0]]
        if model.objective is not None:
            return [model.objective]
        if not (model.laws or model.log_likelihoods) or isinstance(key.goal, Prove):
            return []
        is_map = isinstance(key.goal, Estimate) and key.goal.method == "MAP"
        logarithms = [key.trials.log_likelihood, *[key.objective] * is_map]
        if label in ("l", "ell"):
            return logarithms
        products = [call("exp", each) for each in logarithms if label == "L"]
        return [*products, *logarithms, *(-each for each in logarithms)]

    def meant(self, part: Node) -> Node:
        """A label with arguments is its meaning at those points."""
        if (name := label_of(part)) in self.meanings:
            return Alias(Name(name), substitute(self.meanings[name], self._moves(list(part.children()))))
        if isinstance(part, ArgMax):
            return ArgMax(self.meant(part.objective), part.variables or self.variables, part.domain)
        if name in DERIVATIVES and any(map(is_hat, walk(part))):
            raise Unevaluable("it has a derivative at the estimate")
        return part.map(self.meant)

    def _moves(self, points: list[Node]) -> dict[Node, Node]:
        moves: dict[Node, Node] = {}
        for place, point in enumerate(points):
            variable = without_hats(without_aliases(point))
            if not isinstance(variable, Name | Pow):
                if len(points) != len(self.variables):
                    raise Unevaluable("it is not clear which unknown the argument stands for")
                variable = self.variables[place]
            moves[variable] = point
        return moves

    def is_in(self, term: Node) -> bool:
        """Whether it names a function, where an equation in the unknowns would only have formulas."""
        return any(isinstance(part, Operator) or label_of(part) in (*DERIVATIVES, *self.names) for part in walk(term))


def label_of(part: Node) -> str:
    return part.id if isinstance(part, Name) else part.name if isinstance(part, Call) else ""
