import shutil
from pathlib import Path

import pytest

from server import usual

MARKUP = "</script><img src=x onerror=\"document.title='run'\"> $x^2$"


@pytest.mark.slow
def test_the_report_works_offline_and_model_text_stays_text(run, server, cli):
    from playwright.sync_api import expect, sync_playwright

    server.respond = lambda asked: MARKUP if asked.model.startswith("<b>") else usual(asked)
    run([server.spec("<b>$m$</b>"), server.spec("plain")], judge=[server.spec("one"), server.spec("two")])
    path = Path(cli("report", "out", "--figures", "pdf").stdout.strip()).resolve()
    figures = list(Path("out/report-figures").glob("*.pdf"))
    assert len(figures) == 6 and all(each.read_bytes().startswith(b"%PDF") for each in figures)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page, fetched, errors = browser.new_page(offline=True), [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        expect(page.locator("#count")).to_have_text("1–10 of 25")
        assert page.locator(".sample").first.locator(".reply p").all_text_contents() == [MARKUP] * 4
        assert page.locator("td", has_text="<b>$m$</b>").count() and not page.locator("td b, .sample img").count()
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
        page.select_option("#model", index=1)
        expect(page.locator(".reply p").first).to_contain_text("of us")
        page.fill("#search", "landlord")
        expect(page.locator("#count")).to_have_text("1–2 of 2")
        page.select_option("#gold", "fear")
        expect(page.locator(".sample")).to_have_count(1)
        assert page.title() != "run" and not errors
        assert [url for url in fetched if not url.startswith(("data:", "blob:"))] == [path.as_uri()]
