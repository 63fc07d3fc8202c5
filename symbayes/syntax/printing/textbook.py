"""The notation of a textbook, which LaTeX and Unicode share: x̄, θ̂, ℓ′(θ), ln, ∩."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.printing.chains import after, chained, flattened, in_chains
from symbayes.syntax.printing.printer import (
    ATOM,
    CHOICE,
    OPEN,
    POWER,
    PRODUCT,
    QUOTIENT,
    RELATION,
    SETS,
    Printed,
    Printer,
    whole_sample,
)
from symbayes.syntax.printing.runs import with_runs_cut
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Alias,
    ArgMax,
    Call,
    Choice,
    Derivative,
    Div,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Limit,
    Logic,
    Maximum,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    Rel,
    SetEnd,
    Text,
    Values,
    multiply,
    node,
    relation,
)
from symbayes.syntax.vocabulary import FUNCTIONS, LETTERS
from symbayes.syntax.walk import literal, names

_SUBSCRIPTED = re.compile(r"([A-Za-z]+)(?:(\d+)|_([A-Za-z0-9]+))?")
_LAYOUT = re.compile(r"\\(?:frac|left|right|times)")
_FENCES = {"abs": "||", "floor": "⌊⌋", "ceil": "⌈⌉"}
_LETTERS = {"gamma": "Gamma", "digamma": "psi", "Phi": "Phi", "LambertW": "W"}
_TABLED = {"StudentT": ("t", 1), "ChiSquared": ("chi", 1), "F": ("F", 2)}  # with the number of degrees of freedom
_SLOTS = {"var": "variance", "loc": "location"}
_REMEMBERED = 4096  # printed nodes
_WORDS = {"log": "ln", "atan": "arctan", "sign": "sgn"}


class TextbookPrinter(Printer):
    def __init__(self) -> None:
        super().__init__()
        self._printed: dict[int, tuple[Node, Printed]] = {}  # with the node, so that no other can take its id

    def symbol(self, name: str, accent: str = "", index: str = "") -> str:
        """A name under an optional "hat" or "bar", with `index` added to any subscript that it has."""
        raise NotImplementedError

    def below(self, operator: str, lines: Sequence[str]) -> str:
        """An operator such as `lim` with text under it."""
        raise NotImplementedError

    def ranging(self, op: str, span: IndexRange | Values) -> str:
        """The sign of an aggregate, with its limits."""
        raise NotImplementedError

    def over_some(self, op: str, rows: str) -> str:
        """The sign of a sum or a product, with the rows that it takes under it."""
        raise NotImplementedError

    def fraction(self, top: str, bottom: str) -> Printed:
        raise NotImplementedError

    def cases(self, branches: Sequence[tuple[Node, Node]], otherwise: Node) -> Printed:
        raise NotImplementedError

    def special(self, node: Call) -> Printed | None:
        """The functions that only one of the notations has a sign for."""
        raise NotImplementedError

    def times(self, left: str, right: str) -> str:
        """What stands between two printed factors."""
        raise NotImplementedError

    def product(self, factors: Sequence[str]) -> str:
        if factors[1:] and factors[0] in (self.text(ZERO), self.text(ONE)):  # `1p` would not be read as a product
            return factors[0] + self.infix("×") + self.product(factors[1:])
        return factors[0] + "".join(self.times(left, right) + right for left, right in pairwise(factors))

    def print(self, node: Node) -> Printed:
        """A document prints a formula to compare it, to measure it and to set it, and its steps share their parts.

        They are remembered by identity, since hashing a tree is as slow as printing it, and 0.5 equals 1/2.
        """
        if (known := self._printed.get(id(node))) is None:
            if len(self._printed) > _REMEMBERED:
                self._printed.clear()
            known = self._printed[id(node)] = node, super().print(node)
        return known[1]

    def words(self, text: str) -> str:
        return text

    def marked(self, base: str, sign: str) -> str:
        """With a raised sign, such as a prime or a transpose."""
        return base + self.sign(sign)

    def on_name(self, node: Name) -> Printed:
        if len(node.id) == 4 and node.id.endswith("bar"):
            return self.symbol(node.id[0], "bar"), ATOM
        return self.sign(node.id) if node.id in ("oo", "...") else self.symbol(node.id), ATOM

    def on_text(self, node: Text) -> Printed:
        return self.words(node.text), ATOM

    def on_alias(self, node: Alias) -> Printed:
        return self.print(node.shown)

    def on_indexed(self, node: Indexed) -> Printed:
        index = self.subscript(node)
        if len(node.base) == 4 and node.base.endswith("bar"):  # the mean of a group
            return self.symbol(node.base[0], "bar", index), ATOM
        return self.symbol(node.base, index=f"({index})" if node.ranked else index), ATOM

    def subscript(self, node: Indexed) -> str:
        """`ij` for single letters, `i1` for a letter and a digit, and with commas otherwise."""
        first, *others = node.indices
        is_digit = len(others) == 1 and isinstance(others[0], Num) and others[0].value in range(10)
        are_letters = all(
            isinstance(each, Name) and len(each.id) == 1 for each in ([first] if is_digit else node.indices)
        )
        return ("" if are_letters else ",").join(map(self.text, node.indices))

    def on_indexrange(self, node: IndexRange) -> Printed:
        ends = (self.text(node.low), self.sign("..."), self.text(node.high))
        return self.symbol(node.index) + " = " + ", ".join(ends), RELATION

    def on_values(self, node: Values) -> Printed:
        return self.print(relation(Name(node.index), "in", node.variable))

    def decimal(self, digits: str) -> Printed:
        mantissa, _, exponent = digits.lower().partition("e")
        if exponent:
            return self.product((mantissa, self.power("10", node(int(exponent))))), PRODUCT
        return digits.replace("%", self.sign("%")), ATOM

    def on_call(self, node: Call) -> Printed:
        if printed := self.special(node) or self.of_matrices(node) or self.of_laws(node):
            return printed
        match node.name, node.args:
            case name, ():
                return self.symbol(name), ATOM
            case name, (inside,) if name in _FENCES:
                return self.bracket(self.text(inside), _FENCES[name]), ATOM
            case "hat", (inside,) if hatted := self.hat(inside):
                return hatted
            case "hat", (inside,):
                return self.words("estimate of ") + self.at_least(OPEN, inside), OPEN
            case "factorial", (inside,):
                return self.at_least(ATOM, inside) + "!", POWER
            case "integer", (inside,):
                return self.at_least(SETS, inside) + self.infix("in") + self.sign("integers"), RELATION
            case "mod", (left, right):
                return self.at_least(POWER, left) + self.infix("mod") + self.at_least(POWER, right), SETS
            case "bits", (amount,):
                return self.text(amount) + self.words(" bit" if amount == ONE else " bits"), SETS
            case "log2", (inside,):
                sign = self.below_right(self.operator("log"), Indexed("", TWO))
                is_bare = _needs_no_brackets(inside)
                return (
                    (f"{sign} {self.text(inside)}", OPEN) if is_bare else (sign + self.bracket(self.text(inside)), ATOM)
                )
            case "log", (inside,) if _needs_no_brackets(inside):
                return f"{self.operator('ln')} {self.text(inside)}", OPEN
        return self.function(node.name) + self.bracket(self.commas(node.args)), ATOM

    def of_laws(self, node: Call) -> Printed | None:
        """The laws of a book's tables go by a letter, as tₙ. z₀.₀₂₅ has 0.025 above it, and any other q₀.₀₂₅ below."""
        if node.name == "cdf":
            return self.tail(node, "<=")
        if node.name != "quantile":
            found = _tabled_law(node)
            return found and (self.subscripted(*found), POWER if found[0] == "chi" else ATOM)
        if found := tabled(node):
            return self.subscripted(found[0], (*found[1], _above(node.args[1]))), POWER if found[0] == "chi" else ATOM
        *law, level = node.args  # a document leaves out the law that it has just named
        return self.subscripted("q", (level,)) + (self.bracket(self.commas(law)) if law else ""), ATOM

    def tail(self, cdf: Call, op: str) -> Printed | None:
        if cdf.name != "cdf" or len(cdf.args) != 2:
            return None
        return self.print(Operator("P", (relation(cdf.args[0], op, cdf.args[1]),)))

    def on_keyword(self, node: Keyword) -> Printed:
        if split(node.name) and node.name not in _SLOTS:
            return self.print(relation(Name(node.name), "=", node.value))
        return self.words(_SLOTS.get(node.name, node.name) + " ") + self.text(node.value), RELATION

    def on_add(self, node: Add) -> Printed:
        match node.terms:
            case (first, Neg(Call() as below)) if first == ONE and (above := self.tail(below, ">")):
                return above
        return super().on_add(Add(with_runs_cut(node.terms)))

    def subscripted(self, letter: str, indices: Sequence[Node]) -> str:
        """With a subscript, and squared if it is χ."""
        raise NotImplementedError

    def of_matrices(self, node: Call) -> Printed | None:
        """`bold(x)` and a `grid` of rows are only ever shown, and `d(x)` is a differential."""
        match node.name, node.args:
            case "transpose", (Call("inv", (inside,)),):
                return self.marked(self.at_least(ATOM, inside), "inverse transpose"), POWER
            case "transpose" | "inv" as name, (inside,):
                return self.marked(self.at_least(ATOM, inside), name), POWER
            case "identity" | "zeros" | "ones" as name, _:
                return self.bold({"identity": "I", "zeros": "0", "ones": self.sign("𝟏")}[name]), ATOM
            case "reals", sizes:
                return self.reals(sizes), POWER
            case "unit", (index, _):
                return self.bold(self.symbol("e", index=self.text(index))), ATOM
            case "bold", (inside,):
                return self.bold(self.text(inside)), ATOM
            case "norm", (inside,):
                return self.bracket(self.text(inside), "‖‖"), ATOM
            case "hadamard", (left, right):
                return self.at_least(POWER, left) + self.infix("⊙") + self.at_least(POWER, right), QUOTIENT
            case "entry", (inside, *indices):
                return self.entry(shown(inside), tuple(indices)), ATOM
            case "grid", rows:
                return self.grid([tuple(row.children()) for row in rows])
            case "differential", (inside,):
                return self.sign("differential") + self.at_least(ATOM, inside), POWER
            case "Gradient" | "Hessian" as name, (formula, variable):
                sign = self.sign("∇") if name == "Gradient" else self.power(self.sign("∇"), TWO)
                return f"{self.below_right(sign, Indexed('', variable))} {self.operand(formula)}", OPEN
            case name, (inside,) if name in PROPERTIES:
                return self.at_least(SETS, inside) + self.words(f" is {name}"), RELATION
        return None

    def bold(self, text: str) -> str:
        """Of a printed symbol, with any accent and subscript."""
        return text

    def entry(self, whole: Node, indices: tuple[Node, ...]) -> str:
        match whole:
            case Name(name):
                return self.text(Indexed(name, Group("()", indices)))
            case Indexed(name):
                return self.text(Indexed(name, Group("()", (*whole.indices, *indices))))
            case Call("hat", (Name() | Indexed() as inside,)):
                own = inside.indices if isinstance(inside, Indexed) else ()
                return self.text(Call("hat", (Indexed(names(inside)[0], Group("()", (*own, *indices))),)))
            case Reduction("mean") if sample := whole_sample(whole):
                return self.symbol(sample, "bar", self.subscript(Indexed(sample, Group("()", indices))))
        return self.below_right(self.bracket(self.text(whole), "[]"), Indexed("", Group("()", indices)))

    def grid(self, rows: Sequence[tuple[Node, ...]]) -> Printed:
        """As lists."""
        return self.print(Group("[]", tuple(Group("[]", row) if row[1:] else row[0] for row in rows)))

    def reals(self, sizes: Sequence[Node]) -> str:
        if not sizes[1:]:
            return self.power(self.sign("ℝ"), sizes[0])
        return f"{self.sign('ℝ')}^({'×'.join(self.at_least(PRODUCT, each) for each in sizes)})"

    def below_right(self, text: str, indices: Indexed) -> str:
        """With a subscript."""
        return text + self.symbol("e", index=self.subscript(indices)).removeprefix("e")

    def function(self, name: str) -> str:
        if name == "indicator":
            return self.sign(name)
        if name == "trigamma":
            return self.marked(self.symbol("psi"), "'")
        if name in _LETTERS or (split(name) and name not in ("Beta", "Gamma")):
            return self.symbol(_LETTERS.get(name, name))
        return self.operator(_WORDS.get(name, name))

    def hat(self, inside: Node) -> Printed | None:
        match shown(inside):
            case Name(name):
                return self.symbol(name, "hat"), ATOM
            case Pow(Name(name), exponent) if exponent == TWO:
                return self.power(self.symbol(name, "hat"), exponent), POWER
            case Indexed(name, _, False) as own:
                return self.symbol(name, "hat", self.subscript(own)), ATOM
            case Pow(Indexed(name, _, False) as own, exponent) if exponent == TWO:
                return self.power(self.symbol(name, "hat", self.subscript(own)), exponent), POWER
        return None

    def on_reduction(self, node: Reduction) -> Printed:
        op, body, span = node.op, node.body, node.span
        if op == "each":
            return self.text(body) + self.words(" for ") + self.text(span), CHOICE
        if op in ("mean", "median") and (sample := whole_sample(node)):
            return self.symbol(sample, "bar") if op == "mean" else self.text(Call(op, (Name(sample),))), ATOM
        if op == "mean" and isinstance(span, IndexRange):
            size = count_of(span)
            return self.print(Mul((Div(ONE, size), Reduction("sum", body, span))))
        if op in ("all", "any") and not _is_event(body):
            quantifier = self.words(" for all " if op == "all" else " for some ")
            return self.at_least(RELATION, body) + quantifier + self.symbol(span.index), CHOICE
        if isinstance(span, IndexRange) and span.low == ONE and (chosen := _of_a_group(node)):
            rows = self.symbol(span.index) + self.sign(":") + " " + self.text(chosen[0])
            return f"{self.over_some(op, rows)} {self.operand(chosen[1])}", OPEN
        differential = f"{self.sign('d')}{self.symbol(span.index)}" if op == "integral" else ""
        return f"{self.ranging(op, span)} {self.operand(body)}{differential}", OPEN

    def operand(self, body: Node) -> str:
        return self.at_least(OPEN, body)

    def on_rel(self, node: Rel) -> Printed:
        match node:
            case Rel((Call("mod", (inside, unit)), rest), ("=",)) if (unit, rest) == (ONE, ZERO):
                return self.print(Call("integer", (inside,)))
        return super().on_rel(node)

    def on_logic(self, node: Logic) -> Printed:
        if not _is_event(node):
            return super().on_logic(node)
        if node.op == "not":
            return self.marked(self.at_least(ATOM, node.args[0]), "complement"), POWER
        sign = self.infix("∩" if node.op == "and" else "∪")
        return sign.join(self.at_least(OPEN, arg) for arg in node.args), SETS

    def on_operator(self, node: Operator) -> Printed:
        if node.name == "independent":
            members = self.infix("⊥").join(self.at_least(SETS, each) for each in node.args)
            return members + (self.infix("|") + self.commas(node.given) if node.given else ""), RELATION
        if node.name != "pdf":
            return super().on_operator(node)
        events = (*node.args, *node.given)
        pairs = [event.terms for event in events if isinstance(event, Rel) and event.ops == ("=",)]
        if len(pairs) < len(events):
            letter = "f" if "p" in names(*events) else "p"
            return letter + self.bracket(self.conditional(node.args, node.given)), ATOM
        count = len(node.args)
        variables, values = (self.conditional(side[:count], side[count:]) for side in zip(*pairs, strict=True))
        return self.density_of(variables) + self.bracket(values), ATOM

    def density_of(self, variables: str) -> str:
        return self.symbol("f", index=variables)

    def on_choice(self, node: Choice) -> Printed:
        if (node.then, node.otherwise) == (ONE, ZERO):
            return self.print(Call("indicator", (node.condition,)))
        branches = []
        rest: Node = flattened(node)
        earlier: Node = ZERO
        while isinstance(rest, Choice):
            branches.append((rest.then, after(earlier, in_chains(rest.condition))))
            earlier, rest = rest.condition, rest.otherwise
        return self.cases(branches, rest)

    def on_derivative(self, node: Derivative) -> Printed:
        layers = []
        of: Node = node
        while isinstance(of, Derivative):
            layers.append((of.variable, of.order))
            of = shown(of.of)
        order = sum(count for _, count in layers)
        label = of if isinstance(of, Call) and of.name not in FUNCTIONS and split(of.name) else None
        if label and order < 4 and all(label.args == (variable,) for variable, _ in layers):
            return self.marked(self.symbol(label.name), "'" * order) + self.bracket(self.commas(label.args)), ATOM
        partial = self.sign("differential" if node.is_ordinary else "∂")
        top = partial if order == 1 else self.power(partial, ONE * order)
        bottom = "".join(partial + self.text(variable**count) for variable, count in layers)
        if label:
            return self.fraction(top + self.symbol(label.name), bottom)
        if isinstance(of, Name):
            return self.fraction(top + self.text(of), bottom)
        operand = self.bracket(self.text(of)) if isinstance(of, Mul) else self.operand(of)
        return f"{self.fraction(top, bottom)[0]} {operand}", OPEN

    def on_limit(self, node: Limit) -> Printed:
        target = self.marked(self.text(node.to), f"side{node.side}") if node.side else self.text(node.to)
        approach = self.text(node.variable) + self.infix("→") + target
        return f"{self.below('lim', [approach])} {self.operand(node.of)}", OPEN

    def on_maximum(self, node: Maximum) -> Printed:
        return self.on_argmax(node, "max")

    def on_setend(self, node: SetEnd) -> Printed:
        members = self.text(node.variable) + self.infix(":") + self.text(node.condition)
        return self.operator(node.op) + self.bracket(members, "{}"), ATOM

    def on_argmax(self, node: ArgMax | Maximum, name: str = "arg max") -> Printed:
        if isinstance(node, ArgMax) and isinstance(node.objective, Neg):
            return self.on_argmax(Maximum(node.objective.operand, node.variables, node.domain), "arg min")
        ranges = [self.text(fact) for fact in chained(node.domain)]
        ranges += (self.text(each) for each in node.variables if set(names(each)).isdisjoint(names(*node.domain)))
        return f"{self.below(name, ranges)} {self.operand(node.objective)}", OPEN


