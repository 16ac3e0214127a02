# A release is announced once, although its event repeats or somebody re-runs the job.
# The effect is another action, so it stands between `claim` and `confirm`.
name: Announce a release

on:
  release:
    types: [published]

permissions: {}

jobs:
  announce:
    runs-on: ubuntu-latest
    permissions:
      actions: read # to tell a job that died from one that is still at work
      contents: write # the ledger's branch
    env:
      KEY: announce/${{ github.event.release.tag_name }}
    steps:
      - id: claim
        uses: idkmesh/ledger-action@v0
        with:
          command: claim
          key: ${{ env.KEY }}
          final: true # nothing follows the message

      - id: post
        if: steps.claim.outputs.claimed
        uses: slackapi/slack-github-action@91efab103c0de0a537f72a35f6b8cda0ee76bf0a # v2.1.1
        with:
          webhook: ${{ secrets.SLACK_WEBHOOK }}
          webhook-type: incoming-webhook
          payload: |
            {"text": ${{ toJSON(format('New release: {0}', github.event.release.html_url)) }}}
          # The ledger trusts this step's outcome, so the step must not retry by itself or hide a failure.
          retries: "0"
          errors: true

      # A step that failed may still have posted. Then re-runs refuse, until somebody looks and resolves it.
      - if: always() && steps.claim.outputs.claimed
        uses: idkmesh/ledger-action@v0
        with:
          command: confirm
          key: ${{ env.KEY }}
          attempt: ${{ steps.claim.outputs.attempt }}
          outcome: ${{ steps.post.outcome }}
