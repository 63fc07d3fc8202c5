"""The simplex method in exact fractions, on sparse rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

Form: TypeAlias = dict[Hashable, Fraction]  # a coefficient for each variable, and the constant under None
Point: TypeAlias = dict[Hashable, Fraction]
Row: TypeAlias = tuple[Sequence[Fraction | int], str, Fraction | int]

_SLACK_OF_ALL = -1  # in the first phase; every other slack is the index of its form
_ZERO = Fraction(0)


class Optimum(NamedTuple):
    value: Fraction
    point: Point
    binding: tuple[int, ...]  # forms that vanish wherever the optimum is reached


class Polyhedron:
    """The points at which no form is negative. Variables have either sign, and are never ints."""

    def __init__(self, forms: Sequence[Form]) -> None:
        self.rows: dict[int, Form] = {k: dict(form) for k, form in sorted(enumerate(forms), key=lambda at: len(at[1]))}
        self.defined: list[tuple[Hashable, Form]] = []  # each variable, by slacks and later variables
        for slack in list(self.rows):
            variable = next((key for key in self.rows[slack] if not isinstance(key, int | None)), None)
            if variable is not None:
                self.defined.append((variable, self._exchange(slack, variable)))
        self.empty = not self._become_feasible()

    def maximise(self, objective: Form) -> Optimum | None:
        """None when there is no bound."""
        goal = dict(objective)
        for variable, row in (*self.defined, *self.rows.items()):
            _put(goal, variable, row)
        if not all(isinstance(key, int | None) for key in goal) or not self._climb(goal):
            return None
        point: Point = {slack: row.get(None, _ZERO) for slack, row in self.rows.items()}
        for variable, row in reversed(self.defined):
            point[variable] = evaluate(row, point)
        binding = tuple(key for key in goal if isinstance(key, int))
        return Optimum(goal.get(None, _ZERO), {variable: point[variable] for variable, _ in self.defined}, binding)

    def _exchange(self, slack: int, entering: Hashable) -> Form:
        """Solves the row of `slack` for `entering`, and puts that into the other rows."""
        old = self.rows.pop(slack)
        pivot = old.pop(entering)
        solved: Form = {slack: 1 / pivot, **{key: -weight / pivot for key, weight in old.items()}}
        for row in self.rows.values():
            _put(row, entering, solved)
        return solved

    def _become_feasible(self) -> bool:
        short = [slack for slack, row in self.rows.items() if row.get(None, 0) < 0]
        if not short:
            return True
        for slack in short:
            self.rows[slack][_SLACK_OF_ALL] = Fraction(1)
        worst = min(short, key=lambda slack: self.rows[slack][None])
        self.rows[_SLACK_OF_ALL] = self._exchange(worst, _SLACK_OF_ALL)
        goal = {key: -weight for key, weight in self.rows[_SLACK_OF_ALL].items()}
        self._climb(goal)
        if goal.get(None):
            return False
        if row := self.rows.get(_SLACK_OF_ALL):
            entering = next(key for key in row if isinstance(key, int))
            self.rows[entering] = self._exchange(_SLACK_OF_ALL, entering)
        self.rows.pop(_SLACK_OF_ALL, None)
        for row in self.rows.values():
            row.pop(_SLACK_OF_ALL, None)
        return True

    def _climb(self, goal: Form) -> bool:
        """The steepest edge, or after a standstill the first (Bland's rule), so that it cannot cycle."""
        stalled = False
        while rising := [key for key, weight in goal.items() if isinstance(key, int) and weight > 0]:
            entering = min(rising) if stalled else max(rising, key=goal.__getitem__)
            room = [
                (-row.get(None, _ZERO) / row[entering], slack)
                for slack, row in self.rows.items()
                if row.get(entering, 0) < 0
            ]
            if not room:
                return False
            distance, leaving = min(room)
            stalled = not distance
            self.rows[entering] = self._exchange(leaving, entering)
            _put(goal, entering, self.rows[entering])
        return True


class Polytope:
    """The points x >= 0 that satisfy every row (coefficients, op, bound), where op is =, <= or >=."""

    def __init__(self, rows: Iterable[Row]) -> None:
        forms = []
        for coefficients, op, bound in rows:
            self.size = len(coefficients)
            ways = {">=": (1,), "<=": (-1,), "=": (1, -1)}[op]
            forms += [_form(way, coefficients, -bound) for way in ways]
        self._polyhedron = Polyhedron([*({f"x{k}": Fraction(1)} for k in range(self.size)), *forms])
        self.feasible = not self._polyhedron.empty

    def lowest(self, costs: Sequence[Fraction | int]) -> list[Fraction] | None:
        """A corner at which the cost is least, or None if there is no least. It starts from the last corner found."""
        best = self._polyhedron.maximise(_form(-1, costs, 0)) if self.feasible else None
        return None if best is None else [best.point[f"x{k}"] for k in range(self.size)]


def _form(way: int, coefficients: Sequence[Fraction | int], constant: Fraction | int) -> Form:
    terms = [(None, constant), *((f"x{k}", weight) for k, weight in enumerate(coefficients))]
    return {key: Fraction(way * weight) for key, weight in terms if weight}


def deepest(forms: Sequence[Form]) -> Optimum:
    """The point at which the least form, or 1, is largest.

    A negative value shows that the forms clash; at zero, those that bind can never be positive.
    """
    one = Fraction(1)
    lowered: list[Form] = [{**form, "depth": -one} for form in (*forms, {None: one})]
    best = Polyhedron(lowered).maximise({"depth": one})
    assert best is not None
    del best.point["depth"]
    return best


def evaluate(form: Form, point: Mapping[Hashable, Fraction]) -> Fraction:
    return sum((weight if key is None else weight * point.get(key, 0) for key, weight in form.items()), _ZERO)


def _put(form: Form, variable: Hashable, meaning: Form) -> None:
    if scale := form.pop(variable, None):
        for key, weight in meaning.items():
            if total := form.get(key, 0) + scale * weight:
                form[key] = total
            else:
                del form[key]
