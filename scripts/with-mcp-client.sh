#!/usr/bin/env bash
# Runs a command with TEST_MCP_CLIENT set to a folder in which npm has installed
# the official MCP TypeScript SDK. Without npm it runs the command all the same,
# and the test that needs the SDK skips.
set -euo pipefail

version=1.32.3
folder=${XDG_CACHE_HOME:-$HOME/.cache}/lcmd-dev/mcp-client-$version

if command -v npm >/dev/null; then
  if [[ ! -e $folder/installed ]]; then
    echo "Installing the MCP TypeScript SDK $version" >&2
    npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-update-notifier "@modelcontextprotocol/sdk@$version" >&2
    touch "$folder/installed"
  fi
  export TEST_MCP_CLIENT=$folder
fi

exec "$@"
