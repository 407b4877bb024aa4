#!/bin/sh
# Prints the version of this checkout: its tag, else how far it is past one, else
# its commit's time and hash. Go would do so itself, but not in a linked worktree.
cd "$(dirname "$0")/.." || exit
if [ ! -e .git ] || ! commit=$(TZ=UTC git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=%cd-%h 2>/dev/null); then
  echo 0.0.0-devel
  exit
fi
version=$(git describe --tags --match 'v[0-9]*' 2>/dev/null) || version=0.0.0-$commit
git diff --quiet HEAD || version=$version+dirty
echo "${version#v}" | sed -E 's/-([0-9]+)-(g[0-9a-f]+)/+\1.\2/; s/(\+.*)\+/\1./'
