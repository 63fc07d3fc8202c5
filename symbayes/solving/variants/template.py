"""The search for an ID's numbers: the first of its draws that meets the conditions and has an answer."""

from collections import Counter
from functools import cache, lru_cache

from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS, how_to_raise
from symbayes.model.problem import Problem
from symbayes.model.variants.chance import canonical
from symbayes.model.variants.choices import Rejected
from symbayes.model.variants.drawing import Draw, Drawer
from symbayes.model.variants.filling import shaped, worded
from symbayes.solving.variants import Variant
from symbayes.solving.variants.general import General


class Template:
    """A problem with `vary`, and all that is known of its draws."""

    def __init__(self, problem: Problem) -> None:
        assert problem.variation is not None
        self.problem, self._shaping = problem, problem.variation.shaping
        self._drawer = Drawer(problem)
        self._general = cache(lambda sizes: General(shaped(problem, dict(sizes))))
        self._outcome = lru_cache(maxsize=4096)(self._tried)

    def variant(self, id: object = None) -> Variant:
        id, reasons = canonical(id), Counter[str]()
        for attempt in range(LIMITS.attempts):
            try:
                found = self._outcome(self._drawer.draw(id, attempt))
            except Rejected as rejection:
                found = str(rejection)
            if isinstance(found, Variant):
                return found
            reasons[found.rstrip(".")] += 1
        raise SymbayesError(
            f"None of {LIMITS.attempts} draws{id and f' for {id}'} gave a problem with an answer. "
            f"The commonest cause: {reasons.most_common(1)[0][0]}. "
            f"Change the values after vary, or the limit on attempts. {how_to_raise('attempts')}"
        )

    def _tried(self, drawn: Draw) -> Variant | str:
        """The variant, or why these numbers make none."""
        try:
            general = self._general(tuple(each for each in drawn.data if each[0] in self._shaping))
            problem, solutions, exact = general.on(drawn, worded(self.problem, drawn))
        except Rejected as rejection:
            return str(rejection)
        solved = general.solved
        return Variant(problem, solutions, solved.constants, drawn=drawn, general=solved, exact=exact, template=self)
