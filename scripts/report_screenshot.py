"""Make docs/images/report.png from a ledger of made-up runs: `./run python -m scripts.report_screenshot`.

Given a directory, it leaves the whole report there to look at instead.
"""

import os
import random
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

from ledger_action import Ledger
from ledger_action.records.canonical import format_time, text_hash
from ledger_action.runtime import Runtime
from tests.report.chromium import chromium

IMAGE = Path(__file__).resolve().parents[1] / "docs/images/report.png"
NOW = datetime(2026, 11, 27, 16, 20, tzinfo=timezone.utc)
BOT = {"github_actor_id": 41898282, "login": "github-actions[bot]"}
OCTOCAT = {"github_actor_id": 583231, "login": "octocat"}

FAILURE_RATES = {"hosted-agent": 0.07, "review-bot": 0.03, "sandbox-runner": 0.16, "local-model": 0.3}
# Each state after dispatch, about how many seconds it takes to get there, and the evidence that it brings.
ONWARD = [
    ("candidate_observed", 1100, "candidate_reference"),
    ("normalized", 20, "result_manifest"),
    ("verification_requested", 6, None),
    ("evidence_ready", 420, "verification_results"),
    ("awaiting_human_decision", 4, None),
    ("decided", 30_000, None),
]


class Story:
    """The drafts of one run. It breaks off when it reaches the present."""

    def __init__(self, key, hours_ago, chance):
        self.key, self.chance, self.drafts = key, chance, []
        self.time = NOW - timedelta(hours=hours_ago)

    def then(self, state, about=0, actor=BOT, **fields):
        self.time += timedelta(seconds=about * self.chance.lognormvariate(0, 0.9))
        if self.time <= NOW:
            event = {"occurred_at": format_time(self.time), "actor": actor, "trigger": "issue"}
            self.drafts.append({"key": self.key, "state": state, "event": event, **fields})
        return self

    def admitted(self, connector):
        routing = {
            "policy_version": "routing-v3",
            "required_capability_tier": "T2",
            "eligible_connectors": [{"connection_id": connector, "supported_tier": "T3"}],
            "ineligible_connectors": [{"connection_id": "lint-bot", "reasons": ["tier T1 is below T2"]}],
            "selected_connection_id": connector,
            "selection_reason": ["cheapest connector that meets the tier"],
        }
        revision = text_hash(f"revision of {self.key}")[:40]
        return self.then("admitted", actor=OCTOCAT, routing=routing, source_revision=revision)

    def dispatched(self, attempt=1):
        session = f"session-{self.chance.getrandbits(24):06x}"
        return self.then("dispatched", 9 if attempt == 1 else 900, attempt=attempt, external_run_id=session)

    def failed(self, attempt=1, code="provider.timeout", retryable=True):
        return self.then("attempt_failed", 1500, attempt=attempt, failure_code=code, retryable=retryable)

    def finished(self):
        for state, about, kind in ONWARD:
            reference = {"digest": "sha256:" + text_hash(self.key + state)}
            evidence = {kind: [reference] if kind == "verification_results" else reference} if kind else {}
            if state == "decided":
                evidence = {"human_decision": {"record": reference}, "actor": OCTOCAT}
            self.then(state, about, **evidence)
        return self


def stories(chance):
    ages = [chance.triangular(0, 24 * 21, 60) for _ in range(170)] + [
        chance.uniform(0, 0.6) for _ in range(7)
    ]
    for number, age in enumerate(sorted(ages, reverse=True), 300):
        connector = chance.choices(list(FAILURE_RATES), (5, 3, 3, 1))[0]
        work = "review/pr" if connector == "review-bot" else chance.choice(["triage/issue", "fix/issue"])
        story, attempt = Story(f"{work}-{number}", age, chance).admitted(connector).dispatched(), 1
        while attempt < 3 and chance.random() < FAILURE_RATES[connector]:
            story.failed(attempt).dispatched(attempt := attempt + 1)
        yield (
            story.then("cancelled", 600, note="The issue was closed.")
            if number % 14 == 0
            else story.finished()
        )
    yield (
        Story("fix/issue-481", 7, chance).admitted("hosted-agent").then("dispatched", submission="ambiguous")
    )
    yield (
        Story("fix/issue-482", 20, chance)
        .admitted("local-model")
        .dispatched()
        .failed(1, "quota.spent", False)
    )
    yield Story("review/pr-483", 50, chance).admitted("review-bot").dispatched()


def build(out):
    with tempfile.TemporaryDirectory() as store:
        runtime = Runtime(wall_clock=NOW.timestamp)
        ledger = Ledger("octo-org/widgets", local=store, env={"PATH": os.environ["PATH"]}, runtime=runtime)
        ledger.append(*(draft for story in stories(random.Random(7)) for draft in story.drafts))
        return Path(ledger.report(out).path)


def main():
    if sys.argv[1:]:
        print(build(sys.argv[1]))
        return
    with tempfile.TemporaryDirectory() as out, chromium() as browser:
        page = browser.new_page(viewport={"width": 1180, "height": 800})
        page.goto(build(out).as_uri())
        above_the_table = {
            "x": 0,
            "y": 0,
            "width": 1180,
            "height": page.locator("#runs").bounding_box()["y"] + 8,
        }
        page.screenshot(path=IMAGE, full_page=True, clip=above_the_table)
    print(f"{IMAGE}: {IMAGE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
