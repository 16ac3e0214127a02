# Find the runs that need attention, ask the provider about them, or record a verdict on one. It never dispatches.
# Call it as examples/recover.yml does, or copy it to get its form. The manual is docs/workflows.md.
name: Recover runs

on:
  # No field takes a command: it would run with the provider's secret, and nobody would have reviewed it.
  workflow_dispatch:
    inputs:
      key:
        description: Only the run with this key. A verdict needs it.
        type: string
      key-prefix:
        description: Only runs whose key starts so.
        type: string
      dry-run:
        description: Only say what needs attention.
        type: boolean
      lookup-script:
        description: Ask the provider, with .github/ledger-lookup.sh. It needs a key or a prefix.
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
        description: The provider's id for work that was submitted.
        type: string
      owner-gone:
        description: I have checked that the attempt's owner has stopped.
        type: boolean
      branch:
        description: "The ledger's branch. Default: idkmesh-ledger."
        type: string

  workflow_call:
    inputs:
      key:
        description: Only the run with this key. A verdict needs it.
        type: string
      key-prefix:
        description: Only runs whose key starts so.
        type: string
      connector:
        description: Only runs on this connector.
        type: string
      dry-run:
        description: Say what needs attention; run no lookup, write nothing and give no matrix.
        type: boolean
      lookup:
        description: A command that asks the provider about an attempt. Never fill it from a form or an event.
        type: string
      lookup-script:
        description: Check out the caller's .github/ledger-lookup.sh, and use that as the lookup.
        type: boolean
      lookup-url:
        description: "$LOOKUP_URL for the lookup. Default: the variable LOOKUP_URL."
        type: string
      as:
        description: "A verdict to record first: submitted, not-submitted, retry or cancel."
        type: string
      attempt:
        description: The attempt that the verdict is about.
        type: string
      reason:
        description: Why. It is recorded with the operator's name.
        type: string
      external-run-id:
        description: The provider's id, for the verdict submitted.
        type: string
      owner-gone:
        description: Vouch that the attempt's owner has stopped, for the verdict not-submitted.
        type: boolean
      continue-if-needs-person:
        description: Do not fail because a run needs a person. The caller acts on the output needs-person.
        type: boolean
      settle:
        description: "How long a provider may take to show work. Default: 60s."
        type: string
      grace:
        description: "When an unconfirmed attempt counts as unknown. Default: 6h."
        type: string
      stalled-after:
        description: "When an idle run is stalled. Default: 24h."
        type: string
      max-attempts:
        description: How many attempts a run may spend.
        type: number
        default: 3
      branch:
        description: "The ledger's branch. Default: idkmesh-ledger."
        type: string
      repository:
        description: "The repository that holds the ledger. Default: the caller's."
        type: string
      runs-on:
        description: "The runner's label. Default: ubuntu-latest."
        type: string
    secrets:
      LOOKUP_TOKEN:
        description: $LOOKUP_TOKEN for the lookup.
        required: false
      LEDGER_TOKEN:
        description: A token that may write the ledger, in place of the job's own.
        required: false
    outputs:
      matrix:
        description: The runs that were found, for strategy.matrix. Empty if there are none, and in a dry run.
        value: ${{ jobs.recover.outputs.matrix }}
      matrix-cut:
        description: true if the matrix had no room for them all, else empty.
        value: ${{ jobs.recover.outputs.matrix-cut }}
      count:
        description: How many runs were found.
        value: ${{ jobs.recover.outputs.count }}
      needs-person:
        description: How many of them need a person.
        value: ${{ jobs.recover.outputs.needs-person }}
      adopted:
        description: A JSON list of the ids of the runs that the lookup found at the provider.
        value: ${{ jobs.recover.outputs.adopted }}
      closed:
        description: A JSON list of the ids of the runs whose attempt never reached the provider.
        value: ${{ jobs.recover.outputs.closed }}
      error-code:
        description: What went wrong, if anything did, such as needs_person.
        value: ${{ jobs.recover.outputs.error-code }}

permissions: {}

