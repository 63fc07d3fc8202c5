"""What a hat stands for, where estimates have indices."""

from collections.abc import Mapping

from symbayes.model.plates.indices import put
from symbayes.model.plates.model import elements_in
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.tree import TWO, Call, Indexed, Name, Node, Pow, call
from symbayes.syntax.walk import names, without_aliases, without_hats


def with_estimates(formula: Node, estimates: Mapping[Node, Node]) -> Node:
    """With a formula for `mu[k]`, `hat(mu[y[i]])` is that formula at `y[i]`. Raises Unevaluable for any other hat."""
    if not (isinstance(formula, Call) and formula.name == "hat"):
        return formula.map(lambda child: with_estimates(child, estimates))
    inside = without_hats(without_aliases(formula))
    if (found := _estimated(inside, estimates)) == inside:
        raise Unevaluable("it has a hat on something that has no formula here")
    return found


def _estimated(part: Node, estimates: Mapping[Node, Node]) -> Node:
    for target, formula in estimates.items():
        is_root = isinstance(target, Pow) and target.exponent == TWO and isinstance(part, Name | Indexed)
        wanted = part**2 if is_root else part
        own, other = ([at for each in elements_in(root) for at in each.indices] for root in (target, wanted))
        letters = {at.id: index for at, index in zip(own, other, strict=False) if isinstance(at, Name)}
        if put(target, letters) == wanted:
            others = {each: rest for each, rest in estimates.items() if names(each)[0] != names(target)[0]}
            found = put(with_estimates(without_aliases(formula), others), letters)
            return call("sqrt", found) if is_root else found
    return part if isinstance(part, Indexed) else part.map(lambda child: _estimated(child, estimates))
