rules:
  unpinned-uses:
    config:
      policies:
        # A file cannot name the commit that contains it, so our own workflows use the release's tag.
        "idkmesh/ledger-action/*": ref-pin
        "*": hash-pin
  self-repository:
    # `uses: $/...` works neither on GitHub Enterprise Server nor in actionlint.
    disable: true