jobs:
  recover:
    runs-on: ${{ inputs.runs-on || 'ubuntu-latest' }}
    timeout-minutes: 60
    permissions:
      actions: read # whether an attempt's owner has stopped
      contents: write # the ledger's branch
    outputs:
      matrix: ${{ !inputs.dry-run && steps.scan.outputs.matrix || '' }}
      matrix-cut: ${{ steps.scan.outputs.matrix-cut }}
      count: ${{ steps.scan.outputs.count }}
      needs-person: ${{ steps.scan.outputs.needs-person }}
      adopted: ${{ steps.scan.outputs.adopted }}
      closed: ${{ steps.scan.outputs.closed }}
      error-code: ${{ steps.resolve.outputs.error-code || steps.scan.outputs.error-code }}
    env:
      CHECKPOINTS: "ledger-checkpoint:${{ inputs.repository }}:${{ inputs.branch }}:"
    steps:
      # Any part of a verdict leads here, so that half a verdict, or one in a dry run, is refused, not ignored.
      - name: Record the verdict
        id: resolve
        if: >-
          (inputs.as && inputs.as != 'none')
          || inputs.attempt || inputs.reason || inputs.external-run-id || inputs.owner-gone
        uses: idkmesh/ledger-action@v0.1.0
        with:
          command: resolve
          key: ${{ inputs.key }}
          as: ${{ inputs.as }}
          attempt: ${{ inputs.attempt }}
          reason: ${{ inputs.reason }}
          external-run-id: ${{ inputs.external-run-id }}
          owner-gone: ${{ inputs.owner-gone }}
          dry-run: ${{ inputs.dry-run || '' }}
          settle: ${{ inputs.settle }}
          branch: ${{ inputs.branch }}
          repository: ${{ inputs.repository }}
          token: ${{ secrets.LEDGER_TOKEN || github.token }}

      - if: inputs.lookup-script
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          sparse-checkout: .github
          persist-credentials: false

      # Only a schedule relies on the cache. A person who asks gets a scan of the whole ledger.
      - name: Restore the checkpoint
        id: checkpoint
        if: github.event_name == 'schedule'
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/ledger-checkpoint.json
          key: ${{ env.CHECKPOINTS }}
          restore-keys: ${{ env.CHECKPOINTS }}

      # Also after a verdict, so that a run which may now be retried reaches the caller's matrix.
      - name: Scan and settle
        id: scan
        continue-on-error: true # the last step decides
        uses: idkmesh/ledger-action@v0.1.0
        env:
          LOOKUP_URL: ${{ inputs.lookup-url || vars.LOOKUP_URL }}
          LOOKUP_TOKEN: ${{ secrets.LOOKUP_TOKEN }}
        with:
          command: recover
          key: ${{ inputs.key }}
          key-prefix: ${{ inputs.key-prefix }}
          connector: ${{ inputs.connector }}
          dry-run: ${{ inputs.dry-run }}
          lookup: ${{ inputs.lookup || inputs.lookup-script && 'source .github/ledger-lookup.sh' || '' }}
          checkpoint: ${{ runner.temp }}/ledger-checkpoint.json
          settle: ${{ inputs.settle }}
          grace: ${{ inputs.grace }}
          stalled-after: ${{ inputs.stalled-after }}
          max-attempts: ${{ inputs.max-attempts }}
          branch: ${{ inputs.branch }}
          repository: ${{ inputs.repository }}
          token: ${{ secrets.LEDGER_TOKEN || github.token }}

      # Most other events may not write the cache. A manual run does, which replaces a bad checkpoint.
      - name: Save the checkpoint, if the ledger has moved
        if: >-
          !inputs.dry-run && steps.scan.outputs.commit
          && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
          && !contains(steps.checkpoint.outputs.cache-matched-key, steps.scan.outputs.commit)
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/ledger-checkpoint.json
          key: ${{ env.CHECKPOINTS }}${{ steps.scan.outputs.commit }}:${{ github.run_id }}.${{ github.run_attempt }}

      - name: Fail if the scan did
        if: >-
          steps.scan.outcome == 'failure'
          && !(inputs.continue-if-needs-person && steps.scan.outputs.error-code == 'needs_person')
        shell: bash
        run: |
          echo 'See the step "Scan and settle", and its summary.'
          exit 1
