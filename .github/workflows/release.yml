# To release: run `python3 .github/scripts/release.py prepare 1.2.3`, merge that change, then start this
# workflow. The first step cannot happen here, because GITHUB_TOKEN may not edit workflow files.
name: Release

on: workflow_dispatch

permissions: {}

concurrency: release

jobs:
  ci:
    uses: ./.github/workflows/ci.yml
    permissions:
      contents: read

  smoke:
    uses: ./.github/workflows/smoke.yml
    permissions:
      actions: read
      contents: write # its scratch branches

  publish:
    needs: [ci, smoke]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # the tags and the release
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Tag this version and move the major tag
        run: |
          gh auth setup-git
          tag=$(python3 .github/scripts/release.py publish)
          gh release view "$tag" >/dev/null 2>&1 || gh release create "$tag" --verify-tag --generate-notes
