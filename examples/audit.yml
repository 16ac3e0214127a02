# Every night, prove that the ledger has only grown since the night before.
name: Audit the ledger

on:
  schedule:
    - cron: "17 3 * * *" # at least weekly, or the cache drops the checkpoint
  workflow_dispatch:
    inputs:
      since:
        description: A head to verify from, in place of the checkpoint

permissions: {}

jobs:
  ledger:
    uses: idkmesh/ledger-action/.github/workflows/audit.yml@v0
    permissions:
      contents: read
      actions: read
    with:
      since: ${{ inputs.since }}
