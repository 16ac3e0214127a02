# The tests talk to a stand-in. This runs the action against GitHub itself, to catch any drift between them.
name: Live smoke test

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:
  workflow_call:

permissions: {}

jobs:
  smoke:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    permissions:
      actions: read
      contents: write # the scratch branch
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    defaults:
      run:
        shell: bash
    env:
      # A new name each time, because the action refuses to start a deleted ledger afresh.
      BRANCH: smoke-${{ github.run_id }}-${{ github.run_attempt }}-${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Append records to a new branch
        id: append
        uses: ./
        with:
          branch: ${{ env.BRANCH }}
          files: examples/records

      - name: Run a command once
        uses: ./
        with:
          branch: ${{ env.BRANCH }}
          command: once
          key: smoke/effect
          run: echo happened >> effects.txt

      - name: Ask for it again
        uses: ./
        with:
          branch: ${{ env.BRANCH }}
          command: once
          key: smoke/effect
          run: echo happened again >> effects.txt

      - name: It happened once
        run: test "$(cat effects.txt)" = happened

      - name: Audit the branch
        uses: ./
        with:
          branch: ${{ env.BRANCH }}
          command: verify

      - name: GitHub shows every commit as verified
        env:
          GH_TOKEN: ${{ github.token }}
          COMMIT: ${{ steps.append.outputs.commit }}
        run: |
          gh api --paginate "repos/$GITHUB_REPOSITORY/commits?sha=$BRANCH" \
            --jq '.[] | "\(.sha) \(.commit.verification.verified)"' | tee commits.txt
          grep -q "^$COMMIT true" commits.txt
          if grep -v ' true' commits.txt; then exit 1; fi

      - name: Remove the branch
        if: always() && steps.append.outcome != 'skipped'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method DELETE "repos/$GITHUB_REPOSITORY/git/refs/heads/$BRANCH"
