#!/bin/sh
# Run the Windows Python that `make windows` installs, on this checkout, with a cleared environment.
# Usage: scripts/wine.sh ARGUMENT...    as in: scripts/wine.sh -m pytest -q tests/index
set -eu

tools=$(cd .tools/windows && pwd -P)
status=$(mktemp)
trap 'rm -f "$status"' EXIT

# Python accepts only pipes as its streams here. With Wine's own ucrtbase, importing numpy aborts.
# Its device manager makes every look at a file ten times as slow, and its desktop keeps a test's pipes open.
# Without TMPDIR, temporary files are on drive C.
# The tests' own files are UTF-8. They start recall without PYTHONUTF8, so that it meets Windows' code page.
{
    code=0
    : | scripts/isolated.sh .tools/windows env -u TMPDIR WINEPREFIX="$tools/prefix" WINEDEBUG=-all \
        WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedevice.exe,explorer.exe=;ucrtbase=n,b' \
        PYTHONPATH="Z:$PWD" PYTHONUTF8=1 wine "$tools/python/python.exe" "$@" 2>&1 || code=$?
    echo "$code" >"$status"
} | cat
exit "$(cat "$status")"
