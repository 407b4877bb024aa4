#!/usr/bin/env bash
# Usage: [VERSION=1.2.3] release.sh FOLDER OS/ARCH...
# Puts an archive for each platform in FOLDER, a .deb for each Linux one, and SHA256SUMS.
# It needs Go, a C compiler, GNU tar and dpkg-deb. The same commit and tools give the same bytes.
set -euo pipefail
umask 022
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
command -v dpkg-deb >/dev/null || { echo "release.sh needs dpkg-deb, from the package dpkg" >&2; exit 1; }
version=${VERSION:-$(scripts/version.sh)}
version=${version#v}
[[ $version =~ ^[0-9][0-9A-Za-z.+-]*$ ]] || { echo "VERSION is $version, but must be such as 1.2.3 or 1.2.3-rc.1" >&2; exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
native=$(go env GOHOSTOS)/$(go env GOHOSTARCH)

# go_for PLATFORM COMMAND...: only a native build has a C compiler for mattn/go-sqlite3.
go_for() {
  local cgo=0
  if [ "$1" = "$native" ]; then cgo=1; fi
  CGO_ENABLED=$cgo GOOS=${1%/*} GOARCH=${1#*/} go "$2" -tags sqlite_fts5 "${@:3}"
}

build() {
  go_for "$1" build -trimpath -ldflags "-s -w -X main.givenVersion=$version" -o "$2" ./cmd/lcmd
}

# notices PLATFORM prints lcmd's licence, and those of all that is linked into it.
notices() {
  local name folder
  cat LICENSE
  {
    echo "Go $(go env GOROOT)"
    go_for "$1" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/lcmd | LC_ALL=C sort -u
  } | while read -r name folder; do
    printf '\n\n==== %s ====\n\n' "$name"
    find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print0 |
      LC_ALL=C sort -z | xargs -0r cat
  done
}

# deb FOLDER ARCH packages the files of an archive.
deb() {
  local from=$1 arch=$2 root=$work/deb-$2 glibc
  # A tilde sorts before the release that it leads up to, as a hyphen does in a Go version.
  local number=${version//-/\~}
  install -D "$from/lcmd" "$root/usr/bin/lcmd"
  install -Dm 644 -t "$root/usr/lib/systemd/system" systemd/*.service systemd/*.timer
  install -Dm 600 systemd/lcmd.env "$root/etc/lcmd/lcmd.env"
  install -Dm 644 "$from/completions/lcmd.bash" "$root/usr/share/bash-completion/completions/lcmd"
  install -Dm 644 "$from/completions/_lcmd" "$root/usr/share/zsh/vendor-completions/_lcmd"
  install -Dm 644 "$from/completions/lcmd.fish" "$root/usr/share/fish/vendor_completions.d/lcmd.fish"
  install -Dm 644 "$from/LICENSES" "$root/usr/share/doc/lcmd/copyright"
  cp -R "$from/README.md" "$from/CHANGELOG.md" "$from/docs" "$root/usr/share/doc/lcmd"
  mkdir "$root/usr/share/lcmd"
  cp -R "$from/plugin" "$root/usr/share/lcmd"
  install -Dm 644 -t "$root/DEBIAN" packaging/deb/{control,conffiles}
  install -t "$root/DEBIAN" packaging/deb/{postinst,prerm,postrm}
  printf 'Version: %s\nArchitecture: %s\nInstalled-Size: %s\n' "$number" "$arch" "$(du -sk --apparent-size "$root" | cut -f1)" >>"$root/DEBIAN/control"
  if [ "linux/$arch" = "$native" ] && glibc=$(objdump -p "$from/lcmd" | grep -o 'GLIBC_[0-9][0-9.]*' | sort -V | tail -n 1); then
    echo "Depends: libc6 (>= ${glibc#GLIBC_})" >>"$root/DEBIAN/control"
  fi
  (cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
  dpkg-deb --root-owner-group -Zgzip --build "$root" "$work/out/lcmd_${number}_$arch.deb" >/dev/null
}

build "$native" "$work/lcmd"
mkdir "$work/completions"
"$work/lcmd" completion bash >"$work/completions/lcmd.bash"
"$work/lcmd" completion zsh >"$work/completions/_lcmd"
"$work/lcmd" completion fish >"$work/completions/lcmd.fish"

for platform; do
  name=lcmd_${version}_${platform/\//_}
  echo "Building $name" >&2
  folder=$work/$name
  mkdir "$folder"
  if [ "$platform" = "$native" ]; then cp "$work/lcmd" "$folder"; else build "$platform" "$folder/lcmd"; fi
  cp -R README.md CHANGELOG.md docs plugin "$work/completions" "$folder"
  notices "$platform" >"$folder/LICENSES"
  chmod -R u=rwX,go=rX "$folder"
  if [[ $platform == linux/* ]]; then
    install -Dm 644 -t "$folder/systemd" systemd/*.{service,timer,env}
    deb "$folder" "${platform#*/}"
  fi
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -c "$name" | gzip -n >"$work/out/$name.tar.gz"
done

(cd "$work/out" && sha256sum lcmd_* >SHA256SUMS)
mv "$work/out"/* "$out"
cat "$out/SHA256SUMS"
