"""Draws questions about the laws of formulas and statistics: laws, densities, conditional means and claims."""

import re
from random import Random

from generated.grammar import JOINT_LAWS, Drawn, law

# Laws that many formulas have a closed form under, with the kinds of their values.
COMMON = {
    "real": "Normal(0, 1); Normal(mu, b^2); Normal(1, var=4); Uniform(-1, 1); Uniform(-1, 2); Uniform(-b, 1); "
    "Laplace(0, b); Cauchy(0, 1); Logistic(0, 1); density(abs(@), -1 < @ < 1); density(@^2/3, -1 < @ < 2); "
    "density((1 + @)/2, -1 < @ < 1); Uniform(-3, -1)",
    "positive": "Exponential(1); Exponential(b); Exponential(2); Gamma(2, rate=b); Gamma(a, rate=1); Uniform(0, b); "
    "Uniform(1, 3); Uniform(0, 2); ChiSquared(r); Pareto(scale=1, shape=a); Rayleigh(1); density(1/(1 + @)^2, @ > 0); "
    "density(@ if @ < 1 else 2 - @, 0 < @ < 2); density(exp(1 - @), @ > 1)",
    "unit": "Uniform(0, 1); Uniform(0, 1); Beta(a, 1); Beta(2, 2); density(2*@, 0 < @ < 1)",
    "count": "Poisson(b); Poisson(2); Bernoulli(p); Binomial(3, p); Binomial(m, 1/2); DiscreteUniform(0, m); "
    "NegativeBinomial(2, p); pmf({0: 1/2, 1: 1/3, 3: 1/6})",
    "whole": "Geometric(p); Geometric(1/2); DiscreteUniform(1, 4); DiscreteUniform(1, r); pmf(@/6, 1 <= @ <= 3)",
    "listed": "pmf({-1: 1/4, 0: 1/4, 2: 1/2}); pmf({-1: 1 - p, 1: p}); pmf({1/2: 1/3, 3/2: 2/3}); "
    "DiscreteUniform(-2, 2)",
}
COUNTS = ("count", "whole", "listed")
REGIONS = [
    "density(1/2, abs(X) + abs(Y) < 1)",
    "density(1/pi, X^2 + Y^2 < 1)",
    "density(1, 0 < X < 1, -X < Y < X)",
    "density(3/4, X^2 < Y < 1)",
    "density((1 + X*Y)/4, -1 < X < 1, -1 < Y < 1)",
    "density(c0*X, 0 < Y < X < 2)",
    "density(2*exp(-X - Y), 0 < X < Y)",
    "density(1/(X^2*Y^2), X > 1, Y > 1)",
    "pmf(1/6, 1 <= X <= Y <= 3)",
]
OF_ONE = (
    "#; #; -#; 2*# + 1; 1 - 3*#; #/2; #^2; #^2; #^3; (# - 1)^2; #*(1 - #); abs(#); abs(# - 1); exp(#); exp(-#); "
    "min(#, 1); max(#, 0); max(#, 1 - #); floor(#); ceil(2*#); floor(#/2); c*#; # + c; (# - c)^2; #*abs(#); "
    "(# if # > 1/2 else 2*#); sign(#); 1(# > 1); exp(-#^2); 1/(1 + #^2); # + abs(#)/2; #^4"
)
OF_ONE_CONTINUOUS = "1/#; 1/#^2; #/(1 + #); # + 1/#; # - 1/#; log(abs(#)); atan(#); (1 - #)/(1 + #); sqrt(abs(#))"
OF_ONE_POSITIVE = "sqrt(#); log(#); -log(#); #^c; #^(-1/2); log(#)^2; #^(3/2); 2^#"
OF_TWO = (
    "{0} + {1}; {0} + {1}; {0} - {1}; {0}*{1}; max({0}, {1}); min({0}, {1}); abs({0} - {1}); 2*{0} - {1}; "
    "({0} + {1})/2; {0} + c*{1}; {0}^2 + {1}^2; min({0}, 2*{1}); {0}*(1 - {1})"
)
RATIOS = "{0}/{1}; {0}/{1}; {0}/({0} + {1}); min({0}, {1})/max({0}, {1}); ({0} - {1})/({0} + {1})"
STATISTICS = (
    "sum(x); sum(x); mean(x); max(x); min(x); x[1]; x[1] + x[2]; sum(x[i]^2); max(x) - min(x); x[1] - mean(x); "
    "sum((x[i] - mean(x))^2); x_{(2)}; median(x); sum(x) - x[1]; sum(abs(x[i])); max(abs(x[i])); sum(1(x[i] > 1)); "
    "x[1]*x[2]; sum(i*x[i]); n*min(x); min(x) + max(x)"
)
POSITIVE_STATISTICS = "prod(x); sum(log(x[i])); x[1]/sum(x); min(x)/max(x); 1/mean(x); x[1]/max(x); min(1/x[i])"
FAMILIES = "Normal(0, 1); Uniform(0, 1); Exponential(1); Gamma(2, rate=1); ChiSquared(1); Poisson(2); Beta(2, 1)"


