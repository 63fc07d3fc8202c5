"""`cdf(Gamma(a, rate=b), t)` in SymPy: a real function of the family's arguments and of the bound."""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar

import sympy
from sympy import oo

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.families.tails import POINT, tails
from symbayes.syntax.evaluation import MP, Environment, Undefined, real
from symbayes.syntax.evaluation.numbers import whole
from symbayes.syntax.tree import Call, Keyword, Name, Rel


class Cdf(sympy.Function):
    """Each way to give a family's arguments has a subclass. Its arguments are the slots, and last the bound."""

    law: ClassVar[Law]  # with a placeholder in each slot

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        *slots, bound = args
        if cls.law.discrete and isinstance(bound, sympy.floor):
            return cls(*slots, bound.args[0])
        if bound.is_infinite:
            return sympy.Integer(int(bound == oo))
        low, high = cls._ends(args)
        if (bound - high).is_number and (bound - high).is_extended_nonnegative:
            return sympy.S.One
        gap = low - bound
        if gap.is_number and (gap.is_extended_positive or (gap.is_zero and not cls.law.discrete)):
            return sympy.S.Zero
        if cls.law.written.name == "StudentT" and not slots[1:] and bound.as_coeff_Mul()[0] <= 0:
            return sympy.S.One - cls(*slots, -bound) if bound != 0 else sympy.S.Half
        return None

    @classmethod
    def _filled(cls, formula: Any, args: tuple[Expr, ...]) -> Expr:
        places = map(to_sympy, (*cls.law.parameters.values(), POINT))
        return to_sympy(formula).xreplace(dict(zip(places, args, strict=True)))

    @classmethod
    def _ends(cls, args: tuple[Expr, ...]) -> tuple[Expr, Expr]:
        lows, highs = [], []
        for fact in cls.law.support:
            assert isinstance(fact, Rel)
            small, large = fact.terms if "<" in fact.ops[0] else fact.terms[::-1]
            lows += [cls._filled(small, args)] * (large == POINT)
            highs += [cls._filled(large, args)] * (small == POINT)
        return sympy.Max(*lows) if lows else -oo, sympy.Min(*highs) if highs else oo

    @property
    def slots(self) -> dict[str, Expr]:
        """The family's arguments, by name."""
        return dict(zip(self.law.parameters, self.args[:-1], strict=True))

    @property
    def bound(self) -> Expr:
        return self.args[-1]

    @property
    def ends(self) -> tuple[Expr, Expr]:
        """Of the support."""
        return self._ends(self.args)

    @property
    def density(self) -> Expr:
        """At the bound, where that lies inside the support."""
        return self._filled(self.law.density, self.args)

    def at(self, bound: Expr) -> Expr:
        return self.func(*self.args[:-1], bound)

    def fdiff(self, argindex: int = 1) -> Expr:
        """In the bound, a location, a scale or a rate of a continuous law. A shape has no such formula."""
        t, slots = self.bound, self.slots
        slot = (*slots, "bound")[argindex - 1]
        moved = {"bound": 1, "loc": -1, "scale": (slots.get("loc", 0) - t) / self.args[argindex - 1]}
        moved["rate"] = t / self.args[argindex - 1]
        if self.law.discrete or slot not in moved:
            return super().fdiff(argindex)
        low, high = self.ends
        inside = (sympy.Lt(a, b) for a, b in ((low, t), (t, high)) if not (a.is_infinite or b.is_infinite))
        return sympy.Piecewise((moved[slot] * self.density, sympy.And(*inside)), (0, True))

    def _eval_is_real(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> Expr | None:
        numbers = [arg.evalf(MP.dps + 5) for arg in self.args]
        if not all(each.is_Number for each in numbers):
            return None
        *slots, bound = (MP.mpf(each) for each in numbers)
        names = (each.id for each in self.law.parameters.values() if isinstance(each, Name))
        env = Environment({name: whole(each) or each for name, each in zip(names, slots, strict=True)})
        try:
            lower, upper = (sympy.Float(real(each), precision=prec) for each in tails(self.law, bound, env))
        except Undefined:
            return None
        return lower if lower < upper else 1 - upper


@cache
def _function(family: str, slots: tuple[str, ...]) -> Any:
    written = Call(family, tuple(Keyword(slot, Name(f"_{slot}")) for slot in slots))
    return type("_".join(("cdf", family, *slots)), (Cdf,), {"law": build_law(written, (POINT,))})


def cdf(family: str, bound: Expr, **slots: Expr) -> Expr:
    """`cdf("Gamma", t, shape=a, rate=b)`, with the slots in the catalogue's order."""
    return _function(family, tuple(slots))(*slots.values(), bound)


def is_named_in(function: Cdf, slot: str) -> bool:
    """Whether the slot is written with its name, as `rate=` is."""
    family = FAMILIES[function.law.written.name]
    return slot in family.unclear or slot not in family.forms[0].slots
