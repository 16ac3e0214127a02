# The life of a run, part 4 of 4: a maintainer comments /accept or /reject on the issue.
# The record says who decided what. It is evidence, never permission: merging is still up to them.
name: Decide on a candidate

on: # zizmor: ignore[dangerous-triggers] the commenter's permission is checked before anything else
  issue_comment:
    types: [created]

permissions: {}

jobs:
  decide:
    if: github.event.comment.body == '/accept' || github.event.comment.body == '/reject'
    runs-on: ubuntu-latest
    permissions:
      contents: write # the ledger's branch, and the evidence branch
    steps:
      # Anyone can comment, and `author_association` says nothing about what they may do.
      - name: Check that the commenter may write to the repository
        env:
          TOKEN: ${{ github.token }}
          LOGIN: ${{ github.event.comment.user.login }}
        run: |
          url="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/collaborators/$LOGIN/permission"
          permission=$(curl -fsS --globoff "$url" --oauth2-bearer "$TOKEN" | jq -r .permission)
          if [[ $permission != admin && $permission != write ]]; then
            echo "::error::$LOGIN may not decide: that takes write access."
            exit 1
          fi
          jq '.comment | {decision: (.body[1:] | ascii_downcase), by: .user.login, comment: .html_url}' \
            "$GITHUB_EVENT_PATH" > decision.json

      # The ledger refuses a decision that comes before the tests, or after another decision.
      - uses: idkmesh/ledger-action@v0
        with:
          key: agent/issue-${{ github.event.issue.number }}
          state: decided
          attach: human_decision_record=decision.json