def one_of(random, *lists):
    return random.choice("; ".join(lists).split("; "))


def draw(seed):
    random = Random(seed)
    statements, formula, bars, variables = random.choices([variables_, joint, sample], [6, 2, 3])[0](random)
    first, *others = (goal(random, formula, bars) for _ in range(3))
    return Drawn(statements, first, others, variables)


def common(random, own):
    kind = random.choices(list(COMMON), [4, 5, 3, 2, 2, 1])[0]
    return one_of(random, COMMON[kind]).replace("@", own), kind


def of_one(random, inner, kind="real"):
    lists = [OF_ONE, *[OF_ONE_CONTINUOUS] * (kind not in COUNTS), *[OF_ONE_POSITIVE] * (kind in ("positive", "unit"))]
    return one_of(random, *lists).replace("#", inner if re.fullmatch(r"\w+(\(x\))?", inner) else f"({inner})")


def of_several(random, kinds):
    """A function of one to three of the variables."""
    own = random.sample(list(kinds), random.choice([len(kinds), len(kinds), 1]))
    formula, kind = own[0], kinds[own[0]]
    if len(own) == 1 or random.random() < 0.15:
        formula, kind = of_one(random, formula, kind), "listed" if kind in COUNTS else "real"
    for name in own[1:]:
        form = one_of(random, OF_TWO, *[RATIOS] * (kinds[name] not in ("count", "listed")))
        formula = form.format(formula if formula.isalpha() else f"({formula})", name)
        kind = "listed" if kind in COUNTS and kinds[name] in COUNTS else "real"
    return of_one(random, formula, "listed" if kind in COUNTS else "real") if random.random() < 0.15 else formula


def bars_on(random, kinds):
    name, statistic = random.choice(list(kinds)), of_several(random, kinds)
    level = random.choice(["0", "1", "2"] if kinds[name] in COUNTS else ["1/2", "1/3", "1"])
    events = [f"{name} > {level}", f"{name} <= {level}", f"{name} > s", f"{statistic} < 1"]
    values = [name, f"{name} = s", f"{name} = {level}", statistic, f"{statistic} = s", f"{statistic} = {level}"]
    return events + (values * 2 + ["X < Y", "X + Y", "X + Y = s"] if len(kinds) > 1 else values[3:5])


def variables_(random):
    kinds, statements = {}, []
    for name in "XYZ"[: random.choices([1, 2, 3], [4, 6, 1])[0]]:
        style = random.random()
        if statements and style < 0.35:
            written, kind = statements[0].removeprefix("X ~ ").replace("X", name), kinds["X"]
        else:
            written, kind = law(random, name, dict(kinds), 0.4) if style > 0.75 else common(random, name)
        kinds[name] = kind
        statements.append(f"{name} ~ {written}")
    return statements, lambda: of_several(random, kinds), lambda: bars_on(random, kinds), list(kinds)


def joint(random):
    written = random.choice(JOINT_LAWS + REGIONS)
    kinds = dict.fromkeys(
        "XY", "whole" if written.startswith("pmf") else "positive" if written in JOINT_LAWS else "real"
    )
    return [f"(X, Y) ~ {written}"], lambda: of_several(random, kinds), lambda: bars_on(random, kinds), ["X", "Y"]


def sample(random):
    written, kind = common(random, "x")
    statements = [f"x[i] ~ {written}{random.choice(['', '', '', ' for i in 1..2', ' for i in 1..3'])}"]
    if random.random() < 0.1:
        above, own = common(random, "T")
        written, kind = law(random, "x", {"T": own})
        statements = [f"T ~ {above}", f"x[i] ~ {written}"]

    def formula():
        statistic = one_of(random, STATISTICS, *[POSITIVE_STATISTICS] * (kind in ("positive", "unit")))
        return of_one(random, statistic, "listed" if kind in COUNTS else "real") if random.random() < 0.2 else statistic

    def bars():
        statistic = one_of(random, "sum(x); sum(x); mean(x); max(x); min(x); x[1]; sum(x[i]^2)")
        return [statistic, statistic, f"{statistic} = s", f"{statistic} = s", f"{statistic} > 1"]

    return statements, formula, bars, []


def goal(random, formula, bars):
    bar = f" | {random.choice(bars())}"
    maybe = bar * (random.random() < 0.25)
    forms = {
        f"find Law({formula()}{maybe})": 9,
        f"find pdf({formula()} = {random.choice(['u', 'u', 'u', '1/2', '1', '0'])}{maybe})": 2,
        f"find pdf({formula()} = u, {formula()} = v)": 1,
        f"find P({formula()} {random.choice(['<=', '<=', '>', '>=', '<', '='])} u{maybe})": 4,
        f"find {random.choice(['E', 'E', 'E', 'Var'])}({formula()}{bar})": 4,
        f"prove {formula()} ~ {one_of(random, FAMILIES)}": 0.5,
        f"prove {formula()}, {formula()} independent": 1,
    }
    return random.choices(list(forms), list(forms.values()))[0]
