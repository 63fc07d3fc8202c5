"""Common subexpressions: each statistic, and whatever is needed twice, gets a name and is computed once."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction

from symbayes.numeric.domain import InputDomain
from symbayes.numeric.naming import Namer, has_element, identifier, is_vague, suggestion
from symbayes.numeric.plan import Let
from symbayes.numeric.rounding import LEAST_KEPT, ROUNDING, is_bound, is_growth
from symbayes.numeric.terms import Product, factors_of, is_abs
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    TWO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import mentions, names, walk

_LONGEST_PART = 10  # of a name that others are made from
_ROLES = ("numerator", "denominator", "size")
_LONGEST_INLINE = 40  # nodes of a bound on rounding that is written where it is used
_LONGEST_UNNAMED = 9  # nodes of arithmetic on single numbers that says more than a vague name would


class CommonSubexpressions:
    def __init__(self, domain: InputDomain, namer: Namer, roots: Iterable[Node], lines: list) -> None:
        self.domain, self.namer, self.lines = domain, namer, lines
        self.uses = Counter[Node]()
        self.named: dict[Node, Node] = {}
        self.wishes: dict[Node, str] = {}
        self.sizes = names(*domain.spans.values())
        self.suggested: dict[str, str] = {}  # what each name stands for, though it be a result's
        self.roles: dict[Node, str] = {}  # names for the parts of results, such as their logarithms
        self.is_one_sample = len(domain.problem.scope.samples) == 1
        model = domain.problem.model
        self.unknowns, self.observed = (model.unknown_names, model.observed) if model else ((), ())
        self.exponents: set[Node] = set()  # in sums of exponentials
        self.errors: set[Node] = set()  # the whole of each bound on rounding
        self.shifts: set[Node] = set()  # in such a bound, the errors that are the same in every row
        self.subject: str | None = None  # the ending of the names in such a bound, while it is being shared
        for root in roots:
            self.count(root)

    def count(self, root: Node) -> None:
        self.uses[root] += 1
        if isinstance(root, Mul) and root.factors[0] is LEAST_KEPT:
            self.errors.add(root.factors[1])
        match root:
            case Mul(factors) if ROUNDING in factors:
                self.shifts.update(u.base for u in factors if isinstance(u, Pow) and _is_shift(u.base))
            case Call("held", (Reduction("max", body),)):
                self.exponents.add(body.operand if isinstance(body, Neg) else body)
        if self.uses[root] == 1 or isinstance(root, Neg):
            for child in root.children():
                self.count(child)

    def wish_for(self, results: Mapping[str, Node]) -> None:
        """These are to have lines of their own, under these names."""
        for name, formula in results.items():
            if not isinstance(formula, Name) and formula not in self.wishes:
                self.wishes[formula] = self.namer.fresh(name)
            if isinstance(formula, Call) and formula.name == "exp":
                self.roles[formula.args[0]] = f"log_{name}"
            elif isinstance(formula, Choice) and formula.otherwise == -INFINITY and not isinstance(formula.then, Name):
                self.wishes[formula.then] = self.namer.fresh("value_on_support")
            elif isinstance(formula, Add) and name.endswith("_high") and len(formula.terms) == 2:
                centre, margin = formula.terms
                if Add((centre, Neg(margin))) in results.values():
                    self.roles[margin] = "margin"
            elif isinstance(formula, Mul) and isinstance(formula.factors[0], Name) and not formula.factors[2:]:
                self.roles[formula.factors[1]] = f"{name}_over_{formula.factors[0].id}"
            elif isinstance(formula, Div):
                ending = f"_of_{name}" * (len(results) > 1)
                for part, role in ((formula.top, "numerator"), (formula.bottom, "denominator")):
                    self.roles[part] = role + ending * (part not in self.roles)

    def share(self, root: Node, by_name: bool = False) -> Node:
        """`root` in terms of names, after the lines that define them."""
        if root in self.named:
            return self.named[root]
        if isinstance(root, Call) and root.name == "held":
            return self.share(root.args[0], by_name)
        if isinstance(root, Neg) and not by_name and root not in self.wishes:
            return Neg(self.share(root.operand))
        if isinstance(root, Name) or (isinstance(root, Indexed) and self.domain.varies(root)):
            return root
        if isinstance(root, Rel) and len(root.ops) == 1 and sum(map(is_bound, root.terms)) == 1:
            return self.share_bounded(root)
        span = self.domain.span_of(root)
        value = root.map(lambda part: self.share_part(part, root, span))
        is_shared = self.uses[root] > 1 and _is_work(value) and not self.is_slight(root, value)
        if by_name or root in self.wishes or isinstance(root, Reduction | Indexed) or is_shared or is_growth(root):
            name = self.wishes.get(root) or self.namer.fresh(self.wish(root, value))
            self.suggested[name] = suggestion(value, self.sizes)
            self.lines.append(Let(name, value, span))
            if span:
                self.domain.spans[name] = span
            value = self.named[root] = Indexed(name, Name(span.index)) if span else Name(name)
        return value

    def share_part(self, part: Node, whole: Node, span: IndexRange | None) -> Node:
        """What every row has taken from it, such as a mean, has a name."""
        if span and isinstance(part, Neg) and isinstance(part.operand, Div) and not self.domain.varies(part):
            return Neg(self.share(part.operand, _is_work(part.operand)))
        return self.share(part, self.stands_alone(part, whole, span))

    def is_slight(self, root: Node, value: Node) -> bool:
        """Whether it is better written out each time: n - 1 and abs(b) say more than any name for them."""
        if self.domain.varies(root) or root in self.shifts:
            return False
        parts = [part for part in walk(value) if not isinstance(part, Neg)]
        is_cheap = all(part.name == "abs" for part in parts if isinstance(part, Call)) and not isinstance(value, Choice)
        wish = self.wish(root, value)
        is_mean = isinstance(value, Div) and wish.startswith(("mean_", "weighted_mean"))
        is_usual = is_mean or (len(parts) > 3 and wish.startswith(_ROLES))
        return is_cheap and len(parts) <= (4 if root in self.errors else _LONGEST_UNNAMED) and not is_usual

    def share_bounded(self, test: Rel) -> Node:
        """A comparison with a bound on rounding error, whose parts are named for what it is compared with."""
        bound, other = sorted(test.terms, key=is_bound, reverse=True)
        shared = {other: (value := self.share(other))}
        subject = value.args[0] if is_abs(value) else value
        is_named = isinstance(subject, Name) and not is_vague(subject.id) and len(subject.id) <= 2 * _LONGEST_PART
        self.subject = "_" + re.sub("^weighted_|(?<=^SS)_.*", "", names(subject)[0]) if is_named else ""
        shared[bound] = self.share(bound, self.stands_alone(bound, test, self.domain.span_of(test)))
        self.subject = None
        return test.map(shared.__getitem__)

    def wish(self, root: Node, value: Node) -> str:
        """A name for `root`, which has become `value`."""
        if is_growth(value):
            return "_".join(("growth", *names(value))) if self.sizes[1:] else "growth"
        usual = self.usual(root, value) or suggestion(value, self.sizes)
        if self.subject is not None and self.domain.varies(value) and _is_magnitude(root):
            return "row_error" if isinstance(value, Add) else usual
        if self.subject is not None and not self.domain.varies(value):
            if ROUNDING in walk(value) or root in self.errors:
                return ("error" if root in self.errors else "noise") + self.subject
            if isinstance(value, Add) and _is_magnitude(root):
                return ("shift" if root in self.shifts else "size") + self.subject
            if is_vague(usual) and isinstance(value, Reduction):
                return f"row_errors{self.subject}"
            if is_vague(usual) or not isinstance(value, Reduction | Call):
                return f"error_part{self.subject}"
        role = self.roles.get(root, "")
        is_better = is_vague(usual) or role.startswith(("log_", "margin", *_ROLES * isinstance(value, Add)))
        return role if role and is_better else usual

    def usual(self, root: Node, value: Node) -> str | None:
        """What a textbook would call it."""
        match root:
            case _ if root in self.exponents and len(suggestion(value)) > _LONGEST_PART:
                return "exponent"
            case Div(Add((Indexed(), Neg(Name()))), Name() | Call("sqrt", (Name(),))):
                return "z"
            case Add((one, Neg(Indexed(name) as flag))) if one == ONE and self.is_flag(flag):
                return f"not_{identifier(name)}"
            case Mul((Indexed(), Call("exp", (inner,)))) if self.is_predictor(inner):
                return "expected"
            case Call("exp", (Add((_, Neg(Call("log_Phi")))),)):
                return "mills_ratio"
            case Add((power, Neg(Call("held", (Reduction("max", body),))))) if power == body:
                return "log_weight"
            case Div(top, Pow(Indexed(), power)) if (top, power) == (ONE, TWO):
                return "weight"
            case Add((Reduction("min"), Neg(Mul((_, Reduction("min")))))):
                return "residual_of_minima"
            case Call() if _is_weight(root):
                return "weight"
            case Call("log", (inner,)) if any(map(_is_weight, walk(inner))) and not isinstance(inner, Add):
                return "log_sum_weight"
            case Add((Call("held"), Call("log"))):
                return "log_sum_exp"
            case Mul((Call("expit", (u,)), Call("expit", (v,)))) if u == -v:
                return "expit_slope"
            case Reduction(op, Call() as body) if not isinstance(next(value.children()), Indexed):
                return (own := self.usual(body, body)) and f"{op}_{own}"
            case Call("log1p", (Div(Add((Indexed(), Neg(less))), bottom),)) if less == bottom and self.is_one_sample:
                return "log_ratio"
            case Call(function, (inner,)) | Call("logaddexp" as function, (inner, Num()) | (Num(), inner)):
                if own := self.argument(inner):
                    return f"{'softplus' if function == 'logaddexp' else function}_{own}"
        if not isinstance(value, Add):
            return None
        first, *rest = value.terms
        match first, rest:
            case Indexed(name), [Neg(Name(origin))] if self.suggested.get(origin, "").endswith(f"mean_{name}"):
                return f"d{'_' * (len(name) > 1)}{identifier(name)}"
            case _ if mentions(root, self.unknowns) and all(isinstance(term, Neg) for term in rest):
                seen = [name for name in names(next(root.children())) if name in self.observed]
                if seen and has_element(first) and not mentions(next(root.children()), self.unknowns):
                    return "residual" + f"_{identifier(seen[0])}" * (len(self.observed) > 1)
            case Indexed(name), _ if re.fullmatch("d[A-Za-z]", name) and not mentions(value, self.wishes.values()):
                others = [part.base for term in rest for part in walk(term) if isinstance(part, Indexed)]
                if others and all(re.fullmatch(r"d[A-Za-z](_given_\w+)?", each) for each in others):
                    return f"{name}_given_{''.join(dict.fromkeys(each[1] for each in others))}"
        if isinstance(first, Indexed) and not any(map(has_element, rest)) and is_vague(suggestion(value)):
            return f"d_{identifier(first.base)}"
        return "eta" if self.is_predictor(root) else None

    def is_flag(self, column: Node) -> bool:
        """Whether its values are 0 and 1."""
        return self.domain.is_whole(column) and all(self.domain.sign(u).nonnegative for u in (column, 1 - column))

    def argument(self, inner: Node) -> str | None:
        """The usual name of a function's argument, which may have no line of its own."""
        scale, above, below = factors_of(inner)
        own = Product(Fraction(1), above, below).joined()
        name = "eta" if self.is_predictor(own) else self.usual(own, own) if isinstance(own, Div) else None
        return "minus_" * (scale < 0) + name if name and abs(scale) == 1 else None

    def is_predictor(self, root: Node) -> bool:
        """Whether it is a linear predictor, as a + b*t[i] is."""
        terms = root.terms if isinstance(root, Add) and has_element(root) else ()
        is_linear = all(isinstance(part, Add | Mul | Name | Indexed) for part in walk(root))
        return bool(terms) and is_linear and all(mentions(term, self.unknowns) for term in terms)

    def stands_alone(self, part: Node, whole: Node, span: IndexRange | None) -> bool:
        """A deviation, a rounding error, or work that is the same for every observation."""
        if isinstance(part, Neg) or not _is_work(part):
            return False
        is_long = part in self.errors and len([*walk(part)]) > _LONGEST_INLINE
        if is_long or part in self.shifts or (isinstance(whole, Rel) and ROUNDING in walk(part)):
            return True
        if self.domain.varies(part):
            return isinstance(part, Add) and isinstance(whole, Mul | Pow)
        return span is not None and (self.subject is None or not _is_magnitude(part))


def _is_work(value: Node) -> bool:
    if isinstance(value, Neg):
        return not isinstance(value.operand, Name | Indexed) and _is_work(value.operand)
    law = isinstance(value, Call) and value.name[0].isupper() and value.name not in ("Phi", "LambertW")
    return bool(names(value)) and isinstance(value, Add | Mul | Div | Pow | Call | Choice) and not law


def _is_weight(root: Node) -> bool:
    """Whether it is a term of a sum of exponentials, relative to the greatest."""
    match root:
        case Call("exp", (Add((_, Neg(Call("held")))),)):
            return True
    return False


def _is_shift(root: Node) -> bool:
    """Of what a bound squares: whether it is more than one mean, which has a name already."""
    return isinstance(root, Add) and _is_magnitude(root)


def _is_magnitude(root: Node) -> bool:
    """Whether it is made of absolute values."""
    if isinstance(root, Add):
        return any(map(_is_magnitude, root.terms))
    return any(map(is_abs, factors_of(root).above))
