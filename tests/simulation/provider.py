"""The outside world: a service that starts jobs, and is slow to admit that it has them."""

from dataclasses import dataclass

from ledger_action import NotSubmitted


@dataclass
class Job:
    id: str
    run_id: str
    dispatch_key: str
    visible_at: float
    failed: bool = False


class Provider:
    """A request arrives within `flight` seconds, even if its sender dies, and shows within `lag` more."""

    def __init__(self, world):
        self._world = world
        self.jobs = []
        self.flight = self.lag = 0
        self.refusals = self.timeouts = 0  # chances
        self.honours_keys = False

    def submit(self, process, dispatch):
        world = self._world
        process.step("before effect")
        if world.happens(self.refusals):
            raise NotSubmitted("it is busy")
        flight, reply = world.up_to(self.flight), []
        if not world.happens(self.timeouts / 2):
            world.timeline.later(flight, lambda: reply.append(self._arrive(dispatch)))
        process.sleep(flight * world.chance.random() if world.happens(self.timeouts) else flight)
        process.step("after effect")
        if not reply:
            raise TimeoutError
        return reply[0].id

    def look_up(self, process, dispatch):
        def answer():
            jobs = (job for job in self.jobs if job.visible_at <= self._world.now)
            return next((job.id for job in jobs if job.dispatch_key == dispatch.dispatch_key), False)

        return process.request("lookup", answer)

    def live(self, run_id):
        return [job for job in self.jobs if job.run_id == run_id and not job.failed]

    def _arrive(self, dispatch):
        same = [job for job in self.jobs if job.dispatch_key == dispatch.dispatch_key]
        if same and self.honours_keys:
            return same[0]
        assert not same, f"two effects for {dispatch.dispatch_key}"
        assert not self.live(dispatch.run_id), f"two effects at work for {dispatch.dispatch_key}"
        visible_at = self._world.now + self._world.up_to(self.lag)
        self.jobs.append(Job(f"job-{len(self.jobs) + 1}", dispatch.run_id, dispatch.dispatch_key, visible_at))
        return self.jobs[-1]
