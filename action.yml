# Written by `./run python -m scripts.generate`, from the commands.
name: Ledger Action
description: Keep a tamper-evident run ledger, and dispatch work once.
branding: {icon: book, color: gray-dark}

inputs:
  command:
    description: "One of append, validate, claim, confirm, once, status, log, list, evidence, recover, resolve, verify, retention, doctor, report, widen. Default: append."
  token:
    description: "The token for GitHub's API."
    default: ${{ github.token }}
  files:
    description: "Files, directories or globs, one a line. (append, validate)"
  records:
    description: "Records or drafts, written out as JSON or YAML. (append, validate)"
  key:
    description: "The dispatch key, which names the run. (append, claim, confirm, once, status, log, evidence, resolve) Only the run with this key. (recover)"
  run-id:
    description: "The run's id, in place of its key. (append, confirm, status, log, evidence, resolve)"
  state:
    description: "The run's new state. Several, with commas, make several records. (append) Only runs in one of these states. (list)"
  if-state:
    description: "Do nothing unless the run is in one of these states, or `new`. (append)"
  attempt:
    description: "The number of the attempt that this is about. (append) The attempt that claim gave. (confirm) The run's last attempt, if it has one. (resolve)"
  submission:
    description: "submitted, not_submitted, ambiguous or definite_failure. (append)"
  external-run-id:
    description: "The provider's id for the work. (append, confirm, resolve)"
  external-session-id:
    description: "The provider's id for the session. (append, confirm, resolve)"
  external-job-id:
    description: "The provider's id for the job. (append, confirm, resolve)"
  failure-code:
    description: "A short name for what went wrong, such as provider.timeout. (append)"
  failure-classification:
    description: "The kind of failure. Default: by the state. (append)"
  retryable:
    description: "Whether another attempt could succeed. Default: false. (append)"
  event-id:
    description: "Your own id for the event, which makes the call safe to repeat. (append)"
  event-type:
    description: "A short name for the event. Default: by the state. (append)"
  occurred-at:
    description: "When it happened, with a zone. Default: now. (append)"
  connector:
    description: "The id of the provider connection that was chosen. (append, claim, once) Only runs on this connector. (list, recover)"
  request:
    description: "A payload to bind the key to. The same key with another is refused. (append, claim, once)"
  routing:
    description: "A JSON or YAML file with the routing decision. (append, claim, once)"
  work-unit:
    description: "A JSON or YAML file that describes the work. (append, claim, once)"
  source-revision:
    description: "A new run's commit. Default: the event's head. (append, claim, once)"
  note:
    description: "Free text to keep in the record. (append, claim, once)"
  draft:
    description: "Any other fields of the record, as YAML or JSON. (append, claim, once)"
  attach:
    description: "JSON evidence to keep, as KIND=FILE. (append)"
  key-prefix:
    description: "Treat the documents as untrusted drafts, whose keys must start so. (append) Only runs whose key starts so. (list, recover)"
  allowed-states:
    description: "Treat the documents as untrusted drafts, in only these states. (append)"
  comment:
    description: "The issue or pull request to keep a status comment on. (append, claim, confirm, once, status, log, resolve) An issue on which to show the runs that need attention. (recover)"
  repository:
    description: "The repository that holds the state. Default: this one. (append, claim, confirm, once, status, log, list, evidence, recover, resolve, verify, retention, doctor, report, widen)"
  local:
    description: "Use a Git repository on disk. The first write creates it. (append, claim, confirm, once, status, log, list, evidence, recover, resolve, verify, retention, doctor, report, widen)"
  timeout:
    description: "How long to retry each read or write. Default: 10m. (append, claim, confirm, once, status, log, list, evidence, recover, resolve, verify, retention, doctor, report, widen)"
  branch:
    description: "The ledger's branch. Default: idkmesh-ledger. (append, claim, confirm, once, status, log, list, evidence, recover, resolve, verify, retention, doctor, report, widen)"
  recreate:
    description: "Start afresh although the branch was deleted. (append, claim, once, widen)"
  lookup:
    description: "A command that asks the provider about an attempt. (claim, once, recover)"
  final:
    description: "The run is complete once the effect has happened. (claim, once)"
  retry:
    description: "Try again even if the provider accepted the failed attempt. (claim, once)"
  max-attempts:
    description: "How many attempts a run may spend. Default: 3. (claim, once, recover)"
  grace:
    description: "When an unconfirmed attempt counts as unknown. Default: 6h. (claim, once, recover)"
  settle:
    description: "How long a provider may take to show work. Default: 60s. (claim, once, recover, resolve)"
  outcome:
    description: "The step's outcome: success, failure, cancelled or skipped. (confirm)"
  run:
    description: "The shell command that must happen once. (once)"
  wait:
    description: "How long to wait for another caller. Default: 5m. (once)"
  open:
    description: "Only runs that are not finished. (list)"
  plan:
    description: "Only runs with one of these plans. (list)"
  actor:
    description: "Only runs that this login has a record in. (list)"
  older-than:
    description: "Only runs whose last record is at least this old. (list)"
  newer-than:
    description: "Only runs whose last record is at most this old. (list)"
  candidate:
    description: "Only runs that had this candidate. (list)"
  digest:
    description: "The digest of the document. (evidence)"
  kind:
    description: "The kind of evidence. With a key, the run's latest of this kind. (evidence)"
  dry-run:
    description: "Say what needs attention; run no lookup and write nothing. (recover)"
  owner-gone:
    description: "Vouch that the attempt's owner has stopped. (recover, resolve)"
  checkpoint:
    description: "A file that lets the next scan read only what changed. (recover) A file that keeps the last head that passed, as since. (verify)"
  stalled-after:
    description: "When an idle run is stalled. Default: 24h. (recover)"
  as:
    description: "The verdict: submitted, not-submitted, retry or cancel. (resolve)"
  reason:
    description: "Why. It is recorded with your name. (resolve)"
  since:
    description: "An earlier head, which must still be an ancestor. (verify, report)"
  allow-missing:
    description: "Pass if the ledger was never written. (verify)"
  require:
    description: "The evidence that runs must carry, or none. Default: all. (retention)"
  warn-size:
    description: "The size in MiB that warns. Default: 100. (retention)"
  max-size:
    description: "The size in MiB that fails. Default: 500. (retention)"
  artifact-age:
    description: "When an artifact may expire. Default: 30d. (retention)"
  out:
    description: "The directory to build the report in. (report)"
  yes:
    description: "Confirm a change that cannot be undone. (widen)"

