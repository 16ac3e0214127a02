# Verify the ledger since the last audit, keep the new head outside the branch, and check retention.
# Call it on a schedule: examples/audit.yml shows how, and docs/audit.md explains it.
name: Audit the ledger

on:
  workflow_call:
    inputs:
      repository:
        description: "The repository that holds the ledger. Default: the caller's."
        type: string
      branch:
        description: The ledger's branch.
        type: string
        default: idkmesh-ledger
      since:
        description: A head to verify from, in place of the checkpoint. It accepts a repaired branch.
        type: string
      require:
        description: "The kinds of evidence that runs must carry, or none. Default: all four."
        type: string
      warn-size:
        description: "The size in MiB that warns. Default: 100."
        type: string
      max-size:
        description: "The size in MiB that fails the audit. Default: 500."
        type: string
      artifact-age:
        description: "When an artifact may expire. Default: 30d."
        type: string
      runs-on:
        description: The runner's label.
        type: string
        default: ubuntu-latest
    secrets:
      token:
        description: A token that can read the ledger, if it is in another repository.
    outputs:
      head:
        description: The head that verified. Empty if none did.
        value: ${{ jobs.audit.outputs.head }}

permissions: {}

jobs:
  audit:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 60
    permissions:
      contents: read
      actions: read # to list artifacts
    outputs:
      head: ${{ steps.verify.outputs.ok && steps.verify.outputs.head || '' }}
    env:
      # No branch name has a colon, so this is no prefix of another ledger's key.
      CHECKPOINTS: "ledger-audit:${{ inputs.repository || github.repository }}:${{ inputs.branch }}:"
    steps:
      - name: Forget what an earlier job left on this runner
        shell: bash
        run: rm -f .ledger-audit/checkpoint.json

      - name: Restore the checkpoint
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: .ledger-audit/checkpoint.json
          key: ${{ env.CHECKPOINTS }}${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ${{ env.CHECKPOINTS }}

      - name: Verify
        id: verify
        uses: idkmesh/ledger-action@v0.1.0
        with:
          command: verify
          token: ${{ secrets.token || github.token }}
          repository: ${{ inputs.repository }}
          branch: ${{ inputs.branch }}
          since: ${{ inputs.since }}
          checkpoint: .ledger-audit/checkpoint.json
          allow-missing: true # a ledger that had a checkpoint, or that was deleted, still fails

      - name: Say that there was no ledger
        if: ${{ !steps.verify.outputs.head }}
        shell: bash
        run: >-
          echo "::warning title=No ledger::Nothing was verified. Unless nothing has been recorded yet,
          check the inputs repository and branch."

      - name: Say that there was no checkpoint
        if: steps.verify.outputs.head && !steps.verify.outputs.since
        shell: bash
        run: >-
          echo "::warning title=No checkpoint::This is the first audit, or the cache dropped the checkpoint.
          To close the gap, run it with since set to the head that the last audit printed."

      - name: Keep the checkpoint
        if: steps.verify.outputs.head
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: .ledger-audit/checkpoint.json
          key: ${{ env.CHECKPOINTS }}${{ github.run_id }}-${{ github.run_attempt }}

      - name: Check retention
        if: ${{ !cancelled() }}
        uses: idkmesh/ledger-action@v0.1.0
        with:
          command: retention
          token: ${{ secrets.token || github.token }}
          repository: ${{ inputs.repository }}
          branch: ${{ inputs.branch }}
          require: ${{ inputs.require }}
          warn-size: ${{ inputs.warn-size }}
          max-size: ${{ inputs.max-size }}
          artifact-age: ${{ inputs.artifact-age }}
