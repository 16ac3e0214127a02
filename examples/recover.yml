# Settles what a dead runner left of agent.yml's runs, every hour or from the Actions tab, and restarts
# those that are safe to restart. It fails, and so notifies you, while a run needs a person.
name: Recover agents

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
    inputs:
      key:
        description: Only the run with this key, such as agent/issue-42. A verdict needs it.
        type: string
      dry-run:
        description: Only say what needs attention.
        type: boolean
      as:
        description: Your verdict on the run.
        type: choice
        options: [none, submitted, not-submitted, retry, cancel]
        default: none
      attempt:
        description: The attempt that the verdict is about.
        type: string
      reason:
        description: Why. It is recorded with your name.
        type: string
      external-run-id:
        description: The session's id, if it was submitted.
        type: string
      owner-gone:
        description: I have checked that the attempt's owner has stopped.
        type: boolean

permissions: {}

jobs:
  settle:
    uses: idkmesh/ledger-action/.github/workflows/recover.yml@v0
    permissions:
      actions: read # to tell a job that died from one that is still at work
      contents: write # the ledger's branch
    secrets:
      LOOKUP_TOKEN: ${{ secrets.AGENT_TOKEN }}
    with:
      key-prefix: agent/ # this provider knows nothing of other runs
      continue-if-needs-person: true # one such run must not hold up the others; `alert` fails instead
      # The command and the address stay out of the form, because both get the secret.
      lookup-url: ${{ vars.AGENT_URL }}
      lookup: |
        curl -fsS -G "$LOOKUP_URL/sessions" --oauth2-bearer "$LOOKUP_TOKEN" \
          --data-urlencode "key=$LEDGER_DISPATCH_KEY" |
          jq -r 'if . == [] then "found=false" else "found=true", "external-run-id=\(.[0].id)" end' \
          >> "$LEDGER_OUTPUT"
      key: ${{ inputs.key }}
      as: ${{ inputs.as }}
      attempt: ${{ inputs.attempt }}
      reason: ${{ inputs.reason }}
      external-run-id: ${{ inputs.external-run-id }}
      # A schedule has no inputs, and a boolean may not be empty.
      dry-run: ${{ inputs.dry-run || false }}
      owner-gone: ${{ inputs.owner-gone || false }}

  restart:
    needs: settle
    if: needs.settle.outputs.matrix # GitHub refuses an empty one
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.settle.outputs.matrix) }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: write
    steps:
      - if: matrix.attention == 'retry'
        uses: idkmesh/ledger-action@v0
        env:
          AGENT_URL: ${{ vars.AGENT_URL }}
          AGENT_TOKEN: ${{ secrets.AGENT_TOKEN }}
          KEY: ${{ matrix.key }}
        with:
          command: once
          key: ${{ matrix.key }}
          retry: true # also after a session that started and then failed, up to three in all
          run: |
            curl -fsS "$AGENT_URL/sessions" --oauth2-bearer "$AGENT_TOKEN" \
              -H "Idempotency-Key: $LEDGER_DISPATCH_KEY" -d "issue=${KEY#agent/issue-}" |
              jq -r '"external-run-id=\(.id)"' >> "$LEDGER_OUTPUT"

  alert:
    needs: settle
    if: needs.settle.outputs.needs-person != '0'
    runs-on: ubuntu-latest
    permissions: {}
    steps:
      - run: |
          echo "::error::A run needs a person. The summary has the lines that settle it."
          exit 1
