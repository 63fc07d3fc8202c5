"""Exported C as a program uses it: through its header, beside another model, and a row at a time."""

import random
import shutil
import subprocess

import pytest
from click.testing import CliRunner
from codegen.test_targets import FAR, LINE, NEAR, derived, exact

import symbayes
from symbayes.cli.app import app

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
FLAGS = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]


def output_of(folder, start, body, *files):
    (folder / "main.c").write_text(f"#include <stdio.h>\n{start}\nint main(void)\n{{\n{body}\nreturn 0;\n}}\n")
    subprocess.run(["gcc", *FLAGS, "main.c", *files, "-lm", "-o", "main"], cwd=folder, check=True)
    return subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout.splitlines()


def test_two_models_link_together_through_their_headers(tmp_path):
    posterior = (
        "x[i] ~ Poisson(r); r ~ Gamma(2, rate=1); estimate r; find E[r | x]; find Posterior(r); find Median(r | x)"
    )
    for name, model in (("line", LINE), ("rate", posterior)):
        result = CliRunner().invoke(app, ["export", model, "--name", name, "-o", str(tmp_path / f"{name}.c")])
        assert result.exit_code == 0
        assert ("Left out: Median(r | x)." in result.stderr) == (name == "rate")
    body = """
        const double y[] = {1, 3, 2}, t[] = {0, 1, 2}, level[] = {1, 1, 1}, halves[] = {0.5};
        const line_input points = {.y = y, .t = t, .n = 3}, upright = {.y = y, .t = level, .n = 3};
        const rate_input counts = {.x = y, .n = 3}, broken = {.x = halves, .n = 1}, none = {0};
        line_result line;
        rate_result rate;
        double mean, density;
        if (line_estimate(&points, &line) == LINE_OK && rate_estimate(&counts, &rate) == RATE_OK)
            printf("%g %g %g\\n", line.a, line.b, rate.r);
        if (!rate_find_e_r_given_x(&counts, &mean) && !rate_find_posterior_r(&counts, 2.0, &density))
            printf("%g %.6f\\n", mean, density);
        if (line_estimate(&upright, &line) == LINE_S_TT_NOT_POSITIVE && rate_estimate(&none, &rate) == RATE_NO_DATA)
            puts(rate_message(rate_estimate(&broken, &rate)));"""
    lines = output_of(tmp_path, '#include "line.h"\n#include "rate.h"', body, "line.c", "rate.c")
    assert lines == ["1.5 0.5 1.75", "2 0.558346", "the model needs x[i] to be a whole number"]


def test_a_header_of_the_users_own_is_kept(tmp_path):
    (tmp_path / "fit.h").write_text("int mine;")
    result = CliRunner().invoke(app, ["export", "x[i] ~ Poisson(r)", "--name", "fit", "-o", str(tmp_path / "fit.c")])
    assert "would be lost" in str(result.exception)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["int mine;"]


@pytest.mark.parametrize(("options", "words"), [({"to": "c", "name": "a-b"}, "letters"), ({"name": "a"}, "Only C")])
def test_a_bad_name(options, words):
    with pytest.raises(symbayes.SymbayesError, match=words):
        symbayes.export(derived(LINE), **options)


@pytest.mark.parametrize(
    ("model", "data", "constants"),
    [
        (LINE, {"y": FAR, "t": NEAR}, {}),
        ("x[i] ~ Pareto(scale=c, shape=order)", {"x": FAR[::-1]}, {}),
        ("x[i] ~ Gumbel(mu, beta); estimate mu", {"x": random.Random(0).sample(range(900), 9)}, {"beta": 2}),
    ],
)
def test_merged_accumulators_give_the_estimate_of_all_their_rows(model, data, constants, tmp_path):
    rows = [", ".join(map(str, row)) for row in zip(*data.values(), strict=True)]
    start, bad = "".join(f", {each}" for each in constants.values()), ", ".join(["NAN"] * len(data))
    updates = "".join(f"failed |= m_accumulator_update(&parts[{k % 2}], {row});\n" for k, row in enumerate(rows))
    body = f"""
        m_accumulator parts[3];
        union {{ m_result named; double each[sizeof(m_result) / sizeof(double)]; }} out;
        int failed = 0;
        for (int k = 0; k < 3; k++)
            failed |= m_accumulator_init(&parts[k]{start});
        failed |= m_accumulator_result(&parts[2], &out.named) != M_NO_DATA;
        {updates}
        failed |= m_accumulator_update(&parts[0], {bad}) == M_OK;
        failed |= m_accumulator_merge(&parts[0], &parts[2]) || m_accumulator_merge(&parts[2], &parts[0]);
        failed |= m_accumulator_merge(&parts[2], &parts[1]) || m_accumulator_result(&parts[2], &out.named);
        for (size_t k = 0; !failed && k < sizeof out.each / sizeof(double); k++)
            printf("%.17g\\n", out.each[k]);"""
    found = output_of(tmp_path, symbayes.export(derived(model), "c", name="m"), body)
    assert [*map(float, found)] == pytest.approx(exact(model, data | constants), rel=1e-9)


def test_an_accumulator_keeps_small_terms_and_each_sample_apart(tmp_path):
    model = "x[i] ~ Exponential(r); y[j] ~ Binomial(trials, p) for j in 1..m"
    body = """
        estimate_accumulator acc, other;
        estimate_result out;
        estimate_accumulator_init(&acc, 4);
        estimate_accumulator_init(&other, 5);
        estimate_accumulator_update_x(&acc, 1);
        for (int k = 1; k < 1000000; k++)
            estimate_accumulator_update_x(&acc, 1e-16);
        estimate_accumulator_update_y(&acc, 3);
        if (estimate_accumulator_merge(&acc, &other) == ESTIMATE_CONSTANTS_DIFFER)
            if (!estimate_accumulator_merge(&acc, &acc) && !estimate_accumulator_result(&acc, &out))
                printf("%.17g\\n%g\\n", out.r, out.p);"""
    found = output_of(tmp_path, symbayes.export(model, "c"), body)
    assert [*map(float, found)] == pytest.approx([1e6 / (1 + 999999e-16), 0.75], rel=1e-14)


def test_a_row_with_no_logarithm_is_refused_and_changes_nothing(tmp_path):
    body = """
        estimate_accumulator acc;
        estimate_result out;
        estimate_accumulator_init(&acc);
        estimate_accumulator_update(&acc, 1, 1);
        puts(estimate_message(estimate_accumulator_update(&acc, 2, 0)));
        estimate_accumulator_update(&acc, 3, 1);
        estimate_accumulator_update(&acc, 5, exp(1));
        if (!estimate_accumulator_result(&acc, &out))
            printf("%g %g\\n", out.a, out.b);"""
    code = symbayes.export(derived("y[i] ~ Normal(a + b*log(t[i]), sigma^2)"), "c")
    assert output_of(tmp_path, code, body) == ["the model needs t[i] > 0", "2 3"]


def test_a_file_says_why_it_has_no_accumulator():
    assert "There is no accumulator for this problem" in symbayes.export(derived("x[i] ~ Laplace(mu, b)"), "h")
