"""Each job of the page, in Chromium. The engine is slow to start in a browser, so the tests share one page each way."""

import base64
import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import symbayes

expect = pytest.importorskip("playwright.sync_api").expect

ROOT = Path(__file__).parents[2]
GAUSSIAN = "x[i] ~ Normal(mu, sigma^2)\nestimate mu, sigma^2"
SLOW = "title Slow\nprove (a+b+c+d+f+1)^60 = (a+b+c+d+f)^60"


@pytest.fixture(params=["served_page", "site_page"])
def page(request):
    page = request.getfixturevalue(request.param)
    page.get_by_role("link", name="Editor").click()
    page.get_by_label("Derivation").check()
    for remove in page.locator("#editor .files button").all()[::-1]:
        remove.click()
    return page


def settled(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def typed(page, text):
    page.get_by_role("textbox", name="Problem").fill(text)
    settled(page)
    return page.locator("#output")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def dropped(page, place, name, content):
    transfer = page.evaluate_handle(
        """([name, content]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(content), (each) => each.charCodeAt(0))], name));
            return transfer;
        }""",
        [name, base64.b64encode(content).decode()],
    )
    page.dispatch_event(place, "drop", {"dataTransfer": transfer})


def test_a_student_gets_their_variant_a_verdict_hints_and_the_solution(site_page, hosted_site):
    page = site_page
    page.get_by_role("link", name="Practice").click()
    page.get_by_role("link", name="Calls at a desk").click()
    expect(page.locator("#brand")).to_have_text("<b>Course</b>")
    page.get_by_label("Your ID").fill("s123")
    page.keyboard.press("Enter")
    expect(page.locator("#variant-notice")).to_be_empty()

    text = page.evaluate("fetch('setup.json').then((reply) => reply.json())")["practice"][0]["text"]
    own, default = (symbayes.derive(text, variant=each).solved.problem.data["x"] for each in ("s123", None))
    assert sum(own) != sum(default)
    assert ",".join(map(str, own)) in "".join(page.locator("#exercise").text_content().split())
    answer, verdict = page.get_by_label("Your answer for lambda").first, page.locator("#exercise .verdict")
    answer.fill(f"{sum(default)}/6")
    expect(page.locator("#exercise .reading mfrac")).to_be_visible()
    answer.press("Enter")
    expect(verdict).to_contain_text("Not yet.")

    solution, hints = page.locator("#exercise .solution"), page.locator("#exercise .hints > li")
    for count in range(1, len(symbayes.derive(text, variant="s123").hints()) + 1):
        expect(solution).to_be_hidden()
        page.locator("#exercise .hint").click()
        expect(hints).to_have_count(count)
    solution.get_by_text("The solution").click()
    expect(solution.locator(".result")).to_contain_text("On the data")
    answer.fill(f"{sum(own)}/6")
    answer.press("Enter")
    expect(verdict).to_contain_text("Correct.")

    page.get_by_role("link", name="Next problem").click()
    expect(page.locator("#exercise h1")).to_be_focused()
    page.locator("#exercise textarea").first.fill("0.99")
    page.keyboard.press("Enter")
    expect(verdict.first).to_contain_text("Not yet.")  # so the network's file came with it

    # With the engine held back, the questions and the progress are there all the same.
    other = page.context.new_page()
    other.route("**/worker.js", lambda _: None)
    other.goto(f"{hosted_site[0]}#practice?problem=1")
    expect(other.get_by_text("Loading the engine")).to_be_visible()
    expect(other.get_by_label("Your answer for lambda")).to_have_value(f"{sum(own)}/6")
    expect(other.get_by_role("link", name="Calls at a desk")).to_contain_text("1 of 1")
    other.get_by_label("Your ID").fill("someone else")
    other.keyboard.press("Enter")
    expect(other.get_by_text("These are sample numbers")).to_be_visible()
    expect(other.get_by_label("Your answer for lambda")).to_be_hidden()
    other.close()
    assert {(method, "?" in path) for method, path in hosted_site[1]} == {("GET", False)}


def test_a_site_says_what_needs_the_installed_version(site_page):
    site_page.get_by_role("link", name="Editor").click()
    site_page.get_by_label("Derivation").check()
    expect(site_page.get_by_text("need the installed symbayes")).to_be_visible()
    output = typed(site_page, "x[i] ~ Gamma(a, rate=b); data x = [1, 2, 5]; estimate a, b")
    expect(output).to_contain_text("This needs SciPy, which only the installed symbayes has.")


def test_the_derivation_follows_the_typing_and_its_steps_fold(page):
    output = typed(page, GAUSSIAN)
    expected = page.evaluate(
        "(html) => new DOMParser().parseFromString(html, 'text/html').body.textContent",
        symbayes.derive(GAUSSIAN).html(fragment=True),
    )
    assert output.text_content() == expected
    output.get_by_text("Working").click()
    typed(page, f"title Folded\n{GAUSSIAN}")
    expect(output.locator("h1")).to_have_text("Folded")
    expect(output.locator(".steps").first).to_be_hidden()
    output.get_by_text("Working").click()
    expect(output.locator(".steps").first).to_be_visible()


def test_an_error_is_marked_at_its_place(page):
    typed(page, "title 🎲\nx[i] ~ Poison(rate)")  # the die is two characters to a browser
    expect(page.locator("#error")).to_contain_text(re.compile("Line 2: .*Poisson"))
    expect(page.locator("#source-copy mark")).to_have_text("Poison")
    typed(page, "x[i] ~ Poisson(rate)")
    expect(page.locator("#error")).to_be_empty()
    expect(page.locator("#source-copy mark")).to_have_count(0)


def test_completion_offers_families_and_questions(page):
    typed(page, "")
    for keys, key in (("x[i] ~ pois", "Tab"), ("theta", "End"), ("\nfi", "Enter"), ("Fi", "Enter")):
        page.keyboard.type(keys)
        page.keyboard.press(key)
    expect(page.locator("#source")).to_have_value("x[i] ~ Poisson(theta)\nfind Fisher(theta)")
    expect(page.locator("#output")).to_contain_text("Fisher information")


def test_the_gallery_opens_examples_and_keeps_what_they_replace(page):
    typed(page, "title My own\nx[i] ~ Poisson(r)")
    for search, shown in (("gentle", "svg polyline >> nth=-1"), ("my own", "text=My own")):
        page.get_by_role("button", name="Examples").click()
        page.get_by_role("searchbox").fill(search)
        page.locator("#gallery li button").first.click()
        expect(page.locator("#output").locator(shown)).to_be_attached()


def test_an_answer_and_working_are_read_before_their_verdict(page):
    typed(page, GAUSSIAN)
    page.get_by_label("Try an answer").check()
    mean, variance = page.locator("#output .answer").first, page.locator("#output .answer").last
    variance.get_by_role("textbox").fill("sum((xi - xbar)^2)/(n - 1)")
    expect(variance.locator(".reading")).to_contain_text("n−1")
    expect(variance.locator(".verdict")).to_be_empty()
    variance.get_by_role("button", name="Check").click()
    expect(variance.locator(".verdict")).to_contain_text(
        symbayes.check(GAUSSIAN, "sum((xi - xbar)^2)/(n - 1)", "sigma^2").feedback
    )
    mean.get_by_label("Check my working").check()
    mean.get_by_role("textbox").fill("dl/dmu = sum(xi - mu)/sigma^2 = 0\nmu = 2 xbar\nmu = (")
    expect(mean.locator(".reading li")).to_contain_text(["Line 1", "Line 2", "could not be read"])
    mean.get_by_role("textbox").press("Control+Enter")
    expect(mean.locator(".verdict")).to_contain_text("Not yet. Line 2")


def test_documents_and_code_are_downloaded(page):
    typed(page, text := f"title A Gaussian\n{GAUSSIAN}")
    own = symbayes.derive(text)
    for button, name, content in (
        ("LaTeX", "a_gaussian.tex", own.latex()),
        ("NumPy code", "a_gaussian.py", symbayes.export(own)),
        ("SQL query", "a_gaussian.sql", symbayes.export(own, "sql")),
    ):
        page.get_by_role("button", name="Download").click()
        assert downloaded(page, button) == (name, content.encode())
    page.get_by_role("button", name="Download").click()
    if page.locator("#print-note").is_visible():
        page.evaluate("() => { window.print = () => { document.title = 'printed' } }")
        page.get_by_role("button", name="PDF").click()
        expect(page).to_have_title("printed")
        pdf = page.pdf()
    else:
        _, pdf = downloaded(page, "PDF")
    assert pdf.startswith(b"%PDF")
    if shutil.which("pdftotext"):
        printed = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode()
        assert "Differentiate" in printed and "Examples" not in printed


def test_a_class_is_marked_and_its_doubtful_answers_are_settled(page):
    typed(page, "x[i] ~ Exponential(lambda)")
    page.get_by_role("link", name="Mark a class").click()
    answers = "id,answer\n1,1/xbar\n2,xbar\n3,<kbd> see my scan\n4,<kbd> see my scan\n"
    dropped(page, "#marking", "week 1.csv", answers.encode())
    group = page.locator(".group")
    expect(group).to_contain_text(["2 students"])
    expect(group.locator(".typed")).to_have_text("<kbd> see my scan")
    group.get_by_label("Points").fill("0.5")
    group.get_by_label("Comment").fill("Half right.")
    expect(page.locator("#waiting")).to_have_text("Every answer has its mark.")
    name, content = downloaded(page, "Marks as CSV")
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert (name, [row["score"] for row in rows]) == ("week 1.marked.csv", ["1", "0", "0.5", "0.5"])
    assert rows[3]["feedback"] == "Half right."

    page.locator("#marking input[type=file]").set_input_files(list(ROOT.glob("examples/assignment/*")))
    expect(page.locator("#marks tbody th")).to_have_text(["Q1", "Q2", "Q3", "Q4"])
    assert downloaded(page, "Marks for Excel")[1].startswith(b"PK")


def test_a_link_holds_the_problem_and_its_text_is_never_markup(page):
    markup = "<img src=x onerror=alert(1)> & <b>100%</b> + é"
    output = typed(page, text := f'title "{markup}"\nx[i] ~ Poisson(r)')
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#toast")).to_contain_text("copied")
    link = page.evaluate("navigator.clipboard.readText()")
    typed(page, GAUSSIAN)
    page.goto(link)
    expect(page.locator("#source")).to_have_value(text)
    expect(output.locator("h1")).to_have_text(markup)
    expect(page.locator("main img, main b")).to_have_count(0)


def test_each_tab_keeps_its_own_problem(served_page):
    served_page.get_by_role("link", name="Editor").click()
    typed(served_page, GAUSSIAN)
    other = served_page.context.new_page()
    other.goto(served_page.url)
    expect(other.locator("#source")).to_have_value(GAUSSIAN)
    typed(other, "x[i] ~ Poisson(r)")
    other.close()
    served_page.reload()
    expect(served_page.locator("#source")).to_have_value(GAUSSIAN)


def test_the_page_fits_a_phone(page):
    typed(page, GAUSSIAN)
    desktop = page.viewport_size
    page.set_viewport_size({"width": 340, "height": 700})
    for link in page.locator(".bar a:visible").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.set_viewport_size(desktop)


def test_a_dropped_sheet_gives_numbers_and_a_reload_loses_nothing(page):
    import openpyxl

    book = openpyxl.Workbook()
    for cell in ("x", 1, 2, 6.75):
        book.active.append([cell])
    book.save(content := io.BytesIO())
    output = typed(page, GAUSSIAN)
    dropped(page, "#editor", "heights.xlsx", content.getvalue())
    expect(output).to_contain_text("3.25")
    page.reload()
    expect(page.locator("#source")).to_have_value(GAUSSIAN)
    expect(output).to_contain_text("3.25")
    page.get_by_role("button", name="Remove heights.xlsx").click()
    expect(output).not_to_contain_text("3.25")


def test_a_slow_problem_is_stopped_and_never_replaces_a_newer_one(page):
    output = typed(page, GAUSSIAN)
    page.locator("#source").fill(SLOW)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#error")).to_contain_text("Stopped.")
    page.get_by_role("button", name="Run it again").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    page.evaluate("""new MutationObserver((changes) => {
        window.shown = [...(window.shown ?? []), document.querySelector("#output h1").textContent];
    }).observe(document.querySelector("#output"), { childList: true })""")
    typed(page, "title Quick\nx[i] ~ Poisson(r)")
    expect(output.locator("h1")).to_have_text("Quick")
    assert page.evaluate("shown") == ["Quick"]
