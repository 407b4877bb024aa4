#!/usr/bin/env bash
# Runs a command beside a real Ollama server on loopback, with a small chat model.
# The command finds them in TEST_OLLAMA_URL and TEST_OLLAMA_MODEL.
set -euo pipefail

source=${TEST_MODEL_SOURCE:-HuggingFaceTB/SmolLM2-360M-Instruct}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lcmd-dev
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
export TEST_OLLAMA_URL=http://127.0.0.1:$port
TEST_OLLAMA_MODEL=$(basename "$source" | tr '[:upper:]' '[:lower:]')
export TEST_OLLAMA_MODEL

ollama=(env HOME="$cache/ollama" OLLAMA_HOST="$TEST_OLLAMA_URL" OLLAMA_NO_CLOUD=1 ollama)
mkdir -p "$cache/ollama"
"${ollama[@]}" serve >"$cache/ollama.log" 2>&1 &
server=$!
weights=$(mktemp -d)
trap 'kill "$server"; rm -rf "$weights"' EXIT
curl -fsS --retry 30 --retry-connrefused --retry-delay 1 -o /dev/null "$TEST_OLLAMA_URL" 2>/dev/null ||
  { cat "$cache/ollama.log" >&2; exit 1; }

if ! "${ollama[@]}" show "$TEST_OLLAMA_MODEL" >/dev/null 2>&1; then
  echo "Importing $source" >&2
  for file in config.json generation_config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors; do
    curl -fsSL --retry 3 -o "$weights/$file" "https://huggingface.co/$source/resolve/main/$file"
  done
  cat >"$weights/Modelfile" <<'MODELFILE'
FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop "<|im_end|>"
MODELFILE
  (cd "$weights" && "${ollama[@]}" create "$TEST_OLLAMA_MODEL" >create.log 2>&1) || { cat "$weights/create.log" >&2; exit 1; }
fi

"$@"
