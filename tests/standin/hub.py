"""The stand-in as a whole: its repositories and tokens, and the way of one request through it."""

import itertools
import random
import threading
import time
import traceback
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import accounts, graph, rest_git, rest_issues, rest_repository, routing, schema, smart_http  # noqa: F401
from .faults import Injection
from .limits import Latency, Meter
from .messages import Refusal
from .repository import Repo
from .server import Server


class GitHub:
    def __init__(self, directory, *, latency=None, quota=None, port=0):
        schema.load()
        self.directory = Path(directory).resolve()
        self.latency, self.quota = latency or Latency(), quota
        self.now = time.time
        self.log = []
        self.bugs = []  # gaps in the stand-in and exceptions from hooks; raised on exit
        self.missing_users = set()  # every other login exists
        self.lock = threading.RLock()  # guards all state; never held during latency, hooks or a fetch
        self.ids = itertools.count(1001)
        self.repos, self.nodes = {}, {}
        self.meter = Meter(self)
        self._tokens, self._injections, self._deferred = {}, [], []
        self._running = Counter()
        self.default_token = self.token()
        self._server = Server(self._answer, port)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.api_url, self.graphql_url = self.url, f"{self.url}/graphql"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._server.stop()
        if self.bugs:
            raise AssertionError(f"The GitHub stand-in could not answer a request:\n{self.bugs[0]}")

    def create_repo(self, name, *, empty=False, private=True, default_branch="main"):
        with self.lock:
            repo = Repo(self, name, private, default_branch)
            self.repos[name.lower()] = self.repos[str(repo.id)] = repo
        if not empty:
            repo.commit(default_branch, {"README.md": f"# {name}\n"}, "Initial commit", author="octocat")
        return repo

    def token(self, kind="actions", *, login=None, only=None, **permissions):
        """A new token. As in a workflow, naming any permission takes away the others."""
        secret = accounts.new_secret(kind)
        login = login or accounts.DEFAULT_LOGINS[kind]
        self._tokens[secret] = accounts.Token(kind, login, permissions or accounts.WRITE_ALL, only)
        return secret

    def env(self, repo, token=None, *, enterprise=False):
        return {
            "GITHUB_API_URL": f"{self.url}/api/v3" if enterprise else self.api_url,
            "GITHUB_GRAPHQL_URL": f"{self.url}/api/graphql" if enterprise else self.graphql_url,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": repo.name,
            "GITHUB_TOKEN": self.default_token if token is None else token,
        }

    def requests(self, on=None):
        return [request for request in self.log if request.matches(on)]

    def inject(self, fault, on=None, *, nth=1, times=..., chance=None, seed=0):
        if times is ...:
            times = 1 if chance is None else None
        faults = list(fault) if isinstance(fault, list | tuple) else [fault]
        injection = Injection(
            faults, on, nth - 1, times, 1 if chance is None else chance, random.Random(seed)
        )
        self._injections.append(injection)
        return injection

    def heal(self):
        self._injections.clear()

    def visible_repo(self, token, name):
        repo = self.repos.get(name.lower())
        return repo if repo and token.can(repo, "metadata") else None

    def sleep(self, seconds):
        if seconds:
            self._server.stopping.wait(seconds)

    def defer(self, effect, requests):
        with self.lock:
            self._deferred.append([requests, effect])

    def _answer(self, request):
        self.log.append(request)
        try:
            self._identify(request)
            reply = self._serve(request)
            self._land_deferred()
        except Refusal as refusal:
            reply = refusal.reply()
        except BaseException as error:  # pytest's failures, from a hook, are no Exception
            self.bugs.append(traceback.format_exc())
            reply = Refusal(400, f"The GitHub stand-in failed: {error!r}").reply()  # a 5xx would be retried
        if request.token and request.kind != "git" and reply.status < 499 and reply.body:
            with self.lock:
                reply = replace(reply, headers=self.meter.headers(request) | reply.headers)
        request.status, request.down, request.errors = reply.status, len(reply.body), reply.errors
        return reply

    def _identify(self, request):
        request.github = self
        prefix = "/api/v3" if request.path.startswith("/api/v3/") else ""
        is_graphql = request.method == "POST" and request.path in ("/graphql", "/api/graphql")
        request.api_url, request.path = self.url + prefix, request.path.removeprefix(prefix)
        request.label = f"{request.method} {request.path}"
        header = request.headers["authorization"]
        request.token = self._tokens.get(accounts.presented_secret(header)) if header else accounts.ANONYMOUS
        if is_graphql:
            with self.lock:  # or a crowd would each validate the same new query
                graph.classify(request)
        elif smart_http.URL.fullmatch(request.path):
            # Before a large push, Git probes with an empty one.
            request.kind, request.write = "git", request.path.endswith("receive-pack") and request.up > 4
        elif request.path == "/graphql":
            raise Refusal(404, "Not Found")
        else:
            request.write = request.method != "GET"

    def _serve(self, request):
        metered = request.kind != "git"
        proceed = partial(self._take_effect, request)
        with self.lock:
            self._running[request.token] += metered
            refusal = metered and self.meter.charge(request, self._running[request.token])
            picked = [] if refusal else [fault for each in self._injections if (fault := each.pick(request))]
        request.fault = ", ".join(fault.name for fault in picked) or None
        for fault in reversed(picked):
            proceed = partial(fault.act, request, proceed)
        try:
            self.sleep(self.latency.read if refusal else self.latency.of(request))
            return refusal or proceed()
        finally:
            with self.lock:
                self._running[request.token] -= metered

    def _take_effect(self, request):
        try:
            if request.kind == "git":
                return smart_http.answer(request)
            if not request.token:
                raise Refusal(401, "Bad credentials")
            with self.lock:
                return graph.answer(request) if request.graphql else routing.answer(request)
        except Refusal as refusal:
            return refusal.reply()

    def _land_deferred(self):
        with self.lock:
            for waiting in self._deferred:
                waiting[0] -= 1
            due = [effect for left, effect in self._deferred if left <= 0]
            self._deferred = [waiting for waiting in self._deferred if waiting[0] > 0]
        for effect in due:
            effect()
