"""The names that working uses beyond the problem's: those that a student defines, and those that go without saying."""

import re
from dataclasses import replace

from symbayes.errors import SymbayesError, TextError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.letters import letters_in
from symbayes.grading.answers.standardising import Standardising
from symbayes.grading.readings import respelt
from symbayes.grading.working.labels import LABELS, LIKELIHOODS, is_labelled
from symbayes.grading.working.shorthand import FUNCTION, Shorthand
from symbayes.grading.working.variables import letters_of, with_variables_named
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.claimed import readings_of
from symbayes.model.problem import Find, Problem, Prove
from symbayes.model.trials import random_names
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.reading import read, read_list
from symbayes.syntax.tree import Add, Alias, Call, Logic, Name, Node, Operator, Reduction, Rel, add, call
from symbayes.syntax.walk import mentions, names, substitute, walk

NORMALISER, MULTIPLIER = Name("alpha"), Name("lambda")

_DEFINITION = re.compile(r"(?P<left>(?P<name>[^ =(]{1,12})(?:\((?P<parameters>[^()|]+)\))?) ?=(?P<meaning>.+)")
_OF_ONE_NAME = r"\((?P<of>\\?[^\W\d]+(?:\^2|²)?)\)"
_INFORMATION = re.compile(r"(?:\\mathcal\{I\}|\bI|ℐ)(?:_?\{?(?P<size>[n1ₙ₁])\}?)?" + _OF_ONE_NAME)
_SECOND_DERIVATIVE = re.compile(r"([d∂])2( ?[^\s/]{0,8}? ?/ ?\(?[d∂][^\W\d]+)\^?2")  # without its powers: `d2l/dp2`
_PRIOR = re.compile(r"(?<![2\w])(?<!2 )(?:\\?pi|π|p)" + _OF_ONE_NAME)


class Glossary:
    def __init__(self, key: Key) -> None:
        self.problem, self.unknowns, model = key.problem, key.unknowns, key.problem.model
        self.is_estimate = key.is_estimate
        self.usual = {name: meaning for name, meaning in _usual(key).items() if name not in self.problem.order}
        borrowed = {name: each for name, each in _of_the_solution(key).items() if name not in self.problem.order}
        self.usual, self.borrowed = borrowed | self.usual, {*borrowed}
        self.standard = None if "z" in letters_of(key) else Standardising.of(key)
        self.meanings = dict(self.usual)
        self.parameters: dict[str, tuple[Node, ...]] = {}  # of the names that the student has defined
        self.unannounced: dict[Node, tuple[Node, ...]] = {}  # functions defined with no `Let`, yet to be looked at
        has_multiplier = eliminations(self.problem) and MULTIPLIER.id not in self.problem.order
        self.multipliers = [MULTIPLIER.id] if has_multiplier else []
        self.lagrangian: Node | None = None
        further = [f"{name}_new" for name in (model.observed if model and model.priors else ())]
        self.shorthand = Shorthand(key)
        self.key, self.letters = key, letters_of(key)
        known = tuple(dict.fromkeys((*self.problem.order, *further, *self.multipliers, *self.letters)))
        labels = LABELS if model else frozenset({"f"} if self.letters else ())
        self.scope = replace(self.problem.scope, names=known, labels=labels, closed=True, is_working=True)

    def read(self, text: str) -> tuple[Node, ...]:
        text = self.shorthand.with_own_label(text, self.scope)
        is_usual = re.search("|".join(("[μσα]|mu|sigma", *self.usual)), text)  # else they would clutter every hint
        scope = replace(self.scope, names=(*self.scope.names, *self.usual)) if is_usual else self.scope
        if self.standard and not {"z", "Z"} & {*self.meanings} and re.search("[zZ]", text):
            text, scope = self.standard.cased(text), replace(scope, names=(*scope.names, "z", "Z"))
        if FUNCTION in (text := self._spelt_out(text)):
            scope = replace(scope, names=(*scope.names, FUNCTION))
        scope = replace(scope, names=(*scope.names, *self.shorthand.points))
        return tuple(map(self._expanded, read_list(respelt(text, scope), scope)))

    def learn(self, text: str, is_announced: bool) -> Node | None:
        """The right side of `S = Σxᵢ` or `Q(w) = ...`, which may be a chain. None if the text defines nothing."""
        if not (found := _DEFINITION.fullmatch(self._spelt_out(text))):
            return None
        try:
            name, (right,) = read(found["name"]), self.read(found["meaning"])
            parameters = self.read(found["parameters"]) if found["parameters"] else ()
        except (TextError, ValueError):
            return None
        meaning = right.terms[0] if isinstance(right, Rel) else right
        if not isinstance(name, Name) or isinstance(meaning, Logic) or name.id in self.problem.order:
            return None
        if not {*names(*parameters)} <= {*self.unknowns, *self.multipliers}:
            return None
        # Unannounced, a function of the unknowns may be a label that we do not know. Its meaning is checked later.
        varied = parameters or tuple(each for each in self._unknowns if mentions(meaning, names(each)))
        is_plain = bool(names(meaning)) and (bool(parameters) or not varied or self.is_estimate)
        is_chosen = is_announced and name.id not in LIKELIHOODS and (len(name.id) == 1 or name.id in self.usual)
        # In a change of variables, `x = 1/y` names the inverse.
        is_chosen |= name.id in self.letters and not parameters and not mentions(meaning, (name.id, *self.key.outcomes))
        if self._is_lagrangian(meaning):
            self.lagrangian = meaning
        elif not (is_chosen or ((is_plain or is_announced) and self._is_free(found["left"]))):
            return None
        elif varied and not (is_announced or is_chosen):
            self.unannounced[meaning] = varied
        if varied:
            self.shorthand.follow(Alias(name, meaning), meaning, is_exact=True)
        self.meanings[name.id], self.parameters[name.id] = meaning, parameters
        if parameters:
            self.scope = replace(self.scope, labels=self.scope.labels | {name.id})
        else:
            self.scope = replace(self.scope, names=(*self.scope.names, name.id))
        return right

    @property
    def _unknowns(self) -> tuple[Node, ...]:
        return self.problem.model.unknowns if self.problem.model else ()

    def _is_free(self, typed: str) -> bool:
        try:
            self.read(typed)
        except TextError:
            return True
        return False

    def _is_lagrangian(self, meaning: Node) -> bool:
        has_logarithm = any(isinstance(part, Call) and part.name == "log" for part in walk(meaning))
        is_objective = has_logarithm or is_labelled(meaning, self.problem)
        return self.lagrangian is None and is_objective and mentions(meaning, self.multipliers)

    def _expanded(self, part: Node) -> Node:
        match part:
            case Name(name) if name == FUNCTION:
                return self.shorthand.function(self.scope)
            case Name(name) if name in self.meanings:
                return Alias(part, self.meanings[name])
            case Name("z" | "Z" as name) if self.standard:
                return Alias(part, self.standard.meaning(name, self.scope))
            case Call(name, args) if name in self.parameters:
                arguments = dict(zip(self.parameters[name], map(self._expanded, args), strict=False))
                return Alias(part, substitute(self.meanings[name], arguments))
            case Call(name) if name in FAMILIES and any(law.written.name == name for law in self.problem.laws):
                return self._in_convention(part).map(self._expanded)
            case Reduction(_, _, span) if span.index in self.meanings:
                raise Unevaluable(f"{span.index} is both an index and a name")
        return part.map(self._expanded)

    def _in_convention(self, law: Call) -> Call:
        """A bare `Gamma(a, b)` has a rate or a scale as the problem's own Gamma has."""
        try:
            first, *others = readings_of(law, (Name(FUNCTION),), self.problem.laws)
        except SymbayesError:
            return law
        is_turned = others and self.scope.turns(law.name, 0, f"name the parameters of {law.name}")
        return (others[0] if is_turned else first).written if others else law

    def _spelt_out(self, text: str) -> str:
        """The labels that would be read as products: `I(θ)`, `I₁(θ)` for one observation, and the prior `π(θ)`."""
        text = self.shorthand.spelt_out(text, self.scope)
        text = with_variables_named(self.key, text) if self.letters else text
        if (model := self.problem.model) is None:
            return text
        priored = [law.variables for law in model.priors]
        text = _PRIOR.sub(lambda each: f"P({each['of']})" if read_list(each["of"]) in priored else each[0], text)
        text = text if "d2" in self.scope.names else _SECOND_DERIVATIVE.sub(r"\1^2\2^2", text)
        if "I" in self.scope.names:
            return text

        def information(found: re.Match[str]) -> str:
            is_logarithm = found[0].startswith("In") and (
                self.is_estimate != self.scope.turns(text, found.start(), "type ln or I_n")
            )
            return found[0] if is_logarithm else f"(Fisher({found['of']}){'/n' * (found['size'] in ('1', '₁'))})"

        return _INFORMATION.sub(information, text)


