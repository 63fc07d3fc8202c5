"""Whether a reason in words, as in `because the likelihood is decreasing`, is true of the problem."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from symbayes.derivation.result import Result
from symbayes.errors import SymbayesError
from symbayes.grading.answers import conclusions
from symbayes.grading.answers.claims import claim_in
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.laws import verdict as law_verdict
from symbayes.grading.answers.vocabulary import ABOUT, NAMED_METHOD, SLOT_WORDS
from symbayes.model.families.law import Law
from symbayes.model.problem import Estimate, Find
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, real, rounds_to, value
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.reading import Forks, read
from symbayes.syntax.tree import ZERO, Add, Call, Derivative, Node, Operator, Reduction, call
from symbayes.syntax.walk import literal, mentions, names

_FLAT = 1e-8
_FUNCTIONS = {  # whether each is of the logarithm, and how often that is differentiated
    r"likelihood(?: function)?|(?-i:L)(?:\(\S+\))?": (False, 0),
    r"log[- ]?likelihood(?: function)?|(?:log|ln) ?L|(?-i:[lℓ])(?:\(\S+\))?": (True, 0),
    r"score(?: function)?|(?:first )?derivative": (True, 1),
    r"(?:second|2nd) derivative": (True, 2),
}
_SHAPES = {  # how often more it is differentiated, and the sign of that
    "negative": (0, -1),
    "positive": (0, 1),
    "zero": (0, 0),
    "0": (0, 0),
    "decreasing": (1, -1),
    "increasing": (1, 1),
    "concave": (2, -1),
    "convex": (2, 1),
}
_BIASES = {"under": -1, "negative": -1, "over": 1, "positive": 1, "zero": 0, "0": 0}


def is_true(reason: str, key: Key) -> bool | None:
    """None if it is not of a kind that can be checked."""
    if conclusions.is_decision(_bare(reason)):
        return conclusions.is_right(_bare(reason), key)
    for pattern, test in _KINDS.items():
        if found := re.fullmatch(pattern, _bare(reason), re.I):
            with suppress(SymbayesError, Undefined, Unevaluable):
                return test(found, key)
    return None


def is_checkable(claim: str) -> bool:
    claim = _bare(claim)
    return conclusions.is_decision(claim) or any(re.fullmatch(pattern, claim, re.I) for pattern in _KINDS)


def _bare(claim: str) -> str:
    return re.sub(r"^(?:the|we know(?: that)?) ", "", claim.strip(" ,."), flags=re.I)


def bias_in_words(key: Key) -> str:
    return "" if (bias := _bias(key)) is None else "unbiased" if bias == ZERO else "biased"


def _bias(key: Key) -> Node | None:
    """Of the estimator that is asked for, or asked about."""
    match key.subject:
        case Call("Bias"):
            bias: Result | None = key.result
        case Operator(_, (Call("hat") as estimator,)) | Call("MSE", (Call("hat") as estimator,)):
            bias = key.aside(Find(Call("Bias", (estimator,))))
        case _:
            bias = key.aside(Find(Call("Bias", (Call("hat", (key.target,)),)))) if key.is_estimate else None
    return bias.formula if bias else None


def _has_shape(found: re.Match[str], key: Key) -> bool | None:
    """A zero, and the sign of a second derivative, are claimed at the estimate. The rest is claimed throughout."""
    model = key.problem.model
    if not (model and isinstance(key.goal, Estimate) and key.target in model.unknowns and key.result.formula):
        return None
    if found["variable"] and read(found["variable"], key.scope) != key.target:
        return None
    is_log, own = next(each for words, each in _FUNCTIONS.items() if re.fullmatch(words, found["function"], re.I))
    more, sign = _SHAPES[found["shape"].lower()]
    if not 1 <= own + more <= 2:
        return None
    function = model.likelihood * model.prior if own and key.goal.method == "MAP" else model.likelihood
    slope = Derivative(call("log", function) if is_log or more < 2 else function, key.target, own + more)
    envs = [env for env, _ in key.reference(key.truth).many]
    if own == 2 or not sign:
        envs = [_at_the_estimate(env, key) for env in envs]
    slopes = [real(value(slope, env)) for env in envs]
    return all((each > _FLAT) - (each < -_FLAT) == sign for each in slopes) if slopes else None


def _at_the_estimate(env: Environment, key: Key) -> Environment:
    for target, estimator in key.estimators.items():
        env = at(target, value(estimator, env), env)
    return env


def _is_known(found: re.Match[str], key: Key) -> bool | None:
    observed, word = key.problem.model.observations if key.problem.model else (), found["what"].lower()
    slots = [each for law in observed for slot, each in law.parameters.items() if word in (slot, SLOT_WORDS.get(slot))]
    what = slots[0] if len(slots) == 1 else read(found["what"], key.scope)
    if found["value"]:
        return None if literal(what) is None else literal(what) == literal(read(found["value"]))
    return mentions(what, key.unknowns) == bool(found["un"])


def _is_a_sample(found: re.Match[str], key: Key) -> bool | None:
    """Independent observations are also alike unless their law has an element of another sample in it."""
    laws = [law for law in key.problem.symbols.laws if law.span]
    if not laws and found["how"].lower() == "independent":
        return _are_unrelated(key.problem.laws, key) if key.problem.laws[1:] else None
    is_iid = not any(mentions(law.written, key.scope.samples) for law in laws)
    return True if laws and (is_iid or found["how"].lower() == "independent") else None


def _are_related(found: re.Match[str], key: Key) -> bool | None:
    events = tuple(read(found[each], key.scope) for each in ("first", "second"))
    if key.problem.laws:  # those of random variables, which are independent unless one's law has another in it
        own = [law for law in key.problem.laws if law.variables in ((events[0],), (events[1],))]
        return _are_unrelated(own, key) if len(own) == 2 and found["how"] == "independent" else None
    gap: Node = Operator("P", events)
    if found["how"] == "independent":
        gap -= Operator("P", events[:1]) * Operator("P", events[1:])
    return key.worked(Find(gap)) == ZERO


def _are_unrelated(laws: Iterable[Law], key: Key) -> bool | None:
    is_plain = not any(law.variables[1:] or key.outcomes.intersection(names(law.written)) for law in laws)
    return is_plain or None


def _is_the_posterior(found: re.Match[str], key: Key) -> bool | None:
    priors = key.problem.model.priors if key.problem.model else ()
    if len(priors) != 1 or (found["of"] and (read(found["of"], key.scope),) != priors[0].variables):
        return None
    if not (own := key.beside(Call("Posterior", priors[0].variables))) or own.result.formula is None:
        return None
    law = own.spelt_out(claim_in(found["law"], own, Forks()).read)
    return law_verdict(own, law, False).status == "correct" or None


def _is_closed_under_sums(found: re.Match[str], key: Key) -> bool | None:
    """That the problem's laws are of the family named, and so is the law of their sum."""
    if not (key.result.law and key.result.law.written and key.problem.laws):
        return None
    if not isinstance(key.problem.defined(key.variable), Add | Reduction):
        return None
    said = filter(None, (found["family"], found["again"]))
    families = {each.written.name.lower() for each in (*key.problem.laws, key.result.law)}
    is_one = len({*families, *(each.lower().removesuffix("s") for each in said)}) == 1
    return _are_unrelated(key.problem.laws, key) if is_one else None


