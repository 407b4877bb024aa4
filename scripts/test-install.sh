#!/usr/bin/env bash
# Installs the last commit in each way that users do, into a scratch folder, and
# runs the demo there: the .deb, the archive, and both of the README's `go install` lines in a clone.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir home root

fail() {
  echo "test-install: $*" >&2
  exit 1
}

# works NAME BINARY VERSION DRIVER
works() {
  local said
  said=$("$2" --version)
  [[ $said == "lcmd $3 ("*"$4"* ]] || fail "$1 says '$said', but is $3 with $4"
  said=$(cd home && env -i HOME="$PWD" "$2" demo) || fail "the demo of $1 failed: $said"
  [[ $said == *compacted* ]] || fail "the demo of $1 compacted nothing: $said"
  echo "ok  $1"
}

git -c advice.detachedHead=false clone --quiet "file://$checkout" clone
# A tag above any real one shows that each build takes its version from git.
git -C clone tag v1.999.0-rc.1
# auto is the default, which GOFLAGS may have changed.
(cd clone && GOBIN=$work/gobin go install -buildvcs=auto -tags sqlite_fts5 ./cmd/lcmd)
(cd clone && CGO_ENABLED=0 GOBIN=$work/gobin-pure go install -buildvcs=auto ./cmd/lcmd)
VERSION='' clone/scripts/release.sh dist "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" >/dev/null
# Nothing may need the source to run.
rm -rf clone
works "go install" "$work/gobin/lcmd" 1.999.0-rc.1 go-sqlite3
works "go install without C" "$work/gobin-pure/lcmd" 1.999.0-rc.1 modernc.org/sqlite

(cd dist && sha256sum --quiet --check SHA256SUMS)
tar -xzf dist/*.tar.gz
works "the archive" "$work"/lcmd_*/lcmd 1.999.0-rc.1 go-sqlite3

# The scratch root has no C library, so the binary uses this machine's.
in_root() {
  PATH=$PATH:/usr/sbin:/sbin dpkg --root="$work/root" --log="$work/dpkg.log" --force-not-root --force-script-chrootless --force-depends "$@" >dpkg.out 2>&1 ||
    fail "$(cat dpkg.out)"
}
in_root --install dist/lcmd_1.999.0~rc.1_*.deb
works "the .deb" "$work/root/usr/bin/lcmd" 1.999.0-rc.1 go-sqlite3
for file in lib/systemd/system/lcmd{.service,.timer,-serve.service} share/bash-completion/completions/lcmd \
  share/zsh/vendor-completions/_lcmd share/fish/vendor_completions.d/lcmd.fish share/doc/lcmd/copyright; do
  [ -s "root/usr/$file" ] || fail "the .deb lacks /usr/$file"
done
[ "$(stat -c %a root/etc/lcmd/lcmd.env)" = 600 ] || fail "others can read /etc/lcmd/lcmd.env"
in_root --purge lcmd
left=$(find root -path '*lcmd*')
[ -z "$left" ] || fail "a purge leaves $left"
