"""The constants and static functions that a C file may need, each under its name. Each uses only those before it."""

from symbayes.numeric.rounding import LEAST_KEPT, ROUNDING, TINY

HELPERS = {
    "PI": "static const double PI = 3.141592653589793;",
    "ROUNDING": "/* A bound on the relative rounding error of a short formula, or of a sum of about 100 terms. */\n"
    f"static const double ROUNDING = {float(ROUNDING.value)};",
    "LEAST_KEPT": "/* A result keeps 9 of its 16 digits if it is at least this share of the terms that cancel. */\n"
    f"static const double LEAST_KEPT = {float(LEAST_KEPT.value)};",
    "TINY": f"/* Below this a double loses digits. */\nstatic const double TINY = {TINY};",
    "growth_over": "/* The factor by which the rounding error of a sum grows beyond that of 100 terms. */\n"
    "static double growth_over(double terms) { return sqrt(1.0 + terms / 100.0); }",
    "lost_in": """\
#ifdef __FAST_MATH__
#error "-ffast-math would drop the compensation of sums, and the tests for NaN"
#endif

/* Exactly what rounding lost in sum = a + b (Knuth's TwoSum). */
static double lost_in(double sum, double a, double b)
{
    const double b_kept = sum - a;
    return (a - (sum - b_kept)) + (b - b_kept);
}""",
    "add_to": """\
/* A sum in blocks of 128 terms. Adding a block is compensated, so the error does not grow with the length. */
typedef struct {
    double block, sum, error;
    size_t terms;
} running_sum;

static inline void add_to(running_sum *total, double term)
{
    total->block += term;
    if (++total->terms % 128 == 0) {
        const double sum = total->sum + total->block;
        total->error += isfinite(sum) ? lost_in(sum, total->sum, total->block) : 0.0;
        total->sum = sum;
        total->block = 0.0;
    }
}

static double total_of(running_sum total) { return total.sum + (total.block + total.error); }""",
    "compensated": """\
/* Compensated addition: total + term + rest, which leaves in `rest` what rounding lost. */
static double compensated(double total, double term, double *rest)
{
    const double more = term + *rest;
    const double sum = total + more;
    *rest = isfinite(sum) ? lost_in(sum, total, more) : 0.0;
    return sum;
}""",
    "offer": """\
/* Finds the value of a given rank without sorting or copying: each pass over the data halves the range. */
typedef struct {
    double rank, low, high, pivot, below, above, count;
} selection;

static void offer(selection *s, double value)
{
    if (isnan(value))
        s->rank = NAN;
    s->count += value <= s->pivot;
    if (value <= s->pivot && value > s->below)
        s->below = value;
    if (value > s->pivot && value < s->above)
        s->above = value;
}

static selection selecting(double rank)
{
    const selection s = {rank, -HUGE_VAL, HUGE_VAL, 0.0, -HUGE_VAL, HUGE_VAL, 0.0};
    return s;
}

/* Ends a pass. When it returns 0, `low` is the answer. */
static int narrowed(selection *s)
{
    if (s->count >= s->rank)
        s->high = s->below;
    else
        s->low = s->above;
    if (!(s->rank >= 1))
        s->low = NAN;
    s->pivot = fmax(s->low, -1e308) / 2 + fmin(s->high, 1e308) / 2;
    if (!(s->pivot >= s->low && s->pivot < s->high))
        s->pivot = s->low;
    s->below = -HUGE_VAL;
    s->above = HUGE_VAL;
    s->count = 0;
    return s->low < s->high;
}""",
    "least": "/* Unlike fmin, it passes NaN on. */\n"
    "static double least(double a, double b) { return a < b || isnan(a) ? a : b; }",
    "greatest": "/* Unlike fmax, it passes NaN on. */\n"
    "static double greatest(double a, double b) { return a > b || isnan(a) ? a : b; }",
    "normal_cdf": "static double normal_cdf(double z) { return erfc(-z / sqrt(2.0)) / 2.0; }",
    "square": "static double square(double a) { return a * a; }",
    "sign_of": "static double sign_of(double a) { return a > 0 ? 1.0 : a < 0 ? -1.0 : a; }",
    "modulo": "static double modulo(double a, double b) { return a - b * floor(a / b); }",
    "weighted": "/* A product with 0 * log(0) = 0. */\n"
    "static double weighted(double weight, double value) { return weight == 0 ? 0.0 : weight * value; }",
    "logaddexp": "static double logaddexp(double a, double b) { return (a > b ? a : b) + log1p(exp(-fabs(a - b))); }",
}
