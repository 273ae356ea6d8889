#!/bin/sh
# Run a command with a temporary HOME and a cleared environment, so that it cannot see anyone's real sessions.
# Usage: scripts/isolated.sh [--online] FOLDER[:FOLDER...] COMMAND [ARGUMENT...]
# The folders, relative to this one, go first on PATH. --online keeps the settings that downloads need.
set -eu

online=false
if [ "$1" = --online ]; then
    online=true
    shift
fi
folders=$(printf '%s\n' "$1" | tr : '\n' | while read -r folder; do printf '%s:' "$PWD/$folder"; done)
shift

if $online; then
    # Settings that would be found through the real HOME are named outright. Downloads are kept between runs.
    for file in "$HOME/.pip/pip.conf" "${XDG_CONFIG_HOME:-$HOME/.config}/pip/pip.conf"; do
        if [ -f "$file" ]; then set -- "PIP_CONFIG_FILE=${PIP_CONFIG_FILE:-$file}" "$@"; fi
    done
    kept='HF_.*|SSL_.*|PIP_.*|NPM_CONFIG_.*|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|(HTTPS?|ALL|NO)_PROXY'
    for name in $(awk 'BEGIN { for (name in ENVIRON) print name }' | grep -Eix "$kept"); do
        set -- "$name=$(printenv "$name")" "$@"
    done
    set -- "NPM_CONFIG_USERCONFIG=$HOME/.npmrc" "PIP_CACHE_DIR=$PWD/.tools/cache/pip" \
        "HF_HOME=$PWD/.tools/cache/huggingface" "$@"
fi

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
trap 'exit 130' INT TERM
env -i HOME="$home" PATH="$folders$PATH" TMPDIR="${TMPDIR:-/tmp}" TERM="${TERM:-dumb}" LANG=C.UTF-8 \
    RECALL_EMBEDDING_PROVIDER=none "$@"