def eliminations(problem: Problem) -> dict[Node, Node]:
    """Where a sum of unknowns is fixed, as in `p1 + p2 + p3 = 1`, each of them in terms of the others."""
    found: dict[Node, Node] = {}
    for fact in problem.model.facts(True) if problem.model else ():
        match fact:
            case Rel((Add(parts), total), ("=",)) if problem.model and {*parts} <= {*problem.model.unknowns}:
                found |= {part: total - add(other for other in parts if other != part) for part in parts}
    return found


def _of_the_solution(key: Key) -> dict[str, Node]:
    """Letters such as the z and se of a test, which a student may use unannounced, or else for something else."""
    if key.question == "Median" and key.result.formula:
        return {"m": key.subject}
    if key.question == "MSE" and isinstance(key.subject, Call):
        return {"bias": Call("Bias", key.subject.args), "variance": Operator("Var", key.subject.args[:1])}
    return letters_in(key)


def _usual(key: Key) -> dict[str, Node]:
    """μ and σ of a random variable, the sides of a claim, a bare `Bias`, and the α that normalises a posterior."""
    usual: dict[str, Node] = {}
    random = sorted(random_names(key.problem) - {*key.problem.scope.samples})
    for name in random:
        for suffix in (f"_{name}", *[""] * (len(random) == 1)):
            usual[f"mu{suffix}"] = Operator("E", (Name(name),))
            usual[f"sigma{suffix}"] = call("sqrt", Operator("Var", (Name(name),)))
    if isinstance(key.goal, Prove) and isinstance(claim := key.goal.claim, Rel):
        usual |= {"LHS": claim.terms[0], "RHS": claim.terms[-1]}
    elif isinstance(key.goal, Find) and isinstance(key.goal.asked, Call):
        usual[key.goal.asked.name] = key.goal.asked
    elif key.problem.model is None and isinstance(key.subject, Operator) and key.subject.given:
        usual[NORMALISER.id] = 1 / Operator("P", key.subject.given)
    return usual
