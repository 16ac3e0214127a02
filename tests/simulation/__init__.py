"""The real dispatch and recovery code on a simulated clock, store and provider. A seed replays a failure.

    python -m tests.simulation --seeds 100000
    python -m tests.simulation --first 4711 --seeds 1 --trace

`world` and `provider` also serve the tests in tests/dispatch and tests/recovery.
"""
