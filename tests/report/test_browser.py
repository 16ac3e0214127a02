"""The report as a reader uses it, in Chromium."""

import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error, expect

from tests.report.ledgers import page_of, record_path, rewrite_first_record, step
from tests.standin import GitHub
from tests.support import BRANCH, job, open_ledger

ROUTING = {
    "selection_reason": ["cheapest that fits"],
    "ineligible_connectors": [{"connection_id": "tiny", "reasons": ["tier too low"]}],
}
MARKUP = "</script></title><img src=x onerror=alert(1)>\"'><b id=injected>{{7*7}}&amp;"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Forty runs: thirty finished, seven that failed for good, and three under way."""
    out = tmp_path_factory.mktemp("site")
    with GitHub(tmp_path_factory.mktemp("github")) as github:
        ledger = open_ledger(github.env(github.create_repo("octo-org/widgets")) | job())
        ledger.append(
            *(step(f"old/{n}", "admitted,cancelled", 9000 + n) for n in range(30)),
            *(step(f"broken/{n}", "dispatched,attempt_failed", 8000 + n, connector="beta") for n in range(7)),
            step("review/1", "dispatched", 700, connector="beta", external_run_id="Session-Xyz"),
            step("review/2", "admitted", 600),
            step("fix/7", "dispatched", 500, connector="alpha", routing=ROUTING),
            step("fix/7", "attempt_failed", 380, failure_code="provider.timeout", retryable=True),
            step("fix/7", "dispatched", 300, attempt=2, external_run_id="job-2", note="Second try"),
        )
        ledger.append(step("fix/7", "candidate_observed"), attach={"candidate_reference": {"pull": 12}})
        ledger.report(out)
    return out


@pytest.fixture
def overview(page, site):
    page.goto((site / "index.html").as_uri())
    return page


def listed(page):
    return page.locator(".runs tbody th")


def test_it_leads_with_what_needs_attention(overview):
    expect(overview.get_by_role("heading").first).to_have_text("7 runs need attention")
    expect(overview.locator("#verdict")).to_have_text("✓ Verified")
    expect(overview.locator(".cases li").first).to_contain_text("broken/0")
    overview.get_by_role("link", name="See all 7").click()
    expect(listed(overview)).to_have_text([f"broken/{n}" for n in range(7)])
    expect(overview.get_by_role("searchbox")).to_be_in_viewport()


def test_search(overview):
    for words, keys in {
        "review/": ["review/2", "review/1"],
        "session-xyz": ["review/1"],
        "provider.timeout": ["fix/7"],
        "candidate_observed": ["fix/7"],
        " beta  REVIEW octocat ": ["review/1"],
        ".*": [],
    }.items():
        overview.get_by_role("searchbox").fill(words)
        expect(listed(overview)).to_have_text(keys)
    overview.get_by_role("button", name="Clear the filters").click()
    expect(overview.get_by_role("status")).to_have_text("1–25 of 40")  # noqa: RUF001


def test_filters_combine_and_survive_a_visit_to_a_run(overview):
    overview.get_by_label("Show", exact=True).select_option("Under way")
    expect(listed(overview)).to_have_text(["fix/7", "review/2", "review/1"])
    overview.get_by_label("Connector", exact=True).select_option("beta")
    expect(listed(overview)).to_have_text(["review/1"])
    listed(overview).get_by_role("link").click()
    expect(overview.locator("h1")).to_have_text("review/1")
    overview.go_back()
    expect(listed(overview)).to_have_text(["review/1"])
    overview.locator("#by-state").get_by_role("link", name="admitted").click()
    expect(listed(overview)).to_have_text(["review/2"])


def test_paging_and_a_mangled_address(overview):
    overview.get_by_role("button", name="Next").click()
    expect(listed(overview)).to_have_text([f"old/{n}" for n in range(15, 30)])
    overview.goto(overview.url.replace("page=2", "page=-4&state=nonsense&q=%"))
    expect(overview.locator("#no-match")).to_be_visible()
    expect(overview.get_by_label("State", exact=True)).to_have_value("")


def test_a_run_has_a_timeline_that_can_be_linked_to(overview):
    listed(overview).get_by_role("link", name="fix/7").click()
    expect(overview.locator(".timeline h3")).to_have_text(
        ["dispatched", "attempt failed", "dispatched", "candidate observed"]
    )
    expect(overview.locator("#record-1")).to_contain_text("Routed to alpha: cheapest that fits")
    expect(overview.locator("#record-2")).to_contain_text("provider.timeout provider, retryable")
    expect(overview.locator("#record-2")).to_contain_text("+2 min")
    expect(overview.locator("blockquote")).to_have_text(["Second try"])
    expect(overview.locator("#routing")).to_contain_text("tier too low")
    assert "/evidence/candidate_reference/" in overview.locator("#evidence a").get_attribute("href")
    assert overview.locator("#record-2 a.mono").get_attribute("href").endswith(record_path("fix/7", 2))
    overview.get_by_role("link", name="Attempt 2").click()
    expect(overview.locator(":target")).to_contain_text("Submitted as job-2")
    assert overview.url.endswith(page_of("fix/7") + "#record-3")


def test_the_keyboard_is_enough(overview):
    overview.keyboard.press("/")
    overview.keyboard.type("fix/7\n")
    for _ in range(4):  # past the three filters
        overview.keyboard.press("Tab")
    expect(overview.locator(":focus")).to_have_text("fix/7")
    expect(overview.locator(":focus")).to_have_css("outline-style", "solid")
    overview.keyboard.press("Enter")
    expect(overview.locator("h1")).to_have_text("fix/7")


def test_a_phone_in_the_dark(page, site):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    for name in ("index.html", page_of("fix/7"), page_of("broken/1")):
        page.goto((site / name).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")


def test_served_below_a_path_as_on_pages_it_asks_only_for_its_own_files(page, site):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        home, asked = f"http://127.0.0.1:{server.server_port}/{site.name}/", set()
        page.on("request", lambda request: asked.add(request.url.removeprefix(home)))
        try:
            page.goto(home)
            listed(page).get_by_role("link", name="fix/7").click()
            expect(page.locator("#timeline")).to_be_visible()
        finally:
            server.shutdown()
    assert asked == {"", "report.css", "report-charts.css", "report.js", page_of("fix/7")}


def test_the_policy_is_enforced_from_disk(overview):
    with pytest.raises(Error, match="TrustedHTML"):
        overview.evaluate("document.body.innerHTML = '<p>'")
    with overview.expect_console_message(lambda message: "style-src" in message.text):
        overview.evaluate("document.body.setAttribute('style', 'display: none')")
    expect(overview.locator("h1")).to_be_visible()
    overview.complaints.clear()


def test_a_strangers_text_stays_text(page, ledger, repo, out):
    def spoil(record):
        record["idempotency"]["dispatch_key"] = MARKUP + "\x1b[31m\u202e" + "W" * 150
        record["event"]["actor"]["login"] = record["provider"]["external_run_id"] = MARKUP
        record["routing"] |= {
            "policy_version": MARKUP,
            "selection_reason": [MARKUP, "note: " + MARKUP],
            "ineligible_connectors": [{"connection_id": "javascript:alert", "reasons": [MARKUP]}],
        }

    ledger.append(step("victim", "dispatched", submission="ambiguous"))
    rewrite_first_record(repo, "victim", spoil)
    repo.commit(BRANCH, {"<b id=injected>": "stray"}, "Add a stray file")
    ledger.report(out)

    page.set_viewport_size({"width": 360, "height": 640})
    shown = MARKUP + "\\x1b[31m\\u202e" + "W" * 150
    for name, expected in {
        "index.html": {".cases a": shown, ".runs tbody th": shown, "#problems": "<b id=injected>"},
        page_of("victim"): {"h1": shown, "blockquote": MARKUP, "#routing": MARKUP, "#attempts": MARKUP},
    }.items():
        page.goto((out / name).as_uri())
        for selector, text in expected.items():
            expect(page.locator(selector)).to_contain_text(text)
        expect(page.locator("img, #injected")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.title().startswith(shown)


def test_an_empty_ledger_says_how_to_begin(page, ledger, repo, out):
    report = ledger.report(out)
    assert (report.commit, report.verified, report.count) == (None, False, 0)
    assert repo.branches() == ["main"]
    page.goto((out / "index.html").as_uri())
    expect(page.locator("h1")).to_have_text("No runs yet")
    expect(page.locator("pre")).to_contain_text("command: once")
    expect(page.locator("#verdict, #problems")).to_have_count(0)
