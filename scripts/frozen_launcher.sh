#!/bin/sh
# recall as one file: this script, then a gzipped tar of the program, which is unpacked once into the cache folder.
# Later runs use only what is built into the shell. Its variables have a prefix, so that none replaces the user's.

case ${XDG_CACHE_HOME:-} in
/*) _recall_builds=$XDG_CACHE_HOME/recall-standalone ;;
*) _recall_builds=${HOME:+$HOME/.cache/recall-standalone} ;;
esac
_recall_folder=${_recall_builds:+$_recall_builds/@BUILD@}
export _RECALL_LAUNCHER="$0"

if [ -n "$_recall_folder" ] && [ -x "$_recall_folder/recall" ]; then
    exec "$_recall_folder/recall" "$@"
fi

_recall_tool() (
    PATH=/usr/bin:/bin:$PATH
    "$@"
)

_recall_unpack() {
    tail -n +@PAYLOAD_LINE@ <"$0" | tar -xzmof - -C "$1"
}

# The link appears only when all is there, and only the first of several runs can make it.
_recall_keep() {
    [ -n "$_recall_builds" ] && mkdir -p "$_recall_builds" || return
    # What is there without its program was left by a cleaner of caches, or may not be run from this disk.
    if [ -L "$_recall_folder" ] && [ ! -x "$_recall_folder/recall" ]; then rm -f "$_recall_folder"; fi
    _recall_draft=$(mktemp -d "$_recall_folder.XXXXXX") || return
    if _recall_unpack "$_recall_draft" && [ -x "$_recall_draft/recall" ]; then
        ln -sn "${_recall_draft##*/}" "$_recall_folder" && _recall_tidy && return
    fi
    rm -rf "$_recall_draft"
    [ -x "$_recall_folder/recall" ]
}

# Keeps this build and the one before, from which a server may still run. Also removes what killed runs left.
_recall_tidy() {
    cd "$_recall_builds" || return 0
    ls -t | grep -Ex '[0-9a-f]{16}' | tail -n +3 | while read -r _recall_old; do rm -f "$_recall_old"; done
    find . -maxdepth 1 -type d -name '????????????????.??????' -mmin +60 | while read -r _recall_old; do
        [ "./$(readlink "${_recall_old%.*}")" = "$_recall_old" ] || rm -rf "$_recall_old"
    done
    return 0
}

if _recall_tool _recall_keep 2>/dev/null; then
    exec "$_recall_folder/recall" "$@"
fi

# Without a cache folder to write to, as in an agent's sandbox, it is unpacked for this run alone.
_recall_folder=$(_recall_tool mktemp -d) || exit 1
trap '_recall_tool rm -rf "$_recall_folder"' EXIT
trap 'exit 130' HUP INT TERM
if ! _recall_tool _recall_unpack "$_recall_folder"; then
    echo "error: cannot unpack $0: the file is damaged, or the disk is full" >&2
    exit 1
fi
"$_recall_folder/recall" "$@"
exit
