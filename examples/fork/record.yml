# Commits the draft that check.yml left. GitHub runs this file from the default branch, so a fork cannot
# change the limits below, and nothing of the pull request is checked out or run.
name: Record a pull request's check

on: # zizmor: ignore[dangerous-triggers] the artifact is only ever read as untrusted drafts
  workflow_run:
    workflows: [Check a pull request]
    types: [completed]

permissions: {}

jobs:
  record:
    if: github.event.workflow_run.event == 'pull_request'
    uses: idkmesh/ledger-action/.github/workflows/append.yml@v0
    permissions:
      actions: read # the other run's artifacts
      contents: write # the ledger's branch
    with:
      artifacts: draft-*
      artifacts-run-id: ${{ github.event.workflow_run.id }}
      # GitHub chose this id. The pull request's number will not do: for a fork, the event lacks it.
      key-prefix: pull/${{ github.event.workflow_run.id }}/
      allowed-states: dispatched, attempt_failed
