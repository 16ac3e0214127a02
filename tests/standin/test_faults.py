import http.client
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.standin import GitHub, Latency, Quota, faults

HEAD = 'ref(qualifiedName: "ledger") { target { oid } }'


@pytest.mark.parametrize("shape", faults.FAILURES)
def test_a_failure_looks_the_same_before_and_after_the_effect(client, github, repo, shape):
    def attempt(landed):
        github.inject(faults.fail(shape, landed=landed), "mutation")
        try:
            response = client.commit(["a"])
        except requests.ConnectionError:
            return 0, b""
        return response.status_code, response.content

    expected = faults.FAILURES[shape].status, faults.FAILURES[shape].body
    assert (attempt(False), len(repo.commits("main"))) == (expected, 1)
    assert (attempt(True), len(repo.commits("main"))) == (expected, 2)


def test_a_late_commit_lands_on_release_unless_the_head_moved(client, github, repo):
    late = faults.late()
    github.inject(late, times=2)
    assert client.commit(["a"]).status_code == 504
    assert repo.read("main", "a") is None
    assert late.release()
    client.commit(["b"])
    repo.commit("main", {"c": ""})
    assert not late.release()
    assert list(repo.files("main")) == ["README.md", "a", "c"]


def test_a_late_commit_lands_after_more_requests(client, github):
    github.inject(faults.late(after=2))
    client.commit(["a"])
    found = [client.read('object(expression: "main:a") { oid }')["object"] for _ in range(3)]
    assert list(map(bool, found)) == [False, False, True]


def test_a_stale_read_lags_while_a_commit_meets_the_true_head(client, github, repo):
    old, new = (repo.commit("ledger", {"a": text}) for text in "12")
    github.inject(faults.stale(2))
    assert client.read(HEAD) == {"ref": None}
    github.inject(faults.stale(), times=None)
    assert client.read(f'{HEAD} object(oid: "{new}") {{ oid }}') == {
        "ref": {"target": {"oid": old}},
        "object": None,
    }
    client.commit(branch="ledger", head=old)
    client.commit(branch="ledger", head=new)
    assert [request.errors for request in github.log[-2:]] == [["STALE_DATA"], ["NOT_FOUND"]]
    github.heal()
    assert client.read(HEAD)["ref"]["target"]["oid"] == new


def test_a_writer_slipped_in_by_a_hook_wins_the_race(client, github, repo):
    old = repo.head("main")
    github.inject(faults.hook(before=lambda request: repo.commit("main", {"theirs": ""})), "mutation")
    (error,) = client.commit(["ours"]).json()["errors"]
    assert error["type"] == "FORBIDDEN"
    assert error["message"].endswith(f"is at {repo.head('main')} but expected {old}")


def test_of_writers_that_overlap_exactly_one_lands(client, github, repo):
    github.latency, head = Latency(commit=0.05), repo.head("main")
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: client.commit([str(number)], head=head), range(16)))
    assert [request.errors for request in github.log].count([]) == 1
    assert len(repo.commits("main")) == 2


def test_each_race_is_a_refusal_with_no_effect(client, github, repo):
    for shape, (type, _) in faults.RACES.items():
        github.inject(faults.race(shape))
        client.read("id")
        assert client.commit().json()["errors"][0]["type"] == type
    assert len(repo.commits("main")) == 1


def test_each_rate_limit_has_no_effect_and_says_what_it_should(client, github, repo):
    github.now = lambda: 1000
    for shape, (status, body, exhausted, retry_after) in faults.RATE_LIMITS.items():
        github.inject(faults.rate_limit(shape, seconds=7))
        response = client.commit()
        headers = response.headers
        assert (response.status_code, response.json()) == (status, body)
        assert (
            (headers["x-ratelimit-remaining"], headers["x-ratelimit-reset"]) == ("0", "1007")
        ) == exhausted
        assert (headers.get("retry-after") == "7") == retry_after
    assert len(repo.commits("main")) == 1


def test_quotas_refuse_until_their_window_passes(client, github):
    github.quota, github.now = Quota(per_hour=3, writes_per_minute=2), lambda: 1000
    assert [client.commit().headers.get("retry-after") for _ in range(3)] == [None, None, "60"]
    github.now = lambda: 1060
    assert client.commit().headers["x-ratelimit-remaining"] == "0"
    assert client.ask("id")["errors"][0]["type"] == "RATE_LIMITED"
    assert client.send("GET", "/users/ann").status_code == 200
    github.now = lambda: 4600
    assert client.read("id")


def test_parts_of_a_query_fail(client, github):
    github.inject(faults.partial("isFork"))
    assert client.ask("isFork")["errors"][0]["type"] == "RESOURCE_LIMITS_EXCEEDED"
    github.inject(faults.entries_with_text(), times=None)
    tree = 'object(expression: "main:") { ... on Tree { entries { name %s } } }'
    assert client.read(tree % "") == {"object": {"entries": [{"name": "README.md"}]}}
    assert client.ask(tree % "object { ... on Blob { text } }")["data"] is None


def test_faults_hit_the_nth_match_or_follow_a_seed(client, github):
    def statuses(count):
        return [client.send("GET", "/users/ann").status_code for _ in range(count)]

    github.inject(faults.refuse("No", status=418), "/users/", nth=2, times=2)
    client.read("id")
    assert statuses(4) == [200, 418, 418, 200]
    runs = []
    for seed in (1, 1, 2):
        injection = github.inject([faults.fail("502"), faults.fail("408")], chance=0.5, seed=seed)
        runs.append(statuses(12))
        injection.stop()
    assert runs[0] == runs[1] != runs[2]
    assert set(runs[0]) == {200, 502, 408}


def test_a_gap_in_the_standin_is_raised_on_exit(tmp_path):
    with pytest.raises(AssertionError, match="GET /emojis"), GitHub(tmp_path) as github:
        requests.get(f"{github.url}/emojis", timeout=5)


def test_many_connections_stay_open_and_are_logged(github):
    connections = [http.client.HTTPConnection(github.url.removeprefix("http://")) for _ in range(100)]
    for _ in range(2):
        for connection in connections:
            connection.request("GET", "/users/ann")
        sizes = [len(connection.getresponse().read()) for connection in connections]
    for connection in connections:
        assert connection.sock
        connection.close()
    assert [request.down for request in github.log] == sizes * 2
