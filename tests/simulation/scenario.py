"""One seed: who turns up, what goes wrong, and what must hold all the same.

- A dispatch key has at most one effect, and a run at most one that has not failed (`Provider` checks).
- An attempt is `claimed` by one caller, and a green answer means that the effect exists.
- No file is overwritten (`History` checks), and every stored chain is legal.
- When the storm is over, every run that was not cancelled can be finished, with exactly one effect.
"""

import itertools
from collections import Counter
from functools import partial

from ledger_action import Dispatch, LedgerError, NotSubmitted
from tests.simulation.store import Network
from tests.simulation.world import Killed, World

SETTLE = 60


class Scenario:
    def __init__(self, seed, trace=None):
        self.world = world = World(seed)
        self.chance = chance = world.chance
        self.seen = Counter()  # how calls ended, to show that the seeds reach every outcome
        self._trace = trace
        self._claimed = set()
        self._run_ids = itertools.count(100)

        self.keys = chance.choice([["a"], ["a"], ["a"], ["a", "b"]])
        self.has_lookup = chance.random() < 0.75
        self.deaths = chance.choice([0.1, 0.3, 0.6])
        self.policy = {"settle": SETTLE, "grace": chance.choice([20, 21600])}
        world.shows_runs = chance.random() < 0.85
        trouble = chance.choice([0, 0.1, 0.25])
        world.network = Network(
            0.3, trouble, trouble, chance.choice([1, 90]), trouble, chance.choice([2, 12])
        )
        provider = world.provider
        provider.refusals, provider.timeouts = chance.choice([0, 0.3]), chance.choice([0, 0.5])
        # The two halves of the promise: the lookup is right within `settle`, or the key is honoured.
        provider.honours_keys = chance.random() < 0.25
        provider.flight, provider.lag = (200, 600) if provider.honours_keys else (9, SETTLE - 10)

    def play(self):
        callers = self.chance.choices(
            [self.once, self.claim_and_confirm], [2, 1], k=self.chance.randint(2, 6)
        )
        others = self.chance.choices([self.recover, self.operate, self.watch], k=self.chance.randint(0, 5))
        for step in callers:
            self._start(step, self.chance.choice([0.3, 0.3, 60, 400]))
        for step in others:
            self._start(step, self.chance.choice([60, 400]))
        self.world.timeline.finish()
        self._finish_in_calm()
        for run in self.world.runs():
            assert run.problem is None, run.problem
        return self.seen

    # What a step of a workflow can be. Each takes a function that starts a process on its runner.

    def once(self, process, key):
        caller = process()

        def effect(dispatch):
            self._note_claim(key, dispatch.attempt)
            self._dawdle(caller)
            return caller.effect(dispatch)

        result = caller.once(key, effect, wait=self.chance.choice([0, 5, 30]), **self._options(caller))
        self._check_green(result)
        return result.outcome

    def claim_and_confirm(self, process, key):
        caller = process()
        ticket = caller.claim(key, **self._options(caller))
        if ticket.done:
            self._check_green(ticket)
        outcome, external_id = "skipped", None
        if ticket.claimed:
            self._note_claim(key, ticket.attempt)
            caller = process()
            self._dawdle(caller)
            try:
                dispatch = Dispatch(ticket.dispatch_key, ticket.run_id, ticket.attempt)
                outcome, external_id = "success", caller.effect(dispatch)
            except NotSubmitted:
                outcome = "skipped"
            except (TimeoutError, Killed):
                outcome = "failure"
        elif not self.world.happens(0.3):  # some workflows confirm under a bare `if: always()`
            return ticket.outcome
        process().confirm(key, attempt=ticket.attempt or 1, outcome=outcome, external_run_id=external_id)
        return ticket.outcome

    def recover(self, process, key):
        caller = process()
        result = caller.recover(lookup=caller.lookup if self.has_lookup else None, **self.policy)
        return "adopted" if result.adopted else "closed" if result.closed else "nothing"

    def operate(self, process, key):
        """A careful person: they look at the provider only once the owner's run has long been over."""
        caller, world = process(), self.world
        status = caller.status(key=key)
        resolve = partial(caller.resolve, key, attempt=status.attempt, reason="looked", settle=SETTLE)
        if world.happens(0.1):
            return resolve(as_="cancel").state
        if status.attention in ("failed", "retry"):
            return resolve(as_="retry").attention
        *_, run, _, attempt = status.owner_url.split("/")
        if status.submission == "submitted" or (int(run), int(attempt)) not in world.ended:
            return "nothing"
        caller.sleep(SETTLE)
        if found := caller.lookup(Dispatch(status.dispatch_key, status.run_id, status.attempt)):
            return resolve(as_="submitted", external_run_id=found).submission
        return resolve(as_="not-submitted", owner_gone=True).submission

    def watch(self, process, key):
        """A poller that sees the provider's job fail, and is slow to say so."""
        caller = process()
        status = caller.status(key=key)
        for job in self.world.provider.jobs:
            if job.id == status.external_run_id:
                job.failed = True
                self._dawdle(caller)
                failure = {"state": "attempt_failed", "attempt": status.attempt, "retryable": True}
                return caller.append(key=key, **failure).outcome
        return "nothing"

    def _start(self, step, within):
        workflow = partial(self._workflow, next(self._run_ids), step, self.chance.choice(self.keys))
        self.world.timeline.start(workflow, self.world.up_to(within))

    def _workflow(self, run, step, key):
        """A red step may be tried again on its runner, and a red run may be re-run."""
        world = self.world
        for attempt in (1, 2, 3):
            process = partial(self._process, run, attempt, itertools.count())
            green = self._try(step, process, key) or (world.happens(0.2) and self._try(step, process, key))
            world.timeline.sleep(world.up_to(self.chance.choice([1, 100])))
            world.end(run, attempt)
            if green or world.happens(0.5):
                return

    def _process(self, run, attempt, numbers):
        dies_at = self.chance.randrange(14) if self.world.happens(self.deaths) else None
        return self.world.step(
            run, attempt=attempt, runner=f"{run}.{attempt}", step=f"step-{next(numbers)}", dies_at=dies_at
        )

    def _try(self, step, process, key):
        green = False
        try:
            ending, green = step(process, key), True
        except Killed:
            ending = "killed"
        except LedgerError as error:
            ending = error.code
        self.seen[step.__name__, ending] += 1
        if self._trace:
            self._trace(f"{self.world.now % 1e6:9.2f} run {process.args[:2]} {step.__name__} {key}: {ending}")
        return green

    def _options(self, caller):
        lookup = caller.lookup if self.has_lookup else None
        return {"lookup": lookup, "retry": self.world.happens(0.6), **self.policy}

    def _dawdle(self, caller):
        caller.sleep(self.world.up_to(self.chance.choice([0, 0, 5, 300])))

    def _note_claim(self, key, attempt):
        if (key, attempt) in self._claimed:
            # On the timeline, so that no handler in the product can swallow it.
            self.world.timeline.later(0, partial(_fail, f"attempt {attempt} of {key} was claimed twice"))
        self._claimed.add((key, attempt))

    def _check_green(self, result):
        jobs = [job.id for job in self.world.provider.jobs if job.run_id == result.run_id]
        assert result.done, "a green once is not done"
        assert result.external_run_id in jobs, f"green with {result.external_run_id}, but there are {jobs}"

    def _finish_in_calm(self):
        world, provider = self.world, self.world.provider
        world.network, world.shows_runs = Network(), True
        world.timeline.sleep(provider.lag)
        provider.refusals = provider.timeouts = 0
        cancelled = [run.key for run in world.runs() if run.state == "cancelled"]
        for key in (key for key in self.keys if key not in cancelled):
            caller = world.step(next(self._run_ids))
            options = {"lookup": caller.lookup, "retry": True, "max_attempts": 99, **self.policy}
            result = caller.once(key, caller.effect, **options)
            self._check_green(result)
            # A poller may have died before it could record that the job failed.
            unreported = any(job.failed and job.id == result.external_run_id for job in provider.jobs)
            assert len(provider.live(result.run_id)) == (not unreported), f"{key} was not finished once"


def _fail(message):
    raise AssertionError(message)
