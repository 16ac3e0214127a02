"""Replies that are not GitHub's usual ones, and settings that decide where a request goes."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ledger_action.github.client import GitHub
from ledger_action.github.context import Context
from ledger_action.github.failures import Transient
from tests.records.samples import record
from tests.standin import faults
from tests.standin.messages import Reply, json_reply
from tests.storage.places import plant, refusal
from tests.support import BRANCH, open_ledger

ODD_BODIES = [
    *(
        b"",
        b"null",
        b"7",
        b"[]",
        b'["data"]',
        b"{}",
        b'{"data": 7}',
        b'{"errors": 7}',
        b'{"errors": [7, {}]}',
    ),
    *(b'{"data": {"repos', b"<html>Sign in to the network</html>", b"\xff\xfe", b"[" * 100_000),
]
QUERY = "query { viewer { login } }"


def answer(reply, *, landed=False):
    def act(request, proceed):
        if landed:
            proceed()
        return reply

    return faults.Fault("odd reply", act)


@pytest.fixture
def client(github, repo):
    return GitHub(Context(github.env(repo)), repo.name, None, float("inf"))


@pytest.fixture
def elsewhere():
    """Another server on loopback, which notes what reaches it and answers as a proxy that wants a login."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_error(407)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        server.url, server.seen = f"http://127.0.0.1:{server.server_port}", seen
        yield server
        server.shutdown()


@pytest.mark.parametrize("on", ["read", "mutation"])
@pytest.mark.parametrize("status", [200, 503])
def test_a_reply_that_is_no_graphql_result_counts_as_no_answer(github, repo, on, status):
    plant(repo)
    for sequence, body in enumerate(ODD_BODIES, 1):
        injection = github.inject(answer(Reply(status, body), landed=True), on)
        assert open_ledger(github.env(repo)).append(key="k").sequence == sequence, body[:40]
        assert injection.hits


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda body: body | {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]},
        lambda body: {"data": {"createCommitOnBranch": {"commit": None}}, "errors": [{"type": "FORBIDDEN"}]},
        lambda body: {"errors": [{"message": "Something went wrong while executing it", "extensions": {}}]},
    ],
    ids=["with a rate limit", "without its commit", "with extensions"],
)
def test_a_commit_that_landed_beside_an_error_is_not_made_again(github, repo, rewrite):
    plant(repo)
    fault = faults.Fault(
        "rewritten", lambda request, proceed: json_reply(rewrite(json.loads(proceed().body)))
    )
    github.inject(fault, "mutation")
    assert open_ledger(github.env(repo)).append(key="k").sequence == 1
    assert len(repo.commits(BRANCH)) == 2


@pytest.mark.parametrize("body", [b"<html>Sign in to the network</html>", b'{"sha": "ab'])
def test_a_rest_reply_that_is_not_json_counts_as_no_answer(github, client, body):
    github.inject(answer(Reply(200, body)))
    with pytest.raises(Transient):
        client.rest("GET", "activity")


def test_neither_library_repeats_a_write_by_itself(github, client):
    for shape in ("502", "drop"):
        github.inject(faults.fail(shape), times=2)
        for call in (lambda: client.rest("POST", "git/trees", {}), lambda: client.query(QUERY, {})):
            with pytest.raises(Transient):
                call()
    assert len(github.log) == 4


def test_a_reply_that_hangs_is_given_up_on(github, repo):
    github.inject(faults.hang(30))
    with pytest.raises(Transient):
        GitHub(Context(github.env(repo)), repo.name, None, 1).query(QUERY, {})


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_to_another_server_is_explained_and_not_followed(github, client, elsewhere, status):
    location = elsewhere.url.replace("127.0.0.1", "localhost")
    github.inject(answer(Reply(status, b"", {"location": f"{location}/moved"})), times=None)
    for error in (refusal(client.query, QUERY, {}), refusal(client.rest, "POST", "git/trees", {})):
        assert (error.code, "GITHUB_*_URL" in error.message) == ("github_refused", True)
    assert (elsewhere.seen, len(github.log)) == ([], 2)


def test_both_clients_use_the_proxy_of_the_environment(github, client, elsewhere, monkeypatch):
    for name, value in (("http_proxy", elsewhere.url), ("no_proxy", "")):
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(name.upper(), value)
    for error in (refusal(client.query, QUERY, {}), refusal(client.rest, "GET", "activity")):
        assert "407" in error.message
    assert elsewhere.seen == [github.graphql_url, f"{github.api_url}/repos/octo-org/widgets/activity"]


def test_a_netrc_file_does_not_replace_the_token(github, repo, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password another-password\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert open_ledger(github.env(repo)).append(record()).outcome == "appended"
    assert {request.headers["authorization"].split()[-1] for request in github.log} == {github.default_token}


@pytest.mark.parametrize("given", ["SERVER", "API", "GRAPHQL"])
def test_any_one_url_is_enough_for_an_enterprise_server(github, repo, given):
    env = github.env(repo, enterprise=True)
    env = {name: value for name, value in env.items() if not name.endswith("_URL") or given in name}
    ledger = open_ledger(env | {f"GITHUB_{given}_URL": env[f"GITHUB_{given}_URL"] + "/"})
    assert ledger.append(record()).url.startswith(f"{repo.url}/blob/")
    assert ledger.list().count == 1
    assert {each.api_url for each in github.requests("rest")} == {f"{github.url}/api/v3"}


@pytest.mark.parametrize(
    ("server", "api", "graphql"),
    [
        ("github.com", "api.github.com", "api.github.com/graphql"),
        ("octo.ghe.com", "api.octo.ghe.com", "api.octo.ghe.com/graphql"),
        ("git.example.com:8443", "git.example.com:8443/api/v3", "git.example.com:8443/api/graphql"),
        ("api.example.com", "api.example.com/api/v3", "api.example.com/api/graphql"),
    ],
)
def test_the_other_urls_follow_from_any_one(server, api, graphql):
    urls = {"SERVER": f"https://{server}", "API": f"https://{api}", "GRAPHQL": f"https://{graphql}"}
    for name, url in urls.items():
        hosts = Context({f"GITHUB_{name}_URL": url}).hosts
        assert [hosts.server, hosts.api, hosts.graphql] == list(urls.values())


@pytest.mark.parametrize("url", ["example.com", "https://ann:hunter2@example.com", "https://example.com:x"])
def test_a_url_that_is_not_plain_is_refused_and_not_shown(url):
    error = refusal(lambda: Context({"GITHUB_API_URL": url}).hosts)
    assert error.exit_status == 2
    assert "hunter2" not in error.message


@pytest.mark.parametrize(
    ("env", "code"),
    [
        ({"GITHUB_TOKEN": ""}, "missing_token"),
        ({"GITHUB_TOKEN": "first line\nsecond line"}, "invalid_option"),
        ({"GITHUB_REPOSITORY": "widgets"}, "invalid_option"),
        ({"GITHUB_REPOSITORY": "octo-org/.."}, "invalid_option"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_request(github, repo, env, code):
    assert refusal(open_ledger, github.env(repo) | env).code == code
    assert not github.log


def test_gh_token_serves_too_even_with_a_final_newline(github, repo):
    env = github.env(repo, "") | {"GH_TOKEN": github.default_token + "\n"}
    assert open_ledger(env).append(record()).outcome == "appended"
