#!/usr/bin/env bash
# Runs a command beside a real Ollama server on loopback, with a small chat model and an embedding model.
# The command finds them in TEST_OLLAMA_URL, TEST_OLLAMA_MODEL and TEST_OLLAMA_EMBEDDING_MODEL.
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

has() { "${ollama[@]}" show "$1" >/dev/null 2>&1; }

# download SOURCE FILE... replaces the weights.
download() {
  echo "Importing $1" >&2
  find "$weights" -mindepth 1 -delete
  for file in "${@:2}" config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors; do
    curl -fsSL --retry 3 --create-dirs -o "$weights/$file" "https://huggingface.co/$1/resolve/main/$file"
  done
}

create() {
  (cd "$weights" && "${ollama[@]}" create "$1" >create.log 2>&1) || { cat "$weights/create.log" >&2; exit 1; }
}

if ! has "$TEST_OLLAMA_MODEL"; then
  download "$source" generation_config.json
  cat >"$weights/Modelfile" <<'MODELFILE'
FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop "<|im_end|>"
MODELFILE
  create "$TEST_OLLAMA_MODEL"
fi

export TEST_OLLAMA_EMBEDDING_MODEL=all-minilm-l6-v2
if ! has "$TEST_OLLAMA_EMBEDDING_MODEL"; then
  download sentence-transformers/all-MiniLM-L6-v2 modules.json 1_Pooling/config.json
  # `ollama create` skips subfolders, so the settings for pooling move up.
  (cd "$weights" && python3 -c '
import json, pathlib
config, pooling, modules = map(pathlib.Path, ["config.json", "1_Pooling/config.json", "modules.json"])
config.write_text(json.dumps(json.loads(config.read_text()) | json.loads(pooling.read_text())))
modules.write_text(modules.read_text().replace("\"1_Pooling\"", "\".\""))' && rm -r 1_Pooling)
  echo 'FROM .' >"$weights/Modelfile"
  create "$TEST_OLLAMA_EMBEDDING_MODEL"
fi

"$@"
