"""The integral or sum of one observation's density, in numbers."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, count, islice, product

from symbayes.errors import LimitError
from symbayes.model.families.densities import against, pieces
from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation import MP, Environment, Undefined, holds, real, value
from symbayes.syntax.evaluation.calculus import levels
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Name, Node, call, relation
from symbayes.syntax.walk import names, without_indices

_TOLERANCE = 0.005
_FAR = 1000  # where an integral that does not settle is cut off
_VALUES = tuple(map(Fraction, ("0.63", "1.7", "0.21", "3.4", "-0.45", "7.3", "0.04", "-2.6", "31")))
_WHOLE_VALUES = tuple(map(Fraction, (3, 6, 2, 11, 1)))


class OneObservation:
    """A law with each element of a sample as a plain name."""

    def __init__(self, law: Law, model: Model) -> None:
        assert law.density is not None
        self.discrete = law.discrete
        self.variable, self.density = without_indices(law.variable), without_indices(law.density)
        self.support = [closed(without_indices(each)) for each in law.support]
        self.parameters = [name for name in names(self.density, *self.support) if Name(name) != self.variable]
        self.facts = [fact for fact in map(without_indices, model.facts()) if set(names(fact)) <= set(self.parameters)]

    def worlds(self, conditions: Sequence[Node] = ()) -> Iterator[Environment]:
        """Values that are special in no way: exp(-a x) integrates to 1 when a is 1."""
        counts = {name for name in self.parameters if call("integer", Name(name)) in self.facts}
        counts |= set(names(*self.support)) if self.discrete else set()
        columns = [
            [each + place for each in _WHOLE_VALUES]
            if name in counts
            else [each * (1 + Fraction(place, 9)) for each in _VALUES]
            for place, name in enumerate(self.parameters)
        ]
        for values in islice(chain(zip(*columns, strict=False), product(*columns)), 400):
            env = Environment(dict(zip(self.parameters, values, strict=True)))
            if all(holds(fact, env) for fact in (*self.facts, *conditions)):
                yield env

    def wrong_total(self, env: Environment) -> str | None:
        """The total in words where it is clearly not 1."""
        try:
            if self._roughly_one(env):
                return None
        except (Undefined, LimitError):
            pass
        near = [relation(self.variable, "<=", _FAR), relation(self.variable, ">=", -_FAR)]
        for cut in ([], near):
            try:
                total = real(
                    against(
                        self.density,
                        self.variable,
                        self.support + cut,
                        lambda _: Fraction(1),
                        env,
                        discrete=self.discrete,
                    )
                )
            except (Undefined, LimitError):
                continue
            if total > 1 + _TOLERANCE and (cut or total > 10**6):
                return f"more than {plain(decimal(min(float(total) * 0.99, 10**6), 3))}"
            return None if cut or abs(total - 1) <= _TOLERANCE else plain(decimal(float(total)))
        return None

    def _roughly_one(self, env: Environment) -> bool:
        """The first few points of the rule that `against` refines: nearly every density is accepted on these."""

        def height(point: object) -> object:
            return value(self.density, at(self.variable, point, env))

        intervals = pieces(self.variable, self.support, env)
        if len(intervals) != 1:
            return False
        low, high = map(real, intervals[0])
        if self.discrete:
            total, small = MP.zero, 0
            for k in islice(count(int(MP.ceil(low))), 200) if low > -_FAR else ():
                term = real(height(Fraction(k))) if k <= high else MP.zero
                total, small = total + term, small + 1 if term < _TOLERANCE / 5 else 0
                if small > 1 and total > 1 - _TOLERANCE:
                    return total < 1 + _TOLERANCE
            return False
        halves = [(low, MP.zero), (MP.zero, high)] if MP.isinf(low) and MP.isinf(high) else [(low, high)]
        total = MP.zero
        for level, rows in enumerate(islice(zip(*(levels(height, *half) for half in halves), strict=True), 3)):
            total = total / 2 + MP.fsum(term for row in rows for _, term in row) / 2 ** (level + 1)
            if abs(total - 1) < _TOLERANCE / 2:
                return True
        return False

    def complaint(self, total: str, env: Environment) -> str:
        what, verb = ("mass function", "sums") if self.discrete else ("density", "integrates")
        where = ", ".join(f"{name} = {plain(decimal(env.values[name]))}" for name in self.parameters)
        operation = "sum" if self.discrete else "integral"
        return (
            f"{plain(self.density)} is not a {what}: over {' and '.join(map(plain, self.support)) or 'all values'} it "
            f"{verb} to {total}{f' when {where}' if where else ''}, not to 1. Divide it by its {operation}, or check "
            "its support; a function that is only meant to be maximised goes after `likelihood`."
        )
