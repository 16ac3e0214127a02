# The life of a run, part 3 of 4: after each poll, test one candidate and keep the result, good or bad.
name: Test a candidate

# Under a schedule, the agent's code could write the Actions cache that trusted jobs restore. Here it cannot.
on: # zizmor: ignore[dangerous-triggers] nothing is taken from the run that triggers this
  workflow_run:
    workflows: [Poll agents]
    types: [completed]

permissions: {}

concurrency: test-a-candidate # only saves runner time; `if-state` below is what keeps the ledger right

jobs:
  pick:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      key: ${{ steps.waiting.outputs.matrix && fromJSON(steps.waiting.outputs.matrix).include[0].key }}
    steps:
      - id: waiting
        uses: idkmesh/ledger-action@v0
        with:
          command: list
          key-prefix: agent/
          state: verification_requested

  # The only job that runs the agent's code. It has no secret and cannot write.
  test:
    needs: pick
    if: needs.pick.outputs.key
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      outcome: ${{ steps.tests.outcome }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      # From the ledger, checked against its digest, so that what is tested is what was recorded.
      - id: candidate
        uses: idkmesh/ledger-action@v0
        with:
          command: evidence
          key: ${{ needs.pick.outputs.key }}
          kind: candidate_reference

      - id: tests
        continue-on-error: true # a failing test is evidence too
        timeout-minutes: 20
        env:
          CANDIDATE: ${{ steps.candidate.outputs.json-file }}
        run: |
          jq -j .document.patch "$CANDIDATE" | git apply
          bash test.sh

  record:
    needs: [pick, test]
    runs-on: ubuntu-latest
    permissions:
      contents: write # the ledger's branch, and the evidence branch
    steps:
      - env:
          PASSED: ${{ needs.test.outputs.outcome == 'success' }}
        run: |
          jq -n '{passed: (env.PASSED == "true"), base: env.GITHUB_SHA, workflow_run: env.GITHUB_RUN_ID}' \
            > result.json

      - uses: idkmesh/ledger-action@v0
        with:
          key: ${{ needs.pick.outputs.key }}
          if-state: verification_requested
          state: evidence_ready, awaiting_human_decision
          attach: verification_result=result.json
