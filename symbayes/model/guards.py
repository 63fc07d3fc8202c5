"""Stops at text that would otherwise be read in a way that its writer did not mean."""

from collections import Counter

from symbayes.errors import SymbayesError, nearest
from symbayes.model.contents import Contents
from symbayes.model.statements import Statement
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Mul, Name, Node, Operator
from symbayes.syntax.vocabulary import GREEK, OPERATORS, QUESTIONS
from symbayes.syntax.walk import names, walk


def refuse_misreadings(goal: Statement, contents: Contents) -> None:
    for root in goal.nodes:
        refuse_repeated_events(root)
        if goal.kind in ("prove", "find"):
            _refuse_joined_names(root, contents)
        if goal.kind == "find":
            _refuse_stray_words(root, contents)


def refuse_repeated_events(root: Node) -> None:
    for part in walk(root):
        if isinstance(part, Operator) and part.name in ("P", "ML", "MAP"):
            for events in (part.args, part.given):
                for twice in [event for event, times in Counter(events).items() if times > 1]:
                    name = names(twice)[0] if names(twice) else "H"
                    raise SymbayesError(
                        f"{plain(part)} has {plain(twice)} twice, which is one event said twice. "
                        f"Two trials need two names, such as {name}1 and {name}2."
                    )


def _refuse_joined_names(root: Node, contents: Contents) -> None:
    """`E[XY]` beside X and Y is more likely a product than a third variable."""
    declared = {*contents.places, *contents.ranges, *contents.definitions, *contents.constants, *contents.scope.samples}
    values = names(*(value for values in contents.ranges.values() for value in values))
    for part in walk(root):
        if isinstance(part, Operator):
            for name in names(*part.args, *part.given):
                is_scaled = len(name) == 2 and name[0].islower() and name[1].isupper() and part.name != "P"
                is_joined = is_scaled or (len(name) > 1 and all(letter in contents.order for letter in name))
                if is_joined and name not in declared and name not in values:
                    meant = (" and " if part.name == "P" and name.isupper() else "*").join(name)
                    raise SymbayesError(f"{name} is read as one name. If you mean {meant}, type that, or rename it.")


def _refuse_stray_words(root: Node, contents: Contents) -> None:
    """In `find bias hat(theta)`, bias is no constant factor."""
    factors = root.factors if isinstance(root, Mul) else ()
    for word in (factor.id for factor in factors if isinstance(factor, Name)):
        if len(word) > 2 and word.isalpha() and word not in GREEK and contents.text.count(word) == 1:
            example = f"{nearest(word, (*QUESTIONS, *OPERATORS)) or 'E'}(...)"
            raise SymbayesError(f"{word} is not a name in this problem. Type what to find as in {example}.")
