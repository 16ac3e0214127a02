# Written by `./run python -m scripts.generate`, from the commands.
name: Ledger Action memory
description: Keep files for an agent, with trust levels.
branding: {icon: book, color: gray-dark}

inputs:
  command:
    description: "One of ."
  token:
    description: "The token for GitHub's API."
    default: ${{ github.token }}

outputs:
  error:
    description: Set by every command.
    value: ${{ steps.memory.outputs.error }}
  error-code:
    description: Set by every command.
    value: ${{ steps.memory.outputs.error-code }}
  json-file:
    description: Set by every command.
    value: ${{ steps.memory.outputs.json-file }}

runs:
  using: composite
  steps:
    - id: memory
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/../entrypoint/run.sh" memory
      env:
        LEDGER_JOB_INDEX: ${{ strategy.job-index }}
        LEDGER_INPUT_COMMAND: ${{ inputs.command }}
        LEDGER_INPUT_TOKEN: ${{ inputs.token }}
