"""A repository, its workflow runs and a provider. Each `Process` in it is a real `Ledger`."""

import random
from datetime import datetime, timezone

from ledger_action import Ledger
from ledger_action.github.context import Context
from ledger_action.ledger import recovering
from ledger_action.ledger.listing import Filter
from ledger_action.ledger.session import Session
from ledger_action.ledger.state import want_for
from ledger_action.ledger.watching import OpenRuns
from ledger_action.runs import layout
from ledger_action.runs.chain import load_run
from ledger_action.runs.claims import Policy
from ledger_action.runs.plans import is_open
from ledger_action.runtime import Runtime
from tests.simulation.provider import Provider
from tests.simulation.store import REPOSITORY, Connection, History, Network
from tests.simulation.timeline import Timeline
from tests.support import BRANCH, job


class Killed(BaseException):
    """Raised at every step that a dead process tries, so that nothing it does has any effect."""


class World:
    """It starts calm: nothing takes time and nothing fails."""

    def __init__(self, seed=0):
        self.chance = random.Random(seed)
        self.timeline = Timeline()
        self.history = History(self.timeline)
        self.network = Network()
        self.provider = Provider(self)
        self.ended = {}  # when each (workflow run, attempt) completed
        self.shows_runs = True  # False is a token without `actions: read`

    @property
    def now(self):
        return self.timeline.now

    def happens(self, chance):
        return chance > 0 and self.chance.random() < chance

    def up_to(self, seconds):
        return seconds * self.chance.random()

    def step(self, run=100, *, env=None, dies_at=None, **more):
        """A process in a workflow step. The arguments are those of `tests.support.job`."""
        variables = {"GITHUB_REPOSITORY": REPOSITORY} | job(run, **more) | (env or {})
        return Process(self, variables, dies_at)

    def terminal(self):
        return Process(self, {"GITHUB_SHA": "b" * 40}, None)

    def end(self, run=100, attempt=1):
        self.ended[run, attempt] = self.now

    def runs(self, head=-1):
        folders = self.history.versions[int(head)].folders if self.history.versions else {}
        chosen = filter(layout.RUN_FOLDER.fullmatch, folders)
        return [load_run(folder, sorted(folders[folder].items())) for folder in chosen]


class Process(Ledger):
    """It dies at its step number `dies_at`. There is a step before and after each request and effect."""

    def __init__(self, world, env, dies_at):
        self.world, self.steps, self._dies_at = world, [], dies_at
        runtime = Runtime(lambda: world.timeline.now, lambda: world.timeline.now, self.sleep, world.chance)
        self._session = Session(
            store=Connection(self, BRANCH),
            context=Context(env),
            runtime=runtime,
            branch_name=BRANCH,
            timeout=600,
            witness=self,
        )

    @property
    def dead(self):
        return self._dies_at is not None and len(self.steps) > self._dies_at

    @property
    def requests(self):
        return [step.removeprefix("before ") for step in self.steps if step.startswith("before ")]

    def step(self, name):
        if not self.dead:
            self.steps.append(name)
        if self.dead:
            raise Killed

    def sleep(self, seconds):
        if self.dead:
            raise Killed
        self.world.timeline.sleep(seconds)

    def request(self, kind, answer):
        self.step(f"before {kind}")
        self.sleep(self.world.up_to(self.world.network.latency))
        try:
            return answer()
        finally:
            self.step(f"after {kind}")
            self.sleep(self.world.up_to(self.world.network.latency))

    def effect(self, dispatch):
        return self.world.provider.submit(self, dispatch)

    def lookup(self, dispatch):
        return self.world.provider.look_up(self, dispatch)

    def attempt_ended_at(self, origin):
        ended = self.request("owner", lambda: self.world.ended.get((origin.run, origin.attempt)))
        return datetime.fromtimestamp(int(ended), timezone.utc) if ended and self.world.shows_runs else None

    def account(self, login):
        return {"github_actor_id": 7, "login": login or "ann"}

    def recover(self, *, lookup=None, **policy):
        """As `Ledger.recover`, except that the branch is read from memory and not fetched by Git."""
        session = self._session
        began, links = session.runtime.now(), session.transact(want_for([], []), lambda *_: None).links
        runs = list(filter(is_open, self.world.runs(links.commit))) if links.commit else []
        settings = recovering.Settings(Filter(), Policy(**policy), lookup)
        return recovering.attend(session, settings, OpenRuns(runs, links, len(runs), wide=False), began)
