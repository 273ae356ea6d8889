#!/bin/sh
# Tag a release. Pushing the tag makes the GitHub workflow build and publish it.
# Usage: scripts/release.sh vX.Y.Z
set -eu
cd "$(dirname "$0")/.."

refuse() {
    echo "error: $1" >&2
    exit 1
}

tag=${1:-}
if [ $# -ne 1 ] || ! printf '%s\n' "$tag" | grep -Eqx 'v[0-9]+\.[0-9]+\.[0-9]+'; then
    echo "usage: scripts/release.sh vX.Y.Z" >&2
    exit 2
fi
notes=docs/releases/$tag.md
version=$(sed -n 's/^__version__ = "\(.*\)"$/\1/p' recall/__init__.py)

[ -z "$(git status --porcelain)" ] || refuse "the tree is not clean: commit or remove your changes"
[ "v$version" = "$tag" ] || refuse "recall/__init__.py has the version $version, which does not match $tag"
[ -s "$notes" ] || refuse "the release notes are missing: write $notes"
[ -z "$(git tag --list "$tag")" ] || refuse "$tag exists already"

# Git would take the notes' headings for comments.
git tag --annotate --cleanup=whitespace --file "$notes" "$tag"
echo "Tagged $tag. To publish it: git push origin $tag"
