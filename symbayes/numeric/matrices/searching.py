"""An implicit estimate: its objective, gradient and Hessian as functions, and the search that calls them."""

from collections.abc import Sequence

from symbayes.derivation.result import Search
from symbayes.numeric.matrices.program import Code
from symbayes.numeric.matrices.writing import Writer
from symbayes.numeric.naming import identifier
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import Indexed, Node, Pow
from symbayes.syntax.walk import names


def at_optimum(write: Writer, search: Search) -> Writer:
    """With a value for each unknown."""
    if not search.concave or search.gradient is None or search.domain:
        raise Inexpressible("Beside vectors, symbayes searches only for the free maximum of a concave function.")
    code, own = write.lower.program, [names(each)[0] for each in search.unknowns]
    parameters = [code.parameter(f"{identifier(each)}_now", 0) for each in own]
    inner = _bound(write, search.unknowns, parameters, depth=1)
    slopes = search.gradient.children() if own[1:] else [search.gradient]
    gradient = (inner.array(each, unknown) for unknown, each in zip(search.unknowns, slopes, strict=True))
    parts = {"objective": inner(search.objective), "gradient": code.listed(gradient)}
    if search.hessian and not any(isinstance(each, Indexed) for each in search.unknowns):
        parts["hessian"] = inner(search.hessian)
    shapes = (code.listed(write(count_of(axis)) for axis in write.arrays.axes(each)) for each in own)
    functions = (code.named(wish, code.function(parameters, body)) for wish, body in parts.items())
    found = code.named("optimum", code.call("_concave_maximum", code.listed(shapes), *functions))
    write = _bound(write, search.unknowns, [code(f"{{}}[{place}]", found) for place in range(len(own))])
    for unknown, formula in search.eliminated:
        write = _bound(write, [unknown], [write.array(formula, unknown)])
    return write


def _bound(write: Writer, unknowns: Sequence[Node], values: Sequence[Code], depth: int = 0) -> Writer:
    """An unknown is a name, a family such as mu[k], or a square."""
    pairs, code = zip(unknowns, values, strict=True), write.lower.program
    own = {names(each)[0]: code("np.sqrt({})", value) if isinstance(each, Pow) else value for each, value in pairs}
    return write.with_values(own, depth)
