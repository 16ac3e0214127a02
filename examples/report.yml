# Publish the ledger's report on GitHub Pages. Under Settings > Pages, set the source to "GitHub Actions".
name: Ledger report

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions: {}

concurrency: ledger-report

jobs:
  build:
    # A Pages site is usually public even when its repository is not, and the report shows keys, logins
    # and notes. To publish a private repository's anyway, set the variable PUBLISH_LEDGER_REPORT to true.
    if: github.event.repository.visibility == 'public' || vars.PUBLISH_LEDGER_REPORT == 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # to see whether the owner of an unconfirmed attempt has stopped
    steps:
      - uses: idkmesh/ledger-action@v0
        with:
          command: report
          out: _site
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: _site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@368f82528645a54fb793d4d04e342629a3f51346 # v5.0.1
        id: pages
