"""Run a caller's effect or lookup, a shell command or a function, and read what it says."""

import inspect
import logging
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Literal
from uuid import UUID

from ledger_action import shell
from ledger_action.errors import Refused, quoted
from ledger_action.records.drafts import EMPTY_IDS, EXTERNAL_IDS
from ledger_action.records.rules import content_problems
from ledger_action.records.spelling import BOOLEANS, field_name
from ledger_action.runs.settlement import Ambiguous, NotSubmitted, Report, Submitted

log = logging.getLogger("ledger_action")

_Id = str | int | UUID
_MAX_OUTPUT_CHARACTERS = 2**20
_OUTPUT_NAMES = (*EXTERNAL_IDS, "submission", "retryable", "found")
_PLAIN_NAME = re.compile(r"[a-z_-]{1,24}=")


@dataclass(frozen=True)
class Dispatch:
    """What an effect or a lookup is told. Give the provider `dispatch_key` as its idempotency key."""

    dispatch_key: str
    run_id: str
    attempt: int


Effect = str | Callable[[Dispatch], object]
Lookup = str | Callable[[Dispatch], Submitted | str | int | UUID | bool | None]
Sighting = Submitted | Literal[False] | None  # found, not found, or no answer


def perform(
    effect: Effect, dispatch: Dispatch, env: Mapping[str, str]
) -> tuple[Report, BaseException | None]:
    """How the effect went and, if it was cut short, by what. The caller must record the first either way."""
    said: dict[str, str] = {}
    try:
        if callable(effect):
            return _returned(effect(dispatch)), None
        with _talking_to(dispatch, env, said) as variables:
            try:
                status = shell.run(effect, variables)
            except Refused as not_started:
                return NotSubmitted(not_started.message), None
    except NotSubmitted as failure:
        return failure, failure
    except BaseException as error:
        how = "was cancelled" if isinstance(error, KeyboardInterrupt) else f"raised {type(error).__name__}"
        return _reported(f"the effect {how}", said, succeeded=False), error
    ended = f"exited with {status}" if status >= 0 else f"got signal {-status}"
    return _reported(f"the command {ended}", said, succeeded=status == 0), None


def look_up(lookup: Lookup, dispatch: Dispatch, env: Mapping[str, str]) -> Sighting:
    """Only a plain "no" is not found: that answer lets the effect be tried again."""
    said: dict[str, str] = {}
    try:
        if callable(lookup):
            answer = lookup(dispatch)
            if answer is False:
                return False
            ids = _returned(answer) if isinstance(answer, Submitted | _Id) and answer else None
            return ids if isinstance(ids, Submitted) else _no_answer("it returned neither an id nor False")
        with _talking_to(dispatch, env, said) as variables:
            status = shell.run(lookup, variables)
    except Exception as error:
        return _no_answer(f"it raised {type(error).__name__}: {quoted(error, 200)}")
    found, ids = BOOLEANS.get(said.get("found", "").lower()), checked_ids(*map(said.get, EXTERNAL_IDS))
    if status:
        return _no_answer(f"it exited with {status}")
    if found is False and not _has_an_id(said):
        return False
    if found:
        return ids if isinstance(ids, Submitted) else _no_answer(ids.reason)
    return _no_answer("it wrote neither found=true nor a plain found=false to $LEDGER_OUTPUT")


def checked_ids(*given: object) -> Submitted | Ambiguous:
    """An id that came out empty means that the provider's reply was not what the caller expected."""
    ids = {
        name: str(value).strip()
        for name, value in zip(EXTERNAL_IDS, given, strict=False)
        if value is not None
    }
    for name, value in ids.items():
        if value in EMPTY_IDS:
            return Ambiguous(f"its {name} came out empty")
        if len(value) > 256 or content_problems(value):
            return Ambiguous(f"its {name} cannot be stored: it is too long, or holds a credential")
    return Submitted(**ids)


def _returned(value: object) -> Report:
    if inspect.iscoroutine(value) or inspect.isgenerator(value) or inspect.isasyncgen(value):
        if not inspect.isasyncgen(value):
            value.close()
        return NotSubmitted("the function only made a coroutine or generator, which did not run")
    if isinstance(value, NotSubmitted):  # an easy slip, since `Submitted` is returned
        return value
    if inspect.isawaitable(value) or isinstance(value, BaseException) or value is False:
        return Ambiguous("the function did not return a result that means success")
    if isinstance(value, Submitted):
        return checked_ids(*astuple(value))
    is_id = isinstance(value, _Id) and value is not True
    return checked_ids(value) if is_id else Submitted()


def _reported(ended: str, said: Mapping[str, str], *, succeeded: bool) -> Report:
    ids, claimed = checked_ids(*map(said.get, EXTERNAL_IDS)), field_name(said.get("submission", ""))
    if claimed == "definite_failure" and not _has_an_id(said):
        retryable = BOOLEANS.get(said.get("retryable", "true").lower(), False)
        return NotSubmitted(f"{ended} and said that nothing was submitted", retryable=retryable)
    if isinstance(ids, Ambiguous):
        return Ambiguous(f"{ended}, and {ids.reason}")
    if claimed not in ("", "submitted"):
        return Ambiguous(f"{ended}, and wrote submission={quoted(claimed)}", ids)
    return ids if succeeded else Ambiguous(ended, ids)


def _has_an_id(said: Mapping[str, str]) -> bool:
    return any(said.get(name, "") not in EMPTY_IDS for name in EXTERNAL_IDS)


def _no_answer(why: str) -> Sighting:
    log.warning("The lookup gave no answer: %s.", why)
    return None


@contextmanager
def _talking_to(dispatch: Dispatch, env: Mapping[str, str], said: dict[str, str]) -> Iterator[dict[str, str]]:
    """The command's variables. However the block ends, `said` then has its `name=value` lines."""
    with tempfile.TemporaryDirectory(prefix="ledger-", ignore_cleanup_errors=True) as directory:
        output = Path(directory, "output")
        output.touch()
        try:
            yield {
                **env,
                "LEDGER_DISPATCH_KEY": dispatch.dispatch_key,
                "LEDGER_RUN_ID": dispatch.run_id,
                "LEDGER_ATTEMPT": str(dispatch.attempt),
                "LEDGER_OUTPUT": output.as_posix(),
            }
        finally:
            said |= _read_output(output)


def _read_output(output: Path) -> dict[str, str]:
    """As in `GITHUB_OUTPUT`, the last line with a name counts. So a part of the file tells nothing."""
    with output.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MAX_OUTPUT_CHARACTERS + 1)
    if len(text) > _MAX_OUTPUT_CHARACTERS:
        log.warning("Ignored $LEDGER_OUTPUT: it is over 1 MB. Write only name=value lines to it.")
        return {"submission": "too much to read"}
    said, ignored = {}, []
    for number, line in enumerate(text.split("\n"), 1):
        name, _, value = line.partition("=")
        if field_name(name) in _OUTPUT_NAMES:
            said[field_name(name)] = value.strip()
        elif line.strip():  # it may be a provider's reply, with a secret of any shape
            ignored.append(name if _PLAIN_NAME.match(line) else f"line {number}")
    if ignored:
        shown = ", ".join(ignored[:5]) + (" and more" if ignored[5:] else "")
        log.warning("Ignored %s in $LEDGER_OUTPUT: not a known name=value.", shown)
    return said
