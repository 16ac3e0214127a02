"""Run real workflows with act, against the GitHub stand-in, with no network.

    def test_an_issue_is_triaged_once(act, github, repo):
        run = act.run("examples/triage.yml", event="issues", payload={"issue": {"number": 7}})
        assert run.job("triage").outputs("agent")["outcome"] == "claimed"

The namespace
    A test that uses the `act` fixture (or `loopback_only` alone) enters a loopback-only network namespace
    before its other function-scoped fixtures start. Servers that they or the test start on 127.0.0.1 are
    inside; a server of wider scope is not. Without root, the test is run again by itself in a user
    namespace. Where act or namespaces are missing it is skipped, or fails if CI=true; `tools.require` does
    the same for any program.

act.run(workflow, ...) takes YAML text, or a path from the project's root
    event, payload   default "push"; the payload is laid over a minimal `repository` and `sender`
    inputs           of workflow_dispatch
    secrets, vars    by name
    token            github.token; pass `github.token(contents="read")` to test a missing permission
    enterprise       use GitHub Enterprise Server's URLs
    env              for every step, such as a local provider's URL
    files            {path: text, bytes, or a Path to copy}: what actions/checkout brings
    run_id, attempt  each call is a new run; for a re-run pass `run_id=first.id, attempt=2`
    actor, ref       default "octocat" and "refs/heads/main"
    job              run only this job and those that it needs
    cache_saves      True or False; by default what GitHub allows the event (`issues` may not save)
    check=False      return a failed run rather than fail the test

It returns a Run: `id`, `ok`, `log`, `annotations`, `summary`, `jobs`, `legs(id)`, `job(id, **matrix)`
    A Job has `result`, `outputs(step_id)`, `steps[step_id].result`, `annotations`, `summary` and `log`. The
    jobs of a reusable workflow go by their own ids. What was skipped is absent: `run.legs("x") == []`. act
    does not log a job's outputs, so read those in a later job.

What `uses:` can name
    idkmesh/ledger-action, its /memory and its reusable workflows, at @v0 or the exact version: the work tree
    as it was when the worker's first act test began. actions/checkout with no `ref` or `repository`. Local
    actions (fakes.py) for artifacts, caches and Pages, at the commits in third_party.py; what they stored
    lasts for the test, in `act.store.artifacts(run.id)`, `act.store.pages` and `repo.caches` (clear that
    to evict). The stand-in's API lists these caches and artifacts, and the run as in progress, then
    completed. To add an action, set `act.actions["owner/name@ref"] = directory`.

Reusable workflows name the action by its exact tag: `uses: idkmesh/ledger-action@v0.1.0`
    `./` would be the caller's checkout, `@v0` could be newer than the workflow that a caller pinned, and
    `$/` and `job.workflow_sha` fail on GitHub Enterprise Server and in actionlint. A static test holds the
    tag equal to the version in pyproject.toml, and .github/scripts/release.py changes them together.

Where act is not GitHub
    It ignores `permissions:` and `concurrency:`, runs an empty matrix once and does not enforce required
    inputs; tests/packaging/workflow_rules.py checks what it can of that. Inside a composite action,
    GITHUB_ACTION is the inner step's id. A `run:` step's text is in `run.log`, but not in a job's `log`.
    A step's last line is logged only if it ends in a newline. Every `runs-on` is this machine, with only
    the system's programs, Python, uv and Node on PATH.
"""