def _is_about(found: re.Match[str], key: Key) -> bool | None:
    """Beside a full answer, one significant digit is enough."""
    number = key.result.number or key.result.formula
    if number is None or names(number) or key.result.bounds:
        return None
    return rounds_to(value(number, Environment({})), read(found["number"]), 1)


def _holds_throughout(found: re.Match[str], key: Key) -> bool | None:
    is_bound = any(mentions(each, (found["name"],)) for each in key.result.conditions)
    return found["name"] in key.scope.names and not is_bound


def _has_bias(found: re.Match[str], key: Key) -> bool | None:
    return own == found["bias"].lower() if (own := bias_in_words(key)) else None


def _has_sign_of_bias(found: re.Match[str], key: Key) -> bool | None:
    if (bias := _bias(key)) is None:
        return None
    if found["what"] and names(read(found["what"], key.scope)) != names(key.target):
        return None
    sign = _BIASES[(found["way"] or found["sign"]).lower()]
    if not sign or bias == ZERO:
        return not sign and bias == ZERO
    values = [real(each) for _, each in key.reference(bias).many]
    return all(each * sign > 0 for each in values) if values else None


def _is_by_method(found: re.Match[str], key: Key) -> bool | None:
    other = key.aside(Estimate((key.target,), (key.result.name,), "moments" if found["moments"] else "MLE"))
    if not (key.is_estimate and key.result.formula and other and other.formula):
        return None
    return key.reference(key.truth).compare(other.formula).outcome == "same"


