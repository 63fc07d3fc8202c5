"""Names that the problem lacks: those that an answer defines, as in `y/n where y = Σx`, and the sample variance s²."""

import re
from dataclasses import replace

from symbayes.errors import TextError
from symbayes.grading.answers.claims import Claim, claim_in
from symbayes.grading.answers.densities import law_claim
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.letters import letters_in, pivot, with_usual_letters
from symbayes.grading.answers.vocabulary import TESTS
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Forks, Scope, read
from symbayes.syntax.tree import TWO, Call, Name, Node, Pow, call
from symbayes.syntax.walk import mentions, names, rewrite, substitute

Definitions = tuple[tuple[str, str], ...]  # each name or its square, and its meaning, as typed

SAMPLE_VARIANCE = "sample variance"
_LONE_S = re.compile(r"(?<![a-mo-zA-Z\\'’])(?<![a-zA-Z]n)[sS](?![a-zA-Z_])")


def claim_with(defined: Definitions, text: str, key: Key, forks: Forks) -> Claim:
    """With each shorthand written out. Raises TextError, also for a definition that nothing uses."""
    given = {_named(left): right for left, right in defined}
    own, claim_of = [names(each)[0] for each in given], law_claim if key.shape else claim_in
    if not given:
        try:
            return claim_of(text, key, forks)
        except TextError:
            if (spelt := _with_the_statistic(text, key, forks)) != text:
                return claim_of(spelt, key, forks)
            if not (_is_normal_sample(key) and _LONE_S.search(text)):
                raise
    if _is_normal_sample(key) and (letter := _LONE_S.search(text)) and not {"s", "S"} & {*own, *key.scope.names}:
        given[Name(letter[0]) ** 2] = SAMPLE_VARIANCE
    scope = replace(key.scope, names=(*key.scope.names, *names(*given)), forks=forks)
    claim = claim_of(text, key, forks, scope)
    meanings = {left: _meaning(right, scope) for left, right in given.items()}
    if unused := [
        name for name in own if not any(mentions(each, (name,)) for each in (claim.read, *meanings.values()))
    ]:
        raise TextError(f"it defines {unused[0]}, but does not use it.", text, 0)
    roots = {left.base: call("sqrt", right) for left, right in meanings.items() if isinstance(left, Pow)}
    whole = claim.read
    for _ in meanings:  # one may be written in another
        whole = substitute(whole, roots | meanings)
    if mentions(whole, names(*given)):
        raise TextError("its definitions go round in a circle.", text, 0)
    return replace(claim, read=rewrite(whole, _without_squared_root))


def _with_the_statistic(text: str, key: Key, forks: Forks) -> str:
    """The Z of a region such as `|Z| > 1.96`, or of a p-value such as `2 P(Z > 2)`."""
    if key.question not in TESTS or not (own := pivot(key)) or own[0] not in (letters := letters_in(key)):
        return text
    spelt = with_usual_letters(text, key)
    if key.question == "PValue":
        return spelt if "Phi(" in spelt or "cdf(" in spelt else text
    if re.search(r"(?<![<>])=|≈", text) or not re.search(rf"\b{own[0]}\b", spelt):  # then it is the observed value
        return text
    is_mirrored = len(key.scope.samples) > 1 and forks.turns(text, 0, f"say what {own[0]} stands for")
    return re.sub(rf"\b{own[0]}\b", f"({'-' * is_mirrored}({plain(letters[own[0]])}))", spelt)


def is_new(left: str, key: Key) -> bool:
    """Whether it is a name, or the square of one, that has no meaning in the problem."""
    try:
        name = names(_named(left))[0]
    except TextError:
        return False
    if key.question == "Test" and name.lower() == "z" and key.own_names.isdisjoint("zZ"):  # the test's own letter
        return True
    try:
        read(left, key.scope)
    except TextError:
        return True
    return False


def _named(left: str) -> Node:
    match read(left):
        case Name() as name:
            return name
        case Pow(Name(), exponent) as square if exponent == TWO:
            return square
    raise TextError("only a name can be defined.", left, 0)


def _meaning(text: str, scope: Scope) -> Node:
    if text != SAMPLE_VARIANCE:
        return read(text, scope)
    if len(scope.samples) != 1:
        raise TextError("it does not say which sample's variance is meant.", text, 0)
    (sample,) = scope.samples
    squares, size = read(f"sum(({sample} - mean({sample}))^2)", scope), scope.samples[sample].high
    if scope.turns(text, 0, "write the sample variance out, since books divide it by n or by n - 1"):
        return squares / size
    return squares if scope.turns(text, 1, "write the sum of squares out") else squares / (size - 1)


def _is_normal_sample(key: Key) -> bool:
    """Elsewhere an s is as likely to be a sum, or a number of successes."""
    laws = key.problem.model.observations if key.problem.model else ()
    return len(key.scope.samples) == 1 and [law.written.name for law in laws] == ["Normal"]


def _without_squared_root(part: Node) -> Node:
    match part:
        case Pow(Call("sqrt", (inside,)), exponent) if exponent == TWO:
            return inside
    return part
