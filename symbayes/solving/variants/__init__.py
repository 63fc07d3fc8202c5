"""Each ID's own version of a problem with `vary`: derive once in symbols, and put each draw's numbers in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from symbayes.solving.dispatch import Solved

if TYPE_CHECKING:
    from symbayes.model.variants.drawing import Draw
    from symbayes.numeric.exact import Exact
    from symbayes.solving.variants.template import Template


@dataclass(frozen=True, eq=False)
class Variant(Solved):
    """A solved problem with one draw for its data. Any other variant can be had from it."""

    drawn: Draw = field(kw_only=True)
    general: Solved = field(kw_only=True)  # with no data
    exact: Exact = field(kw_only=True)  # what is known of formulas on these data
    template: Template = field(kw_only=True)


def variant(solved: Solved, id: object = None) -> Solved:
    """A problem with no `vary` comes back as it is. IDs that draw the same numbers share one result."""
    return solved.template.variant(id) if isinstance(solved, Variant) else solved
