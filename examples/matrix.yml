# Each job of a matrix runs an agent on one task, with a token that cannot write. They hand drafts to one
# trusted job, which commits them together.
name: Evaluate an agent

on:
  workflow_dispatch:

permissions: {}

jobs:
  solve:
    strategy:
      fail-fast: false
      matrix:
        task: [parser, cache, retry] # up to 256
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      # The event id makes a draft count once, although a re-run hands it over again.
      # A draft can name the answer by its digest, but storing the answer is up to you.
      - env:
          TASK: ${{ matrix.task }}
        run: |
          {
            echo "key: eval/$GITHUB_RUN_ID/$TASK/try-$GITHUB_RUN_ATTEMPT"
            echo "event_id: result"
            if bash solve.sh "$TASK" > answer.json; then
              echo "state: dispatched, candidate_observed"
              echo "candidate_reference: {digest: 'sha256:$(jq -cjS . answer.json | sha256sum | cut -c -64)'}"
            else
              echo "state: dispatched, attempt_failed"
              echo "failure_code: task.unsolved"
            fi
          } > draft.yml

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: draft-${{ matrix.task }}-${{ github.run_attempt }}
          path: draft.yml

  record:
    needs: solve
    if: ${{ !cancelled() }} # keep what the other jobs found, even if one crashed
    uses: idkmesh/ledger-action/.github/workflows/append.yml@v0
    permissions:
      actions: read
      contents: write # the ledger's branch
    with:
      artifacts: draft-*
      # Whatever the agent did to its job, its draft reaches no other workflow run's keys and decides nothing.
      key-prefix: eval/${{ github.run_id }}/
      allowed-states: dispatched, candidate_observed, attempt_failed
