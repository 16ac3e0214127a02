# An issue-triage agent that anybody can start, and that remembers.
#
# The agent's job can only read. A stranger's issue runs at the level `none`, so whatever it talks the
# agent into writing never reaches a run that a maintainer started.
name: Triage with memory

on:
  issues:
    types: [opened]

permissions: {}

jobs:
  agent:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      base: ${{ steps.memory.outputs.base }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: idkmesh/ledger-action/memory@v0
        id: memory
        with:
          command: restore
          id: triage
          description: Notes on the issues seen so far, and on which are duplicates.
          allowed-extensions: .md, .jsonl
          max-age: 90d
      - name: Run your agent
        run: bash .github/triage-agent.sh
        env:
          NOTES: ${{ steps.memory.outputs.path }}
          PROMPT: ${{ steps.memory.outputs.prompt }}
          ISSUE: ${{ github.event.issue.number }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: memory-triage
          path: ${{ steps.memory.outputs.path }}
          include-hidden-files: true
          if-no-files-found: ignore
          overwrite: true
          retention-days: 7

  remember:
    needs: agent
    permissions:
      contents: write
    uses: idkmesh/ledger-action/.github/workflows/memory-save.yml@v0
    with:
      id: triage
      base: ${{ needs.agent.outputs.base }}
      allowed-extensions: .md, .jsonl
