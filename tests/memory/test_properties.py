"""Random edits, deletions, retractions and interleavings, against a model of who wrote which line."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from ledger_action.memory import book
from ledger_action.memory.edits import Edit, FileChange, apply
from ledger_action.memory.layers import Layer
from ledger_action.memory.names import original_of
from ledger_action.memory.retractions import Retraction, Retractions, Stamp
from ledger_action.memory.stores.comment import converged
from ledger_action.memory.stores.comment_text import Posting, parse, render
from ledger_action.memory.view import view_of
from ledger_action.storage.store import Item
from tests.memory.world import LEVELS

NAMES = ("a.md", "b.txt")
RANKS = range(3)  # 0 is the highest level


class Trees:
    """As the branch and cache stores keep it: each write is made on the latest state."""

    def __init__(self, chance):
        self.trees = [{} for _ in RANKS]

    def stack(self, rank):
        return [book.parse_layer(LEVELS[each], self.trees[each]) for each in range(rank + 1)]

    def write(self, rank, edit):
        stack = self.stack(rank)
        if layer := apply(stack, edit).layer:
            for path, content in book.difference(self.trees[rank], stack[-1], layer).items():
                self.trees[rank].pop(path, None)
                self.trees[rank] |= {} if content is None else {path: Item(0o100644, content)}


class Comments:
    """A writer may miss the newest comments, and deletes those that it did see."""

    def __init__(self, chance):
        self.chance, self.numbers = chance, itertools.count()
        self.lists = [[{}] for _ in RANKS]  # every state that each level's list has had

    def stack(self, rank, listed=None):
        stack = []
        for each in range(rank + 1):
            postings = listed if each == rank and listed is not None else self.lists[each][-1]
            stack.append(converged(stack, list(postings.values())) if postings else Layer(LEVELS[each]))
        return stack

    def write(self, rank, edit):
        listed = self.chance.choice(self.lists[rank][-3:])
        if not apply(self.stack(rank, listed), edit).layer:
            listed = self.lists[rank][-1]
        if layer := apply(self.stack(rank, listed), edit).layer:
            posting = parse(render("m", Posting(layer, frozenset(listed), edit)), "m", layer.level)
            left = {number: each for number, each in self.lists[rank][-1].items() if number not in listed}
            self.lists[rank].append(left | {next(self.numbers): posting})

    def restored(self, rank):
        """No writer's list is older than its own restore."""
        for history in self.lists:
            del history[:-1]


@dataclass
class Model:
    written: dict = field(default_factory=dict)  # line: (rank, name, the retractions that its run had seen)
    removed: dict = field(default_factory=dict)  # line: the highest rank at which a run took it out
    retractions: list = field(default_factory=list)  # (rank, Retraction)

    def is_forgotten(self, line, rank):
        _, name, seen = self.written[line]
        return any(
            at <= rank
            and each.path == name
            and each.stamp.id not in seen
            and each.remainder(line + b"\n") in (None, b"")
            for at, each in self.retractions
        )

    def check(self, rank, files):
        shown = {line for content in files.values() for line in content.splitlines()}
        for line, (at, _, _) in self.written.items():
            if at > rank:
                assert line not in shown, "it flowed up"
            elif self.is_forgotten(line, rank):
                assert line not in shown, "it was forgotten"
            elif self.removed.get(line, len(RANKS)) > rank:
                assert line in shown, "it was lost"
        assert shown <= self.written.keys()
        assert all(times == 1 for c in files.values() for times in Counter(c.splitlines()).values()), (
            "it is doubled"
        )


def edited(files, chance, numbers):
    files = {name: content.splitlines() for name, content in files.items()}
    for _ in range(chance.randint(1, 3)):
        name = chance.choice([*NAMES, *files])
        lines, new = files.setdefault(name, []), b"<%d>" % next(numbers)
        at = chance.randint(0, len(lines))
        match chance.choice(["append"] * 4 + ["insert", "insert", "replace", "remove", "delete"]):
            case "append":
                lines.append(new)
            case "insert":
                lines.insert(at, new)
            case "replace":
                lines[at : at + 1] = [new]
            case "remove":
                del lines[at : at + 1]
            case "delete":
                del files[name]
    return {name: b"".join(line + b"\n" for line in lines) for name, lines in files.items()}


