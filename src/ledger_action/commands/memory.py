"""The memory commands."""

import click


@click.group()
def memory() -> None:
    """Keep files for an agent from one run to the next."""
