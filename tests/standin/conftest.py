"""Plain clients for the stand-in's own tests."""

import base64
import subprocess

import pytest
import requests
from github import Auth, Github

COMMIT = """mutation($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid signature { isValid } } } }"""


class Client:
    def __init__(self, github, repo):
        self.github, self.repo, self.token = github, repo, github.default_token

    def send(self, method, path, body=None):
        headers = {"authorization": f"Bearer {self.token}"}
        return requests.request(method, self.github.url + path, json=body, headers=headers, timeout=5)

    def post(self, query, **variables):
        return self.send("POST", "/graphql", {"query": query, "variables": variables})

    def ask(self, fields, name="widgets"):
        return self.post(f'{{ repository(owner: "octo-org", name: "{name}") {{ {fields} }} }}').json()

    def read(self, fields):
        reply = self.ask(fields)
        assert "errors" not in reply
        return reply["data"]["repository"]

    def commit(self, files=(), *, branch="main", head=None, **changes):
        additions = [{"path": path, "contents": base64.b64encode(b"new").decode()} for path in files]
        given = {
            "branch": {"repositoryNameWithOwner": self.repo.name, "branchName": branch},
            "expectedHeadOid": head or self.repo.head("main"),
            "message": {"headline": "Add", "body": "Nonce: 1"},
            "fileChanges": {"additions": additions, **changes},
        }
        return self.post(COMMIT, input=given)

    def rest(self, base=""):
        options = {"retry": None, "seconds_between_requests": None, "seconds_between_writes": None}
        api = Github(auth=Auth.Token(self.token), base_url=self.github.url + base, lazy=True, **options)
        return api.get_repo("octo-org/widgets")

    def git(self, directory, *arguments):
        basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        config = [
            f"http.extraheader=AUTHORIZATION: basic {basic}",
            "user.name=Test",
            "user.email=t@example.com",
        ]
        command = ["git", *(part for pair in config for part in ("-c", pair)), *arguments]
        return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


@pytest.fixture
def client(github, repo):
    return Client(github, repo)