def _is_the_best(found: re.Match[str], key: Key) -> bool | None:
    what = found.groupdict().get("what", "").lower()
    methods = {"posterior": ("MAP",), "likelihood": ("MLE",)}.get(what, ("MAP", "MLE"))
    if not (isinstance(key.goal, Estimate) and key.goal.method in methods):
        return None
    return found["way"].lower() == (key.problem.sense or "max")[:3]


_KINDS: dict[str, Callable[[re.Match[str], Key], bool | None]] = {
    rf"(?P<function>{'|'.join(_FUNCTIONS)}) is (?:always |strictly |monotonically )*(?P<shape>{'|'.join(_SHAPES)})"
    r"(?: in (?P<variable>\S+)| there| here)?": _has_shape,
    r"(?P<what>\S+) is (?:(?P<un>un)?known|given|fixed)(?: to be (?P<value>\S+))?": _is_known,
    r"(?:they|data|observations|samples?|[a-z]_?i?(?:['’]?s)?) (?:is|are) (?P<how>independent|i\.?i\.?d)": _is_a_sample,
    r"(?P<first>\w+) and (?P<second>\w+) are (?:mutually )?(?P<how>independent|exclusive|disjoint)": _are_related,
    r"(?:it|this|that) (?P<way>max|min)imi[sz]es the (?:log[- ]?)?(?P<what>likelihood|posterior)": _is_the_best,
    r"(?:(?:it|this|that) is |it['’]s )?an? (?P<way>max|min)(?:imum)?": _is_the_best,
    r"(?:posterior(?: distribution)?|(?P<of>\S+?) ?\| ?\w+)(?: is(?: an?)? | ?~ ?)"
    r"(?P<law>\w+\(.+\))": _is_the_posterior,
    r"(?:an? )?(?:sums? of )?(?:two )?independent (?P<family>\w+)(?: (?:random )?variables)?"
    r" (?:add(?: up)?|(?:is|are) (?:also |again |still )?(?:an? )?(?P<again>\w+))": _is_closed_under_sums,
    rf"{ABOUT} (?P<number>[\d.]+ ?%?)": _is_about,
    r"for (?:all|any|every) (?:real )?(?P<name>\w+)": _holds_throughout,
    r"(?:it|this|estimator|mle) is (?P<bias>(?:un)?biased)": _has_bias,
    r"(?:(?:it|this|estimator|mle) )?(?P<way>under|over)-?estimates"
    r"(?: (?:the )?(?:parameter|true value)| (?P<what>(?!slightly)\S+))?(?: on average| a bit| slightly)?"
    r"|bias is (?P<sign>negative|positive|zero|0)": _has_sign_of_bias,
    r"it is (?:also )?the (?:(?P<moments>(?:method of )?moments?|mom)|maximum likelihood|mle?)"
    r"(?: estimat\w+)?": _is_by_method,
    f"of {NAMED_METHOD}": lambda *_: True,
}
