"""The branch store: an orphan branch for each level, written through the ledger's transaction loop."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from ledger_action.errors import Refused, quoted
from ledger_action.memory import book
from ledger_action.memory.edits import Accepts, Applied
from ledger_action.memory.layers import Layer
from ledger_action.memory.levels import LEVELS
from ledger_action.memory.packing import as_optional_bytes, as_text, need, optional
from ledger_action.memory.retractions import Stamp
from ledger_action.memory.stores.carrier import Carrier, Outcome, Plan
from ledger_action.records.canonical import format_time
from ledger_action.runtime import Runtime
from ledger_action.storage.branch import Branch, Write
from ledger_action.storage.git import GitError
from ledger_action.storage.github_reads import blob_id
from ledger_action.storage.store import Change, Item, Snapshot, Store, Want, branch_name

_SECOND_LOOKS = (0.5, 2.0)
_ADVICE = {  # in place of the ledger's
    "permission_denied": "The token may not write the memory. Give the job that saves `contents: write`.",
    "read_only_token": "A pull request from a fork gets a read-only token, whatever `permissions` says, so it"
    " can restore a memory but not save one. Skip the save there with `if:`.",
}


class BranchCarrier(Carrier):
    name = "branch"
    has_history = True

    def __init__(
        self, store: Store, home: str, prefix: str, id: str, runtime: Runtime, timeout: float
    ) -> None:
        self._store, self._id, self._runtime = store, id, runtime
        # Deleting a memory's branch is how it is emptied, and that frees no key as it would in a ledger.
        self._branches = {
            level: Branch(store, branch_name(f"{prefix}-{level}/{id}"), runtime, timeout, recreate=True)
            for level in LEVELS
        }
        self._last: dict[str, Snapshot] = {}
        self._just_read = False
        self._blobs: dict[str, bytes] = {}
        self.place = f"branch {home} {prefix} {id}"
        self.lags = store.lags

    def read(self, levels: Sequence[str]) -> dict[str, Layer]:
        return self._layers(self._keep(self._snapshots(dict.fromkeys(levels))))

    def update(
        self, level: str, levels: Sequence[str], plan: Plan, accepts: Accepts | None = None
    ) -> Outcome:
        branch, others = self._branches[level], {o: self._branches[o].name for o in levels if o != level}

        def decide(snapshot: Snapshot) -> Applied | Write[Applied]:
            snapshots = {other: snapshot.others[name] for other, name in others.items()} | {level: snapshot}
            applied = plan(layers := self._layers(self._keep(snapshots)))
            if applied.layer is None:
                return applied
            files = book.difference(snapshot.tree, layers[level], applied.layer)
            return Write(Change(self._message(applied), files), applied)

        # The commit is checked against this branch's head, so an old read of it is safe to write on.
        # Nothing checks the other levels, whose retractions we must not miss.
        if guess := self._last.keys() >= set(levels) and (self._just_read or not others):
            branch.assume(replace(self._last[level], others={n: self._last[o] for o, n in others.items()}))
        self._just_read = False
        try:
            settled = branch.transact(
                self._want(),
                decide,
                seed=lambda _: Change(f"Start the memory {self._id}", book.files_of(Layer(level))),
                also=[(name, self._want()) for name in others.values()],
                fresh=not guess,
            )
        except Refused as refused:
            if refused.code not in _ADVICE:
                raise
            raise Refused(refused.code, _ADVICE[refused.code]) from None
        self._last[level] = settled.snapshot
        commit = settled.snapshot.head if settled.wrote else None
        return Outcome(settled.value, commit, self._store.permalink(commit) if commit else None)

    def read_at(self, heads: Mapping[str, str | None]) -> dict[str, Layer] | None:
        for pause in (0, *_SECOND_LOOKS) if self.lags else (0,):
            self._runtime.sleep(pause)
            now = self._keep(self._snapshots(dict.fromkeys(heads)))
            moved = {level: head for level, head in heads.items() if head and head != now[level].head}
            if all(self._is_ancestor(level, head, now[level].head) for level, head in moved.items()):
                self._just_read = not moved
                unborn = {level: Snapshot(None) for level, head in heads.items() if not head}
                return self._layers(now | unborn | (self._snapshots(moved) if moved else {}))
        return None

    def hand_edits(self, layer: Layer, paths: Collection[str]) -> dict[str, Stamp]:
        if not paths or not layer.head:
            return {}
        branch, head = self._branches[layer.level], layer.head

        def history() -> str:
            with self._store.mirror([branch.name], history=True) as git:
                shown = ("--format=%x00%H %ct %an", "--name-only", "--no-renames", "--no-show-signature")
                return git.run("log", "-z", "--first-parent", "-m", "--root", *shown, head).decode(
                    errors="replace"
                )

        stamps: dict[str, Stamp] = {}
        for commit in branch.patiently(history).strip("\0").split("\0\0"):
            header, _, names = commit.partition("\0")
            oid, seconds, author = header.split(" ", 2)
            at = format_time(datetime.fromtimestamp(min(int(seconds or 0), 2**33), timezone.utc))
            for path in names.removeprefix("\n").split("\0"):
                stamps.setdefault(path, Stamp(oid, "commit", at, author))
        return {path: stamps[path] for path in paths if path in stamps}

    def url_of(self, layer: Layer, path: str) -> str | None:
        return self._store.permalink(layer.head, path) if layer.head else None

    def memo(self) -> Any:
        return {
            level: [each.head, {path: [item.mode, as_text(item.content)] for path, item in each.tree.items()}]
            for level, each in self._last.items()
        }

    def recall(self, memo: Any) -> None:
        snapshots = {}
        for level, (head, items) in need(memo, dict).items():
            tree = {
                p: Item(need(mode, int), as_optional_bytes(c)) for p, (mode, c) in need(items, dict).items()
            }
            snapshots[level] = Snapshot(optional(head, str), tree=tree, has_tree=True)
        self._keep(snapshots)

    def _want(self, at: str | None = None) -> Want:
        return Want(at=at, tree=True, known=self._blobs)

    def _snapshots(self, commits: Mapping[str, str | None]) -> dict[str, Snapshot]:
        wants = {self._branches[level].name: self._want(at) for level, at in commits.items()}
        found = self._branches[LEVELS[0]].patiently(lambda: self._store.read(wants))
        return {level: found[self._branches[level].name] for level in commits}

    def _keep(self, snapshots: dict[str, Snapshot]) -> dict[str, Snapshot]:
        self._last |= snapshots
        contents = (item.content for snapshot in snapshots.values() for item in snapshot.tree.values())
        self._blobs.update((blob_id(content), content) for content in contents if content is not None)
        return snapshots

    def _layers(self, snapshots: Mapping[str, Snapshot]) -> dict[str, Layer]:
        return {
            level: replace(
                book.read_layer(level, snapshot.tree, f"the branch {quoted(self._branches[level].name)}"),
                head=snapshot.head,
                url=self._store.permalink(snapshot.head) if snapshot.head else None,
            )
            for level, snapshot in snapshots.items()
        }

    def _is_ancestor(self, level: str, commit: str, head: str | None) -> bool:
        try:
            return bool(head and self._branches[level].patiently(lambda: self._store.child_of(commit, head)))
        except GitError:  # a repository on disk has no such commit
            return False

    def _message(self, applied: Applied) -> str:
        """File names and reasons stay out of it, where they could mention people and close issues."""
        stamp = applied.edit.stamp
        count = f"{len(applied.written)} file{'' if len(applied.written) == 1 else 's'}"
        headline = f"{stamp.action.capitalize()} in the memory {self._id}" + (
            f": {count}" if applied.written else ""
        )
        trailers = {"Run": stamp.run_url, "Actor": stamp.actor, "Memory-Write": stamp.id}
        return "\n".join([headline, "", *(f"{name}: {value}" for name, value in trailers.items() if value)])
