"""The static functions that a C file may need, each under the name by which the file calls it."""

HELPERS = {
    "add_to": """\
/* A sum with its rounding errors kept apart (Neumaier). Do not compile with -ffast-math, which drops them. */
typedef struct {
    double sum, error;
} running_sum;

static void add_to(running_sum *total, double term)
{
    const double sum = total->sum + term;
    if (isfinite(sum))
        total->error += fabs(total->sum) >= fabs(term) ? (total->sum - sum) + term : (term - sum) + total->sum;
    total->sum = sum;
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
    "square": "static double square(double a) { return a * a; }",
    "sign_of": "static double sign_of(double a) { return a > 0 ? 1.0 : a < 0 ? -1.0 : a; }",
    "modulo": "static double modulo(double a, double b) { return a - b * floor(a / b); }",
    "weighted": "/* A product with 0 * log(0) = 0. */\n"
    "static double weighted(double weight, double value) { return weight == 0 ? 0.0 : weight * value; }",
    "logaddexp": "static double logaddexp(double a, double b) { return (a > b ? a : b) + log1p(exp(-fabs(a - b))); }",
}
