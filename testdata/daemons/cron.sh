# Installs the line, and lets a real cron daemon on Kathmandu time run it once.
# $1 is "vixie" or "busybox". daemons_test.go runs this in namespaces of its own.
set -eu
for folder in /run /var/spool /etc/cron.d; do mount -t tmpfs scratch "$folder"; done
mount --bind /dev/null /etc/crontab
mkdir -p /var/spool/cron/crontabs /run/bin
PATH=/run/bin:$PATH:/usr/sbin
daemon='cron -f'
if [ "$1" = busybox ]; then
  ln -s "$(command -v busybox)" /run/bin/crontab
  daemon='busybox crond -f'
fi

# cron would mail what a job prints. This shell keeps it, with the job's status.
cat >/run/bin/shell <<'SHELL'
#!/bin/sh
/bin/sh "$@" >/run/mail 2>&1
echo "status $? at $(date -u +%H:%M), mail: '$(cat /run/mail)'" >>/run/jobs
SHELL
chmod +x /run/bin/shell
"$LCMD" install --cron >/dev/null # into no table at all
echo SHELL=/run/bin/shell | crontab -

due=$((($(date +%s) + 70) / 60 * 60))
LCMD_SCHEDULE="$(date -u -d "@$due" '+%M %H') * * *" "$LCMD" install --cron
env -i PATH=/usr/sbin:/usr/bin:/bin TZ=Asia/Kathmandu $daemon &
until [ -s /run/jobs ]; do sleep 1; done
sed "s/$(date -u -d "@$due" +%H:%M)/the due minute/" /run/jobs

"$LCMD" uninstall
echo "left in the crontab: $(crontab -l)."
