#!/usr/bin/env bash
# Write the pins that pip needs from uv.lock. After the lock changes: ./run entrypoint/export.sh
set -euo pipefail
here=$(dirname "$0")
out=${1:-$here}

pins() {
  echo "# Written from uv.lock by: ./run entrypoint/export.sh"
  uv export --project "$here/.." --quiet --frozen --no-config --no-emit-project --no-header --no-annotate "$@"
}

pins --no-default-groups --prune rich >"$out/requirements.txt"
pins --only-group installer >"$out/uv-requirements.txt"