def tabled(part: Node) -> tuple[str, tuple[Node, ...]] | None:
    """The letter and the degrees of freedom, for a point of the z, t, χ² or F law."""
    match part:
        case Call("quantile", (Call("Normal", (mean, spread)), _)) if mean == ZERO:
            is_standard = (spread.value if isinstance(spread, Keyword) else spread) == ONE
            return ("z", ()) if is_standard else None
        case Call("quantile", (Call() as law, _)):
            return _tabled_law(law)
    return None


def _of_a_group(aggregate: Reduction) -> tuple[Node, Node] | None:
    """The condition gᵢ = k and the term, of a sum or a product that takes only the rows with one label."""
    match aggregate.op, aggregate.body:
        case "sum", Mul((*factors, Call("indicator", (condition,)))):
            term = multiply(factors)
        case "prod", Choice(term, condition, otherwise) if otherwise == ONE:
            pass
        case _:
            return None
    match condition:
        case Rel((Indexed(_, Name(row)), Name()), ("=",)) if row == aggregate.span.index:
            return condition, term
    return None


def _tabled_law(law: Call) -> tuple[str, tuple[Node, ...]] | None:
    if law.name not in _TABLED or len(law.args) != _TABLED[law.name][1]:
        return None
    freedom = tuple(each.value if isinstance(each, Keyword) and not law.args[1:] else each for each in law.args)
    is_in_order = not any(isinstance(each, Keyword) for each in freedom)
    return (_TABLED[law.name][0], freedom) if is_in_order else None


