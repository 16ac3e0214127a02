"""The memory commands."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import click

from ledger_action.commands import options
from ledger_action.commands.declaration import Command, TerminalOption
from ledger_action.memory import carriage
from ledger_action.memory.api import Memory
from ledger_action.memory.results import Forgotten, MemoryLog, Pruned, Restored, Saved

T = TypeVar("T")

# With the cache store, memory/action.yml runs a command to `plan`, for real, and to find it `denied`.
PHASE_VARIABLE = "LEDGER_CACHE_PHASE"

_VIEW = "memory:describe"
_OPENING = (
    *("id", "store", "level", "trusted_users", "branch_prefix", "issue", "cache_dir"),
    *("repo", "local", "timeout"),
)

place = options.together(
    click.option("--id", required=True, help="The memory's name: letters, digits, _ and -."),
    click.option("--store", help="Where it is kept: branch, comment or cache. Default: branch."),
    click.option("--branch-prefix", help="The start of its branches' names. Default: memory."),
    click.option(
        "--issue",
        type=options.COUNT,
        help="The issue or pull request of the comment store. Default: the event's.",
    ),
    click.option(
        "--cache-dir",
        cls=TerminalOption,
        type=options.PATH,
        metavar="DIR",
        help="The directory of the cache store.",
    ),
    options.repository,
)
trust = options.together(
    click.option(
        "--level", help="merged, approved, unapproved or none. In a workflow it can only lower the run's own."
    ),
    click.option(
        "--trusted-users",
        multiple=True,
        metavar="LOGINS",
        help="People and bots who count as having write access.",
    ),
)
levels_shown = click.option("--level", help="Only this level and those above it. Default: all.")
path = click.option(
    "--path",
    type=options.PATH,
    metavar="DIR",
    help="The memory's directory. Default: one outside the workspace.",
)
gate = options.together(
    click.option(
        "--allowed-extensions", multiple=True, metavar="LIST", help="Such as .md, .json. Default: all."
    ),
    click.option("--file-glob", multiple=True, help="The files to keep, as in .gitignore. Default: all."),
)
rules = options.together(
    gate,
    click.option("--max-file-size", metavar="SIZE", help="The most that one file may hold. Default: 100KiB."),
    click.option("--max-file-count", metavar="N", help="The most files that a level may see. Default: 1000."),
    click.option("--max-patch-size", metavar="SIZE", help="The most that one change may add. Default: 1MiB."),
)
checks = options.together(
    rules,
    click.option(
        "--schema", multiple=True, metavar="GLOB=FILE", help="GLOB=FILE or GLOB={JSON}: a JSON Schema."
    ),
    click.option("--format-json", is_flag=True, help="Store changed .json files indented."),
)
saving = options.together(
    place,
    trust,
    path,
    click.option("--base", help="The output `base` of a restore that ran in another job."),
    checks,
    click.option(
        "--screen", metavar="COMMAND", help="A command that sees the change. If it fails, nothing is saved."
    ),
)


@click.group()
def memory() -> None:
    """Keep files for an agent from one run to the next."""


@memory.command(cls=Command, view=_VIEW)
@place
@trust
@path
@click.option("--description", help="What the memory is for. The output `prompt` starts with it.")
@click.option("--max-age", type=options.DURATION, help="Leave out files that were last written longer ago.")
@rules
def restore(**named: Any) -> Restored:
    """Put the memory's files into a directory."""
    return _call(named, Memory.restore)


@memory.command(cls=Command, view=_VIEW)
@saving
def check(**named: Any) -> Saved:
    """Check that the directory could be saved, and write nothing."""
    return _call(named, Memory.check)


@memory.command(cls=Command, view=_VIEW)
@saving
def save(**named: Any) -> Saved:
    """Merge the directory's changes into the memory."""
    return _call(named, Memory.save)


@memory.command(cls=Command, view=_VIEW)
@click.argument("file")
@click.option("--match", metavar="TEXT", help="Only the lines or JSON members that contain this text.")
@click.option("--reason", required=True, help="Why it is wrong. Later runs are told.")
@place
@trust
def forget(**named: Any) -> Forgotten:
    """Retract a file, or some of its lines, at this level and below."""
    return _call(named, Memory.forget)


@memory.command(cls=Command, view=_VIEW)
@click.argument("file")
@click.option("--from", "from_", required=True, metavar="LEVEL", help="The level that has the file.")
@click.option("--digest", required=True, help="The digest of the reviewed content, as log prints it.")
@place
@trust
@checks
def promote(**named: Any) -> Saved:
    """Lift a reviewed file from a lower level to this one."""
    return _call(named, Memory.promote)


@memory.command(cls=Command, view=_VIEW)
@click.argument("file", required=False)
@place
@levels_shown
@gate
def log(**named: Any) -> MemoryLog:
    """Show who wrote, promoted or forgot each file."""

    def without_the_gate(opened: Memory, file: str | None = None, **gate: Any) -> MemoryLog:
        return opened.log(file)  # the gate is part of a cache's key, and matters here for nothing else

    return _call(named, without_the_gate)


@memory.command("import", cls=Command, view=_VIEW)
@click.option("--from", "from_", metavar="BRANCH", help="The gh-aw memory branch. Default: memory/ID.")
@place
@trust
@checks
def import_(**named: Any) -> Saved:
    """Take in a gh-aw memory branch, at the level none unless one is named."""
    return _call(named, Memory.import_)


@memory.command(cls=Command, view=_VIEW)
@click.option("--id", help="Only this memory. Default: all.")
@click.option("--store", type=click.Choice(["cache"], case_sensitive=False), help="Only cache is pruned.")
@levels_shown
@options.repository
def prune(**named: Any) -> Pruned:
    """Delete the cache entries that newer ones have replaced."""
    return _call(named, Memory.prune)


def _call(named: dict[str, Any], method: Callable[..., T]) -> T:
    invocation, given = options.invocation(), options.given(named)
    opening = {name: given.pop(name) for name in _OPENING if name in given}
    phase = os.environ.pop(PHASE_VARIABLE, None) if invocation.in_action else None
    if phase == "denied":
        raise carriage.not_saved()
    if phase:
        opening["cache_dir"] = Path(os.environ.get("GITHUB_WORKSPACE", "."), carriage.DIRECTORY)
    opened = Memory(token=invocation.token, **opening)
    if phase == "plan":  # its outputs go to the action's own steps, and no further
        return cast(T, opened.cache_plan(str(click.get_current_context().command.name), given))
    return method(opened, **given)
