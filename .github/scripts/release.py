"""Cut a release, from the root of a clone.

    release.py prepare 1.2.3   write the version everywhere that it appears
    release.py publish         tag HEAD as v1.2.3, move v1 to it, and print the tag

The reusable workflows call the action by its exact tag, so the tagged commit has to name that tag already.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

VERSION = re.compile(r"(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)")

# files: what comes just before the version in them
PLACES = {
    "pyproject.toml": r'^version = "',
    "uv.lock": r'^name = "ledger-action"\nversion = "',
    "src/ledger_action/*.py": r'^(?:__version__|VERSION) = "',
    ".github/workflows/*.yml": r"uses: idkmesh/ledger-action(?:/[\w./-]+)?@v",
}


def rewritten(version: str) -> dict[Path, str]:
    """The new text of each file that names another version."""
    changes = {}
    for files, before in PLACES.items():
        for path in sorted(Path().glob(files)):
            old = path.read_text(encoding="utf-8")
            new = re.sub(f"({before})[0-9.]+", rf"\g<1>{version}", old, flags=re.MULTILINE)
            if new != old:
                changes[path] = new
    return changes


def prepare(version: str) -> None:
    if numbers(version) < numbers(current_version()):
        sys.exit(f"{version} is older than the current version, {current_version()}.")
    for path, text in rewritten(version).items():
        path.write_text(text, encoding="utf-8", newline="\n")
        print(path)


def publish() -> None:
    version = current_version()
    tag, major = f"refs/tags/v{version}", f"refs/tags/v{numbers(version)[0]}"
    if git("status", "--porcelain", "--untracked-files=no"):
        sys.exit("There are uncommitted changes. Commit them, or release from a clean clone.")
    if stale := rewritten(version):
        sys.exit(f"Not at {version}: {', '.join(map(str, stale))}. Run `release.py prepare {version}`.")

    head = git("rev-parse", "HEAD")
    git("fetch", "--no-tags", "origin", "HEAD")
    if git("rev-list", "-1", "FETCH_HEAD..HEAD"):
        sys.exit("This commit is not on the default branch. Merge it, and release from there.")

    remote = {
        ref: target for target, ref in map(str.split, git("ls-remote", "--tags", "origin").splitlines())
    }
    if remote.get(f"{tag}^{{}}", remote.get(tag, head)) != head:
        sys.exit(f"v{version} is already released from another commit. Prepare a new version.")
    for ref in remote:
        other = ref.removeprefix("refs/tags/v")
        if ref.startswith(f"{major}.") and VERSION.fullmatch(other) and numbers(other) > numbers(version):
            sys.exit(f"v{other} is already released, and the major tag never moves back.")

    # Both tags or neither: the major tag must not lead to workflows whose exact tag is missing.
    updates = [f"{head}:{major}", *([] if tag in remote else [f"{head}:{tag}"])]
    git("push", "--atomic", f"--force-with-lease={major}:{remote.get(major, '')}", "origin", *updates)
    print(f"v{version}")


def current_version() -> str:
    text = Path("pyproject.toml").read_text(encoding="utf-8")
    return str(re.findall(PLACES["pyproject.toml"] + '(.*)"', text, flags=re.MULTILINE)[0])


def numbers(version: str) -> tuple[int, ...]:
    if not VERSION.fullmatch(version):
        sys.exit(f"{version!r} is not a version. Write three numbers, such as 1.2.3.")
    return tuple(map(int, version.split(".")))


def git(*arguments: str) -> str:
    result = subprocess.run(["git", *arguments], capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"git {arguments[0]} failed:\n{result.stderr}")
    return result.stdout.strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("prepare").add_argument("version")
    commands.add_parser("publish")
    arguments = parser.parse_args()
    if arguments.command == "prepare":
        prepare(arguments.version)
    else:
        publish()


if __name__ == "__main__":
    main()
