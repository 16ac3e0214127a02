"""The live smoke workflow's own steps work, as far as they can without GitHub."""

import yaml

from tests.act.export import SHIPPED
from tests.act.tools import ROOT


def test_the_action_steps_pass_against_the_stand_in(act, repo):
    workflow = yaml.safe_load((ROOT / ".github/workflows/smoke.yml").read_text())
    job = workflow["jobs"]["smoke"]
    job["strategy"]["matrix"]["os"] = ["ubuntu-latest"]
    job["steps"] = [step for step in job["steps"] if "gh api" not in step.get("run", "")]
    text = yaml.safe_dump({"on": "push", "jobs": workflow["jobs"]})
    files = {name: ROOT / name for name in (*SHIPPED, "examples/records") if name != ".github"}

    run = act.run(text, files=files)

    commits = repo.commits(f"smoke-{run.id}-1-ubuntu-latest")
    assert run.job().outputs("append")["commit"] in [commit.oid for commit in commits]
    assert all(commit.signed for commit in commits)
