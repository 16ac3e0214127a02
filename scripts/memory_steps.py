"""The memory action's steps. The cache store needs several, since a `run` step cannot reach the cache."""

from ledger_action.commands.memory import PHASE_VARIABLE
from ledger_action.memory.carriage import DIRECTORY
from ledger_action.memory.levels import LEVELS

CACHE = "55cc8345863c7cc4c66a329aec7e433d2d1c52a9  # v6.1.0"

# The steps that run our program, in the order in which one of them can fail.
OUR_STEPS = ("plan", "memory", "denied")

_USES_CACHE = "inputs.store == 'cache' && inputs.command != 'prune'"
_HAS_KEY = "steps.memory.outputs.cache-key"


def steps(our_step):
    """`our_step(id, condition, variables)` gives the lines of a step that runs the command."""
    lines = _clearing("Clear the cache store's directory", _USES_CACHE)
    lines += our_step("plan", _USES_CACHE, {PHASE_VARIABLE: "plan"})
    for level in LEVELS:
        prefix = f"${{{{ steps.plan.outputs.{level} }}}}"
        given = {"path": _path(level), "key": prefix, "restore-keys": prefix}
        lines += _cache_step(f"fetch-{level}", "restore", f"steps.plan.outputs.{level}", given)
    lines += our_step("memory", None, {PHASE_VARIABLE: "${{ steps.plan.outputs.directory && 'run' || '' }}"})
    entry = {"path": _path("${{ steps.memory.outputs.level }}"), "key": f"${{{{ {_HAS_KEY} }}}}"}
    lines += _cache_step("send", "save", _HAS_KEY, entry)
    lines += _cache_step("look", "restore", _HAS_KEY, entry | {"lookup-only": "true"})
    lines += our_step(
        "denied", f"{_HAS_KEY} && steps.look.outputs.cache-hit != 'true'", {PHASE_VARIABLE: "denied"}
    )
    return lines + _clearing("Leave the workspace as it was", f"always() && {_USES_CACHE}")


def _path(level):
    return f"${{{{ steps.plan.outputs.directory }}}}/{level}"


def _cache_step(id, half, condition, given):
    lines = [
        f"    - id: {id}",
        f"      if: {condition}",
        f"      uses: actions/cache/{half}@{CACHE}",
        "      with:",
    ]
    return lines + [f"        {name}: {value}" for name, value in given.items()]


def _clearing(name, condition):
    run = f'rm -rf "${{GITHUB_WORKSPACE:?}}/{DIRECTORY}"'
    return [f"    - name: {name}", f"      if: {condition}", "      shell: bash", f"      run: {run}"]
