"""A covariance that is updated in gain form is computed in information form.

P - P*H^T*inv(H*P*H^T + R)*H*P loses every digit where P is vague beside R. It equals inv(inv(P) + H^T*inv(R)*H),
which only adds.
"""

from collections.abc import Collection, Iterator, Sequence

from symbayes.numeric.matrices.forms import MANY, MINUS, Forms, Term, is_call
from symbayes.numeric.matrices.least_squares import grams
from symbayes.syntax.tree import ONE, Add, Call, Div, Mul, Node, Pow, add, call
from symbayes.syntax.walk import literal


def in_information_form(forms: Forms, total: Node, definite: Collection[Node]) -> Node:
    """Unchanged unless it is such an update. `definite` has what is checked to be positive, or positive definite."""
    if not isinstance(total, Add) or not forms.of(total).is_matrix:
        return total
    if is_call(prior := add(total.terms[:-1]), "identity") and forms.guess(forms.of(total).rows) >= MANY:
        return total  # a smoother, which is applied term by term
    for spread, reading in _gains(forms, forms.term(total.terms[-1]), prior):
        seen = forms.product(*reading, prior, *forms.reversed(reading))
        parts, known = (each.terms if isinstance(each, Add) else (each,) for each in (spread, seen))
        rest = [each for each in parts if each not in known]
        is_update = rest and len(rest) + len(known) == len(parts)
        if is_update and all(_is_definite(forms, each, definite) for each in (prior, add(rest))):
            precision = call("inv", add(rest)) if forms.axes(spread) else Div(ONE, add(rest))
            return call("inv", call("inv", prior) + forms.product(*forms.reversed(reading), precision, *reading))
    return total


def _gains(forms: Forms, term: Term, prior: Node) -> Iterator[tuple[Node, Sequence[Node]]]:
    """The S and the H of -P*H^T*inv(S)*H*P. For one reading, S is a divisor."""
    scalars, chain = term
    chain = (prior, *chain, prior) if is_call(prior, "identity") else chain
    if len(chain) < 3 or chain[0] != prior or forms.reversed(chain) != chain:
        return
    reading = chain[(len(chain) + 1) // 2 : -1]
    match scalars, chain[len(chain) // 2]:
        case (sign,), Call("inv", (spread,)) if sign == MINUS and len(chain) % 2:
            yield spread, reading
        case (sign, Div(top, spread)), _ if (sign, top) == (MINUS, ONE) and not len(chain) % 2:
            if forms.of(chain[len(chain) // 2]).rows == ONE:
                yield spread, reading


def _is_definite(forms: Forms, form: Node, definite: Collection[Node]) -> bool:
    if form in definite or is_call(form, "identity") or (literal(form) or 0) > 0:
        return True
    if isinstance(form, Mul | Div | Pow) and sum(forms.axes(each) > 0 for each in form.children()) < 2:
        return all(_is_definite(forms, each, definite) for each in form.children())
    if not isinstance(form, Add) or not forms.axes(form) or all(each not in definite for each in form.terms):
        return False
    others = (term for each in form.terms if each not in definite for term in grams(forms, each))
    return all(term.weight == ONE and (not term.metric or forms.dot(term.metric) in definite) for term in others)
