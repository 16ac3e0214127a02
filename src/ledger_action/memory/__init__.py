"""Memory: a directory of files that is restored before a job's work and saved after it.

The rules are pure and written once: `view` says what a level sees, `edits` what a write makes of it,
and `rules` what may pass. The three `stores` only carry a level's files from one run to the next.
"""
