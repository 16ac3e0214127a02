# Read by each bash step through BASH_ENV, to mend what act does differently from GitHub's runner.
# shellcheck shell=bash

# GitHub gives each job a runner of its own, and no INPUT_* variables to a composite action's steps.
act_job=${RUNNER_TEMP%/*}
export RUNNER_NAME="${RUNNER_NAME:-act ${act_job##*/}}"
unset BASH_ENV "${!INPUT_@}"
