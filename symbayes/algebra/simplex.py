"""The simplex method made exact, on sparse rows of whole numbers."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import Any, NamedTuple, TypeAlias, TypeGuard

Form: TypeAlias = dict[Any, Any]  # a Fraction or int for each variable, and the constant under None
Point: TypeAlias = dict[Any, Fraction]
Row: TypeAlias = tuple[Sequence[Fraction | int], str, Fraction | int]
_Equation: TypeAlias = dict[Hashable, int]  # its terms add up to 0; that of its subject is negative

_SHORTFALL, _GOAL = -1, -2  # every other slack is the index of its form
_ZERO = Fraction(0)


class Optimum(NamedTuple):
    value: Fraction
    point: Point
    binding: tuple[int, ...]  # forms that vanish wherever the optimum is reached


class Polyhedron:
    """The points at which no form is negative. Variables have either sign, and are never ints."""

    def __init__(self, forms: Sequence[Form]) -> None:
        self.rows = {k: _equation(k, form) for k, form in sorted(enumerate(forms), key=lambda at: len(at[1]))}
        self.defined: list[tuple[Hashable, _Equation]] = []  # each variable, by slacks and later variables
        for slack in list(self.rows):
            variable = next((key for key in self.rows[slack] if not _is_slack(key) and key is not None), None)
            if variable is not None:
                self.defined.append((variable, self._exchange(slack, variable)))
        self.empty = not self._become_feasible()

    def maximise(self, objective: Form) -> Optimum | None:
        """None when there is no bound."""
        goal = _equation(_GOAL, objective)
        for variable, row in (*self.defined, *self.rows.items()):
            _put(goal, variable, row)
        if not all(key is None or _is_slack(key) for key in goal) or not self._climb(goal):
            return None
        point: Point = {slack: Fraction(row[None], -row[slack]) for slack, row in self.rows.items() if None in row}
        point[None] = Fraction(1)
        for variable, row in reversed(self.defined):
            if total := sum(weight * point[key] for key, weight in row.items() if key in point):
                point[variable] = Fraction(total, -row[variable])
        binding = tuple(key for key in goal if _is_slack(key) and key != _GOAL)
        found = {variable: point.get(variable, _ZERO) for variable, _ in self.defined}
        return Optimum(Fraction(goal.get(None, 0), -goal[_GOAL]), found, binding)

    def _exchange(self, slack: int, entering: Hashable) -> _Equation:
        """Solves the row of `slack` for `entering`, and puts that into the other rows."""
        solved = self.rows.pop(slack)
        if solved[entering] > 0:
            solved = {key: -weight for key, weight in solved.items()}
        for row in self.rows.values():
            _put(row, entering, solved)
        return solved

    def _become_feasible(self) -> bool:
        short = {slack: row for slack, row in self.rows.items() if row.get(None, 0) < 0}
        if not short:
            return True
        for row in short.values():
            row[_SHORTFALL] = -row[None]
        self.rows[_SHORTFALL] = self._exchange(min(short), _SHORTFALL)
        goal: _Equation = {_GOAL: -1, _SHORTFALL: -1}
        _put(goal, _SHORTFALL, self.rows[_SHORTFALL])
        self._climb(goal)
        if None in goal:
            return False
        if len(last := self.rows.get(_SHORTFALL, {})) > 1:
            entering = next(key for key in last if _is_slack(key) and key != _SHORTFALL)
            self.rows[entering] = self._exchange(_SHORTFALL, entering)
        self.rows.pop(_SHORTFALL, None)
        for row in self.rows.values():
            row.pop(_SHORTFALL, None)
        return True

    def _climb(self, goal: _Equation) -> bool:
        """The steepest edge, or after a standstill the first (Bland's rule), so that it cannot cycle."""
        stalled = False
        while rising := [key for key, weight in goal.items() if weight > 0 and _is_slack(key)]:
            entering = min(rising) if stalled else max(rising, key=goal.__getitem__)
            room = [
                (Fraction(row[None], -row[entering]) if None in row else 0, slack)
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
        self._polyhedron = Polyhedron([*({f"x{k}": 1} for k in range(self.size)), *forms])
        self.feasible = not self._polyhedron.empty

    def lowest(self, costs: Sequence[Fraction | int]) -> list[Fraction] | None:
        """A corner at which the cost is least, or None if there is no least. It starts from the last corner found."""
        best = self._polyhedron.maximise(_form(-1, costs, 0)) if self.feasible else None
        return None if best is None else [best.point[f"x{k}"] for k in range(self.size)]


def _form(way: int, coefficients: Sequence[Fraction | int], constant: Fraction | int) -> Form:
    terms = [(None, constant), *((f"x{k}", weight) for k, weight in enumerate(coefficients))]
    return {key: way * weight for key, weight in terms if weight}


def deepest(forms: Sequence[Form]) -> Optimum:
    """The point at which the least form, or 1, is largest.

    A negative value shows that the forms clash; at zero, those that bind can never be positive.
    """
    lowered: list[Form] = [{**form, "depth": -1} for form in (*forms, {None: 1})]
    best = Polyhedron(lowered).maximise({"depth": 1})
    assert best is not None
    del best.point["depth"]
    return best


def evaluate(form: Form, point: Mapping[Hashable, Fraction]) -> Fraction:
    return sum((weight if key is None else weight * point.get(key, 0) for key, weight in form.items()), _ZERO)


def _is_slack(key: Hashable) -> TypeGuard[int]:
    return type(key) is int


def _equation(subject: int, form: Form) -> _Equation:
    scale = lcm(*(weight.denominator for weight in form.values()))
    return {
        subject: -scale,
        **{key: each.numerator * (scale // each.denominator) for key, each in form.items() if each},
    }


def _put(row: _Equation, variable: Hashable, meaning: _Equation) -> None:
    if variable not in row:
        return
    common = gcd(row[variable], meaning[variable])
    times, own = row[variable] // common, -meaning[variable] // common
    if own > 1:
        for key in row:
            row[key] *= own
    for key, weight in meaning.items():
        if total := row.get(key, 0) + times * weight:
            row[key] = total
        else:
            del row[key]
    if own > 1 and (common := gcd(*row.values())) > 1:
        for key in row:
            row[key] //= common
