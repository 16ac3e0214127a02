# The second job of the two-job pattern. The agent's job is read-only: it uploads its memory directory and
# passes on the `base` that restore gave it. This job holds the token that can write, and runs no agent.
name: Save memory

on:
  workflow_call:
    inputs:
      id:
        description: The memory's name, as the restore had it.
        type: string
        required: true
      base:
        description: The output `base` of the restore.
        type: string
        required: true
      artifact:
        description: "The artifact that holds the directory. Default: memory-ID."
        type: string
      store:
        description: "branch, comment or cache. Default: branch. The comment store needs LEDGER_TOKEN."
        type: string
      repository:
        description: "The repository that holds the memory. Default: this one."
        type: string
      branch-prefix:
        description: "The start of its branches' names. Default: memory."
        type: string
      issue:
        description: "The issue or pull request of the comment store. Default: the event's."
        type: string
      level:
        description: A level to save at that is lower than the run's own.
        type: string
      trusted-users:
        description: People and bots who count as having write access.
        type: string
      allowed-extensions:
        description: "Such as .md, .json. Default: all."
        type: string
      file-glob:
        description: "The files to keep, as in .gitignore. Default: all."
        type: string
      max-file-size:
        description: "The most that one file may hold. Default: 100KiB."
        type: string
      max-file-count:
        description: "The most files that a level may see. Default: 1000."
        type: string
      max-patch-size:
        description: "The most that one change may add. Default: 1MiB."
        type: string
      schema:
        description: GLOB=FILE or GLOB={JSON}, one a line. A file needs checkout.
        type: string
      format-json:
        description: Store changed .json files indented.
        type: boolean
        default: false
      screen:
        description: A command that sees the change. If it fails, nothing is saved.
        type: string
      checkout:
        description: Check out the repository first, for a schema or a screening script.
        type: boolean
        default: false
      runs-on:
        description: The runner's label.
        type: string
        default: ubuntu-latest
    secrets:
      LEDGER_TOKEN:
        description: A token for a memory in another repository, or in comments.
        required: false
    outputs:
      outcome:
        description: saved, unchanged or replayed.
        value: ${{ jobs.save.outputs.outcome }}
      level:
        description: The level that was saved at.
        value: ${{ jobs.save.outputs.level }}
      commit:
        description: The commit, if one was made.
        value: ${{ jobs.save.outputs.commit }}

permissions: {}

jobs:
  save:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      contents: write
    outputs:
      outcome: ${{ steps.save.outputs.outcome }}
      level: ${{ steps.save.outputs.level }}
      commit: ${{ steps.save.outputs.commit }}
    steps:
      - if: inputs.checkout
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # By pattern, because an empty directory makes no artifact, and that is no fault.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: ${{ inputs.artifact || format('memory-{0}', inputs.id) }}
          merge-multiple: true
          path: ${{ runner.temp }}/handed-over
      - id: save
        uses: idkmesh/ledger-action/memory@v0.1.0
        with:
          command: save
          token: ${{ secrets.LEDGER_TOKEN || github.token }}
          path: ${{ runner.temp }}/handed-over
          id: ${{ inputs.id }}
          base: ${{ inputs.base }}
          store: ${{ inputs.store }}
          repository: ${{ inputs.repository }}
          branch-prefix: ${{ inputs.branch-prefix }}
          issue: ${{ inputs.issue }}
          level: ${{ inputs.level }}
          trusted-users: ${{ inputs.trusted-users }}
          allowed-extensions: ${{ inputs.allowed-extensions }}
          file-glob: ${{ inputs.file-glob }}
          max-file-size: ${{ inputs.max-file-size }}
          max-file-count: ${{ inputs.max-file-count }}
          max-patch-size: ${{ inputs.max-patch-size }}
          schema: ${{ inputs.schema }}
          format-json: ${{ inputs.format-json }}
          screen: ${{ inputs.screen }}
