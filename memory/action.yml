# Written by `./run python -m scripts.generate`, from the commands.
name: Ledger Action memory
description: Keep files for an agent, with trust levels.
branding: {icon: book, color: gray-dark}

inputs:
  command:
    description: "One of check, forget, import, log, promote, prune, restore, save."
  token:
    description: "The token for GitHub's API."
    default: ${{ github.token }}
  id:
    description: "The memory's name: letters, digits, _ and -. (check, forget, import, log, promote, restore, save) Only this memory. Default: all. (prune)"
  store:
    description: "Where it is kept: branch, comment or cache. Default: branch. (check, forget, import, log, promote, restore, save) Only cache is pruned. (prune)"
  branch-prefix:
    description: "The start of its branches' names. Default: memory. (check, forget, import, log, promote, restore, save)"
  issue:
    description: "The issue or pull request of the comment store. Default: the event's. (check, forget, import, log, promote, restore, save)"
  repository:
    description: "The repository that holds the state. Default: this one. (check, forget, import, log, promote, prune, restore, save)"
  local:
    description: "Use a Git repository on disk. The first write creates it. (check, forget, import, log, promote, prune, restore, save)"
  timeout:
    description: "How long to retry each read or write. Default: 10m. (check, forget, import, log, promote, prune, restore, save)"
  level:
    description: "merged, approved, unapproved or none. In a workflow it can only lower the run's own. (check, forget, import, promote, restore, save) Only this level and those above it. Default: all. (log, prune)"
  trusted-users:
    description: "People and bots who count as having write access. (check, forget, import, promote, restore, save)"
  path:
    description: "The memory's directory. Default: one outside the workspace. (check, restore, save)"
  base:
    description: "The output `base` of a restore that ran in another job. (check, save)"
  allowed-extensions:
    description: "Such as .md, .json. Default: all. (check, import, log, promote, restore, save)"
  file-glob:
    description: "The files to keep, as in .gitignore. Default: all. (check, import, log, promote, restore, save)"
  max-file-size:
    description: "The most that one file may hold. Default: 100KiB. (check, import, promote, restore, save)"
  max-file-count:
    description: "The most files that a level may see. Default: 1000. (check, import, promote, restore, save)"
  max-patch-size:
    description: "The most that one change may add. Default: 1MiB. (check, import, promote, restore, save)"
  schema:
    description: "GLOB=FILE or GLOB={JSON}: a JSON Schema. (check, import, promote, save)"
  format-json:
    description: "Store changed .json files indented. (check, import, promote, save)"
  screen:
    description: "A command that sees the change. If it fails, nothing is saved. (check, save)"
  file:
    description: "The file's path in the memory. (forget, log, promote)"
  match:
    description: "Only the lines or JSON members that contain this text. (forget)"
  reason:
    description: "Why it is wrong. Later runs are told. (forget)"
  from:
    description: "The gh-aw memory branch. Default: memory/ID. (import) The level that has the file. (promote)"
  digest:
    description: "The digest of the reviewed content, as log prints it. (promote)"
  description:
    description: "What the memory is for. The output `prompt` starts with it. (restore)"
  max-age:
    description: "Leave out files that were last written longer ago. (restore)"

