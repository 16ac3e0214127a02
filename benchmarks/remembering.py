"""A memory's restore and save beside a clone, commit and push. Each changes one file of the same branch."""

from functools import partial

from benchmarks.cloning import Clone
from benchmarks.tables import Table, duration, verdict

_BRANCH = "memory-merged/notes"


def memory(bench):
    table = Table("memory", ("Restore and save", "Files", "Time", "Requests", "Target"))
    few, many = bench.pick((10, 1000), (2, None))
    for files in filter(None, (few, many)):
        env = bench.fresh(0)
        notes = {f"{number}.md": f"A thing to remember about {number}.\n" * 28 for number in range(files)}
        bench.host.arrange("commit", _BRANCH, notes)
        loops = {
            "Clone, commit and push, token in the URL": partial(_by_clone, env, token_in_url=True),
            "The same, token in a header": partial(_by_clone, env, token_in_url=False),
        }
        ours = {
            "The library": partial(_by_us, bench.library, env, "merged"),
            "The library, reading all four levels": partial(_by_us, bench.library, env, "none"),
            "The action, two steps": partial(_by_us, bench.action, env, "merged"),
        }
        costs = {name: _cost(bench, way) for name, way in (ours | loops).items()}
        for name, cost in costs.items():
            ratio = costs[next(iter(loops))].seconds / cost.seconds
            target = f"{ratio:.1f} times as fast as the first loop" if name in ours else ""
            if target and files == few:
                target = verdict(f"{target}, 2 wanted", ratio >= 2)
            table.add(name, f"{files:,}", duration(cost.seconds), cost.requests, target)
    return [table]


def _cost(bench, way):
    bench.warm_up(way, bench.directory())
    return bench.typical(lambda _: bench.cost(partial(way, bench.directory())), 3)


def _by_us(call, env, level, directory):
    place = {"id": "notes", "level": level, "path": directory, "max_file_count": 2000}
    call(env, "memory restore", **place)
    (directory / "0.md").write_bytes(_edited(directory))
    call(env, "memory save", **place)


def _by_clone(env, directory, *, token_in_url):
    clone = Clone(env, directory, _BRANCH, token_in_url=token_in_url)
    assert clone.push({"0.md": _edited(directory)})


def _edited(directory):
    return (directory / "0.md").read_bytes() + f"{directory.name}\n".encode()