def simulate(kind, seed, steps=30):
    chance, numbers = random.Random(seed), itertools.count()
    store, model, runs = kind(chance), Model(), []
    for step in range(steps):
        rank, stamp, dice = (
            chance.choice(RANKS),
            Stamp(str(step), "save", "2027-01-01T00:00:00Z"),
            chance.random(),
        )
        if dice < 0.1 and model.written:
            line, (_, name, _) = chance.choice(list(model.written.items()))
            retraction = Retraction(
                name, chance.choice([None, line.decode(), line.decode()]), "Wrong.", stamp
            )
            store.write(rank, Edit(stamp, retraction=retraction))
            model.retractions.append((rank, retraction))
        elif dice < 0.55 or not runs:
            runs.append((rank, view_of(store.stack(rank))))
            getattr(store, "restored", int)(rank)
            continue
        else:
            rank, view = runs.pop(chance.randrange(len(runs)))
            before, after = view.contents, edited(view.contents, chance, numbers)
            changes = {
                n: FileChange(before.get(n), after.get(n))
                for n in before | after
                if before.get(n) != after.get(n)
            }
            store.write(rank, Edit(stamp, changes, view.seen))
            for name, change in changes.items():
                old, new = (set((side or b"").splitlines()) for side in (change.before, change.after))
                model.written |= dict.fromkeys(new - old, (rank, original_of(name), view.seen))
                model.removed |= {line: min(rank, model.removed.get(line, rank)) for line in old - new}
        for each in RANKS:
            model.check(each, view_of(store.stack(each)).contents)


@pytest.mark.parametrize("kind", [Trees, Comments])
def test_nothing_is_lost_nothing_forgotten_returns_and_nothing_flows_up(kind):
    for seed in range(25):
        simulate(kind, seed)


@pytest.mark.parametrize(
    ("target", "broken", "complaint"),
    [
        ("ledger_action.memory.edits.merge", lambda path, base, stored, ours, sides: ours, "it was lost"),
        (Retractions, lambda self, path, content, seen=None: content, "it was forgotten"),
    ],
)
def test_the_model_notices_broken_rules(monkeypatch, target, broken, complaint):
    monkeypatch.setattr(*((target, broken) if isinstance(target, str) else (target, "remainder", broken)))
    with pytest.raises(AssertionError, match=complaint):
        [simulate(Trees, seed) for seed in range(25)]


def entry(number, chance):
    """Its lines are in other entries too, all but one."""
    opening = chance.choice([b"", b"\n", b"\n---\n"])
    body = chance.choice([b"- open\n", b"- done\n", b"- done\n```sh\nmake\n```\n"])
    return b"%s## %d\n%s" % (opening, number, body)


@pytest.mark.parametrize("kind", [Trees, Comments])
@pytest.mark.parametrize("seed", range(12))
def test_entries_that_share_lines_stay_whole(kind, seed):
    chance, title = random.Random(seed), b"# Notes\n"
    store, runs, written = kind(chance), [], []
    store.write(0, Edit(Stamp("start", "save", "2027-01-01T00:00:00Z"), {"a.md": FileChange(None, title)}))
    for step in range(24):
        if chance.random() < 0.5 or not runs:
            rank = chance.choice(RANKS)
            runs.append((rank, view_of(store.stack(rank)).contents["a.md"]))
            getattr(store, "restored", int)(rank)
            continue
        (rank, before), new = runs.pop(chance.randrange(len(runs))), entry(step, chance)
        after = chance.choice([before + new, before + new, before.replace(title, title + new)])
        stamp = Stamp(str(step), "save", "2027-01-01T00:00:00Z")
        store.write(rank, Edit(stamp, {"a.md": FileChange(before, after)}))
        written.append((rank, new))
        for reader in RANKS:
            files, due = view_of(store.stack(reader)).contents, [e for at, e in written if at <= reader]
            assert all(any(each in content for content in files.values()) for each in due), "it was torn"
            if kind is Trees:
                assert len(files["a.md"]) == len(title) + sum(map(len, due))