outputs:
  id:
    description: "The memory's id. (check, forget, import, log, promote, restore, save)"
    value: ${{ steps.memory.outputs.id }}
  outcome:
    description: "saved, unchanged or replayed. Of check, passed in place of saved. (check, import, promote, save)"
    value: ${{ steps.memory.outputs.outcome }}
  level:
    description: "The run's trust level. (check, forget, import, promote, restore, save)"
    value: ${{ steps.memory.outputs.level }}
  path:
    description: "The directory of files. (check, import, promote, restore, save)"
    value: ${{ steps.memory.outputs.path }}
  base:
    description: "What was restored. Hand it to a save in another job. (check, import, promote, restore, save)"
    value: ${{ steps.memory.outputs.base }}
  commit:
    description: "The commit of the run's own level, on the branch store. (check, forget, import, promote, restore, save)"
    value: ${{ steps.memory.outputs.commit }}
  url:
    description: "A link to what was written. (check, forget, import, promote, save)"
    value: ${{ steps.memory.outputs.url }}
  changed:
    description: "A list of the files that were added or changed. (check, import, promote, save)"
    value: ${{ steps.memory.outputs.changed }}
  deleted:
    description: "A list of the files, or for prune the cache entries, that were deleted. (check, import, promote, prune, save)"
    value: ${{ steps.memory.outputs.deleted }}
  conflicts:
    description: "A list of the conflict copies that were made. (check, import, promote, save)"
    value: ${{ steps.memory.outputs.conflicts }}
  left-out:
    description: "A list of the files that were passed over, each with its reason. (check, import, log, promote, restore, save)"
    value: ${{ steps.memory.outputs.left-out }}
  warnings:
    description: "A list of warnings. (check, import, promote, save)"
    value: ${{ steps.memory.outputs.warnings }}
  cache-key:
    description: "The key of the new entry, on the cache store. (check, import, promote, save)"
    value: ${{ steps.memory.outputs.cache-key }}
  file:
    description: "The file that was forgotten. (forget)"
    value: ${{ steps.memory.outputs.file }}
  retracted:
    description: "A list of the copies that are retracted, at this level and below. (forget)"
    value: ${{ steps.memory.outputs.retracted }}
  higher-copies:
    description: "A list of the copies at higher levels, which stay in force there. (forget)"
    value: ${{ steps.memory.outputs.higher-copies }}
  entries:
    description: "A list of who wrote, promoted or forgot each file. (log)"
    value: ${{ steps.memory.outputs.entries }}
  kept:
    description: "The number of cache entries that were kept. (prune)"
    value: ${{ steps.memory.outputs.kept }}
  level-reason:
    description: "Why it has that level. (restore)"
    value: ${{ steps.memory.outputs.level-reason }}
  files:
    description: "A list of the restored files. (restore)"
    value: ${{ steps.memory.outputs.files }}
  sources:
    description: "A list of the levels that were read, with their commits. (restore)"
    value: ${{ steps.memory.outputs.sources }}
  prompt:
    description: "Text for the agent: where the files are, the limits, and what was retracted. (restore)"
    value: ${{ steps.memory.outputs.prompt }}
  error:
    description: "On failure, an object with `code`, `message` and `problems`. (every command)"
    value: ${{ steps.plan.outputs.error || steps.memory.outputs.error || steps.denied.outputs.error }}
  error-code:
    description: "On failure, its code. (every command)"
    value: ${{ steps.plan.outputs.error-code || steps.memory.outputs.error-code || steps.denied.outputs.error-code }}
  json-file:
    description: "A file with the whole answer, as `--json` prints it. (every command)"
    value: ${{ steps.memory.outputs.json-file }}

