#!/usr/bin/env bash
# Find a Python, then become it, so that a cancellation reaches the action. Usage: run.sh ledger|memory
#
# Runs under bash 3.2 (macOS) and Git Bash (Windows). The caller's commands inherit this environment, so the
# script sets no shell option, stays in its directory and names its variables so that they overwrite nothing.

ledger_fail() {
  echo "::error title=ledger-action::$1"
  exit 1
}

# Prints the interpreter behind any shim or virtual environment. Exits 0 if the locked wheels are known to fit
# it, and 3 if it is only worth a try (too new, PyPy, free-threaded).
# shellcheck disable=SC2016
ledger_probe='
import os, sys
if sys.version_info < (3, 10):
    sys.exit(1)
sys.stdout.buffer.write(os.fsencode(os.path.realpath(sys._base_executable)))
usual = sys.implementation.name == "cpython" and "t" not in getattr(sys, "abiflags", "")
if sys.version_info >= (3, 15):  # the orjson wheels for it need a recent glibc
    import platform
    libc, release = platform.libc_ver()
    usual = usual and (libc != "glibc" or release >= "2.39")
sys.exit(0 if usual and sys.version_info < (3, 16) else 3)
'

ledger_candidates() {
  type -aP python3 python python3.{15,14,13,12,11,10}
  printf '%s\n' "${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"/Python/3.*/*/{bin/python3,python.exe}
}

# A subshell, away from the workspace, where neither a relative PATH entry nor .python-version has a say.
ledger_find_python() (
  cd "$RUNNER_TEMP" || exit
  last_resort=
  while IFS= read -r candidate; do
    found=$("$candidate" -I -S -c "$ledger_probe" 2>/dev/null </dev/null)
    case $? in
      0) [ -n "$found" ] && echo "$found" && exit ;;
      3) last_resort=${last_resort:-$found} ;;
    esac
  done <<<"$(ledger_candidates)"
  echo "$last_resort"
)

[ -d "${RUNNER_TEMP-}" ] ||
  ledger_fail "RUNNER_TEMP is not a directory. Outside GitHub Actions, use the ledger-action command."

# Later steps start no process before Python: they read what the first step found.
ledger_note=$RUNNER_TEMP/ledger-action/python-3.10-or-later
ledger_python=
[ -f "$ledger_note" ] && IFS= read -r ledger_python <"$ledger_note"
if [ ! -x "$ledger_python" ]; then
  ledger_python=$(ledger_find_python)
  [ -n "$ledger_python" ] ||
    ledger_fail "No Python 3.10 or later was found on PATH. Add an actions/setup-python step before this one."
  mkdir -p "${ledger_note%/*}" && echo "$ledger_python" >"$ledger_note.$$" && mv -f "$ledger_note.$$" "$ledger_note"
fi

# Two variables change on the way in, and launch.py puts them back: Python sets LC_CTYPE in the C locale, and
# Git Bash must be told not to rewrite inputs that look like paths.
ledger_restore=("LC_CTYPE${LC_CTYPE+=$LC_CTYPE}" "MSYS2_ENV_CONV_EXCL${MSYS2_ENV_CONV_EXCL+=$MSYS2_ENV_CONV_EXCL}")
export MSYS2_ENV_CONV_EXCL="${MSYS2_ENV_CONV_EXCL:+$MSYS2_ENV_CONV_EXCL;}LEDGER_INPUT_"

# -I and -S keep the workspace, PYTHON* variables and the runner's own packages off the import path.
exec "$ledger_python" -I -S -u -X utf8 "${0%/*}/launch.py" "$1" "${ledger_restore[@]}"
