# Look after a memory by hand. Started on the default branch, this runs at the level `merged`.
#
# `log` lists each file with a link and a digest. Read the file, then `promote` it by that digest, or
# `forget` it.
name: Curate memory

on:
  workflow_dispatch:
    inputs:
      command:
        type: choice
        options: [log, forget, promote]
        default: log
      file:
        description: The file's path in the memory
      match:
        description: "forget: only the lines that contain this text"
      reason:
        description: "forget: why it is wrong"
      from:
        description: "promote: the level that has the file"
      digest:
        description: "promote: the digest that log printed"
      level:
        description: "forget, promote: a level below merged to act at"

permissions: {}

jobs:
  curate:
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: idkmesh/ledger-action/memory@v0
        id: memory
        with:
          id: triage
          command: ${{ inputs.command }}
          file: ${{ inputs.file }}
          match: ${{ inputs.match }}
          reason: ${{ inputs.reason }}
          from: ${{ inputs.from }}
          digest: ${{ inputs.digest }}
          level: ${{ inputs.level }}
