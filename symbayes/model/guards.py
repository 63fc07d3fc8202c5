"""Stops at an event that is named twice, where two trials are surely meant."""

from collections import Counter

from symbayes.errors import SymbayesError
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Node, Operator
from symbayes.syntax.walk import names, walk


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
