"""GitHub's published GraphQL schema, fetched once with npm and kept outside Git."""

import functools
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from graphql import build_client_schema

VERSION = "16.0.0"
PACKAGE = f"@octokit/graphql-schema@{VERSION}"
CACHE = Path(__file__).parents[2] / ".tools" / f"github-schema-{VERSION}.json"


class SchemaUnavailable(RuntimeError):
    pass


def download():
    """Fill the cache. Processes may race: each moves a whole file into place."""
    if CACHE.exists():
        return
    if not (npm := shutil.which("npm")):
        raise SchemaUnavailable(f"The GitHub stand-in needs npm on PATH to fetch {PACKAGE} once.")
    CACHE.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE.parent) as scratch:
        command = [npm, "pack", PACKAGE, "--ignore-scripts", "--fetch-retries=0"]
        packed = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if packed.returncode:
            raise SchemaUnavailable(f"`npm pack {PACKAGE}` failed:\n{packed.stderr}")
        whole = Path(scratch, "schema.json")
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            whole.write_bytes(archive.extractfile("package/schema.json").read())
        whole.replace(CACHE)


@functools.cache
def load():
    download()
    return build_client_schema(json.loads(CACHE.read_bytes()), assume_valid=True)