runs:
  using: composite
  steps:
    - name: Clear the cache store's directory
      if: inputs.store == 'cache' && inputs.command != 'prune'
      shell: bash
      run: rm -rf "${GITHUB_WORKSPACE:?}/.ledger-memory-cache"
    - id: plan
      if: inputs.store == 'cache' && inputs.command != 'prune'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/../entrypoint/run.sh" memory
      env:
        LEDGER_JOB_INDEX: ${{ strategy.job-index }}
        LEDGER_CACHE_PHASE: plan
        LEDGER_INPUT__ALL: ${{ toJSON(inputs) }}
        LEDGER_INPUT_COMMAND: ${{ inputs.command }}
        LEDGER_INPUT_TOKEN: ${{ inputs.token }}
        LEDGER_INPUT_ID: ${{ inputs.id }}
        LEDGER_INPUT_STORE: ${{ inputs.store }}
        LEDGER_INPUT_BRANCH_PREFIX: ${{ inputs.branch-prefix }}
        LEDGER_INPUT_ISSUE: ${{ inputs.issue }}
        LEDGER_INPUT_REPOSITORY: ${{ inputs.repository }}
        LEDGER_INPUT_LOCAL: ${{ inputs.local }}
        LEDGER_INPUT_TIMEOUT: ${{ inputs.timeout }}
        LEDGER_INPUT_LEVEL: ${{ inputs.level }}
        LEDGER_INPUT_TRUSTED_USERS: ${{ inputs.trusted-users }}
        LEDGER_INPUT_PATH: ${{ inputs.path }}
        LEDGER_INPUT_BASE: ${{ inputs.base }}
        LEDGER_INPUT_ALLOWED_EXTENSIONS: ${{ inputs.allowed-extensions }}
        LEDGER_INPUT_FILE_GLOB: ${{ inputs.file-glob }}
        LEDGER_INPUT_MAX_FILE_SIZE: ${{ inputs.max-file-size }}
        LEDGER_INPUT_MAX_FILE_COUNT: ${{ inputs.max-file-count }}
        LEDGER_INPUT_MAX_PATCH_SIZE: ${{ inputs.max-patch-size }}
        LEDGER_INPUT_SCHEMA: ${{ inputs.schema }}
        LEDGER_INPUT_FORMAT_JSON: ${{ inputs.format-json }}
        LEDGER_INPUT_SCREEN: ${{ inputs.screen }}
        LEDGER_INPUT_FILE: ${{ inputs.file }}
        LEDGER_INPUT_MATCH: ${{ inputs.match }}
        LEDGER_INPUT_REASON: ${{ inputs.reason }}
        LEDGER_INPUT_FROM: ${{ inputs.from }}
        LEDGER_INPUT_DIGEST: ${{ inputs.digest }}
        LEDGER_INPUT_DESCRIPTION: ${{ inputs.description }}
        LEDGER_INPUT_MAX_AGE: ${{ inputs.max-age }}
    - id: fetch-merged
      if: steps.plan.outputs.merged
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9  # v6.1.0
      with:
        path: ${{ steps.plan.outputs.directory }}/merged
        key: ${{ steps.plan.outputs.merged }}
        restore-keys: ${{ steps.plan.outputs.merged }}
    - id: fetch-approved
      if: steps.plan.outputs.approved
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9  # v6.1.0
      with:
        path: ${{ steps.plan.outputs.directory }}/approved
        key: ${{ steps.plan.outputs.approved }}
        restore-keys: ${{ steps.plan.outputs.approved }}
    - id: fetch-unapproved
      if: steps.plan.outputs.unapproved
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9  # v6.1.0
      with:
        path: ${{ steps.plan.outputs.directory }}/unapproved
        key: ${{ steps.plan.outputs.unapproved }}
        restore-keys: ${{ steps.plan.outputs.unapproved }}
    - id: fetch-none
      if: steps.plan.outputs.none
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9  # v6.1.0
      with:
        path: ${{ steps.plan.outputs.directory }}/none
        key: ${{ steps.plan.outputs.none }}
        restore-keys: ${{ steps.plan.outputs.none }}
    - id: memory
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/../entrypoint/run.sh" memory
      env:
        LEDGER_JOB_INDEX: ${{ strategy.job-index }}
        LEDGER_CACHE_PHASE: ${{ steps.plan.outputs.directory && 'run' || '' }}
        LEDGER_INPUT__ALL: ${{ toJSON(inputs) }}
        LEDGER_INPUT_COMMAND: ${{ inputs.command }}
        LEDGER_INPUT_TOKEN: ${{ inputs.token }}
        LEDGER_INPUT_ID: ${{ inputs.id }}
        LEDGER_INPUT_STORE: ${{ inputs.store }}
        LEDGER_INPUT_BRANCH_PREFIX: ${{ inputs.branch-prefix }}
        LEDGER_INPUT_ISSUE: ${{ inputs.issue }}
        LEDGER_INPUT_REPOSITORY: ${{ inputs.repository }}
        LEDGER_INPUT_LOCAL: ${{ inputs.local }}
        LEDGER_INPUT_TIMEOUT: ${{ inputs.timeout }}
        LEDGER_INPUT_LEVEL: ${{ inputs.level }}
        LEDGER_INPUT_TRUSTED_USERS: ${{ inputs.trusted-users }}
        LEDGER_INPUT_PATH: ${{ inputs.path }}
        LEDGER_INPUT_BASE: ${{ inputs.base }}
        LEDGER_INPUT_ALLOWED_EXTENSIONS: ${{ inputs.allowed-extensions }}
        LEDGER_INPUT_FILE_GLOB: ${{ inputs.file-glob }}
        LEDGER_INPUT_MAX_FILE_SIZE: ${{ inputs.max-file-size }}
        LEDGER_INPUT_MAX_FILE_COUNT: ${{ inputs.max-file-count }}
        LEDGER_INPUT_MAX_PATCH_SIZE: ${{ inputs.max-patch-size }}
        LEDGER_INPUT_SCHEMA: ${{ inputs.schema }}
        LEDGER_INPUT_FORMAT_JSON: ${{ inputs.format-json }}
        LEDGER_INPUT_SCREEN: ${{ inputs.screen }}
        LEDGER_INPUT_FILE: ${{ inputs.file }}
        LEDGER_INPUT_MATCH: ${{ inputs.match }}
        LEDGER_INPUT_REASON: ${{ inputs.reason }}
        LEDGER_INPUT_FROM: ${{ inputs.from }}
        LEDGER_INPUT_DIGEST: ${{ inputs.digest }}
        LEDGER_INPUT_DESCRIPTION: ${{ inputs.description }}
        LEDGER_INPUT_MAX_AGE: ${{ inputs.max-age }}
    - id: send
      if: steps.memory.outputs.cache-key
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9  # v6.1.0
      with:
        path: ${{ steps.plan.outputs.directory }}/${{ steps.memory.outputs.level }}
        key: ${{ steps.memory.outputs.cache-key }}
    - id: look
      if: steps.memory.outputs.cache-key
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9  # v6.1.0
      with:
        path: ${{ steps.plan.outputs.directory }}/${{ steps.memory.outputs.level }}
        key: ${{ steps.memory.outputs.cache-key }}
        lookup-only: true
    - id: denied
      if: steps.memory.outputs.cache-key && steps.look.outputs.cache-hit != 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/../entrypoint/run.sh" memory
      env:
        LEDGER_JOB_INDEX: ${{ strategy.job-index }}
        LEDGER_CACHE_PHASE: denied
        LEDGER_INPUT__ALL: ${{ toJSON(inputs) }}
        LEDGER_INPUT_COMMAND: ${{ inputs.command }}
        LEDGER_INPUT_TOKEN: ${{ inputs.token }}
        LEDGER_INPUT_ID: ${{ inputs.id }}
        LEDGER_INPUT_STORE: ${{ inputs.store }}
        LEDGER_INPUT_BRANCH_PREFIX: ${{ inputs.branch-prefix }}
        LEDGER_INPUT_ISSUE: ${{ inputs.issue }}
        LEDGER_INPUT_REPOSITORY: ${{ inputs.repository }}
        LEDGER_INPUT_LOCAL: ${{ inputs.local }}
        LEDGER_INPUT_TIMEOUT: ${{ inputs.timeout }}
        LEDGER_INPUT_LEVEL: ${{ inputs.level }}
        LEDGER_INPUT_TRUSTED_USERS: ${{ inputs.trusted-users }}
        LEDGER_INPUT_PATH: ${{ inputs.path }}
        LEDGER_INPUT_BASE: ${{ inputs.base }}
        LEDGER_INPUT_ALLOWED_EXTENSIONS: ${{ inputs.allowed-extensions }}
        LEDGER_INPUT_FILE_GLOB: ${{ inputs.file-glob }}
        LEDGER_INPUT_MAX_FILE_SIZE: ${{ inputs.max-file-size }}
        LEDGER_INPUT_MAX_FILE_COUNT: ${{ inputs.max-file-count }}
        LEDGER_INPUT_MAX_PATCH_SIZE: ${{ inputs.max-patch-size }}
        LEDGER_INPUT_SCHEMA: ${{ inputs.schema }}
        LEDGER_INPUT_FORMAT_JSON: ${{ inputs.format-json }}
        LEDGER_INPUT_SCREEN: ${{ inputs.screen }}
        LEDGER_INPUT_FILE: ${{ inputs.file }}
        LEDGER_INPUT_MATCH: ${{ inputs.match }}
        LEDGER_INPUT_REASON: ${{ inputs.reason }}
        LEDGER_INPUT_FROM: ${{ inputs.from }}
        LEDGER_INPUT_DIGEST: ${{ inputs.digest }}
        LEDGER_INPUT_DESCRIPTION: ${{ inputs.description }}
        LEDGER_INPUT_MAX_AGE: ${{ inputs.max-age }}
    - name: Leave the workspace as it was
      if: always() && inputs.store == 'cache' && inputs.command != 'prune'
      shell: bash
      run: rm -rf "${GITHUB_WORKSPACE:?}/.ledger-memory-cache"
