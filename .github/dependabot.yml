version: 2
updates:
  # After an update, `./run entrypoint/export.sh` brings the action's pins into line. A test insists.
  - package-ecosystem: uv
    directory: /
    exclude-paths: [entrypoint/**]
    schedule: {interval: weekly}
    cooldown: {default-days: 7}
    groups:
      python: {patterns: ["*"]}

  # After an update, put the same commits in examples/ and tests/act/third_party.py. A test insists.
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: weekly}
    cooldown: {default-days: 7}
    groups:
      actions: {patterns: ["*"]}
    ignore:
      - dependency-name: idkmesh/ledger-action* # release.py sets this one
