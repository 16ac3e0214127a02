import pytest

from tests.report.chromium import chromium
from tests.support import job, open_ledger


@pytest.fixture
def ledger(github, repo):
    return open_ledger(github.env(repo) | job())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site"


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, its event loop is in the way of other tests."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that fails its test on any error, refusal by the policy, dialog or outside request."""
    page, complaints = browser.new_page(), []

    def check_request(request):
        if not request.url.startswith(("file://", "data:", "http://127.0.0.1:")):
            complaints.append(request.url)

    page.set_default_timeout(20_000)
    page.on("request", check_request)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.complaints = complaints
    yield page
    page.close()
    assert complaints == []
