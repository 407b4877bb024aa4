# Starts a real systemd manager as the user with the id $1, and then runs the
# script in $2. daemons_test.go runs this in namespaces of its own.
set -eu
for folder in /run /sys/fs/cgroup; do mount -t tmpfs scratch "$folder"; done
export XDG_RUNTIME_DIR=/run/user/$1
mkdir -p /run/systemd/system /run/groups "$XDG_RUNTIME_DIR"
# The system's manager would make these, with which a unit's files are hidden.
ln -s "$XDG_RUNTIME_DIR/systemd/inaccessible" /run/systemd/inaccessible

# The manager sees only a control group of its own.
mount -t cgroup2 none /run/groups
group=$(mktemp -d /run/groups/lcmd-test.XXXXXX)
mount --bind "$group" /sys/fs/cgroup
chown -R "$1:$1" "$group" "$XDG_RUNTIME_DIR" "$HOME"
as_user="setpriv --reuid=$1 --regid=$1 --clear-groups"
mkdir -p /run/base
for target in default basic timers shutdown; do printf '[Unit]\nDescription=Empty\n' >"/run/base/$target.target"; done
sh -c 'echo $$ >/sys/fs/cgroup/cgroup.procs; exec "$@"' sh unshare --cgroup $as_user \
  env -i HOME="$HOME" PATH=/usr/bin:/bin XDG_RUNTIME_DIR="$XDG_RUNTIME_DIR" SYSTEMD_UNIT_PATH=/run/base: SYSTEMD_LOG_TARGET=console \
  /lib/systemd/systemd --user >&2 &
manager=$!
finish() {
  cat "$XDG_RUNTIME_DIR/log" || true
  echo 1 >"$group/cgroup.kill"
  while grep -q 'populated 1' "$group/cgroup.events"; do sleep 0.1; done
  umount /sys/fs/cgroup
  find "$group" -depth -type d -delete
}
trap finish EXIT
until [ -S "$XDG_RUNTIME_DIR/systemd/private" ]; do kill -0 "$manager" && sleep 0.1; done
# There is no journal.
mkdir /run/base/service.d
printf '[Service]\nStandardOutput=append:%s/log\n' "$XDG_RUNTIME_DIR" >/run/base/service.d/log.conf
timeout 200 $as_user sh -euc "$2"
