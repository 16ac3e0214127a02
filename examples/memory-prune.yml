# Each save to the cache store adds an entry. This deletes those that newer ones have replaced, before
# they crowd out the repository's other caches.
name: Prune cached memory

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  prune:
    runs-on: ubuntu-latest
    permissions:
      actions: write
    steps:
      - uses: idkmesh/ledger-action/memory@v0
        id: memory
        with:
          command: prune