def _above(below: Node) -> Node:
    """1 less a probability: 0.025 for 0.975, and α/2 for 1 - α/2."""
    match shown(below):
        case Add((first, Neg(rest))) if first == ONE:
            return rest
        case Div(Add((first, Neg(rest))), bottom) if first == bottom:
            return rest / bottom
        case Div(Add((rest, last)), bottom) if (last, bottom) == (ONE, TWO):
            return (ONE - rest) / TWO
        case Num(value, digits) if digits and 0 < value < 1 and digits.startswith("0.") and digits[2:].isdecimal():
            return Num(1 - value, f"0.{10 ** len(digits[2:]) - int(digits[2:]):0{len(digits[2:])}}")
        case number if (exact := literal(number)) is not None:
            return node(1 - exact)
    return ONE - below


@lru_cache(maxsize=4096)
def split(name: str) -> tuple[str, str] | None:
    """A letter and its subscript: `mu0` is ("mu", "0"), `S_xx` is ("S", "xx"). None for a word such as `Rain`."""
    match = _SUBSCRIPTED.fullmatch(name)
    if match is None or not (len(match[1]) == 1 or match[1] in LETTERS):
        return None
    return match[1], match[2] or match[3] or ""


@lru_cache(maxsize=4096)
def needs_times(left: str, right: str) -> bool:
    """Whether two printed factors, side by side, would read as one number or as a mixed fraction."""
    has_symbol = right.startswith("√") or any(map(str.isalpha, _LAYOUT.sub("", left + right)))
    return (right[:1].isdecimal() and right[0].isascii()) or not has_symbol


def shown(node: Node) -> Node:
    return shown(node.shown) if isinstance(node, Alias) else node


def _needs_no_brackets(argument: Node) -> bool:
    match shown(argument):
        case Num(value, digits):
            return value.denominator == 1 or digits is not None
        case Pow(Name(), Num()) | Name() | Indexed() | Operator() | Reduction("prod"):
            return True
        case Reduction("mean") as mean:
            return whole_sample(mean) is not None
        case Call(name):
            return name not in FUNCTIONS or name in ("gamma", "abs", "binomial")
    return False


def _is_event(node: Node) -> bool:
    """Whether it is built from named events alone, and so is written as a set."""
    match shown(node):
        case Logic("and" | "or" | "not", args):
            return all(map(_is_event, args))
        case Reduction("all" | "any", body):
            return _is_event(body)
        case Name() | Indexed():
            return True
    return False
