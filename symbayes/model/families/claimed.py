"""A law as it is written in a claim or an answer, which is more loosely than in a model."""

from collections.abc import Collection, Iterable

from symbayes.errors import SymbayesError
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import TYPED, Law
from symbayes.model.families.tables import is_table
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Keyword, Name, Node
from symbayes.syntax.walk import names, substitute


def readings_of(written: Call, variables: tuple[Node, ...], laws: Iterable[Law]) -> list[Law]:
    """Where books differ on bare arguments, each convention; first that of the `laws` of the same family."""
    try:
        return [build_law(written, variables)]
    except SymbayesError:
        family = FAMILIES.get(written.name)
        if not (family and family.unclear) or any(isinstance(arg, Keyword) for arg in written.args):
            raise
        orders = [form.slots for form in family.forms if len(form.slots) == len(written.args)]
        if not orders:
            raise
    habits = [
        tuple(
            arg.name if isinstance(arg, Keyword) else slot
            for arg, slot in zip(law.written.args, law.parameters, strict=True)
        )
        for law in laws
        if law.written.name == written.name
    ]
    orders = sorted(orders if len(orders) > 1 else [orders[0], orders[0][::-1]], key=lambda each: each not in habits)
    return [build_law(Call(written.name, tuple(map(Keyword, order, written.args))), variables) for order in orders]


def in_letter(written: Call, variable: Node, known: Collection[str]) -> Call:
    """A typed density may name its variable with any letter that is not `known` to stand for something else."""
    if written.name in TYPED and not is_table(written):
        letters = [name for name in names(written) if name not in known]
        if not letters and names(written):
            raise SymbayesError(
                f"write this {written.name} in a letter that the problem does not use, such as {plain(variable)}."
            )
        if len(letters) > 1:
            raise SymbayesError(f"which of {' and '.join(letters)} is the variable of this {written.name}?")
        return written.map(lambda part: substitute(part, {Name(letter): variable for letter in letters}))
    return written
