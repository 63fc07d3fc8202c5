"""What symbayes recognises but cannot do yet, so that a message says so and does not blame the text."""

VECTORS = "this needs a vector or a matrix. Give a shape first, as in assume x in R^d, A in R^(m x d)."
_OF_MATRICES = (
    "gradient( grad( hessian( norm( det( tr( trace( inv( diag( transpose( softmax( dot( symmetric invertible definite"
)

# Under each capability are the lower-case spellings that ask for it. Those that end in "(" ask only as calls.
_CAPABILITIES = {
    "take a Jacobian or a Kronecker product": r"jacobian( kron( vec( \otimes ⊗",
}
_ASKED_FOR = {spelling: what for what, spellings in _CAPABILITIES.items() for spelling in spellings.split()}


def cannot(what: str, instead: str = "") -> str:
    """The message for a capability that is missing, and perhaps what can be typed today."""
    return f"symbayes cannot {what} yet.{instead and f' Type {instead}.'}"


def missing(spelling: str) -> str | None:
    """The message for a word, sign or call such as `det(`, if it asks for what is missing or is typed otherwise."""
    if spelling.lower() in ("test", "vs", "h0", "p-value"):
        return "a test is typed as find Test(mu = 0 vs mu > 0, 5%), or find PValue(mu = 0 vs mu > 0)."
    if spelling.lower().rstrip("(") in ("arg", "argmax", "argmin"):
        return "an optimum is typed as minimize (x - a)^2 over x, or maximize x*(1 - x) over x."
    if spelling.lower() in _OF_MATRICES.split():
        return VECTORS
    what = _ASKED_FOR.get(spelling.lower())
    return what and cannot(what)


CONVERGENCE = "between formulas, -> is a limit. It stands alone in a claim, as in prove mean(x) converges to mu."
SEVERAL_INDICES = "type several indices, or one inside another, in one pair of square brackets: x[i, j], mu[g[i]]."