outputs:
  outcome:
    description: "Of append: appended, replayed, duplicate or skipped. Of claim and once: claimed, done, in_progress, unknown or failed. (append, claim, once)"
    value: ${{ steps.ledger.outputs.outcome }}
  commit:
    description: "The ledger's commit at which the answer holds. (append, claim, confirm, once, status, list, recover, resolve, report, widen)"
    value: ${{ steps.ledger.outputs.commit }}
  records:
    description: "A list with each record's result, verdict or content. Of an audit, their number. (append, validate, log, verify, retention)"
    value: ${{ steps.ledger.outputs.records }}
  run-id:
    description: "The run's id. For a duplicate, that of the run which holds the key. (append, claim, confirm, once, status, resolve)"
    value: ${{ steps.ledger.outputs.run-id }}
  sequence:
    description: "The number of the last record. (append, confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.sequence }}
  digest:
    description: "The digest of the last record, or of the document. (append, evidence)"
    value: ${{ steps.ledger.outputs.digest }}
  state:
    description: "The run's state. (append, confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.state }}
  url:
    description: "A permalink to the last record, the document or the verified commit. (append, claim, confirm, once, status, evidence, resolve, verify)"
    value: ${{ steps.ledger.outputs.url }}
  comment-url:
    description: "The status comment. (append, claim, confirm, once, status, resolve)"
    value: ${{ steps.ledger.outputs.comment-url }}
  comment-error:
    description: "Why a status comment was not written. The ledger write stands. (append, claim, confirm, once, status, recover, resolve)"
    value: ${{ steps.ledger.outputs.comment-error }}
  valid:
    description: "Set if every document is a valid record. (validate)"
    value: ${{ steps.ledger.outputs.valid }}
  claimed:
    description: "Set if this caller, and no other, may act or has acted. (claim, once)"
    value: ${{ steps.ledger.outputs.claimed }}
  done:
    description: "Set if the effect has happened. (claim, once)"
    value: ${{ steps.ledger.outputs.done }}
  attempt:
    description: "The number of the last attempt. (claim, confirm, once, status, resolve)"
    value: ${{ steps.ledger.outputs.attempt }}
  dispatch-key:
    description: "The idempotency key of the last attempt, for the provider. (claim, confirm, once, status, resolve)"
    value: ${{ steps.ledger.outputs.dispatch-key }}
  external-run-id:
    description: "The provider's id for the work. (claim, confirm, once, status, resolve)"
    value: ${{ steps.ledger.outputs.external-run-id }}
  external-session-id:
    description: "The provider's id for the session. (claim, confirm, once, status, resolve)"
    value: ${{ steps.ledger.outputs.external-session-id }}
  external-job-id:
    description: "The provider's id for the job. (claim, confirm, once, status, resolve)"
    value: ${{ steps.ledger.outputs.external-job-id }}
  status:
    description: "The run's whole status, as an object. (claim, once, log)"
    value: ${{ steps.ledger.outputs.status }}
  key:
    description: "The run's key. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.key }}
  terminal:
    description: "Set if the run is decided or cancelled. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.terminal }}
  open:
    description: "Set if more is expected to happen to the run. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.open }}
  plan:
    description: "An object with `action`, `blind_resubmission_forbidden` and `authority_required`. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.plan }}
  attention:
    description: "unknown, retry, failed, stalled or inconsistent, if the run needs any. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.attention }}
  next-step:
    description: "The next safe step, in words. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.next-step }}
  remedies:
    description: "A list of shell lines that settle or restart the run. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.remedies }}
  problem:
    description: "The rule that an inconsistent run breaks. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.problem }}
  attempts:
    description: "A list of every attempt. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.attempts }}
  failures:
    description: "A list of every failure. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.failures }}
  evidence:
    description: "A list of references, each with `kind`, `digest`, `url` and `stale`. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.evidence }}
  head-digest:
    description: "The digest of the run's last record. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.head-digest }}
  created-at:
    description: "The time of the first record. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.created-at }}
  updated-at:
    description: "The time of the last record. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.updated-at }}
  repository:
    description: "The repository that opened the run. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.repository }}
  actor:
    description: "The login that opened the run. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.actor }}
  source-revision:
    description: "The commit that the run is about. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.source-revision }}
  routing:
    description: "The latest routing decision, with its reasons. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.routing }}
  connector:
    description: "The connector of the last attempt, or the one that routing chose. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.connector }}
  human-decision:
    description: "not_recorded, pending or recorded. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.human-decision }}
  submission:
    description: "Of the last attempt: not_submitted, submitted, ambiguous or definite_failure. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.submission }}
  owner-url:
    description: "The workflow run that claimed the last attempt. (confirm, status, resolve)"
    value: ${{ steps.ledger.outputs.owner-url }}
  runs:
    description: "A list of statuses, newest first. Of an audit, their number. (list, recover, verify, retention)"
    value: ${{ steps.ledger.outputs.runs }}
  count:
    description: "The number of runs. (list, recover, report)"
    value: ${{ steps.ledger.outputs.count }}
  matrix:
    description: "The runs, for `strategy.matrix`. Empty if there are none. (list, recover)"
    value: ${{ steps.ledger.outputs.matrix }}
  matrix-cut:
    description: "Set if the matrix had no room for every run. (list, recover)"
    value: ${{ steps.ledger.outputs.matrix-cut }}
  kind:
    description: "The kind of evidence. (evidence)"
    value: ${{ steps.ledger.outputs.kind }}
  document:
    description: "The evidence itself. (evidence)"
    value: ${{ steps.ledger.outputs.document }}
  adopted:
    description: "The ids of the runs that the lookup found. (recover)"
    value: ${{ steps.ledger.outputs.adopted }}
  closed:
    description: "The ids of the runs whose attempt never reached the provider. (recover)"
    value: ${{ steps.ledger.outputs.closed }}
  needs-person:
    description: "The number of runs that need a person. (recover)"
    value: ${{ steps.ledger.outputs.needs-person }}
  advice:
    description: "Set if the ledger should be widened. (recover)"
    value: ${{ steps.ledger.outputs.advice }}
  commented:
    description: "The ids of the runs whose status comment was repaired. (recover)"
    value: ${{ steps.ledger.outputs.commented }}
  ok:
    description: "Set if no problem was found in what was checked. (verify, retention, doctor)"
    value: ${{ steps.ledger.outputs.ok }}
  head:
    description: "The commit that was audited. (verify, retention)"
    value: ${{ steps.ledger.outputs.head }}
  since:
    description: "The earlier head that had to be an ancestor. (verify)"
    value: ${{ steps.ledger.outputs.since }}
  commits:
    description: "The number of commits that were checked. (verify)"
    value: ${{ steps.ledger.outputs.commits }}
  checked:
    description: "A list of what was checked. (verify)"
    value: ${{ steps.ledger.outputs.checked }}
  not-checked:
    description: "A list of what was not, with the reason. (verify, retention)"
    value: ${{ steps.ledger.outputs.not-checked }}
  problems:
    description: "A list of failures, each with `code`, `path`, `message` and `commit`. (verify, retention)"
    value: ${{ steps.ledger.outputs.problems }}
  notes:
    description: "A list of findings that are not failures. (verify, retention)"
    value: ${{ steps.ledger.outputs.notes }}
  size-bytes:
    description: "The size of the ledger's and the evidence's files. (retention)"
    value: ${{ steps.ledger.outputs.size-bytes }}
  evidence-bytes:
    description: "The evidence's share of that. (retention)"
    value: ${{ steps.ledger.outputs.evidence-bytes }}
  width:
    description: "The entries of the widest directory in IDKMesh's layout. (retention)"
    value: ${{ steps.ledger.outputs.width }}
  wide:
    description: "Set if the ledger has been widened. (retention)"
    value: ${{ steps.ledger.outputs.wide }}
  artifacts:
    description: "A list of Actions artifacts, each with whether it may expire. (retention)"
    value: ${{ steps.ledger.outputs.artifacts }}
  may-expire:
    description: "The ids of those that may. (retention)"
    value: ${{ steps.ledger.outputs.may-expire }}
  verdict:
    description: "The worst of the checks: pass, unknown, warn or fail. (doctor)"
    value: ${{ steps.ledger.outputs.verdict }}
  checks:
    description: "A list of every check, with its verdict. (doctor)"
    value: ${{ steps.ledger.outputs.checks }}
  ruleset:
    description: "The ruleset to import, if one is needed. (doctor)"
    value: ${{ steps.ledger.outputs.ruleset }}
  path:
    description: "The report's first page. (report)"
    value: ${{ steps.ledger.outputs.path }}
  verified:
    description: "Set if the report's commit verified. (report)"
    value: ${{ steps.ledger.outputs.verified }}
  needs-attention:
    description: "The number of runs that need attention. (report)"
    value: ${{ steps.ledger.outputs.needs-attention }}
  widened:
    description: "Set if this call widened the ledger. (widen)"
    value: ${{ steps.ledger.outputs.widened }}
  error:
    description: "On failure, an object with `code`, `message` and `problems`. (every command)"
    value: ${{ steps.ledger.outputs.error }}
  error-code:
    description: "On failure, its code. (every command)"
    value: ${{ steps.ledger.outputs.error-code }}
  json-file:
    description: "A file with the whole answer, as `--json` prints it. (every command)"
    value: ${{ steps.ledger.outputs.json-file }}

