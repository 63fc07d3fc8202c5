"""Works out a problem's names from all of its statements."""

from collections import Counter
from collections.abc import Iterable, Iterator

from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.misreadings import refuse_misreadings
from symbayes.model.samples import samples_of
from symbayes.model.statements import Statement
from symbayes.model.statements.mentions import Mentions
from symbayes.syntax.reading.drafts import INDICES, Aside, Superscript, spelling
from symbayes.syntax.reading.resolving import abbreviated
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import TWO, Call, Keyword, Name, Pow
from symbayes.syntax.walk import names


def scope_of(statements: list[Statement], asides: Iterable[Aside], text: str) -> Scope:
    """Its `names` are provisional: they hold only what was typed without a subscript."""
    mentions = Mentions(statements)
    samples = samples_of(statements, mentions, text)
    parts = [part for each in statements if each.kind not in ("data", "vary") for part in each.parts]
    raised = [part for part in parts if isinstance(part, Superscript)]
    typed = dict.fromkeys(part.id for part in parts if isinstance(part, Name))
    typed |= dict.fromkeys(part.base for part in raised if part.base not in samples)
    if "e" in typed and not _has_own_e(statements, mentions):
        del typed["e"]
    indices = {*INDICES, *(span.index for span in samples.values())}
    scope = Scope(
        names=tuple(name for name in typed if not abbreviated(name, samples, typed) or name in mentions.own),
        samples=samples,
        counts=frozenset(_counts(statements)) - samples.keys(),
        squares=frozenset(name for each in statements if each.kind in ("law", "estimate") for name in _squared(each)),
        variables=frozenset(mentions.variables) - samples.keys(),
        raised=frozenset(part.base for part in raised if indices.intersection(names(part.index))),
        families=SPELLINGS,
    )
    refuse_misreadings(asides, mentions, scope, text)
    return scope


def _has_own_e(statements: list[Statement], mentions: Mentions) -> bool:
    """Whether `e` is a name. Otherwise it is Euler's number, as in `e^x/(e - 1)` and `prove P(X = 0) = 1/e`."""
    parts = [part for each in statements for part in each.parts]
    is_base = any(isinstance(part, Pow) and part.base == Name("e") for part in parts)
    is_in_alphabet = "e" in mentions.parameters or {Name("c"), Name("d")} <= {*parts}
    return "e" in (*mentions.declared, *mentions.events) or (is_in_alphabet and not is_base)


def _counts(statements: list[Statement]) -> Iterator[str]:
    """The capitals that a likelihood only has in bars."""
    parts = [part for each in statements if each.kind.endswith("likelihood") for part in each.parts]
    uses = Counter(map(spelling, parts))
    in_bars = Counter(spelling(part.args[0]) for part in parts if isinstance(part, Call) and part.name == "abs")
    return (name for name, times in in_bars.items() if name and name[0].isupper() and times == uses[name])


def _squared(statement: Statement) -> Iterator[str]:
    for node in statement.nodes:
        for part in node.args if isinstance(node, Call) and statement.kind == "law" else (node,):
            part = part.value if isinstance(part, Keyword) else part
            if isinstance(part, Pow) and part.exponent == TWO and (name := spelling(part.base)):
                yield name
