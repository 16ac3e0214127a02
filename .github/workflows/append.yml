# One trusted job commits the drafts of jobs that may not write: a read-only matrix, or a fork's pull request.
# The manual is docs/workflows.md.
name: Append drafts

on:
  workflow_call:
    inputs:
      key-prefix:
        description: Every draft's key must start with this. End it with a separator.
        type: string
        required: true
      allowed-states:
        description: The only states that a draft may record, with commas between them.
        type: string
        required: true
      records:
        description: Drafts, written out as JSON or YAML.
        type: string
      artifacts:
        description: A name or pattern. Every JSON or YAML file in the matching artifacts holds drafts.
        type: string
      artifacts-run-id:
        description: "The workflow run that uploaded the artifacts. Default: this one."
        type: string
      branch:
        description: "The ledger's branch. Default: idkmesh-ledger."
        type: string
      repository:
        description: "The repository that holds the ledger. Default: the caller's."
        type: string
      runs-on:
        description: The runner's label.
        type: string
        default: ubuntu-latest
    secrets:
      LEDGER_TOKEN:
        description: A token that may write the ledger, in place of the job's own.
        required: false
    outputs:
      outcome:
        description: appended, replayed, duplicate or skipped. With no drafts at all, skipped.
        value: ${{ jobs.append.outputs.outcome }}
      commit:
        description: The commit that holds the records.
        value: ${{ jobs.append.outputs.commit }}
      records:
        description: A JSON list with the run id, sequence, digest, outcome and permalink of each record.
        value: ${{ jobs.append.outputs.records }}
      error-code:
        description: Why the drafts were refused, if they were.
        value: ${{ jobs.append.outputs.error-code }}

permissions: {}

jobs:
  append:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    permissions:
      actions: read # another run's artifacts
      contents: write # the ledger's branch
    outputs:
      outcome: ${{ steps.ledger.outputs.outcome }}
      commit: ${{ steps.ledger.outputs.commit }}
      records: ${{ steps.ledger.outputs.records }}
      error-code: ${{ steps.ledger.outputs.error-code }}
    steps:
      # `required` lets an empty value through, and to the action an empty limit is no limit.
      - name: Refuse to run without limits
        shell: bash
        env:
          KEY_PREFIX: ${{ inputs.key-prefix }}
          ALLOWED_STATES: ${{ inputs.allowed-states }}
        run: |
          if [[ $KEY_PREFIX != *[[:alnum:]]* || $ALLOWED_STATES != *[[:alnum:]]* ]]; then
            echo "::error title=invalid_option::Give both key-prefix and allowed-states: without them" \
              "a draft could write to any run. Did an expression come out empty?"
            exit 1
          fi

      # Each artifact gets a folder of its own, away from the workspace, so no file replaces another.
      - if: inputs.artifacts
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: ${{ inputs.artifacts }}
          path: ${{ runner.temp }}/drafts
          run-id: ${{ inputs.artifacts-run-id || github.run_id }}
          github-token: ${{ inputs.artifacts-run-id && github.token || '' }}

      - name: See whether any artifact came
        id: downloaded
        shell: bash
        run: |
          if [ -n "$(ls -A "$RUNNER_TEMP/drafts" 2>/dev/null)" ]; then
            echo "folder=$RUNNER_TEMP/drafts" >> "$GITHUB_OUTPUT"
          fi

      - id: ledger
        uses: idkmesh/ledger-action@v0.1.0
        with:
          files: ${{ steps.downloaded.outputs.folder }}
          records: ${{ inputs.records || '[]' }} # an empty list is an empty result, not a missing input
          key-prefix: ${{ inputs.key-prefix }}
          allowed-states: ${{ inputs.allowed-states }}
          branch: ${{ inputs.branch }}
          repository: ${{ inputs.repository }}
          token: ${{ secrets.LEDGER_TOKEN || github.token }}
