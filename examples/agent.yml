# The label `agent` starts one session for the issue, however many events, re-runs or crashes follow.
name: Start an agent

on:
  issues:
    types: [labeled]

permissions: {}

jobs:
  start:
    # The ledger only removes duplicates. This line authorises: it takes triage access to add a label.
    if: github.event.label.name == 'agent'
    runs-on: ubuntu-latest
    permissions:
      actions: read # to tell a job that died from one that is still at work
      contents: write # the ledger's branch
    steps:
      - id: agent
        uses: idkmesh/ledger-action@v0
        env:
          AGENT_URL: ${{ vars.AGENT_URL }}
          AGENT_TOKEN: ${{ secrets.AGENT_TOKEN }}
          ISSUE: ${{ github.event.issue.number }}
        with:
          command: once
          key: agent/issue-${{ github.event.issue.number }}
          # No `curl --retry`: a request that timed out may still have started a session.
          run: |
            curl -fsS "$AGENT_URL/sessions" --oauth2-bearer "$AGENT_TOKEN" \
              -H "Idempotency-Key: $LEDGER_DISPATCH_KEY" -d "issue=$ISSUE" |
              jq -r '"external-run-id=\(.id)"' >> "$LEDGER_OUTPUT"
          # Runs only if an earlier job died without saying how it went. `found=false` lets the
          # agent start again, so only a plainly empty list may give it.
          lookup: |
            curl -fsS -G "$AGENT_URL/sessions" --oauth2-bearer "$AGENT_TOKEN" \
              --data-urlencode "key=$LEDGER_DISPATCH_KEY" |
              jq -r 'if . == [] then "found=false" else "found=true", "external-run-id=\(.[0].id)" end' \
              >> "$LEDGER_OUTPUT"

      # A duplicate gets the same id as the job that started the session.
      - env:
          SESSION: ${{ steps.agent.outputs.external-run-id }}
        run: echo "The agent works in session $SESSION"
