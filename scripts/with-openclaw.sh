#!/usr/bin/env bash
# Runs a command with a real OpenClaw and its Node on the PATH, and with
# TEST_OPENCLAW set to its version. The tests start gateways of their own.
set -euo pipefail

export TEST_OPENCLAW=2026.9.6
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lcmd-dev
node=$cache/node
openclaw=$cache/openclaw-$TEST_OPENCLAW
export PATH=$openclaw/node_modules/.bin:$node/bin:$PATH

if [[ ! -x $node/bin/node ]]; then
  echo "Installing Node" >&2
  micromamba create -q -y -p "$node" --override-channels -c conda-forge 'nodejs>=24.16,!=25.*' >&2
fi
if [[ ! -e $openclaw/installed ]]; then
  echo "Installing OpenClaw $TEST_OPENCLAW" >&2
  # Its install scripts would look at the developer's own ~/.openclaw.
  npm install --prefix "$openclaw" --ignore-scripts --no-audit --no-fund --no-update-notifier "openclaw@$TEST_OPENCLAW" >&2
  touch "$openclaw/installed"
fi

exec "$@"
