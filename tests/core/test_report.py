"""The report, in a real browser."""

import csv
import shutil
from pathlib import Path

import pytest

import quiz
from server import usual

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> $x^2$"
pytestmark = pytest.mark.slow


@pytest.fixture
def opened(cli):
    """Writes the report of `out`, and opens it offline. No script may fail, and nothing may be fetched."""
    from playwright.sync_api import sync_playwright

    fetched, errors = [], []

    def open_report(*flags, **looks):
        path = Path(cli("report", "out", *flags).stdout.strip()).resolve()
        page = browser.new_page(offline=True, **looks)
        page.on("request", lambda request: fetched.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        page.wait_for_selector(".sample")
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        yield open_report
    assert not errors and all(url.startswith(("data:", "blob:")) or "report.html" in url for url in fetched)


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def count(page, **choices):
    for name, value in choices.items():
        page.select_option(f"#{name}", value)
        page.wait_for_selector("#samples[aria-busy=false]", state="attached")
    text = page.locator("#count").inner_text()
    return int(text.rpartition(" of ")[2]) if " of " in text else 0


@pytest.fixture
def two_models():
    quiz.write_task(quiz.rows(30), slice_by=["topic"], baselines=["majority"], **quiz.LABELLED)
    quiz.run({"first": quiz.knows(range(4), refuses=[20]), "=second": quiz.knows(range(2, 9))})


def test_model_text_stays_text_and_every_call_and_verdict_is_shown(run, server, opened):
    server.respond = lambda asked: f"<think>Hm</think>{MARKUP}" if asked.model.startswith("<b>") else usual(asked)
    run([server.spec("<b>$m$</b>"), server.spec("plain")], judge=[server.spec("one"), server.spec("two")])
    page = opened("--figures", "pdf")
    figures = [each.read_bytes() for each in Path("out/report-figures").glob("*.pdf")]
    assert len(figures) == 7 and all(b"/FontFile2" in each and b"/Type3" not in each for each in figures)
    assert page.locator("td", has_text="<b>$m$</b>").count() and not page.locator(".sample img").count()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 7
    assert "leads with macro_f1" in page.locator("#in-short li").first.inner_text()
    reply = page.locator(".reply", has_text="q4 Violation cue").first
    assert (reply.locator("p").inner_text(), reply.locator(".chip").count()) == (MARKUP, 2)
    reply.locator("summary").click()
    expect(reply.locator(".call")).to_have_count(3)
    prompt, raw = reply.locator("pre").all_inner_texts()[:2]
    assert prompt in [each.prompt for each in server.asked] and raw == f"<think>Hm</think>{MARKUP}"
    page.fill("#search", "landlord")
    expect(page.locator("#count")).to_have_text("1–2 of 2")
    assert page.title() != "run"


def test_some_right_leaves_out_hindsight(run, server, opened):
    def respond(asked):
        is_verdict = "one label only" in asked.prompt
        return (
            ("joy" if "Cued" in asked.prompt else "fear")
            if is_verdict
            else "Cued"
            if "had expected:" in asked.prompt
            else "Plain"
        )

    server.respond = respond
    results = run()
    golds = [results.tasks[0].samples[name].gold for name in results.tasks[0].scored]
    page = opened()
    assert count(page, show="right") == golds.count("fear")
    assert count(page, condition="q3") == golds.count("joy") != golds.count("fear")


def test_cases_are_filtered_across_models(two_models, opened):
    page = opened()
    assert count(page, model="first", rival="=second", show="wins") == 5
    assert count(page, show="loses") == 3
    assert count(page, slice="topic=home") == count(page, show="failed") == 1
    assert count(page, slice="", show="", gold="glad", answer="sad") == 2


def test_the_address_keeps_the_view_for_a_link_and_for_back(two_models, opened):
    page = opened()
    assert count(page, model="first", show="wrong") == 5
    assert count(page, model="=second") == 7
    link = page.url
    page.go_back()
    expect(page.locator("#count")).to_have_text("1–5 of 5")
    assert page.input_value("#model") == page.locator(".sample h4").first.inner_text() == "first"
    page.goto(link)
    expect(page.locator("#count")).to_have_text("1–7 of 7")
    page.get_by_role("link", name="The run").click()
    expect(page.locator("#run h2")).to_be_in_viewport()
    assert count(page) == 7


def test_tables_and_figures_can_be_saved(two_models, opened):
    quiz.run({"third": quiz.knows()})
    page = opened()

    def saved(name):
        with page.expect_download() as download:
            page.get_by_label(f"Save as {name}").first.press("Enter")
        return Path(download.value.path()).read_text()

    rows = list(csv.DictReader(saved("CSV").splitlines()))
    assert [row["model"] for row in rows[:3]] == ["third", "first", "'=second"]
    assert float(rows[1]["accuracy low"]) < float(rows[1]["accuracy"]) == 0.833
    assert r"\toprule" in saved("LaTeX") and "<svg" in saved("SVG")


@pytest.mark.parametrize(("width", "media"), [(360, "screen"), (700, "print")])
def test_nothing_is_cut_off_on_a_phone_or_in_print(run, server, opened, width, media):
    run([server.spec("a-model-with-a-very-long-name-indeed"), server.spec()], "demo_blind")
    page = opened(viewport={"width": width, "height": 700})
    page.emulate_media(media=media)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    beyond = "[...document.querySelectorAll('main *')].filter(e => e.getBoundingClientRect().right > innerWidth + 1)"
    assert page.evaluate(f"{beyond}.map(each => each.outerHTML.slice(0, 80))") == []


def test_the_page_follows_dark_mode(two_models, opened):
    pages = (opened(color_scheme=scheme) for scheme in ("dark", "light"))
    dark, light = (page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]") for page in pages)
    assert int(dark) < 50 and int(light) > 200


def test_a_large_run_says_which_samples_have_their_calls(opened):
    quiz.write_task(quiz.rows(16_000), cluster_by="topic")
    quiz.run({"a": quiz.knows(), "b": quiz.knows()})
    page = opened()
    assert "All 16,000 samples have their answers here, but only the first 15,000" in page.locator("#held").inner_text()