runs:
  using: composite
  steps:
    - id: ledger
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint/run.sh" ledger
      env:
        LEDGER_JOB_INDEX: ${{ strategy.job-index }}
        LEDGER_INPUT__ALL: ${{ toJSON(inputs) }}
        LEDGER_INPUT_COMMAND: ${{ inputs.command }}
        LEDGER_INPUT_TOKEN: ${{ inputs.token }}
        LEDGER_INPUT_FILES: ${{ inputs.files }}
        LEDGER_INPUT_RECORDS: ${{ inputs.records }}
        LEDGER_INPUT_KEY: ${{ inputs.key }}
        LEDGER_INPUT_RUN_ID: ${{ inputs.run-id }}
        LEDGER_INPUT_STATE: ${{ inputs.state }}
        LEDGER_INPUT_IF_STATE: ${{ inputs.if-state }}
        LEDGER_INPUT_ATTEMPT: ${{ inputs.attempt }}
        LEDGER_INPUT_SUBMISSION: ${{ inputs.submission }}
        LEDGER_INPUT_EXTERNAL_RUN_ID: ${{ inputs.external-run-id }}
        LEDGER_INPUT_EXTERNAL_SESSION_ID: ${{ inputs.external-session-id }}
        LEDGER_INPUT_EXTERNAL_JOB_ID: ${{ inputs.external-job-id }}
        LEDGER_INPUT_FAILURE_CODE: ${{ inputs.failure-code }}
        LEDGER_INPUT_FAILURE_CLASSIFICATION: ${{ inputs.failure-classification }}
        LEDGER_INPUT_RETRYABLE: ${{ inputs.retryable }}
        LEDGER_INPUT_EVENT_ID: ${{ inputs.event-id }}
        LEDGER_INPUT_EVENT_TYPE: ${{ inputs.event-type }}
        LEDGER_INPUT_OCCURRED_AT: ${{ inputs.occurred-at }}
        LEDGER_INPUT_CONNECTOR: ${{ inputs.connector }}
        LEDGER_INPUT_REQUEST: ${{ inputs.request }}
        LEDGER_INPUT_ROUTING: ${{ inputs.routing }}
        LEDGER_INPUT_WORK_UNIT: ${{ inputs.work-unit }}
        LEDGER_INPUT_SOURCE_REVISION: ${{ inputs.source-revision }}
        LEDGER_INPUT_NOTE: ${{ inputs.note }}
        LEDGER_INPUT_DRAFT: ${{ inputs.draft }}
        LEDGER_INPUT_ATTACH: ${{ inputs.attach }}
        LEDGER_INPUT_KEY_PREFIX: ${{ inputs.key-prefix }}
        LEDGER_INPUT_ALLOWED_STATES: ${{ inputs.allowed-states }}
        LEDGER_INPUT_COMMENT: ${{ inputs.comment }}
        LEDGER_INPUT_REPOSITORY: ${{ inputs.repository }}
        LEDGER_INPUT_LOCAL: ${{ inputs.local }}
        LEDGER_INPUT_TIMEOUT: ${{ inputs.timeout }}
        LEDGER_INPUT_BRANCH: ${{ inputs.branch }}
        LEDGER_INPUT_RECREATE: ${{ inputs.recreate }}
        LEDGER_INPUT_LOOKUP: ${{ inputs.lookup }}
        LEDGER_INPUT_FINAL: ${{ inputs.final }}
        LEDGER_INPUT_RETRY: ${{ inputs.retry }}
        LEDGER_INPUT_MAX_ATTEMPTS: ${{ inputs.max-attempts }}
        LEDGER_INPUT_GRACE: ${{ inputs.grace }}
        LEDGER_INPUT_SETTLE: ${{ inputs.settle }}
        LEDGER_INPUT_OUTCOME: ${{ inputs.outcome }}
        LEDGER_INPUT_RUN: ${{ inputs.run }}
        LEDGER_INPUT_WAIT: ${{ inputs.wait }}
        LEDGER_INPUT_OPEN: ${{ inputs.open }}
        LEDGER_INPUT_PLAN: ${{ inputs.plan }}
        LEDGER_INPUT_ACTOR: ${{ inputs.actor }}
        LEDGER_INPUT_OLDER_THAN: ${{ inputs.older-than }}
        LEDGER_INPUT_NEWER_THAN: ${{ inputs.newer-than }}
        LEDGER_INPUT_CANDIDATE: ${{ inputs.candidate }}
        LEDGER_INPUT_DIGEST: ${{ inputs.digest }}
        LEDGER_INPUT_KIND: ${{ inputs.kind }}
        LEDGER_INPUT_DRY_RUN: ${{ inputs.dry-run }}
        LEDGER_INPUT_OWNER_GONE: ${{ inputs.owner-gone }}
        LEDGER_INPUT_CHECKPOINT: ${{ inputs.checkpoint }}
        LEDGER_INPUT_STALLED_AFTER: ${{ inputs.stalled-after }}
        LEDGER_INPUT_AS: ${{ inputs.as }}
        LEDGER_INPUT_REASON: ${{ inputs.reason }}
        LEDGER_INPUT_SINCE: ${{ inputs.since }}
        LEDGER_INPUT_ALLOW_MISSING: ${{ inputs.allow-missing }}
        LEDGER_INPUT_REQUIRE: ${{ inputs.require }}
        LEDGER_INPUT_WARN_SIZE: ${{ inputs.warn-size }}
        LEDGER_INPUT_MAX_SIZE: ${{ inputs.max-size }}
        LEDGER_INPUT_ARTIFACT_AGE: ${{ inputs.artifact-age }}
        LEDGER_INPUT_OUT: ${{ inputs.out }}
        LEDGER_INPUT_YES: ${{ inputs.yes }}
