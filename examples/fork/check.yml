# A fork's pull request gets a token that cannot write, so it leaves a draft for record.yml.
name: Check a pull request

on:
  pull_request:

permissions: {}

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - run: bash test.sh

      - name: Say how it went
        if: ${{ !cancelled() }}
        env:
          STATES: ${{ job.status == 'success' && 'dispatched' || 'dispatched, attempt_failed' }}
        run: |
          cat > "$RUNNER_TEMP/draft.yml" <<END
          key: pull/$GITHUB_RUN_ID/try-$GITHUB_RUN_ATTEMPT
          event_id: result
          state: $STATES
          END

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: draft-${{ github.run_attempt }}
          path: ${{ runner.temp }}/draft.yml
