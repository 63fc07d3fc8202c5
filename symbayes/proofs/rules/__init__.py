"""The rules, their ranks, and the order in which they are tried."""

from symbayes.proofs.rules import assumed, cases, conditioning, events, functions, independence, laws, moments, sums
from symbayes.proofs.rules.rule import RewriteRule

# Each follows from the axioms, the definitions, algebra, and those before it. Any rule not here is one of those.
# Beside it is its plainest statement. A rule with none quotes no theorem: it is a calculation with those before it.
RANKED: dict[RewriteRule, str | None] = {
    events.complement: "prove P(not A) = 1 - P(A)",
    events.difference: "prove P(A, not B) = P(A) - P(A, B)",
    events.inclusion_exclusion: "prove P(A or B) = P(A) + P(B) - P(A, B)",
    cases.product_rule: "prove P(A | B)*P(B) = P(A, B)",
    independence.derived_events: "assume A, B independent; prove P(A, not B) = P(A)*P(not B)",
    independence.idle_condition: "assume A, B independent; prove P(A | B) = P(A)",
    functions.log_of_long_product: "assume x[i] > 0; prove log(prod(x[i])) = sum(log(x[i]))",
    sums.closed_form: None,
    moments.constant: "prove E[c] = c",
    moments.linearity: "prove E[a*X + b*Y] = a*E[X] + b*E[Y]",
    moments.mean_of_sum: "prove E[sum(X[i])] = sum(E[X[i]])",
    independence.independent_product: "assume X, Y independent; prove E[X*Y] = E[X]*E[Y]",
    independence.long_product: "assume X[i] independent; prove E[prod(X[i])] = prod(E[X[i]])",
    independence.idle_condition_in_mean: "assume X, Y independent; prove E[X | Y] = E[X]",
    conditioning.known_factors: "prove E[Y*X | Y] = Y*E[X | Y]",
    conditioning.tower: "prove E[E[X | Y]] = E[X]",
    conditioning.condition_first: None,
    independence.common_variable: None,
    cases.weighted_condition: None,
    conditioning.total_expectation: None,
    moments.own_covariance: "prove Cov(X, X) = Var(X)",
    moments.as_covariance: "prove Var(X) = Cov(X, X)",
    moments.scaled_variance: "prove Var(a*X + b) = a^2*Var(X)",
    moments.variance_shortcut: "prove Var(X) = E[X^2] - E[X]^2",
    moments.covariance_shortcut: "prove Cov(X, Y) = E[X*Y] - E[X]*E[Y]",
    moments.bilinearity: "prove Cov(a*X + b*Y, Z) = a*Cov(X, Z) + b*Cov(Y, Z)",
    moments.covariance_of_sums: "prove Cov(sum(X[i]), Y) = sum(Cov(X[i], Y))",
    independence.uncorrelated: "assume X, Y independent; prove Cov(X, Y) = 0",
    moments.variance_of_sum: "prove Var(X + Y) = Var(X) + Var(Y) + 2*Cov(X, Y)",
    independence.variances_add: "assume X[i] independent; prove Var(sum(X[i])) = sum(Var(X[i]))",
    conditioning.random_length: None,
    laws.sample_moments: None,
}

# Applying the first of these that fits, again and again, brings equal formulas to one form.
SIMPLIFYING: tuple[RewriteRule, ...] = (
    sums.written_out,
    functions.differentiated,
    assumed.assumption,
    assumed.binary_power,
    events.certainty,
    events.same_event,
    events.reunited,
    conditioning.fixed_value,
    independence.independent_events,
    independence.derived_events,
    independence.idle_condition,
    independence.common_cause,
    events.additivity,
    cases.marginal,
    cases.conditional,
    events.complement,
    events.de_morgan,
    events.difference,
    events.inclusion_exclusion,
    functions.log_of_product,
    functions.log_of_power,
    functions.log_of_long_product,
    functions.powers,
    sums.triangle,
    sums.mean_as_sum,
    sums.expanded_terms,
    sums.regrouped,
    sums.sum_as_mean,
    sums.constant_product,
    conditioning.given_value,
    conditioning.random_length,
    independence.variances_add,
    moments.scaled_variance,
    moments.variance_of_sum,
    independence.uncorrelated,
    moments.bilinearity,
    moments.covariance_of_sums,
    independence.diagonal,
    moments.own_covariance,
    moments.as_covariance,
    moments.variance_shortcut,
    moments.covariance_shortcut,
    moments.variance,
    moments.covariance,
    moments.constant,
    moments.expanded,
    moments.linearity,
    conditioning.known_factors,
    independence.idle_condition_in_mean,
    conditioning.tower,
    conditioning.condition_first,
    conditioning.indicator_mean,
    independence.independent_product,
    independence.long_product,
    independence.common_variable,
    laws.sample_moments,
    laws.from_laws,
    moments.mean_of_sum,
    events.extremes,
    events.at_most,
    conditioning.total_expectation,
    cases.given_event,
    conditioning.simple_indicators,
    conditioning.indicator_products,
    conditioning.listed_values,
    cases.split,
    cases.hypotheses,
    laws.identically_distributed,
    sums.closed_form,
)

# These may go round in circles, so they are tried only in the search for a short proof.
SHORTCUTS: tuple[RewriteRule, ...] = (
    cases.product_rule,
    cases.weighted_condition,
    events.as_written,
    events.joined,
    moments.common_factor,
    sums.one_more,
)

# A claim that is itself a rule, or that speaks of sums over values, is taken down to these.
FIRST_PRINCIPLES: tuple[RewriteRule, ...] = (events.exclusive_pieces, events.by_subtraction, moments.weighted_sum)


def below(rule: RewriteRule) -> tuple[list[RewriteRule], list[RewriteRule]]:
    """The simplifying rules and the shortcuts that a proof of a ranked rule may use."""
    barred = list(RANKED)[list(RANKED).index(rule) :]
    simplifying, shortcuts = ([each for each in rules if each not in barred] for rules in (SIMPLIFYING, SHORTCUTS))
    return [*simplifying, *FIRST_PRINCIPLES], shortcuts
