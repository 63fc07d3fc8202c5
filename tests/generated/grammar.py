"""Draws problems from the language's grammar: models of every kind, with goals that combine their features."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from random import Random

# A law, the kind of value that it gives, and the kind that each of its slots takes.
LAWS = [
    ("Normal({}, var={})", "real", "real positive"),
    ("Normal({}, 1)", "real", "real"),
    ("Laplace({}, {})", "real", "real positive"),
    ("Uniform(-1, {})", "real", "positive"),
    ("Cauchy({}, 1)", "real", "real"),
    ("StudentT(3)", "real", ""),
    ("Exponential({})", "positive", "positive"),
    ("Gamma({}, rate={})", "positive", "whole positive"),
    ("Uniform(0, {})", "positive", "positive"),
    ("InverseGamma({}, {})", "positive", "whole positive"),
    ("Pareto(scale=1, shape={})", "positive", "whole"),
    ("LogNormal({}, 1)", "positive", "real"),
    ("Beta({}, {})", "unit", "whole whole"),
    ("Uniform(0, 1)", "unit", ""),
    ("density(2*@, 0 < @ < 1)", "unit", ""),
    ("Bernoulli({})", "count", "unit"),
    ("Binomial({}, {})", "count", "count unit"),
    ("Poisson({})", "count", "positive"),
    ("Geometric({})", "whole", "unit"),
    ("DiscreteUniform(1, {})", "whole", "whole"),
    ("DiscreteUniform(0, {})", "count", "count"),
    ("NegativeBinomial({}, {})", "count", "whole unit"),
    ("Weibull(shape=2, scale={})", "positive", "positive"),
    ("density(3*(1 - @^2)/4, @^2 < 1)", "real", ""),
    ("pmf(@/6, 1 <= @ <= 3)", "whole", ""),
]
FITS = {
    "real": {"real", "positive", "unit", "count", "whole"},
    "positive": {"positive", "unit", "whole"},
    "unit": {"unit"},
    "count": {"count", "whole"},
    "whole": {"whole"},
}
NUMBERS = {
    "real": "0 1 -1 2 1/2",
    "positive": "1 2 3 1/2",
    "unit": "1/2 1/3 1/4 2/3",
    "count": "2 3 4",
    "whole": "1 2 3 4",
}
SYMBOLS = {"real": "mu", "positive": "b", "unit": "p", "count": "m", "whole": "r"}
JOINT_LAWS = [
    "density(X + Y, 0 < X < 1, 0 < Y < 1)",
    "density(8*X*Y, 0 < X < Y < 1)",
    "density(exp(-Y), 0 < X < Y)",
    "density(2, X > 0, Y > 0, X + Y < 1)",
    "density(X*exp(-X*(1 + Y)), X > 0, Y > 0)",
    "pmf((X + Y)/21, 1 <= X <= 3, 1 <= Y <= 2)",
]
ESTIMATED = [
    ("x[i] ~ Normal(t, 1)", "real"),
    ("x[i] ~ Normal(0, t^2)", "positive"),
    ("x[i] ~ Exponential(t)", "positive"),
    ("x[i] ~ Poisson(t)", "positive"),
    ("x[i] ~ Bernoulli(t)", "unit"),
    ("x[i] ~ Geometric(t)", "unit"),
    ("x[i] ~ Uniform(0, t)", "positive"),
    ("x[i] ~ Gamma(2, rate=t)", "positive"),
    ("x[i] ~ Laplace(0, t)", "positive"),
    ("x[i] ~ density(t*x^(t - 1), 0 < x < 1)", "positive"),
    ("x[i] ~ Normal(t*w[i], 1)", "real"),
    ("x[i] ~ Uniform(-t, t)", "positive"),
    ("x[i] ~ Pareto(scale=t, shape=3)", "positive"),
    ("x[i] ~ density(exp(t - x), x > t)", "real"),
    ("x[i] ~ Binomial(3, t)", "unit"),
]
PRIORS = {
    "real": ["Normal(0, 1)", "Normal(1, var=2)", "Uniform(-1, 2)", "DiscreteUniform(0, 2)"],
    "positive": [
        "Gamma(2, rate=1)",
        "Exponential(2)",
        "Uniform(0, 2)",
        "DiscreteUniform(1, 3)",
        "Pareto(scale=1, shape=2)",
    ],
    "unit": ["Beta(2, 3)", "Uniform(0, 1)"],
}


@dataclass
class Drawn:
    """A problem in parts. `goal` is one statement, and `others` are further goals that could stand beside it."""

    statements: list[str]
    goal: str
    others: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)  # the single random variables, which may be renamed

    @property
    def text(self):
        return "; ".join((*self.statements, self.goal))


def draw(seed):
    random = Random(seed)
    kind = random.choices([hierarchy, samples, events, joint, estimator], [8, 5, 3, 1, 3])[0]
    return kind(random)


def law(random, own, earlier, symbolic=0.15):
    """A law for the variable `own`, whose slots may hold some of the `earlier` variables."""
    template, kind, slots = random.choice(LAWS)

    def argument(slot):
        parents = [name for name, its_kind in earlier.items() if its_kind in FITS[slot]]
        if parents and random.random() < 0.55:
            return random.choice(parents)
        return SYMBOLS[slot] if random.random() < symbolic else random.choice(NUMBERS[slot].split())

    return template.format(*map(argument, slots.split())).replace("@", own), kind


def quantity(random, kinds):
    first, second = random.choice(list(kinds)), random.choice(list(kinds))
    forms = ["{0}", "{0}", "{0}", "{0}^2", "{0} + {1}", "{0}*{1}", "2*{0} - {1}", "({0} - {1})^2", "abs({0})"]
    forms += ["max({0}, {1})", "min({0}, 1)", "{0}/{1}", "1/({0} + 1)", "1({0} > 1)*{1}"]
    if kinds[first] != "real":
        forms += ["exp(-{0})", "sqrt({0})", "log({0})"]
    return random.choice(forms).format(first, second)


def event(random, kinds):
    first, second = random.choice(list(kinds)), random.choice(list(kinds))
    level = random.choice(["0", "1", "2", "3"] if kinds[first] in ("count", "whole") else ["0", "1/2", "1", "2"])
    forms = ["{0} > {2}", "{0} <= {2}", "{0} >= {2}", "0 < {0} < 2", "{0} < 1 or {0} > 2"]
    forms += ["{0} > c", "abs({0} - 1) < 1", "{0}^2 < 4"]
    forms += ["{0} = {2}", "{0} != {2}", "{0} in {{1, 2}}"] * (kinds[first] in ("count", "whole"))
    forms += ["{0} < {1}", "{0} + {1} <= {2}", "{0} > {2}, {1} > 1", "{0} = {1}"] * (first != second)
    return random.choice(forms).format(first, second, level)


def query(random, kinds, conditions):
    bar = f" | {random.choice(conditions)}" if conditions and random.random() < 0.4 else ""
    if len(kinds) > 1 and random.random() < 0.12:
        inner = query(random, kinds, []).removesuffix(")")
        return f"{random.choice(['E', 'E', 'Var'])}({inner} | {random.choice(list(kinds))}))"
    match random.choices(["P", "E", "Var", "Cov"], [3, 4, 2, 1])[0]:
        case "P":
            return f"P({event(random, kinds)}{bar})"
        case "Cov":
            return f"Cov({random.choice(list(kinds))}, {quantity(random, kinds)}{bar})"
        case name:
            return f"{name}({quantity(random, kinds)}{bar})"


def conditions_on(random, kinds):
    name = random.choice(list(kinds))
    value = random.choice(["1", "2"] if kinds[name] in ("count", "whole") else ["1/2", "1/3"])
    return [name, f"{name} = {value}", f"{name} = {value}", event(random, kinds)]


def with_queries(random, statements, kinds, conditions, variables):
    first, *others = (f"find {query(random, kinds, conditions())}" for _ in range(3))
    return Drawn(statements, first, others, variables)


def hierarchy(random):
    kinds, statements = {}, []
    for name in "XYZ"[: random.choice([1, 2, 2, 2, 3])]:
        written, kinds[name] = law(random, name, dict(kinds), random.choice([0.15, 0.6]))
        statements.append(f"{name} ~ {written}")
    if len(kinds) > 1 and random.random() < 0.12:
        statements.append(random.choice(["Cov(X, Y) = 1/20", "assume X, Y independent", "assume X > 1/2", "E[X] = 1"]))
    used = [(kind, name) for kind, name in SYMBOLS.items() if re.search(rf"\b{name}\b", " ".join(statements))]
    if used and random.random() < 0.3:
        kind, name = random.choice(used)
        statements.append(f"data {name} = {random.choice(NUMBERS[kind].split())}")
    return with_queries(random, statements, kinds, lambda: conditions_on(random, kinds), list(kinds))


def joint(random):
    written = random.choice(JOINT_LAWS)
    kinds = dict.fromkeys("XY", "whole" if written.startswith("pmf") else "positive")
    return with_queries(random, [f"(X, Y) ~ {written}"], kinds, lambda: conditions_on(random, kinds), ["X", "Y"])


def samples(random):
    above, statements = {}, []
    if random.random() < 0.35:
        written, above["T"] = law(random, "T", {}, 0)
        statements.append(f"T ~ {written}")
    written, kind = law(random, "x", above, 0.3)
    statements.append(f"x[i] ~ {written}")
    statistics = ["mean(x)", "sum(x)", "x[1]", "x[2]", "sum(x[i]^2)", "max(x)", "min(x)", "sum((x[i] - mean(x))^2)"]
    kinds = {each: "real" if each == "mean(x)" else kind for each in random.sample(statistics, 2)} | above
    if random.random() < 0.3:
        written, other = law(random, "y", {"x[i]": kind, **above})
        statements.append(f"y[i] ~ {written}")
        kinds[random.choice(["sum(y)", "y[1]"])] = other
    return with_queries(random, statements, kinds, lambda: ["x", "x[1]", "x[1] > 1", *above], list(above))


def events(random):
    """Facts that are true of a joint distribution which is drawn first, so that they cannot clash."""
    letters = "ABC"[: random.choice([2, 3, 3])]
    weights = {outcome: random.randint(1, 4) for outcome in product((True, False), repeat=len(letters))}

    def formula():
        first, second = (random.choice(["", "", "not "]) + each for each in random.sample(letters, 2))
        return random.choice([first, first, f"{first} and {second}", f"{first} or {second}"])

    def mass(*formulas):
        def holds(formula, truth):
            literals = [
                truth[each[-1]] != each.startswith("not") for each in formula.replace(" or ", " and ").split(" and ")
            ]
            return any(literals) if " or " in formula else all(literals)

        truths = ((dict(zip(letters, outcome, strict=True)), weight) for outcome, weight in weights.items())
        return sum(weight for truth, weight in truths if all(holds(each, truth) for each in formulas))

    def chance():
        asked, given = formula(), [formula()] * (random.random() < 0.5)
        return f"P({asked}{''.join(f' | {each}' for each in given)})", Fraction(mass(asked, *given), mass(*given))

    if random.random() < 0.35:
        statements = ["assume network"]
        for place, name in enumerate(letters):
            parents = [each for each in letters[:place] if random.random() < 0.6]
            for row in product(*((each, f"not {each}") for each in parents)):
                statements.append(f"P({name}{' | ' * bool(row)}{', '.join(row)}) = {random.randint(1, 9)}/10")
    else:
        statements = ["{} = {}".format(*chance()) for _ in range(random.randint(2, 6))]
        statements += random.choice([[], [], [], ["assume A, B independent"], ["assume A, B exclusive"]])
    first, *others = (f"find {chance()[0]}" for _ in range(3))
    return Drawn(statements, first, others)


def estimator(random):
    model, kind = random.choice(ESTIMATED)
    statements = [model]
    questions = ["Bias(hat(t))", "MSE(hat(t))", "Var(hat(t))", "Fisher(t)", "CRLB(t)", "E[mean(x)]", "Score(t)"]
    if random.random() < 0.4:
        statements.append(f"t ~ {random.choice(PRIORS[kind])}")
        questions += ["Posterior(t)", "E[t | x]", "Var(t | x)", "E[x_new | x]", "Evidence(x)", "P(t > 1/2 | x)"]
    if random.random() < 0.5:
        facts = ["t >= 1/2", "t <= 2/3", "t in {1/4, 1/2}", "4*t integer", "t^2 <= 1/2", "t != 1/2", "E[x[i]] >= 1/2"]
        statements.append(f"assume {random.choice(facts)}")
    others = [f"find {each}" for each in random.sample(questions, 3)]
    return Drawn(statements, "estimate t" if random.random() < 0.4 else others.pop(), others)
