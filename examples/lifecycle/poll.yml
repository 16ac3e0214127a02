# The life of a run, part 2 of 4: ../agent.yml, poll.yml, test.yml, decide.yml.
# No job waits for an agent. The ledger remembers the sessions, and this asks how each is doing.
name: Poll agents

on:
  schedule:
    - cron: "*/15 * * * *"

permissions: {}

jobs:
  find:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.working.outputs.matrix }}
    steps:
      - id: working
        uses: idkmesh/ledger-action@v0
        with:
          command: list
          key-prefix: agent/
          plan: observe_provider

  poll:
    needs: find
    if: needs.find.outputs.matrix # GitHub refuses an empty one
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.find.outputs.matrix) }}
    runs-on: ubuntu-latest
    permissions:
      contents: write # the ledger's branch, and the evidence branch
    steps:
      # Evidence is as public as the repository, so keep chosen fields and never the whole reply.
      - id: session
        env:
          AGENT_URL: ${{ vars.AGENT_URL }}
          AGENT_TOKEN: ${{ secrets.AGENT_TOKEN }}
          SESSION: ${{ matrix.external_run_id }}
        run: |
          curl -fsS "$AGENT_URL/sessions/$SESSION" --oauth2-bearer "$AGENT_TOKEN" -o session.json
          jq '{patch}' session.json > candidate.json
          jq '{session: .id, summary}' session.json > manifest.json
          jq -r '"status=\(.status | @uri)"' session.json >> "$GITHUB_OUTPUT"

      # `if-state` and `attempt` keep a slow poll from recording old news.
      - if: steps.session.outputs.status == 'finished'
        uses: idkmesh/ledger-action@v0
        with:
          key: ${{ matrix.key }}
          attempt: ${{ matrix.attempt }}
          if-state: dispatched
          state: candidate_observed, normalized, verification_requested
          attach: |
            candidate_reference=candidate.json
            result_manifest=manifest.json

      - if: steps.session.outputs.status == 'failed'
        uses: idkmesh/ledger-action@v0
        with:
          key: ${{ matrix.key }}
          attempt: ${{ matrix.attempt }}
          if-state: dispatched
          state: attempt_failed
          failure-code: agent.failed
          retryable: true # ../recover.yml starts it again
