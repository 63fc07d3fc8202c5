"""Solved problems whose results are typed in, so that the checkers are tested apart from the engines."""

from dataclasses import replace
from functools import cache

from symbayes.derivation.result import Result, Solution, Status
from symbayes.model.problem import Estimate, Prove
from symbayes.model.read import read_problem
from symbayes.solving import Solved
from symbayes.syntax.reading import read
from symbayes.syntax.tree import call


@cache
def keyed(text, *formulas):
    problem, typed = read_problem(text), iter(formulas)
    scope = replace(problem.scope, closed=True, held=frozenset("k" if "[k]" in text else ""))

    def results(goal):
        if isinstance(goal, Prove):
            return [Result(goal.name, Status.PROVED, goal.claim)]
        if not isinstance(goal, Estimate):
            return [Result(goal.name, Status.DETERMINED, goal.asked, read(next(typed), scope))]
        pairs = zip(goal.names, goal.targets, strict=True)
        return [Result(name, Status.CLOSED_FORM, call("hat", each), read(next(typed), scope)) for name, each in pairs]

    return Solved(problem, tuple(Solution(("Solution",), tuple(results(goal)), ()) for goal in problem.goals))


OLS = keyed("assume X in R^(n x d); y ~ Normal(X*w, sigma^2*I); estimate w", "inv(X^T*X)*X^T*y")
RIDGE = keyed(
    "assume X in R^(n x d), lam > 0; minimize norm(y - X*w)^2 + lam*norm(w)^2 over w", "inv(X^T*X + lam*I)*X^T*y"
)
ROWS = keyed(
    "assume w in R^d, x[i] in R^d; y[i] ~ Normal(w^T x[i], sigma^2); estimate w", "inv(sum(x[i]*x[i]^T))*sum(y[i]*x[i])"
)
GAUSSIAN = keyed(
    "assume x[i] in R^d; x[i] ~ Normal(mu, Sigma); estimate mu, Sigma",
    "mean(x)",
    "sum((x[i] - mean(x))*(x[i] - mean(x))^T)/n",
)
KALMAN = keyed(
    "assume m in R^d, H in R^(k x d); x ~ Normal(m, P); z ~ Normal(H*x, R); find E[x | z], Cov(x | z)",
    "m + P*H^T*inv(H*P*H^T + R)*(z - H*m)",
    "P - P*H^T*inv(H*P*H^T + R)*H*P",
)
POSTERIOR = keyed(
    "assume X in R^(n x d); y ~ Normal(X*w, I); w ~ Normal(0, S); find Law(w | y)",
    "Normal(inv(X^T*X + inv(S))*X^T*y, inv(X^T*X + inv(S)))",
)
WISHART = keyed(
    "assume x[i] in R^d; x[i] ~ Normal(0, Sigma); Sigma ~ InverseWishart(nu, Psi); find Law(Sigma | x)",
    "InverseWishart(nu + n, Psi + sum(x[i]*x[i]^T))",
)
QUADRATIC = keyed("assume x in R^d, A in R^(d x d); find Gradient(x^T*A*x, x)", "(A + A^T)*x")
SCORE = keyed(
    "assume w in R^d, x[i] in R^d; y[i] ~ Bernoulli(sigmoid(w^T x[i])); find Score(w), Hessian(w)",
    "sum((y[i] - sigmoid(w^T*x[i]))*x[i])",
    "-sum(sigmoid(w^T*x[i])*(1 - sigmoid(w^T*x[i]))*x[i]*x[i]^T)",
)
CLASSES = keyed(
    "assume x[i] in R^d; y[i] ~ Bernoulli(1/2); x[i] ~ Normal(mu[y[i]], I); estimate mu[k]",
    "sum(1(y[i] = k)*x[i])/sum(1(y[i] = k))",
)
FITTED = keyed(
    "assume X in R^(n x d); y ~ Normal(X*w, I); estimate w; data X = [[1, 0], [1, 1], [1, 2]]; data y = [1, 2, 2]",
    "inv(X^T*X)*X^T*y",
)
